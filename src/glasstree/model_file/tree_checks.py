"""Checking the trees of a model file, of either kind. Every index is checked here, because the kernels check none."""

import sys
from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Kind, Schema
from glasstree.language import tr, tr_noop
from glasstree.model_file import format as file
from glasstree.model_file.blocks import MAX_ROUNDED_SHARE, Block, bounds_of
from glasstree.model_file.format import DamageError
from glasstree.tree.layout import BY_VALUE, INTERVALS, LEVELS, LINEAR, NO_ANSWER, SHARED, THRESHOLD
from glasstree.tree.tasks.base import Task

_MAX_PREDICTED_NUMBER = 1e101
_ROUNDING_OF_ROWS = 1e-5
_ROUNDING_OF_PROBABILITIES = 1e-5 + 1e-8  # in their sum
_ROUNDING_OF_SHARES = 1e-9
_MAX_TIME = 2.0**62  # in days or microseconds, so that it fits an int64


def _range_of(number_type: Any) -> tuple[float, float]:
    _, bounds = get_args(number_type)
    return bounds.ge, bounds.le


_RANGES = {
    "share": _range_of(file.Share),
    "rows": _range_of(file.Amount),
    "weight": _range_of(file.Amount),
    "loss": _range_of(file.Amount),
    "effective_rows": _range_of(file.Amount),
    "counts": _range_of(file.Amount),
    "row_counts": _range_of(file.RowCount),
    "agreement": (0, MAX_ROUNDED_SHARE),
    "adjusted": (0, MAX_ROUNDED_SHARE),
    "threshold": (-np.inf, np.inf),
    "term_coefficient": (-sys.float_info.max, sys.float_info.max),
    "cut": (-sys.float_info.max, sys.float_info.max),
    "term_importance": (0, MAX_ROUNDED_SHARE),
}


def check_shape(block: Block) -> None:
    """Check that the sizes agree with the lengths of the arrays, and that the nodes form trees.

    It leaves out `share` and the fields by class, so that a reader may compute them afterwards.
    """
    _check_table(block, _total(block, "n_nodes", least=1), "n_children", "rows", "weight", "loss", "effective_rows")
    n_splits = len(block.splits)
    _check_table(block, n_splits, "fallback", "n_surrogates")
    n_surrogates = _total(block, "n_surrogates")
    _check_table(block, n_surrogates, "below", "above", "agreement", "adjusted")
    _check_table(block, n_splits + n_surrogates, "kind", "column", "threshold")
    if not _is_within(block.kind, THRESHOLD, INTERVALS):
        raise DamageError(tr("a test is of an unknown kind"))
    _check_table(block, len(block.level_tests), "other", "n_levels")
    _check_table(block, _total(block, "n_levels"), "level", "branch")
    _check_table(block, len(block.linear_tests), "n_terms")
    n_terms = _total(block, "n_terms", least=1, most=file.MAX_TERMS)
    _check_table(block, n_terms, "term_coefficient", "term_importance", "term_column", "term_level")
    _check_table(block, len(block.interval_tests), "n_cuts")
    _check_table(block, _total(block, "n_cuts", least=1), "cut")

    _require_of_splits(block, block.n_branches >= 2, tr_noop("a split has fewer than two branches"))
    split_bounds = block.split_bounds
    child_bounds = block.child_bounds
    n_roots = np.arange(len(block.node_bounds))
    if not (child_bounds[split_bounds] + n_roots == block.node_bounds).all():
        raise DamageError(tr("a node is no node's child, or a child does not exist"))
    first_children = child_bounds[:-1] + n_roots[1:].repeat(split_bounds[1:] - split_bounds[:-1])
    _require_of_splits(block, first_children > block.splits, tr_noop("it is no node's child"))


def _total(block: Block, name: str, least: int = 0, most: int = file.MAX_INDEX) -> int:
    sizes = getattr(block, name)
    if not _is_within(sizes, least, most):
        raise DamageError(tr("some {name} is out of range", name=name))
    return int(sizes.sum(dtype=np.int64))


def _check_table(block: Block, length: int, *names: str) -> None:
    for name in names:
        array = getattr(block, name)
        if array is not None and (len(array) != length or length > file.MAX_INDEX):
            raise DamageError(tr("the length of {name} does not fit the trees", name=name))


def _is_within(array: Array, least: float, most: float) -> bool:
    """NaN is within no range."""
    return not len(array) or bool(array.min() >= least and array.max() <= most)


def _require(block: Block, is_valid: Array, node_of: Callable[[int], int], fault: str) -> None:
    """`node_of` turns a position in `is_valid` into its node in the block. `fault` is marked with `tr_noop`."""
    if is_valid.all():
        return
    node = node_of(int(is_valid.argmin()))
    root = block.node_bounds[block.node_bounds <= node][-1]
    raise DamageError(tr("in node {node}, {fault}", node=node - root, fault=tr(fault)))


