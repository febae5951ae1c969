"""Steps of progress, the time left, and what shows them."""

import logging
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from support.notebooks import run_cells
from support.random_tables import random_table

import glasstree as gt
from glasstree import progress
from glasstree.cli import console
from glasstree.ensemble import distilling, teachers
from glasstree.grow import reporting
from glasstree.workers import Workers


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@contextmanager
def recording():
    """The (activity, share done) of each report, without any notice of compiling."""
    reports = []

    def keep(record):
        if record.activity != progress.COMPILING:
            reports.append((record.activity, record.done))

    handler = logging.Handler()
    handler.emit = keep
    with progress.listening(handler):
        yield reports


def shares_of_last_job(reports):
    shares = [done for _, done in reports]
    assert shares[-1] == 1
    ends = [-1] + [place for place, done in enumerate(shares) if done == 1]
    return np.array(shares[ends[-2] + 1 :])


def test_steps_nest_into_one_share_under_the_outermost_activity():
    with recording() as reports, progress.step():
        with progress.step(share=0.2):
            progress.report("Growing", 0.5)
        with progress.step("Estimating", share=0.8):
            for _ in range(2):
                with progress.step("Pruning", share=0.5):
                    progress.report("Growing", 0.5)
                    progress.report("Growing", 0.25)
    assert [activity for activity, _ in reports] == ["Growing"] * 2 + ["Estimating"] * 6
    assert [done for _, done in reports] == pytest.approx([0.1, 0.2, 0.2, 0.4, 0.6, 0.8, 0.999, 1])


def test_a_step_never_counts_for_more_than_its_share():
    with recording() as reports, progress.step("Fitting"), progress.step(share=0.5):
        for _ in range(3):
            with progress.step():
                progress.report("Growing", 7)
        assert reports[-1] == ("Fitting", 0.5)


def test_reports_outside_a_step_and_notices_are_logged_as_they_are():
    with recording() as reports:
        progress.report("Saving", 0.25)
        with progress.step("Fitting"):
            progress.report("Waiting")
            progress.report("Growing", 0.0)
    assert reports == [("Saving", 0.25), ("Fitting", 0), ("Waiting", None), ("Fitting", 0), ("Fitting", 1)]


def test_a_step_that_fails_is_not_done_and_is_left():
    with recording() as reports:
        with pytest.raises(ZeroDivisionError), progress.step("Fitting"):
            progress.report("Growing", 1 / 0)
        progress.report("Saving", 0.5)
    assert reports == [("Fitting", 0), ("Saving", 0.5)]


def test_threads_add_to_the_same_job():
    all_started = threading.Barrier(4)

    @progress.step(share=1 / 8)
    def fold(_):
        all_started.wait(timeout=60)
        for _ in progress.reporting(range(5000), "Growing", 5000):
            pass

    with recording() as reports, progress.step("Estimating"), Workers(4) as workers:
        workers.map(fold, range(4))
        assert reports[-1] == ("Estimating", pytest.approx(0.5))
    assert [round(100 * done - 0.499) for _, done in reports] == [*range(51), 100]


def test_without_a_listener_no_step_is_made(monkeypatch):
    monkeypatch.delattr(progress, "_Step")
    monkeypatch.delattr(progress, "_log")
    X, y, _ = random_table(0, n_rows=100)
    assert gt.CARTClassifier().estimate(X, y).score > 0.4


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize(
    ("estimator", "largest_jump"),
    [
        (gt.CARTClassifier(pruning=None), 0.25),
        (gt.CARTClassifier(pruning=None, max_depth=4), 0.3),
        (gt.CARTClassifier(pruning=None, max_leaf_nodes=30), 0.35),
        (gt.CARTClassifier(pruning=None, max_bins=16), 0.25),
        (gt.CARTClassifier(), 0.05),
        (gt.C45Classifier(), 0.3),
        (gt.C50Classifier(trials=3, rules=True, winnow=True), 0.15),
        (gt.ObliqueClassifier(pruning=None), 0.35),
        (gt.ForestClassifier(n_estimators=10), 0.05),
        (gt.DistilledClassifier(), 0.25),
        (gt.DistilledClassifier(event=1), 0.25),
    ],
    ids=repr,
)
def test_a_fit_advances_steadily_to_its_end(estimator, largest_jump, monkeypatch):
    monkeypatch.setattr(reporting, "_MIN_ENTRIES", 0)
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)
    monkeypatch.setattr(teachers, "_TREES", 3)
    X, y, _ = random_table(0, n_rows=600, gaps=0)
    with recording() as reports:
        estimator.fit(X, y)
    jumps = np.diff(shares_of_last_job(reports), prepend=0)
    assert 0 <= jumps.min() <= jumps.max() <= largest_jump


