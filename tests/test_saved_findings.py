"""A model holds its fit's warnings and its estimate, in memory and in its file, for as long as they are true."""

import html
import json
import os
import pickle
import re
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from deltalake import write_deltalake
from support.compact_files import as_json_document

import glasstree as gt
from glasstree import distributed
from glasstree.cli import keeping
from glasstree.cli.commands import fit as fit_command
from glasstree.estimators.fits import scoring
from glasstree.tree.history import MAX_WARNING_LENGTH, MAX_WARNINGS

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

FIT = ("fit", "rows.csv", "--target", "buys", "--ignore", "w", "--ignore", "spend")
FIT_AMOUNT = ("fit", "rows.csv", "--target", "spend", "--ignore", "w", "--ignore", "buys")


def table(n_rows=120):
    """Its row numbers give a warning."""
    random = np.random.default_rng(0)
    age = random.uniform(18, 80, n_rows)
    return pd.DataFrame(
        {
            "id": np.arange(1, n_rows + 1),
            "age": age,
            "town": random.choice(["Ely", "Rye", "Wells"], n_rows),
            "w": random.uniform(0.5, 2, n_rows),
            "spend": age + random.normal(0, 5, n_rows),
            "buys": np.where(age + random.normal(0, 10, n_rows) > 58, "yes", "no"),
        }
    )


@pytest.fixture
def rows(cli):
    rows = table()
    rows.to_csv("rows.csv", index=False)
    return gt.read_table("rows.csv")


@pytest.fixture
def saved(cli, rows):
    """A tree with a warning and an estimate."""
    cli(*FIT, "-o", "model.json")
    model = gt.load("model.json")
    assert history(model).warnings
    assert history(model).estimate is not None
    return model


def history(estimator):
    return estimator._fitted_model.history


def document(path):
    return json.loads(Path(path).read_bytes())


def reported_estimate(cli, name, *options):
    page = cli("export", name, "--to", "html", *options).out
    return html.unescape(re.search('class="estimate lines">(.*?)</p>', page, re.DOTALL)[1])


def warnings_in(outcome):
    return tuple(line.removeprefix("! ") for line in outcome.err.splitlines() if line.startswith("! "))


@pytest.mark.parametrize("name", ["model.json", "model.glasstree"])
@pytest.mark.parametrize(
    "command",
    [
        FIT,
        (*FIT, "--event", "yes", "--set", "class_weight=balanced"),
        (*FIT, "--cost", "yes:no=4"),
        ("fit", "rows.csv", "--target", "buys", "--ignore", "spend", "--weight", "w", "--time-order", "age"),
        (*FIT, "--algorithm", "forest", "--set", "n_estimators=3"),
        (*FIT, "--algorithm", "c50", "--set", "trials=3"),
        (*FIT, "--algorithm", "c50", "--set", "rules=true"),
        FIT_AMOUNT,
    ],
    ids=["tree", "event", "costs", "weights", "forest", "boosting", "rules", "amount"],
)
def test_every_kind_of_model_keeps_what_its_fit_said(cli, rows, command, name):
    fitted = cli(*command, "-o", name)
    estimate_text = fitted.out.rpartition("\n\n")[2]
    assert "unseen data" in estimate_text
    assert reported_estimate(cli, name) == estimate_text.strip()
    assert history(gt.load(name)).warnings == warnings_in(fitted) != ()
    assert (as_json_document(name) if name.endswith("glasstree") else document(name))["version"] == 2


def test_the_stored_estimate_is_that_of_python(cli, rows, saved):
    expected = asdict(gt.CARTClassifier().estimate(rows[["id", "age", "town"]], rows["buys"]))
    del expected["_text"]
    assert json.loads(cli("show", "model.json", "--json").out)["estimate"] == expected
    assert json.loads(cli(*FIT, "--json").out)["estimate"] == expected
    confusion = history(saved).estimate.confusion
    assert confusion.sum(axis=1).tolist() == rows["buys"].value_counts()[["no", "yes"]].tolist()
    assert confusion.trace() / len(rows) == pytest.approx(expected["score"])


@pytest.mark.parametrize("flags", [(), ("--algorithm", "forest", "--set", "n_estimators=2")], ids=["tree", "forest"])
def test_the_report_of_a_saved_model_has_both(cli, rows, flags):
    cli(*FIT, *flags, "-o", "model.json")
    found = history(gt.load("model.json"))
    page = cli("export", "model.json", "--to", "html").out
    assert found.warnings[0] in page
    assert f"{found.estimate.score.score:.1%}" in page


def test_the_estimate_is_in_the_readers_language_and_the_warnings_in_the_writers(cli, saved):
    in_chinese = cli("--language", "zh", *FIT, "-o", "zh.json")
    assert document("zh.json")["estimate"] == document("model.json")["estimate"]
    assert reported_estimate(cli, "model.json", "--language", "zh") == in_chinese.out.splitlines()[-1]
    assert history(gt.load("zh.json")).warnings == warnings_in(in_chinese) != history(saved).warnings


