"""The interface of every table format: metadata, and raw batches of columns selected by index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import get_string_bytes
from tempnet_cli.io.dialect.decimal_mark import DecimalMark
from tempnet_cli.io.patterns import BLANKS


@dataclass(frozen=True)
class Declarations:
    """What a file states about its own content."""

    # The columns are source, target, weight and time, in that order.
    has_standard_columns: bool = False
    is_bipartite: bool = False
    # None if the file does not say.
    is_directed: bool | None = None
    # What the third standard column holds: weights, ratings, or +1 and -1 for a link that is added or removed.
    weight_type: Literal["weights", "ratings", "changes"] = "weights"
    row_count: int | None = None
    # Text is quoted, so a quoted "NA" is an id and a bare NA is a missing value.
    has_quoted_text: bool = False


@dataclass(frozen=True)
class TableInfo:
    name: str
    # The format, as the summary shows it.
    layout: str
    header: tuple[str, ...] | None
    column_count: int
    nbytes: int
    declarations: Declarations = Declarations()
    # One per column, or none if the format has typed numbers.
    decimal_marks: tuple[DecimalMark, ...] = ()
    # What a position in an error message counts.
    position_unit: str = "row"
    # The columns that the caller passed in memory as numbers.
    numeric_columns: frozenset[int] = frozenset()
    # Why a column cannot be an id, a time or a weight, by its index.
    column_errors: Mapping[int, str] = field(default_factory=dict)

    def get_column_name(self, index: int) -> str:
        """Return the column's name, or else its position from 1."""
        return self.header[index] if self.header and self.header[index] else str(index + 1)

    def format_column(self, index: int) -> str:
        return repr(self.header[index]) if self.header and self.header[index] else str(index + 1)

    def describe_columns(self) -> str:
        if not self.header:
            return f"{self.column_count} {'two-mode ' * self.declarations.is_bipartite}columns and no header"
        names = ", ".join(self.format_column(index) for index in range(min(self.column_count, 12)))
        return f"the columns {names}{', ...' * (self.column_count > 12)}"


@dataclass(frozen=True)
class MalformedRows:
    """Rows that could not be split into the table's columns."""

    count: int
    # Of the first such row.
    cause: str
    find_position: Callable[[], int]


@dataclass(frozen=True)
class RawBatch:
    columns: Mapping[int, pa.Array]
    # From a row of this batch to its line or row in the table, counted from 1. Slow: for error messages only.
    find_position: Callable[[int], int]
    # The bytes of input that this batch consumed.
    nbytes: int
    malformed: MalformedRows | None = None

    @property
    def row_count(self) -> int:
        return len(next(iter(self.columns.values())))


@dataclass(frozen=True)
class TableSlice:
    """The part of a table that one task reads: a range of bytes or of row groups."""

    start: int = 0
    stop: int | None = None


class Table(Protocol):
    @property
    def info(self) -> TableInfo: ...

    def split(self, slice_count: int) -> list[TableSlice]:
        """Return up to `slice_count` slices that can be read independently."""

    def read_raw_batches(self, table_slice: TableSlice, indices: Sequence[int], batch_bytes: int) -> Iterator[RawBatch]:
        """Yield at least the columns at `indices`."""


def trim_blanks(column: pa.Array) -> pa.Array:
    data = get_string_bytes(column).view(np.int8)  # Non-ASCII bytes are negative.
    return pc.utf8_trim(column, BLANKS) if data.size and data.min() <= 32 else column
