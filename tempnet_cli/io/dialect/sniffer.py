"""Infer from a text file's first lines its delimiter, its header and the offset of its rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.dialect.candidate import SAMPLE_ROWS, Candidate, find_most_common
from tempnet_cli.io.dialect.decimal_mark import DecimalMark, infer_decimal_mark
from tempnet_cli.io.dialect.quoting import has_quoted_text
from tempnet_cli.io.dialect.tokenizer import Record
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.patterns import TIME_OF_DAY, WHITESPACE

DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", WHITESPACE: "spaces"}


class EmptyFileError(InputError):
    """The file has no header and no rows."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: tuple[str, ...] | None
    # The columns that hold data, and the fields of a usual row, with any empty ones at its end.
    column_count: int
    field_count: int
    body_offset: int
    decimal_marks: tuple[DecimalMark, ...]
    # Rows may have fields after the last named column, as JODIE's features do.
    has_extra_fields: bool
    has_quoted_text: bool


def sniff_dialect(head: bytes, name: str, options: TableOptions, known_names: Collection[str]) -> Dialect:
    """Infer the dialect from `head`, which is whole lines. `known_names` are column names that the caller expects."""
    lines = head.splitlines(keepends=True)
    declared = re.fullmatch(rb'"?sep=(.)"?[,;\t]*\s*', lines[0]) if lines else None
    first = 1 if declared else 0
    if re.match(rb"(?i)%+ ?MatrixMarket", head):  # The first line after the comments holds the size of the matrix.
        first = len(list(takewhile(lambda line: line.startswith(b"%") or not line.strip(), lines))) + 1
    given = _parse_delimiter(options.delimiter) or (declared[1].decode() if declared else None)
    candidates = {
        delimiter: Candidate(lines, first, delimiter, known_names)
        for delimiter in ([given] if given else DELIMITER_NAMES)
        if given or delimiter == WHITESPACE or delimiter.encode() in head
    }
    best = candidates[given] if given else _choose_candidate(candidates)
    header = None if options.header is False else best.known_header or best.find_unknown_header()
    if options.header and not header and best.rows:
        header = best.rows[0]
    body = [row for row in best.rows if not header or row.line >= header.next_line]
    if options.header is None and not header and best.has_position_header():
        body = body[1:]
    if not body and not header:
        raise EmptyFileError(f"{name}: the file is empty.")
    field_count = find_most_common([len(row.fields) for row in body]) if body else 0
    width = max((row.width for row in body if len(row.fields) == field_count), default=0)
    start = header.next_line if header else body[0].line
    column_names, has_extra_fields = _fit_header(header, body, width, best.delimiter) if header else (None, False)
    if column_names:
        if field_count < len(column_names) or (width > len(column_names) and not has_extra_fields):
            field_count = len(column_names)
        width = len(column_names)
    columns = [[row.fields[index] for row in body if index < len(row.fields)] for index in range(width)]
    marks = tuple(options.decimal_mark or infer_decimal_mark(values, best.delimiter) for values in columns)
    offset = sum(map(len, lines[:start]))
    is_quoted = has_quoted_text(b"".join(lines[header.line if header else start :][:SAMPLE_ROWS]), best.delimiter)
    return Dialect(best.delimiter, column_names, width, field_count, offset, marks, has_extra_fields, is_quoted)


def _choose_candidate(candidates: dict[str, Candidate]) -> Candidate:
    spaces = candidates[WHITESPACE]
    with_header = [candidate for candidate in candidates.values() if candidate.known_header]
    if with_header:
        return max(
            with_header,
            key=lambda candidate: (candidate.consistency > 0.5 and candidate.has_clean_split, candidate is not spaces),
        )
    for delimiter, candidate in candidates.items():
        if delimiter == "\t" and spaces.consistency >= candidate.consistency + (
            0 if candidate.has_empty_fields else 1e-9
        ):
            continue  # Runs of tabs and spaces, as in KONECT.
        if candidate.has_clean_split and candidate.consistency >= 0.5:
            return candidate
    return spaces


def _fit_header(header: Record, body: Sequence[Record], width: int, delimiter: str) -> tuple[tuple[str, ...], bool]:
    """Return the column names, and whether rows may have extra fields. Add a name that the header omits."""
    fields = header.fields[: max(header.width, width)]
    if width == header.width + 1 and delimiter == WHITESPACE and re.match(TIME_OF_DAY, body[0].fields[-1]):
        fields = [*fields, ""]  # The time of day, after its date.
    elif width == header.width + 1 and fields[0] and _has_row_numbers([row.fields[0] for row in body], delimiter):
        fields = ["", *fields[: header.width]]
    return tuple(fields), "feature" in fields[-1].lower()


def _has_row_numbers(values: Sequence[str], delimiter: str) -> bool:
    """Recognize the unnamed column of row numbers that R's write.table writes."""
    if not all(value.isascii() and value.isdecimal() for value in values):
        return False
    numbers = [int(value[:18]) for value in values]
    if delimiter in (WHITESPACE, "\t") or len(numbers) >= 20:
        return len(set(numbers)) == len(numbers)
    return numbers == list(range(1, len(numbers) + 1))


def _parse_delimiter(option: str | None) -> str | None:
    aliases = {
        "\\t": "\t",
        "tab": "\t",
        "space": WHITESPACE,
        "whitespace": WHITESPACE,
        "comma": ",",
        "semicolon": ";",
    }
    delimiter = aliases.get(option or "", option)
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n\0'):
        raise InputError(f"{format_option('delimiter', option)} must be one ASCII character, 'tab' or 'space'.")
    return delimiter
