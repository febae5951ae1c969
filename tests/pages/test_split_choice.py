"""Python's side of the editor's form for a split: the chart, the reading of typed cuts, and the preview."""

import datetime as dt
import json
import math
from contextlib import suppress

import msgspec
import numpy as np
import pandas as pd
import pytest
from support.random_edits import KINDS, nodes_of, opened, random_edit

import glasstree as gt
from glasstree.data.schema import Column, Kind
from glasstree.editing.values import plain_cut
from glasstree.editor.column_chart import column_chart
from glasstree.editor.cut_text import cut_texts, read_cut
from glasstree.editor.split_choice import SplitChoice, preview, split_arguments
from glasstree.render.formats.figures import figure_text
from glasstree.tree.layout import LINEAR

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

N_ROWS = 600


def untouched(chart, **changes):
    """What the form sends if nothing is changed in it."""
    start = chart["start"]
    choice = {"column": chart["column"], "missing": start["missing"]}
    if start["groups"] is None:
        choice["cuts"] = [cut["text"] for cut in start["cuts"]]
    else:
        choice["groups"] = [group for group in start["groups"] if group]
    return msgspec.convert(choice | changes, SplitChoice)


def draft_of(values, seed=0, **rows):
    y = np.random.default_rng(seed).random(len(values)) < 0.3
    return gt.CARTClassifier(event=True).edit(pd.DataFrame({"x": values}), y, **rows)


def slow_figures(draft, rows, table, is_validation=False):
    """The rows and the target's figures of a part of `draft.rows`."""
    shares = table.get("share", pd.Series(1.0, table.index))
    options = {} if is_validation else rows.options
    cases = shares * pd.Series(options.get("counts", 1), rows.X.index)[table.index]
    weights = cases * pd.Series(options.get("sample_weight", 1), rows.X.index)[table.index]
    if table.empty:
        return 0, []
    task = draft._data.task
    if not task.has_probabilities:
        return cases.sum(), [np.average(table["y"], weights=weights)]
    classes = task.targets[0].classes
    if task.event is not None:
        classes = [classes[task.event]]
    elif len(classes) == 2:
        totals = pd.Series(rows.options.get("counts", 1), rows.X.index).groupby(rows.y).sum()
        classes = [totals[::-1].idxmin()]
    return cases.sum(), [np.average(table["y"] == label, weights=weights) for label in classes]


def assert_figures(entry, expected):
    n_rows, values = expected
    assert entry["rows"] == pytest.approx(n_rows)
    assert entry["values"] == pytest.approx(values)


def edited_draft(kind, seed):
    draft, rows = opened(kind, seed)
    random = np.random.default_rng(seed)
    for _ in range(6):
        with suppress(gt.InputError):
            random_edit(draft, rows, random)
    draft.unlock(0)
    return draft, rows, random


# The chart.


@pytest.mark.parametrize(("kind", "seed"), [("cart", 1), ("costs", 5), ("event", 2), ("shared amount", 5), ("c45", 0)])
def test_the_bins_hold_what_pandas_finds(kind, seed):
    draft, rows, _ = edited_draft(kind, seed)
    for node in nodes_of(draft)[:3]:
        table = draft.rows(node)
        for name in ("fine", "coarse", "five"):
            distribution = column_chart(draft, node, rows.X.columns.get_loc(name))["distribution"]
            axis = distribution["axis"]
            if axis is None:
                parts = [table[name] == entry["label"] for entry in distribution["bins"]]
            elif axis["isDiscrete"]:
                parts = [table[name] == value for value in axis["limits"]]
            else:
                numbers = pd.cut(table[name], [-math.inf, *axis["limits"][1:-1], math.inf], labels=False)
                parts = [numbers == number for number in range(len(axis["limits"]) - 1)]
            parts.append(table[name].isna())
            assert sum(part.sum() for part in parts) == len(table)
            for entry, part in zip([*distribution["bins"], distribution["missing"]], parts, strict=True):
                assert_figures(entry, slow_figures(draft, rows, table[part]))


