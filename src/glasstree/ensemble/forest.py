"""Breiman's random forest, and what its out-of-bag rows tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.checks import amount, one_of, whole_number
from glasstree.data.dataset import Dataset, Subset
from glasstree.data.weights import without_class_weights
from glasstree.ensemble.trainer import Trainer, seed_of
from glasstree.errors import InputError
from glasstree.grow.params import ColumnSampling
from glasstree.language import tr, tr_noop
from glasstree.traverse.routing import could_be_grown_on, find_ends, predict_values
from glasstree.tree.combiners import Mean
from glasstree.tree.history import Bagging, History
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext
from glasstree.validation.resampler import Bootstrap, Resampler
from glasstree.workers import Workers

_MAX_FEATURES_RULES = {"sqrt": math.sqrt, "log2": math.log2}
_SHARE_OF_OUT_OF_BAG = 0.1  # of the time of a fit
_OTHER_ROWS = tr_noop(
    "oob_importances needs the rows that the forest was fitted with, in the same order and with the same groups and "
    "counts, and these are others."
)


@dataclass(frozen=True, kw_only=True)
class Forest(Trainer):
    n_trees: int
    max_features: Any
    out_of_bag: bool

    def __post_init__(self) -> None:
        _columns_per_node(self.max_features, 1)  # this checks it before any work is done

    @property
    def makes_one_tree(self) -> bool:
        return False

    @property
    def holds_rows_out(self) -> bool:
        return self.out_of_bag or super().holds_rows_out

    def fit(self, context: FitContext) -> Model:
        dataset = context.dataset
        params = context.params
        bagging = Bagging(seed_of(context.random_state), len(dataset))
        n_ordinary = len(params.schema.columns) - len(params.high_cardinality)
        n_drawn = _columns_per_node(self.max_features, n_ordinary)
        draws_all = self.max_features is None or n_drawn >= len(params.schema.columns)
        context.keep_sorted()

        @progress.step(tr_noop("Growing the forest"), share=(1 - _SHARE_OF_OUT_OF_BAG * self.out_of_bag) / self.n_trees)
        def grow(index: int) -> Tree:
            bootstrap, seed = _bootstrap(dataset, bagging, index)
            draw = None if draws_all else ColumnSampling(n_drawn, seed)
            tree_params = replace(params, in_forest=True, draw=draw)
            tree_context = replace(context.on_one_thread(), dataset=bootstrap.dataset, params=tree_params)
            drawn = Subset.of(bootstrap.in_bag > 0)
            if self.pruning is None and not self.merge_leaves:
                return tree_context.grow(drawn)
            in_bag_context = replace(tree_context.on_subset(drawn), random_state=seed % 2**32)
            return self.fit_tree(in_bag_context).tree

        trees = tuple(context.workers.map(grow, range(self.n_trees)))
        forest = Model(params.schema, params.task, trees, Mean.of(len(trees)), missing=params.missing)
        # Rows in time order have no such score, since every tree has seen rows later than those outside its bag.
        if self.out_of_bag and dataset.times is None:
            values = _out_of_bag_values(trees, bagging, dataset, context.workers)
            row_weights = without_class_weights(dataset.weights, dataset.y, self.class_factors)
            score = _score(forest, values, dataset.y, row_weights)
            bagging = replace(bagging, values=values, score=score)
        return replace(forest, history=History(bagging=bagging))


def _columns_per_node(max_features: Any, n_columns: int) -> int:
    """How many columns each node draws at random to choose among."""
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        rule = _MAX_FEATURES_RULES[one_of("max_features", max_features, _MAX_FEATURES_RULES)]
        return max(1, int(rule(max(n_columns, 1))))
    if isinstance(max_features, Integral):
        return whole_number("max_features", max_features, 1)
    share = amount(tr("max_features, as a share,"), max_features, most=1)
    return max(1, int(share * n_columns))


@progress.step(tr_noop("Shuffling columns"))
def permutation_losses(forest: Model, dataset: Dataset, workers: Workers) -> Array:
    """(trees, columns): how much a tree's mean loss on its out-of-bag rows rises when a column is shuffled."""
    bagging = forest.history.bagging
    task = forest.task
    assert bagging is not None
    if len(dataset) != bagging.n_rows:
        raise InputError(tr(_OTHER_ROWS))

    @progress.step(share=1 / len(forest.trees))
    def rises_of_tree(index: int) -> Array:
        tree = forest.trees[index]
        bootstrap, seed = _bootstrap(dataset, bagging, index)
        if not could_be_grown_on(tree, dataset.X, bootstrap.in_bag):
            raise InputError(tr(_OTHER_ROWS))
        held = dataset.select(dataset.subset_with(bootstrap.out_of_bag))
        rises = np.zeros(dataset.X.shape[1])
        if not len(held):
            return rises * np.nan

        def loss() -> float:
            decisions = task.decide(predict_values(tree, held.X, find_ends(tree, held.X)))
            return float(np.average(task.row_loss(decisions, held.y), weights=held.weights))

        before = loss()
        random = np.random.default_rng(seed)
        used_columns = np.union1d(tree.nodes["column"][~tree.is_leaf], tree.surrogates["column"])
        for column in used_columns.tolist():
            values = held.X[:, column].copy()
            held.X[:, column] = _shuffled(values, held.counts, random)
            rises[column] = loss() - before
            held.X[:, column] = values
        return rises

    return np.array(workers.map(rises_of_tree, range(len(forest.trees))))


