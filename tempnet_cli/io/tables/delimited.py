"""Delimited text, parsed by Arrow one block at a time."""

import codecs
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tempnet_cli.arrays.arrow import (
    combine_chunks,
    get_string_lengths,
    match_pattern,
    to_arrow,
    to_mask,
    to_string_array,
    to_string_scalar,
)
from tempnet_cli.core.array_types import Bools
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.dialect import quoting
from tempnet_cli.io.dialect.candidate import SAMPLE_ROWS
from tempnet_cli.io.dialect.sniffer import DELIMITER_NAMES, Dialect, sniff_dialect
from tempnet_cli.io.dialect.tokenizer import collapse_whitespace, tokenize_records
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.patterns import MAX_LINE_BYTES, WHITESPACE, count_lines, is_body_comment
from tempnet_cli.io.sources.text_stream import TextStream
from tempnet_cli.io.tables.base import MalformedRows, RawBatch, TableInfo, TableSlice, trim_blanks
from tempnet_cli.io.tables.declarations import parse_declarations


class SplitInsideQuotesError(Exception):
    """A slice ended at a quoted line break, so the table must be read as one slice."""


def open_delimited(stream: TextStream, options: TableOptions, known_names: Collection[str]) -> "DelimitedTable":
    name, head, row_count = stream.source.name, b"", 0
    for offset, block in stream.read_blocks(0, None, 1 << 13):
        stream.require_utf8(offset, block)
        head += block
        row_count += count_lines(block) - block.count(b"\n#") - block.count(b"\n%")
        if (row_count > 2 * SAMPLE_ROWS and head.strip()) or len(head) > MAX_LINE_BYTES // 4:
            break
    text = head.removeprefix(codecs.BOM_UTF8)
    dialect = sniff_dialect(text, name, options, known_names)
    delimiter_name = DELIMITER_NAMES.get(dialect.delimiter, repr(dialect.delimiter))
    declarations = parse_declarations(text[: dialect.body_offset].decode(), name, dialect.has_quoted_text)
    info = TableInfo(
        name, f"{delimiter_name}, {'header' if dialect.header else 'no header'}", dialect.header, dialect.column_count,
        stream.source.path.stat().st_size, declarations,
        dialect.decimal_marks, position_unit="line",
    )  # fmt: skip
    return DelimitedTable(info, stream, replace(dialect, body_offset=dialect.body_offset + len(head) - len(text)))


@dataclass(frozen=True)
class DelimitedTable:
    info: TableInfo
    stream: TextStream
    dialect: Dialect

    def split(self, slice_count: int) -> list[TableSlice]:
        return [TableSlice(*bounds) for bounds in self.stream.split_at_lines(self.dialect.body_offset, slice_count)]

    def read_raw_batches(self, table_slice: TableSlice, indices: Sequence[int], batch_bytes: int) -> Iterator[RawBatch]:
        start = max(table_slice.start, self.dialect.body_offset)
        # Bytes that end inside quotes, and how many there were when last parsed.
        pending, parsed_bytes, has_new_quote = bytearray(), 0, False
        blocks = chain((data for _, data in self.stream.read_blocks(start, table_slice.stop, batch_bytes)), [b""])
        for data in blocks:
            if parsed_bytes:
                pending += data
                has_new_quote = has_new_quote or b'"' in data
                # Parse again only when the size has doubled, so that an unclosed quote costs linear time.
                if data and len(pending) <= MAX_LINE_BYTES and (len(pending) < 2 * parsed_bytes or not has_new_quote):
                    continue
                if not has_new_quote:
                    break
                data = bytes(pending)
            if not data:
                return
            block, has_new_quote = _Block(self, start, data), False
            if batch := block.parse(indices, is_retry=bool(parsed_bytes)):
                yield batch
                start, pending, parsed_bytes = start + len(data), bytearray(), 0
            else:
                pending, parsed_bytes = bytearray(data), len(data)
                if parsed_bytes > MAX_LINE_BYTES:
                    break
        if pending:
            raise SplitInsideQuotesError if table_slice.stop is not None else block.build_quote_error()


