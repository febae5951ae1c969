"""A tree's routing as conditions in a programming language. SQL and Python differ only in how they spell them.

PMML has a logic of its own, and takes only the `Splits`.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from glasstree.data.schema import Column, Kind, Level, Schema
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tree.conditions import Combination, tested_column
from glasstree.tree.formulas import FormulaTerm, LinearModel, TermKind
from glasstree.tree.layout import INTERVALS, LEVELS, NO_ANSWER, SHARED, THRESHOLD
from glasstree.tree.tree import Tree

MAX_CHARACTERS = 100_000_000
_MAX_NARROW_BRANCHES = 16
_MAX_SURROGATES = 20  # of one node; Python and SQLite both parse a chain of them by recursion


class SizeLimit:
    """A count of an export's characters."""

    def __init__(self, max_characters: int) -> None:
        self._max_characters = max_characters
        self._n_characters = 0

    def within_size_limit(self, text: str) -> str:
        """Count this text and return it, so that a hopeless export is refused before it fills the memory."""
        self._n_characters += len(text)
        if self._n_characters > self._max_characters:
            message = tr(
                "The export would have over {limit:,} characters. Make the model smaller with max_leaf_nodes or "
                'max_depth, or fit it with missing="learned".',
                limit=self._max_characters,
            )
            raise InputError(message)
        return text


