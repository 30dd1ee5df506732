"""Estimate the memory of a solver that stores every candidate, before it stores any."""

from dataclasses import replace

from tempnet_cli.arrays.graph import compute_endpoint_minimum
from tempnet_cli.core.array_types import Floats
from tempnet_cli.core.errors import format_option
from tempnet_cli.recovery.constraints.support import StepChunk, split_into_step_chunks
from tempnet_cli.recovery.problem import Problem
from tempnet_cli.runtime.workspace import BASELINE_BYTES, Workspace


def require_candidate_memory(problem: Problem, cell_bytes: Floats, workspace: Workspace, method: str) -> None:
    """Raise `InputError` unless the candidates fit in the memory limit.

    `cell_bytes` has a value per entry. A candidate takes the minimum of its two entries' values, and an entry its own.
    """
    # A limit below the baseline is a request to spill, since no process can keep to it.
    fixed_bytes = int(cell_bytes.sum()) + BASELINE_BYTES * (workspace.memory_limit > BASELINE_BYTES)
    if fixed_bytes + (problem.degree[problem.node] * cell_bytes).sum() / 2 <= workspace.memory_limit:
        return
    chunks = split_into_step_chunks(replace(problem, activity=cell_bytes))
    required_bytes = fixed_bytes + sum(map(_sum_candidate_bytes, chunks))
    workspace.require_memory(required_bytes, f"{method} recovery", f"use {format_option('method', 'lasso')}")


def _sum_candidate_bytes(chunk: StepChunk) -> int:
    support = chunk.find_candidates()
    return int(compute_endpoint_minimum(support.endpoints, support.activity).sum())
