"""How soon the editor shows an action's result in a browser, and how smoothly it pans a large tree."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

import glasstree as gt
from benchmarks.editing import N_ROWS, N_VALIDATION_ROWS, SMALL, seconds

# The number of leaves, and whether all of them are unfolded.
TREES = {"8 leaves": (8, False), "500 leaves": (500, False), "500 leaves, unfolded": (500, True)}
ROOT = '#tree .node[data-id="0"]'
LEAF = "#segments .choosable"
# What to click beforehand, and what to click with the clock running. An edit is undone afterwards.
ACTIONS = {
    "Choose the root, for its rivals and its chart": ([LEAF], ROOT),
    "Give a leaf its best split": ([LEAF], "#best"),
    "Give the root its best split": ([ROOT], "#best"),
    "Apply the root's cut from the chart": ([ROOT], '[data-focus="split-apply"]'),
    "Undo": ([LEAF, "#best"], "#undo"),
}
# It clicks, and gives the seconds until the result is painted: for an edit, the new tree, scores and segments.
CLICK = """async (selector) => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const until = (busy) => new Promise((resolve) => {
        const check = () => document.querySelector(busy) || resolve(observer.disconnect());
        const observer = new MutationObserver(check);
        observer.observe(document.body, { subtree: true, attributeFilter: ["aria-busy"] });
        check();
    });
    const start = performance.now();
    document.querySelector(selector).dispatchEvent(new MouseEvent("click", { bubbles: true }));
    const isEdit = document.querySelector('.editor[aria-busy="true"]') !== null;
    await until(isEdit ? '.editor[aria-busy="true"]' : '[aria-busy="true"]');
    await frame();
    const taken = performance.now() - start;
    await new Promise((resolve) => setTimeout(resolve, 300));
    await until('[aria-busy="true"]');
    return taken / 1000;
}"""
# It scrolls a little in each frame, and gives the frames per second.
PAN = """async () => {
    const viewport = document.querySelector(".viewport");
    viewport.scrollTo(viewport.scrollWidth / 3, viewport.scrollHeight / 3);
    const start = performance.now();
    for (let frame = 0; frame < 180; frame++) {
        viewport.scrollBy(20, 1);
        await new Promise(requestAnimationFrame);
    }
    return 180_000 / (performance.now() - start);
}"""


def measure(page, draft, fit, n_rounds):
    """By action, its time divided by the fit's. Fits and actions take turns."""
    fits = []
    times = {name: [] for name in ACTIONS}
    for _ in range(n_rounds):
        fits.append(seconds(fit))
        for name, (beforehand, timed) in ACTIONS.items():
            n_edits = len(draft.edits)
            for selector in beforehand:
                page.evaluate(CLICK, selector)
            times[name].append(page.evaluate(CLICK, timed))
            if len(draft.edits) > n_edits:
                page.evaluate(CLICK, "#undo")
    figures = {name: f"{np.median(own) / np.median(fits):.1f}" for name, own in times.items()}
    return {"*The fit itself, in seconds*": f"{np.median(fits):.3f}", **figures}


def run(options):
    # The other parts run without these libraries.
    from playwright.sync_api import sync_playwright

    from glasstree.editor import server
    from glasstree.editor.saving import Saver
    from glasstree.editor.session import Editor

    X, y = make_classification(N_ROWS + N_VALIDATION_ROWS, 20, n_informative=10, flip_y=0.05, random_state=0)
    X, X_val, y, y_val = X[:N_ROWS], X[N_ROWS:], y[:N_ROWS], y[N_ROWS:]
    by_tree = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, (n_leaves, is_unfolded) in enumerate(TREES.values()):
            model = gt.CARTClassifier(event=1, pruning=None, max_leaf_nodes=n_leaves).fit(X, y)
            draft = model.edit(X, y, X_val=X_val, y_val=y_val)
            editor = Editor(draft, saver=Saver(Path(folder, f"{number}.json")))
            with server.listen() as listener, server.serving(editor, listener) as address, browser.new_page() as page:
                page.goto(address.url)
                page.wait_for_selector("#best")
                if is_unfolded:
                    page.click("#unfold")
                    page.locator("#tree .node").nth(2 * n_leaves - 2).wait_for(state="attached")
                figures = measure(page, draft, lambda: gt.CARTClassifier(event=1, **SMALL).fit(X, y), options.rounds)
                figures["*Frames a second while panning*"] = f"{page.evaluate(PAN):.0f}" if is_unfolded else ""
                by_tree.append(figures)
    print("| Time ÷ that of the fit | " + " | ".join(TREES) + " |")
    print("|---|" + "---:|" * len(TREES))
    for name in by_tree[0]:
        print(f"| {name} | " + " | ".join(figures[name] for figures in by_tree) + " |")
