"""The measures of a solution that need no ground truth, accumulated block by block."""

from functools import cached_property

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sum_by_index
from tempnet_cli.core.array_types import Array, Bools, Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.recovery.constraints.support import split_into_step_chunks
from tempnet_cli.recovery.problem import EdgeActivity, Problem

# A shortfall below this share of a node's activity is a solver's rounding, not unplaced activity.
SHORTFALL_TOLERANCE = 1e-6


class Diagnostics:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._node_sums = np.zeros(len(problem.node))
        self._inactive_squares = np.zeros(problem.step_count)
        self.link_weight = np.zeros(problem.link_count)
        self._cell_count = 0
        self._exact_weight: float | None = None

    def add_block(self, cells: EdgeActivity) -> None:
        """Accumulate a block of whole steps."""
        columns = (
            np.require(cells.step, np.int32, ("C", "W")),
            np.require(cells.link, np.int32, ("C", "W")),
            np.require(cells.weight, np.float64, ("C", "W")),
        )
        accumulators = self._node_sums, self._inactive_squares, self.link_weight
        problem = self._problem
        _accumulate_sums(
            *columns, problem.link_endpoints, problem.offsets, problem.node, np.zeros(problem.node_count), *accumulators
        )
        self._cell_count += len(cells.link)
        if cells.exact is not None:
            self._exact_weight = (self._exact_weight or 0.0) + float(cells.weight[cells.exact].sum())

    def compute_step_columns(self) -> dict[str, Array]:
        """Return one row per step. `residual` is ‖N_t − B E_t‖₂ over all nodes."""
        problem = self._problem
        active = np.diff(problem.offsets)
        squares = sum_by_index(problem.step, (problem.activity - self._node_sums) ** 2, problem.step_count)
        candidates, unique = self._candidate_structure
        return {
            "active_nodes": active,
            "active_fraction": active / max(problem.node_count, 1),
            "candidate_links": candidates,
            "residual": np.sqrt(squares + self._inactive_squares),
            "unique": unique,
        }

    def compute_link_columns(self) -> dict[str, Array]:
        """Return one row per link: Σ_t E, and the linear kernel Σ_t N_i N_j."""
        baseline = np.zeros(self._problem.link_count)
        for chunk in split_into_step_chunks(self._problem):
            support = chunk.find_candidates()
            np.add.at(baseline, support.link, support.activity[support.endpoints].prod(axis=1))
        return {"weight": self.link_weight, "baseline": baseline}

    def compute_summary(self) -> dict[str, float | int]:
        """Shares are of all node activity, but `unique_step_share` is of the steps with an active node."""
        activity = self._problem.activity
        total = float(activity.sum())
        shortfall = activity - self._node_sums
        unplaced = float(shortfall[shortfall > SHORTFALL_TOLERANCE * activity].sum())
        unique = self._candidate_structure[1][self._problem.nonempty_steps]
        exact = {} if self._exact_weight is None else {"exact_share": 2 * self._exact_weight / (total or 1)}
        return {
            "activity": total,
            "unplaced_activity": unplaced,
            "unplaced_share": unplaced / (total or 1),
            **exact,
            "unique_step_share": float(unique.mean()) if len(unique) else 1.0,
            "cells": self._cell_count,
        }

    @cached_property
    def _candidate_structure(self) -> tuple[Ints, Bools]:
        """Each step's number of candidates, and whether their columns of B are independent."""
        count, rank = np.zeros((2, self._problem.step_count), np.int64)
        for chunk in split_into_step_chunks(self._problem):
            support = chunk.find_candidates()
            np.add.at(count, support.step, 1)
            np.add.at(rank, support.entry_step[support.find_independent_entries()], 1)
        return count, count == rank


@compile_kernel
def _accumulate_sums(
    step: Codes,
    link: Codes,
    weight: Floats,
    link_endpoints: Codes,
    offsets: Ints,
    node: Codes,
    step_sums: Floats,
    node_sums: Floats,
    inactive_squares: Floats,
    link_weight: Floats,
) -> None:
    start = 0
    while start < len(step):
        current_step, stop = step[start], start
        while stop < len(step) and step[stop] == current_step:
            link_weight[link[stop]] += weight[stop]
            for side in range(2):
                step_sums[link_endpoints[link[stop], side]] += weight[stop]
            stop += 1
        for entry in range(offsets[current_step], offsets[current_step + 1]):
            node_sums[entry] = step_sums[node[entry]]
            step_sums[node[entry]] = 0.0
        for cell in range(start, stop):  # The remaining sums are those of inactive nodes.
            for side in range(2):
                inactive_squares[current_step] += step_sums[link_endpoints[link[cell], side]] ** 2
                step_sums[link_endpoints[link[cell], side]] = 0.0
        start = stop
