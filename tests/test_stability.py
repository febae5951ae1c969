"""Refitting on halves of the rows: the halves, the matching of cuts, the agreement, and every output."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.base import clone

import glasstree as gt
from glasstree.data.dataset import Dataset
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.stability.agreement import CONCORDANCE, SAME_CLASS, compare_predictions
from glasstree.explain.stability.cuts import CutMatcher, compare_sides
from glasstree.validation.resampler import Resampler


def table(n_rows=240, seed=0):
    """The amount steps up at age 50, and again in two of the towns. Height is noise."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 80, n_rows),
            "town": random.choice(["a", "b", "c", "d"], n_rows),
            "height": random.normal(170, 10, n_rows).round(),
        }
    )
    amount = 4.0 * (X["age"] >= 50) + 2.0 * X["town"].isin(["a", "b"]) + random.normal(size=n_rows)
    return X, amount


X, AMOUNT = table()
CLASSES = pd.Series(np.where(AMOUNT > 4.5, "yes", "no"), name="sold")


@pytest.fixture
def drawn(monkeypatch):
    """The rows of each half that is drawn, as masks."""
    masks = []
    halves = Resampler.halves

    def recording(dataset, random):
        fold = halves(dataset, random)
        masks.append(dataset.cases_in(fold.train) > 0)
        return fold

    monkeypatch.setattr(Resampler, "halves", staticmethod(recording))
    return masks


# The halves.


def dataset_of(n_rows, **roles):
    return Dataset(np.zeros((n_rows, 1)), np.zeros((n_rows, 1)), roles.get("counts", np.ones(n_rows)), **roles)


def test_whole_groups_are_drawn_and_each_as_often_whatever_its_size():
    groups = np.repeat(np.arange(8), np.arange(1, 9))
    dataset = dataset_of(len(groups), groups=groups)
    random = np.random.default_rng(0)
    times_drawn = np.zeros(8)
    for _ in range(400):
        train, test = Resampler.halves(dataset, random)
        assert not set(groups[train.rows]) & set(groups[test.rows])
        assert len(set(groups[train.rows])) == 4
        assert len(train.rows) + len(test.rows) == len(groups)
        times_drawn[np.unique(groups[train.rows])] += 1
    assert times_drawn == pytest.approx(200, abs=40)


@pytest.mark.parametrize("scale", [1, 10**9])
def test_the_cases_of_a_counted_row_are_divided(scale):
    counts = np.array([400.0, 600.0]) * scale
    dataset = dataset_of(2, counts=counts)
    train, test = Resampler.halves(dataset, np.random.default_rng(0))
    assert (train.counts + test.counts).tolist() == counts.tolist()
    assert train.counts == pytest.approx(counts / 2, rel=0.15)


def test_counts_give_the_figures_of_the_table_written_out():
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    learner = gt.CARTRegressor(max_depth=2, pruning=None)
    with pytest.warns(gt.DataWarning, match="repeat another row"):
        written_out = learner.stability(X.iloc[rows], AMOUNT.iloc[rows].round(), n_resamples=2)
    counted = learner.stability(X, AMOUNT.round(), counts=counts, n_resamples=2)
    pd.testing.assert_frame_equal(counted.cuts, written_out.cuts)
    pd.testing.assert_frame_equal(counted.resamples, written_out.resamples)


def test_refitted_trees_are_about_as_large_as_those_of_new_samples():
    """On bootstrap samples, the pruning's folds share rows, and the trees are many times as large."""
    learner = gt.CARTRegressor()
    new_sizes = [clone(learner).fit(*table(400, seed)).get_n_leaves() for seed in range(1, 10)]
    sizes = learner.stability(*table(400), n_resamples=9).resamples["n_leaves"]
    assert sizes.median() == pytest.approx(np.median(new_sizes), abs=1)


def test_a_leaf_at_the_limit_of_size_can_be_found_again():
    age = np.arange(400.0)[:, None]
    stability = gt.CARTClassifier(min_samples_leaf=0.2, pruning=None).stability(age, age[:, 0] < 120, n_resamples=10)
    assert stability.cuts.loc[0, "high"] < 125


