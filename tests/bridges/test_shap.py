"""SHAP values, against their definition and against the shap package; and the reasons that are made from them."""

import io
import json
import pickle
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
from matplotlib import pyplot
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier
from support.examples import EXAMPLES, PENGUINS, penguins
from support.hard_rows import hard_rows
from support.random_tables import random_survival, random_table

import glasstree as gt
from glasstree.explain import shapley, strongest_reasons
from glasstree.kernels.layout import as_matrix
from glasstree.kernels.plain import plain_version
from glasstree.kernels.router import branch_of
from glasstree.traverse.routing import routes_of
from glasstree.tree.layout import SHARED

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.DataWarning")

LEARNERS = {
    "CART": gt.CARTClassifier(pruning=None, max_depth=6),
    "surrogates": gt.CARTClassifier(pruning=None, max_depth=5, missing="surrogate", class_weight="balanced"),
    "an event": gt.CARTClassifier(pruning=None, max_depth=4, event=1),
    "ID3": gt.ID3Classifier(max_depth=4),
    "C4.5": gt.C45Classifier(pruning=None),
    "boosting": gt.C50Classifier(trials=3),
    "CHAID": gt.CHAIDClassifier(alpha=1, min_samples_split=10, min_samples_leaf=3),
    "ctree": gt.CTreeRegressor(alpha=0.9, max_depth=4),
    "distilled": gt.DistilledClassifier(n_samples=500, max_leaf_nodes=12, random_state=0),
    "a forest": gt.ForestClassifier(n_estimators=3, max_depth=4, random_state=0),
    "a forest of numbers": gt.ForestRegressor(n_estimators=3, max_depth=4, random_state=0),
    "shared numbers": gt.CARTRegressor(pruning=None, max_depth=5, missing="fractional"),
    "medians": gt.CARTRegressor(pruning=None, max_depth=4, criterion="absolute_error"),
    "a leaf": gt.CARTRegressor(pruning=None, min_samples_leaf=100),
}


def fitted(name, seed):
    estimator = clone(LEARNERS[name])
    X, y, weights = random_table(seed, n_classes=3 if is_classifier(estimator) else 0, n_rows=120)
    return estimator.fit(X, y, sample_weight=weights), X


