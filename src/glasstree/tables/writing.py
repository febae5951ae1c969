"""Writing a table as CSV, TSV, xlsx or Parquet. Text that a spreadsheet would run as a formula stays text."""

import datetime as dt
import io
import math
import tempfile
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich.cells import cell_len

from glasstree import progress
from glasstree.files import naming_errors, replacing, write_bytes
from glasstree.language import tr, tr_noop
from glasstree.render.formats.spreadsheet import check_sheet_size, write_text
from glasstree.tables.cells import Cells, matches, texts
from glasstree.tables.numbers import LOOKS_NUMERIC

_WRITING = tr_noop("Writing the table")

# A formula starts with a sign and has something to act on. A leading tab or carriage return can hide the sign.
_FORMULA_START = r"^\s*[-=+@＝＋－＠](?s:.*)[\pL\pN]|^[\t\r]"

# These are Excel's limits.
_EXACT_SHEET_INTEGERS = 10**15
_FIRST_SAFE_YEAR = 1901  # Excel has no dates before 1900, and wrongly takes 1900 for a leap year.

# These are in characters.
_MIN_COLUMN_WIDTH = 12
_MAX_COLUMN_WIDTH = 40
_COLUMN_MARGIN = 3

_NUMBER_FORMAT_BY_TYPE = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


def write_parquet(columns: Mapping[str, Cells], path: Path) -> None:
    import pyarrow.parquet as pq

    with replacing(path) as stream:
        pq.write_table(pa.table(dict(columns)), stream)


def delimited(columns: Mapping[str, Cells], separator: str, guard: bool) -> tuple[bytes, int]:
    """The content of a text file, and the number of cells that were guarded by a ' in front of a formula."""
    header, n_guarded = _as_fields(texts(list(columns)), guard)
    body = []
    for cells in progress.reporting(columns.values(), _WRITING, len(columns)):
        fields, n_guarded_in_column = _as_fields(_as_text(cells), guard)
        body.append(fields)
        n_guarded += n_guarded_in_column
    header_line = separator.join(header.to_pylist())
    lines = pc.binary_join_element_wise(*body, pa.scalar(separator, pa.large_string()))
    content = "\n".join([header_line, *lines.to_pylist(), ""])
    return content.encode(), n_guarded


def write_workbook(columns: Mapping[str, Cells], path: Path) -> None:
    n_rows = len(next(iter(columns.values())))
    check_sheet_size(n_rows, len(columns))
    name = tr("{file} (while its rows were in {folder})", file=path, folder=tempfile.gettempdir())
    with naming_errors(name), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch_folder:
        content = _workbook_content(columns, scratch_folder)
    write_bytes(content, path)


def _as_text(cells: Cells) -> Cells:
    if pa.types.is_boolean(cells.type):
        return pc.utf8_capitalize(cells.cast(pa.large_string()))
    try:
        if pa.types.is_duration(cells.type):  # Arrow would write a bare number, without its unit.
            return _as_python_text(cells)
        return cells.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # It holds lists, or bytes that are not text.
        return _as_python_text(cells)


def _as_python_text(cells: Cells) -> Cells:
    return texts([None if cell is None else str(cell) for cell in cells.to_pylist()])


def _as_fields(cells: Cells, guard: bool) -> tuple[Cells, int]:
    """Text as it stands between separators, and the number of cells that were guarded."""
    n_guarded = 0
    if guard:
        is_formula = _is_formula(cells)
        n_guarded = is_formula.true_count
        if n_guarded:
            guarded = pc.utf8_replace_slice(cells, start=0, stop=0, replacement="'")
            cells = pc.if_else(is_formula, guarded, cells)
    return _quote_where_needed(cells.fill_null("")), n_guarded


def _is_formula(cells: Cells) -> Cells:
    """=A1 and -x are formulas. The number -5 and a bare - are not."""
    starts_like_formula = pc.match_substring_regex(cells, _FORMULA_START)
    if not starts_like_formula.true_count:
        return starts_like_formula
    is_numeric = matches(cells, f"{LOOKS_NUMERIC}|[-+](?i:inf)")
    return pc.and_not(starts_like_formula, is_numeric)


def _quote_where_needed(cells: Cells) -> Cells:
    """A semicolon or tab is quoted too, since a spreadsheet may split there and find a formula behind it."""
    needs_quotes = pc.match_substring_regex(cells, '[,;"\t\r\n]')
    if not needs_quotes.true_count:
        return cells
    quoted = pc.replace_substring(cells, '"', '""')
    quoted = pc.replace_substring_regex(quoted, "(?s)^(.*)$", r'"\1"')
    return pc.if_else(needs_quotes, quoted, cells)


def _workbook_content(columns: Mapping[str, Cells], scratch_folder: str) -> bytes:
    """XlsxWriter keeps the rows in temporary files. After a failure it leaves them open, and its archive too."""
    import xlsxwriter

    archive = io.BytesIO()
    workbook = xlsxwriter.Workbook(archive, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch_folder})
    try:
        _fill_sheet(workbook, columns)
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        cause = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # This closes the zip file now, while `archive` is still open.
        raise cause from None
    finally:
        for sheet in workbook.worksheets():
            for file in (sheet.row_data_fh, sheet.fh):
                with suppress(OSError):
                    file.close()
    return archive.getvalue()


def _fill_sheet(workbook: Any, columns: Mapping[str, Cells]) -> None:
    sheet = workbook.add_worksheet()
    bold = workbook.add_format({"bold": True})
    date_formats = {}
    for cell_type, number_format in _NUMBER_FORMAT_BY_TYPE.items():
        date_formats[cell_type] = workbook.add_format({"num_format": number_format})

    sheet.freeze_panes(1, 0)
    for column, name in enumerate(columns):
        width = min(max(cell_len(name) + _COLUMN_MARGIN, _MIN_COLUMN_WIDTH), _MAX_COLUMN_WIDTH)
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, name, bold)

    values_by_column = [cells.to_pylist() for cells in columns.values()]
    rows = progress.reporting(zip(*values_by_column, strict=True), _WRITING, len(values_by_column[0]))
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values):
            if value is not None:
                _write_cell(sheet, row, column, value, date_formats)


def _write_cell(sheet: Any, row: int, column: int, value: Any, date_formats: Mapping[Any, Any]) -> None:
    """A value that a sheet cannot hold exactly is written as text."""
    if isinstance(value, pd.Timestamp):
        value = value.to_pydatetime(warn=False)
    if isinstance(value, dt.datetime) and value.time() == dt.time() and value.tzinfo is None:
        value = value.date()

    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int) and abs(value) < _EXACT_SHEET_INTEGERS
    ):
        sheet.write_number(row, column, value)
    elif type(value) in date_formats and _sheet_can_hold_date(value):
        sheet.write_datetime(row, column, value, date_formats[type(value)])
    else:
        write_text(sheet, row, column, str(value))


def _sheet_can_hold_date(value: dt.date | dt.time | dt.timedelta) -> bool:
    has_zone = getattr(value, "tzinfo", None) is not None
    is_too_early = isinstance(value, dt.date) and value.year < _FIRST_SAFE_YEAR
    return not has_zone and not is_too_early
