"""What each node would cost on held-out rows, if it were a leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, Subset, take_if_given
from glasstree.grow.formulas.table import formula_losses
from glasstree.traverse.routing import values_at, visits
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree


class ValidationSet(Protocol):
    """Held-out rows, in memory or on a Dask cluster."""

    def losses(self, tree: Tree, task: Task, cost: str = "error", unit: float = 1.0) -> tuple[Array, Array]:
        """As `held_out_losses` gives them."""

    def weights(self) -> tuple[float, float]:
        """As `total_and_concentration` gives them."""


@dataclass(frozen=True)
class HeldOut:
    """A validation set in memory: a whole dataset, or a subset of one."""

    dataset: Dataset
    subset: Subset | None = None

    def losses(self, tree: Tree, task: Task, cost: str = "error", unit: float = 1.0) -> tuple[Array, Array]:
        if self.subset is None:
            return held_out_losses(tree, task, self.dataset, None, cost, unit)
        return held_out_losses(tree, task, self.dataset.recounted(self.subset), self.subset.rows, cost, unit)

    def weights(self) -> tuple[float, float]:
        if self.subset is None:
            return total_and_concentration(self.dataset.weights, self.dataset.counts)
        dataset = self.dataset.recounted(self.subset)
        rows = self.subset.rows
        return total_and_concentration(dataset.weights[rows], take_if_given(dataset.counts, rows))


def total_and_concentration(weights: Array, counts: Array | None = None) -> tuple[float, float]:
    """The total weight, and the sum of the cases' squared shares of it, which is 1/n for n cases of equal weight."""
    total = float(weights.sum())
    squared_shares = (weights / (total or 1.0)) ** 2
    if counts is not None:
        squared_shares /= counts
    return total, float(squared_shares.sum())


def pooled_weights(parts: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """`total_and_concentration` of several sets of rows together, from that of each."""
    total = sum(weight for weight, _ in parts)
    pooled = sum(concentration * (weight / total) ** 2 for weight, concentration in parts if weight)
    return total, pooled


def held_out_losses(
    tree: Tree, task: Task, dataset: Dataset, rows: Array | None = None, cost: str = "error", unit: float = 1.0
) -> tuple[Array, Array]:
    """By node, the weighted sums of loss and of squared loss, in the given unit. A shared row counts in each by share.

    `cost` names the risk that is being lowered, which decides the loss. Formulas always have their own.
    """
    sums = np.zeros(len(tree))
    squares = np.zeros(len(tree))
    loss_at = task.held_out_loss(tree, cost)
    for batch in visits(tree, dataset.X, rows):
        nodes = batch["node"].astype(np.intp)
        visitors = batch["row"].astype(np.intp)
        actual = dataset.y.take(visitors, axis=0)
        if tree.formulas is None:
            losses = loss_at(nodes, actual) / unit
        else:
            predictions = values_at(tree, dataset.X, nodes, visitors)[:, task.event or 0]
            losses = formula_losses(task, predictions, actual) / unit
        weighted = losses * batch["share"] * dataset.weights.take(visitors)
        sums += np.bincount(nodes, weighted, len(tree))
        squares += np.bincount(nodes, weighted * losses, len(tree))
    return sums, squares
