"""The evolving activity-driven model (Nadini et al. 2020, Eqs. 8 to 12)."""

from collections.abc import Iterator

import numpy as np

from tempnet_cli.backbone.base import Activities, PairMeans, ScoreParameters, Scores
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock, iterate_entries
from tempnet_cli.network.row_products import compute_row_products
from tempnet_cli.network.strength_table import build_strength_table
from tempnet_cli.stats.tails import compute_poisson_tail


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """A link's weight is Poisson with mean Σ s_i s_j / (2W − 1), over all intervals; directed, s_out s_in / W."""
    events = network.timeline.count_events(parameters.starts)
    factor = 1 / np.maximum(events if network.directed else 2 * events - 1, 1)
    strengths = build_strength_table(network, parameters.starts, by_direction=True)
    target_offset = np.int32(network.target_row_offset)
    expected = compute_row_products(
        strengths, network.source, network.target + target_offset, factor, network.workspace
    )
    nodes = np.arange(network.node_count, dtype=np.int32)
    self_pair_sum = compute_row_products(strengths, nodes, nodes + target_offset, factor, network.workspace).sum()
    pair_means = _build_pair_means(network, strengths, factor) if parameters.signed else None
    for block in () if parameters.signed else strengths:
        block.arrays.discard()
    if network.directed:
        total = (events**2 * factor).sum() - self_pair_sum
    else:
        total = ((4 * events**2 * factor).sum() - self_pair_sum) / 2

    def iterate_activities() -> Activities:
        scale = np.sqrt(factor / network.timeline.compute_lengths(parameters.starts))
        # Summed again, since the table is the largest array of a run, and few runs ask for it.
        table = build_strength_table(network, parameters.starts, by_direction=True)
        return ((row, interval, value * scale[interval]) for row, interval, value in iterate_entries(table))

    log_p = compute_poisson_tail(network.weight, expected, network.workspace)
    return Scores(expected, log_p, float(total), iterate_activities, pair_means=pair_means)


def _build_pair_means(network: Network, strengths: list[NodeBlock], factor: Floats) -> PairMeans:
    def compute_means(source: Codes, target: Codes) -> Floats:
        target_rows = target + np.int32(network.target_row_offset)
        return compute_row_products(strengths, source, target_rows, factor, network.workspace)

    def iterate_factors() -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        for row, interval, strength in iterate_entries(strengths):
            side, node = np.divmod(row, network.node_count)
            yield node, interval, strength * (side == 0), strength * (side == network.directed)

    return PairMeans.from_intervals(compute_means, iterate_factors(), factor, strengths)
