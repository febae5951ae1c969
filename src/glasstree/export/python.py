"""A model as a Python module that needs only the standard library.

The trees' functions are written here. The rest is in `templates/module.py.jinja`, which each task's template extends.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, assert_never

import numpy as np

from glasstree.arrays import Array
from glasstree.data.precision import NARROW_TYPES, as_printed
from glasstree.data.schema import Column, Kind, Level
from glasstree.data.spellings import are_numbers, other_spellings
from glasstree.data.values import decode_value
from glasstree.export.annotations import (
    EDITED_HEADER,
    is_edited,
    leaf_overrides,
    node_comments,
)
from glasstree.export.logic import Language, Routing, is_time
from glasstree.export.nesting import Nesting
from glasstree.export.risk_groups import RiskGroups, group_numbers
from glasstree.language import ENGLISH, using_language
from glasstree.render.formats.figures import count_text
from glasstree.render.pages import filled
from glasstree.text import printable
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.formulas import MAX_EXPONENT, FormulaTerm, TermKind, other_class_shares
from glasstree.tree.layout import SHARED
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification, tie_of
from glasstree.tree.ties import named_ties
from glasstree.tree.tree import Tree
from glasstree.tree.view import decision_of

_INDENT = "    "
_MAX_OTHER_CATEGORIES = 16  # that a test lists, when it could name the few that it does not mean


def python_text(model: Model, title: str) -> str:
    language = _Python()
    shares_rows = any(tree.shares_rows for tree in model.trees)
    tree_bodies = [_TreeFunction(model, tree, language, shares_rows).body() for tree in model.trees]
    formula_variables = _formula_variables(model, language)
    # Only now is it known which columns the trees and formulas read.
    columns = language.used_columns
    readers = {name: _reader_name(columns[name]) for name in model.schema.names if name in columns}
    return filled(
        "glasstree.export",
        "survival.py.jinja" if model.task.has_durations else f"{model.task.name}.py.jinja",
        title=title,
        readers=readers,
        categories=language.categories,
        synonyms=_synonyms(model, columns),
        printed_thresholds=_printed_thresholds(model, columns),
        tree_bodies=tree_bodies,
        shares_rows=shares_rows,
        leaf_values=[_by_leaf(tree, tree.values) for tree in model.trees],
        interval=model.interval,
        interval_offsets=_by_leaf(model.trees[0], model.trees[0].interval_offsets),
        n_values=model.trees[0].values.shape[1],
        weights=model.combiner.weights.tolist(),
        tie=tie_of(model.task),
        header=EDITED_HEADER if is_edited(model) else None,
        leaf_names=model.leaf_names,
        decisions=model.leaf_decisions,
        overrides=leaf_overrides(model),
        **_risk_group_variables(model),
        **formula_variables,
        **_combiner_variables(model.combiner),
        **_task_variables(model.task),
    )


def _risk_group_variables(model: Model) -> dict[str, Any]:
    """A tree with an event numbers its segments. A survival tree also has their medians and curves."""
    if model.task.has_durations:
        risk_groups = RiskGroups(model)
        return {"group_numbers": risk_groups.numbers, "risk_groups": risk_groups}
    return {"group_numbers": group_numbers(model) if model.ranks_segments else None}


def _combiner_variables(combiner: Combiner) -> dict[str, Any]:
    """`combiner` chooses the template's code for putting the trees' values together."""
    match combiner:
        case Mean() if len(combiner.weights) == 1:
            return {"combiner": "single tree"}
        case Mean():
            return {"combiner": "mean", "total_weight": sum(combiner.weights.tolist())}
        case Vote():
            return {"combiner": "vote", "default": combiner.default.tolist()}
        case _:
            assert_never(combiner)


def _task_variables(task: Task) -> dict[str, Any]:
    return {
        "targets": task.targets,
        "has_one_target": len(task.targets) == 1,
        "class_ranges": list(pairwise(task.class_bounds.tolist())),
        "priorities": list(task.priorities),
        "utilities": None if task.costs is None else as_classification(task).utilities.T.tolist(),
    }


def _formula_variables(model: Model, language: Language) -> dict[str, Any]:
    tree = model.trees[0]
    if tree.formulas is None:
        return {"formulas": None, "link": None}
    leaves = np.flatnonzero(tree.is_leaf).tolist()
    event = model.task.event
    return {
        "formulas": {leaf: language.formula_lines(tree.formulas[leaf], model.schema) for leaf in leaves},
        "link": tree.formulas[0].link.value,
        "max_exponent": MAX_EXPONENT,
        "event": event,
        "other_class_shares": None if event is None else _by_leaf(tree, other_class_shares(tree.values, event)),
    }


def _by_leaf(tree: Tree, by_node: Array | None) -> dict[int, tuple[float, ...]]:
    if by_node is None:
        return {}
    leaves = np.flatnonzero(tree.is_leaf).tolist()
    return {leaf: tuple(by_node[leaf].tolist()) for leaf in leaves}


def _reader_name(column: Column) -> str:
    """The function of the module that encodes a value of this column."""
    if column.kind.has_levels:
        return "_numeric_category" if are_numbers(column.levels) else "_category"
    return "_utc_datetime" if column.utc else f"_{column.kind}"


def _synonyms(model: Model, columns: Mapping[str, Column]) -> dict[str, Mapping[Any, Level]]:
    """By column, the values that stand for a category or a threshold."""
    ties = named_ties(model)
    by_column = {}
    for name, column in columns.items():
        synonyms: Mapping[Any, Level] = ties.get(name) or other_spellings(column.levels)
        if synonyms:
            by_column[name] = synonyms
    return by_column


def _printed_thresholds(model: Model, columns: Mapping[str, Column]) -> dict[str, dict[float, float]]:
    """By column, and then by the decimal that a narrow float prints as, the threshold that the float is tied with."""
    by_column: dict[str, dict[float, float]] = {}
    for width in NARROW_TYPES:
        for name, ties in named_ties(model, width).items():
            if name not in columns:
                continue
            printed = as_printed(np.array(list(ties)), width).tolist()
            thresholds = by_column.setdefault(name, {})
            thresholds.update(zip(printed, ties.values(), strict=True))
    return by_column


class _Python(Language):
    """A user's text gets into the code only through `repr` or `comment`.

    A missing value is NaN, for which no comparison holds.
    """

    true = "True"
    false = "False"

    def __init__(self) -> None:
        super().__init__()
        self.categories: dict[str, str] = {}  # by column, the set of them all, if the code so far needs it

    def column_reference(self, column: Column) -> str:
        return f"x[{column.name!r}]"

    def number(self, number: float) -> str:
        return repr(float(number)) if math.isfinite(number) else f"float('{number}')"

    def numeric_input(self, term: FormulaTerm, column: Column) -> str:
        low, high, fill = map(self.number, (term.low, term.high, term.fill))
        used = f"_clipped({self.value(column)}, {low}, {high}, if_missing={fill})"
        return used if term.kind is TermKind.VALUE else f"max(0, {used} {self.signed(-term.knot)})"

    def compare(self, column: Column, threshold: float, *, above: bool, or_missing: bool) -> str:
        operator = ">" if above else "<="
        comparison = f"{self.value(column)} {operator} {self._threshold(column, threshold)}"
        return f"({comparison} or {self.is_missing(column)})" if or_missing else comparison

    def between(self, column: Column, lower: float, upper: float) -> str:
        return f"{self._threshold(column, lower)} < {self.value(column)} <= {self._threshold(column, upper)}"

    def any_of(self, conditions: Sequence[str]) -> str:
        return "(" + " or ".join(conditions) + ")"

    def is_known(self, column: Column) -> str:
        return f"not {self.is_missing(column)}"

    def is_missing(self, column: Column) -> str:
        return f"isnan({self.value(column)})"

    def among(self, column: Column, levels: Sequence[Level]) -> str:
        if len(levels) == 1:
            return f"{self.value(column)} == {levels[0]!r}"
        return f"{self.value(column)} in {_set_literal(levels)}"

    def not_among_or_missing(self, column: Column, levels: Sequence[Level]) -> str:
        if len(levels) == 1:
            return f"{self.value(column)} != {levels[0]!r}"
        return f"{self.value(column)} not in {_set_literal(levels)}"

    def any_category_but(self, column: Column, levels: Sequence[Level], negated: bool) -> str:
        if len(column.levels) - len(levels) <= max(len(levels), _MAX_OTHER_CATEGORIES):
            return super().any_category_but(column, levels, negated)
        if column.name not in self.categories:
            self.categories[column.name] = _set_literal(column.levels)
        is_known = f"{self.value(column)} in _CATEGORIES[{column.name!r}]"
        condition = f"({self.one_of(column, levels, negated=True)} and {is_known})"
        return f"not {condition}" if negated else condition

    def first_match(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        alternatives = [f"{value} if {condition}" for condition, value in cases]
        alternatives.append(otherwise)
        return "(" + " else ".join(alternatives) + ")"

    def comment(self, text: str) -> str:
        return f"# {printable(text)}"

    def is_one(self, value: str) -> str:
        return value

    def _threshold(self, column: Column, threshold: float) -> str:
        """A time is written as a call of its column's reader, so that people can read it."""
        if not is_time(column):
            return self.number(threshold)
        if column.kind is Kind.DURATION:
            return f"_duration(timedelta(microseconds={int(threshold)}))"
        moment = decode_value(column, threshold)
        if not hasattr(moment, "isoformat"):  # it is outside the range of Python's dates
            return self.number(threshold)
        return f"{_reader_name(column)}({str(moment)!r})"


