"""Each action of a draft, and what it refuses."""

import datetime as dt
import json
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold
from support.examples import PROJECT
from support.random_edits import KINDS, random_rows

import glasstree as gt
from glasstree.editing import actions


@pytest.fixture(scope="module")
def loans():
    table = gt.read_table(PROJECT / "examples/loans.csv")
    return table.drop(columns="status"), table["status"]


@pytest.fixture(scope="module")
def later():
    table = gt.read_table(PROJECT / "examples/more-loans.csv")
    return table.drop(columns="status"), table["status"]


@pytest.fixture
def draft(loans, later):
    return gt.CARTClassifier(event="bad").edit(*loans, X_val=later[0], y_val=later[1])


def conditions(draft):
    return [child.condition for child in draft.model.root_.children]


def run_script(text, *rows, **options):
    program = {"__name__": "edits"}
    exec(text, program)
    return program["edit"](*rows, **options)


# Agreement with fitting.


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize("seed", [3, 4, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_growing_from_one_leaf_gives_the_fitted_tree(kind, seed):
    estimator, n_classes = KINDS[kind]
    X, y, options = random_rows(seed, n_classes)
    draft = clone(estimator).edit(X, y, **options)
    draft.grow(0)
    fitted = clone(estimator).fit(X, y, **options)
    assert [node.condition for node in nodes(draft.model)] == [node.condition for node in nodes(fitted)]
    if kind not in ("poisson", "c45", "c50"):  # the first counts only some rows, and the others share as before raising
        np.testing.assert_allclose(draft.model._fitted_model.tree.values, fitted._fitted_model.tree.values, atol=1e-9)


def nodes(model):
    found = [model.root_]
    for node in found:
        found += node.children
    return found


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize("kind", ["cart", "event", "costs", "surrogates", "id3", "amount", "median", "oblique"])
def test_the_best_split_is_the_growers(kind):
    estimator, n_classes = KINDS[kind]
    X, y, options = random_rows(7, n_classes)
    fitted = clone(estimator).set_params(max_depth=1).fit(X, y, **options)
    draft = clone(estimator).set_params(max_depth=0, min_gain=5.0).edit(X, y, **options)
    assert draft.candidates(0).index[0][0] == fitted.root_.feature
    draft.split(0)
    assert draft.model.apply(X).tolist() == fitted.apply(X).tolist()
    assert draft.model._fitted_model.tree.surrogates.tolist() == fitted._fitted_model.tree.surrogates.tolist()


def test_a_draft_without_edits_gives_the_model_back(loans):
    model = gt.CARTClassifier(event="bad", max_depth=3).fit(*loans)
    draft = model.edit(*loans)
    draft.prune(1)
    draft.undo()
    assert draft.model.to_text() == model.to_text()
    assert draft.model.pruning_path_.equals(model.pruning_path_)


def test_a_draft_is_safe_from_changes_to_its_estimator_and_its_table():
    X = np.array([[0.0], [1.0], [2.0]])
    estimator = gt.CARTRegressor(pruning=None)
    draft = estimator.edit(X, [1.0, 2.0, 9.0])
    X[:] = 0
    estimator.set_params(max_depth=0)
    draft.grow(0)
    assert draft.model.predict([[0], [2]]).tolist() == [1.0, 9.0]
    assert draft.rows(0)["x0"].tolist() == [0, 1, 2]
    assert not hasattr(estimator, "n_features_in_")


# Rivals.


def test_the_rivals_figures_are_those_of_their_rows(draft, loans, later):
    _, long = draft.split(0, "months", at=36)
    rivals = draft.candidates(long)
    assert rivals["score"].dropna().is_monotonic_decreasing
    assert set(rivals.index.get_level_values("column")) == set(loans[0].columns) - {"months"}
    for prefix, (X, y) in {"": loans, "val_": later}.items():
        is_bad = (y == "bad")[(X["months"] > 36) & (X["verified"] == "yes")]
        figures = rivals.loc[("verified", "= yes"), [prefix + name for name in ("rows", "events", "rate")]]
        assert figures.tolist() == pytest.approx([len(is_bad), is_bad.sum(), is_bad.mean()])


def test_rivals_of_amounts_and_of_several_classes_with_weights_and_missing_values():
    X = pd.DataFrame({"size": [1, 2, 3, 4, None]})
    weights = [1, 3, 1, 1, 2]
    of_amount = gt.CARTRegressor(missing="fractional").edit(X, [0.0, 4.0, 20.0, 22.0, 7.0], weights).candidates(0)
    assert of_amount.loc["size", ["rows", "mean"]].T.to_dict("list") == {
        "≤ 2.5": [2, 3],
        "> 2.5": [2, 21],
        "no answer": [1, 7],
    }
    of_classes = gt.CARTClassifier(class_weight={"a": 2}).edit(X, list("abccc"), weights).candidates(0)
    assert of_classes.iloc[0][["rows", "rate_a", "rate_b", "rate_c"]].tolist() == [2, 0.25, 0.75, 0]


def test_limits_shape_the_best_cut_but_do_not_forbid_a_split():
    X = [[size] for size in range(10)]
    y = [50.0] + [0.0] * 9
    for least_rows, threshold in [(3, 2.5), (8, 0.5)]:
        draft = gt.CARTRegressor(min_samples_leaf=least_rows).edit(X, y)
        draft.split(0)
        assert draft.model.root_.threshold == threshold
    pure_leaf = draft.leaves[1]
    assert len(draft.split(pure_leaf, "x0")) == 2


# Splitting.


def test_ids_stay_and_are_never_used_again(draft):
    short, long = draft.split(0, "months", at=36)
    below_long = draft.split(long)
    below_short = draft.split(short)
    assert draft.leaves == below_short + below_long
    draft.undo()
    assert set(draft.split(short, "grade")).isdisjoint(below_short)
    assert (draft.children(0), draft.children(long)) == ([short, long], below_long)
    assert f"[{below_long[0]}]" in repr(draft)


def test_moving_a_cut_keeps_the_subtrees_and_counts_them_again(draft, loans):
    X, _ = loans
    low, high = draft.split(0, "interest")
    leaves = draft.split(high, "verified")
    draft.name(leaves[0], "Unchecked")
    assert draft.split(0, at=12) == [low, high]
    assert draft.children(high) == leaves
    assert draft.rows(leaves[0]).index.equals(X.index[(X["interest"] > 12) & (X["verified"] == "no")])
    assert draft.segments().set_index("name").loc["Unchecked", "leaf"] == leaves[0]


def test_a_subtree_follows_its_rows_when_the_branches_change(draft):
    low, high = draft.split(0, "interest", at=12)
    draft.split(high, "verified")
    assert draft.split(0, at=[6, 12])[1:] == [low, high]
    good, rest = draft.split(0, "grade", groups=[["A", "B"]], keep=[2, None])
    assert good == high
    assert draft.split(0, groups=[list("CDEFG"), list("AB")]) == [rest, good]


@pytest.mark.parametrize(
    ("values", "at", "text"),
    [
        ([dt.date(2024, 1, day) for day in (1, 5, 9)], ["2024-01-01", dt.date(2024, 1, 6)], "> 2024-01-06"),
        (
            pd.date_range("2024-01-01", periods=3, tz="UTC"),
            ["2024-01-01", "2024-01-02 13:00+01:00"],
            "> 2024-01-02 12:00:00 UTC",
        ),
        ([dt.time(hour) for hour in (8, 12, 20)], [dt.time(9), "18:30"], "> 18:30:00"),
        (pd.to_timedelta([-1, 2, 40], unit="D"), [dt.timedelta(hours=-1), "30 days"], "> 30 days, 0:00:00"),
        (pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True), ["S", "M"], "= L"),
        (np.float32([0.6, 0.7, 0.9]), [0.6, np.float32(0.7)], "> 0.7"),
    ],
)
def test_cuts_are_in_the_columns_own_type(values, at, text, tmp_path):
    X = pd.DataFrame({"x": values})
    y = [1.0, 2.0, 3.0]
    draft = gt.CARTRegressor().edit(X, y)
    draft.split(0, "x", at=at)
    assert conditions(draft)[-1] == f"x {text}"
    draft.model.save(tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json")
    assert loaded.predict(X).tolist() == run_script(loaded.to_script(), X, y).model.predict(X).tolist() == y


@pytest.mark.parametrize(
    ("values", "at"),
    [
        (pd.to_timedelta([1, 20], unit="D"), "1,5 days"),
        *((pd.to_datetime(["2020", "2090"]), at) for at in ("today", "NaT")),
    ],
)
def test_a_cut_of_time_that_could_be_misread_is_refused(values, at):
    with pytest.raises(gt.InputError, match="A cut on 'x' must be"):
        gt.CARTRegressor().edit(pd.DataFrame({"x": values}), [1.0, 2.0]).split(0, "x", at=at)


def test_an_edit_that_another_has_overtaken_is_refused(monkeypatch):
    draft = gt.CARTRegressor().edit([[0], [1]], [2.0, 4.0])
    lock = actions.lock
    monkeypatch.setattr(actions, "lock", lambda *arguments: (draft.split(0), lock(*arguments))[1])
    with pytest.raises(gt.InputError, match="was changed while"):
        draft.lock(0)
    assert draft.leaves == [1, 2]


def test_missing_values_go_where_they_fit_best_or_where_they_are_told():
    X = pd.DataFrame({"age": [10, 10, 10, 20, 30, None]})
    draft = gt.CARTRegressor().edit(X, [1.0, 1.0, 1.0, 5.0, 9.0, 5.0])

    def branch_of_missing():
        return int(draft.model.apply(X)[-1]) - 1

    draft.split(0, "age", at=[15, 25])
    assert branch_of_missing() == 1
    draft.split(0, missing=2)
    assert branch_of_missing() == 2
    draft.split(0, at=[12, 22])
    assert branch_of_missing() == 2
    draft.split(0, missing="own")
    assert conditions(draft) == ["age ≤ 12", "age > 12 and ≤ 22", "age > 22", "age is missing"]
    draft.split(0, at=[])
    assert conditions(draft) == ["age is known", "age is missing"]


def test_missing_values_keep_their_place_when_the_branches_change():
    X = pd.DataFrame({"x": [1, 2, 3, 4, None], "town": ["A", "A", "B", "B", None]})
    draft = gt.CARTRegressor().edit(X, [1.0, 1.0, 1.0, 5.0, 9.0])
    *_, missing = draft.split(0, "x", at=2, missing="own")
    assert draft.split(0, at=[2, 3])[-1] == missing
    assert conditions(draft)[-1] == "x is missing"
    with_a, _ = draft.split(0, "town", groups=[["A"], ["B"]], missing=0)
    draft.split(0, groups=[["B"], ["A"]])
    assert draft.rows(with_a).index.tolist() == [0, 1, 4]


def test_a_name_that_is_dropped_or_lands_under_another_column_is_warned_of(draft):
    low, middle, high = draft.split(0, "interest", at=[10, 15])
    draft.name(low, "Prime")
    draft.decide(high, "bad")
    with pytest.warns(gt.GlasstreeWarning, match=f"Node {high} is no longer a leaf"):
        draft.merge(middle, high)
    with pytest.warns(gt.GlasstreeWarning, match=f"another column now.* below it: {low}"):
        draft.split(0, "income", at=30_000)


def test_categories_that_no_group_names_are_warned_of(draft, loans):
    with pytest.warns(gt.DataWarning, match="leave out 'E', 'F', 'G', so those rows go as missing"):
        draft.split(0, "grade", groups=[["A", "B"], ["C", "D"]], missing=1)
    assert draft.model.root_.children[1].rows == (~loans[0]["grade"].isin(["A", "B"])).sum()


def test_merging_branches():
    X = pd.DataFrame({"age": [10, 20, 30, 40, None], "town": ["A", "B", "C", "D", None]})
    draft = gt.CARTRegressor().edit(X, [1.0, 2.0, 3.0, 4.0, 5.0])
    first, second, third, fourth, missing = draft.split(0, "age", at=[15, 25, 35], missing="own")
    with pytest.raises(gt.InputError, match="neighbouring"):
        draft.merge(first, third)
    draft.name(third, "Middle")
    assert draft.merge(third, second) == third
    assert draft.merge(first, missing) == first
    assert draft.leaves == [first, third, fourth]
    assert draft.model.predict(X).tolist() == [3.0, 2.5, 2.5, 4.0, 3.0]
    assert draft.model.root_.children[1].name == "Middle"
    draft.name(third, None)
    assert draft.merge(*draft.leaves) == 0

    a, b, c, d, missing = draft.split(0, "town", groups=[["A"], ["B"], ["C"], ["D"]], missing="own")
    draft.merge(d, a)
    assert conditions(draft) == ["town in {A, D}", "town = B", "town = C", "town is missing"]
    draft.merge(b, c, d)
    assert conditions(draft) == ["town is known", "town is missing"]


def test_the_cut_of_a_linear_test_can_be_moved():
    X = pd.DataFrame([{"a": a, "b": b} for a in range(10) for b in range(10)])
    y = X["a"] + X["b"] > 9
    draft = gt.ObliqueClassifier().fit(X, y).edit(X, y)
    draft.split(0, at=5)
    assert draft.model.root_.children[0].rows == (X["a"] + X["b"] <= 5).sum()
    with pytest.raises(gt.InputError, match="two branches"):
        draft.split(0, at=[3, 5])


def test_a_split_against_a_monotonic_constraint_cannot_break_it():
    X = [[size] for size in range(4)]
    for direction in (1, -1):
        draft = gt.CARTRegressor(monotonic_cst=[direction]).edit(X, [1.0, 8.0, 2.0, 5.0])
        draft.split(0, 0, at=[0, 1, 2])
        assert (np.diff(draft.model.predict(X)) * direction >= 0).all()


def test_an_empty_branch_warns_and_predicts_as_its_parent(draft):
    with pytest.warns(gt.DataWarning, match="No training row reaches node 2,"):
        draft.split(0, "months", at=100)
    root = draft.model.root_
    assert root.children[1].probabilities == pytest.approx(root.probabilities)
    draft.undo()
    with warnings.catch_warnings(action="error"), pytest.raises(gt.DataWarning):
        draft.split(0, "months", at=100)
    assert draft.leaves == [0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda draft: draft.split(1, "grade", groups=[["A"], ["b"]]), "no category 'b'.*Did you mean 'B'"),
        (lambda draft: draft.split(1, "grade", groups=[["A", "B"], ["B"]]), "overlap in 'B'"),
        (lambda draft: draft.split(1, "grade", groups=["A", "B"]), "list of lists"),
        (lambda draft: draft.split(1, "grade", groups=[["A"], []]), "empty"),
        (lambda draft: draft.split(1, "grade", groups=[["A"], [None]]), "missing value is no category"),
        (lambda draft: draft.split(1, "grade", at="B"), "Give groups"),
        (lambda draft: draft.split(1, "income", groups=[[1], [2]]), "Give its cuts with at"),
        (lambda draft: draft.split(1, "income", at="30000"), "must be a finite number, not '30000'"),
        (lambda draft: draft.split(1, "income", at=True), "finite number"),
        (lambda draft: draft.split(1, "income", at=np.nan), "finite number"),
        (lambda draft: draft.split(1, "income", at=10**400), "finite number"),
        (lambda draft: draft.split(1, "income", at=[5, 5]), "must rise"),
        (lambda draft: draft.split(1, "income", at=range(2000)), "at most 1,000 branches"),
        (lambda draft: draft.split(1, "income", at=5, groups=[[5]]), "either at"),
        (lambda draft: draft.split(1, "income", at=5, missing=2), "branches 0 to 1"),
        (lambda draft: draft.split(1, "income", at=5, missing="left"), "missing must be"),
        (lambda draft: draft.split(1, "Income"), "Did you mean 'income'"),
        (lambda draft: draft.split(1, "months"), "does not tell the rows of node 1 apart"),
        (lambda draft: draft.split(1, at=5), "no split to change"),
        (lambda draft: draft.split(0, at=40, keep=[1, 1]), "at most once"),
        (lambda draft: draft.split(0, at=40, keep=[1]), "for each of the 2"),
        (lambda draft: draft.split(3), "no node 3"),
        (lambda draft: draft.prune((0, 0)), "leads nowhere"),
        (lambda draft: draft.prune([1, 2]), "given by its id"),
        (lambda draft: draft.merge(1), "two or more"),
        (lambda draft: draft.merge(0, 1), "same parent"),
        (lambda draft: draft.grow(1, max_depth=0), "at least 1"),
        (lambda draft: draft.grow(1, without=["zip"]), "without names the column 'zip'"),
        (lambda draft: draft.name(0, "All"), "only a leaf"),
        (lambda draft: draft.name(1, 5), "text of at most"),
        (lambda draft: draft.note(1, "\ud800"), "not valid text"),
        (lambda draft: draft.decide(1, 1), "one of the classes"),
        (lambda draft: draft.round_thresholds(max_loss=-1), "at least 0"),
        (lambda draft: draft.round_thresholds(steps={"grade": 1}), "numeric column"),
        (lambda draft: draft.round_thresholds(steps={"income": 0}), "above 0"),
        (lambda draft: draft.graft(1, [{"column": "income", "at": [5], "missing": 0}, {}]), "fewer than"),
        (lambda draft: draft.graft(1, [{}, {}]), "more than"),
        (lambda draft: draft.graft(1, [{"colour": 1}]), "do not describe"),
        (
            lambda draft: draft.graft(
                1, [{"column": "grade", "groups": [["A"], []], "other": 7, "missing": 0}, {}, {}]
            ),
            "7 is",
        ),
        (lambda draft: draft.redo(), "no edit to redo"),
    ],
)
def test_an_impossible_edit_says_why_and_changes_nothing(draft, edit, message):
    draft.split(0, "months", at=36)
    draft.split(2)
    draft.prune(2)
    before = repr(draft), draft.edits
    with pytest.raises(gt.InputError, match=message):
        edit(draft)
    assert (repr(draft), draft.edits) == before


