"""Our models as scikit-learn's, held to `predict` and handed to the tools that read its trees."""

import itertools
import pickle
import shutil
import subprocess
import sys
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn import tree as sklearn_tree
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import Pipeline
from support.conversions import around_thresholds, assert_same, classes_of, numbers, people
from support.examples import penguins, textbook
from support.hard_rows import blanked
from support.random_edits import KINDS, opened, random_edit, random_rows

import glasstree as gt
from glasstree.bridges.writing import binary, encoding

ROUNDING = 1e-12
MODELS = {
    "cart": gt.CARTClassifier(pruning=None),
    "regression": gt.CARTRegressor(pruning=None, criterion="absolute_error", max_depth=5),
    "one against the rest": gt.CARTRegressor(pruning=None, categorical_split="one_vs_rest", max_depth=5),
    "event": gt.CARTClassifier(event="yes", class_weight="balanced", pruning=None),
    "surrogates": gt.CARTRegressor(missing="surrogate", pruning=None, max_depth=3),
    "id3": gt.ID3Classifier(max_depth=3, class_priority=["yes", "no", "maybe"]),
    "c4.5": gt.C45Classifier(max_depth=4),
    "c5.0": gt.C50Classifier(max_depth=4),
    "ctree": gt.CTreeClassifier(),
    "chaid": gt.CHAIDClassifier(min_samples_split=20, min_samples_leaf=10),
    "chaid regression": gt.CHAIDRegressor(min_samples_split=20, min_samples_leaf=10),
    "forest": gt.ForestClassifier(n_estimators=6, min_samples_leaf=2),
    "forest with a priority": gt.ForestClassifier(n_estimators=4, class_priority=["yes", "no", "maybe"]),
    "regression forest": gt.ForestRegressor(n_estimators=3, max_depth=4, missing="fractional"),
    "distilled": gt.DistilledRegressor(teacher=gt.ForestRegressor(n_estimators=3), max_leaf_nodes=8),
}


def fitted(name, X, y):
    model = clone(MODELS[name]).set_params(unseen="ignore")
    return model.fit(X, classes_of(y, 3) if is_classifier(model) else y)


def assert_sound(learner, n_rows):
    """What the tools rely on: each node is the sum of its children, and no split raises the impurity."""
    tree = learner.tree_
    inner = np.flatnonzero(tree.children_left >= 0)
    left, right = tree.children_left[inner], tree.children_right[inner]
    assert sorted([0, *left, *right]) == list(range(tree.node_count))
    assert tree.max_depth == tree.compute_node_depths().max() - 1
    assert tree.n_node_samples[0] == n_rows
    assert (tree.weighted_n_node_samples > 0).all()
    for figure in tree.n_node_samples, tree.weighted_n_node_samples:
        np.testing.assert_allclose(figure[inner], figure[left] + figure[right])
    loss = tree.impurity * tree.weighted_n_node_samples
    assert (loss[inner] >= loss[left] + loss[right] - 1e-9).all()


@pytest.mark.mostly_slow(name=["cart", "surrogates", "id3", "chaid", "forest"])
@pytest.mark.parametrize("gaps", [0.0, 0.1])
@pytest.mark.parametrize("name", MODELS)
def test_missing_values_and_new_categories_go_our_way(name, gaps):
    X, y = people(gaps=gaps)
    X = X.astype({"plan": "category", "size": pd.CategoricalDtype(["small", "medium", "large"], ordered=True)})
    model = fitted(name, X, y)
    pipeline = model.to_sklearn()
    others = people(1500, seed=1, gaps=0)[0].astype({"plan": float})
    others.loc[::9, ["city", "size", "plan"]] = ["Bern", "huge", 40]
    others = others.mask(np.random.default_rng(0).random(others.shape) < 0.25)
    for rows in X, others:
        assert_same(model, pipeline, rows, ROUNDING)
    if hasattr(model, "root_"):
        assert_sound(pipeline[-1], len(X))
    assert_same(gt.from_sklearn(pipeline), pipeline, others)


