"""The cells that a solver works on, found and indexed one chunk of steps at a time."""

from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.chunking import split_by_size
from tempnet_cli.arrays.graph import Adjacency, build_adjacency, compute_vertex_sums, find_components
from tempnet_cli.arrays.sorted_arrays import compute_offsets, find_run_starts, sort_unique
from tempnet_cli.core.array_types import Array, Bools, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.problem import EdgeActivity, Problem


@dataclass(frozen=True)
class Support:
    """Cells sorted by (step, link), as the edges of a graph whose vertices are entries (step, node).

    The entries are the active ones and any others that the cells touch, sorted; `endpoints` points into them.
    """

    step: Codes
    link: Codes
    endpoints: Codes
    entry_step: Codes
    entry_node: Codes
    activity: Floats

    def compute_node_sums(self, weight: Floats) -> Floats:
        return compute_vertex_sums(self.endpoints, weight, len(self.activity))

    def find_independent_entries(self) -> Bools:
        """Mask a maximal set of independent rows of B: in each step, as many entries as the rank."""
        return ~find_components(self.endpoints, len(self.activity)).bipartite_roots

    def compute_entry_keys(self, node_count: int) -> Ints:
        return encode_entries(self.entry_step, self.entry_node, node_count)

    def to_edge_activity(self, weight: Floats) -> EdgeActivity:
        kept = np.flatnonzero(weight)
        return EdgeActivity(self.link[kept], self.step[kept], weight[kept])

    def select_cells(self, kept: Array) -> "Support":
        """Return the support with only the cells `kept`, and the same entries."""
        entries = self.entry_step, self.entry_node, self.activity
        return Support(self.step[kept], self.link[kept], self.endpoints[kept], *entries)


