"""Keeping a draft in its model file, without replacing what another program has put there."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from glasstree.errors import InputError
from glasstree.estimators.exporting import ExportMixin
from glasstree.language import join_sentences, tr
from glasstree.system_errors import describe_os_error


class Saver:
    """Writes one file, and remembers how that went. Make it before the file is read, so that no change is missed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.problem: str | None = None  # why the last save failed
        self.is_saved = False  # whether the file holds the draft as it is now
        self.has_written = False
        self._path = Path(path)
        self._known_digest = _digest(self._path)

    def save(self, estimator: ExportMixin, *, overwrite: bool = False) -> None:
        """Replace the file in one step. A failure leaves the file as it was, and is told in `problem`."""
        self.is_saved = False
        try:
            with _taking_turns(self._path):
                if not overwrite and self._has_other_content():
                    self.problem = self._conflict_text()
                    return
                estimator.save(self._path)
                self._known_digest = _digest(self._path)
        except OSError as error:
            fix = tr("Make room on the disk or make the folder writable, and then save again.")
            self.problem = self._failure_text(describe_os_error(error), fix)
        except InputError as error:
            self.problem = self._failure_text(str(error))
        else:
            self.problem = None
            self.is_saved = True
            self.has_written = True

    def _has_other_content(self) -> bool:
        """A file that was deleted has nothing to lose."""
        return _digest(self._path) not in (None, self._known_digest)

    def _conflict_text(self) -> str:
        return tr(
            "The edits are not saved, because another program has changed {file}, which is kept as it is. To replace "
            "it, press Save. To keep both, first copy it or download the script.",
            file=self.name,
        )

    def _failure_text(self, *cause_and_fix: str) -> str:
        opening = tr("The edits are not saved, and {file} is kept as it was.", file=self.name)
        return join_sentences([opening, *cause_and_fix])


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
