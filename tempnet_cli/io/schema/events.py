"""Infer which columns of an event table hold the source, the target, the time and the weight."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from tempnet_cli.arrays.arrow import match_pattern
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io import column_names
from tempnet_cli.io.options import ColumnOptions
from tempnet_cli.io.patterns import FALSE, TRUE
from tempnet_cli.io.schema.ambiguity import Alternative, build_ambiguity_error
from tempnet_cli.io.schema.column_profile import SampleProfiles
from tempnet_cli.io.schema.endpoints import (
    build_matrix_error,
    check_endpoints,
    find_named_endpoints,
    suggest_role_assignments,
)
from tempnet_cli.io.schema.schema import Columns, Schema
from tempnet_cli.io.schema.selection import build_duplicate_name_error, select_given_columns
from tempnet_cli.io.schema.time_columns import complete_time_columns, find_time_column
from tempnet_cli.io.schema.unused_columns import reject_stop_rows, reject_unnamed_weights
from tempnet_cli.io.schema.value_rules import infer_roles_from_values
from tempnet_cli.io.tables.sample import TableSample

# What the caller needs besides the endpoints: times; weights, or else times to count rows by; a count of rows, times
# their weights if these are named; or nothing.
Requirement = Literal["times", "weights", "rows", "links"]


def infer_event_schema(
    sample: TableSample, options: ColumnOptions, requirement: Requirement, *, is_bipartite: bool = False
) -> Schema:
    """Assign roles by options first, then by declarations, header names or values. Reject an ambiguous table."""
    info, profiles = sample.info, SampleProfiles(sample)
    given = select_given_columns(info, options)
    if info.column_count < 2:
        raise InputError(
            f"{info.name}: found only one column. If the file has more, pass {format_option('delimiter')}."
        )
    schema = replace(given, is_bipartite=is_bipartite or info.declarations.is_bipartite)
    has_inferred_endpoints, is_ambiguous = not (given.source and given.target), False
    if info.declarations.has_standard_columns and not info.header:
        schema, has_inferred_endpoints = _apply_declared_roles(sample, schema), False
    elif info.header:
        schema = _infer_roles_from_names(profiles, info.header, schema, requirement == "times")
    else:
        schema, is_ambiguous = infer_roles_from_values(profiles, schema, requirement == "times")
    pair = (*schema.source[:1], *schema.target[:1])
    names = [info.get_column_name(index) for index in pair]
    is_standard_pair = bool(column_names.find_standard_pairs(names))
    if (
        has_inferred_endpoints
        and (not is_standard_pair or len(names[0]) == 1)
        and (error := build_matrix_error(profiles))
    ):
        raise error
    missing_roles = [
        role for role in ("source", "target", *["time"] * (requirement == "times")) if role not in schema.roles
    ]
    if missing_roles or (is_ambiguous and requirement != "links"):
        raise _build_missing_role_error(profiles, schema, missing_roles or ["time", "weight"], requirement)
    schema = replace(schema, is_bipartite=schema.is_bipartite or column_names.is_bipartite_pair(*names))
    if requirement == "times" or (requirement != "links" and not schema.weight):
        schema = complete_time_columns(profiles, schema, is_given=bool(given.time))
    if has_inferred_endpoints and not is_standard_pair and info.column_count > 2:
        check_endpoints(profiles, schema, is_by_position=not column_names.find_affix_pairs(names))
    has_other_columns = info.column_count > len(schema.used_columns) - len(schema.weight) * (not info.header)
    if has_other_columns and schema.time and not (schema.condition or info.declarations.has_standard_columns):
        reject_stop_rows(profiles, schema)
    if has_other_columns and requirement == "weights" and not (schema.time or schema.weight):
        reject_unnamed_weights(profiles, schema)
    return schema


def find_truth_label_column(sample: TableSample, schema: Schema) -> Columns:
    """Find the column that says whether a link is true: `significant`, or the only boolean one, or a named weight."""
    header = [name.lower() for name in sample.info.header or ()]
    if "significant" in header:
        return (header.index("significant"),)
    flags = []
    for index in sample.indices:
        if index not in (*schema.source, *schema.target) and not (header and column_names.is_index(header[index])):
            is_false, is_true = (match_pattern(sample.get_text(index), pattern) for pattern in (FALSE, TRUE))
            flags += [index] * bool(is_false.any() and is_true.any() and (is_false | is_true).all())
    if len(flags) > 1:
        cause = f"{len(flags)} columns could say whether a link is true."
        raise build_ambiguity_error(sample, cause, [{"weight": (index,)} for index in flags])
    return tuple(flags) or (schema.weight if header else ())


def _apply_declared_roles(sample: TableSample, given: Schema) -> Schema:
    standard = zip(("source", "target", "weight", "time"), sample.indices, strict=False)
    schema = given.assign(**{role: index for role, index in standard if index not in given.used_columns} | given.roles)
    weight_type = sample.info.declarations.weight_type
    if weight_type == "weights" or given.weight or not schema.weight or not schema.time:
        return schema
    if (
        weight_type == "changes" and schema.weight[0] not in given.condition
    ):  # A row that removes a link is not an event.
        schema = schema.add_condition(schema.weight, ("1", "+1"))
    return schema.assign(weight=())


def _infer_roles_from_names(profiles: SampleProfiles, header: Sequence[str], given: Schema, needs_time: bool) -> Schema:
    schema = given
    if not (given.source or given.target):
        pair = find_named_endpoints(profiles, given.mask_used_names(header)) or ()
    else:
        pairs = column_names.find_standard_pairs(header) + column_names.find_affix_pairs(header)
        matching = [pair for pair in pairs if pair[:1] == given.source or pair[1:] == given.target]
        pair = next(iter(matching + column_names.find_standard_pairs(header)), ())
    endpoints = zip(("source", "target"), pair, strict=False)
    schema = given.assign(**{role: index for role, index in endpoints if index not in given.used_columns} | given.roles)
    for kind in ("weight", *["amount"] * (not needs_time)):
        schema = schema.assign(
            weight=schema.weight or column_names.find_columns(schema.mask_used_names(header), kind)[:1]
        )
    if not schema.time and (needs_time or not schema.weight):
        schema = schema.assign(
            time=find_time_column(profiles, schema.mask_used_names(header), schema.find_free_columns(header))
        )
    missing_roles = [role for role in ("source", "target") if role not in schema.roles]
    free = [index for index in schema.find_free_columns(header) if header[index].lower() != "significant"]
    if missing_roles and len(missing_roles) == len(free):
        name_roles = [column_names.get_endpoint_role(header[index]) for index in free]
        is_reversed = len(free) == 2 and (name_roles[0] == "target" or name_roles[1] == "source")
        schema = schema.assign(**dict(zip(missing_roles, free[:: -1 if is_reversed else 1], strict=True)))
    for role, (index, *_) in schema.roles.items():
        if role not in given.roles and header.count(header[index]) > 1:
            raise build_duplicate_name_error(profiles.sample.info, role, header[index])
    return schema


def _build_missing_role_error(
    profiles: SampleProfiles, schema: Schema, roles: Sequence[str], requirement: Requirement
) -> InputError:
    sample = profiles.sample
    if not sample.row_count:
        return InputError(f"{sample.info.name}: there is a header but no valid rows.")
    cause = (
        f"cannot infer which column holds the {' or the '.join(roles)}. The file has {sample.info.describe_columns()}. "
        f"Pass a name, or a position from 1, to {' and '.join(map(format_option, roles))}."
    )
    if roles == ["time"]:
        cause += " A network without times has a backbone only by a static filter, such as disparity."
        if schema.weight and not sample.info.header:
            evidence = (
                "The file declares that"
                if sample.info.declarations.has_standard_columns
                else "No ordered pair repeats, so"
            )
            return build_ambiguity_error(sample, f"{cause} {evidence} column {schema.weight[0] + 1} holds weights.")
    readings = suggest_role_assignments(profiles, schema)
    alternatives: list[Alternative] = [reading for reading in readings if "time" in reading or "time" not in roles]
    if requirement == "links":
        alternatives = [{name: value for name, value in reading.items() if name != "time"} for reading in readings]
    elif requirement != "times":
        alternatives += [
            {"weight" if role == "time" else role: value for role, value in reading.items()} for reading in readings
        ]
    return build_ambiguity_error(sample, cause, alternatives)
