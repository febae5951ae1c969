"""Tables for converting to and from scikit-learn, and what it means for two models to be the same."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier

needs_own_categories = pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(),
    reason=f"scikit-learn {sklearn.__version__} has no categorical splits, which came in 1.10",
)


def numbers(n_rows=300, seed=0, gaps=0.0):
    """Columns of several scales, and a number that depends on them."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(3 * X[:, 3]) + random.normal(size=n_rows)
    X = np.column_stack([X[:, 0], (10 * X[:, 1]).round(), X[:, 2].round(1), 1e4 * X[:, 3]])
    is_missing = random.random(X.shape) < gaps
    return np.where(is_missing, np.nan, X), y + 2 * is_missing[:, 0]


def people(n_rows=400, seed=0, gaps=0.1):
    """A table with text, codes and numbers, and a number that depends on them all."""
    random = np.random.default_rng(seed)
    city = random.choice(6, n_rows, p=[0.35, 0.25, 0.2, 0.14, 0.03, 0.03])
    X = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows).astype(float),
            "city": np.array(["Oslo", "Lima", "北京", "a,b", "{x}", "None"])[city],
            "income": random.lognormal(10, 0.5, n_rows).round(2),
            "size": random.choice(["small", "medium", "large"], n_rows),
            "plan": random.choice([30, 10, 20], n_rows),
        }
    )
    y = X["age"] / 20 + city % 3 + np.log(X["income"]) + (X["size"] == "medium") + (X["plan"] == 20) - 14
    X = X.mask((random.random(X.shape) < gaps) & np.array([True, True, True, False, False]))
    return X, (y + X["city"].isna() - X["age"].isna() + random.normal(size=n_rows) / 2).rename("spend")


def classes_of(y, n_classes=2):
    edges = np.quantile(y, np.linspace(0, 1, n_classes + 1)[1:-1])
    return np.array(["no", "yes", "maybe"])[np.searchsorted(edges, y)]


def around_thresholds(model, X, most=400):
    """Each is a row that reaches a threshold, with its value on it or on the next float64 to either side."""
    rows = []
    X = pd.DataFrame(X)
    for member in getattr(model, "estimators_", [model])[:3]:
        tree = member._tree_model.tree
        reached = member.decision_path(X).tocsc()
        for node in np.flatnonzero((tree.nodes["kind"] == 1) & np.isfinite(tree.nodes["threshold"]))[:most]:
            column, threshold = tree.nodes[node][["column", "threshold"]].item()
            name = model.feature_names_in_[column] if hasattr(model, "feature_names_in_") else column
            for row in reached[:, node].indices[:1]:
                rows += [(row, name, np.nextafter(threshold, side)) for side in (-np.inf, threshold, np.inf)]
    placed = X.iloc[[row for row, _, _ in rows]].reset_index(drop=True)
    for name in {name for _, name, _ in rows}:
        placed[name] = placed[name].astype(float).mask([own == name for _, own, _ in rows], [v for _, _, v in rows])
    return placed


def assert_same(ours, theirs, X, tolerance=0.0):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*categor")
        if is_classifier(ours):
            assert ours.predict(X).tolist() == theirs.predict(X).tolist()
            pair = [model.predict_proba(X) for model in (ours, theirs)]
            pair = [np.hstack(found) if isinstance(found, list) else found for found in pair]
        else:
            pair = [ours.predict(X), theirs.predict(X)]
    np.testing.assert_allclose(*pair, rtol=0, atol=tolerance)
