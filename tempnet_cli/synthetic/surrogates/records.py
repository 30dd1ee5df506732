"""Events as structured arrays, in an order that does not depend on the order of the input rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tempnet_cli.arrays.pairs import decode_pairs, encode_pairs
from tempnet_cli.core.array_types import Array, Ints
from tempnet_cli.events.endpoints import iterate_endpoints, split_batches
from tempnet_cli.events.event_set import EventBatch, EventSet
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import DecimalTimes

# In sort order. `link` is the encoded node pair; each other field is the batch's array of the same name.
FIELDS = ("time", "time_fraction", "link", "end", "end_fraction", "weight")
_SAMPLES_PER_PART = 32


@dataclass(frozen=True)
class _RecordFormat:
    dtype: np.dtype[np.void]
    directed: bool

    @staticmethod
    def from_events(events: EventSet) -> "_RecordFormat":
        names = [name for name in FIELDS if name == "link" or any(name in batch.events for batch in events.batches)]
        dtype = np.dtype([(name, np.float64 if name == "weight" else np.int64) for name in names])
        return _RecordFormat(dtype, events.directed)

    def iterate_records(self, batches: Sequence[EventBatch]) -> Iterator[Array]:
        for batch, source, target in iterate_endpoints(batches):
            records = np.zeros(batch.size, self.dtype)
            records["link"] = encode_pairs(source, target, directed=self.directed)
            for name in FIELDS:
                if name in batch.events:
                    records[name] = batch.events.read(name)
            yield records


def get_times(records: Array, role: str) -> DecimalTimes:
    has_fraction = f"{role}_fraction" in (records.dtype.names or ())
    return DecimalTimes(records[role], records[f"{role}_fraction"] if has_fraction else None)


def load_records(events: EventSet) -> Array:
    """Return all events in one sorted array."""
    return _sort_records(np.concatenate(list(_RecordFormat.from_events(events).iterate_records(events.batches))))


def store_records(events: EventSet, records: Array, store: ArrayStore) -> EventSet:
    """Return `events` with its rows replaced by `records`."""
    return EventSet.from_arrays(
        *decode_pairs(records["link"]),
        get_times(records, "time"),
        store,
        end=get_times(records, "end") if "end" in events.roles else None,
        weight=records["weight"] if "weight" in events.roles else None,
        template=events,
    )


def sort_events(events: EventSet, workspace: Workspace) -> list[StoredArrays]:
    """Sort the events out of core with a sample sort. Return consecutive parts, each with an array `records`."""
    record_format, tasks = _RecordFormat.from_events(events), split_batches(events.batches, workspace.parallel_tasks)
    part_size = workspace.compute_rows_per_task(events.totals.rows["kept"]) // 2
    sample = partial(_sample_records, record_format, part_size // _SAMPLES_PER_PART + 1)
    samples = _sort_records(np.concatenate(list(workspace.map(sample, tasks, "sampling"))))
    splitters = samples[_SAMPLES_PER_PART::_SAMPLES_PER_PART]
    create_runs = partial(_create_runs, record_format, splitters, workspace.store)
    runs = [run for task_runs in workspace.map(create_runs, tasks, "sorting") for run in task_runs]
    slices: list[list[tuple[StoredArrays, slice]]] = [[] for _ in range(len(splitters) + 1)]
    for run, offsets in runs:
        for index in np.flatnonzero(np.diff(offsets)):
            slices[index].append((run, slice(offsets[index], offsets[index + 1])))
    parts = list(workspace.map(partial(_merge_slices, workspace.store), list(filter(None, slices)), "merging"))
    for run, _ in runs:
        run.discard()
    return parts


def _sort_records(records: Array) -> Array:
    return records.take(np.lexsort([records[name] for name in reversed(records.dtype.names or ())]))


def _sample_records(record_format: _RecordFormat, stride: int, batches: Sequence[EventBatch]) -> Array:
    return np.concatenate([records[::stride].copy() for records in record_format.iterate_records(batches)])


def _create_runs(
    record_format: _RecordFormat, splitters: Array, store: ArrayStore, batches: Sequence[EventBatch]
) -> list[tuple[StoredArrays, Ints]]:
    """Sort and store each batch. Return it with the offsets at which `splitters` divide it."""
    return [
        (store.put(records=records), np.concatenate([[0], np.searchsorted(records, splitters), [len(records)]]))
        for records in map(_sort_records, record_format.iterate_records(batches))
    ]


def _merge_slices(store: ArrayStore, slices: Sequence[tuple[StoredArrays, slice]]) -> StoredArrays:
    return store.put(records=_sort_records(np.concatenate([run.read("records", rows) for run, rows in slices])))