def test_the_seed_decides_the_figures_and_threads_do_not():
    many_rows, amount = table(9000)  # enough for a second thread

    def figures(**parameters):
        stability = gt.CARTRegressor(max_depth=3, **parameters).stability(many_rows, amount, n_resamples=4)
        return stability.resamples.to_csv() + stability.cuts.to_csv() + stability.columns.to_csv()

    assert figures(n_jobs=2) == figures(n_jobs=1) != figures(random_state=1)
    assert figures(n_jobs=2, random_state=np.random.RandomState(0)) == figures(random_state=np.random.RandomState(0))


def test_a_winnowed_column_has_its_chance_in_each_refit(monkeypatch):
    model = gt.C50Classifier(winnow=True).fit(X, CLASSES)
    assert model._fitted_model.winnowed
    seen = []
    run_on = PreparedFit.run_on
    monkeypatch.setattr(PreparedFit, "run_on", lambda fit, half: seen.append(half.dataset.X) or run_on(fit, half))
    model.stability(X, CLASSES, n_resamples=2)
    assert len(seen) == 2
    assert not np.isnan(seen).any()


# The figures, against ordinary fits on the same halves.


def test_columns_root_cut_and_agreement_are_those_of_ordinary_fits(drawn):
    model = gt.CARTClassifier(max_depth=3, pruning=None)
    weights = np.random.default_rng(0).uniform(1, 2, len(X))
    model.fit(X, CLASSES, weights)
    stability = model.stability(X, CLASSES, weights, n_resamples=12)
    trees = [clone(model).fit(X, CLASSES, weights * half) for half in drawn]

    roots = pd.Series([tree.root_.feature for tree in trees])
    for name in X:
        assert stability.columns.loc[name, "root"] == pytest.approx((roots == name).mean())
        assert stability.columns.loc[name, "used"] == pytest.approx(np.mean([name in t.to_text() for t in trees]))
    same = [
        np.average((tree.predict(X) == model.predict(X))[~half], weights=weights[~half])
        for tree, half in zip(trees, drawn, strict=True)
    ]
    assert stability.resamples["agreement"].tolist() == pytest.approx(same)
    assert stability.agreement == pytest.approx(np.mean(same))
    assert stability.resamples["n_leaves"].tolist() == [tree.get_n_leaves() for tree in trees]


@pytest.mark.parametrize("max_bins", [None, 8])
def test_the_range_and_the_rows_moved_are_those_of_ordinary_stumps(drawn, max_bins):
    random = np.random.default_rng(0)
    x = random.uniform(size=(300, 1))
    y = x[:, 0] + random.normal(0, 0.1, 300)
    model = gt.CARTRegressor(max_depth=1, pruning=None, max_bins=max_bins).fit(x, y)
    cut = model.stability(x, y, n_resamples=40).cuts.iloc[0]
    thresholds = np.sort([clone(model).fit(x[half], y[half]).root_.threshold for half in drawn])
    assert (cut["found"], cut["threshold"]) == (1.0, model.root_.threshold)
    assert (cut["low"], cut["high"]) == (thresholds[1], thresholds[37])
    assert cut["moved"] == pytest.approx(((x <= thresholds) != (x <= cut["threshold"])).mean())


def test_with_an_event_the_probabilities_are_compared(drawn):
    model = gt.CARTClassifier(event="yes", max_depth=2, pruning=None, min_samples_leaf=2).fit(X, CLASSES)
    first = model.stability(X, CLASSES, n_resamples=2).resamples.iloc[0]
    tree = clone(model).set_params(min_samples_leaf=1, min_weight_fraction_leaf=1e-9).fit(X, CLASSES, drawn[0] * 1.0)
    own, other = (fitted.predict_proba(X[~drawn[0]])[:, 1] for fitted in (model, tree))
    covariance = np.cov(own, other, bias=True)[0, 1]
    assert first["agreement"] == pytest.approx(2 * covariance / (own.var() + other.var() + (own - other).mean() ** 2))
    assert first["large_difference"] == pytest.approx(np.quantile(abs(own - other), 0.9, method="inverted_cdf"))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e8)])
def test_the_concordance_does_not_depend_on_the_unit(scale, shift):
    first = np.array([[0.0], [2.0]])
    found = compare_predictions(CONCORDANCE, first * scale + shift, (first + 1) * scale + shift, np.ones(2))
    assert found.agreement == pytest.approx(2 / 3)


