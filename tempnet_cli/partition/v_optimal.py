"""V-optimal histogram: the given number of intervals with the least squared error in events per step."""

from collections.abc import Callable

import numpy as np

from tempnet_cli.arrays.sorted_arrays import find_run_starts, sort_unique
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import format_option
from tempnet_cli.network.network import Network
from tempnet_cli.partition.registry import PartitionParameters
from tempnet_cli.partition.segmentation import SegmentationProblem


def find_v_optimal_partition(network: Network, parameters: PartitionParameters) -> Ints:
    def require_memory(nbytes: int) -> None:
        network.workspace.require_memory(nbytes, "v-optimal", f"lower {format_option('interval_count')}")

    timeline = network.timeline
    return find_least_squares_starts(
        timeline.nonempty_steps, timeline.counts, timeline.step_count, parameters.intervals, require_memory
    )


def find_least_squares_starts(
    nonempty_steps: Ints, counts: Floats, step_count: int, interval_count: int, require_memory: Callable[[int], None]
) -> Ints:
    """An optimal boundary never falls inside a run of equal counts, so each run is one cell."""
    boundaries = sort_unique(np.concatenate([[0], nonempty_steps, nonempty_steps + 1, [step_count]]))
    sums = np.append(0.0, np.cumsum(counts))[np.searchsorted(nonempty_steps, boundaries)]
    changes = np.append(find_run_starts(np.diff(sums) / np.diff(boundaries)), len(boundaries) - 1)
    boundaries, sums = boundaries[changes], sums[changes]
    if interval_count >= len(boundaries) - 1:  # The error is 0, and the remaining boundaries are arbitrary.
        extra_boundaries = np.setdiff1d(np.arange(interval_count), boundaries)[: interval_count - len(boundaries) + 1]
        return np.sort(np.append(boundaries[:-1], extra_boundaries))
    problem = SegmentationProblem(boundaries.astype(np.float64), sums, is_poisson=False)
    penalty, prefix_costs, starts = _search_penalty(problem, interval_count)
    if len(starts) != interval_count:
        starts = _solve_for_fixed_count(problem, interval_count, penalty, prefix_costs, require_memory)
    result: Ints = boundaries[starts]
    return result


def _search_penalty(problem: SegmentationProblem, interval_count: int) -> tuple[float, Floats, Ints]:
    """Search the convex hull of (count, cost) for a penalty whose optimum has `interval_count` segments."""
    prefix_costs, starts = problem.find_penalized_segmentation(0.0)
    coarser, finer = (1, 0.0), (len(prefix_costs) - 1, float(prefix_costs[-1]))
    if interval_count == 1:
        return 0.0, prefix_costs, starts[:1]
    while True:
        penalty = (coarser[1] - finer[1]) / (finer[0] - coarser[0])
        prefix_costs, starts = problem.find_penalized_segmentation(penalty)
        if len(starts) == interval_count or not coarser[0] < len(starts) < finer[0]:
            return penalty, prefix_costs, starts
        candidate = len(starts), float(prefix_costs[-1]) - penalty * len(starts)
        coarser, finer = (candidate, finer) if len(starts) < interval_count else (coarser, candidate)


def _solve_for_fixed_count(
    problem: SegmentationProblem,
    interval_count: int,
    penalty: float,
    prefix_costs: Floats,
    require_memory: Callable[[int], None],
) -> Ints:
    """Solve the constrained problem, for a count that no penalty gives, on a growing set of candidate boundaries.

    A partition with a boundary at a position exceeds the penalized optimum by at least that position's `excess`.
    """
    excess = prefix_costs + problem.reverse().find_penalized_segmentation(penalty)[0][::-1] - prefix_costs[-1]
    excess[[0, -1]] = -np.inf
    by_excess = np.argsort(excess, kind="stable")
    tolerance = 1e-12 * np.abs(prefix_costs).max()
    slack = max(int(np.count_nonzero(excess <= tolerance)) - interval_count, 16)
    while True:
        candidates = np.sort(by_excess[: interval_count + slack])
        require_memory(4 * interval_count * (len(candidates) - interval_count))
        cost, starts = SegmentationProblem(
            problem.lengths[candidates], problem.sums[candidates], is_poisson=False
        ).find_fixed_count_segmentation(interval_count)
        gap = cost + penalty * interval_count - prefix_costs[-1]
        if len(candidates) == len(excess) or gap <= excess[by_excess[len(candidates)]] + tolerance:
            return candidates[starts]
        # Positions with an excess above the gap cannot improve on this solution.
        slack = min(8 * slack, int(np.count_nonzero(excess <= gap)) - interval_count)
