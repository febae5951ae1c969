"""Results go to standard output; notes and progress go to standard error."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from glasstree import progress
from glasstree.text import printable

_PLAIN_INTERVAL = 5.0  # seconds between lines of progress, where they cannot replace one another


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warning(message: str) -> None:
    note(f"! {message}")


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
