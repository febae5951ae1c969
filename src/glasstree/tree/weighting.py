"""How the training rows were weighted, and what a tree's figures tell of its rows in spite of that."""

from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree


@dataclass(frozen=True)
class Weighting:
    """How the rows were weighted. It decides what a model's figures are called. No prediction depends on it."""

    by_row: bool = False  # the sample weights were not all the same
    by_class: bool = False  # class_weight or priors was set
    weight_column: str | None = None  # as the command line was given it
    count_column: str | None = None
    # What each class multiplied its rows' weights by. It is kept only beside sample weights, which hide it.
    class_factors: tuple[float, ...] | None = None

    @property
    def is_used(self) -> bool:
        return self.by_row or self.by_class


UNWEIGHTED = Weighting()


def unweighted_counts(counts: Array, factors: Array) -> Array:
    """The rows by class, if each weighed just the factor of its class. Whole numbers come back exactly."""
    rows = counts / np.where(factors > 0, factors, np.inf)
    whole = np.rint(rows)
    return np.where(np.isclose(rows, whole, rtol=1e-9, atol=0), whole, rows)


def effective_size(weights: Array, squares: Array) -> Array:
    """Kish's (Σ w)² / Σ w², from those two sums. Cases that weigh 1, 1 and 4 are as precise as 2 of equal weight."""
    return np.asarray(weights**2 / np.where(squares > 0, squares, np.inf))


def effective_rows_of_classes(counts: Array, row_counts: Array) -> Array:
    """By node, the effective rows if the rows of each class weigh the same there. Both arrays are (nodes, classes)."""
    scaled = counts / counts.max()  # so that the squares neither overflow nor vanish
    squares = scaled**2 / np.where(row_counts > 0, row_counts, np.inf)
    return effective_size(scaled.sum(axis=1), squares.sum(axis=1))


def weighs_only_classes(counts: Array, row_counts: Array) -> bool:
    """Whether one factor for each class turns every node's rows into its weight. NaN among the rows makes it false."""
    factors = counts[0] / np.where(row_counts[0] > 0, row_counts[0], np.inf)
    return np.allclose(row_counts * factors, counts, rtol=1e-6, atol=1e-9 * counts[0].sum())


def rows_of_pure_leaves(tree: Tree, task: Task) -> Array:
    """The rows by class, as far as the weight by class tells them.

    A leaf of one class has all its rows in it, whatever they weigh. Other leaves, and nodes above them, get NaN.
    """
    by_target = []
    for counts in task.by_target(tree.counts):
        is_pure = np.count_nonzero(counts, axis=1, keepdims=True) <= 1
        rows_if_pure = np.where(counts > 0, tree.nodes["rows"][:, None], 0.0)
        by_target.append(np.where(is_pure, rows_if_pure, np.nan))
    row_counts = np.where(tree.is_leaf[:, None], np.hstack(by_target), 0.0)
    level_starts = np.flatnonzero(np.diff(tree.depths)) + 1
    _root, *lower_levels = np.split(np.arange(len(tree)), level_starts)
    for level in reversed(lower_levels):
        np.add.at(row_counts, tree.parents[level], row_counts[level])
    return row_counts
