"""The error for a table that has more than one reading, or none."""

from collections.abc import Iterable, Mapping

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.schema.schema import Columns
from tempnet_cli.io.tables.base import TableInfo
from tempnet_cli.io.tables.sample import TableSample

# The options that select one reading. A tuple is a list of column indices.
Alternative = Mapping[str, Columns | str | bool]
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARACTERS, _SHOWN_ALTERNATIVES = 3, 10, 24, 8


def build_ambiguity_error(sample: TableSample, cause: str, alternatives: Iterable[Alternative] = ()) -> InputError:
    """Show `cause`, the first rows, and a line for each alternative, which the command line completes to a command."""
    info = sample.info
    columns = [
        [info.get_column_name(index), *sample.get_text(index)[:_SHOWN_ROWS].to_pylist()]
        for index in range(min(info.column_count, _SHOWN_COLUMNS))
    ]
    columns = [[" ".join(value.split())[:_SHOWN_CHARACTERS] for value in column] for column in columns]
    padded = [[value.ljust(max(map(len, column))) for value in column] for column in columns]
    rows = "".join(f"\n    {'  '.join(row).rstrip()}" for row in zip(*padded, strict=True))
    lines = list(dict.fromkeys(_format_alternative(info, alternative) for alternative in alternatives))
    choices = "\nChoose the reading that applies:" + "".join(lines[:_SHOWN_ALTERNATIVES]) if lines else ""
    return InputError(f"{info.name}: {cause}\nThe columns start:{rows}{choices}")


def format_selection(info: TableInfo, columns: Columns) -> str:
    """Return the option value that selects `columns`."""
    names = [info.get_column_name(index) for index in columns]
    is_unique = [(info.header or ()).count(name) == 1 for name in names]
    return "+".join(
        name if unique else str(index + 1) for index, name, unique in zip(columns, names, is_unique, strict=True)
    )


def _format_alternative(info: TableInfo, alternative: Alternative) -> str:
    values = {
        name: format_selection(info, value) if isinstance(value, tuple) else value
        for name, value in alternative.items()
    }
    return "\n  ... " + " ".join(format_option(name, value) for name, value in values.items())
