"""Drafts and the editor, for survival trees."""

import base64
import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from editing.test_random_edits import arrivals, depth_first, described
from pages.test_editor import choose, click, open_editor  # noqa: F401 - a fixture
from pages.test_split_choice import untouched
from support.browsers import cells
from support.random_edits import nodes_of, random_edit
from support.survival_rows import expected_events, kaplan_meier, row_weights, survival_rows

import glasstree as gt
from glasstree.editor.column_chart import column_chart
from glasstree.editor.session import Editor
from glasstree.editor.split_choice import preview

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning", "ignore:.*apart. .*at or groups")

KINDS = {
    "logrank": {"alpha": 0.5, "max_depth": 3},
    "shared": {"alpha": 0.5, "max_depth": 2, "missing": "fractional"},
    "deviance": {"criterion": "deviance", "max_depth": 3, "max_surrogates": 2},
    "learned": {"criterion": "deviance", "max_leaf_nodes": 6, "missing": "learned", "pruning": None},
}
CASES = [(kind, seed) for number, kind in enumerate(KINDS) for seed in (number, number + 5)]
CASES += [pytest.param(kind, seed, marks=pytest.mark.slow) for kind in KINDS for seed in range(20, 40)]


def tree(**parameters):
    return gt.SurvivalTree(event="left", **parameters)


def randomly_edited(kind, seed):
    rows = survival_rows(seed)
    estimator = tree(**KINDS[kind])
    if seed % 4 < 2:
        estimator.fit(rows.X, rows.y, **rows.options)
    draft = estimator.edit(rows.X, rows.y, X_val=rows.X[:40], y_val=rows.y[:40], **rows.options)
    random = np.random.default_rng(seed)
    with_decisions = rows._replace(y=np.array([0.5, 2.0]))
    for _ in range(20):
        with suppress(gt.InputError):
            random_edit(draft, with_decisions, random)
    return draft, rows


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_after_any_edits_the_curves_are_those_of_the_rows(kind, seed, tmp_path):
    draft, rows = randomly_edited(kind, seed)
    model = draft.model
    weights = row_weights(rows)
    events = (rows.y["state"] == "left") * rows.options.get("counts", 1) * (weights > 0)
    by_node = arrivals(described(model), rows.X, weights, np.ones(len(weights)))
    for node, shares in zip(depth_first(model.root_), by_node, strict=True):
        if np.isnan(shares).any() or not shares @ weights:
            continue
        assert node.survival.n_events == pytest.approx(shares @ events)
        wanted = [kaplan_meier(rows.y, weights * shares, time) for time in (0, 5, 30)]
        assert node.survival.at([0, 5, 30])["survival"].tolist() == pytest.approx(wanted, abs=1e-9)
    assert draft.scores().training.score == pytest.approx(model.score(rows.X, rows.y, weights))

    program = {"__name__": "edits"}
    exec(draft.to_script(), program)
    model.save(tmp_path / "model.json")
    for copy in (program["edit"](rows.X, rows.y, **rows.options).model, gt.load(tmp_path / "model.json")):
        assert copy.predict(rows.X) == pytest.approx(model.predict(rows.X))
        assert copy.predict_survival(rows.X, [5, 30]) == pytest.approx(model.predict_survival(rows.X, [5, 30]))
        assert copy.to_dot() == model.to_dot()


@pytest.mark.parametrize(("kind", "seed"), CASES[::2])
def test_after_any_edits_the_editor_answers_every_request(kind, seed):
    draft, rows = randomly_edited(kind, seed)
    draft.unlock(0)
    editor = Editor(draft)

    def ask(op, **fields):
        answer = json.loads(editor.respond(json.dumps({"op": op, **fields}).encode()))
        assert "error" not in answer, answer
        return answer["result"]

    revision = ask("state", unfolded="all")["status"]["revision"]
    ask("case", revision=revision)
    for node in nodes_of(draft):
        ask("node", revision=revision, node=node)
        ask("rows", revision=revision, node=node, validation=True)
        chart = ask("column", revision=revision, node=node, column=node % rows.X.shape[1])
        json.dumps(preview(draft, node, untouched(chart)), allow_nan=False)
    for form in ("svg", "report", "script", "workbook", "sql"):
        assert base64.b64decode(ask("download", revision=revision, form=form)["base64"])


@pytest.mark.parametrize("criterion", ["logrank", "deviance"])
def test_growing_a_draft_gives_the_fitted_tree(criterion):
    X, y, _ = survival_rows(0, 400)
    fitted = tree(criterion=criterion).fit(X, y)
    draft = tree(criterion=criterion).edit(X, y)
    draft.grow(0)
    assert fitted.root_.children
    assert draft.model.to_dot() == fitted.to_dot()
    assert fitted.edit(X, y).model.to_text() == fitted.to_text()


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_rivals_have_events_and_observed_over_expected(seed):
    rows = X, y, options = survival_rows(seed)
    X_val, y_val, _ = survival_rows(seed + 6)
    X, X_val = X[["day"]], X_val[["day"]]
    draft = tree().edit(X, y, X_val=X_val, y_val=y_val, **options)
    rivals = draft.candidates(0).loc["day"]
    draft.split(0, "day")
    weights = row_weights(rows)

    for prefix, own_X, own_y, own_weights in [("", X, y, weights), ("val_", X_val, y_val, np.ones(len(X_val)))]:
        has_event = (own_y["state"] == "left").to_numpy() & (own_weights > 0)
        cases = options.get("counts", 1) if own_y is y else 1
        expected = expected_events(own_y, y, weights)
        for leaf, (_, rival) in enumerate(rivals.iterrows(), start=1):
            is_here = draft.model.apply(own_X) == leaf
            ratio = (own_weights * is_here) @ has_event / ((own_weights * is_here) @ expected)
            assert rival[f"{prefix}events"] == (cases * (is_here & has_event)).sum()
            assert rival[f"{prefix}observed_over_expected"] == pytest.approx(ratio)