def test_a_constant_class_agrees_only_by_chance():
    found = compare_predictions(SAME_CLASS, np.array([[0], [0], [0], [1]]), np.zeros((4, 1)), np.ones(4))
    assert found.agreement == found.by_chance == 0.75


def test_real_cuts_are_found_again_and_those_of_noise_are_not():
    stability = gt.CARTRegressor(max_depth=3, pruning=None).stability(*table(600), n_resamples=20)
    cuts = stability.cuts
    is_real = cuts["rule"].str.count(" and ") == 0
    assert cuts.loc[is_real, "found"].tolist() == [1.0, 1.0, 1.0]
    assert cuts.loc[~is_real, "found"].mean() < 0.5


# Matching cuts, in trees that are made by hand.

GRID = pd.DataFrame([(a, b, "pqrs"[c]) for a in range(20) for b in range(10) for c in range(4)], columns=list("abc"))


def made(split):
    draft = gt.CARTRegressor().edit(GRID, GRID["a"] * 1.0)
    split(draft)
    return draft.model


def matched(own, other):
    """By the model's node and threshold: the other tree's threshold, and the share of the rows that moved."""
    model = made(own)
    matcher = CutMatcher(model._fitted_model.tree, model._encode(GRID), np.ones(len(GRID)))
    matches = matcher.matches(made(other)._fitted_model.tree)
    return {tuple(cut): (match.cut.threshold, round(match.moved, 9)) for cut, match in matches.items()}


def test_cuts_are_found_in_another_order():
    def a_then_b(draft):
        for child in draft.split(0, "a", at=9.5):
            draft.split(child, "b", at=4.5)

    def b_then_a(draft):
        for child in draft.split(0, "b", at=5.5):
            draft.split(child, "a", at=9.5)

    assert matched(a_then_b, b_then_a) == {(0, 9.5): (9.5, 0), (1, 4.5): (5.5, 0.1), (2, 4.5): (5.5, 0.1)}


def test_a_far_threshold_or_one_for_other_rows_is_another_cut():
    assert matched(lambda draft: draft.split(0, "a", at=9.5), lambda draft: draft.split(0, "a", at=1.5)) == {}

    def b_in_branch(branch):
        return lambda draft: draft.split(draft.split(0, "a", at=9.5)[branch], "b", at=4.5)

    assert list(matched(b_in_branch(0), b_in_branch(1))) == [(0, 9.5)]


def test_each_cut_of_intervals_is_matched_by_itself_and_one_cut_confirms_only_one():
    def intervals(draft):
        draft.split(0, "a", at=[7.5, 11.5])

    def in_two_steps(draft):
        draft.split(draft.split(0, "a", at=6.5)[1], "a", at=11.5)

    assert matched(intervals, in_two_steps) == {(0, 7.5): (6.5, 0.05), (0, 11.5): (11.5, 0)}
    assert matched(intervals, lambda draft: draft.split(0, "a", at=10.5)) == {(0, 11.5): (10.5, 0.05)}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([["r", "s"], ["p", "q"]], {(0, None): (None, 0)}),
        ([["p"], ["q", "r", "s"]], {(0, None): (None, 0.25)}),
        ([["p"], ["q"], ["r", "s"]], {(0, None): (None, 0.25)}),
        ([["p", "r"], ["q", "s"]], {}),
    ],
)
def test_categories_are_matched_by_their_groups(groups, expected):
    def split_into(groups):
        return lambda draft: draft.split(0, "c", groups=groups)

    assert matched(split_into([["p", "q"], ["r", "s"]]), split_into(groups)) == expected


@pytest.mark.parametrize("n_branches", [2, 5, 30])
def test_the_association_is_tschuprows(n_branches):
    from scipy.stats.contingency import association

    random = np.random.default_rng(n_branches)
    first = random.integers(n_branches, size=200)
    second = (first + random.integers(2, size=200)) // 2
    expected = association(pd.crosstab(first, second).to_numpy(), method="tschuprow")
    assert compare_sides(first, second, np.ones(200))[0] == pytest.approx(expected)


# Learners and awkward tables.

