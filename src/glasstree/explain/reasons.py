"""Why a row gets its prediction from a single tree.

The row's path comes from the router that `predict` uses, so an explanation cannot disagree with the prediction.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.clauses import Clause, TreeConditions, merge_steps
from glasstree.explain.terms import FormulaWorking, work_out
from glasstree.grow.linear.space import linear_sums, term_values
from glasstree.kernels.router import BY_TEST, UNANSWERED
from glasstree.traverse.routing import (
    decide_rows,
    deciding_tests,
    find_ends,
    predict_interval_ends,
    predict_values,
    visits,
)
from glasstree.tree.conditions import Combination, Condition, Relation, surrogate_conditions
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_SHARE_DIGITS = 9  # shares that agree to this many decimals are tied, and stay in the router's order
_SUM_DIGITS = 6  # significant digits, to which the sum of a linear test is shown


@dataclass(frozen=True)
class Detour:
    """What happened at a node whose own test had no answer."""

    taken: Condition  # that of the branch which the row took
    name: str  # of the column without a usable value
    # "missing", "new" (not seen in training), "absent" (not seen at this node) or "unlisted" (by a split by hand)
    cause: str
    surrogate: Condition | None  # the one that decided, if any did
    share: float | None  # of the row that came this way, if it was shared among the branches
    by_hand: bool  # whether the split was made by hand


@dataclass(frozen=True)
class Route:
    """The path of a row, or of a share of it, to one leaf."""

    leaf: int
    share: float
    clauses: list[Clause]  # of the tests that had an answer
    detours: list[Detour]  # at the other tests
    working: FormulaWorking | None  # of the leaf's formula, in a model tree


@dataclass(frozen=True)
class TreeExplanation:
    """The explanation of one row's prediction."""

    values: Array  # the probabilities or numbers
    decisions: Array
    routes: list[Route]  # the largest share first
    row_values: dict[str, Any]  # by name, the row's values as the user gave them, in the columns that were read
    interval: Array | None  # its two ends
    visits: Array  # to every node that the row reaches


def explain_tree(model: Model, X: Array, given_value: Callable[[int, int], Any]) -> Iterator[TreeExplanation]:
    """Explain each encoded row. `given_value(row, column)` is a value as the user gave it, or None if it is missing."""
    tree = model.tree
    values = predict_values(tree, X, find_ends(tree, X))
    decisions = decide_rows(model, X, values)
    intervals = None if model.interval is None else predict_interval_ends(model, X)
    tracer = _Tracer(model, X, given_value)
    for batch in visits(tree, X):
        row_starts = np.flatnonzero(np.diff(batch["row"])) + 1
        visits_by_row = np.split(batch, row_starts)
        deciders_by_row = np.split(deciding_tests(tree, X, batch), row_starts)
        for row_visits, row_deciders in zip(visits_by_row, deciders_by_row, strict=True):
            row = int(row_visits["row"][0])
            routes, tested_values = tracer.trace(row, row_visits, row_deciders)
            interval = None if intervals is None else intervals[row]
            yield TreeExplanation(values[row], decisions[row], routes, tested_values, interval, row_visits)


class _Path(NamedTuple):
    """What a row has met between the root and a node."""

    clauses: dict[str, Clause]
    detours: list[Detour]


class _Tracer:
    """Turns the router's record of a row into its routes."""

    def __init__(self, model: Model, X: Array, given_value: Callable[[int, int], Any]) -> None:
        self._tree = model.tree
        self._schema = model.schema
        self._X = X
        self._given_value = given_value
        self._conditions = TreeConditions(model.tree, model.schema)
        self._column_positions = {name: position for position, name in enumerate(model.schema.names)}

    def trace(self, row: int, row_visits: Array, row_deciders: Array) -> tuple[list[Route], dict[str, Any]]:
        """The row's routes, and its values in the columns that were read. A parent is visited before its children."""
        tree = self._tree
        nodes = row_visits["node"].tolist()
        decider_at = dict(zip(nodes, row_deciders.tolist(), strict=True))
        tested_values: dict[str, Any] = {}
        paths = {0: _Path(clauses={}, detours=[])}
        for node in nodes[1:]:
            parent = int(tree.parents[node])
            paths[node] = self._extend(paths[parent], row, node, decider_at[parent], tested_values)

        routes = []
        leaf_visits = row_visits[tree.is_leaf[row_visits["node"]]]
        for _, leaf, share in leaf_visits.tolist():
            clauses, detours = paths[leaf]
            working = None
            if tree.formulas is not None:
                working = work_out(tree.formulas[leaf], self._X[row])
                for term in working.formula.terms:
                    tested_values[self._schema.names[term.column]] = self._given_value(row, term.column)
            routes.append(Route(leaf, share, list(clauses.values()), detours, working))
        routes.sort(key=lambda route: -round(route.share, _SHARE_DIGITS))
        return routes, tested_values

    def _extend(self, path: _Path, row: int, node: int, decider: int, tested_values: dict[str, Any]) -> _Path:
        """The path to a node's parent, with the step into the node. Values that it tests go into `tested_values`."""
        tree = self._tree
        parent = int(tree.parents[node])
        step = self._conditions.step_into(node)
        condition = step.condition
        position = int(tree.nodes["column"][parent])
        if isinstance(condition.column, Combination):
            position, total = _read_linear_test(tree, parent, self._X, row)
            tested_values[condition.column.name] = total
        name = self._schema.names[position]
        value = self._given_value(row, position)
        tested_values[name] = value

        meets_is_missing = value is None and condition.relation is Relation.MISSING
        if decider == BY_TEST or meets_is_missing:
            return _Path(merge_steps([step], path.clauses), path.detours)

        surrogate = None
        share = None
        if decider != UNANSWERED:
            surrogate = self._surrogate_condition(decider, branch=node - tree.children(parent).start)
            surrogate_name = surrogate.column.name
            tested_values[surrogate_name] = self._given_value(row, self._column_positions[surrogate_name])
        elif not condition.is_fallback:
            share = float(tree.nodes["share"][node])
        cause = _cause_of_detour(value, self._X[row, position], step.by_hand)
        detour = Detour(condition, name, cause, surrogate, share, step.by_hand)
        return _Path(path.clauses, [*path.detours, detour])

    def _surrogate_condition(self, index: int, branch: int) -> Condition:
        """The condition under which a surrogate sends a row down this branch."""
        conditions = surrogate_conditions(self._tree, self._schema, self._tree.surrogates[index])
        return next(condition for condition, leads_to in conditions if leads_to == branch)


def _cause_of_detour(given: Any, encoded: float, by_hand: bool) -> str:
    if given is None:
        return "missing"
    if np.isnan(encoded):
        return "new"
    return "unlisted" if by_hand else "absent"


def _read_linear_test(tree: Tree, node: int, X: Array, row: int) -> tuple[int, float | None]:
    """One column of the test, and the row's sum. If a value is missing, it is that column, and the sum is None."""
    record = tree.nodes[node]
    terms = tree.terms_of(record)
    rows = np.array([row])
    is_missing = np.isnan(term_values(terms, X, rows)[0])
    column = int(terms["column"][is_missing.argmax()])
    total = float(linear_sums(terms, X, rows)[0])
    if np.isnan(total):
        return column, None
    # The sum is rounded for reading, unless that would move it across the threshold.
    rounded = float(f"{total:.{_SUM_DIGITS}g}")
    is_on_same_side = (rounded > record["threshold"]) == (total > record["threshold"])
    return column, rounded if is_on_same_side else total
