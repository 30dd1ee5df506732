"""What B x = N, x ≥ 0 implies without a model: which cells can be non-zero, and which have a unique value."""

from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.graph import find_components, find_strong_components, group_indices
from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Bools, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.flow import augment_flow
from tempnet_cli.recovery.constraints.support import StepChunk, Support, concatenate_supports

# The tolerance for real values, as a share of the maximum activity in their component.
RELATIVE_TOLERANCE = 1e-12


class FeasibleCells(NamedTuple):
    """The cells that can be non-zero, with one solution `weight`.

    `is_consistent` marks the entries of components that have a solution. In other components every candidate is kept,
    and `weight` is a maximum flow.
    """

    support: Support
    weight: Floats
    is_consistent: Bools


def find_feasible_cells(chunk: StepChunk) -> FeasibleCells:
    support = chunk.find_candidates()
    activity, endpoints, entry_count = support.activity, support.endpoints, len(support.activity)
    weight = augment_flow(support, np.zeros(len(endpoints)))
    root = find_components(endpoints, entry_count).root
    max_activity = np.zeros(entry_count)
    np.maximum.at(max_activity, root, activity)
    is_integer = (sum_by_index(root, activity % 1, entry_count) == 0) & (max_activity < 2.0**51)  # Sums are then exact.
    tolerance = np.where(is_integer, 0.0, RELATIVE_TOLERANCE * max_activity)[root]
    is_consistent = sum_by_index(root, activity - support.compute_node_sums(weight) > tolerance, entry_count)[root] == 0
    # A cell without flow can be non-zero if and only if it lies on a cycle of the residual graph.
    used = endpoints[weight > tolerance[endpoints[:, 0]]]
    tail = np.concatenate([2 * endpoints.ravel(), 2 * used.ravel() + 1])
    head = np.concatenate([2 * endpoints[:, ::-1].ravel() + 1, 2 * used[:, ::-1].ravel()])
    label = find_strong_components(tail, head, 2 * entry_count)
    kept = (label[2 * endpoints[:, 0]] == label[2 * endpoints[:, 1] + 1]) | ~is_consistent[endpoints[:, 0]]
    return FeasibleCells(support.select_cells(kept), weight[kept], is_consistent)


def concatenate_feasible_cells(parts: list[FeasibleCells]) -> FeasibleCells:
    supports, weights, is_consistent = zip(*parts, strict=True)
    return FeasibleCells(concatenate_supports(list(supports)), np.concatenate(weights), np.concatenate(is_consistent))


def find_determined_cells(feasible: FeasibleCells) -> Bools:
    """Mask the cells with the same value in every solution: those on which the null space of B vanishes.

    One pseudo-random null vector, in integers modulo 2⁶⁴, tests all cells. A free cell is zero in it with a
    probability below 2⁻⁶⁰.
    """
    endpoints, entry_count = feasible.support.endpoints, len(feasible.is_consistent)
    vector = np.random.default_rng(0).integers(0, 2**64, len(endpoints), np.uint64)
    scratch = np.full((3, entry_count), -1, np.int64)
    _complete_null_vector(endpoints.ravel(), *group_indices(endpoints, entry_count), vector.view(np.int64), scratch)
    is_determined: Bools = (vector == 0) & feasible.is_consistent[endpoints[:, 0]]
    return is_determined


@compile_kernel
def _complete_null_vector(endpoints: Codes, offsets: Ints, arcs: Codes, vector: Ints, scratch: Array) -> None:
    """Make B `vector` = 0 by changing a spanning tree of each component, and one cell that closes an odd cycle."""
    order, parent_arc, side = scratch[0], scratch[1], scratch[2]
    for root in range(len(side)):
        if side[root] >= 0:
            continue
        order[0], side[root] = root, 0
        queue_length, queue_head, odd_cycle_sum, odd_arc = 1, 0, 0, -1
        while queue_head < queue_length:
            vertex = order[queue_head]
            queue_head += 1
            for position in range(offsets[vertex], offsets[vertex + 1]):
                arc = arcs[position]
                neighbor = endpoints[arc ^ 1]
                if side[neighbor] < 0:
                    order[queue_length], parent_arc[neighbor], side[neighbor] = neighbor, arc ^ 1, 1 - side[vertex]
                    queue_length += 1
                elif side[neighbor] == side[vertex] and arc & 1:
                    odd_cycle_sum += (1 - 2 * side[vertex]) * vector[arc >> 1]
                    odd_arc = arc
        if odd_arc >= 0:
            vector[odd_arc >> 1] -= (1 - 2 * side[endpoints[odd_arc]]) * odd_cycle_sum
        for index in range(queue_length - 1, 0, -1):
            vertex, excess = order[index], 0
            for position in range(offsets[vertex], offsets[vertex + 1]):
                excess += vector[arcs[position] >> 1]
            vector[parent_arc[vertex] >> 1] -= excess
