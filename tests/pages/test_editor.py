"""Journeys through the editor in a real browser, held against the same edits made in Python."""

import io
import re
import sqlite3
import threading
from contextlib import ExitStack, closing

import pandas as pd
import pytest
from playwright.sync_api import expect
from showing.test_pictures import HOSTILE, hostile_model, shown_as
from support.browsers import cells, smallest_text, tab_to
from support.editors import served
from support.examples import penguins, textbook
from support.loans import FEATURES, loans

import glasstree as gt
from glasstree import progress
from glasstree.editing import actions
from glasstree.editor.saving import Saver
from glasstree.editor.session import Editor

TRAINING = loans(0)
VALIDATION = loans(1, 700)
expect.set_options(timeout=30_000)


def new_draft(estimator=None, target="status"):
    estimator = gt.CARTClassifier(event="bad") if estimator is None else estimator
    return estimator.edit(TRAINING[FEATURES], TRAINING[target], X_val=VALIDATION[FEATURES], y_val=VALIDATION[target])


@pytest.fixture
def open_editor(browser, tmp_path):
    """Serves a draft that is saved in model.json, and opens it. The test fails if a page logs an error."""
    troubles = []
    with ExitStack() as stack:

        def open_page(draft_or_url, width=1280):
            url = draft_or_url
            if not isinstance(url, str):
                url = stack.enter_context(served(Editor(draft_or_url, saver=Saver(tmp_path / "model.json")))).url
            page = stack.enter_context(browser.new_page(viewport={"width": width, "height": 800}))
            page.on("console", lambda message: troubles.append(message.text))
            page.on("pageerror", lambda error: troubles.append(str(error)))
            page.goto(url)
            return settled(page)

        yield open_page
    assert not troubles


def settled(page):
    expect(page.locator("#node-title")).to_be_visible()
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)
    return page


def click(page, *selectors):
    for selector in selectors:
        page.click(selector)
        settled(page)


def choose(page, node):
    click(page, f'#tree .node[data-id="{node}"]')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def n_nodes(page):
    return page.locator("#tree .node").count()


def downloaded(page, form):
    page.click("#download")
    with page.expect_download() as download:
        page.click(f'[data-form="{form}"]')
    return download.value.path().read_bytes()


def test_every_action_then_a_reload_saves_what_python_would(open_editor, tmp_path):
    page = open_editor(new_draft())
    click(page, '#rivals button:text-is("late")')
    page.fill('input[data-focus^="split-cut"]', "0")
    click(page, '[data-focus="split-add-cut"]')
    page.locator('input[data-focus^="split-cut"]').last.fill("2")
    click(page, '[data-focus="split-apply"]')
    choose(page, 1)
    click(page, "#best", "#lock")
    choose(page, 3)
    click(page, "#merge")
    page.get_by_label("late > 0 and ≤ 2").check()
    click(page, "dialog [type=submit]", "#grow")
    page.fill("#levels", "2")
    page.click("dialog summary")
    page.locator("dialog").get_by_label("purpose").check()
    click(page, "dialog [type=submit]")
    page.reload()
    settled(page)
    choose(page, 7)
    click(page, "#prune", '[data-tab="annotations"]')
    page.fill("#name", "Watch")
    page.select_option("#decision", "text")
    page.fill("#action", "refer")
    page.fill("#note", "By policy.")
    choose(page, 4)  # which leaves the field
    page.select_option("#decision", label="Predict bad")
    click(page, "#lock", "#round", "dialog [type=submit]", "#undo", "#undo", "#redo", "#redo", "#save")

    expected = new_draft()
    low, middle, high = expected.split(0, "late", at=[0, 2])
    safest, _ = expected.split(low)
    expected.lock(low)
    expected.merge(high, middle)
    expected.grow(high, max_depth=2, without=["purpose"])
    expected.prune(7)
    expected.name(7, "Watch")
    expected.decide(7, "refer")
    expected.note(7, "By policy.")
    expected.decide(safest, "bad")
    expected.unlock(low)
    expected.round_thresholds()
    expected.model.save(tmp_path / "expected.json")
    assert gt.load(tmp_path / "model.json").edits_ == expected.edits
    assert (tmp_path / "model.json").read_text() == (tmp_path / "expected.json").read_text()
    assert page.inner_text("#saved").startswith("Saved in")


