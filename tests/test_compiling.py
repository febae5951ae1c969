"""Compiled code is made once, and never goes stale."""

import os
import shutil
import sys
from ast import literal_eval
from pathlib import Path

import numpy as np
import pytest
import sklearn
from filelock import FileLock
from sklearn.utils.fixes import parse_version
from support.examples import penguins
from support.processes import python

import glasstree as gt

pytestmark = pytest.mark.programs

COMPILE_AT_ONCE = "from glasstree.kernels.switch import start_compiling; start_compiling()"


def compiles_after_every_form_of_input(missing):
    random = np.random.default_rng(0)
    X, y = np.where(random.random((60, 4)) < 0.1, np.nan, random.random((60, 4))), random.integers(0, 3, 60)
    frozen = X.copy()
    frozen.flags.writeable = False
    for table in (X, np.asfortranarray(X), X[:, ::2], X[:, :1], X.astype(np.float32), frozen, penguins()[0][:60]):
        for kind in (gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier, gt.CARTRegressor):
            for weights in (None, random.integers(0, 3, 60)):
                kind(missing=missing, max_depth=np.int32(4)).fit(table, y, weights).predict(table[:1])
    modules = [module for name, module in sys.modules.items() if name.startswith("glasstree.kernels.")]
    found = {name: item for module in modules for name, item in vars(module).items() if hasattr(item, "py_func")}
    return {name: len(item.signatures) for name, item in found.items() if item.stats.cache_path}


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.mostly_slow(missing=["surrogate"])
def test_no_form_of_input_makes_a_kernel_compile_again(missing):
    # In a new process, since this one also holds whatever earlier tests compiled.
    count = f"import test_compiling; print(test_compiling.compiles_after_every_form_of_input({missing!r}))"
    script = f"{COMPILE_AT_ONCE}; {count}"
    compiled = literal_eval(python(script, PYTHONPATH=str(Path(__file__).parent)))
    assert compiled.pop("scan_cuts") == 3  # one for each sweep
    assert compiled.pop("scan_two_way") <= 3
    assert max(compiled.values()) == 1, compiled


def test_a_change_to_a_helper_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    kernels = (
        shutil.copytree(Path(gt.__file__).parent, tmp_path / "glasstree", ignore=shutil.ignore_patterns("__pycache__"))
        / "kernels"
    )
    (kernels / "caller.py").write_text(
        "from glasstree.kernels.jit import kernel\nfrom glasstree.kernels.callee import answer\n"
        "@kernel\ndef ask():\n    return answer()\n"
    )
    script = "from glasstree.kernels.caller import ask; print(ask(), sum(ask.stats.cache_hits.values()))"
    for answer, expected in (("1", "1 0"), ("1", "1 1"), ("20", "20 0")):
        source = f"from glasstree.kernels.jit import helper\n@helper\ndef answer():\n    return {answer}\n"
        (kernels / "callee.py").write_text(source)
        assert python(f"{COMPILE_AT_ONCE}; {script}", PYTHONPATH=str(tmp_path)) == expected


@pytest.mark.skipif(
    parse_version(sklearn.__version__) < parse_version("1.10"), reason="this scikit-learn loads them all by itself"
)
def test_the_commands_load_no_slow_part_of_scipy_that_the_dependencies_do_not():
    script = """
import sys, numba, pandas, sklearn.base
before = set(sys.modules)
import glasstree.cli.building
print(sorted({"scipy.stats", "scipy.special", "scipy.optimize"} & set(sys.modules) - before))
"""
    assert python(script).strip() == "[]"


@pytest.fixture
def twice(tmp_path):
    """Runs a script that has a kernel `twice`, whose cache starts empty. It ends by printing the cache's hits."""
    source = "from glasstree.kernels.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
    (tmp_path / "doubling.py").write_text(source)

    def run(script):
        start = f"import sys; sys.path.append({str(tmp_path)!r}); from doubling import twice"
        end = "print(sum(twice.stats.cache_hits.values()))"
        return python(f"{COMPILE_AT_ONCE}\n{start}\n{script}\n{end}", NUMBA_CACHE_DIR=str(tmp_path / "cache")).split()

    return run


@pytest.mark.parametrize("limit", [0, 4096])
@pytest.mark.mostly_slow(limit=[4096])
def test_a_kernel_runs_when_the_disk_is_too_full_for_its_cache(twice, limit):
    pytest.importorskip("resource")
    fill_disk = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    assert twice(f"{fill_disk}\nprint(twice(2))") == ["4", "0"]
    assert twice("print(twice(2))") == ["4", "0"]
    assert twice("print(twice(2))") == ["4", "1"]


@pytest.mark.slow
def test_the_cache_is_not_written_while_another_process_holds_its_lock(twice, tmp_path):
    twice("twice(2)")
    (index,) = tmp_path.glob("cache/*/*.nbi")
    impatient = "from glasstree.kernels import cache; cache._LOCK_TIMEOUT = 0.1"
    with FileLock(index.with_name("kernels.lock")):
        assert twice(f"{impatient}\nprint(twice(2), twice(0.25))") == ["4", "0.5", "1"]
    assert len(list(index.parent.glob("*.nbc"))) == 1


@pytest.mark.slow
def test_an_index_that_names_another_variants_code_is_mended(twice, tmp_path):
    both = "print(twice(2), twice(0.25))"
    twice(both)
    for_integers, for_floats = sorted(tmp_path.glob("cache/*/*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert twice(both) == ["4", "0.5", "1"]
    assert twice(both) == ["4", "0.5", "2"]


@pytest.mark.parametrize(("suffix", "size"), [("nbi", 0), ("nbc", 100)])
@pytest.mark.mostly_slow(suffix=["nbc"])
def test_a_cache_file_that_was_cut_short_is_mended(twice, tmp_path, suffix, size):
    twice("twice(2)")
    (damaged,) = tmp_path.glob(f"cache/*/*.{suffix}")
    os.truncate(damaged, size)
    assert twice("print(twice(2))") == ["4", "0"]
    assert twice("print(twice(2))") == ["4", "1"]
