"""CHAID, against a slow version of IBM's algorithm and against the CHAID package."""

import itertools

import CHAID
import numpy as np
import pandas as pd
import pytest
from support.notation import leaves
from support.random_tables import random_table
from support.slow_tests import assert_same_tree, slow_chaid

import glasstree as gt
from glasstree.grow.selection.chaid import bonferroni_multiplier


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.mostly_slow
def test_the_tree_of_the_slow_version(seed, exhaustive, n_classes):
    X, y, weights = random_table(seed, n_classes, n_rows=400)
    learner = gt.CHAIDClassifier if n_classes else gt.CHAIDRegressor
    model = learner(alpha=0.9, alpha_merge=0.2, exhaustive=exhaustive, min_samples_split=40, min_samples_leaf=12)
    assert model.fit(X, y, weights).get_n_leaves() > 2
    assert_same_tree(model, X, slow_chaid(X, y, weights, n_classes > 0, exhaustive, 40, 12, 0.9, 0.2))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
def test_the_groups_and_the_test_of_the_chaid_package(seed, kind):
    """The package adjusts no p-value, and treats small groups and missing values otherwise."""
    random = np.random.default_rng(seed)
    codes = random.integers(0, 8, 2000)
    y = random.binomial(2, random.uniform(0.3, 0.7, 8)[codes])
    table = pd.DataFrame({"x": codes, "y": y})
    theirs = CHAID.Tree.from_pandas_df(table, {"x": kind}, "y", max_depth=1, min_child_node_size=0).tree_store[0].split

    X = pd.DataFrame({"x": pd.Categorical(codes, ordered=kind == "ordinal")})
    model = gt.CHAIDClassifier(max_depth=1).fit(X, y)
    groups = pd.Series(codes).groupby(model.apply(X)).agg(frozenset)
    assert set(groups) == {frozenset(map(int, group)) for group in theirs.split_map}
    found = model.candidates(X, y).loc["x"]
    assert found[["statistic", "df", "unadjusted_p"]].tolist() == pytest.approx(
        [theirs.score, theirs.dof, theirs.p], abs=0, rel=1e-8
    )


@pytest.mark.parametrize(("is_nominal", "has_missing"), [(True, False), (False, False), (False, True)])
def test_a_multiplier_counts_the_ways_to_merge(is_nominal, has_missing):
    n_categories = 6
    for n_groups in range(2, n_categories):
        ways = set()
        for labels in itertools.product(range(n_groups), repeat=n_categories):
            ordered = labels[: n_categories - has_missing]
            if len(set(labels)) == n_groups and (is_nominal or list(ordered) == sorted(ordered)):
                ways.add(tuple(labels.index(label) for label in labels))
        assert bonferroni_multiplier(n_categories, n_groups, is_nominal, has_missing) == len(ways)


@pytest.mark.parametrize(
    ("rate_of_missing", "expected"),
    [
        (10, [("x ≤ 1", True), ("x > 1", False)]),
        (50, [("x ≤ 1", False), ("x > 1", True)]),
        (90, [("x ≤ 1", False), ("x > 1", False), ("x is missing", True)]),
    ],
)
def test_missing_values_float(rate_of_missing, expected):
    X = pd.DataFrame({"x": np.repeat([0, 1, 2, np.nan], 2)})
    counts = [10, 90, 10, 90, 50, 50, rate_of_missing, 100 - rate_of_missing]
    model = gt.CHAIDClassifier().fit(X, ["yes", "no"] * 4, counts=counts)
    assert [(leaf.condition, leaf.takes_missing) for leaf in leaves(model)] == expected


def test_a_category_that_a_node_never_saw_does_not_take_the_branch_of_missing_values():
    X = pd.DataFrame({"part": np.repeat([0, 1], 400), "x": np.repeat(["a", "b", None, "c"], [100, 200, 100, 400])})
    model = gt.CHAIDClassifier(root_feature="part").fit(X, X["x"].fillna("none"))
    rows = pd.DataFrame({"part": 0, "x": ["a", "c", None]})
    assert model.predict(rows).tolist() == ["a", "b", "none"]


def test_the_merges_are_listed_in_order_with_their_reasons():
    X = pd.DataFrame({"region": np.repeat(["east", "north", "south", "west"], 2)})
    y = ["buys", "passes"] * 4
    counts = [10, 90, 12, 88, 60, 40, 20, 0]
    model = gt.CHAIDClassifier().fit(X, y, counts=counts)
    found = model.candidates(X, y, counts=counts).loc["region"]
    assert [(merge.first, merge.second, merge.reason) for merge in found["merges"]] == [
        ("east", "north", "alike"),
        ("south", "west", "small"),
    ]
    assert found["merges"][0].p_value == pytest.approx(0.6513, abs=1e-4)
    assert (found["multiplier"], found["p_value"]) == (7, pytest.approx(7 * found["unadjusted_p"]))
    assert "too few rows for a leaf" in model.steps(X, y, counts=counts).to_text()


def test_an_interval_of_one_ordered_category_is_named_by_it():
    scale = ["poor", "fair", "good"]
    X = pd.DataFrame({"service": pd.Categorical(np.repeat(scale, 60), scale, ordered=True)})
    model = gt.CHAIDClassifier().fit(X, X["service"] == "fair")
    assert [leaf.condition for leaf in leaves(model)] == ["service = poor", "service = fair", "service = good"]


def test_a_limit_on_leaves_merges_the_most_alike_groups():
    X = pd.DataFrame({"x": np.repeat(np.arange(4), 2)})
    counts = [100, 900, 200, 800, 700, 300, 800, 200]
    model = gt.CHAIDClassifier(max_leaf_nodes=2).fit(X, ["yes", "no"] * 4, counts=counts)
    assert [leaf.condition for leaf in leaves(model)] == ["x ≤ 1", "x > 1"]
    assert model.set_params(max_leaf_nodes=4).fit(X, ["yes", "no"] * 4, counts=counts).get_n_leaves() == 4


def test_past_the_limit_the_rarest_categories_start_as_one():
    codes = np.concatenate([np.repeat(np.arange(20), 500), np.arange(20, 5000)])
    X = pd.DataFrame({"shop": codes.astype(str)})
    y = (codes < 20) & (codes % 2 == 0)
    model = gt.CHAIDClassifier().fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (2, 1)
    assert len(model.candidates(X, y).loc["shop", "merges"]) == 498


def test_exhaustive_chaid_warns_of_the_many_categories_that_fool_it():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame({"shop": random.integers(0, 100, 3000).astype(str)}), random.integers(0, 2, 3000)
    assert gt.CHAIDClassifier().fit(X, y).get_n_leaves() == 1
    with pytest.warns(gt.DataWarning, match="more than 15 unordered categories.*'shop'"):
        assert gt.CHAIDClassifier(exhaustive=True).fit(X, y).get_n_leaves() > 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_intervals": 65}, "at most 64"),
        ({"alpha_merge": 5}, "alpha_merge must be"),
        ({"missing": "surrogate"}, "as a category"),
        ({"threshold": "midpoint"}, "tops of its intervals"),
    ],
)
def test_senseless_options_are_refused(options, words):
    with pytest.raises(gt.InputError, match=words):
        gt.CHAIDClassifier(**options).fit([[0], [1]], [0, 1])
