"""One sheet of an xlsx, xls or ods workbook, as text."""

import datetime as dt
import io
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from glasstree.errors import InputError, listed, near_match, warn
from glasstree.tables.archive import MAX_SHEET_CELLS, check_archive, damaged
from glasstree.tables.raw import Grid, Options, Source, check_size, texts


def read_sheet(content: bytes, source: Source, options: Options) -> Grid:
    source.unit = "row"
    try:
        if content.startswith(b"PK"):
            check_archive(content, source)
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(content)), source, options.sheet)
        check_size(source, sheet.height, sheet.width, MAX_SHEET_CELLS)
        rows, merged = sheet.to_python(), sheet.merged_cell_ranges or []
    except PasswordError as error:
        raise InputError(f"{source.name} has a password. Save a copy without one.") from error
    except BaseException as error:
        # A fault that the Rust reader did not foresee arrives as a PanicException, which is no Exception.
        if not isinstance(error, CalamineError | OSError | OverflowError) and "Panic" not in type(error).__name__:
            raise
        raise damaged(source, error) from error
    top, left = sheet.start or (0, 0)
    columns = [[_text(cell, options.decimal) for cell in column] for column in zip(*rows, strict=True)]
    for (first, column), (last, last_column) in merged:  # a cell merged downward is meant for each of its rows
        if column == last_column and first >= top and 0 <= column - left < len(columns):
            cells = columns[column - left]
            for row in range(first - top + 1, min(last - top + 1, len(cells))):
                cells[row] = cells[first - top]
    return Grid([texts(column) for column in columns], top + 1 + np.arange(len(rows)))


def _choose(workbook: CalamineWorkbook, source: Source, wanted: str | int | None) -> CalamineSheet:
    names = workbook.sheet_names
    if wanted is None:
        shown = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        filled = [name for name in shown if workbook.get_sheet_by_name(name).height] if len(shown) > 1 else shown
        if not filled:
            raise InputError(f"{source.name} is empty. It needs a header row and data rows.")
        name = filled[0]
        if len(filled) > 1:
            warn(f"{source.name} has the sheets {listed(filled)}. The first was read; choose another with --sheet.")
    else:
        by_spelling = {str(number): name for number, name in enumerate(names, 1)}
        by_spelling |= {name.strip().casefold(): name for name in names if not isinstance(wanted, int)}
        if (name := by_spelling.get(str(wanted).strip().casefold(), "")) == "":
            raise InputError(f"{source.name} has no sheet {wanted!r}, only {listed(names)}.{near_match(wanted, names)}")
    source.notes += [f"Sheet: {name}"] * (len(names) > 1)
    source.name += f", sheet {name!r}"
    return workbook.get_sheet_by_name(name)


def _text(cell: Any, decimal: str | None) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{'-' * (cell < dt.timedelta())}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
