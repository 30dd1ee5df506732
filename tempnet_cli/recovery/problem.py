"""The recovery problem B E = N, and the form of its solutions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tempnet_cli.arrays.graph import compute_vertex_sums, sum_common_neighbors
from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Bools, Codes, Floats, Ints

Details = dict[str, float | int | str | None]


@dataclass(frozen=True)
class Problem:
    """A static network, and the activity of its nodes in each step.

    Links are distinct and sorted by (source, target), with source < target. `times` holds each step's position in
    units of the smallest spacing, from 0. An *entry* is a `node` with non-zero `activity` in a `step`; entries are
    sorted by step and node. Only `learned` accepts negative activity. `totals` is each link's sum over the steps.

    If `is_directed`, the network is bipartite: node i is the outgoing side, and node i + `node_count` / 2 the incoming
    side, of one original node.
    """

    node_count: int
    source: Codes
    target: Codes
    times: Floats
    step: Codes
    node: Codes
    activity: Floats
    totals: Floats | None = None
    is_directed: bool = False

    def select_entries(self, is_kept: Bools) -> "Problem":
        return replace(self, step=self.step[is_kept], node=self.node[is_kept], activity=self.activity[is_kept])

    @property
    def link_count(self) -> int:
        return len(self.source)

    @property
    def step_count(self) -> int:
        return len(self.times)

    @cached_property
    def offsets(self) -> Ints:
        """Where each step's entries start, and where the last one's end."""
        return compute_offsets(np.bincount(self.step, minlength=self.step_count))

    @cached_property
    def nonempty_steps(self) -> Ints:
        return np.flatnonzero(np.diff(self.offsets))

    @cached_property
    def degree(self) -> Floats:
        return compute_vertex_sums(self.link_endpoints, None, self.node_count)

    @cached_property
    def triangle_count(self) -> Floats:
        """For each link, the number of common neighbors of its two nodes."""
        return sum_common_neighbors(self.link_endpoints, self.node_count, np.ones(self.link_count))

    @cached_property
    def link_endpoints(self) -> Codes:
        return np.stack([self.source, self.target], axis=1).astype(np.int32, copy=False)


@dataclass(frozen=True)
class EdgeActivity:
    """Non-zero cells of E, sorted by (step, link). `exact` marks those that the data determine."""

    link: Codes
    step: Codes
    weight: Floats
    exact: Bools | None = None
    # The probability that the cell is non-zero, and a 90% interval for its weight.
    probability: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None


@dataclass(frozen=True)
class Solution:
    """`blocks` are chunks of whole steps, in order, to be iterated once. `details` describe the fit.

    `problem` is the problem that was solved, if the method changed or dropped entries.
    """

    blocks: Iterable[EdgeActivity]
    details: Details
    problem: Problem | None = None
