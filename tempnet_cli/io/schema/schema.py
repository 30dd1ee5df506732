"""The result of schema inference: the role of each column, and how to parse its values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tempnet_cli.core.errors import InputError
from tempnet_cli.io import column_names
from tempnet_cli.io.tables.base import TableInfo
from tempnet_cli.times.format import TimeFormat

# Column indices: none if the role is absent, and several if one value is spread over several columns.
Columns = tuple[int, ...]
_ROLES = (
    "source",
    "target",
    "node",
    "time",
    "end",
    "duration",
    "weight",
    "activity",
    "significant",
    "side",
    "condition",
)


@dataclass(frozen=True)
class TimeLayout:
    """How the columns of one time combine. Integers are positions among those columns."""

    # Columns and literal text, concatenated and then parsed.
    template: tuple[int | str, ...] = (0,)
    # Numeric columns that are added to the result, each with its unit, or None for the unit of the times.
    offsets: tuple[tuple[int, str | None], ...] = ()
    # The summary's key for each column, if each has one of its own.
    part_names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Schema:
    source: Columns = ()
    target: Columns = ()
    node: Columns = ()
    time: Columns = ()
    end: Columns = ()
    duration: Columns = ()
    weight: Columns = ()
    # Separate values: one column per node in a wide table, or the outgoing and the incoming activity.
    activity: Columns = ()
    significant: Columns = ()
    side: Columns = ()
    # Only the rows with one of its `condition_values` in each of these columns are read.
    condition: Columns = ()
    condition_values: tuple[tuple[str, ...], ...] = ()

    time_layout: TimeLayout = TimeLayout()
    end_layout: TimeLayout = TimeLayout()
    # The end is the next occurrence of a time of day, from the start on.
    is_end_time_of_day: bool = False
    # The unit of a number without one of its own, and the seconds in one unit of a parsed time.
    default_unit: str = "s"
    seconds_per_unit: Fraction = Fraction(1)
    # None if no ids were declared missing, so that an empty id is an error.
    missing_ids: tuple[str, ...] | None = None
    list_separator: str | None = None
    # The id roles in which 12.0 and 1e+05 are read as integers.
    integer_roles: frozenset[str] = frozenset()
    # False if the weights only identify the rows of weight 0, so that any value is valid.
    checks_weights: bool = True
    time_format: TimeFormat = TimeFormat()  # noqa: RUF009
    is_bipartite: bool = False
    allows_negative: bool = False
    # The weights may be spelled true and false.
    has_boolean_weights: bool = False
    skips_bad_rows: bool = False

    @property
    def roles(self) -> dict[str, Columns]:
        return {role: columns for role in _ROLES if (columns := getattr(self, role))}

    @property
    def used_columns(self) -> list[int]:
        return sorted({index for columns in self.roles.values() for index in columns})

    def assign(self, **roles: Any) -> "Schema":
        """Return a copy in which each of `roles` is the given column index, or tuple of indices."""
        changes: dict[str, Any] = {role: (value,) if isinstance(value, int) else value for role, value in roles.items()}
        return replace(self, **changes)

    def add_condition(self, column: Columns, values: tuple[str, ...]) -> "Schema":
        return replace(self, condition=self.condition + column, condition_values=(*self.condition_values, values))

    def map_columns(self, map_index: Callable[[int], int]) -> "Schema":
        return self.assign(**{role: tuple(map(map_index, columns)) for role, columns in self.roles.items()})

    def find_free_columns(self, header: Sequence[str]) -> list[int]:
        """Return the columns that have no role and are not row numbers."""
        used = set(self.used_columns)
        return [index for index, name in enumerate(header) if index not in used and not column_names.is_index(name)]

    def mask_used_names(self, header: Sequence[str]) -> list[str]:
        used = set(self.used_columns)
        return ["" if index in used else name for index, name in enumerate(header)]


def align_schema(schema: Schema, first: TableInfo, other: TableInfo) -> Schema:
    """Translate `schema`, which was inferred for the table `first`, to the column order of `other`."""
    if first.header and other.header:
        names, other_names = ([name.casefold() for name in header] for header in (first.header, other.header))
        if names == other_names:
            return schema
        has_weights = {bool(column_names.find_columns(header, "weight")) for header in (names, other_names)}
        if len(has_weights) == 1 and all(other_names.count(names[index]) == 1 for index in schema.used_columns):
            return schema.map_columns(lambda index: other_names.index(names[index]))
    elif not first.header and not other.header and first.describe_columns() == other.describe_columns():
        return schema
    raise build_disagreement_error(first.name, first.describe_columns(), other.name, other.describe_columns())


def build_disagreement_error(first: str, first_content: str, other: str, other_content: str) -> InputError:
    return InputError(
        f"the files' columns disagree: {first} has {first_content}, and {other} has {other_content}. "
        "Pass only files of one layout."
    )
