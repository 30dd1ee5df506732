"""Split the first lines of a file by one candidate delimiter, and find the header and the rows among them."""

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice, takewhile
from typing import TypeVar

from tempnet_cli.io import column_names
from tempnet_cli.io.dialect.tokenizer import Record, tokenize_records
from tempnet_cli.io.patterns import NUMBER, WHITESPACE, has_comment_marker, is_number_or_time, is_preamble_comment

Value = TypeVar("Value")

SAMPLE_ROWS = 50


class Candidate:
    def __init__(self, lines: Sequence[bytes], first: int, delimiter: str, known_names: Collection[str]) -> None:
        self.delimiter = delimiter
        self._known_names = {name.casefold() for name in known_names if not name.isdigit()}
        preamble = list(takewhile(lambda line: is_preamble_comment(line) or not line.strip(), lines[first:]))
        start = first + len(preamble)
        rows = self._tokenize(start, b"".join(lines[start : start + 20 * SAMPLE_ROWS]))
        unmarked = [row for row in rows if not has_comment_marker(row.fields[0])] or rows
        self._width = find_most_common([row.width for row in unmarked]) if rows else 0
        self._usual_shape = (
            find_most_common([_compute_shape(row) for row in unmarked if row.width == self._width]) if rows else ()
        )
        # A marked line is a row if it has a row's shape, since an id may start with # or %.
        above = [row for line in range(max(first, start - 20), start) for row in self._tokenize(line, lines[line])]
        self.rows = [row for row in above if self._is_marked_row(row)]
        self.rows += [row for row in rows if not has_comment_marker(row.fields[0]) or self._is_marked_row(row)]
        self.consistency = sum(row.width == self._width for row in unmarked) / max(len(unmarked), 1)
        self.has_clean_split = self._width >= 2 and not any(
            re.fullmatch(rf"{NUMBER}(?:[ \t]+{NUMBER})+", field) for row in unmarked[-1:] for field in row.fields[:5]
        )
        self.has_empty_fields = sum("" in row.fields[: row.width] for row in unmarked) > len(unmarked) / 2
        self.known_header = self._find_known_header([*above, *rows])

    def find_unknown_header(self) -> Record | None:
        """Return a row of text above rows that hold numbers or dates."""
        for row in self.rows if any(self._usual_shape) else ():
            if any(_compute_shape(row)):
                break
            if row.width in (self._width, self._width - 1) and row.width > 1:
                following = [later for later in self.rows if later.line > row.line][:1]
                if following and any(_compute_shape(following[0])):
                    return row
        return None

    def has_position_header(self) -> bool:
        """Return whether the first row is the 0, 1, 2 that pandas writes for unnamed columns, above rows unlike it."""
        if len(self.rows) < 2 or self.rows[0].fields != [str(index) for index in range(self._width)]:
            return False
        columns = zip(*(row.fields for row in self.rows[1:]), strict=False)
        return any(not any(re.fullmatch(r"\d{1,8}(\.\d+)?", field) for field in column) for column in columns)

    def _tokenize(self, start: int, block: bytes) -> list[Record]:
        rows = (row for row in tokenize_records(block, self.delimiter) if row.width)
        return [Record(start + row.line, start + row.next_line, row.fields) for row in islice(rows, SAMPLE_ROWS)]

    def _is_marked_row(self, row: Record) -> bool:
        if self.delimiter == WHITESPACE and not row.fields[0].strip("#%"):
            return False
        is_comment = not any(self._usual_shape) and is_preamble_comment(row.fields[0].encode())
        return row.width == self._width > 1 and _compute_shape(row)[1:] == self._usual_shape[1:] and not is_comment

    def _find_known_header(self, rows: Sequence[Record]) -> Record | None:
        for row in rows:
            if is_number_or_time(row.fields[0]) and not has_comment_marker(row.fields[0]):
                continue
            fields = [row.fields[0].lstrip("#% \t"), *row.fields[1:]]
            is_marked = fields[0] != row.fields[0]
            header = Record(row.line, row.next_line, fields[1:] if is_marked and not fields[0] else fields)
            if self._is_header(header) and (not is_marked or header.width == self._width):
                return None if self._has_data_above(row) else header
        return None

    def _is_header(self, row: Record) -> bool:
        values = [field for field in row.fields[:12] if is_number_or_time(field)]
        if len(values) == 0 and row.width >= min(self._width, 3):
            known_count = sum(field.casefold() in self._known_names for field in row.fields)
            if column_names.count_known_names(row.fields[:100]) + known_count >= 2:
                return not self._is_link(row)
        if self._has_endpoint_names(row):
            return True
        # A table with a column per node has ids, often numbers, for names.
        has_header_shape = row.width >= max(self._width - 1, 1) and all(re.fullmatch(NUMBER, value) for value in values)
        return has_header_shape and row.fields[0].casefold() in self._known_names and not self._is_link(row)

    def _has_endpoint_names(self, row: Record) -> bool:
        """Recognize `source,target,2020`: endpoint names that no other row has as ids, beside a numeric name."""
        pair = [row.fields[index] for index in next(iter(column_names.find_named_pairs(row.fields[:12])), ())]
        others = {field for other in self.rows if other.fields != row.fields for field in other.fields}
        is_unique_name = all(len(word) > 1 and word not in others for word in pair)
        return bool(pair) and is_unique_name and row.width == self._width and self.rows[:1] == [row]

    def _is_link(self, row: Record) -> bool:
        """Return whether `u v` or `user1 user2` is a link: the file is all text, and other rows have similar ids."""
        words = row.fields[: row.width]
        if any(self._usual_shape) or (
            column_names.find_named_pairs(words) and all(len(word) > 2 and word.isalpha() for word in words)
        ):
            return False
        stems = {word.rstrip(string.digits) for word in words}
        others = (other for other in self.rows if other.fields != row.fields)
        return "a" in words or any(field.rstrip(string.digits) in stems for other in others for field in other.fields)

    def _has_data_above(self, header: Record) -> bool:
        """Return whether data rows precede `header`. Title lines are few, and share no ids with the rows below."""
        above = [row for row in self.rows if row.line < header.line and _compute_shape(row) == self._usual_shape]
        below = {field for row in self.rows if row.line > header.line for field in row.fields}
        return len(above) > 3 or any(len(below.intersection(row.fields[: row.width])) >= 2 for row in above)


def _compute_shape(row: Record) -> tuple[bool, ...]:
    """Return, for each leading field, whether it is a number or a time."""
    return tuple(map(is_number_or_time, row.fields[: min(row.width, 12)]))


def find_most_common(values: Sequence[Value]) -> Value:
    """Return the mode. A tie goes to the value nearest the end, away from any title."""
    return Counter(reversed(values)).most_common(1)[0][0]
