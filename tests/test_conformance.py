"""Agreement with J48 and rpart on the reference tables. Run with -s to see the figures."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score
from support.examples import REFERENCE_CLASSIFICATION, REFERENCE_REGRESSION, REFERENCE_TABLES, reference_table
from support.notation import leaves

import glasstree as gt


def out_of_fold(reference, name, model, finish=lambda model: model):
    """The true values, the predictions for the reference's folds, and the mean number of leaves."""
    X, y = reference_table(reference, name)
    predictions, sizes = np.empty(len(y), float if name in REFERENCE_REGRESSION else object), []
    for fold in range(10):
        held = np.arange(len(y)) % 10 == fold
        fitted = finish(clone(model).fit(X[~held], y[~held]))
        predictions[held] = fitted.predict(X[held])
        sizes.append(fitted.get_n_leaves())
    return y.to_numpy(), predictions, np.mean(sizes)


def agreement(reference, name, program, predictions):
    theirs = pd.read_csv(reference / name / "predictions.csv", keep_default_na=False)[program].to_numpy()
    return np.mean(
        np.isclose(predictions, theirs, rtol=1e-5) if name in REFERENCE_REGRESSION else predictions == theirs
    )


def published(reference, name, program):
    return json.loads((reference / name / "scores.json").read_text())[program]


@pytest.mark.parametrize(("program", "pruning"), [("j48", "auto"), ("j48_unpruned", None)])
def test_c45_agrees_with_j48(reference, program, pruning):
    shares, sizes = [], []
    for name in REFERENCE_CLASSIFICATION:
        _, predictions, n_leaves = out_of_fold(reference, name, gt.C45Classifier(pruning=pruning))
        shares.append(agreement(reference, name, program, predictions))
        sizes.append(n_leaves / published(reference, name, program)["leaves"])
    print(f"{program}: {np.mean(shares):.2%} agree; leaves {min(sizes):.3f} to {max(sizes):.3f} of theirs")
    assert np.mean(shares) >= 0.995
    assert sizes == pytest.approx(np.ones(len(sizes)), abs=0.02)


@pytest.mark.parametrize(
    ("kind", "names"), [(gt.CARTClassifier, REFERENCE_CLASSIFICATION), (gt.CARTRegressor, REFERENCE_REGRESSION)]
)
def test_cart_agrees_with_rpart(reference, kind, names):
    def at_cp(model):
        return model.prune(alpha=0.01 * model.pruning_path_["train_cost"].iloc[-1])

    model = kind(missing="surrogate", min_samples_split=20, min_samples_leaf=7, pruning=None)
    shares = [agreement(reference, name, "rpart", out_of_fold(reference, name, model, at_cp)[1]) for name in names]
    print(f"rpart, {kind.__name__}: {np.mean(shares):.2%} agree")
    assert np.mean(shares) >= 0.993


@pytest.mark.parametrize(
    ("kind", "names", "score", "margin"),
    [
        (gt.CARTClassifier, REFERENCE_CLASSIFICATION, lambda y, predictions: np.mean(y == predictions), 0.007),
        (gt.CARTRegressor, REFERENCE_REGRESSION, r2_score, 0.025),
    ],
)
def test_default_cart_scores_as_rpart_does(reference, kind, names, score, margin):
    ours = np.mean([score(*out_of_fold(reference, name, kind())[:2]) for name in names])
    theirs = np.mean([published(reference, name, "rpart_cv_min")["score"] for name in names])
    print(f"default {kind.__name__}: {ours:.4f}, rpart {theirs:.4f}")
    assert ours >= theirs - margin


def test_a_small_credit_tree_with_costs_beats_always_refusing(reference):
    model = gt.CARTClassifier(max_leaf_nodes=10, costs={("bad", "good"): 5})
    y, predictions, n_leaves = out_of_fold(reference, "credit-g", model)
    cost = np.mean((y != predictions) * np.where(y == "bad", 5, 1))
    print(f"credit-g: cost {cost:.3f} with {n_leaves} leaves")
    assert cost < 0.70
    X, y = reference_table(reference, "credit-g")
    counts = pd.crosstab(model.fit(X, y).apply(X), y)
    assert 1 < len(counts) <= 10
    assert [leaf.counts for leaf in leaves(model)] == counts.to_dict("records")
    assert model.predict_proba(X) == pytest.approx(
        counts.div(counts.sum(axis=1), axis=0).loc[model.apply(X)].to_numpy()
    )


@pytest.mark.parametrize("name", REFERENCE_TABLES)
def test_every_table_goes_through_the_command_line(reference, name, cli):
    path = reference / name / "data.csv"
    X, y = reference_table(reference, name)
    cli("fit", path, "--target", y.name, "-o", "model.json")
    cli("predict", "model.json", path, "-o", "scored.csv")
    model = (gt.CARTRegressor if name in REFERENCE_REGRESSION else gt.CARTClassifier)().fit(X, y)
    assert cli("show", "model.json").out == model.to_text() + "\n"
    scored = pd.read_csv("scored.csv", keep_default_na=False, dtype=str)
    assert list(map(float if name in REFERENCE_REGRESSION else str, scored["prediction"])) == model.predict(X).tolist()
