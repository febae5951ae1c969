"""Saving and loading, and files that are damaged."""

import json
import random
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from support import file_scorer
from support.engines import plain_columns
from support.examples import PROJECT
from support.random_tables import random_table

import glasstree as gt
from glasstree.model_file.format import json_schema
from glasstree.pruning import CostComplexity, ErrorBased

MODELS = {
    "id3": (gt.ID3Classifier(class_priority=[1, 0], max_depth=3), {}),
    "c45": (gt.C45Classifier(pruning=ErrorBased(0.4), costs={(0, 1): 2.5}, max_depth=3), {"n_classes": 3}),
    "cv": (gt.CARTClassifier(max_depth=3), {}),
    "surrogates": (gt.CARTClassifier(missing="surrogate", pruning=None, max_depth=3, class_weight={0: 2}), {}),
    "targets": (gt.CARTClassifier(pruning=None, max_depth=3, categorical_split="one_vs_rest"), {"n_targets": 2}),
    "oblique": (gt.ObliqueClassifier(pruning=None, max_depth=3), {}),
    "forest": (gt.ForestRegressor(n_estimators=2, max_depth=2), {"n_classes": 0}),
    "boosting": (gt.C50Classifier(trials=2, max_depth=2, winnow=True), {}),
    "rules": (gt.C50Classifier(rules=True), {"n_classes": 3}),
    "regression": (gt.CARTRegressor(pruning=CostComplexity(0.001, cv=KFold(3)), max_depth=3), {"n_classes": 0}),
}


@pytest.fixture(params=MODELS)
def saved(request, tmp_path):
    model, options = MODELS[request.param]
    X, y, weights = random_table(1, n_rows=120, **options)
    X["coarse"] = pd.to_datetime(X["coarse"], unit="D")
    model = clone(model).fit(X, y, weights)
    model.save(tmp_path / "model.json")
    return model, tmp_path / "model.json", (X, y, weights)


def test_a_loaded_model_is_the_saved_one(saved):
    model, path, table = saved
    loaded, X = gt.load(path), table[0]
    assert (type(loaded), repr(loaded)) == (type(model), repr(model))
    details = dict.fromkeys(("surrogates", "ids"), hasattr(model, "root_"))
    assert loaded.to_text(**details) == model.to_text(**details)
    assert np.array_equal(loaded.predict(X), model.predict(X))
    if hasattr(model, "root_"):
        assert (loaded.decision_path(X) != model.decision_path(X)).nnz == 0
        assert loaded.pruning_path_.equals(model.pruning_path_)
    assert np.array_equal(loaded.feature_importances_, model.feature_importances_)
    assert clone(loaded).fit(*table).to_text() == model.to_text()
    loaded.save(path.with_name("again.json"))
    assert path.with_name("again.json").read_bytes() == path.read_bytes()


def in_order(schema):
    """The order of alternatives means nothing, and differs between versions of msgspec."""

    def sorting(own):
        return own | {"anyOf": sorted(own["anyOf"], key=str)} if "anyOf" in own else own

    return json.loads(json.dumps(schema), object_hook=sorting)


def published_schema():
    return json.loads((PROJECT / "docs" / "model-file.schema.json").read_text())


def test_the_published_schema_is_current():
    pytest.importorskip("msgspec", "0.23", reason="an older msgspec leaves the keys of a dict out of its schema")
    assert in_order(published_schema()) == in_order(json_schema()), "run make reference"


def test_the_published_schema_describes_the_file(saved):
    schema = published_schema()
    document = json.loads(saved[1].read_text())
    jsonschema.validate(document, schema)
    document["trees"][0]["nodes"][0]["share"] = 2
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)


def test_the_manual_is_enough_to_score_from_the_file(saved):
    model, path, (X, *_) = saved
    document, columns = json.loads(path.read_text()), plain_columns(X)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    scored = np.array([file_scorer.predict(document, row) for row in rows])
    assert scored == pytest.approx(model.predict(X).reshape(len(X), -1), rel=1e-13)