WITH_GAPS = X.assign(age=X["age"].mask(X.index % 7 == 0), empty=np.nan)
COUNT = np.random.default_rng(0).poisson(np.exp(AMOUNT / 3))
CASES = {
    "c45": (gt.C45Classifier(), WITH_GAPS, CLASSES, {}),
    "id3": (gt.ID3Classifier(), X[["town"]], CLASSES, {}),
    "ctree": (gt.CTreeClassifier(), WITH_GAPS, CLASSES, {}),
    "chaid": (gt.CHAIDRegressor(), WITH_GAPS, AMOUNT, {}),
    "survival": (gt.SurvivalTree(), X, pd.DataFrame({"time": np.exp(AMOUNT), "event": X.index % 4 > 0}), {}),
    "oblique": (gt.ObliqueRegressor(max_depth=2, pruning=None), X, AMOUNT + X["height"] / 3, {}),
    "model tree": (gt.ModelTreeRegressor(), X, AMOUNT, {}),
    "exposure": (gt.CARTRegressor(max_depth=2), X, COUNT, {"exposure": 1 + X.index % 2}),
    "several targets": (gt.CARTRegressor(max_depth=2), X, np.column_stack([AMOUNT, X["age"]]), {}),
    "sparse": (gt.CARTClassifier(), sparse.csr_matrix(np.eye(4)[X.index % 4]), X.index % 4 == 0, {}),
    "roles": (gt.CARTClassifier(), X, CLASSES, {"groups": X.index % 20, "time_order": X.index // 60}),
    "two rows": (gt.CARTClassifier(pruning=None), [[0], [1]], ["a", "b"], {}),
    "one class": (gt.CARTClassifier(), X, ["a"] * len(X), {}),
    "one event": (gt.CARTClassifier(event=True), X, X.index == 0, {}),
    "constant": (gt.CARTRegressor(), X, [1234.567] * len(X), {}),
    "huge": (gt.CARTClassifier(), np.linspace(-1, 1, 40)[:, None] * 1.7e308, [0] * 20 + [1] * 20, {}),
    "only gaps": (gt.CARTClassifier(), [[1.0], [np.nan]] * 20, [0, 1] * 20, {}),
    "deep": (gt.CARTClassifier(pruning=None), np.arange(300.0)[:, None], [0, 1] * 150, {}),
}


@pytest.mark.parametrize("name", CASES)
def test_every_output_works(name):
    learner, rows, y, roles = CASES[name]
    stability = learner.stability(rows, y, n_resamples=5, **roles)
    assert not hasattr(learner, "n_features_in_")
    model = clone(learner).fit(rows, y, **roles)
    assert repr(model.stability(rows, y, n_resamples=5, **roles)) == repr(pickle.loads(pickle.dumps(stability)))

    columns = stability.columns
    assert columns["root"].between(0, columns["used"]).all()
    assert (columns["model_used"].sum() > 0) == (model.feature_importances_.sum() > 0)
    assert stability.cuts["node"].nunique() == min(len(model._fitted_model.tree) - model.get_n_leaves(), 100)
    assert "random halves" in stability._repr_html_()
    stability.plot(Figure()).draw_without_rendering()


def test_a_model_tree_uses_the_columns_of_its_formulas():
    columns = gt.ModelTreeRegressor(max_depth=0).stability(X, AMOUNT, n_resamples=3).columns
    assert columns.loc["age", ["root", "in_tests", "used", "model_used"]].tolist() == [0, 0, 1, True]


def test_thresholds_are_in_the_type_of_their_column():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100).date})
    cut = gt.CARTClassifier().stability(days, np.arange(100) < 31, n_resamples=10).cuts.iloc[0]
    assert days["day"][20] < cut["low"] <= cut["threshold"] <= cut["high"] < days["day"][40]


