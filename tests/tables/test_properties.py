"""Seeded random files: whole ones read back as they were, and damaged ones give nothing but clear errors."""

import gzip
import random
import subprocess
import sys
import zipfile

import pytest
from support.saved_tables import HEADER, ROWS, as_csv, as_ods, as_text, as_xlsx
from tables.test_declared import ARFF, DATA, NAMES

import glasstree as gt
from glasstree.tables.formats import delimited
from glasstree.tables.raw import Source

PIECES = [
    *"\"',;|\t\n\r \\{}%?:.-+()$0123456789eE/",
    "@data",
    "1.234",
    "1,5",
    "Total",
    "12:30",
    "jan",
    "2024",
    "é",
    "\xa0",
    "٣",
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        piece = chance.choice(PIECES) if isinstance(text, str) else chance.randbytes(1)
        text = text[:start] + piece * chance.randint(0, 2) + text[start + chance.choice([0, 0, 1, 1, 3, 20]) :]
    return text


SAMPLES = {
    "csv": as_csv(),
    "semicolons": as_csv(
        as_text(joined=lambda day: day.strftime("%d/%m/%Y 10:30+01:00"), share="{:.0%}".format), delimiter=";"
    ),
    "tiny": "x,y\n1,9:30\n",
    "arff": ARFF,
    "names": NAMES,
    "data": DATA,
    "xlsx": as_xlsx({"Data": [HEADER, *ROWS]}),
}


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("n_files", [50, pytest.param(250, marks=pytest.mark.slow)])
def test_a_damaged_file_reads_or_gives_a_clear_error(read, tmp_path, sample, n_files):
    chance, outcomes = random.Random(0), set()
    for _ in range(n_files):
        (tmp_path / "table.names").write_text(NAMES, encoding="utf-8")
        (tmp_path / "table.data").write_text(DATA, encoding="utf-8")
        try:
            outcomes.add(len(read(mutated(SAMPLES[sample], chance), f"table.{sample}")) > 0)
        except gt.InputError as error:
            outcomes.add("table." in str(error) and "refused")
    assert "refused" in outcomes
    assert False not in outcomes


@pytest.mark.parametrize("seed", range(30))
def test_any_text_survives(read, seed):
    chance = random.Random(seed)
    words = ["w" + "".join(chance.choices(PIECES, k=4)) + f"w{number}" for number in range(12)]
    rows = [chance.choices(words, k=3) for _ in range(chance.choice([3, 300]))]
    content = as_csv([["a", "b", "c"], *rows], delimiter=chance.choice(",;\t|"), lineterminator="\r\n")
    assert read(content).to_numpy().tolist() == rows


def test_the_fast_splitter_agrees_with_the_slow_one(monkeypatch):
    def cells(text):
        try:
            grid = delimited.split_text(text.encode(), Source("table"), ",")
        except gt.InputError as error:
            return str(error)
        rows = zip(grid.places, grid.widths, *(column.to_pylist() for column in grid.columns), strict=True)
        return [(place, width, [cell.strip() for cell in row]) for place, width, *row in rows if any(row)]

    chance, text = random.Random(0), 'a,b,c\n1,"x y",z\n2,,"p,q"\r\n3,u,v\n4,w,"r"\n'
    for damaged in [text, *(mutated(text, chance) for _ in range(1500))]:
        monkeypatch.setattr(delimited, "_HEAD_RECORDS", 1)
        fast = cells(damaged)
        monkeypatch.setattr(delimited, "_HEAD_RECORDS", 1000)
        assert fast == cells(damaged), damaged


def write_gzip_of_much(path):
    path.write_bytes(gzip.compress(b"1,2\n" * 2**22) * 200)


def write_workbook_of_much(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(400):
            part.write(bytes(2**20))


FAR_IN_ODS = (
    '<table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="16000" '
    'office:value-type="float" office:value="1"/></table:table-row>'
)
OVERSIZED = {
    "unpacked gzip": (write_gzip_of_much, "MB, which is the limit"),
    "unpacked workbook": (write_workbook_of_much, "MB, which is the limit"),
    "a far cell": (as_xlsx({"Data": [HEADER, *ROWS]}, lambda sheet: sheet.write("XFD1048576", 1)), "1,048,576 rows"),
    "repeated cells": (as_ods([HEADER], FAR_IN_ODS), "the limit is"),
    "columns": (b"x," * 20_000_000, "more than 100,000 columns"),
    "a cell": (b"x,y\n1," + b"a" * 20_000_000, "line 2: a cell is longer than the limit"),
    "one wide row": (b"x,y\n" + b"1,2\n" * 100_000 + b"1," * 90_000, "line 100002: this row has 90,001 cells"),
    "sparse rows": (
        b"@relation r\n" + b"".join(b"@attribute a%d real\n" % n for n in range(9000)) + b"@data\n" + b"{}\n" * 10**6,
        "the limit is",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("case", OVERSIZED)
@pytest.mark.mostly_slow(case=["unpacked gzip", "columns"])
def test_input_past_a_limit_is_refused_under_a_memory_cap(case, tmp_path):
    (content, message), path = OVERSIZED[case], tmp_path / "table"
    path.write_bytes(content) if isinstance(content, bytes) else content(path)
    script = f"""
import resource, glasstree as gt
read = gt.read_table
used = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmData")) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 500 * 2**20,) * 2)
try:
    read({str(path)!r})
except gt.InputError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert message in run.stdout, run.stderr
