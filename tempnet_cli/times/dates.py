"""Parse dates to seconds since 1970. A date without a zone is never converted from the machine's zone."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import (
    get_string_lengths,
    match_pattern,
    to_arrow,
    to_mask,
    to_numpy,
    to_string_array,
    to_string_scalar,
)
from tempnet_cli.core.array_types import Bools, Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.times.decimal_parser import parse_decimals
from tempnet_cli.times.decimal_times import FRACTION_SCALE, DecimalTimes

# The positions of the year, month and day among a date's three fields.
ORDERS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}
SECONDS_PER_DAY = 86_400
# A spreadsheet counts days from 1899-12-30, so these are 1954 to 2119.
SERIAL_DATES = range(20_000, 80_000)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_FIELD = rf"(?P<{{}}>\d{{{{1,4}}}}|{'|'.join(_MONTHS)})(?:st|nd|rd|th)?"
_ZONE = r"(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?(?: \([a-z]+\))?"
_DATE = (
    rf"\A{_FIELD.format('a')}[-/., ] ?{_FIELD.format('b')}[-/., ]+{_FIELD.format('c')}"
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"[ \x{{202f}}]?(?P<half>am|pm)? ?{_ZONE})?\z"
)
YEAR_MONTH = r"^(\d{4})[-/](\d\d?)$"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d", "%h": "%b"}
_REWRITES = [
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", ""),
    (
        r"(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)\b",
        r"\1",
    ),
    (r"^([a-z]+) +(\d+) (\d+:.*) (\d{4})$", r"\1 \2 \4 \3"),  # C's ctime puts the year last.
    (r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)", r"\1-\2-\3t\4:\5:\6"),
    (r"^(\d{4})-?(\d\d)-?(\d\d)t(\d\d)(\d\d)($|[z+-])", r"\1-\2-\3t\4:\5\6"),
    (r"^(\d{4})-?(\d\d)-?(\d\d)[t ](\d\d)($|[z+-])", r"\1-\2-\3t\4:00\5"),
    (YEAR_MONTH, r"\1-\2-01"),
]
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class DateCandidates:
    """`seconds` and `valid` have a row for each of the `ORDERS` and a column for each text."""

    seconds: Ints
    valid: Bools
    fraction: Ints
    has_zone: Bools

    @property
    def is_date(self) -> Bools:
        return np.array(self.valid.any(axis=0))


def convert_timestamps(column: pa.Array) -> DecimalTimes:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    ticks, ticks_per_second = to_numpy(column, np.int64), _TICKS_PER_SECOND[column.type.unit]
    if ticks_per_second == 1:
        return DecimalTimes(ticks)
    whole = ticks // ticks_per_second
    return DecimalTimes.from_parts(whole, (ticks - whole * ticks_per_second) * (FRACTION_SCALE // ticks_per_second))


def count_months(times: DecimalTimes) -> DecimalTimes:
    """Convert seconds since 1970 to whole months since 1970."""
    return DecimalTimes(times.whole.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64))


def convert_days_to_seconds(days: DecimalTimes) -> DecimalTimes:
    """Convert exactly, except that a spreadsheet's serial date is rounded to the time that it approximates.

    That is the nearest second if the digits allow it, and otherwise the nearest millisecond.
    """
    seconds, fractions = days.scale(Fraction(SECONDS_PER_DAY)), days.get_fractions()
    decimal_count = 5 + sum(fractions % 10 ** (18 - count) != 0 for count in range(5, 9))
    tolerance = 0.5 * SECONDS_PER_DAY * 10.0 ** (18 - decimal_count)
    remainder = seconds.get_fractions()
    grid = np.where(np.minimum(remainder, FRACTION_SCALE - remainder) <= tolerance, FRACTION_SCALE, 10**15)
    rounded = DecimalTimes(seconds.whole) + DecimalTimes(
        np.zeros(len(days), np.int64), (remainder + grid // 2) // grid * grid
    )
    return seconds.replace_rows((days.whole >= SERIAL_DATES.start) & (days.whole < SERIAL_DATES.stop), rounded)


def parse_iso(column: pa.Array, has_zone: bool) -> DecimalTimes | None:
    """Parse a column with Arrow's fast ISO 8601 parser, or return None if any value is in another format."""
    for unit in ("s", "us", "ns"):
        # Nanoseconds reach only from 1678 to 2262, and older versions of Arrow wrap around silently.
        if unit == "ns" and not match_pattern(column, "^(1[7-9]|2[01])").all():
            break
        try:
            column[:1].cast(timestamp_type := pa.timestamp(unit, "UTC" if has_zone else None))
            return convert_timestamps(column.cast(timestamp_type))
        except pa.ArrowInvalid:
            continue
    return None


