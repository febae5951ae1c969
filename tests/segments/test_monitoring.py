"""New rows beside the training rows: real changes are flagged, and chance seldom is."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from support.loans import FEATURES, SMALL_TREE, loans

import glasstree as gt

TRAIN = loans(0, 4000)
LATER = loans(1, 4000)


@pytest.fixture(scope="module")
def model():
    return gt.CARTClassifier(event="bad", unseen="ignore", **SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["status"])


def compared(model, rows, **options):
    return model.segments(rows[FEATURES], rows["status"], **options)


@pytest.mark.parametrize("weights", [None, "weight"])
@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (gt.C45Classifier(), "status"),
        (gt.C50Classifier(class_weight="balanced", max_depth=4), "status"),
        (gt.CARTClassifier(missing="surrogate", costs={("bad", "good"): 5}, **SMALL_TREE), "status"),
        (gt.ObliqueClassifier(max_depth=2, pruning=None), "status"),
        (gt.CARTRegressor(missing="fractional", **SMALL_TREE), "loss"),
        (gt.CARTRegressor(criterion="poisson", **SMALL_TREE), "loss"),
    ],
    ids=["c45", "c50", "surrogates", "oblique", "shared amounts", "poisson"],
)
def test_the_training_rows_show_no_change(estimator, target, weights, tmp_path):
    rows = TRAIN[:1000]
    arguments = (rows[FEATURES], rows[target], rows.get(weights))
    clone(estimator).fit(*arguments, counts=rows["cases"]).save(tmp_path / "model.json")
    table = gt.load(tmp_path / "model.json").segments(*arguments, counts=rows["cases"])
    for name in {"rows", "share", "events", "rate", "mean"} & {*table}:
        assert table[f"new_{name}"].tolist() == pytest.approx(table[name].tolist(), nan_ok=True)
    assert (table.attrs["psi"], table["moved"].any(), table.attrs["order_holds"]) == (0, False, True)
    assert table.attrs["auc"] == pytest.approx(table.attrs["training_auc"])
    assert [check["more_missing"] for check in table.attrs["columns"]] == [False]


def test_psi_and_auc_of_weighted_rows(model):
    rows = LATER.assign(weight=LATER["weight"] * (LATER["late"] + 1) * (LATER.index > 99))
    table = compared(model, rows, sample_weight=rows["weight"])
    shares = rows["weight"].groupby(model.apply(rows[FEATURES])).sum()[table["leaf"]].to_numpy() / rows["weight"].sum()
    assert table["psi"].tolist() == pytest.approx((shares - table["share"]) * np.log(shares / table["share"]))
    assert table.attrs["psi"] == pytest.approx(table["psi"].sum())
    assert table["new_rows"].sum() == len(rows) - 100
    scores = model.predict_proba(rows[FEATURES])[:, 0]
    assert table.attrs["auc"] == pytest.approx(roc_auc_score(rows["defaulted"], scores, sample_weight=rows["weight"]))


def test_a_segment_without_new_rows_counts_as_half_a_row(model):
    rows = LATER[model.apply(LATER[FEATURES]) != model.segments()["leaf"][0]]
    first = compared(model, rows).iloc[0]
    half_a_row = 0.5 / len(rows)
    assert (first["new_rows"], first["new_share"], first["moved"]) == (0, 0, False)
    assert np.isnan(first["new_rate"])
    assert first["psi"] == pytest.approx((half_a_row - first["share"]) * np.log(half_a_row / first["share"]))


def test_rows_without_events_have_rates_but_no_auc(model):
    table = compared(model, LATER.assign(status="good"))
    assert table["new_rate"].eq(0).all()
    assert (table.attrs["auc"], table.attrs["order_holds"], table["moved"].any()) == (None, None, True)


def test_rows_without_an_outcome_count_only_towards_the_shares(model):
    table = compared(model, LATER.assign(status=LATER["status"].where(LATER.index < 1000)))
    assert table["new_share"].equals(compared(model, LATER)["new_share"])
    assert table["new_rate"].equals(compared(model, LATER[:1000])["new_rate"])
    assert table["new_outcomes"].sum() == 1000


def test_only_the_segment_that_moved_is_flagged(model):
    last_leaf = model.segments()["leaf"].iloc[-1]
    turns_bad = (model.apply(LATER[FEATURES]) == last_leaf) & (LATER.index % 2 == 0)
    table = compared(model, LATER.assign(status=LATER["status"].mask(turns_bad, "bad")))
    assert table.loc[table["moved"], "leaf"].tolist() == [last_leaf]
    assert table.attrs["order_holds"] is False


def test_the_order_holds_when_all_amounts_rise_but_not_when_they_are_shuffled():
    model = gt.CARTRegressor(**SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["loss"])
    doubled = model.segments(LATER[FEATURES], 2 * LATER["loss"])
    assert (doubled["moved"].any(), doubled.attrs["order_holds"]) == (True, True)
    assert model.segments(LATER[FEATURES], LATER["loss"][::-1]).attrs["order_holds"] is False


@pytest.mark.parametrize(("kind", "target"), [(gt.CARTClassifier, "status"), (gt.CARTRegressor, "loss")])
def test_fresh_samples_of_the_same_population_are_seldom_flagged(kind, target):
    later = loans(100, 10_000)
    n_alarms = np.zeros(2)
    for seed in range(40):
        rows = loans(seed)
        model = kind(pruning=None, max_leaf_nodes=16, min_samples_leaf=30).fit(rows[FEATURES], rows[target])
        table = model.segments(later[FEATURES], later[target])
        n_alarms += table["moved"].any(), not table.attrs["order_holds"]
    assert n_alarms.max() <= 3


def test_missing_values_and_new_categories_are_told_apart(model):
    rows = LATER.assign(debt=LATER["debt"].mask(LATER.index < 800))
    rows.loc[:199, "purpose"] = ["boat"] * 50 + ["farm"] * 148 + [None] * 2
    debt, purpose = compared(model, rows).attrs["columns"]
    assert (debt["missing_share"], debt["more_missing"]) == (TRAIN["debt"].isna().mean(), True)
    assert debt["new_missing_share"] == rows["debt"].isna().mean()
    assert (purpose["new_missing_share"], purpose["more_missing"]) == (2 / 4000, False)
    assert (purpose["new_category_share"], purpose["many_new_categories"]) == (198 / 4000, True)
    assert purpose["new_categories"] == ("farm", "boat")


def test_format_1_says_only_whether_a_column_had_gaps(tmp_path):
    gt.CARTClassifier(**SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["status"]).save(tmp_path / "model.json")
    rows = LATER.assign(late=LATER["late"].mask(LATER.index < 800))
    debt, late = compared(gt.load(tmp_path / "model.json"), rows).attrs["columns"]
    assert (debt["missing_share"], debt["more_missing"]) == (None, None)
    assert (late["missing_share"], late["more_missing"]) == (0, True)
