"""`glasstree edit`: build or change a tree by hand, in a browser."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glasstree.cli.console import end_progress, note
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import Data, DraftLearner, Problem, Reading, option
from glasstree.cli.outputs import choose_format
from glasstree.errors import InputError, collecting_warnings, needs_extra
from glasstree.file_types import COMPACT_MODEL, MODEL
from glasstree.files import naming_errors
from glasstree.language import join_sentences, tr, tr_noop

if TYPE_CHECKING:
    from glasstree.editor.saving import Saver
    from glasstree.editor.session import Editor
    from glasstree.estimators.base.draft import Draft

_SECONDS_TO_CANCEL = 3.0  # long work stops at its next report of progress, which on a huge table may be far off
_OUTPUT_HELP = tr_noop(
    "Save the model in this file after every edit: as JSON, or compactly if the name ends in .glasstree."
)


@command_help(
    tr_noop("Build or change a tree by hand, in a browser."),
    tr_noop("Every edit is saved at once. Ctrl-C ends the command, and running it again goes on from the saved tree."),
    example="glasstree edit loans.csv --target status --event bad --validation later.csv -o model.json",
)
def edit(
    *,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help=_OUTPUT_HELP, show_default=False)],
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help=tr_noop("Start from this saved tree, and not from one leaf.")),
    ] = None,
    problem: Problem,
    learner: DraftLearner,
    port: Annotated[
        int | None, option("N", tr_noop("Listen on this port. By default a free one is taken."), min=1024, max=65535)
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help=tr_noop("Only print the editor's address, and open no browser."))
    ] = False,
    reading: Reading,
) -> None:
    with needs_extra("editor"):
        import starlette  # noqa: F401
        import uvicorn  # noqa: F401
    from glasstree.cli import drafts, resuming
    from glasstree.editor import server
    from glasstree.editor.saving import Saver
    from glasstree.editor.session import Editor

    _check_output(output, data, learner.validation)
    with server.listen(port) as listener:
        saver = Saver(output)
        with collecting_warnings() as warnings:  # the page repeats them
            start = resuming.choose_start(model, output)
            draft = drafts.open_draft(data, start, problem, learner, reading)
        saver.is_saved = start is not None and start.is_output and drafts.is_as_saved(draft, start)
        end_progress()  # from here on, the page shows it

        table_name = tr("standard input") if str(data) == "-" else data.absolute().name
        editor = Editor(draft, table_name=table_name, saver=saver, warnings=warnings)
        with _interrupted_once(), server.serving(editor, listener) as address:
            with suppress(KeyboardInterrupt):
                note(tr("The editor is at {address}", address=address.url))
                note(tr("Every edit is saved in {path}. Press Ctrl-C to end.", path=output))
                if not no_browser:
                    _open_browser(address.launch_url)
                _wait_for_ever()
            with _closed(editor):
                _finish_saving(draft, saver)


def _check_output(output: Path, data: Path, validation: Path | None) -> None:
    """An hour of edits must not be the way to learn that the file cannot be written."""
    from glasstree.cli import inputs

    inputs.check_output(output, data, validation)
    choose_format("-o", output, [MODEL, COMPACT_MODEL])
    if output.exists() and not output.is_file():
        raise InputError(tr("{path} is a device or a pipe, and edit needs a file. Give -o another name.", path=output))
    with naming_errors(output):
        tempfile.TemporaryFile(dir=output.resolve().parent).close()
        if output.exists():
            output.open("r+b").close()


def _open_browser(url: str) -> None:
    """On a thread, since some browsers return only when they are closed."""
    import webbrowser

    def open_or_tell() -> None:
        if _has_only_a_terminal() or not webbrowser.open(url):
            note(tr("No browser could be started. Open that address in one."))

    threading.Thread(target=open_or_tell, name="glasstree-browser", daemon=True).start()


def _has_only_a_terminal() -> bool:
    """As over SSH. Python would then start a text browser, which cannot run the editor and would hide its address."""
    return sys.platform == "linux" and not any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def _wait_for_ever() -> None:
    while True:
        time.sleep(0.2)  # if a signal reaches another thread, this one learns of it only when it wakes


@contextmanager
def _interrupted_once() -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does. Only the first of them counts, so that none cuts the last save short."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    previous_handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


@contextmanager
def _closed(editor: "Editor") -> Iterator[None]:
    """Close the editor for the block. If its work does not stop in time, the process ends with the block."""
    closing = threading.Thread(target=editor.close, name="glasstree-closing", daemon=True)
    closing.start()
    closing.join(_SECONDS_TO_CANCEL)
    try:
        yield
    except typer.Exit as ending:
        if closing.is_alive():
            _exit_at_once(ending.exit_code)
        raise
    if closing.is_alive():
        _exit_at_once(0)


def _exit_at_once(status: int) -> None:
    """Python's own exit would wait for the threads that are still at work."""
    sys.stdout.flush()
    os._exit(status)


def _rescue_script(draft: "Draft[Any]") -> str:
    """A script is run on all the rows of a table. If some were held out, it must not search for its splits again."""
    from glasstree.editing.journal import with_checkpoint
    from glasstree.editing.script import script_of
    from glasstree.estimators.base.drafting import estimator_call
    from glasstree.tree.history import Editing

    if draft._source.prepared.places is None:
        return draft.to_script()
    model = draft._model
    editing = replace(model.history.editing or Editing(()), edits=with_checkpoint(model, "start", ()))
    return script_of(replace(model, history=replace(model.history, editing=editing)), estimator_call(draft.model))


def _finish_saving(draft: "Draft[Any]", saver: "Saver") -> None:
    """Say what was saved. Edits that cannot be saved are printed as a script, so that they are not lost."""
    saver.close(draft.model)
    if saver.cause is not None:
        print(_rescue_script(draft), end="", flush=True)
        sentences = [
            tr("The edits could not be saved in {path}.", path=saver.name),
            saver.cause,
            tr("The script that was printed repeats them. Put it in a file, and run python SCRIPT DATA MODEL."),
        ]
        note(tr("Error: {message}", message=join_sentences(sentences)))
        raise typer.Exit(2)
    if saver.has_written:
        note(tr("Saved {path}", path=saver.name))
    else:
        note(tr("No edit was made, so {path} was not written.", path=saver.name))
