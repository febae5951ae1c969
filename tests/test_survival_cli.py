"""Survival trees, ctree and CHAID on the command line and in `compare`."""

import json
import shlex
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.examples import EXAMPLES

import glasstree as gt
from glasstree import distributed, plots
from glasstree.cli import drafts, resuming
from glasstree.cli.commands import predict
from glasstree.cli.options import Algorithm, Learner, Problem, Reading
from glasstree.ensemble import distilling
from glasstree.estimators.learners import compared_learners
from glasstree.pruning import CostComplexity

X, Y = gt.datasets.load("gbsg", return_X_y=True)
TABLE = X.assign(days=Y["time"], status=Y["event"].map({1: "died", 0: "alive"})).reset_index(drop=True)
OLD, NEW = TABLE[:450], TABLE[450:]
COLUMNS = ("--duration", "days", "--target", "status")
FIT = ("fit", "old.csv", *COLUMNS, "--event", "died", "--no-estimate")
RENAMED = ("renamed.csv", "--target", "s", "--duration", "t")


def parts(table):
    return table[list(X)], table[["days", "status"]]


def python_tree(**parameters):
    return gt.SurvivalTree(event="died", **parameters).fit(*parts(OLD))


def with_cell(table, column, value):
    """The cell is on line 5 of the file."""
    changed = table.astype({column: object})
    changed.iloc[3, changed.columns.get_loc(column)] = value
    return changed


@pytest.fixture(autouse=True)
def files(cli):
    OLD.to_csv("old.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    NEW.rename(columns={"days": "t", "status": "s"}).to_csv("renamed.csv", index=False)


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)


@pytest.fixture
def model(cli):
    cli(*FIT, "-o", "model.json")
    return python_tree()


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ([], {}),
        (["--algorithm", "ctree", "--set", "alpha=0.4", "--times", "730, 365"], {"alpha": 0.4, "times": [365, 730]}),
        (["--algorithm", "cart"], {"criterion": "deviance"}),
        (["--algorithm", "distilled", "--max-leaves", 3], {"teacher": "forest", "max_leaf_nodes": 3}),
        (["--max-leaves", 2, "--categorical", "days", "--ignore", "days"], {"max_leaf_nodes": 2}),
    ],
)
def test_the_tree_is_that_of_python(cli, options, parameters):
    outcome = cli(*FIT, *options, "-o", "model.json")
    assert python_tree(**parameters).to_text() in outcome.out
    assert gt.load("model.json").feature_names_in_.tolist() == list(X)
    assert "!" not in outcome.err


def test_the_dataset_brings_its_times_and_never_has_them_as_a_feature(cli):
    for options in ([], ["--target", "Event"], ["--task", "classification"]):
        fitted = json.loads(cli("fit", "gbsg", "--json", "--no-estimate", *options).out)
        assert fitted["features"] == list(X)
        assert fitted["estimator"] == ("CARTClassifier" if "--task" in options else "SurvivalTree")


@pytest.mark.parametrize(
    ("event", "censored", "suffix", "options"),
    [
        (1, 0, "csv", []),
        ("1.0", "0", "csv", []),
        ("TRUE", "False", "csv", []),
        (True, False, "xlsx", ["--event", "1"]),
        (True, False, "parquet", ["--event", "true"]),
        (2, 1, "csv", ["--event", "2.0"]),
        (0, 1, "parquet", ["--set", "event=0"]),
        ("死亡", " 存活", "csv", ["--event", "死亡"]),
        ("x", "NA", "csv", ["--event", "x", "--na", ""]),
    ],
)
def test_statuses_as_people_type_them(cli, event, censored, suffix, options):
    for name, table in (("old", OLD), ("new", NEW)):
        typed = table.assign(status=table["status"].map({"died": event, "alive": censored}))
        {"csv": typed.to_csv, "xlsx": typed.to_excel, "parquet": typed.to_parquet}[suffix](
            f"{name}.{suffix}", index=False
        )
    cli("fit", f"old.{suffix}", *COLUMNS, *options, "--no-estimate", "-o", "model.json")
    scored = json.loads(cli("evaluate", "model.json", f"new.{suffix}", "--json").out)
    assert scored["score"] == pytest.approx(python_tree().score(*parts(NEW)))


