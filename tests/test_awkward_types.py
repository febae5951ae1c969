"""Types of pandas, Arrow and Polars that are easy to misread, as features and as targets."""

import datetime as dt
import enum
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import glasstree as gt

DAYS = pd.date_range("2024-01-01", periods=20)
EARLY_OR_LATE = ["early"] * 10 + ["late"] * 10


def column(values):
    return pd.DataFrame({"x": values})


def cart(X, y, **options):
    return gt.CARTClassifier(pruning=None, **options).fit(X, y)


needs_newer_arrow = pytest.mark.skipif(pa.__version__.startswith("18."), reason="pyarrow 18 cannot make such a table")


def arrow_backed(table):
    return table.to_pandas(types_mapper=pd.ArrowDtype)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "categories",
    [
        [30, 10, 20],
        [0.5, 0.1, 2.0],
        [True, False],
        ["low", "mid", "high"],
        DAYS[:3],
        DAYS[:3].date,
        pytest.param(DAYS[:3].tz_localize("Asia/Tokyo"), marks=needs_newer_arrow),
        pytest.param(DAYS[:3].to_period("D"), marks=needs_newer_arrow),
        pd.interval_range(0, 3),
    ],
    ids=lambda categories: type(categories[0]).__name__,
)
def test_an_arrow_dictionary_is_a_pandas_category(categories, ordered):
    codes = np.array([*range(len(categories)), -1] * 2)
    frame = column(pd.Categorical.from_codes(codes, categories, ordered))
    model = cart(frame, codes)
    table = pa.Table.from_pandas(frame)
    for other in (table, arrow_backed(table)):
        assert cart(other, codes).to_text() == model.to_text()
        assert model.predict(other).tolist() == codes.tolist()


def test_dictionaries_that_differ_by_chunk_or_repeat_a_value():
    first = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, None], pa.uint8()), [10, 20, 10])
    second = pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.uint8()), [30, 20])
    table = pa.table({"x": pa.chunked_array([first, second])})
    model = cart(column([10, 20, 30, None]), ["a", "b", "c", "gap"], categorical_features="x")
    assert model.predict(table).tolist() == ["a", "b", "a", "gap", "c", "b"]


def test_a_null_in_a_dictionary_is_missing():
    table = pa.table({"x": pa.array([10, None, 20]).dictionary_encode(null_encoding="encode")})
    model = cart(table, ["a", "gap", "b"])
    assert model.predict(column([10, None, 20])).tolist() == ["a", "gap", "b"]


def test_an_arrow_dictionary_as_the_target():
    X = column([1, 2, 3])
    labels = pa.array([10, 20, 10]).dictionary_encode()
    for y in (labels, pa.chunked_array([labels]), pa.table({"y": labels})):
        assert cart(X, y).predict(X).tolist() == [10, 20, 10]
        assert gt.CARTRegressor(pruning=None).fit(X, y).predict(X).tolist() == [10, 20, 10]


def test_integers_of_128_bits():
    X = pl.DataFrame({"x": [1, 2]}).cast(pl.Int128)
    assert cart(X, [0, 1]).root_.threshold == 1.5


def test_labels_beyond_63_bits_stay_whole():
    labels = np.array([1, 2**63 + 5], np.uint64)
    assert cart([[0], [1]], labels).predict([[0], [1]]).tolist() == labels.tolist()


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "W", "D", "h"])
@pytest.mark.parametrize(
    "form",
    [
        lambda X: X,
        lambda X: X.astype(object),
        lambda X: X.to_dict("records"),
        pa.Table.from_pandas,
        lambda X: arrow_backed(pa.Table.from_pandas(X)),
    ],
    ids=["pandas", "objects", "records", "arrow", "pandas on arrow"],
)
def test_periods_are_split_in_their_order(frequency, form):
    periods = pd.period_range("2000-01-01", periods=40, freq=frequency)
    model = cart(form(column(periods[10:30])), EARLY_OR_LATE)
    assert model.get_n_leaves() == 2
    assert periods[19].start_time <= pd.Timestamp(model.root_.threshold) < periods[20].start_time
    assert model.predict(form(column(periods))).tolist() == ["early"] * 20 + ["late"] * 20