def test_the_chart_allows_for_the_length_of_follow_up():
    """Both groups have the event in half their rows, but one has it sooner."""
    X = pd.DataFrame({"plan": ["a"] * 20 + ["b"] * 20 + ["c"] * 2})
    y = pd.DataFrame({"weeks": [1] * 20 + [9] * 20 + [0] * 2, "state": ["left", "stayed"] * 20 + ["stayed"] * 2})
    bins = column_chart(tree().edit(X, y), 0, 0)["distribution"]["bins"]
    assert [entry["text"] for entry in bins] == ["2.00 (10)", "0.67 (10)", "– (0)"]


def test_a_node_without_events_is_not_split():
    """Its log-rank scores differ with the times at which its rows were censored, which says nothing of their risk."""
    X = pd.DataFrame({"plan": [0] * 60 + [1] * 60, "x": [0, 1] * 60})
    weeks = np.concatenate([np.arange(60), [5, 70] * 30])
    y = pd.DataFrame({"weeks": weeks, "state": ["left"] * 60 + ["stayed"] * 60})
    fitted = tree().fit(X, y)
    draft = tree().edit(X, y)
    draft.grow(0, max_depth=1)
    draft.grow(0)
    assert len(draft.leaves) == 2
    assert draft.model.to_dot() == fitted.to_dot()
    assert fitted.steps(X, y).stops[2] == "none of its rows has the event"
    assert "none of its rows has the event" in fitted.to_html(X, y, estimate=False)


def test_refreshing_on_rows_without_events_or_with_an_empty_leaf():
    X, y, _ = survival_rows(0)
    model = tree().fit(X, y)
    is_kept = (y["state"] == "stayed") & (model.apply(X) == model.apply(X)[(y["state"] == "stayed").argmax()])
    with pytest.warns(gt.DataWarning, match="No training row reaches"):
        refreshed = model.refresh(X[is_kept], y[is_kept])
    assert (refreshed.predict(X) == 1).all()
    assert (refreshed.predict_survival(X, [10]) == 1).all()
    assert "no rows" in refreshed.to_svg()
    assert "median not reached" in refreshed.to_html(X[is_kept], y[is_kept])


def test_rounding_keeps_the_concordance_within_its_limit():
    X, y = gt.datasets.load("gbsg", return_X_y=True)
    model = gt.SurvivalTree(alpha=0.5).fit(X, y)
    rounded = model.round_thresholds(X, y, max_loss=0.01)
    assert (rounded.apply(X) != model.apply(X)).any()
    assert rounded.score(X, y) >= model.score(X, y) - 0.01
    assert model.round_thresholds(X).predict_survival(X, 900) == pytest.approx(model.predict_survival(X, 900))


@pytest.mark.parametrize("risk", [0, -1.5])
def test_a_risk_that_is_set_by_hand_must_be_positive(risk):
    X, y, _ = survival_rows(0)
    with pytest.raises(gt.InputError, match="must be above 0"):
        tree().edit(X, y).decide(0, risk)


@pytest.mark.slow
def test_the_script_runs_on_a_file(tmp_path):
    X, y, _ = survival_rows(0)
    table = pd.concat([X[["smooth"]], y.replace({"left": "01", "stayed": "02"})], axis=1)
    table.to_csv(tmp_path / "rows.csv", index=False)
    draft = gt.SurvivalTree(event="01", times=[4, 8]).edit(table[["smooth"]], table[["weeks", "state"]])
    draft.split(0, "smooth", at=0.1)
    (tmp_path / "edits.py").write_text(draft.to_script(), encoding="utf-8")
    subprocess.run(
        [sys.executable, "edits.py", "rows.csv", "model.json"], cwd=tmp_path, check=True, capture_output=True
    )
    assert gt.load(tmp_path / "model.json").to_dot() == draft.model.to_dot()


def test_a_journey_through_the_editor(open_editor, tmp_path):  # noqa: F811
    X, y = gt.datasets.load("gbsg", return_X_y=True)
    page = open_editor(gt.SurvivalTree().edit(X, y))
    assert cells(page, "#rivals")[0][:5] == ["nodes", "≤ 3", "56.2", "1", "5.4e-13"]
    assert [row[1:] for row in cells(page, ".split-branches")] == [["376", "0.63 (119)"], ["310", "1.61 (180)"]]
    click(page, '[data-focus="split-apply"]')
    choose(page, 2)
    click(page, "#best", "#undo", '[data-tab="annotations"]')
    page.select_option("#decision", label="Predict a relative risk")
    page.fill("#amount", "2")
    click(page, "#node-title")
    page.wait_for_selector('#tree .node[data-id="2"] >> text=decided by hand')
    saved = gt.load(tmp_path / "model.json")
    assert (saved.predict(X) == 2).tolist() == (X["nodes"] > 3).tolist()
