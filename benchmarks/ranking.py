"""Out-of-fold AUC and Brier skill with an event, and the time that an event takes."""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import r2_score, roc_auc_score

import glasstree as gt

N_FOLDS = 5  # row i is in fold i mod 5
EVENT = "yes"
# Each row's estimator or, for another program, the key of its results in a table's scores.json.
LEARNERS = {
    "CART without an event": gt.CARTClassifier(),
    "CART": gt.CARTClassifier(event=EVENT),
    "*ctree*": "ctree",
    "ID3": gt.ID3Classifier(event=EVENT),
    "C4.5": gt.C45Classifier(event=EVENT),
    "C5.0": gt.C50Classifier(event=EVENT),
    "C5.0, 10 trials": gt.C50Classifier(event=EVENT, trials=10),
    "Oblique, up to 8 leaves": gt.ObliqueClassifier(event=EVENT, max_leaf_nodes=8),
    "Distilled": gt.DistilledClassifier(event=EVENT),
    "Forest": gt.ForestClassifier(event=EVENT, oob_score=False),
    "*scikit-learn's forest*": "forest",
    "*scikit-learn's boosting*": "boosting",
}


def fitted(learner, X, y):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Pruning left a single leaf")  # without an event, that is the result
        return clone(learner).fit(X, y)


def read(path):
    """The last column holds yes or no."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table.iloc[:, :-1], table.iloc[:, -1]


def result(path, learner):
    """The mean of the folds' AUCs, the R² of all the probabilities, and the mean number of leaves."""
    if isinstance(learner, str):
        published = json.loads(path.with_name("scores.json").read_text())[learner]
        return published["auc"], published["brier_skill"], published.get("leaves", np.nan)
    X, y = read(path)
    probabilities = np.empty(len(y))
    aucs = []
    sizes = []
    for fold in range(N_FOLDS):
        held = np.arange(len(y)) % N_FOLDS == fold
        model = fitted(learner, X[~held], y[~held])
        probabilities[held] = model.predict_proba(X[held])[:, model.classes_.tolist().index(EVENT)]
        aucs.append(roc_auc_score(y[held] == EVENT, probabilities[held]))
        sizes.append(sum(tree.get_n_leaves() for tree in getattr(model, "estimators_", [model])))
    return np.mean(aucs), r2_score(y == EVENT, probabilities), np.mean(sizes)


def time_ratio(path, n_rounds):
    """A default CART fit with the event, as a multiple of one without."""
    X, y = read(path)
    seconds = {None: [], EVENT: []}
    for _ in range(n_rounds + 1):  # the first round may compile
        for event, times in seconds.items():
            start = time.perf_counter()
            fitted(gt.CARTClassifier(event=event), X, y)
            times.append(time.perf_counter() - start)
    return min(seconds[EVENT]) / min(seconds[None])


def run(options):
    if options.risk_tables is None:
        print("This part was skipped: --risk-tables does not name a folder of tables.")
        return
    paths = sorted(Path(options.risk_tables).glob("*/data.csv"))
    has_peers = all(path.with_name("scores.json").exists() for path in paths)
    names = " | ".join(path.parent.name for path in paths)
    print(f"| Learner | Mean AUC | Brier skill | Median leaves | {names} |\n|---|{'--:|' * (len(paths) + 3)}")
    for label, learner in LEARNERS.items():
        if options.only.lower() in label.lower() and (has_peers or not isinstance(learner, str)):
            aucs, skills, sizes = np.transpose(Parallel(-1)(delayed(result)(path, learner) for path in paths))
            leaves = "" if np.isnan(sizes).any() else f"{np.median(sizes):,.0f}"
            by_table = " | ".join(f"{auc:.3f}" for auc in aucs)
            print(f"| {label} | **{aucs.mean():.4f}** | {skills.mean():.4f} | {leaves} | {by_table} |", flush=True)
    ratios = ", ".join(f"{path.parent.name} {time_ratio(path, options.rounds):.2f}" for path in paths)
    print(f"\nThe time of a default CART fit with the event, as a multiple of one without: {ratios}.")