def test_periods_that_were_fitted_as_categories_stay_so():
    X = column(pd.period_range("2024-01", periods=3, freq="M"))
    assert cart(X, [0, 1, 0], categorical_features="x").predict(X).tolist() == [0, 1, 0]


ZONED = column(DAYS.tz_localize("Asia/Tokyo"))


@pytest.mark.parametrize(
    "X", [ZONED, ZONED.astype(object), ZONED.astype(str), pa.Table.from_pandas(ZONED), pl.from_pandas(ZONED)]
)
def test_dates_refuse_a_zone_that_training_lacked(X):
    model = cart(column(DAYS), EARLY_OR_LATE)
    with pytest.raises(gt.InputError, match="'x' had no time zone"):
        model.predict(X)
    assert model.predict(column(DAYS.astype(str))).tolist() == EARLY_OR_LATE


def test_times_with_and_without_a_zone_are_not_mixed():
    plain = [dt.datetime(2024, 1, 1, 8), dt.datetime(2024, 1, 1, 9)]
    mixed = column(pd.Series([plain[0], plain[1].replace(tzinfo=dt.UTC)], dtype=object))
    with pytest.raises(gt.InputError, match="'x' have a time zone, and others have none"):
        cart(mixed, [0, 1])
    with pytest.raises(gt.InputError, match="'x' have a time zone, and others have none"):
        cart(column(plain), [0, 1]).predict(column(["2024-01-01 08:00", "2024-01-01T09:00Z"]))


@pytest.mark.parametrize(
    "y",
    [
        pd.cut([1, 2], [0, 1, 2]),
        pd.interval_range(0, 2),
        pd.Categorical(DAYS[:2]),
        DAYS[:2].to_period("D"),
        [b"no", b"yes"],
        [Decimal(0), Decimal(1)],
        [uuid.UUID(int=0), uuid.UUID(int=1)],
        list(enum.Enum("Answer", "NO YES")),
    ],
    ids=lambda y: type(y[0]).__name__,
)
def test_labels_that_predict_could_not_give_back_are_refused(y):
    with pytest.raises(gt.InputError, match=r"Unknown label type.*Give the classes as text"):
        cart([[0], [1]], y)


BALANCE = np.random.default_rng(0).normal(size=60).round(3)
SHOPS = ["web", "shop"] * 30


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.column_stack([np.tile(BALANCE[:30], 2), SHOPS]), "'x0' holds numbers as text.*30 categories"),
        (np.column_stack([SHOPS, np.arange(60) % 20]), "'x1' holds numbers as text"),
        ([[str(number), "web"] for number in [*BALANCE[:29], np.nan] * 2], "'x0' holds numbers as text"),
        (column(np.tile(BALANCE[:30], 2).astype(str)), "'x' holds numbers as text.*to_numeric"),
        (column(DAYS.astype(str).repeat(3)), "'x' holds dates as text.*to_datetime"),
    ],
)
def test_numbers_and_dates_that_arrive_as_text_are_named(X, message):
    with pytest.warns(gt.DataWarning, match=message):
        cart(X, BALANCE > 0)
    cart(X, BALANCE > 0, categorical_features=[True] * np.shape(X)[1])


def test_codes_as_text_are_taken_without_a_word():
    codes = np.arange(60) % 20
    cart(column((codes + 10_000).astype(str)), BALANCE > 0)
    cart(column(pd.Categorical((codes / 4).astype(str))), BALANCE > 0)
    cart(np.column_stack([codes % 3, SHOPS]), BALANCE > 0)
    cart([[f"{code:03}"] for code in codes], BALANCE > 0)


def test_the_command_line_takes_its_own_flag_as_confirming(cli):
    pd.DataFrame({"x": np.arange(60) % 20 / 4, "y": SHOPS}).to_csv("codes.csv", index=False)
    assert "as text" not in cli("fit", "codes.csv", "--target", "y", "--categorical", "x", "--no-estimate").err


