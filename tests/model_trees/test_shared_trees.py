"""The pruning, the intervals and the estimate of a model tree share their trees, and no held-out row leaks."""

import numpy as np
import pytest

import glasstree as gt
from glasstree.data.roles import Roles
from glasstree.estimators.fits.scoring import cross_validate
from glasstree.pruning import CostComplexity
from glasstree.validation import sharing

N_ROWS = 500
SMALL = {"max_leaf_nodes": 3, "max_columns": 2}
RANDOM = np.random.default_rng(0)
X = RANDOM.random((N_ROWS, 2))
Y = np.where(X[:, 0] > 0.5, X[:, 1], 0) + RANDOM.normal(scale=0.3, size=N_ROWS)


@pytest.fixture
def grown(monkeypatch):
    """The rows of each tree that is really grown."""
    datasets = []
    grow = sharing.grow_model_tree

    def recording(dataset, params):
        datasets.append(dataset)
        return grow(dataset, params)

    monkeypatch.setattr(sharing, "grow_model_tree", recording)
    return datasets


@pytest.mark.parametrize("roles", [{}, {"groups": np.arange(N_ROWS) // 5}, {"counts": np.arange(N_ROWS) % 3 + 1}])
def test_intervals_and_an_estimate_need_sixteen_trees(grown, roles):
    model = gt.ModelTreeRegressor(interval=0.9, **SMALL)
    prepared = model._prepare(X, Y, None, roles=Roles(**roles))
    model._fit(prepared)
    cross_validate(prepared)
    fifths = sorted(round(5 * dataset.n_cases / prepared.n_rows) for dataset in grown)
    assert fifths == [3] * 10 + [4] * 5 + [5]


def test_each_fold_is_predicted_as_by_a_fit_that_never_had_its_rows():
    predictions = cross_validate(gt.ModelTreeRegressor(**SMALL)._prepare(X, Y, None)).predictions
    for fold in range(5):
        is_held = predictions.folds == fold
        others = predictions.folds[~is_held]
        cv = [(np.flatnonzero(others != inner), np.flatnonzero(others == inner)) for inner in np.unique(others)]
        alone = gt.ModelTreeRegressor(pruning=CostComplexity(cv=cv, standard_errors=0.1), **SMALL)
        alone.fit(X[~is_held], Y[~is_held])
        assert alone.predict(X[is_held]).tolist() == predictions.decisions[is_held].ravel().tolist()


def test_in_time_order_every_tree_is_grown_on_the_earliest_rows(grown):
    gt.ModelTreeRegressor(**SMALL).estimate(X, Y, time_order=np.arange(N_ROWS))
    assert len(grown) > 16
    assert all(np.array_equal(dataset.X, X[: len(dataset)]) for dataset in grown)


def test_other_parameters_get_another_tree():
    prepared = gt.ModelTreeRegressor(**SMALL)._prepare(X, Y, None)
    stump = gt.ModelTreeRegressor(max_leaf_nodes=1)._prepare(X, Y, None)
    trees = sharing.ModelTrees()
    tree, _ = trees.tree(prepared.dataset, prepared.params)
    again, seconds_saved = trees.tree(prepared.dataset, prepared.params)
    assert again is tree
    assert seconds_saved > 0
    assert trees.tree(stump.dataset, stump.params)[0].n_leaves == 1 < tree.n_leaves
