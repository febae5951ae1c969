"""Agreement with the original programs on the reference tables. Run with -s to see the figures."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import RepeatedKFold, cross_validate
from support.examples import REFERENCE_CLASSIFICATION, REFERENCE_REGRESSION, REFERENCE_TABLES, reference_table
from support.notation import leaves

import glasstree as gt

OC1_PAPER = [("iris", 0.947, 3.1), ("diabetes", 0.744, 5.4)]


def out_of_fold(reference, name, model, finish=lambda model: model, size=lambda model: model.get_n_leaves()):
    """The true values, the predictions for the reference's folds, and the mean number of leaves."""
    X, y = reference_table(reference, name)
    predictions, sizes = np.empty(len(y), float if name in REFERENCE_REGRESSION else object), []
    for fold in range(10):
        held = np.arange(len(y)) % 10 == fold
        fitted = finish(clone(model).fit(X[~held], y[~held]))
        predictions[held] = fitted.predict(X[held])
        sizes.append(size(fitted))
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


def mean_score(reference, names, model, size=lambda model: 0):
    """And the median size."""
    results = [out_of_fold(reference, name, model, size=size) for name in names]
    scores = [(r2_score if names is REFERENCE_REGRESSION else accuracy_score)(y, list(own)) for y, own, _ in results]
    return np.mean(scores), np.median([size for *_, size in results])


def peer_score(reference, names, program):
    theirs = [published(reference, name, program) for name in names]
    return np.mean([own["score"] for own in theirs]), np.median([own["leaves"] for own in theirs])


@pytest.mark.parametrize(
    ("program", "model", "size", "margin"),
    [
        ("c50", gt.C50Classifier(), lambda model: model.get_n_leaves(), 0.007),
        ("c50_rules", gt.C50Classifier(rules=True), lambda model: len(model.to_rules(as_frame=True)), 0.007),
        ("c50_boost10", gt.C50Classifier(trials=10), lambda model: 0, 0.01),
    ],
)
def test_c50_scores_as_the_program_does(reference, program, model, size, margin):
    ours = mean_score(reference, REFERENCE_CLASSIFICATION, model, size)
    theirs = peer_score(reference, REFERENCE_CLASSIFICATION, program)
    print(f"{program}: accuracy and size {ours}, theirs {theirs}")
    assert ours[0] >= theirs[0] - margin
    assert ours[1] <= 1.25 * theirs[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "names", "program", "lead"),
    [
        (gt.ForestClassifier(oob_score=False), REFERENCE_CLASSIFICATION, "sklearn_forest", -0.007),
        (gt.ForestRegressor(oob_score=False), REFERENCE_REGRESSION, "sklearn_forest", -0.02),
        (gt.ObliqueClassifier(max_leaf_nodes=8), REFERENCE_CLASSIFICATION, "sklearn_8_leaves", 0.02),
    ],
)
def test_the_lead_over_scikit_learn(reference, model, names, program, lead):
    ours, theirs = mean_score(reference, names, model)[0], peer_score(reference, names, program)[0]
    print(f"{model}: {ours:.4f}, {program} {theirs:.4f}")
    assert ours >= theirs + lead


@pytest.mark.parametrize(
    ("name", "accuracy", "n_leaves"), [pytest.param(*own, marks=pytest.mark.slow) for own in OC1_PAPER]
)
def test_oc1_scores_as_published(reference, name, accuracy, n_leaves):
    folds = RepeatedKFold(n_splits=5, n_repeats=10, random_state=0)
    runs = cross_validate(
        gt.ObliqueClassifier(method="oc1"), *reference_table(reference, name), cv=folds, return_estimator=True
    )
    ours = runs["test_score"].mean(), np.mean([model.get_n_leaves() for model in runs["estimator"]])
    print(f"OC1 on {name}: accuracy and leaves {ours}")
    assert ours[0] >= accuracy - 0.015
    assert ours[1] <= 2 * n_leaves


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