def test_scores_and_segments_are_in_view_and_show_the_last_change(open_editor):
    draft = new_draft()
    low, high = draft.split(0, "debt", at=0.5)
    before = draft.scores()
    old_segments = draft.segments().set_index("leaf")
    page = open_editor(draft)
    page.fill('input[data-focus^="split-cut"]', "0.7")
    press(page, "Enter")

    after = draft.scores()
    for shown, old, new in zip(
        page.locator(".score").all_inner_texts(),
        (before.training, before.validation),
        (after.training, after.validation),
        strict=True,
    ):
        assert f"AUC {new.auc:.3f}{new.auc - old.auc:+.3f}".replace("-", "−") in shown
    segment = draft.segments().iloc[0]
    row = dict(zip(page.locator("#segments th").all_inner_texts(), cells(page, "#segments")[0], strict=True))
    assert row["Rows"] == f"{segment['rows']:,}was {old_segments['rows'][high]:,}"
    assert row["Rate in validation"] == f"{segment['new_rate']:.1%}was {old_segments['new_rate'][high]:.1%}"
    choose(page, low)
    click(page, "#best")
    assert page.locator("#segments .changed").count() == 2
    for part in ("#scores", "#segments", "#rivals", '[data-focus="split-apply"]'):
        expect(page.locator(part)).to_be_in_viewport()


def test_the_rivals_and_the_rows_are_the_drafts(open_editor):
    draft = new_draft(gt.CARTRegressor(), "loss")
    _, high = draft.split(0, "late", at=1)
    page = open_editor(draft)
    choose(page, high)
    gains = draft.candidates(high)["gain"].groupby("column", sort=False).first()
    shown = cells(page, "#rivals")
    assert [row[0] for row in shown] == gains.index.tolist()
    assert [float(row[2].replace(",", "")) for row in shown] == pytest.approx(gains.tolist(), rel=1e-3)
    page.click("#rows")
    expect(page.locator("dialog")).to_contain_text(f"{len(draft.rows(high))} rows reach this node.")
    assert [int(row[1]) for row in cells(page, "dialog")] == draft.rows(high)["late"].tolist()[:100]


@pytest.mark.slow
def test_the_keyboard_alone_will_do(open_editor):
    draft = new_draft()
    page = open_editor(draft)
    tab_to(page, ".node")
    press(page, "Enter", "Enter")  # to the node's buttons, and its best split
    press(page, "Escape", "ArrowDown", "ArrowRight", "Enter")
    tab_to(page, '[data-focus="rival-2"]')
    press(page, "Enter")
    tab_to(page, '[data-focus="split-apply"]')
    press(page, "Enter", "Escape", "ArrowDown")
    tab_to(page, '[role="tab"]')
    press(page, "ArrowRight")
    tab_to(page, "#name")
    page.keyboard.type("Shops")
    press(page, "Enter", "Escape")

    expected = new_draft()
    _, high = expected.split(0)
    first, _ = expected.split(high, "purpose")
    expected.name(first, "Shops")
    assert draft.edits == expected.edits
    press(page, "Control+z", "Control+z", "Control+y")
    assert draft.edits == expected.edits[:2]


@pytest.mark.slow
def test_any_node_of_a_large_tree_can_be_reached_and_edited(open_editor):
    X, y = TRAINING[FEATURES], TRAINING["loss"]
    model = gt.CARTRegressor(pruning=None, max_leaf_nodes=300).fit(X, y)
    draft = model.edit(X, y)
    page = open_editor(draft)
    assert n_nodes(page) < 50
    leaves = draft.segments()["leaf"]
    deepest = int(leaves.idxmax())
    page.get_by_text("Show all 300 segments").click()
    page.locator("#segments tbody tr").nth(deepest).click()
    expect(page.locator("#node-title")).to_have_text(f"Leaf {leaves[deepest]}")
    expect(page.locator('#tree [aria-selected="true"]')).to_be_in_viewport()
    page.locator('#tree [aria-selected="true"]').focus()
    press(page, "ArrowUp", "ArrowUp")
    click(page, "#prune")
    assert len(draft.leaves) < 299
    n_shown = n_nodes(page)
    click(page, "#undo")
    assert n_shown < n_nodes(page) < 200
    click(page, "#unfold")
    expect(page.locator("#tree .node")).to_have_count(599)

    click(page, '[data-tab="case"]')
    page.get_by_label("debt", exact=True).fill("0.31")
    path = model.decision_path([{"debt": 0.31, "late": None, "purpose": None}]).indices.tolist()
    expect(page.locator("#tree .node.on-path")).to_have_count(len(path))
    assert [int(node.get_attribute("data-id")) for node in page.locator("#tree .node.on-path").all()] == path


