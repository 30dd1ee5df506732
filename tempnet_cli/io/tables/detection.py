"""Detect the format of each input by its magic bytes, and open it as a table."""

import codecs
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, TypeAlias

from tempnet_cli.core.errors import InputError
from tempnet_cli.io.dialect.sniffer import EmptyFileError
from tempnet_cli.io.options import TableOptions
from tempnet_cli.io.sources.archives import ZIP_MAGIC
from tempnet_cli.io.sources.decoding import transcode_to_utf8
from tempnet_cli.io.sources.files import ByteSource
from tempnet_cli.io.sources.paths import open_sources
from tempnet_cli.io.sources.text_stream import TextStream
from tempnet_cli.io.tables.base import Table
from tempnet_cli.io.tables.columnar import open_feather, open_in_memory_table, open_parquet
from tempnet_cli.io.tables.delimited import open_delimited
from tempnet_cli.io.tables.partition_keys import add_partition_keys
from tempnet_cli.runtime.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | pa.Table | ArrowStream"
Sources: TypeAlias = "Source | Sequence[Source]"
# Text formats that could pass for a table with some bad rows.
_UNSUPPORTED_FORMATS = {
    "Pajek": rb"(?i)(\s*%.*\n)*\s*\*(vertices|network)\b",
    "GML": rb"(\s*(#|Creator|Version).*\n)*\s*graph\s*\[",
    "DOT": rb"\s*(strict )?(di)?graph\b[^\n,]*\{",
    "a JSON document, unlike JSON Lines,": rb'\s*\[\s*\{\s*"|(?s:\s*\{.*"(nodes|links|edges)"\s*:\s*\[\s*\{)',
}
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"


def open_tables(
    sources: Sources, options: TableOptions, workspace: Workspace, known_names: Collection[str]
) -> tuple[list[Table], list[str]]:
    """Return the tables, and the names of the files that are skipped as empty or as not being data."""
    items = sources if isinstance(sources, list | tuple) else [sources]
    if not items:
        raise InputError("no input was given.")
    names = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    files, skipped_files = open_sources(names, workspace)
    tables, root = [], os.path.commonpath(list(map(os.path.abspath, names or ["."])))
    for file in files:
        try:
            tables.append(add_partition_keys(_open_file(file, options, workspace, known_names), root))
        except EmptyFileError:
            if not tables and file is files[-1]:
                raise
            skipped_files.append(file.name)
    return tables + [
        open_in_memory_table(item) for item in items if not isinstance(item, str | os.PathLike)
    ], skipped_files


def _open_file(file: ByteSource, options: TableOptions, workspace: Workspace, known_names: Collection[str]) -> Table:
    head = file.read_head()
    if head.startswith(b"PAR1\x15"):
        return open_parquet(file.name, file.decompress(workspace))
    if head.startswith(b"ARROW1\0"):
        return open_feather(file.name, file.decompress(workspace))
    if head.startswith((*ZIP_MAGIC, _XLS_MAGIC)):
        from tempnet_cli.io.tables.workbook import convert_sheet_to_csv

        stream = TextStream(convert_sheet_to_csv(file, options.sheet, workspace))
        table = open_delimited(stream, replace(options, delimiter=","), known_names)
        layout = table.info.layout.replace("commas", "workbook")
        return replace(table, info=replace(table.info, layout=layout, position_unit="row"))
    if re.match(rb"(?s)\W*<.*<(graphml|gexf)\b|\W*<(graphml|gexf)\b", head.replace(b"\0", b"")):
        from tempnet_cli.io.tables.graph_xml import open_graph_xml

        return open_graph_xml(file)
    text_file = transcode_to_utf8(file, head, options.encoding, workspace)
    head = (head if text_file is file else text_file.read_head()).removeprefix(codecs.BOM_UTF8)
    for format_name, pattern in _UNSUPPORTED_FORMATS.items():
        if re.match(pattern, head):
            raise InputError(f"{file.name}: {format_name} is not supported. Export the links as CSV or GraphML.")
    if re.match(rb'\s*\{\s*"[^"\n]*"\s*:', head):
        from tempnet_cli.io.tables.json_lines import open_json_lines

        return open_json_lines(TextStream(text_file))
    return open_delimited(TextStream(text_file), options, known_names)