def test_differences_of_dates_count_in_days(cli):
    OLD.assign(days=pd.to_timedelta(OLD["days"], "D")).to_parquet("old.parquet")
    assert python_tree().to_text() in cli("fit", "old.parquet", *FIT[2:]).out


def test_rows_without_a_time_or_a_status_are_left_out(cli, model):
    table = with_cell(OLD, "days", "?")
    table.loc[9, "status"] = None
    table.to_csv("old.csv", index=False)
    for command in (FIT, ("evaluate", "model.json", "old.csv")):
        outcome = cli(*command, "--json")
        assert json.loads(outcome.out)["rows"] == len(OLD) - 2
        assert "1 row without a value for days left out, first at line 5" in outcome.err
        assert "1 row without a value for status left out, first at line 11" in outcome.err


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (with_cell(OLD, "days", -1), "--duration, is negative or infinite in 1 row, first at line 5 of bad.csv"),
        (with_cell(OLD, "days", "inf"), "negative or infinite"),
        (OLD.assign(days="2024-05-17"), "--duration, holds dates"),
        (OLD.assign(days="long"), "'days' of bad.csv must hold numbers"),
        (OLD.assign(days=None), "'days' of bad.csv is empty"),
        (with_cell(OLD, "status", "lost"), "The rarest, 'lost', is first at line 5"),
        (OLD.assign(status=OLD["days"]), "Name the status with --target, and the times with --duration"),
        (OLD.replace({"status": {"alive": ""}}), "is either 'died' or missing in bad.csv"),
    ],
    ids=["negative", "infinite", "dates", "words", "empty", "three", "swapped", "blank"],
)
def test_a_bad_table_is_refused_wherever_it_is_read(cli, model, table, message):
    table.to_csv("bad.csv", index=False)
    assert message in cli("fit", "bad.csv", *FIT[2:], status=2).err
    assert message in cli(*FIT, "--algorithm", "cart", "--validation", "bad.csv", status=2).err
    for command in ("evaluate", "refresh"):
        assert message in cli(command, "model.json", "bad.csv", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name the one that means the event, as event (--event)"),
        (["--event", "Died"], "Did you mean 'died'"),
        (["--algorithm", "chaid"], "--algorithm chaid is not for survival times"),
        (["--task", "regression"], "--task is not for survival times"),
        (["--cost", "died:alive=2"], "--cost is not for survival times"),
        (["--exposure", "age"], "--exposure is not for survival times"),
        (["--interval", 0.9], "--interval is not for survival times"),
        (["--textbook", "li"], "--textbook is not for survival times"),
        (["--algorithm", "cart", "--set", "alpha=0.01"], "pruning__alpha"),
        (["--weight", "days"], "--weight and --duration both name 'days'"),
        (["--ordered", "days=1,2"], "--duration and --ordered both name"),
        (["--times", "1,095"], "without units or thousands separators"),
        (["--times", "-1"], "--times must be numbers of at least 0"),
        (["--times", ",".join(map(str, range(13)))], "at most 12 values"),
        (["--dask"], "--duration needs the rows in one place"),
    ],
)
def test_options_that_do_not_suit_survival_times(cli, options, message):
    assert message in cli("fit", "old.csv", *COLUMNS, *options, status=2).err


def test_options_that_need_survival_times(cli):
    assert "Add --duration" in cli("fit", "penguins", "--times", 3, status=2).err
    assert "Name the status" in cli("fit", "old.csv", "--duration", "days", status=2).err
    cli("fit", "penguins", "--no-estimate", "-o", "model.json")
    assert "--times is for a survival tree" in cli("show", "model.json", "--times", 3, status=2).err
    assert "--times is for a survival tree" in cli("predict", "model.json", "penguins", "--times", 3, status=2).err
    refused = cli("evaluate", "model.json", "penguins", "--duration", "sex", status=2)
    assert "--duration is for a survival tree" in refused.err