def test_the_history_goes_back_and_forward(open_editor):
    draft = new_draft()
    for node in (0, 1, 2):
        draft.split(node)
    log = draft.edits
    page = open_editor(draft)
    click(page, '[data-tab="history"]', '[data-focus="edit-0"]')
    assert (draft.edits, n_nodes(page)) == (log[:1], 3)
    assert page.locator("#edits li").all_inner_texts() == log
    assert page.locator("#edits .undone").count() == 2
    click(page, '[data-focus="edit-2"]')
    assert draft.edits == log


def test_the_downloads_are_the_drafts(open_editor):
    draft = new_draft()
    draft.grow(0, max_depth=2)
    draft.name(draft.leaves[0], "Safe")
    page = open_editor(draft)
    with closing(sqlite3.connect(":memory:")) as database:
        VALIDATION[FEATURES].to_sql("data", database, index=False)
        scored = pd.read_sql(downloaded(page, "sql").decode(), database)
    assert scored["prediction"].tolist() == draft.model.predict(VALIDATION[FEATURES]).tolist()
    assert scored["probability_bad"].tolist() == draft.model.predict_proba(VALIDATION[FEATURES])[:, 0].tolist()
    expect(page.locator(".notices")).to_contain_text("agrees with the tree")
    segments = pd.read_excel(io.BytesIO(downloaded(page, "workbook")), engine="calamine")
    assert segments["Rows"].tolist()[:-1] == draft.segments()["rows"].tolist()
    assert downloaded(page, "pmml").decode() == draft.model.to_pmml()
    assert downloaded(page, "script").decode() == draft.to_script()
    assert downloaded(page, "svg").decode() == draft.model.to_svg(max_depth=None)
    assert downloaded(page, "png").startswith(b"\x89PNG")
    assert "The tree has 2 edits by hand." in downloaded(page, "report").decode()


@pytest.mark.slow
def test_a_second_tab_cannot_overwrite_the_first_and_then_follows_it(open_editor):
    draft = new_draft()
    first = open_editor(draft)
    second = open_editor(first.url)
    second.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")  # it gets no news
    click(first, "#best")
    log = draft.edits
    click(second, "#lock")
    assert "changed elsewhere" in second.inner_text(".notices")
    assert (draft.edits, n_nodes(second)) == (log, 3)
    click(second, "#prune")
    expect(first.locator("#tree .node")).to_have_count(1)


@pytest.mark.slow
def test_typing_outlasts_a_reload_and_warns_of_another_tabs_text(open_editor):
    draft = new_draft()
    page = open_editor(draft)
    click(page, '[data-tab="annotations"]', "#note")
    page.keyboard.type("Mine")
    draft.note(0, "Theirs")
    expect(page.locator(".annotations .problem:visible")).to_contain_text("Theirs")
    assert page.input_value("#note") == "Mine"
    page.reload()
    expect(page.locator(".node-heading")).to_contain_text("Mine")


def test_double_clicks_and_passing_keys_make_no_edits_of_their_own(open_editor):
    draft = new_draft()
    draft.lock(0)
    page = open_editor(draft)
    page.hover("#lock")
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page)
    assert draft.edits[1:] == ["Unlocked the root."]

    click(page, '[data-tab="annotations"]')
    page.focus("#decision")
    press(page, "ArrowDown", "ArrowDown", "Tab")
    assert draft.edits[2:] == ["Set the decision of the root to “good”."]
    page.focus("#decision")
    press(page, "ArrowDown", "Tab", "Tab")  # to an action, which is left empty
    assert (len(draft.edits), page.input_value("#decision")) == (3, "1")


def test_a_split_in_preparation_outlasts_a_note(open_editor):
    page = open_editor(new_draft())
    click(page, '#rivals button:text-is("late")')
    page.fill('input[data-focus^="split-cut"]', "3")
    click(page, '[data-tab="annotations"]')
    page.fill("#note", "Why")
    click(page, '[data-tab="split"]')
    expect(page.locator(".node-heading")).to_contain_text("Why")
    choose(page, 0)
    assert page.input_value('input[data-focus^="split-cut"]') == "3"


