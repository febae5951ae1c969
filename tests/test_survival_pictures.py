"""Survival trees in pictures, plots and the report."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from showing.test_pictures import HOSTILE, SVG, assert_nothing_overlaps, shown_as, texts
from support.browsers import cells
from support.survival_rows import kaplan_meier, row_weights, survival_rows

import glasstree as gt
from glasstree import plots

X, Y = gt.datasets.load("gbsg", return_X_y=True)


def corners(path):
    """The points of a path that moves along the axes."""
    points = [tuple(map(float, re.match(r"M(\S+) ([^HV]+)", path).groups()))]
    for direction, value in re.findall("([HV])([^HV]+)", path):
        x, y = points[-1]
        points.append((float(value), y) if direction == "H" else (x, float(value)))
    return np.array(points)


def drawn_curves(svg, last_time):
    """For each leaf's card, the corners of its curve as times and survival."""
    curves = []
    for card in ElementTree.fromstring(svg).iterfind(f"{SVG}g[@class='node']"):
        for curve in card.findall(f"{SVG}path[@stroke-width='1.6']"):
            chart = card.findall(f"{SVG}rect")[1]
            left, top, width, height = (float(chart.get(name)) for name in ("x", "y", "width", "height"))
            xs, ys = corners(curve.get("d")).T
            curves.append(((xs - left) / width * last_time, 1 - (ys - top) / height))
    return curves


def leaves_of(model):
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return [node for node in nodes if not node.children]


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_each_leaf_draws_its_own_curve_on_the_common_axis(seed):
    rows = X, y, options = survival_rows(seed, 400)
    model = gt.SurvivalTree(event="left", max_depth=2).fit(X, y, **options)
    last_time = model.root_.survival.last_time
    curves = drawn_curves(model.to_svg(), last_time)
    assert len(curves) > 2
    for leaf, (times, survival) in zip(leaves_of(model), curves, strict=True):
        weights = row_weights(rows) * (model.apply(X) == leaf.id)
        assert times[-1] == pytest.approx(y["weeks"][weights > 0].max(), abs=0.1)
        for time in np.arange(0.5, times[-1], 3):
            drawn = survival[times.searchsorted(time) - 1]
            assert drawn == pytest.approx(kaplan_meier(y, weights, time), abs=0.012)


def test_a_long_curve_is_thinned_to_what_can_be_seen():
    times = np.random.default_rng(0).uniform(0, 1, 50_000)
    model = gt.SurvivalTree().fit(np.zeros((len(times), 1)), np.column_stack([times, np.ones(len(times))]))
    assert len(model.to_svg()) < 12_000
    ((drawn_times, survival),) = drawn_curves(model.to_svg(), 1.0)
    assert survival == pytest.approx(1 - drawn_times, abs=0.025)
    assert len(plots.survival_curves(model, ax=Figure().subplots()).lines[0].get_xdata()) <= 2002


@pytest.mark.parametrize(
    ("times", "statuses"),
    [
        ([0] * 40, [1, 0] * 20),
        ([7] * 40, [1] * 40),
        (range(40), [1] * 20 + [0] * 20),
        (np.arange(40) * 1e-9, [1] * 40),
        (np.arange(40) * 1e12, [1] * 40),
        (pd.to_timedelta(range(40), unit="h"), [1] + [0] * 39),
    ],
)
@pytest.mark.parametrize("criterion", ["logrank", "deviance"])
@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.mostly_slow
def test_awkward_times_are_drawn(times, statuses, criterion):
    X = pd.DataFrame({"x": range(40)})
    y = pd.DataFrame({"time": times, "status": statuses})
    model = gt.SurvivalTree(criterion=criterion).fit(X, y)
    assert not re.search(r"\b(nan|inf)\b", model.to_svg() + model.to_dot())
    assert not re.search(r"\b(nan|inf)\b", model.to_html(X, y).split("<main")[-1].split("<script")[0])
    assert model.to_png(scale=0.5)
    assert len(plots.survival_curves(model, ax=Figure().subplots()).lines) == len(leaves_of(model))


@pytest.mark.parametrize("direction", ["down", "right"])
def test_nothing_overlaps(direction, visit):
    model = gt.SurvivalTree(alpha=0.6).fit(X, Y.assign(time=Y["time"] * 400))
    assert_nothing_overlaps(visit(model.to_svg(direction=direction, max_depth=3)))


def test_a_saved_model_draws_the_same(tmp_path):
    X, y, options = survival_rows(5)
    model = gt.SurvivalTree(event="left").fit(X, y, **options)
    model.save(tmp_path / "model.json")
    assert gt.load(tmp_path / "model.json").to_svg() == model.to_svg()
    assert "by weight" in model.to_svg()


def test_graphviz_has_the_survival_in_place_of_the_curve():
    dot = gt.SurvivalTree(times=[365, 2600]).fit(X, Y).to_dot()
    assert dot.count("S(365) = ") == 4
    assert dot.count("S(2,600) = ") == 2  # the others were not followed so long


