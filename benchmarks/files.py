"""Saving and loading a default forest on 100,000 rows and 20 columns, as a .glasstree file and with joblib."""

import tempfile
import tracemalloc
from pathlib import Path

import joblib
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import glasstree as gt
from benchmarks import tables
from benchmarks.learners import race

FORESTS = {
    "Classification": (tables.synthetic, gt.ForestClassifier, RandomForestClassifier),
    "Regression": (tables.regression, gt.ForestRegressor, RandomForestRegressor),
}


def memory_of(action):
    """The bytes that its result holds, and the most that were in use."""
    tracemalloc.start()
    _result = action()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held, peak


def measure(ours, theirs, folder):
    """(what, our figure, the figure that it is compared with). Only our save waits until the file is on the disk."""
    our_path, their_path = Path(folder, "forest.glasstree"), Path(folder, "forest.joblib")
    yield "Save, s", *race(lambda: ours.save(our_path), lambda: joblib.dump(theirs, their_path))
    yield "Load, s", *race(lambda: gt.load(our_path), lambda: joblib.load(their_path))
    yield "File, MB", our_path.stat().st_size / 1e6, their_path.stat().st_size / 1e6
    model_bytes, loading_peak = memory_of(lambda: gt.load(our_path))
    _, saving_peak = memory_of(lambda: ours.save(our_path))
    yield "Memory in saving, against the model's own, MB", (model_bytes + saving_peak) / 1e6, model_bytes / 1e6
    yield "Memory in loading, against the model's own, MB", loading_peak / 1e6, model_bytes / 1e6


def run(options):
    print("| Forest | Figure | glasstree | scikit-learn with joblib | Ratio |\n|---|---|--:|--:|--:|")
    for name, (table, our_kind, their_kind) in FORESTS.items():
        if options.only.lower() not in name.lower():
            continue
        X, y = table()
        ours = our_kind(n_jobs=-1).fit(X, y)
        theirs = their_kind(n_jobs=-1, random_state=0).fit(X, y)
        with tempfile.TemporaryDirectory() as folder:
            for figure, own, other in measure(ours, theirs, folder):
                print(f"| {name} | {figure} | {own:,.2f} | {other:,.2f} | {own / other:.2f} |", flush=True)