# Growing, locking and pruning.


def test_growing_keeps_the_splits_and_obeys_locks_depth_and_columns(loans):
    draft = gt.CARTClassifier(pruning=None, max_depth=1).edit(*loans)
    short, long = draft.split(0, "months", at=36)
    with pytest.warns(gt.GlasstreeWarning, match="No split was grown"):
        draft.grow(0)
    draft.lock(short)
    draft.grow(0, max_depth=3, without=["interest", "grade"])
    model = draft.model
    assert (model.get_depth(), model.root_.threshold, draft.children(short)) == (3, 36, [])
    assert {"interest", "grade"}.isdisjoint(node.feature for node in nodes(model))
    assert [node.id for node in nodes(model) if node.by_hand] == [0]

    refused = [lambda: draft.prune(0), lambda: draft.split(short), lambda: draft.merge(long, short)]
    for edit in [*refused, lambda: draft.grow(short), lambda: draft.split(0, at=40, keep=[None, 1])]:
        with pytest.raises(gt.InputError, match=f"node {short} is locked"):
            edit()
    draft.unlock(0)
    draft.prune(0)
    assert draft.leaves == [0]


@pytest.mark.parametrize(
    "limit",
    [
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 2e-4},
        {"min_weight_fraction_leaf": 0.05},
        {"pruning": gt.pruning.CostComplexity(alpha=2e-4, cost="gini")},
    ],
)
def test_limits_hold_for_the_tree_as_a_whole(loans, limit):
    estimator = gt.CARTClassifier(**{"pruning": None, "max_depth": 5, **limit})
    fitted = clone(estimator).fit(*loans)
    draft = estimator.edit(*loans)
    draft.split(0)
    draft.grow(0)
    assert draft.model.get_n_leaves() == fitted.get_n_leaves() > 4
    if "max_leaf_nodes" not in limit:
        assert draft.model.apply(loans[0]).tolist() == fitted.apply(loans[0]).tolist()


