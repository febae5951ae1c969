"""A count over an exposure is predicted as a rate, and every figure of it goes by its own name."""

import json

import numpy as np
import pandas as pd
import pytest
import sklearn
from matplotlib.figure import Figure
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance
from sklearn.model_selection import KFold, cross_val_score

import glasstree as gt

FEATURES = ["age", "area", "power"]


def policies(n_rows, seed, city_factor=2):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows),
            "area": random.choice(["city", "town", "rural"], n_rows),
            "power": random.normal(100, 20, n_rows).round(1),
            "years": random.uniform(0.05, 1, n_rows).round(2),
        }
    )
    rates = 0.1 * np.where(table["age"] < 26, 3, 1) * np.where(table["area"] == "city", city_factor, 1)
    return table.assign(claims=random.poisson(rates * table["years"]))


TABLE = policies(1200, 0)
LATER = policies(800, 1)
X, Y, YEARS = TABLE[FEATURES], TABLE["claims"], TABLE["years"]
VALIDATION = {"X_val": LATER[FEATURES], "y_val": LATER["claims"], "exposure_val": LATER["years"]}


def small_tree(**parameters):
    return gt.CARTRegressor(**{"pruning": None, "max_depth": 2, "min_samples_leaf": 50} | parameters)


def deviance(model, table):
    rates = table["claims"] / table["years"]
    return mean_poisson_deviance(rates, model.predict(table[FEATURES]), sample_weight=table["years"])


@pytest.fixture(scope="module")
def model():
    return small_tree().fit(X, Y, exposure=YEARS)


# The fit.


def test_the_tree_is_rparts(model):
    # rpart 4.1.19: rpart(cbind(years, claims) ~ ., method = "poisson", parms = list(shrink = 0), cp = 0, maxdepth = 2,
    # minbucket = 50)
    segments = model.segments()
    assert segments["rule"].tolist() == [
        "area = city and age ≤ 27.5",
        "area = city and age > 27.5",
        "area in {rural, town} and age ≤ 25.5",
        "area in {rural, town} and age > 25.5",
    ]
    assert segments["rows"].tolist() == [50, 331, 103, 716]
    assert segments["events"].tolist() == [13, 48, 13, 31]
    assert segments["rate"].tolist() == pytest.approx([0.4742795, 0.2748354, 0.2296820, 0.0830409], abs=1e-7)
    assert deviance(model, TABLE) * YEARS.sum() == pytest.approx(42.11498 + 189.51516 + 51.85008 + 193.14772)


