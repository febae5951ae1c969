"""Writing a workbook for people to read and print: real numbers with formats, wrapped text, and totals in bold."""

import math
from collections.abc import Sequence
from io import BytesIO
from numbers import Real
from typing import Any

from rich.cells import cell_len

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.render.formats.columns import wrap
from glasstree.render.formats.sheets import Sheet, SheetColumn, is_blank
from glasstree.text import printable

# These are Excel's limits.
_MAX_SHEET_ROWS = 1_048_576
_MAX_SHEET_COLUMNS = 16_384
_MAX_SHEET_CELL_LENGTH = 32_767

# Widths are in characters, and heights in points.
_MARGIN = 3
_MAX_HEADING_WIDTH = 14
_MAX_TEXT_WIDTH = 44  # in a sheet of many columns
_PAGE_WIDTH = 150  # A sheet of few columns gives what is left of this to its text.
_CHINESE_EXCESS = 1 / 7  # A Chinese character is 15 pixels wide, and two digits are 14.
_LINE_HEIGHT = 15
_MAX_ROW_HEIGHT = 409  # Excel's limit
_A4 = 9
_PAGE_MARGIN = 0.4  # in inches
_MAX_TITLE_LENGTH = 125  # A page's header holds 255 characters, and each & takes two.

_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E7ECF2", "valign": "bottom"}
_CELL = {"bottom": 1, "bottom_color": "#D9D9D9", "valign": "top"}
_TOTAL = {"bold": True, "top": 1, "bottom": 1, "valign": "top"}
_FLAGGED = _CELL | {"bg_color": "#FDE9D9"}


def sheets_content(sheets: Sequence[Sheet]) -> bytes:
    """The workbook, made in memory without any temporary file."""
    import xlsxwriter

    for sheet in sheets:
        check_sheet_size(len(sheet.columns[0].values), len(sheet.columns))
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        _fill(workbook, sheets)
    return content.getvalue()


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    max_data_rows = _MAX_SHEET_ROWS - 1  # The header takes one row.
    if n_rows > max_data_rows or n_columns > _MAX_SHEET_COLUMNS:
        message = tr(
            "A sheet holds {n_rows:,} rows of {n_columns:,} columns at most. Write .csv or .parquet.",
            n_rows=max_data_rows,
            n_columns=_MAX_SHEET_COLUMNS,
        )
        raise InputError(message)


def write_text(sheet: Any, row: int, column: int, text: str, cell_format: Any = None) -> None:
    """It stays text, even if it looks like a formula or a link."""
    if len(text) > _MAX_SHEET_CELL_LENGTH:
        message = tr(
            "Row {row:,} has more text in a cell than a sheet holds ({limit:,}). Write .csv.",
            row=row,
            limit=_MAX_SHEET_CELL_LENGTH,
        )
        raise InputError(message)
    sheet.write_string(row, column, text, cell_format)


def _fill(workbook: Any, sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        worksheet = workbook.add_worksheet(sheet.name)
        widths = _widths(sheet.columns)
        _lay_out(worksheet, sheet, widths)
        headings, cells, totals, flagged = (
            [_format(workbook, column, look) for column in sheet.columns]
            for look in (_HEADING, _CELL, _TOTAL, _FLAGGED)
        )
        _write_row(worksheet, 0, [column.heading for column in sheet.columns], headings, widths)
        for row, values in enumerate(zip(*(column.values for column in sheet.columns), strict=True)):
            formats = cells
            if row in sheet.totals:
                formats = totals
            elif row in sheet.flagged:
                formats = flagged
            _write_row(worksheet, row + 1, values, formats, widths)


def _lay_out(worksheet: Any, sheet: Sheet, widths: list[int]) -> None:
    """The headings stay in view, on the screen and on every page, and a printed page holds all the columns."""
    for position, width in enumerate(widths):
        worksheet.set_column(position, position, width)
    worksheet.freeze_panes(1, 1)
    worksheet.repeat_rows(0)
    worksheet.set_paper(_A4)
    worksheet.set_landscape()
    worksheet.fit_to_pages(1, 0)
    worksheet.set_margins(left=_PAGE_MARGIN, right=_PAGE_MARGIN)
    title = printable(sheet.title)[:_MAX_TITLE_LENGTH]
    worksheet.set_header("&L" + title.replace("&", "&&"))  # A single & starts a code.
    worksheet.set_footer("&L&A&R&P / &N")  # the sheet's name, and the page


def _format(workbook: Any, column: SheetColumn, look: dict[str, Any]) -> Any:
    properties = look | {"text_wrap": True, "align": "left", "indent": 1}
    if column.style is not None:
        properties |= {"align": "right", "indent": 0, "num_format": column.style.sheet_format}
    return workbook.add_format(properties)


def _widths(columns: list[SheetColumn]) -> list[int]:
    """Numbers always fit, since a sheet shows ### for one that does not. Headings and long text are wrapped."""
    wanted = []
    for column in columns:
        lines = [line for text in column.texts() for line in text.split("\n")]
        wanted.append(max(map(_text_width, [*lines, *wrap(column.heading.split(), _MAX_HEADING_WIDTH)])) + _MARGIN)
    is_wrapped = [
        column.style is None and width > _MAX_TEXT_WIDTH for column, width in zip(columns, wanted, strict=True)
    ]
    fixed_width = sum(width for width, wrapped in zip(wanted, is_wrapped, strict=True) if not wrapped)
    text_width = max((_PAGE_WIDTH - fixed_width) // max(sum(is_wrapped), 1), _MAX_TEXT_WIDTH)
    return [min(width, text_width) if wrapped else width for width, wrapped in zip(wanted, is_wrapped, strict=True)]


def _text_width(text: str) -> int:
    n_wide = sum(cell_len(character) == 2 for character in text)
    return cell_len(text) + math.ceil(n_wide * _CHINESE_EXCESS)


def _write_row(worksheet: Any, row: int, values: Sequence[Any], formats: list[Any], widths: list[int]) -> None:
    n_lines = 1
    for position, (value, cell_format) in enumerate(zip(values, formats, strict=True)):
        if is_blank(value) or value == "":
            worksheet.write_blank(row, position, None, cell_format)
        elif isinstance(value, Real) and math.isfinite(value):
            worksheet.write_number(row, position, float(value), cell_format)
        else:
            lines = [printable(line) for line in str(value).split("\n")]
            write_text(worksheet, row, position, "\n".join(lines), cell_format)
            n_lines = max(n_lines, sum(_count_lines(line, widths[position] - _MARGIN) for line in lines))
    # Some programs do not fit a row to its wrapped text when they open the file.
    worksheet.set_row(row, min(n_lines * _LINE_HEIGHT + 2, _MAX_ROW_HEIGHT))


def _count_lines(text: str, width: int) -> int:
    """How many lines the text takes. A word that is wider than the column is broken."""
    return sum(max(math.ceil(_text_width(line) / width), 1) for line in wrap(text.split(" "), width))
