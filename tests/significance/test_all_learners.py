"""What ctree, CHAID and survival trees all do: awkward inputs, weights, p-values after changes, and model files."""

import json
import pickle
from functools import partial

import jsonschema
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import clone, is_classifier
from support.examples import ODD_LABELS
from support.notation import leaves, nodes, outline
from support.random_tables import random_table

import glasstree as gt
from glasstree.model_file.format import json_schema

SMALL = {"min_samples_split": 20, "min_samples_leaf": 7}
LEARNERS = {
    "ctree": gt.CTreeClassifier,
    "ctree of numbers": gt.CTreeRegressor,
    "chaid": partial(gt.CHAIDClassifier, **SMALL),
    "chaid of numbers": partial(gt.CHAIDRegressor, exhaustive=True, **SMALL),
    "logrank": gt.SurvivalTree,
    "deviance": partial(gt.SurvivalTree, criterion="deviance", pruning=None, max_depth=3),
}
TESTING = [name for name in LEARNERS if name != "deviance"]


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]


def target(model, numbers):
    """For survival, a higher number is an earlier event, so that it has the higher prediction."""
    numbers = np.asarray(numbers)
    if isinstance(model, gt.SurvivalTree):
        return np.column_stack([numbers.max() + 1 - numbers, np.ones(len(numbers))])
    return numbers


def fit(model, X, numbers, *arguments, **options):
    return model.fit(X, target(model, numbers), *arguments, **options)


def column(values, times=15):
    return pd.DataFrame({"x": pd.Series(values).repeat(times).reset_index(drop=True)})


def table(seed=1):
    return random_table(seed, n_classes=3, n_rows=500)


def found_tests(model):
    tests = [node.significance for node in nodes(model)]
    return [figure for test in tests if test for figure in (test.statistic, test.df, test.p_value)]


def assert_alike(model, other):
    assert outline(model) == outline(other)
    assert found_tests(model) == pytest.approx(found_tests(other), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-7),
        (20180131, 20180132),
        (1.0, np.nextafter(1, 2)),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (-np.inf, np.inf),
        (-np.inf, 0),
        (0, np.inf),
        (0, 5e-324),
        (1, np.nan),
        tuple(pd.to_datetime(["2024-03-01 12:00:00", "2024-03-01 12:00:01"])),
    ],
    ids=str,
)
def test_two_values_are_told_apart(learner, pair, tmp_path):
    model = fit(learner(), column(pair), np.repeat([0, 1], 15))
    model.save(tmp_path / "model.json")
    low, high = gt.load(tmp_path / "model.json").predict(column(pair, 1))
    if pd.isna(pair[1]) and "CHAID" not in repr(model) and model.criterion != "deviance":  # ctree tests known values
        assert model.get_n_leaves() == 1
    else:
        assert (model.get_n_leaves(), low < high) == (2, True)


@pytest.mark.parametrize("kind", [gt.CTreeRegressor, LEARNERS["chaid of numbers"]])
@pytest.mark.parametrize(("offset", "scale"), [(1e8, 1), (0, 1e-9), (0, 1e90)])
def test_the_offset_and_scale_of_the_target_change_no_test(kind, offset, scale):
    X, y, _ = table()
    assert found_tests(kind().fit(X, offset + scale * y)) == pytest.approx(found_tests(kind().fit(X, y)), rel=1e-6)


def test_ties_order_threads_and_sparseness_do_not_matter(learner):
    X, y, _ = random_table(0, n_classes=3, n_rows=12_000, categories=False, gaps=0)
    X = X.join(X.add_suffix(" again"))
    model = fit(learner(max_depth=3), X, y)
    assert not any(str(node.feature).endswith("again") for node in nodes(model))
    order = np.random.default_rng(0).permutation(len(X))
    assert_alike(fit(learner(max_depth=3, n_jobs=2), X.iloc[order], y[order]), model)
    assert (fit(learner(max_depth=3), sparse.csr_array(X), y).apply(X.to_numpy()) == model.apply(X)).all()


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_scaling_the_weights_changes_nothing(learner, factor):
    X, y, weights = table()
    model = fit(learner(), X, y, weights)
    assert model.get_n_leaves() > 1
    assert_alike(fit(learner(), X, y, weights * factor), model)


def test_a_count_is_a_repeated_row_and_a_weight_of_0_is_no_row(learner):
    X, y, weights = table()
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    assert_alike(fit(learner(), X, y, weights, counts=counts), fit(learner(), X.iloc[rows], y[rows], weights[rows]))
    kept = counts > 0
    assert_alike(fit(learner(), X, y, weights * kept), fit(learner(), X[kept], y[kept], weights[kept]))


