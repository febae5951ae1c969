"""The editor's form for a split, in Chromium and inside a shadow root, with a real draft behind it."""

import json

import msgspec
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import glasstree as gt
from glasstree.editor.column_chart import column_chart
from glasstree.editor.split_choice import SplitChoice, preview, split_arguments
from glasstree.render.bundling import bundle, style_sheet

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

HOSTILE = "<img src=x onerror=alert(1)>"
SIZES = ["S", "M", "L", "XL"]

# While `held` is a list, the previews wait in it.
SCRIPT = """
window.held = null;
async function call(action, choice) {
  if (window.held) await new Promise((release) => window.held.push(release));
  const answer = await window.python(action, choice);
  if (answer.error) throw new Error(answer.error);
  return answer;
}
const root = document.querySelector("main").attachShadow({ mode: "open" });
const style = Object.assign(document.createElement("style"), { textContent: styles });
const panel = Object.assign(document.createElement("div"), { className: "glasstree" });
const actions = { preview: (choice) => call("preview", choice), apply: (choice) => call("apply", choice) };
panel.append(splitForm(chart, actions));
root.append(style, panel);
"""


def new_draft(estimator=None):
    random = np.random.default_rng(0)
    n_rows = 900
    X = pd.DataFrame(
        {
            "income": np.where(random.random(n_rows) < 0.1, np.nan, random.uniform(0, 100_000, n_rows)),
            "town": random.choice(list("ABCDEF"), n_rows),
            "size": pd.Categorical(random.choice(SIZES, n_rows), SIZES, ordered=True),
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, n_rows), unit="D")).date,
            "shop": [f"shop {number}" for number in np.arange(n_rows) % 450],
            HOSTILE: random.choice([HOSTILE, "</script>" + "long" * 50], n_rows),
        }
    )
    chance = 0.05 + 0.3 * (X.income < 30_000) + 0.1 * X.town.map("ABCDEF".index)
    y = np.where(random.random(n_rows) < chance, HOSTILE, "good")
    return (estimator or gt.CARTClassifier()).edit(X, y, X_val=X[:300], y_val=y[:300])


class Form:
    def __init__(self, visit, draft, name):
        self.draft = draft
        self.previewed = []
        self.applied = []
        chart = column_chart(draft, 0, None if name is None else draft._data.schema.names.index(name))
        self.page = visit('<!doctype html><meta charset="utf-8"><main style="width: 358px"></main>')
        self.page.expose_function("python", self._answer)
        given = f"const chart = {json.dumps(chart)}, styles = {json.dumps(style_sheet('base.css', 'split.css'))};"
        self.page.add_script_tag(type="module", content=bundle("editor/split/form.js") + given + SCRIPT)
        self.settle()

    def _answer(self, action, sent):
        choice = msgspec.convert(sent, SplitChoice)
        try:
            if action == "preview":
                self.previewed.append(choice)
                return preview(self.draft, 0, choice)
            arguments = split_arguments(self.draft, 0, choice)
            self.draft.split(0, **arguments)
        except gt.InputError as error:
            return {"error": str(error)}
        self.applied.append(arguments)
        self.page.evaluate("window.isApplied = true")
        return {}

    def __getitem__(self, focus_key):
        return self.page.locator(f'[data-focus="split-{focus_key}"]')

    def settle(self):
        expect(self.page.locator("form")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def conditions(self):
        self.settle()
        return self.page.locator(".split-branches tbody th span").all_inner_texts()

    def listed(self):
        return self.page.locator(".split-categories tbody th").all_inner_texts()

    def arguments(self):
        self.page.wait_for_function("window.isApplied")
        (arguments,) = self.applied
        return arguments

    def point_at(self, label):
        """The place in the plot above a label of its axis."""
        box = self.page.locator(".split-plot .split-ticks").get_by_text(label, exact=True).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] - 40


def test_an_untouched_form_applies_the_exact_threshold(visit):
    form = Form(visit, new_draft(), "income")
    best = new_draft()
    best.split(0, "income")
    form["slider-1"].click()
    form["apply"].click()
    assert form.arguments() == {"column": "income", "at": best.model.root_.threshold}


def test_a_dragged_cut_snaps_and_the_figures_follow_before_it_is_let_go(visit):
    form = Form(visit, new_draft(), "income")
    form["slider-1"].hover()
    form.page.mouse.down()
    form.page.mouse.move(*form.point_at("60,000"), steps=4)
    assert form.conditions()[0].startswith("≤ 60000")
    shown_rows = form.page.locator(".split-branches tbody tr td:nth-child(2)").all_inner_texts()
    assert form.page.locator("form").bounding_box()["height"] <= 330
    form.page.mouse.up()
    form.page.mouse.move(*form.point_at("20,000"))
    form.press("Enter")
    assert form.arguments() == {"column": "income", "at": 60000}
    assert shown_rows == [str(len(form.draft.rows(child))) for child in form.draft.children(0)]


def test_a_finger_drags_a_cut(visit):
    form = Form(visit, new_draft(), "income")
    box = form["slider-1"].bounding_box()
    x, y = form.point_at("80,000")
    touches = form.page.context.new_cdp_session(form.page)
    for kind, places in [
        ("touchStart", [box["x"] + 12]),
        ("touchMove", [x - 50]),
        ("touchMove", [x]),
        ("touchEnd", []),
    ]:
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": at, "y": y} for at in places]})
    expect(form["cut-1"]).to_have_value("80000")


