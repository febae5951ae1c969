"""A tree's splits in PMML: as the predicates of its nodes, and as fields that hold the child that a row goes to."""

import math
import re
import sys
from collections.abc import Sequence
from functools import cache

from glasstree.data.schema import Column, Level, Schema
from glasstree.export.logic import Splits, Test, levels_of, ranges_of
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import element
from glasstree.export.pmml.fields import Scope
from glasstree.tree.conditions import Combination
from glasstree.tree.layout import LEVELS, NO_ANSWER, SHARED
from glasstree.tree.tree import Tree

_FITS_ARRAY = re.compile(r'[^"\\\t\n\r]+')  # engines differ in how they read anything else between an array's quotes


class PMMLSplits(Splits):
    """The fields that are derived on the way are added to `scope`."""

    def __init__(self, tree: Tree, schema: Schema, scope: Scope) -> None:
        super().__init__(tree, schema)
        self._scope = scope
        self._field = cache(self._find_field)
        self._answer = cache(self._derive_answer)
        self._is_plain = cache(self._can_be_plain)

    def predicate(self, node: int, child: int) -> str:
        """That a row goes to this child, for a tree with default children.

        For a row that no test answers, it is not true of any other child, and not false of the fallback.
        """
        tests = self.tests(node)
        if len(tests) == 1:
            return self._lone_predicate(node, child)
        return xml.compound_predicate("surrogate", [self._surrogate(node, rank, child) for rank in range(len(tests))])

    def full_predicate(self, node: int, child: int) -> str:
        """That a row goes to this child whole, where an unknown predicate counts as false."""
        predicate = self.predicate(node, child)
        if child != self.fallback(node):
            return predicate
        return xml.compound_predicate("surrogate", [predicate, xml.TRUE])

    def child_field(self, node: int) -> str:
        """The name of a field with the id of the child that a row goes to. It is missing if the row is shared."""
        answers = [xml.field_ref(self._answer(node, rank)) for rank in range(len(self.tests(node)))]
        if self.fallback(node) != SHARED:
            answers.append(xml.constant(self.fallback(node)))
        if len(answers) == 1:
            return self._answer(node, 0)
        child = answers.pop()
        for answer in reversed(answers):
            child = xml.first_known(answer, child)
        return self._scope.derive(f"child_of_{node}", child)

    def _lone_predicate(self, node: int, child: int) -> str:
        """Without surrogates, the fallback can simply take the categories that the test does not know."""
        is_fallback = child == self.fallback(node)
        predicate = self._direct_predicate(node, 0, child, takes_unanswered=is_fallback)
        if predicate == xml.FALSE and is_fallback:
            return xml.simple_predicate(self._field(node, 0), "isMissing")
        if predicate == xml.TRUE and not is_fallback:
            return xml.simple_predicate(self._field(node, 0), "isNotMissing")
        return predicate

    def _surrogate(self, node: int, rank: int, child: int) -> str:
        """A predicate that is unknown just when the test of this rank has no answer."""
        if self._is_plain(node, rank):
            return self._direct_predicate(node, rank, child)
        return xml.simple_predicate(self._answer(node, rank), "equal", str(child))

    def _can_be_plain(self, node: int, rank: int) -> bool:
        """Whether the test answers every known value, and gives each child some of them."""
        if _leaves_out_categories(self.tests(node)[rank]):
            return False
        predicates = (self._direct_predicate(node, rank, child) for child in self.children(node))
        return not any(predicate in (xml.TRUE, xml.FALSE) for predicate in predicates)

    def _direct_predicate(self, node: int, rank: int, child: int, takes_unanswered: bool = False) -> str:
        """That one test sends a known value to this child. If it sends all or none, that is TRUE or FALSE."""
        test = self.tests(node)[rank]
        field = self._field(node, rank)
        branch = child - self.children(node).start
        if not test.column.kind.has_levels:
            ranges = [_range_predicate(field, *bounds) for bounds in ranges_of(test, frozenset([branch]))]
            return xml.compound_predicate("or", ranges) if ranges else xml.FALSE

        takes_the_rest = _other_branch(test) == branch or (takes_unanswered and _leaves_out_categories(test))
        if not takes_the_rest:
            own_levels = levels_of(test, [branch])
            return self._set_predicate(test.column, own_levels, negated=False) if own_levels else xml.FALSE
        excluded = levels_of(test, test.codes_by_branch.keys() - {branch})
        return self._set_predicate(test.column, excluded, negated=True) if excluded else xml.TRUE

    def _set_predicate(self, column: Column, levels: Sequence[Level], negated: bool) -> str:
        categories = self._scope.fields.categories(column)
        values = categories.values(levels)
        is_text = categories.data_type == "string"
        if is_text and (len(values) == 1 or not all(map(_FITS_ARRAY.fullmatch, values))):
            operator = "notEqual" if negated else "equal"
            comparisons = [xml.simple_predicate(column.name, operator, value) for value in values]
            return xml.compound_predicate("and" if negated else "or", comparisons)
        listing = " ".join(f'"{value}"' if is_text else value for value in values)
        array = xml.text_element("Array", listing, n=str(len(values)), type="string" if is_text else "real")
        return element("SimpleSetPredicate", array, field=column.name, booleanOperator="isNotIn" if negated else "isIn")

    def _derive_answer(self, node: int, rank: int) -> str:
        """A field with the id of the child that one test names. It is missing if the test has no answer."""
        test = self.tests(node)[rank]
        field = self._field(node, rank)
        children = self.children(node)
        if test.column.kind.has_levels:
            categories = self._scope.fields.categories(test.column)
            table = []
            for branch, child in enumerate(children):
                table += [(value, str(child)) for value in categories.values(levels_of(test, [branch]))]
            other = _other_branch(test)
            answer = xml.map_values(field, table, "double", default=None if other is None else children[other])
        else:
            bins = []
            for branch, child in enumerate(children):
                for bounds in ranges_of(test, frozenset([branch])):
                    bins += [
                        element("DiscretizeBin", interval, binValue=str(child)) for interval in _intervals(*bounds)
                    ]
            answer = element("Discretize", *bins, field=field, dataType="double")
        return self._scope.derive(f"child_of_{node}_by_{field}", answer)

    def _find_field(self, node: int, rank: int) -> str:
        column = self.tests(node)[rank].column
        if isinstance(column, Combination):
            return self._derive_sum(node, column)
        return self._scope.column(column)

    def _derive_sum(self, node: int, combination: Combination) -> str:
        scope = self._scope
        products = []
        for term in combination.terms:
            if term.level is None:
                operand = xml.field_ref(scope.column(term.column))
            else:
                operand = scope.has_level(term.column, term.level)
            products.append(xml.times(term.coefficient, operand))
        name = f"sum_at_{node}"
        return scope.derive(name, scope.sum_in_order(name, products))


