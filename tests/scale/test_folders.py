"""The commands on a folder of files are held against the commands on one file with all the rows."""

import gzip
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.random_tables import random_table

import glasstree as gt
from glasstree.cli.commands import fit, predict
from glasstree.tables import pieces
from glasstree.tables.opening import open_table
from glasstree.tables.raw import Options

TREE = ("--target", "y", "--pruning", "none", "--max-depth", 4, "--no-estimate")


@pytest.fixture(autouse=True)
def without_a_cluster(monkeypatch):
    for command in (fit, predict):
        monkeypatch.setattr(command, "running", lambda _: nullcontext())


@pytest.fixture
def table(cli):
    """The first rows have only one class, whole numbers in `fine`, and only digits in `code`."""
    X, y, weights = random_table(1, 3, n_rows=120)
    table = X.assign(y=y + 9, w=weights, flag=X["smooth"] > 0).sort_values("y", ignore_index=True)
    table["fine"] = table["fine"].where(table.index >= 40, table["fine"].round())
    table["day"] = (pd.Timestamp("2024-01-20") + pd.to_timedelta(table.index % 7, "D")).date
    table["code"] = np.where(table.index % 2, "07", np.where(table.index < 40, "08", "9"))
    Path("parts").mkdir()
    return table


def fitted(cli, *arguments):
    cli("fit", *arguments, *TREE, "--weight", "w", "--cost", "11:9=4", "-o", "model.json")
    return cli("show", "model.json").out, gt.load("model.json")._fitted_model.schema.columns


def test_csv_files_as_people_save_them(table, cli):
    table.to_csv("whole.csv", index=False)
    local = {"sep": ";", "decimal": ",", "index": False}
    Path("parts/a.csv").write_text("Report for January\n\n" + table[:40].to_csv(**local))
    Path("parts/b.csv.gz").write_bytes(gzip.compress(table[40:80][table.columns[::-1]].to_csv(**local).encode()))
    table[80:].rename(columns=str.upper).to_csv("parts/c.csv", encoding="utf-16", **local)
    table[:0].to_csv("parts/0.csv", **local)
    Path("parts/_SUCCESS").touch()
    assert fitted(cli, "parts", "--dask") == fitted(cli, "whole.csv")

    cli("predict", "model.json", "parts", "--dask", "--proba", "-o", "scored")
    cli("predict", "model.json", "whole.csv", "--proba", "-o", "whole-scored.csv")
    added = ["prediction", "probability_9"]
    found = pd.concat([pd.read_csv(path)[added] for path in sorted(Path("scored").iterdir())], ignore_index=True)
    pd.testing.assert_frame_equal(found, pd.read_csv("whole-scored.csv")[added], check_dtype=False)
    assert "name of a new one" in cli("predict", "model.json", "parts", "--dask", "-o", "scored", status=2).err


def test_parquet_row_groups_in_folders_that_name_a_column(table, cli, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 150)
    table.to_parquet("whole.parquet")
    table.to_parquet("parts", partition_cols=["y"], row_group_size=10)
    assert len(pieces.find_pieces(Path("parts"))) == 6
    assert fitted(cli, "parts", "--dask") == fitted(cli, "whole.parquet")
    cli("predict", "model.json", "parts", "--dask", "-o", "scored")
    scored = pd.read_parquet("scored")
    assert scored["y"].tolist() == [10] * 40 + [11] * 40 + [9] * 40
    assert (scored["prediction"] == scored["y"]).mean() > 0.6


