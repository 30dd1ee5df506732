"""Scan tables in parallel slices: filter the rows, encode their ids, and store the events."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import to_arrow
from tempnet_cli.arrays.id_encoder import IdEncoder
from tempnet_cli.core.array_types import Bools
from tempnet_cli.core.errors import InputError
from tempnet_cli.events.event_set import ENDPOINT_ROLES, EventBatch, EventTotals, TimeExtent, store_events
from tempnet_cli.io.batches.binding import BoundTable
from tempnet_cli.io.batches.ids import argsort_ids
from tempnet_cli.io.batches.reader import MAX_COUNTED_BAD_ROWS, BadRowsError, TypedBatch, read_batches
from tempnet_cli.io.tables.base import TableSlice
from tempnet_cli.io.tables.delimited import SplitInsideQuotesError
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import DecimalTimes, to_decimal_times

_MIN_SLICE_BYTES, _MAX_SLICE_BYTES = 1 << 21, 1 << 30
_Task = tuple[BoundTable, TableSlice]


@dataclass(frozen=True)
class ScanPlan:
    since: Fraction | None
    until: Fraction | None
    is_bipartite: bool
    keeps_self_loops: bool
    keeps_zero_weights: bool
    batch_bytes: int
    store: ArrayStore
    # Where open spells end. While it is unknown, they end at their start.
    open_end: Fraction | None = None
    # The factor that converts epoch times to seconds.
    time_scale: Fraction = Fraction(1)


@dataclass(frozen=True)
class ScanResult:
    batches: list[EventBatch]
    # In output order: in a bipartite network, the first `source_count` are the sources.
    ids: pa.Array
    source_count: int
    is_bipartite: bool
    totals: EventTotals

    def get_side_ids(self) -> dict[str, pa.Array]:
        """Return the ids that a source can have, and those that a target can have."""
        return {"source": self.ids[: self.source_count], "target": self.ids[self.source_count * self.is_bipartite :]}


@dataclass(frozen=True)
class _SliceResult:
    # Each with its row count.
    batches: list[tuple[StoredArrays, int]]
    # For each set of ids: the ids that have an event, and which of the slice's codes those are.
    ids: list[tuple[pa.Array, Bools]]
    totals: EventTotals


def scan_tables(tables: Sequence[BoundTable], plan: ScanPlan, workspace: Workspace) -> ScanResult:
    try:
        return _run_tasks(_split_tables(tables, workspace), plan, workspace)
    except SplitInsideQuotesError:
        return _run_tasks([(table, TableSlice()) for table in tables], plan, workspace)


def _split_tables(tables: Sequence[BoundTable], workspace: Workspace) -> list[_Task]:
    """Split into a multiple of the parallel tasks. Each slice has its own id encoder, so slices are few and large."""
    total_bytes, parallel_tasks = sum(bound.table.info.nbytes for bound in tables), workspace.parallel_tasks
    round_count = -(-total_bytes // (min(_MAX_SLICE_BYTES, 2 * workspace.task_bytes) * parallel_tasks)) or 1
    slice_bytes = max(total_bytes // (round_count * parallel_tasks) + 1, _MIN_SLICE_BYTES)
    return [
        (bound, table_slice)
        for bound in tables
        for table_slice in bound.table.split(-(-bound.table.info.nbytes // slice_bytes) or 1)
    ]


def _run_tasks(tasks: Sequence[_Task], plan: ScanPlan, workspace: Workspace) -> ScanResult:
    """Scan the slices, and map each slice's id codes to node numbers in sorted id order."""
    sides = ENDPOINT_ROLES[: 1 + plan.is_bipartite]
    encoders = {side: IdEncoder() for side in sides}
    totals, slices = EventTotals(), []
    results = iter(workspace.map(partial(_scan_slice_or_fail, plan), tasks, "reading"))
    for result in results:
        if isinstance(result, BadRowsError):
            raise _add_remaining_bad_rows(result, results)
        totals.add(result.totals)
        codes = {}
        for side, (ids, is_used) in zip(sides, result.ids, strict=True):
            codes[side] = np.zeros(len(is_used), np.int32)
            codes[side][is_used] = encoders[side].encode(ids)
        if result.batches:
            slices.append((result.batches, workspace.store.put(**codes)))
    source_count = encoders["source"].size
    ids = pa.concat_arrays([encoder.get_ids() for encoder in encoders.values()])
    del encoders
    order = argsort_ids(ids)
    order = np.concatenate([order[order < source_count], order[order >= source_count]])
    node_numbers = np.empty(len(ids), np.int32)
    node_numbers[order] = np.arange(len(ids))
    side_numbers = {"source": node_numbers, "target": node_numbers[source_count:]}
    batches = []
    for slice_batches, slice_codes in slices:
        numbering = workspace.store.put(**{side: side_numbers[side][slice_codes.read(side)] for side in sides})
        slice_codes.discard()
        batches += [EventBatch(events, row_count, numbering) for events, row_count in slice_batches]
    return ScanResult(batches, ids.take(to_arrow(order)), source_count, plan.is_bipartite, totals)


