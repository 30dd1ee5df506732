"""Tables with typed columns: Parquet and Feather files, and Arrow or pandas tables in memory."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import build_string_array
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.tables.base import RawBatch, TableInfo, TableSlice, trim_blanks

BYTES_PER_ROW = 24
_MEMORY_GROUP_ROWS = 1 << 16
# From row groups, column names and the maximum rows per batch to record batches.
GroupReader = Callable[[range, list[str], int], Iterator[pa.RecordBatch]]


@dataclass(frozen=True)
class ColumnarTable:
    info: TableInfo
    # The first row of each row group, and then the row count.
    row_offsets: tuple[int, ...]
    read_groups: GroupReader

    def split(self, slice_count: int) -> list[TableSlice]:
        group_count = len(self.row_offsets) - 1
        boundaries = sorted(set(np.linspace(0, group_count, slice_count + 1).astype(int).tolist()))
        return [TableSlice(*bounds) for bounds in pairwise(boundaries)] or [TableSlice()]

    def read_raw_batches(self, table_slice: TableSlice, indices: Sequence[int], batch_bytes: int) -> Iterator[RawBatch]:
        groups = range(table_slice.start, len(self.row_offsets) - 1 if table_slice.stop is None else table_slice.stop)
        first_row = self.row_offsets[groups.start]
        names = {index: (self.info.header or ())[index] for index in indices}
        with convert_arrow_errors(self.info.name):
            for batch in self.read_groups(groups, sorted(set(names.values())), max(batch_bytes // BYTES_PER_ROW, 1)):
                columns = {index: normalize_column(batch[name]) for index, name in names.items()}
                yield RawBatch(columns, partial(add, first_row + 1), BYTES_PER_ROW * len(batch))
                first_row += len(batch)


def open_parquet(name: str, path: Path) -> ColumnarTable:
    with convert_arrow_errors(name), _open_parquet_file(path) as file:
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        info = _build_info(name, "Parquet", file.schema_arrow, sum(sizes))
    return ColumnarTable(info, (0, *np.cumsum(sizes).tolist()), partial(_read_parquet_groups, path))


def open_feather(name: str, path: Path) -> ColumnarTable:
    with convert_arrow_errors(name), pa.memory_map(str(path)) as file:
        schema = pa.ipc.open_file(file).schema
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0]))
        sizes = [reader.get_batch(group).num_rows for group in range(reader.num_record_batches)]
    info = _build_info(name, "Feather", schema, sum(sizes))
    return ColumnarTable(info, (0, *np.cumsum(sizes).tolist()), partial(_read_feather_groups, path))


def open_in_memory_table(data: Any) -> ColumnarTable:
    """Open an Arrow table, a pandas DataFrame, or anything else that `pyarrow.table` accepts."""
    with convert_arrow_errors("the table"):
        table = data if isinstance(data, pa.Table) else pa.table(_cast_mixed_columns(data))
    numeric_columns = frozenset(
        index for index, field in enumerate(table.schema) if is_numeric(getattr(field.type, "value_type", field.type))
    )
    info = _build_info("the table", "in memory", table.schema, table.num_rows, numeric_columns)
    offsets = (*range(0, table.num_rows, _MEMORY_GROUP_ROWS), table.num_rows)
    return ColumnarTable(info, offsets, partial(_read_memory_groups, table))


def is_numeric(column_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(column_type) or pa.types.is_floating(column_type))


def normalize_column(column: pa.Array) -> pa.Array:
    """Convert a column to numbers, dates, durations, plain text or lists of these. Other types become nulls."""
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    column_type = column.type
    if is_numeric(column_type) or (pa.types.is_temporal(column_type) and not pa.types.is_time(column_type)):
        return column
    if column_type == pa.binary(16):
        return _format_uuids(column)
    try:
        if (
            pa.types.is_list(column_type)
            or pa.types.is_large_list(column_type)
            or pa.types.is_fixed_size_list(column_type)
        ):
            return column.cast(pa.list_(column_type.value_type))
        return trim_blanks(column.cast(pa.string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.nulls(len(column), pa.string())


@contextlib.contextmanager
def convert_arrow_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{name}: the table is truncated, damaged or of an unsupported type: {error}") from None


def _build_info(
    name: str, layout: str, schema: pa.Schema, row_count: int, numeric_columns: frozenset[int] = frozenset()
) -> TableInfo:
    errors = {}
    for index, field in enumerate(schema):
        extension = getattr(field.type, "extension_name", "").encode() or (field.metadata or {}).get(
            b"ARROW:extension:name"
        )
        if extension == b"pandas.period":  # Stored as a count of periods, which would be read as seconds.
            errors[index] = "holds pandas periods. Convert them to dates with .dt.to_timestamp()"
        elif pa.types.is_duration(field.type):
            errors[index] = "holds durations. Convert them to numbers with .dt.total_seconds()"
    header, nbytes = tuple(schema.names), BYTES_PER_ROW * row_count
    return TableInfo(name, layout, header, len(header), nbytes, numeric_columns=numeric_columns, column_errors=errors)


def _read_parquet_groups(path: Path, groups: range, names: list[str], batch_rows: int) -> Iterator[pa.RecordBatch]:
    with _open_parquet_file(path) as file:
        for group in groups:
            yield from file.iter_batches(batch_rows, [group], names, use_threads=False)


def _read_feather_groups(path: Path, groups: range, names: list[str], batch_rows: int) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as file:
        indices = [pa.ipc.open_file(file).schema.names.index(name) for name in names]
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=indices, use_threads=False))
        for batch in map(reader.get_batch, groups):
            yield from (batch.slice(start, batch_rows) for start in range(0, len(batch), batch_rows))


def _read_memory_groups(table: pa.Table, groups: range, names: list[str], batch_rows: int) -> Iterator[pa.RecordBatch]:
    rows = table.select(names).slice(groups.start * _MEMORY_GROUP_ROWS, len(groups) * _MEMORY_GROUP_ROWS)
    yield from rows.to_batches(batch_rows)


def _cast_mixed_columns(data: Any) -> Any:
    """Cast to text the columns of a DataFrame that hold both numbers and text, which Arrow rejects."""
    import pandas as pd

    if not isinstance(data, pd.DataFrame):
        return data
    mixed = [name for name, column in data.items() if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")]
    return data.astype(dict.fromkeys(mixed, "string")) if mixed else data


def _format_uuids(column: pa.Array) -> pa.Array:
    data = column.buffers()[1][16 * column.offset : 16 * (column.offset + len(column))]
    digits = np.frombuffer(data.to_pybytes().hex().encode(), np.uint8).reshape(-1, 32)
    text = np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1).tobytes()
    uuids = build_string_array(36 * np.arange(len(column) + 1), text).cast(pa.string())
    return pc.if_else(column.is_valid(), uuids, pa.nulls(len(column), pa.string()))


def _open_parquet_file(path: Path) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path)
