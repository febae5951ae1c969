"""A model from scikit-learn can do all that ours can, and claims nothing that is untrue of it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.conversions import around_thresholds, assert_same, classes_of, numbers, people

import glasstree as gt


def pipeline_of(learner):
    encoder = make_column_transformer((OneHotEncoder(), ["city", "size", "plan"]), remainder="passthrough")
    return make_pipeline(encoder.set_params(sparse_threshold=0), learner)


@pytest.fixture(scope="module", params=["classes", "amounts"])
def case(request):
    X, y = people()
    if request.param == "amounts":
        return pipeline_of(DecisionTreeRegressor(max_depth=3)).fit(X, y), X, y
    y = classes_of(y)
    return pipeline_of(DecisionTreeClassifier(max_depth=4, ccp_alpha=0.002, random_state=0)).fit(X, y), X, y


@pytest.mark.mostly_slow
@pytest.mark.parametrize("n_rows", [0, 400, 25], ids=["no rows", "training rows", "other rows"])
def test_everything_works(case, n_rows, tmp_path):
    pipeline, X, y = case
    model = gt.from_sklearn(pipeline, X[:n_rows], y[:n_rows]) if n_rows else gt.from_sklearn(pipeline)
    text = model.to_text()
    assert f"converted from scikit-learn's {type(pipeline[-1]).__name__}" in text
    assert ("are of other rows" in text) == (n_rows == 25)
    assert ("scikit-learn" in model.to_svg()) == (n_rows == 25)
    reasons = model.explain(X)
    assert [reason.prediction for reason in reasons] == pipeline.predict(X).tolist()
    assert not any("parent" in str(reason) for reason in reasons)
    assert model.segments()["rows"].sum() == model.to_rules(as_frame=True)["rows"].sum() == (n_rows or 400)
    assert "was not estimated" in model.to_html()
    assert model.pruning_path_["cv_cost"].isna().all()

    rows = around_thresholds(model, X)
    for export in model.to_sql, model.to_python, model.to_onnx:
        export(check=rows)
    for name in "model.json", "model.glasstree":
        model.save(tmp_path / name)
        assert gt.load(tmp_path / name).to_text() == text
        assert_same(gt.load(tmp_path / name), pipeline, rows)
    assert_same(pickle.loads(pickle.dumps(model)), pipeline, rows)
    assert_same(model, model.to_sklearn(), rows)
    assert "converted" in model.prune(n_leaves=2).to_text()

    short = model.round_thresholds(X)
    assert_same(short, pipeline, X)
    assert len(short.to_sql()) < len(model.to_sql())
    draft = model.edit(X, y)
    assert_same(draft.model, pipeline, X, tolerance=1e-12)
    draft.prune(0)
    draft.split(0, "city", groups=[["Oslo", "Lima"], ["北京", "a,b", "{x}", "None"]])
    assert draft.model.root_.feature == "city"


def test_no_fit_is_claimed(case):
    pipeline, X, y = case
    model = gt.from_sklearn(pipeline)
    for method in model.estimate, model.steps, model.stability, model.prune(n_leaves=3).steps:
        with pytest.raises(gt.InputError, match="converted from scikit-learn"):
            method(X, y)
    page = model.to_html(X, y)
    assert "On the training rows, which is optimistic" in page
    assert "On unseen data" not in page
    assert "scikit-learn chose the splits" in page
    assert len(model.candidates(X, y)) >= 5
    assert clone(model).estimate(X, y).score > 0
    assert "converted" not in model.fit(X, y).to_text()


def test_a_report_does_not_take_the_counted_rows_for_training_rows(case):
    pipeline, X, y = case
    page = gt.from_sklearn(pipeline, *[part[:100] for part in (X, y)]).to_html(X, y)
    assert "Rows that may include training rows" in page


def test_the_share_of_missing_values_is_known_only_from_rows(case):
    pipeline, X, y = case
    assert np.isnan(gt.from_sklearn(pipeline)._model.missing_share(2))
    assert gt.from_sklearn(pipeline, X, y)._model.missing_share(2) == X["income"].isna().mean()


@pytest.mark.parametrize(("n_trees", "n_rows"), [(6, 4000), pytest.param(120, 300_000, marks=pytest.mark.slow)])
def test_exports_of_a_forest_break_ties_by_the_same_last_digit(n_trees, n_rows, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 4))
    forest = RandomForestClassifier(n_trees, min_samples_leaf=2, max_features=1, random_state=0)
    forest.fit(X, random.integers(0, 2, 100))
    rows = random.normal(size=(n_rows, 4))
    lead = np.diff(forest.predict_proba(rows))[:, 0]
    assert ((lead > 0) & (lead < 1e-12)).any()
    rows = rows[abs(lead) < 1e-12]

    gt.from_sklearn(forest).save(tmp_path / "forest.glasstree")
    model = gt.load(tmp_path / "forest.glasstree")
    assert_same(model, forest, rows)
    for export in model.to_sql, model.to_python, model.to_onnx, model.to_sklearn:
        export(check=rows)
    model.to_sql(check=rows, expression=True)


def test_a_forest():
    X, y = numbers()
    y = classes_of(y)
    forest = RandomForestClassifier(5, max_depth=4, random_state=0).fit(X, y)
    for model in gt.from_sklearn(forest), gt.from_sklearn(forest, X, y):
        assert "converted from scikit-learn's RandomForestClassifier" in model.estimators_[0].to_text()
        assert "On the training rows, which is optimistic" in model.to_html(X, y)
        assert [reason.prediction for reason in model.explain(X[:20])] == forest.predict(X[:20]).tolist()
        with pytest.raises(gt.InputError, match="converted from scikit-learn"):
            model.oob_importances(X, y)


def test_the_command_line_takes_the_saved_file(case, cli):
    pipeline, X, y = case
    gt.from_sklearn(pipeline, X, y).save("model.json")
    X.assign(**{getattr(y, "name", "y"): y}).to_csv("people.csv", index=False)
    assert "converted from scikit-learn" in cli("show", "model.json").out
    cli("predict", "model.json", "people.csv", "-o", "scored.parquet")
    assert gt.read_table("scored.parquet")["prediction"].tolist() == pipeline.predict(X).tolist()
    cli("evaluate", "model.json", "people.csv")
    cli("segments", "model.json", "people.csv")
    cli("export", "model.json", "--to", "sql", "--check", "people.csv")


def test_booleans_among_the_rows_become_categories(cli):
    X, y = people(gaps=0)
    X = pd.get_dummies(X[["age", "size"]])
    learner = DecisionTreeRegressor(max_depth=3).fit(X, y)
    model = gt.from_sklearn(learner, X)
    assert "size_medium = True" in model.to_text()
    assert_same(model, learner, X.astype(float).mask(X.index.to_series() % 5 == 0, axis=0))
    with pytest.raises(gt.InputError, match="size_medium"):
        model.predict(X.assign(size_medium=0.7))
    model.save("model.json")
    X.to_csv("people.csv", index=False)
    cli("predict", "model.json", "people.csv")
