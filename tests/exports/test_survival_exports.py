"""The exports of survival trees, ctree and CHAID, really run."""

import math
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from support.engines import ONNX, PMML, Python, SQLite, plain_columns
from support.hard_rows import blanked, hard_rows
from support.random_tables import random_table

import glasstree as gt
from glasstree.export import python, risk_groups
from glasstree.export.sql import outputs as sql_outputs

TIMES = [0.0, 365.5, 1825.0, 2600.0, 9000.0]  # the fourth is past the follow-up of some leaves, and the last of all
SURVIVAL_COLUMNS = ["survival_0", "survival_365_5", "survival_1825", "survival_2600", "survival_9000"]


@cache
def survival_model(criterion, missing):
    X, y = gt.datasets.load("gbsg", return_X_y=True)
    X = blanked(X.assign(grade=X["grade"].map({1: "I", 2: "it's II", 3: "III"})), 0, share=0.08)
    options = {"alpha": 0.5, "pruning": None, "max_depth": 3, "max_surrogates": 2, "times": TIMES}
    model = gt.SurvivalTree(criterion=criterion, missing=missing, unseen="ignore", **options).fit(X, y)
    return model, hard_rows(model, X, n_rows=60)


def leaves_of(node):
    return [leaf for child in node.children for leaf in leaves_of(child)] or [node]


def expected_figures(model, X):
    """By row: the segment, the median, and the survival at each time. What the leaf cannot tell is NaN."""
    leaves = sorted(leaves_of(model.root_), key=lambda leaf: (-leaf.prediction, leaf.id))
    place_by_id = {leaf.id: place for place, leaf in enumerate(leaves)}
    figures = []
    for leaf_id, survival in zip(model.apply(X), model.predict_survival(X, TIMES), strict=True):
        curve = leaves[place_by_id[leaf_id]].survival
        has_ended = curve.to_frame()["survival"].iloc[-1] == 0
        known = np.where((np.array(TIMES) <= curve.last_time) | has_ended, survival, np.nan)
        figures.append([place_by_id[leaf_id] + 1, curve.median if math.isfinite(curve.median) else np.nan, *known])
    return np.array(figures)


def selected(database, query, X):
    names, rows = database.fetch(query, plain_columns(X.assign(place=range(len(X)))))
    return pd.DataFrame(rows, columns=names).sort_values("place")


@pytest.mark.parametrize(
    ("criterion", "missing"), [("logrank", "surrogate"), ("logrank", "fractional"), ("deviance", "learned")]
)
def test_a_survival_tree(engine, criterion, missing):
    model, X = survival_model(criterion, missing)
    engine.check(model, X)
    expected = expected_figures(model, X)
    for column in (1, 5):  # the median and the fourth time
        assert 0 < np.isnan(expected[:, column]).mean() < 1
    if isinstance(engine, ONNX):
        return
    if isinstance(engine, PMML):
        table = pd.DataFrame(engine.outputs(model, plain_columns(X)))
        found = table[["risk_group", "median_survival", *SURVIVAL_COLUMNS]].to_numpy(float)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-14)
        return
    if isinstance(engine, Python):
        module = {}
        exec(model.to_python(), module)
        rows = X.to_dict("records")
        found = [[module["risk_group"](row), module["median_survival"](row)] for row in rows]
        np.testing.assert_array_equal(np.array(found, float), expected[:, :2])
        times = [*TIMES, *model.root_.survival.to_frame().index[::20]]  # a curve falls at its time, and not after it
        curves = [module["predict_survival"](row, times) for row in rows]
        np.testing.assert_allclose(curves, model.predict_survival(X, times), rtol=0, atol=1e-14)
        with pytest.raises(ValueError, match="at least 0"):
            module["predict_survival"](rows[0], [-1])
        return
    table = selected(engine, model.to_sql("my rows", engine.dialect), X)
    found = table[["risk_group", "median_survival", *SURVIVAL_COLUMNS]].to_numpy(float)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-14)
    expression = model.to_sql(dialect=engine.dialect, expression=True, risk_group=True, check=X)
    groups = selected(engine, f'SELECT {expression} AS own, place FROM "my rows"', X)["own"]
    assert groups.tolist() == expected[:, 0].tolist()


def test_risk_groups_are_the_segments():
    model, X = survival_model("logrank", "surrogate")
    table = selected(SQLite(), model.to_sql("my rows"), X)
    name_by_leaf = model.segments().set_index("leaf")["name"]
    assert [f"Segment {group}" for group in table["risk_group"]] == name_by_leaf[table["leaf"]].tolist()


