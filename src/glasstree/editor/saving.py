"""Keeping a draft in its model file, without replacing what another program has put there."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from glasstree.errors import InputError
from glasstree.estimators.base.exporting import ExportMixin
from glasstree.language import join_sentences, tr
from glasstree.system_errors import describe_os_error
from glasstree.text import printable


class Saver:
    """Writes one file, and remembers how that went. Make it before the file is read, so that no change is missed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.is_saved = False  # whether the file holds the draft as it is now
        self.has_written = False
        self.cause: str | None = None  # why the last save failed
        self.problem: str | None = None  # the same for the page, with what to do there
        self._path = Path(path)
        self._known_digest = _digest(self._path)
        self._lock = threading.RLock()
        self._is_closed = False

    def save(self, estimator: ExportMixin, *, overwrite: bool = False) -> None:
        """Replace the file in one step. A failure leaves the file as it was, and is told in `problem`."""
        with self._lock:
            if self._is_closed:
                return
            try:
                with _taking_turns(self._path):
                    if overwrite or _digest(self._path) in (None, self._known_digest):  # a deleted file loses nothing
                        self._write(estimator)
                    else:
                        fix = tr("To replace it, press Save. To keep both, first copy it or download the script.")
                        self._fail(tr("Another program has changed it."), fix)
            except OSError as error:
                self._fail(describe_os_error(error), tr("Mend that and press Save, or download the script."))
            except InputError as error:
                self._fail(str(error))

    def close(self, estimator: ExportMixin) -> None:
        """Save once more if the file lacks some edits, and then never again, so that the process may end at once."""
        with self._lock:
            if self.cause is not None or (self.has_written and not self._is_intact()):
                self.save(estimator)
            self._is_closed = True

    def _write(self, estimator: ExportMixin) -> None:
        self.is_saved = False
        estimator.save(self._path)
        self._known_digest = _digest(self._path)
        self.cause = None
        self.problem = None
        self.has_written = True
        self.is_saved = True

    def _fail(self, cause: str, fix: str = "") -> None:
        outcome = tr("The edits are not saved, and {file} is kept as it is.", file=self.name)
        self.is_saved = False
        self.cause = cause
        self.problem = printable(join_sentences([outcome, cause, fix]))

    def _is_intact(self) -> bool:
        try:
            return _digest(self._path) == self._known_digest
        except OSError:
            return False


def _digest(path: Path) -> bytes | None:
    """The content is compared, since some file systems keep times only to the second."""
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()
    except FileNotFoundError:
        return None


@contextmanager
def _taking_turns(path: Path) -> Iterator[None]:
    """Keep a second editor from saving between the check and the write, where the system has locks.

    The lock is on the folder, since the file itself is replaced, and a lock file would be left behind.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                folder = os.open(path.resolve().parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield
