"""Estimate the sampling period, and propose resolutions to scan."""

import math
from fractions import Fraction

import numpy as np

from tempnet_cli.arrays.sorted_arrays import sort_unique
from tempnet_cli.events.event_set import EventBatch, EventSet, load_times
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.decimal_times import DecimalTimes, concatenate_times, find_unique_times

MIN_STEPS, MAX_STEPS = 10, 10**7
_ROUND_SECONDS = (1, 2, 5, 10, 20, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 86400, 172800, 604800, 2419200)
# Fewer gaps than this between distinct times show no sampling period.
_MIN_GAP_COUNT = 10


def find_sampling_period(events: EventSet, workspace: Workspace) -> Fraction:
    """Return the distance between more than half of the successive distinct times, or 0 if there is none."""
    if "end" in events.roles:
        return Fraction(0)
    parts: list[DecimalTimes] = []
    for times in workspace.map(_load_unique_times, events.batches, "finding the sampling period"):
        parts.append(times)
        if sum(map(len, parts[1:])) > len(parts[0]):
            parts = [_sort_unique_times(concatenate_times(parts))]
    times = _sort_unique_times(concatenate_times(parts))
    if len(times) <= _MIN_GAP_COUNT:
        return Fraction(0)
    gaps = times[1:] - times[:-1]
    # A value that most gaps have is their median.
    median = DecimalTimes(
        *(np.partition(part, len(gaps) // 2)[[len(gaps) // 2]] for part in (gaps.whole, gaps.get_fractions()))
    )
    median_count = np.count_nonzero(~(gaps.is_before(median) | median.is_before(gaps)))
    return median.get_time(0) if 2 * median_count > len(gaps) else Fraction(0)


def _load_unique_times(batch: EventBatch) -> DecimalTimes:
    return _sort_unique_times(load_times(batch.events, "time"))


def _sort_unique_times(times: DecimalTimes) -> DecimalTimes:
    return DecimalTimes(sort_unique(times.whole)) if times.fraction is None else find_unique_times(times)[0]


def propose_resolutions(events: EventSet, period: Fraction) -> list[Fraction]:
    """Return round multiples of the data's sampling `period`, about a factor of 2 to 4 apart."""
    assert events.totals.starts is not None
    extent = events.totals.starts | events.totals.ends
    length, base = extent.last - extent.first, period or extent.spacing or Fraction(1)
    if length / base > MAX_STEPS:  # Times this fine are not sampled on a grid.
        base = Fraction(10) ** math.ceil(math.log10(length / MAX_STEPS))
    round_times = [seconds / events.axis.seconds_per_unit for seconds in _ROUND_SECONDS]
    resolutions = [base]
    while True:
        candidates = (
            time for time in round_times if 2 * resolutions[-1] <= time <= 5 * resolutions[-1] and time % base == 0
        )
        next_resolution = next(candidates, 2 * resolutions[-1])
        if length / next_resolution < MIN_STEPS:
            return resolutions
        resolutions.append(next_resolution)