@pytest.mark.parametrize(
    "roles",
    [
        {},
        {"sample_weight": 1.0 + X["age"] % 3},
        {"sample_weight": X["age"] % 3, "counts": 1 + X["age"] % 2},
        {"groups": np.arange(1200) // 10},
        {"time_order": np.arange(1200)},
    ],
    ids=lambda roles: "+".join(roles),
)
def test_it_is_the_recipe_by_hand(roles):
    fitted = gt.CARTRegressor(min_samples_leaf=50).fit(X, Y, exposure=YEARS, **roles)
    weighted = roles | {"sample_weight": roles.get("sample_weight", 1) * YEARS}
    by_hand = gt.CARTRegressor(criterion="poisson", min_samples_leaf=50).fit(X, Y / YEARS, **weighted)
    assert fitted.get_n_leaves() > 1
    np.testing.assert_allclose(fitted.predict(X), by_hand.predict(X))


def test_validation_rows_prune_by_their_exposure():
    fitted = small_tree(pruning="reduced_error", max_depth=4).fit(X, Y, exposure=YEARS, **VALIDATION)
    assert "exposure" in str(fitted.steps(X, Y, exposure=YEARS, arithmetic=True, max_depth=0, **VALIDATION))
    in_months = VALIDATION | {"exposure_val": LATER["years"] * 12}
    other = small_tree(pruning="reduced_error", max_depth=4).fit(X, Y, exposure=YEARS, **in_months)
    assert deviance(fitted, LATER) < deviance(other, LATER)


@pytest.mark.parametrize(
    "estimator",
    [
        gt.ForestRegressor(n_estimators=5, min_samples_leaf=100),
        gt.ObliqueRegressor(pruning=None, max_depth=1, min_samples_leaf=100),
        gt.DistilledRegressor(max_leaf_nodes=3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_other_regressors_predict_rates(estimator):
    estimator.fit(X, Y, exposure=YEARS)
    assert estimator.predict(X) @ YEARS == pytest.approx(Y.sum(), rel=0.15)
    assert estimator.score(X, Y, exposure=YEARS) > 0.03
    assert "events" not in estimator.to_text() or not isinstance(estimator, gt.DistilledRegressor)


def test_dask_gives_the_same_figures():
    dd = pytest.importorskip("dask.dataframe")
    from glasstree import distributed

    frame = dd.from_pandas(TABLE, npartitions=2)
    fitted = distributed.fit(small_tree(max_depth=1), frame, "claims", exposure="years")
    expected = small_tree(max_depth=1).fit(X, Y, exposure=YEARS)
    pd.testing.assert_frame_equal(fitted.segments(), expected.segments())
    with pytest.raises(gt.InputError, match="predicts classes"):
        distributed.fit(gt.CARTClassifier(), frame, "claims", exposure="years")


# Scores.


def test_the_estimate_is_per_unit_of_exposure():
    estimate = small_tree().estimate(X, Y, exposure=YEARS)
    overall = Y.sum() / YEARS.sum()
    assert (estimate.measure, estimate.r2) == ("deviance_per_exposure", None)
    assert estimate.baseline_answer == pytest.approx(overall)
    assert estimate.baseline == pytest.approx(517.63647 / YEARS.sum())  # rpart's deviance of the root
    assert str(estimate).startswith("Poisson deviance per unit of exposure on unseen data")
    assert "weight" not in str(estimate)


def test_the_standard_error_is_that_of_a_ratio(model):
    from scipy import stats

    found = model.edit(X, Y, exposure=YEARS).scores().training
    expected = model.predict(X) * YEARS
    deviances = 2 * (stats.poisson.logpmf(Y, Y) - stats.poisson.logpmf(Y, expected))
    assert found.standard_error == pytest.approx(np.linalg.norm(deviances - found.score * YEARS) / YEARS.sum())


def test_a_count_of_0_or_1_is_no_probability():
    had_claim = Y.clip(upper=1)
    ones = np.ones(len(Y))
    assert small_tree().estimate(X, had_claim, exposure=ones).auc is None
    assert "%" not in small_tree().fit(X, had_claim, exposure=ones).to_text()


def test_score_is_the_deviance_explained_and_is_routed(model):
    expected = d2_tweedie_score(Y / YEARS, model.predict(X), sample_weight=YEARS, power=1)
    assert model.score(X, Y, exposure=YEARS) == pytest.approx(expected)
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = small_tree().set_fit_request(exposure=True).set_score_request(exposure=True)
        scores = cross_val_score(estimator, X, Y, cv=KFold(2), params={"exposure": YEARS})
    half = small_tree().fit(X[600:], Y[600:], exposure=YEARS[600:])
    assert scores[0] == pytest.approx(half.score(X[:600], Y[:600], exposure=YEARS[:600]))


@pytest.mark.slow
def test_compare():
    comparison = gt.compare(X[:200], Y[:200], exposure=YEARS[:200], max_leaf_nodes=2)
    assert "deviance per unit of exposure" in str(comparison)
    assert "--exposure years" in comparison.command


# What is shown.


def test_outputs_name_their_figures(model):
    assert model.to_text().splitlines()[0].split()[-4:] == ["rate", "rows", "events", "exposure"]
    reason = str(model.explain([{"age": 20, "area": "city", "power": 90}])[0])
    assert "rate of claims = 0.4743" in reason
    for text in (reason, model.to_rules(), model.to_svg()):
        assert "events 13" in text
        assert "exposure 27.4" in text
    assert model.to_rules(as_frame=True)["events"].sum() == Y.sum()
    page = model.to_html(X, Y, exposure=YEARS)
    assert "105 events in an exposure of 632, a rate of 0.1661" in page
    assert "the expected claims for each unit of years" in page
    assert "cross-validation, by weight" not in page
    ax = gt.plots.step_function(model, X, Y, "age", exposure=YEARS, ax=Figure().subplots())
    assert ax.get_ylabel() == "rate of claims"


def test_sample_weights_are_named_unless_they_are_equal(model):
    assert small_tree().fit(X, Y, np.full(1200, 3.0), exposure=YEARS).to_text() == model.to_text()
    weights = 1.0 + X["age"] % 3
    segments = small_tree().fit(X, Y, weights, exposure=YEARS).segments()
    assert segments["weighted_events"].sum() == weights @ Y
    assert "events" not in segments
    assert segments["rate_low"].isna().all()


def test_segments_have_exact_intervals(model):
    from scipy import stats

    segments = model.segments()
    exposure = segments["exposure"]
    assert exposure.sum() == pytest.approx(YEARS.sum())
    np.testing.assert_allclose(stats.poisson.sf(segments["events"] - 1, segments["rate_low"] * exposure), 0.025)
    np.testing.assert_allclose(stats.poisson.cdf(segments["events"], segments["rate_high"] * exposure), 0.025)


@pytest.mark.parametrize(("city_factor", "moved"), [(2, [False, False]), (8, [True, False]), (0, [True, False])])
def test_segments_flag_a_rate_that_moved(city_factor, moved):
    later = policies(3000, 2, city_factor)
    fitted = small_tree(max_depth=1).fit(X, Y, exposure=YEARS)
    segments = fitted.segments(later[FEATURES], later["claims"], exposure=later["years"])
    assert segments["new_events"].sum() == later["claims"].sum()
    assert segments["new_exposure"].sum() == pytest.approx(later["years"].sum())
    assert segments["moved"].tolist() == moved
    assert segments.attrs["order_holds"] == (city_factor > 0)


def test_editing(model):
    draft = gt.CARTRegressor().edit(X, Y, exposure=YEARS, **VALIDATION)
    draft.split(0, "age", at=25)
    assert draft.scores().validation.score == pytest.approx(deviance(draft.model, LATER))
    assert draft.segments()["new_events"].sum() == LATER["claims"].sum()
    program = {"__name__": "edits"}
    exec(draft.to_script(), program)
    assert program["edit"](X, Y, exposure=YEARS).model.predict(X).tolist() == draft.model.predict(X).tolist()
    refreshed = model.refresh(LATER[FEATURES], LATER["claims"], exposure=LATER["years"])
    assert refreshed.segments()["events"].sum() == LATER["claims"].sum()


def test_the_file_records_the_exposure(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    assert gt.load(path).to_text() == model.to_text()
    document = json.loads(path.read_text())
    assert (document["version"], document["targets"][0]["exposure"]) == (2, "years")
    path.write_text(json.dumps(document | {"criterion": "squared_error"}))
    with pytest.raises(gt.InputError, match="an exposure is only for"):
        gt.load(path)


# Bad input.


@pytest.mark.parametrize(
    ("value", "words"),
    [(np.nan, "missing in 1 row"), (np.inf, "infinite"), (0, "is 0 in 1 row, first at position 7"), (-1, "negative")],
)
def test_a_bad_exposure_is_refused_unless_its_row_is_left_out(value, words):
    is_bad = X.index == 7
    with pytest.raises(gt.InputError, match=words):
        small_tree().fit(X, Y, exposure=YEARS.mask(is_bad, value))
    small_tree().fit(X, Y, 1.0 - is_bad, exposure=YEARS.mask(is_bad, value))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: small_tree().fit(X, Y - 1, exposure=YEARS), "claims is negative"),
        (lambda _: small_tree().fit(X, Y * 0, exposure=YEARS), "claims is 0 in every row"),
        (lambda _: small_tree().fit(X, Y, exposure=YEARS * 1e-300), "another unit"),
        (lambda _: small_tree().fit(X, Y, exposure="years"), "not a column's name"),
        (lambda _: small_tree().fit(X, np.column_stack([Y, Y]), exposure=YEARS), "single count"),
        (lambda _: small_tree(criterion="absolute_error").fit(X, Y, exposure=YEARS), "Leave out criterion"),
        (lambda _: gt.CARTClassifier().fit(X, Y, exposure=YEARS), "predicts classes"),
        (lambda _: gt.CARTRegressor().fit(X, Y, exposure=YEARS, X_val=X, y_val=Y), "need exposure_val"),
        (lambda _: small_tree().fit(X, Y).refresh(X, Y, exposure=YEARS), "fitted without an exposure"),
        (lambda model: model.refresh(X, Y), "need exposure"),
        (lambda model: model.score(X, Y), "need exposure"),
        (lambda model: model.segments(X), "need exposure"),
        (lambda model: model.to_html(X, Y), "need exposure"),
    ],
)
def test_refusals(model, call, words):
    with pytest.raises(gt.InputError, match=words):
        call(model)


# The command line.


def test_commands_find_the_exposure(cli):
    TABLE.to_csv("a.csv", index=False)
    LATER.to_csv("b.csv", index=False)
    LATER.rename(columns={"years": "time"}).to_csv("c.csv", index=False)
    fit = ["fit", "a.csv", "--target", "claims", "--exposure", "years", "--set", "min_samples_leaf=50"]
    fitted = cli(*fit, "--validation", "b.csv", "--json", "-o", "m.json")
    assert "classes" not in fitted.err
    document = json.loads(fitted.out)
    assert (document["features"], document["exposure"], document["nodes"][0]["events"]) == (FEATURES, "years", 105)

    expected = pytest.approx(deviance(gt.load("m.json"), LATER))
    assert json.loads(cli("evaluate", "m.json", "b.csv", "--json").out)["score"] == expected
    assert json.loads(cli("evaluate", "m.json", "c.csv", "--exposure", "time", "--json").out)["score"] == expected
    assert "--exposure" in cli("evaluate", "m.json", "c.csv", status=2).err
    n_claims = LATER["claims"].sum()
    assert json.loads(cli("refresh", "m.json", "b.csv", "--json").out)["nodes"][0]["events"] == n_claims
    assert json.loads(cli("segments", "m.json", "b.csv", "--json").out)["files"][0]["total"]["new_events"] == n_claims
    cli("segments", "m.json", "b.csv", "-o", "segments.xlsx")
    assert "predicts classes" in cli(*fit, "--algorithm", "c45", status=2).err
