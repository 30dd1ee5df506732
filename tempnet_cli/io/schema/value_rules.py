"""Infer the roles of unnamed columns from their values."""

import numpy as np

from tempnet_cli.io.schema.column_profile import ColumnProfile, SampleProfiles, has_repeated_pairs
from tempnet_cli.io.schema.schema import Schema

# Fewer rows than this are in ascending order, or have no repeated pair, by chance.
MIN_EVIDENCE_ROWS = 8


def infer_roles_from_values(profiles: SampleProfiles, given: Schema, needs_time: bool) -> tuple[Schema, bool]:
    """Add to `given` the roles that the values determine, for the layouts `u v t`, `u v w t`, `t u v ...` and `u v w`.

    Also return whether a column could be either the time or the weight.
    """
    sample = profiles.sample
    schema, free = given, [index for index in sample.indices if index not in given.used_columns]
    missing_roles = [role for role in ("source", "target") if role not in given.roles]
    if missing_roles and (len(free) == len(missing_roles) or given.time):
        schema = schema.assign(**dict(zip(missing_roles, free, strict=False)))
        free, missing_roles = free[len(missing_roles) :], []
    if not free or (not missing_roles and schema.time and sample.info.column_count > 4) or not sample.row_count:
        return schema, False
    free = [index for index in free if not profiles[index].is_time_of_day]
    if len(missing_roles) == 2 and len(free) >= 3:
        fourth = profiles[free[3]] if len(free) > 3 else None
        if fourth and profiles[0].is_sequential_row_index and (fourth.is_numeric or fourth.is_date):
            if not fourth.is_absolute_time:
                return schema, False  # Column 1 could be row numbers or times.
            if profiles[0].numbers[0] == 0 or len(profiles[free[2]].distinct) > 1:
                free = free[1:]
        first, middle, last = (profiles[index] for index in free[:3])
        is_time_fourth = fourth and fourth.is_absolute_time and not first.is_absolute_time
        is_time_first = False if is_time_fourth else _is_time_first(first, middle, last, schema.is_bipartite)
        is_network = not needs_time and len(free) == 3 and not has_repeated_pairs(first, middle)
        if is_time_first is None and not is_network:
            return schema, False
        if is_time_first:
            # After row numbers or record ids, the times may be in any later column.
            has_rival = any(is_time_rival(profiles[i], first) for i in free[3:])
            return schema.assign(time=() if has_rival else free[0], source=free[1], target=free[2]), has_rival
        schema, free = schema.assign(source=free[0], target=free[1]), free[2:]
    elif missing_roles:
        return schema, False
    roles = _infer_time_and_weight(profiles, schema, free, needs_time)
    return schema.assign(**(roles or {}) | schema.roles), roles is None


def _is_time_first(first: ColumnProfile, middle: ColumnProfile, last: ColumnProfile, is_bipartite: bool) -> bool | None:
    """Choose between `t u v` and `u v t`, or return None. `middle` holds ids in both, so the other ids resemble it."""
    if not (first.is_numeric or first.is_date):
        return False
    value_types = [(column.is_date, column.is_numeric, column.is_fractional) for column in (first, middle, last)]
    for in_first, in_middle, in_last in zip(*value_types, strict=True):
        if in_first != in_last:
            return bool(in_first != in_middle)
    if first.is_epoch != last.is_epoch and not middle.is_epoch:
        return first.is_epoch
    first_overlap, last_overlap = (0.0 if is_bipartite else middle.compute_jaccard(other) for other in (first, last))
    if first_overlap >= max(2 * last_overlap, 0.05):
        return False
    if last_overlap >= max(2 * first_overlap, 0.05) and not last.is_ascending:
        # The few sources of a sorted sample resemble times. Small weights resemble ids, but equal `middle` by chance.
        is_within_id_range = (
            first.max_magnitude <= middle.max_magnitude and last.max_magnitude <= 2 * middle.max_magnitude
        )
        if middle.count_equal_rows(last) / len(middle.values) * len(middle.distinct) >= 0.3:
            return None
        if has_repeated_pairs(middle, last) or not is_within_id_range:
            return True
    for candidate, other in ((first, last), (last, first)):
        is_largest = candidate.max_magnitude >= 10 * max(middle.max_magnitude, other.max_magnitude)
        if candidate.is_ascending and is_largest and not (is_bipartite and candidate is first):
            return candidate is first
    if first.max_magnitude <= 2 * middle.max_magnitude and last.max_magnitude >= 10 * middle.max_magnitude:
        return False
    return False if last.is_ascending and not first.is_ascending and len(last.values) >= MIN_EVIDENCE_ROWS else None


