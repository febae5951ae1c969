"""The segment table's figures, against the same figures worked out from the rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from support.loans import FEATURES, SMALL_TREE, loans

import glasstree as gt
from glasstree.explain.rates import shown_rates

TRAIN = loans(0)
X = TRAIN[FEATURES]
RELEASED = Path(__file__).parents[1] / "formats"


def by_segment(model, table, rows):
    leaves = model.apply(rows[FEATURES])
    return [rows[leaves == leaf] for leaf in table["leaf"]]


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def reloaded(model, folder):
    model.save(folder / "model.json")
    return gt.load(folder / "model.json")


def test_rates_are_those_of_the_rows():
    model = gt.CARTClassifier(**SMALL_TREE).fit(X, TRAIN["status"])
    table = model.segments()
    parts = by_segment(model, table, TRAIN)
    rows = np.array([len(part) for part in parts])
    events = np.array([part["defaulted"].sum() for part in parts])
    intervals = [stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in zip(events, rows, strict=True)]
    assert (table["rows"].tolist(), table["events"].tolist()) == (rows.tolist(), events.tolist())
    assert table[["rate_low", "rate_high"]].to_numpy() == pytest.approx(np.array(intervals))
    assert table["lift"].tolist() == pytest.approx(events / rows / TRAIN["defaulted"].mean())
    assert table["cumulative_share"].tolist() == pytest.approx(rows.cumsum() / len(X))
    assert table["cumulative_gain"].tolist() == pytest.approx(events.cumsum() / events.sum())
    assert table["rate"].is_monotonic_decreasing
    assert table["rule"].tolist() == model.to_rules(as_frame=True).loc[table["leaf"], "rule"].tolist()
    assert table.attrs["event"] == "bad"
    assert table.attrs["training_auc"] == pytest.approx(roc_auc_score(TRAIN["defaulted"], model.predict_proba(X)[:, 0]))
    assert "probability" not in table


def test_names_follow_the_models_order_and_not_the_rates():
    model = gt.DistilledClassifier(event="bad", max_leaf_nodes=8, n_samples=2000).fit(X[:400], TRAIN["status"][:400])
    table = model.segments()
    numbers = shown_rates(model._fitted_model).segment_numbers
    assert table["name"].tolist() == [f"Segment {numbers[leaf]}" for leaf in table["leaf"]]
    probabilities = table.set_index("leaf").loc[model.apply(X), "probability"]
    assert probabilities.tolist() == pytest.approx(model.predict_proba(X)[:, 0])


@pytest.mark.parametrize("unit", [1, 1e-200, 1e90])
def test_weights_and_counts_give_true_counts_and_an_effective_base(unit, tmp_path):
    model = gt.CARTClassifier(**SMALL_TREE).fit(X, TRAIN["status"], TRAIN["weight"] * unit, counts=TRAIN["cases"])
    table = reloaded(model, tmp_path).segments()
    cases = TRAIN.loc[TRAIN.index.repeat(TRAIN["cases"])]
    for segment, part in zip(table.itertuples(), by_segment(model, table, cases), strict=True):
        assert (segment.rows, segment.events) == (len(part), part["defaulted"].sum())
        assert segment.share == pytest.approx(part["weight"].sum() / cases["weight"].sum())
        assert segment.rate == pytest.approx(np.average(part["defaulted"], weights=part["weight"]))
        assert segment.effective_rows == pytest.approx(kish(part["weight"]))
        # At each end of Wilson's interval, the observed rate is 1.96 standard errors away.
        error_at_end = np.sqrt(segment.rate_high * (1 - segment.rate_high) / kish(part["weight"]))
        assert (segment.rate_high - segment.rate) / error_at_end == pytest.approx(stats.norm.ppf(0.975))


@pytest.mark.parametrize("weights", [None, "weight"])
def test_class_weights_are_only_in_the_probability(weights, tmp_path):
    model = gt.CARTClassifier(class_weight="balanced", **SMALL_TREE).fit(X, TRAIN["status"], TRAIN.get(weights))
    table = reloaded(model, tmp_path).segments()
    parts = by_segment(model, table, TRAIN)
    rates = [np.average(part["defaulted"], weights=part.get(weights)) for part in parts]
    assert table["rate"].tolist() == pytest.approx(rates)
    assert (table["probability"] > table["rate"]).any()
    if weights:
        assert table["effective_rows"].tolist() == pytest.approx([kish(part[weights]) for part in parts], rel=0.1)


def test_amounts_have_means_with_students_interval():
    model = gt.CARTRegressor(**SMALL_TREE).fit(X, TRAIN["loss"])
    later = loans(1)
    table = model.segments(later[FEATURES], later["loss"])
    parts = [part["loss"] for part in by_segment(model, table, TRAIN)]
    intervals = [stats.ttest_1samp(part, 0).confidence_interval() for part in parts]
    assert table[["mean_low", "mean_high"]].to_numpy() == pytest.approx(np.array(intervals))
    assert table["cumulative_gain"].tolist() == pytest.approx(
        np.cumsum([sum(part) for part in parts]) / sum(TRAIN.loss)
    )
    assert table["new_mean"].tolist() == pytest.approx(
        [part["loss"].mean() for part in by_segment(model, table, later)]
    )
    assert gt.CARTRegressor(**SMALL_TREE).fit(X, TRAIN["loss"] - 50).segments()["lift"].isna().all()


def test_a_median_or_a_constrained_prediction_is_not_called_a_mean():
    medians = gt.CARTRegressor(criterion="absolute_error", **SMALL_TREE).fit(X, TRAIN["loss"])
    later = loans(1)
    table = medians.segments(later[FEATURES], later["loss"])
    expected = [part["loss"].median() for part in by_segment(medians, table, later)]
    assert table["new_median"].tolist() == pytest.approx(expected)
    constrained = gt.CARTRegressor(monotonic_cst={"late": 1}, **SMALL_TREE).fit(X, TRAIN["loss"])
    other_table = constrained.segments(X, TRAIN["loss"])
    assert {"median", "mean", "prediction"} & {*table} == {"median"}
    assert {"median", "mean", "prediction"} & {*other_table} == {"prediction"}
    assert table["moved"].isna().all()


def test_a_target_of_0_and_1_is_a_rate():
    model = gt.CARTRegressor(**SMALL_TREE).fit(X, TRAIN["defaulted"])
    table = model.segments()
    assert table["events"].tolist() == [part["defaulted"].sum() for part in by_segment(model, table, TRAIN)]
    with pytest.raises(gt.InputError, match="only ever 0 or 1"):
        model.segments(X, TRAIN["late"])


def test_an_event_can_be_named_and_must_be_among_three_classes():
    model = gt.CARTClassifier(**SMALL_TREE).fit(X[["debt", "late"]], TRAIN["purpose"])
    with pytest.raises(gt.InputError, match=r"Name the one to rank by, with event \(--event\)"):
        model.segments()
    with pytest.raises(gt.InputError, match=r"not a class.*Did you mean 'shop'"):
        model.segments(event="shops")
    with_own_event = clone(model).set_params(event="car").fit(X[["debt", "late"]], TRAIN["purpose"])
    assert with_own_event.segments()["events"].sum() == sum(TRAIN["purpose"] == "car")
    assert with_own_event.segments(event="shop")["events"].sum() == sum(TRAIN["purpose"] == "shop")


@pytest.mark.parametrize(
    ("estimator", "target", "arguments", "message"),
    [
        (gt.C50Classifier(trials=2, max_depth=1), "status", {}, "--tree N.*distilled"),
        (gt.C50Classifier(rules=True, max_depth=1), "status", {}, "rule set.*distilled"),
        (gt.CARTRegressor(**SMALL_TREE), ["loss", "late"], {}, "single target"),
        (gt.CARTRegressor(**SMALL_TREE), "loss", {"event": 1}, "predicts a number"),
        (gt.CARTRegressor(**SMALL_TREE), "loss", {"y": [1]}, "Pass those rows as X"),
        (gt.CARTRegressor(**SMALL_TREE), "loss", {"X": X, "y": [1]}, "but y has 1"),
        (gt.CARTRegressor(**SMALL_TREE), "loss", {"X": X[:0]}, "no new rows"),
    ],
)
def test_refusals_give_the_way_out(estimator, target, arguments, message):
    with pytest.raises(gt.InputError, match=message):
        clone(estimator).fit(X, TRAIN[target]).segments(**arguments)


def test_a_segment_without_training_rows_has_defined_values():
    rows = pd.DataFrame({"a": list("ppqqq"), "b": list("xyxyz")})
    model = gt.ID3Classifier(root_feature="a").fit(rows, ["bad", "good", "good", "good", "good"])
    table = model.segments(pd.DataFrame({"a": ["p"], "b": ["z"]}), ["bad"])
    empty = table[table["rows"] == 0].squeeze()
    assert (empty["new_rows"], empty["probability"], empty["moved"]) == (1, 0.5, False)
    assert np.isnan(empty["rate"])
    assert empty["psi"] == pytest.approx((1 - 0.1) * np.log(1 / 0.1))  # half of one of 5 rows is 0.1
    assert table["cumulative_gain"].iloc[-1] == 1


def is_one_tree_of_one_target(path):
    document = json.loads(path.read_bytes())
    return "ensemble" not in document and len(document["targets"]) == 1


@pytest.mark.filterwarnings("ignore::glasstree.UnseenCategoryWarning")
@pytest.mark.parametrize(
    "path",
    sorted(filter(is_one_tree_of_one_target, RELEASED.glob("*/*.model.json"))),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_released_file_has_segments(path):
    model, rows = gt.load(path), gt.read_table(path.with_name("rows.csv"))
    rows = rows if hasattr(model, "feature_names_in_") else rows[["amount", "count"]].to_numpy(float)
    event = model.classes_[0] if hasattr(model, "classes_") else None
    assert model.segments(event=event)["rows"].sum() == pytest.approx(model.root_.rows)
    if path == RELEASED / "2" / "cart.model.json":  # It had both kinds of weights, and does not tell them apart.
        with pytest.raises(gt.InputError, match="class weights that it does not record"):
            model.segments(rows, event=event)
        return
    y = model.predict(rows)
    if isinstance(model, gt.SurvivalTree):
        y = [(1 / risk, model.event) for risk in y]
    exposure = np.ones(len(rows)) if model._fitted_model.task.has_exposure else None
    table = model.segments(rows, y, event=event, exposure=exposure)
    assert table["new_rows"].sum() == pytest.approx(len(rows))
    assert np.isfinite(table["psi"]).all()
