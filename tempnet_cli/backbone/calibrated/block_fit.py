"""Fit a degree-corrected block model in each interval (Karrer & Newman 2011), by iterative proportional fitting.

A *cell* is a group in one interval, and a *group pair* is two cells with events between them. Its affinity multiplies
the product of the activities in `activity_fit`. Other pairs of cells have an affinity of 0, and are not stored.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.chunking import split_by_count
from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.pairs import encode_pairs, split_indices
from tempnet_cli.arrays.sorted_arrays import expand_row_indices, find_run_starts
from tempnet_cli.backbone.calibrated.activity_fit import COLUMN_COUNT, IN, OUT, SHORTFALL
from tempnet_cli.backbone.calibrated.strength_classes import StrengthClasses
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.runtime.array_store import StoredArrays
from tempnet_cli.runtime.workspace import Workspace

# Sparse group pairs put most maxima on the boundary, where more iterations gain little. The shortfall covers the rest.
_TOLERANCE, _MAX_ITERATIONS = 1e-3, 60
# A margin that the dead time makes infeasible would otherwise drive its parameter to infinity.
_MAX_PARAMETER = 1e50


class GroupPairs(NamedTuple):
    """A sparse matrix of cells by cells, in CSR form. Undirected, it is symmetric and its diagonal counts twice."""

    # By strength class.
    cell: Ints
    offsets: Ints
    target_cell: Ints
    event_count: Floats


def count_group_pairs(network: Network, starts: Ints, groups: Codes, classes: StrengthClasses) -> GroupPairs:
    first_classes = find_run_starts(classes.interval, classes.group)
    cell_keys = encode_pairs(classes.interval[first_classes], classes.group[first_classes])
    task = partial(_count_shard, network.timeline.to_grid(starts), groups, cell_keys, network.directed)
    parts = network.workspace.map(task, network.shards, "counting group pairs")
    keys, event_count = _sum_by_key(*map(np.concatenate, zip(*parts, strict=True)))
    source_cell, target_cell = split_indices(keys, len(cell_keys))
    cell = expand_row_indices(np.append(first_classes, len(classes.group)))
    return GroupPairs(cell, np.searchsorted(source_cell, np.arange(len(cell_keys) + 1)), target_cell, event_count)


def _count_shard(
    starts: Ints, groups: Codes, cell_keys: Ints, directed: bool, shard: StoredArrays
) -> tuple[Ints, Floats]:
    events = LinkEvents.load(shard)
    interval = find_interval_indices(events.step, starts)
    cells = [
        np.searchsorted(cell_keys, encode_pairs(interval, events.repeat_per_event(groups[nodes])))
        for nodes in (events.source, events.target)
    ]
    keys = [encode_pairs(cells[side], cells[1 - side], len(cell_keys)) for side in range(2 - directed)]
    return _sum_by_key(np.concatenate(keys), np.tile(events.get_weights(), len(keys)))


def _sum_by_key(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    unique_keys, index = np.unique(keys, return_inverse=True)
    return unique_keys, np.bincount(index, values).astype(np.float64, copy=False)


def fit_block_model(
    classes: StrengthClasses, pairs: GroupPairs, saturation: Floats, directed: bool, workspace: Workspace
) -> tuple[Floats, Floats]:
    """Return the fit of each class, as `fit_activities` does, and each group pair's affinity and shortfall."""
    class_offsets = np.searchsorted(pairs.cell, np.arange(len(pairs.offsets)))
    cell_offsets = np.searchsorted(classes.interval[class_offsets[:-1]], np.arange(len(saturation) + 1))
    strength = np.column_stack([classes.out_strength, classes.in_strength]).astype(np.float64)
    fit, fitted = np.empty((len(strength), COLUMN_COUNT)), np.empty_like(strength)
    fit[:, [OUT, IN]] = strength
    # Far below saturation, so that the first update gives the Poisson estimate.
    pair_fit = np.full((len(pairs.target_cell), 2), 1 / _MAX_PARAMETER)

    def fit_chunk(chunk: tuple[int, int]) -> None:
        first, stop = chunk
        _fit_intervals(
            cell_offsets[first : stop + 1], saturation[first:stop], class_offsets, *pairs[1:],
            strength, classes.node_count, directed, fit, pair_fit, fitted,
        )  # fmt: skip

    workspace.run_local(fit_chunk, split_by_count(pairs.offsets[cell_offsets], 4 * workspace.threads))
    return fit, pair_fit