def _require_of_splits(block: Block, is_valid: Array, fault: str) -> None:
    _require(block, is_valid, lambda split: block.splits[split], fault)


def _require_of_tests(block: Block, is_valid: Array, tests: Array | slice, fault: str) -> None:
    """`tests` picks, from all the block's tests, the one that each entry of `is_valid` belongs to."""
    _require(block, is_valid, lambda position: block.splits[block.split_of_test[tests][position]], fault)


def _is_index(indices: Array, sizes: Array | int, least: int = 0) -> Array:
    return (indices >= least) & (indices < sizes)


class TreeChecker:
    """Checks the trees of one model. Anything that does not suit its columns and targets raises DamageError."""

    def __init__(self, schema: Schema, task: Task, is_rule_set: bool) -> None:
        self._task = task
        self._is_rule_set = is_rule_set
        self.n_classes = int(task.class_bounds[-1])  # of all targets together, and 0 for regression
        self.n_values = self.n_classes or len(task.targets)
        # By column.
        self._n_levels = np.array([len(column.levels) for column in schema.columns])
        self._is_number = np.array([column.kind is Kind.NUMBER for column in schema.columns])
        self._is_category = np.array([column.kind is Kind.CATEGORY for column in schema.columns])
        self._is_ordered = np.array([column.kind is Kind.ORDERED for column in schema.columns])

    def check(self, block: Block) -> None:
        check_shape(block)
        for name, (least, most) in _RANGES.items():
            figures = getattr(block, name)
            if figures is not None and not _is_within(figures, least, most):
                raise DamageError(tr("some {name} is out of range", name=name))
        self._check_nodes(block)
        self._check_values(block)
        _check_fallbacks(block)
        self._check_tests(block)
        if len(block.below):
            _check_surrogates(block)
        if len(block.level_tests):
            self._check_level_tests(block)
        if len(block.linear_tests):
            self._check_terms(block)
        if len(block.interval_tests):
            self._check_interval_tests(block)

    def _check_nodes(self, block: Block) -> None:
        n_nodes = len(block.n_children)
        _check_table(block, n_nodes, "share")
        if len(block.values) != n_nodes * self.n_values or len(block.counts) != n_nodes * self.n_classes:
            raise DamageError(tr("the values do not fit the targets"))
        roots = block.node_bounds[:-1]
        _require(block, block.weight[roots] > 0, lambda tree: roots[tree], tr_noop("it has no weight"))

        rows = block.rows
        _require(block, rows[roots] > 0, lambda tree: roots[tree], tr_noop("it has no rows"))
        if block.row_counts is not None:
            if self.n_classes == 0 or len(block.row_counts) != len(block.counts):
                raise DamageError(tr("the row counts do not fit the nodes and classes"))
            if not self._task.add_up_to(block.row_counts.reshape(n_nodes, -1), rows):
                raise DamageError(tr("some row counts do not add up to the rows"))
        if block.effective_rows is not None and (block.effective_rows - rows > _ROUNDING_OF_ROWS * (rows + 1)).any():
            raise DamageError(tr("a node has more effective rows than rows"))

    def _check_values(self, block: Block) -> None:
        values = block.values
        has_probabilities = self._task.has_probabilities
        limits = (0, MAX_ROUNDED_SHARE) if has_probabilities else (-_MAX_PREDICTED_NUMBER, _MAX_PREDICTED_NUMBER)
        if self._task.has_durations:
            limits = (0, _MAX_PREDICTED_NUMBER)  # of a relative risk
        if not _is_within(values, *limits):
            raise DamageError(tr("a predicted value is out of range"))
        if not has_probabilities:
            return
        for probabilities in self._task.by_target(values.reshape(-1, self.n_values)):
            if self._is_rule_set:
                votes_by_rule = np.add.reduceat(np.count_nonzero(probabilities, axis=1), block.node_bounds[:-1])
                is_valid = _is_within(votes_by_rule, 0, 1)
            else:
                totals = probabilities @ np.ones(probabilities.shape[1])  # far faster than a sum along short rows
                is_valid = _is_within(totals, 1 - _ROUNDING_OF_PROBABILITIES, 1 + _ROUNDING_OF_PROBABILITIES)
            if not is_valid:
                raise DamageError(tr("some probabilities do not sum to 1, or a rule has several votes"))

    def _check_tests(self, block: Block) -> None:
        every_test = slice(None)
        _require_of_tests(
            block, _is_index(block.column, len(self._n_levels)), every_test, tr_noop("the column does not exist")
        )
        own_kinds = block.kind[block.is_own_test] if len(block.below) else block.kind
        has_right_branches = (block.n_branches == 2) | (own_kinds == LEVELS) | (own_kinds == INTERVALS)
        _require_of_splits(block, has_right_branches, tr_noop("a threshold has more than two branches"))
        if not self._is_number.all():
            tests = np.flatnonzero(block.kind == THRESHOLD)
            self._check_cuts(block, tests, block.threshold[tests])

    def _check_cuts(self, block: Block, tests: Array, cuts: Array) -> None:
        """`tests` has each cut's test. A cut on ordered categories or times must be a whole number to be printed."""
        columns = block.column[tests]
        _require_of_tests(block, ~self._is_category[columns], tests, tr_noop("the test does not suit its column"))
        is_level = _is_index(cuts, self._n_levels[columns])
        is_time = (cuts >= -_MAX_TIME) & (cuts < _MAX_TIME)
        is_value = np.where(self._is_ordered[columns], is_level, is_time) & (cuts == np.floor(cuts))
        separates_known_from_missing = cuts == np.inf
        is_valid = self._is_number[columns] | is_value | separates_known_from_missing
        _require_of_tests(block, is_valid, tests, tr_noop("the threshold is no value of its column"))

    def _check_interval_tests(self, block: Block) -> None:
        tests = block.interval_tests
        splits = block.split_of_test[tests]
        n_intervals = block.n_cuts + 1
        has_missing_branch = (block.n_branches[splits] == n_intervals + 1) & (block.fallback[splits] == n_intervals)
        has_right_branches = (block.n_branches[splits] == n_intervals) | has_missing_branch
        is_valid = has_right_branches & block.is_own_test[tests] & (block.threshold[tests] == 0)
        _require_of_tests(block, is_valid, tests, tr_noop("the intervals do not fit the branches"))

        test_of_cut = tests.repeat(block.n_cuts)
        is_rising = (block.cut[1:] > block.cut[:-1]) | (test_of_cut[1:] != test_of_cut[:-1])
        _require_of_tests(block, is_rising, test_of_cut[1:], tr_noop("the cuts do not rise"))
        self._check_cuts(block, test_of_cut, block.cut)

    def _check_level_tests(self, block: Block) -> None:
        tests = block.level_tests
        columns = block.column[tests]
        n_branches = block.n_branches[block.split_of_test[tests]]
        _require_of_tests(block, self._is_category[columns], tests, tr_noop("the test does not suit its column"))
        _require_of_tests(block, block.threshold[tests] == 0, tests, tr_noop("a test of levels has a threshold"))
        _require_of_tests(
            block, _is_index(block.other, n_branches, NO_ANSWER), tests, tr_noop("a level leads to no branch")
        )
        separates_known_from_missing = (n_branches == 2) & (block.other == 0)
        _require_of_tests(
            block, (block.n_levels > 0) | separates_known_from_missing, tests, tr_noop("a test has no levels")
        )

        test_of_level = tests.repeat(block.n_levels)
        is_in_order = _is_index(block.level, self._n_levels[columns].repeat(block.n_levels))
        is_in_order[1:] &= (block.level[1:] > block.level[:-1]) | (test_of_level[1:] != test_of_level[:-1])
        _require_of_tests(block, is_in_order, test_of_level, tr_noop("the levels are not the column's, in order"))
        is_branch = _is_index(block.branch, n_branches.repeat(block.n_levels))
        _require_of_tests(block, is_branch, test_of_level, tr_noop("a level leads to no branch"))

    def _check_terms(self, block: Block) -> None:
        tests = block.linear_tests
        test_of_term = tests.repeat(block.n_terms)
        columns = block.term_column
        _require_of_tests(
            block, _is_index(columns, len(self._n_levels)), test_of_term, tr_noop("the column does not exist")
        )
        is_level = _is_index(block.term_level, self._n_levels[columns])
        suits_column = np.where(block.term_level == BY_VALUE, self._is_number[columns], is_level)
        _require_of_tests(block, suits_column, test_of_term, tr_noop("a term does not suit its column"))
        first_columns = columns[bounds_of(block.n_terms)[:-1]]
        _require_of_tests(
            block, block.column[tests] == first_columns, tests, tr_noop("the column is not the first term's")
        )


def _check_fallbacks(block: Block) -> None:
    _require_of_splits(
        block, _is_index(block.fallback, block.n_branches, SHARED), tr_noop("the fallback is not a branch")
    )
    is_shared = block.fallback == SHARED
    if not is_shared.any():
        return
    shares_of_children = np.delete(block.share, block.node_bounds[:-1])
    totals = np.add.reduceat(shares_of_children, block.child_bounds[:-1])
    _require_of_splits(
        block, ~is_shared | (abs(totals - 1) <= _ROUNDING_OF_SHARES), tr_noop("the shares do not sum to 1")
    )


def _check_surrogates(block: Block) -> None:
    tests = np.flatnonzero(~block.is_own_test)
    n_branches = block.n_branches.repeat(block.n_surrogates)
    are_branches = _is_index(block.below, n_branches) & _is_index(block.above, n_branches)
    _require_of_tests(block, are_branches, tests, tr_noop("a surrogate leads to no branch"))
    _require_of_tests(block, block.kind[tests] != LINEAR, tests, tr_noop("a surrogate is a linear test"))
