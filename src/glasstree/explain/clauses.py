"""The conditions on the way to a node, merged into one for each column."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from glasstree.data.schema import Column, Level
from glasstree.tree.conditions import Condition, Relation, branch_conditions
from glasstree.tree.model import Model


@dataclass(frozen=True)
class Clause:
    column: Column
    above: float | None = None
    at_most: float | None = None
    levels: frozenset[Level] | None = None
    known: bool = True  # some known values meet it
    missing: bool = True

    def narrowed(self, condition: Condition) -> "Clause":
        clause, relation = replace(self, missing=self.missing and condition.is_fallback), condition.relation
        if condition.threshold is not None and relation is Relation.ABOVE:
            return replace(clause, above=max(condition.threshold, -math.inf if self.above is None else self.above))
        if condition.threshold is not None:
            return replace(clause, at_most=min(condition.threshold, math.inf if self.at_most is None else self.at_most))
        if relation in (Relation.MISSING, Relation.KNOWN):
            return replace(clause, known=self.known and relation is Relation.KNOWN)
        levels = frozenset(self.column.levels) if self.levels is None else self.levels
        named = frozenset(condition.levels)
        return replace(clause, levels=levels & named if relation is Relation.IN else levels - named)


def merged(conditions: Iterable[Condition], clauses: dict[str, Clause] | None = None) -> dict[str, Clause]:
    """By column, in the order in which the columns are first tested."""
    clauses = dict(clauses or {})
    for condition in conditions:
        clauses[condition.column.name] = clauses.get(condition.column.name, Clause(condition.column)).narrowed(
            condition
        )
    return clauses


class Ways:
    """What leads into each node of a model's tree, worked out when it is first wanted."""

    def __init__(self, model: Model) -> None:
        self._tree = model.tree
        self._below = cache(lambda parent: branch_conditions(model.tree, model.schema, parent))

    def into(self, node: int) -> Condition:
        parent = int(self._tree.parents[node])
        return self._below(parent)[node - int(self._tree.nodes["first_child"][parent])]

    def clauses(self, n_nodes: int | None = None) -> list[dict[str, Clause]]:
        """By node, for all of them or the first so many."""
        found: list[dict[str, Clause]] = [{}]
        for node in range(1, n_nodes or len(self._tree)):
            found.append(merged([self.into(node)], found[self._tree.parents[node]]))
        return found