@dataclass(frozen=True)
class StepChunk:
    """Consecutive steps with the network: the input of one task. A cell's key is step * link count + link."""

    node_count: int
    link_endpoints: Codes
    network: Adjacency
    step: Codes
    node: Codes
    activity: Floats

    def find_candidates(self) -> Support:
        """Return the cells whose two nodes are both active."""
        return self.build_support(self.find_keys_above(self.step, self.node, np.ones(len(self.node)), 1.5))

    def find_incident_cells(self) -> Support:
        """Return the cells with at least one active node."""
        return self.build_support(self.find_keys_above(self.step, self.node, np.ones(len(self.node)), 0.5))

    def find_keys_above(self, step: Codes, node: Codes, value: Floats, threshold: float) -> Ints:
        """Return the keys of the cells whose nodes' values sum to over `threshold` ≥ 0. Missing entries are 0."""
        keys = np.empty(int(np.diff(self.network.offsets)[node[value > threshold / 2]].sum()), np.int64)
        key_count = _scan_neighbors(self.network, step, node, value, float(threshold), np.zeros(self.node_count), keys)
        return np.sort(keys[:key_count])

    def encode_cells(self, cells: Support | EdgeActivity) -> Ints:
        return cells.step.astype(np.int64) * len(self.link_endpoints) + cells.link

    def build_support(self, keys: Ints) -> Support:
        step = (keys // max(len(self.link_endpoints), 1)).astype(np.int32)
        link = (keys - step * np.int64(len(self.link_endpoints))).astype(np.int32)
        endpoints, active = (
            self.link_endpoints.take(link, axis=0),
            encode_entries(self.step, self.node, self.node_count),
        )
        endpoint_keys = np.empty(endpoints.size, np.int64)
        key_count = _list_endpoint_entries(step, endpoints, np.full(self.node_count, -1, np.int32), endpoint_keys)
        entries = sort_unique(np.concatenate([active, endpoint_keys[:key_count]]))
        activity = np.zeros(len(entries))
        activity[np.searchsorted(entries, active)] = self.activity
        entry_step, entry_node = (index.astype(np.int32) for index in np.divmod(entries, max(self.node_count, 1)))
        _replace_nodes_by_entries(step, endpoints, entry_step, entry_node, np.empty(self.node_count, np.int32))
        return Support(step, link, endpoints, entry_step, entry_node, activity)


def encode_entries(step: Array, node: Array, node_count: int) -> Ints:
    """Pack (step, node) into integer keys with the same sort order."""
    keys: Ints = step.astype(np.int64) * node_count + node
    return keys


def split_by_step(step: Codes, min_size: int = 4000) -> list[tuple[int, int]]:
    """Split rows that are sorted by `step` into ranges (start, stop) of whole steps."""
    offsets = np.append(find_run_starts(step), len(step))
    chunks = split_by_size(offsets, max(len(step) // 32, min_size))
    return [(int(offsets[start]), int(offsets[stop])) for start, stop in chunks]


def split_into_step_chunks(problem: Problem) -> list[StepChunk]:
    """Split the steps into at least one chunk of about equal work, independently of the thread count."""
    network = problem.node_count, problem.link_endpoints, build_adjacency(problem.link_endpoints, problem.node_count)
    work = compute_offsets(problem.degree[problem.node].astype(np.int64) + 1)[problem.offsets]
    step_ranges = split_by_size(work, min(max(work[-1] // 16, 50_000), 1_000_000))
    ranges = [slice(problem.offsets[start], problem.offsets[stop]) for start, stop in step_ranges]
    ranges = [entries for entries in ranges if entries.start < len(problem.node)] or [slice(0)]
    return [StepChunk(*network, problem.step[rows], problem.node[rows], problem.activity[rows]) for rows in ranges]


def concatenate_supports(parts: list[Support]) -> Support:
    """Concatenate the supports of consecutive chunks."""
    shifts = compute_offsets(np.array([len(part.activity) for part in parts])).tolist()
    endpoints = np.concatenate([part.endpoints + shift for part, shift in zip(parts, shifts, strict=False)])
    names = "step", "link", "entry_step", "entry_node", "activity"
    return Support(endpoints=endpoints, **{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


@compile_kernel
def _scan_neighbors(
    network: Adjacency, step: Codes, node: Codes, value: Floats, threshold: float, node_value: Floats, keys: Ints
) -> int:
    offsets, arcs, neighbor = network
    key_count = start = 0
    while start < len(step):
        stop = start
        while stop < len(step) and step[stop] == step[start]:
            node_value[node[stop]] = value[stop]
            stop += 1
        base = step[start] * (len(arcs) // 2)
        for entry in range(start, stop):
            value_here = value[entry]
            if value_here > threshold / 2:  # Each cell is listed from its endpoint of greater value.
                for position in range(offsets[node[entry]], offsets[node[entry] + 1]):
                    neighbor_value, arc = node_value[neighbor[position]], arcs[position]
                    keys[key_count] = base + (arc >> 1)
                    key_count += (value_here + neighbor_value > threshold) & (
                        (value_here > neighbor_value) | ((value_here == neighbor_value) & (arc & 1 == 0))
                    )
        for entry in range(start, stop):
            node_value[node[entry]] = 0.0
        start = stop
    return key_count


@compile_kernel
def _list_endpoint_entries(step: Codes, endpoints: Codes, last_step: Codes, keys: Ints) -> int:
    """Write the distinct keys of the cells' endpoint entries to `keys`, and return their count."""
    key_count = 0
    for cell in range(len(step)):
        for side in range(2):
            node = endpoints[cell, side]
            keys[key_count] = step[cell] * len(last_step) + node
            key_count += last_step[node] != step[cell]
            last_step[node] = step[cell]
    return key_count


@compile_kernel
def _replace_nodes_by_entries(
    step: Codes, endpoints: Codes, entry_step: Codes, entry_node: Codes, node_entry: Codes
) -> None:
    """Replace each node in `endpoints` by its entry in the cell's step."""
    entry = 0
    for cell in range(len(step)):
        while entry < len(entry_step) and entry_step[entry] <= step[cell]:
            node_entry[entry_node[entry]] = entry
            entry += 1
        for side in range(2):
            endpoints[cell, side] = node_entry[endpoints[cell, side]]