@pytest.mark.parametrize(
    ("x", "y"),
    [([1], [1]), ([1, 2] * 20, [1] * 40), ([None] * 40, [0, 1] * 20), ([0, 0, 1, 1] * 10, [0, 1] * 20)],
    ids=["one row", "one class", "all missing", "unrelated"],
)
def test_a_table_with_nothing_to_find_gives_a_working_model(learner, x, y, tmp_path):
    X = column(x, 1)
    model = fit(learner(), X, y)
    model.save(tmp_path / "model.json")
    assert len(set(gt.load(tmp_path / "model.json").predict(X).round(9))) == 1
    assert all([model.to_text(), model.steps(X, target(model, y)).to_text()])


def test_odd_labels_stay_intact(learner, tmp_path):
    X, y = column(ODD_LABELS), np.repeat([0, 1] * 4, 15)
    fit(learner(), X, y).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    predictions = model.predict(X)
    assert predictions[y == 0].max() < predictions[y == 1].min()
    with pytest.warns(gt.UnseenCategoryWarning):
        model.predict(column(["new"], 1))


@pytest.mark.parametrize("name", ["ctree", "ctree of numbers", "chaid", "logrank"])
def test_thousands_of_categories_of_noise_are_passed_over(name):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop": random.integers(0, 5000, 20_000).astype(str), "x": random.integers(0, 2, 20_000)})
    y = X["x"] + random.integers(0, 2, len(X))
    assert {node.feature for node in nodes(fit(LEARNERS[name](), X, y))} == {"x", None}


@pytest.mark.parametrize("name", TESTING)
@pytest.mark.parametrize("missing", ["auto", "fractional"])
def test_the_working_has_the_trees_own_tests_and_says_why_it_stops(name, missing):
    X, y, weights = table()
    model = fit(LEARNERS[name](missing="auto" if "chaid" in name else missing), X, y, weights)
    steps = model.steps(X, target(model, y), sample_weight=weights)
    chosen = steps.candidates[steps.candidates["chosen"]]
    assert chosen[["statistic", "df", "p_value"]].to_numpy(float).ravel() == pytest.approx(
        found_tests(model), rel=1e-9, abs=0
    )
    assert len(steps.candidates.loc[0]) == X.shape[1]
    for leaf, reason in steps.stops.items():
        if "adjusted p-value" in reason:
            assert steps.candidates.loc[leaf, "p_value"].min() > 0.05
    assert any("adjusted p-value" in reason for reason in steps.stops.values())
    with pytest.raises(gt.InputError, match="Leave out every_split"):
        model.steps(X, target(model, y), sample_weight=weights, arithmetic=True)


@pytest.mark.parametrize("name", TESTING)
def test_a_draft_grows_the_same_tree_and_tests_what_was_changed(name):
    X, y, _ = table()
    model = fit(LEARNERS[name](), X, y)
    y = target(model, y)
    draft = model.edit(X, y)
    assert_alike(draft.model, model)
    draft.prune(0)
    draft.split(0)
    draft.grow(0)
    assert_alike(draft.model, model)

    draft.split(0, "smooth", at=0.1, keep=[0, 1])
    edited = draft.model
    for node in nodes(edited):
        if node.significance is not None:
            own = edited.candidates(X, y, node.id).query("chosen").iloc[0]
            assert (own["statistic"], own["p_value"]) == pytest.approx((node.significance.statistic, node.p_value))
    assert edited.root_.p_value != model.root_.p_value


@pytest.mark.parametrize("kind", [gt.CTreeClassifier, LEARNERS["chaid"]])
@pytest.mark.parametrize(
    "options",
    [{"pruning": "error_based"}, {"pruning": "cost_complexity"}, {"merge_leaves": True}, {"max_leaf_nodes": 5}],
    ids=str,
)
def test_p_values_follow_their_splits_through_pruning(kind, options):
    X, y, _ = table()
    model = kind(alpha=1, **options).fit(X, y)
    assert 1 < model.get_n_leaves() < kind(alpha=1).fit(X, y).get_n_leaves()
    for node in nodes(model):
        if node.is_leaf:
            assert node.p_value is None
        else:
            found = model.candidates(X, y, node.id).query("chosen")["p_value"].item()
            assert node.p_value == pytest.approx(found, rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", [gt.CTreeClassifier, LEARNERS["chaid"]])
def test_costs_change_only_decisions_and_an_event_is_tested_against_the_rest(kind):
    X, y, _ = table()
    plain, costly = kind().fit(X, y), kind(costs={(0, 1): 9, (0, 2): 9}).fit(X, y)
    assert found_tests(costly) == found_tests(plain)
    assert (costly.predict(X) == 0).sum() > (plain.predict(X) == 0).sum()
    expected = kind().fit(X, y == 1).predict_proba(X)[:, 1]
    assert kind(event=1).fit(X, y).predict_proba(X)[:, 1] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [gt.CTreeClassifier, LEARNERS["chaid"]])
