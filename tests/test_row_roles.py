"""Groups, time order and counts: in every fold, hold-out and bootstrap sample, and so in every score."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_validate,
)

import glasstree as gt
from glasstree.data.dataset import Dataset
from glasstree.ensemble import distilling, teachers
from glasstree.pruning import CostComplexity
from glasstree.validation.resampler import Resampler


def machines(n_machines, seed=0):
    """Eight nearly equal readings of each machine, and one label for it."""
    random = np.random.default_rng(seed)
    machine = np.repeat(np.arange(n_machines), 8)
    centres = random.normal(size=(n_machines, 3))
    labels = centres.sum(axis=1) + random.normal(0, 0.8, n_machines) > 0
    return centres[machine] + random.normal(0, 0.001, (len(machine), 3)), labels[machine], machine


def random_sample(random, groups=False, times=False, most_cases=None):
    n_rows = int(random.integers(30, 200))
    counts = None if most_cases is None else random.integers(1, most_cases, n_rows).astype(float)
    return Dataset(
        X=random.random((n_rows, 1)),
        y=random.integers(0, 3, (n_rows, 1)).astype(float),
        weights=np.ones(n_rows) if counts is None else counts,
        counts=counts,
        groups=random.integers(0, 12, n_rows) if groups else None,
        times=random.integers(0, 9, n_rows) if times else None,
    )


@pytest.mark.parametrize("most_cases", [None, 5, 10**9])
@pytest.mark.parametrize("times", [False, True])
@pytest.mark.parametrize("groups", [False, True])
def test_every_division_keeps_to_the_roles(groups, times, most_cases):
    for seed in range(10):
        sample = random_sample(np.random.default_rng(seed), groups, times, most_cases)
        resampler = Resampler(seed, stratified=True)
        folds = resampler.folds(sample, 5)
        for fold in [*folds, resampler.holdout(sample, 1 / 3)]:
            train, test = sample.select(fold.train), sample.select(fold.test)
            assert fold.has_both_sides
            assert (sample.cases_in(fold.train) + sample.cases_in(fold.test) <= sample.cases).all()
            assert np.array_equal(train.weights, train.cases)
            if groups:
                assert not set(train.groups) & set(test.groups)
            if times:
                assert train.times.max() < test.times.min()
            else:
                assert train.n_cases + test.n_cases == sample.n_cases
        times_tested = sum(sample.cases_in(fold.test) for fold in folds) / sample.cases
        assert times_tested.max() == 1
        assert times or times_tested.min() == 1

        bootstrap = resampler.bootstrap(sample, np.random.default_rng(seed))
        assert np.array_equal(bootstrap.in_bag + bootstrap.out_of_bag, sample.cases)
        assert (bootstrap.dataset.weights >= bootstrap.in_bag).all()
        if groups:
            assert not set(sample.groups[bootstrap.in_bag > 0]) & set(sample.groups[bootstrap.out_of_bag > 0])
        else:
            assert bootstrap.dataset.weights.sum() == sample.n_cases
            assert bootstrap.in_bag.sum() / sample.n_cases == pytest.approx(0.632, abs=0.12)


def test_time_is_cut_by_cases_and_not_by_rows():
    counts = np.array([50.0, 10, 10, 10, 10, 10])
    sample = Dataset(X=np.zeros((6, 1)), y=np.zeros((6, 1)), weights=counts, counts=counts, times=np.arange(6))
    resampler = Resampler(0, stratified=False)
    assert [fold.test.rows.tolist() for fold in resampler.folds(sample, 5)] == [[1], [2], [3], [4], [5]]
    assert resampler.holdout(sample, 0.3).test.rows.tolist() == [3, 4, 5]


LEARNERS = [
    gt.CARTClassifier(),
    gt.CARTClassifier(pruning="reduced_error"),
    gt.C50Classifier(winnow=True),
    gt.ObliqueClassifier(),
    gt.ForestClassifier(n_estimators=20),
    gt.DistilledClassifier(n_samples=2000),
]


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.mostly_slow(learner=LEARNERS[:1])
def test_an_estimate_by_group_is_the_score_on_new_groups(learner):
    X, y, machine = machines(120)
    model = clone(learner).fit(X, y, groups=machine)
    on_new_machines = model.score(*machines(2000, seed=1)[:2])
    found = model.estimate(X, y, groups=machine)
    assert found.score == pytest.approx(on_new_machines, abs=0.1)
    assert found.standard_error == pytest.approx((found.score * (1 - found.score) / 120) ** 0.5, rel=0.1)  # not 960
    assert found.validation == "groups"
    assert "on unseen groups" in str(found)
    assert clone(learner).estimate(X, y).score > on_new_machines + 0.1


def test_groups_keep_the_pruning_from_memorising():
    X, y, machine = machines(120)
    assert gt.CARTClassifier().fit(X, y, groups=machine).get_n_leaves() < gt.CARTClassifier().fit(X, y).get_n_leaves()


def test_out_of_bag_results_are_by_group():
    X, y, machine = machines(120)
    forest = gt.ForestClassifier(n_estimators=40).fit(X, y, groups=machine)
    assert forest.oob_score_ == pytest.approx(forest.score(*machines(2000, seed=1)[:2]), abs=0.1)
    assert forest.oob_importances(X, y, groups=machine).importance.max() < 0.2
    with pytest.raises(gt.InputError, match="same groups"):
        forest.oob_importances(X, y)


def drifting(n_rows, seed=0):
    """The class follows a slow wave that `reading` gives away for nearby rows, but not for later ones."""
    random = np.random.default_rng(seed)
    period = np.arange(n_rows) // 20
    X = pd.DataFrame({"reading": random.random(period[-1] + 1)[period], "noise": random.random(n_rows)})
    y = random.integers(0, 2, period[-1] + 1)[period]
    order = random.permutation(n_rows)
    return X.iloc[order], y[order], (pd.Timestamp("2020-01-01") + pd.to_timedelta(period, "D"))[order]


def test_an_estimate_in_time_order_is_the_score_on_later_rows():
    X, y, day = drifting(2000)
    assert gt.CARTClassifier().estimate(X, y).score > 0.95
    found = gt.CARTClassifier().estimate(X, y, time_order=day)
    assert found.score < 0.7
    assert "in time order" in str(found)
    for same_order in (day.strftime("%Y-%m-%d"), day.date, day.day_of_year, pd.Categorical(day, ordered=True)):
        assert gt.CARTClassifier().estimate(X, y, time_order=same_order) == found


def test_a_forest_in_time_order_has_no_out_of_bag_score():
    X, y, day = drifting(200)
    forest = gt.ForestClassifier(n_estimators=5).fit(X, y, time_order=day)
    with pytest.raises(gt.InputError, match="Use estimate"):
        forest.oob_score_  # noqa: B018


def counted_table(seed, classes=True):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"a": random.integers(0, 6, 150) / 2, "b": random.choice(list("pqrs"), 150)})
    X["c"] = np.where(random.random(150) < 0.15, np.nan, random.normal(size=150).round(1))
    signal = X.a + (X.b == "q") + X.c.fillna(0) + random.normal(size=150)
    return X, (signal > 1.5 if classes else signal).to_numpy(), random.integers(0, 7, 150)


@pytest.mark.filterwarnings("ignore:.*repeat another row")
@pytest.mark.parametrize(
    "learner",
    [
        gt.CARTClassifier(),
        gt.CARTClassifier(pruning=None, min_samples_leaf=7, min_samples_split=0.05),
        gt.CARTClassifier(pruning=CostComplexity(standard_errors=1), class_weight="balanced"),
        gt.CARTClassifier(pruning=CostComplexity(cv=KFold(3, shuffle=True, random_state=0))),
        gt.CARTClassifier(pruning="pre", missing="surrogate"),
        gt.CARTClassifier(pruning="pessimistic", costs={(True, False): 3}),
        gt.CARTClassifier(pruning=None, max_bins=8, max_depth=4),
        gt.CARTRegressor(),
        gt.CARTRegressor(criterion="absolute_error", pruning="reduced_error", min_samples_leaf=5),
        gt.ID3Classifier(pruning="entropy_loss"),
        gt.C45Classifier(),
        gt.C50Classifier(winnow=True),
        gt.C50Classifier(trials=3),
        gt.C50Classifier(rules=True),
        gt.ObliqueClassifier(max_depth=2, pruning=None),
        gt.ForestClassifier(n_estimators=5, max_features=None, min_samples_leaf=4),
    ],
    ids=repr,
)
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.mostly_slow
def test_counts_give_the_model_of_the_written_out_table(learner, seed):
    X, y, counts = counted_table(seed, is_classifier(learner))
    rows = np.repeat(np.arange(len(X)), counts)
    by_counts, written_out = clone(learner).fit(X, y, counts=counts), clone(learner).fit(X.iloc[rows], y[rows])
    for own, other in zip(by_counts._fitted_model.trees, written_out._fitted_model.trees, strict=True):
        assert (
            own.nodes[["kind", "column", "threshold"]].tolist() == other.nodes[["kind", "column", "threshold"]].tolist()
        )
        assert own.nodes["rows"] == pytest.approx(other.nodes["rows"])
        assert own.values == pytest.approx(other.values)
    found, expected = by_counts.estimate(X, y, counts=counts), written_out.estimate(X.iloc[rows], y[rows])
    assert found.score == pytest.approx(expected.score, abs=expected.standard_error / 2)
    assert found.standard_error == pytest.approx(expected.standard_error, rel=0.1)


@pytest.mark.filterwarnings("ignore:.*repeat another row")
@pytest.mark.parametrize("pruning", [None, "reduced_error"])
def test_the_working_of_a_table_of_counts_is_that_of_its_cases(pruning):
    X, y, counts = counted_table(0)
    rows = np.repeat(np.arange(len(X)), counts)
    learner = gt.CARTClassifier(pruning=pruning, max_depth=3, min_samples_leaf=9)
    by_counts, written_out = clone(learner).fit(X, y, counts=counts), clone(learner).fit(X.iloc[rows], y[rows])
    assert by_counts.to_text() == written_out.to_text()
    found = by_counts.steps(X, y, counts=counts, every_split=True)
    expected = written_out.steps(X.iloc[rows], y[rows], every_split=True)
    pd.testing.assert_frame_equal(found.candidates, expected.candidates)


SHIFTS = pd.DataFrame({"shift": ["day", "day", "night", "night"]}), ["pass", "fail", "pass", "fail"]


@pytest.mark.parametrize("learner", [*LEARNERS[:2], gt.C45Classifier(), *LEARNERS[3:]], ids=repr)
@pytest.mark.mostly_slow(learner=LEARNERS[:2])
def test_a_trillion_cases_take_the_memory_of_their_rows(learner):
    counts = np.array([880, 120, 180, 820]) * 10**9
    clone(learner).fit(*SHIFTS, counts=counts)  # compiles
    tracemalloc.start()
    found = clone(learner).estimate(*SHIFTS, counts=counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.score == pytest.approx(0.85, abs=1e-4)
    assert found.standard_error == pytest.approx((0.85 * 0.15 / 2e12) ** 0.5, rel=0.01)
    assert peak < 10_000_000


def test_the_folds_of_the_pruning_are_those_of_the_estimate():
    X, y, machine = machines(120)
    by_groups = gt.CARTClassifier().estimate(X, y, groups=machine)
    listed = gt.CARTClassifier(pruning=CostComplexity(cv=list(GroupKFold(5).split(X, y, machine)))).estimate(X, y)
    predefined = gt.CARTClassifier(pruning=CostComplexity(cv=PredefinedSplit(machine % 5))).estimate(X, y)
    splitter = gt.CARTClassifier(pruning=CostComplexity(cv=GroupKFold(5))).estimate(X, y, groups=machine)
    for found in (listed, predefined, splitter):
        assert found.score == pytest.approx(by_groups.score, abs=0.1)
        assert "on the given folds" in str(found)


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), PredefinedSplit([-1] * 150 + [0] * 50), KFold(2)], ids=repr)
def test_an_estimate_scores_just_the_rows_that_the_splitter_tests(cv):
    random = np.random.default_rng(0)
    X = random.random((200, 2))
    y = X[:, 0] + random.normal(0, 0.2, 200) > 0.5
    learner = gt.CARTClassifier(pruning=CostComplexity(0.01, cv=cv))
    right = [clone(learner).fit(X[train], y[train]).predict(X[test]) == y[test] for train, test in cv.split(X)]
    assert learner.estimate(X, y).score == pytest.approx(np.concatenate(right).mean())
    assert learner.set_params(pruning__alpha=None).estimate(X, y).score > 0.7


def test_repeated_folds_do_not_narrow_the_standard_error():
    X, y, _ = machines(300)
    X, y = X[::8], y[::8]
    cv = RepeatedKFold(n_splits=3, n_repeats=4, random_state=0)
    found = gt.CARTClassifier(pruning=CostComplexity(0.01, cv=cv)).estimate(X, y)
    assert found.standard_error == pytest.approx((found.score * (1 - found.score) / 300) ** 0.5)


def test_roles_are_routed_as_metadata():
    X, y, machine = machines(60)
    with sklearn.config_context(enable_metadata_routing=True):
        learner = gt.CARTClassifier().set_fit_request(groups=True, counts=True, time_order=False)
        given = {"groups": machine, "counts": np.full(len(y), 2)}
        fitted = cross_validate(learner, X, y, cv=GroupKFold(2), params=given, return_estimator=True)["estimator"][0]
    assert fitted.root_.rows == len(y)
    assert "whole groups" in fitted.to_text()


@pytest.mark.parametrize("kind", [gt.CARTClassifier, gt.C45Classifier, gt.CARTRegressor])
def test_routed_groups_go_only_to_the_splitter_unless_they_are_requested(kind):
    X, y, machine = machines(20)
    y = np.unique(y, return_inverse=True)[1]
    expected = cross_validate(kind(), X, y, cv=GroupKFold(2), groups=machine)["test_score"]
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_validate(kind(), X, y, cv=GroupKFold(2), params={"groups": machine}, return_estimator=True)
    assert routed["test_score"].tolist() == expected.tolist()
    assert "whole groups" not in routed["estimator"][0].to_text()


def test_a_model_file_remembers_the_roles_and_an_estimate_without_them_warns(tmp_path):
    X, y, machine = machines(30)
    gt.CARTClassifier().fit(X, y, groups=pd.Series(machine, name="serial")).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["dependence"] == {"groups": "serial"}
    loaded = gt.load(tmp_path / "model.json")
    assert "in groups (serial)" in loaded.to_text()
    with pytest.warns(gt.DataWarning, match="fitted with groups"):
        assert "fitted with groups" in loaded.to_html(X, y)
    assert "on unseen groups" in loaded.to_html(X, y, groups=machine)
    assert len(loaded.steps(X, y, groups=machine).candidates)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"groups": [7] * 6}, "all rows in one group"),
        ({"groups": ["a", "b", None, "a", "b", "c"]}, "groups .* is missing in 1 row, first at position 2"),
        ({"groups": "machine"}, "not a column's name"),
        ({"groups": [1, 2]}, "one value for each of the table's 6 rows"),
        ({"groups": [1, 1, 1, 2, 2, 2]}, "too few different groups"),
        ({"time_order": [1, 2, 3, np.nan, 5, 6]}, "is missing in 1 row, first at position 3"),
        ({"time_order": pd.to_datetime(["2020-01-01"] * 5 + [None])}, "is missing in 1 row"),
        ({"time_order": [2020] * 6}, "the same time"),
        ({"time_order": [1, 1, 1, 2, 2, 2]}, "too few different times"),
        ({"time_order": ["March", "April", "May"] * 2}, "holds text, such as 'March'"),
        ({"counts": [1, 2, -3, 4, 5, 6]}, "is negative in 1 row, first at position 2"),
        ({"counts": [1, 2.5, 3, 4, 5, np.inf]}, "is not whole in 2 rows.*sample_weight"),
        ({"counts": [1, None, 3, 4, 5, 6]}, "is missing"),
        ({"counts": [0] * 6}, "is 0 in every row"),
        ({"counts": [1e15] * 6}, "adds up to more than"),
    ],
)
def test_bad_roles_are_refused(roles, message):
    with pytest.raises(gt.InputError, match=message):
        gt.CARTClassifier().estimate(np.arange(6.0)[:, None], list("ababab"), **roles)


@pytest.mark.parametrize(("role", "message"), [("groups", "one group on both sides"), ("time_order", "not later")])
def test_folds_that_go_against_a_role_are_refused(role, message):
    X, y, machine = machines(20)
    learner = gt.CARTClassifier(pruning=CostComplexity(cv=KFold(3, shuffle=True, random_state=0)))
    with pytest.raises(gt.InputError, match=message):
        learner.fit(X, y, **{role: machine})


def test_the_command_line_takes_each_role_from_a_column(cli, tmp_path):
    X, y, machine = machines(60)
    table = pd.DataFrame(X, columns=list("abc")).assign(worn=y, machine=machine)
    table["day"] = (pd.Timestamp("2024-01-20") + pd.to_timedelta(machine, "D")).strftime("%d/%m/%Y")
    table.to_csv("readings.csv", index=False)
    for flags, roles in (
        (["--group", "machine", "--ignore", "day"], {"groups": machine}),
        (["--time-order", "day", "--ignore", "machine"], {"time_order": machine}),
    ):
        found = json.loads(cli("fit", "readings.csv", "--target", "worn", "--json", *flags).out)
        assert found["features"] == list("abc")
        assert found["estimate"]["validation"] == next(iter(roles))
        assert found["estimate"]["baseline"] == gt.CARTClassifier().estimate(X, y, **roles).baseline
        assert found["estimate"]["score"] < 0.9

    SHIFTS[0].assign(outcome=SHIFTS[1], n=[880, 120, 180, 820]).to_csv("shifts.csv", index=False)
    printed = cli("fit", "shifts.csv", "--target", "outcome", "--count", "n").out
    assert "2,000 cases in 4 rows" in printed
    assert "85.0% ± 0.8%" in printed
    held = ["--pruning", "reduced_error", "--validation", "shifts.csv", "--json"]
    assert json.loads(cli("fit", "shifts.csv", "--target", "outcome", "--count", "n", *held).out)["n_leaves"] == 2
    assert "look like counts" in cli("fit", "shifts.csv", "--target", "outcome", "--weight", "n").err
    assert "--target and --group both name" in cli("fit", "shifts.csv", "--target", "n", "--group", "n", status=2).err
    table.assign(day=table.day.where(table.index != 3)).to_csv("gap.csv", index=False)
    assert "line 5" in cli("fit", "gap.csv", "--target", "worn", "--time-order", "day", status=2).err


@pytest.mark.slow
def test_a_comparison_uses_the_roles_for_every_learner(monkeypatch):
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 1000)
    monkeypatch.setattr(teachers, "_TREES", 5)
    X, _, machine = machines(40)
    y = machine % 2 == 0  # unrelated to the readings, so only a learner that has seen the machine beats chance
    found = gt.compare(X, y, groups=pd.Series(machine, name="serial"), max_leaf_nodes=16)
    assert found.table.score.max() < 0.75 < gt.compare(X, y, max_leaf_nodes=16).table.score.median()
    assert "--group serial" in found.command
    assert "on unseen groups" in str(found)


def test_an_estimate_says_if_it_tests_only_some_rows_or_seen_ones():
    X, y, machine = machines(15)
    assert "testing 56 of the 120 rows" in str(
        gt.CARTClassifier().estimate(X, y, time_order=np.minimum(machine // 4, 2))
    )
    rows = np.arange(len(y))
    with pytest.warns(gt.DataWarning, match="also trains on"):
        gt.CARTClassifier(pruning=CostComplexity(cv=[(rows, rows)])).estimate(X, y)


def test_times_keep_their_last_digits():
    X, y, machine = machines(15)
    expected = gt.CARTClassifier().estimate(X, y, time_order=machine)
    for times in (pd.array(machine + 2**60, "Int64"), pd.to_datetime(machine + 2**60, utc=True)):
        assert gt.CARTClassifier().estimate(X, y, time_order=times) == expected


def test_a_report_without_the_counts_of_the_fit_asks_for_them():
    model = gt.CARTClassifier().fit(*SHIFTS, counts=[880, 120, 180, 820])
    assert "pass counts here too" in model.to_html(*SHIFTS)
    assert "Training rows: 2,000 cases in 4 rows" in model.to_html(*SHIFTS, counts=[880, 120, 180, 820])


@pytest.mark.parametrize(("flag", "message"), [("--group", "part of a group"), ("--time-order", "must be later")])
def test_validation_rows_must_keep_to_the_roles(cli, flag, message):
    X, y, machine = machines(5)
    pd.DataFrame({"x": X[:, 0], "y": y, "machine": machine}).to_csv("readings.csv", index=False)
    command = "fit", "readings.csv", "--target", "y", flag, "machine", "--pruning", "auto", "--validation-rows"
    assert message in cli(*command, "1-12", status=2).err
    assert "on unseen data" in cli(*command, "33-40").out