def places(value):
    """Every (container, key) of a JSON document."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def damage(text, chance):
    if chance.random() < 0.15:
        start = chance.randrange(len(text))
        return text[:start] + text[start + chance.choice([1, 5, len(text)]) :]
    document = json.loads(text)
    for _ in range(chance.randint(1, 2)):
        everywhere = places(document)
        container, key = chance.choice(everywhere)
        if chance.random() < 0.15:
            del container[key]
            continue
        other, other_key = chance.choice(everywhere)
        strangers = [-1, 0, 1, 2, 3, 7, 2**31 - 1, 2**63, 10**400, 0.5, 1e308, -1e308, None, "shared", "inf", [], {}]
        container[key] = chance.choice([*strangers, json.loads(json.dumps(other[other_key]))])
    return json.dumps(document)


@pytest.mark.filterwarnings("ignore::glasstree.UnseenCategoryWarning")
@pytest.mark.parametrize("n_files", [100, pytest.param(400, marks=pytest.mark.slow)])
def test_a_damaged_file_is_refused_or_works(saved, n_files):
    """Run with NUMBA_BOUNDSCHECK=1, this also shows that no index of a file that loads is out of range."""
    _, path, (X, *_) = saved
    text, chance, outcomes = path.read_text(), random.Random(0), set()
    for _ in range(n_files):
        path.write_text(damage(text, chance))
        try:
            model = gt.load(path)
            assert len(model.predict(X)) == len(X)
            assert not hasattr(model, "root_") or len(model.apply(X)) == len(X)
            assert model.to_text(surrogates=hasattr(model, "root_"))
            outcomes.add("works")
        except gt.InputError:
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}


NOWHERE = {"type": "levels", "column": 99, "levels": [0], "branches": [0]}


def first_split(document):
    return document["trees"][0]["nodes"][0]["split"]


def fall_back_just_past_the_last_branch(document):
    split = first_split(document)
    split["fallback"] = len(split["children"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(version=99), "format version 99.*Upgrade glasstree"),
        (lambda document: document["estimator"]["parameters"].update(novel=1), "novel.*later glasstree.*upgrade"),
        (lambda document: document.pop("format"), "not a glasstree model"),
        (lambda document: first_split(document).update(children=[0, 1]), "node 0, the children"),
        (lambda document: first_split(document).update(children=[1, 10**6]), "node 0, the children"),
        (lambda document: first_split(document).update(test=NOWHERE), "the column does not exist"),
        (lambda document: first_split(document).update(fallback=99), "the fallback is not a branch"),
        (fall_back_just_past_the_last_branch, "the fallback is not a branch"),
        (lambda document: document["trees"][0]["nodes"][0].update(rows=0), "node 0, it has no rows"),
    ],
)
def test_the_damage_is_named(saved, change, message):
    path = saved[1]
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    with pytest.raises(gt.ModelFileError, match=message):
        gt.load(path)


def test_a_relative_risk_may_be_zero_but_not_less(tmp_path):
    path = tmp_path / "model.json"
    gt.SurvivalTree().fit([[0.5], [1.5], [0.7]], [[3, 1], [5, 0], [4, 1]]).save(path)
    document = json.loads(path.read_text())

    def load_with(risk):
        document["trees"][0]["nodes"][0]["values"] = [risk]
        path.write_text(json.dumps(document))
        return gt.load(path)

    assert load_with(0).to_html()
    with pytest.raises(gt.ModelFileError, match="a predicted value is out of range"):
        load_with(-1)


def test_a_node_with_more_rows_than_its_root_can_be_drawn(tmp_path):
    path = tmp_path / "model.json"
    gt.CARTRegressor(pruning=None).fit([[0], [1]], [2.0, 3.0]).save(path)
    document = json.loads(path.read_text())
    document["trees"][0]["nodes"][1]["rows"] = 1e308
    path.write_text(json.dumps(document))
    assert 'stroke-width="inf"' not in gt.load(path).to_svg()


@pytest.mark.parametrize("content", [b"", b'{"format": "glasstree", "version": 1, "est', b"\xff\xfe", b"[" * 100_000])
def test_a_file_that_is_not_json(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(gt.ModelFileError, match=r"model\.json is damaged"):
        gt.load(tmp_path / "model.json")


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    model, path, _ = saved
    before = path.read_bytes()

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.set_params(n_jobs=2).save(path)
    assert (path.read_bytes(), list(Path(path).parent.iterdir())) == (before, [path])


def test_save_refuses_a_file_that_is_too_large_to_load(saved, monkeypatch):
    model, path, _ = saved
    path.write_text("the old file")
    monkeypatch.setattr("glasstree.model_file.loading.MAX_FILE_BYTES", 500)
    with pytest.raises(gt.InputError, match=r"not saved: it takes [\d,]+ bytes.* at most 500"):
        model.save(path)
    assert path.read_text() == "the old file"


def test_save_refuses_whatever_else_load_would(tmp_path):
    folds = KFold(2)
    model = gt.CARTClassifier(pruning=CostComplexity(cv=folds)).fit([[0], [1], [0], [1]], ["a", "b", "a", "b"])
    folds.n_splits = 1  # which KFold refuses when load makes it again
    with pytest.raises(gt.InputError, match="not saved, because load would refuse"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("estimator", "by_row", "version"),
    [
        (gt.CARTClassifier(max_depth=3, costs={(0, 1): 3}), False, 1),
        (gt.CARTClassifier(max_depth=3, class_weight="balanced"), False, 1),
        (gt.CARTClassifier(max_depth=0, class_weight={0: 3}), False, 1),
        (gt.C45Classifier(priors={0: 0.4, 1: 0.6}), False, 1),
        (gt.C50Classifier(rules=True, class_weight={0: 3}), False, 1),
        (gt.C50Classifier(trials=2), True, 1),
        (gt.ForestClassifier(n_estimators=2, class_weight="balanced"), False, 1),
        (gt.ForestRegressor(n_estimators=2), True, 1),
        (gt.CARTClassifier(pruning=None, class_weight="balanced"), False, 1),
        (gt.CARTRegressor(max_depth=3, pruning=None), True, 2),  # for its effective rows
        (gt.CARTClassifier(pruning=None), True, 2),  # likewise, though all its leaves are pure
        (gt.CARTClassifier(max_depth=0, class_weight="balanced"), False, 2),
        (gt.CARTClassifier(max_depth=3), True, 2),
        (gt.CARTClassifier(max_depth=3, class_weight="balanced"), True, 2),
        (gt.C50Classifier(rules=True), True, 2),
    ],
    ids=repr,
)
def test_format_2_is_only_for_what_format_1_cannot_hold(estimator, by_row, version, tmp_path):
    X, y, weights = random_table(1, n_rows=120)
    X["distinct"] = np.random.default_rng(0).random(120)  # so that a full tree has pure leaves
    model = clone(estimator).fit(X, y, weights if by_row else None)
    model._keep_warnings([], [])  # a warning, such as of a single leaf, would need format 2 by itself
    model.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_bytes())["version"] == version
    loaded = gt.load(tmp_path / "model.json")
    assert loaded.to_text() == model.to_text()
    assert str(loaded.explain(X[:20])) == str(model.explain(X[:20]))


@pytest.fixture
def weighted_file(tmp_path):
    X, y, weights = random_table(1, n_rows=120)
    gt.CARTClassifier(max_depth=1, pruning=None, class_weight="balanced").fit(X, y, weights).save(tmp_path / "m.json")
    return tmp_path / "m.json"


def test_rows_by_class_are_not_guessed_where_format_1_lacks_them(weighted_file):
    document = json.loads(weighted_file.read_bytes())
    del document["weighting"], document["trees"][0]["row_counts"], document["trees"][0]["effective_rows"]
    for column in document["columns"]:
        column.pop("missing_share", None)
    weighted_file.write_text(json.dumps(document | {"version": 1}))
    model = gt.load(weighted_file)
    assert model.root_.row_counts is None
    assert "by weight" in model.to_text()
    assert "by rows" not in model.to_text()
    assert model.segments()[["events", "rate_low"]].isna().all(axis=None)
    with pytest.raises(gt.InputError, match="class weights that it does not record"):
        model.segments(random_table(1)[0])
    assert "On the training rows, by weight." in model.to_html()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(version=1), "format 1 has no field"),
        (lambda document: document.pop("weighting"), "row counts, but no weighting"),
        (lambda document: document["trees"][0]["row_counts"].pop(), "do not fit the nodes and classes"),
        (lambda document: document["trees"][0]["row_counts"][1].insert(0, 0), "do not fit the nodes and classes"),
        (lambda document: document["trees"][0]["row_counts"].reverse(), "do not add up"),
        (lambda document: document["trees"][0]["effective_rows"].pop(), "effective rows do not fit"),
        (lambda document: document["trees"][0]["effective_rows"].reverse(), "more effective rows than rows"),
        (lambda document: document["weighting"]["class_factors"].pop(), "class factors do not fit"),
    ],
)
def test_damage_to_the_fields_of_format_2_is_named(weighted_file, change, message):
    document = json.loads(weighted_file.read_bytes())
    change(document)
    weighted_file.write_text(json.dumps(document))
    with pytest.raises(gt.ModelFileError, match=message):
        gt.load(weighted_file)


@pytest.mark.parametrize(
    ("estimator", "by_row"),
    [
        (gt.CARTClassifier(max_depth=2, pruning=None, class_weight={0: 3}), False),
        (gt.CARTClassifier(max_depth=2, pruning=None, class_weight={0: 3}), True),
        (gt.CARTRegressor(max_depth=2, pruning=None, missing="fractional"), True),
    ],
)
def test_effective_rows_are_kishs_and_survive_saving_and_cutting(estimator, by_row, tmp_path):
    X, y, weights = random_table(1, n_rows=120)
    model = clone(estimator).fit(X, y, weights if by_row else None)
    model.save(tmp_path / "model.json")
    weights = (weights if by_row else 1) * np.where(y == 0, getattr(model, "class_weight", [1])[0], 1)
    for copy in (model, gt.load(tmp_path / "model.json"), model.prune(n_leaves=2)):
        shares = copy.decision_path(X).toarray()
        expected = (weights @ shares) ** 2 / (weights**2 @ shares)
        assert copy._fitted_model.tree.effective_rows == pytest.approx(expected)


def test_effective_rows_leave_out_the_rows_that_were_held_out():
    X, y, weights = random_table(1, n_rows=120)
    model = gt.CARTRegressor(pruning="reduced_error").fit(X, y, weights)._fitted_model
    weights = weights[model.history.pruning.growing_cases > 0]
    assert model.tree.effective_rows[0] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


@pytest.mark.parametrize("event", [None, 1])
def test_missing_shares_are_saved_only_where_the_format_is_2_anyway(event, tmp_path):
    X, y, _ = random_table(1, n_rows=120)
    gt.CARTClassifier(max_depth=1, pruning=None, event=event).fit(X, y).save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_bytes())
    expected = [share if share and event else None for share in X.isna().mean()]
    assert [column.get("missing_share") for column in document["columns"]] == expected
    assert (document["version"], any(expected)) == ((2, True) if event else (1, False))
