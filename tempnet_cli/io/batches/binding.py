"""Bind a schema to each of several tables, with one time format for all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import match_pattern
from tempnet_cli.core.array_types import Floats
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.schema.file_agreement import require_same_id_spelling
from tempnet_cli.io.schema.schema import Schema, align_schema
from tempnet_cli.io.schema.time_format import infer_time_axis, join_time_parts, restrict_orders
from tempnet_cli.io.tables.base import Table, TableSlice
from tempnet_cli.io.tables.sample import TableSample
from tempnet_cli.runtime.workspace import Workspace
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.dates import parse_date_candidates
from tempnet_cli.times.format import TimeFormat
from tempnet_cli.times.units import SECONDS_PER_UNIT

_YEAR_FIRST = 2
_YEAR_SECONDS = 365 * 86_400


@dataclass(frozen=True)
class BoundTable:
    table: Table
    schema: Schema


def bind_schema(
    tables: Sequence[Table], schema: Schema, options: TableOptions, workspace: Workspace, *, counts_months: bool = False
) -> tuple[list[BoundTable], TimeAxis]:
    """Apply `schema`, which was inferred for the first table, to all `tables`.

    With `counts_months`, times such as 2020-07 are parsed to counts of months, and otherwise to dates.
    """
    schemas = [align_schema(schema, tables[0].info, table.info) for table in tables]
    for table, each in zip(tables, schemas, strict=True):
        for index in table.info.column_errors.keys() & set(each.used_columns) - set(each.duration):
            raise InputError(
                f"{table.info.name}: the column {table.info.format_column(index)} {table.info.column_errors[index]}."
            )
    samples = list(map(TableSample, tables))
    if len(tables) > 1 and schema.source:
        require_same_id_spelling(samples, schemas)
    axis = infer_time_axis(samples, schemas, options) if schema.time else TimeAxis(TimeFormat())
    time_format = replace(axis.style, is_monthly=axis.style.is_monthly and counts_months)
    if time_format.is_order_ambiguous:
        time_format = resolve_date_order(list(map(BoundTable, tables, schemas)), time_format, workspace)
    axis = replace(axis, style=time_format)
    unit = axis.suspected_unit
    bind = partial(
        replace, time_format=time_format, skips_bad_rows=options.skip_bad_rows, missing_ids=options.get_missing_ids(),
        default_unit=unit or options.time_unit or "s",
        seconds_per_unit=Fraction(SECONDS_PER_UNIT[unit]) if unit else axis.seconds_per_unit,
    )  # fmt: skip
    return list(map(BoundTable, tables, map(bind, schemas))), axis


def resolve_date_order(tables: Sequence[BoundTable], time_format: TimeFormat, workspace: Workspace) -> TimeFormat:
    """Scan the time columns until the dates show the order of day, month and year.

    19/01/15 is valid with the year last and with the year first. The year is taken to be last, as is usual, unless
    the dates have dashes or that reading scatters them more widely than the other one.
    """
    extents = []
    for table_format, extent in workspace.map(partial(_scan_date_order, time_format), tables, "reading dates"):
        time_format = time_format.intersect_orders(table_format)
        extents.append(extent)
        if not time_format.is_order_ambiguous:
            return time_format
    year_first_span, other_span = _compute_spans(np.max(extents, axis=0), time_format)
    if year_first_span >= other_span * (2 if other_span > 2 * _YEAR_SECONDS else 1):
        return time_format.intersect_orders(TimeFormat(orders=(True, True, False)))
    return time_format


def _scan_date_order(time_format: TimeFormat, bound: BoundTable) -> tuple[TimeFormat, Floats]:
    """Return the remaining orders and, for each order, the negated first date and the last date."""
    schema, extent = bound.schema, np.full((2, len(time_format.orders)), -np.inf)
    for batch in bound.table.read_raw_batches(TableSlice(), schema.time, 1 << 20):
        column = join_time_parts([batch.columns[index] for index in schema.time], schema.time_layout)
        if not pa.types.is_string(column.type):
            continue
        candidates = parse_date_candidates(column)
        time_format = time_format.intersect_orders(restrict_orders(time_format, candidates))
        seconds = candidates.seconds[:, candidates.is_date]
        extent = np.maximum(extent, np.max([-1.0 * seconds, seconds], axis=2, initial=-np.inf))
        if match_pattern(column[:100], r"^\d+-").any():
            extent[:, :_YEAR_FIRST] = np.inf
        year_first_span, other_span = _compute_spans(extent, time_format)
        if year_first_span > max(10 * other_span, 10 * _YEAR_SECONDS):
            time_format = time_format.intersect_orders(TimeFormat(orders=(True, True, False)))
        if not time_format.is_order_ambiguous:
            break
    return time_format, extent


def _compute_spans(extent: Floats, time_format: TimeFormat) -> tuple[float, float]:
    """Return the seconds that the dates span with the year first, and the least that they span in another order."""
    spans = extent.sum(axis=0)
    return spans[_YEAR_FIRST], spans[:_YEAR_FIRST][list(time_format.orders[:_YEAR_FIRST])].min(initial=np.inf)
