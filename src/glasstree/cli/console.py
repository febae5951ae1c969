"""Results go to standard output; notes and progress go to standard error."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glasstree import progress
from glasstree.errors import InputError
from glasstree.files import replacing
from glasstree.text import printable

_PLAIN_INTERVAL = 5.0  # seconds between lines of progress, where they cannot replace one another


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warning(message: str) -> None:
    note(f"! {message}")


def deliver(content: str | bytes, output: Path | None) -> None:
    """Write a result to a file, or else to standard output."""
    if output is None and isinstance(content, bytes) and sys.stdout.isatty():
        raise InputError("This is not text, so it would garble the screen. Name a file with -o.")
    content = content if isinstance(content, bytes) else (content.rstrip("\n") + "\n").encode(errors="backslashreplace")
    if output is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as stream:
        stream.write(content)
    note(f"Wrote {output}")


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the library's progress reports: on one changing line in a terminal, and otherwise now and then."""
    if not sys.stderr.isatty():
        with _listening(_PlainProgress()):
            yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Working") as status:
        handler = logging.Handler()
        handler.emit = lambda record: status.update(Text(record.getMessage()))  # type: ignore[method-assign]
        with _listening(handler):
            yield


@contextmanager
def _listening(handler: logging.Handler) -> Iterator[None]:
    level = progress.logger.level
    progress.logger.addHandler(handler)
    progress.logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        progress.logger.removeHandler(handler)
        progress.logger.setLevel(level)


class _PlainProgress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._last, self._compiled = time.monotonic(), False

    def emit(self, record: logging.LogRecord) -> None:
        first_compile = record.getMessage().startswith(progress.COMPILING) and not self._compiled
        if first_compile or time.monotonic() - self._last > _PLAIN_INTERVAL:
            self._last, self._compiled = time.monotonic(), self._compiled or first_compile
            note(f"{record.getMessage()} …")
