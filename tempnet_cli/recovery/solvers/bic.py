"""Choose a penalty by the Bayesian information criterion.

    BIC = M log(RSS / M) + df log M,    M = nodes × steps with an active node

df is the rank of the columns of B in use, summed over steps (Tibshirani & Taylor 2012). If the data can be
fitted exactly, BIC falls without bound as the penalty does, and so chooses the limit, penalty 0.
"""

from collections.abc import Callable
from math import log

import numpy as np

from tempnet_cli.recovery.constraints.support import StepChunk
from tempnet_cli.recovery.problem import EdgeActivity, Problem, Solution
from tempnet_cli.runtime.workspace import Workspace

# A residual below this share of ‖N‖ is an exact fit.
EXACT_FIT_TOLERANCE = 1e-5
PENALTY_GRID = 0.25 ** np.arange(1, 8)


def solve_penalized(
    problem: Problem,
    chunks: list[StepChunk],
    penalty: float | None,
    fit_penalty: Callable[[float], list[EdgeActivity]],
    compute_max_penalty: Callable[[], float],
    workspace: Workspace,
) -> Solution:
    """Fit at `penalty`; if it is None, at the best of 0 and `PENALTY_GRID` × the penalty that zeroes every cell."""
    if penalty is not None:
        return Solution(fit_penalty(penalty), {"penalty": penalty, "penalty_choice": "given"})
    observation_count = problem.node_count * len(problem.nonempty_steps)

    def measure_fit(parts: list[EdgeActivity]) -> tuple[float, int]:
        rss, ranks = zip(*workspace.map_local(_compute_rss_and_rank, zip(chunks, parts, strict=True)), strict=True)
        return sum(rss), sum(ranks)

    def compute_bic(rss: float, rank: int) -> float:
        return observation_count * log(rss / observation_count) + rank * log(observation_count)

    best_penalty, cells = 0.0, fit_penalty(0.0)
    min_rss, rank = measure_fit(cells)
    if min_rss > EXACT_FIT_TOLERANCE**2 * (problem.activity**2).sum():
        best_bic = compute_bic(min_rss, rank)
        for trial_penalty in (compute_max_penalty() * PENALTY_GRID).tolist():
            trial = fit_penalty(trial_penalty)
            rss, rank = measure_fit(trial)
            if compute_bic(rss, rank) < best_bic:
                best_bic, best_penalty, cells = compute_bic(rss, rank), trial_penalty, trial
            # Smaller penalties use more of B, and none fits better than least squares.
            if compute_bic(min_rss, rank) >= best_bic:
                break
    return Solution(cells, {"penalty": best_penalty, "penalty_choice": "bic"})


def _compute_rss_and_rank(item: tuple[StepChunk, EdgeActivity]) -> tuple[float, int]:
    chunk, cells = item
    support = chunk.build_support(chunk.encode_cells(cells))
    residual = support.activity - support.compute_node_sums(cells.weight)
    return float((residual**2).sum()), int(support.find_independent_entries().sum())
