"""A fit on a Dask DataFrame is held against the fit on the same rows in memory."""

import dask
import numpy as np
import pandas as pd
import pytest
from dask import dataframe as dd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold
from support.loans import FEATURES, loans
from support.notation import outline
from support.partitions import assert_same_tree, cut_at_random, from_parts
from support.random_tables import random_table

import glasstree as gt
from glasstree import distributed
from glasstree.distributed import survey, training
from glasstree.pruning import CostComplexity, ReducedError

UNPRUNED = {"pruning": None}
CASES = {
    "gini": (gt.CARTClassifier(**UNPRUNED), 2),
    "entropy, four classes": (gt.CARTClassifier(criterion="entropy", **UNPRUNED), 4),
    "twoing, one against the rest": (
        gt.CARTClassifier(criterion="twoing", categorical_split="one_vs_rest", **UNPRUNED),
        3,
    ),
    "costs and class weights": (gt.CARTClassifier(costs={(0, 1): 5}, class_weight="balanced", **UNPRUNED), 3),
    "limits": (
        gt.CARTClassifier(min_samples_leaf=3, min_samples_split=0.2, min_weight_fraction_leaf=0.05, **UNPRUNED),
        2,
    ),
    "best first": (gt.CARTClassifier(max_leaf_nodes=5, root_feature="smooth", **UNPRUNED), 2),
    "monotonic": (gt.CARTRegressor(monotonic_cst={"coarse": 1, "fine": -1}, **UNPRUNED), 0),
    "a given alpha": (gt.CARTClassifier(pruning=CostComplexity(alpha=0.02), merge_leaves=True), 2),
    "an event": (gt.CARTClassifier(event=0, pruning=CostComplexity(alpha=0.001)), 2),
    "an event among three classes": (gt.ID3Classifier(event=1, **UNPRUNED), 3),
    "regression": (gt.CARTRegressor(**UNPRUNED), 0),
    "regression with shared rows": (gt.CARTRegressor(missing="fractional", max_depth=4, **UNPRUNED), 0),
    "poisson": (gt.CARTRegressor(criterion="poisson", max_depth=3, **UNPRUNED), 0),
    "ID3": (gt.ID3Classifier(), 3),
    "ID3 with learned gaps": (gt.ID3Classifier(missing="learned", criterion="gain_ratio", pruning="pessimistic"), 2),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", CASES)
@pytest.mark.mostly_slow
def test_the_tree_is_the_local_one_however_the_rows_are_parted(case, seed):
    estimator, n_classes = CASES[case]
    X, y, weights = random_table(seed, n_classes)
    weights[1] = 0
    # In order of a category, so that some occur in only one partition.
    table = X.assign(y=y, w=weights).sort_values("five")
    cap = {"histogram_bytes": 30_000} if seed >= 2 else {}
    found = distributed.fit(estimator, cut_at_random(table, seed), "y", weight="w", **cap)
    assert_same_tree(found, clone(estimator).fit(X, y, weights))


@pytest.mark.parametrize(
    ("estimator", "n_classes", "share"),
    [
        (gt.CARTClassifier(costs={(0, 1): 1.5}, class_weight={1: 2}, max_leaf_nodes=6, max_depth=5), 2, 0.1),
        (gt.CARTRegressor(pruning=CostComplexity(cv=4, standard_errors=1), max_depth=5, random_state=7), 0, 0.25),
        (gt.CARTClassifier(pruning=CostComplexity(cost="gini", cv=3), max_depth=5), 3, 1 / 3),
        (gt.ID3Classifier(pruning=ReducedError(validation_fraction=0.4), max_depth=3), 2, 0.4),
    ],
)
def test_pruning_on_a_held_out_share_or_on_validation_rows(estimator, n_classes, share):
    X, y, _ = random_table(0, n_classes, n_rows=250)
    table, held = X.assign(y=y), np.random.default_rng(estimator.random_state).random(len(y)) < share
    validated = by_share = clone(estimator).fit(X[~held], y[~held], X_val=X[held], y_val=y[held])
    if not isinstance(estimator, gt.ID3Classifier):
        by_share = clone(estimator).set_params(pruning__cv=[(~held, held)]).fit(X, y)
    validation = cut_at_random(table[held], 2)
    for found, expected in (
        (distributed.fit(estimator, cut_at_random(table, 0), "y"), by_share),
        (distributed.fit(estimator, cut_at_random(table[~held], 1), "y", validation=validation), validated),
    ):
        assert 1 < expected.get_n_leaves() < expected._tree_model.history.pruning.grown_leaves
        assert_same_tree(found, expected)
        pd.testing.assert_frame_equal(found.pruning_path_, expected.pruning_path_)


def test_bins_score_within_a_third_of_a_point():
    """A greedy tree turns on near ties, so one table can differ by more, either way."""
    differences, estimator = [], gt.CARTClassifier(max_depth=6, pruning=None)
    for seed in range(10):
        X, y = make_classification(80_000, 6, n_informative=4, flip_y=0.05, random_state=seed)
        binned = distributed.fit(estimator, dd.from_pandas(pd.DataFrame(X).assign(y=y)[:40_000], 2), "y")
        exact = clone(estimator).fit(X[:40_000], y[:40_000])
        differences.append(binned.score(X[40_000:], y[40_000:]) - exact.score(X[40_000:], y[40_000:]))
    assert np.abs(differences).mean() < 0.003


def test_each_kind_of_column_even_where_partitions_suggest_other_kinds():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9, 90), "D"),
            "moment": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(90) % 3 * np.repeat([24, 5, 7], 30), "h"),
            "late": pd.Series([None] * 30 + list("ab") * 30, dtype=object),
            "size": pd.Categorical.from_codes(random.integers(0, 3, 90), ["S", "M", "L", "XL"], ordered=True),
            "flag": random.random(90) < 0.5,
            "wild": random.choice([-np.inf, -1e300, -0.0, 0.0, 1e-300, np.inf], 90),
            "empty": np.nan,
            "code": random.integers(0, 4, 90),
        }
    )
    y, estimator = (
        1e9 + random.integers(0, 1000, 90) / 1024,
        gt.CARTRegressor(pruning=None, categorical_features="code"),
    )
    found = distributed.fit(estimator, dd.from_pandas(table.assign(y=y), 3), "y")
    assert_same_tree(found, clone(estimator).fit(table, y))
    assert np.count_nonzero(found.feature_importances_) == 7