def figures(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def given_columns(tree, branches, known, node=0):
    """The tree's prediction when only some columns are known."""
    children = list(tree.children(node))
    if not children:
        return tree.values[node]
    weights = tree.nodes["weight"][children]
    if tree.nodes["column"][node] not in known:
        shares = weights / weights.sum() if weights.any() else np.full(len(children), 1 / len(children))
    elif branches[node] == SHARED:
        shares = tree.nodes["share"][children]
    else:
        shares = np.arange(len(children)) == branches[node]
    parts = zip(children, shares, strict=True)
    return sum(share * given_columns(tree, branches, known, child) for child, share in parts if share)


def by_definition(estimator, row):
    """The expected value, and what each column adds to each set of the others, averaged as Shapley defined."""
    model = estimator._fitted_model
    matrix = as_matrix(estimator._encode(row))
    n_columns = row.shape[1]
    subsets = [frozenset(known) for size in range(n_columns + 1) for known in combinations(range(n_columns), size)]
    worth = dict.fromkeys(subsets, 0.0)
    for tree, weight in zip(model.trees, model.combiner.weights, strict=True):
        inner = np.flatnonzero(~tree.is_leaf)
        branches = {
            node: plain_version(branch_of.py_func)(tree.nodes[node], routes_of(tree), matrix, 0) for node in inner
        }
        for known in subsets:
            worth[known] += given_columns(tree, branches, known) * weight / model.combiner.weights.sum()
    values = []
    for column in range(n_columns):
        others = [known for known in subsets if column not in known]
        gains = [(worth[known | {column}] - worth[known]) / comb(n_columns - 1, len(known)) for known in others]
        values.append(sum(gains) / n_columns)
    return worth[frozenset()].squeeze(), np.squeeze(values)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
@pytest.mark.parametrize("name", LEARNERS)
def test_they_are_shapleys_values_and_add_up_to_the_prediction(name, seed):
    model, X = fitted(name, seed)
    rows = hard_rows(model, X, n_rows=60)
    values = model.shap_values(rows)
    assert values.sum(axis=1) + model.expected_value_ == pytest.approx(figures(model, rows), abs=1e-12)
    for row in range(4):
        expected_value, expected = by_definition(model, rows[row : row + 1])
        assert values[row] == pytest.approx(expected, abs=1e-12)
        assert model.expected_value_ == pytest.approx(expected_value, abs=1e-12)


def test_a_row_in_a_branch_without_training_rows():
    X, y = gt.datasets.load("watermelon-2.0", return_X_y=True)
    model = gt.ID3Classifier().fit(X, y)
    rows = X.apply(np.random.default_rng(0).choice, size=300)
    in_empty_leaf = rows[model._tree_model.tree.nodes["weight"][model.apply(rows)] == 0]
    assert model.shap_values(in_empty_leaf)[0] == pytest.approx(by_definition(model, in_empty_leaf[:1])[1], abs=1e-12)


def test_the_shapes_follow_the_predictions():
    X, y, _ = random_table(0, n_classes=3, n_rows=50, n_targets=2)
    y[:, 1] %= 2
    regressor = gt.CARTRegressor(pruning=None).fit(X, y[:, 0])
    assert regressor.shap_values(X).shape == (50, 5)
    assert regressor.expected_value_ == pytest.approx(y[:, 0].mean())
    assert type(regressor.expected_value_) is float

    regressor.fit(X, y)
    assert regressor.shap_values(X).sum(axis=1) + regressor.expected_value_ == pytest.approx(regressor.predict(X))
    classifier = gt.CARTClassifier(pruning=None).fit(X, y)
    by_target = zip(classifier.shap_values(X), classifier.expected_value_, classifier.predict_proba(X), strict=True)
    for values, expected_value, probabilities in by_target:
        assert values.sum(axis=1) + expected_value == pytest.approx(probabilities)
    with pytest.raises(gt.InputError, match="single target"):
        classifier.shap_explanation(X)


def test_risks_and_rates_add_up():
    X, y = random_survival(0)
    survival = gt.SurvivalTree(alpha=0.5).fit(X, y)
    rates = gt.CARTRegressor(max_depth=3, pruning=None).fit(X, y["event"], exposure=y["time"])
    for model in (survival, rates):
        assert model.get_n_leaves() > 2
        assert model.shap_values(X).sum(axis=1) + model.expected_value_ == pytest.approx(model.predict(X))
    assert rates.expected_value_ == pytest.approx(y["event"].sum() / y["time"].sum())


def test_an_amount_set_by_hand_is_what_is_explained():
    X = pd.DataFrame({"a": [0, 0, 1, 1.0], "b": [0, 1, 0, 1.0]})
    draft = gt.CARTRegressor().edit(X, [1.0, 1.0, 3.0, 3.0])
    _, high = draft.split(0, "a", at=0.5)
    draft.decide(high, 9.0)
    assert draft.model.expected_value_ == 5
    assert draft.model.shap_values(X[3:]) == pytest.approx(np.array([[4, 0]]))

    draft = gt.CARTRegressor(missing="fractional").edit(X, [1.0, 1.0, 3.0, 3.0])
    _, high = draft.split(0, "a", at=0.5)
    draft.decide(high, 9.0)
    with pytest.raises(gt.InputError, match="set by hand"):
        draft.model.shap_values(X)


def test_threads_batches_copies_and_the_form_of_the_table_change_nothing(monkeypatch, tmp_path):
    X = np.random.default_rng(0).integers(0, 3, (300, 6)).astype(float)
    model = gt.ForestRegressor(n_estimators=4, random_state=0).fit(X, X[:, 0] * X[:, 1] + X[:, 2])
    expected = model.shap_values(X)
    assert not hasattr(clone(model), "expected_value_")
    model.save(tmp_path / "model.json")
    for copy in (pickle.loads(pickle.dumps(model)), gt.load(tmp_path / "model.json")):
        assert copy.shap_values(X) == pytest.approx(expected, abs=1e-12)
    monkeypatch.setattr(shapley, "_CACHED_NUMBERS", 1)
    model.set_params(n_jobs=3)
    for table in (np.asfortranarray(X), sparse.csr_array(X)):
        assert (model.shap_values(table) == expected).all()
    assert not (model.fit(X, X[:, 3]).shap_values(X) == expected).all()


def test_a_path_of_hundreds_of_columns_stays_exact(monkeypatch):
    """Each column sets one row apart, so the tree is a chain."""
    X = np.eye(400)
    model = gt.CARTRegressor(pruning=None).fit(X, 1.05 ** np.arange(400) / 1.05**400)
    rows = np.vstack([X[:2], X[-2:], np.ones(400)])
    assert model.get_depth() > 200
    assert model.shap_values(rows).sum(axis=1) + model.expected_value_ == pytest.approx(model.predict(rows), abs=1e-11)
    monkeypatch.setattr(shapley, "MAX_NUMBERS_IN_WORK", 10_000)
    with pytest.raises(gt.InputError, match=r"too deep .* 10,000 numbers"):
        model.shap_values(rows)


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (gt.C50Classifier(rules=True), "rule set"),
        (gt.ModelTreeClassifier(max_depth=1, pruning=None), "model tree"),
        (gt.ObliqueClassifier(max_depth=2, pruning=None), "oblique tree"),
    ],
)
def test_other_models_are_refused_with_the_reason(estimator, reason):
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.raises(NotFittedError):
        estimator.shap_values(X)
    model = clone(estimator).fit(X, X.sum(axis=1) > 0)
    with pytest.raises(gt.InputError, match=f"{reason} has no SHAP values"):
        model.shap_values(X)
    assert not hasattr(model, "expected_value_")


