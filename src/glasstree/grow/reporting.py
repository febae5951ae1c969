"""How much of a tree is grown, for progress reports.

The size of the tree is not known beforehand, so the work is estimated. A node of n rows has about log₂ n levels still
to come, and each level handles its rows once. So a root of 1,024 rows stands for 1,024 × 10 units of work. Once it is
split in halves, they stand for 2 × 512 × 9, and a tenth is done. A node that becomes a leaf stands for nothing.
"""

import math
import threading
from collections.abc import Callable

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.grow.frontier import Frontier
from glasstree.grow.params import GrowthParams
from glasstree.language import tr_noop
from glasstree.workers import Workers

_MIN_ENTRIES = 200_000  # rows × columns; a smaller tree of plain tests is grown in a moment

Advance = Callable[[Frontier, Workers], list[Frontier]]  # gives the frontiers that take a frontier's place


class GrowthReporter:
    """Estimates the share done of one tree, which is grown on `n_rows` rows."""

    def __init__(self, params: GrowthParams, n_rows: int) -> None:
        self._n_rows = n_rows
        self._is_quick = params.linear is None and n_rows * len(params.schema.columns) < _MIN_ENTRIES
        self._max_depth = math.inf if params.max_depth is None else params.max_depth
        rows_per_allowed_leaf = n_rows / params.max_leaves if params.max_leaves else 1
        self._rows_in_leaf = max(rows_per_allowed_leaf, params.min_rows_in_leaf, params.min_share_in_leaf * n_rows)
        self._work_done = 0.0
        self._lock = threading.Lock()

    def following(self, advance: Advance) -> Advance:
        """The grower's function for one step, with a report after each call."""
        if self._is_quick or not progress.is_wanted():
            return advance
        all_work = self._all_work()
        progress.report(tr_noop("Growing the tree"), 0.0)

        def advance_and_report(frontier: Frontier, workers: Workers) -> list[Frontier]:
            work_before = self._work(frontier.sizes, frontier.depth)
            successors = advance(frontier, workers)
            work_after = sum(self._work(successor.sizes, successor.depth) for successor in successors)
            with self._lock:
                self._work_done += work_before - work_after
                progress.report(tr_noop("Growing the tree"), self._work_done / all_work)
            return successors

        return advance_and_report

    def share_done(self, sizes: Array, depth: int, share_of_level: float) -> float:
        """For a grower that goes level by level. `sizes` are the rows of the level's nodes that may be split."""
        work_left = self._work(sizes, depth) - share_of_level * float(sizes.sum())
        return max(1 - work_left / self._all_work(), 0.0)

    def _all_work(self) -> float:
        return self._work(np.array([self._n_rows]), depth=0)

    def _work(self, sizes: Array, depth: int) -> float:
        """What is left to do below nodes of these sizes. Each has at least its own level to come."""
        n_levels = np.minimum(np.log2(np.maximum(sizes / self._rows_in_leaf, 1)), self._max_depth - depth)
        return float(sizes @ np.maximum(n_levels, 1))
