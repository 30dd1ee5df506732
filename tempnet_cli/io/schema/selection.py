"""Resolve the columns that options select."""

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.options import ColumnOptions
from tempnet_cli.io.schema.schema import Columns, Schema
from tempnet_cli.io.tables.base import TableInfo

_COMPOSITE_ROLES = ("source", "target", "time", "end")


def select_given_columns(info: TableInfo, options: ColumnOptions) -> Schema:
    schema = Schema()
    for role, choice in options.get_selected_columns().items():
        columns = _find_columns(info, role, choice)
        for other_role, other_columns in schema.roles.items():
            if set(columns) == set(other_columns):
                raise InputError(
                    f"{info.name}: {format_option(other_role)} and {format_option(role)} both select column "
                    f"{info.format_column(columns[0])}. Pass a different column to one of them."
                )
        schema = schema.assign(**{role: columns})
    if schema.end and schema.duration:
        raise InputError(
            f"{format_option('end')} and {format_option('duration')} cannot be combined. Pass one of them."
        )
    if schema.end and column_names.find_columns([info.get_column_name(schema.end[0])], "duration"):
        raise InputError(
            f"{info.name}: {format_option('end', options.end)} selects a column of lengths, not of end times. "
            f"Pass {format_option('duration', options.end)} instead."
        )
    for condition in [options.filter] if isinstance(options.filter, str) else options.filter:
        choice, separator, values = condition.partition("=")
        if not separator:
            raise InputError(f"{format_option('filter', condition)} must have the form COLUMN=VALUE.")
        schema = schema.add_condition(_find_columns(info, "filter", choice), (values, *values.split(",")))
    return schema


def build_duplicate_name_error(info: TableInfo, option: str, name: str) -> InputError:
    return InputError(f"{info.name}: two columns are named {name!r}. Pass a position to {format_option(option)}.")


def _find_columns(info: TableInfo, option: str, choice: str) -> Columns:
    """Find the column `choice`, or else each of the columns that it joins with `+`."""
    for parts in ([choice], choice.split("+"))[: 1 + (option in _COMPOSITE_ROLES)]:
        columns = tuple(index for part in parts if (index := _find_column(info, option, part)) is not None)
        if len(columns) == len(parts):
            return columns
    raise InputError(
        f"{info.name}: {format_option(option, choice)} matches no column. The file has {info.describe_columns()}."
    )


def _find_column(info: TableInfo, option: str, choice: str) -> int | None:
    for normalize in (str, str.casefold):
        matches = [index for index, name in enumerate(info.header or ()) if normalize(name) == normalize(choice)]
        if len(matches) > 1:
            raise build_duplicate_name_error(info, option, choice)
        if matches:
            return matches[0]
    return int(choice) - 1 if choice.isdecimal() and 1 <= int(choice) <= info.column_count else None