def test_a_single_leaf_of_a_table_without_numbers():
    model = gt.CARTClassifier(max_depth=0, pruning=None).fit([["a"], ["b"], ["b"]], ["no", "yes", "yes"])
    assert model.to_sklearn(check=[["a"], [None]]).predict([["a"]]) == "yes"


def test_every_row_of_a_textbook_tree():
    X, y = textbook("play-tennis")
    model = gt.ID3Classifier(unseen="ignore").fit(X, y)
    rows = pd.DataFrame(itertools.product(*[[*X[name].unique(), None, "new"] for name in X]), columns=X.columns)
    assert_same(model, model.to_sklearn(), rows, ROUNDING)


@pytest.mark.parametrize("learner", [sklearn_tree.DecisionTreeRegressor, RandomForestRegressor])
def test_a_round_trip_keeps_the_nodes(learner):
    X, y = numbers(gaps=0.1)
    original = learner(max_depth=4, random_state=0).fit(X, y)
    model = gt.from_sklearn(original)
    again = model.to_sklearn()
    assert type(again) is learner
    assert not gt.from_sklearn(again)._model.weighting.is_used
    assert_same(original, again, np.vstack([X, around_thresholds(model, X)]))
    np.testing.assert_allclose(again.feature_importances_, original.feature_importances_)


@pytest.mark.parametrize("name", ["cart", "regression", "forest", "c4.5"])
def test_numbers_give_a_bare_estimator(name):
    X, y = numbers()
    X = pd.DataFrame(X.round(3), columns=list("abcd")).assign(d=X[:, 3].round())
    model = fitted(name, X, y)
    learner = model.to_sklearn()
    assert type(learner).__module__.startswith(("sklearn.tree", "sklearn.ensemble"))
    assert learner.feature_names_in_.tolist() == list("abcd")
    on_thresholds = around_thresholds(model, X)[1::3]
    for rows in X, on_thresholds, pd.concat([X, on_thresholds]).astype(np.float32):
        assert_same(model, learner, rows, ROUNDING)
    np.testing.assert_allclose(learner.feature_importances_, model.feature_importances_, atol=1e-9)
    if name == "cart":
        assert learner.apply(X).tolist() == model.apply(X).tolist()
        assert (learner.get_depth(), learner.get_n_leaves()) == (model.get_depth(), model.get_n_leaves())


@pytest.mark.parametrize(
    "values",
    [
        1_700_000_000 + np.arange(8),
        1 + np.arange(8) * 1e-10,
        np.arange(8) * 1e-60,
        np.arange(8) * 1e60,
        pd.date_range("2024-01-01", periods=8),
        pd.date_range("2024-01-01 00:00:01", periods=8, freq="us"),
        pd.date_range("2024-01-01", periods=8, freq="s", tz="Asia/Tokyo"),
        pd.date_range("2024-01-01", periods=8).date,
        pd.to_timedelta(10**9 + np.arange(8), unit="us"),
    ],
    ids=["whole", "close", "tiny", "huge", "dates", "moments", "zoned", "date objects", "durations"],
)
def test_an_exact_step_is_put_in_front_where_float32_would_fail(values):
    X = pd.DataFrame({"when": values, "other": 0.0})
    X = X.reindex(range(9))
    y = np.arange(9.0) % 4
    pipeline = gt.CARTRegressor(pruning=None).fit(X, y).to_sklearn()
    assert isinstance(pipeline, Pipeline)
    assert pipeline.predict(X).tolist() == y.tolist()


def test_the_rows_of_check_are_made_exact():
    X = np.array([[0.3], [0.30000000001]])
    model = gt.CARTClassifier(pruning=None).fit(X, ["low", "high"])
    assert model.to_sklearn().predict(X).tolist() == ["low", "low"]
    assert model.to_sklearn(check=X).predict(X).tolist() == ["low", "high"]
    assert not isinstance(model.to_sklearn(check=[[0.2], [0.4]]), Pipeline)


def test_narrow_floats_on_a_threshold_stay_there_behind_the_exact_step():
    model = gt.CARTRegressor(pruning=None, threshold="observed").fit([[0.6], [0.7], [1e60], [2e60]], [1, 2, 3, 4])
    rows = np.array([[0.6], [0.7], [0.6000001]], np.float32)
    assert model.to_sklearn(check=rows).predict(rows).tolist() == [1, 2, 2]


