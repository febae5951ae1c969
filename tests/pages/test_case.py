"""The form for one case, in Chromium. Cases go in as text, and what the page shows is held to Python's answers."""

import datetime as dt
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.hard_rows import blanked, hard_rows
from support.printed_formulas import FORMULA_KINDS, fitted, odd_rows, shared_and_decided
from support.random_edits import KINDS, edited
from support.random_tables import random_table

import glasstree as gt
from glasstree.data.schema import Conventions, Kind
from glasstree.data.values import decode_value
from glasstree.render.bundling import bundle, style_sheet
from glasstree.render.report import case
from glasstree.render.report.case import case_data
from glasstree.traverse.routing import visits
from glasstree.tree.layout import INTERVALS, THRESHOLD
from glasstree.tree.wording import level_text, value_text

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

MOUNT = """
window.mount = (json, typed) => {
  window.routed = [];
  const form = caseForm(JSON.parse(json), (visits) => routed.push(visits?.map((shares) => [...shares]) ?? null), typed);
  panel.replaceChildren(form);
};
const root = document.querySelector("#host").attachShadow({ mode: "open" });
root.append(document.querySelector("template").content);
window.panel = root.querySelector(".glasstree");
"""

# Each case is a list of texts, by field. It is put in the controls, and the answer is read off the page.
TYPE_CASES = """(cases) => cases.map((texts) => {
  const all = (selector) => [...panel.querySelectorAll(selector)];
  const words = (selector) => all(selector).map((element) => element.textContent.trim());
  const numbers = (selector) => all(selector).map((data) => Number(data.value));
  all("input, select").forEach((control, position) => { control.value = texts[position]; });
  panel.firstChild.dispatchEvent(new Event("input"));
  if (texts.every((text) => text === "") && routed.at(-1) == null) all("button")[0].click();
  return {
    visits: routed.at(-1),
    figures: [...numbers(".case-prediction data"), ...numbers(".case-probability data")],
    figureTexts: words(".case-headline dl > :not(.case-interval) data"),
    interval: all(".case-interval data").flatMap((data) => data.value.split(" ").map(Number)),
    intervalWords: words(".case-interval :is(dt, dd)"),
    replaced: words(".case-reason > ol .case-replaced, details[open] .case-replaced"),
    working: all(".case-terms tr, .case-link").map((row) => [...row.childNodes].map((cell) => cell.textContent)),
    byHand: words(".case-by-hand span"),
    probabilities: numbers(".case-probabilities data"),
    detours: words(".case-reason > ol > .case-detour, details[open] .case-detour"),
    steps: words(".case-steps li"),
    paragraphs: words(".case-reason p"),
    terms: all(".case-reason > table:not([class]) tbody tr").map((row) => [...row.cells].map((td) => td.textContent)),
    problems: words(".problem"),
    notes: words(".case-field p.faint").filter(Boolean),
  };
})"""


def form_page():
    """The form in a shadow root, as in a notebook, inside a narrow panel that scrolls."""
    styles = style_sheet("base.css", "case.css")
    panel = '<div class="glasstree" style="max-width: 400px; height: 600px; padding: 0 12px; overflow-y: auto"></div>'
    return (
        '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body style="margin: 0">'
        f'<div id="host"></div><template><style>{styles}</style>{panel}</template>'
        f'<script type="module">{bundle("case/form.js")}{MOUNT}</script>'
    )


@pytest.fixture
def page(visit):
    return visit(form_page())


@pytest.fixture(scope="module")
def shared_page(browser):
    """For the tests that only read answers, since opening a page takes as long as they do."""
    page = browser.new_page()
    troubles = []
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.set_content(form_page())
    yield page
    page.close()
    assert not troubles


def mount(page, estimator):
    data = case_data(estimator._fitted_model)
    page.evaluate("(json) => mount(json)", json.dumps(data, allow_nan=False))
    return data


def typed_text(value, column):
    """What a reader would put in the column's control."""
    if pd.isna(value):
        return ""
    if column.kind.has_levels and len(column.levels) <= 100:
        return str(column.codes.get(value, "new"))
    if column.kind is Kind.DATE:
        return pd.Timestamp(value).date().isoformat()
    if isinstance(value, pd.Timestamp):
        return value.isoformat(" ")
    return value_text(value.to_pytimedelta() if isinstance(value, pd.Timedelta) else value)


