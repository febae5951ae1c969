"""What leads into each branch of a node, as data. Every printed form of a tree is made from these."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind, Level, Schema
from glasstree.text import printable
from glasstree.tree.layout import BY_VALUE, INTERVALS, LEVELS, LINEAR, NO_ANSWER, SHARED, THRESHOLD
from glasstree.tree.tree import Tree

_SHORT_LIST = 8  # a longer list of levels is given by what it lacks, if that is shorter
# By tree and node, the levels that reach it, as bits. A long chain of tests on one column is then walked only once.
_REACHABLE: WeakKeyDictionary[Tree, dict[int, Array]] = WeakKeyDictionary()


class Relation(StrEnum):
    AT_MOST = "≤"
    ABOVE = ">"
    BETWEEN = "between"  # above the condition's `lower`, and at most its `threshold`
    IN = "in"
    NOT_IN = "not in"
    MISSING = "is missing"
    KNOWN = "is known"


@dataclass(frozen=True)
class Term:
    coefficient: float
    column: Column
    level: Level | None  # if it has one, the term counts where the column is that level


@dataclass(frozen=True)
class Combination(Column):
    """What a linear test compares. It stands wherever a numeric column does, with its formula for a name."""

    terms: tuple[Term, ...] = ()
    pieces: tuple[str, ...] = ()  # of the formula, one for each term


@dataclass(frozen=True)
class Condition:
    column: Column
    relation: Relation
    threshold: float | None = None
    levels: tuple[Level, ...] = ()
    is_fallback: bool = False  # rows that no test of the node can answer come this way
    lower: float | None = None
    names_category: bool = False  # whether bounds that leave one ordered category are written as that category

    @property
    def also_takes_missing(self) -> bool:
        """Whether missing values come this way, although it is not a branch of their own."""
        return self.is_fallback and self.relation is not Relation.MISSING

    @property
    def named_category(self) -> Level | None:
        """The one ordered category that meets it, if that is written in place of its bounds."""
        if not self.names_category and self.relation is not Relation.BETWEEN:
            return None
        if self.relation is Relation.ABOVE:
            return only_category(self.column, self.threshold, None)
        return only_category(self.column, self.lower, self.threshold)


class WrittenCondition(NamedTuple):
    """A condition whose values are written out. It needs no schema, and can still be worded in any language."""

    column: str
    relation: Relation
    values: tuple[str, ...] = ()  # the threshold, the two ends of a range, or the categories


def only_category(column: Column, above: float | None, at_most: float | None) -> Level | None:
    """The ordered category within these bounds, if there is just one."""
    if column.kind is not Kind.ORDERED:
        return None
    first = 0 if above is None else math.floor(above) + 1
    last = len(column.levels) - 1 if at_most is None else math.floor(at_most)
    return column.levels[first] if first == last else None


def tested_column(tree: Tree, schema: Schema, test: Any) -> Column:
    """The column that a node tests, or the `Combination` of a linear test."""
    if test["kind"] != LINEAR:
        return schema.columns[int(test["column"])]
    terms: list[Term] = []
    pieces = []
    for coefficient, _, position, code in tree.terms_of(test).tolist():
        column = schema.columns[position]
        term = Term(coefficient, column, None if code == BY_VALUE else column.levels[code])
        pieces.append(_term_text(term, is_first=not terms))
        terms.append(term)
    has_missing = any(term.column.has_missing and term.level is None for term in terms)
    return Combination(" ".join(pieces), has_missing=has_missing, terms=tuple(terms), pieces=tuple(pieces))


def _term_text(term: Term, is_first: bool) -> str:
    """Such as `− 2.5·age` or `+ [region = north]`."""
    name = term.column.name
    if term.level is not None:
        name = f"[{name} = {term.level}]"
    text = printable(name)
    size = abs(term.coefficient)
    if size != 1:
        text = repr(size).removesuffix(".0") + "·" + text
    if term.coefficient < 0:
        return f"− {text}"
    return text if is_first else f"+ {text}"


def branch_conditions(tree: Tree, schema: Schema, index: int) -> list[Condition]:
    """One condition for each child. A row that meets none has no answer at this node."""
    node = tree.nodes[index]
    column = tested_column(tree, schema, node)
    if parts_known_from_missing(node):
        return [Condition(column, Relation.KNOWN), Condition(column, Relation.MISSING, is_fallback=True)]
    if node["kind"] == LEVELS:
        return _category_conditions(tree, index, column)
    cuts = tree.cuts_of(node).tolist()
    fallback = int(node["fallback"])
    # The classic learners print their thresholds. CHAID merges categories, so its branches read as those.
    names_category = bool(node["kind"] == INTERVALS) or tree.significance is not None
    bounded = partial(Condition, column, names_category=names_category)
    conditions = [bounded(Relation.AT_MOST, cuts[0], is_fallback=fallback == 0)]
    for branch, (lower, upper) in enumerate(pairwise(cuts), start=1):
        conditions.append(bounded(Relation.BETWEEN, upper, is_fallback=fallback == branch, lower=lower))
    conditions.append(bounded(Relation.ABOVE, cuts[-1], is_fallback=fallback == len(cuts)))
    if node["n_children"] > len(conditions):
        conditions.append(Condition(column, Relation.MISSING, is_fallback=True))
    return conditions


def _category_conditions(tree: Tree, index: int, column: Column) -> list[Condition]:
    """Only the categories that can still reach the node are named, in the shorter of `in` and `not in`."""
    node = tree.nodes[index]
    branches = _branch_of_levels(tree, index, len(column.levels))
    reachable = _reachable_levels(tree, index, column)
    codes_by_branch: list[list[int]] = [[] for _ in range(node["n_children"])]
    for code in np.flatnonzero(reachable & (branches != NO_ANSWER)).tolist():
        codes_by_branch[branches[code]].append(code)

    conditions = []
    for branch, codes in enumerate(codes_by_branch):
        relation = Relation.IN
        longest_plain_list = 1 if node["other"] == branch else _SHORT_LIST
        if len(codes) > longest_plain_list:
            other_codes = np.flatnonzero(reachable & (branches != branch)).tolist()
            if len(other_codes) < len(codes):
                relation = Relation.NOT_IN
                codes = other_codes
        elif not codes:  # nothing can come this way any more, but the branch is still there
            codes = np.flatnonzero(branches == branch).tolist()
            if not codes and branch == node["fallback"]:  # it is there for the missing values alone
                relation = Relation.MISSING
        levels = tuple(column.levels[code] for code in codes)
        conditions.append(Condition(column, relation, levels=levels, is_fallback=branch == int(node["fallback"])))
    return conditions


def surrogate_conditions(tree: Tree, schema: Schema, surrogate: Any) -> list[tuple[Condition, int]]:
    """A surrogate's conditions, each with the branch that it leads to."""
    column = schema.columns[surrogate["column"]]
    if surrogate["kind"] == THRESHOLD:
        threshold = float(surrogate["threshold"])
        return [
            (Condition(column, Relation.AT_MOST, threshold), int(surrogate["below"])),
            (Condition(column, Relation.ABOVE, threshold), int(surrogate["above"])),
        ]
    members: dict[int, list[Level]] = {}
    for level, branch in tree.table(surrogate).tolist():
        members.setdefault(branch, []).append(column.levels[level])
    return [(Condition(column, Relation.IN, None, tuple(members[branch])), branch) for branch in sorted(members)]