# The shap package.


@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(class_weight="balanced", random_state=0),
        RandomForestClassifier(4, random_state=0),
        RandomForestRegressor(4, random_state=0),
        ExtraTreesRegressor(4, random_state=0),
    ],
    ids=lambda learner: type(learner).__name__,
)
@pytest.mark.parametrize("is_recounted", [False, True])
def test_a_converted_model_has_the_packages_values(learner, is_recounted):
    X, y, _ = random_table(0, n_classes=3, n_rows=200, categories=False)
    theirs = clone(learner).fit(X, y)
    explainer = shap.TreeExplainer(theirs)
    if is_recounted:
        pytest.importorskip("sklearn", "1.8", reason="an older scikit-learn miscounts rows with missing values")
    model = gt.from_sklearn(theirs, X, y) if is_recounted else gt.from_sklearn(theirs)
    assert model.shap_values(X) == pytest.approx(explainer.shap_values(X), abs=1e-12)
    assert np.ravel(model.expected_value_) == pytest.approx(explainer.expected_value, abs=1e-12)


@pytest.mark.parametrize("name", ["CART", "an event", "a forest", "a forest of numbers"])
def test_the_package_gives_our_values_for_our_model(name):
    X, y, weights = random_table(1, n_classes=3, n_rows=200, categories=False)
    model = clone(LEARNERS[name]).fit(X, y, sample_weight=weights)
    assert shap.TreeExplainer(model.to_sklearn()).shap_values(X) == pytest.approx(model.shap_values(X), abs=1e-11)


