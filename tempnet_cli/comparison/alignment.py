"""Join the cells of true and estimated edge activity, out of core, on the union of their links."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.arrays.sorted_arrays import compute_offsets, find_run_starts, sum_by_index
from tempnet_cli.comparison.pairs import encode_links
from tempnet_cli.core.array_types import Floats, Ints
from tempnet_cli.core.errors import InputError
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.network import Network
from tempnet_cli.runtime.aggregation import RowRange, SortAggregator, SortedRun
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays

SIDES = ("truth", "estimate")


@dataclass(frozen=True)
class AlignedCells:
    """Two matrices of links × steps. The links are those of `truth`, then those that only the estimate has."""

    truth: Network
    # The cells that either matrix lists, by link and step: the arrays `link`, `step`, `truth` and `estimate`.
    parts: list[StoredArrays]
    cell_count: int
    # For each link: its key from `encode_links`, and its sum over the steps in each of `SIDES`.
    link_keys: Ints
    strengths: tuple[Floats, Floats]
    # Cells of the estimate before the first step of `truth` or after its last.
    outside_count: int

    @property
    def matrix_size(self) -> int:
        return len(self.link_keys) * self.truth.grid.step_count

    def iterate_entries(self, side: str) -> Iterator[tuple[Ints, Ints, Floats]]:
        return ((part.read("link"), part.read("step"), part.read(side)) for part in self.parts)


def align_cells(truth: Network, estimate: Network) -> AlignedCells:
    """Sum the cells of `estimate` into the steps of `truth`, and pair them with the true values."""
    workspace, step_count = truth.workspace, truth.grid.step_count
    link_keys, estimate_links = _unite_links(truth, estimate)
    # Step t has the column 2t for the truth and 2t + 1 for the estimate.
    aggregator, outside_count = SortAggregator(len(link_keys), 2 * step_count, "real"), 0
    runs: list[SortedRun] = []
    for side, (network, links) in enumerate([(truth, np.arange(len(truth.weight))), (estimate, estimate_links)]):
        offsets = compute_offsets(np.array([len(shard.read("source")) for shard in network.shards]))
        sort = partial(_sort_shard, aggregator, truth, network, side)
        shards = zip(network.shards, np.split(links, offsets[1:-1]), strict=True)
        for run, shard_outside_count in workspace.map_local(sort, shards):
            runs += [run] * bool(run.size)
            outside_count += shard_outside_count
    if outside_count == estimate.cell_count or len(link_keys) == len(truth.weight) + len(estimate.weight):
        raise InputError("the estimate shares no link or no time step with the truth. Check that ids and times match.")
    ranges = aggregator.split_into_ranges(runs, workspace.compute_rows_per_task(sum(run.size for run in runs)) // 2)
    parts = list(workspace.map(partial(_join_range, aggregator, workspace.store), ranges, "joining cells"))
    for run in runs:
        run.entries.discard()
    strengths, cell_count = np.zeros(len(link_keys)), 0
    for part in parts:
        links = part.read("link")
        strengths[links[0] : links[-1] + 1] = sum_by_index(links - links[0], part.read("estimate"), 0)
        cell_count += len(links)
    true_strengths = np.pad(truth.weight, (0, len(link_keys) - len(truth.weight)))
    return AlignedCells(truth, parts, cell_count, link_keys, (true_strengths, strengths), outside_count)


def _unite_links(truth: Network, estimate: Network) -> tuple[Ints, Ints]:
    """Return the keys of the union of links, and the index in it of each link of `estimate`."""
    encoder = IdEncoder()
    true_keys, estimate_keys = encode_links(truth, encoder), encode_links(estimate, encoder)
    _, true_indices, shared = np.intersect1d(true_keys, estimate_keys, assume_unique=True, return_indices=True)
    is_extra = np.ones(len(estimate_keys), np.bool_)
    is_extra[shared] = False
    indices = len(true_keys) - 1 + np.cumsum(is_extra)
    indices[shared] = true_indices
    return np.append(true_keys, estimate_keys[is_extra]), indices


def _sort_shard(
    aggregator: SortAggregator, truth: Network, network: Network, side: int, shard: tuple[StoredArrays, Ints]
) -> tuple[SortedRun, int]:
    """Return the shard's cells as a sorted run, and the number of cells outside the steps of `truth`."""
    cells = LinkEvents.load(shard[0])
    link = cells.repeat_per_event(shard[1])
    step = truth.grid.map_steps_from(network.grid, cells.step) if side else cells.step
    is_inside = (step >= 0) & (step < truth.grid.step_count)
    column, weight = 2 * step[is_inside] + side, cells.get_weights()[is_inside]
    return aggregator.create_run(link[is_inside], column, weight, truth.workspace.store), len(step) - len(column)


def _join_range(aggregator: SortAggregator, store: ArrayStore, links: RowRange) -> StoredArrays:
    entries = aggregator.merge(links)
    link, (step, side) = entries.expand_rows(), np.divmod(entries.column.astype(np.int64), 2)
    starts = find_run_starts(link, step)
    values = {
        name: np.add.reduceat(np.where(side == index, entries.get_weights(), 0), starts)
        for index, name in enumerate(SIDES)
    }
    return store.put(link=link[starts], step=step[starts], **values)
