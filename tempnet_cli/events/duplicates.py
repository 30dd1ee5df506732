"""Count the rows that repeat another row's link and time, by an external sort of 64-bit hashes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tempnet_cli.arrays.hashing import hash_rows
from tempnet_cli.arrays.pairs import encode_pairs
from tempnet_cli.events.endpoints import iterate_endpoints, split_batches
from tempnet_cli.events.event_set import EventBatch, EventSet, load_times
from tempnet_cli.runtime.aggregation import RowRange, SortAggregator, SortedRun
from tempnet_cli.runtime.array_store import ArrayStore
from tempnet_cli.runtime.workspace import Workspace

_AGGREGATOR = SortAggregator(1 << 32, 1 << 32, "once")


def count_duplicate_rows(events: EventSet, workspace: Workspace) -> int:
    row_count = events.totals.rows["kept"]
    task_size = workspace.compute_rows_per_task(row_count)
    sort = partial(_sort_hashes, events.directed, workspace.store)
    runs = list(workspace.map(sort, split_batches(events.batches, row_count // task_size + 1), "hashing rows"))
    unique_count = sum(workspace.map(_count_unique, _AGGREGATOR.split_into_ranges(runs, task_size), "comparing rows"))
    for run in runs:
        run.entries.discard()
    return row_count - unique_count


def _sort_hashes(directed: bool, store: ArrayStore, batches: Sequence[EventBatch]) -> SortedRun:
    parts = []
    for batch, source, target in iterate_endpoints(batches):
        times = [load_times(batch.events, role) for role in ("time", "end") if role in batch.events]
        columns = (column for each in times for column in (each.whole, each.get_fractions()))
        parts.append(hash_rows(encode_pairs(source, target, directed=directed), *columns))
    hashes = np.concatenate(parts)
    return _AGGREGATOR.create_run(hashes >> np.uint64(32), hashes & np.uint64(2**32 - 1), None, store)


def _count_unique(hashes: RowRange) -> int:
    return len(_AGGREGATOR.merge(hashes).column)
