"""The command line with rounded, edited and refreshed trees."""

import io
import json
import runpy
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path
from zipfile import ZipFile

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import KFold
from support.examples import PENGUINS, penguins
from support.random_edits import edited

import glasstree as gt
from glasstree import distributed
from glasstree.cli.commands import predict
from glasstree.data.frames import as_frame
from glasstree.estimators.fits.scoring import cross_validate
from glasstree.tree.history import Rounding

FIT = ("fit", PENGUINS, "--target", "species")
ROUNDED = "no training row moved"
ROWS = pd.DataFrame(
    {
        "age": [20, 22, 24, 30, 32, 34, 40, 42, 44],
        "bought": ["no", "no", "yes", "no", "no", "no", "yes", "yes", "yes"],
        "spent": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
    }
)


def saved(*arguments, **decisions):
    """Three leaves by age, of which the first has a name. `decisions` are for "young", "middle" and "old"."""
    estimator, y = arguments or (gt.CARTClassifier(), ROWS["bought"])
    draft = estimator.edit(ROWS[["age"]], y, X_val=ROWS[:3], y_val=y[:3])
    leaves = dict(zip(("young", "middle", "old"), draft.split(0, "age", at=[25, 35]), strict=True))
    draft.name(leaves["young"], "=1+1")
    for leaf, decision in decisions.items():
        draft.decide(leaves[leaf], decision)
    draft.model.save("model.json")
    ROWS.to_csv("rows.csv", index=False)
    return draft


def thresholds(path):
    return np.concatenate([tree.nodes["threshold"][~tree.is_leaf] for tree in gt.load(path)._fitted_model.trees])


@pytest.fixture
def in_this_thread(monkeypatch):
    monkeypatch.setattr(predict, "running", lambda _: nullcontext())
    with dask.config.set(scheduler="synchronous"):
        yield


# fit --round


@pytest.mark.parametrize(
    "learner",
    ["cart", "c45", "id3", "c50", "c50 --set rules=True", "c50 --set trials=3", "oblique", "distilled", "forest"],
)
def test_rounding_shortens_thresholds_and_moves_no_training_row(cli, learner):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 2)), columns=["a", "b"]).mask(random.random((150, 2)) < 0.05)
    X.assign(y=np.where(X.sum(axis=1) + random.normal(0, 0.3, 150) > 0, "p", "q")).to_parquet("rows.parquet")
    command = ("fit", "rows.parquet", "--target", "y", "--no-estimate", "--algorithm", *learner.split())
    assert ROUNDED not in cli(*command, "-o", "plain.json").err
    assert ROUNDED in cli(*command, "--round", "-o", "rounded.json").err
    plain, rounded = gt.load("plain.json"), gt.load("rounded.json")
    assert len(str(thresholds("rounded.json").tolist())) < len(str(thresholds("plain.json").tolist()))
    assert rounded.predict_proba(X) == pytest.approx(plain.predict_proba(X), abs=1e-12)
    assert rounded.edits_ == []


def test_every_output_of_a_rounded_fit_is_rounded_and_has_its_estimate(cli):
    out = cli(*FIT, "--round", "-o", "model.json", "--report", "report.html", "--picture", "tree.svg").out
    X, y = penguins()
    plain = gt.CARTClassifier().fit(X, y)
    expected = plain.round_thresholds(X)
    assert "43.35" in plain.to_svg()
    assert expected.to_text() in out
    assert "unseen data" in out
    assert gt.load("model.json").to_text() == expected.to_text()
    assert "43.35" not in Path("tree.svg").read_text()
    assert "43.4" in Path("tree.svg").read_text()
    assert "43.4" in Path("report.html").read_text()


def test_each_fold_is_rounded_on_its_own_rows():
    random = np.random.default_rng(1)
    X, y = random.normal(size=(60, 2)), random.normal(size=60)
    folds = list(KFold(3).split(X))
    estimator = gt.CARTRegressor(pruning=gt.pruning.CostComplexity(alpha=0.0, cv=folds))
    expected = np.empty(60)
    for train, test in folds:
        fitted = gt.CARTRegressor(pruning=None).fit(X[train], y[train])
        expected[test] = fitted.round_thresholds(X[train]).predict(X[test])
    prepared = estimator._prepare(X, y, None)
    assert cross_validate(prepared.with_rounding(as_frame(X), Rounding())).predictions.decisions[:, 0] == pytest.approx(
        expected
    )
    assert cross_validate(prepared).predictions.decisions[:, 0] != pytest.approx(expected)


