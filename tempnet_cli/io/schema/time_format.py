"""Infer one time format for the time columns of several tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import match_pattern, to_arrow, to_string_scalar
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.column_names import find_unit
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.schema.schema import Schema, TimeLayout, build_disagreement_error
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.times import dates
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.decimal_parser import parse_decimals
from tempnet_cli.times.format import TimeFormat
from tempnet_cli.times.units import find_epoch_unit

# As seconds, this is after the year 5000. As milliseconds, it is 1973.
_MAX_EPOCH_SECONDS = 10**11
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d[0-5]\d([0-5]\d)?)?$"


def infer_time_axis(samples: Sequence[TableSample], schemas: Sequence[Schema], options: TableOptions) -> TimeAxis:
    """Infer the format from each table's sample, and reject tables that disagree."""
    axis, first_location, first_kind = None, "", ""
    for sample, schema in zip(samples, schemas, strict=True):
        parts = sample.get_head(schema.time)
        if not len(parts[0]):
            continue
        location = f"{sample.info.name}, column {sample.info.format_column(schema.time[0])}"
        layout = select_layout(schema.time_layout, len(parts), options.time_format)
        times = join_time_parts(parts, layout)
        time_format = _infer_time_format(times, options, location)
        median = 0 if time_format.dates else int(np.sort(parse_decimals(times)[0].whole)[len(times) // 2])
        kind = _classify_times(time_format, median)
        if layout.offsets:
            time_format = replace(time_format, is_monthly=False)
        if axis is None:
            axis = TimeAxis(time_format, options.time_unit, has_epoch_magnitude=bool(find_epoch_unit(median)))
            first_location, first_kind = location, kind
            if not (time_format.dates or options.time_unit or layout.offsets):
                axis = _add_suspected_unit(axis, median, sample.info.get_column_name(schema.time[0]), location)
        elif not _is_compatible(first_kind, kind, has_header=sample.info.header is not None):
            raise build_disagreement_error(first_location, first_kind, location, kind)
        else:
            style = replace(axis.style, is_monthly=axis.style.is_monthly and time_format.is_monthly)
            is_restricted = time_format.is_order_ambiguous or not all(time_format.orders)
            axis = replace(axis, style=style.intersect_orders(time_format) if is_restricted else style)
    return axis or TimeAxis(TimeFormat(), options.time_unit)


def select_layout(layout: TimeLayout, part_count: int, pattern: str | None) -> TimeLayout:
    """Return `layout`, unless a `pattern` was given: that describes all parts, joined by spaces."""
    return TimeLayout(tuple(item for part in range(part_count) for item in (" ", part))[1:]) if pattern else layout


def join_time_parts(parts: Sequence[pa.Array], layout: TimeLayout) -> pa.Array:
    """Fill in the template of `layout`. Without one, return zeros."""
    if len(layout.template) <= 1:
        return parts[int(layout.template[0])] if layout.template else to_arrow(np.zeros(len(parts[0]), np.int64))
    items = [
        to_string_scalar(item) if isinstance(item, str) else parts[item].cast(pa.string()) for item in layout.template
    ]
    return pc.binary_join_element_wise(*items, to_string_scalar(""))


def restrict_orders(time_format: TimeFormat, candidates: dates.DateCandidates) -> TimeFormat:
    """Keep the field orders in which all `candidates` are dates."""
    valid, seconds = candidates.valid[:, candidates.is_date], candidates.seconds[:, candidates.is_date]
    orders = np.array(valid.all(axis=1))
    if not orders.any():  # The rows contradict each other, so follow the majority.
        orders = np.arange(len(orders)) == valid.sum(axis=1).argmax()
    is_ambiguous = bool((seconds[orders] != seconds[orders][0]).any())
    return replace(time_format, orders=tuple(orders.tolist()), is_order_ambiguous=is_ambiguous)


def _infer_time_format(times: pa.Array, options: TableOptions, location: str) -> TimeFormat:
    if pa.types.is_temporal(times.type):
        return TimeFormat(dates=True, zoned=getattr(times.type, "tz", None) is not None)
    times = times[:2000].cast(pa.string())
    # Result files have ISO dates, and may be read together with the file that the pattern is for.
    if (pattern := options.time_format) and (
        dates.parse_by_pattern(times, pattern)[1].any() or not match_pattern(times, r"^\d{4}-\d\d-\d\d").all()
    ):
        return TimeFormat(True, "%z" in pattern.lower() or pattern == "%s", pattern)
    number_count = parse_decimals(times)[1].sum()
    if 2 * number_count < len(times):
        candidates = dates.parse_date_candidates(times)
        if candidates.is_date.sum() > number_count:
            is_monthly = bool(match_pattern(times, dates.YEAR_MONTH)[candidates.is_date].all())
            is_zoned = bool(candidates.has_zone[candidates.is_date][0])
            return restrict_orders(TimeFormat(True, is_zoned, is_monthly=is_monthly), candidates)
    if len(times) > 1 and not options.time_unit and match_pattern(times, _COMPACT_DATE).all():
        pattern = "%Y%m%d%H%M%S"[: len(times[0].as_py()) - 2]
        raise InputError(
            f"{location}: {times[0]} could be a date or a number. For dates pass "
            f"{format_option('time_format', pattern)}; for numbers pass {format_option('time_unit')}."
        )
    return TimeFormat(is_day_count=options.time_unit == "d")


def _add_suspected_unit(axis: TimeAxis, median: int, name: str, location: str) -> TimeAxis:
    if abs(median) >= _MAX_EPOCH_SECONDS:
        unit = "ms" if median < 10**14 else "us" if median < 10**17 else "ns"
        return replace(
            axis, suspected_unit=unit, unit_evidence=f"{location}: {median} looks like epoch {unit}, not seconds"
        )
    return replace(
        axis, suspected_unit=find_unit(name), unit_evidence=f"{location}: the name suggests another unit than seconds"
    )


def _classify_times(time_format: TimeFormat, median: int) -> str:
    if time_format.dates:
        return "dates with zones" if time_format.zoned else "dates without zones"
    unit = find_epoch_unit(median)
    return f"epoch times in {unit}" if unit else "small numbers" if median < 10**6 else "numbers"


def _is_compatible(kind: str, other: str, *, has_header: bool) -> bool:
    """Without a header, small numbers beside epoch times show that one file has ids where another has times."""
    kinds = {kind, other}
    if len(kinds) == 1 or any(each.startswith("dates") for each in kinds):
        return len(kinds) == 1
    return "numbers" in kinds or ("small numbers" in kinds and has_header)
