"""How node activity relates to the events: the tests that choose an observation model, and the activity's units."""

from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.graph import compute_vertex_sums, find_components
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Bools, Floats
from tempnet_cli.recovery.constraints.feasibility import FeasibleCells
from tempnet_cli.recovery.constraints.flow import augment_flow
from tempnet_cli.recovery.problem import Problem

# Activity with a median above `MAX_MEDIAN` events is counted in larger units, of which the median has this many.
MAX_MEDIAN, RESCALED_MEDIAN = 128, 16
# The greatest share of pure noise among the entries that are kept.
MAX_FALSE_SHARE = 0.9
# The power of the consistency test is measured by removing each of `FOLD_COUNT` random folds of the links in turn.
FOLD_COUNT, MAX_UNNOTICED_FOLD_COUNT, MIN_TESTED_LINK_COUNT = 20, 2, 100


class Units(NamedTuple):
    # The activity of one event, and whether all activities are integer multiples of it.
    event_size: float
    is_integer: bool
    # The scale of additive noise, in units of activity.
    laplace_scale: float = 0.0


def find_contradiction(problem: Problem, feasible: FeasibleCells) -> str | None:
    """Return the reason why the activity cannot be exact sums over the network's links, if the data show one."""
    support = feasible.support
    if not feasible.is_consistent.all():
        step_count = len(np.unique(support.entry_step[~feasible.is_consistent]))
        return f"in {step_count:,} of {problem.step_count:,} steps, no edge activity on these links gives this activity"
    if not (support.activity % 1).any():
        root = find_components(support.endpoints, len(support.activity)).root
        if odd_count := np.count_nonzero(sum_by_index(root, support.activity % 2, 0) % 2):
            return f"the counts of {odd_count:,} group(s) of linked nodes have an odd sum, though an event adds 2"
    if problem.totals is not None:
        expected = compute_vertex_sums(problem.link_endpoints, problem.totals, problem.node_count)
        actual = sum_by_index(problem.node, problem.activity, problem.node_count)
        if mismatch_count := np.count_nonzero(~np.isclose(actual, expected, rtol=1e-6, atol=0)):
            return f"the activity of {mismatch_count:,} node(s) does not sum to the totals of their links"
    return None


def find_undetectable_fault(problem: Problem, parts: list[FeasibleCells], units: Units) -> str | None:
    """Return the reason why consistent activity is no evidence for the exact model, if it has such a reason."""
    # Noise shows only where one entry's activity follows from the others'.
    if not units.is_integer and all(part.support.find_independent_entries().all() for part in parts):
        return "the activity is not counts, and no step has a redundant total that could reveal noise"
    if problem.link_count >= MIN_TESTED_LINK_COUNT and problem.totals is None:
        fold = np.random.default_rng(0).permutation(problem.link_count) % FOLD_COUNT
        is_unnoticed = (all(_is_feasible(part, fold != index) for part in parts) for index in range(FOLD_COUNT))
        if sum(is_unnoticed) > MAX_UNNOTICED_FOLD_COUNT:
            return f"the network is so dense that {1 / FOLD_COUNT:.0%} of its links could be missing unnoticed"
    return None


def _is_feasible(part: FeasibleCells, is_link_kept: Bools) -> bool:
    is_kept = is_link_kept[part.support.link]
    support = part.support.select_cells(is_kept)
    node_sums = support.compute_node_sums(augment_flow(support, part.weight[is_kept]))
    return bool(np.allclose(node_sums, support.activity, rtol=1e-9, atol=0))


def find_units(activity: Floats) -> Units:
    """Return the units of positive activity that has no noise."""
    median = float(np.median(activity))
    for divisor in range(1, 9):
        event_size = float(activity.min()) / divisor
        if median <= MAX_MEDIAN * event_size:
            counts = activity / event_size
            if np.abs(counts - np.rint(counts)).max() < 1e-6:
                return Units(event_size, True)
    return Units(median / RESCALED_MEDIAN, False)


def find_noisy_units(activity: Floats, laplace_scale: float) -> Units:
    """Return the units of noisy activity. Real values are taken as noisy counts if their smallest look like ones."""
    positive = activity[activity > 0]
    units = find_units(positive)
    has_count_scale = laplace_scale > 0 or 0.5 <= np.quantile(positive, 0.05) <= 4
    if not units.is_integer and has_count_scale and np.median(positive) <= MAX_MEDIAN:
        return Units(1.0, False, laplace_scale)
    return units._replace(laplace_scale=laplace_scale)


def estimate_laplace_scale(activity: Floats) -> float:
    """Laplace tails are memoryless, so the negative values' mean size is the scale, whatever the true counts."""
    negative = activity[activity < 0]
    return -float(negative.mean()) if len(negative) else 0.0


def drop_probable_zeros(problem: Problem, laplace_scale: float) -> Problem:
    """Drop the entries that are within the noise, if most entries are noise on a true 0, half of which is negative."""
    if 4 * np.count_nonzero(problem.activity < 0) < len(problem.activity):
        return problem
    # The negative values mirror the noise among the positive ones, which estimates each threshold's false share.
    descending = problem.activity[np.argsort(-np.abs(problem.activity))]
    is_last_of_size = np.diff(np.abs(descending), append=0) != 0
    is_acceptable = np.cumsum(descending < 0) <= MAX_FALSE_SHARE * np.cumsum(descending > 0)
    min_kept = np.abs(descending[is_acceptable & is_last_of_size]).min(initial=problem.activity.max())
    return problem.select_entries(problem.activity >= max(min_kept, min(0.5, 3 * laplace_scale)))