def test_a_float32_on_a_rounded_threshold_stays_on_its_side(cli):
    table = pd.DataFrame({"x": np.float32([0.6, 0.6, 0.61, 0.61]), "y": ["low", "low", "high", "high"]})
    table.to_parquet("rows.parquet")
    cli("fit", "rows.parquet", "--target", "y", "--pruning", "none", "--no-estimate", "--round", "-o", "model.json")
    model = gt.load("model.json")
    assert model.root_.threshold == 0.6
    assert model.predict(table.astype({"x": float})).tolist() == table["y"].tolist()


def test_the_second_fit_with_an_event_is_rounded_too(cli):
    loans = PENGUINS.with_name("loans.csv")
    command = ("fit", loans, "--target", "status", "--max-depth", 2, "--no-estimate")
    cli(*command, "-o", "plain.json")
    assert "fitted again" in cli(*command, "--round", "-o", "rounded.json").err
    expected = gt.load("plain.json").round_thresholds(gt.read_table(loans))
    assert gt.load("rounded.json").to_text() == expected.to_text() != gt.load("plain.json").to_text()


def test_rounding_is_refused_on_dask(cli):
    assert "--round needs each node's rows in one place" in cli(*FIT, "--round", "--dask", status=2).err


# predict and explain


def test_predictions_have_names_and_decisions_in_every_format(cli):
    saved(middle="yes", old="@refer")
    expected = {
        "prediction": ["no", "yes", "yes"],
        "leaf_name": ["=1+1", None, None],
        "decision": ["no", "yes", "@refer"],
    }
    for name in ("out.json", "out.parquet", "out.xlsx", "out.tsv"):
        cli("predict", "model.json", "rows.csv", "-o", name)
    assert b"<f>" not in ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    from_sheet = pd.read_excel("out.xlsx", engine="calamine").replace({np.nan: None}).to_dict("records")
    for records in (json.loads(Path("out.json").read_text()), pq.read_table("out.parquet").to_pylist(), from_sheet):
        assert {key: [record[key] for record in records[::3]] for key in expected} == expected

    lines = cli("predict", "model.json", "rows.csv").out.splitlines()
    assert lines[0] == "age,bought,spent,prediction,leaf_name,decision"
    assert [line.split(",", 3)[3] for line in lines[1::3]] == ["no,'=1+1,no", "yes,,yes", "yes,,'@refer"]
    assert Path("out.tsv").read_text().splitlines() == [line.replace(",", "\t") for line in lines]
    assert ",=1+1," in cli("predict", "model.json", "rows.csv", "--no-guard").out

    reasons = json.loads(cli("explain", "model.json", "rows.csv", "--row", 1, "--row", 4, "--row", 7, "--json").out)
    assert {key: [reason[key] for reason in reasons] for key in expected} == expected


@pytest.mark.parametrize(
    ("estimator", "y", "decisions", "expected"),
    [
        (gt.CARTRegressor(), ROWS["spent"], {"old": 100}, [2.0, 5.0, 100.0]),
        (gt.CARTRegressor(), ROWS["spent"], {"middle": 0, "old": "ask"}, ["2.0", "0.0", "ask"]),
        (gt.CARTClassifier(), ROWS["bought"] == "yes", {"old": False}, [False, False, False]),
        (gt.CARTClassifier(), (ROWS["bought"] == "yes") * 1, {"middle": "ask"}, ["0", "ask", "1"]),
        (gt.CARTRegressor(), ROWS[["spent", "age"]], {"old": "ask"}, ["(2.0, 22.0)", "(5.0, 32.0)", "ask"]),
    ],
)
def test_decisions_are_text_only_if_they_would_mix_types(cli, estimator, y, decisions, expected):
    saved(estimator, y, **decisions)
    found = [record["decision"] for record in json.loads(cli("predict", "model.json", "rows.csv", "--json").out)]
    assert repr(found[::3]) == repr(expected)


@pytest.mark.parametrize("kind", ["id3", "shared amount", "event"])
def test_a_shared_row_takes_the_name_and_decision_of_its_main_leaf(cli, kind):
    model, rows = edited(kind, 1)
    model.save("model.json")
    rows.X.to_parquet("rows.parquet")
    records = json.loads(cli("predict", "model.json", "rows.parquet", "--leaf", "--json").out)
    nodes = {node["id"]: node for node in json.loads(cli("show", "model.json", "--json").out)["nodes"]}
    assert [record["prediction"] for record in records] == model.predict(rows.X).tolist()
    for record in records:
        leaf = nodes[record["leaf"]]
        assert record["leaf_name"] == leaf["name"]
        assert record["decision"] == str(record["prediction"] if leaf["decision"] is None else leaf["decision"])


