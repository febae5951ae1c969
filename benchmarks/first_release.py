"""Running a function of the benchmarks with glasstree's first release, which git takes from the project's history."""

import io
import multiprocessing
import subprocess
import sys
import tarfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

COMMIT = "fdc3cbc"
_PROJECT = Path(__file__).parent.parent


class Absent(Exception):
    """Another program is not installed, or gave no result."""


def call(function, *arguments):
    """The function's result, from a process in which `import glasstree` gives the first release."""
    return _process().submit(function, *arguments).result()


@cache
def _process():
    folder = _PROJECT / ".venv" / "first-release"  # it is kept, along with its compiled code
    if not (folder / "src").exists():
        archive = subprocess.run(["git", "archive", COMMIT, "src"], cwd=_PROJECT, capture_output=True)
        if archive.returncode:
            raise Absent(f"this copy of the project lacks the commit {COMMIT}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _import_from, (str(folder / "src"),))


def _import_from(folder):
    sys.path.insert(0, folder)
    import glasstree

    assert glasstree.__file__.startswith(folder)