def hard_columns():
    random = np.random.default_rng(0)
    normal = random.normal(size=N_ROWS)
    whole = random.integers(0, 2000, N_ROWS)
    start = pd.Timestamp("2024-03-01")
    return {
        "skewed": np.exp(3 * normal),
        "skewed both ways": np.sinh(5 * normal),
        "outliers": np.r_[normal[4:], 1e300, -1e12, math.inf, -math.inf],
        "mostly zero": np.where(whole < 1800, 0, np.exp(normal)),
        "sentinel": np.where(whole < 400, -9999, 700 + 40 * normal),
        "two clusters": normal + 1e6 * (whole < 1000),
        "tiny": normal * 1e-300,
        "huge": np.tanh(normal) * 1.7e308,
        "far from zero": 1e15 + whole,
        "neighbouring floats": 1 + whole % 100 * 2.0**-52,
        "all powers": 10.0 ** (whole % 600 - 300),
        "float32": normal.astype(np.float32),
        "date": [dt.date(1965, 1, 1) + dt.timedelta(10 * int(n_days)) for n_days in whole],
        "weeks": [dt.date(2024, 1, 1) + dt.timedelta(int(n_days) % 90) for n_days in whole],
        "datetime": start + pd.to_timedelta(whole * 77_777, unit="ms"),
        "zoned": start.tz_localize("Asia/Shanghai") + pd.to_timedelta(whole * 7, unit="h"),
        "time": [dt.time(number % 24, number % 59, number % 7) for number in whole],
        "duration": pd.to_timedelta((normal * 1e5).round(), unit="s"),
        "many grades": pd.Categorical([f"g{number % 90}" for number in whole], [f"g{n}" for n in range(90)], True),
    }


@pytest.mark.parametrize("name", hard_columns())
def test_a_hard_column_has_a_useful_axis_whose_stops_read_back_exactly(name):
    draft = draft_of(hard_columns()[name])
    chart = column_chart(draft, 0, 0)
    json.dumps(chart, allow_nan=False)
    distribution = chart["distribution"]
    axis = distribution["axis"]
    counts = sorted(entry["rows"] for entry in distribution["bins"])
    assert sum(counts) == N_ROWS
    assert 6 <= np.count_nonzero(counts) <= len(counts) <= 31
    if name != "mostly zero":
        assert counts[-1] < 0.45 * N_ROWS
    labels = [tick["text"] for tick in axis["ticks"]]
    assert len(set(labels)) == len(labels) >= 2
    values = [stop["value"] for stop in axis["stops"]]
    assert values == sorted(set(values))
    assert [read_cut(stop["text"], draft._data.schema.columns[0]) for stop in axis["stops"]] == values

    draft.split(0, "x")
    best = draft.model.root_.threshold
    draft.undo()
    draft.split(0, **split_arguments(draft, 0, untouched(chart)))
    assert draft.model.root_.threshold == best


def test_the_stops_are_round_and_suit_the_scale():
    def stops(values):
        return [stop["text"] for stop in column_chart(draft_of(values), 0, 0)["distribution"]["axis"]["stops"]]

    assert stops(np.linspace(0.013, 0.987, N_ROWS))[25:30] == ["0.27", "0.28", "0.29", "0.3", "0.31"]
    assert {int(text) % 1000 for text in stops(np.arange(N_ROWS) * 171 + 13)} == {0}
    assert stops(np.arange(N_ROWS) % 4) == ["0", "1", "2"]
    assert {text[-3:] for text in stops(hard_columns()["date"])} == {"-01"}
    assert {text[-2:] for text in stops(hard_columns()["time"])} == {"00", "15", "30", "45"}


@pytest.mark.parametrize(
    ("values", "conditions"),
    [
        ([7.0] * 20, ["≤ 7", "> 7"]),
        ([7.0, None] * 10, ["is known", "is missing"]),
        ([math.nan] * 20, ["is known", "is missing"]),
        ([-math.inf, math.inf] * 10, ["≤ 0", "> 0"]),
        (["a", None] * 10, ["= a", "is missing"]),
    ],
)
def test_a_column_with_little_in_it_can_still_be_split(values, conditions):
    draft = draft_of(values)
    chart = column_chart(draft, 0, 0)
    shown = preview(draft, 0, untouched(chart))
    json.dumps([chart, shown], allow_nan=False)
    assert [branch["condition"] for branch in shown["branches"]] == conditions


def test_an_empty_node_borrows_the_axis_of_the_table():
    draft = draft_of(np.arange(100.0))
    _, empty = draft.split(0, "x", at=500)
    chart = column_chart(draft, empty, 0)
    assert chart["distribution"]["axis"] == column_chart(draft, 0, 0)["distribution"]["axis"]
    assert not any(entry["rows"] for entry in chart["distribution"]["bins"])
    assert preview(draft, empty, untouched(chart))["notes"] == ["A branch would have no training rows."]


def test_several_targets_show_only_rows_and_many_classes_share_a_colour():
    X = pd.DataFrame({"x": np.arange(120.0)})
    chart = column_chart(gt.CARTRegressor().edit(X, np.c_[X.x, -X.x]), 0, 0)
    assert chart["target"]["kind"] == "rows"
    assert not any(entry["values"] for entry in chart["distribution"]["bins"])
    chart = column_chart(gt.CARTClassifier().edit(X, X.x.astype(int) % 12), 0, 0)
    assert chart["target"]["series"][-1]["name"] == "other classes"
    assert [sum(entry["values"]) for entry in chart["distribution"]["bins"]] == pytest.approx(
        [1] * len(chart["distribution"]["bins"])
    )