def test_the_files_of_a_folder_agree_on_types_whichever_leaves_they_reach(cli, in_this_thread):
    saved(gt.CARTRegressor(), ROWS["spent"], middle=50, old="ask")
    Path("parts").mkdir()
    for start in (0, 3, 6):
        ROWS[start : start + 3].to_parquet(f"parts/{start}.parquet")
    cli("predict", "model.json", "parts", "--dask", "-o", "scored")
    assert len({pq.read_schema(path) for path in Path("scored").iterdir()}) == 1
    found = pq.read_table("scored").to_pydict()
    assert found["prediction"][::3] == [2.0, 50.0, 8.0]
    assert found["leaf_name"][::3] == ["=1+1", None, None]
    assert found["decision"][::3] == ["2.0", "50.0", "ask"]


def test_overrides_hold_on_a_dask_frame_and_in_scores(cli, in_this_thread):
    model = saved(middle="yes", old="refer").model
    found = distributed.predict(model, dd.from_pandas(ROWS, npartitions=3)).compute()
    assert found.tolist() == ["no"] * 3 + ["yes"] * 6
    assert json.loads(cli("evaluate", "model.json", "rows.csv", "--json").out)["confusion"] == [[2, 3], [1, 3]]


# show and export


def test_show_lists_the_edits_when_asked(cli):
    model = saved(old="refer").model
    out = cli("show", "model.json", "--edits").out
    assert out.startswith(cli("show", "model.json").out)
    assert out.splitlines()[-3:] == [f"{number}. {text}" for number, text in enumerate(model.edits_, 1)]


def test_json_has_what_the_edits_added(cli):
    draft = saved(gt.CARTClassifier(), ROWS["bought"] == "yes", old=False)
    assert not {"note", "locked"} & set(json.loads(cli("show", "model.json", "--json").out)["nodes"][0])
    draft.note(0, "Policy")
    draft.lock(0)
    draft.model.save("model.json")
    found = json.loads(cli("show", "model.json", "--json").out)
    expected = {
        "cuts": [[25, 35], None, None, None],
        "name": [None, "=1+1", None, None],
        "decision": [None, None, None, False],
        "note": ["Policy", None, None, None],
        "by_hand": [True, False, False, False],
        "locked": [True, False, False, False],
    }
    assert {key: [node[key] for node in found["nodes"]] for key in expected} == expected
    assert [edit["action"] for edit in found["edits"]] == ["split", "name", "decide", "note", "lock"]
    assert [edit["text"] for edit in found["edits"]] == draft.model.edits_
    assert found["scores"]["training"]["score"] == pytest.approx(5 / 9)
    assert found["scores"]["validation"]["score"] == pytest.approx(2 / 3)


def test_cuts_are_in_their_columns_own_values(cli):
    X = pd.DataFrame({"size": pd.Categorical(list("SML") * 2, list("SML"), ordered=True)})
    X["day"] = pd.date_range("2024-01-01", periods=6).date
    draft = gt.CARTRegressor().edit(X, np.arange(6.0))
    small, *_ = draft.split(0, "size", at=["S", "M"])
    with pytest.warns(gt.DataWarning):
        draft.split(small, "day", at=["2024-01-01", "2024-01-02"])
    draft.model.save("model.json")
    root, first, *_ = json.loads(cli("show", "model.json", "--json").out)["nodes"]
    assert root["cuts"] == ["S", "M"]
    assert [cut[:10] for cut in first["cuts"]] == ["2024-01-01", "2024-01-02"]


def test_a_model_without_edits_gains_nothing(cli):
    cli(*FIT, "--round", "--no-estimate", "-o", "model.json")
    found = json.loads(cli("show", "model.json", "--json").out)
    assert list(found)[-1] == "nodes"
    assert list(found["nodes"][0])[-1] == "children"
    assert cli("predict", "model.json", PENGUINS).out.splitlines()[0].endswith(",species,prediction")
    assert cli("show", "model.json", "--edits").out.endswith("The model has no edits.\n")
    assert "no edits to repeat" in cli("export", "model.json", "--to", "script", status=2).err


def test_the_exported_script_repeats_the_edits(cli):
    saved(old="refer")
    cli("export", "model.json", "--to", "script", "-o", "edits.py")
    repeated = runpy.run_path("edits.py")["edit"](ROWS[["age"]], ROWS["bought"]).model
    assert repeated.predict_decision(ROWS).tolist() == ["no"] * 6 + ["refer"] * 3
    cli("export", "model.json", "-o", "scorer.py")
    assert "draft" not in Path("scorer.py").read_text()
    assert "must end in .py" in cli("export", "model.json", "--to", "script", "-o", "edits.sql", status=2).err
    assert "--check is for" in cli("export", "model.json", "--to", "script", "--check", "rows.csv", status=2).err


