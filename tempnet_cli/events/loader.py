"""Read the input once into an `EventSet`, from which any number of networks can be built."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import pyarrow as pa

from tempnet_cli.arrays.arrow import match_pattern
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.checks import check_scanned_ids, check_time_unit, require_declared_rows
from tempnet_cli.events.event_set import EventSet, EventTotals
from tempnet_cli.events.options import DROP_REASONS, Count, Reading
from tempnet_cli.events.scan import ScanPlan, ScanResult, scan_tables
from tempnet_cli.io import column_names
from tempnet_cli.io.batches.binding import BoundTable, bind_schema
from tempnet_cli.io.batches.id_checks import find_similar_ids, has_reformatted_integers
from tempnet_cli.io.batches.ids import restore_integers
from tempnet_cli.io.batches.reader import build_no_rows_error, read_batches
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.patterns import is_number_or_time
from tempnet_cli.io.schema.events import Requirement, find_truth_label_column, infer_event_schema
from tempnet_cli.io.schema.file_agreement import require_same_column_order
from tempnet_cli.io.schema.schema import Schema
from tempnet_cli.io.tables.base import TableSlice
from tempnet_cli.io.tables.delimited import DelimitedTable, open_delimited
from tempnet_cli.io.tables.detection import Sources, open_tables
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.units import is_calendar_length

# What the caller reads. "signed events" may have negative weights. "weights" reads times only if there are no weights.
# "links" reads only the endpoints; "marked links" also applies a column `significant`, and may find no rows.
# "rated links" is like it, but reads a flag or a weight of any sign as the weight, and keeps the rows where that is 0.
Purpose = Literal["events", "signed events", "weights", "links", "marked links", "rated links"]
# The summary has these keys only if rows were dropped for them.
_OPTIONAL_REASONS = ("missing_id", "not_selected")


def read_events(
    sources: Sources,
    reading: Reading,
    purpose: Purpose,
    workspace: Workspace,
    *,
    keep_self_loops: bool = False,
    keep_tables: bool = False,
    default_count: Count = "events",
) -> EventSet:
    """Read `sources`. The weights are validated only if `reading.count`, or else `default_count`, counts them."""
    tables, skipped_files = open_tables(sources, reading, workspace, reading.get_selected_columns().values())
    infer_schema = partial(_infer_schema, reading=reading, purpose=purpose)
    schema = infer_schema(TableSample(*tables))
    if not tables[0].info.header:
        require_same_column_order([TableSample(table, nbytes=1 << 16) for table in tables], schema, infer_schema)
    schema = replace(
        schema, list_separator=reading.list_separator, checks_weights=(reading.count or default_count) == "events"
    )
    lengths = [str(length) for length in (reading.resolution, reading.gap) if length not in (None, "auto")]
    bound_tables, axis = bind_schema(tables, schema, reading, workspace, counts_months=all(map(str.isdecimal, lengths)))
    timezone = reading.timezone or ("UTC" if any(map(is_calendar_length, lengths)) else None)
    input_axis, axis = axis, axis.apply_timezone(timezone) if timezone else axis
    plan = ScanPlan(
        *_parse_time_options(reading, axis), schema.is_bipartite, keep_self_loops,
        keeps_zero_weights=purpose == "rated links",
        batch_bytes=min(workspace.task_bytes // 16, 1 << 22), store=workspace.store,
        time_scale=axis.epoch_scale or Fraction(1),
    )  # fmt: skip
    name = tables[0].info.name if len(tables) == 1 else f"{len(tables)} files"
    result, bound_tables, plan = _scan_to_completion(bound_tables, plan, workspace, name)
    if not result.batches and purpose not in ("marked links", "rated links"):
        raise _build_no_events_error(name, result.totals)
    check_scanned_ids(result, bound_tables, name)
    require_declared_rows(result, bound_tables)
    axis = check_time_unit(result, input_axis, name)
    axis = axis.apply_timezone(timezone) if timezone else axis
    _parse_time_options(reading, axis)
    description = {"input": name} | _describe_input(bound_tables, skipped_files, result.totals)
    if similar_ids := find_similar_ids(result.ids[: result.source_count]) or find_similar_ids(
        result.ids[result.source_count :]
    ):
        description["similar_ids"] = similar_ids
    attributes = None
    if reading.node_attributes is not None:
        from tempnet_cli.events.node_attributes import read_node_attributes

        attributes = read_node_attributes(reading.node_attributes, result.ids, reading, workspace)
    roles = frozenset("end" if role == "duration" else role for role in schema.roles)
    return EventSet(
        result.batches, result.ids, result.source_count, reading.directed or schema.is_bipartite, schema.is_bipartite,
        axis, result.totals, roles, description,
        _find_integer_roles(bound_tables, result), tables[0].info.declarations.is_directed, attributes,
        (bound_tables, plan) if keep_tables else None,
    ).widen_period(plan.since, plan.until, result.totals.unclipped)  # fmt: skip


def read_node_ids(source: Sources, options: TableOptions, workspace: Workspace) -> pa.Array:
    """Return the ids in the first column. A text file's first row is an id, unless it is a known column name."""
    options = replace(options, header=bool(options.header))
    tables, _ = open_tables(source, options, workspace, ())
    info = tables[0].info
    if info.layout.startswith("spaces") and options.delimiter is None:
        head = TableSample(tables[0]).get_head(range(info.column_count))
        if not any(is_number_or_time(values[0].as_py()) for values in head if len(values)):
            # Spaces between words are part of a name.
            tab_options = replace(options, delimiter="tab")
            tables = [
                open_delimited(table.stream, tab_options, ()) for table in tables if isinstance(table, DelimitedTable)
            ]
    schema = Schema(node=(0,), skips_bad_rows=options.skip_bad_rows)
    parts = [batch.ids["node"] for table in tables for batch in read_batches(table, schema, TableSlice(), 1 << 22)]
    if not sum(map(len, parts)):
        raise build_no_rows_error(info.name)
    ids = pa.concat_arrays(parts)
    ids = restore_integers(ids) if has_reformatted_integers(ids, info.name) else ids
    return ids[1:] if not info.header and column_names.find_columns(ids[:1].to_pylist(), "node") else ids


