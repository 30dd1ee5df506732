"""Write a table as an Excel workbook, in which text is never a formula or a number."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from tempnet_cli.core.errors import InputError

MAX_ROWS, MAX_CELL_LENGTH = 1_048_575, 32_767
_ID_COLUMNS = ("source", "target", "node")


def write_workbook(header: Sequence[str], tables: Iterable[pa.Table], file: IO[bytes], temp_directory: Path) -> None:
    workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": str(temp_directory), "use_zip64": True})
    workbook.set_properties({"created": datetime(2000, 1, 1)})  # The default, the current time, would change the bytes.
    sheet, row_count = workbook.add_worksheet(), 0
    # The text format keeps 007 from becoming 7 when a user edits the cell.
    text_format = workbook.add_format({"num_format": "@"})
    with contextlib.closing(workbook):
        sheet.write_row(0, 0, header)
        for table in tables:
            if row_count + len(table) > MAX_ROWS:
                raise InputError(
                    f"the table has more than the {MAX_ROWS:,} rows that .xlsx holds. Write CSV or Parquet."
                )
            columns = [table[name].cast(pa.string()) if name in _ID_COLUMNS else table[name] for name in header]
            for values in zip(*(column.to_pylist() for column in columns), strict=True):
                row_count += 1
                for column, value in enumerate(values):
                    _write_cell(sheet, row_count, column, value, text_format)


def _write_cell(sheet: Any, row: int, column: int, value: Any, text_format: Any) -> None:
    # A cell's number is finite, and has 15 digits.
    if (isinstance(value, float) and not math.isfinite(value)) or (isinstance(value, int) and abs(value) >= 10**15):
        value = str(value)
    if not isinstance(value, str):
        sheet.write(row, column, value)
    elif len(value) > MAX_CELL_LENGTH:
        raise InputError(f"{value[:20]!r}... is longer than the {MAX_CELL_LENGTH:,} characters of an .xlsx cell.")
    elif value.startswith("<r>"):  # XlsxWriter would write such a string unescaped, as rich-text XML.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], text_format)
    else:
        sheet.write_string(row, column, value, text_format)
