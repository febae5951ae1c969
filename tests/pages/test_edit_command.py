"""`glasstree edit`: what it opens, what it refuses, and that no way of ending it loses an edit."""

import errno
import os
import runpy
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest
from support.editors import TIMEOUT, Client, edit_command
from support.loans import FEATURES, loans
from support.processes import python

import glasstree
from glasstree import CARTClassifier
from glasstree.cli.commands import edit as edit_module
from glasstree.editor import server
from glasstree.editor.saving import Saver

pytestmark = pytest.mark.programs

NEW = ("loans.csv", "--target", "status", "-o", "model.json")
FROM_FITTED = ("loans.csv", "--model", "fitted.json", "-o", "model.json")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans(0, n_rows=300)[[*FEATURES, "status"]]
    table.to_csv("loans.csv", index=False)
    return table


@pytest.fixture
def fit(cli):
    def run(*options, data="loans.csv", output="fitted.json"):
        cli("fit", data, "--target", "status", "--pruning", "none", "--no-estimate", "-o", output, *options)

    return run


@pytest.fixture
def edit(cli, monkeypatch):
    """Runs the command in this process. It calls `work` with a client, and then presses Ctrl-C."""
    real_serving = server.serving
    clients = []

    @contextmanager
    def serving(editor, listener):
        with real_serving(editor, listener) as address:
            clients.append(Client(address.url))
            yield address

    def run(*arguments, work=lambda client: None, status=0):
        monkeypatch.setattr(edit_module, "_wait_for_ever", lambda: work(clients[-1]))
        return cli("edit", *arguments, "--no-browser", status=status)

    monkeypatch.setattr(server, "serving", serving)
    return run


def noting(text):
    return lambda client: client.edit("note", node=0, text=text)


def saved(path="model.json"):
    return glasstree.load(path)


def notes_in(path="model.json"):
    edits = saved(path)._fitted_model.history.editing.edits
    return [edit.arguments["text"] for edit in edits if edit.action == "note"]


def fill_the_disk(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)


# What it opens.


def test_it_saves_what_the_same_edits_in_python_give(edit, table):
    later = loans(1, n_rows=200)
    later.to_csv("later.csv", index=False)

    def work(client):
        client.edit("split", node=0)
        assert client.edit("grow", node=2)["file"] == {"name": "model.json", "isSaved": True, "problem": None}

    options = ("--event", "bad", "--max-depth", 3, "--pruning", "none", "--validation", "later.csv")
    outcome = edit(*NEW, *options, work=work)
    estimator = CARTClassifier(event="bad", max_depth=3, pruning="none")
    draft = estimator.edit(table[FEATURES], table["status"], X_val=later[FEATURES], y_val=later["status"])
    draft.split(0)
    draft.grow(2)
    assert saved().to_text() == draft.model.to_text()
    assert saved()._fitted_model.history.editing.validation.score == draft.scores().validation.score
    assert (outcome.out, outcome.err.splitlines()[-1]) == ("", "Saved model.json")
    assert sorted(path.name for path in Path().iterdir()) == ["later.csv", "loans.csv", "model.json"]


def test_without_an_edit_nothing_is_written(edit):
    assert "No edit was made, so model.json was not written." in edit(*NEW).err
    assert not Path("model.json").exists()


def test_validation_rows_bring_their_weights_and_counts(edit):
    columns = [*FEATURES, "status", "weight", "cases"]
    rows, later = loans(0, n_rows=300)[columns], loans(1, n_rows=200)[columns]
    rows.to_csv("loans.csv", index=False)
    later.to_csv("later.csv", index=False)
    later.drop(columns="weight").to_csv("unweighted.csv", index=False)
    roles = ("--weight", "weight", "--count", "cases")
    edit(*NEW, *roles, "--validation", "later.csv", work=noting("first"))

    weights = later["weight"] * later["cases"]
    model = saved()._fitted_model
    assert model.history.editing.validation.score == pytest.approx(
        weights[later.status == "good"].sum() / weights.sum()
    )
    assert (model.weighting.weight_column, model.weighting.count_column) == ("weight", "cases")
    assert "unweighted.csv has no column 'weight'" in edit(*NEW, *roles, "--validation", "unweighted.csv").err
    notes = edit(*NEW).err
    assert "add --weight weight" in notes
    assert "add --count cases" in notes
    assert "sample_weight" not in notes


