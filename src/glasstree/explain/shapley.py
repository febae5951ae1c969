"""Exact path-dependent Shapley values, by column. `kernels/shapley.py` has the method."""

from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from glasstree import progress
from glasstree.arrays import Array, read_only
from glasstree.errors import InputError, NotAvailableError
from glasstree.kernels.layout import Routes, as_matrix
from glasstree.kernels.shapley import Path, Quadrature, Steps, add_shapley_values, find_earlier_steps
from glasstree.kernels.switch import is_worth_compiling, start_compiling
from glasstree.language import tr, tr_noop
from glasstree.traverse.routing import routes_of
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

ACTIVITY = tr_noop("Working out SHAP values")
_CACHED_NUMBERS = 1 << 16  # how many a batch of rows may work on, so that they stay in the processor's cache
_MIN_BATCH = 32  # rows; fewer would leave the vector instructions idle
MAX_NUMBERS_IN_WORK = 1 << 26  # for one batch, which for a very deep tree has fewer rows than that
_PLAIN_SECONDS_PER_NODE = 5e-5  # for each row, before the kernel is compiled


class _PreparedTree(NamedTuple):
    """What the kernel needs of a tree, in the order of its arguments."""

    routes: Routes
    steps: Steps
    values: Array
    quadrature: Quadrature


# Preparing takes as long as explaining a row, and a service explains one row at a time.
_PREPARED: WeakKeyDictionary[Model, list[_PreparedTree]] = WeakKeyDictionary()


def check_has_shapley_values(model: Model) -> None:
    """They need a weighted sum of constant leaves, with one column for each test."""
    if model.is_rule_set:
        message = tr(
            "A rule set has no SHAP values, since its rules vote and do not add up. explain gives the rules that a "
            "row meets."
        )
    elif model.has_formulas:
        message = tr(
            "A model tree has no SHAP values, since its leaves are formulas. explain gives what each term adds."
        )
    elif any(tree.has_linear_tests for tree in model.trees):
        message = tr(
            "An oblique tree has no SHAP values, since its splits combine columns. explain gives each column's "
            "contribution."
        )
    elif _has_amounts_by_hand(model) and model.tree.shares_rows:
        message = tr(
            "This tree has no SHAP values, since it shares rows among leaves, and an amount that was set by hand then "
            "replaces their sum. explain gives the reason for each row."
        )
    else:
        return
    raise NotAvailableError(message)


def expected_values(model: Model) -> Array:
    """The probabilities or numbers of a row of which nothing is known."""
    check_has_shapley_values(model)
    by_tree = []
    for tree in model.trees:
        reach = _covers(tree)
        for level in tree.levels_below_root:
            reach[level] *= reach[tree.parents[level]]
        by_tree.append(reach[tree.is_leaf] @ _leaf_values(model, tree)[tree.is_leaf])
    return np.asarray(model.tree_shares @ by_tree)


def shapley_values(model: Model, X: Array, n_threads: int = 1) -> Array:
    """(rows, columns, values). With `expected_values`, a row's add up to its probabilities or numbers."""
    check_has_shapley_values(model)
    n_nodes = sum(len(tree) for tree in model.trees)
    if is_worth_compiling(len(X) * n_nodes * _PLAIN_SECONDS_PER_NODE):
        start_compiling()
    if model not in _PREPARED:
        tree_shares = model.tree_shares.tolist()
        _PREPARED[model] = [_prepare(model, tree, share) for tree, share in zip(model.trees, tree_shares, strict=True)]

    explainer = _Explainer(_PREPARED[model], X)
    with Workers(n_threads) as workers, progress.step(ACTIVITY):
        workers.map(explainer.explain_batch, explainer.batch_starts)
    return explainer.result