def answers_of_page(page, estimator, X):
    by_name = {column.name: column for column in estimator._fitted_model.schema.columns}
    columns = [by_name[column["name"]] for column in mount(page, estimator)["columns"]]
    cases = [[typed_text(row[column.name], column) for column in columns] for row in X.to_dict("records")]
    return json.loads(page.evaluate(f"(json) => JSON.stringify(({TYPE_CASES})(JSON.parse(json)))", json.dumps(cases)))


def assert_agrees(page, estimator, X):
    """The page's paths, predictions, probabilities and reasons are those of Python. It returns the page's answers."""
    X = X.reset_index(drop=True)
    answers = answers_of_page(page, estimator, X)
    assert [answer["problems"] for answer in answers] == [[]] * len(X)
    assert_same_visits(answers, estimator, X)
    assert_same_predictions(answers, estimator, X)
    model = estimator._fitted_model
    check_reason = check_path if model.is_single_tree else check_rules if model.is_rule_set else check_contributions
    for answer, reason in zip(answers, estimator.explain(X), strict=True):
        first_line = str(reason).splitlines()[0]
        assert all(text in first_line for text in answer["figureTexts"]), first_line
        assert ("is likelier" in str(reason)) == any("is likelier" in text for text in answer["paragraphs"])
        check_reason(answer, reason)
    return answers


def assert_same_visits(answers, estimator, X):
    encoded = estimator._encode(X)
    for position, tree in enumerate(estimator._fitted_model.trees):
        expected = np.concatenate(list(visits(tree, encoded))).tolist()
        found = [(row, *visit) for row, answer in enumerate(answers) for visit in answer["visits"][position]]
        assert found == expected


def assert_same_predictions(answers, estimator, X):
    targets = estimator._fitted_model.task.targets
    found = np.array([answer["figures"][: len(targets)] for answer in answers])
    expected = estimator.predict(X).reshape(found.shape)
    if not targets[0].classes:
        np.testing.assert_allclose(found, expected, rtol=1e-12)
        return
    for target, codes, labels in zip(targets, found.T, expected.T, strict=True):
        assert target.labels[codes.astype(int)].tolist() == labels.tolist()
    probabilities = estimator.predict_proba(X)
    probabilities = np.hstack(probabilities) if len(targets) > 1 else probabilities
    np.testing.assert_allclose([answer["probabilities"] for answer in answers], probabilities, rtol=1e-12)


def check_path(answer, reason):
    def without_new_value(note):
        return re.sub(r" = .* was not met in training", " is new", note)

    detours = [without_new_value(text) for text in answer["detours"] if not text.startswith("The case is shared")]
    expected = map(without_new_value, reason.notes)
    assert list(dict.fromkeys(detours)) + list(map(without_new_value, answer["replaced"])) == list(
        dict.fromkeys(expected)
    )
    leaves = [int(match[1]) for text in answer["steps"] if (match := re.match(r"Leaf (\d+)", text))]
    assert leaves[0] == next(iter(reason.leaves))
    assert set(leaves) <= set(reason.leaves)
    assert len(leaves) == min(len(reason.leaves), 20)
    assert len(answer["byHand"]) == (reason.name is not None) + (reason.decision is not None)

    assert answer["interval"] == pytest.approx(list(reason.interval or ()), rel=1e-12)
    lines = [" ".join(line.split()) for line in str(reason).splitlines()]
    assert not reason.interval or ": ".join(answer["intervalWords"]) in lines
    assert ("not move the range" in str(reason)) == any("not move the range" in text for text in answer["paragraphs"])
    assert bool(answer["working"]) == bool(reason.leaf_contributions)
    if len(reason.leaves) == 1:
        working = [" ".join(filter(None, cells)) for cells in answer["working"]]
        assert "\n".join(working) in "\n".join(lines)


def check_rules(answer, reason):
    lines = [" ".join(line.split()) for line in str(reason).splitlines()]
    votes = [text for text in answer["paragraphs"] if text.startswith(("Rule ", "It meets no rule"))]
    assert votes == [line for line in lines if line.startswith(("Rule ", "It meets no rule"))]
    conditions = [line for line in lines if "(it is " in line]
    assert all(line.startswith(step) for line, step in zip(conditions, answer["steps"], strict=True))


