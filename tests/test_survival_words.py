"""What a survival tree says in its text, rules, reasons and segments, against figures worked out row by row."""

import json
import math
import re
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from rich.cells import cell_len

import glasstree
from glasstree import DataWarning, InputError, SurvivalTree
from glasstree.estimators.base.segments import segmentation_of
from glasstree.explain.predictions import model_predictions
from glasstree.explain.survival import has_ordered_pair
from glasstree.language import using_language
from glasstree.render.formats.spreadsheet import sheets_content
from glasstree.render.segments.fields import segments_json
from glasstree.render.segments.on_page import segment_table
from glasstree.render.segments.text import segments_text
from glasstree.render.segments.workbook import segment_sheets
from glasstree.render.wording.key_figures import key_figures
from glasstree.render.wording.summary import scores_text

HAZARDS = {"high": 0.3, "middle": 0.08, "low": 0.01}
TIMES = (2, 6.5, 40)


def patients(seed, n=600, hazards=HAZARDS, follow_up=20):
    """The times are whole numbers, so many are tied."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"stage": rng.choice(list(hazards), n), "age": rng.integers(30, 80, n)})
    lives = np.ceil(rng.exponential(1 / X["stage"].map(hazards)))
    ends = rng.integers(1, follow_up + 1, n)
    y = pd.DataFrame({"months": np.minimum(lives, ends), "status": np.where(lives <= ends, "died", "alive")})
    return X, y


def fitted(X, y, weights=None, counts=None, **parameters):
    parameters = {"event": "died", "times": TIMES, "max_leaf_nodes": 3} | parameters
    return SurvivalTree(**parameters).fit(X, y, weights, counts=counts)


def slow_survival(y, weights, time):
    survival = 1.0
    for moment in sorted(set(y["months"][y["months"] <= time])):
        died = weights[(y["months"] == moment) & (y["status"] == "died")].sum()
        survival *= 1 - died / weights[y["months"] >= moment].sum()
    return survival if time <= y["months"].max() or survival < 1e-12 else math.nan


def slow_median(y, weights):
    return min((time for time in set(y["months"]) if slow_survival(y, weights, time) <= 0.5 + 1e-12), default=math.inf)


def monitored(model, X, y):
    segmentation = segmentation_of(model._fitted_model, None)
    return segmentation, [model._monitor(segmentation, "later", X, y, None, None, None)]


def all_words(model, X, y):
    segmentation, files = monitored(model, X, y)
    reasons = repr(model.explain(X[:2]))
    return "\n".join([model.to_text(), model.to_rules(), reasons, segments_text(segmentation, files, model._title)])


@pytest.fixture(scope="module")
def table():
    return patients(0)


@pytest.fixture(scope="module")
def model(table):
    return fitted(*table)


@pytest.fixture(scope="module")
def plans():
    """All monthly customers leave, in months 1 to 15. No yearly one does, in up to 24 months."""
    X = pd.DataFrame({"plan": ["monthly"] * 15 + ["yearly"] * 15})
    y = pd.DataFrame({"months": [*range(1, 16), *range(10, 25)], "status": ["left"] * 15 + ["stayed"] * 15})
    return SurvivalTree(event="left", times=[6, 30]).fit(X, y), X, y


def test_the_printed_tree_has_each_leafs_figures(plans):
    model, X, _ = plans
    high, low = model.predict(X[14:16])
    text = model.to_text()
    cells = [re.split(r"\s{2,}", line) for line in text.splitlines()]
    assert cells[0][1:] == ["risk", "rows", "events", "median", "S(6)", "S(30)"]
    assert cells[1][:4] == ["all rows", "1.00", "30", "15"]
    # A curve that has reached 0 is known after its follow-up, and another is not.
    assert cells[3][1:] == [f"{high:.2f}", "15", "15", "8", "60%", "0%"]
    assert cells[4][1:] == [f"{low:.2f}", "15", "0", "not reached", "100%", "–"]
    assert "status = left" in text
    assert "months = t" in text
    assert "A dash" in text


def test_rules_reasons_and_steps_speak_of_risks(plans):
    model, X, y = plans
    risk = f"{model.predict(X[:1])[0]:.2f}"
    assert "15 events, median 8, survival 60% at 6, 0% at 30" in model.to_rules()
    assert f"THEN relative risk = {risk}" in model.to_rules()
    assert "lift" not in model.to_rules()
    monthly, yearly = map(repr, model.explain(X[14:16]))
    assert monthly.startswith(f"Predicted relative risk = {risk}")
    assert yearly.endswith("0 events, median not reached, survival 100% at 6.")
    steps = " ".join(model.steps(X, y).to_text().split())
    assert f"15 rows, 15 events, median 8, relative risk {risk}" in steps
    assert "log-rank score" in steps


def test_the_data_line_counts_events_and_times(plans):
    model, X, y = plans
    line = model._prepare(X, y, None).described("plans", model._fitted_model)
    assert line.endswith("Target status: 15 events, 50% censored, times from 1 to 24")


def test_the_estimate_is_a_concordance_of_which_more_is_better(model, table):
    estimate = model.estimate(*table)
    assert repr(estimate).startswith(f"Concordance on unseen data: {estimate.score:.3f} ± ")
    assert repr(estimate).endswith("Always the same risk: 0.500")
    (figure,) = key_figures(model._fitted_model, estimate, ranking_first=False)
    assert figure.is_higher_better


@pytest.mark.parametrize("is_weighted", [False, True])
def test_frames_agree_with_curves_worked_out_row_by_row(table, is_weighted):
    new_table = patients(1, n=200, follow_up=12)
    weights, new_weights = (np.random.default_rng(2).uniform(0.2, 3, n) ** is_weighted for n in (600, 200))
    model = fitted(*table, weights)
    segments = model.segments(*new_table, new_weights).set_index("leaf")
    rules = model.to_rules(as_frame=True)
    assert segments["relative_risk"].is_monotonic_decreasing
    assert np.isinf(segments["median"]).any()

    samples = [(rules, "", table, weights), (segments, "", table, weights), (segments, "new_", new_table, new_weights)]
    for frame, prefix, (X, y), row_weights in samples:
        for leaf, found in frame.iterrows():
            is_in = model.apply(X) == leaf
            rows, own_weights = y[is_in], row_weights[is_in]
            assert found[f"{prefix}events"] == (rows["status"] == "died").sum()
            assert found[f"{prefix}median"] == slow_median(rows, own_weights)
            assert found[f"{prefix}median_low"] <= found[f"{prefix}median"] <= found[f"{prefix}median_high"]
            for time in TIMES:
                expected = slow_survival(rows, own_weights, time)
                assert found[f"{prefix}survival_{time}"] == pytest.approx(expected, nan_ok=True)
    assert segments.attrs["training_concordance"] == pytest.approx(model.score(*table, weights))
    assert segments.attrs["concordance"] == pytest.approx(model.score(*new_table, new_weights))


@pytest.mark.parametrize("criterion", ["logrank", "deviance"])
@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_the_training_rows_as_new_rows_give_the_same_figures(table, criterion, missing):
    X, y = table
    X = X.assign(stage=X["stage"].mask(X.index % 9 == 0))
    weights = np.random.default_rng(3).uniform(10, 50, len(X))
    segments = fitted(X, y, weights, criterion=criterion, missing=missing).segments(X, y, weights)
    assert len(segments) == 3
    for name in segments.columns[segments.columns.str.startswith("new_")]:
        np.testing.assert_allclose(segments[name], segments[name.removeprefix("new_")], err_msg=name)
    assert not segments["moved"].any()


def test_counts_are_repeated_rows(table):
    X, y = table
    counts = np.random.default_rng(4).integers(1, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    counted = fitted(X, y, counts=counts)
    repeated = fitted(X.iloc[rows], y.iloc[rows])
    assert counted.to_text() == repeated.to_text()
    pd.testing.assert_frame_equal(counted.segments(X, y, counts=counts), repeated.segments(X.iloc[rows], y.iloc[rows]))


def test_a_changed_hazard_is_flagged(model):
    X, y = patients(5, hazards=HAZARDS | {"low": 0.25})
    segments = model.segments(X, y)
    assert segments["moved"].tolist() == [False, False, True]
    assert segments.attrs["order_holds"] is False
    assert "moved up" in all_words(model, X, y)
    assert "moved down" in all_words(model, *patients(5, hazards=HAZARDS | {"high": 0.12}))


def test_another_length_of_follow_up_is_no_change():
    """The hazards cross, so one segment's relative risk depends on how long it is followed."""

    def sample(seed, follow_up):
        rng = np.random.default_rng(seed)
        kind = rng.integers(0, 2, 2000)
        lives = np.where(kind, 6 * rng.weibull(0.5, 2000), 14 * rng.weibull(3, 2000))
        statuses = np.where(lives <= follow_up, "died", "alive")
        return kind[:, None], pd.DataFrame({"months": np.minimum(lives, follow_up), "status": statuses})

    segments = fitted(*sample(0, 25), alpha=1).segments(*sample(1, 5))
    assert (segments["new_relative_risk"] / segments["relative_risk"]).max() > 1.4
    assert not segments["moved"].any()


