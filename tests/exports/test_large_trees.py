"""Exports of wide and of deep trees grow with the tree, and still give predict's answers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.engines import Python, SQLite, plain_columns
from support.hard_rows import blanked

import glasstree as gt
from glasstree.export.sql.dialects import DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore:.*for that reason alone", "ignore::glasstree.UnseenCategoryWarning")
each_mode = pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])


def named(prefix, codes):
    return [f"{prefix}{code}" for code in codes]


def wide(size, missing):
    """A branch for each shop, with another split below some. The postcode is a surrogate with as many categories."""
    random = np.random.default_rng(0)
    shops = np.tile(np.arange(size), 4)
    X = pd.DataFrame({"shop": named("s", shops), "post": named("p", shops), "day": np.repeat(["a", "b"], 2 * size)})
    y = (random.random(size) < 0.5)[shops] ^ ((X["day"] == "a") & (random.random(size) < 0.3)[shops])
    return gt.ID3Classifier(root_feature="shop", missing=missing).fit(X, y), X


def wide_above_chains(size, missing):
    X = pd.DataFrame({"shop": named("s", np.arange(size).repeat(9)), "x": np.tile(np.arange(9.0), size)})
    return gt.ID3Classifier(root_feature="shop", missing=missing).fit(X, np.arange(len(X)) % 2), X


def wide_below_others(size, missing):
    """The root tests a number, and wide nodes follow one another below it."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: named(name, random.integers(20, size=20 * size)) for name in ("a", "b", "c")})
    X["echo"] = X["a"] + X["b"].str[-1]
    X["x"] = random.random(len(X))
    return gt.ID3Classifier(root_feature="x", missing=missing).fit(X, random.integers(2, size=len(X))), X


def chain(size, missing):
    X = pd.DataFrame({"x": np.arange(float(size)), "echo": np.arange(float(size))})
    return gt.CARTClassifier(pruning=None, missing=missing).fit(X, np.arange(size) % 2), X


def noisy_categories(size, ordered, **options):
    random = np.random.default_rng(0)
    codes = np.tile(np.arange(size), 3)
    X = pd.DataFrame({"grade": pd.Categorical(named("g", codes), ordered=ordered), "x": random.random(len(codes))})
    y = random.random(size)[codes] + 0.05 * X["x"]
    return gt.CARTRegressor(pruning=None, **options).fit(X, y), X


def ordered(size, missing):
    return noisy_categories(size, ordered=True, missing=missing)


def one_against_the_rest(size, missing):
    return noisy_categories(size, False, missing=missing, categorical_split="one_vs_rest", high_cardinality=None)


@cache
def fitted(shape, size, missing):
    return shape(size, missing)


def hard(X, n_rows=60):
    """Some of the rows, with missing values and new categories."""
    X = blanked(X.sample(n_rows, replace=True, random_state=0).reset_index(drop=True), 0, 0.25)
    for number, name in enumerate(X.select_dtypes(exclude="number")):
        X[name] = X[name].astype(object).mask(X.index % 11 == number, "new")
    return X


SHAPES = [wide, wide_above_chains, wide_below_others, chain, ordered, one_against_the_rest]


@each_mode
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.mostly_slow(engine=["sqlite", "python"])
def test_they_agree_with_predict(engine, shape, missing):
    model, X = fitted(shape, 40, missing)
    engine.check(model, hard(X))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("expression", [False, True])
@pytest.mark.mostly_slow
def test_the_leaf_of_a_shared_row(shape, expression):
    model, X = fitted(shape, 40, "fractional")
    X = hard(X)
    text = model.to_sql("my rows", leaf=True, expression=expression)
    query = f'SELECT {text} AS leaf FROM "my rows"' if expression else text
    names, rows = SQLite().fetch(query, plain_columns(X))
    expected = model.apply(X).tolist()
    assert [row[names.index("leaf")] for row in rows] == expected
    assert list(Python().run(model, plain_columns(X))["leaves"]) == expected


@each_mode
@pytest.mark.parametrize("shape", SHAPES)
def test_no_more_cases_are_nested_than_sql_server_allows(shape, missing, monkeypatch):
    model, _ = fitted(shape, 40, missing)
    monkeypatch.setattr("glasstree.export.sql.text._check_operands", lambda *_: None)
    words = model.to_sql(dialect="sqlserver", leaf=True).split()
    depths = np.cumsum([(word.lstrip("(") == "CASE") - (word.rstrip("),") == "END") for word in words])
    assert depths[-1] == 0
    assert depths.max() <= 9  # which leaves one for the IIF of a threshold


@pytest.mark.parametrize("shape", [wide_below_others, ordered])
@pytest.mark.parametrize("leaf", [False, True])
def test_an_expression_leaves_sqlites_parser_room_for_a_query_around_it(shape, leaf):
    model, X = fitted(shape, 40, "fractional")
    expression = model.to_sql(expression=True, leaf=leaf)
    query = f'SELECT * FROM (SELECT COALESCE(({expression}), 0) FROM "my rows")'
    assert len(SQLite().fetch(query, plain_columns(X[:1]))[1]) == 1


def growth(shape, missing, export):
    """How many times more characters each leaf takes in a tree of four times the size. Quadratic growth gives 4."""
    small, large = (fitted(shape, size, missing)[0] for size in (50, 200))
    return (len(export(large)) / large.get_n_leaves()) / (len(export(small)) / small.get_n_leaves())


FORMS = {
    "sql": lambda model: model.to_sql(),
    "python": lambda model: model.to_python(),
    "onnx": lambda model: model.to_onnx().SerializeToString(),
    "rules": lambda model: str(model.to_rules()),
    "text": lambda model: model.to_text(),
}


@each_mode
@pytest.mark.parametrize("shape", [wide, wide_above_chains, chain, ordered])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.mostly_slow
def test_the_size_grows_with_the_tree(shape, missing, form):
    assert growth(shape, missing, FORMS[form]) < 2


@each_mode
def test_python_lists_the_rest_of_the_categories_once(missing):
    assert growth(one_against_the_rest, missing, FORMS["python"]) < 1.6


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_the_probability_grows_with_the_tree_in_each_dialect(dialect, missing):
    assert growth(wide, missing, lambda model: model.to_sql(dialect=dialect, expression=True, proba=True)) < 1.6


@each_mode
@pytest.mark.parametrize("shape", [wide, chain])
@pytest.mark.parametrize("expression", [False, True])
def test_the_leaf_grows_little_faster_than_the_tree(shape, missing, expression):
    assert growth(shape, missing, lambda model: model.to_sql(leaf=True, expression=expression)) < 2
