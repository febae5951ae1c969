"""The conditions on the path to a node, merged into one clause for each column.

The path `age > 20`, `city in {A, B}`, `age ≤ 40`, `city ≠ B` has the clauses `20 < age ≤ 40` and `city = A`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from glasstree.data.schema import Column, Level, Schema
from glasstree.tree.conditions import Condition, Relation, branch_conditions, only_category
from glasstree.tree.layout import SHARED
from glasstree.tree.tree import Tree


class Passage(IntEnum):
    """Whether a row that lacks the tested value gets through a branch. Of several branches, the highest counts."""

    WHOLE = 0
    IN_PART = 1
    BY_SURROGATES = 2
    NEVER = 3


class Step(NamedTuple):
    """A branch of a tree, with what its condition does not tell."""

    condition: Condition
    passage: Passage
    by_hand: bool = False


@dataclass(frozen=True)
class Clause:
    """The values of one column that meet some conditions. With its defaults, every value does."""

    column: Column
    above: float | None = None
    at_most: float | None = None
    levels: frozenset[Level] | None = None
    known: bool = True  # whether some known values meet it
    missing: bool = True  # whether a missing value meets it, if no surrogate decides
    passage: Passage = Passage.WHOLE
    has_hand_splits: bool = False  # whether some of its conditions come from splits that were made by hand
    has_grown_splits: bool = False
    names_category: bool = False  # as for a condition

    @property
    def named_category(self) -> Level | None:
        """The one category that meets it, if that is how it is written."""
        if self.levels is not None:
            return next(iter(self.levels)) if len(self.levels) == 1 else None
        return only_category(self.column, self.above, self.at_most) if self.names_category else None

    @property
    def is_contradictory(self) -> bool:
        """Whether its bounds or its categories leave no value. A split by hand can contradict one above it."""
        if self.levels is not None:
            return not self.levels
        if self.above is None or self.at_most is None:
            return False
        if self.column.levels:  # Ordered categories have whole codes, and a cut may lie between two.
            return math.floor(self.above) >= math.floor(self.at_most)
        return self.above >= self.at_most

    def narrowed(self, step: Step) -> "Clause":
        """The clause for the values that also take this step."""
        condition = step.condition
        clause = replace(
            self,
            missing=self.missing and condition.is_fallback,
            passage=max(self.passage, step.passage),
            has_hand_splits=self.has_hand_splits or step.by_hand,
            has_grown_splits=self.has_grown_splits or not step.by_hand,
            names_category=self.names_category or condition.names_category,
        )
        relation = condition.relation
        threshold = condition.threshold
        if threshold is not None:
            if relation is Relation.ABOVE:
                return clause._raised_to(threshold)
            clause = replace(clause, at_most=threshold if self.at_most is None else min(threshold, self.at_most))
            return clause if condition.lower is None else clause._raised_to(condition.lower)
        if relation is Relation.KNOWN:
            return clause
        if relation is Relation.MISSING:
            return replace(clause, known=False)

        named = frozenset(condition.levels)
        if relation is Relation.IN:  # which must not go through all the categories, for each branch of a wide split
            return replace(clause, levels=named if self.levels is None else self.levels & named)
        levels = frozenset(self.column.levels) if self.levels is None else self.levels
        return replace(clause, levels=levels - named)

    def _raised_to(self, lower: float) -> "Clause":
        return replace(self, above=lower if self.above is None else max(lower, self.above))


def merge_conditions(conditions: Iterable[Condition], earlier: dict[str, Clause] | None = None) -> dict[str, Clause]:
    """The `earlier` clauses with these conditions added, by column name and in the order of first being tested."""
    return merge_steps((Step(condition, _fixed_passage(condition)) for condition in conditions), earlier)


def merge_steps(steps: Iterable[Step], earlier: dict[str, Clause] | None = None) -> dict[str, Clause]:
    """As `merge_conditions`, for the branches of a tree."""
    clauses = dict(earlier or {})
    for step in steps:
        column = step.condition.column
        clause = clauses.get(column.name) or Clause(column)
        clauses[column.name] = clause.narrowed(step)
    return clauses


def _fixed_passage(condition: Condition) -> Passage:
    return Passage.WHOLE if condition.is_fallback else Passage.NEVER


class TreeConditions:
    """The condition that leads into each node of a tree. Each is worked out when it is first needed."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._schema = schema
        self._steps: dict[int, Step] = {}  # by the node that each leads into
        self._clauses: dict[int, dict[str, Clause]] = {0: {}}

    def into(self, node: int) -> Condition:
        """The condition that leads into a node from its parent."""
        return self.step_into(node).condition

    def step_into(self, node: int) -> Step:
        if node not in self._steps:
            parent = int(self._tree.parents[node])
            self._steps.update(zip(self._tree.children(parent), self._steps_from(parent), strict=True))
        return self._steps[node]

    def _steps_from(self, parent: int) -> list[Step]:
        tree = self._tree
        record = tree.nodes[parent]
        by_hand = tree.annotation(parent).is_by_hand
        conditions = branch_conditions(tree, self._schema, parent)
        if record["surrogate_start"] < record["surrogate_stop"]:
            return [Step(condition, Passage.BY_SURROGATES, by_hand) for condition in conditions]
        if record["fallback"] == SHARED:
            return [Step(condition, Passage.IN_PART, by_hand) for condition in conditions]
        return [Step(condition, _fixed_passage(condition), by_hand) for condition in conditions]

    def path_to(self, node: int) -> list[Condition]:
        """The conditions from the root down to a node."""
        conditions = []
        while node != 0:
            conditions.append(self.into(node))
            node = int(self._tree.parents[node])
        return conditions[::-1]

    def clauses_of(self, node: int) -> dict[str, Clause]:
        """The clauses of one node. Only those on its path are worked out, and each only once."""
        path = [node]
        while path[-1] not in self._clauses:
            path.append(int(self._tree.parents[path[-1]]))
        for parent, child in pairwise(reversed(path)):
            self._clauses[child] = merge_steps([self.step_into(child)], self._clauses[parent])
        return self._clauses[node]

    def clauses(self, n_nodes: int | None = None) -> list[dict[str, Clause]]:
        """The clauses of every node, or of the first `n_nodes`."""
        return [self.clauses_of(node) for node in range(n_nodes or len(self._tree))]
