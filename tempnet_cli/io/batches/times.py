"""Parse columns of times and durations in a given format."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import get_string_bytes, get_string_lengths, match_pattern, to_mask, to_string_scalar
from tempnet_cli.core.array_types import Bools
from tempnet_cli.core.errors import format_option
from tempnet_cli.io.batches.numbers import strip_thousands_separators
from tempnet_cli.io.batches.violations import Violation
from tempnet_cli.io.dialect.decimal_mark import DecimalMark
from tempnet_cli.io.schema.schema import Schema, TimeLayout
from tempnet_cli.io.schema.time_format import join_time_parts, select_layout
from tempnet_cli.times import dates
from tempnet_cli.times.decimal_parser import parse_decimals
from tempnet_cli.times.decimal_times import MAX_WHOLE, DecimalTimes
from tempnet_cli.times.format import TimeFormat
from tempnet_cli.times.units import SECONDS_PER_UNIT

_OPEN_END = r"(?i)^(<?na>?|n/a|nan|nat|null|none|\\n|\+?inf(inity)?)$"
_FORMAT_HINT = f"Pass the pattern of the dates, as in {format_option('time_format', '%d/%m/%Y %H:%M')}."


def parse_times(
    parts: Sequence[pa.Array], layout: TimeLayout, schema: Schema, decimal_marks: Sequence[DecimalMark]
) -> tuple[DecimalTimes, list[Violation]]:
    """Parse the time whose columns are `parts`."""
    time_format = schema.time_format
    layout = select_layout(layout, len(parts), time_format.pattern)
    column = join_time_parts(parts, layout)
    if time_format.dates:
        times, violations = _parse_dates(column, time_format)
    else:
        times, violations = _parse_numbers(column, decimal_marks[0])
    if time_format.is_day_count:
        violations.append(Violation(np.abs(times.whole) > MAX_WHOLE // dates.SECONDS_PER_DAY, "{} is too many days"))
        times = dates.convert_days_to_seconds(times)
    if time_format.is_monthly:
        is_full_date = ~match_pattern(column, dates.YEAR_MONTH) & ~violations[0].invalid_mask
        hint = f"Pass a length with a unit, as in {format_option('resolution', '1d')}."
        violations.append(Violation(is_full_date, "{} has a day, and other rows are months", hint, is_skippable=False))
        times = dates.count_months(times)
    for position, unit in layout.offsets:
        offsets, offset_violations = parse_lengths(parts[position], unit, schema, decimal_marks[position])
        times, violations = times + offsets, violations + offset_violations
    return times, [Violation(find_missing(column), "the time is missing"), *violations]


def parse_lengths(
    column: pa.Array, unit: str | None, schema: Schema, decimal_mark: DecimalMark
) -> tuple[DecimalTimes, list[Violation]]:
    """Parse numbers in `unit`, or `H:MM:SS`, to lengths in the unit of the parsed times."""
    if pa.types.is_duration(column.type):
        lengths, violations, unit = (
            dates.convert_timestamps(column),
            [Violation(find_missing(column), "it is missing")],
            "s",
        )
    elif pa.types.is_string(column.type) and ord(":") in get_string_bytes(column):
        (lengths, is_valid), unit = dates.parse_clock_lengths(column), "s"
        violations = [Violation(~is_valid, "{} is not a length of the form H:MM:SS")]
    else:
        column, violations = strip_thousands_separators(column, decimal_mark)
        lengths, is_valid = parse_decimals(column)
        violations.append(Violation(~is_valid, "{} is not a finite number below 4.6e18"))
    factor = Fraction(SECONDS_PER_UNIT[unit or schema.default_unit]) / schema.seconds_per_unit
    if factor != 1:
        violations.append(Violation(np.abs(lengths.to_floats()) * factor.numerator >= MAX_WHOLE / 2, "{} is too long"))
    return lengths.scale(factor), violations


def parse_end_time_of_day(column: pa.Array, start: DecimalTimes) -> tuple[DecimalTimes, list[Violation]]:
    """Return the first time from `start` on that has the time of day in `column`."""
    texts = pc.binary_join_element_wise(to_string_scalar("1970-01-01"), column.cast(pa.string()), to_string_scalar(" "))
    candidates = dates.parse_date_candidates(texts)
    wait = DecimalTimes(candidates.seconds[0], candidates.fraction) - start
    end = start + DecimalTimes(wait.whole % dates.SECONDS_PER_DAY, wait.fraction)
    return end, [Violation(~candidates.is_date, "{} is not a time of day")]


def find_missing(column: pa.Array) -> Bools:
    is_missing = to_mask(column.is_null())
    return is_missing | (get_string_lengths(column) == 0) if pa.types.is_string(column.type) else is_missing


def find_open_ends(column: pa.Array) -> Bools:
    """Return a mask of the ends or durations that are missing or infinite."""
    if pa.types.is_floating(column.type):
        column = column.cast(pa.string())
    if pa.types.is_string(column.type) and get_string_bytes(column).max(initial=0) > ord(":"):
        return find_missing(column) | match_pattern(column, _OPEN_END)
    return find_missing(column)


def _parse_numbers(column: pa.Array, decimal_mark: DecimalMark) -> tuple[DecimalTimes, list[Violation]]:
    column, violations = strip_thousands_separators(column, decimal_mark)
    times, is_number = parse_decimals(column)
    hint = f"If these are dates, pass their pattern to {format_option('time_format')}."
    return times, [*violations, Violation(~is_number, "{} is not a finite number below 4.6e18", hint)]


def _parse_dates(column: pa.Array, time_format: TimeFormat) -> tuple[DecimalTimes, list[Violation]]:
    if pa.types.is_temporal(column.type):
        return dates.convert_timestamps(column), []
    if time_format.pattern:
        times, is_date = dates.parse_by_pattern(column, time_format.pattern)
        return times, [Violation(~is_date, f"{{}} does not match {format_option('time_format')}")]
    column = column.cast(pa.string())
    if not time_format.is_monthly and (iso_times := dates.parse_iso(column, time_format.zoned)):
        return iso_times, []
    return _parse_in_order(column, time_format)


def _parse_in_order(column: pa.Array, time_format: TimeFormat) -> tuple[DecimalTimes, list[Violation]]:
    """Read each date in the field order of `time_format`."""
    candidates = dates.parse_date_candidates(column)
    is_date, is_allowed = candidates.is_date, candidates.valid & np.array(time_format.orders)[:, None]
    seconds = candidates.seconds[is_allowed.argmax(axis=0), np.arange(len(is_date))]
    is_ambiguous = (is_allowed & (candidates.seconds != seconds)).any(axis=0)
    orders = [name for name, is_possible in zip(dates.ORDERS, time_format.orders, strict=True) if is_possible]
    patterns = [
        _build_pattern(column[int(is_ambiguous.argmax())].as_py(), order) for order in orders if is_ambiguous.any()
    ]
    order_hint = "Choose its pattern below." + "".join(
        f"\n  ... {format_option('time_format', each)}" for each in patterns
    )
    zone_cause = (
        "has no time zone, and other rows do" if time_format.zoned else "has a time zone, and other rows do not"
    )
    has_other_zone = is_date & (candidates.has_zone != time_format.zoned)
    return DecimalTimes.from_parts(seconds, candidates.fraction), [
        Violation(~is_date, "{} is not a date", _FORMAT_HINT),
        Violation(
            is_date & ~is_allowed.any(axis=0), f"{{}} is not {orders[0]}, as other rows are", _FORMAT_HINT, False
        ),
        Violation(is_ambiguous, f"{{}} could be {' or '.join(orders)}", order_hint, False),
        Violation(has_other_zone, f"{{}} {zone_cause}", "Write all times with a zone, or all without.", False),
    ]


def _build_pattern(text: str, order: str) -> str:
    """Return the `strptime` pattern of a numeric date whose fields are in `order`."""
    year = "%Y" if re.match(r"\D*\d+\D+\d+\D+\d{4}", text) else "%y"
    fields = [code for _, code in sorted(zip(dates.ORDERS[order], (year, "%m", "%d"), strict=True))]
    text, half_count = re.subn("(?i)[ap]m", "%p", re.sub(r"(:\d\d ?)([+-]\d\d:?\d\d|Z)$", r"\1%z", text))
    codes = iter([*fields, "%I" if half_count else "%H", "%M", "%S", "%f"])
    return re.sub(r"\d+", lambda match: next(codes, match[0]), text)
