"""However a table is saved, it reads as the clean one does, or a message names the cause."""

import csv
import datetime as dt
import gzip
import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.examples import DATASET_FILES, EXAMPLES
from support.saved_tables import CLEAN, HEADER, ROWS, as_csv, as_ods, as_text, as_xlsx

import glasstree as gt
from benchmarks.reference import TABLES

TEXT = as_csv()
TOTAL = ["Total", "", "2502169.5", "", "", "1267", ""]
TITLES = [["Customers, 2024"], ["Exported:", "3 May"], []]
FRAMED = [*TITLES, HEADER, *ROWS, TOTAL]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def dated(layout):
    return as_csv(as_text(joined=lambda day: day.strftime(layout)))


FORMS = {
    "clean": TEXT,
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "spaces": as_csv(as_text(gap="NA"), delimiter=" "),
    "Excel's sep= line": "sep=^\r\n" + as_csv(delimiter="^"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "CRLF": as_csv(lineterminator="\r\n"),
    "CR": as_csv(lineterminator="\r"),
    "CR CR LF": as_csv(lineterminator="\r\r\n"),
    "no last line end": TEXT.rstrip(),
    "UTF-8 mark": TEXT.encode("utf-8-sig"),
    "Excel's UTF-16": as_csv(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + TEXT).encode("utf-16-be"),
    "accents as macOS stores them": TEXT.replace("ö", "o\u0308", 1),
    "full-width digits": TEXT.replace("1234.5", "１２３４．５"),
    "gzip": gzip.compress(TEXT.encode()),
    "decimal commas": as_csv(as_text(income=german, share=german, visits=german), delimiter=";"),
    "quoted decimal commas": as_csv(as_text(income=german, share=german)),
    "thousands": as_csv(as_text(income="{:,}".format, visits="{:,}".format)),
    "spaces in thousands": as_csv(as_text(income=lambda number: german(number).replace(".", "\u202f")), delimiter=";"),
    "apostrophes in thousands": as_csv(as_text(income=lambda number: f"{number:,}".replace(",", "'"))),
    "accountants' dollars": as_csv(as_text(income=lambda n: f"${n:,.2f}" if n > 0 else f"(${-n:,.2f})")),
    "euros and a real minus": as_csv(as_text(income=lambda number: german(number).replace("-", "−") + " €")),
    "percentages": as_csv(as_text(share="{:.1%}".format)),
    "exponents": as_csv(as_text(income="{:.8E}".format)),
    "guarded codes": as_csv(as_text(code='="{}"'.format)),
    **{f"gaps as {word}": as_csv(as_text(gap=word)) for word in ("?", "NA", "#N/A", " ")},
    **{
        f"dates as {layout}": dated(layout)
        for layout in (
            "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%d %b %Y",
            "%a, %d %B %Y", "%Y年%m月%d日", "%Y-%m-%dT00:00:00", "%m/%d/%Y 12:00 AM",
        )
    },
    "titles": as_csv([*TITLES, *as_text()]),
    "padded titles": as_csv([*(row + [""] * (7 - len(row)) for row in TITLES), *as_text()], delimiter=";"),
    "comments": "# made by hand, for once, in May, you see, quickly\n" + TEXT,
    "blank rows": "\n \n" + TEXT.replace("no\n", "no\n\n,,,,,,\n") + "\n\n",
    "empty columns": as_csv([["", *row[:3], "", *row[3:], "", ""] for row in as_text()]),
    "a separator ends each data row": TEXT.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "padded cells": as_csv([[f"  {cell}\xa0" for cell in row] for row in as_text()]),
    "padding around quotes": "\n".join(" , ".join(f'"{cell}"' for cell in row) for row in as_text()),
    "totals": as_csv([*as_text(), [], TOTAL]),
    "totals without a label": as_csv([*as_text(), ["", *TOTAL[1:]]]),
    "totals and a footnote": as_csv([*as_text(), TOTAL, [], ["Source: our own survey"]]),
    "two files joined": as_csv(as_text(ROWS[:3]) + as_text(ROWS[3:])),
    "xlsx": as_xlsx({"Data": [HEADER, *ROWS]}),
    "xlsx of text": as_xlsx({"Data": as_text(income=german)}),
    "xlsx with titles and totals": as_xlsx({"Empty": [], "Data": [[None, *row] for row in FRAMED]}),
    "ods": as_ods([HEADER, *ROWS]),
    "xls": (Path(__file__).parent / "customers.xls").read_bytes(),
    "Parquet": CLEAN.to_parquet(),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_it_reads_as_the_clean_file(read, form):
    assert_frame_equal(read(FORMS[form]), CLEAN, check_exact=True)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            TEXT.encode("cp1252"),
            "line 2: this is not UTF-8 .* --encoding cp1252 .* --encoding gbk",
            {"encoding": "cp1252"},
        ),
        (TEXT.replace("ö", "o").encode("utf-16-le"), "--encoding utf-16", {"encoding": "utf-16"}),
        (as_csv(as_text(header=None)), "line 1: .* look like data.* --no-header", {"header": False}),
    ],
)
def test_the_option_that_a_message_names_settles_it(read, content, message, options):
    with pytest.raises(gt.InputError, match=message):
        read(content)
    assert_frame_equal(read(content, **options).iloc[:, 1:].set_axis(HEADER[1:], axis=1), CLEAN.iloc[:, 1:])


