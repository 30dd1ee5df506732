"""Write tables as CSV, TSV, Parquet or xlsx. The bytes depend on the rows alone, not on how they were batched."""

import contextlib
import gzip
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tempnet_cli.arrays.arrow import (
    combine_chunks,
    decode_dictionaries,
    get_string_bytes,
    match_pattern,
    to_arrow,
    to_string_array,
    to_string_scalar,
)
from tempnet_cli.core.array_types import Bytes
from tempnet_cli.core.errors import InputError
from tempnet_cli.io.writers.atomic import Output
from tempnet_cli.runtime.workspace import Workspace

TABLE_FORMATS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
GRAPH_FORMATS = (".graphml", ".gexf")
_TEXT_ROWS = 1 << 16
_PARQUET_ROWS = 1 << 18


def select_format(output: Output, formats: Sequence[str]) -> str:
    """Return the format that the name's extension selects. Pipes, bare names and `.txt` get the first."""
    name = output.name.lower()
    extension = next((extension for extension in formats if name.endswith(extension)), None)
    if extension is None and output.temp_path and Path(name).suffix not in ("", ".txt", ".tmp"):
        raise InputError(f"cannot infer the format of {output.name}. End its name with {', '.join(formats)}.")
    return extension or formats[0]


def write_table(tables: Iterable[pa.Table], output: Output, workspace: Workspace) -> None:
    """Write `tables`, the consecutive parts of one table. There must be at least one."""
    extension = select_format(output, TABLE_FORMATS)
    parts = iter(tables)
    first = next(parts)
    parts = chain([first], parts)
    with output.open() as file:
        if extension == ".parquet":
            _write_parquet(decode_dictionaries(first[:0]).schema, parts, file, workspace)
            return
        if extension == ".xlsx":
            from tempnet_cli.io.writers.workbook import write_workbook

            write_workbook(first.column_names, map(_format_timestamps, parts), file, workspace.store.directory)
            return
        delimiter = "\t" if extension.startswith(".tsv") else ","
        gzip_file = gzip.GzipFile("", "wb", 4, file, mtime=0) if extension.endswith(".gz") else None
        with gzip_file or contextlib.nullcontext(file) as sink:
            sink.write(delimiter.join(_quote_fields(to_string_array(first.column_names)).to_pylist()).encode() + b"\n")
            for lines in workspace.map_local(partial(_format_lines, delimiter), rebatch_tables(parts, _TEXT_ROWS)):
                sink.write(lines.data)


def rebatch_tables(tables: Iterable[pa.Table], batch_rows: int) -> Iterator[pa.Table]:
    pending = None
    for table in tables:
        pending = table if pending is None or not len(pending) else pa.concat_tables([pending, table])
        while len(pending) >= batch_rows:
            yield pending[:batch_rows]
            pending = pending[batch_rows:]
    if pending is not None and len(pending):
        yield pending


def format_column(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_timestamp(column.type) and column.type.tz not in (None, "UTC"):
        text = pc.replace_substring_regex(combine_chunks(column.cast(pa.string())), r"([+-]\d\d)(\d\d)$", r"\1:\2")
        return pc.coalesce(text, to_string_scalar(""))
    if pa.types.is_timestamp(column.type) and column.type.tz:
        # A cast of UTC to text would need a time zone database.
        text = join_strings(combine_chunks(column.cast(pa.timestamp(column.type.unit)).cast(pa.string())), "Z")
        return pc.coalesce(text, to_string_scalar(""))
    return pc.coalesce(combine_chunks(column.cast(pa.string())), to_string_scalar(""))


def join_strings(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(
        *(to_string_scalar(part) if isinstance(part, str) else part for part in parts), to_string_scalar("")
    )


def _format_timestamps(table: pa.Table) -> pa.Table:
    """Convert timestamps to ISO text: a spreadsheet's dates have no zone and are exact only to milliseconds."""
    columns = decode_dictionaries(table).columns
    columns = [format_column(column) if pa.types.is_timestamp(column.type) else column for column in columns]
    return pa.Table.from_arrays(columns, table.column_names)


def _format_lines(delimiter: str, table: pa.Table) -> Bytes:
    fields = [
        _quote_fields(format_column(column)) if pa.types.is_string(column.type) else format_column(column)
        for column in decode_dictionaries(table).columns
    ]
    fields[-1] = join_strings(fields[-1], "\n")
    return get_string_bytes(pc.binary_join_element_wise(*fields, to_string_scalar(delimiter)))


def _quote_fields(values: pa.Array) -> pa.Array:
    """Quote the values that contain a quote, a line break or any common delimiter, or that start like a comment."""
    if not np.isin(get_string_bytes(values), list(b'"\r\n#%,;\t|'), kind="table").any():
        return values
    needs_quotes = to_arrow(match_pattern(values, r'["\r\n,;\t|]|^[#%]'))
    return pc.if_else(needs_quotes, join_strings('"', pc.replace_substring(values, '"', '""'), '"'), values)


def _write_parquet(schema: pa.Schema, tables: Iterable[pa.Table], file: IO[bytes], workspace: Workspace) -> None:
    import pyarrow.parquet

    # Computed floats hardly compress.
    compression = {field.name: "none" if pa.types.is_floating(field.type) else "snappy" for field in schema}
    options = {"compression": compression, "use_dictionary": False, "write_statistics": False}
    with pyarrow.parquet.ParquetWriter(file, schema, **options) as writer:
        for table in workspace.map_local(
            lambda part: decode_dictionaries(part).combine_chunks(), rebatch_tables(tables, _PARQUET_ROWS)
        ):
            writer.write_table(table)