def _set_literal(levels: Sequence[Level]) -> str:
    return "{" + ", ".join(repr(level) for level in levels) + "}"


class _TreeFunction:
    """A tree's function returns the row's leaf. If the model shares rows, it yields each leaf with its share."""

    def __init__(self, model: Model, tree: Tree, language: Language, shares_rows: bool) -> None:
        self._model = model
        self._tree = tree
        self._language = language
        self._shares_rows = shares_rows
        self._routing = Routing(tree, model.schema, language)
        self._nesting = Nesting(tree, [str(node) for node in range(len(tree))])
        self._decisions = model.decisions if model.has_decisions else model.task.decide(tree.values)
        self._comments = node_comments(model)

    def body(self) -> str:
        write_lines = self._lines_with_shares if self._shares_rows else self._lines
        return "\n".join(write_lines(node=0, depth=1))

    def _lines(self, node: int, depth: int) -> Iterator[str]:
        indent = _INDENT * depth
        while not self._tree.is_leaf[node]:
            *others, last = self._nesting.children(node)
            yield from self._comment_lines(node, depth)
            yield from self._lines_choosing_child(node, depth)
            for child in others:
                yield f"{indent}if {self._takes(node, child, depth)}:"
                yield from self._lines(child, depth + 1)
            node = last
        yield from self._comment_lines(node, depth)
        yield f"{indent}return {node}  # {self._leaf_summary(node)}"

    def _lines_with_shares(self, node: int, depth: int) -> Iterator[str]:
        """Each depth of block has a variable for the share of the row that has come so far."""
        indent = _INDENT * depth
        share = f"share{depth}"
        child_share = f"share{depth + 1}"
        while not self._tree.is_leaf[node]:
            *others, last = self._nesting.children(node)
            yield from self._comment_lines(node, depth)
            yield from self._lines_choosing_child(node, depth)
            for child in others:
                yield f"{indent}{child_share} = {share} * {self._factor(node, child, depth)}"
                yield f"{indent}if {child_share}:"
                yield from self._lines_with_shares(child, depth + 1)
            yield f"{indent}{share} *= {self._factor(node, last, depth)}"
            node = last
        yield from self._comment_lines(node, depth)
        yield f"{indent}yield {node}, {share}  # {self._leaf_summary(node)}"

    def _comment_lines(self, node: int, depth: int) -> Iterator[str]:
        if node in self._comments:
            yield _INDENT * depth + self._language.comment(self._comments[node])

    def _has_child_variable(self, node: int) -> bool:
        """Whether to work out a node's child once, since a condition for each would name all the other categories."""
        routing = self._routing
        if not routing.is_wide(node):
            return False
        return routing.fallback(node) == SHARED or len(self._tree.surrogates_of(node)) > 0

    def _lines_choosing_child(self, node: int, depth: int) -> Iterator[str]:
        """The answers are in reverse, so that the first one wins. Python cannot parse a long chain of `elif`."""
        if not self._has_child_variable(node):
            return
        indent = _INDENT * depth
        fallback = self._routing.fallback(node)
        yield f"{indent}child{depth} = {None if fallback == SHARED else fallback}"
        for condition, child in reversed(self._routing.answers(node)):
            yield f"{indent}if {condition}:"
            yield f"{indent}{_INDENT}child{depth} = {child}"

    def _takes(self, node: int, child: int, depth: int) -> str:
        return f"child{depth} == {child}" if self._has_child_variable(node) else self._routing.takes(node, child)

    def _factor(self, node: int, child: int, depth: int) -> str:
        """The part of a row at the node that goes to this child: all of it, none of it, or the child's share."""
        language = self._language
        routing = self._routing
        share = routing.share(node, child)
        cases = [(self._takes(node, child, depth), "1")]
        if not share:
            return language.first_match(cases, "0")
        if self._has_child_variable(node):
            goes_elsewhere = f"child{depth} is not None"
        else:
            goes_elsewhere = routing.takes_any(node, set(routing.children(node)) - {child})
        return language.first_match([*cases, (goes_elsewhere, "0")], language.number(share))

    def _leaf_summary(self, leaf: int) -> str:
        if self._model.is_rule_set and not self._tree.values[leaf].any():
            return "no vote"
        prediction = decision_of(self._model.task, self._decisions[leaf])
        with using_language(ENGLISH):  # exported code is the same in every language
            rows = count_text(self._tree.nodes["rows"][leaf])
        if self._model.has_formulas and leaf not in self._model.overrides:
            return f"see _formula_{leaf}, rows: {rows}"
        return f"{prediction!r}, rows: {rows}"
