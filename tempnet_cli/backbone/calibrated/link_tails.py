"""The null distribution of a pair's count: a sum of binomials, one for each interval in which both nodes are active."""

import math
from functools import partial

import numpy as np

from tempnet_cli.backbone.calibrated.null_model import MAX_COUNT, NullModel, compute_mean_range, find_group_pair
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.intrinsics import prefetch
from tempnet_cli.jit.search import find_lower_bound
from tempnet_cli.network.node_blocks import NodeBlock, NodeRows
from tempnet_cli.network.row_pairs import map_row_pairs
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.stats.binomial_sum import compute_binomial_sum_tail

# What `_evaluate_pairs` computes.
_TAIL, _TEST_SIZE, _LOWER_MEAN = range(3)
# Nodes that are active at different times within an interval meet less often than the fit expects. The partition
# `correlation` limits that to about this factor.
_LOWER_MARGIN = 0.9


def compute_link_tails(
    model: NullModel, blocks: list[NodeBlock], source: Codes, target: Codes, count: Floats, workspace: Workspace
) -> tuple[Floats, Floats]:
    """Return each pair's mean, and log P(X ≥ count). `source` must be sorted."""
    values = np.stack([count, count])
    map_row_pairs(partial(_evaluate_block_pair, model, _TAIL), blocks, source, target, values, workspace)
    return values[0], values[1]


def compute_test_sizes(
    model: NullModel, blocks: list[NodeBlock], source: Codes, target: Codes, log_level: float, workspace: Workspace
) -> Floats:
    """Return, for each pair, the log of the null probability that its log p-value is at most `log_level`."""
    values = np.full((2, len(source)), log_level)
    map_row_pairs(partial(_evaluate_block_pair, model, _TEST_SIZE), blocks, source, target, values, workspace)
    return values[1:].ravel()


def compute_lower_means(
    model: NullModel, blocks: list[NodeBlock], source: Codes, target: Codes, workspace: Workspace
) -> Floats:
    """Return each pair's least plausible mean, for the lower tail. `source` must be sorted."""
    values = np.zeros((2, len(source)))
    map_row_pairs(partial(_evaluate_block_pair, model, _LOWER_MEAN), blocks, source, target, values, workspace)
    return _LOWER_MARGIN * values[:1].ravel()


def _evaluate_block_pair(
    model: NullModel, mode: int,
    pairs: Ints, source: Codes, target: Codes, source_rows: NodeRows, target_rows: NodeRows, values: Floats,
) -> None:  # fmt: skip
    interval_count = len(model.saturations)
    buffers = np.full(interval_count, -1), np.empty(interval_count), np.empty(interval_count)
    _evaluate_pairs(pairs, source, target, *source_rows, *target_rows, *model, mode, values, *buffers)  # type: ignore[arg-type]


@compile_kernel
def _evaluate_pairs(
    pairs: Ints, source: Codes, target: Codes,
    source_first: int, source_offsets: Ints, source_interval: Array, source_class: Array,
    target_first: int, target_offsets: Ints, target_interval: Array, target_class: Array,
    low_fit: Floats, high_fit: Floats, strengths: Floats, slot_counts: Floats, saturations: Floats,
    cell: Ints, pair_offsets: Ints, target_cell: Ints, pair_values: Floats,
    mode: int, values: Floats, dense_row: Ints, trials: Floats, probabilities: Floats,
) -> None:  # fmt: skip
    """Intersect each pair's two rows into binomial terms. Replace its `values` by its mean and its tail or size."""
    for index in range(len(pairs)):
        pair = pairs[index]
        if index + 2 < len(pairs):
            prefetch(target_offsets, target[pairs[index + 2]] - target_first)
            prefetch(target_interval, target_offsets[target[pairs[index + 1]] - target_first])
            prefetch(target_class, target_offsets[target[pairs[index + 1]] - target_first])
        first, stop = source_offsets[source[pair] - source_first], source_offsets[source[pair] - source_first + 1]
        if index == 0 or source[pairs[index - 1]] != source[pair]:
            for entry in range(first, stop):
                dense_row[source_interval[entry]] = source_class[entry]
        entry, end = target_offsets[target[pair] - target_first], target_offsets[target[pair] - target_first + 1]
        is_target_hub, source_entry = end - entry > 32 * (stop - first), first
        term_count, mean = 0, 0.0
        while entry < end:
            if is_target_hub:  # Skip to the source's next interval.
                source_entry = find_lower_bound(source_interval, source_entry, stop - 1, target_interval[entry])
                entry = find_lower_bound(target_interval, entry, end - 1, source_interval[source_entry])
            interval, j = target_interval[entry], target_class[entry]
            i, entry = dense_row[interval], entry + 1
            can_meet = i >= 0 and min(strengths[i, 0], strengths[j, 1]) > 0
            group_pair = find_group_pair(i, j, cell, pair_offsets, target_cell) if can_meet else -1
            if group_pair >= 0:
                lower_mean, term_mean = compute_mean_range(
                    i, j, interval, group_pair, low_fit, high_fit, saturations, pair_values
                )
                max_count = min(strengths[i, 0], strengths[j, 1], pair_values[group_pair, MAX_COUNT])
                slot_count = slot_counts[interval]
                if mode == _LOWER_MEAN:  # The slots that are filled when that many events fall at random.
                    lower_mean = min(lower_mean, max_count)
                    mean += -slot_count * math.expm1(-lower_mean / slot_count) if slot_count < math.inf else lower_mean
                else:
                    # A pair that fills most slots has so little variance that the error of its mean would dominate.
                    trials[term_count] = min(max_count, max(slot_count, np.ceil(2 * term_mean - 0.5)))
                    probabilities[term_count] = min(term_mean / trials[term_count], 1.0)
                    mean += trials[term_count] * probabilities[term_count]
                    term_count += 1
            if is_target_hub and interval >= source_interval[stop - 1]:
                break
        if mode == _TEST_SIZE:
            values[1, pair] = _find_test_size(values[1, pair], mean, trials, probabilities, term_count)
        elif mode == _TAIL:
            values[1, pair] = compute_binomial_sum_tail(values[1, pair], trials, probabilities, term_count)
        values[0, pair] = mean
        if index + 1 == len(pairs) or source[pairs[index + 1]] != source[pair]:
            for entry in range(first, stop):
                dense_row[source_interval[entry]] = -1


@compile_kernel
def _find_test_size(log_level: float, mean: float, trials: Floats, probabilities: Floats, term_count: int) -> float:
    """Return the largest log tail that is at most `log_level`, by exponential search, then bisection, on the count."""
    low, width = np.floor(mean), np.floor(2 + 4 * np.sqrt(mean))
    log_size = compute_binomial_sum_tail(low + width, trials, probabilities, term_count)
    while log_size > log_level:
        low, width = low + width, 2 * width
        log_size = compute_binomial_sum_tail(low + width, trials, probabilities, term_count)
    while width > 1:
        half = np.floor(width / 2)
        log_p = compute_binomial_sum_tail(low + half, trials, probabilities, term_count)
        low, width, log_size = (low + half, width - half, log_size) if log_p > log_level else (low, half, log_p)
    return log_size