def _infer_time_and_weight(
    profiles: SampleProfiles, schema: Schema, free: list[int], needs_time: bool
) -> dict[str, int] | None:
    """Return the time and weight columns among `free`, or None if they are ambiguous."""
    free = [index for index in free if profiles[index].is_numeric or profiles[index].is_date]
    if not free or schema.time:
        return {"weight": free[0]} if free and schema.target[0] < free[0] < schema.time[0] else {}
    third = profiles[free[0]]
    if len(free) == 1:
        role = "time" if schema.weight else _classify_third_column(profiles, schema, third, needs_time)
        return None if role is None else {role: free[0]}
    fourth = profiles[free[1]]
    is_spell = third.is_absolute_time and fourth.is_absolute_time
    third_evidence, fourth_evidence = _collect_time_evidence(third, fourth), _collect_time_evidence(fourth, third)
    roles = {"time": free[0]} if third_evidence > fourth_evidence or is_spell else {"weight": free[0], "time": free[1]}
    time = profiles[roles["time"]]
    others = [profiles[index] for index in free if index != roles["time"]]
    has_rival = any(is_time_rival(other, time) for other in others)
    if has_rival or (third_evidence == fourth_evidence and not is_spell):
        return None
    return {"time": roles["time"]} if third.is_consecutive and len(third.values) >= MIN_EVIDENCE_ROWS else roles


def _classify_third_column(
    profiles: SampleProfiles, schema: Schema, third: ColumnProfile, needs_time: bool
) -> str | None:
    """Return "time" for `u v t`, "weight" for `u v w`, or None."""
    if third.is_absolute_time:
        return "time"
    source, target = profiles[schema.source[0]], profiles[schema.target[0]]
    numbers, has_repeats = third.numbers, has_repeated_pairs(source, target)
    # Weights are skewed towards their minimum, and times are spread over their range.
    is_spread = len(third.distinct) > MIN_EVIDENCE_ROWS and np.median(numbers) - numbers.min() > 0.2 * np.ptp(numbers)
    is_sorted = len(numbers) > 1 and (np.diff(numbers) >= 0).mean() > 0.95 and len(third.distinct) > 1
    if not needs_time:
        if has_repeats:
            return "time" if is_sorted else None
        return None if third.is_ascending and len(third.distinct) > MIN_EVIDENCE_ROWS else "weight"
    if has_repeats or len(numbers) <= 3 or (is_sorted and (is_spread or len(third.distinct) == len(numbers))):
        return "time"
    may_repeat = not profiles.sample.is_complete or len(source.join(target).distinct) < len(source.values)
    return "time" if is_spread and may_repeat else "weight"


def _collect_time_evidence(column: ColumnProfile, other: ColumnProfile) -> tuple[bool, ...]:
    """Test whether `column`, and not `other`, holds the times. The strongest evidence comes first."""
    return (
        column.is_absolute_time,
        len(other.distinct) == 1,
        column.is_ascending and len(column.values) >= MIN_EVIDENCE_ROWS,
        column.median_magnitude >= 100 * max(other.median_magnitude, 1) and len(column.distinct) > len(other.distinct),
    )


def is_time_rival(column: ColumnProfile, time: ColumnProfile) -> bool:
    """Return whether `column` could hold the times, with `time` being end times, record numbers or another quantity."""
    if time.is_absolute_time:
        return column.value_type == time.value_type and bool((column.compute_times() < time.compute_times()).any())
    if not column.is_numeric or len(column.distinct) == 1:
        return column.is_date
    lengths = time.all_numbers - column.all_numbers
    if lengths.min() >= 0 and 0 < np.ptp(lengths) < np.ptp(column.numbers) / 2:  # `time` follows `column` as its end.
        return True
    if column.is_ascending and not time.is_ascending:
        return True
    is_trusted = time.is_ascending and len(time.distinct) < len(time.values) and not column.is_ascending
    return column.is_epoch or (
        not is_trusted and (time.is_consecutive or len(column.distinct) > len(time.distinct) / 4)
    )
