"""Graph routines on `endpoints`, an array with one row per edge that holds its two vertices.

Arc `2 * edge + side` has its tail at `endpoints[edge, side]`, and its head at `endpoints.ravel()[arc ^ 1]`.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets, sum_by_index
from tempnet_cli.core.array_types import Array, Bools, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel, compile_reassociating_kernel


class Adjacency(NamedTuple):
    """CSR adjacency: vertex k has the outgoing `arcs[offsets[k]:offsets[k + 1]]`, each with its `head` vertex."""

    offsets: Ints
    arcs: Codes
    head: Codes


class Components(NamedTuple):
    """For each vertex, its component's lowest vertex, and its side: ±1, or 0 if the component has an odd cycle."""

    root: Codes
    side: Floats

    @property
    def bipartite_roots(self) -> Bools:
        """One vertex for each dimension that the incidence matrix lacks of full row rank."""
        mask: Bools = (self.root == np.arange(len(self.root))) & (self.side != 0)
        return mask


def group_indices(labels: Array, label_count: int) -> tuple[Ints, Codes]:
    """Counting sort: the indices with label k are `indices[offsets[k]:offsets[k + 1]]`, ascending."""
    flat = np.ascontiguousarray(labels, np.int32).ravel()
    offsets = compute_offsets(np.bincount(flat, minlength=label_count))
    indices = np.empty(len(flat), np.int32)
    _sort_by_label(flat, offsets[:-1].copy(), indices)
    return offsets, indices


def build_adjacency(endpoints: Codes, vertex_count: int) -> Adjacency:
    offsets, arcs = group_indices(endpoints, vertex_count)
    return Adjacency(offsets, arcs, endpoints.ravel()[arcs ^ 1])


def compute_vertex_sums(endpoints: Codes, weight: Floats | None, vertex_count: int) -> Floats:
    """Return B x: the total `weight` of the edges at each vertex, or the degree if `weight` is None."""
    return sum_by_index(endpoints[:, 0], weight, vertex_count) + sum_by_index(endpoints[:, 1], weight, vertex_count)


def compute_endpoint_minimum(endpoints: Codes, values: Floats) -> Floats:
    """Return, for each edge, the minimum of `values` over its vertices."""
    minimum: Floats = reduce(np.minimum, (values[column] for column in endpoints.T))
    return minimum


def find_components(endpoints: Codes, vertex_count: int) -> Components:
    """Find the connected components and their 2-colorings, by union-find with parity."""
    root, parity, has_odd_cycle = (
        np.arange(vertex_count, dtype=np.int32),
        np.zeros(vertex_count, np.bool_),
        np.zeros(vertex_count, np.bool_),
    )
    _unite_edges(np.ascontiguousarray(endpoints).ravel(), root, parity, has_odd_cycle)
    return Components(root, np.where(has_odd_cycle[root], 0.0, np.where(parity, -1.0, 1.0)))


def find_strong_components(tail: Array, head: Array, vertex_count: int) -> Codes:
    """Label the strongly connected components of the arcs `tail` → `head`, by Tarjan's algorithm."""
    offsets, arcs = group_indices(tail, vertex_count)
    label = np.full(vertex_count, -1, np.int32)
    _run_tarjan(offsets, head[arcs].astype(np.int32), offsets[:-1].copy(), label, np.zeros((4, vertex_count), np.int32))
    return label


@compile_kernel
def _sort_by_label(labels: Codes, cursor: Ints, indices: Codes) -> None:
    for index in range(len(labels)):
        indices[cursor[labels[index]]] = index
        cursor[labels[index]] += 1


@compile_kernel
def _find_root(vertex: int, parent: Codes, parity: Bools) -> tuple[int, bool]:
    """Return the root of `vertex`, and the parity of the path to it. Applies path halving."""
    root_parity = False
    while parent[vertex] != vertex:
        parity[vertex] ^= parity[parent[vertex]]
        parent[vertex] = parent[parent[vertex]]
        root_parity ^= parity[vertex]
        vertex = parent[vertex]
    return vertex, root_parity


@compile_kernel
def _unite_edges(endpoints: Codes, parent: Codes, parity: Bools, has_odd_cycle: Bools) -> None:
    for arc in range(0, len(endpoints), 2):
        first_root, first_parity = _find_root(endpoints[arc], parent, parity)
        second_root, second_parity = _find_root(endpoints[arc + 1], parent, parity)
        if first_root == second_root:
            has_odd_cycle[first_root] |= first_parity == second_parity
        else:
            low, high = min(first_root, second_root), max(first_root, second_root)
            parent[high], parity[high] = low, first_parity == second_parity
            has_odd_cycle[low] |= has_odd_cycle[high]
    for vertex in range(len(parent)):  # A parent has a lower index, so its entry is already final.
        parity[vertex] ^= parity[parent[vertex]]
        parent[vertex] = parent[parent[vertex]]


@compile_kernel
def _run_tarjan(offsets: Ints, head: Codes, cursor: Ints, label: Codes, scratch: Codes) -> None:
    visit_order, low_link, path, stack = scratch[0], scratch[1], scratch[2], scratch[3]
    visit_count = stack_size = 0
    for start in range(len(label)):
        depth = 0 if visit_order[start] == 0 else -1
        path[0] = start
        while depth >= 0:
            vertex = path[depth]
            if visit_order[vertex] == 0:
                visit_count += 1
                visit_order[vertex] = low_link[vertex] = visit_count
                stack[stack_size] = vertex
                stack_size += 1
            if cursor[vertex] < offsets[vertex + 1]:
                successor = head[cursor[vertex]]
                if visit_order[successor] == 0:
                    depth += 1
                    path[depth] = successor
                    continue
                if label[successor] < 0:
                    low_link[vertex] = min(low_link[vertex], low_link[successor])
                cursor[vertex] += 1
                continue
            while low_link[vertex] == visit_order[vertex] and label[vertex] < 0:
                stack_size -= 1
                label[stack[stack_size]] = vertex
            depth -= 1


def sum_common_neighbors(endpoints: Codes, vertex_count: int, weight: Array) -> Floats:
    """Return, for each edge, the sum over its triangles of the product of the two other edges' weights."""
    offsets, arcs, head = build_adjacency(endpoints, vertex_count)
    triangle_sums, arc_weight = np.zeros(len(endpoints)), weight[arcs >> 1].astype(np.float64, copy=False)
    _sum_triangles(offsets, arcs, head, arc_weight, np.zeros(vertex_count), triangle_sums)
    return triangle_sums


@compile_reassociating_kernel
def _sum_triangles(
    offsets: Ints, arcs: Codes, neighbor: Codes, weight: Floats, weight_to: Floats, triangle_sums: Floats
) -> None:
    """Each edge scans the neighbors of its endpoint of lower degree, which bounds the cost of hubs."""
    for vertex in range(len(weight_to)):
        for position in range(offsets[vertex], offsets[vertex + 1]):
            weight_to[neighbor[position]] = weight[position]
        for position in range(offsets[vertex], offsets[vertex + 1]):
            other, weight_sum = neighbor[position], 0.0
            if offsets[other + 1] - offsets[other] <= offsets[vertex + 1] - offsets[vertex]:
                for second_position in range(np.uint64(offsets[other]), np.uint64(offsets[other + 1])):
                    weight_sum += weight[second_position] * weight_to[np.uint32(neighbor[second_position])]
                triangle_sums[arcs[position] >> 1] = weight_sum
        for position in range(offsets[vertex], offsets[vertex + 1]):
            weight_to[neighbor[position]] = 0.0