def test_a_model_with_neither_stays_in_format_1(cli, saved):
    saved.without_history().save("small.json")
    cli(*FIT, "--ignore", "id", "--no-estimate", "-o", "plain.json")
    for name in ["small.json", "plain.json"]:
        assert document(name)["version"] == 1
        assert not {"warnings", "estimate"} & set(document(name))
        assert "not estimated" in reported_estimate(cli, name)
        assert "estimate" not in json.loads(cli("show", name, "--json").out)


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_fit_in_python_keeps_its_warnings(tmp_path, on_dask):
    rows = table()[["age", "buys"]]
    estimator = gt.CARTClassifier(pruning=None)
    if on_dask:
        frame = dd.from_pandas(rows, npartitions=2)
        fit = partial(distributed.fit, estimator, frame, "buys", validation=frame)
    else:
        fit = partial(estimator.fit, rows[["age"]], rows["buys"], X_val=rows[["age"]], y_val=rows["buys"])
    with pytest.warns(gt.GlasstreeWarning, match="validation rows are not used") as given:
        model = fit()
    model.save(tmp_path / "model.json")
    for copy in [gt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))]:
        assert history(copy).warnings == (str(given[0].message),)
    assert history(model.fit(rows[["age"]], rows["buys"])).warnings == ()


def test_a_changed_tree_has_no_estimate(rows, saved):
    X, y = rows[["id", "age", "town"]], rows["buys"]
    warnings = history(saved).warnings
    for changed in [saved.prune(n_leaves=1), saved.prune(alpha=1), saved.prune(nodes=0), saved.round_thresholds(X)]:
        assert (history(changed).warnings, history(changed).estimate) == (warnings, None)
    draft = saved.edit(X, y)
    assert (history(draft.model).warnings, history(draft.model).estimate) == (warnings, history(saved).estimate)
    draft.prune(0)
    for changed in [draft.model, saved.refresh(X, y), saved.edit(X[:60], y[:60]).model, saved.without_history()]:
        assert (history(changed).warnings, history(changed).estimate) == ((), None)
    assert history(saved).estimate is not None


def test_one_tree_of_a_forest_has_no_estimate(cli, rows):
    cli(*FIT, "--algorithm", "forest", "--set", "n_estimators=2", "-o", "forest.json")
    forest = gt.load("forest.json")
    assert history(forest.estimators_[0]).warnings == history(forest).warnings != ()
    assert "not estimated" in reported_estimate(cli, "forest.json", "--tree", "1")
    assert history(forest.round_thresholds(rows[["id", "age", "town"]])).estimate is None


def test_a_warning_of_a_single_leaf_goes_with_that_leaf(tmp_path):
    rows = table()
    is_rare = np.arange(len(rows)) % 9 == 0
    model = gt.CARTClassifier().fit(rows[["id", "age"]], is_rare)
    about_table, about_leaf = history(model).warnings
    assert "single leaf" in about_leaf
    larger = model.prune(alpha=0)
    assert larger.get_n_leaves() > 1
    assert history(larger).warnings == (about_table,)
    model.save(tmp_path / "model.json")
    assert history(gt.load(tmp_path / "model.json")).tree_warnings == (about_leaf,)


def test_the_note_on_fitting_again_is_kept(cli):
    rows = table(600)
    rows["buys"] = np.where((rows["age"] > 50) & (rows["id"] % 4 == 0), "yes", "no")
    rows.to_csv("rows.csv", index=False)
    fitted = cli(*FIT, "--no-estimate", "-o", "model.json")
    (note,) = history(gt.load("model.json")).tree_warnings
    assert "fitted again" in note
    assert note in fitted.err


# Saving around the estimate.


def stop_estimates(monkeypatch, before=lambda: None):
    def stopped(prepared):
        before()
        raise KeyboardInterrupt

    monkeypatch.setattr(scoring, "cross_validate", stopped)


def test_the_model_is_in_its_file_before_the_estimate_starts(cli, rows, monkeypatch):
    found = []
    stop_estimates(monkeypatch, lambda: found.append(document("model.json")))
    cli(*FIT, "-o", "model.json", status=130)
    assert found == [document("model.json")]
    assert found[0]["warnings"]
    assert "estimate" not in found[0]


