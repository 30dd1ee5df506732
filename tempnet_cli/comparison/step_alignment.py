"""Choose the time steps in which an estimate of edge activity is compared with the truth."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.events.options import Reading
from tempnet_cli.network.network import Network
from tempnet_cli.network.time_grid import TimeGrid, build_time_grid
from tempnet_cli.times.decimal_times import compute_fraction_gcd
from tempnet_cli.times.units import is_calendar_length

# The probability below which the common divisor of an estimate's time differences is not taken for a coincidence.
_COINCIDENCE_PROBABILITY = 1e-3


def align_steps(truth: EventSet, estimate: Network, reading: Reading) -> Reading:
    """Return `reading` with an origin at which no step of `truth` divides a step of `estimate`.

    Raise `InputError` if the steps of `estimate` may be longer than those of `truth`.
    """
    axis, true_extent, extent = truth.axis, truth.totals.starts, estimate.events.totals.starts
    assert true_extent is not None and extent is not None
    if axis.style.dates != estimate.grid.axis.style.dates:
        raise InputError("one file has dates as times, and the other has numbers.")
    if (
        extent.spacing > true_extent.spacing
        and not is_calendar_length(reading.resolution)
        and _has_monthly_steps(estimate)
    ):
        raise InputError(
            f"the estimate's times are starts of months. Give {format_option('resolution', '1month')} or a multiple."
        )
    if reading.resolution is None:
        if true_extent.spacing and not 0 < extent.spacing <= true_extent.spacing:
            raise _make_step_error(truth, extent.spacing, true_extent.spacing)
        return reading
    grid = build_time_grid(truth, reading)
    if grid.offsets is not None:
        if extent.spacing > true_extent.spacing and not _is_aligned_with_calendar(grid, estimate):
            raise InputError(
                f"the steps of {format_option('resolution', reading.resolution)} divide the estimate's steps. Give the "
                f"{format_option('resolution')}, {format_option('origin')} and {format_option('timezone')} of those."
            )
        return reading
    common_step = compute_fraction_gcd(extent.spacing, grid.resolution)
    if extent.spacing > max(common_step, true_extent.spacing):
        gap_count = len(estimate.timeline.nonempty_steps) - 1
        if gap_count * math.log(common_step / extent.spacing) < math.log(_COINCIDENCE_PROBABILITY):
            raise InputError(
                f"{format_option('resolution', reading.resolution)} divides the estimate's steps of "
                f"{estimate.grid.label}. Give {format_option('resolution', estimate.grid.label)} or a multiple of it."
            )
    if reading.origin is not None or not (grid.origin - extent.first) % common_step:
        return reading
    if not true_extent.spacing % common_step:
        return replace(reading, origin="first")
    return replace(
        reading, origin=axis.format_time(true_extent.first - (true_extent.first - extent.first) % common_step)
    )


def _is_aligned_with_calendar(grid: TimeGrid, estimate: Network) -> bool:
    """Whether no step of `grid` starts inside a step of `estimate`, whose length is the shortest between its times."""
    assert grid.offsets is not None
    steps, spacing = estimate.timeline.nonempty_grid_steps, float(estimate.grid.resolution)
    starts = float(estimate.grid.origin - grid.origin) + steps * spacing
    ends = starts + np.diff(steps).min() * spacing
    return bool((np.searchsorted(grid.offsets, starts, "right") == np.searchsorted(grid.offsets, ends)).all())


def _has_monthly_steps(estimate: Network) -> bool:
    """Whether `estimate` has several times, and each is the start of a month."""
    grid, steps = estimate.grid, estimate.timeline.nonempty_grid_steps
    if not grid.axis.style.dates or grid.axis.style.is_monthly or len(steps) < 3:
        return False
    month, times = (
        grid.axis.parse_period("1month", "resolution"),
        (grid.origin + int(step) * grid.resolution for step in steps),
    )
    return all(month.align_time(time) == time for time in times)


def _make_step_error(truth: EventSet, estimate_spacing: Fraction, true_spacing: Fraction) -> InputError:
    estimate_step, true_step = map(truth.axis.format_duration, (estimate_spacing, true_spacing))
    if not estimate_spacing:
        return InputError(
            f"the estimate has a single time, and the truth has steps of {true_step}. Give the length of the "
            f"estimate's step with {format_option('resolution')}."
        )
    return InputError(
        f"the estimate's times are multiples of {estimate_step} apart, and the truth has steps of {true_step}. Give "
        f"the length of the estimate's steps, as in {format_option('resolution', estimate_step)}."
    )