def check_contributions(answer, reason):
    """Each figure is Python's, as far as it is shown, and they add up to the prediction."""
    texts = [text for _, text in answer["terms"]]
    scale = 0.01 if texts[0].endswith("%") else 1
    start, *terms, total = (scale * float(text.rstrip("%")) for text in texts)
    rounding = 0.501 * scale * 10.0 ** -len(texts[0].rstrip("%").partition(".")[2])
    found = {label.split()[0]: term for (label, _), term in zip(answer["terms"][1:-1], terms, strict=True)}
    expected = {name: term for name, term in reason.contributions.items() if abs(term) > 1e-12}
    assert found == pytest.approx(expected, abs=rounding)
    assert total == pytest.approx(answer["figures"][-1], abs=rounding)
    assert start == pytest.approx(answer["figures"][-1] - sum(expected.values()), abs=rounding)
    votes = re.findall(r"(\d+ of \d+) trees say so", str(reason))
    assert votes == re.findall(r"themselves: (\d+ of \d+)", " ".join(answer["paragraphs"]))


def rows_on_cuts(estimator, X, most=120):
    """Rows with one value on a cut of any tree, or just above it. Where it can, each reaches the node of its cut."""
    model = estimator._fitted_model
    random = np.random.default_rng(0)
    placed = []
    for tree in model.trees:
        reached = np.concatenate(list(visits(tree, estimator._encode(X))))
        for node in np.flatnonzero(np.isin(tree.nodes["kind"], (THRESHOLD, INTERVALS))):
            visitors = reached["row"][reached["node"] == node]
            row = X.iloc[random.choice(visitors) if len(visitors) else 0].to_dict()
            column = model.schema.columns[tree.nodes["column"][node]]
            for cut in filter(np.isfinite, tree.cuts_of(tree.nodes[node])):
                above = np.nextafter(cut, np.inf) if column.kind is Kind.NUMBER else np.floor(cut) + 1
                widened = [float(np.float32(cut))] if column.width == 32 else []
                placed += [row | {column.name: decode_value(column, float(value))} for value in (cut, above, *widened)]
    table = pd.DataFrame(placed, columns=X.columns)
    return table.sample(min(most, len(table)), random_state=0)


# Agreement with Python.

# By name: the estimator, its number of classes, which is 0 for an amount, and its number of targets.
FITTED = {
    "cart": (gt.CARTClassifier(pruning=None, max_depth=5), 3, 1),
    "surrogates": (gt.CARTClassifier(missing="surrogate", pruning=None, max_depth=4), 2, 1),
    "shared": (gt.C45Classifier(pruning=None, max_depth=4), 3, 1),
    "multiway": (gt.ID3Classifier(max_depth=4), 2, 1),
    "costs": (gt.CARTClassifier(costs={(1, 0): 4}, missing="fractional", pruning=None, max_depth=3), 3, 1),
    "priority": (gt.CARTClassifier(class_priority=[2, 1, 0], pruning=None, min_samples_leaf=2), 3, 1),
    "event": (gt.CARTClassifier(event=1, pruning=None, max_depth=3), 3, 1),
    "amount": (gt.CARTRegressor(missing="fractional", pruning=None, max_depth=4), 0, 1),
    "linear": (gt.ObliqueClassifier(pruning=None, max_depth=3), 2, 1),
    "linear amount": (gt.ObliqueRegressor(missing="surrogate", pruning=None, max_depth=3), 0, 1),
    "two labels": (gt.CARTClassifier(missing="fractional", pruning=None, max_depth=3), 3, 2),
    "two amounts": (gt.CARTRegressor(pruning=None, max_depth=3), 0, 2),
    "forest": (gt.ForestClassifier(n_estimators=6, random_state=0), 3, 1),
    "event forest": (gt.ForestClassifier(n_estimators=4, event=1, missing="surrogate", random_state=0), 2, 1),
    "amount forest": (gt.ForestRegressor(n_estimators=5, random_state=0), 0, 1),
    "boosted": (gt.C50Classifier(trials=4), 2, 1),
    "rules": (gt.C50Classifier(rules=True), 3, 1),
    "boosted rules": (gt.C50Classifier(rules=True, trials=3), 2, 1),
}


