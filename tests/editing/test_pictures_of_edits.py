"""The pictures, plots and report of trees that were edited or refreshed."""

import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from showing.test_pictures import SVG, assert_nothing_overlaps, texts
from support.browsers import cells
from support.notation import nodes
from support.random_edits import KINDS, edited

import glasstree as gt

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

SCRIPT = "</script><script>alert(1)</script> $a$ & $b$"
X = pd.DataFrame({"age": np.arange(120.0), "town": ["a", "b", "c"] * 40})
Y = np.where((X["age"] >= 90) | (X["age"] % 10 == 0), "bad", "good")


def policy(estimator, y=Y, decision="bad"):
    draft = estimator.edit(X, y, X_val=X[::2], y_val=y[::2])
    young, middle, old, _ = draft.split(0, "age", at=[30, 89], missing="own")
    draft.name(young, "Thin file")
    draft.decide(young, decision)
    draft.decide(old, "refer")
    draft.name(old, SCRIPT)
    draft.note(0, SCRIPT)
    draft.note(middle, "信贷委员会的决定。" * 60)
    return draft


def cards(svg):
    groups = ElementTree.fromstring(svg).findall(f"{SVG}g[@class='node']")
    return [[text.text for text in group.iter(f"{SVG}text")] for group in groups]


def new_axes():
    return Figure().subplots()


def test_a_card_tells_a_decision_by_hand_from_what_the_rows_say():
    svg = policy(gt.CARTClassifier()).model.to_svg()
    root, young, middle, old, missing = cards(svg)
    assert root == ["age", "120 rows", "split by hand", "see note 1"]
    assert young == ["Thin file", "bad", "decided by hand", "in place of good", "31 rows", "13% right"]
    assert middle == ["good", "59 rows", "92% right", "see note 2"]
    assert old[-5:] == ["refer", "decided by hand", "still predicts bad", "30 rows", "100% right"]
    assert missing == ["good", "no rows"]
    assert {"> 30 and ≤ 89", "missing", "splits and decisions made by hand"} <= set(texts(svg))


def test_an_amount_set_by_hand_is_exact_and_the_mean_stays_in_view():
    model = policy(gt.CARTRegressor(), X["age"].to_numpy(), decision=1234.5678).model
    assert cards(model.to_svg())[1][:4] == ["Thin file", "1,234.5678", "decided by hand", "in place of 15.00"]


def test_notes_are_footnotes_and_whole_in_tooltips():
    svg = policy(gt.CARTClassifier()).model.to_svg()
    tooltips = [title.text for title in ElementTree.fromstring(svg).iter(f"{SVG}title")]
    assert f"Note 1: {SCRIPT}" in texts(svg)
    assert texts(svg)[-1].endswith("…")
    assert "good\nNote 2: " + "信贷委员会的决定。" * 60 in tooltips


def test_the_legend_says_only_what_is_in_view():
    model = policy(gt.CARTClassifier()).model
    assert not [text for text in texts(model.to_svg(max_depth=0)) if "by hand" in text or "Note 2" in text]
    assert "by hand" not in gt.CARTClassifier().fit(X, Y).refresh(X[::2], Y[::2]).to_svg()


def test_only_a_split_that_shares_missing_values_gives_their_shares():
    rows = X.assign(age=X["age"].mask(X.index % 7 == 0))
    draft = gt.C45Classifier().edit(rows, Y)
    low, _ = draft.split(0, "age", at=60, missing=1)
    assert not [text for text in texts(draft.model.to_svg()) if "share" in text or "% of missing" in text]
    draft.undo()
    low, _ = draft.split(0, "age", at=60)
    draft.split(low, "town", groups=[["a"]], missing="own")
    shown = texts(draft.model.to_svg())
    assert sum("% of missing" in text for text in shown) == 2
    assert {"missing or new", "Where no branch takes them, they are shared."} <= set(shown)


