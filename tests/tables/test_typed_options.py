"""--event and --ordered as people type them, and predict --leaf."""

import json
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from support.examples import PENGUINS

import glasstree as gt
from glasstree.cli.commands import fit, predict

FIT = ("fit", "train.csv", "--target", "y", "--pruning", "none", "--no-estimate", "-o", "model.json")


@pytest.fixture(autouse=True)
def without_a_cluster(monkeypatch):
    for command in (fit, predict):
        monkeypatch.setattr(command, "running", lambda _: nullcontext())
    with dask.config.set(scheduler="synchronous"):
        yield


def save_classes(no, yes):
    pd.DataFrame({"x": np.arange(12) / 2, "y": [no] * 8 + [yes] * 4}).to_csv("train.csv", index=False)


@pytest.mark.parametrize("where", [(), ("--dask",)])
@pytest.mark.parametrize(
    ("classes", "flags", "event"),
    [
        ((0, 1), ("--event", "1"), 1),
        ((0, 1), ("--event", " 1.0 "), 1),
        ((0.0, 1.0), ("--event", "0"), 0),
        ((0, 1), ("--set", "event=1"), 1),
        (("False", "True"), ("--event", "TRUE"), "True"),
        (("FALSE", "TRUE"), ("--set", "event=true"), "TRUE"),
        (("false", "true"), ("--event", "1"), "true"),
        (("0.25", "0.50"), ("--event", "0.5"), "0.50"),
        (("1", "01"), ("--event", "01"), "01"),
        (("no", "yes"), ("--set", "event='yes'"), "yes"),
    ],
)
def test_the_event_as_it_is_typed(cli, classes, flags, event, where):
    save_classes(*classes)
    cli(*FIT, *flags, *where)
    assert repr(gt.load("model.json").event) == repr(event)


def test_an_event_among_real_booleans_and_in_steps(cli):
    pd.DataFrame({"x": np.arange(12) / 2, "y": np.arange(12) > 7}).to_parquet("train.parquet")
    cli("fit", "train.parquet", *FIT[2:], "--event", "TRUE")
    assert gt.load("model.json").event is True
    save_classes(0, 1)
    assert "gini" in cli("steps", "train.csv", "--target", "y", "--set", "event=1.0").out.lower()


def test_an_event_that_is_no_class_and_a_target_of_0_and_1_without_one(cli):
    save_classes("no", "yes")
    assert "The classes are 'no', 'yes'. Did you mean 'yes'?" in cli(*FIT, "--event", "Yes", status=2).err
    save_classes(0, 1)
    assert "The classes are 0, 1." in cli(*FIT, "--event", "2", status=2).err
    assert "--event 1" in cli(*FIT).err
    assert isinstance(gt.load("model.json"), gt.CARTRegressor)


def save_ranks(categories, name="size", path="train.csv"):
    """The target is the rank of the category, so only the right order gives a monotonic tree."""
    ranks = np.tile(np.arange(len(categories)), 4)
    pd.DataFrame({name: np.array(categories)[ranks], "y": ranks + 0.5}).to_csv(path, index=False)


@pytest.mark.parametrize(
    ("name", "typed", "categories"),
    [
        ("size", "SIZE=small, medium ,extra large", ("small", "medium", "extra large")),
        ("size", "size=低，中,高", ("低", "中", "高")),
        ("size", "size=10,2,1.0", ("10", "2", "1")),
        ("size", "size=2.5,1,true?", ("2.50", "1.00", "true?")),
        ("a=b", "a=b=<=30,=31,>40", ("<=30", "=31", ">40")),
        ("size", 'size="(5,10]", "a ""b"", c",5" pipe', ("(5,10]", 'a "b", c', '5" pipe')),
    ],
)
def test_an_order_as_it_is_typed(cli, name, typed, categories):
    save_ranks(categories, name)
    cli(*FIT, "--ordered", typed, "--categorical", name)
    (column,) = gt.load("model.json")._fitted_model.schema.columns
    assert (column.kind, column.levels) == ("ordered", categories)
    scored = pd.DataFrame(json.loads(cli("predict", "model.json", "train.csv", "--json").out))
    assert scored["prediction"].tolist() == scored["y"].tolist()
    for form in ("sql", "python", "onnx"):
        cli("export", "model.json", "--to", form, "--check", "train.csv", "-o", f"exported_{form}")