def test_growing_from_parts_of_rows_that_add_up_to_fewer_cases_than_their_categories():
    X = pd.DataFrame({"known": [0, *[1] * 9, *[None] * 20], "town": ["A"] * 10 + list("BCDEFGHIJK") * 2})
    draft = gt.CARTRegressor(missing="fractional", pruning=None, high_cardinality=None).edit(X, np.arange(30.0))
    small, _ = draft.split(0, "known", at=0)
    draft.grow(small, max_depth=1)
    assert [child.rows for child in draft.model.root_.children[0].children] == pytest.approx([1, 2])


def test_a_split_leaf_loses_its_name_with_a_warning(draft):
    draft.name(0, "All")
    draft.note(0, "Why")
    with pytest.warns(gt.GlasstreeWarning, match="lost its name"):
        draft.grow(0, max_depth=1)
    assert (draft.model.root_.name, draft.model.root_.note) == (None, "Why")


# Rounding.


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        gt.CARTClassifier(pruning=None, missing="surrogate"),
        gt.C45Classifier(),
        gt.ObliqueClassifier(pruning=None),
        gt.ForestClassifier(n_estimators=3),
        gt.C50Classifier(rules=True),
        gt.DistilledClassifier(n_samples=300),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_rounding_any_model_moves_no_row(estimator):
    X, _, _ = random_rows(4, 2)
    y = (X["smooth"] > 0.2) ^ (X["fine"] > 0.9)
    X["smooth"] = X["smooth"].astype(np.float32)
    model = estimator.fit(X, y)
    rounded = model.round_thresholds(X)
    assert np.array_equal(rounded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(rounded.predict_proba(X.astype({"smooth": float})), model.predict_proba(X))
    assert digits_of_thresholds(rounded) < digits_of_thresholds(model)
    assert rounded.edits_ == []


def digits_of_thresholds(model):
    return sum(len(repr(tree.nodes["threshold"].tolist())) for tree in model._fitted_model.trees)


def test_a_rounded_threshold_is_the_shortest_decimal_between_its_neighbours():
    random = np.random.default_rng(0)
    for _ in range(200):
        low, high = np.sort(random.normal(size=2) + random.choice([0, 40])) * 10.0 ** random.integers(-12, 12)
        X = [[low], [high]]
        threshold = gt.CARTRegressor(pruning=None).fit(X, [0.0, 1.0]).round_thresholds(X).root_.threshold
        assert low <= threshold < high
        digits, exponent = np.format_float_scientific(threshold, trim="-").split("e")
        coarser_step = 10.0 ** (int(exponent) - len(digits.lstrip("-").replace(".", "")) + 2)
        assert threshold == 0 or np.ceil(low / coarser_step) * coarser_step >= high


def test_rounding_refuses_other_rows_than_the_training_rows(loans, later):
    with pytest.raises(gt.InputError, match="needs the training rows"):
        gt.CARTClassifier(pruning=None, max_depth=2).fit(*loans).round_thresholds(later[0])


def test_times_round_to_whole_days_or_hours():
    X = pd.DataFrame({"seen": pd.to_datetime(["2024-01-01 07:13", "2024-01-02 03:47", "2024-01-02 05:01"])})
    model = gt.CARTRegressor(pruning=None).fit(X, [0.0, 8.0, 9.0]).round_thresholds(X)
    assert [node.threshold for node in nodes(model) if node.children] == [
        dt.datetime(2024, 1, 2, hour) for hour in (0, 4)
    ]


def test_rounding_leaves_given_cuts_and_locks_alone_and_counts_the_rows_that_move(draft, loans):
    X, _ = loans
    low, high = draft.split(0, "income", at=51_234.5)
    draft.split(low, "amount")
    draft.split(high, "interest")
    draft.lock(low)
    before = draft.model
    assert draft.round_thresholds() == 0
    assert draft.model.root_.threshold == 51_234.5
    assert draft.model.root_.children[0].threshold == before.root_.children[0].threshold

    n_moved = draft.round_thresholds(steps={"income": 10_000, "amount": 10_000, "interest": 5})
    thresholds = [node.threshold for node in nodes(draft.model)[:3]]
    assert thresholds == [50_000, before.root_.children[0].threshold, 15]
    assert n_moved == (draft.model.apply(X) != before.apply(X)).sum() > 0


@pytest.mark.parametrize("max_loss", [0.0, 0.002, 0.02])
def test_rounding_within_a_loss(loans, max_loss):
    X, y = loans
    model = gt.CARTClassifier(event="bad", max_depth=3, pruning=None).fit(X, y)
    rounded = model.round_thresholds(X, y, max_loss=max_loss)
    assert rounded.segments().attrs["training_auc"] >= model.segments().attrs["training_auc"] - max_loss - 1e-12
    n_moved = (rounded.apply(X) != model.apply(X)).sum()
    assert f"moved {n_moved:,} training row" in rounded.to_text()
    assert n_moved > 0 or max_loss == 0


# Decisions, rows and scores.


def test_a_class_overrides_the_prediction_and_counts_in_the_scores(draft, loans):
    X, y = loans
    _, high = draft.split(0, "interest", at=20)
    probabilities = draft.model.predict_proba(X)
    draft.decide(high, "bad")
    expected = np.where(X["interest"] > 20, "bad", "good")
    assert draft.model.predict(X).tolist() == expected.tolist()
    assert np.array_equal(draft.model.predict_proba(X), probabilities)
    assert draft.scores().training.score == pytest.approx((expected == y).mean())
    with pytest.warns(gt.GlasstreeWarning, match="Did you mean 'bad'"):
        draft.decide(high, "Bad")
    assert set(draft.model.predict(X)) == {"good"}


def test_a_shared_row_takes_the_decision_of_its_main_leaf():
    draft = gt.CARTRegressor(missing="fractional").edit([[0], [0], [0], [1]], [0.0, 0.0, 0.0, 8.0])
    large, small = draft.split(0)
    draft.decide(small, 100)
    assert draft.model.predict([[1], [None]]).tolist() == [100.0, 2.0]
    draft.decide(large, -1)
    assert draft.model.predict([[1], [None]]).tolist() == [100.0, -1.0]


def test_the_rows_of_a_node_are_the_users_own():
    X = pd.DataFrame({"age": [10, 20, 30, None]}, index=list("abcd"))
    draft = gt.ID3Classifier().edit(
        X, pd.Series(list("nnyy"), name="buys"), [0, 1, 1, 1], X_val=X[:2], y_val=list("ny")
    )
    young, _ = draft.split(0, "age", at=25)
    assert draft.rows(young)[["buys", "share"]].to_dict("index") == {
        "b": {"buys": "n", "share": 1.0},
        "d": {"buys": "y", "share": 0.5},
    }
    assert draft.rows(young, validation=True).index.tolist() == ["a", "b"]


def test_an_edited_tree_has_labelled_scores_and_no_estimate(draft, loans, later, tmp_path):
    draft.split(0, "interest", at=12)
    text = repr(draft.scores())
    assert draft.scores().validation.auc == pytest.approx(draft.model.segments(*later).attrs["auc"])
    assert all(words in text for words in ["On the training rows: AUC", "On the validation rows: AUC", "optimistic"])
    draft.model.save(tmp_path / "model.json")
    for model in (gt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(draft.model))):
        assert text in model.to_text()
        with pytest.raises(gt.InputError, match="no estimate for unseen rows"):
            model.estimate(*loans)
    assert "AUC" not in draft.model.prune(n_leaves=1).to_text()