def parts_known_from_missing(node: Any) -> bool:
    """Whether a node only asks if the value is missing."""
    if node["kind"] != LEVELS:
        return bool(node["threshold"] == math.inf)
    return bool(node["table_start"] == node["table_stop"] and node["other"] == 0)


def _branch_of_levels(tree: Tree, index: int, n_levels: int) -> Array:
    """By level, the branch that it surely takes, or NO_ANSWER if surrogates decide or it is shared."""
    node = tree.nodes[index]
    rest = int(node["other"])
    if rest == NO_ANSWER and node["fallback"] != SHARED and node["surrogate_start"] == node["surrogate_stop"]:
        rest = int(node["fallback"])
    branches = np.full(n_levels, rest)
    table = tree.table(node)
    branches[table["level"]] = table["branch"]
    return branches


def _reachable_levels(tree: Tree, index: int, column: Column) -> Array:
    """By level, whether the tests above a node let it through."""
    nodes = tree.nodes
    tested_columns = nodes["column"]
    kinds = nodes["kind"]
    reachable = np.ones(len(column.levels), bool)
    found = _REACHABLE.setdefault(tree, {})
    child = index
    while child > 0:
        parent = int(tree.parents[child])
        if tested_columns[parent] == tested_columns[index] and kinds[parent] == LEVELS:
            branches = _branch_of_levels(tree, parent, len(reachable))
            branch_taken = child - nodes["first_child"][parent]
            reachable &= (branches == branch_taken) | (branches == NO_ANSWER)
            if parent in found:
                reachable &= np.unpackbits(found[parent], count=len(reachable)).view(bool)
                break
        child = parent
    found[index] = np.packbits(reachable)
    return reachable