def test_graphviz_mermaid_and_notebooks_keep_the_users_words_as_text():
    model = policy(gt.CARTClassifier(event="bad")).model
    mermaid = model.to_mermaid()
    assert "<script" not in mermaid
    assert "Thin file<br>bad<br>decided by hand" in mermaid
    assert "split by hand" in mermaid
    in_notebook = model._repr_mimebundle_()["text/html"]
    assert "<script" not in in_notebook
    assert "mathjax_ignore" in in_notebook
    if shutil.which("dot") is None:
        pytest.skip("Graphviz is not installed")
    drawn = subprocess.run(["dot", "-Tsvg"], input=model.to_dot().encode(), capture_output=True, check=True).stdout
    assert {"split by hand", "refer", f"Note 1: {SCRIPT}"} <= set(texts(drawn))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_with_its_marks_and_reported_without_an_estimate(kind):
    model, rows = edited(kind, list(KINDS).index(kind))
    for node, card in zip(
        sorted(nodes(model), key=lambda node: node.id), cards(model.to_svg(max_depth=None)), strict=True
    ):
        assert ("split by hand" in card) == node.by_hand
        assert ("decided by hand" in card) == (node.decision is not None)
        assert card[-1].startswith("see note") == (node.note is not None)
    page = model.to_html(rows.X, rows.y, **rows.options)
    assert "Training rows:" in page
    assert "the validation rows:" in page
    assert "unseen" not in page
    assert "cross-validation" not in page
    assert [html.unescape(item) for item in re.findall("<li>(.*?)</li>", page.split('id="edits"')[1])] == model.edits_
    pruning = json.loads(re.search('id="data">(.*?)</script>', page)[1])["pruning"]
    assert pruning["stops"][pruning["chosen"]]["nLeaves"] == model.get_n_leaves()
    gt.plots.pruning_curve(model, ax=new_axes())
    gt.plots.importances(model, ax=new_axes())
    gt.plots.decision_regions(model, rows.X, rows.y, ["fine", "five"], ax=new_axes())


def test_nothing_overlaps_in_a_browser_and_the_report_opens_on_the_edited_tree(visit):
    draft = policy(gt.CARTClassifier(event="bad"))
    draft.name(draft.leaves[1], "需要人工复核的长期贷款客户，" * 8)
    draft.name(draft.leaves[3], "W" * 300)
    model = draft.model
    for direction in ("down", "right"):
        assert_nothing_overlaps(visit(model.to_svg(direction=direction)))
    page = visit(model.to_html(X, Y))
    assert page.locator(".node").count() == 5
    assert SCRIPT in page.inner_text("#details")
    assert "chosen by hand" in page.inner_text("#rivals tbody tr:first-child")
    thin_file = next(row for row in cells(page, "#segments") if row[1] == "Thin file")
    assert (thin_file[2], thin_file[-1]) == ("bad", "age ≤ 30 (by hand)")
    assert page.inner_text("body").count("On the training rows: AUC") == 1
    page.fill("#slider", page.get_attribute("#slider", "max"))
    assert page.locator(".node").count() == 1


def test_the_report_labels_each_set_of_rows():
    model = policy(gt.CARTClassifier()).model
    accuracy = f"{model.score(X, Y):.1%}"
    assert f"Accuracy on the training rows: {accuracy}" in model.to_html()
    on_others = model.to_html(X[::2], Y[::2])
    assert "Accuracy on these rows" in on_others
    assert "If these rows guided the edits" in on_others
    stump = model.prune(n_leaves=1)
    assert f"Accuracy on the training rows: {stump.score(X, Y):.1%}" in stump.to_html(X, Y)
    assert "Accuracy" not in stump.to_html()
    refreshed = gt.CARTClassifier().fit(X, Y).refresh(X[::2], Y[::2]).to_html(X[::2], Y[::2])
    assert "refreshed" in refreshed
    assert "unseen" not in refreshed


@pytest.mark.parametrize("curve", [gt.plots.roc_curve, gt.plots.gains_curve, gt.plots.calibration_curve])
def test_curves_are_never_of_refits(curve):
    model = policy(gt.CARTClassifier(event="bad")).model
    with pytest.raises(gt.InputError, match=r"edited or refreshed.*estimate=False"):
        curve(model, X, Y, ax=new_axes())
    assert "training rows" in curve(model, X, Y, estimate=False, ax=new_axes()).get_title("right")
    assert "guided the edits" in curve(model, X[::2], Y[::2], estimate=False, ax=new_axes()).get_title("right")


def test_a_step_function_changes_at_every_cut_and_has_the_amounts_set_by_hand():
    model = policy(gt.CARTRegressor(), X["age"].to_numpy(), decision=500).model
    values, edges, _ = gt.plots.step_function(model, X, X["age"], "age", ax=new_axes()).patches[0].get_data()
    assert edges[1:-1].tolist() == [30, 89]
    assert values.tolist() == [500, 60, 104.5]
    regions = gt.plots.decision_regions(model, X, X["age"], ax=new_axes()).collections[0]
    assert regions.get_clim() == (0, 500)