def test_counted_validation_rows_score_as_if_they_were_written_out(loans, later):
    def counted(X, y):
        table = X[["grade"]].assign(status=y).value_counts().reset_index()
        return table[["grade"]], table["status"], table["count"]

    X, y, counts = counted(*loans)
    X_val, y_val, counts_val = counted(*later)
    estimator = gt.CARTClassifier(event="bad", costs={("bad", "good"): 12})
    short = estimator.edit(X, y, counts=counts, X_val=X_val, y_val=y_val, counts_val=counts_val)
    long = estimator.edit(loans[0][["grade"]], loans[1], X_val=later[0], y_val=later[1])
    pd.testing.assert_frame_equal(short.candidates(0), long.candidates(0))
    assert short.split(0) == long.split(0)
    assert repr(short.scores()) == repr(long.scores())
    assert "Cost per row on the validation rows" in repr(short.scores())
    assert short.segments()["new_rows"].tolist() == long.segments()["new_rows"].tolist()
    with pytest.warns(gt.DataWarning, match="pass counts_val"):
        estimator.edit(X, y, counts=counts, X_val=X_val, y_val=y_val)


def test_several_targets_and_a_sparse_matrix():
    X = sparse.random(400, 300, density=0.05, random_state=0, format="csr")
    column = X[:, 0].toarray().ravel()
    draft = gt.CARTRegressor().edit(X, np.column_stack([column > 0, 2.0 * (column > 0)]))
    zero, _ = draft.split(0)
    draft.decide(zero, "skip")
    assert draft.model.predict_decision(X).tolist() == [(1.0, 2.0) if value else "skip" for value in column]


