"""Calendar arithmetic on seconds since 1970, in a time zone with daylight saving."""

import calendar
import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from fractions import Fraction
from zoneinfo import ZoneInfo

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.times.units import MONTHS_PER_UNIT

# Shorter steps start at the first event.
_MIN_ALIGNED_SECONDS = 3600
_DAYS_PER_UNIT = {"d": 1, "w": 7}
_EPOCH = datetime(1970, 1, 1)


def load_zone(name: str | None) -> tzinfo:
    try:
        return UTC if name in (None, "UTC") else ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"{format_option('timezone', name)} is not an IANA time zone name, such as Europe/Paris or UTC."
        ) from None


def to_local_time(seconds: Fraction, timezone: str | None) -> datetime:
    with _require_valid_year():
        return (_EPOCH.replace(tzinfo=UTC) + timedelta(seconds=math.floor(seconds))).astimezone(load_zone(timezone))


def convert_local_seconds(seconds: int, timezone: str | None) -> int:
    """Convert a clock time in `timezone` to UTC. A repeated time is its first occurrence."""
    return int(to_local_time(Fraction(seconds), None).replace(tzinfo=load_zone(timezone)).timestamp())


@dataclass(frozen=True)
class Period:
    """The length of a step or window. Whole days, weeks, months and years follow the calendar; others are fixed."""

    # In the unit of the parsed times. Of months and years, the mean length.
    length: Fraction
    # The unit in which it was given, if any, and the number of those units.
    unit: str | None = None
    unit_count: Fraction = Fraction(1)
    # Whether the times are seconds since 1970.
    is_dated: bool = False
    timezone: str | None = None

    @property
    def has_variable_length(self) -> bool:
        has_local_days = self.unit in _DAYS_PER_UNIT and self.timezone not in (None, "UTC")
        return self.is_dated and self.unit_count.denominator == 1 and (has_local_days or self.unit in MONTHS_PER_UNIT)

    def align_time(self, time: Fraction) -> Fraction:
        """Return the last clock boundary up to `time`. Weeks start on Monday, and hours count from midnight."""
        if not self.is_dated:
            return time - time % 12 if self.unit == "year" else time  # Such times count months.
        if self.length < _MIN_ALIGNED_SECONDS:
            return time
        start = to_local_time(time, self.timezone).replace(hour=0, minute=0, second=0, fold=0)
        if self.unit in MONTHS_PER_UNIT:
            start = start.replace(day=1, month=1 if self.unit == "year" else start.month)
        elif self.unit == "w":
            start -= timedelta(start.weekday())
        seconds = Fraction(int(start.timestamp()))
        return seconds if self.has_variable_length else time - (time - seconds) % self.length

    def add_to(self, time: Fraction, period_count: int = 1) -> Fraction:
        """Return `time` plus `period_count` periods. A day that the month lacks becomes the month's last."""
        if not self.has_variable_length or not period_count:
            return time + period_count * self.length
        local, unit_count = to_local_time(time, self.timezone), period_count * int(self.unit_count)
        if to_local_time(time - 1, self.timezone).date() != local.date():
            local = local.replace(hour=0, minute=0)  # Daylight saving may have skipped this midnight.
        with _require_valid_year():
            if self.unit in MONTHS_PER_UNIT:
                year, month = divmod(12 * local.year + local.month - 1 + unit_count * MONTHS_PER_UNIT[self.unit], 12)
                local = local.replace(year, month + 1, min(local.day, calendar.monthrange(year, month + 1)[1]), fold=0)
            else:
                local += timedelta(unit_count * _DAYS_PER_UNIT[str(self.unit)])
            return int(local.timestamp()) + time % 1


@contextlib.contextmanager
def _require_valid_year() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ValueError):
        raise InputError(
            f"a step or window lies outside the years 1 to 9999. Check {format_option('time_unit')} and the lengths."
        ) from None
