"""Comparing rows by their hashes, which for a sparse table needs no visit to a zero."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.sparse import SparseTable


class HashedCells(NamedTuple):
    """The cells that differ from their column's fill value, column after column. A row's hash is the sum of theirs."""

    rows: Array
    columns: Array
    hashes: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, X: SparseTable) -> "HashedCells":
        cells = X.by_row.tocsc().tocoo()
        is_kept = cells.data != X.fill_values[cells.col]
        columns = cells.col[is_kept]
        hashes = cell_hashes(cells.data[is_kept], columns)
        return cls(cells.row[is_kept], columns, hashes, X.shape)

    def where(self, is_kept: Array) -> "HashedCells":
        return HashedCells(self.rows[is_kept], self.columns[is_kept], self.hashes[is_kept], self.shape)

    def column_sizes(self) -> Array:
        return np.bincount(self.columns, minlength=self.shape[1])

    def row_hashes(self) -> Array:
        sums = np.zeros(self.shape[0], np.uint64)
        np.add.at(sums, self.rows, self.hashes)
        return sums

    def shuffled(self, random: np.random.Generator) -> "HashedCells":
        """The cells of the table with each column shuffled by itself."""
        sizes = self.column_sizes()
        rows = [random.choice(self.shape[0], size, replace=False) for size in sizes[sizes > 0].tolist()]
        return self._replace(rows=np.concatenate([self.rows[:0], *rows]))

    def chances_of_agreeing(self) -> Array:
        """By column, the probability that two rows, drawn with replacement, have the same value."""
        n_rows, n_columns = self.shape
        _, examples, counts = np.unique(self.hashes, return_index=True, return_counts=True)
        by_stored_value = np.bincount(self.columns[examples], (counts / n_rows) ** 2, n_columns)
        return np.asarray(by_stored_value + (1 - self.column_sizes() / n_rows) ** 2)

    def near_misses(self, row_hashes: Array) -> Array:
        """By column, how many more rows would repeat another without it. `row_hashes` may cover further columns."""
        is_first_of_its_kind = ~pd.Index(row_hashes).duplicated()
        cells = self.where(is_first_of_its_kind[self.rows])
        hashes_without = row_hashes[cells.rows] - cells.hashes
        equals_row_with_zero = pd.Index(hashes_without).isin(row_hashes)
        equals_earlier_row = pd.DataFrame({"column": cells.columns, "hash": hashes_without}).duplicated().to_numpy()
        return cells.where(equals_row_with_zero | equals_earlier_row).column_sizes()


def cell_hashes(values: Array, positions: Array | int) -> Array:
    """A hash of each value. A row's hash is the sum over its columns, and the position keeps (1, 2) from (2, 1)."""
    value_hashes = pd.util.hash_array(values)
    return pd.util.hash_array(value_hashes + np.asarray(positions, np.uint64))
