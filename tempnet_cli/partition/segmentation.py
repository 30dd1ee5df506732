"""Exact optimal segmentation of a series, with functional pruning.

Dynamic programming keeps every earlier position as a candidate for the last change point. As a function of the
last segment's level, a candidate is dominated once the newest position or an older candidate costs less at every
level. That test has a closed form (a dual test, as in DUST). It leaves about log n candidates even where the
series has no change point.
"""

import math
from dataclasses import dataclass

import numpy as np

from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel


@dataclass(frozen=True)
class SegmentationProblem:
    """A series, as its cumulative `lengths` and `sums` at each candidate boundary.

    A segment with length L and sum N costs −N log(N / L) if `is_poisson`, and otherwise its squared error,
    both up to terms that add to a constant.
    """

    lengths: Floats
    sums: Floats
    is_poisson: bool

    def find_penalized_segmentation(self, penalty: float) -> tuple[Floats, Ints]:
        """Minimize the sum of segment costs plus `penalty` per segment.

        Return `prefix_costs`, the optimum up to each boundary, and `start_indices`, one per optimal segment.
        """
        prefix_costs, backpointers = np.zeros(len(self.sums)), np.zeros(len(self.sums), np.int32)
        self._run_recurrence(slice(None), penalty, prefix_costs, prefix_costs, backpointers)
        start_indices = np.empty(len(backpointers), np.int64)
        return prefix_costs, start_indices[_trace_back(backpointers, start_indices) :]

    def find_fixed_count_segmentation(self, segment_count: int) -> tuple[float, Ints]:
        """Return the minimum cost with exactly `segment_count` segments, and their start indices."""
        # Segment k starts at one of the positions k to k + slack.
        slack = len(self.sums) - 1 - segment_count
        entry_costs = np.append(0.0, np.full(slack + 1, np.inf))
        backpointers = np.zeros((segment_count, slack + 2), np.int32)
        for segment in range(segment_count):
            window, prefix_costs = slice(segment, segment + slack + 2), np.zeros(slack + 2)
            self._run_recurrence(window, 0.0, entry_costs, prefix_costs, backpointers[segment])
            entry_costs = np.append(prefix_costs[1:], np.inf)
        start_indices, position = np.empty(segment_count, np.int64), slack
        for segment in reversed(range(segment_count)):
            position = backpointers[segment, position + 1]
            start_indices[segment] = segment + position
        return float(entry_costs[slack]), start_indices

    def reverse(self) -> "SegmentationProblem":
        return SegmentationProblem(-self.lengths[::-1], -self.sums[::-1], self.is_poisson)

    def _run_recurrence(
        self, window: slice, penalty: float, entry_costs: Floats, prefix_costs: Floats, backpointers: Codes
    ) -> None:
        mean = float((self.sums[-1] - self.sums[0]) / (self.lengths[-1] - self.lengths[0]))
        scratch = np.zeros(len(prefix_costs), np.int64), np.empty(len(prefix_costs))
        series = self.lengths[window], self.sums[window], mean, self.is_poisson
        _fill_prefix_costs(*series, penalty, entry_costs, prefix_costs, backpointers, *scratch)


@compile_kernel
def _fill_prefix_costs(
    lengths: Floats, sums: Floats, mean: float, is_poisson: bool, penalty: float,
    entry_costs: Floats, prefix_costs: Floats, backpointers: Codes, candidates: Ints, costs: Floats,
) -> None:  # fmt: skip
    """Set prefix_costs[t] = penalty + min over s < t of entry_costs[s] + cost(s, t). The two arrays may alias."""
    candidate_count = 1
    for stop in range(1, len(sums)):
        min_cost = np.inf
        for index in range(candidate_count):
            start = candidates[index]
            length, total = _compute_segment_statistics(lengths, sums, start, stop, mean, is_poisson)
            cost = total - length - total * math.log(total / length) if is_poisson else -total * total / length
            costs[index] = entry_costs[start] + cost
            if costs[index] < min_cost:
                min_cost, backpointers[stop] = costs[index], start
        prefix_costs[stop] = min_cost + penalty
        kept_count = 0
        for index in range(candidate_count):
            start = candidates[index]
            if costs[index] >= entry_costs[stop]:
                continue
            # The rival is the last candidate kept or, in turn, one of the few before it.
            rival = candidates[max(kept_count - 1 - (stop & 3), 0)]
            if kept_count == 0 or not _is_dominated(lengths, sums, mean, is_poisson, entry_costs, rival, start, stop):
                candidates[kept_count] = start
                kept_count += 1
        candidate_count = kept_count
        if entry_costs[stop] < np.inf:
            candidates[candidate_count] = stop
            candidate_count += 1


@compile_kernel
def _compute_segment_statistics(
    lengths: Floats, sums: Floats, start: int, stop: int, mean: float, is_poisson: bool
) -> tuple[float, float]:
    """Return a segment's length and sum, relative to the overall mean so that costs stay small."""
    length, total = lengths[stop] - lengths[start], sums[stop] - sums[start]
    return (length * mean, total) if is_poisson else (length, total - length * mean)


@compile_kernel
def _is_dominated(
    lengths: Floats, sums: Floats, mean: float, is_poisson: bool, entry_costs: Floats, rival: int, start: int, stop: int
) -> bool:
    """Whether `rival` costs less than `start` at every level at which `start` costs less than `stop`.

    To cost less than both, a level must satisfy offset + slope × level < 0. The advantage of `start` over `stop` is
    largest at the segment's own level if that is feasible, and otherwise at the boundary of the half-line.
    """
    if entry_costs[stop] == np.inf:
        return False
    length, total = _compute_segment_statistics(lengths, sums, start, stop, mean, is_poisson)
    length_before, total_before = _compute_segment_statistics(lengths, sums, rival, start, mean, is_poisson)
    margin_to_stop, margin_to_rival = entry_costs[start] - entry_costs[stop], entry_costs[start] - entry_costs[rival]
    if is_poisson:
        offset, slope = (
            margin_to_stop / total + margin_to_rival / total_before,
            length / total - length_before / total_before,
        )
        level = total / length - 1
    else:
        level = total / length
        offset, slope = (
            margin_to_stop / length + margin_to_rival / length_before,
            2 * (total_before / length_before - level),
        )
    if offset + slope * level < 0:
        return False
    if slope == 0:
        return True
    boundary_level = -offset / slope
    if is_poisson:
        return bool(
            boundary_level <= -1 or margin_to_stop + boundary_level * length - total * math.log1p(boundary_level) >= 0
        )
    return bool(margin_to_stop + boundary_level * (boundary_level * length - 2 * total) >= 0)


@compile_kernel
def _trace_back(backpointers: Codes, start_indices: Ints) -> int:
    """Follow `backpointers` to fill the end of `start_indices`, and return the first index that was filled."""
    first, position = len(start_indices), len(backpointers) - 1
    while position > 0:
        position = backpointers[position]
        first -= 1
        start_indices[first] = position
    return first