@pytest.mark.parametrize("column", ["leaf_name", "decision"])
def test_a_sql_expression_gives_what_predict_does(cli, column):
    saved(middle="yes", old="refer")
    flag = f"--{column.replace('_', '-')}"
    expression = cli("export", "model.json", "--to", "sql", "--expression", flag).out
    with closing(sqlite3.connect(":memory:")) as connection:
        ROWS.to_sql("data", connection)
        found = [value for (value,) in connection.execute(f"SELECT {expression} FROM data")]
    assert found == [record[column] for record in json.loads(cli("predict", "model.json", "rows.csv", "--json").out)]
    assert f"{flag} is for --to sql" in cli("export", "model.json", "--to", "python", flag, status=2).err


# refresh


def test_refresh_counts_the_same_tests_on_new_rows(cli):
    saved(old="refer")
    later = pd.DataFrame({"age": [21, 23, 31, 41, 43], "result": ["yes", "yes", "no", "no", None]})
    later.to_csv("later.csv", index=False)
    command = ("refresh", "model.json", "later.csv", "--target", "result")
    outcome = cli(*command, "-o", "new.glasstree")
    refreshed = gt.load("new.glasstree")
    assert outcome.out == refreshed.to_text() + "\n"
    assert "unseen" not in outcome.out
    assert "1 row without a value for result" in outcome.err
    assert [leaf.rows for leaf in refreshed.root_.children] == [2, 1, 1]
    assert refreshed.predict_decision(ROWS).tolist()[::3] == ["yes", "no", "refer"]

    outcome = cli(*command, "--json")
    assert "not saved" in outcome.err
    assert json.loads(outcome.out) == {"rows": 4, **json.loads(cli("show", "new.glasstree", "--json").out)}


def test_refresh_keeps_the_conventions_and_records_weights_and_counts(cli):
    Path("old.csv").write_text("x;y;w;n\n1,5;a;1;2\n2,5;b;2;3\nnix;b;1;1\n")
    Path("new.csv").write_text("x;y;w;n\n1,250;a;3;4\n1,125;b;1;2\n2,750;b;1;5\nnix;c;1;0\n")
    roles = ("--weight", "w", "--count", "n")
    cli("fit", "old.csv", "--target", "y", *roles, "--na", "nix", "--pruning", "none", "--no-estimate", "-o", "a.json")
    assert "fitted with" not in cli("refresh", "a.json", "new.csv", *roles, "-o", "b.json").err
    old, new = gt.load("a.json"), gt.load("b.json")
    assert new.root_.children[0].counts == {"a": 12, "b": 2}
    assert new.root_.rows == 11
    assert new._fitted_model.schema.conventions == old._fitted_model.schema.conventions
    assert new._fitted_model.weighting == old._fitted_model.weighting

    err = cli("refresh", "b.json", "old.csv", "-o", "c.json").err
    assert "add --weight w" in err
    assert "add --count n" in err
    assert err.count("fitted with") == 2
    assert "fitted with" not in cli("evaluate", "c.json", "old.csv").err


def test_refresh_reads_standard_input_and_warns_of_an_empty_leaf(cli, monkeypatch):
    saved()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"age,bought\n20,no\n40,yes\n")))
    assert "No training row reaches node 2" in cli("refresh", "model.json", "-").err


def test_what_refresh_refuses(cli):
    saved()
    ROWS.assign(bought=["maybe", *ROWS["bought"][1:]]).to_csv("odd.csv", index=False)
    ROWS[["age"]].to_csv("bare.csv", index=False)
    gt.ForestClassifier(n_estimators=2).fit(ROWS[["age"]], ROWS["bought"]).save("forest.json")
    gt.CARTRegressor(pruning=None).fit(ROWS[["age"]], ROWS[["spent", "age"]]).save("two.json")
    for arguments, message in [
        ("model.json odd.csv -o new.json", "odd.csv has classes that the model was not fitted with: 'maybe'"),
        ("model.json bare.csv -o new.json", "has no column 'bought'"),
        ("model.json rows.csv -o model.json", "is also an input"),
        ("model.json rows.csv -o new.csv", "must end in .json or .glasstree"),
        ("forest.json rows.csv -o new.json", "refresh is for a single tree"),
        ("two.json rows.csv -o new.json", "this model has several"),
    ]:
        assert message in cli("refresh", *arguments.split(), status=2).err
    assert not list(Path().glob("new.*"))