def test_class_weights_change_only_probabilities_and_a_draft_changes_nothing(kind):
    X, y, _ = table()
    plain, weighted = kind(event=1).fit(X, y), kind(event=1, class_weight={1: 10}).fit(X, y)
    assert found_tests(weighted) == pytest.approx(found_tests(plain))
    rates = plain.predict_proba(X)[:, 1]
    assert weighted.predict_proba(X)[:, 1] == pytest.approx(10 * rates / (9 * rates + 1))
    for counted_again in (weighted.edit(X, y).model, weighted.refresh(X, y)):
        assert counted_again.predict_proba(X) == pytest.approx(weighted.predict_proba(X))
        assert found_tests(counted_again) == pytest.approx(found_tests(plain))


@pytest.mark.parametrize("name", ["ctree", "ctree of numbers", "chaid"])
@pytest.mark.parametrize("weight", [0.3, 3])
@pytest.mark.mostly_slow
def test_weights_that_depend_on_the_column_leave_noise_insignificant(name, weight):
    random = np.random.default_rng(0)
    is_rare = np.arange(500) < 75
    model = LEARNERS[name](max_depth=1)
    weights = np.where(is_rare, weight, 1)
    n_split = sum(
        model.fit(is_rare[:, None] * 1, random.integers(0, 2, 500), weights).get_n_leaves() - 1 for _ in range(400)
    )
    assert stats.binomtest(n_split, 400, 0.05).pvalue > 0.01


def test_with_an_exposure_the_tests_are_those_of_weighted_least_squares():
    random = np.random.default_rng(0)
    x, exposure = random.integers(0, 2, 2000), random.lognormal(size=2000)
    events = random.poisson(0.2 * exposure * (1 + x))
    covariance = np.cov(x, events / exposure, aweights=exposure)
    r2 = covariance[0, 1] ** 2 / covariance.diagonal().prod()
    for kind, expected in ((gt.CTreeRegressor, 1999 * r2), (gt.CHAIDRegressor, 1998 * r2 / (1 - r2))):
        assert kind().fit(x[:, None], events, exposure=exposure).root_.significance.statistic == pytest.approx(expected)


@pytest.mark.parametrize("name", TESTING)
def test_root_feature_need_not_be_significant_and_gains_are_no_limit(name):
    X, y, _ = table()
    X["noise"] = np.arange(len(X)) % 2
    root = fit(LEARNERS[name](root_feature="noise"), X, y).root_
    assert (root.feature, root.p_value > 0.05) == ("noise", True)
    with pytest.raises(gt.InputError, match="min_gain is not defined"):
        fit(LEARNERS[name](min_gain=0.1), X, y)


@pytest.mark.parametrize("suffix", ["json", "glasstree"])
def test_the_loaded_model_is_the_saved_one(learner, suffix, tmp_path):
    X, y, weights = table()
    model = fit(learner(), X, y, weights)
    path = tmp_path / f"model.{suffix}"
    model.save(path)
    for copy in (gt.load(path), pickle.loads(pickle.dumps(model))):
        assert_alike(copy, model)
        assert (copy.to_text(), is_classifier(copy)) == (model.to_text(), is_classifier(model))
        assert_alike(fit(clone(copy), X, y, weights), model)
        for ours, theirs in zip(nodes(copy), nodes(model), strict=True):
            if theirs.survival is not None:
                pd.testing.assert_frame_equal(ours.survival.to_frame(), theirs.survival.to_frame())
    if suffix == "json":
        jsonschema.validate(json.loads(path.read_text("utf-8")), json_schema())


def first_table(document):
    return document["survival"]["life_tables"][0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda saved: saved["significance"][0].update(node=10**6), "not those of different splits"),
        (lambda saved: saved["significance"][1].update(node=0), "not those of different splits"),
        (lambda saved: saved["significance"][0].update(p_value=2), "p_value"),
        (lambda saved: saved.pop("survival"), "criterion does not suit"),
        (lambda saved: saved.update(criterion="poisson"), "criterion does not suit"),
        (lambda saved: saved["survival"].update(censored=1), "both the event and censored"),
        (lambda saved: saved["survival"]["life_tables"].pop(), "not those of the leaves"),
        (lambda saved: first_table(saved)["times"].reverse(), "does not fit its rows"),
        (lambda saved: first_table(saved)["events"].pop(), "does not fit its rows"),
        (lambda saved: first_table(saved).update(times=[], events=[], censored=[]), "does not fit its rows"),
        (lambda saved: saved["estimator"].update(name="CARTRegressor"), "is not an estimator for"),
        (lambda saved: saved.update(version=1), "format"),
    ],
)
def test_damage_is_named(change, words, tmp_path):
    X, y, _ = table()
    path = tmp_path / "model.json"
    model = fit(gt.SurvivalTree(), X, y)
    assert len(leaves(model)) > 2
    model.save(path)
    document = json.loads(path.read_text("utf-8"))
    change(document)
    path.write_text(json.dumps(document))
    with pytest.raises(gt.ModelFileError, match=words):
        gt.load(path)