def test_an_edited_survival_tree_and_a_single_leaf(engine):
    X, y = gt.datasets.load("gbsg", return_X_y=True)
    X = blanked(X, 0).rename(columns={"pgr": "risk_group", "er": "Survival_500"})
    draft = gt.SurvivalTree(times=[500]).edit(X, y)
    engine.check(draft.model, X)
    few, _, many, _ = draft.split(0, "nodes", at=[3, 9], missing="own")
    draft.split(few, "risk_group", at=20)
    draft.name(many, "High")
    draft.decide(many, "see again")
    engine.check(draft.model, X)
    assert "AS `risk_group_2`" in draft.model.to_sql(check=X)
    draft.model.to_python(check=X)


@pytest.mark.parametrize(
    ("dialect", "parser"),
    [("mysql", "mysql"), ("sqlserver", "tsql"), ("bigquery", "bigquery"), ("snowflake", "snowflake"), ("spark",) * 2],
)
def test_the_other_dialects_parse(dialect, parser):
    model, _ = survival_model("logrank", "fractional")
    (query,) = sqlglot.parse(model.to_sql(dialect=dialect), parser)
    assert query.named_selects[:-1] == ["prediction", "risk_group", "median_survival", *SURVIVAL_COLUMNS]


@pytest.mark.parametrize(("form", "writer"), [("sql", sql_outputs), ("python", python)])
@pytest.mark.parametrize("wrong", ["numbers", "medians", "survival"])
def test_the_check_finds_a_wrong_figure(monkeypatch, form, writer, wrong):
    class Wrong(risk_groups.RiskGroups):
        def __init__(self, model):
            super().__init__(model)
            if wrong == "survival":
                self.times = tuple(time + 100 for time in self.times)
            else:
                setattr(self, wrong, {leaf: figure + 1 for leaf, figure in getattr(self, wrong).items()})

    model, X = survival_model("logrank", "surrogate")
    model.export(form, check=X)
    monkeypatch.setattr(writer, "RiskGroups", Wrong)
    with pytest.raises(RuntimeError, match="predict_survival gives" if wrong == "survival" else "segments gives"):
        model.export(form, check=X)


def test_a_risk_group_needs_a_survival_tree_and_its_own_expression():
    with pytest.raises(gt.InputError, match="for a survival tree"):
        gt.CARTRegressor(pruning=None).fit([[0], [1]], [0, 1]).to_sql(risk_group=True)
    with pytest.raises(gt.InputError, match="another for the risk group"):
        survival_model("logrank", "surrogate")[0].to_sql(expression=True, risk_group=True, leaf=True)


@pytest.mark.parametrize("column", ["number", "ordered", "category"])
@pytest.mark.parametrize("gaps_stay_apart", [True, False])
@pytest.mark.parametrize("kind", [gt.CHAIDClassifier, gt.CHAIDRegressor])
@pytest.mark.mostly_slow("engine", "kind")
def test_chaids_branches_for_missing_values(engine, kind, column, gaps_stay_apart):
    codes = np.arange(600) % 6
    is_gap = codes == 5
    values = {
        "number": codes / 10,
        "ordered": pd.Categorical.from_codes(codes, list("fedcba"), ordered=True),
        "category": np.array(list("fedcba"))[codes],
    }
    X = pd.DataFrame({"x": values[column]}).mask(is_gap[:, None])
    y = np.array([0, 0, 1, 2, 3, 4 if gaps_stay_apart else 2])[codes]
    model = kind().fit(X, y)
    conditions = [leaf.condition for leaf in model.root_.children]
    assert len(conditions) == (5 if gaps_stay_apart else 4)
    assert ("x is missing" in conditions) == gaps_stay_apart
    with warnings.catch_warnings(action="ignore", category=gt.UnseenCategoryWarning):
        rows = hard_rows(model, X, n_rows=40)
    if column == "number":
        cuts = np.arange(5) / 10
        near_cuts = np.concatenate([cuts, np.nextafter(cuts, -1), np.nextafter(cuts, 1), [-np.inf, np.inf]])
        rows = pd.concat([rows, pd.DataFrame({"x": near_cuts[np.abs(near_cuts) > 1e-300]})], ignore_index=True)
    engine.check(model, rows)


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (gt.CTreeClassifier(alpha=0.5), 3),
        (gt.CTreeRegressor(alpha=0.5, max_surrogates=2), 0),
        (gt.CTreeRegressor(alpha=0.5, missing="fractional"), 0),
        (gt.CHAIDClassifier(alpha=0.9, alpha_merge=0.4, min_samples_split=20, min_samples_leaf=5), 3),
        (gt.CHAIDRegressor(alpha=0.9, exhaustive=True, min_samples_split=20, min_samples_leaf=5), 0),
    ],
)
@pytest.mark.mostly_slow("engine", "model")
def test_tested_trees_on_random_tables(engine, model, n_classes):
    X, y, _ = random_table(3, n_classes, n_rows=400)
    model.fit(X, y)
    assert model.get_n_leaves() > 3
    engine.check(model, hard_rows(model, X))
