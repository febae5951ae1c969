"""The AUC, KS and the Brier score: in estimates, in `evaluate`, and as curves."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import binomtest, ks_2samp
from sklearn.base import clone
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.model_selection import LeaveOneOut, PredefinedSplit

import glasstree as gt
from glasstree import plots
from glasstree.explain.calibration import calibration
from glasstree.explain.event_scores import EventScores
from glasstree.pruning import CostComplexity
from glasstree.render.wording.event_summary import auc_text

SMALL_TREE = {"max_depth": 2, "pruning": None, "min_samples_leaf": 10}
PLOTS = (plots.roc_curve, plots.gains_curve, plots.calibration_curve)


def scored_rows(seed, n_rows=200):
    """Probabilities with many ties, outcomes that follow them, and weights."""
    random = np.random.default_rng(seed)
    probabilities = random.beta(1, 3, n_rows).round(1)
    return probabilities, random.random(n_rows) < probabilities, random.lognormal(size=n_rows)


def loans(n_rows=400):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"debt": random.normal(size=n_rows), "age": random.normal(size=n_rows)})
    is_bad = random.random(n_rows) < 1 / (1 + np.exp(2.3 - 1.5 * X["debt"]))
    return X, pd.Series(np.where(is_bad, "bad", "good"), name="loan")


def area(x, y):
    return np.diff(x) @ (y[1:] + y[:-1]) / 2


def curve_of(plot, *arguments, **options):
    return plot(*arguments, **options, ax=Figure().subplots()).get_lines()[1].get_xydata().T


@pytest.mark.parametrize("sign", [1, -1])
def test_one_model_is_scored_as_by_scikit_learn_and_scipy(sign):
    p, y, weights = scored_rows(0)
    p = 0.5 + sign * (p - 0.5)
    found = EventScores(p, y, weights)
    false_rates, true_rates, _ = roc_curve(y, p, sample_weight=weights)
    assert found.auc == pytest.approx(roc_auc_score(y, p, sample_weight=weights))
    assert found.ks == pytest.approx(np.abs(true_rates - false_rates).max())
    assert found.brier == pytest.approx(brier_score_loss(y, p, sample_weight=weights))
    assert EventScores(p, y, np.ones(len(p))).ks == pytest.approx(ks_2samp(p[y], p[~y]).statistic)


def test_the_standard_error_is_that_of_delong():
    p, y, _ = scored_rows(1)
    wins = (np.sign(p[y][:, None] - p[~y]) + 1) / 2
    variance = wins.mean(axis=1).var(ddof=1) / y.sum() + wins.mean(axis=0).var(ddof=1) / (~y).sum()
    assert EventScores(p, y, np.full(len(p), 1e-200)).auc_standard_error == pytest.approx(variance**0.5)


def test_counts_are_cases_but_copies_in_a_group_are_not():
    p, y, weights = scored_rows(2)
    folds = np.arange(len(p)) % 3
    counts = np.random.default_rng(0).integers(1, 5, len(p))
    rows = np.repeat(np.arange(len(p)), counts)
    counted = EventScores(p, y, weights * counts, counts, folds=folds)
    written_out = EventScores(p[rows], y[rows], weights[rows], folds=folds[rows])
    for name in ("auc", "auc_standard_error", "ks", "brier"):
        assert getattr(counted, name) == pytest.approx(getattr(written_out, name))
    np.testing.assert_allclose(calibration(counted), calibration(written_out))

    grouped = EventScores(p[rows], y[rows], weights[rows], groups=rows, folds=folds[rows])
    weighted = EventScores(p, y, weights * counts, folds=folds)
    assert grouped.auc_standard_error == pytest.approx(weighted.auc_standard_error)
    assert grouped.auc_standard_error > 1.2 * counted.auc_standard_error


@pytest.mark.parametrize("n_groups", [5, 40])
def test_the_standard_error_is_the_spread_over_many_samples(n_groups):
    """With five groups, each is a whole fold."""
    random = np.random.default_rng(0)
    found = []
    for _ in range(300):
        groups = random.integers(n_groups, size=600)
        p = random.random(600)
        slopes = random.uniform(-1, 1, n_groups)[groups]
        y = random.random(600) < 0.3 + 0.5 * slopes * (p - 0.5)
        scores = EventScores(p, y, random.lognormal(sigma=0.5, size=600), groups=groups, folds=groups % 5)
        found.append((scores.auc, scores.auc_standard_error))
    aucs, errors = np.array(found).T
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(aucs.std(), rel=0.1)


def test_folds_are_ranked_apart_and_one_without_events_is_passed_over():
    p = np.array([0.9, 0.8, 0.7, 0.6, 0.2, 0.1, 0.95, 0.99])
    y = np.array([1, 0, 1, 0, 1, 0, 0, 0], bool)
    found = EventScores(p, y, np.ones(8), folds=np.array([0, 0, 0, 0, 1, 1, 2, 2]))
    assert found.auc == pytest.approx(2 / 3 * 0.75 + 1 / 3 * 1.0)
    assert area(found.roc.others, found.roc.events) == pytest.approx(found.auc)
    assert found.ks == pytest.approx(2 / 3)
    assert found.best_cut == pytest.approx((3 / 8 * 2 / 3, 2 / 3))


def test_no_cut_is_praised_in_a_ranking_that_is_worse_than_chance():
    found = EventScores(np.array([0.9, 0.5, 0.1]), np.array([True, False, True]), np.array([1.0, 5.0, 3.0]))
    assert (found.auc, found.best_cut) == (pytest.approx(0.25), None)


def test_a_single_event_has_no_standard_error():
    found = EventScores(np.array([0.1, 0.2, 0.3]), np.array([False, True, False]), np.ones(3))
    assert auc_text(found.auc, found.auc_standard_error) == "AUC 0.50"
    assert auc_text(0.71234, 0.0042) == "AUC 0.712 ± 0.004"


@pytest.mark.parametrize("role", [None, "groups", "time_order", "sample_weight"])
def test_a_constant_ranks_exactly_as_chance(role):
    X, y = loans(203)
    roles = {} if role is None else {role: 1 + np.arange(203) // 7}
    constant = gt.CARTClassifier(event="bad", max_depth=0, pruning=None)
    found = constant.estimate(X, y, **roles)
    assert (found.auc, found.ks, found.auc_standard_error) == (0.5, 0, 0)
    assert "no better than chance" in str(found)
    assert curve_of(plots.calibration_curve, constant, X, y, **roles).shape == (2, 1)


def test_an_estimate_is_that_of_models_fitted_on_each_fold():
    X, y = loans()
    y = y.mask((y == "good") & (X["age"] > 0), "repaid")
    weights = np.random.default_rng(0).lognormal(size=len(y))
    folds = PredefinedSplit(np.arange(len(y)) % 4)
    learner = gt.CARTClassifier(event="good", max_depth=3, pruning=CostComplexity(0.0, cv=folds))
    p, is_event, aucs, sizes = np.zeros(len(y)), (y == "good").to_numpy(), [], []
    for train, test in folds.split():
        model = clone(learner).set_params(pruning=CostComplexity(0.0)).fit(X.iloc[train], y[train], weights[train])
        p[test] = model.predict_proba(X.iloc[test])[:, 1]
        aucs.append(roc_auc_score(is_event[test], p[test], sample_weight=weights[test]))
        sizes.append(1 / (1 / (weights[test] @ is_event[test]) + 1 / (weights[test] @ ~is_event[test])))
    found = learner.estimate(X, y, weights)
    assert found.measure == "accuracy"
    assert found.auc == pytest.approx(np.average(aucs, weights=sizes))
    assert found.brier == pytest.approx(brier_score_loss(is_event, p, sample_weight=weights))
    assert area(*curve_of(plots.roc_curve, learner, X, y, weights)) == pytest.approx(found.auc)
    assert "By weight, the riskiest" in str(found)


def test_which_targets_have_an_auc_and_how_it_is_said():
    X, y = loans()
    named = gt.CARTClassifier(event="bad", **SMALL_TREE).estimate(X, y)
    assert re.fullmatch(
        r"On unseen data: AUC 0\.\d\d ± 0\.0\d, KS 0\.\d\d\. The riskiest \d+% of rows hold \d+% of the events\.\n"
        r'Brier score 0\.\d+, against 0\.\d+ for a constant\. Accuracy .*, against .* for always "good"\.\n'
        r"Method: cross-validation\.",
        str(named),
    )
    two_classes = gt.CARTClassifier(**SMALL_TREE).estimate(X, y)
    assert re.match(r"Accuracy on unseen data: .*%, AUC 0\.\d\d ± 0\.0\d \(cross-validation\)", str(two_classes))
    zero_one = gt.CARTRegressor(**SMALL_TREE).estimate(X, (y == "bad") * 1)
    assert (zero_one.measure, zero_one.brier) == ("rmse", pytest.approx(zero_one.score**2))
    assert zero_one.auc > 0.7
    assert "AUC" in str(zero_one)

    amounts = gt.CARTRegressor(**SMALL_TREE).estimate(X, (y == "bad") * 2)
    three_classes = gt.CARTClassifier(**SMALL_TREE).estimate(X, y.mask(X["age"] > 1, "old"))
    for found in (amounts, three_classes):
        assert (found.auc, found.auc_standard_error, found.ks, found.brier) == (None,) * 4
        assert "AUC" not in str(found)


def test_folds_of_one_row_cannot_rank():
    X, y = loans(30)
    found = gt.CARTClassifier(pruning=CostComplexity(0.01, cv=LeaveOneOut())).estimate(X, y)
    assert (found.auc, found.ks) == (None, None)
    assert "no fold has both" in str(found)


@pytest.mark.parametrize("flags", [["--event", "bad"], ["--algorithm", "forest", "--set", "n_estimators=3"]])
def test_fit_and_evaluate_give_the_figures(flags, cli):
    X, y = loans()
    table = X.assign(loan=y)
    table[:200].to_csv("old.csv", index=False)
    table[200:].to_csv("new.csv", index=False)
    options = ["--target", "loan", "--pruning", "none", "--max-depth", 2, "-o", "model.json", "--json"]
    fitted = json.loads(cli("fit", "old.csv", *options, *flags).out)
    assert fitted["event"] == ("bad" if "bad" in flags else None)
    assert fitted["estimate"]["auc"] > 0.6

    p = gt.load("model.json").predict_proba(X[200:])[:, 0]
    found = json.loads(cli("evaluate", "model.json", "new.csv", "--json").out)
    assert found["auc"] == pytest.approx(roc_auc_score(y[200:] == "bad", p))
    assert found["brier"] == pytest.approx(brier_score_loss(y[200:] == "bad", p))
    assert f"AUC {found['auc']:.2f}" in cli("evaluate", "model.json", "new.csv").out

    for label, words in (("good", "no events"), ("bad", "only events" if "bad" in flags else "no events")):
        table[y == label].to_csv("one.csv", index=False)
        outcome = cli("evaluate", "model.json", "one.csv", "--json")
        assert json.loads(outcome.out)["auc"] is None
        assert words in outcome.err
        assert words in cli("evaluate", "model.json", "one.csv").out


def test_evaluate_plots_the_curves_of_an_event_only(cli):
    X, y = loans()
    X.assign(loan=y, y=(y == "bad") * 1).to_csv("loans.csv", index=False)
    gt.CARTClassifier(**SMALL_TREE).fit(X, y).save("model.json")
    cli("evaluate", "model.json", "loans.csv", "--plot", "curves.svg")
    assert "Calibration" in Path("curves.svg").read_text(encoding="utf-8")
    gt.CARTRegressor(**SMALL_TREE).fit(X, (X["age"] + 40).to_numpy()).save("model.json")
    refused = cli("evaluate", "model.json", "loans.csv", "--plot", "curves.svg", status=2)
    assert "--event" in refused.err
    assert "AUC" not in refused.out


def test_the_curves_of_a_fitted_model_on_other_rows():
    X, y = loans()
    model = gt.CARTClassifier(max_depth=1, pruning=None).fit(X[:200], y[:200])
    X, y = X[200:], y[200:]
    p, is_bad = model.predict_proba(X)[:, 0], (y == "bad").to_numpy()
    is_risky = p == p.max()

    gains = curve_of(plots.gains_curve, model, X, y, estimate=False)
    np.testing.assert_allclose(gains, [[0, is_risky.mean(), 1], [0, is_risky[is_bad].mean(), 1]])
    ax = plots.calibration_curve(model, X, y, estimate=False, ax=Figure().subplots())
    np.testing.assert_allclose(ax.get_lines()[1].get_xydata()[1], [p.max(), is_bad[is_risky].mean()])
    interval = binomtest(is_bad[is_risky].sum(), is_risky.sum()).proportion_ci(method="wilson")
    np.testing.assert_allclose(ax.collections[0].get_segments()[1][:, 1], interval)


def test_groups_widen_the_intervals_of_calibration():
    groups = np.arange(400) // 20
    rows = (np.full(400, 0.2), groups % 5 == 0, np.ones(400))
    grouped = calibration(EventScores(*rows, groups=groups))
    # The 20 groups are alike within, so they are worth 20 cases, less one for estimating their spread.
    as_cases = calibration(
        EventScores(np.full(2, 0.2), np.array([True, False]), np.array([1, 4]), np.array([3.8, 15.2]))
    )
    np.testing.assert_allclose(grouped, as_cases)


def test_models_on_the_same_axes_get_their_own_colours_and_an_event_stays_text():
    X, y = loans()
    y = y.replace("bad", r"$\bad$")
    ax = Figure().subplots()
    for learner in (gt.CARTClassifier(**SMALL_TREE), gt.C50Classifier(rules=True)):
        plots.roc_curve(learner, X, y, ax=ax)
    assert len({line.get_color() for line in ax.get_lines()}) == len(ax.get_lines()) == 3
    assert r"$\bad$" in ax.get_ylabel()
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize("plot", PLOTS)
def test_curves_are_refused_without_an_event(plot):
    X, y = loans()
    with pytest.raises(gt.InputError, match="event="):
        plot(gt.CARTClassifier(), X, y.mask(X["age"] > 1, "old"))
    model = gt.CARTClassifier(**SMALL_TREE).fit(X, y)
    with pytest.raises(gt.InputError, match="no events"):
        plot(model, X[y == "good"], y[y == "good"], estimate=False)
