"""What each branch of a candidate split holds, which is what the split's arithmetic starts from."""

from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.candidate_tests import CandidateTest
from glasstree.tree.conditions import Condition
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tasks.regression import as_regression

MAX_LISTED_ROWS = 30


@dataclass(frozen=True)
class RowSet:
    """Some of a node's rows. The weights are those of growing."""

    n_rows: int
    weight: float
    # Of the first MAX_LISTED_ROWS only: their positions in the dataset, their targets and their weights.
    rows: Array
    y: Array
    weights: Array
    impurity: float
    class_weights: Array  # by class; empty for numbers
    prediction: float  # the best constant; NaN for classes


@dataclass(frozen=True)
class Branch:
    condition: Condition
    takes_missing: bool  # whether the rows with a missing value are in it too
    row_set: RowSet


@dataclass(frozen=True)
class Partition:
    """How one split divides a node's rows."""

    branches: list[Branch]  # those that have rows
    known: RowSet  # the rows of all the branches
    left_out: RowSet | None  # those that the score leaves out, since their value is missing
    impurity_decrease: float  # as the grower found it, per unit of the node's weight


class Partitioner:
    """Divides the rows of one node, which have these targets and weights. The task is the one of growing."""

    def __init__(self, task: Task, rows: Array, y: Array, weights: Array) -> None:
        self._task = task
        self._rows = rows
        self._y = y[:, 0]
        self._weights = weights

    def whole(self) -> RowSet:
        return self._row_set(np.arange(len(self._rows)))

    def partition(self, test: CandidateTest, branches: Array, impurity_decrease: float) -> Partition:
        """`branches` has each row's branch of the test, or a negative number if the row is left out."""
        order = np.argsort(branches, kind="stable")
        keys, starts = np.unique(branches[order], return_index=True)
        parts = []
        for key, members in zip(keys.tolist(), np.split(order, starts[1:]), strict=True):
            if key >= 0:
                parts.append(Branch(test.conditions[key], key == test.missing_branch, self._row_set(members)))
        left_out = np.flatnonzero(branches < 0)
        known = self._row_set(np.flatnonzero(branches >= 0))
        return Partition(parts, known, self._row_set(left_out) if len(left_out) else None, impurity_decrease)

    def _row_set(self, members: Array) -> RowSet:
        y = self._y[members]
        weights = self._weights[members]
        impurity, class_weights, prediction = _SUMMARIES_BY_TASK[self._task.name](self._task, y, weights)
        first = members[:MAX_LISTED_ROWS]
        return RowSet(
            n_rows=len(members),
            weight=float(weights.sum()),
            rows=self._rows[first],
            y=self._y[first],
            weights=self._weights[first],
            impurity=impurity,
            class_weights=class_weights,
            prediction=prediction,
        )


def _summary_of_classes(task: Task, y: Array, weights: Array) -> tuple[float, Array, float]:
    class_weights = np.bincount(y.astype(np.intp), weights, task.n_labels)
    return float(as_classification(task).criterion.impurity(class_weights)), class_weights, np.nan


def _summary_of_numbers(task: Task, y: Array, weights: Array) -> tuple[float, Array, float]:
    if y.min() == y.max():  # working it out would leave a loss of 1e-30
        return 0.0, np.empty(0), float(y[0])
    criterion = as_regression(task).criterion
    weight = weights.sum()
    return criterion.total_loss(y[:, None], weights) / weight, np.empty(0), criterion.leaf_value(y, weights / weight)


_SUMMARIES_BY_TASK = {"classification": _summary_of_classes, "regression": _summary_of_numbers}
