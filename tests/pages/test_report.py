"""The report, in a real browser."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from showing.test_pictures import HOSTILE, assert_nothing_overlaps, hostile_model, shown_as
from sklearn.metrics import confusion_matrix
from support.browsers import cells, smallest_text, tab_to
from support.examples import PENGUINS, penguins
from support.loans import FEATURES, loans
from support.notation import nodes

import glasstree as gt


@pytest.fixture(scope="module")
def model():
    return gt.CARTClassifier(max_leaf_nodes=4).fit(*penguins())


@pytest.fixture(scope="module")
def large():
    table = loans(0)
    return gt.CARTRegressor(pruning=None, max_leaf_nodes=70).fit(table[FEATURES], table["loss"])


def count(page):
    return page.locator("#tree .node").count()


def node(page, number):
    return page.locator(f'#tree .node[data-id="{number}"]')


def test_a_node_folds_and_unfolds(model, visit):
    page = visit(model.to_html())
    assert count(page) == len(nodes(model))
    assert_nothing_overlaps(page)
    page.click('.fold[data-id="0"]')
    assert count(page) == 1
    assert page.text_content(".fold").strip() == "+4"
    page.click('.fold[data-id="0"]')
    assert count(page) == len(nodes(model))


@pytest.mark.parametrize("width", [1280, 390])
def test_a_click_shows_a_nodes_rivals_whole_and_in_view(width, visit):
    X, y = penguins()
    X["nest"] = [f"nest number {row % 9} on the shore" for row in range(len(X))]
    model = gt.CARTClassifier(max_leaf_nodes=4).fit(X, y)
    page = visit(model.to_html(X, y, estimate=False), width)
    node(page, 1).click()
    assert page.inner_text("#node-title") == "Node 1"
    assert page.inner_text("#where").startswith(model.root_.children[0].condition)
    rivals = model.candidates(X, y, node=1).sort_values("score", ascending=False)
    shown = cells(page, "#rivals")
    assert [row[0].removesuffix("\nchosen") for row in shown] == (rivals.index + " " + rivals["split"]).tolist()
    assert shown[0][1] == f"{rivals['gini'].iloc[0]:.4f}"
    for part in ("#node-title", "#rivals table"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["x"] <= width - box["width"]
        assert -1 <= box["y"] <= page.viewport_size["height"] - box["height"] + 1


@pytest.mark.parametrize(
    ("estimator", "reasons"),
    [
        (gt.CARTClassifier(pruning=None, max_depth=1), {"max_depth"}),
        (gt.CARTClassifier(pruning=None), {"the same target"}),
        (gt.CARTClassifier(pruning=None, min_samples_split=200), {"too few rows"}),
        (gt.CARTClassifier(pruning=gt.pruning.CostComplexity(0.05)), {"Cost-complexity pruning removed"}),
        (gt.CARTClassifier(pruning=None, max_leaf_nodes=2), {"max_leaf_nodes"}),
    ],
    ids=repr,
)
def test_a_leaf_says_why_it_was_not_split(estimator, reasons, visit):
    model = estimator.fit(*penguins())
    page = visit(model.to_html(*penguins(), estimate=False))
    page.click("#unfold")
    for leaf in [one for one in nodes(model) if not one.children][:3]:
        node(page, leaf.id).click()
        assert page.inner_text("#node-title") == f"Leaf {leaf.id}"
        assert leaf.condition.split()[0] in page.inner_text("#where")
        assert any(reason in page.inner_text("#why-leaf") for reason in reasons)
        assert "chosen" not in page.inner_text("#details")


def test_the_slider_moves_the_tree_the_curve_the_score_and_the_matrix(visit):
    X, y = penguins()
    model = gt.CARTClassifier().fit(X, y)
    page = visit(model.to_html(X, y, estimate=False))
    marks = []
    for stop, row in enumerate(model.pruning_path_.itertuples()):
        page.fill("#slider", str(stop))
        page.click("#unfold")
        subtree = model.prune(alpha=row.alpha)
        assert count(page) == len(nodes(subtree))
        assert ("This is the model" in page.inner_text("#stop")) == row.chosen
        assert f"Accuracy {subtree.score(X, y):.1%}" in page.inner_text("#stop-scores")
        matrix = [[int(cell) for cell in row[1:4]] for row in cells(page, "#stop-scores")]
        assert matrix == confusion_matrix(y, subtree.predict(X)).tolist()
        assert f"held out {row.cv_cost:.1%}" in page.inner_text(".costs")
        marks.append(page.locator(".curve .marker").bounding_box()["x"])
    assert (np.diff(marks) > 0).all()


def test_the_slider_shows_a_change_below_a_fold_and_no_exponents(visit):
    table = loans(0)
    X, y = table[FEATURES], table["loss"] * 1e4
    page = visit(gt.CARTRegressor(pruning=None, max_leaf_nodes=70).fit(X, y).to_html(X, y, estimate=False))
    before = count(page)
    page.fill("#slider", "1")
    assert count(page) > before
    assert "root mean squared error" in page.inner_text(".costs")
    assert not re.search(r"\de[+-]", page.inner_text(".pruning"))


@pytest.mark.parametrize("leave_and_return", ["back", "reload"])
@pytest.mark.slow
def test_slider_and_tree_agree_after_going_back(model, leave_and_return, visit):
    page = visit(model.to_html())
    stop = str(int(page.get_attribute("#slider", "max")) - 1)
    page.fill("#slider", stop)
    node(page, 2).click()
    if leave_and_return == "back":
        page.goto("about:blank")
        page.go_back()
    else:
        page.reload()
    assert (page.input_value("#slider"), count(page), page.inner_text("#node-title")) == (stop, 3, "Leaf 2")


def test_zooming_keeps_the_point_in_view_and_dragging_pans(large, visit):
    page = visit(large.to_html())
    page.click("#unfold")
    page.locator(".viewport").scroll_into_view_if_needed()
    window = page.locator(".viewport").bounding_box()
    middle = (window["x"] + window["width"] / 2, window["y"] + window["height"] / 2)

    def place_in_tree(x, y):
        tree = page.locator("#tree").bounding_box()
        return (x - tree["x"]) / tree["width"], (y - tree["y"]) / tree["height"], tree["width"]

    start = place_in_tree(*middle)
    page.mouse.move(*middle)
    page.mouse.down()
    page.mouse.move(middle[0] - 150, middle[1] - 100, steps=3)
    page.mouse.up()
    assert place_in_tree(middle[0] - 150, middle[1] - 100) == pytest.approx(start, abs=0.002)
    *point, width = place_in_tree(*middle)
    for _ in range(3):
        page.click("#zoom-in")
    assert place_in_tree(*middle)[:2] == pytest.approx(point, abs=0.003)
    assert place_in_tree(*middle)[2] == pytest.approx(1.3**3 * width, rel=0.01)


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.slow
def test_70_leaves_are_legible(large, width, visit):
    table = loans(0)
    page = visit(large.to_html(table[FEATURES], table["loss"], estimate=False), width)
    assert smallest_text(page) >= 9
    page.click("#unfold")
    assert count(page) == 139
    assert smallest_text(page) >= 9
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.skipif(shutil.which("pdftotext") is None, reason="there is no pdftotext on the PATH")
@pytest.mark.slow
def test_print_has_all_of_a_large_tree(model, large, visit, tmp_path):
    def printed(estimator):
        visit(estimator.to_html()).pdf(path=tmp_path / "page.pdf", format="A4")
        text = subprocess.run(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], capture_output=True, check=True)
        return text.stdout.decode()

    text = printed(large)
    assert "The picture is folded at depth" in text
    for one in nodes(large)[1:]:
        assert re.search(rf"\b{one.id} +{re.escape(one.condition)}", text), one
    small = printed(model)
    assert "folded" not in small
    assert "Chinstrap" in small.split("The tree")[1].split("This is the model")[0]


def test_the_residual_plot_has_every_row(visit):
    X = np.arange(5000.0)[:, None] % 2
    y = X[:, 0].copy()
    y[4321] = 900  # no even sample of 1,000 rows has it
    page = visit(gt.CARTRegressor(pruning=None).fit(X, y).to_html(X, y, estimate=False))
    assert "All 5,000 of those rows are drawn" in page.inner_text("#errors")
    heights = [
        float(height)
        for dots in page.locator(".dots path").all()
        for height in re.findall(r" (\d+)h", dots.get_attribute("d"))
    ]
    assert max(heights) == pytest.approx(110 + 110 * 0.9, abs=1.1)


@pytest.mark.slow
def test_the_top_states_the_costs_and_what_the_model_saves(visit):
    table = loans(0)
    X, y = table[FEATURES], table["status"]
    model = gt.CARTClassifier(costs={("bad", "good"): 5}).fit(X, y)
    estimate = model.estimate(X, y)
    page = visit(model.to_html(X, y))
    assumed = page.inner_text("#assumptions")
    assert "Predicting “good” for a row that is “bad” costs 5." in assumed
    assert "Predicting “bad” for a row that is “good” costs 1." in assumed
    first_figure = page.locator(".key-figures > div").first.inner_text()
    assert first_figure.startswith("Cost per row")
    assert f"{estimate.score:.3f}" in first_figure
    assert f"{1 - estimate.score / estimate.baseline:.0%} less than" in first_figure

    costs = {("Adelie", "Gentoo"): 7}
    page = visit(gt.CARTClassifier(costs=costs).fit(*penguins()).to_html())
    assert cells(page, "#assumptions")[0] == ["Adelie", "0", "1", "7"]


def test_a_saved_model_keeps_the_warnings_and_the_estimate_of_its_report(cli, visit):
    screen = cli("fit", PENGUINS, "--target", "body_mass_g", "-o", "model.json").out.splitlines()
    page = visit(cli("export", "model.json", "--to", "html").out)
    assert page.inner_text(".estimate") == screen[-1]
    assert "2 rows without a value" in page.inner_text(".warnings")


@pytest.mark.parametrize(
    "several",
    [gt.ForestClassifier(n_estimators=7), gt.C50Classifier(trials=3), gt.C50Classifier(rules=True)],
    ids=repr,
)
def test_several_trees_and_rule_sets_have_a_page(several, visit):
    X, y = penguins()
    model = several.fit(X[::2], y[::2])
    assert f"Accuracy on these rows: {model.score(X[1::2], y[1::2]):.1%}" in model.to_html(X[1::2], y[1::2])
    assert "not estimated" in model.export("html")
    page = visit(model.to_html(X[::2], y[::2]))
    assert page.inner_text(".estimate") == str(model.estimate(X[::2], y[::2]))
    if getattr(model, "rules", False):
        assert [row[1] for row in cells(page, "#rules")] == model.to_rules(as_frame=True)["rule"].tolist()
        return
    page.select_option(".tree-tools select", index=2)
    page.click("#unfold")
    assert count(page) == len(nodes(model.estimators_[2]))


def test_a_typed_case_marks_its_path_on_the_models_own_tree(visit):
    table = loans(0)
    model = gt.CARTClassifier(event="bad").fit(table[FEATURES], table["status"])
    page = visit(model.to_html())
    page.fill("#slider", page.get_attribute("#slider", "max"))
    page.click('[data-tab="case"]')
    case = {"debt": 0.83, "late": 2, "purpose": None}
    for name in ("debt", "late"):
        page.get_by_label(name, exact=True).fill(str(case[name]))
    marked = [int(one.get_attribute("data-id")) for one in page.locator("#tree .node.on-path").all()]
    assert marked == model.decision_path([case]).indices.tolist()
    assert "This is the model" in page.inner_text("#stop")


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
    tab_to(page, ".node")
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#where") == model.root_.children[1].condition
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Space")
    assert count(page) == 1
    page.keyboard.press("Space")
    tab_to(page, "#slider")
    page.keyboard.press("End")
    assert count(page) == 1
    tab_to(page, "#segments button")
    page.keyboard.press("Enter")
    assert page.inner_text("#node-title") == f"Leaf {model.root_.children[0].children[0].id}"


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


@pytest.mark.parametrize(
    "estimator",
    [
        gt.ForestClassifier(n_estimators=3, max_depth=3),
        gt.ForestClassifier(n_estimators=3),
        gt.CARTClassifier(max_depth=0),
        gt.CARTRegressor(max_depth=0),
    ],
    ids=repr,
)
def test_just_as_many_other_rows_are_not_taken_for_the_training_rows(estimator):
    training, other = loans(0, 600), loans(1, 600)
    model = estimator.fit(training[FEATURES], training["defaulted"])
    assert "Training rows: 600" in model.to_html(training[FEATURES], training["defaulted"], estimate=False)
    assert "Other rows than" in model.to_html(other[FEATURES], other["defaulted"], estimate=False)
    if estimator.max_depth != 3:
        assert "Training rows" in model.to_html(training[FEATURES][::-1], training["defaulted"][::-1], estimate=False)


def test_it_states_class_weights_and_warns_of_sample_weights_that_are_left_out():
    table = loans(0, 300)
    X, y = table[FEATURES], table["status"]
    page = gt.CARTClassifier(class_weight={"bad": 5, "good": 1}).fit(X, y).to_html()
    assert "The weight of one row of each class is: bad 5, good 1." in page
    assert "Every mistake costs the same" not in page
    weighted = gt.CARTClassifier(max_depth=2).fit(X, y, table["weight"])
    with pytest.warns(gt.DataWarning, match="fitted with sample_weight"):
        assert "fitted with sample_weight" in weighted.to_html(X, y)


def rare_table(event="bad"):
    """Of 400 safe rows 8 have the event, and of 100 risky ones 30."""
    X = [["safe"], ["safe"], ["risky"], ["risky"]]
    return X, [event, "good", event, "good"], {"counts": [8, 392, 30, 70]}


@pytest.mark.parametrize("event", [None, "<b>bad</b>"])
def test_a_rare_event_leads_with_ranking_and_rates(event, visit):
    X, y, roles = rare_table("<b>bad</b>")
    page = visit(gt.CARTClassifier(event=event, pruning=None).fit(X, y, **roles).to_html(X, y, **roles))
    assert page.inner_text(".estimate").startswith("On unseen data: AUC 0.82 ± 0.03")
    assert page.locator("h2").all_inner_texts()[2:6] == ["The tree", "Segments", "Ranking", "Confusion matrix"]
    assert page.locator("#ranking h3").all_inner_texts() == ["ROC curve", "Gains", "Calibration"]
    riskiest = dict(zip(page.locator("#segments th").all_inner_texts(), cells(page, "#segments")[0], strict=True))
    figures = [riskiest[heading] for heading in ("Rows", "Events", "Rate of <b>bad</b>", "95% low", "95% high", "Lift")]
    assert figures == ["100", "30", "30.0%", "21.9%", "39.6%", "3.95"]
    assert page.locator("b").count() == 0
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_what_the_report_says_of_an_event_depends_on_its_rows():
    X, y, roles = rare_table()
    model = gt.CARTClassifier(event="bad", pruning=None).fit(X, y, **roles)
    assert "<h2>Segments</h2>" in model.to_html()
    assert "ROC curve" not in model.to_html()
    assert "likely to do worse" in model.to_html(X, y, **roles, estimate=False)
    on_others = model.to_html(X, y, counts=[1, 3, 3, 1])
    assert "On these rows: AUC 0.75" in on_others
    assert "likely to do worse" not in on_others
    without_events = model.to_html(X, ["good"] * 4)
    assert "have no events" in without_events
    assert "ROC curve" not in without_events
