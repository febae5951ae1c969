import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.examples import DATASET_FILES, PENGUINS, penguins

import glasstree as gt

FIT = ("fit", PENGUINS, "--target", "species")


def test_fit_prints_one_screen_with_an_estimate_beside_the_baseline(cli):
    out = cli(*FIT).out
    assert out.startswith("penguins.csv: 344 rows, 6 features (4 numeric, 2 categorical). Target species: 3 classes")
    assert gt.CARTClassifier().fit(*penguins()).to_text() in out
    assert re.search(r'unseen data: 9\d\.\d% ± \d\.\d% \(nested cross-validation\). Always "Adelie": 44.2%', out)
    assert len(out.splitlines()) < 50
    assert "unseen data" not in cli(*FIT, "--no-estimate").out


def test_the_estimate_is_not_fooled_by_noise(cli):
    random = np.random.default_rng(0)
    pd.DataFrame(random.random((400, 5))).assign(y=random.choice(["a", "b"], 400)).to_csv("noise.csv", index=False)
    result = json.loads(cli("fit", "noise.csv", "--target", "y", "--pruning", "none", "--json").out)
    assert result["n_leaves"] > 50
    assert result["estimate"]["score"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("algorithm", "kind"), [("cart", gt.CARTClassifier), ("c45", gt.C45Classifier), ("id3", gt.ID3Classifier)]
)
def test_fit_predict_show_and_evaluate_agree_with_the_library(cli, algorithm, kind):
    X, y = penguins()
    model = kind(max_depth=3, min_samples_leaf=3, costs={("Chinstrap", "Adelie"): 4}).fit(X.drop(columns="sex"), y)
    options = ("--max-depth", 3, "--set", "min_samples_leaf=3", "--cost", "Chinstrap:Adelie=4", "--ignore", "sex")
    cli(*FIT, "--algorithm", algorithm, *options, "-o", "model.json")
    assert cli("show", "model.json").out == model.to_text() + "\n"
    scored = pd.read_csv(io.StringIO(cli("predict", "model.json", PENGUINS, "--proba").out))
    assert list(scored.columns[:8]) == [*X.columns, "species", "prediction"]
    assert (scored["prediction"] == model.predict(X)).all()
    assert scored.filter(like="probability_").to_numpy() == pytest.approx(model.predict_proba(X))
    result = json.loads(cli("evaluate", "model.json", PENGUINS, "--json").out)
    assert result["confusion"] == pd.crosstab(y, model.predict(X)).to_numpy().tolist()
    assert f"Accuracy: {model.score(X, y):.1%}" in cli("evaluate", "model.json", PENGUINS).out


def test_a_numeric_target_is_a_regression_and_unlabelled_rows_are_counted(cli):
    outcome = cli("fit", PENGUINS, "--target", "body_mass_g", "--max-leaves", 5, "-o", "model.json")
    assert "2 rows without a value for body_mass_g left out" in outcome.err
    table = gt.read_table(PENGUINS).dropna(subset="body_mass_g")
    expected = gt.load("model.json").score(table, table["body_mass_g"])
    assert json.loads(cli("evaluate", "model.json", PENGUINS, "--json").out)["r2"] == pytest.approx(expected)
    assert expected > 0.8


def test_weights_a_validation_file_and_options_of_the_pruning(cli):
    table = gt.read_table(PENGUINS).assign(w=np.arange(344) % 3)
    table[:200].to_csv("train.csv", index=False)
    table[200:].to_csv("held.csv", index=False)
    options = (
        "--weight",
        "w",
        "--validation",
        "held.csv",
        "--pruning",
        "reduced-error",
        "--set",
        "pruning__prune_ties=false",
    )
    cli("fit", "train.csv", "--target", "species", *options, "-o", "model.json")
    X, y = penguins()
    model = gt.CARTClassifier(pruning=gt.pruning.ReducedError(prune_ties=False))
    model.fit(X[:200], y[:200], table["w"][:200], X_val=X[200:], y_val=y[200:])
    assert gt.load("model.json").to_text() == model.to_text()