def has_bootstrap_of(forest: Model, dataset: Dataset) -> bool:
    """Whether the first tree could have grown on its bootstrap sample of these rows, in this order."""
    assert forest.history.bagging is not None
    bootstrap, _ = _bootstrap(dataset, forest.history.bagging, 0)
    return could_be_grown_on(forest.trees[0], dataset.X, bootstrap.in_bag)


def _shuffled(values: Array, counts: Array | None, random: np.random.Generator) -> Array:
    """In a table of counts, a row gets the value of a case that is drawn at random."""
    if counts is None:
        return random.permutation(values)
    return random.choice(values, len(values), p=counts / counts.sum())


def _bootstrap(dataset: Dataset, bagging: Bagging, index: int) -> tuple[Bootstrap, int]:
    """A tree's bootstrap sample, and a seed for that tree's other random draws."""
    random = np.random.default_rng([bagging.seed, index])
    bootstrap = Resampler.bootstrap(dataset, random)
    return bootstrap, int(random.integers(2**62))


def _out_of_bag_values(trees: tuple[Tree, ...], bagging: Bagging, dataset: Dataset, workers: Workers) -> Array:
    """Each row's mean values by the trees that did not see it. They are NaN for a row that is in every bag."""

    @progress.step(share=_SHARE_OF_OUT_OF_BAG / len(trees))
    def predict(index: int) -> tuple[Array, Array, Array]:
        bootstrap, _ = _bootstrap(dataset, bagging, index)
        rows = np.flatnonzero(bootstrap.out_of_bag)
        X = dataset.X[rows]
        values = predict_values(trees[index], X, find_ends(trees[index], X))
        return rows, bootstrap.out_of_bag[rows, None], values

    def in_order() -> Iterator[tuple[Array, Array, Array]]:  # so that the sums do not depend on the threads
        for first in range(0, len(trees), workers.count):
            yield from workers.map(predict, range(first, min(first + workers.count, len(trees))))

    sums = np.zeros((len(dataset), trees[0].values.shape[1]))
    n_votes = np.zeros((len(dataset), 1))
    for rows, cases, values in in_order():
        sums[rows] += cases * values
        n_votes[rows] += cases
    return np.asarray(sums / np.where(n_votes > 0, n_votes, np.nan))


def _score(forest: Model, values: Array, targets: Array, row_weights: Array) -> float | None:
    """Accuracy or R², averaged over targets."""
    rows = np.flatnonzero(~np.isnan(values[:, 0]))
    if not len(rows):
        return None
    decisions = forest.task.decide(values[rows])
    return forest.task.plain_score(decisions, targets[rows], row_weights[rows])
