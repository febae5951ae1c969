"""The sums that the grower asks of a table. Each block answers a query by itself, and the answers are then combined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from glasstree.arrays import Array, read_only
from glasstree.grow.binned.blocks import Block, RowsInLeaves, Totals, route_block
from glasstree.grow.binned.targets import BinnedTarget
from glasstree.grow.bins import Bins
from glasstree.kernels.histograms import add_to_bins
from glasstree.tree.tree import Tree

HISTOGRAM_BYTES = 32 * 2**20
_MAX_SPARSE_DENSITY = 0.25


class Query(Protocol):
    def answer(self, block: Block) -> Any: ...

    def combine(self, answers: Sequence[Any]) -> Any: ...


@dataclass(frozen=True)
class BinnedTable:
    """The blocks of a table as the grower sees them, whether they are in memory or on a cluster."""

    ask: Callable[[Query], Any]  # combines the answers of all blocks, always in the same order
    is_weighted: bool
    class_weights: Array  # what the blocks' weights are still to be multiplied by; a single 1 for numbers
    pivot: float  # a number near the mean of a numeric target
    histogram_bytes: int = HISTOGRAM_BYTES  # the most that the histograms of one pass may take


def with_changed_blocks(table: BinnedTable, change: Callable[[Block], Block]) -> BinnedTable:
    """The table with a change made to each block as it is asked, so that no second copy of the blocks is kept."""

    def ask(query: Query) -> Any:
        return table.ask(_ChangingQuery(query, change))

    return replace(table, ask=ask)


@dataclass(frozen=True, eq=False)
class _ChangingQuery:
    query: Query
    change: Callable[[Block], Block]

    def answer(self, block: Block) -> Any:
        return self.query.answer(self.change(block))

    def combine(self, answers: Sequence[Any]) -> Any:
        return self.query.combine(answers)


@dataclass(frozen=True, eq=False)
class _LeafQuery:
    """A query about the rows in some leaves of a tree."""

    bins: Bins
    target: BinnedTarget
    tree: Tree  # as far as it is grown; only its tests are used
    leaves: Array
    pivots: Array  # for each of those leaves, a number near the mean of a numeric target

    def _route(self, block: Block) -> Iterator[RowsInLeaves]:
        return route_block(block, self.bins, self.tree, self.leaves)


class TotalsQuery(_LeafQuery):
    """Asks for the `Totals` of each leaf and class."""

    def answer(self, block: Block) -> Totals:
        n_groups = len(self.leaves) * self.target.task.n_labels
        totals = Totals(
            rows=np.zeros(n_groups),
            weight=np.zeros(n_groups),
            distance=np.zeros(n_groups),
            loss=np.zeros(n_groups),
            minimum=np.full(n_groups, np.inf),
            maximum=np.full(n_groups, -np.inf),
        )
        for reached in self._route(block):
            groups = self.target.groups(block, reached)
            totals.rows[:] += np.bincount(groups, reached.shares, n_groups)
            totals.weight[:] += np.bincount(groups, reached.weights, n_groups)
            self.target.add_to_totals(totals, block, reached, self.pivots)
        return totals

    def combine(self, answers: Sequence[Totals]) -> Totals:
        stacked: Array = np.array(answers)  # (answers, fields, groups)
        # Summing the fields in one call makes NumPy add the answers in order, even if there is only one group.
        rows, weight, distance, loss = stacked[:, :-2].sum(axis=0)
        minimum = stacked[:, -2].min(axis=0)
        maximum = stacked[:, -1].max(axis=0)
        return Totals(rows, weight, distance, loss, minimum, maximum)


@dataclass(frozen=True, eq=False)
class HistogramQuery(_LeafQuery):
    """Asks for the sums in each bin, leaf and class: the rows, their weight if they have any, and the target's sums."""

    is_weighted: bool

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(bins, leaves, classes, sums)"""
        n_row_sums = 2 if self.is_weighted else 1
        n_sums = n_row_sums + self.target.n_target_sums
        return len(self.bins.tops), len(self.leaves), self.target.task.n_labels, n_sums

    def answer(self, block: Block) -> Any:
        """The histograms as one long row, which is sparse where that makes it smaller to send."""
        n_bins, n_leaves, n_classes, n_sums = self.shape
        histograms = np.zeros((n_bins, n_leaves * n_classes, n_sums))
        codes = read_only(block.codes)
        for reached in self._route(block):
            summands = [reached.shares]
            if self.is_weighted:
                summands.append(reached.weights)
            summands += self.target.target_summands(block, reached, self.pivots)
            groups = self.target.groups(block, reached)
            add_to_bins(codes, self.bins.starts, reached.rows, groups, np.column_stack(summands), histograms)
        return _as_one_row(histograms)

    def combine(self, answers: Sequence[Any]) -> Any:
        return reduce(add, answers)

    def unpack(self, answer: Any) -> Array:
        """An answer as a dense array of this query's `shape`."""
        if sparse.issparse(answer):
            answer = answer.toarray()
        return np.asarray(answer).reshape(self.shape)


def _as_one_row(histograms: Array) -> Any:
    is_filled = histograms.ravel() != 0
    if np.count_nonzero(is_filled) > _MAX_SPARSE_DENSITY * histograms.size:
        return histograms.reshape(1, -1)
    positions = np.flatnonzero(is_filled).astype(np.int32)
    row_bounds = np.array([0, len(positions)], np.int32)
    return sparse.csr_array((histograms.take(positions), positions, row_bounds), shape=(1, histograms.size))
