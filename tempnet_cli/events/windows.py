"""Split an event set into time windows, each equal to the input read with that `since` and `until`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.arrays.chunking import split_by_size
from tempnet_cli.arrays.sorted_arrays import compute_offsets, sort_unique
from tempnet_cli.core.array_types import Codes, Floats, Ints
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.event_set import ENDPOINT_ROLES, EventBatch, EventSet, EventTotals, load_times, store_events
from tempnet_cli.events.scan import clip_to_window
from tempnet_cli.io.batches.ids import argsort_ids
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import concatenate_times, to_decimal_times

Bounds = tuple[Fraction, Fraction]
_BATCH_ROWS = 1 << 17


@dataclass(frozen=True)
class _SortedBatch:
    """Events in order of start time, with node numbers as endpoints."""

    events: StoredArrays
    # The windows that may have rows here are consecutive. These are the first, and each one's range of rows.
    first_window: int
    starts: Ints
    stops: Ints


def split_into_windows(
    events: EventSet, windows: Sequence[Bounds], workspace: Workspace
) -> Iterator[tuple[EventSet, Codes] | None]:
    """Yield each window's events with its nodes' numbers in `events`, or None if it is empty.

    Each batch is sorted once, and a window reads only its own rows. This frees the batches of `events`.
    """
    bounds = concatenate_times([to_decimal_times(time) for window in windows for time in window]).to_floats()
    sort_batch = partial(_sort_batch, bounds[::2], bounds[1::2], workspace.store)
    batches = list(workspace.map_local(sort_batch, events.batches))
    pieces: list[list[tuple[StoredArrays, slice]]] = [[] for _ in windows]
    for batch in batches:
        for index in np.flatnonzero(batch.starts < batch.stops):
            pieces[batch.first_window + index].append((batch.events, slice(batch.starts[index], batch.stops[index])))
    for window, window_pieces in zip(windows, pieces, strict=True):
        yield _build_window(events, window, window_pieces, workspace.store) if window_pieces else None
    for batch in batches:
        batch.events.discard()


def _sort_batch(since: Floats, until: Floats, store: ArrayStore, batch: EventBatch) -> _SortedBatch:
    ((_, source, target),) = iterate_endpoints([batch])
    times = {role: load_times(batch.events, role) for role in ("time", "end") if role in batch.events}
    order = np.argsort(times["time"].to_floats(), kind="stable")
    times = {role: column[order] for role, column in times.items()}
    weight = batch.events.read("weight")[order] if "weight" in batch.events else None
    batch.events.discard()
    # Rounding to floats keeps the order, so ranges that include ties contain all of a window's rows.
    start = times["time"].to_floats()
    latest_end = np.maximum.accumulate(times["end"].to_floats()) if "end" in times else start
    overlapping = slice(int(np.searchsorted(until, start[0])), np.searchsorted(since, latest_end[-1], "right"))
    return _SortedBatch(
        store_events(store, source[order], target[order], times, weight),
        overlapping.start,
        np.searchsorted(latest_end, since[overlapping]),
        np.searchsorted(start, until[overlapping], "right"),
    )


def _build_window(
    events: EventSet, window: Bounds, pieces: list[tuple[StoredArrays, slice]], store: ArrayStore
) -> tuple[EventSet, Codes] | None:
    totals, stored, nodes = EventTotals(), [], np.zeros(0, np.int32)
    offsets = compute_offsets(np.array([rows.stop - rows.start for _, rows in pieces]))
    for first, stop in split_by_size(offsets, _BATCH_ROWS):
        group = pieces[first:stop]
        times = {
            role: concatenate_times([load_times(batch, role, rows) for batch, rows in group])
            for role in events.roles & {"time", "end"}
        }
        times, is_outside = clip_to_window(times, *window)
        assert is_outside is not None
        if is_outside.all():
            continue
        times = {role: column[~is_outside] for role, column in times.items()}
        columns = {
            role: np.concatenate([batch.read(role, rows) for batch, rows in group])[~is_outside]
            for role in events.roles & {*ENDPOINT_ROLES, "weight"}
        }
        source, target, weight = columns["source"], columns["target"], columns.get("weight")
        totals.add(EventTotals.from_events(len(source), times, weight))
        stored.append((store_events(store, source, target, times, weight), len(source)))
        nodes = sort_unique(np.concatenate([nodes, source, target]))
    if not stored:
        return None
    # These ids may all be integers, and then sort as numbers, even if those of the whole input do not.
    nodes = nodes[argsort_ids(events.ids.take(to_arrow(nodes)))]
    is_source = nodes < events.source_count
    nodes = np.concatenate([nodes[is_source], nodes[~is_source]])
    numbers = np.zeros(len(events.ids), np.int32)
    numbers[nodes] = np.arange(len(nodes))
    numbering, ids, attributes = store.put(source=numbers), events.ids.take(to_arrow(nodes)), events.attributes
    selected = replace(
        events,
        batches=[EventBatch(batch, row_count, numbering) for batch, row_count in stored],
        ids=ids,
        source_count=int(is_source.sum()),
        totals=totals,
        attributes=attributes and replace(attributes, ids=ids, table=attributes.table.take(to_arrow(nodes))),
    )
    assert events.totals.starts is not None
    extent = events.totals.unclipped or events.totals.starts | events.totals.ends
    return selected.widen_period(*window, extent), nodes
