"""The fitted null model, and the mean count of a pair of strength classes under it."""

from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.backbone.calibrated.activity_fit import IN, OUT, SHORTFALL, fit_activities
from tempnet_cli.backbone.calibrated.strength_classes import build_class_table
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_inline_kernel
from tempnet_cli.jit.search import find_lower_bound
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import NodeBlock

# The columns of `NullModel.pair_values`. Each fit's affinity is followed by its shortfall.
LOW_AFFINITY, HIGH_AFFINITY, MAX_COUNT = 0, 2, 4


class NullModel(NamedTuple):
    """Two fits by strength class, for the least and the greatest plausible dead time."""

    low_fit: Floats
    high_fit: Floats
    # By class: the outgoing and the incoming strength.
    strengths: Floats
    # By interval: the most events that the counting rule allows a link.
    slot_counts: Floats
    # By interval: the saturation of each fit.
    saturations: Floats
    # The arrays of `GroupPairs`. Without groups they are empty, and all pairs of nodes share one row of `pair_values`.
    cell: Ints
    pair_offsets: Ints
    target_cell: Ints
    pair_values: Floats


def fit_null_model(network: Network, starts: Ints, groups: Codes | None) -> tuple[NullModel, list[NodeBlock]]:
    """Return the model, and the table of each node's strength class in each interval."""
    blocks, classes = build_class_table(network, starts, groups)
    strengths = np.column_stack([classes.out_strength, classes.in_strength]).astype(np.float64)
    slot_counts, saturations = np.full(len(starts), np.inf), np.zeros((len(starts), 2))
    if network.count != "events":
        active_steps, slot_counts = measure_intervals(network, starts)
        # Contacts that share a step may have merged, which acts as up to half a step more. This takes the midpoint.
        dead_times = np.array([network.dead_time / 2, 2 * network.dead_time + 0.25])
        saturations = np.minimum(dead_times / np.maximum(active_steps, 1)[:, None], 1)
    directed, workspace = network.directed, network.workspace
    if groups is None:
        low_fit, high_fit = (fit_activities(classes, column.copy(), directed, workspace) for column in saturations.T)
        cell = offsets = target_cell = np.empty(0, np.int64)
        pair_values = np.array([[1.0, 1.0, 1.0, 1.0, np.inf]])
    else:
        from tempnet_cli.backbone.calibrated.block_fit import count_group_pairs, fit_block_model

        cell, offsets, target_cell, event_count = pairs = count_group_pairs(network, starts, groups, classes)
        (low_fit, low_pairs), (high_fit, high_pairs) = (
            fit_block_model(classes, pairs, column.copy(), directed, workspace) for column in saturations.T
        )
        pair_values = np.column_stack([low_pairs, high_pairs, event_count])
    model = NullModel(low_fit, high_fit, strengths, slot_counts, saturations, cell, offsets, target_cell, pair_values)
    return model, blocks


def measure_intervals(network: Network, starts: Ints) -> tuple[Floats, Floats]:
    """Return each interval's steps within the gap after some event, and the most events that a link can have in it."""
    steps, slot_length = network.timeline.nonempty_grid_steps, (network.gap or 0) + 1
    interval = find_interval_indices(network.timeline.nonempty_steps, starts)
    covered = np.append(np.minimum(np.diff(steps), slot_length), slot_length)
    active_steps = sum_by_index(interval, covered, len(starts))
    covered[np.flatnonzero(np.diff(interval))] = slot_length
    return active_steps, sum_by_index(interval, covered, len(starts)) // slot_length


@compile_inline_kernel
def find_group_pair(source_class: int, target_class: int, cell: Ints, pair_offsets: Ints, target_cell: Ints) -> int:
    """Return the row of `pair_values` for two classes of one interval, or -1 if their groups have no event in it."""
    pair = 0
    if len(cell):
        stop = pair_offsets[cell[source_class] + 1]
        pair = find_lower_bound(target_cell, pair_offsets[cell[source_class]], stop, cell[target_class])
        if pair == stop or target_cell[pair] != cell[target_class]:
            pair = -1
    return pair


@compile_inline_kernel
def compute_pair_mean(
    fit: Floats, source_class: int, target_class: int, saturation: float, affinity: float, pair_shortfall: float
) -> float:
    product = fit[source_class, OUT] * fit[target_class, IN] * affinity
    shortfall = max(fit[source_class, OUT + SHORTFALL], fit[target_class, IN + SHORTFALL], pair_shortfall)
    return float(shortfall * product / (1 + product * saturation))


@compile_inline_kernel
def compute_mean_range(
    i: int, j: int, interval: int, pair: int,
    low_fit: Floats, high_fit: Floats, saturations: Floats, pair_values: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Return the smaller and the larger mean of the classes `i` and `j`, whose group pair is `pair`."""
    low = compute_pair_mean(
        low_fit, i, j, saturations[interval, 0],
        pair_values[pair, LOW_AFFINITY], pair_values[pair, LOW_AFFINITY + SHORTFALL],
    )  # fmt: skip
    high = compute_pair_mean(
        high_fit, i, j, saturations[interval, 1],
        pair_values[pair, HIGH_AFFINITY], pair_values[pair, HIGH_AFFINITY + SHORTFALL],
    )  # fmt: skip
    return min(low, high), max(low, high)
