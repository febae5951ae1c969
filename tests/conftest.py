import os
import sys
from pathlib import Path

import numpy as np
import pytest
from support.browsers import browser, visit  # noqa: F401 - they are fixtures
from support.mostly_slow import mark_spare_cases_slow

import glasstree
from glasstree.cli import console
from glasstree.cli.app import main
from glasstree.kernels.switch import start_compiling
from glasstree.language import VARIABLE

start_compiling()  # even the small tables of tests are to run the compiled code, and test_first_run.py has the rest

PROGRAM_FIXTURES = {"browser", "pmml", "postgres"}


@pytest.hookimpl(tryfirst=True)  # before -m selects by the marks
def pytest_collection_modifyitems(items):
    mark_spare_cases_slow(items)
    for item in items:
        if PROGRAM_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.programs)


@pytest.fixture(scope="session")
def reference():
    """The folder of reference tables, with the predictions of J48, rpart, C5.0 and scikit-learn."""
    if "GLASSTREE_REFERENCE" not in os.environ:
        pytest.skip("GLASSTREE_REFERENCE does not name the folder of reference tables")
    return Path(os.environ["GLASSTREE_REFERENCE"])


@pytest.fixture(autouse=True)
def dirty_memory(monkeypatch):
    """Our new arrays start as NaN or -1, so that a kernel which reads before it writes fails every time."""

    def empty(*arguments, **options):
        array = clean(*arguments, **options)
        if sys._getframe(1).f_globals.get("__name__", "").startswith("glasstree.") and not array.dtype.hasobject:
            array.ravel("K").view(np.uint8)[:] = 0xFF
        return array

    clean = np.empty
    monkeypatch.setattr(np, "empty", empty)


@pytest.fixture(autouse=True)
def english(monkeypatch):
    """Each test starts in English, whatever the developer or an earlier test has chosen."""
    monkeypatch.delenv(VARIABLE, raising=False)
    yield
    glasstree.set_language(None)


@pytest.fixture
def chinese():
    glasstree.set_language("zh")


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 3600.0)  # so that the notes do not depend on the time taken

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        outcome = Outcome(stopped.value.code, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run
