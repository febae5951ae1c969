"""A teacher's quick way of predicting, against the router."""

import numpy as np
import pytest
from support.random_tables import random_table

import glasstree as gt
from glasstree.traverse import streaming
from glasstree.traverse.routing import model_values


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_streaming_gives_exactly_the_routers_values(seed, monkeypatch):
    n_classes = (0, 2, 3)[seed % 3]
    X, y, weights = random_table(seed, n_classes, n_rows=200)
    random = np.random.default_rng(seed)
    codes = random.integers(40, size=200)
    X["many"] = np.where(random.random(200) < 0.1 * (seed % 2), None, [f"c{code}" for code in codes])
    forest = gt.ForestClassifier if n_classes else gt.ForestRegressor
    fitted = forest(n_estimators=4, high_cardinality=10 if seed < 6 else None, oob_score=False)
    fitted.fit(X, np.where(codes % 2, y, y.max()), weights)

    # Shuffled columns bring categories and missing values to nodes that have never seen them.
    rows = random.permuted(np.tile(fitted._encode(X), (3, 1)), axis=0)
    rows[random.random(rows.shape) < 0.1] = np.nan
    given = rows.copy()
    expected = model_values(fitted._fitted_model, rows)
    monkeypatch.delattr(streaming, "model_values")
    monkeypatch.setattr(streaming, "_VALUES_AT_ONCE", 1000)
    np.testing.assert_array_equal(streaming.streamed_values(fitted._fitted_model, rows), expected, strict=True)
    np.testing.assert_array_equal(rows, given)


@pytest.mark.parametrize(
    "estimator",
    [
        gt.ForestClassifier(n_estimators=2, missing="surrogate"),
        gt.ForestClassifier(n_estimators=2, missing="fractional"),
        gt.ForestClassifier(n_estimators=2, max_depth=0),
        gt.ID3Classifier(missing="learned"),
        gt.ObliqueClassifier(pruning=None),
        gt.C50Classifier(rules=True),
    ],
)
def test_other_models_get_the_routers_values_too(estimator):
    X, y, _ = random_table(1, n_rows=200)
    model = estimator.fit(X, y)._fitted_model
    rows = estimator._encode(X)
    np.testing.assert_array_equal(streaming.streamed_values(model, rows), model_values(model, rows))
