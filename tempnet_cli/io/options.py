"""The options that override what the reader infers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tempnet_cli.core.option_values import parse_list


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None
    time_format: str | None = None
    time_unit: str | None = None
    decimal_mark: Literal["point", "comma"] | None = None
    skip_bad_rows: bool = False
    sheet: str | None = None
    filter: str | Sequence[str] = ()
    list_separator: str | None = None
    missing_ids: str | Sequence[str | int] | None = None

    def get_missing_ids(self) -> tuple[str, ...] | None:
        if self.missing_ids is None:
            return None
        return tuple(
            map(str, parse_list(self.missing_ids if isinstance(self.missing_ids, Sequence) else [self.missing_ids]))
        )


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(TableOptions):
    """Columns are given by name, or by position from 1. `a+b` selects an id or a time in two columns."""

    source: str | int | None = None
    target: str | int | None = None
    time: str | int | None = None
    weight: str | int | None = None
    end: str | int | None = None
    duration: str | int | None = None

    def get_selected_columns(self) -> dict[str, str]:
        given = {role: getattr(self, role) for role in ("source", "target", "time", "weight", "end", "duration")}
        return {role: str(column) for role, column in given.items() if column is not None}
