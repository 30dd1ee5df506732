"""Read a table with a row per node, and index it by node number."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import to_mask, to_numpy
from tempnet_cli.core.array_types import Bools, Codes
from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.events.event_set import EventSet
from tempnet_cli.io.batches.ids import parse_ids
from tempnet_cli.io.batches.reader import build_no_rows_error
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.schema.node_attributes import infer_attribute_type, is_data_row
from tempnet_cli.io.tables.base import Table, TableSlice
from tempnet_cli.io.tables.delimited import DelimitedTable, open_delimited
from tempnet_cli.io.tables.detection import Source, open_tables
from tempnet_cli.runtime.workspace import Workspace


@dataclass(frozen=True)
class NodeAttributes:
    # The file's name, for messages.
    name: str
    # The ids of the event set.
    ids: pa.Array
    # Row k describes node k, and is null if the file has no row for it. The id column is omitted. Columns are int64,
    # float64 or string. In a file without a header, their names are their positions from 1.
    table: pa.Table

    def get_column(self, column: str | int, option: str) -> pa.Array:
        """Return the column with this name, or position from 1. `option` is the option that gave it."""
        names = self.table.column_names
        positions = {str(index + 2): index for index in range(len(names))}
        index = (positions | {name: index for index, name in enumerate(names)}).get(str(column))
        if index is None:
            raise InputError(
                f"{format_option(option, column)} is not an attribute in {self.name}, "
                f"which has {', '.join(map(repr, names))}."
            )
        return self.table.column(index).chunk(0)


def encode_groups(events: EventSet, column: str | int | None) -> Codes | None:
    """Number the distinct values of an attribute in the order of the nodes. Every node must have a value."""
    if column is None:
        return None
    option = format_option("group", column)
    if events.attributes is None:
        raise InputError(f"{option} names a column of {format_option('node_attributes')}, which is not given.")
    values = events.attributes.get_column(column, "group")
    if values.null_count:
        missing_ids = events.ids.filter(values.is_null())
        raise InputError(
            f"{events.attributes.name}: {len(missing_ids):,} node(s) have no row or no value for {option}, such as "
            f"{', '.join(map(repr, missing_ids[:3].to_pylist()))}. Give every node a group."
        )
    return to_numpy(values.dictionary_encode().indices, np.int32).copy()


def read_node_attributes(source: Source, ids: pa.Array, options: TableOptions, workspace: Workspace) -> NodeAttributes:
    """Read `source`, whose first column has ids. Rows for ids that are not in `ids` are ignored."""
    node_ids = ids.cast(pa.string())
    # The other options describe the layout of the events' file.
    table = _open_table(source, TableOptions(encoding=options.encoding, header=True), node_ids, workspace)
    info = table.info
    names = [info.get_column_name(index) for index in range(1, info.column_count)]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"{info.name}: node attributes need a column of ids, followed by columns with distinct names. "
            f"The file has {info.describe_columns()}."
        )
    id_column, *columns = _read_columns(table)
    row_ids = parse_ids(id_column)[0]
    rows = pc.index_in(node_ids, row_ids)
    if rows.null_count == len(rows):
        raise InputError(
            f"{info.name}: no id in the first column is a node of the events. It starts with "
            f"{row_ids[0].as_py()!r}, and the events have ids such as {node_ids[0].as_py()!r}."
        )
    columns = list(map(infer_attribute_type, columns))
    first_rows, is_node = pc.index_in(row_ids, row_ids), to_mask(pc.is_in(row_ids, node_ids))
    for name, column in zip(names, columns, strict=True):
        first_values = column.take(first_rows)
        if len(conflicts := np.flatnonzero(is_node & ~_match_values(column, first_values))):
            row = int(conflicts[0])
            raise InputError(
                f"{info.name}: the id {row_ids[row].as_py()!r} has two rows with different values in column {name!r}: "
                f"{first_values[row].as_py()!r} and {column[row].as_py()!r}. Keep one row per node."
            )
    return NodeAttributes(info.name, ids, pa.Table.from_arrays([column.take(rows) for column in columns], names))


def _open_table(source: Source, options: TableOptions, node_ids: pa.Array, workspace: Workspace) -> Table:
    tables, _ = open_tables(source, options, workspace, ())
    if len(tables) > 1:
        raise InputError(f"{format_option('node_attributes', source)} must be one file, and has {len(tables)}.")
    table = tables[0]
    if isinstance(table, DelimitedTable) and table.info.header and is_data_row(table.info.header[0], node_ids):
        # Values such as A and B look like column names to the sniffer, so this need not be the first row.
        table = open_delimited(table.stream, replace(options, header=False), ())
        first_row = [column[0].as_py() or "" for column in _read_columns(table)]
        if not is_data_row(first_row[0], node_ids):
            return open_delimited(table.stream, options, first_row)
    return table


def _read_columns(table: Table) -> list[pa.Array]:
    info, batches = table.info, []
    for batch in table.read_raw_batches(TableSlice(), range(info.column_count), 1 << 22):
        if batch.malformed:
            raise InputError(
                f"{info.name}, {info.position_unit} {batch.malformed.find_position()}: {batch.malformed.cause}."
            )
        batches.append(batch)
    if not sum(batch.row_count for batch in batches):
        raise build_no_rows_error(info.name)
    columns = [pa.concat_arrays([batch.columns[index] for batch in batches]) for index in range(info.column_count)]
    return [pa.nulls(len(column), pa.string()) if pa.types.is_nested(column.type) else column for column in columns]


def _match_values(left: pa.Array, right: pa.Array) -> Bools:
    return to_mask(pc.equal(left, right)) | to_mask(pc.and_(left.is_null(), right.is_null()))
