"""The evolving temporal fitness model: a temporal fitness model for each interval."""

import numpy as np

from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.backbone.base import ScoreParameters, Scores
from tempnet_cli.backbone.null_models.fitness_solver import fit_constant_activities, sum_pair_products
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.interval_links import build_interval_links
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock, iterate_entries
from tempnet_cli.network.row_products import compute_row_products
from tempnet_cli.runtime.aggregation import SortAggregator
from tempnet_cli.stats.tails import compute_poisson_tail


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """A link's weight is Poisson with mean Σ τ a_i a_j, over all intervals."""
    workspace, cells = network.workspace, build_interval_links(network, parameters.starts, "etfm")
    lengths = network.timeline.compute_lengths(parameters.starts).astype(np.float64)
    cell_edges = np.append(find_run_starts(cells.interval), len(cells.interval))
    first_members = find_run_starts(cells.member_interval)

    def fit_interval(index: int) -> Floats:
        rows, first = slice(cell_edges[index], cell_edges[index + 1]), first_members[index]
        steps = lengths[cells.interval[rows.start]]
        return fit_constant_activities(
            cells.source[rows] - first, cells.target[rows] - first, cells.weight[rows], steps
        )

    def fit_intervals(indices: Ints) -> list[Floats]:
        return [fit_interval(index) for index in indices]

    groups = np.array_split(np.arange(len(first_members)), 16 * workspace.threads)
    fits = [activity for group in workspace.map_local(fit_intervals, groups) for activity in group]
    total = (lengths[cells.member_interval[first_members]] * [sum_pair_products(activity) for activity in fits]).sum()
    aggregator = SortAggregator(network.node_count, len(lengths), "real")
    table = aggregator.aggregate(cells.member_node, cells.member_interval, np.concatenate(fits))
    blocks = [NodeBlock.from_rows(0, network.node_count, table, aggregator, workspace.store)]
    expected = compute_row_products(blocks, network.source, network.target, lengths, workspace)
    return Scores(
        expected,
        compute_poisson_tail(network.weight, expected, workspace),
        float(total),
        lambda: iterate_entries(blocks),
    )