def test_new_risks_stop_where_the_training_follow_up_ends(model):
    X, y = patients(6, follow_up=60)
    cut_short = pd.DataFrame(
        {"months": y["months"].clip(upper=20), "status": y["status"].where(y["months"] <= 20, "alive")}
    )
    risks = [model.segments(X, outcomes)["new_relative_risk"] for outcomes in (y, cut_short)]
    np.testing.assert_allclose(*risks)
    assert "only up to 20" in all_words(model, X, y)


def test_a_new_row_needs_its_time_and_its_status(model, table):
    X, y = table
    partial = y.assign(months=y["months"].mask(y.index < 50), status=y["status"].mask(y.index >= 550))
    segments = model.segments(X, partial)
    assert (segments["new_rows"].sum(), segments["new_outcomes"].sum()) == (600, 500)
    np.testing.assert_allclose(segments["new_median"], model.segments(X[50:550], y[50:550])["new_median"])
    assert "new_events" not in model.segments(X)


def test_new_rows_without_events_have_no_concordance(model, table):
    X, y = table
    y = y.assign(status="alive")
    attrs = model.segments(X, y).attrs
    assert (attrs["concordance"], attrs["order_holds"]) == (None, None)
    words = all_words(model, X, y)
    assert "there is no concordance" in words
    assert "100%–100%" not in words
    assert "undefined" in words

    task = model._fitted_model.task
    actual = task.encode({name: y[name].to_numpy() for name in y})
    predictions = model_predictions(model._fitted_model, model._encode(X), actual, np.ones(len(X)), None)
    assert "there is no concordance" in scores_text(task, predictions, "these rows", ranking_first=False)


