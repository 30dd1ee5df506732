"""Expand a row with a list of ids to one row per id."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from tempnet_cli.arrays.arrow import to_arrow, to_mask, to_numpy
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.batches.ids import parse_ids, split_id_lists
from tempnet_cli.io.schema.schema import Schema
from tempnet_cli.io.tables.base import RawBatch
from tempnet_cli.io.tables.columnar import normalize_column


def expand_id_lists(raw: RawBatch, schema: Schema) -> tuple[RawBatch, int]:
    """Return the expanded batch, and the number of rows that disappear because their list is empty."""
    columns, rows, id_columns = dict(raw.columns), None, (*schema.source, *schema.target)
    for index in schema.used_columns:
        column = columns[index]
        if index in id_columns and schema.list_separator and pa.types.is_string(column.type):
            column = split_id_lists(column, schema.list_separator)
        if not pa.types.is_list(column.type):
            continue
        if index not in id_columns:
            raise InputError(f"column {index + 1} holds lists, and only the source and the target may be lists.")
        ids, is_missing = parse_ids(normalize_column(column.flatten()))
        lengths = np.where(to_mask(column.is_valid()), np.diff(to_numpy(column.offsets, np.int32)), 0)
        parents = np.repeat(np.arange(len(column)), lengths)[~is_missing]
        columns = {other: values.take(to_arrow(parents)) for other, values in columns.items() if other != index}
        columns[index] = ids.filter(to_arrow(~is_missing))
        rows = parents if rows is None else rows[parents]
    if rows is None:
        return raw, 0
    source_rows = rows
    expanded = replace(raw, columns=columns, find_position=lambda row: raw.find_position(int(source_rows[row])))
    return expanded, raw.row_count - len(np.unique(rows))
