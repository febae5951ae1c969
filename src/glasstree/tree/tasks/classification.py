"""Predicting classes, at equal costs or at those of a cost matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.base import ClassificationCriterion
from glasstree.criteria.entropy import Entropy
from glasstree.criteria.gini import Gini
from glasstree.data.frames import Values
from glasstree.data.schema import Level, Target
from glasstree.data.targets import check_target_count, encode_classes, learn_classes
from glasstree.tree.layout import TIE
from glasstree.tree.tasks.base import LossAtNodes, NodeStats, RowsByNode, Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.tree import Tree, class_shares

_IMPURITY_RISKS = {"gini": Gini(), "entropy": Entropy()}
_WORST_BRIER_SCORE = 2.0  # for a held-out row of a class that training lacked


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """A node keeps its weight by class, and decides for the class of least expected cost."""

    criterion: ClassificationCriterion
    # Classes whose probabilities are this close are tied. It is 0 in a model that was converted from scikit-learn.
    tie: float = field(default=TIE, kw_only=True)

    name = "classification"
    risks = ("error", "impurity", *_IMPURITY_RISKS)
    stratifies = True
    has_probabilities = True

    @classmethod
    def learn_targets(cls, columns: dict[str, Values], kept: Array | None) -> tuple[tuple[Target, ...], Array]:
        targets = []
        encoded = []
        for name, column in columns.items():
            target, codes = learn_classes(column if kept is None else column[kept], name)
            targets.append(target)
            encoded.append(codes)
        return tuple(targets), np.column_stack(encoded)

    def encode(self, columns: dict[str, Values], is_part: bool = False) -> Array:
        check_target_count(columns, self.targets)
        pairs = zip(columns.values(), self.targets, strict=True)
        return np.column_stack([encode_classes(values, target, is_part) for values, target in pairs])

    def decode(self, decisions: Array) -> list[Any]:
        pairs = zip(self.targets, decisions.tolist(), strict=True)
        return [target.classes[code] for target, code in pairs]

    def encode_decision(self, decision: Level) -> float | None:
        classes = self.targets[0].classes
        return classes.index(decision) if len(self.targets) == 1 and decision in classes else None

    def node_stats(self, y: Array, weights: Array, rows_by_node: RowsByNode) -> NodeStats:
        indicators = []
        for codes, target in zip(y.T, self.targets, strict=True):
            indicators.append(codes[:, None] == np.arange(len(target.classes)))
        counts = rows_by_node.sums(np.hstack(indicators))
        totals = self.by_target(counts)[0].sum(axis=1, keepdims=True)
        shares = counts / np.where(totals > 0, totals, np.nan)
        return NodeStats(counts, shares, self.weighted_impurities(counts))

    def with_counts(self, tree: Tree, counts: Array) -> Tree:
        """The tree with this weight by class in its nodes, and the losses and probabilities that follow from it.

        The nodes must already have their total weights.
        """
        nodes = tree.nodes.copy()
        nodes["loss"] = self.weighted_impurities(counts)
        return replace(tree, nodes=nodes, counts=counts, values=class_shares(nodes, counts))

    def decide(self, values: Array) -> Array:
        decisions = np.empty((len(values), len(self.targets)), dtype=np.intp)
        for position, probabilities in enumerate(self.by_target(values)):
            utilities = probabilities if self.costs is None else probabilities @ self.utilities
            priority = np.array(self.priorities[position])
            by_priority = utilities[:, priority]
            is_best = by_priority >= by_priority.max(axis=1, keepdims=True) - self.tie
            decisions[:, position] = priority[is_best.argmax(axis=1)]
        return decisions

    def impurity(self, tree: Tree, node: int) -> float:
        """The impurity of a node's training weight. Costs do not change it."""
        if self.costs is None or not tree.nodes["weight"][node]:
            return super().impurity(tree, node)
        # With costs, the node's `loss` is that of the classes as they were weighted in growing.
        return float(self.criterion.impurity(tree.counts[node]))

    def impurity_in_growing(self, tree: Tree, node: int) -> float:
        """A node's impurity once each class is multiplied by its cost weight."""
        cost_weights = self.cost_weights(tree.counts[0])
        return float(self.criterion.impurity(tree.counts[node] * cost_weights))

    def weighted_impurities(self, counts: Array, criterion: ClassificationCriterion | None = None) -> Array:
        """By node of a tree, weight × impurity, with the classes weighted as in growing."""
        criterion = criterion or self.criterion
        weighted_counts = counts * self.cost_weights(counts[0])
        by_target = [part.sum(axis=1) * criterion.impurity(part) for part in self.by_target(weighted_counts)]
        return np.asarray(np.mean(by_target, axis=0))

    def with_usual_criterion(self) -> "Classification":
        return replace(self, criterion=Gini(), costs=None)

    # Costs.

    @property
    def utilities(self) -> Array:
        """[actual, predicted]: the costs negated, so that the largest wins, and scaled to suit `TIE`."""
        assert self.costs is not None
        return np.asarray(-self.costs / self.costs.max())

    def cost_weights(self, class_totals: Array) -> Array:
        """By class, the sum of the costs of its mistakes, scaled so as to leave the sum of `class_totals` as it is.

        Growing multiplies weights by these (Breiman's altered priors), which is how costs steer it. If missing one of
        10 bad rows costs 9, and rejecting one of 90 good rows costs 1, the cost weights are 5 and 5/9.
        """
        if self.costs is None:
            return np.ones(len(class_totals))
        cost_of_class = self.costs.sum(axis=1)
        scale = class_totals.sum() / (class_totals @ cost_of_class)
        return np.asarray(cost_of_class * scale)

    def costs_in_cases(self, class_totals: Array) -> Array | None:
        """The costs, rescaled so that the mean cost of a class's mistakes equals its cost weight.

        On this scale, the errors of a node never outnumber its cases.
        """
        if self.costs is None:
            return None
        cost_weights = self.cost_weights(class_totals)
        n_other_classes = max(len(self.costs) - 1, 1)
        scale = cost_weights[0] / self.costs[0].sum() * n_other_classes
        return np.asarray(self.costs * scale)

    # The losses.

    def errors(self, counts: Array, decisions: Array) -> Array:
        """By node, the cost of its decision on the weight in `counts`, averaged over the targets."""
        if self.costs is not None:
            cost_by_class = self.costs.T[decisions[:, 0]]
            return np.asarray((counts * cost_by_class).sum(axis=1))
        wrong = counts.copy()
        np.put_along_axis(wrong, decisions + self.class_bounds[:-1], 0.0, axis=1)
        return np.asarray(wrong.sum(axis=1) / len(self.targets))

    def cases_and_errors(self, tree: Tree) -> tuple[Array, Array]:
        """By node, its size and its errors as a leaf, with weights of mean 1, for statistics that need counts."""
        rows_per_weight = tree.nodes["rows"][0] / tree.total_weight
        counts = tree.counts * rows_per_weight
        cases = counts @ self.cost_weights(counts[0])
        in_cases = replace(self, costs=self.costs_in_cases(counts[0]))
        return cases, in_cases.errors(counts, self.decide(tree.values))

    def risk(self, tree: Tree, cost: str) -> Array:
        if cost == "impurity":
            return np.asarray(tree.nodes["loss"])
        if cost == "error":
            return self.errors(tree.counts, self.decide(tree.values))
        return self.weighted_impurities(tree.counts, _IMPURITY_RISKS[cost])

    def row_loss(self, decisions: Array, actual: Array) -> Array:
        if self.costs is None:
            return np.asarray((decisions != actual).mean(axis=1))
        # The code of a class that training lacked is -1, which finds the added row.
        with_unknown_class = np.vstack([self.costs, np.ones(len(self.costs))])
        return with_unknown_class[actual[:, 0].astype(np.intp), decisions[:, 0]]

    def held_out_loss(self, tree: Tree, cost: str) -> LossAtNodes:
        """Under any impurity it is the Brier score, which is to held-out rows what Gini is to training rows."""
        if cost == "error":
            return super().held_out_loss(tree, cost)
        scores = self._brier_scores(tree)

        def loss_at(nodes: Array, actual: Array) -> Array:
            classes = actual.astype(np.intp) + self.class_bounds[:-1]
            by_target = np.where(actual < 0, _WORST_BRIER_SCORE, scores[nodes[:, None], classes])
            return np.asarray(by_target.mean(axis=1))

        return loss_at

    def _brier_scores(self, tree: Tree) -> Array:
        """(nodes, classes): the score of a row of each class, with the classes weighted as in growing."""
        cost_weights = self.cost_weights(tree.counts[0])
        scores = []
        for part in self.by_target(tree.values * cost_weights):
            shares = part / part.sum(axis=1, keepdims=True)
            sum_of_squares = (shares**2).sum(axis=1, keepdims=True)
            scores.append(1 - 2 * shares + sum_of_squares)
        return np.asarray(np.hstack(scores) * cost_weights)

    def metrics(self, decisions: Array, actual: Array, shares: Array, mean_loss: float, error: float) -> Score:
        classes = self.targets[0].classes
        is_known = actual[:, 0] >= 0
        share_by_class = np.bincount(actual[is_known, 0].astype(np.intp), shares[is_known], len(classes))
        best_code = int(self.decide(share_by_class[None])[0, 0])
        baseline = self._loss_of_constant(best_code, actual, shares)
        if self.costs is None:
            return Score("accuracy", 1 - mean_loss, error, 1 - baseline, classes[best_code])
        return Score("cost", mean_loss, error, baseline, classes[best_code])

    def plain_score(self, decisions: Array, actual: Array, weights: Array) -> float:
        accuracies = np.average(decisions == actual, axis=0, weights=weights)
        return float(accuracies.mean())


def as_classification(task: Task) -> Classification:
    """Narrow the type, in code that only a classifier reaches, such as C4.5's pruning and rule sets."""
    assert isinstance(task, Classification)
    return task


def tie_of(task: Task) -> float:
    """The task's `tie`, for code that serves every task."""
    return task.tie if isinstance(task, Classification) else TIE


def has_rounded_votes(trees: Sequence[Tree]) -> bool:
    """Whether a sum of the probabilities of these trees can be rounded, and so depend on the order of adding."""
    return len(trees) > 1 and any((tree.values[tree.is_leaf] % 1).any() for tree in trees)


def needs_sums_in_order(task: Task, trees: Sequence[Tree]) -> bool:
    """Whether the last digit of a sum can decide the class. An export must then add up the trees as `predict` does."""
    return not tie_of(task) and has_rounded_votes(trees)