def test_ordered_pairs_follow_their_definition():
    rng = np.random.default_rng(7)
    for _ in range(200):
        y = rng.integers(0, 2, (3, 2)).astype(float)  # event and time
        pairs = [(first, second) for first in y for second in y]
        expected = any(a[0] and (b[1] > a[1] or (b[1] == a[1] and not b[0])) for a, b in pairs)
        assert has_ordered_pair(y) == expected


def test_what_has_no_meaning_is_refused(model, table):
    X, y = table
    with pytest.raises(InputError, match="two columns"):
        model.segments(X, y["months"])
    with pytest.raises(InputError, match="event that it was fitted with, 'died'"):
        model.segments(event="alive")
    assert not {"lift", "mean", "cumulative_gain"} & set(model.segments(event="died"))


def test_an_edited_and_loaded_tree_keeps_its_words(table, tmp_path):
    X, y = table
    weights = np.random.default_rng(8).uniform(0.5, 2, len(X))
    model = fitted(X, y, weights)
    worst, middle, best = model.segments()["leaf"]
    draft = model.edit(X, y, weights)
    with pytest.warns(DataWarning, match="No training row"):
        draft.split(middle, "age", at=200)
    draft.name(worst, "Urgent")
    draft.decide(worst, "refer")
    draft.decide(best, 9.125)
    draft.model.save(tmp_path / "model.json")
    loaded = glasstree.load(tmp_path / "model.json")

    words = all_words(loaded, X, y)
    assert words == all_words(draft.model, X, y)
    assert "Decided by hand: 9.125. The leaf's relative risk is 0." in words
    segments = loaded.segments()
    assert segments["prediction"][0] == 9.125
    assert segments["relative_risk"][0] == pytest.approx(model.segments()["relative_risk"][2])
    assert segments["survival_2_low"][1] == pytest.approx(model.segments()["survival_2_low"][0])
    assert (segments["name"][1], segments["decision"][1]) == ("Urgent", "refer")
    for frame in (segments, loaded.to_rules(as_frame=True)):
        empty = frame[frame["rows"] == 0]
        assert empty["events"].tolist() == [0]
        assert empty.filter(regex="median|survival").isna().all(axis=None)


