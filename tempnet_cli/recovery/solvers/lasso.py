"""The non-negative Lasso: minimize ‖N − B E‖² / (2n) + penalty · ‖E‖₁ over E ≥ 0, for n nodes.

Steps are independent. With the residual r = N − B E, the optimum has r_i + r_j ≤ n · penalty on every link,
with equality where E > 0. Coordinate descent starts on the candidates; cells that violate this are added.
"""

from functools import partial

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_run_lengths, find_run_starts, look_up_values, sort_unique
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.core.errors import ConvergenceError, format_option
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.support import StepChunk, Support, split_into_step_chunks
from tempnet_cli.recovery.problem import EdgeActivity, Problem, Solution
from tempnet_cli.recovery.solvers.bic import solve_penalized
from tempnet_cli.runtime.workspace import Workspace

# The tolerance of the optimality conditions, as a share of the step's maximum activity.
TOLERANCE = 1e-10
MAX_SWEEPS = 1_000_000


def estimate_edge_activity(problem: Problem, workspace: Workspace, penalty: float | None) -> Solution:
    chunks = split_into_step_chunks(problem)

    def fit_penalty(value: float) -> list[EdgeActivity]:
        return list(workspace.map(partial(_fit_chunk, value * problem.node_count), chunks, "lasso"))

    def compute_max_penalty() -> float:
        return 2 * float(problem.activity.max()) / problem.node_count

    return solve_penalized(problem, chunks, penalty, fit_penalty, compute_max_penalty, workspace)


def run_coordinate_descent(chunk: StepChunk, threshold: float) -> tuple[Support, Floats]:
    """Return the optimal cells and weights for n · penalty = `threshold`, with a growing working set."""
    support = chunk.find_candidates()
    keys, weight = chunk.encode_cells(support), np.zeros(len(support.link))
    while True:
        residual = support.activity - support.compute_node_sums(weight)
        starts = find_run_starts(support.entry_step)
        tolerance = TOLERANCE * np.maximum.reduceat(support.activity, starts)
        offsets = np.append(np.searchsorted(support.step, support.entry_step[starts]), len(keys))
        active_set = np.empty(len(weight), np.int64)
        if not _sweep_steps(offsets, support.endpoints, float(threshold), tolerance, weight, residual, active_set):
            raise ConvergenceError(
                f"the Lasso did not converge in {MAX_SWEEPS:,} sweeps. Increase {format_option('penalty')}."
            )
        margin = np.repeat(10 * tolerance, compute_run_lengths(starts, len(residual)))
        violating_keys = chunk.find_keys_above(support.entry_step, support.entry_node, residual - margin, threshold)
        extended_keys = sort_unique(np.concatenate([keys, violating_keys]))
        if len(extended_keys) == len(keys):
            return support, weight
        support, keys, weight = (
            chunk.build_support(extended_keys),
            extended_keys,
            look_up_values(keys, weight, extended_keys),
        )


def _fit_chunk(threshold: float, chunk: StepChunk) -> EdgeActivity:
    support, weight = run_coordinate_descent(chunk, threshold)
    return support.to_edge_activity(weight)


@compile_kernel
def _sweep_steps(
    offsets: Ints,
    endpoints: Codes,
    threshold: float,
    tolerance: Floats,
    weight: Floats,
    residual: Floats,
    active_set: Ints,
) -> bool:
    """Run cyclic coordinate descent in each step, updating `weight` and `residual`. Return whether all converged."""
    for step in range(len(tolerance)):
        active_count, is_converged = 0, False
        for sweep in range(MAX_SWEEPS):
            # Over-relaxation speeds up long chains of cells. It converges only with a step size below 1.
            step_size = min((sweep + 30) / (sweep + 60), 0.9)
            is_full_sweep = active_count == 0 or sweep % 8 == 0
            visit_count, active_count, max_change = (
                offsets[step + 1] - offsets[step] if is_full_sweep else active_count,
                0,
                0.0,
            )
            for visit in range(visit_count):
                cell = offsets[step] + visit if is_full_sweep else active_set[visit]
                first, second = endpoints[cell, 0], endpoints[cell, 1]
                change = max(step_size * (residual[first] + residual[second] - threshold), -weight[cell])
                if change != 0:
                    weight[cell] += change
                    residual[first] -= change
                    residual[second] -= change
                    max_change = max(max_change, abs(change))
                active_set[active_count] = cell
                active_count += weight[cell] > 0
            if is_full_sweep and max_change <= tolerance[step]:
                is_converged = True
                break
        if not is_converged:
            return False
        for cell in range(offsets[step], offsets[step + 1]):
            if weight[cell] <= tolerance[step]:
                weight[cell] = 0.0
    return True
