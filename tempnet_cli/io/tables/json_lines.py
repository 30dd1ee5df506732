"""JSON Lines: one object per line, parsed by Arrow one block at a time."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.json

from tempnet_cli.arrays.arrow import combine_chunks
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.column_names import find_columns
from tempnet_cli.io.sources.text_stream import TextStream
from tempnet_cli.io.tables.base import RawBatch, TableInfo, TableSlice
from tempnet_cli.io.tables.columnar import normalize_column

_HEAD_BYTES = 1 << 20


@dataclass(frozen=True)
class JsonLinesTable:
    info: TableInfo
    stream: TextStream

    def split(self, slice_count: int) -> list[TableSlice]:
        return [TableSlice(*bounds) for bounds in self.stream.split_at_lines(0, slice_count)]

    def read_raw_batches(self, table_slice: TableSlice, indices: Sequence[int], batch_bytes: int) -> Iterator[RawBatch]:
        header = self.info.header or ()
        for offset, block in self.stream.read_blocks(table_slice.start, table_slice.stop, batch_bytes):
            if block.isspace():
                continue
            table = _parse_block(self.stream, offset, block)
            new_keys = [key for key in table.column_names if key not in header]
            if weights := find_columns(new_keys, "weight"):
                raise InputError(
                    f"{self.info.name}: only later lines have the key {new_keys[weights[0]]!r}. Add it to all."
                )
            absent = pa.nulls(len(table), pa.string())
            columns = {
                index: normalize_column(combine_chunks(table[header[index]]))
                if header[index] in table.column_names
                else absent
                for index in indices
            }
            yield RawBatch(columns, partial(_find_line, self.stream, offset, block), len(block))


def open_json_lines(stream: TextStream) -> JsonLinesTable:
    """Take the columns from the keys of the first lines. A key of a nested object is named `outer.inner`."""
    _, head = next(stream.read_blocks(0, None, _HEAD_BYTES))
    header, source = tuple(_parse_block(stream, 0, head).column_names), stream.source
    info = TableInfo(source.name, "JSON Lines", header, len(header), source.path.stat().st_size, position_unit="line")
    return JsonLinesTable(info, stream)


def _parse_block(stream: TextStream, offset: int, block: bytes) -> pa.Table:
    stream.require_utf8(offset, block)
    read_options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    read = partial(pyarrow.json.read_json, read_options=read_options)
    data = block.removeprefix(codecs.BOM_UTF8)
    try:
        table = read(pa.BufferReader(data))
        # Arrow converts ISO dates and discards their zone, so those are read again as text.
        if dates := [(field.name, pa.string()) for field in table.schema if pa.types.is_timestamp(field.type)]:
            text_options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(dates))
            table = read(pa.BufferReader(data), parse_options=text_options).select(table.column_names)
    except pa.ArrowException as error:
        cause, *rows = re.split(r"\.? in row (?=\d+$)", str(error))
        line = _find_line(stream, offset, block, int(rows[0]) if rows else 0)
        raise InputError(
            f"{stream.source.name}, line {line}: {cause}. JSON Lines has one object on each line."
        ) from None
    return table.flatten()


def _find_line(stream: TextStream, offset: int, block: bytes, row: int) -> int:
    lines = [index for index, line in enumerate(block.splitlines()) if line.strip()]
    return stream.find_line(offset) + lines[min(row, len(lines) - 1)]
