"""Shard events by node pair, and join the shards' tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.arrays.sorted_arrays import compute_offsets, expand_row_indices
from tempnet_cli.core.array_types import Array, Codes, Floats, Ints
from tempnet_cli.core.errors import format_option
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.event_set import EventBatch, load_times
from tempnet_cli.network.link_events import LinkEvents
from tempnet_cli.network.time_grid import TimeGrid
from tempnet_cli.network.timeline import Timeline, sum_by_step
from tempnet_cli.runtime.aggregation import RowRange, SortAggregator, SortedRun, SparseRows
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.runtime.workspace import BASELINE_BYTES, Workspace

# The links with their scores, and the events per step with their partition, stay in this process. These
# figures allow for the third of the memory limit that the array store and the libraries take.
BYTES_PER_LINK = 140
BYTES_PER_STEP = 100


@dataclass(frozen=True)
class ShardPlan:
    grid: TimeGrid
    node_count: int
    directed: bool
    aggregator: SortAggregator
    # With episodes, how many steps apart two steps of one episode may be.
    gap: int | None
    run_size: int
    store: ArrayStore


@dataclass(frozen=True)
class Shard:
    events: StoredArrays
    size: int
    source: Codes
    target: Codes
    weight: Floats
    # The shard's non-empty steps, and its events in each.
    series: tuple[Ints, Floats]


def sort_batches(plan: ShardPlan, batches: Sequence[EventBatch]) -> list[SortedRun]:
    """Sort batches of events into runs, by node pair and step."""
    size = sum(batch.size for batch in batches)
    pair, step = np.empty(size, plan.aggregator.key_type), np.empty(size, np.int64)
    weights, lengths, start = [], [], 0
    for batch, source, target in iterate_endpoints(batches):
        if not plan.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        rows, start = slice(start, start + batch.size), start + batch.size
        pair[rows] = encode_pairs(source, target, plan.node_count)
        step[rows] = plan.grid.compute_steps(load_times(batch.events, "time")) if "time" in batch.events else 0
        if "weight" in batch.events and plan.aggregator.mode != "once":
            weights.append(batch.events.read("weight"))
        if "end" in batch.events:
            last = plan.grid.compute_steps(load_times(batch.events, "end").subtract_epsilon())
            lengths.append(np.maximum(last - step[rows], 0) + 1)
    weight = np.concatenate(weights) if weights else None
    if not lengths:
        return [plan.aggregator.create_run(pair, step, weight, plan.store)]
    parts = _expand_spells(pair, step, weight, np.concatenate(lengths), plan.run_size)
    return [plan.aggregator.create_run(*part, plan.store) for part in parts]


def make_shard(plan: ShardPlan, pairs: RowRange) -> Shard:
    """Merge the runs' events for a range of node pairs, and count them as `plan` says."""
    events = _to_link_events(plan.aggregator.merge(pairs), plan.node_count)
    if plan.gap is not None:
        events = events.select_episode_starts(plan.gap)
    return store_shard(events, plan.grid.step_count, plan.store)


def store_shard(events: LinkEvents, step_count: int, store: ArrayStore) -> Shard:
    step = events.step.astype(np.int32) if step_count < 2**31 else events.step
    stored = store.put(**vars(events) | {"step": step})
    series = sum_by_step(events.step, events.weight, step_count)
    return Shard(stored, len(step), events.source, events.target, events.sum_link_weights(), series)


def _to_link_events(cells: SparseRows, node_count: int) -> LinkEvents:
    source, target = (nodes.astype(np.int32) for nodes in decode_pairs(cells.rows, node_count))
    return LinkEvents(source, target, cells.offsets, cells.column.astype(np.int64), cells.weight)


def _expand_spells(
    pair: Array, first: Ints, weight: Floats | None, lengths: Ints, size: int
) -> Iterator[tuple[Array, Ints, Floats | None]]:
    """Yield an event for each step of each spell, `size` at a time."""
    offsets = compute_offsets(lengths)
    for start in range(0, offsets[-1], size):
        stop = min(start + size, offsets[-1])
        spell = expand_row_indices(np.clip(offsets, start, stop))
        yield (
            pair[spell],
            first[spell] + np.arange(start, stop) - offsets[spell],
            None if weight is None else weight[spell],
        )


def collect_shards(
    shards: Iterable[Shard], grid: TimeGrid, drops_empty: bool, workspace: Workspace
) -> tuple[list[StoredArrays], int, Codes, Codes, Floats, Timeline]:
    """Return the last six fields of a `Network`: the shards' events, and their tables of links and steps, joined."""
    stored, series, cell_count = [], [], 0
    links: dict[str, list[Array]] = {"source": [], "target": [], "weight": []}
    for shard in shards:
        stored.append(shard.events)
        cell_count += shard.size
        for name, parts in links.items():
            parts.append(getattr(shard, name))
        series.append(shard.series)
        if sum(len(steps) for steps, _ in series[1:]) > len(series[0][0]):
            series = [_sum_series(series, grid)]
        table_bytes = BYTES_PER_LINK * sum(map(len, links["weight"])) + BYTES_PER_STEP * len(series[0][0])
        require_table_memory(table_bytes, "the table of links and steps, so far,", workspace)
    source, target, weight = (np.concatenate(links.pop(name)) for name in list(links))
    timeline = Timeline(*_sum_series(series, grid), grid.step_count, drops_empty)
    return stored, cell_count, source, target, weight, timeline


def _sum_series(series: list[tuple[Ints, Floats]], grid: TimeGrid) -> tuple[Ints, Floats]:
    if len(series) == 1:
        return series[0]
    steps, counts = zip(*series, strict=True)
    return sum_by_step(np.concatenate(steps), np.concatenate(counts), grid.step_count)


def require_table_memory(nbytes: int, purpose: str, workspace: Workspace) -> None:
    if nbytes > BASELINE_BYTES:  # A limit below that is a request to spill, since no run can keep to it.
        workspace.require_memory(nbytes, purpose, f"pass a longer {format_option('resolution')}")