def test_identifiers_are_left_out_and_row_numbers_flagged(cli):
    table = gt.read_table(DATASET_FILES / "play-tennis.csv")
    table.assign(Day=[f"D{day}" for day in table["Day"]]).to_csv("tennis.csv", index=False)
    tennis = cli("fit", "tennis.csv", "--target", "PlayTennis", "--algorithm", "id3")
    assert "Day is different in every row, so it was left out" in tennis.err
    assert "Outlook = Sunny" in tennis.out
    assert "编号 counts up like a row number" in cli("fit", DATASET_FILES / "loan.csv", "--target", "类别").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "absent.csv", "--target", "y"), "absent.csv: No such file"),
        (("fit", "empty.csv", "--target", "y"), "empty.csv is empty"),
        (("fit", "header.csv", "--target", "y"), "no rows"),
        (("fit", PENGUINS, "--target", "specie"), "Did you mean 'species'"),
        ((*FIT, "--pruning", "pesimistic"), "Did you mean 'pessimistic'"),
        ((*FIT, "--set", "max_dept=3"), "Did you mean 'max_depth'"),
        ((*FIT, "--set", "min_samples_leaf=-1"), "min_samples_leaf must be"),
        ((*FIT, "--max-leaves", "0"), "--max-leaves"),
        ((*FIT, "--cost", "Adelie=3"), "ACTUAL:PREDICTED=NUMBER"),
        ((*FIT, "--task", "regression"), "must hold numbers"),
        ((*FIT, "-o", "nowhere/model.json"), "folder that exists"),
        (("fit", "header.csv", "--target", "y", "-o", "header.csv"), "also an input"),
        (("show", "header.csv"), "not a glasstree model"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(cli, arguments, message):
    Path("empty.csv").touch()
    Path("header.csv").write_text("x,y\n")
    outcome = cli(*arguments, status=2)
    assert message in outcome.err
    assert not outcome.out


def test_help_loads_no_heavy_library():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import glasstree.__main__"
    out = subprocess.run(
        [sys.executable, "-c", script, "fit", "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert "--target" in out
    assert not {"numba", "numpy", "pandas", "sklearn"} & set(out.split())


def test_the_estimate_is_the_same_in_python_and_is_not_claimed_for_a_cut_by_hand(cli):
    found = json.loads(cli("fit", PENGUINS, "--target", "species", "--cost", "Adelie:Gentoo=3", "--json").out)
    model = gt.CARTClassifier(costs={("Adelie", "Gentoo"): 3})
    estimate = model.estimate(*penguins())
    assert {key: getattr(estimate, key) for key in found["estimate"]} == found["estimate"]
    assert str(estimate).startswith("Cost per row on unseen data")
    cut = model.fit(*penguins()).prune(n_leaves=2)
    assert "on unseen data" in model.to_html(*penguins())
    assert "on unseen data" not in cut.to_html(*penguins())
    with pytest.raises(gt.InputError, match="cannot be repeated on folds"):
        cut.estimate(*penguins())


def test_a_folded_tree_asks_to_be_saved_only_if_it_was_not(cli):
    large = ("fit", PENGUINS, "--target", "body_mass_g", "--pruning", "none", "--no-estimate")
    assert "To see it whole, save the model with -o and use glasstree show." in cli(*large).out
    assert "To see it whole, use glasstree show." in cli(*large, "-o", "model.json").out


def test_validation_rows_are_those_of_a_validation_file(cli):
    table = gt.read_table(PENGUINS)
    held = table.index.isin([0, *range(99, 200), 299])
    table[held].to_csv("held.csv", index=False)
    table[~held].to_csv("rest.csv", index=False)
    options = "--target", "species", "--pruning", "reduced_error", "--json", "--no-estimate"
    by_rows = cli("fit", PENGUINS, *options, "--validation-rows", "1, 100-200,300")
    by_file = cli("fit", "rest.csv", *options, "--validation", "held.csv")
    assert by_rows.out == by_file.out
    assert "not held out" not in by_file.err
    assert "not held out" in cli("fit", PENGUINS, *options, "--validation", "held.csv").err
    for rows in ("0", "5-2", "1,x", "345", "1-344", ""):
        assert "--validation-rows" in cli("fit", PENGUINS, *options, "--validation-rows", rows, status=2).err


def test_thresholds_and_categories_are_data_in_json(cli):
    gt.CARTClassifier(pruning=None).fit(
        pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4), "x": [-np.inf, 0, 0, 0], "c": list("aaba")}),
        [0, 1, 2, 3],
    ).save("model.json")
    nodes = json.loads(cli("show", "model.json", "--json").out)["nodes"]
    assert (nodes[0]["threshold"], nodes[0]["counts"]) == ("2024-01-01", dict.fromkeys("0123", 1))
    gt.CARTClassifier(pruning=None).fit([[-np.inf], [0]], [0, 1]).save("model.json")
    assert json.loads(cli("show", "model.json", "--json").out)["nodes"][0]["threshold"] == "-inf"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("show", "model.json", "--json", "--depth", 0), "--depth does not go with --json"),
        (("steps", PENGUINS, "--target", "species", "--json", "--to", "html"), "--to does not go with --json"),
        (("predict", "model.json", PENGUINS, "--json", "-o", "x.parquet"), "does not go with --json"),
        (("export", "model.json", "-o", "x.svg", "--row", 2), "--row goes with --highlight"),
        (("export", "model.json", "-o", "x.txt"), "Say what to write"),
        (("export", "model.json", "-o", "x.eps"), "No form is known by the suffix .eps of x.eps"),
        (("export", "model.json", "--to", "curve"), "must end in .png, .svg or .pdf"),
        (("export", "model.json", "-o", "x.svg", "--direction", "up"), "direction must be one of"),
        (("fit", PENGUINS, "--target", "species", "--picture", "x.jpg"), "must end in .png, .svg or .pdf"),
        (("fit", PENGUINS, "--target", "species", "--algorithm", "forest", "--picture", "x.svg"), "for a single tree"),
        (("fit", PENGUINS, "--target", "species", "--algorithm", "oblique", "--set", "max_terms=101"), "at most 100"),
        (
            ("fit", PENGUINS, "--target", "species", "--algorithm", "distilled", "--set", "min_gain=0.1"),
            "min_gain is not",
        ),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(arguments, message, cli):
    gt.CARTClassifier(max_depth=1, pruning=None).fit(*penguins()).save("model.json")
    assert message in cli(*arguments, status=2).err
