"""Distinguish quoted line breaks from an unclosed quote, which would merge the rows after it into one field."""

import re

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import build_string_array, match_pattern
from tempnet_cli.io.patterns import MISSING_VALUE, is_number_or_time

_MISSING_VALUES = ("NA", "NULL", "\\N")
_QUOTED_TEXT = r'(?:[^"]|"")*'


def _build_row_patterns(delimiter: str) -> tuple[str, str]:
    """Return the patterns for a complete row, and for the fields before the last."""
    separator = f"\\x{ord(delimiter):02x}"
    unquoted = rf'[^"{separator}\r\n][^{separator}\r\n]*'
    field = rf'(?:"{_QUOTED_TEXT}" *|"(?:[^"\r\n]|"")*"{unquoted}|{unquoted}|)'
    leading = f"(?:{field}{separator})*"
    return rf"{leading}{field}[\r\n]", leading


def _is_full_match(block: bytes, pattern: str) -> bool:
    column = build_string_array(np.array([0, len(block)]), block).view(pa.large_binary())
    return bool(match_pattern(column, rf"\A(?:{pattern})\z")[0])


def has_complete_rows(block: bytes, delimiter: str) -> bool:
    row, _ = _build_row_patterns(delimiter)
    return _is_full_match(block, f"(?:{row})*")


def is_open_at_end(block: bytes, delimiter: str) -> bool:
    row, leading = _build_row_patterns(delimiter)
    return _is_full_match(block, f'(?:{row})*{leading}"{_QUOTED_TEXT}')


def find_first_incomplete_row(block: bytes, delimiter: str) -> int:
    """Return the offset of the first row with an unclosed quote."""
    row, _ = _build_row_patterns(delimiter)
    pattern = re.compile(row.replace(')*"', ')*+"').replace(']|"")', ']++|"")').encode())
    offset = 0
    while match := pattern.match(block, offset):
        offset = match.end()
    return offset


def has_quoted_text(lines: bytes, delimiter: str) -> bool:
    """Return whether all text is quoted and other values are not, as R writes them."""
    if b'"' not in lines:
        return False
    unquoted = re.sub(r'"[^"]*"', "", lines.decode(errors="replace"))
    fields = {field.strip() for field in re.split(f"[{re.escape(delimiter)}\r\n]", unquoted)} - {""}
    return bool(fields) and all(map(is_number_or_time, fields - {*_MISSING_VALUES, "TRUE", "FALSE", "Inf", "NaN"}))


def mark_missing_values(block: bytes, delimiter: str) -> bytes:
    """Replace each unquoted NA, NULL or \\N field by `MISSING_VALUE`."""
    separator, tokens = re.escape(delimiter).encode(), "|".join(map(re.escape, _MISSING_VALUES)).encode()
    if not any(token.encode() in block for token in _MISSING_VALUES):
        return block
    parts = block.split(b'"')
    # The even parts are outside quotes.
    pattern = rb"(?<![^%s\r\n])(?:%s)(?=[%s\r\n])" % (separator, tokens, separator)
    parts[::2] = re.sub(pattern, MISSING_VALUE.encode(), b'"'.join(parts[::2])).split(b'"')
    return b'"'.join(parts)


def strip_spaces_before_quotes(block: bytes, delimiter: str) -> bytes:
    """Remove spaces before opening quotes, after which Arrow would take the quotes for text."""
    if b' "' not in block:
        return block
    separator = re.escape(delimiter).encode()
    return re.sub(rb'(?<![^%s\r\n]) *("(?:[^"]++|"")*+")' % separator, rb"\1", block)
