"""Infer which column holds the time, which other columns complete it, and how their values combine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tempnet_cli.arrays.arrow import match_pattern
from tempnet_cli.core.errors import format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.patterns import CLOCK
from tempnet_cli.io.schema.ambiguity import Alternative, build_ambiguity_error
from tempnet_cli.io.schema.column_profile import ColumnProfile, SampleProfiles
from tempnet_cli.io.schema.schema import Columns, Schema, TimeLayout
from tempnet_cli.times.dates import SECONDS_PER_DAY

_AM_PM_PATTERN = r"(?i)^[ap]m$"
_UTC_OFFSET = r"^([+-][01]\d:?[0-5]\d|Z|UTC|GMT)$"
_HAS_ZONE = r"(?i):\d\d(\.\d+)? ?([ap]m ?)?(z|utc|gmt|[+-]\d\d)"
_PART_PATTERNS = {"time_of_day": CLOCK, "half_of_day": _AM_PM_PATTERN, "time_zone": _UTC_OFFSET}
_DATE_FIELDS = ("year", "month", "day")


def find_time_column(profiles: SampleProfiles, names: Sequence[str], unused_columns: Sequence[int]) -> Columns:
    """Find the time by its name, or as the only one of the `unused_columns` columns that holds dates."""
    if named := column_names.find_columns(names, "time"):
        return named[:1]
    date_columns = [index for index in unused_columns if index in profiles.sample.indices and profiles[index].is_date]
    return (date_columns[0],) if len(date_columns) == 1 else column_names.find_columns(names, "calendar")[:1]


def complete_time_columns(profiles: SampleProfiles, schema: Schema, *, is_given: bool = False) -> Schema:
    """Add the columns that complete the time and the end. Unless the time `is_given`, reject an ambiguous one."""
    if not schema.time:
        return schema
    if len(schema.time) == 1 and len(schema.used_columns) < profiles.sample.info.column_count:
        schema = schema.assign(time=_add_text_parts(profiles, schema, schema.time[0]))
        if not is_given and profiles.sample.row_count:
            _reject_incomplete_time(profiles, schema)
    if len(schema.end) == 1:
        schema = _complete_end(profiles, schema)
    return replace(
        schema, time_layout=_build_layout(profiles, schema.time), end_layout=_build_layout(profiles, schema.end)
    )


def _add_text_parts(profiles: SampleProfiles, schema: Schema, time: int) -> Columns:
    """Extend the column `time` to a date, a time of day, AM or PM and a UTC offset that are in separate columns."""
    info, parts = profiles.sample.info, [time]
    header = info.header or ()
    unused_columns = [index for index in profiles.sample.indices if index not in schema.used_columns]
    # The nearest columns come first, so that the start's time of day is not joined to the end's date.
    unused_columns.sort(key=lambda index: (abs(index - time), index < time))
    named = column_names.find_columns(header, "time")
    if profiles[time].is_time_of_day:
        dates = [index for index in unused_columns if profiles[index].is_date_only]
        parts = [*sorted(dates, key=lambda index: index > time)[:1], time]
    elif profiles[time].is_date_only:
        nearby = [index for index in unused_columns if index in named or 0 < index - time < 4]
        excluded = column_names.find_columns(header, "duration") + column_names.find_columns(header, "end") * (
            not schema.end
        )
        nearby.sort(key=lambda index: index not in named)
        parts += [index for index in nearby if profiles[index].is_time_of_day and index not in excluded][:1]
    last = profiles[parts[-1]]
    if last.is_numeric or not last.has_pattern(r"\d:\d\d") or last.has_pattern(_HAS_ZONE):
        return tuple(parts)
    if not match_pattern(last.values, r"(?i)[ap]m$|(^|[ T])(00|1[3-9]|2\d):\d\d").any():
        parts += [index for index in unused_columns if profiles[index].has_pattern(_AM_PM_PATTERN)][:1]
    if not _is_utc_name(info.get_column_name(time)):
        zones = [index for index in unused_columns if profiles[index].has_pattern(_UTC_OFFSET)]
        # A signed number, such as -1200, is an offset only under such a name or directly after the time.
        named_zones = column_names.find_columns(header, "zone")
        parts += [
            index for index in zones if not profiles[index].is_numeric or index in (*named_zones, max(parts) + 1)
        ][:1]
    return tuple(parts)


def _complete_end(profiles: SampleProfiles, schema: Schema) -> Schema:
    """Give an end that is only a time of day the date of its own column, or else the date of the start."""
    end = _add_text_parts(profiles, schema, schema.end[0])
    if profiles[end[0]].is_time_of_day and profiles[schema.time[0]].is_date:
        return replace(schema, is_end_time_of_day=True)
    # A UTC offset applies to both.
    offsets = [index for index in schema.time[1:] if profiles[index].has_pattern(_UTC_OFFSET)]
    has_offset = profiles[end[-1]].has_pattern(f"{_UTC_OFFSET}|{_HAS_ZONE}")
    return schema.assign(end=(*end, *offsets * (not has_offset)))


def _reject_incomplete_time(profiles: SampleProfiles, schema: Schema) -> None:
    """Reject a time whose meaning an unused column may change."""
    sample, (time, *_) = profiles.sample, schema.time
    names, column = schema.mask_used_names(sample.info.header or ()), profiles[time]
    unused_columns = [index for index in sample.indices if index not in schema.used_columns]
    calendar = [index for index in column_names.find_columns(names, "calendar") if profiles[index].is_numeric]
    units = {index: column_names.find_unit(name) for index, name in enumerate(names) if column_names.is_time_part(name)}
    conflicting_columns = [
        index for index, unit in units.items() if unit in ("ms", "us", "ns") and profiles[index].is_numeric
    ]
    if column.is_date:
        if len(schema.time) == 1 and column.is_date_only:
            conflicting_columns += [
                index for index, unit in units.items() if unit in ("h", "min", "s") and profiles[index].is_numeric
            ]
            lengths = column_names.find_columns(names, "duration")
            conflicting_columns += [
                index for index in unused_columns if profiles[index].is_time_of_day and index not in lengths
            ][:1]
        _reject_zone_names(profiles, schema, names)
    elif column.is_epoch:
        conflicting_columns = conflicting_columns * (not column.is_fractional and column.median_magnitude < 1e10)
    elif column_names.find_columns([sample.info.get_column_name(time)], "calendar"):
        conflicting_columns += calendar + [index for index, unit in units.items() if unit == "s"]
    else:
        date_columns = [
            index for index in unused_columns if profiles[index].is_date or (profiles[index].is_epoch and not names)
        ]
        periods = [index for index in calendar if units.get(index) not in ("h", "min")]
        named_date_columns = [index for index in date_columns if index in column_names.find_columns(names, "time")]
        # A date under another name may be an attribute, such as a birthday, unless it is the only reading.
        conflicting_columns += [
            index
            for index in (*periods, *date_columns)
            if _has_restarts(profiles, column, profiles[index], index in (*periods, *named_date_columns) or not names)
        ]
    if conflicting_columns:
        conflicting_columns = list(dict.fromkeys(conflicting_columns))
        parts = sorted([*schema.time, *conflicting_columns], key=lambda index: (not profiles[index].is_date, index))
        endpoints = {} if names else {"source": schema.source, "target": schema.target}
        choices = [tuple(parts), *((index,) for index in (time, *conflicting_columns[:2]))]
        alternatives: list[Alternative] = [endpoints | {"time": choice} for choice in choices]
        cause = (
            f"the columns {sample.info.format_column(time)} and {sample.info.format_column(conflicting_columns[0])} "
            "could each be "
            f"the time or a part of it. A part is in seconds, unless its name or "
            f"{format_option('time_unit')} gives a unit."
        )
        raise build_ambiguity_error(sample, cause, alternatives)


def _has_restarts(profiles: SampleProfiles, time: ColumnProfile, period: ColumnProfile, is_time_name: bool) -> bool:
    """Return whether `time` may restart in each `period`, as seconds since midnight do, instead of running through."""
    if time.is_time_of_day:
        return len(period.distinct) > 1 or not profiles.sample.is_complete
    if not time.is_numeric:
        return False
    is_within_day = time.max_magnitude <= SECONDS_PER_DAY
    if len(period.distinct) == 1:
        return (
            is_time_name
            and is_within_day
            and (period.is_date_only or not (period.is_date or profiles.sample.is_complete))
        )
    # In the order of a time that never restarts, a date never decreases, and each period is one run or, like a
    # weekday, a few.
    values = period.compute_times()
    differences = np.diff(values[np.lexsort((values, time.all_numbers))])
    if period.is_absolute_time and not period.is_date_only:
        return bool((differences < 0).mean() > 0.05) or len(time.distinct) < len(period.distinct) / 2
    max_run_count = max(len(period.distinct), 0 if is_within_day else len(values) / 10)
    is_interleaved = not period.is_function_of(time) or int(np.count_nonzero(differences)) >= max_run_count
    return is_time_name and (is_interleaved or bool(is_within_day and (period.is_date or (differences < 0).any())))


def _is_utc_name(name: str) -> bool:
    return "utc" in name.lower() or "gmt" in name.lower()


def _reject_zone_names(profiles: SampleProfiles, schema: Schema, names: Sequence[str]) -> None:
    last = profiles[schema.time[-1]]
    is_utc = last.has_pattern(f"{_HAS_ZONE}|{_UTC_OFFSET}") or _is_utc_name(
        profiles.sample.info.get_column_name(schema.time[0])
    )
    for index in column_names.find_columns(names, "zone"):
        if len(profiles[index].distinct) > 1 and not is_utc and not last.is_date_only:
            cause = (
                f"the times have no zone, and the column {names[index]!r} varies. Write it as a UTC offset, such as "
                "+02:00, or select the time to ignore it."
            )
            raise build_ambiguity_error(profiles.sample, cause, [{"time": schema.time}])


def _build_layout(profiles: SampleProfiles, columns: Columns) -> TimeLayout:
    if len(columns) <= 1:
        return TimeLayout()
    names = [profiles.sample.info.get_column_name(index) for index in columns]
    fields = {column_names.normalize_name(name): position for position, name in enumerate(names)}
    date_positions = (
        [fields[field] for field in _DATE_FIELDS if field in fields] if {"year", "month"} <= set(fields) else []
    )
    others = [position for position in range(len(columns)) if position not in date_positions]
    numeric = [
        position
        for position in others
        if profiles[columns[position]].is_numeric
        and not (position and profiles[columns[position]].has_pattern(_UTC_OFFSET))
    ]
    text = sorted(set(others) - set(numeric), key=lambda position: (not profiles[columns[position]].is_date, position))
    template: list[int | str] = [item for position in date_positions for item in ("-", position)][1:]
    if text and not template and profiles[columns[text[0]]].is_time_of_day:
        template = ["1970-01-01"]
    template += [item for position in text for item in (" ", position)][not template :]
    offsets = tuple((position, column_names.find_unit(names[position])) for position in numeric)
    part_names = [
        next((name for name, pattern in _PART_PATTERNS.items() if profiles[index].has_pattern(pattern)), "time")
        for index in columns
    ]
    return TimeLayout(
        tuple(template), offsets, tuple(part_names) if not offsets and len(set(part_names)) == len(columns) else ()
    )