def test_cuts_are_moved_added_and_removed_by_keyboard(visit):
    form = Form(visit, new_draft(), "income")
    form["cut-1"].fill("３０，５００")
    form["missing"].select_option("2")
    assert form.conditions() == ["≤ 30500", "> 30500 (or missing)"]
    form["slider-1"].focus()
    form.press("ArrowRight", "ArrowRight", "ArrowLeft", "PageUp", "PageUp", "PageUp")
    expect(form.page.get_by_role("slider", name="Cut 1")).to_have_attribute("aria-valuenow", "61000")

    form["add-cut"].press("Enter")
    expect(form["cut-1"]).to_be_focused()
    form["slider-1"].press("End")
    assert form.conditions() == ["≤ 60000", "> 60000 and ≤ 61000", "> 61000 (or missing)"]
    form["remove-2"].press("Enter")
    assert form.conditions() == ["≤ 60000", "> 60000 (or missing)"]
    form["remove-1"].press("Enter")
    assert form.conditions() == ["is known", "is missing"]
    form.press("Enter")
    form.page.keyboard.type("25000\n")
    assert form.arguments() == {"column": "income", "at": 25000, "missing": 0}


def test_doubtful_text_gets_a_message_and_is_not_applied(visit):
    form = Form(visit, new_draft(), "income")
    form["cut-1"].fill("1,5")
    expect(form.page.locator(".problem")).to_contain_text("'1,5' is not a number")
    form.press("Enter")
    form["cut-1"].fill("1.5")
    expect(form.page.locator(".problem")).to_have_count(0)
    assert not form.draft.edits


def test_one_preview_is_in_flight_and_the_last_is_of_the_last_change(visit):
    form = Form(visit, new_draft(), "income")
    form.page.evaluate("window.held = []")
    form["cut-1"].select_text()
    form.page.keyboard.type("45678")
    assert form.page.evaluate("window.held.length") == 1
    form.page.evaluate("const [release] = window.held; window.held = null; release()")
    assert form.conditions()[0].startswith("≤ 45678")
    assert [choice.cuts for choice in form.previewed[1:]] == [["4"], ["45678"]]


@pytest.mark.parametrize(("name", "typed", "at"), [("size", "m", "L"), ("day", "2022/6/15", "2022-07-01")])
def test_ordered_categories_and_dates_are_cut_too(visit, name, typed, at):
    form = Form(visit, new_draft(), name)
    form["cut-1"].fill(typed)
    form.settle()
    form["slider-1"].focus()
    form.press("ArrowRight", "Enter")
    assert form.arguments() == {"column": name, "at": at}


def test_categories_are_listed_by_rate_and_regrouped_by_mouse_and_keyboard(visit):
    draft = new_draft()
    draft.split(0, "town", groups=[["A", "B", "C"], ["D", "E", "F"]], missing=1)
    form = Form(visit, draft, "town")
    rows = draft.rows(0)
    order = (rows.y == HOSTILE).groupby(rows.town).mean().sort_values(ascending=False).index.tolist()
    assert form.listed() == order == list("FEDCBA")
    form.page.get_by_role("radiogroup", name="F").get_by_role("radio", name="A new branch").click()
    form.press("ArrowDown", "ArrowDown", "ArrowLeft")
    assert form.conditions() == ["in {A, B, C, D}", "= E", "= F"]
    # Beyond four groups, the buttons give way to fields, and the focus stays.
    form.press("+", "ArrowDown", "+", "ArrowDown", "Control+a", "4", "Enter")
    assert form.arguments() == {"column": "town", "groups": [["A"], ["E"], ["F"], ["B", "D"], ["C"]], "missing": 1}


def test_an_emptied_group_leaves_missing_values_with_their_own_group(visit):
    draft = new_draft()
    draft.split(0, "town", groups=[["A"], ["B", "C"], ["D", "E", "F"]], missing=2)
    form = Form(visit, draft, "town")
    form["category-0"].press("2")
    form.settle()
    assert (form.previewed[-1].groups, form.previewed[-1].missing) == ([[0, 1, 2], [3, 4, 5]], 1)


def test_categories_that_are_not_listed_stay_in_the_split(visit):
    form = Form(visit, new_draft(), "shop")
    assert len(form.listed()) == 200
    expect(form.page.get_by_text("These are the 200 largest of 450.")).to_be_visible()
    form["filter"].fill("SHOP 44")
    form.press("Enter")
    assert len(form.listed()) == 11
    form.page.get_by_role("radiogroup", name="Move all").get_by_role("radio", name="A new branch").click()
    form["apply"].click()
    first, second, third = form.arguments()["groups"]
    assert set(third) == {"shop 44", *(f"shop {number}" for number in range(440, 450))}
    assert len({*first, *second, *third}) == 450


def test_names_and_values_stay_text_and_fit_a_phone(visit):
    form = Form(visit, new_draft(), HOSTILE)
    assert HOSTILE in form.listed()
    assert form.page.locator("img").count() == 0
    element = form.page.locator("form")
    assert element.evaluate("form => form.scrollWidth") == 358
    sizes = "form => [...form.querySelectorAll('*')].map((part) => parseFloat(getComputedStyle(part).fontSize))"
    assert min(element.evaluate(sizes)) >= 11


def test_the_subtrees_can_be_given_up(visit):
    draft = new_draft()
    low, _ = draft.split(0, "income", at=30_000)
    draft.split(low)
    form = Form(visit, draft, "income")
    form["keep"].uncheck()
    expect(form.page.get_by_role("status")).to_contain_text("The subtree of node 1 would be removed.")
    form["apply"].click()
    assert form.arguments() == {"column": "income", "at": 30000, "keep": [None, None]}


def test_the_cut_of_a_sum_can_be_typed(visit):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    y = X.a + X.b > 0
    form = Form(visit, gt.ObliqueClassifier(pruning=None, max_depth=1).fit(X, y).edit(X, y), None)
    form["cut-1"].fill("0.25")
    form.press("Enter")
    assert form.arguments() == {"at": 0.25}
