"""What distilling does differently for each task. A teacher's answers are the soft targets of the tree it teaches."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import as_level
from glasstree.language import tr
from glasstree.traverse.routing import sums_by_node
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tree import Tree


@dataclass(frozen=True)
class SoftTargets(ABC):
    """Soft targets are (rows, classes) probabilities, or (rows, 1) numbers. There is always a single target."""

    task: Task

    max_features: ClassVar[str | float]  # of the forest that teaches by default

    @abstractmethod
    def of_real_rows(self, y: Array) -> Array:
        """Encoded targets, in the form of soft targets."""

    @abstractmethod
    def for_teacher(self, y: Array) -> Array:
        """Encoded targets, as the user gave them."""

    @abstractmethod
    def ask(self, teacher: Any, table: Any) -> Array:
        """What a fitted scikit-learn estimator predicts, in its own form."""

    @abstractmethod
    def from_answers(self, teacher: Any, answers: Array) -> Array:
        """The soft targets for what `ask` returned."""

    @abstractmethod
    def for_splitting(self, labelled: Dataset) -> Array:
        """The numbers whose squared error chooses the splits."""

    @abstractmethod
    def node_losses(self, tree: Tree, held: Dataset) -> Array:
        """By node, its loss as a leaf on rows with soft targets."""

    @abstractmethod
    def agreement(self, values: Array, held: Dataset) -> float:
        """How close a tree's values are to the teacher's: the share with the same decision, or R²."""


class _Probabilities(SoftTargets):
    max_features = "sqrt"

    def of_real_rows(self, y: Array) -> Array:
        return np.asarray(y == np.arange(self.task.n_labels))

    def for_teacher(self, y: Array) -> Array:
        return self.task.targets[0].labels[y[:, 0].astype(np.intp)]

    def ask(self, teacher: Any, table: Any) -> Array:
        if hasattr(teacher, "predict_proba"):
            return np.asarray(teacher.predict_proba(table))
        return np.asarray(teacher.predict(table))

    def from_answers(self, teacher: Any, answers: Array) -> Array:
        if answers.ndim != 2:  # they are classes
            answers = answers[:, None] == teacher.classes_
        target = self.task.targets[0]
        codes = [target.code_of(as_level(label), tr("The teacher")) for label in teacher.classes_]
        probabilities = np.zeros((len(answers), len(target.classes)))
        probabilities[:, codes] = answers
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def for_splitting(self, labelled: Dataset) -> Array:
        cost_weights = as_classification(self.task).cost_weights(labelled.weights @ labelled.y)
        # Squaring the probabilities draws the splits toward where the decision changes.
        squares = (labelled.y * cost_weights) ** 2
        sharpened = squares / squares.sum(axis=1, keepdims=True)
        if self.task.n_labels == 2:  # the first class says nothing that the second does not
            sharpened = sharpened[:, 1:]
        return np.ascontiguousarray(sharpened)

    def node_losses(self, tree: Tree, held: Dataset) -> Array:
        weight_by_class = sums_by_node(tree, held.X, held.y, held.weights)
        return as_classification(self.task).errors(weight_by_class, self.task.decide(tree.values))

    def agreement(self, values: Array, held: Dataset) -> float:
        is_same = self.task.decide(values) == self.task.decide(held.y)
        return float(np.average(is_same, axis=0, weights=held.weights)[0])


class _Numbers(SoftTargets):
    max_features = 0.5

    def of_real_rows(self, y: Array) -> Array:
        return y

    def for_teacher(self, y: Array) -> Array:
        return y[:, 0]

    def ask(self, teacher: Any, table: Any) -> Array:
        return np.asarray(teacher.predict(table))

    def from_answers(self, teacher: Any, answers: Array) -> Array:
        return answers.astype(np.float64).reshape(-1, 1)

    def for_splitting(self, labelled: Dataset) -> Array:
        return labelled.y

    def node_losses(self, tree: Tree, held: Dataset) -> Array:
        # Σ w (y − p)² = Σ w y² − 2 p Σ w y + p² Σ w. Measuring from the root's value keeps the digits.
        centre = tree.values[0]
        distances = held.y - centre
        figures = np.column_stack([distances**2, distances, np.ones(len(held))])
        square_sums, distance_sums, weights = sums_by_node(tree, held.X, figures, held.weights).T
        predictions = (tree.values - centre)[:, 0]
        losses = square_sums - 2 * predictions * distance_sums + predictions**2 * weights
        return np.asarray(np.maximum(losses, 0.0))

    def agreement(self, values: Array, held: Dataset) -> float:
        answers = held.y[:, 0]
        if not np.ptp(answers):
            return 1.0
        mean = np.average(answers, axis=0, weights=held.weights)
        total_squares = held.weights @ (answers - mean) ** 2
        residual_squares = held.weights @ (values[:, 0] - answers) ** 2
        return float(1 - residual_squares / total_squares)


class _EventProbabilities(_Probabilities):
    """With an event, only its probability matters, and it is learned as a number is."""

    def for_splitting(self, labelled: Dataset) -> Array:
        return self._of_event(labelled.y)

    def node_losses(self, tree: Tree, held: Dataset) -> Array:
        of_event = replace(tree, values=self._of_event(tree.values))
        squared_errors = _Numbers(self.task).node_losses(of_event, replace(held, y=self._of_event(held.y)))
        # A leaf ties all pairs of its rows. What that costs in AUC is their number times their typical difference.
        shares = tree.nodes["weight"] / tree.total_weight
        lost_auc = shares * np.sqrt(shares * squared_errors)
        # The probabilities and the order count alike.
        return np.asarray(squared_errors / (squared_errors[0] or 1.0) + lost_auc / (lost_auc[0] or 1.0))

    def agreement(self, values: Array, held: Dataset) -> float:
        return _Numbers(self.task).agreement(self._of_event(values), replace(held, y=self._of_event(held.y)))

    def _of_event(self, probabilities: Array) -> Array:
        return np.ascontiguousarray(probabilities[:, self.task.event, None])


_BY_TASK: dict[str, type[SoftTargets]] = {"classification": _Probabilities, "regression": _Numbers}


def soft_targets_for(task: Task) -> SoftTargets:
    if task.event is not None:
        return _EventProbabilities(task)
    return _BY_TASK[task.name](task)
