"""One small table, and the means to save it in many ways."""

import csv
import datetime as dt
import io
import zipfile
from xml.sax.saxutils import escape

import pandas as pd
import xlsxwriter

HEADER = ["city", "code", "income", "share", "joined", "visits", "bought"]
ROWS = [
    ["Köln", "007", 1234.5, 0.123, dt.date(2024, 1, 2), 3, "yes"],
    ["None", "010", 980.25, 0.5, dt.date(2023, 12, 25), 1200, "no"],
    [None, "007", None, 0.07, dt.date(2024, 3, 4), 15, "no"],
    ["St. Gallen", "120", -45.75, 1.0, None, 0, "yes"],
    ["Köln", "120", 2500000.0, 0.0, dt.date(2022, 7, 14), 7, "no"],
    ["None", "010", 0.5, 0.335, dt.date(2024, 2, 29), 42, "yes"],
]
CLEAN = pd.DataFrame(ROWS, columns=HEADER).astype({"joined": "datetime64[us]"})


def as_text(rows=ROWS, header=HEADER, gap="", **formats):
    """Rows of text. `formats` gives, by column, how a value is written."""
    body = [
        [gap if cell is None else formats.get(name, str)(cell) for name, cell in zip(HEADER, row, strict=True)]
        for row in rows
    ]
    return [header, *body] if header else body


def as_csv(rows=None, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(as_text() if rows is None else rows)
    return stream.getvalue()


def as_xlsx(sheets, finish=lambda sheet: None):
    """`sheets` has rows by name."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            finish(sheet)
    return stream.getvalue()


def as_ods(rows, more=""):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        kind = 'date" office:date-value' if isinstance(value, dt.date) else 'float" office:value'
        return "<table:table-cell/>" if value is None else f'<table:table-cell office:value-type="{kind}="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sheet1">'
            f"{body}{more}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return stream.getvalue()