def test_the_plot_has_each_leaf_from_the_highest_risk_down():
    model = gt.SurvivalTree().fit(X, Y)
    ax = plots.survival_curves(model, ax=Figure().subplots())
    leaves = sorted(leaves_of(model), key=lambda leaf: -leaf.prediction)
    for line, leaf in zip(ax.lines, leaves, strict=True):
        assert line.get_ydata() == pytest.approx(leaf.survival.at(line.get_xdata())["survival"].to_numpy())
    assert ax.get_legend().get_texts()[0].get_text() == "nodes > 3 and pgr ≤ 20\n144 rows, 103 events, median 624"

    few = plots.survival_curves(model, most=2, bands=False, ax=Figure().subplots())
    assert [text.get_text().split("\n")[1][:3] for text in few.get_legend().get_texts()] == ["166", "248"]
    assert "2 of 4" in few.get_title("right")


def test_other_plots_work_or_refuse():
    model = gt.SurvivalTree(criterion="deviance").fit(X, Y)
    assert plots.pruning_curve(model, ax=Figure().subplots()).get_ylabel() == "half the mean deviance"
    assert plots.importances(model, ax=Figure().subplots()).get_yticklabels()[0].get_text() == "nodes"
    for plot in (plots.step_function, plots.decision_regions, plots.roc_curve, plots.calibration_curve):
        with pytest.raises(gt.InputError):
            plot(model, X, Y)
    with pytest.raises(gt.InputError, match="Only a survival tree"):
        plots.survival_curves(gt.CARTRegressor().fit(X, Y["time"]))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_odd_names_stay_text(visit):
    name = "".join(HOSTILE[-3:])
    y = Y.set_axis([name, "<i>&"], axis=1)
    draft = gt.SurvivalTree().fit(X, y).edit(X, y)
    draft.name(draft.leaves[0], "_<b>$x^$")
    assert any("<script>" in text for text in texts(draft.model.to_svg()))
    ax = plots.survival_curves(draft.model, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert any(text.get_text().startswith("_<b>$x^$") for text in ax.get_legend().get_texts())
    page = visit(draft.model.to_html())
    assert shown_as(name) in page.text_content("#curves")
    assert "_<b>$x^$" in page.text_content("#curves")


def test_the_report_has_the_concordance_the_curves_and_the_slider(visit):
    model = gt.SurvivalTree(criterion="deviance").fit(X, Y)
    page = visit(model.to_html(X, Y, estimate=False))
    assert f"{model.score(X, Y):.3f}" in page.inner_text("#verdict")
    assert not page.locator("#errors").count()
    assert page.locator("#curves li").count() == len(leaves_of(model))
    assert cells(page, "#survival")[0] == ["median", "1,807", "1,528 to 2,018"]
    page.locator("#slider").fill("0")
    assert page.locator(".workspace .node").count() > 2 * len(leaves_of(model))
    page.locator("#slider").fill(page.get_attribute("#slider", "max"))
    assert "0.500" in page.inner_text("#stop-scores")


def test_a_report_on_other_rows_has_their_curves(visit):
    model = gt.SurvivalTree().fit(X[:400], Y[:400])
    page = visit(model.to_html(X[400:], Y[400:]))
    assert f"{model.score(X[400:], Y[400:]):.3f}" in page.inner_text("#verdict")
    by_risk = Y["event"][400:].groupby(-model.predict(X[400:])).agg(["size", "sum"])
    shown = [re.findall(r"\d+", text)[:2] for text in page.locator("#curves li .faint").all_inner_texts()]
    assert shown == by_risk.astype(str).to_numpy().tolist()


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_a_typed_case_gets_the_model_s_risk_and_survival(missing, visit):
    model = gt.SurvivalTree(missing=missing, times=[365, 1000, 9000]).fit(X, Y)
    page = visit(model.to_html())
    page.click('[data-tab="case"]')
    page.get_by_role("textbox", name="pgr").fill("5")
    case = pd.DataFrame([dict.fromkeys(X, np.nan) | {"pgr": 5}])
    survival = [f"{share:.0%}" for share in model.predict_survival(case, [365, 1000])[0]]
    wanted = [f"{model.predict(case)[0]:.2f}", *survival, "unknown"]
    assert page.locator(".case-headline dd").all_inner_texts() == wanted


def test_a_tree_that_was_loaded_without_its_teacher_has_a_report(tmp_path):
    teacher = gt.CARTRegressor(max_depth=2, pruning=None)
    gt.SurvivalTree(teacher=teacher, max_leaf_nodes=3).fit(X, Y).save(tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json")
    page = loaded.to_html(X, Y)
    assert "Training rows: 686 rows" in page
    assert "on unseen data" not in page
    assert loaded.teacher == "CARTRegressor"


def test_a_missing_time_is_reported_with_its_column():
    with pytest.raises(gt.InputError, match=r"The missing values are in 'time'\."):
        gt.SurvivalTree().fit(X, Y.assign(time=Y["time"].shift()))