def test_more_categories_than_bins_stay_apart_and_need_not_be_known():
    table = pd.DataFrame({"shop": [f"s{number:03}" for number in range(300)] * 2, "y": np.arange(600) % 300 % 7 < 3})
    frame = dd.from_pandas(table[::-1], 5, sort=False).astype({"shop": "category"})
    found = distributed.fit(gt.CARTClassifier(pruning=None), frame, "y", max_bins=8)
    assert_same_tree(found, gt.CARTClassifier(pruning=None).fit(table[["shop"]], table["y"]))


def test_the_result_is_an_ordinary_estimator_that_scores_partitions(tmp_path):
    X, y, _ = random_table(2, n_rows=60)
    X.index, estimator = X.index * 3, gt.CARTClassifier(max_depth=3, pruning=None)
    frame = cut_at_random(X.assign(y=np.where(y, "yes", "no")), 0)
    distributed.fit(estimator, frame, "y").save(tmp_path / "model.json")
    assert not hasattr(estimator, "classes_")
    model = gt.load(tmp_path / "model.json")
    expected = pd.Series(model.predict(X), X.index, "string", "prediction")
    pd.testing.assert_series_equal(distributed.predict(model, frame).compute(), expected)
    shares = pd.DataFrame(model.predict_proba(X), X.index, ["probability_no", "probability_yes"])
    pd.testing.assert_frame_equal(distributed.predict_proba(model, frame).compute(), shares)
    distributed.predict(model, frame).to_frame().to_parquet(tmp_path / "scored")
    with pytest.raises(gt.InputError, match=r"lacks 1 column.*'fine'"):
        distributed.predict(model, frame.drop(columns="fine"))


def test_objects_that_dask_has_made_text_of():
    table = pd.DataFrame({"x": [True, False, None, False] * 5, "y": [1, 0, 1, 0] * 5})
    model = gt.ID3Classifier(missing="learned").fit(table[["x"]], table["y"])
    with dask.config.set({"dataframe.convert-string": True}):
        frame = dd.from_pandas(table, 2)
        assert distributed.predict(model, frame).compute().tolist() == table["y"].tolist()
        with pytest.warns(gt.DataWarning, match="'x' is text, such as 'False'"):
            distributed.fit(gt.ID3Classifier(), frame, "y")


def test_any_model_scores_partitions():
    X, y, _ = random_table(0, 0, categories=False, n_targets=2)
    model = gt.ForestRegressor(n_estimators=2, oob_score=False).fit(X.to_numpy(), y)
    assert distributed.predict(model, cut_at_random(X, 0)).compute().to_numpy().tolist() == model.predict(X).tolist()