def test_validation_rows_choose_the_pruning(cli):
    TABLE.to_csv("all.csv", index=False)
    X_val, y_val = parts(NEW)
    expected = gt.SurvivalTree(event="died", criterion="deviance").fit(*parts(OLD), X_val=X_val, y_val=y_val).to_text()
    assert expected in cli(*FIT, "--algorithm", "cart", "--validation", "new.csv").out
    assert expected in cli("fit", "all.csv", *FIT[2:], "--algorithm", "cart", "--validation-rows", "451-686").out
    assert "is not held out" in cli(*FIT, "--algorithm", "cart", "--validation", "old.csv").err


def test_predict_adds_the_risk_group_and_the_survival(cli, model):
    NEW[list(X)].to_csv("bare.csv", index=False)
    cli("predict", "model.json", "bare.csv", "--times", "9000,0.5,730", "--leaf", "-o", "scored.parquet")
    table = pd.read_parquet("scored.parquet")
    added = ["prediction", "risk_group", "median_survival", "survival_0_5", "survival_730", "survival_9000", "leaf"]
    assert list(table) == [*X, *added]
    assert table["prediction"].tolist() == model.predict(NEW).tolist()
    assert table["risk_group"].tolist() == table["prediction"].rank(method="dense", ascending=False).tolist()
    assert table[added[3:5]].to_numpy().tolist() == model.predict_survival(NEW, [0.5, 730]).tolist()
    assert table["survival_9000"].isna().all()
    medians = model.segments().set_index("leaf")["median"].replace(np.inf, np.nan)
    np.testing.assert_array_equal(table["median_survival"], medians[table["leaf"]])
    assert "use --times" in cli("predict", "model.json", "bare.csv", "--proba", status=2).err


def test_a_folder_is_predicted_as_its_files_are(cli, model, monkeypatch):
    Path("parts").mkdir()
    NEW[NEW["nodes"] <= 3].to_parquet("parts/a.parquet")  # whose median is never reached
    NEW[NEW["nodes"] > 3].to_parquet("parts/b.parquet")
    monkeypatch.setattr(predict, "running", lambda _: nullcontext())
    with dask.config.set(scheduler="synchronous"):
        cli("predict", "model.json", "parts", "--dask", "--times", 365, "-o", "scored")
    table = pd.read_parquet("scored")
    assert table["survival_365"].tolist() == model.predict_survival(table, 365)[:, 0].tolist()
    assert table["median_survival"].isna().tolist() == (table["nodes"] <= 3).tolist()


def test_a_saved_tree_is_shown_at_other_times(cli, model):
    expected = python_tree(times=[100, 200])
    times = ("--times", "100,200")
    assert cli("show", "model.json", *times).out == expected.to_text() + "\n"
    assert cli("export", "model.json", "--to", "sql", "--check", "new.csv", *times).out == expected.to_sql() + "\n"
    assert str(expected.explain(NEW[:1])[0]) in cli("explain", "model.json", "new.csv", "--row", 1, *times).out
    (reason,) = json.loads(cli("explain", "model.json", "new.csv", "--row", 2, "--json", *times).out)
    assert reason["survival_200"] == model.predict_survival(NEW[1:2], 200)[0, 0]
    assert "S(200)" in cli("segments", "model.json", *times).out


def test_later_files_may_name_their_columns_differently(cli, model):
    score = model.score(*parts(NEW))
    assert json.loads(cli("evaluate", "model.json", *RENAMED, "--json").out)["score"] == pytest.approx(score)
    assert f"Concordance is {score:.3f}" in cli("segments", "model.json", *RENAMED, "--event", "died").out
    cli("refresh", "model.json", *RENAMED, "--times", 100, "-o", "refreshed.json")
    assert gt.load("refreshed.json").to_text() == python_tree(times=[100]).refresh(*parts(NEW)).to_text()
    assert "give that with --duration" in cli("evaluate", "model.json", *RENAMED[:3], status=2).err
    assert "gives the times" in cli("evaluate", "model.json", "new.csv", "--weight", "days", status=2).err