@pytest.mark.mostly_slow(seed=[4])
@pytest.mark.parametrize("seed", [4, 5, 6, 7])
@pytest.mark.parametrize("kind", FITTED)
def test_a_fitted_model_agrees(shared_page, kind, seed):
    estimator, n_classes, n_targets = FITTED[kind]
    X, y, weights = random_table(seed, n_classes, n_rows=200, n_targets=n_targets)
    estimator = type(estimator)(**estimator.get_params(deep=False)).fit(X, y, sample_weight=weights)
    rows = pd.concat(
        [hard_rows(estimator, X, n_rows=50)[:150], rows_on_cuts(estimator, X, most=40), blanked(X[:1], 0, 1)]
    )
    assert_agrees(shared_page, estimator, rows)


@pytest.mark.mostly_slow(kind=["event", "costs", "surrogates", "c45", "shared amount", "monotonic"])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_tree_agrees(shared_page, kind, seed):
    estimator, (X, _, _) = edited(kind, seed)
    gappy = blanked(X[:60], seed, share=0.3)
    gappy.loc[::7, "five"] = "never seen"
    answers = assert_agrees(shared_page, estimator, pd.concat([X[:60], gappy, rows_on_cuts(estimator, X, most=60)]))
    assert all(any(text.startswith("Note:") for text in answer["paragraphs"]) for answer in answers)


@pytest.mark.parametrize("kind", FORMULA_KINDS)
def test_a_model_tree_agrees(shared_page, kind):
    estimator, X, _ = fitted(kind)
    answers = assert_agrees(shared_page, estimator, odd_rows(X))
    for words in ("is clipped to", "the formula uses", "was not met in training"):
        assert any(words in note for answer in answers for note in answer["replaced"])


@pytest.mark.parametrize("kind", ["amount", "risk"])
def test_a_model_tree_that_shares_rows_and_has_decisions_agrees(shared_page, kind):
    estimator, X = shared_and_decided(kind)
    answers = assert_agrees(shared_page, estimator, odd_rows(X))
    assert any(text.startswith("By their formulas") for answer in answers for text in answer["paragraphs"])


def test_the_interval_of_constant_leaves_agrees(shared_page):
    X, y, _ = random_table(4, 0, n_rows=200)
    estimator = gt.CARTRegressor(interval=0.8, missing="fractional", pruning=None, max_depth=3).fit(X, y)
    answers = assert_agrees(shared_page, estimator, blanked(X[:60], 0, share=0.3))
    assert all(answer["intervalWords"][0] == "80% range" for answer in answers)


def table_of_every_kind(n_rows=240):
    random = np.random.default_rng(0)

    def moments():
        return pd.Timestamp("1969-12-25") + pd.to_timedelta(random.integers(0, 10**12, n_rows), unit="us")

    columns = {
        "narrow": random.integers(0, 12, n_rows).astype(np.float32) / np.float32(10),
        "size": pd.Categorical(random.choice(["S", "M", "L"], n_rows), ["S", "M", "L"], ordered=True),
        "flag": random.random(n_rows) < 0.5,
        "code": pd.Categorical(random.choice([7, 10, 200], n_rows)),
        "town": [f"Town, {number % 120}" for number in range(n_rows)],
        "day": moments().normalize(),
        "moment": moments(),
        "zoned": moments().tz_localize("UTC").tz_convert("Asia/Kolkata"),
        "time": moments().time,
        "wait": moments() - pd.Timestamp("1970-01-01"),
    }
    return pd.DataFrame(columns), random.integers(0, 2, n_rows)


@pytest.mark.parametrize("name", table_of_every_kind()[0].columns)
def test_each_kind_of_column_agrees(shared_page, name):
    X, y = table_of_every_kind()
    X = X[[name]]
    estimator = gt.ID3Classifier() if name == "town" else gt.CARTClassifier(pruning=None, max_depth=5)
    if name == "narrow":  # Its thresholds are training values, some of which widen to more than they print as.
        estimator = gt.C45Classifier(pruning=None)
        y = np.rint(X[name] * 10) % 2
    estimator.fit(X, y)
    assert estimator.get_n_leaves() > 1
    assert (case_data(estimator._fitted_model)["columns"][0]["ties"] is not None) == (name == "narrow")
    given = X[:30].astype(float) if name == "narrow" else X[:30]
    assert_agrees(shared_page, estimator, pd.concat([given, given[:1].reindex([-1])]))
    if name not in ("flag", "code", "town"):
        on_cuts = rows_on_cuts(estimator, X)
        answers = assert_agrees(shared_page, estimator, on_cuts)
        for answer, value in zip(answers, on_cuts[name], strict=True):
            value = value.to_pytimedelta() if isinstance(value, pd.Timedelta) else value
            assert name == "narrow" or answer["steps"][0].endswith(f"(it is {level_text(value)})")


