"""A sparse table by node and interval, kept in blocks of rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tempnet_cli.arrays.sorted_arrays import expand_row_indices
from tempnet_cli.core.array_types import Array, Floats, Ints
from tempnet_cli.runtime.aggregation import SortAggregator, SparseRows
from tempnet_cli.runtime.array_store import ArrayStore, StoredArrays


class NodeRows(NamedTuple):
    """Row `first + k` has the intervals and values from `offsets[k]` to `offsets[k + 1]`."""

    first: int
    offsets: Ints
    interval: Array
    value: Array

    @property
    def is_narrow(self) -> bool:
        return bool(self.value.dtype == np.uint16)

    def widen(self) -> "NodeRows":
        interval = self.interval.astype(np.uint32) if self.is_narrow else self.interval
        return self._replace(interval=interval, value=self.value.astype(np.float64, copy=False))


@dataclass(frozen=True)
class NodeBlock:
    """The rows `first` to `stop` of a table by node, in the array store."""

    first: int
    stop: int
    arrays: StoredArrays

    @staticmethod
    def from_rows(
        first: int, stop: int, cells: SparseRows, aggregator: SortAggregator, store: ArrayStore
    ) -> "NodeBlock":
        """Store small counts in 16 bits, since scoring a link is bound by memory latency."""
        interval, value = cells.column, cells.get_weights()
        if aggregator.mode == "whole" and max(aggregator.column_count, value.max(initial=0)) < 2**16:
            interval, value = interval.astype(np.uint16), value.astype(np.uint16)
        else:
            interval = interval.astype(np.uint32 if aggregator.column_count < 2**32 else np.int64, copy=False)
        offsets = cells.offsets[np.searchsorted(cells.rows, np.arange(first, stop + 1))]
        return NodeBlock(first, stop, store.put(offsets=offsets, interval=interval, value=value))

    def load(self) -> NodeRows:
        return NodeRows(self.first, *map(self.arrays.read, ("offsets", "interval", "value")))


def iterate_entries(blocks: list[NodeBlock]) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield the row, the interval and the value of each entry, a block at a time."""
    for block in blocks:
        first, offsets, interval, value = block.load().widen()
        yield first + expand_row_indices(offsets), interval.astype(np.int64), value
