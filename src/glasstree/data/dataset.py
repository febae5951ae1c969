"""The encoded rows that growing and pruning work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.sparse import SparseTable, Table


class Subset(NamedTuple):
    """Some rows of a dataset. If the dataset has counts, a subset may hold only some of a row's cases."""

    rows: Array  # in rising order
    counts: Array | None = None  # the cases taken from each of those rows, or None to take them all

    @classmethod
    def of(cls, by_row: Array) -> "Subset":
        """Make a subset from a boolean mask of rows, or from the number of cases to take from each row."""
        rows = np.flatnonzero(by_row)
        if by_row.dtype == bool:
            return cls(rows)
        return cls(rows, by_row[rows])


@dataclass(frozen=True)
class Dataset:
    """Features, targets and weights as arrays. A row is one case, or as many identical cases as `counts` says."""

    X: Table  # (rows, columns) float64, as an array or a SparseTable
    y: Array  # (rows, targets) float64: numbers, or class codes
    weights: Array  # the total weight of each row's cases, which is above 0
    counts: Array | None = None  # float64
    groups: Array | None = None  # integer codes
    times: Array | None = None  # integer ranks, which are equal for equal times

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def cases(self) -> Array:
        """The number of cases that each row stands for."""
        return np.ones(len(self)) if self.counts is None else self.counts

    @property
    def n_cases(self) -> int:
        return len(self) if self.counts is None else round(self.counts.sum())

    @property
    def case_weights(self) -> Array:
        """The weight of a single case in each row."""
        return self.weights if self.counts is None else self.weights / self.counts

    @property
    def mean_case_weight(self) -> float:
        return float(self.weights.sum()) / self.n_cases

    @property
    def has_independent_rows(self) -> bool:
        """Whether rows may be held out at random, since neither groups nor a time order tie them together."""
        return self.groups is None and self.times is None

    def take(self, rows: Array) -> "Dataset":
        return Dataset(
            X=self.X[rows],
            y=self.y[rows],
            weights=self.weights[rows],
            counts=take_if_given(self.counts, rows),
            groups=take_if_given(self.groups, rows),
            times=take_if_given(self.times, rows),
        )

    def recounted(self, subset: Subset) -> "Dataset":
        """The dataset with the subset's counts in place of its own, for the rows in the subset.

        No row is dropped or moved, so presorted lists of row numbers stay valid.
        """
        if subset.counts is None:
            return self
        counts = self.cases.copy()
        counts[subset.rows] = subset.counts
        return replace(self, counts=counts, weights=self.case_weights * counts)

    def cases_in(self, subset: Subset) -> Array:
        """For each row of the dataset, how many of its cases the subset holds."""
        cases = np.zeros(len(self))
        cases[subset.rows] = self.cases[subset.rows] if subset.counts is None else subset.counts
        return cases

    def subset_with(self, cases: Array) -> Subset:
        """The inverse of `cases_in`."""
        if self.counts is None:
            return Subset.of(cases > 0)
        return Subset.of(cases)

    def select(self, subset: Subset) -> "Dataset":
        """A dataset of only the cases in the subset."""
        return self.recounted(subset).take(subset.rows)

    def without(self, columns: Sequence[int]) -> "Dataset":
        """The dataset with all values of these columns missing, so that no tree can use them."""
        if not columns:
            return self
        if isinstance(self.X, SparseTable):
            return replace(self, X=self.X.without(columns))
        is_left_out = np.isin(np.arange(self.X.shape[1]), columns)
        return replace(self, X=np.where(is_left_out, np.nan, self.X))


def take_if_given(values: Array | None, rows: Array | None) -> Array | None:
    """Index an optional array. If `rows` is None, all rows are taken."""
    if values is None or rows is None:
        return values
    return np.asarray(values[rows])
