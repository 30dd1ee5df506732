"""The input's time format and unit: parse options and format results in them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import to_arrow, to_string_array
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.times import dates
from tempnet_cli.times.calendar import Period, convert_local_seconds, load_zone, to_local_time
from tempnet_cli.times.decimal_parser import parse_decimals
from tempnet_cli.times.decimal_times import DecimalTimes
from tempnet_cli.times.format import TimeFormat
from tempnet_cli.times.units import MONTHS_PER_UNIT, SECONDS_PER_MONTH, SECONDS_PER_UNIT, parse_unit


@dataclass(frozen=True)
class TimeAxis:
    style: TimeFormat
    # The unit of numeric times, if the user gave one.
    unit: str | None = None
    # If no unit was given: the unit that the values or the column's name suggest, and the evidence for it.
    suspected_unit: str | None = None
    unit_evidence: str = ""
    # Lengths up to this many seconds are plausible whatever the unit, and need none.
    max_plain_seconds: Fraction = Fraction(0)
    # Whether numeric times have the magnitude of epoch times, so that 2001 in an option is a year.
    has_epoch_magnitude: bool = False
    # If numeric times were converted to dates: the seconds per unit of the input's numbers.
    epoch_scale: Fraction | None = None
    # The zone of calendar steps and written times. Only dates with zones have one; None is then UTC.
    timezone: str | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.unit not in SECONDS_PER_UNIT:
            raise InputError(f"{format_option('time_unit', self.unit)} must be one of {', '.join(SECONDS_PER_UNIT)}.")

    @property
    def seconds_per_unit(self) -> Fraction:
        return Fraction(1 if self.style.dates or self.style.is_day_count else SECONDS_PER_UNIT[self.unit or "s"])

    def apply_timezone(self, timezone: str) -> "TimeAxis":
        """Return this axis in `timezone`. Numbers become epoch times, and dates without a zone stay clock times."""
        load_zone(timezone)
        if self.style.dates:
            return replace(self, timezone=timezone if self.style.zoned else None)
        subject = f"{format_option('timezone')} or a length in months or years"
        if self.style.is_day_count:
            raise InputError(f"{subject} needs dates or epoch times, and a count of days has no known start date.")
        self._require_unit(subject)
        style = replace(self.style, dates=True, zoned=True)
        return replace(self, style=style, epoch_scale=self.seconds_per_unit, timezone=timezone)

    def parse_duration(self, value: object, option: str) -> Fraction:
        """Return the length of `parse_period` in the unit of the parsed times. A month has its mean length."""
        return self.parse_period(value, option).length

    def parse_period(self, value: object, option: str) -> Period:
        """Parse the `value` of `option`, such as `20s`, `1month` or a bare number in the input's unit."""
        given = format_option(option.removeprefix("--"), value)
        if isinstance(value, timedelta):
            value = f"{value // timedelta(microseconds=1) * 1000 + getattr(value, 'nanoseconds', 0)}ns"
        match = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)? ?([a-z]*)", str(value).strip().lower())
        suffix = match[2] if match else "?"
        unit = suffix.removesuffix("s") if suffix.removesuffix("s") in MONTHS_PER_UNIT else parse_unit(suffix)
        if not match or not match[0] or (suffix and not unit) or Fraction(match[1] or 1) == 0:
            raise InputError(f"{given} is not a positive length of time, such as 20s, 5min, 1h, 1d, 1w or 1month.")
        unit_count, month_count = Fraction(match[1] or 1), MONTHS_PER_UNIT.get(unit or "")
        if self.style.is_monthly and ((unit and not month_count) or unit_count.denominator > 1):
            raise InputError(f"{given} must be a whole number of months, since the times are months.")
        if self.style.is_monthly:
            return Period(unit_count * (month_count or 1), unit)
        if month_count and unit_count.denominator > 1:
            raise InputError(f"{given} must be a whole number of months or years.")
        length = unit_count * self._input_scale
        if unit:
            seconds = unit_count * Fraction(month_count * SECONDS_PER_MONTH if month_count else SECONDS_PER_UNIT[unit])
            if seconds > self.max_plain_seconds:
                self._require_unit(given)
            length = seconds / self.seconds_per_unit
        return Period(length, unit, unit_count, self.style.dates, self.timezone)

    def parse_time(self, value: object, option: str) -> Fraction:
        """Parse a time in the input's format, or an ISO date. Against numeric times, dates count from 1970."""
        given = format_option(option.removeprefix("--"), value)
        text = str(value).strip()
        if (self.style.dates or self.has_epoch_magnitude) and re.fullmatch(r"[12]\d{3}", text):
            text += "-01-01"
        column = to_string_array([text])
        if self.style.pattern:
            times, is_valid = dates.parse_by_pattern(column, self.style.pattern)
            if is_valid[0]:
                return self._convert_date(times)
        times, is_valid = parse_decimals(column)
        if is_valid[0] and self.epoch_scale:
            return times.get_time(0) * self.epoch_scale
        if is_valid[0] and not self.style.dates:
            return (dates.convert_days_to_seconds(times) if self.style.is_day_count else times).get_time(0)
        candidates = dates.parse_date_candidates(column)
        seconds = set(candidates.seconds[candidates.valid[:, 0] & self.style.orders, 0].tolist())
        if len(seconds) != 1:
            forms = "a date" if self.style.dates else "a number, or a date"
            raise InputError(f"{given} must be {forms} such as 2020-01-31 or 2020-01-31T08:00.")
        self._require_unit(given)
        if self.timezone and not candidates.has_zone[0]:
            seconds = {convert_local_seconds(seconds.pop(), self.timezone)}
        return self._convert_date(DecimalTimes(np.array(list(seconds)), candidates.fraction))

    def build_time_array(self, times: Sequence[Fraction]) -> pa.Array:
        """Return `times` as a column of a result table."""
        origin, scale = min(times), math.lcm(*(time.denominator for time in times))
        ticks = [int((time - origin) * scale) for time in times]
        divisor = math.gcd(*ticks) or 1
        steps = np.array([tick // divisor for tick in ticks])
        return self.compute_step_times(origin, Fraction(divisor, scale), steps, int(steps.max()))

    def compute_step_times(self, origin: Fraction, resolution: Fraction, steps: Ints, last_step: int) -> pa.Array:
        """Return the start times of `steps`, in a type that holds all steps up to `last_step`."""
        if self.style.is_monthly:
            months = (int(origin) + steps * int(resolution)).astype("datetime64[M]").astype("datetime64[D]")
            return pc.utf8_slice_codeunits(to_arrow(months.astype(np.int32)).view(pa.date32()).cast(pa.string()), 0, -3)
        if not self.style.dates:
            origin, resolution = origin / self._input_scale, resolution / self._input_scale
        scale = math.lcm(origin.denominator, resolution.denominator)
        digits = next((digits for digits in range(19) if 10**digits % scale == 0), None)
        if self.style.dates:
            digits = min(-(-(9 if digits is None else digits) // 3) * 3, 9)
        largest = max(abs(origin), abs(origin + last_step * resolution), resolution)
        if digits is not None and largest * 10**digits < 2**63:
            ticks = math.floor(origin * 10**digits) + steps * math.floor(resolution * 10**digits)
            if self.style.dates:
                unit = ("s", "ms", "us", "ns")[digits // 3]
                return to_arrow(ticks).view(pa.timestamp(unit, (self.timezone or "UTC") if self.style.zoned else None))
            if digits == 0:
                return to_arrow(ticks)
            if largest * 10**digits < 10**15:
                return to_arrow(ticks / 10**digits)
        if self.style.dates:
            raise InputError(
                f"the steps end after the last date that can be written. Pass a shorter {format_option('resolution')}."
            )
        return self._format_exact_times(origin, resolution, steps, 18 if digits is None else digits)

    def format_time(self, time: Fraction) -> str:
        if not self.style.dates:
            return _format_decimal(time / self._input_scale)
        if self.style.is_monthly:
            return str(np.datetime64(math.floor(time), "M"))
        fraction = _format_decimal(time % 1)[1:]
        if self.timezone not in (None, "UTC"):
            text = to_local_time(time, self.timezone).isoformat()
            return text[:19] + fraction + text[19:]
        return f"{np.datetime64(math.floor(time), 's')}{fraction}{'Z' if self.style.zoned else ''}"

    def format_duration(self, length: Fraction) -> str:
        """Invert `parse_duration`. Numbers get a unit only if the user named one."""
        if self.style.is_monthly or not (self.style.dates or self.unit):
            return _format_decimal(length)
        seconds = length * self.seconds_per_unit
        sizes = {unit: Fraction(size) for unit, size in reversed(SECONDS_PER_UNIT.items())}
        unit = next((unit for unit, size in sizes.items() if seconds % size == 0), "s")
        return _format_decimal(seconds / sizes[unit]) + unit

    @property
    def _input_scale(self) -> Fraction:
        """The ratio of a parsed time to the number in the input."""
        return self.epoch_scale or Fraction(dates.SECONDS_PER_DAY if self.style.is_day_count else 1)

    def _convert_date(self, seconds: DecimalTimes) -> Fraction:
        return (dates.count_months(seconds) if self.style.is_monthly else seconds).get_time(0) / self.seconds_per_unit

    def _require_unit(self, option: str) -> None:
        if self.suspected_unit not in (None, "s"):
            choices = "".join(f"\n  ... {format_option('time_unit', unit)}" for unit in (self.suspected_unit, "s"))
            raise InputError(f"{self.unit_evidence}, and {option} needs the unit. Choose one:{choices}")

    @staticmethod
    def _format_exact_times(origin: Fraction, resolution: Fraction, steps: Ints, digits: int) -> pa.Array:
        """Format times with more digits than a float holds. Round up, so that each time lies inside its step."""
        distinct, position = np.unique(steps, return_inverse=True)
        scaled = (math.ceil((origin + step * resolution) * 10**digits) for step in distinct.tolist())
        times = to_string_array([_format_decimal(Fraction(ticks, 10**digits)) for ticks in scaled])
        return times.take(to_arrow(position))


def _format_decimal(value: Fraction) -> str:
    return format(Context(prec=38).divide(Decimal(value.numerator), Decimal(value.denominator)), "f")