def test_what_a_survival_tree_cannot_be_scored_by(cli, model):
    NEW.assign(status="alive").to_csv("censored.csv", index=False)
    assert json.loads(cli("evaluate", "model.json", "censored.csv", "--json").out)["score"] is None
    assert "a censored time" in cli("evaluate", "model.json", "new.csv", "--plot", "curves.png", status=2).err
    assert "a survival tree has no AUC" in cli("segments", "model.json", "new.csv", "--min-auc", 0.6, status=2).err
    assert "event that it was fitted with, 'died'" in cli("segments", "model.json", "--event", "alive", status=2).err
    for plot in (plots.roc_curve, plots.gains_curve, plots.calibration_curve):
        with pytest.raises(gt.InputError, match="a censored time"):
            plot(model, *parts(NEW))


def test_the_json_has_each_nodes_test_and_curve(cli, model):
    shown = json.loads(cli("show", "model.json", "--json", "--times", "365,9000").out)
    assert [shown[key] for key in ("duration", "event", "censored", "times")] == ["days", "died", "alive", [365, 9000]]
    root, few_nodes = shown["nodes"][:2]
    assert (root["significance"], few_nodes["significance"]) == (asdict(model.root_.significance), None)
    assert (root["risk_group"], few_nodes["risk_group"]) == (None, model.get_n_leaves())
    assert (root["survival"]["median"], few_nodes["survival"]["median"]) == (model.root_.survival.median, None)
    early, late = root["survival"]["at"]
    assert early == {"time": 365, **model.root_.survival.at(365).iloc[0]}
    assert late == {"time": 9000, "survival": None, "lower": None, "upper": None}


def test_steps_and_stability_take_the_same_options(cli):
    options = ("old.csv", *COLUMNS, "--event", "died", "--json")
    candidates = json.loads(cli("steps", *options).out)["candidates"]
    assert next(row["column"] for row in candidates if row["chosen"]) == python_tree().root_.feature
    columns = json.loads(cli("stability", *options, "--resamples", 4).out)["columns"]
    assert "days" not in [row["column"] for row in columns]


def opened(problem, **learner):
    start = resuming.choose_start(None, Path("model.json"))
    return drafts.open_draft(Path("old.csv"), start, problem, Learner(**learner), Reading())


def test_edit_starts_and_resumes_with_the_same_options(cli):
    problem = Problem(target="status", duration="days", event="died", group="age")
    draft = opened(problem, validation=Path("new.csv"))
    draft.split(0, "nodes", at=3)
    draft.model.save("model.json")
    assert draft.model._fitted_model.history.editing.validation.score == pytest.approx(draft.model.score(*parts(NEW)))
    assert opened(problem, algorithm=Algorithm.CTREE).model.to_sql() == draft.model.to_sql()
    assert "S(100)" in opened(Problem(), times="100").model.to_text()


@pytest.mark.filterwarnings("ignore:The teacher is no longer at hand")
def test_edit_resumes_a_distilled_tree(cli):
    problem = Problem(target="status", duration="days", event="died")
    cli(*FIT, "--algorithm", "distilled", "--max-leaves", 3, "-o", "model.json")
    for _ in range(2):
        opened(problem, algorithm=Algorithm.DISTILLED, max_leaves=3).model.save("model.json")
    assert gt.load("model.json").get_n_leaves() == 3


@pytest.mark.parametrize(
    ("problem", "learner", "message"),
    [
        (Problem(event="alive"), {}, "Its event is 'died'"),
        (Problem(duration="age"), {}, "Its times are in 'days'"),
        (Problem(), {"algorithm": Algorithm.CART}, "It has criterion='logrank'"),
        (Problem(), {"algorithm": Algorithm.ID3}, "not for survival times"),
    ],
)
def test_edit_refuses_options_for_another_model(model, problem, learner, message):
    with pytest.raises(gt.InputError, match=message):
        opened(problem, **learner)


# compare