def test_shaps_plots_take_the_explanation():
    X, y = penguins()
    X["seen"] = pd.date_range("2020-01-01", periods=len(X))
    model = gt.CARTClassifier(max_leaf_nodes=5).fit(X, y)
    explanation = model.shap_explanation(X.iloc[:, ::-1], event="Gentoo")
    assert isinstance(explanation, shap.Explanation)
    assert (explanation.values == model.shap_values(X)[:, :, 2]).all()
    assert explanation.base_values[0] == pytest.approx((y == "Gentoo").mean())

    shap.plots.waterfall(explanation[0], show=False)
    labels = " ".join(label.get_text() for label in pyplot.gcf().axes[0].get_yticklabels())
    assert f"{X['island'][0]} = island" in labels
    assert "2020-01-01 = seen" in labels
    for plot in (shap.plots.beeswarm, shap.plots.bar, shap.plots.violin):
        pyplot.close("all")
        plot(explanation, show=False)
    for name in ("island", "sex", "bill_length_mm"):
        assert shap.plots.scatter(explanation[:, name], show=False).get_xlabel() == name
    pyplot.close("all")


def test_the_explanation_is_of_the_event_or_the_second_class():
    X, y = penguins()
    with pytest.raises(gt.InputError, match="Name one with event="):
        gt.CARTClassifier(max_leaf_nodes=3).fit(X, y).shap_explanation(X)
    for model, target, share in [
        (gt.CARTClassifier(max_leaf_nodes=3, event="Chinstrap"), y, (y == "Chinstrap").mean()),
        (gt.CARTClassifier(max_leaf_nodes=3), y == "Adelie", (y == "Adelie").mean()),
        (gt.CARTRegressor(max_leaf_nodes=3), 1.0 * (y == "Gentoo"), (y == "Gentoo").mean()),
    ]:
        assert model.fit(X, target).shap_explanation(X[:2]).base_values == pytest.approx([share] * 2, abs=0.01)
    with pytest.raises(gt.InputError, match="predicts a number"):
        model.shap_explanation(X, event=1.0)


# The contributions of a single tree.


@pytest.mark.parametrize("name", ["CART", "surrogates", "an event", "C4.5", "CHAID", "shared numbers", "a leaf"])
def test_a_trees_contributions_lead_from_the_root_to_the_prediction(name):
    model, X = fitted(name, 1)
    root = model._tree_model.tree.values[0]
    for reason, figure in zip(model.explain(X), figures(model, X), strict=True):
        position = 0 if name in ("shared numbers", "a leaf") else model.event or reason.prediction
        assert root[position] + sum(reason.contributions.values()) == pytest.approx(np.ravel(figure)[position])


def test_each_step_is_credited_to_its_columns():
    X = pd.DataFrame({"age": [0, 0, 1, 1], "income": [0, 1, 0, 1], "unused": 0})
    model = gt.CARTRegressor(pruning=None).fit(X, [6.0, 6.0, 15.0, 13.0])
    assert list(model.explain(X)[3].contributions.items()) == [("age", 4), ("income", -1)]

    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    oblique = gt.ObliqueClassifier(max_depth=1, pruning=None).fit(X, 2 * X["a"] + X["b"] > 0)
    reason = oblique.explain(X[:1])[0]
    change = reason.probabilities[reason.prediction] - oblique.root_.probabilities[reason.prediction]
    assert [reason.contributions[name] for name in X] == pytest.approx(change * oblique.feature_importances_)
    assert min(oblique.feature_importances_) > 0.1


# predict --reasons.


def scored(cli, model, data, *options):
    model.save("model.json")
    return pd.read_csv(io.StringIO(cli("predict", "model.json", data, *options).out))


def check_reasons(table, n_reasons, names, effects, strengths):
    for row in range(0, len(table), 7):
        strongest = sorted(range(len(names)), key=lambda column: -strengths[row, column])[:n_reasons]
        expected = {names[column]: effects[row, column] for column in strongest if strengths[row, column] > 1e-12}
        cells = [table.loc[row, [f"reason_{rank}", f"effect_{rank}"]] for rank in range(1, n_reasons + 1)]
        assert [name for name, _ in cells[: len(expected)]] == list(expected)
        assert [effect for _, effect in cells[: len(expected)]] == pytest.approx(list(expected.values()))
        assert all(pair.isna().all() for pair in cells[len(expected) :])