@compile_kernel
def _fit_intervals(
    cell_offsets: Ints, saturations: Floats, class_offsets: Ints, pair_offsets: Ints, target_cell: Ints,
    event_count: Floats, strength: Floats, node_count: Floats, directed: bool,
    fit: Floats, pair_fit: Floats, fitted: Floats,
) -> None:  # fmt: skip
    """Scale in turn the affinities, the outgoing and the incoming activities. Undirected, the last two are one step."""
    for interval in range(len(saturations)):
        first_cell, stop_cell = cell_offsets[interval], cell_offsets[interval + 1]
        rows = range(class_offsets[first_cell], class_offsets[stop_cell])
        pairs = range(pair_offsets[first_cell], pair_offsets[stop_cell])
        last_step = _MAX_ITERATIONS * (2 + directed) + 1
        for step in range(last_step + 1):
            error = _measure_shortfall(
                first_cell, stop_cell, saturations[interval], class_offsets, pair_offsets, target_cell, event_count,
                strength, node_count, fit, pair_fit, fitted,
            )  # fmt: skip
            if error < _TOLERANCE or step == last_step:
                break
            phase = step % (2 + directed)
            if phase == 0:
                for pair in pairs:
                    pair_fit[pair, 0] = min(pair_fit[pair, 0] * pair_fit[pair, SHORTFALL], _MAX_PARAMETER)
                continue
            column = OUT if phase == 1 else IN
            for row in rows:
                ratio = fit[row, column + SHORTFALL]
                fit[row, column] = min(fit[row, column] * (ratio if directed else ratio ** (2 / 3)), _MAX_PARAMETER)
                if not directed:
                    fit[row, IN] = fit[row, OUT]
        for row in rows:
            for column in (OUT + SHORTFALL, IN + SHORTFALL):
                fit[row, column] = max(fit[row, column], 1.0)


@compile_kernel
def _measure_shortfall(
    first_cell: int, stop_cell: int, saturation: float, class_offsets: Ints, pair_offsets: Ints, target_cell: Ints,
    event_count: Floats, strength: Floats, node_count: Floats, fit: Floats, pair_fit: Floats, fitted: Floats,
) -> float:  # fmt: skip
    """Store observed over fitted events for the classes and group pairs of one interval. Return the largest error."""
    rows, error = range(class_offsets[first_cell], class_offsets[stop_cell]), 0.0
    for row in rows:
        fitted[row, 0] = fitted[row, 1] = 0.0
    for cell in range(first_cell, stop_cell):
        for pair in range(pair_offsets[cell], pair_offsets[cell + 1]):
            total = 0.0
            for i in range(class_offsets[cell], class_offsets[cell + 1]):
                scale, row_total = fit[i, OUT] * pair_fit[pair, 0], 0.0
                for j in range(class_offsets[target_cell[pair]], class_offsets[target_cell[pair] + 1]):
                    product = scale * fit[j, IN]
                    mean = product / (1 + product * saturation)
                    row_total += mean * (node_count[j] - (i == j))
                    fitted[j, 1] += mean * (node_count[i] - (i == j))
                fitted[i, 0] += row_total
                total += node_count[i] * row_total
            pair_fit[pair, SHORTFALL] = event_count[pair] / total
            error = max(error, abs(pair_fit[pair, SHORTFALL] - 1))
    for row in rows:
        for side in range(2):
            ratio = strength[row, side] / fitted[row, side] if fitted[row, side] > 0 else 1.0
            fit[row, 2 * side + SHORTFALL], error = ratio, max(error, abs(ratio - 1))
    return error
