"""A tree's tests as sets of cells, so that it is plain which of them the answers so far have settled.

A column's cells are its categories, or the ranges between all the tree's cuts on it. One more cell, the lowest, holds
the missing values. A set of cells is an integer with a bit for each. With the cuts 3 and 5, the test x ≤ 5 has

    0b0110  for branch 0, which is x ≤ 3 or 3 < x ≤ 5
    0b1000  for branch 1
    0b0001  without an answer
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glasstree.data.schema import Schema
from glasstree.tree.building import NodeRecord, Split, SplitTest, level_test, threshold_test
from glasstree.tree.layout import INTERVALS, LEVELS, NO_ANSWER, SHARED

_MISSING = 1


class Question(NamedTuple):
    """Whether a row's value of a column is in some cells."""

    column: int
    cells: int


class _Test(NamedTuple):
    column: int
    cells_by_branch: dict[int, int]


class Questions:
    def __init__(self, records: list[NodeRecord], schema: Schema) -> None:
        self._schema = schema
        splits = {node: record.split for node, record in enumerate(records) if record.split is not None}
        cuts: dict[int, set[float]] = defaultdict(set)
        for split in splits.values():
            for test in (split.test, *(surrogate.test for surrogate in split.surrogates)):
                if test.kind != LEVELS:
                    cuts[test.column].update(_cuts_of(test))
        # The last range ends at infinity.
        self._cuts = {column: sorted(own | {np.inf}) for column, own in cuts.items()}
        self._tests = {node: self._tests_of(split) for node, split in splits.items()}

    def every_cell(self, column: int) -> int:
        n_known = len(self._cuts.get(column) or self._schema.columns[column].levels)
        return (2 << n_known) - 1

    def answer(self, node: int, possible: Mapping[int, int]) -> tuple[int | Question, bool]:
        """The branch or SHARED of rows that can be only in these cells, or else what to ask them next.

        It also says whether that comes from the node's own test.
        """
        for rank, (column, cells_by_branch) in enumerate(self._tests[node]):
            cells = possible.get(column) or self.every_cell(column)
            for branch, taken in cells_by_branch.items():
                if cells & taken:
                    return (Question(column, taken) if cells & ~taken else branch), rank == 0
        return SHARED, False

    def as_split(self, question: Question, children: list[int]) -> Split:
        """The rows of the question's cells take the first branch. No lower range is possible where it is asked."""
        column, cells = question
        fallback = 0 if cells & _MISSING else 1
        if column in self._cuts:
            last_range = cells.bit_length() - 2
            return Split(threshold_test(column, self._cuts[column][last_range]), children, fallback)
        levels = [(level, 0) for level in range(cells.bit_length() - 1) if cells & (2 << level)]
        return Split(level_test(column, levels, other=1), children, fallback)

    def _tests_of(self, split: Split) -> list[_Test]:
        """In the order in which a row tries them. A fixed fallback is part of the last."""
        tests = [self._as_cells(split.test, range(len(split.children)))]
        for test, below, above, _, _ in split.surrogates:
            tests.append(self._as_cells(test, (below, above)))
        if split.fallback != SHARED:
            column, cells_by_branch = tests[-1]
            unanswered = self.every_cell(column) - sum(cells_by_branch.values())
            cells_by_branch[split.fallback] = cells_by_branch.get(split.fallback, 0) | unanswered
        return tests

    def _as_cells(self, test: SplitTest, branches: range | tuple[int, int]) -> _Test:
        """`branches` are those of its ranges, from the lowest."""
        cells_by_branch: dict[int, int] = {}
        if test.kind == LEVELS:
            listed = dict(test.levels)
            for level in range(len(self._schema.columns[test.column].levels)):
                branch = listed.get(level, test.other)
                if branch != NO_ANSWER:
                    cells_by_branch[branch] = cells_by_branch.get(branch, 0) | 2 << level
            return _Test(test.column, dict(sorted(cells_by_branch.items())))
        all_cuts = self._cuts[test.column]
        n_ranges_so_far = [bisect_left(all_cuts, cut) + 1 for cut in (*_cuts_of(test), np.inf)]
        for branch, (start, stop) in zip(branches, pairwise([0, *n_ranges_so_far]), strict=False):
            cells_by_branch[branch] = cells_by_branch.get(branch, 0) | (2 << stop) - (2 << start)
        return _Test(test.column, cells_by_branch)


def _cuts_of(test: SplitTest) -> list[float]:
    return list(test.cuts) if test.kind == INTERVALS else [test.threshold]
