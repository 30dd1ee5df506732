"""Test each link against the activities fitted in each interval."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tempnet_cli.arrays.sorted_arrays import expand_row_indices
from tempnet_cli.backbone.base import Activities, PairMeans, ScoreParameters, Scores
from tempnet_cli.backbone.calibrated.activity_fit import IN, OUT, SHORTFALL
from tempnet_cli.backbone.calibrated.effective_tests import count_effective_tests
from tempnet_cli.backbone.calibrated.link_tails import compute_link_tails, compute_lower_means
from tempnet_cli.backbone.calibrated.null_model import LOW_AFFINITY, NullModel, fit_null_model
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock


def score_links(network: Network, parameters: ScoreParameters) -> Scores:
    """A link's weight is a sum of binomials, one per interval, with mean a_i a_j less the effect of dead time."""
    model, blocks = fit_null_model(network, parameters.starts, parameters.groups)
    expected, log_p = compute_link_tails(
        model, blocks, network.source, network.target, network.weight, network.workspace
    )
    test_count = count_effective_tests(network, model, blocks, log_p, parameters)
    pair_means = _build_pair_means(network, model, blocks) if parameters.signed else None
    for block in () if parameters.signed else blocks:
        block.arrays.discard()
    activities = partial(_iterate_activities, network, parameters)
    return Scores(expected, log_p, None, activities, test_count, pair_means=pair_means)


def _build_pair_means(network: Network, model: NullModel, blocks: list[NodeBlock]) -> PairMeans:
    """The fit with the shorter dead time bounds the smaller mean, once the dead time is left out."""

    def iterate_factors() -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        for first, offsets, interval, class_index in map(NodeBlock.load, blocks):
            cell = model.cell[class_index] if len(model.cell) else interval.astype(np.int64)
            fit = model.low_fit[class_index]
            # The larger of two shortfalls is at most their product.
            outgoing, incoming = (fit[:, side] * fit[:, side + SHORTFALL] for side in (OUT, IN))
            yield first + expand_row_indices(offsets), cell, outgoing, incoming

    compute = partial(compute_lower_means, model, blocks, workspace=network.workspace)
    if not len(model.cell):
        return PairMeans.from_intervals(compute, iterate_factors(), np.ones(len(model.slot_counts)), blocks)
    affinity = model.pair_values[:, LOW_AFFINITY] * np.maximum(model.pair_values[:, LOW_AFFINITY + SHORTFALL], 1)
    return PairMeans(compute, iterate_factors(), model.pair_offsets, model.target_cell, affinity, blocks)


def _iterate_activities(network: Network, parameters: ScoreParameters) -> Activities:
    """Fit again, since the table is the largest array of a run and few runs ask for it. Activities are per step.

    With groups, activities are defined only up to a factor per group, so these are the ones fitted without groups.
    """
    model, blocks = fit_null_model(network, parameters.starts, None)
    scale = 1 / np.sqrt(network.timeline.compute_lengths(parameters.starts))
    for column, row_offset in ((OUT, 0), (IN, network.node_count))[: 1 + network.directed]:
        for first, offsets, interval, class_index in map(NodeBlock.load, blocks):
            activity = model.low_fit[class_index, column] * scale[interval]
            row, is_active = row_offset + first + expand_row_indices(offsets), activity > 0
            yield row[is_active], interval[is_active].astype(np.int64), activity[is_active]