def _other_branch(test: Test) -> int | None:
    """The branch of the known categories that the test does not list, if it has one."""
    other = int(test.record["other"])
    return other if test.record["kind"] == LEVELS and other != NO_ANSWER else None


def _leaves_out_categories(test: Test) -> bool:
    """Whether the test has no answer for some categories that the model knows, since no row brought them to it."""
    if test.record["kind"] != LEVELS or _other_branch(test) is not None:
        return False
    return sum(map(len, test.codes_by_branch.values())) < len(test.column.levels)


def _range_predicate(field: str, lower: float | None, upper: float | None) -> str:
    comparisons = []
    if lower is not None:
        operator = "greaterOrEqual" if lower == -math.inf else "greaterThan"
        comparisons.append(xml.simple_predicate(field, operator, _margin(lower)))
    if upper is not None:
        operator = "lessThan" if upper == -math.inf else "lessOrEqual"
        comparisons.append(xml.simple_predicate(field, operator, _margin(upper)))
    return xml.compound_predicate("and", comparisons) if comparisons else xml.TRUE


def _intervals(lower: float | None, upper: float | None) -> list[str]:
    """An interval needs at least one end, so the whole line is given in two halves."""
    if lower is None and upper is None:
        return [_interval(None, 0.0), _interval(0.0, None)]
    return [_interval(lower, upper)]


def _interval(lower: float | None, upper: float | None) -> str:
    left = "closed" if lower == -math.inf else "open"
    right = "Open" if upper in (None, -math.inf) else "Closed"
    return element("Interval", closure=left + right, leftMargin=_margin(lower), rightMargin=_margin(upper))


def _margin(end: float | None) -> str | None:
    """Engines share no spelling of infinity, so a cut above -inf is written as one below the lowest finite number."""
    if end is None:
        return None
    return xml.number(max(end, -sys.float_info.max))
