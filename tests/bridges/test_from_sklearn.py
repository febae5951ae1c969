"""scikit-learn's trees and forests as ours: the same predictions, true figures, and refusals by name."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from support.conversions import around_thresholds, assert_same, classes_of, needs_own_categories, numbers, people

import glasstree as gt
from glasstree.bridges import float32

FEW = {"n_estimators": 5}
LEARNERS = {
    "gini": tree.DecisionTreeClassifier(),
    "entropy": tree.DecisionTreeClassifier(criterion="entropy", class_weight="balanced", max_depth=5),
    "best first": tree.DecisionTreeClassifier(criterion="log_loss", max_leaf_nodes=20),
    "pruned": tree.DecisionTreeClassifier(ccp_alpha=0.01),
    "one leaf": tree.DecisionTreeClassifier(ccp_alpha=1.0),
    "extra tree": tree.ExtraTreeClassifier(),
    "forest": ensemble.RandomForestClassifier(min_samples_leaf=2, class_weight="balanced_subsample", **FEW),
    "extra trees": ensemble.ExtraTreesClassifier(**FEW),
    "squared": tree.DecisionTreeRegressor(),
    "poisson": tree.DecisionTreeRegressor(criterion="poisson", min_samples_leaf=5),
    "extra regression": tree.ExtraTreeRegressor(max_depth=6),
    "regression forest": ensemble.RandomForestRegressor(max_samples=0.5, **FEW),
    "extra regression trees": ensemble.ExtraTreesRegressor(bootstrap=True, **FEW),
}


def target_for(learner, y):
    return classes_of(y, 3) if hasattr(learner, "predict_proba") else np.exp(y / 3)


def test_the_threshold_is_the_last_float64_that_passes():
    random = np.random.default_rng(0)
    narrow = (random.normal(size=2000) * 10.0 ** random.integers(-44, 38, 2000)).astype(np.float32).astype(float)
    thresholds = np.concatenate([narrow, narrow * (1 + 1e-8), narrow * (1 - 1e-8), [0.0, -0.0, 1.0, 2.0**24, 1e-60]])
    largest = float32.largest_passing(thresholds)
    assert (largest.astype(np.float32) <= thresholds).all()
    assert (np.nextafter(largest, np.inf).astype(np.float32) > thresholds).all()


@pytest.mark.mostly_slow(name=["entropy", "best first", "one leaf", "forest", "poisson", "extra regression"])
@pytest.mark.parametrize("gaps", [0.0, 0.15])
@pytest.mark.parametrize("name", LEARNERS)
def test_predictions_are_the_same_to_the_last_bit(name, gaps):
    X, y = numbers(gaps=gaps)
    learner = LEARNERS[name].set_params(random_state=0)
    learner.fit(X, target_for(learner, y))
    model = gt.from_sklearn(learner)
    others, _ = numbers(seed=1, gaps=0.2)
    rows = np.vstack([X, others, around_thresholds(model, X)])
    assert_same(model, learner, rows)
    assert_same(model, learner, rows.astype(np.float32))
    assert not hasattr(model, "feature_names_in_")
    if not (gaps and name == "poisson"):  # there, scikit-learn 1.6 has splits that raise the impurity
        np.testing.assert_allclose(model.feature_importances_, learner.feature_importances_, atol=1e-9)
    assert_same(gt.from_sklearn(learner, others, target_for(learner, y)), learner, rows)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_kept_figures_are_those_that_counting_gives(criterion, is_weighted):
    X, y = numbers()
    learner_class = tree.DecisionTreeClassifier if criterion in ("gini", "entropy") else tree.DecisionTreeRegressor
    learner = learner_class(criterion=criterion, max_depth=4)
    y = target_for(learner, y)
    weights = np.random.default_rng(0).integers(0, 4, len(y)) * 0.7 if is_weighted else None
    learner.fit(X, y, weights)
    kept = gt.from_sklearn(learner)._model
    counted = gt.from_sklearn(learner, X, y, sample_weight=weights)._model
    for name in ("rows", "weight", "loss", "share"):
        np.testing.assert_allclose(kept.tree.nodes[name], counted.tree.nodes[name], atol=1e-9)
    np.testing.assert_allclose(kept.tree.counts, counted.tree.counts, atol=1e-9)
    assert kept.weighting == counted.weighting
    assert kept.weighting.by_row == is_weighted
    if kept.task.has_probabilities:  # under sample weights, rows by class are known only in pure leaves
        is_known = ~np.isnan(kept.row_counts)
        assert is_known.all() != is_weighted
        assert (kept.row_counts == counted.row_counts)[is_known].all()


@pytest.mark.parametrize("class_weight", ["balanced", {"yes": 7.5}])
def test_rows_by_class_are_recovered_from_class_weights(class_weight):
    X, y = numbers()
    y = np.where(y > 1.5, "yes", "no")
    model = gt.from_sklearn(tree.DecisionTreeClassifier(class_weight=class_weight, max_depth=3).fit(X, y))
    assert model._model.row_counts[0].tolist() == [(y == "no").sum(), (y == "yes").sum()]
    assert model.class_weight == class_weight


def test_forgetting_the_weights_gives_a_warning():
    X, y = numbers()
    learner = tree.DecisionTreeRegressor(max_depth=2).fit(X, y, 1 + np.arange(len(y)) % 3)
    with pytest.warns(gt.DataWarning, match="fitted with sample_weight"):
        assert "can differ from a leaf's own rows" in gt.from_sklearn(learner, X, y).to_text()


def test_a_forest_keeps_its_bootstrap_counts_until_it_is_given_other_rows():
    X, y = numbers()
    forest = ensemble.RandomForestRegressor(30, max_depth=3, oob_score=True, random_state=0).fit(X, y)
    model = gt.from_sklearn(forest)
    root = model.estimators_[0]._model.tree.nodes[0]
    assert (root["rows"], root["weight"]) == (len(set(forest.estimators_samples_[0])), len(X))
    assert not model._model.weighting.is_used
    assert model.oob_score_ == forest.oob_score_
    assert gt.from_sklearn(forest, X, y).estimators_[0].root_.rows == root["rows"]
    assert gt.from_sklearn(forest, *numbers(seed=1)).estimators_[0].root_.rows == len(X)
    assert gt.from_sklearn(forest.fit(X, y, 1 + np.arange(len(y)) % 3))._model.weighting.by_row


def test_monotonic_constraints_need_rows_where_they_hide_the_counts():
    X, y = numbers()
    labels = classes_of(y)
    learner = tree.DecisionTreeClassifier(monotonic_cst=[1, 0, 0, 0], random_state=0).fit(X, labels)
    with pytest.raises(gt.InputError, match=r"monotonic_cst.*Pass X and y"):
        gt.from_sklearn(learner)
    model = gt.from_sklearn(learner, X, labels)
    assert_same(model, learner, numbers(seed=1)[0])
    assert (model._model.tree.counts % 1 == 0).all()
    assert model.monotonic_cst == [1, 0, 0, 0]

    forest = ensemble.RandomForestRegressor(2, monotonic_cst=[1, 0, 0, 0]).fit(X, y)
    assert "can differ from a leaf's own rows" in gt.from_sklearn(forest, X).estimators_[0].to_text()
    for other in tree.DecisionTreeRegressor(), tree.DecisionTreeClassifier(max_depth=1):
        other.set_params(monotonic_cst=[1, 0, 0, 0]).fit(X, y > 0)
        assert_same(gt.from_sklearn(other), other, X)
        assert "monotonic constraints" in gt.from_sklearn(other).to_text()


@pytest.mark.parametrize("name", ["gini", "forest", "squared", "regression forest"])
def test_several_targets(name):
    X, y = numbers()
    learner = LEARNERS[name]
    Y = pd.DataFrame({"first": target_for(learner, y), "second": target_for(learner, X[:, 0])})
    Y.loc[Y["second"] == "maybe", "second"] = Y["second"][0]
    learner.fit(X, Y.to_numpy(Y["first"].to_numpy().dtype if name in ("squared", "regression forest") else str))
    assert_same(gt.from_sklearn(learner), learner, X)
    assert "second" in gt.from_sklearn(learner, X, Y).to_sql()


@pytest.mark.parametrize("labels", [[True, False], [7, -2], [2.0, 1.0], ["é", "Z"], [2**40, 0], ["only", "only"]])
def test_labels_keep_their_types_and_the_first_wins_a_tie(labels):
    learner = tree.DecisionTreeClassifier().fit([[0], [0], [1], [2]], labels * 2)
    predictions = gt.from_sklearn(learner).predict([[0], [1], [2]]).tolist()
    assert predictions == [min(labels), *labels]
    assert {type(label) for label in predictions} == {type(labels[0])}


def test_the_last_digit_decides_a_class_as_it_does_in_scikit_learn():
    learner = tree.DecisionTreeClassifier().fit([[0]] * 3, ["a", "b", "b"], [0.3, 0.1, 0.2])
    assert gt.from_sklearn(learner).predict([[0]]) == learner.predict([[0]]) == "b"


def test_a_split_of_known_against_missing():
    X = pd.DataFrame({"age": [1.0, 2.0, 3.0, np.nan, np.nan]})
    model = gt.from_sklearn(tree.DecisionTreeClassifier().fit(X, list("aaabb")))
    assert [branch.condition for branch in model.root_.children] == ["age is known", "age is missing"]


def test_sparse_rows():
    X = sparse.random(2000, 300, density=0.02, format="csr", random_state=0)
    y = X[:, :40].sum(axis=1).A1 > 0.3
    learner = tree.DecisionTreeClassifier(random_state=0).fit(X, y)
    model = gt.from_sklearn(learner, X, y)
    assert_same(model, learner, X)
    assert model.root_.rows == 2000


def test_a_tree_deeper_than_the_limit_of_recursion():
    X = np.arange(1500.0)[:, None]
    learner = tree.DecisionTreeClassifier().fit(X, np.arange(1500) % 2)
    model = gt.from_sklearn(learner)
    assert model.get_depth() == learner.get_depth() > 1000
    assert_same(model, learner, X)
    assert_same(model, model.to_sklearn(), X)


def test_a_search_gives_its_best_estimator():
    X, y = numbers()
    search = GridSearchCV(tree.DecisionTreeRegressor(), {"max_depth": [1, 2]}, cv=2).fit(X, y)
    assert gt.from_sklearn(search, X).max_depth == search.best_params_["max_depth"]
    with pytest.raises(gt.InputError, match="refit=True"):
        gt.from_sklearn(search.set_params(refit=False).fit(X, y))


def test_the_parameters_grow_the_same_tree():
    X, y = numbers()
    learner = tree.DecisionTreeRegressor(max_depth=5, min_samples_leaf=0.02, ccp_alpha=0.03).fit(X, y)
    np.testing.assert_allclose(gt.from_sklearn(learner).fit(X, y).predict(X), learner.predict(X))


@needs_own_categories
@pytest.mark.parametrize("name", ["squared", "extra tree", "regression forest", "extra trees"])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # a forest of 1.10.0 says so as it fits
def test_categorical_splits(name):
    X, y = people()
    X["shop"] = np.random.default_rng(0).integers(0, 300 if "extra" in name else 200, len(X))
    template = LEARNERS[name]
    learner = type(template)(**template.get_params() | {"categorical_features": ["city", "size", "plan", "shop"]})
    learner.fit(X, target_for(learner, y))
    model = gt.from_sklearn(learner)
    others = people(seed=1)[0].assign(shop=np.arange(400)).replace({"Lima": "Bern"})
    assert_same(model, learner, pd.concat([X, others]))
    assert model.categorical_features == ["plan", "shop"]
    if hasattr(learner, "estimators_"):
        with pytest.raises(gt.InputError, match="Convert the forest"):
            gt.from_sklearn(learner.estimators_[0])


class Cautious(tree.DecisionTreeClassifier):
    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.1


class Renamed(tree.DecisionTreeClassifier):
    pass


@pytest.mark.parametrize(
    "learner",
    [
        ensemble.GradientBoostingClassifier(n_estimators=2),
        ensemble.BaggingClassifier(n_estimators=2),
        LogisticRegression(),
        gt.CARTClassifier(pruning=None),
        Cautious(),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_other_models_are_refused_by_name(learner):
    with pytest.raises(gt.InputError, match=f"^{type(learner).__name__} cannot be converted"):
        gt.from_sklearn(learner.fit([[0.0], [0.5], [1.5], [2.0]], [0, 0, 1, 1]))


def test_mistakes():
    X, y = numbers()
    assert gt.from_sklearn(Renamed().fit(X, y > 0), X)
    learner = tree.DecisionTreeRegressor(max_depth=2).fit(X, y)
    for arguments, message in [
        ((tree.DecisionTreeRegressor(),), "DecisionTreeRegressor is not fitted"),
        ((ensemble.RandomForestRegressor(),), "RandomForestRegressor is not fitted"),
        (("model.pkl",), "takes the model and not its file"),
        ((learner, None, y), "both X and y"),
        ((learner, X[:, :2]), "X has 2 features"),
        ((learner, X, y[:5]), "inconsistent numbers"),
        ((learner, X, X), "has 1 target"),
    ]:
        with pytest.raises(gt.InputError, match=message):
            gt.from_sklearn(*arguments)


def test_the_rows_are_really_compared():
    X, y = numbers()
    learner = tree.DecisionTreeRegressor(max_depth=2).fit(X, y)
    learner.predict = lambda rows: np.zeros(len(rows))
    with pytest.raises(RuntimeError, match="Checked in scikit-learn: 300 of 300 rows differ"):
        gt.from_sklearn(learner, X)