class _Explainer:
    """Fills in the result, a batch of rows at a time. Batches share nothing, so threads can take them in any order."""

    def __init__(self, trees: list[_PreparedTree], X: Array) -> None:
        self._trees = trees
        self._matrix = as_matrix(X)
        self._n_depths = 1 + max(int(tree.steps.depths[-1]) for tree in trees)
        self._n_points = max(len(tree.quadrature.points) for tree in trees)
        n_rows, n_columns = X.shape
        n_values = trees[0].values.shape[1]
        numbers_per_row = self._n_depths * self._n_points * (n_values + 2) + n_columns * n_values
        self._batch_size = _batch_size(numbers_per_row)
        self.batch_starts = range(0, n_rows, self._batch_size)
        self.result = np.empty((n_rows, n_columns, n_values))

    def explain_batch(self, first_row: int) -> None:
        batch = self.result[first_row : first_row + self._batch_size]
        n_rows, n_columns, n_values = batch.shape
        path = self._new_path(n_rows, n_values)
        totals = np.zeros((n_columns, n_values, n_rows))
        with progress.step(share=n_rows / len(self.result)):
            for tree in self._trees:
                add_shapley_values(*tree, self._matrix, first_row, path, totals)
        batch[:] = totals.transpose(2, 0, 1)

    def _new_path(self, n_rows: int, n_values: int) -> Path:
        n_depths = self._n_depths
        n_points = self._n_points
        return Path(
            branches=np.empty((n_depths, n_rows), np.int64),
            followed=np.ones((n_depths, n_rows)),
            cover=np.ones(n_depths),
            inverse=np.ones((n_depths, n_points, n_rows)),
            reach=np.ones((n_depths, n_points, n_rows)),
            sums=np.empty((n_depths, n_values, n_points, n_rows)),
            gains=np.empty(n_rows),
        )


def _batch_size(numbers_per_row: int) -> int:
    if numbers_per_row > MAX_NUMBERS_IN_WORK:
        message = tr(
            "The tree is too deep for SHAP values: one row would need more than {limit:,} numbers in memory. Fit it "
            "with a max_depth, or prune it.",
            limit=MAX_NUMBERS_IN_WORK,
        )
        raise InputError(message)
    fastest = max(_MIN_BATCH, _CACHED_NUMBERS // numbers_per_row)
    return min(fastest, MAX_NUMBERS_IN_WORK // numbers_per_row)


def _prepare(model: Model, tree: Tree, tree_share: float) -> _PreparedTree:
    steps = Steps(tree.parents, tree.depths, _covers(tree), earlier_depths=np.zeros(len(tree), np.intp))
    n_columns = np.zeros(len(tree), np.intp)
    find_earlier_steps(tree.nodes, steps, n_columns)
    # With n columns on a path the integrand has the degree n − 1, and k points are exact up to the degree 2k − 1.
    n_points = max(1, (int(n_columns.max()) + 1) // 2)
    points, weights = _gauss_legendre(n_points)
    return _PreparedTree(routes_of(tree), steps, _leaf_values(model, tree), Quadrature(points, tree_share * weights))


@cache
def _gauss_legendre(n_points: int) -> Quadrature:
    """For the interval from 0 to 1."""
    from scipy.special import roots_legendre

    points, weights = roots_legendre(n_points)
    return Quadrature((points + 1) / 2, weights / 2)


def _covers(tree: Tree) -> Array:
    """Each node's share of its siblings' training weight. The children of a node without rows share alike."""
    weights = tree.nodes["weight"]
    parents = tree.parents[1:]
    totals = tree.sum_children(weights)[parents]
    equal_shares = 1 / tree.nodes["n_children"][parents]
    below_root = np.divide(weights[1:], totals, out=equal_shares, where=totals > 0)
    return np.append(1.0, below_root)


def _has_amounts_by_hand(model: Model) -> bool:
    return bool(model.overrides) and not model.task.has_probabilities


def _leaf_values(model: Model, tree: Tree) -> Array:
    """An amount that was set by hand is what its leaf predicts. A class that was leaves the probabilities alone."""
    return read_only(model.decisions) if _has_amounts_by_hand(model) else tree.values
