"""Cut time into steps."""

import math
import re
from dataclasses import dataclass, field
from datetime import timedelta
from fractions import Fraction

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.intervals import find_interval_indices
from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Count, Reading
from tempnet_cli.events.resolution import find_sampling_period
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.calendar import Period
from tempnet_cli.times.decimal_times import DecimalTimes, to_decimal_times
from tempnet_cli.times.units import SECONDS_PER_MONTH, is_calendar_length

# Half steps must still be exact as floats.
MAX_STEPS = 10**15
MAX_SPELL_STEPS = 10**7
MAX_EXPANDED_EVENTS = 10**10


@dataclass(frozen=True)
class TimeGrid:
    axis: TimeAxis
    origin: Fraction
    # Of calendar steps, the nominal length.
    resolution: Fraction
    # Up to the end of the observed period, with the empty ones.
    step_count: int
    # The resolution as the user gave it, or would.
    label: str = "1"
    # Of steps of unequal length: the whole seconds from `origin` to each step's start, and to the last one's end.
    offsets: Ints | None = field(default=None, compare=False)

    def compute_steps(self, times: DecimalTimes) -> Ints:
        if self.offsets is None:
            return times.to_steps(self.origin, self.resolution)
        return np.searchsorted(self.offsets, (times - to_decimal_times(self.origin)).whole, "right") - 1

    def map_steps_from(self, other: "TimeGrid", steps: Ints) -> Ints:
        """Return the step in which each of these steps of `other` starts, clipped to [-1, `step_count`]."""
        assert other.offsets is None
        unit = self.resolution if self.offsets is None else 1
        shift, ratio = (other.origin - self.origin) / unit, other.resolution / unit
        scale, unique_steps = math.lcm(shift.denominator, ratio.denominator), sort_unique(steps)
        # In Python's integers, since the products can pass 64 bits.
        mapped = (int(shift * scale) + unique_steps.astype(object) * int(ratio * scale)) // scale
        if self.offsets is not None:
            mapped = np.searchsorted(self.offsets, mapped.astype(np.int64), "right") - 1
        clipped: Ints = np.clip(mapped, -1, self.step_count).astype(np.int64)
        return clipped[find_interval_indices(steps, unique_steps)]

    def format_steps(self, step_count: int) -> str:
        """Format a number of steps as a length of time."""
        if step_count and self.offsets is not None and is_calendar_length(self.label):
            return f"{step_count * self.resolution // SECONDS_PER_MONTH}month"
        return self.axis.format_duration(step_count * self.resolution) if step_count else "0"

    def compute_start_times(self, steps: Ints) -> pa.Array:
        if self.offsets is not None:
            return self.axis.compute_step_times(self.origin, Fraction(1), self.offsets[steps], int(self.offsets[-1]))
        return self.axis.compute_step_times(self.origin, self.resolution, steps, self.step_count)


def build_time_grid(events: EventSet, reading: Reading) -> TimeGrid:
    axis, totals = events.axis, events.totals
    if totals.starts is None:
        return TimeGrid(axis, Fraction(0), Fraction(1), 1)
    span = totals.starts | totals.ends
    period, start = Period(span.spacing or Fraction(1)), events.observed_since
    if reading.resolution is not None:
        period = axis.parse_period(reading.resolution, "resolution")
    elif start is not None:  # The events' own times stay the starts of steps.
        start += (span.first - start) % period.length
    resolution, origin, offsets = period.length, find_origin(events, reading, period, start), None
    end = span.last if events.observed_until is None else events.observed_until
    count = max((totals.starts.last - origin) // resolution + 1, math.ceil((end - origin) / resolution))
    if period.has_variable_length:
        period.add_to(end)  # An invalid year fails before the loop.
        boundaries = [origin]
        while boundaries[-1] <= totals.starts.last or boundaries[-1] < end:
            boundaries.append(period.add_to(origin, len(boundaries)))
        count, offsets = len(boundaries) - 1, np.array([int(time - origin) for time in boundaries])
    length = (
        axis.format_duration(resolution)
        if isinstance(reading.resolution, timedelta | None)
        else str(reading.resolution)
    )
    if count > MAX_STEPS:
        has_rounding_noise = reading.resolution is None and resolution.denominator > 10**9
        cause = "the times differ in their last digits, as computed floats do, so " if has_rounding_noise else ""
        raise InputError(
            f"{cause}steps of {length} from {axis.format_time(origin)} to {axis.format_time(end)} number "
            f"{count:.2e}, past the limit of {MAX_STEPS:.0e}. Give a longer {format_option('resolution')}, "
            f"or exclude outlying times with {format_option('since')} and {format_option('until')}."
        )
    longest, expanded = totals.longest_spell / resolution, totals.spell_time / resolution
    if longest > MAX_SPELL_STEPS or expanded > MAX_EXPANDED_EVENTS:
        raise InputError(
            f"with spells and steps of {length}, the rows cover {expanded:,.0f} steps, and the longest "
            f"{longest:,.0f}; the limits are {MAX_EXPANDED_EVENTS:,} and {MAX_SPELL_STEPS:,}. "
            f"Give a longer {format_option('resolution')}, or shorten the spells with {format_option('until')}."
        )
    return TimeGrid(axis, origin, resolution, count, length, offsets)


def find_origin(events: EventSet, reading: Reading, period: Period, start: Fraction | None) -> Fraction:
    """Return `reading.origin`, or else the clock's boundary at `start`, whose default is the first event."""
    assert events.totals.starts is not None
    axis, first = events.axis, events.totals.starts.first
    if reading.origin is None:
        return period.align_time(first if start is None else start)
    origin = first if reading.origin == "first" else axis.parse_time(reading.origin, "origin")
    if origin > first:
        raise InputError(
            f"{format_option('origin', reading.origin)} is after the first event, at {axis.format_time(first)}. "
            f"Give an earlier origin, or drop the events before it with {format_option('since')}."
        )
    return origin


def parse_gap(events: EventSet, reading: Reading, count: Count) -> Fraction | None:
    """Return the gap in the unit of the input's times, or None if it is to be found from the data."""
    if reading.gap is not None and count not in ("episodes", "encounters"):
        raise InputError(
            f"{format_option('gap', reading.gap)} applies only to {format_option('count', 'encounters')} "
            f"and {format_option('count', 'episodes')}, and the count is {count!r}."
        )
    if reading.gap in (None, "auto"):
        return None
    is_zero = reading.gap == timedelta(0) or re.fullmatch(r"0+\.?0* ?[a-z]*", str(reading.gap))
    return Fraction(0) if is_zero else events.axis.parse_duration(reading.gap, "gap")


def compute_episode_gap(events: EventSet, length: Fraction | None, grid: TimeGrid, workspace: Workspace) -> int:
    """Return how many steps apart two steps of one episode may be."""
    if length is not None:
        return min(max(length // grid.resolution, 1), MAX_STEPS)
    return max(math.ceil(find_sampling_period(events, workspace) / grid.resolution), 1)
