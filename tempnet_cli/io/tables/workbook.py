"""Read a sheet of an Excel or OpenDocument workbook, as CSV, so that titles and headers are found as in text."""

import csv
import datetime
import io

import python_calamine

from tempnet_cli.core.errors import InputError, format_option
from tempnet_cli.io.sources.files import ByteSource
from tempnet_cli.runtime.workspace import Workspace


def convert_sheet_to_csv(source: ByteSource, sheet_name: str | None, workspace: Workspace) -> ByteSource:
    """Write one line per row of the sheet, so that line numbers in messages are row numbers."""
    try:
        with source.decompress(workspace).open("rb") as file:
            sheet = _select_sheet(python_calamine.load_workbook(file), sheet_name, source.name)
        first_column = (sheet.start or (0, 0))[1]
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except python_calamine.CalamineError as error:
        raise InputError(f"{source.name}: the workbook is truncated, damaged or encrypted: {error}.") from None
    with workspace.store.create_file() as (path, copy), io.TextIOWrapper(copy, "utf-8", newline="") as text:
        csv.writer(text).writerows(map(_format_cell, row[first_column:]) for row in rows)
    return ByteSource(source.name, path)


def _select_sheet(
    workbook: python_calamine.CalamineWorkbook, sheet_name: str | None, file_name: str
) -> python_calamine.CalamineSheet:
    visible = [
        item.name for item in workbook.sheets_metadata if item.visible == python_calamine.SheetVisibleEnum.Visible
    ]
    names = [sheet_name] if sheet_name in workbook.sheet_names else visible or workbook.sheet_names
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    nonempty = [sheet for sheet in sheets if sheet.height]
    if len(nonempty) > 1:
        choices = "".join(f"\n  ... {format_option('sheet', sheet.name)}" for sheet in nonempty)
        raise InputError(f"{file_name}: {len(nonempty)} sheets have data. Choose one:{choices}")
    return (nonempty or sheets)[0]


def _format_cell(value: object) -> object:
    if isinstance(value, python_calamine.CellError):
        return value.value
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    # A cell keeps 15 digits. Larger numbers get an exponent, by which rounded ids are recognized.
    if isinstance(value, float) and value.is_integer():
        return int(value) if abs(value) < 1e15 else f"{value:.15E}"
    return value
