"""When pruning by error leaves a single leaf, the library warns, and the command fits again with an event."""

import io
import json
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest

import glasstree as gt
from glasstree.cli.commands import fit
from glasstree.pruning import CostComplexity

WARNING = "Pruning left a single leaf, since"
FIT = ("fit", "loans.csv", "--target", "status")


def loans(risks=(0.02, 0.3)):
    """No group of these rows is mostly bad, so no split can save a mistake."""
    rows = []
    for grade, risk in enumerate(risks):
        n_bad = round(200 * risk)
        rows += [(grade, "bad loan")] * n_bad + [(grade, "good")] * (200 - n_bad)
    return pd.DataFrame(rows, columns=["grade", "status"]).sample(frac=1, random_state=0, ignore_index=True)


def warnings_of(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught if WARNING in str(warning.message)]


def warnings_of_fit(model, table=None, **options):
    table = loans() if table is None else table
    return warnings_of(lambda: model.fit(table[["grade"]], table["status"], **options))


@pytest.mark.parametrize(
    "model",
    [
        gt.CARTClassifier(),
        gt.CARTClassifier(max_leaf_nodes=4, max_depth=3),
        gt.CARTClassifier(pruning=CostComplexity(alpha=0)),
        gt.CARTClassifier(pruning="pre"),
        gt.CARTClassifier(pruning="reduced_error"),
        gt.ID3Classifier(pruning="pessimistic"),
        gt.C45Classifier(),
        gt.C50Classifier(),
        gt.C50Classifier(rules=True),
        gt.C50Classifier(trials=3),
    ],
    ids=repr,
)
def test_one_warning_names_the_rarer_class(model):
    (message,) = warnings_of_fit(model)
    assert "event='bad loan' (--event 'bad loan')" in message


@pytest.mark.parametrize(
    "model",
    [
        gt.CARTClassifier(max_depth=0),
        gt.CARTClassifier(max_leaf_nodes=1),
        gt.CARTClassifier(min_samples_leaf=300),
        gt.CARTClassifier(pruning=None, merge_leaves=True),
        gt.CARTClassifier(pruning=CostComplexity(alpha=1, cost="impurity")),
        gt.CARTClassifier(event="good", pruning=CostComplexity(alpha=1)),
        gt.C45Classifier(min_cases=300),
        gt.C50Classifier(max_depth=0, trials=3),
    ],
    ids=repr,
)
def test_no_warning_where_the_cause_is_another(model):
    assert not warnings_of_fit(model)
    assert [tree.n_leaves for tree in model._fitted_model.trees] == [1]


def test_no_warning_where_the_users_price_of_a_leaf_is_the_cause():
    assert not warnings_of_fit(gt.CARTClassifier(pruning=CostComplexity(alpha=1)), loans((0.1, 0.9)))


def test_the_rarer_class_is_by_sample_weight_but_not_by_class_weight():
    table = loans((0.6, 0.8))
    (message,) = warnings_of_fit(gt.CARTClassifier(), table, sample_weight=np.where(table.status == "good", 20.5, 1))
    assert "event='bad loan'" in message
    (message,) = warnings_of_fit(gt.CARTClassifier(class_weight={"bad loan": 500}))
    assert "event='bad loan'" in message


def test_fits_that_only_score_or_explain_do_not_warn(tmp_path):
    table = loans()
    X, y = table[["grade"]], table["status"]
    gt.CARTClassifier().fit(X, y).save(tmp_path / "model.json")
    assert not warnings_of(lambda: gt.load(tmp_path / "model.json").steps(X, y))
    assert not warnings_of(lambda: gt.CARTClassifier().estimate(X, y))


def without_progress(notes):
    return [line for line in notes.splitlines() if not line.endswith("…")]


@pytest.fixture
def table(cli, monkeypatch):
    monkeypatch.setattr(fit, "running", lambda _: nullcontext())
    loans().to_csv("loans.csv", index=False)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize(
    "flags", [(), ("--json",), ("--dask",), ("--validation", "loans.csv"), ("--validation-rows", "1-150")]
)
def test_the_command_gives_all_that_the_event_would_give(table, cli, flags):
    again = cli(*FIT, *flags, "-o", "again.json", "--picture", "again.svg")
    direct = cli(*FIT, *flags, "-o", "direct.json", "--picture", "direct.svg", "--event", "bad loan")
    assert again.out == direct.out
    assert gt.load("again.json").get_n_leaves() == 2
    assert Path("again.svg").read_bytes() == Path("direct.svg").read_bytes()
    saved_again, saved_directly = (json.loads(Path(name).read_bytes()) for name in ("again.json", "direct.json"))
    assert "fitted again" in saved_again["warnings"].pop()["text"]
    assert saved_again == {"warnings": []} | saved_directly
    notes = without_progress(again.err.replace("again.", "direct."))
    (added,) = [line for line in notes if "leaf" in line]
    assert "add --event 'bad loan'. To keep the single leaf, add --pruning auto." in added
    assert [line for line in notes if line != added] == without_progress(direct.err)


def test_standard_input_is_read_once_and_the_report_tells_of_the_second_fit(table, cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("loans.csv").read_bytes())))
    outcome = cli("fit", "-", "--target", "status", "--json", "--report", "report.html")
    assert json.loads(outcome.out)["n_leaves"] == 2
    assert "the tree was fitted again" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "flags",
    [("--pruning", "auto"), ("--set", "pruning=auto"), ("--set", "pruning.cv=5"), ("--set", "event=none")],
)
def test_the_users_own_choice_stands(table, cli, flags):
    outcome = cli(*FIT, *flags, "--json")
    assert json.loads(outcome.out)["n_leaves"] == 1
    assert outcome.err.count(WARNING) == 1


def test_among_three_classes_the_user_chooses(table, cli):
    rows = loans()
    rows.loc[:9, "status"] = "late"
    rows.to_csv("loans.csv", index=False)
    outcome = cli(*FIT, "--json")
    assert json.loads(outcome.out)["n_leaves"] == 1
    assert "(--event late)" in outcome.err


def test_noise_gets_no_event(table, cli):
    loans((0.3, 0.305)).to_csv("loans.csv", index=False)
    outcome = cli(*FIT, "-o", "model.json")
    assert "found no split that holds up either" in outcome.err
    assert WARNING not in outcome.err
    assert gt.load("model.json").event is None


def test_steps_warns_and_shows_the_fit_that_was_asked_for(table, cli):
    assert cli("steps", *FIT[1:]).err.count(WARNING) == 1