def test_a_loaded_model_gives_the_same_figures(tmp_path):
    model = gt.C45Classifier().fit(X, CLASSES)
    model.save(tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json").stability(X[X.columns[::-1]], CLASSES, n_resamples=3)
    assert repr(loaded) == repr(model.set_params(max_depth=1).stability(X, CLASSES, n_resamples=3))


# Refusals and warnings.


@pytest.mark.parametrize(
    "learner", [gt.ForestClassifier(n_estimators=2), gt.C50Classifier(trials=3), gt.C50Classifier(rules=True)], ids=repr
)
def test_several_trees_are_refused(learner):
    fitted = clone(learner).fit(X, CLASSES)
    for call in (learner.stability, fitted.stability, lambda *rows: fitted.to_html(*rows, stability=True)):
        with pytest.raises(gt.InputError, match="is for a single tree"):
            call(X, CLASSES)


def test_a_tree_that_was_changed_by_hand_is_refused():
    model = gt.CARTClassifier().fit(X, CLASSES)
    draft = model.edit(X, CLASSES)
    draft.prune(0)
    for changed in (draft.model, model.prune(n_leaves=2)):
        with pytest.raises(gt.InputError, match="edited, refreshed or cut by prune"):
            changed.stability(X, CLASSES)


def test_bad_arguments_are_refused():
    model = gt.CARTClassifier().fit(X, CLASSES)
    with pytest.raises(gt.InputError, match="n_resamples must be a whole number"):
        model.stability(X, CLASSES, n_resamples=0.5)
    with pytest.raises(gt.InputError, match="one sample has no half"):
        model.stability(X[:1], CLASSES[:1])
    with pytest.raises(gt.InputError, match="in one group"):
        model.stability(X, CLASSES, groups=np.zeros(len(X)))
    for rows in ((), (X[:100], CLASSES[:100])):
        with pytest.raises(gt.InputError, match="needs the model's training rows"):
            model.to_html(*rows, stability=True)


def test_forgotten_groups_and_few_groups_are_warned_of():
    model = gt.CARTClassifier().fit(X, CLASSES, groups=X.index % 4)
    with pytest.warns(gt.DataWarning, match="Pass groups here too"):
        model.stability(X, CLASSES, n_resamples=2)
    with pytest.warns(gt.DataWarning, match="only 4 groups"):
        model.stability(X, CLASSES, n_resamples=2, groups=X.index % 4)


# The report and the command line.


def test_the_report_has_the_part_on_request_and_names_stay_text():
    rows = X.rename(columns={"age": "<b>$a$\n"})
    model = gt.CARTClassifier(max_depth=1, pruning=None).fit(rows, CLASSES)
    assert 'id="stability"' not in model.to_html(rows, CLASSES, estimate=False)
    page = model.to_html(rows, CLASSES, estimate=False, stability=True)
    part = page.partition('id="stability"')[2].partition("</section>")[0]
    assert "100 random halves" in part
    assert "&lt;b&gt;$a$" in part
    assert "<b>" not in part + model.stability(rows, CLASSES, n_resamples=2)._repr_html_()


def test_the_command_gives_the_librarys_figures(cli, tmp_path):
    shops = [f"shop {row % 30:02}" for row in X.index]
    X.assign(sold=CLASSES, shop=shops).to_csv("sales.csv", index=False)
    command = ["stability", "sales.csv", "--target", "sold", "--group", "shop", "--resamples", 6]
    expected = gt.CARTClassifier().stability(X, CLASSES, groups=shops, n_resamples=6)
    assert cli(*command, "--plot", "plot.svg").out == f"{expected}\n"
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    found = json.loads(cli(*command, "--json").out)
    assert found["agreement"] == expected.agreement
    assert [cut["found"] for cut in found["cuts"]] == expected.cuts["found"].tolist()
    assert "single tree" in cli(*command, "--algorithm", "forest", status=2).err


def test_fit_adds_it_to_its_outputs(cli, tmp_path):
    X.assign(amount=AMOUNT).to_csv("sales.csv", index=False)
    command = ["fit", "sales.csv", "--target", "amount", "--stability", "--pruning", "none", "--no-estimate"]
    assert "100 random halves" in cli(*command, "--max-depth", 1, "--report", "report.html").out
    assert 'id="stability"' in (tmp_path / "report.html").read_text()
    assert json.loads(cli(*command, "--max-depth", 0, "--json").out)["stability"]["agreement"] is None
    assert "cannot run on Dask" in cli(*command, "--dask", status=2).err


@pytest.mark.usefixtures("chinese")
def test_it_prints_in_chinese():
    text = repr(gt.CARTRegressor(max_depth=1).stability(X, AMOUNT, n_resamples=5))
    assert "叶结点" in text
    assert "the" not in text
