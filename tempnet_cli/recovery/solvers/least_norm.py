"""The least-norm solution E = B⁺N = Bᵀ(B Bᵀ)⁺N, by conjugate gradients on the signless Laplacian B Bᵀ.

On a bipartite component B Bᵀ is singular, with the sides' signs as its null vector. That part of N is
removed, and one node's y is fixed at 0, which leaves Bᵀy unchanged. Unlike a sparse factorisation,
this needs no memory beyond the network and a few vectors. Eight steps share each pass over the links.
"""

import math
from functools import partial

import numpy as np

from tempnet_cli.arrays.graph import Components, find_components
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.core.errors import ConvergenceError, format_option
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.jit.simd import LANES, allocate_aligned_rows, broadcast, load, maximum, store, sum_lanes
from tempnet_cli.recovery.problem import EdgeActivity, Problem, Solution
from tempnet_cli.runtime.workspace import Workspace

TOLERANCE = 1e-14
CELLS_PER_BLOCK = 200_000
BYTES_PER_CELL = 50
# Keeps 0 / 0 at 0.
_TINY = 1e-200

Block = tuple[Ints, Ints, Codes, Floats]  # Steps; then each entry's row among them, node and activity.


def estimate_edge_activity(problem: Problem, workspace: Workspace) -> Solution:
    row_length = max(problem.link_count, problem.node_count, 1)
    steps_per_block = LANES * max(CELLS_PER_BLOCK // (LANES * row_length), 1)
    workspace.require_memory(
        BYTES_PER_CELL * steps_per_block * row_length * (workspace.threads + 1), "least-norm recovery"
    )
    nonempty_steps = problem.nonempty_steps
    blocks = []
    for start in range(0, len(nonempty_steps), steps_per_block):
        steps = nonempty_steps[start : start + steps_per_block]
        entries = slice(problem.offsets[steps[0]], problem.offsets[steps[-1] + 1])
        row = np.searchsorted(steps, problem.step[entries])
        blocks.append((steps, row, problem.node[entries], problem.activity[entries]))
    components = find_components(problem.link_endpoints, problem.node_count)
    inverse_degree = np.where(components.bipartite_roots, 0.0, 1 / np.maximum(problem.degree, 1))
    task = partial(_solve_block, problem.link_endpoints, components, inverse_degree)
    return Solution(workspace.map(task, blocks, "least-norm"), {})


def _solve_block(endpoints: Codes, components: Components, inverse_degree: Floats, block: Block) -> EdgeActivity:
    steps, row, node, activity = block
    node_count = len(components.root)
    signed_share = components.side / sum_by_index(components.root, None, node_count)[components.root]
    rhs = np.zeros((-(-len(steps) // LANES) * LANES, node_count))
    rhs[row, node] = activity
    scale = np.ldexp(1.0, np.frexp(rhs.max(axis=1, keepdims=True))[1])  # Keeps squares in range.
    rhs /= scale
    if components.side.any():
        for values in rhs:
            values -= (
                signed_share * sum_by_index(components.root, components.side * values, node_count)[components.root]
            )
    weight = np.empty((len(rhs), len(endpoints)))
    for start in range(0, len(rhs), LANES):
        residual, *scratch = (allocate_aligned_rows(node_count) for _ in range(4))
        residual[:] = rhs[start : start + LANES].T
        if not _run_conjugate_gradients(endpoints, inverse_degree, residual, weight[start : start + LANES], *scratch):
            raise ConvergenceError(f"the least-norm solution did not converge. Use another {format_option('method')}.")
    weight *= scale
    kept = np.abs(weight[: len(steps)]) > TOLERANCE * scale[: len(steps)]
    link = np.broadcast_to(np.arange(len(endpoints), dtype=np.int32), kept.shape)[kept]
    return EdgeActivity(link, np.repeat(steps.astype(np.int32), kept.sum(axis=1)), weight[: len(steps)][kept])


@compile_kernel
def _run_conjugate_gradients(
    endpoints: Codes, inverse_degree: Floats, residual: Floats, weight: Floats,
    solution: Floats, direction: Floats, product: Floats,
) -> bool:  # fmt: skip
    """Solve B Bᵀ y = `residual` with the degrees as preconditioner, and set `weight` to Bᵀy."""
    node_count, previous_norm = len(inverse_degree), broadcast(1.0)
    for _ in range(20 * node_count + 1000):
        residual_norm, curvature = broadcast(0.0), broadcast(_TINY)
        for node in range(node_count):
            residual_norm = residual_norm + load(residual, node) * load(residual, node) * inverse_degree[node]
        excess_norm = maximum(residual_norm - TOLERANCE**2 / 100, 0.0)
        if sum_lanes(excess_norm) == 0 and math.isfinite(sum_lanes(residual_norm)):
            for link in range(len(endpoints)):
                for lane in range(LANES):
                    weight[lane, link] = solution[endpoints[link, 0], lane] + solution[endpoints[link, 1], lane]
            return True
        beta, previous_norm = residual_norm / (previous_norm + _TINY), residual_norm
        for node in range(node_count):
            store(direction, node, load(residual, node) * inverse_degree[node] + beta * load(direction, node))
            store(product, node, broadcast(0.0))
        for link in range(len(endpoints)):
            link_value = load(direction, endpoints[link, 0]) + load(direction, endpoints[link, 1])
            for node in (endpoints[link, 0], endpoints[link, 1]):
                store(product, node, load(product, node) + link_value)
        for node in range(node_count):
            curvature = curvature + load(direction, node) * load(product, node)
        step_size = residual_norm / curvature * (excess_norm / (excess_norm + _TINY))  # 0 for a converged lane.
        for node in range(node_count):
            store(solution, node, load(solution, node) + step_size * load(direction, node))
            store(residual, node, load(residual, node) - step_size * load(product, node))
    return False
