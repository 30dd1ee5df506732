"""Read a table as typed batches. This is the only module that reports or skips bad rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import match_pattern, to_arrow, to_mask, to_string_array, to_string_scalar
from tempnet_cli.core.array_types import Bools, Floats
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.batches.id_lists import expand_id_lists
from tempnet_cli.io.batches.ids import parse_ids, restore_integers
from tempnet_cli.io.batches.numbers import parse_amounts
from tempnet_cli.io.batches.times import find_open_ends, parse_end_time_of_day, parse_lengths, parse_times
from tempnet_cli.io.batches.violations import Violation
from tempnet_cli.io.column_names import find_unit
from tempnet_cli.io.dialect.decimal_mark import DecimalMark
from tempnet_cli.io.patterns import FALSE, TRUE
from tempnet_cli.io.schema.schema import Columns, Schema, TimeLayout
from tempnet_cli.io.schema.time_format import join_time_parts, select_layout
from tempnet_cli.io.tables.base import RawBatch, Table, TableInfo, TableSlice
from tempnet_cli.times.decimal_times import DecimalTimes

MAX_COUNTED_BAD_ROWS = 10_000
_MISSING_ID_HINT = f"To drop the rows without an id, pass {format_option('missing_ids', 'NA')}."
_SKIP_HINT = f"Correct the row, or drop such rows with {format_option('skip_bad_rows', True)}."
# For each boolean role: the patterns of false and of true, and their description.
_FLAG_VALUES = {
    "significant": (FALSE, TRUE, "true or false"),
    "side": ("^source$", "^target$", "source or target"),
}


@dataclass(frozen=True)
class TypedBatch:
    """The valid rows of a batch. Each dictionary has the roles that the schema has."""

    # "source", "target" and "node", as text.
    ids: dict[str, pa.Array]
    # "time" and "end".
    times: dict[str, DecimalTimes]
    # "weight" and "activity", with the shape (columns, rows).
    amounts: dict[str, Floats]
    # "significant"; "side", which is true for a target; and with an end, "is_open".
    flags: dict[str, Bools]
    # The time as the table spells it.
    time_labels: pa.Array | None
    row_count: int
    # The raw values of every column, if they were requested.
    columns: Mapping[int, pa.Array]
    # The number of rows that were "read", and of those dropped as "bad_rows", "missing_id" or "not_selected".
    row_counts: Counter[str] = field(default_factory=Counter)

    def select_rows(self, keep: Bools) -> "TypedBatch":
        return TypedBatch(
            {role: ids.filter(to_arrow(keep)) for role, ids in self.ids.items()},
            {role: times[keep] for role, times in self.times.items()},
            {role: amounts[:, keep] for role, amounts in self.amounts.items()},
            {role: flags[keep] for role, flags in self.flags.items()},
            None if self.time_labels is None else self.time_labels.filter(to_arrow(keep)),
            int(np.count_nonzero(keep)),
            {index: column.filter(to_arrow(keep)) for index, column in self.columns.items()},
        )


class BadRowsError(InputError):
    """Invalid rows: the message for the first one, and their number."""

    def __init__(self, first_message: str, row_count: int) -> None:
        count = (
            f"At least {MAX_COUNTED_BAD_ROWS:,}" if row_count >= MAX_COUNTED_BAD_ROWS else f"In total, {row_count:,}"
        )
        cause, line_break, choices = first_message.partition("\n")
        super().__init__(f"{cause} {count} {'row is' if row_count == 1 else 'rows are'} invalid.{line_break}{choices}")
        self.first_message, self.row_count = first_message, row_count

    def __reduce__(self) -> tuple[type["BadRowsError"], tuple[str, int]]:
        return BadRowsError, (self.first_message, self.row_count)


def read_batches(
    table: Table, schema: Schema, table_slice: TableSlice, batch_bytes: int, *, keeps_columns: bool = False
) -> Iterator[TypedBatch]:
    """Yield the valid rows of a slice. Unless `schema.skips_bad_rows`, count the bad rows and raise `BadRowsError`."""
    first_message, bad_count = "", 0
    indices = range(table.info.column_count) if keeps_columns else schema.used_columns
    try:
        for raw in table.read_raw_batches(table_slice, indices, batch_bytes):
            expanded, empty_list_count = expand_id_lists(raw, schema)
            parser = _BatchParser(expanded, schema, table.info)
            batch = parser.parse(keeps_columns)
            if first_message or parser.has_error():
                first_message = first_message or parser.format_first_error()
                if (bad_count := bad_count + batch.row_counts["bad_rows"]) >= MAX_COUNTED_BAD_ROWS:
                    break
                continue
            batch.row_counts["missing_id"] += empty_list_count
            batch.row_counts["read"] = raw.row_count + (raw.malformed.count if raw.malformed else 0)
            yield batch
    except InputError:
        if not first_message:  # Otherwise the earlier error is the one to report.
            raise
    if first_message:
        raise BadRowsError(first_message, bad_count)


def build_no_rows_error(name: str, skipped_count: int = 0) -> InputError:
    return InputError(f"{name}: there is a header but no {'valid ' * bool(skipped_count)}rows.")


class _BatchParser:
    """Runs the column parsers on one raw batch, and collects their violations."""

    def __init__(self, raw: RawBatch, schema: Schema, info: TableInfo) -> None:
        self._raw, self._schema, self._info = raw, schema, info
        # Each with its column's index and raw values.
        self._violations: list[tuple[Violation, int, pa.Array]] = []
        # The rows that are dropped on request, whose other values are not checked.
        self._is_dropped = np.zeros(raw.row_count, np.bool_)
        self._row_counts: Counter[str] = Counter()

    def parse(self, keeps_columns: bool) -> TypedBatch:
        raw, schema, roles = self._raw, self._schema, self._schema.roles
        for index, values in zip(schema.condition, schema.condition_values, strict=True):
            is_selected = pc.is_in(raw.columns[index].cast(pa.string()), to_string_array(values))
            self._drop_rows(~to_mask(is_selected), "not_selected")
        ids: dict[str, pa.Array] = {
            role: self._parse_ids(role) for role in ("source", "target", "node") if role in roles
        }
        flags = {role: self._parse_flags(role, roles[role][0]) for role in _FLAG_VALUES if role in roles}
        times, labels = {}, None
        if schema.time:
            times["time"], labels = self._parse_times(schema.time, schema.time_layout)
        if schema.end or schema.duration:
            times["end"], flags["is_open"] = self._parse_ends(times["time"])
        amounts: dict[str, Floats] = {
            role: np.array([self._parse_amounts(index) for index in roles[role]])
            for role in ("weight", "activity")
            if role in roles
        }
        for violation, _, _ in self._violations:
            violation.invalid_mask[self._is_dropped] = False
        self._violations = [item for item in self._violations if item[0].invalid_mask.any()]
        for violation, _, _ in self._violations:
            self._drop_rows(violation.invalid_mask, "bad_rows")
        self._row_counts["bad_rows"] += raw.malformed.count if raw.malformed else 0
        batch = TypedBatch(ids, times, amounts, flags, labels, raw.row_count, raw.columns if keeps_columns else {})
        batch = batch.select_rows(~self._is_dropped) if self._is_dropped.any() else batch
        return replace(batch, row_counts=self._row_counts)

    def has_error(self) -> bool:
        if self._schema.skips_bad_rows:
            return any(not violation.is_skippable for violation, _, _ in self._violations)
        return bool(self._violations or self._raw.malformed)

    def format_first_error(self) -> str:
        errors, skips_bad_rows = [], self._schema.skips_bad_rows
        if self._raw.malformed and not skips_bad_rows:
            errors.append((self._raw.malformed.find_position(), f": {self._raw.malformed.cause}. {_SKIP_HINT}"))
        if fatal := [item for item in self._violations if not (skips_bad_rows and item[0].is_skippable)]:
            violation, index, column = min(fatal, key=lambda item: int(item[0].invalid_mask.argmax()))
            row = int(violation.invalid_mask.argmax())
            value = column[row : row + 1].cast(pa.string())[0].as_py() or ""
            cause = violation.cause.format(repr(value if len(value) < 60 else value[:57] + "..."))
            hint = f"{violation.hint} {_SKIP_HINT * violation.is_skippable}".strip(" ")
            errors.append(
                (self._raw.find_position(row), f", column {self._info.format_column(index)}: {cause}. {hint}")
            )
        position, message = min(errors)
        return f"{self._info.name}, {self._info.position_unit} {position}{message}"

    def _parse_ids(self, role: str) -> pa.Array:
        schema, parts = self._schema, []
        for index in schema.roles[role]:
            ids, is_missing = parse_ids(self._raw.columns[index])
            ids = restore_integers(ids) if role in schema.integer_roles or len(schema.roles[role]) > 1 else ids
            if schema.missing_ids is not None:
                is_declared = to_mask(pc.is_in(ids, to_string_array(schema.missing_ids)))
                self._drop_rows(is_missing | is_declared, "missing_id")
            self._record([Violation(is_missing, "the id is missing", _MISSING_ID_HINT)], index, ids)
            parts.append(ids)
        return pc.binary_join_element_wise(*parts, to_string_scalar("+")) if parts[1:] else parts[0]

    def _parse_times(
        self, columns: Columns, layout: TimeLayout, is_open: Bools | None = None
    ) -> tuple[DecimalTimes, pa.Array]:
        """Return the times, and their labels."""
        parts = [self._raw.columns[index] for index in columns]
        times, violations = parse_times(parts, layout, self._schema, list(map(self._get_decimal_mark, columns)))
        labels = join_time_parts(parts, select_layout(layout, len(parts), " "))
        self._record(violations, columns[0], labels, is_open)
        return times, labels

    def _parse_ends(self, start: DecimalTimes) -> tuple[DecimalTimes, Bools]:
        """Return the ends, and a mask of the open ones, which are set to their start."""
        schema, hint = self._schema, ""
        index = (schema.duration or schema.end)[0]
        column = self._raw.columns[index]
        is_open = find_open_ends(column)
        if schema.duration:
            unit = find_unit(self._info.get_column_name(index))
            lengths, violations = parse_lengths(column, unit, schema, self._get_decimal_mark(index))
            end = start + lengths
        elif schema.is_end_time_of_day:
            end, violations = parse_end_time_of_day(column, start)
        else:
            (end, column), violations = self._parse_times(schema.end, schema.end_layout, is_open), []
            hint = f"If the column holds lengths, pass it to {format_option('duration')} instead."
        cause = "{} is negative" if schema.duration else "{} is before the row's start"
        self._record([*violations, Violation(end.is_before(start), cause, hint)], index, column, is_open)
        return (end.replace_rows(is_open, start) if is_open.any() else end), is_open

    def _parse_amounts(self, index: int) -> Floats:
        schema, column = self._schema, self._raw.columns[index]
        if schema.has_boolean_weights and pa.types.is_string(column.type):
            column = pc.replace_substring_regex(pc.replace_substring_regex(column, FALSE, "0"), TRUE, "1")
        is_wide = bool(schema.activity and not schema.node)
        amounts, violations = parse_amounts(
            column, self._get_decimal_mark(index), allows_negative=schema.allows_negative, is_blank_zero=is_wide
        )
        if not schema.checks_weights:
            return np.where(np.abs(amounts) < 1e150, amounts, 1.0)
        self._record(violations, index, column)
        return amounts

    def _parse_flags(self, role: str, index: int) -> Bools:
        column = self._raw.columns[index].cast(pa.string())
        false_pattern, true_pattern, description = _FLAG_VALUES[role]
        flags = match_pattern(column, true_pattern)
        is_invalid = ~flags & ~match_pattern(column, false_pattern)
        self._record([Violation(is_invalid, f"{{}} is not {description}")], index, column)
        return flags

    def _get_decimal_mark(self, index: int) -> DecimalMark:
        return self._info.decimal_marks[index] if index < len(self._info.decimal_marks) else "assumed point"

    def _drop_rows(self, mask: Bools, reason: str) -> None:
        self._row_counts[reason] += int(np.count_nonzero(mask & ~self._is_dropped))
        self._is_dropped |= mask

    def _record(
        self, violations: list[Violation], index: int, column: pa.Array, is_exempt: Bools | None = None
    ) -> None:
        for violation in violations:
            if violation.invalid_mask.any():
                mask = violation.invalid_mask & (True if is_exempt is None else ~is_exempt)
                self._violations.append((replace(violation, invalid_mask=mask), index, column))
