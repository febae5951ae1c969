"""Small tables and prediction, where the cost of a call counts as much as the work."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glasstree as gt
from benchmarks import first_release, tables
from benchmarks.learners import timed

_SECONDS_PER_TURN = 0.2


def fastest(call):
    times = [timed(call)[0]]
    while len(times) < 3 or sum(times[1:]) < _SECONDS_PER_TURN:
        times.append(timed(call)[0])
    return min(times)


def fitting(X, y, ours):
    """The time includes the encoding of text columns, which for scikit-learn is pandas' one-hot encoding."""
    is_regression = y.dtype.kind == "f" or (y.dtype.kind == "i" and isinstance(y, pd.Series))
    if ours:
        model = (gt.CARTRegressor if is_regression else gt.CARTClassifier)(pruning=None)
        return fastest(lambda: model.fit(X, y))
    model = (DecisionTreeRegressor if is_regression else DecisionTreeClassifier)(random_state=0)
    has_text = isinstance(X, pd.DataFrame) and any(dtype.kind not in "if" for dtype in X.dtypes)
    return fastest(lambda: model.fit(pd.get_dummies(X) if has_text else X, y))


def predicting(X, y, n_rows, ours):
    model = gt.CARTClassifier(pruning=None) if ours else DecisionTreeClassifier(random_state=0)
    model.fit(X, y)
    return fastest(partial(model.predict, X[:n_rows]))


def race_all(measure, rounds):
    """The fastest times of glasstree, scikit-learn and the first release, which take turns."""
    times = np.full((rounds, 3), np.nan)
    for turn in times:
        turn[:2] = measure(True), measure(False)
        with suppress(first_release.Absent):
            turn[2] = first_release.call(measure, True)
    return times.min(axis=0)


def show(work, times):
    ours, theirs, first = times
    print(f"| {work} | {ours * 1e3:.3f} | {theirs / ours:.1f} | {first / ours:.2f} |", flush=True)


def run(options):
    rounds = options.rounds
    print("| Work | glasstree, ms | scikit-learn | The first release |\n|---|--:|--:|--:|")
    show("Fit 1,000 × 20", race_all(partial(fitting, *tables.synthetic(1000)), rounds))
    X, y = tables.synthetic()
    frame = pd.DataFrame(X[:1000]).add_prefix("x")
    show("Predict 100,000 rows of S", race_all(partial(predicting, X, y, len(X)), rounds))
    show("Predict one row, an array", race_all(partial(predicting, X[:1000], y[:1000], 1), rounds))
    show("Predict one row, a data frame", race_all(partial(predicting, frame, y[:1000], 1), rounds))
    if "GLASSTREE_REFERENCE" not in os.environ:
        print("\nThe reference tables were skipped: GLASSTREE_REFERENCE does not name their folder.")
        return
    times = []
    for path in sorted(Path(os.environ["GLASSTREE_REFERENCE"]).glob("*/data.csv")):
        table = pd.read_csv(path)
        times.append(race_all(partial(fitting, table.iloc[:, :-1], table.iloc[:, -1]), rounds))
        show(f"Fit {path.parent.name}, {table.shape[0]:,} × {table.shape[1] - 1}", times[-1])
    show(f"Fit all {len(times)} reference tables from data frames", np.sum(times, axis=0))