@pytest.mark.parametrize("estimator", [gt.ForestClassifier(n_estimators=2), gt.C50Classifier(rules=True)])
def test_only_a_single_tree_can_be_edited(estimator):
    X, y = [[0.5], [1.5], [8.5], [9.5]] * 3, list("aabb") * 3
    with warnings.catch_warnings(action="ignore"):
        fitted = clone(estimator).fit(X, y)
    for own in (estimator, fitted):
        with pytest.raises(gt.InputError, match="Only a single tree"):
            own.edit(X, y)


def test_counting_otherwise_than_the_fit_did_is_warned_of(loans, tmp_path):
    X, y = loans[0][:500], loans[1][:500]
    weighted = gt.CARTClassifier(max_depth=2, pruning=None).fit(X, y, X["amount"])
    with pytest.warns(gt.DataWarning, match="Pass sample_weight here too"):
        weighted.edit(X, y)
    gt.DistilledClassifier(teacher=gt.ID3Classifier(max_depth=2), n_samples=300, pruning=None).fit(X, y).save(
        tmp_path / "a.json"
    )
    with pytest.warns(gt.GlasstreeWarning, match="teacher"):
        draft = gt.load(tmp_path / "a.json").edit(X, y)
    assert draft.model.root_.probabilities["bad"] == (y == "bad").mean()


