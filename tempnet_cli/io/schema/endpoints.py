"""Choose the source and target columns by name, and check any inferred choice against the values."""

from collections.abc import Sequence
from itertools import combinations

import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import match_pattern, to_mask
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.column_names import Pair
from tempnet_cli.io.schema.ambiguity import Alternative, build_ambiguity_error
from tempnet_cli.io.schema.column_profile import ColumnProfile, SampleProfiles
from tempnet_cli.io.schema.schema import Schema
from tempnet_cli.io.schema.value_rules import MIN_EVIDENCE_ROWS

# Two columns with at least this Jaccard index could be the endpoints.
_MIN_OVERLAP = 0.2
_MAX_SEARCHED_COLUMNS = 12


def find_named_endpoints(profiles: SampleProfiles, names: Sequence[str]) -> Pair | None:
    """Return the one pair whose `names` and values both fit, or None. Raise if several do."""
    standard_pairs = column_names.find_standard_pairs(names)
    if standard_pairs and (len(names) <= 3 or [names[i].lower() for i in standard_pairs[0]] == ["source", "target"]):
        return standard_pairs[0]
    other_pairs = [pair for pair in column_names.find_affix_pairs(names) if pair not in standard_pairs]
    if not profiles.sample.row_count:
        return next(iter(standard_pairs + other_pairs), None)
    pairs = _select_id_pairs(profiles, standard_pairs)
    if len(pairs) == 1:
        _reject_local_ids(profiles, pairs[0], _select_id_pairs(profiles, other_pairs))
    pairs = pairs or _select_id_pairs(profiles, other_pairs)
    # Ids may be fractional, as arXiv's are, if no other pair fits.
    pairs = pairs or [pair for pair in standard_pairs if all(profiles[index].is_numeric for index in pair)]
    # Of an id and a name for the same nodes, the id is taken.
    pairs.sort(key=lambda pair: not column_names.is_id_name(names[pair[0]]))
    competing_columns = [pair for pair in pairs[1:] if not _is_alias(profiles, names, pair, pairs[0])]
    if competing_columns:
        alternatives = [_to_alternative(pair) for pair in pairs] + [_to_alternative(*pairs[:2])]
        cause = f"{len(pairs)} pairs of columns could hold the node ids, alone or combined."
        raise build_ambiguity_error(profiles.sample, cause, alternatives)
    return pairs[0] if pairs else None


def check_endpoints(profiles: SampleProfiles, schema: Schema, *, is_by_position: bool) -> None:
    """Reject inferred endpoints that the values contradict. `is_by_position`: no naming rule made them a pair."""
    sample, pair = profiles.sample, (schema.source[0], schema.target[0])
    header, (source, target) = sample.info.header, (profiles[index] for index in pair)
    if schema.is_bipartite or not sample.row_count:
        return
    overlap = source.compute_jaccard(target)
    candidates = [
        index for index in sample.indices if not header or index in (*pair, *schema.find_free_columns(header))
    ]
    competing_columns = [
        other
        for other in _find_overlapping_pairs(profiles, candidates, min(overlap or 1, _MIN_OVERLAP))
        if _is_rival(profiles, other, pair, schema)
    ]
    unused = [profiles[index] for index in candidates if index not in schema.used_columns]
    # A column that is the weight only by its position could as well hold ids, if it has many values.
    unused += [
        profiles[index]
        for index in schema.weight
        if not header and len(profiles[index].distinct) > max(len(target.distinct) / 2, 5)
    ]
    has_unused_columns = any(column.is_id_like and len(column.distinct) > 1 for column in unused)
    has_evidence = sample.row_count >= 3 and min(len(source.distinct), len(target.distinct)) > 1
    is_disjoint = is_by_position and not overlap and has_evidence and (has_unused_columns or bool(header))
    names = " and ".join(map(sample.info.format_column, pair))
    if is_disjoint:
        cause = (
            f"the columns {names} share no value, so they may not be the node ids. If they are separate sets of ids, "
            f"pass {format_option('bipartite', True)}."
        )
        raise build_ambiguity_error(
            sample,
            cause,
            suggest_role_assignments(
                profiles, schema, [*_find_split_ids(profiles, schema), *competing_columns] or [pair]
            ),
        )
    has_times = (
        _is_spell(profiles, pair)
        or _is_spell(profiles, pair[::-1])
        or any(column.is_date or column.is_time_of_day for column in (source, target))
    )
    # Measurements are fractional, and a few classes give many self-loops.
    is_attribute = (
        source.is_fractional or target.is_fractional or source.count_equal_rows(target) > 0.1 * sample.row_count
    )
    has_record_numbers = (source.is_permuted_row_index or target.is_permuted_row_index) and has_unused_columns
    # Ids of one set are spelled alike.
    paddings = sorted(match_pattern(column.values, r"^0\d+$").mean() for column in (source, target))
    has_other_spelling = is_by_position and has_unused_columns and paddings[0] == 0 and paddings[1] > 0.5
    if (
        competing_columns
        or has_other_spelling
        or (is_by_position and sum(column.is_id_like for column in unused) > 1 and _has_short_lengths(source, target))
        or has_times
        or has_record_numbers
        or (is_attribute and sum(column.is_id_like for column in unused) > 1)
    ):
        cause = f"the node ids could be in the columns {names}, or in others."
        raise build_ambiguity_error(
            sample, cause, suggest_role_assignments(profiles, schema, [*competing_columns, pair])
        )
    # Two sets of ids that are both numbered from 1 coincide by chance, also within a row.
    has_two_types = column_names.has_different_node_types(*map(sample.info.get_column_name, pair))
    if (
        header
        and is_by_position
        and overlap
        and source.is_numeric
        and (has_two_types or source.count_equal_rows(target))
    ):
        cause = f"the columns {names} share values, and may be separate sets of ids or one set."
        raise build_ambiguity_error(sample, cause, [{"bipartite": True}, _to_alternative(pair)])