@pytest.mark.parametrize(
    "y",
    [[(3, 1)], [(0, 1)] * 30, [(5, 1), (5, 0)] * 15, [(5, 1)] + [(3, 0)] * 29, [(n * 1e-9, 1) for n in range(30)]],
    ids=["one row", "all at zero", "all tied", "one event", "tiny times"],
)
def test_awkward_times_have_words(y):
    X = [[position] for position in range(len(y))]
    words = all_words(SurvivalTree().fit(X, y), X, y)
    assert not re.search(r"\b(nan|inf)\b|same target", words)


def test_files_and_pages_say_that_a_median_is_not_reached(plans):
    model, X, y = plans
    segmentation, files = monitored(model, X, y)

    document = json.loads(json.dumps(segments_json(segmentation, files), allow_nan=False))
    assert [segment["median"] for segment in document["segments"]] == [8, None]
    assert document["files"][0]["concordance"] == pytest.approx(model.score(X, y))

    page = segment_table(model._fitted_model, model._prepare(X, y, None).dataset, "validation")
    assert page.columns["median"].texts()[:2] == ["8", "not reached"]
    assert page.columns["survival_6"].texts()[:2] == ["60.0%", "100.0%"]
    assert page.columns["other"].texts() == page.columns["relative_risk"].texts()

    content = sheets_content(segment_sheets(segmentation, files, model._title, [], []))
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    assert workbook.sheet_names == ["Segments", "Summary", "Monitoring", "Settings"]
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
    }
    columns = {name: {cells[0]: cells[1:] for cells in zip(*rows, strict=True)} for name, rows in sheets.items()}
    assert columns["Segments"]["Median"][:2] == (8, "not reached")
    assert columns["Monitoring"]["New S(6)"][:2] == pytest.approx((0.6, 1))
    assert columns["Summary"]["Concordance"] == pytest.approx([model.score(X, y)] * 2)


def test_long_conditions_leave_the_figures_on_the_page(table):
    X, y = table
    X = X.assign(stage=X["stage"] + " on the scale that the regional registry of tumours uses")
    assert max(map(cell_len, fitted(X, y).to_text().splitlines())) <= 120


def test_the_words_are_translated(model, table):
    with using_language("zh"):
        words = all_words(model, *table)
    assert "中位生存时间" in words
    assert not re.search("median|risk|reached|survival|oncordance|band|event", words)
