"""Iterative proportional fitting (Deming & Stephan 1940; for traffic matrices, Chang et al. 2024).

Each step starts from the links' totals, or from ones, and scales each node's cells to its activity in turn. The limit
is the solution of least Kullback–Leibler divergence from the start. Cells that are 0 in every solution are removed
first, which turns sublinear convergence into linear.
"""

from functools import partial

import numpy as np

from tempnet_cli.arrays.graph import group_indices
from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.feasibility import find_feasible_cells
from tempnet_cli.recovery.constraints.proportional_fitting import restore_node_sums
from tempnet_cli.recovery.constraints.support import StepChunk, split_into_step_chunks
from tempnet_cli.recovery.problem import EdgeActivity, Problem, Solution
from tempnet_cli.runtime.workspace import Workspace

# A step is converged if no scale factor of a sweep differs from 1 by more than `TOLERANCE`.
TOLERANCE, MAX_SWEEPS = 1e-10, 2000


def estimate_edge_activity(problem: Problem, workspace: Workspace) -> Solution:
    start = np.ones(problem.link_count) if problem.totals is None else problem.totals
    return Solution(workspace.map(partial(_fit_chunk, start), split_into_step_chunks(problem), "ipf"), {})


def _fit_chunk(start: Floats, chunk: StepChunk) -> EdgeActivity:
    support, _, is_consistent = find_feasible_cells(chunk)
    weight, entry_count = start[support.link], len(support.activity)
    step_offsets = np.append(find_run_starts(support.entry_step), entry_count)
    if not _sweep_steps(step_offsets, *group_indices(support.endpoints, entry_count), support.activity, weight):
        # Long chains of cells converge slowly, so augmenting paths remove the last error where there is a solution.
        weight = np.where(is_consistent[support.endpoints[:, 0]], restore_node_sums(support, weight), weight)
    return support.to_edge_activity(weight)


@compile_kernel
def _sweep_steps(step_offsets: Ints, offsets: Ints, arcs: Codes, activity: Floats, weight: Floats) -> bool:
    """Scale `weight` in place, and return whether every step converged."""
    is_converged = True
    for step in range(len(step_offsets) - 1):
        for _ in range(MAX_SWEEPS):
            max_error = 0.0
            for entry in range(step_offsets[step], step_offsets[step + 1]):
                node_sum = 0.0
                for position in range(offsets[entry], offsets[entry + 1]):
                    node_sum += weight[arcs[position] >> 1]
                if node_sum > 0:
                    scale_factor = activity[entry] / node_sum
                    max_error = max(max_error, abs(scale_factor - 1))
                    for position in range(offsets[entry], offsets[entry + 1]):
                        weight[arcs[position] >> 1] *= scale_factor
            if max_error <= TOLERANCE:
                break
        is_converged &= max_error <= TOLERANCE
    return is_converged