def suggest_role_assignments(
    profiles: SampleProfiles, schema: Schema, pairs: Sequence[tuple[int, ...]] = ()
) -> list[Alternative]:
    """List the plausible endpoints, each with every plausible time column unless a name determines that."""
    sample, readings = profiles.sample, list[Alternative]()
    unnamed = [
        index for index in sample.indices if not (sample.info.header and index in (*schema.time, *schema.weight))
    ]
    known = [(schema.source[0], schema.target[0])] if schema.source and schema.target else []
    for columns in pairs or known or _find_overlapping_pairs(profiles, unnamed) or [(0, 1)] * (not sample.info.header):
        reading: dict[str, tuple[int, ...] | bool] = {
            "source": tuple(columns[: len(columns) // 2]),
            "target": tuple(columns[len(columns) // 2 :]),
        }
        if len(columns) == 2 and column_names.has_different_node_types(*map(sample.info.get_column_name, columns)):
            reading["bipartite"] = True
        others = [
            index
            for index in sample.indices
            if index not in columns and index not in schema.weight[: bool(sample.info.header)]
        ]
        times = [index for index in others if profiles[index].is_absolute_time]
        times = times or [index for index in others if profiles[index].is_numeric]
        is_time_known = sample.info.header and schema.time
        readings += [reading] if is_time_known or not times else [{**reading, "time": (time,)} for time in times[:3]]
    return readings


def build_matrix_error(profiles: SampleProfiles) -> InputError | None:
    """Return an error if the table is an adjacency matrix, with or without labels."""
    sample, column_count = profiles.sample, profiles.sample.info.column_count
    indices, has_labels = sample.indices[1:], False
    if (
        column_count < 3
        or not 2 <= sample.row_count <= column_count
        or not all(profiles[i].is_numeric or not len(profiles[i].head) for i in indices[-2:])
    ):
        return None
    first_column = profiles[0].values.to_pylist()
    labels = sample.info.header or [profiles[index].values[0].as_py() for index in sample.indices]
    first_column = first_column if sample.info.header else first_column[1:]
    has_labels = len(first_column) > 1 and all(map(str.__eq__, labels[1:], first_column)) and len(set(labels)) > 2
    is_square = sample.row_count == column_count or not sample.is_complete
    diagonal = (profiles[index].all_numbers[index] for index in sample.indices[: sample.row_count])
    if not has_labels and not (is_square and all(value == 0 for value in diagonal)):
        return None
    cause = "this is an adjacency matrix, not a list of links. Convert it to one row per link: source, target, weight."
    return build_ambiguity_error(sample, cause)


def _select_id_pairs(profiles: SampleProfiles, pairs: list[Pair]) -> list[Pair]:
    return [
        pair for pair in pairs if all(profiles[index].is_id_like for index in pair) and not _is_spell(profiles, pair)
    ]


def _is_spell(profiles: SampleProfiles, pair: Pair) -> bool:
    start, end = (profiles[index] for index in pair)
    return (
        start.is_epoch
        and end.is_epoch
        and abs(end.median_magnitude / start.median_magnitude - 1) < 0.1
        and bool((end.all_numbers >= start.all_numbers).all() and start.compute_jaccard(end) < _MIN_OVERLAP)
    )


def _has_short_lengths(start: ColumnProfile, end: ColumnProfile) -> bool:
    """Return whether `end` exceeds `start` by little in every row, as the ends of spells do."""
    if not (start.is_numeric and end.is_numeric) or len(start.values) < MIN_EVIDENCE_ROWS:
        return False
    lengths = end.all_numbers - start.all_numbers
    return bool(lengths.min() >= 0 and lengths.max() < (start.numbers.max() - start.numbers.min()) / 10)


def _is_alias(profiles: SampleProfiles, names: Sequence[str], pair: Pair, other: Pair) -> bool:
    """Return whether `pair` labels the same nodes as `other`."""
    if column_names.strip_id_affixes(names[pair[0]]) == column_names.strip_id_affixes(names[other[0]]):
        return True
    columns = [(profiles[index], profiles[other_index]) for index, other_index in zip(pair, other, strict=True)]
    has_same_overlap = columns[0][0].compute_jaccard(columns[1][0]) == columns[0][1].compute_jaccard(columns[1][1])
    return has_same_overlap and all(
        first.is_function_of(second) and second.is_function_of(first) for first, second in columns
    )


def _reject_local_ids(profiles: SampleProfiles, pair: Pair, group_pairs: list[Pair]) -> None:
    """Reject ids that are unique only within a group: their self-loops are all between different groups."""
    is_self_loop = to_mask(pc.equal(*(profiles[index].values for index in pair)))
    for groups in group_pairs if is_self_loop.any() else ():
        source_group, target_group = (profiles[index] for index in groups)
        if (
            source_group.compute_jaccard(target_group)
            and not to_mask(pc.equal(source_group.values, target_group.values))[is_self_loop].any()
        ):
            cause = "equal ids occur in one row with different attributes, so an id may be spread over two columns."
            raise build_ambiguity_error(profiles.sample, cause, [_to_alternative(groups, pair), _to_alternative(pair)])


def _find_overlapping_pairs(
    profiles: SampleProfiles, indices: Sequence[int], min_overlap: float = _MIN_OVERLAP
) -> list[Pair]:
    """Return the pairs of id-like columns that share values, those with the most distinct shared values first."""
    indices = [index for index in indices[:_MAX_SEARCHED_COLUMNS] if profiles[index].is_id_like]
    overlaps = {pair: profiles[pair[0]].compute_jaccard(profiles[pair[1]]) for pair in combinations(indices, 2)}
    pairs = [pair for pair, overlap in overlaps.items() if overlap >= min_overlap]
    return sorted(pairs, key=lambda pair: -overlaps[pair] * len(profiles[pair[0]].distinct))


def _is_rival(profiles: SampleProfiles, other: Pair, pair: Pair, schema: Schema) -> bool:
    """Return whether the values support the endpoints `other` about as well as `pair`."""
    (source, target), (first, second) = ([profiles[index] for index in each] for each in (pair, other))
    overlap, other_overlap = source.compute_jaccard(target), first.compute_jaccard(second)
    if other == tuple(sorted(pair)) or len(source.values) < 4 or first.count_equal_rows(second) == len(first.values):
        return False
    if not overlap:
        return True
    if set(other) & set(schema.time):
        return False
    if set(other).isdisjoint(pair):
        # Attributes of the nodes, such as their classes, have fewer values than the ids and are determined by them.
        return not (first.is_function_of(source) and second.is_function_of(target)) and len(first.distinct) >= min(
            len(source.distinct), len(target.distinct)
        )
    # Two columns that are not the endpoints are equal in some rows by chance.
    loop_count, other_loop_count = source.count_equal_rows(target), first.count_equal_rows(second)
    if other[1] - other[0] > 1 or other_loop_count > loop_count or len(source.values) < 8:
        return False
    return other_overlap > (0.5 if loop_count and not other_loop_count else 1.5) * overlap


def _find_split_ids(profiles: SampleProfiles, schema: Schema) -> list[tuple[int, ...]]:
    """Return the columns of `first last first last`, if they share values in that pattern."""
    free = [index for index in profiles.sample.indices if index not in schema.time][:4]
    is_split = len(free) == 4 and all(profiles[free[i]].compute_jaccard(profiles[free[i + 2]]) for i in range(2))
    return [tuple(free)] * is_split


def _to_alternative(*pairs: Pair) -> Alternative:
    return dict(zip(("source", "target"), zip(*pairs, strict=True), strict=True))
