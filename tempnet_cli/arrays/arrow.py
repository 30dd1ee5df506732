"""Arrow arrays to and from NumPy and Python.

pyarrow's own conversions import pandas, which takes longer than most small jobs. These functions
use the buffers directly.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.sorted_arrays import compute_offsets
from tempnet_cli.core.array_types import Array, Bools, Bytes, Ints


def to_arrow(values: Array) -> pa.Array:
    if values.dtype == np.bool_:
        bits = np.packbits(values, bitorder="little")
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(column: pa.Array, dtype: type[np.generic]) -> Array:
    """View the values of a column of type `dtype`. The value at a null is undefined."""
    if len(column) == 0:
        return np.empty(0, dtype)
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * np.dtype(dtype).itemsize)


def to_mask(column: pa.Array) -> Bools:
    """Convert a boolean column to a mask that is False at nulls."""
    is_true = pc.and_kleene(column, column.is_valid())
    bits = np.frombuffer(is_true.buffers()[1] or b"", np.uint8)
    return np.unpackbits(bits, count=is_true.offset + len(is_true), bitorder="little")[is_true.offset :].view(np.bool_)


def combine_chunks(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def to_string_array(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode() for value in values]
    offsets = compute_offsets(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return build_string_array(offsets, b"".join(encoded)).cast(pa.string())


@lru_cache
def to_string_scalar(value: str) -> pa.Scalar:
    return to_string_array([value])[0]


def build_string_array(offsets: Ints, data: bytes | Bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def get_string_bytes(column: pa.Array) -> Bytes:
    """Return the concatenated bytes of a string column."""
    offsets = _get_string_offsets(column)
    data = np.frombuffer(column.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    data.flags.writeable = False  # Kernels see one array type, whoever owns the buffer.
    return data


def get_string_lengths(column: pa.Array) -> Array:
    """Return each string's length in bytes. The length at a null is undefined."""
    return np.diff(_get_string_offsets(column))


def get_string_buffers(column: pa.Array) -> tuple[Ints, Bytes]:
    """Return the zero-based offsets of the strings, and their concatenated bytes."""
    offsets = _get_string_offsets(column)
    return (offsets - offsets[0]).astype(np.int64, copy=False), get_string_bytes(column)


def _get_string_offsets(column: pa.Array) -> Array:
    if len(column) == 0:
        return np.zeros(1, np.int64)
    dtype = np.int64 if pa.types.is_large_string(column.type) else np.int32
    return np.frombuffer(column.buffers()[1], dtype)[column.offset : column.offset + len(column) + 1]


def match_pattern(column: pa.Array, pattern: str) -> Bools:
    return to_mask(pc.match_substring_regex(column, pattern))


def make_dictionary_array(dictionary: pa.Array, codes: Array) -> pa.Array:
    """Represent `dictionary[codes]` without copying the values."""
    return pa.DictionaryArray.from_arrays(to_arrow(codes), dictionary, safe=False)


def build_table(columns: Mapping[str, Array | pa.Array]) -> pa.Table:
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def build_table_from_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> pa.Table:
    """Build a small table from its rows. NaN and None become nulls."""
    arrays = []
    for name in columns:
        values: list[Any] = [np.nan if row[name] is None else row[name] for row in rows]
        if any(isinstance(value, str) for value in values):
            arrays.append(to_string_array(values))
        else:
            array, missing = to_arrow(np.array(values)), to_arrow(np.isnan(values))
            arrays.append(pc.if_else(missing, pa.nulls(len(array), array.type), array))
    return pa.Table.from_arrays(arrays, list(columns))


def decode_dictionaries(table: pa.Table) -> pa.Table:
    """Replace each dictionary column by its values, with `string` in place of `large_string`."""
    for index, column in enumerate(table.columns):
        if pa.types.is_dictionary(column.type):
            value_type = pa.string() if pa.types.is_large_string(column.type.value_type) else column.type.value_type
            chunks = [chunk.dictionary_decode().cast(value_type) for chunk in column.chunks]
            table = table.set_column(index, table.column_names[index], pa.chunked_array(chunks, value_type))
    return table