def test_check_finds_categories_that_are_spelt_otherwise():
    model = gt.CARTRegressor(pruning=None, categorical_features=[0]).fit([[1], [2], [2]], [1.0, 2.0, 2.0])
    with pytest.raises(RuntimeError, match="Checked in scikit-learn: 1 of 2 rows differ"):
        model.to_sklearn(check=[["1"], ["2"]])


def test_any_kind_of_category_and_of_table():
    X, y = people(gaps=0)
    X = pd.DataFrame({"band": pd.cut(X["age"], 5), "rich": X["income"] > 2e4, "city": X["city"], "plan": X["plan"]})
    X["mixed"] = X["city"].astype(object).replace({"Oslo": 1}).sample(frac=1, random_state=0).to_numpy()
    X["day"] = pd.Categorical(pd.Timestamp("2024-01-01") + pd.to_timedelta(X.index % 4, unit="D"))
    X = X.astype({"city": "string", "plan": "Int64"})
    X.loc[::7, ["band", "city", "plan"]] = None
    for table in X, X.astype(object).where(X.notna(), None).to_numpy():
        model = gt.CARTRegressor(pruning=None).fit(table, y)
        pipeline = model.to_sklearn()
        for rows in table, table[:1]:
            assert_same(model, pipeline, rows)
    model = gt.CARTRegressor(pruning=None).fit(X, y)
    assert_same(model, model.to_sklearn(), X[:1].assign(city=np.nan, rich=np.nan, note="more"))


def test_numbered_columns_and_categories_of_float32():
    X = pd.DataFrame(np.float32([[0.1, 1], [0.2, 1], [0.3, 1], [0.3, 2]]))
    for categorical in [0], None:
        model = gt.CARTRegressor(pruning=None, categorical_features=categorical).fit(X, [1, 2, 3, 4])
        assert model.to_sklearn().predict(X).tolist() == [1, 2, 3, 4]


def test_several_targets_keep_their_labels():
    X, y = numbers()
    Y = pd.DataFrame({"word": classes_of(y, 3), "flag": y > 1})
    for model in gt.CARTClassifier(pruning=None), gt.ForestClassifier(n_estimators=4):
        assert_same(model.fit(X, Y), model.to_sklearn(), X, ROUNDING)
    model = gt.CARTRegressor(pruning=None).fit(X, X[:, :2])
    assert_same(model, model.to_sklearn(), X)


def test_rates_risks_and_amounts_set_by_hand():
    X, y = people()
    counts = np.exp(y).round()
    rates = gt.CARTRegressor(pruning=None, max_depth=3).fit(X, counts, exposure=1 + X.index % 3)
    risks = gt.SurvivalTree(max_depth=2).fit(X, pd.DataFrame({"time": np.exp(-y), "event": X.index % 4 > 0}))
    draft = gt.CARTRegressor().edit(X, y)
    young, middle, _ = draft.split(0, "age", at=[30, 50])
    draft.decide(young, 99.0)
    draft.decide(middle, "refer")
    for model in rates, risks, draft.model:
        assert_same(model, model.to_sklearn(), X, ROUNDING)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (gt.C50Classifier(rules=True), "no rule sets"),
        (gt.C50Classifier(trials=2), "trials=1"),
        (gt.ModelTreeClassifier(max_depth=1), "no formulas"),
        (gt.ObliqueClassifier(max_depth=2, pruning=None), "sum of columns"),
        (gt.CARTClassifier(costs={("yes", "no"): 9}, max_depth=2, pruning=None), "class_weight in the place of costs"),
        (gt.ForestClassifier(costs={("yes", "no"): 9}, n_estimators=2), "class_weight in the place of costs"),
    ],
)
def test_refusals(model, message):
    X, y = numbers()
    with pytest.raises(gt.InputError, match=message):
        model.fit(X, classes_of(y)).to_sklearn()


