"""Assign as much node activity to the cells as they can carry, by Dinic's maximum-flow algorithm.

The flow runs on the bipartite double cover: each entry has a source copy and a sink copy, and each cell an arc in each
direction. A flow that saturates every copy solves B x = N, x ≥ 0, as the mean of each cell's two arcs, and conversely.
"""

import numpy as np

from tempnet_cli.arrays.graph import Adjacency, build_adjacency
from tempnet_cli.arrays.sorted_arrays import find_run_starts
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.support import Support

# A residual capacity below this share of an entry's activity is rounding error.
FLOW_TOLERANCE = 2.0**-50


def augment_flow(support: Support, initial_weight: Floats) -> Floats:
    """Augment `initial_weight`, whose node sums exceed no entry's activity, to a maximum flow."""
    entry_count = len(support.activity)
    flow = np.repeat(initial_weight, 2)
    residual_capacity = np.repeat(np.maximum(support.activity - support.compute_node_sums(initial_weight), 0), 2)
    step_offsets = np.append(find_run_starts(support.entry_step), entry_count)
    graph = build_adjacency(support.endpoints, entry_count)
    _run_dinic(
        step_offsets,
        graph,
        FLOW_TOLERANCE * support.activity,
        flow,
        residual_capacity,
        np.empty((3, 2 * entry_count), np.int64),
    )
    return (flow[0::2] + flow[1::2]) / 2


@compile_kernel
def _run_dinic(
    step_offsets: Ints, graph: Adjacency, tolerance: Floats, flow: Floats, residual_capacity: Floats, scratch: Ints
) -> None:
    """Find blocking flows in each step, updating `flow` and `residual_capacity` in place.

    Vertex 2 * entry is a source copy, whose arcs have no capacity limit. Vertex 2 * entry + 1 is a sink copy, whose
    reverse arcs cancel flow.
    """
    offsets, arcs, head = graph
    level, cursor, path = scratch[0], scratch[1], scratch[2]
    for step in range(len(step_offsets) - 1):
        first, stop = 2 * step_offsets[step], 2 * step_offsets[step + 1]
        while _compute_levels(first, stop, graph, tolerance, flow, residual_capacity, level, path):
            for vertex in range(first, stop):
                cursor[vertex] = offsets[vertex >> 1]
            for source in range(first, stop, 2):
                depth, path[0] = 0, source
                while level[source] == 0 and residual_capacity[source] > tolerance[source >> 1]:
                    vertex = path[depth]
                    if vertex & 1 and residual_capacity[vertex] > tolerance[vertex >> 1]:
                        amount = min(residual_capacity[source], residual_capacity[vertex])
                        for hop in range(1, depth, 2):
                            amount = min(amount, flow[arcs[cursor[path[hop]]] ^ 1])
                        for hop in range(depth):
                            flow[arcs[cursor[path[hop]]] ^ (hop & 1)] += -amount if hop & 1 else amount
                        residual_capacity[source] -= amount
                        residual_capacity[vertex] -= amount
                        depth = 0
                    elif cursor[vertex] == offsets[(vertex >> 1) + 1]:
                        level[vertex] = -1
                        depth -= 1
                    else:
                        successor = 2 * head[cursor[vertex]] + 1 - (vertex & 1)
                        has_capacity = vertex & 1 == 0 or flow[arcs[cursor[vertex]] ^ 1] > 0
                        if has_capacity and level[successor] == depth + 1:
                            depth += 1
                            path[depth] = successor
                        else:
                            cursor[vertex] += 1


@compile_kernel
def _compute_levels(
    first: int,
    stop: int,
    graph: Adjacency,
    tolerance: Floats,
    flow: Floats,
    residual_capacity: Floats,
    level: Ints,
    queue: Ints,
) -> bool:
    """Breadth-first search from the unsaturated sources. Return whether it reaches an unsaturated sink."""
    offsets, arcs, head = graph
    queue_length = queue_head = 0
    for vertex in range(first, stop):
        level[vertex] = -1
        if vertex & 1 == 0 and residual_capacity[vertex] > tolerance[vertex >> 1]:
            level[vertex], queue[queue_length] = 0, vertex
            queue_length += 1
    is_sink_reached = False
    while queue_head < queue_length:
        vertex = queue[queue_head]
        queue_head += 1
        is_sink_reached |= vertex & 1 == 1 and residual_capacity[vertex] > tolerance[vertex >> 1]
        for position in range(offsets[vertex >> 1], offsets[(vertex >> 1) + 1]):
            successor = 2 * head[position] + 1 - (vertex & 1)
            if level[successor] < 0 and (vertex & 1 == 0 or flow[arcs[position] ^ 1] > 0):
                level[successor], queue[queue_length] = level[vertex] + 1, successor
                queue_length += 1
    return is_sink_reached