# Scripts and refreshing.


def test_a_script_searches_again_unless_a_later_edit_relies_on_the_result(draft, later):
    short, long = draft.split(0, "months", at=36)
    draft.split(short, "interest")
    _, risky = draft.split(long, "interest")
    draft.decide(risky, "refer")
    old_short, old_long = draft.model.root_.children
    new_short, new_long = run_script(draft.to_script(), *later).model.root_.children
    assert new_short.threshold != old_short.threshold
    assert (new_long.threshold, new_long.children[1].decision) == (old_long.threshold, "refer")


def test_a_script_keeps_a_category_that_the_new_rows_lack(draft, later):
    draft.split(0, "grade", groups=[["G"]])
    X, y = later
    with pytest.warns(gt.DataWarning, match="No training row reaches"):
        model = run_script(draft.to_script(), X[X["grade"] != "G"], y[X["grade"] != "G"]).model
    assert (model.apply(X) == 1).tolist() == (X["grade"] == "G").tolist()


def test_a_script_runs_on_a_file_with_the_estimators_parameters(loans, tmp_path):
    pruning = gt.pruning.CostComplexity(cv=KFold(3, shuffle=True, random_state=1))
    estimator = gt.CARTClassifier(event="bad", pruning=pruning, costs={("bad", "good"): np.float64(9)}, max_depth=3)
    X, y = loans
    draft = estimator.edit(X, y, X["amount"])
    draft.grow(0)
    draft.note(0, "'''\nraise SystemExit(3)")
    (tmp_path / "edits.py").write_text(draft.to_script(), "utf-8")
    command = [sys.executable, "edits.py", PROJECT / "examples/loans.csv", "model.json"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    repeated = gt.load(tmp_path / "model.json")
    assert repeated.get_n_leaves() > 1
    assert np.array_equal(repeated.predict_proba(X), draft.model.predict_proba(X))


def test_a_script_reads_only_the_models_columns_and_as_the_model_did(loans):
    X, y = loans
    ordered = X.assign(grade=pd.Categorical(X["grade"], list("ABCDEFG"), ordered=True))
    with_target = X.assign(status=y)
    draft = gt.CARTClassifier(max_depth=0, pruning=None).fit(ordered, y).edit(with_target, y)
    draft.split(0, "grade", at="B")
    draft.grow(0, max_depth=2)
    assert (
        run_script(draft.to_script(), with_target, y)
        .model.to_rules(as_frame=True)
        .equals(draft.model.to_rules(as_frame=True))
    )


def test_a_script_asks_for_the_weights_and_counts_that_the_rows_had(loans):
    X, y = loans
    draft = gt.CARTClassifier().edit(X, y, np.arange(len(X)) % 3 + 1, counts=np.full(len(X), 2))
    with pytest.raises(TypeError, match="'sample_weight' and 'counts'"):
        run_script(draft.to_script(), X, y)


@pytest.mark.slow
def test_a_script_as_a_program_keeps_the_types_of_categories_and_classes(tmp_path):
    X = pd.DataFrame(
        {"flag": [True, True, False, False] * 2, "code": pd.Categorical([3, 10] * 4), "zip": ["01"] * 4 + ["1"] * 4}
    )
    y = pd.Series(list("01001101"), name="outcome")
    draft = gt.CARTClassifier().edit(X, y)
    flagged, others = draft.split(0, "flag", groups=[[True]])
    draft.split(flagged, "code", groups=[[3]])
    draft.decide(draft.split(others, "zip", groups=[["01"]])[0], "1")
    (tmp_path / "edits.py").write_text(draft.to_script(), "utf-8")
    pd.concat([X.assign(outcome=y), X[:1]]).to_csv(tmp_path / "rows.csv", index=False)
    X.to_csv(tmp_path / "no-target.csv", index=False)

    def run(name):
        return subprocess.run(
            [sys.executable, "edits.py", name, "a.json"], cwd=tmp_path, capture_output=True, text=True
        )

    assert run("rows.csv").returncode == 0
    assert gt.load(tmp_path / "a.json").to_text() == draft.model.to_text()
    refusal = run("no-target.csv").stderr
    assert "outcome" in refusal
    assert "Traceback" not in refusal


def test_a_script_does_not_search_above_a_named_leaf_or_without_a_seed(loans, later):
    draft = gt.CARTClassifier(event="bad").edit(*loans)
    low, _ = draft.split(0, "interest", at=10)
    draft.name(low, "Prime")
    draft.split(0)
    draft.round_thresholds(max_loss=0.01)
    assert run_script(draft.to_script(), *later).model.root_.threshold == draft.model.root_.threshold

    unseeded = gt.CARTClassifier(event="bad", random_state=None, max_depth=2).edit(*loans)
    unseeded.grow(0)
    assert run_script(unseeded.to_script(), *later).model.root_.threshold == unseeded.model.root_.threshold


def test_the_log_goes_on_when_a_saved_model_is_edited_again(draft, loans, later, tmp_path):
    short, long = draft.split(0, "months", at=36)
    draft.split(long)
    draft.split(short)
    draft.model.save(tmp_path / "model.json")
    second = gt.load(tmp_path / "model.json").edit(*loans)
    second.name(3, "First leaf")
    assert second.edits[:3] == draft.edits
    assert run_script(second.to_script(), *loans).model.root_.children[0].children[0].name == "First leaf"

    refreshed = second.model.refresh(*later).prune(nodes=2)
    assert len(refreshed.edits_) == 6
    assert run_script(refreshed.to_script(), *later).model.segments().equals(refreshed.segments())


def test_refreshing_keeps_the_tests_and_takes_the_new_rates(loans, later):
    model = gt.CARTClassifier(pruning=None, max_depth=2).fit(*loans)
    refreshed = model.refresh(*later)
    X, y = later
    assert refreshed.apply(X).tolist() == model.apply(X).tolist()
    np.testing.assert_allclose(refreshed.predict_proba(X)[:, 0], (y == "bad").groupby(model.apply(X)).transform("mean"))
    assert model.root_.rows == len(loans[0])
    with pytest.warns(gt.DataWarning, match="No training row reaches"):
        model.refresh(X[X["interest"] < 8], y[X["interest"] < 8])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda document: document["annotations"].append({"node": 99}), "does not exist"),
        (lambda document: document["annotations"].append({"node": 0}), "two annotations"),
        (lambda document: document["annotations"][0].update(name="Root"), "does not suit"),
        (lambda document: document["annotations"].append({"node": 1, "decision": 3}), "neither a prediction"),
        (lambda document: document["editing"]["edits"][0].update(action="__init__"), "Invalid enum"),
        (lambda document: document["editing"]["edits"][0]["arguments"].update({"x=exit()": 1}), "Invalid enum"),
        (lambda document: document["editing"]["training"].update(measure="rmse"), "score does not suit"),
        (lambda document: document["trees"][0]["nodes"][0]["split"]["test"].update(cuts=[15, 10]), "do not rise"),
        (lambda document: document["trees"][0]["nodes"][0]["split"]["test"].update(cuts=[1, 2, 3]), "do not fit"),
        (lambda document: document["trees"][0]["nodes"][0]["split"]["test"].update(column=3), "suit its column"),
        (lambda document: document.update(version=1), "format 1 has no field"),
    ],
)
def test_a_damaged_file_of_an_edited_tree_is_refused(draft, damage, message, tmp_path):
    draft.split(0, "interest", at=[10, 15])
    path = tmp_path / "model.json"
    draft.model.save(path)
    document = json.loads(path.read_bytes())
    damage(document)
    path.write_text(json.dumps(document))
    with pytest.raises(gt.ModelFileError, match=message):
        gt.load(path)