def test_a_class_set_by_hand_against_the_probabilities_is_refused():
    draft = gt.CARTClassifier().edit([[0], [0], [1]], ["a", "b", "b"])
    tied, pure = draft.split(0)
    draft.decide(tied, "b")
    assert draft.model.to_sklearn().predict([[0]]) == "b"
    draft.decide(pure, "a")
    with pytest.raises(gt.InputError, match="decisions by hand"):
        draft.model.to_sklearn()


def test_limits(monkeypatch):
    X, y = people()
    monkeypatch.setattr(binary, "MAX_ADDED_NODES", 10)
    monkeypatch.setattr(encoding, "MAX_GROUPS", 2)
    with pytest.raises(gt.InputError, match=r'more than 10 further nodes\. Fit it with missing="learned"'):
        fitted("c4.5", X, y).to_sklearn()
    with pytest.raises(gt.InputError, match="The limit is 2"):
        fitted("cart", X, y).to_sklearn()
    fitted("one against the rest", X, y).to_sklearn()


def test_scikit_learn_shows_it():
    X, y = penguins()
    model = gt.CARTClassifier(pruning=None, max_depth=3).fit(X, y)
    learner = model.to_sklearn()[-1]
    assert "island in {Biscoe, Torgersen} <= 0.5" in sklearn_tree.export_text(
        learner, feature_names=learner.feature_names_in_
    )
    assert f"samples = {len(X)}" in sklearn_tree.plot_tree(learner)[0].get_text()
    pyplot.close("all")


@pytest.mark.slow
def test_it_unpickles_without_glasstree():
    X, y = people()
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(y.round(1) * 10, unit="D")
    model = fitted("cart", X, y)
    program = (
        "import pickle, sys; sys.modules['glasstree'] = None; model, X = pickle.load(sys.stdin.buffer);"
        "print(*model.predict(X))"
    )
    content = pickle.dumps((model.to_sklearn(), X))
    printed = subprocess.run([sys.executable, "-c", program], input=content, capture_output=True, check=True).stdout
    assert printed.decode().split() == model.predict(X).tolist()


@pytest.mark.mostly_slow(name=["id3"])
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["cart", "id3", "surrogates", "chaid regression", "forest", "distilled"])
def test_shap_values_add_up_to_the_prediction(name):
    import shap

    X, y = people()
    model = fitted(name, X, y)
    pipeline = model.to_sklearn()
    explanation = shap.TreeExplainer(pipeline[-1])(pipeline[:-1].transform(X[:60]))
    expected = model.predict_proba(X[:60]) if is_classifier(model) else model.predict(X[:60])
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("dot"), reason="dtreeviz needs Graphviz")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", [gt.CARTClassifier, gt.C45Classifier])
def test_dtreeviz_draws_it(learner):
    import dtreeviz

    X, y = penguins()
    model = learner(max_depth=2).fit(X, y)
    X = X.dropna()
    pipeline = model.to_sklearn()
    features = pipeline[:-1].transform(X)
    codes = np.searchsorted(model.classes_, y[X.index])
    pipeline[-1].classes_ = np.arange(3)  # dtreeviz takes only numbered classes
    drawing = dtreeviz.model(pipeline[-1], features, codes, features.columns.tolist(), class_names=list(model.classes_))
    assert drawing.view().dot.count("->") >= model.get_n_leaves()
    assert "<svg" in drawing.view().svg()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_randomly_edited_trees(kind, seed):
    draft, rows = opened(kind, seed)
    random = np.random.default_rng(seed)
    others = blanked(random_rows(seed + 9, 2, n_rows=1000).X, seed)
    with warnings.catch_warnings(action="ignore", category=gt.GlasstreeWarning):
        for _ in range(12):
            with suppress(gt.InputError):
                random_edit(draft, rows, random)
            model = draft.model
            if model._model.overrides or model._model.task.costs is not None or model._model.has_formulas:
                break
            try:
                pipeline = model.to_sklearn()
            except gt.InputError as error:
                assert "further nodes" in str(error) or "sum of columns" in str(error)  # noqa: PT017
                break
            assert_same(model, pipeline, others, ROUNDING)
            assert pipeline[-1].tree_.n_node_samples[0] == round(model.root_.rows)
