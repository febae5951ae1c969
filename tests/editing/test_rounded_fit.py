"""Rounding that moves rows, as a step of the fit which an estimate repeats."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold

import glasstree as gt

BOLD = ("--round", "--max-loss", 0.02)


def loans(n_rows=600):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"rate": random.uniform(5, 25, n_rows), "debt": random.uniform(0, 90, n_rows)})
    risk = 0.05 + 0.4 * (X["rate"] > 14.3) + 0.3 * (X["debt"] > 47)
    return X, pd.Series(np.where(random.random(n_rows) < risk, "bad", "good"), name="status")


@pytest.mark.parametrize("options", [{"max_loss": 0.02}, {"steps": {"rate": 2, "debt": 10}}, {}])
def test_the_estimate_is_that_of_rounding_each_fold_on_its_own_rows(options):
    X, y = loans()
    y = (y == "bad") + X["debt"] / 100
    folds = list(KFold(3).split(X))
    estimator = gt.CARTRegressor(max_depth=2, pruning=gt.pruning.CostComplexity(alpha=0.0, cv=folds))
    predictions = np.empty(len(y))
    for train, test in folds:
        fitted = gt.CARTRegressor(max_depth=2, pruning=None).fit(X.iloc[train], y[train])
        predictions[test] = fitted.round_thresholds(X.iloc[train], y[train], **options).predict(X.iloc[test])
    expected = np.sqrt(np.mean((predictions - y) ** 2))

    rounded = estimator.fit(X, y).round_thresholds(X, y, **options)
    assert rounded.estimate(X, y).score == pytest.approx(expected, rel=1e-12)
    if options:
        assert estimator.estimate(X, y).score != pytest.approx(expected)
        assert clone(rounded).estimate(X, y).score == estimator.estimate(X, y).score


def test_a_tree_that_was_also_changed_by_hand_has_no_estimate():
    X, y = loans()
    model = gt.CARTClassifier(event="bad", max_depth=2, pruning=None).fit(X, y)
    draft = model.round_thresholds(X, y, max_loss=0.02).edit(X, y)
    draft.split(0, "rate", at=20)
    for changed in (draft.model, model.prune(n_leaves=2), model.refresh(X[:300], y[:300])):
        with pytest.raises(gt.InputError, match="cannot repeat"):
            changed.round_thresholds(X, y, max_loss=0.02).estimate(X, y)


@pytest.mark.mostly_slow(learner=["cart"])
@pytest.mark.parametrize(
    "learner",
    ["cart", "cart --set class_weight=balanced", "chaid", "ctree", "c45", "oblique", "model-tree --pruning none"],
)
def test_the_command_rounds_and_estimates_as_python_does(cli, learner):
    X, y = loans()
    day = pd.Series(np.arange(len(y)) // 10, name="day")
    pd.concat([X, y, day], axis=1).to_parquet("rows.parquet")
    command = ("fit", "rows.parquet", "--target", "status", "--event", "bad", "--time-order", "day", "--max-depth", 2)
    command += ("--algorithm", *learner.split())
    cli(*command, "--no-estimate", "-o", "plain.json")
    out = cli(*command, *BOLD, "-o", "model.json", "--report", "report.html").out

    expected = gt.load("plain.json").round_thresholds(X, y, max_loss=0.02)
    model = gt.load("model.json")
    assert model.predict_proba(X) == pytest.approx(expected.predict_proba(X), abs=1e-12)
    assert model.edits_ == expected.edits_
    assert model.edits_[-1] in out
    assert "in time order (day)" in expected.to_text()
    estimate = str(expected.estimate(X, y, time_order=day))
    assert estimate in out

    cli("segments", "model.json", "-o", "segments.xlsx")
    assert estimate in gt.read_table("segments.xlsx", sheet="Settings", merge_spellings=True)["Value"].tolist()
    report = Path("report.html").read_text()
    assert "On unseen data: AUC" in report
    assert "On the training rows: AUC" not in report  # the report's predictions are the folds'
    assert "by hand" not in out + model.to_sql(check=X)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--max-loss", 0.01), "--max-loss goes with --round"),
        ((*BOLD, "--algorithm", "forest"), "--max-loss is for a single tree"),
    ],
)
def test_refusals(cli, flags, message):
    assert message in cli("fit", "penguins", *flags, status=2).err
