"""Pruning paths with ties, rare classes, and very deep trees."""

import pickle

import numpy as np
import pytest

import glasstree as gt
from glasstree.pruning import CostComplexity


@pytest.mark.parametrize("cost", ["error", "impurity"])
def test_a_split_that_saves_nothing_has_no_negative_alpha(cost):
    X, y = [[0]] * 5 + [[1]] * 10, list("AABBB" + "AAAABBBBBB")
    path = gt.CARTClassifier(pruning=CostComplexity(alpha=0, cost=cost)).fit(X, y).pruning_path_
    assert path[["alpha", "n_leaves"]].to_numpy().tolist() == [[0, 1]]


def test_tied_links_are_cut_together():
    X, y = [[row // 10, row % 10 == 0] for row in range(20)], list("baaaaaaaaa" + "abbbbbbbbb")
    path = gt.CARTClassifier(pruning=None).fit(X, y).pruning_path_
    assert path["n_leaves"].tolist() == [4, 2, 1]
    assert path["alpha"].tolist() == pytest.approx([0, 0.05, 0.4])


def test_a_rare_class_that_prunes_to_the_root_is_explained():
    random = np.random.default_rng(0)
    X = random.integers(0, 5, (2000, 1))
    y = random.random(2000) < np.where(X[:, 0] == 4, 0.2, 0.01)
    text = gt.CARTClassifier().fit(X, y).to_text()
    assert all(advice in text for advice in ("1 leaf", 'pruning__cost to "impurity"', "costs", "class_weight"))
    for remedy in (
        {"pruning__cost": "impurity"},
        {"costs": {(True, False): 10}},
        {"class_weight": "balanced"},
    ):
        assert gt.CARTClassifier().set_params(**remedy).fit(X, y).root_.threshold == 3.5


def test_a_tree_five_thousand_levels_deep(tmp_path):
    X, y = np.arange(5000)[:, None], np.arange(5000) % 2
    model = gt.CARTClassifier(pruning=None).fit(X, y)
    assert (model.get_depth(), model.get_n_leaves()) == (4999, 5000)
    assert len(model.to_text()) < 3_000_000
    model.save(tmp_path / "model.json")
    for copy in (gt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict(X) == y).all()
    assert model.prune(n_leaves=20).get_n_leaves() <= 20
    assert model.pruning_path_["n_leaves"].iloc[-1] == 1
