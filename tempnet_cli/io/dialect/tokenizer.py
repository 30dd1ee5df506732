"""Tokenize delimited text row by row: for the first lines of a file, and for irregular lines."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tempnet_cli.io.patterns import BLANKS, MAX_LINE_BYTES, WHITESPACE

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))


class Record(NamedTuple):
    """A row, from line `line` (counted from 0) to just before `next_line`."""

    line: int
    next_line: int
    fields: list[str]

    @property
    def width(self) -> int:
        """The number of fields, without empty ones at the end."""
        width = len(self.fields)
        while width and not self.fields[width - 1]:
            width -= 1
        return width


def tokenize_records(block: bytes, delimiter: str) -> Iterator[Record]:
    if delimiter == WHITESPACE:
        block = collapse_whitespace(block)
    lines = io.StringIO(block.decode(errors="replace"), newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 0
    for fields in reader:
        yield Record(line, reader.line_num, [field.strip(BLANKS) for field in fields])
        line = reader.line_num


def collapse_whitespace(block: bytes) -> bytes:
    """Leave one space between fields and none at the ends of lines. Quoted text is unchanged."""
    data = np.frombuffer(block, np.uint8)
    is_control = data <= 32
    if b"\t" not in block and not block.startswith(b" ") and not (is_control[1:] & is_control[:-1]).any():
        return block
    is_blank = (data == 32) | (data == 9)
    if b'"' in block:
        is_blank &= ~np.logical_xor.accumulate(data == 34)
    is_line_end = (data == 10) | (data == 13)
    keep = ~(is_blank & np.append((is_blank | is_line_end)[1:], True))
    data, is_blank, is_line_end = np.where(is_blank, np.uint8(32), data)[keep], is_blank[keep], is_line_end[keep]
    return bytes(data[~(is_blank & np.append(True, is_line_end)[:-1])])
