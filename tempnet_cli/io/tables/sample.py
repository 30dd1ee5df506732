"""The first rows of a table: all that schema inference may see."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import to_string_scalar
from tempnet_cli.io.tables.base import RawBatch, Table, TableSlice

SMALL_SAMPLE_BYTES, LARGE_SAMPLE_BYTES = 1 << 13, 1 << 19
# Rules that search all columns stop at this index.
MAX_SAMPLED_COLUMNS = 40
_MAX_SAMPLED_TABLES = 8


class TableSample:
    """An immutable view of a table's metadata and first rows. Rows are parsed on first use.

    Of several `tables`, the first gives the metadata, and up to eight with the same header share the sample.
    """

    def __init__(self, *tables: Table, nbytes: int = LARGE_SAMPLE_BYTES) -> None:
        self.info = tables[0].info
        similar = [table for table in tables if self.info.header and table.info.header == self.info.header] or tables[
            :1
        ]
        self._tables = similar[:: -(-len(similar) // _MAX_SAMPLED_TABLES)]
        self._table_bytes = nbytes // len(self._tables)
        self._has_all_tables = len(self._tables) == len(tables)

    @property
    def indices(self) -> range:
        return range(min(self.info.column_count, MAX_SAMPLED_COLUMNS))

    @property
    def row_count(self) -> int:
        return sum(batch.row_count for batch in self._batches)

    @property
    def is_complete(self) -> bool:
        """Whether the sample is certain to hold every row of the input."""
        return self._has_all_tables and sum(batch.nbytes for batch in self._batches) < self._table_bytes // 2

    def get_text(self, index: int) -> pa.Array:
        """Return a column as text, with "" for a null and the first element for a list."""
        batches = self._batches if index in self.indices else self._read_batches([index], self._table_bytes)
        return pa.concat_arrays([pa.nulls(0, pa.string()), *(_to_text(batch.columns[index]) for batch in batches)])

    def get_head(self, indices: Sequence[int]) -> list[pa.Array]:
        """Return the first few hundred values of the columns at `indices`, in their own types."""
        batches = self._read_batches(indices, SMALL_SAMPLE_BYTES)
        return [batches[0].columns[index] if batches else pa.nulls(0, pa.string()) for index in indices]

    @cached_property
    def _batches(self) -> list[RawBatch]:
        return self._read_batches(self.indices, self._table_bytes)

    def _read_batches(self, indices: Sequence[int], nbytes: int) -> list[RawBatch]:
        batches = []
        for table in self._tables:
            consumed_bytes = 0
            for batch in table.read_raw_batches(TableSlice(), indices, nbytes):
                batches += [batch] * bool(batch.row_count)
                consumed_bytes += batch.nbytes
                if consumed_bytes >= nbytes // 2 and (batches or consumed_bytes > LARGE_SAMPLE_BYTES):
                    break
        return batches


def _to_text(column: pa.Array) -> pa.Array:
    try:
        if pa.types.is_list(column.type):
            first = pc.list_slice(column, 0, 1).cast(pa.list_(pa.string()))
            column = pc.binary_join(first, to_string_scalar(""))
        elif pa.types.is_timestamp(column.type):  # Formatting a zone would need a time zone database.
            column = column.cast(pa.timestamp(column.type.unit))
        return pc.coalesce(column.cast(pa.string()), to_string_scalar(""))
    except pa.ArrowException:
        return pa.repeat(to_string_scalar(""), len(column))
