"""Ranking rows by the chance of one class, the event, against all the others."""

from dataclasses import dataclass, field

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.base import ClassificationCriterion
from glasstree.data.schema import Target
from glasstree.tree.tasks.base import LossAtNodes
from glasstree.tree.tasks.classification import Classification
from glasstree.tree.tree import Tree

_LEAST_PROBABILITY = 1e-12  # so that a tree grown on rows without the event has a finite loss on rows with it


@dataclass(frozen=True, eq=False)
class Ranking(Classification):
    """A node keeps its weight by class, and decides by costs, as in classification.

    But splits and pruning look only at the probability of the event, so costs do not change the tree. A node's error is
    the log loss of that probability. Unlike the Brier score, it cares whether a rate is 0.5% or 2%, as a ranking does.
    """

    event_code: int = field(kw_only=True)

    @property
    def event(self) -> int:
        return self.event_code

    # Growing.

    def for_growing(self) -> Classification:
        """Two classes keep their codes. More become the rest and the event, in that order."""
        if self.n_labels == 2:
            return Classification(self.targets, self.criterion, self.priorities)
        rest_and_event = Target(self.targets[0].name, classes=(False, True))
        return Classification((rest_and_event,), self.criterion, priorities=((0, 1),))

    def targets_for_growing(self, y: Array) -> Array:
        if self.n_labels == 2:
            return y
        return np.asarray(y == self.event, dtype=y.dtype)

    def with_usual_criterion(self) -> Classification:
        return Classification(self.targets, self.criterion, self.priorities).with_usual_criterion()

    def rest_and_event(self, by_class: Array) -> Array:
        """(nodes, 2): the sum over the other classes, and the event's own amount."""
        rest = np.delete(by_class, self.event, axis=1).sum(axis=1)
        return np.column_stack([rest, by_class[:, self.event]])

    def impurity(self, tree: Tree, node: int) -> float:
        if not tree.nodes["weight"][node]:
            return 0.0
        return float(self.criterion.impurity(self.rest_and_event(tree.counts[[node]])[0]))

    def weighted_impurities(self, counts: Array, criterion: ClassificationCriterion | None = None) -> Array:
        return self.for_growing().weighted_impurities(self.rest_and_event(counts), criterion)

    # The losses.

    def risk(self, tree: Tree, cost: str) -> Array:
        if cost != "error":
            return super().risk(tree, cost)
        return np.asarray((self.rest_and_event(tree.counts) * self._log_losses(tree)).sum(axis=1))

    def held_out_loss(self, tree: Tree, cost: str) -> LossAtNodes:
        """Under any impurity it is the Brier score, on the scale of Gini."""
        if cost == "error":
            losses = self._log_losses(tree)
        else:
            losses = 2 * (1 - self.rest_and_event(tree.values)) ** 2

        def loss_at(nodes: Array, actual: Array) -> Array:
            has_event = (actual[:, 0] == self.event).astype(np.intp)
            return np.asarray(losses[nodes, has_event])

        return loss_at

    def _log_losses(self, tree: Tree) -> Array:
        """(nodes, 2): the loss of a row without the event, and of one with it."""
        probabilities = np.clip(self.rest_and_event(tree.values), _LEAST_PROBABILITY, 1.0)
        return np.asarray(-np.log(probabilities))
