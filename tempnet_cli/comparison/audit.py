"""Simulate a release of node activity, and measure how much edge activity an outsider recovers from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tempnet_cli.arrays.sorted_arrays import expand_row_indices
from tempnet_cli.comparison.activities import compute_pearson
from tempnet_cli.comparison.link_sets import compute_accuracy
from tempnet_cli.comparison.options import CONFIDENT_PROBABILITY
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.network.network import Network
from tempnet_cli.network.node_blocks import iterate_entries
from tempnet_cli.network.strength_table import build_strength_table
from tempnet_cli.recovery.pipeline import RecoveryPipeline
from tempnet_cli.recovery.problem import Problem

_BYTES_PER_TRUE_CELL = 150
_BYTES_PER_NOISY_ENTRY = 60


def parse_noise_scales(values: Sequence[float | str]) -> list[float]:
    try:
        scales = [float(value) for value in values]
    except (TypeError, ValueError):
        scales = []
    if not scales or not all(0 <= scale < math.inf for scale in scales):
        raise InputError(f"{format_option('noise', ','.join(map(str, values)))} must list numbers of at least 0.")
    return scales


def audit_network(network: Network, noise_scales: Sequence[float], seed: int) -> Iterator[dict[str, Any]]:
    """Yield a row of scores for the release of `network`'s node activity at each Laplace noise scale."""
    cells = network.load_all_events("the audit", _BYTES_PER_TRUE_CELL)
    links, clean = expand_row_indices(cells.offsets), _build_problem(network)
    for scale in noise_scales:
        problem = _add_laplace_noise(clean, network, scale, seed) if scale else clean
        steps = cells.step if scale else np.searchsorted(network.timeline.nonempty_grid_steps, cells.step)
        # With "auto", recovery may withhold `exact` in case links are missing, which would understate the risk.
        pipeline = RecoveryPipeline(problem, network.workspace, observation="auto" if scale else "exact")
        matrix_size = problem.link_count * network.grid.step_count
        scores = _score_recovery(pipeline, steps * problem.link_count + links, cells.get_weights(), matrix_size)
        yield {"resolution": network.grid.label, "noise": scale, **scores}


def _build_problem(network: Network) -> Problem:
    """Return the static network and the exact node activity of the non-empty steps, as `aggregate` writes them."""
    is_directed = network.directed and not network.events.bipartite
    entries = iterate_entries(build_strength_table(network, None, by_direction=is_directed))
    node, step, activity = map(np.concatenate, zip(*entries, strict=True))
    order, steps = np.argsort(step, kind="stable"), network.timeline.nonempty_grid_steps
    target_offset = network.node_count * is_directed
    return Problem(
        network.node_count + target_offset,
        network.source,
        network.target + target_offset,
        (steps - steps[0]) / np.diff(steps).min(initial=network.grid.step_count),
        np.searchsorted(steps, step[order]).astype(np.int32),
        node[order].astype(np.int32),
        activity[order],
        is_directed=is_directed,
    )


def _add_laplace_noise(problem: Problem, network: Network, scale: float, seed: int) -> Problem:
    """Add noise to every node in every step of the grid. A release that omitted the zeros would reveal them."""
    shape = network.grid.step_count, problem.node_count
    network.workspace.require_memory(
        math.prod(shape) * _BYTES_PER_NOISY_ENTRY,
        f"noise on {shape[1]:,} nodes in {shape[0]:,} steps of {network.grid.label}",
        f"give a longer {format_option('resolution')}",
    )
    activity = np.random.default_rng(seed).laplace(0, scale, shape)
    activity[network.timeline.nonempty_grid_steps[problem.step], problem.node] += problem.activity
    step, node = np.indices(shape, np.int32).reshape(2, -1)
    return replace(problem, times=np.arange(float(shape[0])), step=step, node=node, activity=activity.ravel())


def _score_recovery(pipeline: RecoveryPipeline, true_keys: Ints, truth: Floats, matrix_size: int) -> dict[str, float]:
    """A cell's key is `step * link_count + link`, and `truth` has the weight of each of `true_keys`."""
    key_parts, weight_parts, confident_parts = [np.empty(0, np.int64)], [np.empty(0)], [np.empty(0, np.int64)]
    for block in pipeline.iterate_blocks():
        assert block.probability is not None
        key_parts.append(block.step * np.int64(pipeline.problem.link_count) + block.link)
        weight_parts.append(block.weight)
        confident_parts.append(key_parts[-1][block.probability >= CONFIDENT_PROBABILITY])
    keys, indices = np.unique(np.concatenate([true_keys, *key_parts]), return_inverse=True)
    actual, estimate = np.zeros((2, len(keys)))
    actual[indices[: len(truth)]], estimate[indices[len(truth) :]] = truth, np.concatenate(weight_parts)
    parts = [(actual, estimate, 1), (np.zeros(1), np.zeros(1), matrix_size - len(keys))]
    accuracy = compute_accuracy(np.concatenate(confident_parts), true_keys)
    return {
        "pearson": compute_pearson(parts, actual.sum() / matrix_size, estimate.sum() / matrix_size),
        "exact_share": pipeline.build_summary()["exact_share"],
        "precision": accuracy["precision"],
        "recall": accuracy["recall"],
    }
