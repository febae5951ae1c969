"""Making a tree from its nodes in a model file. Every index is checked here, because the kernels check none."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind, Schema
from glasstree.export import format as file
from glasstree.export.format import DamageError
from glasstree.tree.building import (
    NodeRecord,
    Split,
    SplitTest,
    Surrogate,
    build_tree,
    level_test,
    linear_test,
    threshold_test,
)
from glasstree.tree.layout import BY_VALUE, NO_ANSWER, SHARED
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

_MAX_PROBABILITY = 1 + 1e-9  # which allows for rounding
_MAX_PREDICTED_NUMBER = 1e101
_ROUNDING_OF_ROWS = 1e-5
_MAX_TIME = 2.0**62  # in days or microseconds, so that it fits an int64


class TreeReader:
    """Reads the trees of one model. Anything that does not suit its columns and targets raises DamageError."""

    def __init__(self, schema: Schema, task: Task, is_rule_set: bool) -> None:
        self._columns = schema.columns
        self._task = task
        self._is_rule_set = is_rule_set
        self._n_classes = int(task.class_bounds[-1])  # of all targets together, and 0 for regression
        self._n_values = self._n_classes or len(task.targets)

    def read(self, saved: file.Tree) -> Tree:
        tree = build_tree(self._read_nodes(saved.nodes))
        self._check_values(tree.values)
        if saved.row_counts is not None:
            tree = replace(tree, row_counts=self._read_row_counts(saved.row_counts, tree))
        if saved.effective_rows is not None:
            tree = replace(tree, effective_rows=_read_effective_rows(saved.effective_rows, tree))
        return tree

    def _read_nodes(self, nodes: list[file.Node]) -> list[NodeRecord]:
        records = []
        next_child = 1  # in breadth-first order, this is the first child of the next node that has a split
        for index, node in enumerate(nodes):
            try:
                if index >= next_child:
                    raise DamageError("it is no node's child")
                if len(node.values) != self._n_values or len(node.counts) != self._n_classes:
                    raise DamageError("its values do not fit the targets")
                if index == 0 and node.weight == 0:
                    raise DamageError("it has no weight")
                split = None
                if node.split is not None:
                    split = self._read_split(node.split, next_child, nodes)
                    next_child += len(split.children)
            except DamageError as error:
                raise DamageError(f"in node {index}, {error}") from None
            records.append(NodeRecord(node.values, node.counts, node.rows, node.weight, node.loss, node.share, split))
        return records

    def _check_values(self, values: Array) -> None:
        has_probabilities = self._task.has_probabilities
        limit = _MAX_PROBABILITY if has_probabilities else _MAX_PREDICTED_NUMBER
        if np.abs(values).max() > limit:
            raise DamageError("a predicted value is out of range")
        if not has_probabilities:
            return
        for probabilities in self._task.by_target(values):
            if self._is_rule_set:
                is_valid = bool(np.count_nonzero(probabilities) <= 1)
            else:
                is_valid = np.allclose(probabilities.sum(axis=1), 1)
            if probabilities.min() < 0 or not is_valid:
                raise DamageError("some probabilities do not sum to 1, or a rule has several votes")

    def _read_row_counts(self, saved: list[list[float]], tree: Tree) -> Array:
        has_right_shape = len(saved) == len(tree) and all(len(counts) == self._n_classes for counts in saved)
        if self._n_classes == 0 or not has_right_shape:
            raise DamageError("the row counts do not fit the nodes and classes")
        row_counts = np.array(saved, dtype=np.float64)
        if not self._task.add_up_to(row_counts, tree.nodes["rows"]):
            raise DamageError("some row counts do not add up to the rows")
        return row_counts

    def _read_split(self, split: file.Split, first_child: int, nodes: list[file.Node]) -> Split:
        n_children = len(split.children)
        children_stop = first_child + n_children
        if children_stop > len(nodes) or split.children != list(range(first_child, children_stop)):
            raise DamageError("the children are not the next nodes in breadth-first order")
        if n_children != 2 and not isinstance(split.test, file.LevelTest):
            raise DamageError("a threshold has more than two branches")

        if split.fallback == "shared":
            total_share = sum(nodes[child].share for child in split.children)
            if not math.isclose(total_share, 1):
                raise DamageError("the shares do not sum to 1")
            fallback = SHARED
        else:
            if split.fallback >= n_children:
                raise DamageError("the fallback is not a branch")
            fallback = split.fallback

        test = self._read_test(split.test, n_children)
        if not split.surrogates:
            return Split(test, split.children, fallback)
        surrogates = [self._read_surrogate(surrogate, n_children) for surrogate in split.surrogates]
        return Split(test, split.children, fallback, surrogates)

    def _read_surrogate(self, surrogate: file.Surrogate, n_children: int) -> Surrogate:
        if max(surrogate.below, surrogate.above) >= n_children:
            raise DamageError("a surrogate leads to no branch")
        test = self._read_test(surrogate.test, n_children)
        return Surrogate(test, surrogate.below, surrogate.above, surrogate.agreement, surrogate.adjusted)

    def _read_test(self, test: file.ThresholdTest | file.LevelTest | file.LinearTest, n_children: int) -> SplitTest:
        if isinstance(test, file.ThresholdTest):
            return _read_threshold_test(test, self._column_at(test.column))
        if isinstance(test, file.LevelTest):
            return _read_level_test(test, self._column_at(test.column), n_children)
        terms = [self._read_term(term) for term in test.terms]
        return linear_test(terms, float(test.threshold))

    def _read_term(self, term: file.Term) -> tuple[float, float, int, int]:
        column = self._column_at(term.column)
        if term.level is None:
            level = BY_VALUE
            suits_column = column.kind is Kind.NUMBER
        else:
            level = term.level
            suits_column = level < len(column.levels)
        if not suits_column:
            raise DamageError("a term does not suit its column")
        return term.coefficient, term.importance, term.column, level

    def _column_at(self, position: int) -> Column:
        if position >= len(self._columns):
            raise DamageError("the column does not exist")
        return self._columns[position]


def _read_effective_rows(saved: list[float], tree: Tree) -> Array:
    if len(saved) != len(tree):
        raise DamageError("the effective rows do not fit the nodes")
    effective_rows = np.array(saved, dtype=np.float64)
    rows = tree.nodes["rows"]
    if (effective_rows - rows > _ROUNDING_OF_ROWS * (rows + 1)).any():
        raise DamageError("a node has more effective rows than rows")
    return effective_rows


def _read_threshold_test(test: file.ThresholdTest, column: Column) -> SplitTest:
    threshold = float(test.threshold)
    if column.kind is not Kind.NUMBER:
        _check_whole_threshold(threshold, column)
    return threshold_test(test.column, threshold)


def _check_whole_threshold(threshold: float, column: Column) -> None:
    """Ordered categories and times are held as whole numbers, and a threshold must be one of those to be printed."""
    if column.kind is Kind.CATEGORY:
        raise DamageError("the test does not suit its column")
    if threshold == math.inf:  # which separates known values from missing ones
        return
    if column.kind is Kind.ORDERED:
        is_in_range = 0 <= threshold < len(column.levels)
    else:
        is_in_range = -_MAX_TIME <= threshold < _MAX_TIME
    if not is_in_range or not threshold.is_integer():
        raise DamageError("the threshold is no value of its column")


def _read_level_test(test: file.LevelTest, column: Column, n_children: int) -> SplitTest:
    if column.kind is not Kind.CATEGORY:
        raise DamageError("the test does not suit its column")
    is_rising_within_column = all(low < high for low, high in pairwise([*test.levels, len(column.levels)]))
    if not is_rising_within_column or len(test.levels) != len(test.branches):
        raise DamageError("the levels are not the column's, in order")
    other = NO_ANSWER if test.other is None else test.other
    if max([other, *test.branches]) >= n_children:
        raise DamageError("a level leads to no branch")
    separates_known_from_missing = n_children == 2 and other == 0
    if not test.levels and not separates_known_from_missing:
        raise DamageError("a test has no levels")
    levels = list(zip(test.levels, test.branches, strict=True))
    return level_test(test.column, levels, other)