# Reading what is typed.


def one_column_model(values):
    return gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"x": values}), np.arange(len(values)) > 0)


def readings(page, texts):
    """For each text, the value that the reason shows, or else the message by the field."""
    found = {}
    for text, answer in zip(texts, page.evaluate(TYPE_CASES, [[text] for text in texts]), strict=True):
        if answer["problems"]:
            assert answer["visits"] is None
            assert answer["figures"] == []
            found[text] = answer["problems"][0]
            continue
        found[text] = re.search(r"\(it is (.*)\)$", answer["steps"][0])[1]
        assert answer["notes"] in ([], [f"Read as {found[text]}."])
    return found


MOMENTS = pd.to_datetime(["2024-01-01 08:00", "2024-06-01 09:00"])
# By kind: the training values, what some texts are read as, and the texts that get each message.
SPELLINGS = {
    "number": (
        [0.0, 1.0],
        {
            "30000": [
                "30000",
                " 30000 ",
                "30,000",
                "30 000",
                "30'000",
                "3e4",
                "+30000.",
                "３０，０００",
                "30\u202f000",
            ],
            "-1.5": ["-1.5", "−1.5", "－１．５", "-1。5"],
            "1234567.5": ["1,234,567.5", "12,34,567.5"],
            "0.5": [".5"],
            "-inf": ["-inf"],
        },
        {
            "two ways": ["1,5", "30,00", "0,125", "1.234,5", "1.234.567", "1234,567"],
            "not a number": ["abc", "10²", "½", "0x10", "1_000", "1 2", "1,2,3", "$5", "3万", "NaN", "-", "1e", "--1"],
            "without %": ["12%", "１２％"],
            "too large": ["1e999"],
        },
    ),
    "datetime": (
        MOMENTS,
        {
            "2024-03-04 14:30:00": ["2024-03-04T14:30", "2024/3/4 2:30 pm", "２０２４年3月4日 14：30"],
            "2024-02-29 00:00:00": ["2024-02-29", "2024-02-29 12:00 AM"],
            "1969-12-31 23:59:59.500000": ["1969-12-31 23:59:59.5"],
        },
        {
            "year first": ["03/04/2024", "24-03-04", "2023-02-29", "2024-13-01", "2024-03-04 24:00", "2024-03-04 9"],
            "no time zone": ["2024-03-04 14:30Z", "2024-03-04 14:30+08:00"],
        },
    ),
    "zoned": (
        MOMENTS.tz_localize("UTC"),
        {"2024-03-03 22:30:00 UTC": ["2024-03-04 06:30 UTC+8", "2024-03-03T22:30Z", "2024-03-03 19:00-03:30"]},
        {"Add one": ["2024-03-04 14:30", "2024-03-04"], "year first": ["2024-03-04 14:30 CST"]},
    ),
    "time": (
        [dt.time(1), dt.time(20)],
        {"09:05:00": ["9:05", "09:05:00", "9:05am"], "12:30:00": ["12:30 pm"]},
        {"time of day": ["24:00", "9:60", "9", "9.30", "13:00 pm", "0:30 pm"]},
    ),
    "duration": (
        pd.to_timedelta([1, 2], unit="h"),
        {
            "1:30:00": ["1:30:00", "90 min", "1h30min", "1.5 hours", "1小时30分钟"],
            "2 days, 4:00:00": ["2 days, 4:00:00", "2 days 04:00:00", "52:00:00"],
            "-(1:30:00)": ["-(1:30:00)", "-90 min", "-(1 h 30 min)"],
        },
        {
            "its unit": ["90", "1:30", "3 m", "2 months", "1,5 h", "1 h 30", "1.5:30:00", "about 1 h"],
            "brackets": ["-1 day, 23:00:00"],
        },
    ),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_text_is_read_as_anyone_would_mean_it_or_refused(shared_page, kind):
    values, texts_by_value, texts_by_message = SPELLINGS[kind]
    mount(shared_page, one_column_model(values))
    for value, texts in texts_by_value.items():
        assert readings(shared_page, texts) == dict.fromkeys(texts, value)
    for message, texts in texts_by_message.items():
        assert [text for text, found in readings(shared_page, texts).items() if message not in found] == []


def test_a_number_that_some_would_read_otherwise_is_repeated_by_its_field(page):
    mount(page, one_column_model([0.0, 1.0]))
    answers = page.evaluate(TYPE_CASES, [["1,500"], ["1.500"], ["1.50"]])
    assert [answer["notes"] for answer in answers] == [["Read as 1500."], ["Read as 1.5."], []]


def test_a_file_with_decimal_commas_lets_them_be_typed(page):
    model = one_column_model([0.0, 1.0])._fitted_model
    model = replace(model, schema=replace(model.schema, conventions=Conventions(decimal=",")))
    page.evaluate("(json) => mount(json)", json.dumps(case_data(model)))
    ambiguous = "The mark could part thousands or decimals. Type 30000 or 30.0000."
    expected = {"1,5": "1.5", "1.5": "1.5", "1.234,5": "1234.5", "30,000": ambiguous, "30.000": ambiguous}
    assert readings(page, list(expected)) == expected


def test_one_of_many_categories_is_typed(page):
    X = pd.DataFrame({"x": [f"Town {number % 150}" for number in range(3000)]})
    mount(page, gt.CARTClassifier(pruning=None).fit(X, np.arange(3000) % 3 == 0))
    box = page.locator("input")
    box.fill("town 14")
    expect(page.locator(".case-field p")).to_have_text("Read as Town 14.")
    expect(page.locator(".case-steps li").first).to_have_text("x is outside a group of 50 categories (it is Town 14)")
    expect(page.locator("datalist option")).to_have_count(11)
    box.fill("Town 999")
    expect(page.locator(".case-field p")).to_contain_text("counts as missing")
    expect(page.locator(".case-detour")).to_contain_text("x = “Town 999” was not met in training")


def test_half_a_date_is_not_a_missing_one(page):
    mount(page, one_column_model(pd.to_datetime(["2024-01-01", "2024-12-01"])))
    page.locator("input").focus()
    page.keyboard.type("0202")
    expect(page.locator(".problem")).to_contain_text("whole date")
    page.get_by_role("button", name="Clear the case").click()
    expect(page.locator(".problem")).to_have_count(0)
    page.locator("input").focus()
    page.keyboard.type("020224")
    expect(page.locator(".case-field p")).to_have_text("Read as the year 24.")


# The form.


def penguin_model(**parameters):
    return gt.CARTClassifier(pruning=None, **parameters).fit(*gt.datasets.load("penguins", return_X_y=True))


def test_a_reader_types_a_case_by_keyboard(page):
    estimator = penguin_model(max_depth=2)
    names = [column["name"] for column in mount(page, estimator)["columns"]]
    importances = pd.Series(estimator.feature_importances_, estimator.feature_names_in_)
    assert names == importances[importances > 0].sort_values(ascending=False).index.tolist()
    assert page.evaluate("routed") == []

    headline = page.get_by_role("status")
    page.keyboard.press("Tab")
    page.keyboard.type("190")
    expect(headline).to_contain_text("Adelie")
    expect(page.locator(".case-detour")).to_contain_text("bill_length_mm is missing, so it went the default way")
    top = page.get_by_label(names[1]).bounding_box()["y"]
    page.keyboard.press("Tab")
    page.keyboard.type("50,5")
    expect(headline).to_have_text("Finish or correct bill_length_mm to see the prediction.")
    expect(page.get_by_label(names[1])).to_have_attribute("aria-invalid", "true")
    assert page.evaluate("routed.at(-1)") is None
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    page.keyboard.type(".5")
    expect(headline).to_contain_text("Chinstrap")
    expect(page.locator(".case-steps li").nth(1)).to_contain_text("(it is 50.5)")
    assert page.get_by_label(names[1]).bounding_box()["y"] == top

    page.get_by_role("button", name="Clear the case").press("Enter")
    expect(page.get_by_label(names[0])).to_have_value("")
    assert page.evaluate("routed.at(-1)") is None


def test_the_prediction_stays_in_view_of_many_fields(page):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 40))).add_prefix("a_long_name_without_any_space_in_it_")
    mount(page, gt.ForestRegressor(n_estimators=5, random_state=0).fit(X, X.sum(axis=1)))
    page.set_viewport_size({"width": 390, "height": 700})
    page.locator("input").last.fill("1")
    expect(page.locator("input").first).not_to_be_in_viewport()
    expect(page.locator(".case-headline dd")).to_be_in_viewport(ratio=1)
    assert page.evaluate("panel.scrollWidth <= panel.clientWidth")