def parse_by_pattern(column: pa.Array, pattern: str) -> tuple[DecimalTimes, Bools]:
    if pattern == "%s":
        return parse_decimals(column)
    import pandas as pd

    if "%" not in pattern:
        raise InputError(f"{format_option('time_format', pattern)} is not a pattern such as %d/%m/%Y.")
    try:
        expanded = re.sub("%.", lambda match: _SHORTHANDS.get(match[0], match[0]), pattern)
        # pandas reads "now" and "today" as the current time, whatever the pattern.
        texts = pc.replace_substring_regex(column.cast(pa.string()), "^(now|today)$", "")
        parsed = pd.to_datetime(texts.to_pandas(), format=expanded, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"{format_option('time_format', pattern)} is not a valid pattern: {error}") from None
    timestamps = pa.array(parsed)
    return convert_timestamps(timestamps), to_mask(timestamps.is_valid())


def parse_clock_lengths(column: pa.Array) -> tuple[DecimalTimes, Bools]:
    """Parse `H:MM:SS`, with any number of hours, to seconds. `MM:SS` is invalid, since it could be `H:MM`."""
    matches = pc.extract_regex(column, r"\A(?P<h>\d{1,9}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)\z")
    hours, minutes, seconds = (pc.coalesce(part, to_string_scalar("0")) for part in matches.flatten())
    lengths = DecimalTimes(3600 * _parse_digits(hours) + 60 * _parse_digits(minutes)) + parse_decimals(seconds)[0]
    return lengths, to_mask(matches.is_valid())


def parse_date_candidates(column: pa.Array) -> DateCandidates:
    encoded = pc.dictionary_encode(pc.coalesce(column, to_string_scalar("")))
    normalized = pc.ascii_lower(encoded.dictionary)
    for pattern, replacement in _REWRITES:
        normalized = pc.replace_substring_regex(normalized, pattern, replacement)
    matches = pc.extract_regex(normalized, _DATE)
    parts = {
        field.name: pc.coalesce(part, to_string_scalar(""))
        for field, part in zip(matches.type, matches.flatten(), strict=True)
    }
    seconds_of_day, is_valid_time = _compute_seconds_of_day(parts)
    days, valid = _compute_days(parts)
    fraction = _parse_digits(pc.utf8_slice_codeunits(pc.utf8_rpad(parts["fraction"], 18, "0"), 0, 18))
    has_zone = match_pattern(parts["utc"], ".") | match_pattern(parts["sign"], ".")
    rows = to_numpy(encoded.indices, np.int32)
    return DateCandidates(
        (86400 * days + seconds_of_day)[:, rows], (valid & is_valid_time)[:, rows], fraction[rows], has_zone[rows]
    )


def _compute_days(parts: dict[str, pa.Array]) -> tuple[Ints, Bools]:
    fields = [parts[name] for name in "abc"]
    is_month_name = np.array([match_pattern(field, "[a-z]") for field in fields])
    length = np.array([get_string_lengths(field) for field in fields])
    value = np.array([_parse_date_field(field, is_name) for field, is_name in zip(fields, is_month_name, strict=True)])
    days, valid = [], []
    for order in ORDERS.values():
        # A full year in front, or a month's name, fixes the order of that date by itself.
        fixed_orders = [length[0] == 4, is_month_name[0], is_month_name[1]]
        positions = [
            np.select(fixed_orders, choices, position)
            for *choices, position in zip((0, 1, 2), (2, 0, 1), (2, 1, 0), order, strict=True)
        ]
        rows = np.arange(value.shape[1])
        year, month, day = (value[position, rows] for position in positions)
        year_digits = np.where(is_month_name[positions[0], rows], 0, length[positions[0], rows])
        is_valid = (year_digits == 4) | ((year_digits == 2) & ((positions[0] == 2) | (length[2] == 2)))
        year = np.where(year_digits == 2, year + np.where(year < 69, 2000, 1900), year)
        months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
        first, next_month = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
        is_valid &= (length[positions[2], rows] <= 2) & (month >= 1) & (month <= 12)
        valid.append(is_valid & (day >= 1) & (day <= next_month - first))
        days.append(first + day - 1)
    return np.array(days), np.array(valid)


def _compute_seconds_of_day(parts: dict[str, pa.Array]) -> tuple[Ints, Bools]:
    hour, minute, second, zone_hour, zone_minute = (
        _parse_digits(parts[name]) for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    is_twelve_hour = match_pattern(parts["half"], ".")
    valid = np.where(is_twelve_hour, hour <= 12, (hour < 24) | (hour + minute + second == 24))
    valid &= (hour <= 24) & (minute < 60) & (second <= 60) & (zone_hour < 24) & (zone_minute < 60)
    hour = np.where(is_twelve_hour, hour % 12 + 12 * match_pattern(parts["half"], "pm"), hour)
    offset = (3600 * zone_hour + 60 * zone_minute) * np.where(match_pattern(parts["sign"], "-"), -1, 1)
    return 3600 * hour + 60 * minute + second - offset, valid


def _parse_date_field(field: pa.Array, is_name: Bools) -> Ints:
    month = to_numpy(pc.index_in(field, to_string_array(_MONTHS)), np.int32) + 1
    return np.where(is_name, month, _parse_digits(pc.if_else(to_arrow(is_name), to_string_scalar(""), field)))


def _parse_digits(digits: pa.Array) -> Ints:
    return to_numpy(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()), np.int64)