def test_a_listed_category_that_only_a_later_file_has_keeps_its_place(cli):
    save_ranks(["S", "L"])
    assert "no row here has them: 'XS', 'XL'" in cli(*FIT, "--ordered", "size=XS,S,L,XL").err
    Path("new.csv").write_text("size,y\nXL,1.5\nXS,0.5\n")
    outcome = cli("predict", "model.json", "new.csv")
    assert outcome.out.split() == ["size,y,prediction", "XL,1.5,1.5", "XS,0.5,0.5"]
    assert "!" not in outcome.err
    for form in ("sql", "python", "onnx"):
        cli("export", "model.json", "--to", form, "--check", "new.csv", "-o", f"exported_{form}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["size"], "must be a column and at least two"),
        (["size=S;M;L"], "must be a column and at least two"),
        (["size=S,,M"], "an empty category"),
        (["sise=S,M"], "Did you mean 'size'"),
        (["size=S,M"], "has '1,5', which --ordered does not list, first at line 4"),
        (["size=S,M,1,5"], 'double quotes, as in "1,5"'),
        (["size=S,M,S"], "lists 'S' more than once"),
        (["size=NA,S,M"], "read as a missing value"),
        (["size=S,M", "--ordered", "Size=M,S"], "names 'size' twice"),
        (["y=1,2"], "--target and --ordered both name 'y'"),
        (["size=S,M", "--group", "size"], "--group and --ordered both"),
        (["size=S,M", "--ignore", "size"], "--ignore and --ordered both"),
    ],
)
def test_a_wrong_order_is_refused(cli, flags, message):
    save_ranks(["S", "M", "1,5"])
    assert message in cli(*FIT, "--ordered", *flags, status=2).err


def test_an_order_on_dask_holds_for_every_piece(cli):
    Path("parts").mkdir()
    save_ranks(["S", "M"], path="parts/a.csv")
    save_ranks(["S", "M", "L"], path="parts/b.csv")
    pd.concat(map(pd.read_csv, ["parts/a.csv", "parts/b.csv"])).to_csv("train.csv", index=False)
    save_ranks(["S", "huge"], path="held.csv")
    flags = ("--ordered", "size=S,M,L", "--pruning", "reduced_error", "--validation", "held.csv")
    on_dask = cli("fit", "parts", *FIT[2:], "--dask", *flags)
    assert on_dask.out.replace("parts:", "train.csv:") == cli(*FIT, *flags).out
    assert "b.csv has 'L'" in cli("fit", "parts", *FIT[2:], "--dask", "--ordered", "size=S,M", status=2).err


def test_names_of_months_can_order_the_rows_in_time(cli):
    table = pd.DataFrame({"month": np.repeat(["Jan", "Feb", "Mar"], 4), "x": np.arange(12) % 4, "y": list("aabb") * 3})
    table.to_csv("train.csv", index=False)
    flags = ("--pruning", "reduced_error", "--time-order", "month", "--validation-rows", "9-12", "--ordered")
    cli(*FIT, *flags, "month=Jan,Feb,Mar")
    assert "must be later" in cli(*FIT, *flags, "month=Feb,Mar,Jan", status=2).err


@pytest.mark.parametrize(("algorithm", "added"), [("cart", ["leaf"]), ("c45", ["leaf", "leaf_share"])])
def test_predict_adds_the_leaf_as_apply_and_the_sql_do(cli, algorithm, added):
    cli("fit", PENGUINS, "--target", "species", "--algorithm", algorithm, "--no-estimate", "-o", "model.json")
    model, table = gt.load("model.json"), gt.read_table(PENGUINS)
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database)
        expected = pd.read_sql(model.to_sql(leaf=True), database)[added]
    assert expected["leaf"].tolist() == model.apply(table).tolist()

    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet, "json": pd.read_json, "xlsx": gt.read_table}
    for suffix, read in readers.items():
        cli("predict", "model.json", PENGUINS, "--leaf", "--proba", "-o", f"scored.{suffix}")
        pd.testing.assert_frame_equal(read(f"scored.{suffix}").iloc[:, -len(added) :], expected)
    cli("predict", "model.json", PENGUINS, "--leaf", "--dask", "-o", "scored")
    pd.testing.assert_frame_equal(pd.read_csv("scored/part-0.csv")[added], expected)


def test_a_rule_set_has_no_leaf(cli):
    save_classes("no", "yes")
    cli(*FIT, "--algorithm", "c50", "--set", "rules=true")
    assert "--leaf is for a single tree" in cli("predict", "model.json", "train.csv", "--leaf", status=2).err