# The split to start from.


@pytest.mark.mostly_slow(kind=["event", "costs", "surrogates", "c45", "poisson", "oblique"])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_an_untouched_form_gives_the_own_or_the_best_split(kind, seed):
    draft, rows, _ = edited_draft(kind, seed)

    def rows_by_branch(node, known_in=()):
        tables = [draft.rows(child).dropna(subset=known_in) for child in draft.children(node)]
        return [table.get("share", pd.Series(1, table.index)).round(9).to_dict() for table in tables]

    inner_nodes = [node for node in nodes_of(draft) if draft.children(node)]
    for node in inner_nodes[:4]:
        test = draft._version.tree.nodes[draft._version.position(node)]
        is_sum = test["kind"] == LINEAR
        # Surrogates are sought anew, and earlier edits have changed the rows on which the old ones were found.
        known_in = [rows.X.columns[test["column"]]] if kind == "surrogates" else []
        before = rows_by_branch(node, known_in)
        chart = column_chart(draft, node, None if is_sum else int(test["column"]))
        draft.split(node, **split_arguments(draft, node, untouched(chart)))
        assert rows_by_branch(node, known_in) == before
        draft.undo()

    draft.prune(0)
    gains = draft.candidates(0)["gain"].groupby("column").first()
    for name in rows.X.columns.intersection(gains.index):
        chart = column_chart(draft, 0, rows.X.columns.get_loc(name))
        assert preview(draft, 0, untouched(chart))["gain"] == chart["bestGain"] in (None, figure_text(gains[name]))
        draft.split(0, name)
        best = rows_by_branch(0)
        draft.undo()
        draft.split(0, **split_arguments(draft, 0, untouched(chart)))
        assert rows_by_branch(0) == best
        draft.undo()


# The preview.


def random_choice(chart, random):
    distribution = chart["distribution"]
    if distribution["axis"] is None:
        codes = random.permutation(len(distribution["bins"]))
        groups = [group.tolist() for group in np.array_split(codes, random.integers(1, 4)) if len(group)]
        test, n_answers = {"groups": groups}, len(groups)
    else:
        cuts = random.permutation([stop["text"] for stop in distribution["axis"]["stops"]])[: random.integers(4)]
        test, n_answers = {"cuts": cuts.tolist()}, len(cuts) + 1
    missing = [None, None, "own", int(random.integers(n_answers))][random.integers(4)]
    return SplitChoice(chart["column"], **test, missing=missing, keep=bool(random.integers(2)))


@pytest.mark.mostly_slow(kind=["cart", "event", "costs", "surrogates", "c50", "shared amount"])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_the_preview_has_the_figures_that_the_edit_then_gives(kind, seed):
    draft, rows, random = edited_draft(kind, seed)
    for _ in range(5):
        node = int(random.choice(nodes_of(draft)[:4]))
        choice = random_choice(column_chart(draft, node, int(random.integers(rows.X.shape[1]))), random)
        version = draft._version
        shown = preview(draft, node, choice)
        assert draft._version is version
        children = draft.split(node, **split_arguments(draft, node, choice))
        for branch, child in zip(shown["branches"], children, strict=True):
            assert_figures(branch["training"], slow_figures(draft, rows, draft.rows(child)))
            held_out = draft.rows(child, validation=True)
            assert_figures(branch["validation"], slow_figures(draft, rows, held_out, is_validation=True))
        assert choice.keep or not any(map(draft.children, children))


@pytest.fixture
def loans():
    X = pd.DataFrame({"income": [10_000, 20_000, 40_000, 50_000, None, None], "town": list("ABCABC")})
    return gt.CARTClassifier().edit(X, ["bad", "bad", "good", "good", "good", "good"])


def test_the_arguments_are_those_that_a_person_would_write(loans):
    def arguments(*given, **options):
        return repr(split_arguments(loans, 0, SplitChoice(*given, **options)))

    assert arguments(0, ["30,000"]) == "{'column': 'income', 'at': 30000}"
    assert arguments(0, ["45000", "1.5"], missing="own") == "{'column': 'income', 'at': [1.5, 45000], 'missing': 'own'}"
    assert arguments(1, groups=[[2, 0], [1]]) == "{'column': 'town', 'groups': [['A', 'C'], ['B']]}"
    loans.split(0, "income", at=30_000, missing=0)
    assert arguments(0, ["25000"], missing=0) == "{'column': 'income', 'at': 25000}"
    assert (
        arguments(0, ["25000"], keep=False) == "{'column': 'income', 'at': 25000, 'missing': 1, 'keep': [None, None]}"
    )


