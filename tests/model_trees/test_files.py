"""Formulas and prediction intervals in both kinds of model file."""

import json
import pickle
import random
from functools import cache

import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support import file_scorer
from support.compact_files import read_parts, write_parts

import glasstree as gt
from glasstree.model_file.format import json_schema

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.UnseenCategoryWarning")


def table(n_rows=400):
    """The amount has a slope that depends on the plan, a bend, a category's effect and a missing value's."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"hours": rng.uniform(0, 10, n_rows), "age": rng.normal(size=n_rows)})
    X["region"] = rng.choice(["north", "south", "west"], n_rows)
    X["plan"] = rng.choice(["flat", "metered"], n_rows)
    is_missing = rng.random(n_rows) < 0.15
    y = np.where(X["plan"] == "flat", -2, 2) * X["age"] + 2 * (X["region"] == "west") + rng.normal(0, 0.2, n_rows)
    y += np.where(is_missing, 5, np.maximum(X["hours"] - 5, 0))
    return X.assign(hours=X["hours"].mask(is_missing)), y.to_numpy(), rng.logistic(size=n_rows)


X, Y, NOISE = table()
NEW = pd.concat([X[:60], pd.DataFrame([{"hours": 1e6, "region": "mars", "plan": "flat"}, {"age": -50.0}])])
SMALL = {"max_leaf_nodes": 3, "pruning": None}
MODELS = {
    "amount": (gt.ModelTreeRegressor(interval=0.9, **SMALL), Y, {}),
    "rate": (gt.ModelTreeRegressor(**SMALL), np.round(np.exp(Y / 4)), {"exposure": 1 + np.arange(len(Y)) % 3}),
    "two classes": (gt.ModelTreeClassifier(costs={(True, False): 2}, **SMALL), Y + NOISE > 3, {}),
    "event": (
        gt.ModelTreeClassifier(event=2, **SMALL),
        np.digitize(Y + NOISE, [0, 3]),
        {"sample_weight": 2 + NOISE**2},
    ),
    "constants": (gt.CARTRegressor(interval=0.8, missing="fractional", max_depth=3, pruning=None), Y, {}),
}
each_model = pytest.mark.parametrize("name", MODELS)
each_kind = pytest.mark.parametrize("suffix", [".json", ".glasstree"])


@cache
def fitted(name):
    estimator, y, roles = MODELS[name]
    return clone(estimator).fit(X, y, **roles)


def outputs(model):
    results = {"predict": model.predict(NEW).tolist(), "importances": model.feature_importances_.tolist()}
    if hasattr(model, "predict_proba"):
        results["predict_proba"] = model.predict_proba(NEW).tolist()
    if getattr(model, "interval", None):
        results["predict_interval"] = model.predict_interval(NEW).tolist()
    return results


def document_of(model, folder):
    model.save(folder / "model.json")
    return json.loads((folder / "model.json").read_bytes())


def opened(document, folder):
    (folder / "changed.json").write_text(json.dumps(document))
    return gt.load(folder / "changed.json")


@each_model
@each_kind
def test_the_loaded_model_is_the_saved_one(name, suffix, tmp_path):
    model, path = fitted(name), tmp_path / f"saved{suffix}"
    model.save(path)
    loaded = gt.load(path)
    assert np.array_equal(loaded._fitted_model.tree.formulas, model._fitted_model.tree.formulas)
    assert (loaded.get_params(), loaded.to_text()) == (model.get_params(), model.to_text())
    assert document_of(loaded, tmp_path) == document_of(model, tmp_path)
    for copy in (loaded, pickle.loads(pickle.dumps(loaded)), loaded.without_history()):
        assert outputs(copy) == outputs(model)
    n_leaves = model.get_n_leaves() - 1
    loaded.prune(n_leaves=n_leaves).save(path)
    assert outputs(gt.load(path)) == outputs(model.prune(n_leaves=n_leaves)) != outputs(model)


@each_model
def test_the_manual_is_enough_to_score_from_the_file(name, tmp_path):
    document, expected = document_of(fitted(name), tmp_path), outputs(fitted(name))
    jsonschema.validate(document, json_schema())
    rows = NEW.astype(object).where(NEW.notna(), None).to_dict("records")
    assert [file_scorer.predict(document, row)[0] for row in rows] == pytest.approx(expected["predict"], rel=1e-12)
    if "predict_interval" in expected:
        np.testing.assert_allclose([file_scorer.interval(document, row) for row in rows], expected["predict_interval"])
    if "predict_proba" in expected:
        numbers = [[file_scorer.number_of(own, row[own["name"]]) for own in document["columns"]] for row in rows]
        found = [file_scorer.model_values(document, own) for own in numbers]
        np.testing.assert_allclose(found, expected["predict_proba"], atol=1e-12)


def test_only_a_model_that_needs_format_2_gets_it(tmp_path):
    plain = document_of(gt.CARTRegressor(max_depth=1, pruning=None).fit(X, Y), tmp_path)
    assert plain["version"] == 1
    assert not {"formulas", "prediction_intervals", "interval"} & {*plain, *plain["estimator"]["parameters"]}

    one_class = document_of(gt.ModelTreeClassifier().fit(X, ["same"] * len(X)), tmp_path)
    assert (one_class["version"], "formulas" in one_class) == (2, False)
    assert opened(one_class, tmp_path).predict(X[:1]).tolist() == ["same"]


def set_terms(*terms):
    return lambda document: document["formulas"][1].update(terms=list(terms))


def set_offsets(*pair):
    return lambda document: document["prediction_intervals"]["offsets"].__setitem__(1, pair)


MISSING = {"type": "missing", "column": 0, "coefficient": 1.0, "importance": 0.0}
VALUE = MISSING | {"type": "value", "low": 0.0, "high": 10.0, "fill": 5.0}
HINGE = VALUE | {"type": "hinge", "knot": 5.0}
LEVEL = MISSING | {"type": "level", "column": 2, "level": 2}
INTERVALS = {"level": 0.9, "offsets": [[-1, 1]] * 5}


def test_each_kind_of_term_adds_what_the_manual_says(tmp_path):
    document = document_of(fitted("amount"), tmp_path)
    terms = [VALUE, HINGE | {"coefficient": 10}, MISSING | {"coefficient": 100}, LEVEL | {"coefficient": 1000}]
    for formula in document["formulas"]:
        formula.update(intercept=0.5, terms=terms)
    rows = X[:3].assign(hours=[7, None, 99], region=["west", "north", "mars"])
    assert opened(document, tmp_path).predict(rows).tolist() == [1027.5, 105.5, 60.5]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("amount", set_terms(MISSING | {"column": 4}), "in node 1, the column does not exist"),
        ("amount", set_terms(VALUE | {"column": 2}), "does not suit its column"),
        ("amount", set_terms(LEVEL | {"column": 0, "level": 0}), "does not suit its column"),
        ("amount", set_terms(LEVEL | {"level": 3}), "does not suit its column"),
        ("amount", set_terms(LEVEL | {"level": -1}), "level"),
        ("amount", set_terms(VALUE | {"knot": 1}), "unknown field `knot`"),
        ("amount", set_terms(VALUE | {"fill": 11}), "fill value is not between"),
        ("amount", set_terms(VALUE, HINGE | {"high": 9}), "differ in their ranges"),
        ("amount", set_terms(LEVEL, LEVEL), "a term is repeated"),
        ("amount", set_terms(VALUE | {"coefficient": 1e200, "high": 1e200}), "could overflow"),
        ("amount", set_terms(HINGE | {"coefficient": 0, "high": 1e308, "knot": -1e308}), "could overflow"),
        ("amount", set_terms(VALUE | {"coefficient": None}), "coefficient"),
        ("amount", set_terms(*(HINGE | {"knot": knot} for knot in range(201))), "length <= 200"),
        ("amount", lambda own: own["formulas"][0].update(link="log"), "link does not suit"),
        ("rate", lambda own: own["formulas"][0].update(link="identity"), "link does not suit"),
        ("event", lambda own: own["targets"][0].pop("event"), "link does not suit"),
        ("amount", lambda own: own["formulas"].pop(), "formulas and the nodes differ"),
        ("amount", lambda own: own["formulas"].reverse(), "not in the order"),
        ("amount", lambda own: own.pop("formulas"), "'ModelTreeRegressor' is not an estimator for"),
        ("amount", lambda own: own["estimator"].update(name="CARTRegressor"), "is not an estimator for"),
        ("amount", lambda own: own["targets"].append({"name": "other"}), "single tree with a single target"),
        ("constants", set_offsets(0.1, 1), "offsets"),
        ("constants", set_offsets(-1, -0.1), "offsets"),
        ("constants", set_offsets(-1), "offsets"),
        ("constants", lambda own: own["prediction_intervals"].update(level=1), "level"),
        ("constants", lambda own: own["prediction_intervals"]["offsets"].pop(), "intervals and the nodes differ"),
        ("rate", lambda own: own.update(prediction_intervals=INTERVALS), "rates have no prediction intervals"),
        ("event", lambda own: own.update(prediction_intervals=INTERVALS), "rates have no prediction intervals"),
    ],
)
def test_the_damage_is_named_in_both_kinds_of_file(name, change, message, tmp_path):
    document = document_of(fitted(name), tmp_path)
    change(document)
    with pytest.raises(gt.ModelFileError, match=message):
        opened(document, tmp_path)

    path = tmp_path / "model.glasstree"
    fitted(name).save(path)
    document, arrays = read_parts(path)
    change(document)
    write_parts(path, document, arrays)
    with pytest.raises(gt.ModelFileError, match=message):
        gt.load(path)


def test_format_1_and_forests_cannot_have_them(tmp_path):
    with pytest.raises(gt.ModelFileError, match=r"format 1 has no field .*formulas.*prediction_intervals"):
        opened(document_of(fitted("amount"), tmp_path) | {"version": 1}, tmp_path)
    forest = document_of(gt.ForestRegressor(n_estimators=2, max_depth=1, oob_score=False).fit(X, Y), tmp_path)
    with pytest.raises(gt.ModelFileError, match="only a single tree"):
        opened(forest | {"version": 2, "prediction_intervals": INTERVALS}, tmp_path)


def test_a_changed_formula_is_refused_or_gives_finite_predictions(tmp_path):
    whole, chance, outcomes = document_of(fitted("amount"), tmp_path), random.Random(0), set()
    for _ in range(150):
        document = json.loads(json.dumps(whole))
        formula = chance.choice(document["formulas"])
        part = chance.choice([formula, *formula["terms"]])
        part[chance.choice(list(part))] = chance.choice([0, 1, 3, -1, 0.5, 1e308, -1e308, "level", "hinge", None, []])
        try:
            loaded = opened(document, tmp_path)
        except gt.ModelFileError:
            outcomes.add("refused")
            continue
        outcomes.add("works")
        assert np.isfinite(loaded.predict_interval(NEW)).all()
        assert loaded.to_text()
    assert outcomes == {"works", "refused"}
