"""`glasstree segments`: its outputs and its exit status."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.loans import FEATURES, SMALL_TREE, loans

import glasstree as gt

TRAIN = loans(0)
LATER = loans(1)


@pytest.fixture
def model(cli):
    """It is saved as model.json, beside some files of new rows."""
    model = gt.CARTClassifier(event="bad", unseen="raise", **SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["status"])
    model.save("model.json")
    LATER.to_csv("later.csv", index=False)
    LATER[LATER["late"] > 0].assign(purpose="=1+1")[FEATURES].to_csv("shifted.csv", index=False)
    LATER.assign(status="good").to_csv("calm.csv", index=False)
    LATER.assign(status=None).to_csv("open.csv", index=False)
    return model


def test_text_sets_each_file_beside_the_training_figures(cli, model):
    text = cli("segments", "model.json", "later.csv", "shifted.csv", "calm.csv").out
    training, later, shifted, calm = text.split(".csv\n")
    assert "optimistic" in training
    assert all(rule in training for rule in model.segments()["rule"])
    assert "The order holds" in later
    assert "no outcomes" in shifted
    assert "purpose has new categories, taken as missing, in 100.0% of rows: =1+1" in shifted
    assert "No row has the event" in calm
    assert "moved down" in calm


def test_json_and_csv_have_the_figures_of_the_frame(cli, model):
    table = model.segments(LATER[FEATURES], LATER["status"], LATER["weight"], counts=LATER["cases"])
    arguments = ("segments", "model.json", "later.csv", "open.csv", "--weight", "weight", "--count", "cases")
    later, unlabelled = json.loads(cli(*arguments, "--json").out)["files"]
    assert [segment["new_rate"] for segment in later["segments"]] == table["new_rate"].tolist()
    assert (later["psi"], later["auc"]) == (table.attrs["psi"], table.attrs["auc"])
    assert (unlabelled["psi"], unlabelled["auc"]) == (table.attrs["psi"], None)
    cli(*arguments, "-o", "out.csv")
    written = pd.read_csv("out.csv").query("file == 'later.csv'")
    pd.testing.assert_frame_equal(written[table.columns], table, check_dtype=False)


def test_deciles_share_a_segment_out_evenly(cli, model):
    """With each row written out ten times at its segment's rate, a decile is just a slice."""
    table = model.segments()
    rates = np.repeat(table["rate"].to_numpy(), table["rows"] * 10).reshape(10, -1)
    numbers = np.repeat(table.index + 1, table["rows"] * 10).to_numpy().reshape(10, -1)
    deciles = pd.DataFrame(json.loads(cli("segments", "model.json", "--json").out)["deciles"])
    assert deciles["value"].tolist() == pytest.approx(rates.mean(axis=1))
    assert deciles["cumulative_gain"].tolist() == pytest.approx(rates.sum(axis=1).cumsum() / rates.sum())
    assert deciles[["first_segment", "last_segment"]].to_numpy().tolist() == numbers[:, [0, -1]].tolist()


def test_the_workbook_has_numbers_totals_and_no_formulas(cli, model):
    cli("segments", "model.json", "later.csv", "shifted.csv", "-o", "out.xlsx")
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="calamine")
    assert list(sheets) == ["Segments", "Summary", "Monitoring", "Columns", "Deciles", "Settings"]
    segments = sheets["Segments"]
    assert segments["Rate"].tolist() == pytest.approx([*model.segments()["rate"], TRAIN["defaulted"].mean()])
    assert segments.iloc[-1][["Segment", "Rows", "Events"]].tolist() == ["Total", 2000, TRAIN["defaulted"].sum()]
    assert "=1+1" in sheets["Columns"]["New categories"].tolist()
    with zipfile.ZipFile("out.xlsx") as archive:
        assert b"0.0%" in archive.read("xl/styles.xml")
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())

    leaves_without_debt = model.apply(LATER[FEATURES].assign(debt=np.nan))
    takes_them = segments["Missing values"].str.contains("debt", na=False)
    assert set(segments.loc[takes_them, "Leaf"]) == set(leaves_without_debt)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("later.csv --max-psi 0.1 --min-auc 0.6", 0, "Wrote"),
        ("later.csv shifted.csv --max-psi 0.1", 1, "shifted.csv fails: its PSI"),
        ("later.csv --min-auc 0.95", 1, "later.csv fails: its AUC"),
        ("later.csv open.csv --min-auc 0.6", 0, "not checked on open.csv"),
        ("shifted.csv open.csv --min-auc 0.6", 2, "no table has outcomes"),
        ("later.csv calm.csv --min-auc 0.6", 2, "cannot be checked on calm.csv"),
    ],
)
def test_limits_set_the_status_after_the_output_is_written(cli, model, arguments, status, message):
    assert message in cli("segments", "model.json", *arguments.split(), "-o", "out.xlsx", status=status).err
    assert Path("out.xlsx").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--max-psi 0.1", "--max-psi is for new rows"),
        ("later.csv --max-psi inf", "finite number"),
        ("later.csv --target state", "'state'"),
        ("later.csv shifted.csv --weight weight", "shifted.csv: --weight"),
        ("--event worse", "not a class"),
        ("later.csv -o later.csv", "also an input"),
        ("--json -o out.xlsx", "does not go with --json"),
        ("-o out.pdf", "must end in"),
    ],
)
def test_mistakes_are_named(cli, model, arguments, message):
    assert message in cli("segments", "model.json", *arguments.split(), status=2).err


def test_amounts_have_a_workbook_but_no_auc(cli, model):
    gt.CARTRegressor(**SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["loss"]).save("loss.json")
    cli("segments", "loss.json", "later.csv", "-o", "out.xlsx")
    monitoring = pd.read_excel("out.xlsx", sheet_name="Monitoring", engine="calamine")
    assert monitoring["New mean"].iloc[-1] == pytest.approx(LATER["loss"].mean())
    assert "has no AUC" in cli("segments", "loss.json", "later.csv", "--min-auc", "0.6", status=2).err


def test_a_single_leaf_cannot_pass_a_limit_on_psi(cli, model):
    model.prune(n_leaves=1).save("leaf.json")
    assert "tree of one leaf" in cli("segments", "leaf.json", "shifted.csv", "--max-psi", "0.1", status=2).err


def test_a_forest_is_refused_but_one_of_its_trees_is_not(cli, model):
    gt.ForestClassifier(n_estimators=2, max_depth=2).fit(TRAIN[FEATURES], TRAIN["status"]).save("forest.json")
    assert "--tree N" in cli("segments", "forest.json", status=2).err
    assert "does not hold its effective base" in cli("segments", "forest.json", "later.csv", "--tree", "2").out
