"""Files through the command line: what it says, how predict reads, and what it writes."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.examples import EXAMPLES
from support.saved_tables import CLEAN, as_csv, as_text
from tables.test_forms import FORMS

import glasstree as gt

FIT = ("fit", "train.csv", "--target", "bought", "--pruning", "none", "--no-estimate", "-o", "model.json")


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def predictions(cli, content, *options):
    save("new.csv", content)
    return [
        row["prediction"] for row in csv.DictReader(io.StringIO(cli("predict", "model.json", "new.csv", *options).out))
    ]


@pytest.mark.parametrize("step", [6, pytest.param(1, marks=pytest.mark.slow)])
def test_every_form_gives_the_same_tree_and_predictions(cli, step):
    trees = set()
    for content in list(FORMS.values())[::step]:
        save("train.csv", content)
        trees.add(cli(*FIT).out)
        assert predictions(cli, content) == predictions(cli, FORMS["clean"]) == CLEAN["bought"].tolist()
    assert len(trees) == 1


def test_the_notes_say_what_was_understood(cli):
    save("train.csv", as_csv([["Survey"], *as_text(gap="?", income=lambda n: str(n).replace(".", ","))], delimiter=";"))
    said = cli(*FIT).err
    for fact in (
        "Separator: semicolon",
        "Skipped 1 row above the table (line 1: 'Survey')",
        "Numbers were read with a decimal comma",
        "Taken as missing: '?' (3 cells)",
        "Categorical: city, code.",
        "Date: joined.",
        "Numeric: income, share, visits.",
    ):
        assert fact in said


def test_standard_input_and_names_in_another_case(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    cli("fit", "-", *FIT[2:], "--target", "BOUGHT", "--ignore", "City")
    assert predictions(cli, FORMS["clean"].replace("income", "Income ")) == CLEAN["bought"].tolist()


def test_stray_commas_move_the_root_until_they_are_merged(cli):
    fit = ("fit", EXAMPLES / "watermelon-2.0-as-typed.tsv", "--target", "好瓜", "--ignore", "编号")
    as_typed = cli(*fit, "--algorithm", "id3", "--json")
    assert "'模糊,' (line 12)" in as_typed.err
    assert json.loads(as_typed.out)["nodes"][0]["feature"] == "脐部"
    merged = cli(*fit, "--algorithm", "id3", "--json", "--merge-spellings", "-o", "model.json")
    assert json.loads(merged.out)["nodes"][0]["feature"] == "纹理"
    assert "!" not in cli("predict", "model.json", fit[1]).err


def test_a_numeric_target_that_looks_like_classes(cli):
    save("train.csv", "x,bought\n" + "".join(f"{x / 2},{x // 4}\n" for x in range(8)))
    assert "only 2 whole values. If they are classes, add --task classification" in cli(*FIT).err
    assert "!" not in cli(*FIT, "--task", "classification").err
    assert gt.load("model.json").classes_.tolist() == [0, 1]


def test_the_index_that_pandas_writes_is_left_out(cli):
    save("train.csv", CLEAN.to_csv())
    assert "has no name and numbers the rows" in cli(*FIT).err
    assert gt.load("model.json").n_features_in_ == 6


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        ("x,bought\n1,a\n1a,b\n01,c\n", (), "x\n01\n1\n", ["c", "a"]),
        ("x,bought\n1,a\n20,b\n", (), "x\n020\n", ["b"]),
        ("x,bought\n1,a\n20,b\n30,a\n", ("--categorical", "x"), "x\n20\n", ["b"]),
        ("x,bought\ntrue,a\nfalse,b\n", (), "x\nFALSE\n", ["b"]),
        ("x,bought\n1,a\n9,b\n-1,b\n", ("--na", "-1"), "x\n-1\n", ["b"]),
        ("x;bought\n0,5;a\n9,5;b\n", (), "z;x\nq;1,234\n", ["a"]),
        ("x,bought\n13/01/2024,a\n13/12/2024,b\n", (), "z,x\nq,01/12/2024\n", ["b"]),
        ("x,bought\n13/01/2024,a\n13/12/2024,b\n", (), "z,x\nq,01/12/2024\nq,12/25/2024\n", ["a", "b"]),
        ("x,bought\n1,a\n9,b\n", (), "when,x\n01/02/2024,9\n", ["b"]),
    ],
)
def test_predict_reads_with_the_models_types(cli, training, options, new, expected):
    save("train.csv", training)
    cli(*FIT, *options)
    assert predictions(cli, new) == expected


def test_predict_refuses_what_cannot_be_the_models_column(cli):
    save("train.csv", "x,bought\n1,a\n9,b\n")
    cli(*FIT)
    for content, message in [
        ("x\nlow\nhigh\n", "must hold numbers, but has 'low' (line 2)"),
        ("x,x\n1,9\n", "several columns"),
        ("y\n1\n", "lacks 1 column"),
    ]:
        save("new.csv", content)
        assert message in cli("predict", "model.json", "new.csv", status=2).err
    assert predictions(cli, "9\n1\n", "--no-header") == ["b", "a"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("form", ["decimal commas", "xlsx", "Parquet"])
def test_what_predict_writes_reads_back(cli, form, name):
    save("train.csv", FORMS[form])
    cli(*FIT)
    cli("predict", "model.json", "train.csv", "-o", name)
    assert_frame_equal(gt.read_table(name), CLEAN.assign(prediction=CLEAN["bought"]))
    assert sorted(path.name for path in Path().iterdir()) == sorted(["model.json", "train.csv", name])
    assert not name.endswith(".gz") or gzip.decompress(Path(name).read_bytes())


RISKY = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", '=HYPERLINK("x")', "{=1+1}", "a;=1+1"]
HARMLESS = ["+", "-", "+/-", "-5", "+3.5e2", "-1,5", "-12%", "<r>hello</r>", "<r>a & b</r>"]


def test_formulas_stay_text(cli):
    rows = [
        ["=name", "x", "bought"],
        *([text, number % 2, "=A1" if number % 2 else "+"] for number, text in enumerate(RISKY + HARMLESS)),
    ]
    save("train.csv", as_csv(rows))
    cli(*FIT, "--ignore", "=name")
    guarded = cli("predict", "model.json", "train.csv")
    header, *written = csv.reader(io.StringIO(guarded.out))
    assert [header[0], *(row[0] for row in written)] == [
        "'=name",
        *("'" + text for text in RISKY[:5]),
        *RISKY[5:],
        *HARMLESS,
    ]
    assert {row[-1] for row in written} == {"'=A1", "+"}
    assert '"a;=1+1"' in guarded.out
    assert "--no-guard" in guarded.err
    assert "'=" not in cli("predict", "model.json", "train.csv", "--no-guard").out

    cli("predict", "model.json", "train.csv", "-o", "out.xlsx")
    with zipfile.ZipFile("out.xlsx") as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")
    assert pd.read_excel("out.xlsx", engine="calamine", dtype=str)["=name"].tolist() == RISKY + HARMLESS


def test_a_write_that_fails_leaves_the_old_file(cli):
    save("train.csv", "x,remark,bought\n1,fine,a\n9," + "long " * 7000 + ",b\n")
    save("out.xlsx", "the old file")
    cli(*FIT)
    assert "more text in a cell" in cli("predict", "model.json", "train.csv", "-o", "out.xlsx", status=2).err
    assert (Path("out.xlsx").read_text(), len(list(Path().iterdir()))) == ("the old file", 3)
    assert "also an input" in cli("predict", "model.json", "train.csv", "-o", "./train.csv", status=2).err
