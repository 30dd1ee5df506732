"""External sort and sum by key, for a sparse table that may not fit in memory.

Tasks store sorted runs of (row, column, weight) entries. The rows are then split into ranges of about equal
size, and one task merges each range. The result does not depend on how the entries were divided into runs,
so it is identical in memory, on disk and on a cluster.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from tempnet_cli.arrays.sorted_arrays import compute_offsets, compute_run_lengths, find_run_starts, sort_unique
from tempnet_cli.arrays.sorting import argsort_unstable, sort_in_place
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays

# `once`: an entry counts 1 however often it occurs. `whole`: weights are integers, whose sums are
# exact in any order. `real`: weights are summed in one fixed order.
AggregationMode = Literal["once", "whole", "real"]
_INDEX_ENTRIES_PER_RUN = 2048


class _Entries(NamedTuple):
    # The row and the column in one integer where they fit, and otherwise the row, with `column` beside it.
    key: Array
    column: Array | None
    weight: Array | None

    def take(self, selection: Array | slice) -> "_Entries":
        return _Entries(self.key[selection], *(None if array is None else array[selection] for array in self[1:]))


@dataclass(frozen=True)
class SortedRun:
    entries: StoredArrays
    size: int
    # The row of every `stride`-th entry, to find a range without reading the run.
    sparse_index: Ints
    stride: int


@dataclass(frozen=True)
class RowRange:
    first: int
    stop: int
    parts: list[tuple[StoredArrays, slice]]


@dataclass(frozen=True)
class SparseRows:
    """Row `rows[k]` has the cells from `offsets[k]` to `offsets[k + 1]`. No weights means all are 1."""

    rows: Ints
    offsets: Ints
    column: Array
    weight: Floats | None

    def get_weights(self) -> Floats:
        assert self.weight is not None, "mode `once` produces no weights"
        return self.weight

    def expand_rows(self) -> Ints:
        return np.repeat(self.rows, np.diff(self.offsets))


@dataclass(frozen=True)
class SortAggregator:
    row_count: int
    column_count: int
    mode: AggregationMode

    @property
    def _column_bits(self) -> int | None:
        column_bits = (self.column_count - 1).bit_length()
        return column_bits if (self.row_count - 1).bit_length() + column_bits <= 64 else None

    @property
    def key_type(self) -> type[np.uint32 | np.uint64]:
        return (
            np.uint32 if (self.row_count - 1).bit_length() + (self.column_count - 1).bit_length() <= 32 else np.uint64
        )

    def create_run(self, row: Array, column: Array, weight: Floats | None, store: ArrayStore) -> SortedRun:
        """Sort the entries and put them in `store`. `row` is overwritten if it has the `key_type`."""
        entries = self._sort(self._pack(row, column, None if self.mode == "once" else weight))
        duplicate_count = np.count_nonzero(entries.key[1:] == entries.key[:-1])
        if self.mode != "real" and 2 * duplicate_count > len(row):  # Bounds the size of a range that contains a hub.
            entries = self._sum_duplicates(entries)
        stride = len(entries.key) // _INDEX_ENTRIES_PER_RUN + 1
        sparse_index = (entries.key[::stride] >> (self._column_bits or 0)).astype(np.int64)
        return SortedRun(store.put(**entries._asdict()), len(entries.key), sparse_index, stride)

    def split_into_ranges(self, runs: Sequence[SortedRun], entries_per_range: int) -> list[RowRange]:
        """Partition the rows into ranges of about `entries_per_range` entries each."""
        sparse_index = np.concatenate([run.sparse_index for run in runs])
        order = np.argsort(sparse_index)
        cumulative_sizes = compute_offsets(
            np.concatenate([np.full(len(run.sparse_index), run.stride) for run in runs])[order]
        )
        range_count = -(-sum(run.size for run in runs) // entries_per_range)
        split_rows = sparse_index[order][
            np.searchsorted(cumulative_sizes[1:], cumulative_sizes[-1] * np.arange(1, range_count) // range_count)
        ]
        boundaries = sort_unique(np.concatenate([[0], split_rows[split_rows > sparse_index.min()], [self.row_count]]))
        ranges = [RowRange(first, stop, []) for first, stop in pairwise(boundaries.tolist())]
        for run in runs:
            for row_range, (low, high) in zip(
                ranges, pairwise(np.searchsorted(run.sparse_index, boundaries).tolist()), strict=True
            ):
                if high:
                    row_range.parts.append((run.entries, slice(max(low - 1, 0) * run.stride, high * run.stride)))
        return ranges

    def merge(self, row_range: RowRange) -> SparseRows:
        parts = [self._read(stored, rows, row_range) for stored, rows in row_range.parts]
        # Entries without weights sort several times faster, so they are merged separately first.
        groups = [[part for part in parts if (part.weight is None) == is_unweighted] for is_unweighted in (True, False)]
        merged = [self._merge_entries(group) for group in groups if group]
        entries = merged[0] if len(merged) == 1 else self._merge_entries(merged)
        row = entries.key >> (self._column_bits or 0)
        starts = find_run_starts(row)
        column = entries.key & ((1 << self._column_bits) - 1) if self._column_bits is not None else entries.column
        assert column is not None
        return SparseRows(row[starts].astype(np.int64), np.append(starts, len(row)), column, entries.weight)

    def aggregate(self, row: Array, column: Array, weight: Floats | None) -> SparseRows:
        """Sort and sum entries that are already in memory, without a store."""
        entries = self._pack(row.astype(self.key_type), column, weight)
        run = StoredArrays({name: array for name, array in self._sort(entries)._asdict().items() if array is not None})
        return self.merge(RowRange(0, self.row_count, [(run, slice(None))]))

    def _pack(self, row: Array, column: Array, weight: Floats | None) -> _Entries:
        key: Array = row.astype(self.key_type, copy=False)
        if self._column_bits is None:
            return _Entries(key, column.astype(np.int64, copy=False), weight)
        key <<= self._column_bits
        np.bitwise_or(key, column, out=key, dtype=key.dtype, casting="unsafe")
        return _Entries(key, None, weight)

    def _read(self, stored: StoredArrays, rows: slice, row_range: RowRange) -> _Entries:
        key = stored.read("key", rows)
        entries = _Entries(key, *(stored.read(name, rows) if name in stored else None for name in ("column", "weight")))
        start, stop = (
            len(key)
            if boundary == self.row_count
            else np.searchsorted(key, self.key_type(boundary << (self._column_bits or 0)))
            for boundary in (row_range.first, row_range.stop)
        )
        return entries.take(slice(start, stop))

    def _merge_entries(self, parts: Sequence[_Entries]) -> _Entries:
        if len(parts) == 1:
            return self._sum_duplicates(parts[0])
        other_arrays = (
            None if arrays[0] is None else np.concatenate(arrays) for arrays in list(zip(*parts, strict=True))[1:]
        )
        return self._sum_duplicates(self._sort(_Entries(np.concatenate([part.key for part in parts]), *other_arrays)))

    def _sort(self, entries: _Entries) -> _Entries:
        if entries.column is None and entries.weight is None:
            sort_in_place(entries.key)
            return entries
        entries = entries.take(argsort_unstable(entries.key))
        if entries.column is None:
            return entries
        column_bits = (self.column_count - 1).bit_length()
        if len(entries.key).bit_length() + column_bits > 63:
            return entries.take(np.lexsort((entries.column, entries.key)))
        rank = np.cumsum(np.append(False, entries.key[1:] != entries.key[:-1])[: len(entries.key)])
        return entries.take(argsort_unstable(rank << column_bits | entries.column))

    def _sum_duplicates(self, entries: _Entries) -> _Entries:
        """Sum the weights of sorted entries that have the same row and column."""
        starts = find_run_starts(*(key for key in entries[:2] if key is not None))
        cells = entries._replace(weight=None).take(starts)
        if self.mode == "once":
            return cells
        if entries.weight is None or not len(starts):
            return cells._replace(weight=compute_run_lengths(starts, len(entries.key), np.float64))
        weight = entries.weight
        if self.mode == "real":  # Only sums of three or more terms depend on the order.
            lengths = compute_run_lengths(starts, len(weight))
            order_dependent = np.flatnonzero(np.repeat(lengths > 2, lengths))
            cell = np.repeat(starts, lengths)[order_dependent]
            weight = weight.copy()
            weight[order_dependent] = weight[order_dependent[np.lexsort((weight[order_dependent], cell))]]
        return cells._replace(weight=np.add.reduceat(weight, starts))