SMALL = pd.DataFrame({"x": np.arange(40.0) % 7, "c": list("abcd") * 10, "y": np.arange(40) % 2})


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (gt.C45Classifier(), {}, "C45Classifier cannot"),
        (gt.ForestClassifier(), {}, "ForestClassifier cannot"),
        (gt.CARTClassifier(missing="surrogate"), {}, 'missing="surrogate"'),
        (gt.CARTClassifier(threshold="observed"), {}, 'threshold="observed"'),
        (gt.CARTRegressor(criterion="absolute_error"), {}, 'criterion="absolute_error"'),
        (gt.ID3Classifier(pruning="error_based"), {}, 'pruning="error_based"'),
        (gt.CARTClassifier(pruning=CostComplexity(cv=KFold())), {}, "cv must be a number"),
        (gt.CARTClassifier(class_weight={0: 0}), {}, "class_weight or priors of 0"),
        (gt.CARTClassifier(), {"max_bins": 1}, "max_bins must be"),
        (gt.CARTClassifier(), {"histogram_bytes": 10}, "histogram_bytes allows 10"),
        (gt.CARTClassifier(), {"target": "Y"}, "Did you mean 'y'"),
        (gt.CARTClassifier(), {"target": ["y", "c"]}, "target must be the name of a column"),
        (gt.CARTClassifier(), {"weight": "y"}, "a column of their own"),
        (gt.CARTClassifier(), {"frame": from_parts([SMALL.assign(w=1e-310)]), "weight": "w"}, "below 1e-300"),
        (gt.CARTClassifier(), {"frame": SMALL}, "not pandas's DataFrame"),
        (gt.CARTClassifier(), {"frame": from_parts([SMALL[:0]] * 2)}, "no rows"),
        (
            gt.CARTClassifier(),
            {"frame": from_parts([SMALL, SMALL.assign(y=None)])},
            "In partition 1.*labels are missing",
        ),
        (gt.CARTClassifier(), {"frame": from_parts([SMALL, SMALL.assign(x="a")])}, "'x' holds category values in some"),
        (gt.CARTClassifier(), {"validation": from_parts([SMALL[["x", "y"]]])}, "validation lacks the columns 'c'"),
    ],
)
def test_refusals_name_their_cause(estimator, options, message):
    with pytest.raises(gt.InputError, match=message):
        distributed.fit(estimator, **{"frame": dd.from_pandas(SMALL, 2), "target": "y", **options})


def test_the_limit_on_categories_counts_all_partitions(monkeypatch):
    monkeypatch.setattr(survey, "MAX_LEVELS", 3)
    with pytest.raises(gt.InputError, match="'c' has more than 3 categories"):
        distributed.fit(gt.ID3Classifier(), dd.from_pandas(SMALL.sort_values("c"), 2, sort=False), "y")


def test_a_table_that_changes_between_passes_is_refused():
    lengths = iter([40, 39])
    frame = dd.from_map(lambda _: SMALL[: next(lengths)], [0], meta=SMALL[:0])
    with pytest.raises(gt.InputError, match="rows changed"):
        distributed.fit(gt.ID3Classifier(), frame, "y")


def test_warnings_reach_the_user(monkeypatch):
    frame, other = dd.from_pandas(SMALL, 2), dd.from_pandas(SMALL.replace("a", "z"), 1)
    with pytest.warns(gt.DataWarning, match="not met in training: 'z'"):
        distributed.fit(gt.CARTClassifier(), frame, "y", validation=other)
    with pytest.warns(gt.DataWarning, match="None of the labels"):
        distributed.fit(gt.CARTClassifier(), frame, "y", validation=from_parts([SMALL, SMALL.assign(y=7)]))
    monkeypatch.setattr(training, "_MAX_ROWS_WITHOUT_LIMITS", 39)
    with pytest.warns(gt.GlasstreeWarning, match="Nothing limits the tree"):
        unlimited = distributed.fit(gt.ID3Classifier(), frame, "y")
    assert outline(distributed.fit(gt.ID3Classifier(max_depth=9), frame, "y")) == outline(unlimited)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_ranking_has_the_local_probabilities_and_segments(n_classes, class_weight):
    table = loans(0)[[*FEATURES, "status", "weight"]]
    if n_classes == 3:
        table["status"] = table["status"].where(table["status"] == "bad", np.where(table["late"], "late", "good"))
    X, y = table[FEATURES], table["status"]
    estimator = gt.CARTClassifier(event="bad", class_weight=class_weight)
    # The weights of a class are all alike here, so histograms know as much of them as the rows do.
    table["weight"] = np.where(y == "bad", 0.5, 2)
    held = np.random.default_rng(0).random(len(y)) < 0.1
    local = clone(estimator).set_params(pruning__cv=[(~held, held)]).fit(X, y, table["weight"])
    found = distributed.fit(estimator, cut_at_random(table, 0), "status", weight="weight")
    assert found.get_n_leaves() > 2
    assert found.predict_proba(X) == pytest.approx(local.predict_proba(X))
    segments = found.segments(X, y)
    pd.testing.assert_frame_equal(segments, local.segments(X, y))
    assert segments.attrs["columns"][0]["missing_share"] == pytest.approx(X["debt"].isna().mean())


def test_a_single_leaf_is_warned_of():
    table = pd.DataFrame({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10})
    with pytest.warns(gt.GlasstreeWarning, match="event='yes'"):
        distributed.fit(gt.CARTClassifier(), cut_at_random(table, 0), "y")