@pytest.mark.parametrize(
    ("content", "option", "readings"),
    [
        ("x;y\n1,234;a\n12;b\n", "decimal", {".": 1234, ",": 1.234}),
        ("x;y\n1.234;a\n12;b\n", "decimal", {".": 1.234, ",": 1234}),
        ("x,y\n01/02/2024,a\n", "date_order", {"dmy": dt.datetime(2024, 2, 1), "mdy": dt.datetime(2024, 1, 2)}),
    ],
)
def test_what_is_ambiguous_is_not_guessed(read, content, option, readings):
    with pytest.raises(gt.InputError, match=rf"'x' .* ambiguous: .*\(line 2\).* --{option.replace('_', '-')}"):
        read(content)
    assert {value: read(content, **{option: value})["x"][0] for value in readings} == readings


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x,y\n1.234,a\n", [1.234]),
        ("x;y\n1.234;0.5\n", [1.234]),
        ("x;y\n1.234;0,5\n", [1234]),
        ('x,y\n1.234,"1,2"\n', [1.234]),
        ('x,y\n"1,00,000",a\n', [100000]),
        ("x,y\n01/02/2024,13/02/2024\n", [dt.datetime(2024, 2, 1)]),
        (
            "x,y\n2024-03-01 10:00+02:00,a\n2024-03-01T10:00:01.5Z,b\n",
            pd.to_datetime(["2024-03-01 08:00:00.0Z", "2024-03-01 10:00:01.5Z"]),
        ),
        ("x,y\n9:30,a\n1:05:07 pm,b\n", [dt.time(9, 30), dt.time(13, 5, 7)]),
        ("x,y\n25:00:00,a\n0:00:30,b\n", [dt.timedelta(hours=25), dt.timedelta(seconds=30)]),
        ("x,y\nTRUE,a\nfalse,b\n", [True, False]),
        ("x,y\n9007199254740993,a\n1,b\n", [9007199254740993, 1]),
        ("x,y\n123456789012345678901234,a\n", ["123456789012345678901234"]),
        ("x,y\n0x1F,a\n0x20,b\n", ["0x1F", "0x20"]),
        ("x,y\n10-14,a\n1.2.3,b\n", ["10-14", "1.2.3"]),
        ("x,y\n2,a\n3,a\n5more,b\n", ["2", "3", "5more"]),
        ('x,y\n"two\r\nlines, ""quoted""",a\n5" nail,b\n', ['two\r\nlines, "quoted"', '5" nail']),
        ("x,y\nPartial,1\nNone,2\nTotal,7\n", ["Partial", "None", "Total"]),
        ("x,y\nA+,1\nA-,2\n<5,3\n>5,4\n", ["A+", "A-", "<5", ">5"]),
        ("x\nNew York\nParis\n", ["New York", "Paris"]),
    ],
    ids=repr,
)
def test_the_first_column_reads_as(read, content, expected):
    assert read(content)["x"].tolist() == list(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("None,010,980", '"None,010,980'), r'line 3: a quote \("\) is opened and not closed'),
        (TEXT.replace(",no", ',"no', 1).replace("St. Gallen", '"St. Gallen"'), "line 3: a quote"),
        (TEXT.rstrip()[:-3] + '"yes', "line 7: a quote"),
        (TEXT.replace("1200", "1,200"), "line 3: this row has 8 cells where line 1 has 7"),
        (TEXT.replace("1200,", ""), "line 3: this row has 6 cells where line 1 has 7"),
        (TEXT.replace("city,", ""), "line 2: this row has 7 cells where line 1 has 6"),
        (FORMS["xlsx"][:2000], "table.csv is a damaged workbook"),
        (FORMS["xlsx"][:300] + bytes(400) + FORMS["xlsx"][700:], r"damaged workbook \(in .*\.(xml|rels)"),
        (FORMS["xls"][:1000], "damaged workbook"),
        (FORMS["gzip"][:-20], "damaged gzip"),
        (FORMS["Parquet"][:100] + FORMS["Parquet"][-100:], "damaged Parquet"),
        ("", "is empty"),
        (" , \n\n", "is empty"),
        ("x,y\n", "no rows"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_names_its_place(read, content, message):
    with pytest.raises(gt.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "form", ["clean", "all quoted", "CR", "decimal commas", "gaps as NA", "padded cells", "percentages"]
)
def test_a_long_file_reads_as_a_short_one(read, form):
    """Long files are split by another library, typed on several threads, and judged first from a sample."""
    header, *lines = FORMS[form].splitlines(keepends=True)
    assert_frame_equal(read(header + "".join(lines) * 4000), pd.concat([CLEAN] * 4000, ignore_index=True))


@pytest.mark.parametrize(("late", "first"), [("007", "1"), ("2.5", 1.0), ("NA", 1.0), ('"1,000.5"', 1.0)])
def test_one_late_cell_counts_in_a_long_file(read, late, first):
    column = read("x,y\n" + "1,a\n" * 30_000 + f"{late},b\n")["x"]
    assert (column[0], isinstance(column[0], type(first))) == (first, True)


def test_a_zip_of_something_else(read):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("table.csv", TEXT)
    with pytest.raises(gt.InputError, match="Unpack it first"):
        read(stream.getvalue())


def test_words_for_missing_can_be_replaced(read):
    content = "region,x\nNA,-999\nEU,-999.0\n?,1.5\n"
    assert read(content).isna().sum().tolist() == [2, 0]
    assert read(content, na="-999").isna().sum().tolist() == [0, 2]


def test_repeated_names_are_told_apart(read):
    with pytest.warns(gt.DataWarning, match="several columns called 'a'"):
        assert list(read("a,a,a_2,\n1,2,3,4\n5,6,7,8\n").columns) == ["a", "a_3", "a_2", "column4"]


def test_stray_words_among_numbers_are_named(read):
    content = "x,y\n" + "".join(f"{x},a\n" for x in [*range(10), "n.k.", "#DIV/0!"])
    with pytest.warns(
        gt.DataWarning, match=r"x holds numbers, but also 'n.k.' \(line 12\)\. Those were taken as missing"
    ):
        assert read(content)["x"].sum() == 45
    assert read(content, na="n.k.")["x"].isna().sum() == 2
    assert read(content, categorical="x")["x"][10] == "n.k."
    with pytest.warns(gt.DataWarning, match=r"read as categories because of '3\+' \(line 8\)"):
        read("x,y\n" + "0,a\n1,a\n2,b\n" * 2 + "3+,b\n")
    with pytest.warns(gt.DataWarning, match=r"'50' \(line 8\)"):
        assert read("x,y\n" + "".join(f"{x}%,a\n" for x in range(1, 7)) + "50,b\n")["x"].max() == 0.06


def test_stray_commas_in_the_watermelon_table():
    path = EXAMPLES / "watermelon-2.0-as-typed.tsv"
    with pytest.warns(gt.DataWarning) as caught:
        gt.read_table(path)
    said = " ".join(str(warning.message) for warning in caught)
    assert all(
        cell in said for cell in ("'模糊,' (line 12)", "',蜷缩' (line 13)", "',凹陷' (line 15)", "',稍蜷' (line 16)")
    )
    assert_frame_equal(gt.read_table(path, merge_spellings=True), gt.read_table(DATASET_FILES / "watermelon-2.0.csv"))


def test_merged_spellings_take_the_most_common(read):
    assert read("x,y\nyes,1\nYes,2\nYes,3\nYES.,4\nno,5\n", merge_spellings=True)["x"].tolist() == [*["Yes"] * 4, "no"]


def test_sheets(read):
    content = as_xlsx({"Notes": [["a", "b"], [1, 2]], "Data": [HEADER, *ROWS]})
    with pytest.warns(gt.GlasstreeWarning, match="'Notes', 'Data'.* --sheet"):
        assert list(read(content).columns) == ["a", "b"]
    for sheet in ("Data", "data", 2, "2"):
        assert_frame_equal(read(content, sheet=sheet), CLEAN)
    with pytest.raises(gt.InputError, match="Did you mean 'Data'"):
        read(content, sheet="Date")


def test_a_cell_merged_downward_fills_its_rows(read):
    content = as_xlsx({"Data": [["x", "y"], [None, 1], [None, 2], ["b", 3]]}, lambda s: s.merge_range("A2:A3", "a"))
    assert read(content)["x"].tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("name", TABLES)
def test_the_reference_tables_read_as_in_pandas(reference, name):
    path = reference / name / "data.csv"
    table = gt.read_table(path)
    table = table.where(table.notna())  # before pandas 3, a gap in text can be None or NaN
    assert_frame_equal(table, pd.read_csv(path, keep_default_na=False, na_values=[""]))
