"""What a task is: how targets are encoded, what a node keeps of them, what it decides, and what that costs.

As in rpart, the score that chooses splits (the criterion) is kept apart from the risk that pruning lowers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.base import Criterion
from glasstree.data.dataset import Dataset
from glasstree.data.frames import Values
from glasstree.data.schema import Level, Target
from glasstree.tree.tasks.score import Score
from glasstree.tree.tree import Tree

# Given some nodes, and the encoded targets of a row in each, it returns those rows' losses.
LossAtNodes = Callable[[Array, Array], Array]


class RowsByNode(Protocol):
    """The rows of a dataset that reach each node of a tree."""

    def sums(self, figures: Array) -> Array:
        """(nodes, figures): the weighted sums of some figures, which are given as (rows, figures)."""

    def members(self) -> Iterator[tuple[int, Array, Array]]:
        """Each node that rows reach, with those rows and their weights in it."""


class NodeStats(NamedTuple):
    """What a tree keeps of the targets, by node. The fields are described in `Tree` and `NODE`."""

    counts: Array
    values: Array  # NaN for a node without rows
    loss: Array


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """The targets of one model, and its aim.

    Where a higher layer needs code of its own for each task, such as the columns of a printed tree, it has one small
    class for each, in a dict by the task's `name`.
    """

    targets: tuple[Target, ...]
    criterion: Criterion
    priorities: tuple[tuple[int, ...], ...] = ()  # for each target, its class codes in the order in which they win ties
    costs: Array | None = None  # [actual, predicted], for a single target of classes

    name: ClassVar[str]
    risks: ClassVar[tuple[str, ...]]  # the values that cost-complexity pruning's `cost` may have
    stratifies: ClassVar[bool]  # whether every fold should get its share of each value of the target
    has_probabilities: ClassVar[bool]  # whether there is something for `predict_proba` to return
    has_durations: ClassVar[bool] = False  # whether the target is a censored time, whose encoding has several columns

    # The targets.

    @classmethod
    @abstractmethod
    def learn_targets(cls, columns: dict[str, Values], kept: Array | None) -> tuple[tuple[Target, ...], Array]:
        """The targets of the `kept` training rows, and their values as a (rows, targets) array of float64."""

    @abstractmethod
    def encode(self, columns: dict[str, Values], is_part: bool = False) -> Array:
        """The targets of further rows, encoded as in training. `is_part` is for one of many parts of a table."""

    @abstractmethod
    def decode(self, decisions: Array) -> list[Any]:
        """One row of `decide`, as the class or number for each target."""

    @abstractmethod
    def encode_decision(self, decision: Level) -> float | None:
        """The class code or number that a decision set by hand stands for, or None if it is some other action."""

    @property
    def event(self) -> int | None:
        """The code of the class whose chance is wanted, if the user named one."""
        return None

    def class_of_interest(self, named: object) -> int | None:
        """The code of the class that the user named, or else of the event, or else of the second of two classes.

        It is None if there are more classes, and nothing tells which is meant.
        """
        target = self.targets[0]
        if named is not None:
            return target.code_of(named, "event")
        if self.event is not None:
            return self.event
        return len(target.classes) - 1 if len(target.classes) <= 2 else None

    @property
    def has_exposure(self) -> bool:
        """Whether the target is a count over an exposure. It is then encoded as a rate, weighted by its exposure."""
        return self.targets[0].exposure is not None

    @property
    def n_labels(self) -> int:
        """The number of classes of the first target, or 1 for a number."""
        return len(self.targets[0].classes) or 1

    @cached_property
    def class_bounds(self) -> Array:
        """Where each target's classes start and stop, when they stand side by side. For 2 and 3 classes: 0, 2, 5."""
        n_classes = [len(target.classes) for target in self.targets]
        return np.array([0, *n_classes], dtype=np.int64).cumsum()

    def by_target(self, values: Array) -> list[Array]:
        """Divide an array with the classes side by side into one array for each target."""
        bounds = self.class_bounds.tolist()
        return [values[:, bounds[position] : bounds[position + 1]] for position in range(len(self.targets))]

    def add_up_to(self, counts: Array, totals: Array) -> bool:
        """Whether, for every target, each node's counts by class add up to its total."""
        return all(np.allclose(part.sum(axis=1), totals, rtol=1e-6, atol=1e-5) for part in self.by_target(counts))

    def for_growing(self) -> "Task":
        """The task that the growers are given. It is this one, unless they are to see less of the targets."""
        return self

    def targets_for_growing(self, y: Array) -> Array:
        """Encoded targets, as that task has them."""
        return y

    def dataset_for_growing(self, dataset: Dataset) -> Dataset:
        """The rows, as that task has them."""
        return replace(dataset, y=self.targets_for_growing(dataset.y))

    # The nodes.

    @abstractmethod
    def node_stats(self, y: Array, weights: Array, rows_by_node: RowsByNode) -> NodeStats:
        """Sum up the encoded targets `y` of the rows that reach each node."""

    @abstractmethod
    def decide(self, values: Array) -> Array:
        """(rows, targets): the class code or number that each row of probabilities or numbers leads to."""

    def impurity(self, tree: Tree, node: int) -> float:
        """The impurity of a node's training weight, by the criterion that grew the tree."""
        record = tree.nodes[node]
        if not record["weight"]:
            return 0.0
        return float(record["loss"]) / float(record["weight"])

    @abstractmethod
    def with_usual_criterion(self) -> "Task":
        """The same targets under Gini or squared error, without costs or an event, for trees that only help a fit."""

    # The losses.

    @abstractmethod
    def risk(self, tree: Tree, cost: str) -> Array:
        """By node, what it would cost on its training rows as a leaf. `cost` is one of `risks`."""

    @abstractmethod
    def row_loss(self, decisions: Array, actual: Array) -> Array:
        """By row, the cost of a decision, averaged over the targets. Both arrays are (rows, targets)."""

    def held_out_loss(self, tree: Tree, cost: str) -> LossAtNodes:
        """The loss that is to held-out rows what the risk `cost` is to training rows."""
        decisions = self.decide(tree.values)

        def loss_at(nodes: Array, actual: Array) -> Array:
            return self.row_loss(decisions.take(nodes, axis=0), actual)

        return loss_at

    @abstractmethod
    def metrics(self, decisions: Array, actual: Array, shares: Array, mean_loss: float, error: float) -> Score:
        """The score of a single target's decisions, given their mean `row_loss` and its standard error.

        The rows' `shares` add up to 1.
        """

    @abstractmethod
    def plain_score(self, decisions: Array, actual: Array, weights: Array) -> float | None:
        """What scikit-learn's `score` gives: accuracy or R², averaged over the targets. None if it is undefined."""

    def _loss_of_constant(self, constant: float, actual: Array, shares: Array) -> float:
        decisions = np.full(actual.shape, constant)
        return float(shares @ self.row_loss(decisions, actual))