def test_a_case_is_kept_for_an_edited_model_with_its_own_ids(page):
    page.evaluate("window.typed = new Map()")
    page.evaluate("(json) => mount(json, typed)", json.dumps(case_data(penguin_model(max_depth=2)._fitted_model)))
    page.get_by_label("flipper_length_mm").fill("220")
    stump = penguin_model(max_depth=1)._fitted_model
    page.evaluate("(json) => mount(json, typed)", json.dumps(case_data(stump, ids=[0, 11, 12])))
    expect(page.locator(".case-leaf")).to_contain_text("Leaf 12 has")
    assert page.evaluate("routed") == [[[[0, 1], [2, 1]]]]


def test_a_single_leaf_needs_no_field(page):
    mount(page, gt.CARTRegressor().fit([[0], [1]], [2.5, 2.5]))
    expect(page.locator(".case-headline dd")).to_have_text("2.500")
    expect(page.locator("input")).to_have_count(0)


def test_of_many_classes_the_likeliest_are_listed(page):
    y = [*range(12), 11, 11, 20, 20, 20]
    mount(page, gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"x": [0] * 14 + [1] * 3}), y))
    page.locator("input").fill("0")
    expect(page.locator(".case-probabilities td:first-child")).to_have_text(
        [*map(str, [11, 0, 1, 2, 3, 4]), "all other classes"]
    )
    expect(page.locator(".case-probabilities data").last).to_have_text("43%")


