"""Numbers, dates and weights that are ordinary in real data and easy to get wrong."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.notation import nodes, outline
from support.random_tables import random_table

import glasstree as gt

LEARNERS = {
    "cart": lambda **options: gt.CARTClassifier(pruning=None, **options),
    "regression": lambda **options: gt.CARTRegressor(pruning=None, **options),
    "id3": gt.ID3Classifier,
    "c45": lambda **options: gt.C45Classifier(pruning=None, min_cases=1, **options),
}


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]


def column(values):
    return pd.DataFrame({"x": values})


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-7),
        (20180131, 20180132),
        (1.0, np.nextafter(1, 2)),
        (np.nextafter(1, 0), 1.0),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (-np.inf, np.inf),
        (-np.inf, 0),
        (0, np.inf),
        (0, 5e-324),
        (-1e-300, -0.0),
        (Decimal("0.1"), Decimal("0.2")),
    ],
    ids=str,
)
def test_two_values_are_told_apart(learner, pair, tmp_path):
    model = learner().fit(column(pair), [0, 1])
    model.save(tmp_path / "model.json")
    assert model.get_n_leaves() == 2
    assert (
        model.predict(column(pair)).tolist()
        == gt.load(tmp_path / "model.json").predict(column(pair)).tolist()
        == [0, 1]
    )


def test_the_two_zeros_are_one_value(learner):
    assert learner().fit(column([-0.0, 0.0]), [0, 1]).get_n_leaves() == 1


def test_thousands_of_values_that_differ_only_in_their_last_bits():
    steps = np.random.default_rng(0).permutation(4000)
    X, y = column(1 + steps * 2.0**-52), steps // 500 % 2
    model = gt.CARTClassifier(pruning=None).fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (8, 1)


@pytest.mark.parametrize(
    ("values", "threshold", "shown"),
    [
        (
            pd.to_datetime(["2024-03-01 12:00:00", "2024-03-01 12:00:01"]),
            dt.datetime(2024, 3, 1, 12, 0, 0, 500000),
            "2024-03-01 12:00:00.500000",
        ),
        (
            pd.to_datetime(["2024-03-01 12:00+02:00", "2024-03-01 14:00+02:00"]),
            dt.datetime(2024, 3, 1, 11, tzinfo=dt.UTC),
            "2024-03-01 11:00:00 UTC",
        ),
        ([dt.date(1960, 1, 1), dt.date(1960, 1, 4)], dt.date(1960, 1, 2), "1960-01-02"),
        ([dt.time(9), dt.time(10)], dt.time(9, 30), "09:30:00"),
        (pd.to_timedelta(["1h", "2h"]), dt.timedelta(minutes=90), "1:30:00"),
        (pd.Categorical(["low", "high"], ["low", "middle", "high"], ordered=True), "middle", "middle"),
        ([0.001, 0.002], 0.0015, "0.0015"),
        ([0.1, 0.2], 0.15, "0.15"),
    ],
)
def test_thresholds_are_in_the_columns_own_terms(values, threshold, shown, tmp_path):
    gt.CARTClassifier(pruning=None).fit(column(values), [0, 1]).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert model.root_.threshold == threshold
    assert f"x ≤ {shown} " in model.to_text()
    assert model.predict(column(values)).tolist() == [0, 1]
    assert model.predict(column([threshold])).tolist() == [0]


def test_a_time_zone_must_not_come_or_go():
    moments = pd.to_datetime(["2024-03-01 08:00", "2024-03-02 09:00"])
    model = gt.ID3Classifier().fit(column(moments), [0, 1])
    with pytest.raises(gt.InputError, match="'x' had no time zone"):
        model.predict(column(moments.tz_localize("Asia/Tokyo")))


@pytest.mark.parametrize("make", [column, lambda values: np.array(values)[:, None]])
def test_integers_that_float64_would_merge_are_named(learner, make):
    with pytest.warns(gt.DataWarning, match="column 'x0?' are too close"):
        learner().fit(make([2**60, 2**60 + 1]), [0, 1])


@pytest.mark.parametrize("seed", range(3))
def test_rows_at_and_beside_a_printed_threshold_go_where_it_says(learner, seed):
    random = np.random.default_rng(seed)
    for _ in range(20):
        low, high = np.sort(random.normal(size=2) * 10.0 ** random.integers(-30, 30))
        model = learner().fit(column([low, high]), [0, 1])
        printed = float(re.search(r"x ≤ (\S+)", model.to_text())[1])
        assert low <= printed < high
        beside = [np.nextafter(printed, -np.inf), printed, np.nextafter(printed, np.inf)]
        assert model.predict(column(beside)).tolist() == [0, 0, 1]


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("y", [1e8 + np.array([0, 0, 1, 1]), [0, 0, 1e-9, 1e-9], [-1e90, -1e90, 1e90, 1e90]], ids=str)
def test_the_offset_and_scale_of_the_target_do_not_matter(y, criterion):
    model = gt.CARTRegressor(criterion=criterion, pruning=None).fit(column([0, 1, 2, 3]), y)
    assert (model.get_n_leaves(), model.root_.threshold) == (2, 1.5)
    assert model.predict(column([0, 1, 2, 3])).tolist() == list(y)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_a_constant_target_is_one_leaf(criterion):
    model = gt.CARTRegressor(criterion=criterion, pruning=None).fit(column(range(100)), [1234.567] * 100)
    assert (model.get_n_leaves(), model.root_.prediction) == (1, 1234.567)


@pytest.mark.parametrize("name", ["cart", "regression", "id3"])
@pytest.mark.parametrize("dtype", [int, bool, str])
def test_xor_needs_a_split_without_gain(name, dtype):
    X, y = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1]]).astype(dtype), [0, 1, 1, 0]
    model = LEARNERS[name]().fit(X, y)
    assert (model.get_n_leaves(), model.predict(X).tolist()) == (4, y)
    assert LEARNERS[name](min_gain=1e-6).fit(X, y).get_n_leaves() == 1


def test_of_identical_columns_the_first_is_used(learner):
    X, y, weights = random_table(1, n_rows=200)
    model = learner().fit(X.join(X.add_suffix(" again")), y, weights)
    assert model.get_n_leaves() > 5
    assert {node.feature for node in nodes(model)} <= {*X.columns, None}


def test_a_row_of_no_weight_is_no_row(learner):
    assert outline(learner().fit(column([0, 1, 10]), [0, 0, 1], [1, 0, 1])) == outline(
        learner().fit(column([0, 10]), [0, 1])
    )


@pytest.mark.parametrize("name", ["cart", "regression", "id3"])
def test_a_weight_of_two_is_a_repeated_row(name):
    X, y, _ = random_table(3, n_rows=80, gaps=0.1 * (name != "id3"))
    weights = np.random.default_rng(0).integers(0, 4, 80)
    rows = np.repeat(np.arange(80), weights)
    assert outline(LEARNERS[name]().fit(X, y, weights)) == outline(LEARNERS[name]().fit(X.iloc[rows], y[rows]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0, 0], "All sample weights are zero"),
        ([1, -1], "negative"),
        ([1, np.nan], "NaN"),
        ([1], "one number for each"),
    ],
)
def test_impossible_weights(learner, weights, message):
    with pytest.raises(gt.InputError, match=message):
        learner().fit(column([0, 1]), [0, 1], weights)


def test_class_weights_are_shown_apart_from_rows():
    model = gt.CARTClassifier(pruning=None, class_weight="balanced").fit(
        column([0] * 6 + [1] * 2), ["a"] * 6 + ["b"] * 2
    )
    assert [(leaf.rows, leaf.weight) for leaf in model.root_.children] == [(6, pytest.approx(4)), (2, pytest.approx(4))]
    assert re.search(r"rows +weight.*\n.*a +6 +4 .*\n.*b +2 +4 ", model.to_text())


def test_r2_of_a_target_whose_squares_underflow():
    y = np.array([0, 0, 1, 1]) * 1e-300
    assert gt.CARTRegressor().edit(column([0, 1, 2, 3]), y).scores().training.r2 == pytest.approx(0)