def test_a_dataset_has_its_own_target_and_validation_rows(edit):
    for text in ("first", "second"):
        edit("watermelon-2.0-holdout", "--textbook", "zhou", "-o", "model.json", work=noting(text))
    assert saved().root_.rows == 10
    assert saved()._fitted_model.history.editing.validation is not None
    assert len(saved().edits_) == 2


def test_the_model_reads_later_files_as_the_first_was_read(edit, table):
    table.to_csv("loans.csv", index=False, sep=";", decimal=",", na_rep="none")
    edit(*NEW, "--na", "none", work=noting("first"))
    edit("loans.csv", "-o", "model.json", work=noting("second"))
    conventions = saved()._fitted_model.schema.conventions
    assert (conventions.na, conventions.decimal) == (("none",), ",")


def test_the_same_options_go_on_from_the_saved_edits(edit, table):
    months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
    table.assign(id=table.index * 7 % 50, month=[months[row // 50] for row in table.index], spare=1).to_csv(
        "loans.csv", index=False
    )
    options = ["--ignore", "spare", "--categorical", "late", "--ordered", "purpose=shop,boat,car,home"]
    options += ["--time-order", "month", "--ordered", f"month={','.join(months)}", "--group", "id"]
    options += ["--task", "classification", "--cost", "bad:good=4", "--algorithm", "cart", "--max-leaves", 9]
    options += ["--pruning", "cost-complexity", "--set", "pruning__cv=3", "--set", "event=bad"]
    edit(*NEW, *options, work=noting("first"))

    def work(client):
        assert client.status()["file"]["isSaved"]
        noting("second")(client)

    assert "model.json exists, so the editor goes on from it." in edit(*NEW, *options, work=work).err
    assert notes_in() == ["first", "second"]
    assert len(saved().edits_) == 2
    dependence = saved()._fitted_model.dependence
    assert (dependence.groups, dependence.time_order) == ("id", "month")


def test_a_fitted_model_stays_and_its_edits_go_on_even_on_other_rows(edit, fit):
    fit("--max-depth", 2)
    fitted = Path("fitted.json").read_bytes()
    for seed, text in enumerate(["first", "second", "third"]):
        edit(*FROM_FITTED, work=noting(text))
        loans(seed, n_rows=300).to_csv("loans.csv", index=False)
    edit(*FROM_FITTED, work=noting("fourth"))
    assert notes_in() == ["first", "second", "third", "fourth"]
    assert Path("fitted.json").read_bytes() == fitted


def test_a_model_is_edited_in_place_or_into_a_file_without_edits(edit, fit):
    fit("--max-depth", 2, output="fitted.glasstree")
    fit("--max-depth", 1, output="model.json")
    edit("loans.csv", "--model", "fitted.glasstree", "-o", "./fitted.glasstree", work=noting("first"))
    for text in ("second", "third"):
        edit("loans.csv", "--model", "fitted.glasstree", "-o", "model.json", work=noting(text))
    assert (notes_in("fitted.glasstree"), notes_in()) == (["first"], ["first", "second", "third"])
    assert saved().get_depth() == 2


def test_with_a_model_the_target_may_have_another_name(edit, fit, table):
    fit("--max-depth", 1)
    table.rename(columns={"status": "outcome"}).to_csv("loans.csv", index=False)
    edit(*FROM_FITTED, "--target", "outcome", work=noting("first"))
    assert notes_in() == ["first"]


# What it refuses.


@pytest.mark.parametrize("other_start", [NEW, ("loans.csv", "--model", "other.json", "-o", "model.json")])
def test_edits_that_started_elsewhere_are_not_overwritten(edit, fit, other_start):
    fit("--max-depth", 2)
    fit("--max-depth", 1, output="other.json")
    edit(*other_start, work=noting("first"))
    message = edit(*FROM_FITTED, status=2).err
    assert "To go on with them, leave out --model. To start from fitted.json, give -o another name." in message
    assert notes_in() == ["first"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target purpose", "--target contradicts the model in fitted.json. It predicts 'status'."),
        ("--task regression", "It predicts a class."),
        ("--ignore Debt", "It has 'Debt' among its columns."),
        ("--categorical late", "It does not take 'late' as categories."),
        ("--ordered purpose=car,home,shop", "It does not have that order for 'purpose'."),
        ("--algorithm c45", "It is a CARTClassifier."),
        ("--event bad", "event='bad' contradicts the model in fitted.json. It has event=None."),
        ("--max-depth 5", "It has max_depth=1."),
        ("--set min_samples_leaf=9", "min_samples_leaf=9 contradicts"),
    ],
)
def test_options_that_contradict_the_model_are_refused(edit, fit, options, cause):
    fit("--max-depth", 1)
    message = edit(*FROM_FITTED, *options.split(), status=2).err
    assert cause in message
    assert "leave out --model" in message
    assert "give -o another name" in edit("loans.csv", "-o", "fitted.json", *options.split(), status=2).err


def test_forests_and_rule_sets_are_refused(edit, table):
    glasstree.C50Classifier(rules=True).fit(table[FEATURES], table["status"]).save("fitted.json")
    for arguments in (FROM_FITTED, (*NEW, "--algorithm", "forest")):
        assert "Only a single tree can be edited" in edit(*arguments, status=2).err


def test_an_output_that_would_be_lost_or_cannot_be_written_is_refused(edit):
    Path("notes.json").write_text("my notes")
    Path("dangling.json").symlink_to("nowhere/model.json")
    os.mkfifo("pipe")
    cause_by_output = {
        "notes.json": "is not a model",
        "loans.csv": "is also an input",
        "nowhere/model.json": "cannot be written",
        "dangling.json": "dangling.json: No such file or directory.",
        "pipe": "is a device or a pipe",
        "model.xlsx": "must end in .json",
    }
    for output, cause in cause_by_output.items():
        assert cause in edit("loans.csv", "--target", "status", "-o", output, status=2).err
    assert Path("notes.json").read_text() == "my notes"


def test_an_empty_output_is_used(edit):
    Path("model.json").touch()
    edit(*NEW, work=noting("first"))
    assert notes_in() == ["first"]


def test_help_and_a_missing_extra_need_no_slow_import():
    script = """
import sys
sys.modules["uvicorn"] = None
sys.stderr = sys.stdout
from glasstree.cli.app import main
for arguments in (["--help"], ["none.csv", "-o", "model.json"]):
    try:
        main(["edit", *arguments])
    except SystemExit as stopped:
        print("status", stopped.code, [name for name in ("numba", "sklearn") if name in sys.modules])
"""
    out = python(script)
    assert "status 0 []" in out
    assert out.endswith('run pip install ".[editor]".\nstatus 2 []')


# Saving that fails.


def test_a_failed_save_says_so_keeps_the_old_file_and_is_tried_again_at_the_end(edit):
    def work(client):
        noting("first")(client)
        with pytest.MonkeyPatch.context() as patch:
            fill_the_disk(patch)
            file = noting("second")(client)["file"]
        assert not file["isSaved"]
        assert "model.json is kept as it is. model.json: No space left on device. Mend that" in file["problem"]
        assert notes_in() == ["first"]

    edit(*NEW, work=work)
    assert notes_in() == ["first", "second"]
    assert sorted(path.name for path in Path().iterdir()) == ["loans.csv", "model.json"]


def test_edits_that_cannot_be_saved_are_printed_as_a_script(edit, monkeypatch):
    def work(client):
        fill_the_disk(monkeypatch)
        client.edit("split", node=0)
        client.edit("name", node=1, text="Safe")

    outcome = edit(*NEW, work=work, status=2)
    assert "The edits could not be saved in model.json. model.json: No space left on device." in outcome.err
    Path("rescued.py").write_text(outcome.out, encoding="utf-8")
    table = pd.read_csv("loans.csv")
    draft = runpy.run_path("rescued.py")["edit"](table, table["status"])
    assert "Safe" in draft.segments()["name"].tolist()


def test_the_script_keeps_the_splits_that_held_out_rows_took_no_part_in(edit, monkeypatch):
    def work(client):
        client.edit("split", node=0)
        fill_the_disk(monkeypatch)
        client.edit("name", node=1, text="Safe")

    outcome = edit(*NEW, "--validation-rows", "1-150", work=work, status=2)
    Path("rescued.py").write_text(outcome.out, encoding="utf-8")
    table = pd.read_csv("loans.csv")
    rescued = runpy.run_path("rescued.py")["edit"](table[:40], table["status"][:40]).model
    assert rescued.root_.children[0].condition == saved().root_.children[0].condition


def test_validation_rows_that_a_saved_tree_may_have_seen_are_warned_of(edit, cli):
    cli("fit", *NEW[:3], "--no-estimate", "-o", "fitted.json")
    options = ("loans.csv", "--model", "fitted.json", "-o", "model.json")
    assert "score is too high" in edit(*options, "--validation-rows", "1-50").err
    assert "score is too high" not in edit(*options).err


def test_savers_of_one_file_take_turns(table):
    """The second one starts while the first is writing, and must see what that wrote."""
    model = CARTClassifier().edit(table[FEATURES], table["status"]).model
    first, second = Saver("model.json"), Saver("model.json")
    racing = threading.Thread(target=second.save, args=[model])

    class SlowModel:
        def save(self, path):
            racing.start()
            racing.join(0.2)  # it ends in this time only if it does not wait for its turn
            model.save(path)

    first.save(SlowModel())
    racing.join()
    assert (first.is_saved, second.is_saved) == (True, False)


# The real process.


def test_a_killed_command_loses_nothing_and_ctrl_c_ends_the_next(tmp_path):
    browser = tmp_path / "browser"
    os.mkfifo("opened")
    browser.write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    with edit_command(*NEW, folder=tmp_path, browser=browser) as command:
        launch_path = Path("opened").read_text().strip().removeprefix(f"http://127.0.0.1:{command.port}")
        assert command.http("GET", launch_path).getheader("Location") == command.url
        noting("first")(command)
        command.end(signal.SIGKILL)

    with edit_command(*NEW, "--port", command.port, "--language", "zh", folder=tmp_path) as again:
        assert again.port == command.port
        assert "没有" in again.ask("edit", revision=1, edit={"action": "undo"})["error"]
        assert b'lang="zh"' in again.http("GET", f"/?token={again.token}").body
        again.edit("split", node=0)
        assert again.end() == 0
    assert (notes_in(), saved().get_n_leaves()) == (["first"], 2)
    assert again.notes.partition(again.url)[2].count("\n") == 3  # how to end it and what was saved, but no chatter


@pytest.mark.slow
def test_two_commands_on_one_file_do_not_overwrite_each_other(edit, tmp_path):
    with edit_command(*NEW, folder=tmp_path) as other:

        def work(client):
            noting("theirs")(other)
            assert "Another program has changed it." in noting("ours")(client)["file"]["problem"]
            assert notes_in() == ["theirs"]
            assert client.ask("save", revision=client.status()["revision"])["result"]["file"]["problem"] is None

        edit(*NEW, work=work)
        assert other.end(signal.SIGTERM) == 2
    assert notes_in() == ["ours"]
    assert "draft.note(0, 'theirs')" in other.out


ENDLESS_GROWING = """
import threading
from glasstree import progress
from glasstree.cli.commands import edit
from glasstree.estimators.base.draft import Draft
from glasstree.workers import Workers

def work(_):
    while True:
        {step}

def grow(*_, **__):
    with Workers(2) as workers, progress.step():
        print("growing", flush=True)
        workers.map(work, [0, 1])

Draft.grow = grow
edit._SECONDS_TO_CANCEL = {patience}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize(
    ("step", "patience", "signal_number"),
    [
        ("progress.report('Growing')", 10 * TIMEOUT, signal.SIGINT),
        ("threading.Event().wait()", 0.1, signal.SIGTERM),
    ],
    ids=["cancelled", "abandoned"],
)
@pytest.mark.slow
def test_a_signal_ends_it_during_long_work(tmp_path, step, patience, signal_number):
    def grow():
        with suppress(OSError):  # the process may end before it answers
            command.ask("edit", revision=command.status()["revision"], edit={"action": "grow", "node": 0})

    with edit_command(*NEW, folder=tmp_path, prelude=ENDLESS_GROWING.format(step=step, patience=patience)) as command:
        noting("first")(command)
        growing = threading.Thread(target=grow)
        growing.start()
        assert command.process.stdout.readline() == "growing\n"
        assert command.end(signal_number) == 0
        growing.join()
    assert command.notes.endswith("Press Ctrl-C to end.\nSaved model.json\n")
    assert notes_in() == ["first"]
