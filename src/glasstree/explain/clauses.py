"""The conditions on the path to a node, merged into one clause for each column.

The path `age > 20`, `city in {A, B}`, `age ≤ 40`, `city ≠ B` has the clauses `20 < age ≤ 40` and `city = A`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from glasstree.data.schema import Column, Level, Schema
from glasstree.tree.conditions import Condition, Relation, branch_conditions
from glasstree.tree.tree import Tree


@dataclass(frozen=True)
class Clause:
    """The values of one column that meet some conditions. With its defaults, every value does."""

    column: Column
    above: float | None = None
    at_most: float | None = None
    levels: frozenset[Level] | None = None
    known: bool = True  # whether some known values meet it
    missing: bool = True  # whether a missing value meets it

    def narrowed(self, condition: Condition) -> "Clause":
        """The clause for the values that also meet this condition."""
        clause = replace(self, missing=self.missing and condition.is_fallback)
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
    clauses = dict(earlier or {})
    for condition in conditions:
        column = condition.column
        clause = clauses.get(column.name) or Clause(column)
        clauses[column.name] = clause.narrowed(condition)
    return clauses


class TreeConditions:
    """The condition that leads into each node of a tree. Each is worked out when it is first needed."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._schema = schema
        self._conditions_by_parent: dict[int, list[Condition]] = {}

    def into(self, node: int) -> Condition:
        """The condition that leads into a node from its parent."""
        parent = int(self._tree.parents[node])
        if parent not in self._conditions_by_parent:
            self._conditions_by_parent[parent] = branch_conditions(self._tree, self._schema, parent)
        branch = node - int(self._tree.nodes["first_child"][parent])
        return self._conditions_by_parent[parent][branch]

    def path_to(self, node: int) -> list[Condition]:
        """The conditions from the root down to a node."""
        conditions = []
        while node != 0:
            conditions.append(self.into(node))
            node = int(self._tree.parents[node])
        return conditions[::-1]

    def clauses(self, n_nodes: int | None = None) -> list[dict[str, Clause]]:
        """The clauses of every node, or of the first `n_nodes`."""
        by_node: list[dict[str, Clause]] = [{}]
        for node in range(1, n_nodes or len(self._tree)):
            parent_clauses = by_node[self._tree.parents[node]]
            by_node.append(merge_conditions([self.into(node)], parent_clauses))
        return by_node