def _add_remaining_bad_rows(first: BadRowsError, results: Iterator[_SliceResult | BadRowsError]) -> BadRowsError:
    row_count = first.row_count
    with contextlib.suppress(InputError):  # The first error is the one to report.
        while row_count < MAX_COUNTED_BAD_ROWS and (result := next(results, None)):
            row_count += result.row_count if isinstance(result, BadRowsError) else 0
    return BadRowsError(first.first_message, row_count)


def _scan_slice_or_fail(plan: ScanPlan, task: _Task) -> _SliceResult | BadRowsError:
    try:
        return _scan_slice(plan, task)
    except BadRowsError as error:
        return error


def _scan_slice(plan: ScanPlan, task: _Task) -> _SliceResult:
    bound, table_slice = task
    encoders = [IdEncoder() for _ in range(1 + plan.is_bipartite)]
    is_used = [np.zeros(0, np.bool_) for _ in encoders]
    batches, totals = [], EventTotals()
    for batch in read_batches(bound.table, bound.schema, table_slice, plan.batch_bytes):
        source, target = encoders[0].encode(batch.ids["source"]), encoders[-1].encode(batch.ids["target"])
        weight = batch.amounts["weight"][0] if "weight" in batch.amounts else None
        unclipped = close_open_spells(batch, plan, totals)
        times, is_outside = clip_to_window(unclipped, plan.since, plan.until)
        drop_masks = {
            "self_loops": None if plan.is_bipartite or plan.keeps_self_loops else source == target,
            "zero_weight": None if weight is None or plan.keeps_zero_weights else weight == 0,
            "outside_window": is_outside,
            "not_significant": ~batch.flags["significant"] if "significant" in batch.flags else None,
        }
        keep = np.ones(len(source), np.bool_)
        totals.rows.update(batch.row_counts)
        for reason, is_dropped in drop_masks.items():
            if reason == "outside_window" and is_dropped is not None and keep.any():
                for column in unclipped.values():
                    totals.add(EventTotals(unclipped=TimeExtent(*column[keep].find_extremes(), Fraction(0))))
            if is_dropped is not None:
                totals.rows[reason] += int(np.count_nonzero(is_dropped & keep))
                keep &= ~is_dropped
        if not keep.all():
            source, target, weight = source[keep], target[keep], None if weight is None else weight[keep]
            times = {role: column[keep] for role, column in times.items()}
        for side, codes in ((0, source), (-1, target)):
            is_used[side] = np.pad(is_used[side], (0, encoders[side].size - len(is_used[side])))
            is_used[side][codes] = True
        if len(source):
            totals.add(EventTotals.from_events(len(source), times, weight))
            batches.append((store_events(plan.store, source, target, times, weight), len(source)))
    ids = [(encoder.get_ids().filter(to_arrow(mask)), mask) for encoder, mask in zip(encoders, is_used, strict=True)]
    return _SliceResult(batches, ids, totals)


def close_open_spells(batch: TypedBatch, plan: ScanPlan, totals: EventTotals) -> dict[str, DecimalTimes]:
    """Return the scaled times, with open spells ending at `plan.open_end`. Add to `totals` what determines that end."""
    times = {role: column.scale(plan.time_scale) for role, column in batch.times.items()}
    if "is_open" not in batch.flags or not batch.row_count:
        return times
    is_open = batch.flags["is_open"]
    if plan.open_end is not None:
        return times | {"end": times["end"].replace_rows(is_open, to_decimal_times(plan.open_end))}
    totals.rows["open_spells"] += int(np.count_nonzero(is_open))
    totals.add(
        EventTotals(all_starts=TimeExtent.from_times(times["time"]), all_ends=TimeExtent.from_times(times["end"]))
    )
    return times


def clip_to_window(
    times: dict[str, DecimalTimes], start: Fraction | None, stop: Fraction | None
) -> tuple[dict[str, DecimalTimes], Bools | None]:
    """Return the times with spells clipped to [since, until), and a mask of the rows entirely outside it."""
    if start is None and stop is None:
        return times, None
    times, is_outside = dict(times), np.zeros(len(times["time"]), np.bool_)
    if start is not None:
        since = to_decimal_times(start)
        is_outside |= times["time"].is_before(since)
        if "end" in times:
            times["time"] = times["time"].replace_rows(is_outside, since)
            is_outside &= ~since.is_before(times["end"])
    if stop is not None:
        until = to_decimal_times(stop)
        is_outside |= ~times["time"].is_before(until)
        if "end" in times:
            times["end"] = times["end"].replace_rows(until.is_before(times["end"]), until)
    return times, is_outside
