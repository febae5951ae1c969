"""A tree's routing as conditions in a programming language. SQL and Python differ only in how they spell them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind, Level, Schema
from glasstree.errors import InputError
from glasstree.tree.conditions import Combination, tested_column
from glasstree.tree.layout import LEVELS, NO_ANSWER, SHARED
from glasstree.tree.tree import Tree

MAX_CHARACTERS = 100_000_000
_MOST_NESTED = 20  # surrogates; Python and SQLite both parse such a chain by recursion


class Language(ABC):
    """Unless its name says so, a condition does not hold for a missing value. It can stand beside `and` as it is."""

    true: str
    false: str

    def __init__(self) -> None:
        self.used: dict[str, Column] = {}
        self._size = 0

    def spend(self, text: str) -> str:
        """Count text as it is made, so that a hopeless export is refused before it fills the memory."""
        self._size += len(text)
        if self._size > MAX_CHARACTERS:
            raise InputError(
                f"The export would have over {MAX_CHARACTERS:,} characters. Make the model smaller with "
                'max_leaf_nodes or max_depth, or fit it with missing="learned".'
            )
        return text

    def value(self, column: Column) -> str:
        if not isinstance(column, Combination):
            self.used[column.name] = column
            return self.cell(column)
        text = ""
        for term in column.terms:
            factor = self.value(term.column) if term.level is None else self.bit(self.among(term.column, [term.level]))
            sign = (" - " if term.coefficient < 0 else " + ") if text else "-" * (term.coefficient < 0)
            text += f"{sign}{self.number(abs(term.coefficient))} * {factor}"
        return f"({text})"

    def bit(self, condition: str) -> str:
        return self.first([(condition, "1")], "0")

    @abstractmethod
    def cell(self, column: Column) -> str: ...

    @abstractmethod
    def number(self, number: float) -> str:
        """A float64, exactly."""

    @abstractmethod
    def compare(self, column: Column, threshold: float, above: bool, or_missing: bool) -> str: ...

    @abstractmethod
    def known(self, column: Column, is_known: bool) -> str: ...

    @abstractmethod
    def among(self, column: Column, levels: Sequence[Level]) -> str: ...

    @abstractmethod
    def not_among_or_missing(self, column: Column, levels: Sequence[Level]) -> str: ...

    @abstractmethod
    def first(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        """The value beside the first condition that holds."""

    @abstractmethod
    def is_one(self, value: str) -> str: ...


class Routing:
    """One tree in one language."""

    def __init__(self, tree: Tree, schema: Schema, language: Language) -> None:
        self.tree, self._schema, self._language = tree, schema, language
        # A condition is wanted again for each class's probability.
        self._condition = cache(self._leads_to)

    def takes(self, node: int, child: int) -> str:
        """Whether a row goes from the node to this child, whole."""
        record = self.tree.nodes[node]
        branch = child - int(record["first_child"])
        return self._language.spend(self._condition(node, (branch,), bool(record["fallback"] == branch)))

    def avoids(self, node: int, child: int) -> str:
        """Whether a row goes, whole, to another child."""
        record = self.tree.nodes[node]
        others = frozenset(range(record["n_children"])) - {child - int(record["first_child"])}
        return self._language.spend(self._condition(node, others, int(record["fallback"]) in others))

    def share(self, node: int, child: int) -> float:
        """What the child gets of a row that the node shares."""
        return float(self.tree.nodes["share"][child]) if self.tree.nodes["fallback"][node] == SHARED else 0.0

    def factor(self, node: int, child: int) -> str:
        """The part of a row at the node that goes to this child."""
        language, share = self._language, self.share(node, child)
        cases = [(self.takes(node, child), "1"), *([(self.avoids(node, child), "0")] if share else [])]
        return language.first(cases, language.number(share) if share else "0")

    def _leads_to(self, node: int, branches: Collection[int], unanswered: bool) -> str:
        tree, language, record = self.tree, self._language, self.tree.nodes[node]
        tests = [(record, (0, 1)), *((own, (own["below"], own["above"])) for own in tree.surrogates_of(node))]
        if len(tests) > _MOST_NESTED + 1:
            raise InputError(f"A node has too many surrogates to export. Fit with max_surrogates={_MOST_NESTED}.")
        text = self._names(*tests[-1], branches, unanswered)
        if len(tests) > 1:
            others, cases = set(range(record["n_children"])) - set(branches), []
            for test in tests[:-1]:
                cases += [(self._names(*test, branches, False), "1"), (self._names(*test, others, False), "0")]
            text = language.is_one(language.first([*cases, (text, "1")], "0"))
        return text

    def _names(self, test: Any, sides: tuple[int, int], branches: Collection[int], or_none: bool) -> str:
        """Whether one test names one of these branches or, with `or_none`, has no answer."""
        language, column = self._language, tested_column(self.tree, self._schema, test)
        if column.kind.has_levels:
            by_level = self._branch_of_levels(test, sides, column)
            wanted = np.isin(by_level, [*branches, *[NO_ANSWER] * or_none])
            levels = [column.levels[code] for code in np.flatnonzero(wanted != or_none).tolist()]
            if not levels:
                return language.true if or_none else language.false
            return language.not_among_or_missing(column, levels) if or_none else language.among(column, levels)
        threshold, below = float(test["threshold"]), sides[0] in branches
        above = below if threshold == math.inf else sides[1] in branches
        if below != above:
            return language.compare(column, threshold, above, or_none)
        if below != or_none:
            return language.known(column, below)
        return language.true if below else language.false

    def _branch_of_levels(self, test: Any, sides: tuple[int, int], column: Column) -> Array:
        if test["kind"] != LEVELS:
            return np.where(np.arange(len(column.levels)) <= test["threshold"], *sides)
        branches, table = np.full(len(column.levels), test["other"]), self.tree.table(test)
        branches[table["level"]] = table["branch"]
        return branches


class Nesting:
    """An order of branches that keeps code shallow.

    A node's last branch needs neither a condition nor a block of its own. With the most deeply nested branch last,
    code nests no deeper than log₂ of the leaves, however deep the tree is.
    """

    def __init__(self, tree: Tree, results: Sequence[str]) -> None:
        """`results` is what each node gives as a leaf. A subtree that gives the same everywhere is taken as a leaf."""
        self._tree, self.depths = tree, [0] * len(tree)
        self.settled: list[str | None] = list(results)
        for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
            *others, last = self.children(node)
            alike = all(self.settled[child] == self.settled[last] for child in others)
            self.settled[node] = self.settled[last] if alike else None
            if self.settled[node] is None:
                self.depths[node] = max(self.depths[last], *(1 + self.depths[child] for child in others))

    def children(self, node: int) -> list[int]:
        children = self._tree.children(node)
        fallback = children.start + int(self._tree.nodes["fallback"][node])
        last = max(children, key=lambda child: (self.depths[child], child == fallback, child))
        return [*(child for child in children if child != last), last]


def check_one_type(name: str, levels: Sequence[Level], form: str) -> None:
    if len({isinstance(level, str) for level in levels}) > 1:
        raise InputError(
            f"{name!r} has both text and numbers, and a column in {form} has one type. Convert it with .astype(str) "
            "and fit again."
        )


def is_time(column: Column) -> bool:
    return not column.kind.has_levels and column.kind is not Kind.NUMBER
