"""What a model remembers of its fit: the pruning path, and how to drop it."""

import json
import pickle
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from support.random_tables import random_table

import glasstree as gt
from glasstree.pruning import CostComplexity


def merging(alpha, max_depth=3):
    return gt.CARTClassifier(pruning=CostComplexity(alpha, cost="impurity"), max_depth=max_depth, merge_leaves=True)


def test_the_chosen_row_of_the_path_is_the_merged_tree(tmp_path):
    model = merging(0.0).fit(*load_iris(return_X_y=True))
    model.save(tmp_path / "model.json")
    for own in (model, gt.load(tmp_path / "model.json")):
        (chosen,) = own.pruning_path_.query("chosen").itertuples()
        assert chosen.n_leaves == own.get_n_leaves() == 4
        # The leaves hold 50 rows, 47 and 1, 2 and 4, and 1 and 45.
        assert chosen.train_cost == pytest.approx((2 * 47 / 48 + 2 * 8 / 6 + 2 * 45 / 46) / 150)
        pruning = json.loads(re.search(r'id="data">(.*?)</script>', own.to_html())[1])["pruning"]
        assert pruning["stops"][pruning["chosen"]]["size"] == "4 leaves"


@pytest.mark.parametrize("seed", range(6))
def test_each_row_of_the_path_is_the_tree_that_its_alpha_gives(seed, tmp_path):
    X, y, weights = random_table(seed, n_classes=3, n_rows=150)
    model = merging(0.0, 4).fit(X, y, weights)
    model.save(tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json")
    for row in model.pruning_path_.itertuples():
        refitted = merging(row.alpha, 4).fit(X, y, weights)
        assert refitted.get_n_leaves() == row.n_leaves
        assert np.array_equal(model.prune(alpha=row.alpha).apply(X), refitted.apply(X))
        try:
            outcome = loaded.prune(alpha=row.alpha).apply(X).tolist()
        except gt.InputError as error:
            outcome = str(error)
        assert outcome == refitted.apply(X).tolist() or f"Use prune(n_leaves={row.n_leaves})" in outcome


def test_without_history_a_small_tree_has_a_small_pickle_and_file(tmp_path):
    random = np.random.default_rng(0)
    X = random.random((5000, 3))
    y = (X[:, 0] > 0.5) + random.normal(size=5000)
    model = gt.CARTRegressor().fit(X, y)
    small = model.without_history()
    small.save(tmp_path / "model.json")
    assert small.get_n_leaves() == 2
    assert (tmp_path / "model.json").stat().st_size < 2000
    assert len(pickle.dumps(small)) < 5000
    assert not any(target.tobytes() in pickle.dumps(small) for target in y[:50])
    assert any(target.tobytes() in pickle.dumps(model) for target in y[:50])
    assert len(model.pruning_path_) > 1000


@pytest.mark.parametrize(
    "estimator",
    [
        gt.CARTClassifier(missing="surrogate", pruning=CostComplexity(0.01)),
        gt.C45Classifier(),
        gt.C50Classifier(rules=True),
        gt.C50Classifier(trials=2),
        gt.ObliqueClassifier(pruning=CostComplexity(0.01)),
        gt.ForestClassifier(n_estimators=3, missing="surrogate", pruning="pessimistic"),
    ],
    ids=repr,
)
def test_without_history_a_model_predicts_and_shows_the_same(estimator):
    X, y, weights = random_table(3, n_classes=3, n_rows=300)
    model = clone(estimator).fit(X, y, weights)
    small = pickle.loads(pickle.dumps(model.without_history()))
    details = {"surrogates": hasattr(model, "root_")}
    assert np.array_equal(small.predict_proba(X), model.predict_proba(X))
    assert small.to_text(**details) == model.to_text(**details)
    assert str(small.explain(X[:20])) == str(model.explain(X[:20]))
    assert not hasattr(small, "oob_decision_function_")