@pytest.mark.slow
def test_an_estimate_and_a_comparison_are_each_one_job(monkeypatch):
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)
    monkeypatch.setattr(teachers, "_TREES", 3)
    X, y, _ = random_table(0, 0, n_rows=500)
    with recording() as reports:
        gt.CARTRegressor().estimate(X, y)
    assert {activity for activity, _ in reports} == {"Encoding the table", "Estimating the score on unseen rows"}
    assert len(shares_of_last_job(reports)) > 50

    with recording() as reports:
        gt.compare(X, y, max_leaf_nodes=2)
    jumps = np.diff(shares_of_last_job(reports), prepend=0)
    assert 0 <= jumps.min() <= jumps.max() < 0.03
    assert [activity for activity, _ in reports].count("Trying Oblique (fold 2 of 5)") > 3


def test_the_time_left_follows_the_pace():
    clock = Clock()
    status = progress.Status(clock)

    def text_at(seconds):
        clock.now = seconds
        return status.text()

    with progress.listening(status):
        with progress.step("Boosting"):
            assert text_at(1) == "Boosting"
            assert text_at(5) == "Boosting, 5 s so far"
            progress.report("Growing", 0.2)
            assert text_at(5) == "Boosting: 20%, about 20 s left"
            assert text_at(60) == "Boosting: 20%, about 4 min left"
            assert text_at(1800) == "Boosting: 20%, about 2.0 h left"

            # The wait is not held against the rest.
            progress.report(progress.COMPILING)
            clock.now = 2000
            progress.report("Growing", 0.25)
            clock.now = 2010
            progress.report("Growing", 0.5)
            assert text_at(2010) == "Boosting: 50%, about 20 s left"

            progress.report("Growing", 0.99)
            assert text_at(2011) == "Boosting: 99%, about 1 s left"
            assert text_at(2030) == "Boosting: 99%, 30 s so far"
        assert text_at(2033) == "Working, 3 s so far"

        # Reports outside a step are a new job whenever their share falls.
        for start, activity in ((3000, "Saving"), (4000, "Loading")):
            clock.now = start
            progress.report(activity, 0.0)
            clock.now = start + 10
            progress.report(activity, 0.5)
            assert text_at(start + 10) == f"{activity}: 50%, about 10 s left"


def test_a_log_has_the_latest_activity_however_soon_it_came(capsys):
    clock = Clock()
    status = progress.Status(clock)
    with progress.listening(status), progress.listening(console._CompileNotice()), progress.step():
        progress.report(progress.COMPILING)
        with progress.step("Trying CART", share=0.2):
            clock.now = 5
        console._print_status(status)
        with progress.step("Trying Oblique", share=0.8):
            clock.now = 10
            console._print_status(status)
    assert capsys.readouterr().err.splitlines() == [
        f"{progress.COMPILING} …",
        "Trying CART: 20%, about 20 s left …",
        "Trying Oblique: 20%, about 40 s left …",
    ]


def test_lines_go_on_while_nothing_is_reported(monkeypatch):
    lines = []
    three_lines = threading.Event()

    def keep(line):
        lines.append(line)
        if len(lines) == 3:
            three_lines.set()

    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 0.001)
    monkeypatch.setattr(console, "note", keep)
    with console.showing_progress():
        assert three_lines.wait(timeout=60)
    assert all(line.startswith("Working") for line in lines)
    assert "glasstree-progress" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_ends_before_the_first_result(is_terminal, capfd, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with console.checked_stdout(), console.showing_progress():
        handlers = list(progress.logger.handlers)
        with console.showing_progress():
            assert progress.logger.handlers == handlers
        assert progress.is_wanted()
        print("result")
        assert not progress.is_wanted()
    assert capfd.readouterr().out == "result\n"


@pytest.mark.parametrize(
    ("command", "activities"),
    [
        ("predict model.json table.csv -o out.xlsx", ["Loading the model", "Predicting", "Writing the table"]),
        ("export model.json -o out.sql --check table.csv", ["Reading the columns", "Checking the export"]),
        ("fit table.csv --target y --no-estimate -o m.json --report r.html", ["Saving the model", "Making the report"]),
    ],
)
def test_each_stage_of_a_command_is_a_job(command, activities, cli):
    X, y, _ = random_table(0, 0, n_rows=200)
    X.assign(y=y).to_csv("table.csv", index=False)
    gt.CARTRegressor(max_depth=3).fit(X, y).save("model.json")
    with recording() as reports:
        cli(*command.split())
    assert [activity for activity, done in reports if done == 1 and activity in activities] == activities


@pytest.mark.slow
@pytest.mark.programs
def test_a_notebook_keeps_one_finished_bar_and_nothing_else():
    fit = "model = gt.ForestClassifier(n_estimators=4, n_jobs=2, verbose=True).fit([[0], [1]] * 5, ['a', 'b'] * 5)"
    _, outputs = run_cells("import glasstree as gt", fit)
    (bar,) = outputs
    assert bar.data["text/plain"].startswith("Growing")
    assert "100%" in bar.data["text/html"]