def test_a_refused_edit_and_a_failed_save_are_told(open_editor, tmp_path):
    draft = new_draft()
    draft.split(0, "late", at=[0, 1])
    page = open_editor(draft)
    click(page, "#merge")
    page.locator("dialog input").first.check()
    page.locator("dialog input").last.check()
    click(page, "dialog [type=submit]")
    assert "Only neighbouring ranges" in page.inner_text(".refusal")

    (tmp_path / "model.json").write_text("another program's")
    click(page, "#lock")
    assert page.inner_text("#saved") == "Not saved"
    assert "Another program has changed it." in page.inner_text(".banner")
    assert (tmp_path / "model.json").read_text() == "another program's"
    click(page, "#save")
    expect(page.locator(".banner")).to_be_hidden()
    assert gt.load(tmp_path / "model.json").edits_ == draft.edits


def test_long_work_shows_its_progress_and_can_be_cancelled(open_editor, monkeypatch):
    is_over = threading.Event()
    grown = actions.grown

    def slowly(*arguments):
        with progress.step("Growing the tree"):
            progress.report("Growing the tree", 0.4)
            is_over.wait(60)
            return grown(*arguments)

    monkeypatch.setattr(actions, "grown", slowly)
    draft = new_draft()
    page = open_editor(draft)
    page.click("#grow")
    page.click("dialog [type=submit]")
    expect(page.locator(".work")).to_contain_text("Growing the tree: 40%")
    with page.expect_response(lambda response: "cancel" in (response.request.post_data or "")):
        page.click("#cancel")
    is_over.set()
    expect(page.locator(".notices")).to_contain_text("It was cancelled")
    assert draft.edits == []
    click(page, "#best")
    assert n_nodes(page) == 3


def test_names_and_values_stay_text(open_editor):
    model, X, y = hostile_model()
    draft = model.edit(X, y, X_val=X, y_val=y)
    draft.name(1, "<b>name</b>")
    draft.note(0, "<img src=x onerror=alert(1)>")
    page = open_editor(draft)
    assert all(shown_as(label) in page.inner_text("#segments") for label in HOSTILE)
    for opener in ('[data-tab="history"]', '[data-tab="case"]', "#rows", "#grow", "#merge", "#download"):
        click(page, opener)
        if opener == "#rows":
            expect(page.locator("dialog table")).to_be_visible()
        assert page.locator("img").count() == 0
        assert not re.search("[a-z]", "".join(page.locator("b, i").all_text_contents()))  # ours hold at most numbers
        page.keyboard.press("Escape")


@pytest.mark.parametrize("width", [1280, 390])
def test_all_text_is_legible_and_nothing_is_wider_than_the_screen(open_editor, width):
    X, y = penguins()
    page = open_editor(gt.CARTClassifier().fit(X, y).edit(X, y, X_val=X[::3], y_val=y[::3]), width)
    assert smallest_text(page) >= 9
    assert page.locator(".editor-frame").evaluate("frame => frame.scrollWidth") <= width
    click(page, "#unfold")
    choose(page, 4)
    assert page.inner_text("#node-title") == "Node 4"


@pytest.mark.usefixtures("chinese")
def test_it_speaks_chinese(open_editor):
    X, y = textbook("watermelon-3.0")
    draft = gt.CARTClassifier(pruning=None, event="是").edit(X, y, X_val=X, y_val=y)
    draft.split(0, "密度", at=[0.4, 0.6])
    page = open_editor(draft)
    choose(page, 2)
    click(page, "#best")
    seen = []
    openers = ["#undo", '[data-tab="annotations"]', '[data-tab="history"]', '[data-tab="case"]', "#grow", "#merge"]
    for opener in [*openers, "#round", "#download"]:
        click(page, opener)
        seen.append(page.inner_text("body").replace(page.inner_text("#saved"), ""))
        seen += page.locator("[aria-label]").evaluate_all("all => all.map((one) => one.ariaLabel)")
        page.keyboard.press("Escape")
    names = {"CART", "AUC", "SQL", "SVG", "PNG", "Python", "sqlite", "duckdb", "postgres", "mysql", "sqlserver"}
    assert set(re.findall("[A-Za-z]{3,}", " ".join(seen))) - names - {"bigquery", "snowflake", "spark", "PMML"} == set()