def _infer_schema(sample: TableSample, reading: Reading, purpose: Purpose) -> Schema:
    """Infer the schema, and keep only the roles that `purpose` reads."""
    time_options = (reading.since, reading.until, reading.end, reading.duration)
    requirement: Requirement = "rows" if reading.count else "weights"
    if purpose.endswith("links"):
        requirement = "links"
    elif purpose != "weights" or reading.count not in (None, "events") or time_options != (None,) * 4:
        requirement = "times"
    schema = infer_event_schema(sample, reading, requirement, is_bipartite=reading.bipartite)
    if requirement == "times":
        return replace(schema, allows_negative=purpose == "signed events")
    if requirement != "links":
        return schema.assign(time=()) if schema.weight else schema
    weight, header = schema.weight, [name.lower() for name in sample.info.header or ()]
    links = schema.assign(time=(), end=(), duration=(), weight=())
    if purpose == "rated links":
        weight = find_truth_label_column(sample, schema) if reading.weight is None else weight
        return replace(links, weight=weight, allows_negative=True, has_boolean_weights=True)
    return links.assign(
        significant=header.index("significant") if "significant" in header and purpose != "links" else ()
    )


def _scan_to_completion(
    tables: list[BoundTable], plan: ScanPlan, workspace: Workspace, name: str
) -> tuple[ScanResult, list[BoundTable], ScanPlan]:
    """Scan the tables, and scan them again if they have open spells or respelled integer ids.

    Only all rows together show where the data end, and whether 12.0 is the id 12.
    """
    result = scan_tables(tables, plan, workspace)
    integer_roles = frozenset(
        role for role, ids in result.get_side_ids().items() if has_reformatted_integers(ids, name)
    )
    starts, ends = result.totals.all_starts, result.totals.all_ends
    if starts and ends and result.totals.rows["open_spells"]:
        plan = replace(plan, open_end=max(ends.last, starts.last + (starts | ends).spacing))
    if not integer_roles and plan.open_end is None:
        return result, tables, plan
    for batch in result.batches:
        batch.events.discard()
    tables = [BoundTable(bound.table, replace(bound.schema, integer_roles=integer_roles)) for bound in tables]
    return scan_tables(tables, plan, workspace), tables, plan


