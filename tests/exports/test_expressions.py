"""SQL expressions for one probability alone, and for the leaf alone."""

import numpy as np
import pandas as pd
import pytest
import sqlglot
from support.engines import DuckDB, SQLite, plain_columns
from support.hard_rows import blanked
from support.random_tables import random_table

import glasstree as gt
from glasstree.estimators.base import exporting

PARSERS = {"postgres": "postgres", "mysql": "mysql", "sqlserver": "tsql"}
PARSERS |= {"bigquery": "bigquery", "snowflake": "snowflake", "spark": "spark"}


def run(engine, model, X, **options):
    expression = model.to_sql(dialect=engine.dialect, expression=True, check=X, **options)
    _, rows = engine.fetch(f'SELECT {expression} FROM "my rows"', plain_columns(X))
    return [row[0] for row in rows]


@pytest.mark.parametrize(
    ("model", "engine"),
    [
        (gt.CARTClassifier(pruning=None), SQLite()),
        (gt.CARTClassifier(pruning=None, missing="surrogate", max_depth=4), DuckDB()),
        (gt.CARTClassifier(max_depth=0), SQLite()),
        (gt.ID3Classifier(max_depth=3), DuckDB()),
        (gt.C45Classifier(pruning=None), SQLite()),
        (gt.C50Classifier(rules=True), SQLite()),
        (gt.C50Classifier(trials=3), DuckDB()),
        (gt.ForestClassifier(n_estimators=3, oob_score=False), SQLite()),
        (gt.ObliqueClassifier(pruning=None, max_depth=3), SQLite()),
        (gt.DistilledClassifier(n_samples=200, teacher=gt.CARTClassifier(pruning=None)), SQLite()),
    ],
)
def test_each_learners_expressions_give_its_own_answers(model, engine):
    X, y, _ = random_table(0, 3)
    event = None if getattr(model, "rules", False) else 1  # a rule set takes no event
    model.set_params(event=event).fit(X, y)
    X = blanked(X, 1)
    if event is not None:
        assert run(engine, model, X, proba=True) == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-12)
    assert run(engine, model, X, proba=True, event=0) == pytest.approx(model.predict_proba(X)[:, 0], abs=1e-12)
    if model._fitted_model.is_single_tree:
        assert run(engine, model, X, leaf=True) == model.apply(X).tolist()


@pytest.fixture(scope="module")
def sharing_tree():
    """Its 81 leaves have equal weights, so the shares of a row with missing values tie, apart from rounding."""
    X = pd.DataFrame(np.indices([3] * 4).reshape(4, -1).T, columns=list("abcd")).astype(float)
    return gt.CARTRegressor(pruning=None, missing="fractional").fit(X, np.random.default_rng(0).normal(size=81))


def test_the_leaf_of_a_shared_row_is_the_first_of_equals(sharing_tree):
    X = pd.DataFrame(np.indices([4] * 4).reshape(4, -1).T, columns=list("abcd")).replace(3, np.nan)
    assert run(SQLite(), sharing_tree, X, leaf=True) == sharing_tree.apply(X).tolist()
    # Comparing each leaf with all the others would take 40 times as much as the query, which finds the largest once.
    assert len(sharing_tree.to_sql(expression=True, leaf=True)) < 8 * len(sharing_tree.to_sql(leaf=True))


def test_the_leaf_nests_no_more_cases_than_sql_server_allows(sharing_tree):
    words = sharing_tree.to_sql(dialect="sqlserver", expression=True, leaf=True).split()
    depths = np.cumsum([(word.lstrip("(") == "CASE") - (word.rstrip("),") == "END") for word in words])
    assert depths[-1] == 0
    assert 5 <= depths.max() <= 10


def small_model(y=("bad", "good", "good"), **options):
    return gt.ID3Classifier(**options).fit(pd.DataFrame({"x": [1.5, 2.5, 3.5]}), list(y))


@pytest.mark.parametrize("dialect", PARSERS)
@pytest.mark.parametrize("wanted", ["proba", "leaf"])
def test_other_dialects_parse(dialect, wanted):
    text = small_model(("a", "b", "a")).to_sql(dialect=dialect, expression=True, **{wanted: True})
    expression = sqlglot.parse_one(text, PARSERS[dialect])
    assert "x" in {column.name for column in expression.find_all(sqlglot.exp.Column)}


@pytest.mark.parametrize(("wanted", "method"), [("proba", "predict_proba"), ("leaf", "apply"), ("", "predict")])
@pytest.mark.parametrize("spoiled", ["NULL", "0.25"])
def test_the_check_runs_the_text_that_is_returned(monkeypatch, wanted, method, spoiled):
    X = pd.DataFrame({"x": [1.5, 3.5]})
    options = {"expression": True, "proba": wanted == "proba", "leaf": wanted == "leaf", "columns": {"x": "a`b"}}
    small_model().to_sql(check=X, **options)

    def spoil(*arguments, write=exporting.sql_text):
        return f"CASE WHEN `a``b` > 3 THEN {spoiled} ELSE {write(*arguments)} END"

    monkeypatch.setattr(exporting, "sql_text", spoil)
    with pytest.raises(RuntimeError, match=f"Position 1: .*, but {method} gives .*\n.*1 of 2 rows"):
        small_model().to_sql(check=X, **options)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ("abc", {"proba": True}, r"the classes are 'a', 'b', 'c'\. Name one with event="),
        ("abc", {"proba": True, "event": "A"}, "Did you mean 'a'"),
        ("abb", {"event": "a"}, "Add expression and proba"),
    ],
)
def test_the_class_must_be_clear(y, options, message):
    with pytest.raises(gt.InputError, match=message):
        small_model(y).to_sql(expression=True, **options)


def test_the_command_says_which_class_it_took(cli):
    small_model((1, 0, 0)).save("model.json")
    X = pd.DataFrame({"x": [1.5, 3.5]})
    X.to_csv("rows.csv", index=False)
    export = ("export", "model.json", "--to", "sql", "--expression", "--proba", "--check", "rows.csv")
    second, named = cli(*export), cli(*export, "--event", "0.0")
    assert "gives the probability of 1. For another class" in second.err
    assert "For another class" not in named.err
    _, rows = SQLite().fetch(f'SELECT {second.out}, {named.out} FROM "my rows"', plain_columns(X))
    assert rows == [(1, 0), (0, 1)]
