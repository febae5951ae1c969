"""Small jobs run as plain Python, with the same results as compiled code, and large ones compile."""

import hashlib
import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from support.examples import PENGUINS, penguins
from support.processes import python, run_python
from support.random_tables import random_table

import glasstree as gt
from glasstree import kernels
from glasstree.kernels.switch import Kernel
from glasstree.pruning import CostComplexity

pytestmark = pytest.mark.programs

LEARNERS = [
    gt.ID3Classifier(pruning="pessimistic"),
    gt.C45Classifier(),
    gt.C50Classifier(rules=True),
    gt.C50Classifier(trials=2),
    gt.CARTClassifier(pruning=CostComplexity(cv=2), event=1),
    gt.CARTClassifier(pruning="reduced_error", missing="surrogate", high_cardinality=3),
    gt.CARTClassifier(pruning=None, criterion="twoing", categorical_split="one_vs_rest"),
    gt.CARTClassifier(pruning=None, max_bins=8),
    gt.CARTRegressor(pruning=None, missing="fractional", max_depth=4),
    gt.CARTRegressor(pruning=None, criterion="absolute_error", max_depth=2),
    gt.CARTRegressor(pruning=None, criterion="poisson", max_depth=3),
    gt.ForestClassifier(n_estimators=2),
    gt.ObliqueClassifier(max_depth=2, pruning=None),
    gt.ObliqueRegressor(method="cart_lc", max_depth=1, pruning=None),
]


def digests(seed):
    """A hash of each learner's model file and predictions, which have every digit."""
    lines = []
    for learner in LEARNERS:
        X, y, weights = random_table(seed, n_classes=2 + seed // 2 % 2 if is_classifier(learner) else 0, n_rows=60)
        model = clone(learner).fit(X, y, weights)
        predictions = model.predict_proba(X) if is_classifier(learner) else model.predict(X)
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model.json"))
            content = Path(folder, "model.json").read_bytes() + predictions.tobytes()
        lines.append(f"{hashlib.sha256(content).hexdigest()} {' '.join(repr(learner).split())}")
    return lines


@pytest.fixture
def first_run(tmp_path):
    """Runs a script with an empty cache. Returns the process, with the kernels that it has compiled."""
    cache = tmp_path / "cache"

    def run(script):
        start = "import numpy as np, glasstree as gt; from glasstree.kernels import switch"
        process = run_python(f"{start}\n{script}", NUMBA_CACHE_DIR=str(cache), PYTHONPATH=os.pathsep.join(sys.path))
        process.compiled = {path.name.split("_")[0] for path in cache.glob("*/*.nbc")}
        return process

    return run


@pytest.mark.parametrize("seed", [0, 3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 16))])
def test_plain_python_and_compiled_code_give_identical_models(first_run, seed):
    plain = first_run(f"""
from test_first_run import digests
with switch.rehearsal():
    for line in digests({seed}):
        print(line)
""")
    assert not plain.compiled
    assert "RuntimeWarning" not in plain.stderr
    assert plain.stdout.splitlines() == digests(seed)


def test_a_small_table_is_fitted_and_shown_without_compiling(first_run):
    process = first_run(f"""
table = gt.read_table({str(PENGUINS)!r})[::10]
X, y = table.drop(columns="species"), table["species"]
for kind in (gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier):
    model = kind().fit(X, y)
    print(model.to_text(), model.steps(X, y), model.explain(X)[0])
""")
    assert "Adelie" in process.stdout
    assert not process.compiled


def test_a_few_rows_never_wait_for_a_compile(first_run, tmp_path):
    X, y = penguins()
    model = gt.C45Classifier().fit(X, y)
    model.save(tmp_path / "model.json")
    process = first_run(f"""
model = gt.load({str(tmp_path / "model.json")!r})
switch.process.plain_seconds = 1e6
print(model.predict(gt.read_table({str(PENGUINS)!r})[:20]).tolist())
""")
    assert process.stdout.strip() == str(model.predict(X[:20]).tolist())
    assert not process.compiled


SUM_OF_LEAVES = """
from glasstree.kernels.shape import sum_upward
from glasstree.tree.layout import NODE
def call(n_nodes):
    sum_upward(np.zeros(n_nodes, NODE), np.ones(n_nodes))
    return len(sum_upward.signatures)
"""


@pytest.mark.parametrize("cause", ["call(100_000)", "switch.process.plain_seconds = 10"])
def test_a_large_call_or_much_work_makes_it_compile_for_good(first_run, cause):
    assert first_run(f"{SUM_OF_LEAVES}\nprint(call(3))\n{cause}\nprint(call(3))").stdout.split() == ["0", "1"]
    # The next process finds the code in the cache, and uses it even for a small call.
    assert first_run(f"{SUM_OF_LEAVES}\nprint(call(3))").stdout.split() == ["1"]


@pytest.mark.parametrize(("prompt", "n_lines"), [("", 0), ("import sys; sys.ps1 = '>>> '", 1)])
def test_compiling_is_announced_once_at_a_prompt_and_not_in_a_script(first_run, prompt, n_lines):
    second_variant = "sum_upward(np.zeros(1, NODE), np.ones(1, np.float32))"
    process = first_run(f"{prompt}\n{SUM_OF_LEAVES}\ncall(100_000)\n{second_variant}")
    assert process.stderr.count("Compiling") == len(process.stderr.splitlines()) == n_lines


@pytest.mark.slow
def test_a_long_fit_compiles_ahead_and_leaves_no_process_behind(first_run):
    process = first_run("""
import psutil
from glasstree.estimators.fits.rehearsal import compile_if_long
from numba.core import event
X = np.random.default_rng(0).normal(size=(5000, 20))
model = gt.CARTClassifier()
compile_if_long(model._prepare(X, X[:, 0] > 0, None))
with event.install_recorder("numba:compile") as recorder:
    model.fit(X, X[:, 0] > 0).predict(X)
print(len(recorder.buffer), len(psutil.Process().children()))
""")
    assert process.compiled
    assert process.stdout.split() == ["0", "0"]


def test_the_warm_up_rehearses_every_kernel(first_run):
    process = first_run("""
from glasstree.estimators import warming
switch.compile_variants = lambda variants: print(*{variant.kernel.__name__ for variant in variants})
warming.warm_up()
""")
    every_kernel = set()
    for found in pkgutil.iter_modules(kernels.__path__):
        module = importlib.import_module(f"glasstree.kernels.{found.name}")
        every_kernel |= {item.__name__ for item in vars(module).values() if isinstance(item, Kernel)}
    assert set(process.stdout.split()) == every_kernel


def test_the_warm_up_says_where_the_code_is(cli):
    folder = Path(cli("warm-up").err.split("The compiled code is in ")[1].strip())
    assert list(folder.glob("cuts.scan_cuts*.nbc"))


def test_the_warm_up_refuses_without_a_folder_for_its_work(cli, monkeypatch):
    monkeypatch.setattr("glasstree.estimators.warming.cache_folder", lambda: None)
    assert "NUMBA_CACHE_DIR" in cli("warm-up", status=2).err


def test_numbas_own_switch_turns_compiling_off():
    script = "import glasstree as gt; print(gt.CARTClassifier(pruning=None).fit([[0], [1]], [4, 5]).predict([[1]]))"
    assert python(script, NUMBA_DISABLE_JIT="1") == str(np.array([5]))