@pytest.mark.parametrize("size", [97, 500, 1500])
@pytest.mark.parametrize("odd", ['"two\nlines, ""quoted"""', '5" pipe', ""])
@pytest.mark.parametrize("header", [True, False])
def test_the_pieces_of_a_large_file_have_its_cells_and_lines(size, odd, header, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", size)
    monkeypatch.setattr(pieces, "_HEAD_LINES", 9)
    lines = [f"{row},{odd if row % 5 == 0 else ''},é{row % 3}" for row in range(200)]
    path, options = tmp_path / "large.csv", Options(header=None if header else False)
    path.write_bytes("\r\n".join(["Title", "", "n,note,kind"] * header + lines).encode("utf-8-sig"))

    def records(raw):
        places = map(raw.source.place, raw.places)
        return list(zip(places, *(cells.to_pylist() for cells in raw.columns.values()), strict=True))

    found = pieces.find_pieces(path)
    assert len(found) > 1
    assert [row for own in found for row in records(pieces.open_piece(own, options))] == records(
        open_table(path, options)
    )


def test_the_screen_the_report_and_validation_files(table, cli):
    table[::2].to_csv("parts/a.csv", index=False)
    table[1::2].to_csv("held.csv", index=False)
    options = "--target", "smooth", "--validation", "held.csv", "--no-estimate"
    on_dask = cli("fit", "parts/a.csv", *options, "--dask", "--report", "tree.html")
    assert on_dask.out == cli("fit", "parts/a.csv", *options).out
    assert "flag" in Path("tree.html").read_text("utf-8")


def test_a_later_files_warnings_name_it_and_the_first_ones_are_given_once(table, cli):
    for name in "ab":
        table.astype({"smooth": object}).assign(smooth=["oops", *table["smooth"][1:]]).to_csv(f"parts/{name}.csv")
    said = cli("fit", "parts", *TREE, "--dask").err
    assert [said.count(f"parts/{name}.csv: smooth holds numbers, but also 'oops' (line 2)") for name in "ab"] == [1, 1]
    assert (said.count("oops"), said.count("numbers the rows")) == (2, 1)


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        ("x,y\n1,a\n", [], "parts/b.csv lacks 'f'"),
        ("x,f,y\nlow,true,a\n", [], "'x' of parts/b.csv must hold numbers"),
        ("x,f,y\n1,maybe,a\n", [], "f is true or false in only one of parts/b.csv"),
        ("PAR1 and no more", [], "parts/b.csv is a damaged Parquet file"),
        ("", ["--estimate"], "--estimate cannot run on Dask"),
        ("", ["--merge-spellings"], "--merge-spellings needs"),
        ("", ["--algorithm", "c50"], "C50Classifier cannot"),
        ("1,,a\n2,,b\n", ["--no-header", "--target", "column3"], "other columns without names"),
    ],
)
def test_refusals(second, options, message, cli):
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("x,f,y\n1,true,a\n2,false,b\n")
    Path("parts/b.csv").write_text(second)
    assert message in cli("fit", "parts", "--target", "y", "--dask", *options, status=2).err


def test_a_failed_scoring_leaves_nothing(table, cli):
    table.to_csv("parts/a.csv", index=False)
    assert "add --dask" in cli("fit", "parts", *TREE, status=2).err
    cli("fit", "parts/a.csv", *TREE, "-o", "model.json")
    table.drop(columns="fine").to_csv("parts/b.csv", index=False)
    assert (
        "In parts/b.csv: The table lacks" in cli("predict", "model.json", "parts", "--dask", "-o", "out", status=2).err
    )
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", "parts"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("10,25/01/2024,yes,a", "c has 'yes' and 'Yes'"),
        ("10,25/01/2024,Yes,A", "y has 'a' and 'A'"),
        ("10,02/13/2024,Yes,a", "parts/b.csv: It was read with another order of dates"),
        ("010,25/01/2024,Yes,a", "parts/b.csv: n looks like codes"),
        ("10,25/01/2024,Yes,a\n10,25/01/2024,Yes,a\n20,,Total,", "parts/b.csv: Skipped 1 row of totals"),
        ("1,25/01/2024,Yes,", "parts/b.csv: 1 row without a value for y left out, first at line 2"),
    ],
)
def test_files_that_disagree_are_pointed_out(row, message, cli):
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("n,day,c,y\n10,25/01/2024,Yes,a\n20,26/01/2024,No,b\n")
    Path("parts/b.csv").write_text(f"n,day,c,y\n{row}\n")
    assert message in cli("fit", "parts", *TREE, "--dask").err


def test_linked_folders_count_and_spare_columns_are_named(cli):
    for folder, text in (("parts", "x,y\n1,a\n2,b\n"), ("elsewhere", "x,z,y\n3,0,a\n")):
        Path(folder).mkdir()
        Path(folder, "a.csv").write_text(text)
    Path("parts/more").symlink_to("../elsewhere")
    outcome = cli("fit", "parts", *TREE, "--dask")
    assert ("3 rows" in outcome.out, "'z' left out" in outcome.err) == (True, True)
    Path("elsewhere/back").symlink_to("../parts")
    assert "already part of" in cli("fit", "parts", *TREE, "--dask", status=2).err


def test_true_and_false_as_text_and_as_booleans_do_not_make_four_classes(cli):
    Path("parts").mkdir()
    table = pd.DataFrame({"x": [1.5, 2.5], "y": [True, False]})
    table.to_csv("parts/b.csv", index=False)
    table.to_parquet("parts/c.parquet")
    assert "y is true or false in only one" in cli("fit", "parts", *TREE, "--dask", status=2).err
    table.to_parquet("parts/a.parquet")
    assert "6 rows, 1 feature (1 numeric). Target y: 50% True" in cli("fit", "parts", *TREE, "--dask").out


def test_only_the_last_piece_of_a_file_can_end_in_totals(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 50)
    (path := tmp_path / "large.csv").write_text("rating,x,y\n" + ("good,1,2\n" * 4 + "average,,3\n") + "good,1,2\n" * 9)
    assert [len(pieces.open_piece(piece, Options()).places) for piece in pieces.find_pieces(path)] == [5, 6, 3]
