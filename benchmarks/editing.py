"""The time of one edit by hand, beside that of growing a tree of depth 3."""

import time
import warnings

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification

import glasstree as gt

N_ROWS = 100_000
N_VALIDATION_ROWS = 25_000
SMALL = {"max_depth": 3, "pruning": None}
# Each estimator, whether its target is an amount, and the share of the values that are missing.
LEARNERS = {
    "CART": (gt.CARTClassifier(**SMALL), False, 0.0),
    "CART, an event": (gt.CARTClassifier(event=1, **SMALL), False, 0.0),
    "CART, an amount": (gt.CARTRegressor(**SMALL), True, 0.0),
    "C4.5, 10% missing": (gt.C45Classifier(**SMALL), False, 0.1),
}
# Each is timed on the fitted tree of depth 3, and then undone.
EDITS = {
    "List the rivals of the root": lambda draft: draft.candidates(0),
    "List the rivals of a leaf": lambda draft: draft.candidates(draft.leaves[0]),
    "Give the root its best split": lambda draft: draft.split(0),
    "Move the root's cut": lambda draft: draft.split(0, at=0.5),
    "Split a leaf at three cuts": lambda draft: draft.split(draft.leaves[0], 3, at=[-1, 0, 1]),
    "Grow a leaf by one level": lambda draft: draft.grow(draft.leaves[0], max_depth=1),
    "Grow every leaf by one level": lambda draft: draft.grow(0, max_depth=4),
    "Prune": lambda draft: draft.prune(1),
    "Round, moving no row": lambda draft: draft.round_thresholds(),
    "Round within a loss": lambda draft: draft.round_thresholds(max_loss=0.002),
    "Name a leaf, and take the model with its scores": lambda draft: (draft.name(draft.leaves[0], "A"), draft.model),
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratios(estimator, is_amount, missing_share, n_rounds):
    """The seconds of the fit, and by edit its time divided by that. Fits and edits take turns."""
    X, y = make_classification(N_ROWS + N_VALIDATION_ROWS, 20, n_informative=10, flip_y=0.05, random_state=0)
    if is_amount:
        y = y + X[:, 0] * X[:, 1]
    X[np.random.default_rng(0).random(X.shape) < missing_share] = np.nan
    X, X_val, y, y_val = X[:N_ROWS], X[N_ROWS:], y[:N_ROWS], y[N_ROWS:]
    draft = clone(estimator).fit(X, y).edit(X, y, X_val=X_val, y_val=y_val)
    n_first_edits = len(draft.edits)
    fits = []
    times = {name: [] for name in EDITS}
    for _ in range(n_rounds):
        fits.append(seconds(lambda: clone(estimator).fit(X, y)))
        for name, edit in EDITS.items():
            times[name].append(seconds(lambda edit=edit: edit(draft)))
            if len(draft.edits) > n_first_edits:
                draft.undo()
    return min(fits), {name: min(own) / min(fits) for name, own in times.items()}


def run(options):
    learners = {name: learner for name, learner in LEARNERS.items() if options.only in name}
    with warnings.catch_warnings(action="ignore", category=gt.GlasstreeWarning):
        fits, by_learner = zip(*(ratios(*learner, options.rounds) for learner in learners.values()), strict=True)
    print("| Time ÷ that of the fit | " + " | ".join(learners) + " |")
    print("|---|" + "---:|" * len(learners))
    print("| *The fit itself, in seconds* | " + " | ".join(f"{fit:.3f}" for fit in fits) + " |")
    for name in EDITS:
        print(f"| {name} | " + " | ".join(f"{own[name]:.2f}" for own in by_learner) + " |")
