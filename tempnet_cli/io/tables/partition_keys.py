"""Hive partition keys: a directory named `key=value` adds a constant column to the tables below it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from tempnet_cli.arrays.arrow import to_string_scalar
from tempnet_cli.io.column_names import find_columns
from tempnet_cli.io.tables.base import RawBatch, Table, TableInfo, TableSlice


@dataclass(frozen=True)
class PartitionedTable:
    info: TableInfo
    table: Table
    # The values of the columns after those of `table`.
    values: tuple[str, ...]

    def split(self, slice_count: int) -> list[TableSlice]:
        return self.table.split(slice_count)

    def read_raw_batches(self, table_slice: TableSlice, indices: Sequence[int], batch_bytes: int) -> Iterator[RawBatch]:
        stored_count = self.table.info.column_count
        stored = [index for index in indices if index < stored_count]
        for batch in self.table.read_raw_batches(table_slice, stored or [0], batch_bytes):
            keys = {
                index: pa.repeat(to_string_scalar(value), batch.row_count)
                for index, value in enumerate(self.values, stored_count)
            }
            yield replace(batch, columns={**batch.columns, **keys})


def add_partition_keys(table: Table, root: str) -> Table:
    """Add the keys in the table's path below the directory `root`."""
    info = table.info
    directories = PurePath(os.path.abspath(info.name)).parent.parts[len(PurePath(root).parts) :]
    keys = {match[1]: unquote(match[2]) for name in directories if (match := re.fullmatch(r"(\w+)=(.*)", name))}
    if info.header:
        names = [name for name in keys if name.casefold() not in map(str.casefold, info.header)]
    else:  # Position decides the roles, so an added column could become the weight.
        names = [name for name in keys if find_columns([name], "time")]
    if not names:
        return table
    header = info.header and (*info.header, *names)
    values = tuple(keys[name].replace("__HIVE_DEFAULT_PARTITION__", "") for name in names)
    return PartitionedTable(replace(info, header=header, column_count=info.column_count + len(names)), table, values)
