"""The text patterns and size limits that several stages of the reader share."""

import re

MAX_LINE_BYTES = 16_000_000
BLANKS = " \t\u00a0\ufeff"
# As a delimiter, a space stands for any run of spaces and tabs.
WHITESPACE = " "
COMMENT_MARKERS = ("#", "%")
# How pandas prints a missing value, and how the tokenizer rewrites one.
MISSING_VALUE = "<NA>"

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
# The digits before the first thousands separator.
LEADING_GROUP = r"^[+-]?[1-9]\d{0,2}"
CLOCK = r"(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|[+-]\d\d:?\d\d)?$"
FALSE, TRUE = r"(?i)^(false|f|0(\.0+)?|no)$", r"(?i)^(true|t|1(\.0+)?|yes)$"
TIME_OF_DAY = r"^\d\d?:\d\d"

_NUMBER_OR_TIME = re.compile(
    rf"{NUMBER}|\d{{4}}-[01]\d|\d{{8}}T\d\d.*|.*(?:\d[-/.]\w+[-/.]\d|\d:\d\d|\d\w*,? [A-Za-z]*,? ?\d{{4}}).*"
)
_PREAMBLE_COMMENT = re.compile(rb"[#%]+(?:[ \r\n]|$)|%%|##|#[-=*]{2}")


def is_number_or_time(field: str) -> bool:
    """Return whether `field` is a number or contains a date or time, and so is not a column name."""
    return field.isdecimal() or _NUMBER_OR_TIME.fullmatch(field[:60]) is not None


def has_comment_marker(field: str) -> bool:
    """Return whether `field` starts like a comment. It may still be an id, such as `#tag`."""
    return field.startswith(COMMENT_MARKERS)


def is_preamble_comment(line: bytes) -> bool:
    """Return whether a line above the first row is a comment: its marker is followed by a space or is repeated."""
    return _PREAMBLE_COMMENT.match(line) is not None


def is_body_comment(first_field: str, field_count: int) -> bool:
    """Return whether a line between rows, whose `field_count` differs from theirs, is a comment."""
    return has_comment_marker(first_field) and (first_field[1:2] in " #%" or field_count == 1)


def count_lines(block: bytes) -> int:
    return block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