def test_the_command_line_matches_bytes_as_it_fitted_them(cli):
    pd.DataFrame({"x": [b"red", b"\xff"] * 10, "y": [b"a", b"b"] * 10}).to_parquet("bytes.parquet")
    cli("fit", "bytes.parquet", "--target", "y", "--no-estimate", "-o", "model.json")
    assert "Accuracy on 20 rows: 100.0%" in cli("evaluate", "model.json", "bytes.parquet").out


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        ([1, 2, 2**60 + 1], ["1", "2.00", str(2**60 + 1)]),
        (["1", "2", "3"], [1, 2.0, 3]),
        (["1.0", "2.0", "2.5"], ["1", "2", "2.5"]),
        ([True, False], ["true", "False"]),
        ([b"a", b"b"], [memoryview(b"a"), memoryview(b"b")]),
    ],
)
def test_a_category_is_known_in_its_other_spellings(fitted, given):
    y = list(range(len(fitted)))
    assert cart(column(fitted), y, categorical_features="x").predict(column(given)).tolist() == y


@pytest.mark.parametrize(("fitted", "given"), [(["01", "02"], "1"), (["1.10", "1.2"], "1.1"), (["1", "a"], "1.0")])
def test_text_that_only_resembles_a_category_is_new(fitted, given):
    with pytest.warns(gt.UnseenCategoryWarning):
        cart(column(fitted), [0, 1]).predict(column([given]))


def test_costs_may_name_a_class_that_a_fold_lacks():
    y = np.array(["early", "prompt"] * 24 + ["early", "prompt", "late"] * 16)
    X = np.unique(y, return_inverse=True)[1].reshape(-1, 1)
    model = gt.CARTClassifier(costs={("late", "prompt"): 5})
    with pytest.warns(gt.DataWarning, match="costs names 'late', which no training row has"):
        scores = cross_val_score(model, X, y, cv=TimeSeriesSplit(3))
    assert scores.tolist() == pytest.approx([1, 2 / 3, 1])


def test_the_other_costs_hold_when_a_class_is_absent():
    costs = {("rare", "a"): 9, ("b", "a"): 5}
    with pytest.warns(gt.DataWarning, match="'rare'"):
        model = cart([[0]] * 3, ["a", "a", "b"], costs=costs)
    assert model.predict([[0]]).tolist() == ["b"]


@pytest.mark.parametrize(("y", "pair"), [(["bad", "good"], ("Bad", "good")), ([0, 1], ("1", 0)), (["a", "b"], (0, 1))])
def test_costs_that_misspell_a_class_are_refused(y, pair):
    with pytest.raises(gt.InputError, match="costs names the class"):
        cart([[0], [1]], y, costs={pair: 5})


@pytest.mark.parametrize("name", ["min_samples_leaf", "min_samples_split"])
@pytest.mark.parametrize("one", [1.0, np.float32(1)])
def test_a_share_of_one_is_named(name, one):
    with pytest.warns(gt.GlasstreeWarning, match=f"{name}=1.0 is a share, and means all rows"):
        cart(column(DAYS), EARLY_OR_LATE, **{name: one})
    assert cart(column(DAYS), EARLY_OR_LATE, **{name: 0.5}).get_n_leaves() == 2


@pytest.mark.parametrize("times", [DAYS[:3], DAYS[:3] - DAYS[0]], ids=["dates", "durations"])
def test_times_as_categories_are_the_same_in_any_unit(times):
    in_seconds, in_nanoseconds = (column(times.as_unit(unit)) for unit in ("s", "ns"))
    learner = gt.CARTRegressor(pruning=None, categorical_features=["x"], unseen="raise")
    text = learner.fit(in_seconds, [1, 2, 3]).to_text()
    assert learner.fit(in_nanoseconds, [1, 2, 3]).to_text() == text
    assert learner.predict(in_seconds).tolist() == [1, 2, 3]

    # The first release stored such categories as integers, and its models still know them.
    learner.fit(column(times.as_unit("ns").asi8), [1, 2, 3])
    assert learner.predict(in_nanoseconds).tolist() == learner.predict(in_seconds).tolist() == [1, 2, 3]