class _Block:
    """Whole lines of a table, from byte `offset`."""

    def __init__(self, table: DelimitedTable, offset: int, raw: bytes) -> None:
        self.stream, self.dialect, self.offset, self.raw = table.stream, table.dialect, offset, raw
        self.delimiter = table.dialect.delimiter
        self.has_quotes = b'"' in raw
        if self.delimiter == WHITESPACE:
            self.text = collapse_whitespace(raw)
        else:
            self.text = quoting.strip_spaces_before_quotes(raw, self.delimiter) if self.has_quotes else raw
        if self.dialect.has_quoted_text:
            self.text = quoting.mark_missing_values(self.text, self.delimiter)

    def parse(self, indices: Sequence[int], *, is_retry: bool) -> RawBatch | None:
        """Return the block's rows, or None if it ends inside quotes."""
        if is_retry and quoting.is_open_at_end(self.text, self.delimiter):
            return None
        columns, irregular_lines = self._read_columns(sorted({0, *indices}))
        if self.has_quotes and not self._has_complete_rows(len(columns[0]) + len(irregular_lines)):
            if quoting.is_open_at_end(self.text, self.delimiter):
                return None
            raise self.build_quote_error()
        repaired_rows, malformed = self._classify_irregular_lines(irregular_lines)
        if repaired_rows:
            for index, column in columns.items():
                columns[index] = pa.concat_arrays([column, to_string_array([row[index] for row in repaired_rows])])
        columns = self._drop_non_data_rows(columns, len(repaired_rows))
        return RawBatch(columns, partial(self._find_row_line, columns), len(self.raw), malformed)

    def build_quote_error(self) -> InputError:
        line_count = count_lines(self.text[: quoting.find_first_incomplete_row(self.text, self.delimiter)])
        return InputError(
            f"{self.stream.format_location(self.offset, line_count)}: a quote opens here and is not closed at the end "
            'of its field. Close it, or write it as "" inside a quoted field.'
        )

    def _read_columns(self, indices: Sequence[int]) -> tuple[dict[int, pa.Array], list[str]]:
        """Return the columns of the rows with the expected field count, and the text of the other rows."""
        irregular_lines: list[str] = []

        def collect_irregular_line(row: pyarrow.csv.InvalidRow) -> str:
            irregular_lines.append(row.text)
            return "skip"

        if not self.text.isascii() or b"\0" in self.text:
            self.stream.require_utf8(self.offset, self.raw)
        names = [str(index) for index in indices]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(self.text),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=len(self.text) + 1,
                column_names=[str(index) for index in range(self.dialect.field_count)],
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, quote_char=self.has_quotes and '"', invalid_row_handler=collect_irregular_line
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
        return {index: trim_blanks(combine_chunks(table[str(index)])) for index in indices}, irregular_lines

    def _has_complete_rows(self, row_count: int) -> bool:
        # With one row per line, only the last line can have left a quote open.
        if row_count == np.count_nonzero(np.frombuffer(self.text, np.uint8) == ord("\n")):
            return quoting.has_complete_rows(self.text[self.text.rfind(b"\n", 0, -1) + 1 :], self.delimiter)
        return quoting.has_complete_rows(self.text, self.delimiter)

    def _classify_irregular_lines(self, lines: list[str]) -> tuple[list[list[str]], MalformedRows | None]:
        """Return the rows that differ only by trailing delimiters, and the malformed rows. Comments are neither."""
        repaired_rows, malformed_rows = [], []
        column_count = self.dialect.column_count
        for record in tokenize_records("\n".join(lines).encode(), self.delimiter):
            fields, width = record.fields, record.width
            if width and len(fields) >= column_count and (width <= column_count or self.dialect.has_extra_fields):
                repaired_rows.append(fields)
            elif width and not is_body_comment(fields[0], width) and tuple(fields[:width]) != self.dialect.header:
                malformed_rows.append(fields)
        if not malformed_rows:
            return repaired_rows, None
        first = malformed_rows[0]
        cause = f"expected {column_count} fields and found {len(first)}"
        find_line = partial(self._find_line, dict(enumerate(first)), len(first))
        return repaired_rows, MalformedRows(len(malformed_rows), cause, find_line)

    def _drop_non_data_rows(self, columns: dict[int, pa.Array], repaired_count: int) -> dict[int, pa.Array]:
        """Drop the blank rows, comments and repeated headers that have the expected field count."""
        header = self.dialect.header
        dropped = _match_rows(columns, dict.fromkeys(columns, ""))
        if dropped.any() and len(columns) < self.dialect.column_count:
            all_columns, _ = self._read_columns(range(self.dialect.column_count))
            is_blank = _match_rows(all_columns, dict.fromkeys(all_columns, ""))
            dropped = dropped & np.append(is_blank, np.zeros(repaired_count, bool))
        if header and any(not header[index].isdecimal() for index in columns):
            dropped = dropped | _match_rows(columns, {index: header[index] for index in columns})
        if self.delimiter == WHITESPACE and (b"#" in self.text or b"%" in self.text):
            dropped = dropped | match_pattern(columns[0], "^[#%]+$")
        if not dropped.any():
            return columns
        return {index: column.filter(to_arrow(~dropped)) for index, column in columns.items()}

    def _find_row_line(self, columns: Mapping[int, pa.Array], row: int) -> int:
        return self._find_line({index: column[row].as_py() for index, column in columns.items()})

    def _find_line(self, values: Mapping[int, str], field_count: int | None = None) -> int:
        """Search for the first row with these values. Only errors need line numbers, so rows do not store them."""
        for record in tokenize_records(self.text, self.delimiter):
            fields = record.fields
            has_shape = len(fields) == field_count if field_count else record.width and len(fields) > max(values)
            if has_shape and all(fields[index] == value for index, value in values.items()):
                return self.stream.find_line(self.offset) + record.line
        return self.stream.find_line(self.offset)


def _match_rows(columns: Mapping[int, pa.Array], values: Mapping[int, str]) -> Bools:
    is_equal = np.ones(len(columns[0]), np.bool_)
    for index, value in values.items():
        column = columns[index]
        is_equal &= to_mask(pc.equal(column, to_string_scalar(value))) if value else get_string_lengths(column) == 0
        if not is_equal.any():
            break
    return is_equal