def _parse_time_options(reading: Reading, axis: TimeAxis) -> tuple[Fraction | None, Fraction | None]:
    """Return `since` and `until`. Validate the lengths too, so that an invalid one fails before a long read."""
    since = None if reading.since is None else axis.parse_time(reading.since, "since")
    until = None if reading.until is None else axis.parse_time(reading.until, "until")
    if since is not None and until is not None and since >= until:
        raise InputError(
            f"{format_option('since', reading.since)} must be earlier than {format_option('until', reading.until)}."
        )
    if reading.resolution is not None:
        axis.parse_duration(reading.resolution, "resolution")
    if reading.gap is not None and str(reading.gap) not in ("auto", "0", "0.0"):
        axis.parse_duration(reading.gap, "gap")
    return since, until


def _find_integer_roles(tables: Sequence[BoundTable], result: ScanResult) -> frozenset[str]:
    """Return the endpoint roles whose ids the caller passed as integers, in tables in memory."""
    roles = frozenset(
        role
        for role, side_ids in result.get_side_ids().items()
        if all(bound.table.info.numeric_columns.issuperset(bound.schema.roles[role]) for bound in tables)
        and match_pattern(side_ids, r"\A-?\d{1,20}\z").all()
    )
    return roles if result.is_bipartite or len(roles) == 2 else frozenset()


def _describe_input(tables: Sequence[BoundTable], skipped_files: list[str], totals: EventTotals) -> dict[str, Any]:
    info, schema = tables[0].table.info, tables[0].schema
    free = schema.find_free_columns([info.header[i] if info.header else "unnamed" for i in range(info.column_count)])
    names = schema.mask_used_names(info.header or ())
    end_columns = column_names.find_columns(names, "end") + column_names.find_columns(names, "duration")
    columns = {role: "+".join(map(info.get_column_name, indices)) for role, indices in schema.roles.items()}
    columns |= dict(zip(schema.time_layout.part_names, map(info.get_column_name, schema.time), strict=False))
    has_unused_end = end_columns and schema.time and not (schema.end or schema.duration)
    return {
        "files": [bound.table.info.name for bound in tables],
        "skipped_files": skipped_files,
        "layout": info.layout,
        "declared_directed": info.declarations.is_directed,
        "columns": columns,
        "unused_columns": [info.get_column_name(index) for index in free],
        "unused_end_column": info.get_column_name(end_columns[0]) if has_unused_end else None,
        "rows": totals.rows["read"],
        "dropped": {
            reason: totals.rows[reason]
            for reason in DROP_REASONS
            if totals.rows[reason] or reason not in _OPTIONAL_REASONS
        },
    }


def _build_no_events_error(name: str, totals: EventTotals) -> InputError:
    if not totals.rows["read"]:
        return build_no_rows_error(name)
    reasons = [f"{totals.rows[key]:,} row(s){text}" for key, text in DROP_REASONS.items() if totals.rows[key]]
    hint = f" If sources and targets are separate sets of ids, pass {format_option('bipartite', True)}."
    return InputError(
        f"{name}: no events are left after dropping {', '.join(reasons)}.{hint * bool(totals.rows['self_loops'])}"
    )
