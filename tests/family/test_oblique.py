"""Linear tests."""

import numpy as np
import pandas as pd
import pytest
from support.examples import penguins, textbook
from support.loans import FEATURES, loans
from support.random_tables import random_table

import glasstree as gt

each_method = pytest.mark.parametrize("method", ["discriminant", "oc1", "cart_lc"])


def inner_nodes(model):
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return [node for node in nodes if not node.is_leaf]


@each_method
def test_watermelon_needs_at_most_two_tests(method):
    X, y = textbook("watermelon-3.0")
    X = X.select_dtypes("number")
    model = gt.ObliqueClassifier(method=method, pruning=None).fit(X, y)
    assert (model.score(X, y), len(inner_nodes(model))) == (1, 2)


@each_method
@pytest.mark.parametrize("seed", range(4))
def test_a_rotated_boundary_needs_one_test(method, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-1, 1, (500, 2)) * [1, 1000] + [0, 5000], columns=["a", "b"])
    slope = random.uniform(0.3, 3)
    y = X["a"] + slope * (X["b"] - 5000) / 1000 > 0.2
    model = gt.ObliqueClassifier(method=method).fit(X, y)
    assert (model.score(X, y), model.get_n_leaves()) == (1, 2)
    assert model.root_.terms["b"] / model.root_.terms["a"] == pytest.approx(slope / 1000, rel=0.05)


def test_a_slope_is_cut_across_by_a_regression_tree():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=["a", "b", "noise"])
    model = gt.ObliqueRegressor(max_leaf_nodes=4).fit(X, 3 * X["a"] - 2 * X["b"])
    assert [node.terms for node in inner_nodes(model)] == [pytest.approx({"a": 1, "b": -2 / 3}, rel=0.05)] * 3
    assert model.feature_importances_ == pytest.approx([0.6, 0.4, 0], abs=0.03)


@each_method
def test_a_plain_test_is_kept_where_it_does_as_well(method):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 3))
    model = gt.ObliqueClassifier(method=method, max_depth=1).fit(X, (X[:, 1] > 0.3) ^ (random.random(600) < 0.03))
    assert (model.root_.feature, model.root_.terms) == ("x1", None)


@each_method
@pytest.mark.parametrize("missing", ["learned", "surrogate"])
def test_the_printed_sums_are_the_ones_that_run(method, missing):
    X, y, weights = random_table(3, 3, n_rows=300, gaps=0.03)
    model = gt.ObliqueClassifier(method=method, missing=missing, max_terms=3, max_depth=3, pruning=None, restarts=3)
    reached = model.fit(X, y, weights).decision_path(X).toarray() > 0
    linear = [node for node in inner_nodes(model) if node.terms]
    assert max(len(node.terms) for node in linear) <= 3
    for node in linear:
        sums = sum(
            factor * (X[key[0]] == key[1] if isinstance(key, tuple) else X[key]) for key, factor in node.terms.items()
        )
        known = reached[:, node.id] & sums.notna()
        assert (reached[known, node.children[0].id] == (sums[known] <= node.threshold)).all()
        assert all(f"{abs(factor):g}·" in node.feature for factor in node.terms.values() if abs(factor) != 1)
        assert [child.weight for child in node.children] == pytest.approx(
            [weights[reached[:, child.id]].sum() for child in node.children]
        )
    assert [reason.prediction for reason in model.explain(X)] == model.predict(X).tolist()


def test_threads_and_the_order_of_rows_change_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 10))
    y = np.sin(X[:, 0] + X[:, 1]) + X[:, 2] > random.normal(size=len(X)) / 3
    model = gt.ObliqueClassifier(pruning=None, max_depth=5)
    text = model.fit(X, y).to_text()
    assert model.set_params(n_jobs=2).fit(X[::-1], y[::-1]).to_text() == text


def test_its_work_can_be_shown():
    X, y = penguins()
    model = gt.ObliqueClassifier(max_leaf_nodes=3).fit(X, y)
    table, root = model.candidates(X, y), model.root_
    assert table.index[table["chosen"]].tolist() == [root.feature]
    fall = root.impurity - sum(child.impurity * child.weight for child in root.children) / root.weight
    assert table["score"].max() == table.loc[root.feature, "score"] == pytest.approx(fall)
    assert all(root.feature in str(shown) for shown in (model.steps(X, y), model.to_rules(), model.explain(X[:1])))
    assert "is missing, so it went the default way" in str(model.explain(X[:1].assign(bill_depth_mm=None)))
    assert all("·" in shown for shown in (model.to_svg(), model.to_dot(), model.to_mermaid(), model.to_html(X, y)))


@each_method
def test_infinite_huge_and_constant_columns(method):
    X = np.random.default_rng(0).normal(size=(200, 5)) * [1, 1, 1e300, 1e-300, 0]
    y, X[:3, 0] = X[:, 0] > X[:, 1], [np.inf, -np.inf, np.nan]
    assert gt.ObliqueClassifier(method=method, pruning=None, restarts=2).fit(X, y).score(X, y) == 1


def test_sharing_rows_is_refused():
    with pytest.raises(gt.InputError, match='Use missing="learned"'):
        gt.ObliqueClassifier(missing="fractional").fit(*penguins())


@pytest.mark.parametrize("seed", range(3))
def test_tied_directions_do_not_depend_on_the_order_of_rows(seed):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.integers(3, size=400), random.normal(size=(400, 4))])
    y = X.sum(axis=1) + random.normal(size=400)
    order = random.permutation(400)
    model = gt.ObliqueRegressor(pruning=None)
    assert model.fit(X, y).to_text() == model.fit(X[order], y[order]).to_text()


def test_columns_without_any_linear_effect_get_plain_tests():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (8, 1))
    y = np.tile([0, 1, 1, 0], 8)
    assert gt.ObliqueClassifier(pruning=None).fit(X, y).predict(X).tolist() == y.tolist()


def test_a_direction_whose_gain_is_only_rounding_is_not_refitted():
    table = loans(3, 3000)  # one node of 33 rows has the same rate on both sides of its best direction
    model = gt.ObliqueClassifier(event="bad").fit(table[FEATURES], table["status"])
    assert np.isfinite(model.predict_proba(table[FEATURES])).all()