def test_the_reasons_for_a_refusal_are_the_columns_that_raised_the_risk(cli, monkeypatch):
    monkeypatch.setattr(strongest_reasons, "_NUMBERS_AT_ONCE", 5000)
    loans = gt.read_table(EXAMPLES / "loans.csv")
    X = loans.drop(columns="status")
    model = gt.CARTClassifier(event="bad", max_depth=3, pruning=None).fit(X, loans["status"])
    bad, good = model.shap_values(X).transpose(2, 0, 1)
    table = scored(cli, model, EXAMPLES / "loans.csv", "--reasons", 2)
    assert list(table)[-8:-4] == ["prediction", "probability_bad", "probability_good", "risk_group"]
    assert list(table)[-4:] == ["reason_1", "effect_1", "reason_2", "effect_2"]
    assert 0 < table["reason_1"].isna().mean() < 1
    check_reasons(table, 2, list(X), bad, bad)
    check_reasons(scored(cli, model, EXAMPLES / "loans.csv", "--reasons", 2, "--event", "good"), 2, list(X), good, good)


def test_other_reasons_are_for_the_predicted_class_or_move_a_number_either_way(cli):
    X, y = penguins()
    forest = gt.ForestClassifier(n_estimators=3, random_state=0).fit(X, y)
    effects = forest.shap_values(X)[np.arange(len(X)), :, forest.predict_proba(X).argmax(axis=1)]
    check_reasons(scored(cli, forest, PENGUINS, "--reasons", 8), 8, list(X), effects, effects)

    known = X.dropna(subset="body_mass_g")
    model = gt.CARTRegressor(max_depth=3, pruning=None).fit(known.drop(columns="body_mass_g"), known["body_mass_g"])
    effects = model.shap_values(X)
    table = scored(cli, model, PENGUINS, "--reasons", 3)
    assert (table["effect_1"] < 0).any()
    check_reasons(table, 3, model.feature_names_in_, effects, abs(effects))


def test_reasons_in_other_formats(cli):
    X = pd.DataFrame({"=1+1": [0, 0, 1, 1], "b": 0})
    X.to_csv("rows.csv", index=False)
    model = gt.CARTClassifier(pruning=None, event=1).fit(X, [0, 0, 1, 1])
    assert scored(cli, model, "rows.csv", "--reasons", 1, "--event", 1)["reason_1"][3] == "'=1+1"
    records = json.loads(cli("predict", "model.json", "rows.csv", "--reasons", 1, "--json").out)
    assert [record["reason_1"] for record in records] == [None, None, "=1+1", "=1+1"]
    cli("predict", "model.json", "rows.csv", "--reasons", 2, "-o", "out.parquet")
    table = pd.read_parquet("out.parquet")
    assert table["effect_2"].dtype == float
    assert table["reason_2"].isna().all()


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (gt.C45Classifier(), ["--event", "Adelie"], "Add --reasons"),
        (gt.C45Classifier(), ["--reasons", 1, "--event", "adelie "], "Did you mean 'Adelie'"),
        (gt.C45Classifier(), ["--reasons", 0], "--reasons"),
        (gt.C45Classifier(), ["--reasons", 101], "100"),
        (gt.C50Classifier(rules=True), ["--reasons", 1], "A rule set has no SHAP values"),
    ],
)
def test_reasons_that_cannot_be_given_are_refused_before_the_table_is_read(cli, estimator, options, message):
    clone(estimator).fit(*penguins()).save("model.json")
    assert message in cli("predict", "model.json", "no-such-file.csv", *options, status=2).err
