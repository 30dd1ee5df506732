"""The group Lasso: minimize ‖N − B E‖² / (2n) + penalty · Σ_links ‖E_link‖₂ over E ≥ 0, for n nodes.

Penalty 0 stands for the limit of small penalties: of the best fits to N, the one with the least Σ ‖E_link‖₂.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from tempnet_cli.arrays.sorted_arrays import look_up_values, sum_by_index
from tempnet_cli.core.array_types import Floats
from tempnet_cli.recovery.constraints.feasibility import find_feasible_cells
from tempnet_cli.recovery.constraints.proportional_fitting import restore_node_sums
from tempnet_cli.recovery.constraints.support import StepChunk, Support, concatenate_supports, split_into_step_chunks
from tempnet_cli.recovery.memory import require_candidate_memory
from tempnet_cli.recovery.problem import EdgeActivity, Problem, Solution
from tempnet_cli.recovery.solvers import lasso
from tempnet_cli.recovery.solvers.bic import solve_penalized
from tempnet_cli.recovery.solvers.group_lasso.dual_ascent import run_dual_ascent
from tempnet_cli.recovery.solvers.group_lasso.tiles import build_tiles
from tempnet_cli.runtime.workspace import Workspace

# At penalty 0, the dual of a residual of the mean activity. The two duals of a non-zero cell sum to at most 1.
RESIDUAL_DUAL_SCALE = 1e4
BYTES_PER_CANDIDATE = 90.0
_BestFit = tuple[Support, Floats]


def estimate_edge_activity(problem: Problem, workspace: Workspace, penalty: float | None) -> Solution:
    cell_bytes = np.full(len(problem.node), BYTES_PER_CANDIDATE)
    require_candidate_memory(problem, cell_bytes, workspace, "sparse")
    chunks = split_into_step_chunks(problem)

    @cache
    def compute_best_fits() -> list[_BestFit]:
        return list(workspace.map(_compute_best_fit, chunks, "candidates"))

    def fit_penalty(value: float) -> list[EdgeActivity]:
        if value == 0:
            return _fit_zero_penalty(problem, chunks, compute_best_fits(), workspace)
        return _split_by_chunk(
            _fit_penalized(problem, float(value * problem.node_count), compute_best_fits, workspace), chunks
        )

    def compute_max_penalty() -> float:
        norm = np.sqrt(sum_by_index(problem.node, problem.activity**2, problem.node_count))
        return float(norm[problem.link_endpoints].sum(axis=1).max(initial=0)) / problem.node_count

    return solve_penalized(problem, chunks, penalty, fit_penalty, compute_max_penalty, workspace)


def _fit_penalized(
    problem: Problem, gamma: float, fits: Callable[[], list[_BestFit]], workspace: Workspace
) -> EdgeActivity:
    """An inactive node's residual is never positive, so only cells with an active node can be non-zero."""
    tiles = build_tiles(problem, True, workspace)

    def compute_warm_start() -> Floats:
        """A dual is a residual divided by γ, and the residual is close to that of the best fit."""
        observed, fitted = _concatenate_fits(fits())
        return tiles.scatter_to_rows(observed.entry_step, observed.entry_node, (observed.activity - fitted) / gamma)

    return run_dual_ascent(problem, tiles, gamma, compute_warm_start, workspace)


def _fit_zero_penalty(
    problem: Problem, chunks: list[StepChunk], fits: list[_BestFit], workspace: Workspace
) -> list[EdgeActivity]:
    observed, fitted = _concatenate_fits(fits)
    is_active = fitted > 0
    step, node, activity = observed.entry_step[is_active], observed.entry_node[is_active], fitted[is_active]
    projected = replace(problem, step=step, node=node, activity=activity)
    tiles = build_tiles(projected, False, workspace)
    # These duals exclude the cells that would increase the residual, and those of inactive nodes.
    dual = tiles.scatter_to_rows(
        step, node, RESIDUAL_DUAL_SCALE * (observed.activity - fitted)[is_active] / problem.activity.mean()
    )
    dual[tiles.scatter_to_rows(step, node, activity) == 0] = -1e100

    def restore_chunk(item: tuple[StepChunk, _BestFit, EdgeActivity]) -> EdgeActivity:
        chunk, (support, fitted), cells = item
        weight = look_up_values(chunk.encode_cells(cells), cells.weight, chunk.encode_cells(support))
        return support.to_edge_activity(restore_node_sums(replace(support, activity=fitted), weight))

    parts = _split_by_chunk(run_dual_ascent(projected, tiles, 0.0, lambda: dual, workspace), chunks)
    return list(workspace.map_local(restore_chunk, zip(chunks, fits, parts, strict=True)))


def _compute_best_fit(chunk: StepChunk) -> _BestFit:
    """Project N onto the cone {B x : x ≥ 0}. Return the projection's feasible cells, and its value per entry."""
    support, _, is_consistent = find_feasible_cells(chunk)
    if is_consistent.all():
        return support, support.activity
    support, weight = lasso.run_coordinate_descent(chunk, 0.0)
    fitted = support.compute_node_sums(weight)
    is_active = fitted > 0
    projected = replace(
        chunk, step=support.entry_step[is_active], node=support.entry_node[is_active], activity=fitted[is_active]
    )
    extended = chunk.build_support(chunk.encode_cells(find_feasible_cells(projected).support))
    return extended, look_up_values(
        support.compute_entry_keys(chunk.node_count), fitted, extended.compute_entry_keys(chunk.node_count)
    )


def _concatenate_fits(fits: list[_BestFit]) -> _BestFit:
    return concatenate_supports([support for support, _ in fits]), np.concatenate([fitted for _, fitted in fits])


def _split_by_chunk(cells: EdgeActivity, chunks: list[StepChunk]) -> list[EdgeActivity]:
    cuts = np.searchsorted(cells.step, np.array([chunk.step[0] for chunk in chunks[1:]], np.int32))
    return list(map(EdgeActivity, *(np.split(column, cuts) for column in (cells.link, cells.step, cells.weight))))
