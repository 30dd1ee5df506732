"""Change points in the nodes' shares of the events, by binary segmentation with local refinement.

Bayesian blocks split where the total rate changes. Each block is split again where the nodes' shares change. A
node's rate in an interval has a Gamma prior around its overall share, which makes the shares Dirichlet-multinomial.
A split must raise that marginal likelihood by the penalty of Bayesian blocks.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

import numpy as np

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.sorted_arrays import compute_offsets, sort_unique
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.jit.decorators import compile_kernel
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.partition.baselines import find_quantile_cells
from tempnet_cli.partition.bayesian_blocks import compute_block_penalty, compute_boundary_steps, find_bayesian_blocks
from tempnet_cli.partition.registry import PartitionParameters
from tempnet_cli.runtime.aggregation import SortAggregator, SortedRun
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays

# The prior's concentration is fitted on the blocks, split into at least this many parts.
_MIN_PART_COUNT = 64
_BYTES_PER_EVENT = 30


@dataclass(frozen=True)
class _Appearances:
    """The non-empty step k has the nodes `node[offsets[k]:offsets[k + 1]]`, once for each new contact."""

    offsets: Ints
    node: Codes
    shares: Floats


def find_node_changepoints(network: Network, parameters: PartitionParameters) -> Ints:
    steps = network.timeline.nonempty_steps
    blocks = np.searchsorted(steps, find_bayesian_blocks(network, parameters))
    appearances = _collect_appearances(network)
    quantiles = find_quantile_cells(network.timeline.counts, min(_MIN_PART_COUNT, len(steps)))
    prior = appearances.shares * _fit_concentration(appearances, sort_unique(np.append(blocks, quantiles)))
    penalty = compute_block_penalty(len(steps), parameters.p0)

    def segment_blocks(boundaries: Ints) -> list[int]:
        segmenter = _Segmenter(appearances, prior, penalty)
        return [step for first, stop in pairwise(boundaries.tolist()) for step in segmenter.find_starts(first, stop)]

    boundaries = np.append(blocks, len(steps))
    groups = np.array_split(np.arange(len(blocks)), min(len(blocks), 4 * network.workspace.threads))
    starts = network.workspace.map_local(segment_blocks, [boundaries[group[0] : group[-1] + 2] for group in groups])
    return compute_boundary_steps(steps, np.concatenate([*starts]))


def _collect_appearances(network: Network) -> _Appearances:
    """Sort the endpoints by step, out of core, and keep only their node numbers in memory."""
    workspace, steps = network.workspace, network.timeline.nonempty_grid_steps
    workspace.require_memory(_BYTES_PER_EVENT * network.cell_count, "the partition 'nodes'", "use 'correlation'")
    aggregator = SortAggregator(len(steps), network.node_count + network.target_row_offset, "whole")
    sort = partial(_sort_appearances, aggregator, steps, network.target_row_offset, workspace.store)
    runs = list(workspace.map(sort, network.shards, "sorting by step"))
    ranges = aggregator.split_into_ranges(runs, workspace.compute_rows_per_task(2 * network.cell_count))
    node, step_counts = np.empty(2 * network.cell_count, np.int32), np.zeros(len(steps))
    node_counts, size = np.zeros(aggregator.column_count), 0
    for cells in workspace.map(aggregator.merge, ranges, "merging by step"):
        part = np.repeat(cells.column, cells.get_weights().astype(np.int64))
        node[size : size + len(part)], size = part, size + len(part)
        step_counts[cells.rows] = np.add.reduceat(cells.get_weights(), cells.offsets[:-1])
        node_counts += np.bincount(node[size - len(part) : size], minlength=len(node_counts))
    for run in runs:
        run.entries.discard()
    return _Appearances(compute_offsets(step_counts.astype(np.int64)), node[:size], node_counts / size)


def _sort_appearances(
    aggregator: SortAggregator, steps: Ints, target_offset: int, store: ArrayStore, shard: StoredArrays
) -> SortedRun:
    """Sort the endpoints of episode starts. Counting each step of an episode would cause false change points."""
    events = LinkEvents.load(shard)
    starts = replace(events, step=find_interval_indices(events.step, steps)).select_episode_starts(1)
    node = np.append(starts.repeat_per_event(starts.source), starts.repeat_per_event(starts.target + target_offset))
    return aggregator.create_run(np.tile(starts.step, 2), node, None, store)


def _fit_concentration(appearances: _Appearances, part_starts: Ints) -> float:
    """Return the power of 2 that, as the concentration, makes these parts most likely (empirical Bayes)."""
    from scipy.special import gammaln

    boundaries = np.append(appearances.offsets[part_starts], len(appearances.node))
    repeats, singleton_count = [], 0
    for start, stop in pairwise(boundaries.tolist()):
        part_nodes, part_counts = np.unique(appearances.node[start:stop], return_counts=True)
        repeats.append((part_nodes[part_counts > 1], part_counts[part_counts > 1]))
        singleton_count += int(np.count_nonzero(part_counts == 1))
    node, counts = map(np.concatenate, zip(*repeats, strict=True))
    shares, parts_of_node = appearances.shares[node], np.bincount(node)
    repeating, totals = np.flatnonzero(parts_of_node), np.diff(boundaries)

    def compute_log_likelihood(concentration: float) -> float:
        prior_terms = parts_of_node[repeating] * gammaln(concentration * appearances.shares[repeating])
        node_terms = gammaln(concentration * shares + counts).sum() - prior_terms.sum()
        return float(
            node_terms
            + singleton_count * math.log(concentration)
            - (gammaln(concentration + totals) - gammaln(concentration)).sum()
        )

    concentration, best = 1.0, compute_log_likelihood(1.0)
    while concentration < 100 * len(appearances.node) and (value := compute_log_likelihood(2 * concentration)) > best:
        concentration, best = 2 * concentration, value
    return concentration


class _Segmenter:
    def __init__(self, appearances: _Appearances, prior: Floats, penalty: float) -> None:
        counts, concentration = np.zeros(len(prior)), float(prior.sum())

        @cache
        def find_split(first: int, stop: int) -> int | None:
            step, gain = _find_best_split(
                appearances.offsets[first : stop + 1], appearances.node, prior, concentration, counts
            )
            return first + step if gain > penalty else None

        self._find_split = find_split

    def find_starts(self, first: int, stop: int) -> list[int]:
        """Add, move and remove boundaries until none of these helps. Each change raises the same objective."""
        boundaries, visited = [first, stop], set()
        while tuple(boundaries) not in visited:
            visited.add(tuple(boundaries))
            boundaries = self._move_boundaries(self._add_boundaries(boundaries))
        return boundaries[:-1]

    def _add_boundaries(self, boundaries: list[int]) -> list[int]:
        fixed, pending = boundaries[:1], boundaries[:0:-1]
        while pending:
            step = self._find_split(fixed[-1], pending[-1])
            if step is None:
                fixed.append(pending.pop())
            else:
                pending.append(step)
        return fixed

    def _move_boundaries(self, boundaries: list[int]) -> list[int]:
        fixed = boundaries[:1]
        for following in boundaries[2:]:
            if (step := self._find_split(fixed[-1], following)) is not None:
                fixed.append(step)
        return [*fixed, boundaries[-1]]


@compile_kernel
def _find_best_split(
    offsets: Ints, node: Codes, prior: Floats, concentration: float, counts: Floats
) -> tuple[int, float]:
    """Return the best step to split before, and its gain. Each side's likelihood is built one appearance at a time."""
    step_count = len(offsets) - 1
    split_log_likelihood = np.zeros(step_count + 1)
    for backwards in range(2):
        log_likelihood, total = 0.0, concentration
        for index in range(step_count):
            step = step_count - 1 - index if backwards else index
            for position in range(offsets[step], offsets[step + 1]):
                log_likelihood += math.log((prior[node[position]] + counts[node[position]]) / total)
                counts[node[position]] += 1
                total += 1
            split_log_likelihood[step + 1 - backwards] += log_likelihood
        for position in range(offsets[0], offsets[step_count]):
            counts[node[position]] = 0
    best = 0
    for step in range(1, step_count):
        if (
            split_log_likelihood[step] > split_log_likelihood[best] + 1e-6
        ):  # Of equal splits the first, whatever the rounding.
            best = step
    return best, split_log_likelihood[best] - split_log_likelihood[0] if best else -np.inf