@pytest.mark.parametrize(("name", "is_saved_first"), [("forest.json", False), ("forest.glasstree", True)])
def test_a_large_forest_outlasts_a_stopped_estimate(cli, rows, monkeypatch, name, is_saved_first):
    monkeypatch.setattr(keeping, "_MAX_NODES_SAVED_TWICE", 5)
    found = []
    stop_estimates(monkeypatch, lambda: found.append(Path(name).exists()))
    cli(*FIT, "--algorithm", "forest", "--set", "n_estimators=2", "-o", name, status=130)
    assert found == [is_saved_first]
    assert len(gt.load(name).estimators_) == 2


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_pipe_gets_one_model(cli, rows, monkeypatch, is_stopped):
    os.mkfifo("pipe")
    reading_end = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)  # the pipe can hold so small a model twice
    if is_stopped:
        stop_estimates(monkeypatch)
    cli(*FIT, "--max-depth", "1", "-o", "pipe", status=130 if is_stopped else 0)
    with os.fdopen(reading_end, "rb") as stream:
        assert ("estimate" in json.loads(stream.read())) != is_stopped


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs links to open files")
def test_standard_output_that_is_a_file_gets_the_estimate(cli, rows):
    with Path("model.json").open("wb") as stream:
        cli(*FIT, "-o", f"/proc/self/fd/{stream.fileno()}")
    assert "estimate" in document("model.json")
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", "rows.csv"]


# What a file may hold.


def test_warnings_name_no_folder(cli, tmp_path):
    path = tmp_path / "secret client" / "rows.csv"
    path.parent.mkdir()
    table().rename(columns={"w": "age"}).to_csv(path, index=False)
    for given in [path, path.relative_to(tmp_path)]:
        fitted = cli("fit", given, "--target", "buys", "--validation", given, "-o", "model.json")
        assert fitted.err.count(f"{given} ") >= 2
        kept = " ".join(history(gt.load("model.json")).warnings)
        assert "rows.csv has several columns" in kept
        assert "Every row of rows.csv is also" in kept
        assert "secret" not in Path("model.json").read_text()


def test_warnings_from_dask_name_no_folder(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(fit_command, "running", lambda cluster: nullcontext())
    write_deltalake("sales", table())
    fitted = cli("fit", "sales", "--dask", "--target", "buys", "-o", "model.json")
    assert str(tmp_path) in fitted.err
    assert history(gt.load("model.json")).warnings[0].startswith(f"sales{os.sep}part-")
    assert tmp_path.name not in Path("model.json").read_text()


def test_no_warning_keeps_a_model_from_being_saved(saved):
    many = [f"Warning {number}." for number in range(2 * MAX_WARNINGS)]
    saved._keep_warnings(["caf\udce9.csv", "x" * 2 * MAX_WARNING_LENGTH, *many], ["A leaf."])
    saved.save("model.json")
    kept = history(gt.load("model.json")).warnings
    assert len(kept) == MAX_WARNINGS
    assert kept[0] == "caf\\udce9.csv"
    assert kept[1].endswith("x…")
    assert kept[-2:] == ("There are more such warnings.", "A leaf.")


def test_an_infinite_estimate_is_left_out(saved):
    estimate = history(saved).estimate
    saved._keep_estimate(replace(estimate, score=replace(estimate.score, standard_error=np.inf)))
    saved.save("model.json")
    assert history(gt.load("model.json")).estimate is None


def test_very_many_classes_have_no_confusion_matrix(cli):
    classes = np.repeat(np.arange(101), 5)
    pd.DataFrame({"x": classes + 0.5, "y": [f"c{code}" for code in classes]}).to_csv("rows.csv", index=False)
    cli("fit", "rows.csv", "--target", "y", "--pruning", "none", "--max-depth", "2", "-o", "model.json")
    assert history(gt.load("model.json")).estimate.confusion is None


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("version", 1, "format 1 has no field .*'warnings', 'estimate'"),
        ("warnings", [{"text": "x"}] * (MAX_WARNINGS + 1), "warnings"),
        ("warnings", [{"text": "x" * (MAX_WARNING_LENGTH + 1)}], "warnings"),
        ("editing", {"edits": []}, "an edited tree has an estimate"),
        ("estimate.validation", "luck", "validation"),
        ("estimate.n_rows", -1, "n_rows"),
        ("estimate.confusion", [[1, 2], [3]], "confusion matrix does not fit"),
        ("estimate.confusion", [[1, 2], [3, -4]], "confusion"),
        ("estimate.score.measure", "rmse", "does not suit the targets"),
        ("estimate.score.baseline_answer", "maybe", "does not suit the targets"),
        ("estimate.score.brier", None, "figures for the event"),
        ("estimate.score.ks", None, "figures for the event"),
        ("estimate.event_figures", None, "figures for the event"),
        ("estimate.event_figures.event", 2, "figures for the event"),
        ("estimate.event_figures.best_cut", [0.5, 2], "best_cut"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_is_refused(tmp_path, place, value, cause):
    damaged = part = document(Path(__file__).parent / "formats/2/findings.model.json")
    *parents, last = place.split(".")
    for name in parents:
        part = part[name]
    part[last] = value
    (tmp_path / "model.json").write_text(json.dumps(damaged))
    with pytest.raises(gt.ModelFileError, match=cause):
        gt.load(tmp_path / "model.json")
