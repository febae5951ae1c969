"""A draft in a notebook."""

import copy
import gc
import json
import pickle
import queue
import sys
import threading
import weakref
from types import SimpleNamespace

import IPython
import pytest
from IPython.core.formatters import DisplayFormatter
from ipywidgets.widgets.widget import _instances as open_widgets
from playwright.sync_api import expect
from support.editors import TIMEOUT
from support.jupyterlab import jupyterlab, run_cell, wait_for_kernel
from support.loans import FEATURES, loans

from glasstree import CARTClassifier, progress
from glasstree.editor import widget as widget_module

pytestmark = pytest.mark.programs

WIDGET = "application/vnd.jupyter.widget-view+json"
PATIENCE = {"timeout": 1000 * TIMEOUT}


def new_draft():
    table = loans(0, n_rows=200)
    return CARTClassifier(pruning=None, max_depth=2).edit(table[FEATURES], table["status"])


def displayed(draft):
    return DisplayFormatter().format(draft)[0]


@pytest.fixture
def in_notebook(monkeypatch):
    monkeypatch.setattr(IPython, "get_ipython", lambda: SimpleNamespace(kernel=None))


class View:
    """Stands in for the browser's side of a widget."""

    def __init__(self, bundle):
        self.widget = open_widgets[bundle[WIDGET]["model_id"]]
        self.replies = queue.Queue()
        self.widget.send = self.replies.put
        self.tell(event="shown")
        self.replies.get(timeout=TIMEOUT)

    def tell(self, **message):
        self.widget._handle_custom_msg({"view": "only", "id": 0, **message}, [])

    def request(self, **request):
        self.tell(request=json.dumps(request))

    def answer(self):
        return json.loads(self.replies.get(timeout=TIMEOUT)["answer"])


def join_requests():
    for thread in threading.enumerate():
        if thread.name == "glasstree-edit":
            thread.join()


def test_outside_a_notebook_it_is_the_printed_tree():
    draft = new_draft()
    assert displayed(draft) == {"text/plain": repr(draft)}


def test_without_the_extra_a_notebook_says_how_to_get_the_editor(in_notebook, monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    draft = new_draft()
    (text,) = displayed(draft).values()
    assert text.startswith(repr(draft))
    assert 'pip install ".[editor]"' in text.splitlines()[-1]


def test_a_shown_draft_has_its_printed_tree_and_still_pickles_and_copies(in_notebook):
    draft = new_draft()
    draft.split(0)
    draft.grow(1)
    bundle = displayed(draft)
    assert set(bundle) == {WIDGET, "text/plain"}
    assert bundle["text/plain"] == repr(draft)
    for other in (pickle.loads(pickle.dumps(draft)), copy.deepcopy(draft)):
        assert repr(other) == repr(draft)
        other.split(2)
        assert len(other.edits) == len(draft.edits) + 1


def test_long_work_can_be_cancelled(in_notebook, monkeypatch):
    has_begun = threading.Event()

    def grow_for_ever(*_, **__):
        has_begun.set()
        while True:
            progress.report("Growing")

    draft = new_draft()
    monkeypatch.setattr(draft, "grow", grow_for_ever)
    view = View(displayed(draft))
    view.request(op="edit", revision=1, edit={"action": "grow", "node": 0})
    assert has_begun.wait(TIMEOUT)
    view.request(op="status")
    assert view.answer()["result"]["work"] is not None
    view.request(op="cancel")
    assert any(view.answer().get("isCancelled") for _ in range(2))


def test_a_widget_holds_its_draft_only_while_it_is_on_show(in_notebook):
    draft = new_draft()
    reference, rows = weakref.ref(draft), weakref.ref(draft._data)
    bundle = displayed(draft)
    del draft
    gc.collect()
    view = View(bundle)
    gc.collect()
    view.request(op="edit", revision=1, edit={"action": "split", "node": 0})
    assert "result" in view.answer()
    join_requests()

    view.tell(event="removed")
    gc.collect()
    assert (reference(), rows()) == (None, None)
    assert bundle[WIDGET]["model_id"] not in open_widgets


def test_drafts_that_no_browser_shows_do_not_pile_up(in_notebook):
    references = []
    for _ in range(widget_module._MAX_AWAITING_VIEW + 1):
        draft = new_draft()
        displayed(draft)
        references.append(weakref.ref(draft))
    gc.collect()
    assert references[0]() is None


@pytest.mark.slow
def test_in_jupyterlab_clicks_and_cells_change_the_same_draft(browser, tmp_path):
    loans(0, n_rows=300)[[*FEATURES, "status"]].to_csv(tmp_path / "loans.csv", index=False)
    with jupyterlab(tmp_path) as url, browser.new_page(viewport={"width": 1280, "height": 1000}) as page:
        page.set_default_timeout(1000 * TIMEOUT)
        page.goto(url)
        wait_for_kernel(page)
        editor = run_cell(
            page,
            "import glasstree as gt\n"
            "table = gt.read_table('loans.csv')\n"
            "draft = gt.CARTClassifier(event='bad').edit(table.drop(columns='status'), table['status'])\n"
            "draft",
        )
        nodes = editor.get_by_role("treeitem")
        editor.locator("#best").click()
        expect(nodes).to_have_count(3, **PATIENCE)
        assert editor.locator(".glasstree").bounding_box()["height"] == 720

        # JupyterLab would take these keys to delete the cell, and to add others.
        editor.locator("#best").focus()
        page.keyboard.type("ddab")
        editor.get_by_role("tab", name="Name").click()
        editor.locator("#note").press_sequentially("add a note")
        editor.locator("#note").blur()
        expect(editor.locator(".node-heading")).to_contain_text("add a note", **PATIENCE)
        expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)
        shown = run_cell(page, "print(draft.leaves, draft.model.root_.note)")
        expect(shown).to_have_text("[1, 2] add a note", **PATIENCE)

        run_cell(page, "draft.split(1);")
        editor.scroll_into_view_if_needed()
        expect(nodes).to_have_count(5, **PATIENCE)
        editor.locator("#undo").click()
        expect(nodes).to_have_count(3, **PATIENCE)

        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(editor).to_contain_text("Python cannot be reached", **PATIENCE)
