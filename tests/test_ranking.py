"""With an event, a tree is grown, smoothed and sized for the probability of that class."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score
from support.loans import FEATURES, loans

import glasstree as gt
from glasstree.pruning import CostComplexity
from glasstree.pruning.cost_complexity import _readable_choice
from glasstree.tree.history import Path

TRAINING = loans(0, 3000)
LATER = loans(1, 6000)
X = TRAINING[FEATURES]
Y = TRAINING["status"]
# The loans that were paid back are divided into two classes.
THREE_CLASSES = Y.where(Y == "bad", np.where(X["purpose"] == "car", "early", "on time"))


def nodes_of(model):
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return nodes


def chance(model, table=X, event="bad"):
    return model.predict_proba(table)[:, model.classes_.tolist().index(event)]


def slow_probabilities(node, probability, event="bad"):
    """The smoothing as the manual states it, one node at a time."""
    found = {node.id: probability}
    if node.is_leaf:
        return found
    rate = node.counts[event] / node.weight
    steps = [child.counts[event] / child.weight - rate if child.weight else 0 for child in node.children]
    row_rate = node.row_counts[event] / node.rows
    squares = sum(
        child.rows * (child.row_counts[event] / child.rows - row_rate) ** 2 for child in node.children if child.rows
    )
    variance = row_rate * (1 - row_rate)
    evidence = node.rows * variance + (squares / variance) ** 2 / 10
    scale = min(probability / rate, (1 - probability) / (1 - rate))
    for child, step in zip(node.children, steps, strict=True):
        found |= slow_probabilities(child, probability + step * scale * evidence / (evidence + 50), event)
    return found


@pytest.mark.parametrize(
    ("model", "least_rows"),
    [
        (gt.CARTClassifier(), 15),
        (gt.CARTClassifier(max_bins=16), 15),
        (gt.ID3Classifier(), 14),  # a sum of shared rows is rounded up
        (gt.C45Classifier(), 14),
        (gt.C50Classifier(), 14),
        (gt.C50Classifier(trials=3), None),
        (gt.ObliqueClassifier(max_leaf_nodes=4, pruning=CostComplexity(cv=2)), 15),
        (gt.DistilledClassifier(n_samples=3000), 10),
        (gt.ForestClassifier(n_estimators=20), None),
    ],
    ids=repr,
)
def test_every_classifier_ranks_later_rows_with_calibrated_probabilities(model, least_rows, tmp_path):
    model = clone(model).set_params(event="bad").fit(X, Y)
    probabilities = chance(model, LATER[FEATURES])
    is_bad = LATER["status"] == "bad"
    assert roc_auc_score(is_bad, probabilities) > 0.72
    assert probabilities.mean() == pytest.approx(is_bad.mean(), abs=0.015)
    assert ((probabilities > 0) & (probabilities < 1)).all()
    if least_rows:
        assert min(node.rows for node in nodes_of(model) if node.rows) >= least_rows

    model.save(tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json")
    assert loaded.event == "bad"
    assert np.array_equal(chance(loaded, LATER[FEATURES]), probabilities)


def test_the_smoothing_of_the_worked_example():
    counts = [60, 740, 40, 160]
    model = gt.CARTClassifier(event="bad", pruning=None).fit([[0], [0], [1], [1]], ["bad", "good"] * 2, counts=counts)
    assert chance(model, [[0], [1]]).round(3).tolist() == [0.081, 0.177]
    assert [child.counts["bad"] for child in model.root_.children] == [60, 40]


@pytest.mark.parametrize("y", [Y, THREE_CLASSES], ids=["two classes", "three classes"])
@pytest.mark.parametrize(
    ("model", "weights"),
    [
        (gt.CARTClassifier(pruning=None), None),
        (gt.CARTClassifier(), np.where(Y == "bad", 0.1, 3)),
        (gt.C45Classifier(pruning="error_based", costs={("bad", "good"): 5, ("bad", "early"): 5}), None),
    ],
    ids=["unpruned", "weighted", "raised"],
)
@pytest.mark.filterwarnings("ignore:costs names")
def test_probabilities_equal_those_of_a_slow_smoothing(model, weights, y):
    model = clone(model).set_params(event="bad").fit(X, y, weights)
    root = model.root_
    expected = slow_probabilities(root, root.counts["bad"] / root.weight)
    assert len(expected) > 3
    assert {node.id: node.probabilities["bad"] for node in nodes_of(model)} == pytest.approx(expected)
    assert np.average(chance(model), weights=weights) == pytest.approx(expected[0])
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"max_bins": 8, "max_depth": 3}, {"criterion": "entropy"}], ids=repr)
def test_an_event_among_three_classes_is_ranked_against_the_rest(options):
    options = {"event": "bad", "pruning": CostComplexity(alpha=0.001), **options}
    of_two = gt.CARTClassifier(**options).fit(X, Y)
    of_three = gt.CARTClassifier(**options).fit(X, THREE_CLASSES)
    assert of_three.get_n_leaves() > 3
    assert chance(of_three) == pytest.approx(chance(of_two))
    true_counts = pd.crosstab(of_three.apply(X), THREE_CLASSES).to_dict("index")
    assert {node.id: node.counts for node in nodes_of(of_three) if node.is_leaf} == true_counts
    pd.testing.assert_frame_equal(of_three.candidates(X, THREE_CLASSES), of_two.candidates(X, Y))


def test_a_teacher_of_an_event_still_tells_the_other_classes_apart():
    purposes = X[["purpose"]]
    y = THREE_CLASSES.mask((purposes["purpose"] == "car") & (TRAINING["debt"] > 0.5), "early")
    model = gt.DistilledClassifier(event="bad", n_samples=600).fit(purposes, y)
    assert model.predict(pd.DataFrame({"purpose": ["car", "home"]})).tolist() == ["early", "on time"]


def test_costs_change_the_decision_and_not_the_tree():
    plain = gt.CARTClassifier(event="bad").fit(X, Y)
    costly = gt.CARTClassifier(event="bad", costs={("bad", "good"): 4}).fit(X, Y)
    assert np.array_equal(chance(costly), chance(plain))
    assert np.array_equal(costly.predict(X) == "bad", chance(plain) > 0.2)
    assert np.array_equal(plain.predict(X) == "bad", chance(plain) > 0.5)


@pytest.mark.parametrize(("event", "direction"), [("bad", 1), ("bad", -1), ("good", 1), ("good", -1)])
def test_smoothing_keeps_a_monotonic_constraint(event, direction):
    random = np.random.default_rng(3)
    table = random.random((4000, 2))
    # The step in the first column is split first. Below it, the second column's effects pull the two sides past it.
    is_high = table[:, 0] > 0.5
    rises = 0.35 + 0.3 * is_high + 0.6 * (table[:, 1] - 0.5) * np.where(is_high, 1, -1)
    y = np.where((random.random(4000) < rises) == (direction > 0), "good", "bad")
    model = gt.CARTClassifier(event=event, pruning=None, monotonic_cst=[direction, 0]).fit(table, y)
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 150)] * 2), axis=-1)
    of_second_class = chance(model, grid.reshape(-1, 2), "good").reshape(150, 150)
    assert len(np.unique(of_second_class)) > 4
    assert (direction * np.diff(of_second_class, axis=1)).min() >= -1e-12


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_each_column_pays_for_its_number_of_splits(criterion):
    table = X.assign(debt=X["debt"].fillna(0.5), is_late=X["late"] > 0, exact=np.arange(len(X)) + 3000 * X["late"])
    model = gt.CARTClassifier(event="bad", criterion=criterion, pruning=None, max_depth=1).fit(table, Y)
    rivals = model.candidates(table, Y)
    if criterion == "gini":
        gains = model.root_.impurity - rivals["gini"]
        gain_per_chi_squared = model.root_.impurity / len(Y)
    else:
        gains = rivals["gain"]
        gain_per_chi_squared = 1 / (2 * math.log(2) * len(Y))
    charges = {
        "debt": math.log(table["debt"].nunique() - 1),
        "late": math.log(table["late"].nunique() - 1),
        "purpose": 2,
        "is_late": 0,
        "exact": math.log(100),
    }
    assert ((gains - rivals["score"]) / gain_per_chi_squared).to_dict() == pytest.approx(charges, abs=1e-6)


def test_a_column_of_many_meaningless_categories_does_not_win():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"state": random.integers(50, size=3000).astype(str), "flag": random.random(3000) < 0.5})
    y = random.random(3000) < 0.04 + 0.03 * table["flag"]
    assert gt.CARTClassifier(pruning=None, max_depth=1).fit(table, y).root_.feature == "state"
    assert gt.CARTClassifier(event=True).fit(table, y).root_.feature == "flag"


def test_the_pruning_path_is_of_log_losses():
    later = LATER[FEATURES]
    model = gt.CARTClassifier(event="bad").fit(X, Y, X_val=later, y_val=LATER["status"])
    for step in model.pruning_path_.iloc[::7].itertuples():
        subtree = model.prune(alpha=step.alpha)
        assert step.train_cost == pytest.approx(log_loss(Y == "bad", chance(subtree)))
        assert step.cv_cost == pytest.approx(log_loss(LATER["status"] == "bad", chance(subtree, later)))


@pytest.mark.parametrize(
    ("gains", "chosen_leaves"),
    [
        ([1, 0.99, 0.975, 0.98, 0], 10),
        ([1, 0.96, 0.94, 0.9, 0], 30),
        ([1, 0.9, 0.8, 0.7, 0], 60),
        ([1, 1, 2, 2, 0], 20),
    ],
)
def test_over_twenty_leaves_are_kept_only_for_a_clear_gain(gains, chosen_leaves):
    n_leaves = np.array([60, 30, 20, 10, 1])
    costs = 3 - np.array(gains, float)
    path = Path("error", np.arange(5.0), n_leaves, costs, costs, np.zeros(5))
    assert n_leaves[_readable_choice(path, int(costs.argmin()))] == chosen_leaves


def test_the_tree_is_the_same_however_its_rows_are_given():
    model = gt.CARTClassifier(event="bad", pruning=CostComplexity(alpha=0.0005))
    weights = TRAINING["weight"]
    weighted = chance(clone(model).fit(X, Y, weights))
    assert chance(clone(model).fit(X[::-1], Y[::-1], 1e6 * weights[::-1])) == pytest.approx(weighted)
    written_out = TRAINING.loc[TRAINING.index.repeat(TRAINING["cases"])]
    counted = chance(clone(model).fit(X, Y, counts=TRAINING["cases"]))
    assert chance(clone(model).fit(written_out[FEATURES], written_out["status"])) == pytest.approx(counted)


@pytest.mark.parametrize(("n_events", "n_rows"), [(100, 50_000), (30, 5000), (8, 1000)])
def test_a_few_events_can_have_a_leaf_to_themselves(n_events, n_rows):
    flag = np.arange(n_rows) < n_events
    model = gt.CARTClassifier(event=True).fit(flag[:, None], flag)
    assert [child.rows for child in model.root_.children] == [n_rows - n_events, n_events]


def test_a_real_effect_of_many_categories_is_used_without_overconfidence():
    random = np.random.default_rng(0)
    postcodes = random.integers(400, size=10_000)
    table = pd.DataFrame({"debt": random.normal(size=10_000), "postcode": postcodes.astype(str)})
    y = random.random(10_000) < 1 / (1 + np.exp(3 - 0.7 * table["debt"] - random.normal(size=400)[postcodes]))
    losses = []
    for columns in (["debt", "postcode"], ["debt"]):
        model = gt.CARTClassifier(event=True).fit(table[columns][:5000], y[:5000])
        losses.append(log_loss(y[5000:], model.predict_proba(table[columns][5000:])))
    assert losses[0] < losses[1]


@pytest.mark.parametrize("model", [gt.CARTClassifier(), gt.DistilledClassifier(n_samples=3000)], ids=repr)
def test_weighting_a_sampled_class_back_keeps_the_ranking(model):
    weights = np.where(Y == "bad", 1, 20)
    model = clone(model).set_params(event="bad").fit(X, Y, weights)
    assert roc_auc_score(LATER["status"] == "bad", chance(model, LATER[FEATURES])) > 0.72
    assert np.average(chance(model), weights=weights) == pytest.approx(np.average(Y == "bad", weights=weights), rel=0.1)


def test_an_estimate_says_when_class_weights_spoil_the_brier_score():
    model = gt.CARTClassifier(event="bad", max_depth=1, pruning=None)
    assert "raises the Brier score" not in repr(model.estimate(X, Y))
    assert "raises the Brier score" in repr(model.set_params(priors="balanced").estimate(X, Y))


def test_a_limit_on_leaves_that_the_user_gives_is_kept():
    model = gt.CARTClassifier(event="bad", pruning=None, min_samples_leaf=2).fit(X, Y)
    assert min(node.rows for node in nodes_of(model)) == 2


@pytest.mark.parametrize("model", [gt.CARTClassifier(), gt.DistilledClassifier(n_samples=300)], ids=repr)
def test_a_single_event_can_be_fitted_and_estimated(model):
    y = ["bad"] + ["good"] * 29
    table = np.arange(30.0)[::-1, None] ** 0.5
    model = clone(model).set_params(event="bad").fit(table, y)
    assert chance(model, table).mean() == pytest.approx(1 / 30, abs=0.02)
    assert 0 < model.estimate(table, y).brier < 0.05


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (gt.CARTClassifier(event="Bad"), Y, "not a class of 'status'.*Did you mean 'bad'"),
        (gt.CARTClassifier(event="bad"), ["good"] * len(Y), "no training row has it"),
        (gt.CARTClassifier(event="bad"), ["bad"] * len(Y), "nothing to rank"),
        (gt.CARTClassifier(event="bad"), np.column_stack([Y, Y]), "single target"),
        (gt.C50Classifier(event="bad", rules=True), Y, "Use rules=False"),
        (gt.CARTClassifier(event="bad", merge_leaves=True), Y, "would undo the ranking"),
        (gt.CARTClassifier(event="bad", class_weight={"bad": 0}), Y, "has a weight of 0"),
    ],
)
def test_an_event_that_cannot_be_ranked_is_refused(model, y, message):
    with pytest.raises(gt.InputError, match=message):
        model.fit(X, y)


def test_log_probabilities():
    model = gt.CARTClassifier(event="bad").fit(X, Y)
    assert np.exp(model.predict_log_proba(X)) == pytest.approx(model.predict_proba(X))
    several = gt.CARTClassifier(pruning=None).fit([[0], [1]], [["a", "c"], ["b", "c"]]).predict_log_proba([[0]])
    assert [part.tolist() for part in several] == [[[0, -math.inf]], [[0]]]
