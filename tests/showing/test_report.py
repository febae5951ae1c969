"""The report, in a real browser."""

from pathlib import Path

import numpy as np
import pytest
from showing.test_pictures import HOSTILE, assert_nothing_overlaps, hostile_model, shown_as
from support.examples import PENGUINS, penguins
from support.notation import nodes

import glasstree as gt


@pytest.fixture(scope="module")
def model():
    return gt.CARTClassifier(max_leaf_nodes=4).fit(*penguins())


def count(page):
    return page.locator(".node").count()


def test_folding_the_click_and_zooming(model, visit):
    page = visit(model.to_html(*penguins()))
    assert count(page) == len(nodes(model))
    assert_nothing_overlaps(page)
    page.click('.node[data-id="1"]')
    assert page.inner_text("#where") == model.root_.children[0].condition
    rivals = model.candidates(*penguins(), node=1).sort_values("score", ascending=False)
    assert page.locator("#rivals td:first-child").all_inner_texts() == rivals.index.tolist()
    assert f"{rivals['gini'].iloc[0]:.4f}" in page.inner_text("#rivals tbody tr:first-child")
    page.click('.fold[data-id="0"]')
    assert count(page) == 1
    page.click('.fold[data-id="0"]')
    assert count(page) == len(nodes(model))
    width = page.locator("#tree").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#tree").bounding_box()["width"] == pytest.approx(1.3 * width, rel=0.01)


def test_the_slider_moves_along_the_pruning_path(model, visit):
    page = visit(model.to_html())
    page.click("#unfold")
    for stop, n_leaves in enumerate(model.pruning_path_["n_leaves"]):
        page.fill("#slider", str(stop))
        assert count(page) == 2 * n_leaves - 1
        assert ("This is the model" in page.inner_text("#stop")) == (n_leaves == model.get_n_leaves())


@pytest.mark.parametrize(
    "other",
    [gt.ID3Classifier(), gt.C45Classifier(), gt.CARTClassifier(merge_leaves=True, pruning=None, min_samples_leaf=20)],
    ids=repr,
)
def test_it_opens_on_the_tree_that_runs(other, visit):
    page = visit(other.fit(*penguins()).to_html())
    page.click("#unfold")
    assert count(page) == len(nodes(other))


def test_the_keyboard_alone_will_do(model, visit):
    page = visit(model.to_html(*penguins(), estimate=False))
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert count(page) == 1
    for key in ("Tab", "Enter", *["Tab"] * 5, "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#where") == model.root_.children[1].condition
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Space")
    assert count(page) == 1


def test_the_page_that_fit_writes_and_how_it_prints(cli, visit):
    screen = cli("fit", PENGUINS, "--target", "body_mass_g", "--report", "report.html").out.splitlines()
    page = visit(Path("report.html").read_text(encoding="utf-8"))
    for words in (screen[0], screen[-1], "2 rows without a value", "Residuals", "Importances"):
        assert words in page.inner_text("main")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.is_hidden("#slider")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_odd_labels_stay_text(visit):
    model, X, y = hostile_model()
    for content in (model.to_html(X, y), model.steps(X, y).to_html()):
        page = visit(content)
        assert all(shown_as(label) in page.inner_text("main") for label in HOSTILE)
        assert page.locator("b, i").count() == 0


@pytest.mark.parametrize("pruning", ["auto", "reduced_error"])
def test_a_report_on_other_rows_scores_the_model_on_them(pruning, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    y = X[:, 0] + random.normal(size=600) > 0
    fitted = gt.CARTClassifier(pruning=pruning).fit(X[:300], y[:300])
    fitted.save(tmp_path / "model.json")
    for model in (fitted, gt.load(tmp_path / "model.json")):
        for rows in (slice(300, None), slice(0, 300, 10)):
            page = model.to_html(X[rows], y[rows])
            assert f"Accuracy on these rows: {model.score(X[rows], y[rows]):.1%}" in page
            assert "Training rows" not in page
        assert "Training rows: 300 rows" in model.to_html(X[299::-1], y[299::-1])


def rare_table(event="bad"):
    """Of 400 safe rows 8 have the event, and of 100 risky ones 30."""
    X = [["safe"], ["safe"], ["risky"], ["risky"]]
    return X, [event, "good", event, "good"], {"counts": [8, 392, 30, 70]}


@pytest.mark.parametrize("event", [None, "<b>bad</b>"])
def test_a_rare_event_leads_with_ranking_and_rates(event, visit):
    X, y, roles = rare_table("<b>bad</b>")
    page = visit(gt.CARTClassifier(event=event, pruning=None).fit(X, y, **roles).to_html(X, y, **roles))
    assert page.inner_text(".estimate").startswith("On unseen data: AUC 0.82 ± 0.03")
    assert page.locator("h2").all_inner_texts()[:4] == ["Ranking", "The tree", "Rates by leaf", "Confusion matrix"]
    assert page.locator("#ranking h3").all_inner_texts() == ["ROC curve", "Gains", "Calibration"]
    riskiest = page.locator(".leaves tbody tr:first-child td").all_inner_texts()
    assert riskiest[2:7] == ["100", "30", "30.00%", "21.89% to 39.58%", "3.95"]
    assert page.locator("b").count() == 0
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_what_the_report_says_of_an_event_depends_on_its_rows():
    X, y, roles = rare_table()
    model = gt.CARTClassifier(event="bad", pruning=None).fit(X, y, **roles)
    assert "Rates by leaf" in model.to_html()
    assert "ROC curve" not in model.to_html()
    assert "likely to do worse" in model.to_html(X, y, **roles, estimate=False)
    on_others = model.to_html(X, y, counts=[1, 3, 3, 1])
    assert "On these rows: AUC 0.75" in on_others
    assert "likely to do worse" not in on_others
    without_events = model.to_html(X, ["good"] * 4)
    assert "have no events" in without_events
    assert "ROC curve" not in without_events