class Language(SizeLimit, ABC):
    """How one language spells values and conditions.

    A condition does not hold for a missing value, unless its name or an argument says so. It needs no further
    parentheses to be joined with `and`.
    """

    true: str
    false: str

    def __init__(self) -> None:
        super().__init__(MAX_CHARACTERS)
        self.used_columns: dict[str, Column] = {}  # by name, the columns that the code so far reads

    def value(self, column: Column) -> str:
        """A row's value in a column, or its sum in a linear test."""
        if isinstance(column, Combination):
            return self._sum_of_terms(column)
        self.used_columns[column.name] = column
        return self.column_reference(column)

    def _sum_of_terms(self, combination: Combination) -> str:
        text = ""
        for term in combination.terms:
            if term.level is None:
                operand = self.value(term.column)
            else:
                is_level = self.among(term.column, [term.level])
                operand = self.first_match([(is_level, "1")], "0")
            is_negative = term.coefficient < 0
            if text:
                text += " - " if is_negative else " + "
            elif is_negative:
                text += "-"
            text += f"{self.number(abs(term.coefficient))} * {operand}"
        return f"({text})"

    def formula_lines(self, formula: LinearModel, schema: Schema) -> list[str]:
        """The intercept and then each term, such as `5.0` and `+ 1.5 * hours`."""
        lines = [self.number(formula.intercept)]
        for term in formula.terms:
            lines.append(f"{self.signed(term.coefficient)} * {self.term_input(term, schema)}")
        return [self.within_size_limit(line) for line in lines]

    def signed(self, number: float) -> str:
        """Such as `+ 2.5` or `- 40.0`."""
        return f"{'-' if number < 0 else '+'} {self.number(abs(number))}"

    def term_input(self, term: FormulaTerm, schema: Schema) -> str:
        """What the term's coefficient multiplies."""
        column = schema.columns[term.column]
        if term.reads_numbers:
            return self.numeric_input(term, column)
        if term.kind is TermKind.LEVEL:
            condition = self.among(column, [column.levels[term.level]])
        elif column.kind.has_levels:  # a new category is missing too
            condition = self.any_category_but(column, [], negated=True)
        else:
            condition = self.is_missing(column)
        return self.first_match([(condition, "1")], "0")

    def one_of(self, column: Column, levels: Sequence[Level], negated: bool) -> str:
        """The condition that the value is one of these categories. If `negated`, it holds for a missing value."""
        if not levels:
            return self.true if negated else self.false
        return self.not_among_or_missing(column, levels) if negated else self.among(column, levels)

    def any_category_but(self, column: Column, levels: Sequence[Level], negated: bool) -> str:
        """As `one_of`, for all the column's other categories. A new category is not among them."""
        excluded = set(levels)
        return self.one_of(column, [level for level in column.levels if level not in excluded], negated)

    @abstractmethod
    def column_reference(self, column: Column) -> str:
        """The code that reads a column of the row."""

    @abstractmethod
    def number(self, number: float) -> str:
        """A literal that is read back as exactly this float64."""

    @abstractmethod
    def numeric_input(self, term: FormulaTerm, column: Column) -> str:
        """`term_input` for a value or a hinge."""

    @abstractmethod
    def compare(self, column: Column, threshold: float, *, above: bool, or_missing: bool) -> str:
        """The condition that the value is above the threshold or, if not `above`, at most the threshold."""

    @abstractmethod
    def between(self, column: Column, lower: float, upper: float) -> str:
        """The condition that the value is above `lower` and at most `upper`."""

    @abstractmethod
    def any_of(self, conditions: Sequence[str]) -> str:
        """The condition that one or more of two or more conditions hold."""

    @abstractmethod
    def is_known(self, column: Column) -> str: ...

    @abstractmethod
    def is_missing(self, column: Column) -> str: ...

    @abstractmethod
    def among(self, column: Column, levels: Sequence[Level]) -> str: ...

    @abstractmethod
    def not_among_or_missing(self, column: Column, levels: Sequence[Level]) -> str: ...

    @abstractmethod
    def first_match(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        """The value of the first (condition, value) whose condition holds."""

    @abstractmethod
    def comment(self, text: str) -> str:
        """A comment on one line. Whatever the text holds, none of it becomes code."""

    @abstractmethod
    def is_one(self, value: str) -> str:
        """A value that is 0 or 1, as a condition."""


class Test(NamedTuple):
    """A node's own test or one of its surrogates. A threshold is one cut, with an interval on either side of it."""

    record: Any
    column: Column
    cuts: list[float]
    branch_by_interval: Sequence[int]
    codes_by_branch: dict[int, Sequence[int]]  # for a column of categories, those that the test lists


class Splits:
    """The children, tests and fallback of each of a tree's nodes."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._schema = schema
        self.parents: list[int] = tree.parents.tolist()
        self._first_children: list[int] = tree.nodes["first_child"].tolist()
        self._n_children: list[int] = tree.nodes["n_children"].tolist()
        self._fallbacks: list[int] = tree.nodes["fallback"].tolist()
        self._shares: list[float] = tree.nodes["share"].tolist()
        self.tests = cache(self._read_tests)

    def children(self, node: int) -> range:
        first_child = self._first_children[node]
        return range(first_child, first_child + self._n_children[node])

    def path(self, top: int, bottom: int) -> list[tuple[int, int]]:
        """(node, child) for each step down."""
        steps = []
        while bottom != top:
            steps.append((self.parents[bottom], bottom))
            bottom = self.parents[bottom]
        return steps[::-1]

    def is_wide(self, node: int) -> bool:
        """Whether a node has so many branches that the code for one should not name all the others."""
        return self._n_children[node] > _MAX_NARROW_BRANCHES

    def fallback(self, node: int) -> int:
        """The child of a row that no test answers, or SHARED."""
        branch = self._fallbacks[node]
        return SHARED if branch == SHARED else self._first_children[node] + branch

    def share(self, node: int, child: int) -> float:
        """What the child gets of a row that no test of the node can answer, if the node shares such rows."""
        return self._shares[child] if self._fallbacks[node] == SHARED else 0.0

    def _read_tests(self, node: int) -> list[Test]:
        surrogates = self._tree.surrogates_of(node)
        if len(surrogates) > _MAX_SURROGATES:
            message = tr(
                "A node has too many surrogates to export. Fit with max_surrogates={limit}.", limit=_MAX_SURROGATES
            )
            raise InputError(message)
        tests = [self._read_test(node, self._tree.nodes[node])]
        for surrogate in surrogates:
            tests.append(self._read_test(node, surrogate, [int(surrogate["below"]), int(surrogate["above"])]))
        return tests

    def _read_test(self, node: int, record: Any, branch_by_interval: Sequence[int] = ()) -> Test:
        """Unless `branch_by_interval` says otherwise, the intervals lead to the branches in order."""
        column = tested_column(self._tree, self._schema, record)
        codes_by_branch: dict[int, Any] = {}
        if record["kind"] == LEVELS:
            for code, branch in self._tree.table(record).tolist():
                codes_by_branch.setdefault(branch, []).append(code)
            return Test(record, column, [], (), codes_by_branch)

        cuts = self._tree.cuts_of(record).tolist()
        branch_by_interval = branch_by_interval or range(len(cuts) + 1)
        if column.kind is Kind.ORDERED:
            codes = self._ordered_codes[node].get(column.name, range(len(column.levels)))
            for branch, own_codes in zip(branch_by_interval, _cut(codes, cuts), strict=True):
                codes_by_branch.setdefault(branch, []).extend(own_codes)
        return Test(record, column, cuts, branch_by_interval, codes_by_branch)

    @cached_property
    def _ordered_codes(self) -> list[dict[str, range]]:
        """By node and ordered column, the categories that the tests above let through. No other needs to be listed."""
        by_node: list[dict[str, range]] = [{}] * len(self._tree)
        for node, (position, kind) in enumerate(self._tree.nodes[["column", "kind"]].tolist()):
            column = self._schema.columns[position]
            for child in self.children(node):
                by_node[child] = by_node[node]
            if kind in (THRESHOLD, INTERVALS) and column.kind is Kind.ORDERED:
                codes = by_node[node].get(column.name, range(len(column.levels)))
                cuts = self._tree.cuts_of(self._tree.nodes[node]).tolist()
                # The empty range is for a branch of missing values, if there is one.
                codes_by_branch = [*_cut(codes, cuts), range(0)]
                for child, own_codes in zip(self.children(node), codes_by_branch, strict=False):
                    by_node[child] = by_node[node] | {column.name: own_codes}
        return by_node


class Routing(Splits):
    """The conditions under which a row that has reached a node takes each of its branches, in one language."""

    def __init__(self, tree: Tree, schema: Schema, language: Language) -> None:
        super().__init__(tree, schema)
        self._language = language
        # The same condition is needed again for each class's probability.
        self._condition = cache(self._write_condition)

    def takes(self, node: int, child: int) -> str:
        """The condition that a row goes from the node to this child, whole."""
        return self.takes_any(node, [child])

    def takes_any(self, node: int, children: Iterable[int]) -> str:
        branches = frozenset(child - self._first_children[node] for child in children)
        return self._language.within_size_limit(self._condition(node, branches))

    def answers(self, node: int) -> list[tuple[str, int]]:
        """(condition, child) for each answer of the node's test and surrogates. The first that holds decides."""
        answers = []
        for test in self.tests(node):
            branches = {*test.codes_by_branch, *test.branch_by_interval}
            if test.record["kind"] == LEVELS and test.record["other"] != NO_ANSWER:
                branches.add(int(test.record["other"]))
            for branch in sorted(branches):
                condition = self._language.within_size_limit(self._answers_with(node, test, frozenset([branch])))
                if condition != self._language.false:
                    answers.append((condition, self._first_children[node] + branch))
        return answers

    def _other_branches(self, node: int, branches: frozenset[int]) -> frozenset[int]:
        return frozenset(range(self._n_children[node])) - branches

    def _write_condition(self, node: int, branches: frozenset[int]) -> str:
        """The condition that a row goes to one of these branches.

        The first test that has an answer decides. For the left branch of `a ≤ 5`, with the surrogate `b ≤ 2` and the
        fallback to the right, it is 1 if a ≤ 5, else 0 if a > 5, else 1 if b ≤ 2, else 0.
        """
        language = self._language
        *earlier_tests, last_test = self.tests(node)
        has_fallback = self._fallbacks[node] in branches
        last_condition = self._answers_with(node, last_test, branches, or_no_answer=has_fallback)
        if not earlier_tests:
            return last_condition
        other_branches = self._other_branches(node, branches)
        cases = []
        for test in earlier_tests:
            cases.append((self._answers_with(node, test, branches), "1"))
            cases.append((self._answers_with(node, test, other_branches), "0"))
        cases.append((last_condition, "1"))
        return language.is_one(language.first_match(cases, "0"))

    def _answers_with(self, node: int, test: Test, branches: frozenset[int], or_no_answer: bool = False) -> str:
        """The condition that one test answers with one of these branches."""
        if not test.column.kind.has_levels:
            return self._interval_condition(test, branches, or_no_answer)
        # A new category has no answer either, and cannot be listed. So the categories that go elsewhere are listed.
        named_branches = self._other_branches(node, branches) if or_no_answer else branches
        return self._category_condition(test, named_branches, negated=or_no_answer)

    def _category_condition(self, test: Test, branches: frozenset[int], negated: bool) -> str:
        """The condition that the row has, or has not, a category that the test sends to one of these branches."""
        language = self._language
        column = test.column
        if test.record["kind"] == LEVELS and int(test.record["other"]) in branches:
            excluded = levels_of(test, test.codes_by_branch.keys() - branches)
            return language.any_category_but(column, excluded, negated)
        return language.one_of(column, levels_of(test, branches), negated)

    def _interval_condition(self, test: Test, branches: frozenset[int], or_no_answer: bool) -> str:
        """The condition that the row's value is in an interval that the test sends to one of these branches."""
        language = self._language
        ranges = ranges_of(test, branches)
        if len(ranges) == 1:
            return self._range_condition(test.column, *ranges[0], or_missing=or_no_answer)
        conditions = [self._range_condition(test.column, lower, upper, or_missing=False) for lower, upper in ranges]
        if or_no_answer:
            conditions.append(language.is_missing(test.column))
        if len(conditions) > 1:
            return language.any_of(conditions)
        return conditions[0] if conditions else language.false

    def _range_condition(self, column: Column, lower: float | None, upper: float | None, or_missing: bool) -> str:
        language = self._language
        if lower is not None and upper is not None:
            condition = language.between(column, lower, upper)
            return language.any_of([condition, language.is_missing(column)]) if or_missing else condition
        if lower is not None:
            return language.compare(column, lower, above=True, or_missing=or_missing)
        if upper is not None:
            return language.compare(column, upper, above=False, or_missing=or_missing)
        return language.true if or_missing else language.is_known(column)


def ranges_of(test: Test, branches: frozenset[int]) -> list[tuple[float | None, float | None]]:
    """(lower, upper) for each run of neighbouring intervals that lead to these branches. An open end is None."""
    ranges: list[tuple[float | None, float | None]] = []
    lower = None
    is_in_run = False
    for branch, cut in zip(test.branch_by_interval, [*test.cuts, math.inf], strict=True):
        upper = None if cut == math.inf else cut
        if branch in branches:
            ranges.append((ranges.pop()[0] if is_in_run else lower, upper))
        if upper is None:  # no value is above infinity, even if the test has a branch for that
            break
        is_in_run = branch in branches
        lower = upper
    return ranges


def levels_of(test: Test, branches: Iterable[int]) -> list[Level]:
    codes = [code for branch in branches for code in test.codes_by_branch.get(branch, ())]
    return [test.column.levels[code] for code in sorted(codes)]


def _cut(codes: range, cuts: Sequence[float]) -> list[range]:
    """The codes in each interval: those that are at most the first cut, and so on to those above the last."""
    bounds = [0, *(bisect_right(codes, cut) for cut in cuts), len(codes)]
    return [codes[start:stop] for start, stop in pairwise(bounds)]


def check_one_type(name: str, levels: Sequence[Level], form: str) -> None:
    n_texts = sum(isinstance(level, str) for level in levels)
    if 0 < n_texts < len(levels):
        message = tr(
            "{name!r} has both text and numbers, and a column in {form} has one type. Convert it with .astype(str) and "
            "fit again.",
            name=name,
            form=form,
        )
        raise InputError(message)


def is_time(column: Column) -> bool:
    """Whether a column holds dates, times or durations."""
    return not column.kind.has_levels and column.kind is not Kind.NUMBER
