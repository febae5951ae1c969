"""Writing to the user. Results go to standard output or a file, and notes and progress go to standard error."""

import gzip
import io
import json
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from glasstree import progress
from glasstree.cli.outputs import is_gzipped
from glasstree.errors import InputError
from glasstree.files import naming_errors, write_bytes
from glasstree.language import tr
from glasstree.text import printable

_SECONDS_BETWEEN_LINES = 5.0  # for progress reports in a log, where a new line cannot replace the last

_displays: list[ExitStack] = []  # the one that is showing progress, if any is


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Within the block, standard output is UTF-8, and a write either succeeds in full or raises OSError.

    Python's own stream drops the rest of a partial write if PYTHONUNBUFFERED is set, and otherwise fails only at exit.
    """
    if sys.stdout is None:
        raise InputError(tr("Standard output is closed. To discard it, send it to the null device."))
    sys.stdout.flush()
    raw_stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    buffered = io.BufferedWriter(_RawStdout(raw_stream))
    text_stream = io.TextIOWrapper(buffered, encoding="utf-8", errors="backslashreplace", line_buffering=True)
    with text_stream, redirect_stdout(text_stream):
        yield


class _RawStdout(io.RawIOBase):
    """Wraps the real standard output, so that errors name it and closing the wrapper leaves it open."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, content: Any) -> Any:
        end_progress()
        with naming_errors(tr("Standard output")):
            return self._stream.write(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._stream.isatty())

    def fileno(self) -> int:
        return int(self._stream.fileno())


def note(message: str) -> None:
    # The newline is part of the text, so that a line of progress from another thread cannot come before it.
    print(printable(message) + "\n", end="", file=sys.stderr, flush=True)


def warning(message: str) -> None:
    note(f"! {message}")


def write_result(content: str | bytes, output: Path | None) -> None:
    """Write a result to a file and say so, or else write it to standard output. Text ends with one newline."""
    if isinstance(content, str):
        text = content.rstrip("\n") + "\n"
        content = text.encode(errors="backslashreplace")
    elif output is None and sys.stdout.isatty():
        raise InputError(tr("This is not text, so it would garble the screen. Name a file with -o."))
    write_output(content, output)
    if output is not None:
        note(tr("Wrote {path}", path=output))


def write_output(content: bytes, output: Path | None) -> None:
    """Write bytes to standard output, or to a file, which is compressed if its name ends in .gz."""
    if output is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    if is_gzipped(output):
        content = gzip.compress(content)
    write_bytes(content, output)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=str))


def json_bytes(records: object) -> bytes:
    """Compact JSON for long tables. It is quicker than `print_json`, and writes NaN as null."""
    import msgspec

    return msgspec.json.encode(records, enc_hook=str) + b"\n"


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the library's progress reports: as a bar in a terminal, and otherwise as a line every few seconds.

    It ends at the first write to standard output, which a bar would garble. Within another such block it does nothing.
    """
    if _displays:
        yield
        return
    display = ExitStack()
    _displays.append(display)
    try:
        display.enter_context(progress.listening(_CompileNotice()))
        if sys.stderr.isatty():
            display.enter_context(progress.bar())
        else:
            status = progress.Status()
            display.enter_context(progress.listening(status))
            display.enter_context(_repeating(partial(_print_status, status), _SECONDS_BETWEEN_LINES))
        yield
    finally:
        end_progress()


def end_progress() -> None:
    if _displays:
        _displays.pop().close()


@contextmanager
def _repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Repeat an action on another thread until the block ends, so that it goes on while the work reports nothing."""
    has_ended = threading.Event()

    def repeat() -> None:
        while not has_ended.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, name="glasstree-progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


class _CompileNotice(logging.Handler):
    """Prints the notice about compiling at once, on a line that stays."""

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "activity", None) == progress.COMPILING:
            note(f"{tr(progress.COMPILING)} …")


def _print_status(status: progress.Status) -> None:
    with suppress(OSError):  # a log that is full or closed is no reason to stop the work
        note(f"{status.text()} …")
