"""SHAP values, against the shap package on the same scikit-learn models, with one thread each."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from benchmarks import tables
from benchmarks.learners import race

N_TRAINING_ROWS = 10_000


def cases():
    """The name, the fitted model, and its rows to explain."""
    X, y = tables.synthetic()
    X = X.astype(np.float32).astype(np.float64)  # as shap rounds them
    training = slice(N_TRAINING_ROWS)
    _, ten_classes = tables.synthetic(n_classes=10)
    _, amounts = tables.regression()
    yield "A tree of depth 4", DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y), X
    yield "A full tree", DecisionTreeClassifier(random_state=0).fit(X[training], y[training]), X[:5000]
    yield "100 trees, two classes", RandomForestClassifier(random_state=0).fit(X[training], y[training]), X[:200]
    forest = RandomForestClassifier(20, random_state=0).fit(X[training], ten_classes[training])
    yield "20 trees, ten classes", forest, X[:200]
    yield "20 trees, a number", RandomForestRegressor(20, random_state=0).fit(X[training], amounts[training]), X[:200]


def run(options):
    import shap

    print("| Model | Rows | glasstree, ms | Times as fast as shap | For one row | Largest difference |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, theirs, X in cases():
        if options.only not in name:
            continue
        ours = gt.from_sklearn(theirs).set_params(n_jobs=1)
        explainer = shap.TreeExplainer(theirs)
        difference = np.abs(ours.shap_values(X[:20]) - explainer.shap_values(X[:20])).max()
        seconds, their_seconds = times(ours, explainer, X, options.rounds)
        one_row, their_one_row = times(ours, explainer, X[:1], 10 * options.rounds)
        ratios = f"{their_seconds / seconds:.1f} | {their_one_row / one_row:.1f}"
        print(f"| {name} | {len(X):,} | {1000 * seconds:,.0f} | {ratios} | {difference:.0e} |", flush=True)


def times(ours, explainer, X, rounds):
    return race(lambda: ours.shap_values(X), lambda: explainer.shap_values(X, check_additivity=False), rounds=rounds)
