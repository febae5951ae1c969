"""Compiling every kernel, by rehearsing each kind of work on a tiny table."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from glasstree import progress
from glasstree.errors import GlasstreeWarning, InputError
from glasstree.estimators.c50 import C50Classifier
from glasstree.estimators.chaid import CHAIDClassifier
from glasstree.estimators.classic import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from glasstree.estimators.ctree import CTreeClassifier
from glasstree.estimators.distilled import DistilledClassifier
from glasstree.estimators.forest import ForestClassifier
from glasstree.estimators.oblique import ObliqueClassifier
from glasstree.grow.lists import MIN_ROWS_TO_COUNT
from glasstree.kernels.jit import cache_folder
from glasstree.kernels.switch import rehearsal, start_compiling
from glasstree.language import tr, tr_noop
from glasstree.pruning import CostComplexity

_N_ROWS = 60
_MANY_ROWS = 3 * MIN_ROWS_TO_COUNT
_MANY_BINS = 260
_MANY_COLUMNS = 2000


def warm_up() -> str:
    """Compile all the kernels that the cache lacks, and return its folder."""
    folder = cache_folder()
    if folder is None:
        message = tr("No folder for compiled code can be written to. Name one with the variable NUMBA_CACHE_DIR.")
        raise InputError(message)
    jobs = list(_small_jobs())
    with rehearsal(), progress.step(tr_noop("Finding what to compile")), warnings.catch_warnings():
        warnings.simplefilter("ignore", GlasstreeWarning)
        for job in jobs:
            with progress.step(share=1 / len(jobs)):
                job()
    start_compiling()
    return folder


def _small_jobs() -> Iterator[Callable[[], None]]:
    X, numbers = _table()
    for classifier in _classifiers():
        for n_classes in (2, 3):
            classes = np.asarray(pd.qcut(numbers, n_classes, labels=False))
            yield partial(_use, classifier, X, classes)
    for criterion in ("squared_error", "absolute_error", "poisson"):
        regressor = CARTRegressor(criterion=criterion, max_depth=2, pruning=None)
        yield partial(_use, regressor, X, np.exp(numbers))
    yield _use_long_table
    yield partial(_use_sparse_matrix, X[["a", "b"]].fillna(0).to_numpy())


def _use_long_table() -> None:
    """Sorting by counting needs many rows, and so do histograms, whose codes have one byte or two."""
    y = np.arange(_MANY_ROWS) % _MANY_BINS
    for max_bins in (None, 8, _MANY_BINS):
        CARTRegressor(max_depth=1, pruning=None, max_bins=max_bins).fit(y.reshape(-1, 1), y)


def _use_sparse_matrix(values: Any) -> None:
    """It is wide enough to stay sparse. The target is the sum of its first columns, so that the trees split."""
    numbers = values.sum(axis=1)
    X = sparse.hstack([values, sparse.csr_array((_N_ROWS, _MANY_COLUMNS))])
    oblique = ObliqueClassifier(max_depth=1, pruning=None)
    for classifier in (C45Classifier(), CARTClassifier(pruning="pre"), ForestClassifier(n_estimators=1)):
        classifier.fit(X, numbers > 0).predict(X)
    oblique.fit(X, numbers > 0).decision_path(X)
    oblique.predict(X)


def _table() -> tuple[pd.DataFrame, Any]:
    """Columns of numbers, with a missing value, and of categories; and a target that depends on their sum."""
    random = np.random.default_rng(0)
    values = random.normal(size=(_N_ROWS, 2))
    X = pd.DataFrame(values, columns=["a", "b"], copy=True)
    X["category"] = random.choice(list("pqrst"), _N_ROWS)
    X.loc[0, "a"] = np.nan
    return X, values.sum(axis=1)


def _classifiers() -> Iterator[Any]:
    """Between them, these use every variant of every kernel."""
    yield CARTClassifier(pruning=CostComplexity(cv=2), event=1)
    yield CARTClassifier(pruning="reduced_error", missing="surrogate", high_cardinality=3)
    yield CARTClassifier(pruning=None, categorical_split="one_vs_rest")
    yield CARTClassifier(pruning=None, max_bins=8)
    yield ID3Classifier()
    yield C45Classifier()
    yield CTreeClassifier(alpha=1, root_feature="category")
    yield CHAIDClassifier(alpha=1, min_samples_split=2, min_samples_leaf=5, pruning="error_based")
    yield C50Classifier(rules=True)
    yield C50Classifier(trials=2, missing="learned")
    yield ForestClassifier(n_estimators=1)
    yield DistilledClassifier(n_samples=_N_ROWS, max_leaf_nodes=2)
    yield ObliqueClassifier(max_depth=2, pruning="error_based")
    yield ObliqueClassifier(method="oc1", restarts=1, max_depth=1, pruning=None)


def _use(estimator: Any, X: pd.DataFrame, y: Any) -> None:
    estimator.fit(X, y).predict(X)
    estimator.explain(X.head(1))
    if hasattr(estimator, "expected_value_"):
        estimator.shap_values(X.head(1))
