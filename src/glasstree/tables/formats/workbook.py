"""Reading one sheet of an xlsx, xls or ods workbook as a grid of text."""

import datetime as dt
import io
from dataclasses import replace
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from glasstree.errors import InputError, listed, near_match, warn
from glasstree.language import tr
from glasstree.tables.cells import texts
from glasstree.tables.formats.archive import MAX_SHEET_CELLS, check_archive, damaged_workbook_error
from glasstree.tables.limits import check_size
from glasstree.tables.raw import Grid, Options, Source

_Address = tuple[int, int]  # a row and a column, counted from 0


def read_sheet(content: bytes, source: Source, options: Options) -> Grid:
    try:
        if content.startswith(b"PK"):  # xlsx and ods are zip archives, and xls is not.
            check_archive(content, source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if options.sheet is None:
            name = _first_sheet_with_cells(workbook, source)
        else:
            name = _find_sheet(workbook.sheet_names, options.sheet, source)
        notes = (tr("Sheet: {sheet}", sheet=name),) if len(workbook.sheet_names) > 1 else ()
        source = replace(source, name=tr("{file}, sheet {sheet!r}", file=source.name, sheet=name), unit="row")
        sheet, merged_ranges = _load_sheet(workbook, name)
        del workbook  # It holds a copy of the file, which is no longer needed.
        check_size(source, sheet.height, sheet.width, MAX_SHEET_CELLS)
        rows = sheet.to_python()
    except PasswordError as error:
        raise InputError(tr("{file} has a password. Save a copy without one.", file=source.name)) from error
    except BaseException as error:
        # A fault that the Rust reader did not foresee arrives as a PanicException, which is not an Exception.
        is_panic = "Panic" in type(error).__name__
        if is_panic or isinstance(error, CalamineError | OSError | OverflowError):
            raise damaged_workbook_error(source, error) from error
        raise

    top, left = sheet.start or (0, 0)
    columns = []
    for cells in zip(*rows, strict=True):
        columns.append([_cell_as_text(cell, options.decimal) for cell in cells])
    _fill_merged_cells(columns, merged_ranges, top, left)
    row_numbers = top + 1 + np.arange(len(rows))
    return Grid(source, [texts(column) for column in columns], row_numbers, notes=notes)


def _load_sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[tuple[_Address, _Address]]]:
    """The sheet, and its ranges of merged cells."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in an ods file
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges or []


def _first_sheet_with_cells(workbook: CalamineWorkbook, source: Source) -> str:
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) > 1:  # Finding a sheet's height means reading it, which is not needed if there is no choice.
        names = [name for name in names if workbook.get_sheet_by_name(name, load_merged_cells=False).height]
    if not names:
        raise InputError(tr("{file} is empty. It needs a header row and data rows.", file=source.name))
    if len(names) > 1:
        message = tr(
            "{file} has the sheets {sheets}. The first was read; choose another with --sheet.",
            file=source.name,
            sheets=listed(names),
        )
        warn(message)
    return names[0]


def _find_sheet(names: list[str], wanted: str | int, source: Source) -> str:
    """Text such as "2" is a sheet's name if one is called so, and otherwise its number. An int is always a number."""
    by_spelling = {str(number): name for number, name in enumerate(names, 1)}
    if not isinstance(wanted, int):
        by_spelling |= {name.strip().casefold(): name for name in names}
    name = by_spelling.get(str(wanted).strip().casefold())
    if not name:
        message = tr(
            "{file} has no sheet {sheet!r}, only {sheets}.", file=source.name, sheet=wanted, sheets=listed(names)
        )
        raise InputError(message + near_match(wanted, names))
    return name


def _fill_merged_cells(columns: list[list[str]], ranges: list[tuple[_Address, _Address]], top: int, left: int) -> None:
    """Copy a cell that is merged downward into each of its rows. `columns` starts at the address (top, left)."""
    for (first_row, first_column), (last_row, last_column) in ranges:
        position = first_column - left
        start = first_row - top
        if first_column != last_column or start < 0 or not 0 <= position < len(columns):
            continue
        cells = columns[position]
        stop = min(last_row - top + 1, len(cells))
        for row in range(start + 1, stop):
            cells[row] = cells[start]


def _cell_as_text(cell: Any, decimal: str | None) -> str:
    """Write a cell as a text file would have it, so that both kinds of file get their types in the same way."""
    if type(cell) is str:
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(cell, dt.timedelta):
        sign = "-" if cell < dt.timedelta() else ""
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        hours, minutes = divmod(minutes, 60)
        return f"{sign}{hours:.0f}:{minutes:02.0f}:{seconds:06.3f}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell)
