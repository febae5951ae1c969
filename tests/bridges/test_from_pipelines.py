"""Pipelines as people write them, each held to its own `predict`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import feature_selection as selection
from sklearn import preprocessing as pre
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor
from support.conversions import around_thresholds, assert_same, needs_own_categories, numbers, people

import glasstree as gt

TEXT = ["city", "size", "plan"]
TELLS_NEW = "sends a new category of"
ENCODERS = {
    "plain": OneHotEncoder(),
    "ignoring": OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    "dropping": OneHotEncoder(drop="first", handle_unknown="ignore"),
    "infrequent": OneHotEncoder(min_frequency=30, handle_unknown="infrequent_if_exist"),
    "warning": OneHotEncoder(max_categories=3, drop="if_binary", handle_unknown="warn"),
    "ordinal": OrdinalEncoder(),
    "coded": OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
    "few": OrdinalEncoder(max_categories=3, handle_unknown="use_encoded_value", unknown_value=np.nan),
    "imputed": make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")),
    "filled": make_pipeline(SimpleImputer(strategy="constant", add_indicator=True), OneHotEncoder()),
    "imputed later": make_pipeline(OrdinalEncoder(), SimpleImputer(), pre.StandardScaler()),
    "twice": make_pipeline(OrdinalEncoder(), OneHotEncoder()),
}
SCALERS = {
    "standard": pre.StandardScaler(),
    "unit variance": pre.StandardScaler(with_mean=False),
    "centred": pre.StandardScaler(with_std=False),
    "min-max": pre.MinMaxScaler((-3, 7), clip=True),
    "max-abs": pre.MaxAbsScaler(),
    "robust": pre.RobustScaler(),
    "imputed": make_pipeline(SimpleImputer(strategy="median", add_indicator=True), pre.StandardScaler()),
    "imputed later": make_pipeline(pre.MinMaxScaler(), SimpleImputer(strategy="constant", fill_value=-1)),
}


def fitted(front, X, y, learner=None):
    return make_pipeline(front, DecisionTreeRegressor(random_state=0) if learner is None else learner).fit(X, y)


def around(encoder, columns=TEXT):
    return ColumnTransformer([("text", encoder, columns)], remainder="passthrough", sparse_threshold=0)


@pytest.mark.filterwarnings(f"ignore:.*{TELLS_NEW}", "ignore:Found unknown categories")
@pytest.mark.mostly_slow(name=["dropping", "infrequent", "coded", "imputed", "filled"])
@pytest.mark.parametrize("gaps", [0.0, 0.1])
@pytest.mark.parametrize("name", ENCODERS)
def test_encoders(name, gaps):
    X, y = people(gaps=gaps)
    pipeline = fitted(around(ENCODERS[name]), X, y)
    model = gt.from_sklearn(pipeline)
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    assert_same(model, pipeline, pd.concat([X, people(seed=1, gaps=gaps)[0], around_thresholds(model, X, most=30)]))

    # On missing values and new categories, it agrees or else it refuses. Given such rows, it agrees.
    for others in people(seed=2, gaps=0.3)[0], X.replace({"Lima": "Bern", 20: 40}):
        try:
            pipeline.predict(others)
        except ValueError:
            continue
        if model.unseen == "raise" and "Bern" in set(others["city"]):
            with pytest.raises(gt.InputError, match="Bern"):
                model.predict(others)
        else:
            assert_same(model, pipeline, others)
        assert_same(gt.from_sklearn(pipeline, others, y), pipeline, others)


def test_telling_new_from_missing_is_said_and_refused():
    X, y = people()
    pipeline = fitted(around(ENCODERS["imputed"]), X, y)
    with pytest.warns(gt.GlasstreeWarning, match=f"{TELLS_NEW} 'city', 'plan', 'size'"):
        model = gt.from_sklearn(pipeline)
    assert model.unseen == "raise"
    assert TELLS_NEW in model.to_html()
    complete = people(gaps=0)
    assert gt.from_sklearn(fitted(around(ENCODERS["ignoring"]), *complete)).unseen == "ignore"
    assert gt.from_sklearn(fitted(around(ENCODERS["plain"]), *complete)).unseen == "raise"


@pytest.mark.mostly_slow(name=["standard", "min-max", "imputed"])
@pytest.mark.parametrize("name", SCALERS)
def test_scalers_and_imputers_are_exact_next_to_every_threshold(name):
    X, y = numbers(gaps=0.1)
    pipeline = fitted(SCALERS[name], X, y, ExtraTreesRegressor(2, random_state=0) if "imputed" in name else None)
    model = gt.from_sklearn(pipeline)
    assert_same(model, pipeline, np.vstack([X, 3 * numbers(seed=1, gaps=0.2)[0], around_thresholds(model, X)]))


@pytest.mark.parametrize(
    "selector",
    [
        selection.SelectKBest(selection.f_regression, k=3),
        selection.VarianceThreshold(0.2),
        selection.SelectFromModel(DecisionTreeRegressor(max_depth=3, random_state=0)),
        selection.RFE(DecisionTreeRegressor(random_state=0), n_features_to_select=4),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_feature_selectors(selector):
    X, y = people(gaps=0)
    pipeline = fitted(make_pipeline(around(ENCODERS["ignoring"]), selector), X, y)
    assert not selector.get_support().all()
    model = gt.from_sklearn(pipeline)
    assert_same(model, pipeline, pd.concat([X, people(seed=1, gaps=0)[0], around_thresholds(model, X, most=30)]))


def test_thresholds_are_in_the_units_of_the_table():
    X = pd.DataFrame({"age": [20.0, 40.0]})
    assert gt.from_sklearn(fitted(pre.StandardScaler(), X, [0, 1])).root_.threshold == pytest.approx(30)


@pytest.mark.mostly_slow
@pytest.mark.parametrize(
    "columns",
    [TEXT, [1, 3, -1], np.array([False, True, False, True, True]), make_column_selector(pattern="city|size|plan")],
    ids=["names", "positions", "mask", "callable"],
)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_selectors(columns, output):
    X, y = people()
    front = make_pipeline("passthrough", around(OneHotEncoder(sparse_output=False), columns))
    pipeline = fitted(front, X, y).set_output(transform=output).fit(X, y)
    assert_same(gt.from_sklearn(pipeline, X, y), pipeline, X)


def test_dropped_columns_are_not_needed():
    X, y = people(gaps=0)
    front = make_column_transformer((OneHotEncoder(), ["size"]), ("drop", ["city"]), ("passthrough", slice(0, 1)))
    pipeline = fitted(front, X, y)
    model = gt.from_sklearn(pipeline, X, y)
    assert model.feature_names_in_.tolist() == ["age", "size"]
    assert model.predict(X[["size", "age"]]).tolist() == pipeline.predict(X).tolist()


def test_an_array_keeps_the_places_of_its_dropped_columns(tmp_path):
    X, y = people(gaps=0)
    X = X.to_numpy()
    pipeline = fitted(make_column_transformer((ENCODERS["ignoring"], [3]), ("passthrough", [0])), X, y)
    gt.from_sklearn(pipeline, X, y).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert_same(model, pipeline, X)
    model.to_sql(check=X)


def test_an_encoder_alone_with_sparse_output_and_any_kind_of_category():
    X, y = people(gaps=0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(X["plan"], unit="D")
    X = pd.DataFrame(
        {"band": pd.cut(X["age"], 4), "rich": X["income"] > 2e4, "half": X["plan"] / 20, "city": X["city"]}
    )
    times = [own.dt.as_unit(unit).to_frame() for own in (days, days - days.min()) for unit in ("us", "ns")]
    for table in X, *times, pl.from_pandas(X.drop(columns="band")):
        pipeline = fitted(OneHotEncoder(), table, y)
        assert_same(gt.from_sklearn(pipeline, table), pipeline, table)


def test_given_categories_and_a_placeholder():
    X, y = people(gaps=0)
    X = X[["size"]].mask(X["plan"] == 20, "?")
    front = make_pipeline(
        SimpleImputer(missing_values="?", strategy="constant", fill_value="large"),
        OrdinalEncoder(categories=[["small", "medium", "large", "huge"]]),
    )
    pipeline = fitted(front, X, y)
    assert_same(gt.from_sklearn(pipeline), pipeline, pd.DataFrame({"size": ["small", "medium", "large", "huge", "?"]}))


def test_none_as_a_category():
    X = pd.DataFrame({"city": ["Oslo", "Lima", None, np.nan]}, dtype=object)
    pipeline = fitted(OneHotEncoder(), X[:3], [1, 2, 30])
    model = gt.from_sklearn(pipeline)
    assert model.predict(X).tolist() == [1, 2, 30, 30]
    assert [branch.condition for branch in model.root_.children] == ["city is known", "city is missing"]

    pipeline.fit(X, [1, 2, 3, 4])
    with pytest.raises(gt.InputError, match="None and NaN differently in 'city'"):
        gt.from_sklearn(pipeline)
    assert gt.from_sklearn(pipeline, X[:3]).predict(X[:3]).tolist() == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("keeps", [False, True])
def test_an_imputer_with_an_empty_column(keeps):
    X, y = numbers(gaps=0.1)
    X[:, 1] = np.nan
    pipeline = fitted(SimpleImputer(keep_empty_features=keeps, add_indicator=True), X, y)
    assert_same(gt.from_sklearn(pipeline), pipeline, numbers(seed=1, gaps=0.2)[0])


@needs_own_categories
def test_categorical_splits_behind_an_imputer():
    X, y = people()
    front = SimpleImputer(strategy="most_frequent").set_output(transform="pandas")
    pipeline = fitted(front, X, y, DecisionTreeRegressor(categorical_features=TEXT))
    with pytest.warns(gt.GlasstreeWarning, match=TELLS_NEW):
        assert_same(gt.from_sklearn(pipeline), pipeline, people(seed=1)[0])


class Doubling(pre.StandardScaler):
    def transform(self, X):
        return 2 * X


@pytest.mark.parametrize(
    ("front", "message"),
    [
        (PCA(), "The step PCA cannot"),
        (KNNImputer(), "The step KNNImputer cannot"),
        (around(pre.TargetEncoder(), [1]), "The step TargetEncoder cannot"),
        (pre.FunctionTransformer(np.abs), "The step FunctionTransformer cannot"),
        (Doubling(), "Doubling cannot be converted, since it has a transform of its own"),
        (SimpleImputer(missing_values=0), r"SimpleImputer\(missing_values=0\) cannot"),
        (make_pipeline(pre.MinMaxScaler(), SimpleImputer(missing_values=0)), r"missing_values=0\) cannot"),
        (make_pipeline(pre.StandardScaler(), OrdinalEncoder()), "OrdinalEncoder cannot be converted after a scaler"),
        (make_column_transformer((OrdinalEncoder(), [1]), ("passthrough", [1])), "'x1' both as a number and as a cat"),
        (ColumnTransformer([("a", "passthrough", [1])], transformer_weights={"a": 2}), "transformer_weights"),
    ],
)
def test_other_steps_are_refused_by_name(front, message):
    with pytest.raises(gt.InputError, match=message):
        gt.from_sklearn(fitted(front, *numbers(60)))


def test_the_name_of_a_file_is_no_model():
    with pytest.raises(gt.InputError, match=r"joblib\.load"):
        gt.from_sklearn("pipeline.joblib")


def test_a_step_that_is_not_fitted():
    learner = DecisionTreeRegressor().fit(*numbers(20))
    with pytest.raises(gt.InputError, match="StandardScaler is not fitted"):
        gt.from_sklearn(make_pipeline(pre.StandardScaler(), learner))