def test_the_preview_tells_of_a_subtree_that_would_be_lost(loans):
    _, high = loans.split(0, "income", at=15_000)
    loans.split(high)
    assert preview(loans, 0, SplitChoice(0, ["30000"]))["notes"] == []
    assert preview(loans, 0, SplitChoice(0, ["30000"], keep=False))["notes"] == [
        "The subtree of node 2 would be removed."
    ]


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        (SplitChoice(2, ["1"]), "no column 2"),
        (SplitChoice(-1, ["1"]), "no column -1"),
        (SplitChoice(None, ["1"]), "Choose a column"),
        (SplitChoice(0), "Give either"),
        (SplitChoice(0, [" "]), "A cut is empty"),
        (SplitChoice(0, ["1", "1.0"]), "same value"),
        (SplitChoice(0, ["1"], missing=2), "branches 0 to 1"),
        (SplitChoice(0, ["1"], missing=-1), "branches 0 to 1"),
        (SplitChoice(0, list(map(str, range(1000)))), "at most 1,000"),
        (SplitChoice(0, groups=[[0], [1]]), "does not have"),
        (SplitChoice(1, ["A"]), "no order"),
        (SplitChoice(1, groups=[[-1], [1]]), "does not have"),
        (SplitChoice(1, groups=[[0, 1], [1]]), "overlap"),
        (SplitChoice(1, groups=[[0, 1, 2], []]), "is empty"),
    ],
)
def test_a_bad_choice_is_refused(loans, choice, words):
    for function in (preview, split_arguments):
        with pytest.raises(gt.InputError, match=words):
            function(loans, 0, choice)


# Typed cuts.

NUMBER = Column("x")
DATE = Column("x", Kind.DATE)
DATETIME = Column("x", Kind.DATETIME)
ZONED = Column("x", Kind.DATETIME, utc=True)
TIME = Column("x", Kind.TIME)
DURATION = Column("x", Kind.DURATION)
ORDERED = Column("x", Kind.ORDERED, ("Small", " a, b", "", 1, "1", "two\nlines"))


@pytest.mark.parametrize(
    ("column", "text", "meant"),
    [
        (NUMBER, "30,000", 30000),
        (NUMBER, " 1 234 567.5 ", 1234567.5),
        (NUMBER, "－３０，０００．５", -30000.5),
        (NUMBER, "−.5E3", -500),
        (NUMBER, "1。5", 1.5),
        (DATE, "2024/3/1", "2024-03-01"),
        (DATE, "2024年3月1日", "2024-03-01"),
        (DATETIME, "2024-03-01 9:30", "2024-03-01 09:30:00"),
        (ZONED, "2024-03-01T09:30+08:00", "2024-03-01 01:30:00+00:00"),
        (ZONED, "2024-03-01 09:30:00 UTC", "2024-03-01 09:30:00+00:00"),
        (TIME, "９：０５", "09:05:00"),
        (DURATION, "1.5 days", "1 days 12:00:00"),
        (DURATION, "2 days, 3:00:05", "2 days 03:00:05"),
        (DURATION, "-1h 30min", "-1 days +22:30:00"),
        (DURATION, "3天", "3 days 00:00:00"),
        (ORDERED, " small", "Small"),
    ],
)
def test_a_typed_cut_is_read_as_it_is_meant(column, text, meant):
    assert plain_cut(read_cut(text, column), column) == meant


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        (
            NUMBER,
            ["1,5", "0,125", "1,50,0", "1.234,5", "1,000 000", "1 5", "10²", "1_0", "5%", "nan", "1e999", "1e-999"],
        ),
        (DATE, ["03/04/2024", "2024", "2024.5", "2024-02-30", "today", "NaT"]),
        (DATETIME, ["2024-03-01 25:00", "2024-03-01 6 pm", "2024-03-01 09:30 UTC", "2024-03-112:30"]),
        (TIME, ["18", "18:00+02:00", "6:00 pm", "24:30"]),
        (DURATION, ["1,5 days", "1.5", "1:30", "3 m", "2 months", "-1 days +23:00:00", "-", "99999999999 d"]),
        (ORDERED, ["smal", "１"]),
    ],
)
def test_a_doubtful_cut_is_refused(column, texts):
    for text in texts:
        with pytest.raises(gt.InputError):
            read_cut(text, column)


def test_a_comma_is_refused_if_the_users_file_has_decimal_commas():
    with pytest.raises(gt.InputError, match="a point for decimals"):
        read_cut("1,500", NUMBER, has_decimal_comma=True)


def test_odd_categories_read_back():
    codes = list(range(len(ORDERED.levels)))
    assert [read_cut(text, ORDERED) for text in cut_texts(codes, ORDERED)] == codes