def test_names_and_values_stay_text(page):
    markup = '</script><img src=x onerror="alert(1)">$&{value}'
    X = pd.DataFrame({markup: [markup, markup, "__proto__", "b"], "__proto__": [0, 1, 0, 0]})
    y = pd.Series([markup, "constructor", "z", "z"], name=markup)
    draft = gt.CARTClassifier(pruning=None).fit(X, y).edit(X, y)
    for leaf in draft.leaves:
        draft.name(leaf, markup)
        draft.decide(leaf, f"do {markup}")
        draft.note(leaf, markup)
    mount(page, draft.model)
    page.locator("select").select_option(label=f"“{markup}”")
    page.locator("input").fill("0")
    expect(page.locator(".case-headline dd").first).to_have_text(f"“{markup}”")
    expect(page.locator(".case-by-hand span")).to_have_text([f"“{markup}”", f"Decided by hand: “do {markup}”."])
    expect(page.locator(".case-reason .lines")).to_have_text(f"Note: {markup}")
    expect(page.locator("img")).to_have_count(0)


def test_the_reason_is_in_chinese(chinese, visit):
    page = visit(form_page())
    mount(page, penguin_model(max_depth=2))
    page.locator("input").first.fill("１９０")
    expect(page.locator(".case-steps li").first).to_contain_text("（实际为 190）")
    expect(page.locator(".case-detour")).to_contain_text("bill_length_mm 缺失")


# Limits.


def test_a_default_forest_on_some_thousands_of_rows_has_a_form():
    X, y, _ = random_table(0, n_classes=0, n_rows=3000)
    model = gt.ForestRegressor(n_estimators=10, random_state=0).fit(X, y + X["smooth"].fillna(0))._fitted_model
    assert 10 * len(json.dumps(case_data(model))) < 0.7 * case.MAX_MEGABYTES * 1e6


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_MEGABYTES", 0.001, "0.001 MB"), ("MAX_CONDITIONS", 5, "5 conditions"), ("MAX_FIELDS", 2, "2 columns")],
)
def test_past_a_limit_there_is_only_a_sentence(shared_page, monkeypatch, limit, value, cause):
    monkeypatch.setattr(case, limit, value)
    assert list(mount(shared_page, penguin_model())) == ["refusal"]
    expect(shared_page.locator(".glasstree")).to_have_text(re.compile(f"over {cause}.*model.explain"))