@pytest.mark.slow
def test_each_survival_tree_is_scored_as_it_is_alone():
    shared = {"event": "died", "max_leaf_nodes": 8}
    found = gt.compare(*parts(TABLE), **shared)
    alone = {
        "One answer for all": {"max_depth": 0},
        "Log-rank tests": {},
        "Deviance": {"criterion": "deviance"},
        "Deviance, 1-SE rule": {"criterion": "deviance", "pruning": CostComplexity(standard_errors=1)},
        "Distilled, up to 8": {"teacher": "forest"},
    }
    scores = {name: gt.SurvivalTree(**shared, **own).estimate(*parts(TABLE)).score for name, own in alone.items()}
    assert (found.measure, found.table["score"].to_dict()) == ("concordance", scores)
    assert "r2" not in found.table
    trees = found.table[1:]
    best = trees.loc[trees["score"].idxmax()]
    near = trees[trees["score"] >= best["score"] - best["standard_error"]]
    assert near.loc[found.recommended, "size"] == near["size"].min()
    assert found.estimator.estimate(*parts(TABLE)).score == scores[found.recommended]
    assert found.command.startswith("glasstree fit DATA --duration days --target status --event died --algorithm")
    assert "linear" not in repr(found)
    assert found.plot(Figure().subplots()).get_ylabel().startswith("concordance")


@pytest.mark.slow
def test_the_command_that_compare_prints_gives_its_score(cli):
    found = json.loads(cli("compare", "gbsg", "--max-leaves", 3, "--json").out)
    scores = {row["learner"]: row["score"] for row in found["learners"]}
    again = json.loads(cli(*shlex.split(found["command"])[1:], "--json").out)
    assert again["estimate"]["score"] == scores[found["recommended"]]


def test_two_columns_are_not_taken_for_survival_times_unasked():
    with pytest.raises(gt.InputError, match='task="survival"'):
        gt.compare(X, Y)
    with pytest.raises(gt.InputError, match="two columns"):
        gt.compare(X, Y["time"], task="survival")


# ctree and CHAID


@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("ctree", gt.CTreeClassifier()),
        ("CHAID", gt.CHAIDClassifier()),
        ("Exhaustive CHAID", gt.CHAIDClassifier(exhaustive=True)),
    ],
)
def test_the_command_line_keeps_the_defaults_of_a_tested_tree(cli, name, estimator):
    """The bad loans are rare, so every leaf predicts the same, and CHAID would grow past its limit on depth."""
    flags = compared_learners("classification", None)[name].flags
    path = EXAMPLES / "loans.csv"
    outcome = cli("fit", path, "--target", "status", *flags, "--no-estimate", "-o", "model.json")
    table = gt.read_table(path)
    estimator.fit(table.drop(columns="status"), table["status"])
    assert estimator.to_text() in outcome.out
    assert gt.load("model.json").get_params() == estimator.get_params() | {"n_jobs": -1}


def test_the_json_has_chaids_tests_and_all_its_cuts(cli):
    pd.DataFrame({"x": np.arange(300) % 3, "y": np.arange(300) % 3 * 1.5}).to_csv("steps.csv", index=False)
    root = json.loads(cli("fit", "steps.csv", "--target", "y", "--algorithm", "chaid", "--json").out)["nodes"][0]
    assert root["cuts"] == [0, 1]
    assert root["significance"].pop("statistic") > 1e9  # JSON could not hold the infinite F of exact steps
    assert root["significance"] == {"df": 2, "error_df": 297, "p_value": 0}


@pytest.mark.parametrize("algorithm", ["ctree", "chaid"])
def test_rounding_keeps_the_tests(cli, algorithm):
    def nodes(*options):
        fit = ("fit", EXAMPLES / "loans.csv", "--target", "status", "--algorithm", algorithm, "--no-estimate", "--json")
        return pd.DataFrame(json.loads(cli(*fit, *options).out)["nodes"])

    plain, rounded = nodes(), nodes("--round")
    assert not rounded["condition"].equals(plain["condition"])
    assert rounded[["rows", "significance"]].equals(plain[["rows", "significance"]])


@pytest.mark.parametrize("estimator", [gt.CTreeRegressor(), gt.CHAIDRegressor(), gt.SurvivalTree()])
def test_dask_refuses_them(estimator):
    frame = dd.from_pandas(X.join(Y), npartitions=2)
    with pytest.raises(gt.InputError, match="cannot be fitted on Dask"):
        distributed.fit(estimator, frame, "time")


@pytest.mark.parametrize("algorithm", ["ctree", "chaid"])
def test_the_command_refuses_before_it_starts_a_cluster(cli, algorithm):
    refused = cli("fit", "old.csv", "--target", "status", "--algorithm", algorithm, "--dask", status=2)
    assert f"--algorithm {algorithm} needs the rows in one place" in refused.err
