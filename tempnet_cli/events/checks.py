"""The checks of the input that need all of its rows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from tempnet_cli.core.array_types import Ints
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.endpoints import iterate_endpoints
from tempnet_cli.events.scan import ScanResult
from tempnet_cli.io.batches.binding import BoundTable
from tempnet_cli.io.batches.id_checks import reject_id_lists, reject_placeholders
from tempnet_cli.times.axis import TimeAxis
from tempnet_cli.times.dates import SERIAL_DATES
from tempnet_cli.times.units import find_epoch_unit


def check_scanned_ids(result: ScanResult, tables: Sequence[BoundTable], name: str) -> None:
    """Reject placeholders and lists among the ids, unless an option says how to read them."""
    schema, count_rows = tables[0].schema, partial(_count_rows, result)
    if schema.missing_ids is None:
        reject_placeholders(result.ids, count_rows, name, trusts_na=tables[0].table.info.declarations.has_quoted_text)
    if schema.list_separator is None:
        reject_id_lists(result.ids, count_rows, name)


def require_declared_rows(result: ScanResult, tables: Sequence[BoundTable]) -> None:
    declared_count = sum(bound.table.info.declarations.row_count or 0 for bound in tables)
    if result.totals.rows["read"] < declared_count and not tables[0].schema.skips_bad_rows:
        raise InputError(
            f"{tables[0].table.info.name}: the size line declares {declared_count:,} entries, and only "
            f"{result.totals.rows['read']:,} follow. "
            f"To read a truncated file, pass {format_option('skip_bad_rows', True)}."
        )


def check_time_unit(result: ScanResult, axis: TimeAxis, name: str) -> TimeAxis:
    """Reject epoch times in mixed units. Return `axis`, marked if the times may be a spreadsheet's serial dates."""
    extent = result.totals.starts
    if extent is None or axis.style.dates or axis.unit:
        return axis
    first_unit, last_unit = find_epoch_unit(float(extent.first)), find_epoch_unit(float(extent.last))
    if first_unit and last_unit and first_unit != last_unit:
        raise InputError(
            f"{name}: the times mix units: {axis.format_time(extent.first)} looks like epoch {first_unit}, and "
            f"{axis.format_time(extent.last)} like epoch {last_unit}. Convert them to one unit; if they already have "
            f"one, name it with {format_option('time_unit')}."
        )
    if axis.suspected_unit or not SERIAL_DATES.start <= extent.first <= extent.last < SERIAL_DATES.stop:
        return axis
    # Seconds since midnight have the same range, but few decimals, and span more than one step.
    max_plain_seconds = Fraction(0) if extent.spacing.denominator > 1000 else extent.last - extent.first
    evidence = f"{name}: {axis.format_time(extent.first)} may be a spreadsheet's serial date, which counts days"
    return replace(axis, suspected_unit="d", unit_evidence=evidence, max_plain_seconds=max_plain_seconds)


def _count_rows(result: ScanResult, nodes: Ints) -> Ints:
    """Return the number of events of each of `nodes`, which are ascending: as source in row 0, as target in row 1."""
    counts = np.zeros((2, len(nodes)), np.int64)
    for _, *endpoints in iterate_endpoints(result.batches):
        for side, column in enumerate(endpoints):
            counts[side] += np.bincount(np.searchsorted(nodes, column[np.isin(column, nodes)]), minlength=len(nodes))
    return counts
