"""Results go to standard output; notes and progress go to standard error."""

import json
import logging
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path

from glasstree import progress
from glasstree.errors import InputError
from glasstree.files import write_bytes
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
    send(content, output)
    if output is not None:
        note(f"Wrote {output}")


def send(content: bytes, output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        write_bytes(content, output)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=str))


def json_bytes(records: object) -> bytes:
    """For long tables, in which NaN becomes null."""
    import msgspec

    return msgspec.json.encode(records, enc_hook=str) + b"\n"


def showing_progress() -> AbstractContextManager[None]:
    """Show the library's progress reports: as a bar in a terminal, and otherwise as a line now and then."""
    return progress.bar() if sys.stderr.isatty() else progress.listening(_PlainProgress())


class _PlainProgress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._last, self._compiled = time.monotonic(), False

    def emit(self, record: logging.LogRecord) -> None:
        compiling = record.getMessage() == progress.COMPILING
        if not self._compiled if compiling else time.monotonic() - self._last > _PLAIN_INTERVAL:
            self._last, self._compiled = time.monotonic(), self._compiled or compiling
            note(f"{record.getMessage()} …")
