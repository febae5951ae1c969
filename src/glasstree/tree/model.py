"""A fitted model: its schema, its aim, its tree, and what pruning did."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.tree.objective import Objective
from glasstree.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Path:
    """The nested subtrees of cost-complexity pruning, from the largest to the root alone."""

    cost: str
    alpha: Array
    n_leaves: Array
    train_cost: Array
    cv_cost: Array  # NaN where no rows were held out
    cv_se: Array
    chosen: int | None = None


@dataclass(frozen=True, eq=False)
class Pruned:
    tree: Tree
    method: str | None = None
    grown_leaves: int = 0
    path: Path | None = None
    grown: Tree | None = None  # not in a model file
    # By node of the grown tree: "judged", "cut", and the figures that the method compared.
    # Or, with a "node" for each, the method's own log.
    verdicts: dict[str, Array] = field(default_factory=dict)
    held_rows: Array | None = None  # of the sample, if some were kept from growing
    held_weight: float = 0.0  # of the rows that judged the nodes one by one


@dataclass(frozen=True)
class Teaching:
    """Where the values of a distilled tree came from."""

    teacher: str
    n_rows: int  # that were made up
    agreement: float | None  # None once the tree has been cut


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    objective: Objective
    pruned: Pruned
    missing: str
    winnowed: tuple[int, ...] = ()  # the columns that were left out
    teaching: Teaching | None = None

    @property
    def tree(self) -> Tree:
        return self.pruned.tree

    @cached_property
    def decisions(self) -> Array:
        """(nodes, targets): the class code or number that each node predicts."""
        return self.objective.decide(self.tree.values)

    @property
    def ensemble(self) -> "Ensemble":
        return Ensemble(self.schema, self.objective, (self.tree,), np.ones(1), self.missing)


@dataclass(frozen=True, eq=False)
class Bagging:
    """What it takes to draw a forest's bootstrap samples again, and how it did on the rows outside them."""

    seed: int
    n_rows: int
    score: float | None = None
    values: Array | None = None  # by row; not in a model file


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trees whose values are averaged by weight. Whatever scores a model takes this form, of one tree or many.

    With a `default`, a tree may abstain by values of 0. The sums are then votes, which are divided by their total.
    """

    schema: Schema
    objective: Objective
    trees: tuple[Tree, ...]
    weights: Array
    missing: str
    default: Array | None = None  # the values of a row that gets no vote
    kind: Literal["tree", "forest", "boosting", "rules"] = "tree"
    winnowed: tuple[int, ...] = ()
    bagging: Bagging | None = None

    @property
    def ensemble(self) -> "Ensemble":
        return self

    def member(self, index: int) -> Model:
        tree = self.trees[index]
        return Model(self.schema, self.objective, Pruned(tree, None, tree.n_leaves), self.missing)
