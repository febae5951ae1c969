"""The sorted list of a sparse training table. It is made once, and then filtered for each fold."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from glasstree.arrays import Array
from glasstree.data.sparse import SparseTable
from glasstree.kernels.layout import RANK_SHIFT
from glasstree.kernels.sparse_lists import NO_SLOT, Ranks, SparseLists, keep_entries


class SortedTable(NamedTuple):
    entries: Array  # each row's slot is its own row number
    ranks: Ranks
    values: Array  # by rank


def sort_table(table: SparseTable) -> SortedTable:
    """Rank the values of each column, and put them in the order of a list."""
    n_columns = table.shape[1]
    rows, columns, values = _by_column_and_value(table)
    is_negative = values < 0
    is_positive = values > 0
    is_known = is_negative | is_positive
    is_first_of_value = is_known.copy()
    is_first_of_value[1:] &= (values[1:] != values[:-1]) | (columns[1:] != columns[:-1])

    def count(is_counted: Array) -> Array:
        return np.bincount(columns[is_counted], minlength=n_columns)

    # A column's ranks are those of its negative values, of zero, of its positive values and of a missing value.
    n_ranks = count(is_first_of_value) + 2
    missing_ranks = n_ranks.cumsum() - 1
    zero_ranks = missing_ranks - count(is_first_of_value & is_positive) - 1
    n_lower_values = is_first_of_value.cumsum() - is_known
    ranks = n_lower_values + 2 * columns + ~is_negative
    value_by_rank = np.zeros(n_ranks.sum())
    value_by_rank[ranks] = values
    column_by_rank = np.repeat(np.arange(n_columns, dtype=np.int32), n_ranks)

    # Reverse the positive values of each column.
    entries = (ranks << RANK_SHIFT) | rows
    n_positive = count(is_positive)
    positive_stops = n_positive.cumsum()
    mirrors = np.repeat(2 * positive_stops - n_positive - 1, n_positive) - np.arange(n_positive.sum())
    entries[is_positive] = entries[is_positive][mirrors]
    return SortedTable(entries, Ranks(column_by_rank, zero_ranks, missing_ranks), value_by_rank)


def _by_column_and_value(table: SparseTable) -> tuple[Array, Array, Array]:
    """The rows, columns and values of the cells that are not zero, sorted by column and value. NaN comes last."""
    stored = np.flatnonzero(table.values)
    by_value = stored[table.values[stored].argsort()]
    # Converting a matrix that has a row for each cell is a stable counting sort by column.
    one_per_row = by_value, table.columns[by_value], np.arange(len(by_value) + 1)
    by_column = sparse.csr_array(one_per_row, shape=(len(by_value), table.shape[1])).tocsc()
    columns = np.repeat(np.arange(table.shape[1]), np.diff(by_column.indptr))
    return table.rows[by_column.data], columns, table.values[by_column.data]


def root_lists(table: SortedTable, rows: Array, n_table_rows: int) -> SparseLists:
    """The list of a root with some distinct rows. Each row's slot becomes its position in `rows`."""
    slot_of_row = np.full(n_table_rows, NO_SLOT, np.int32)
    slot_of_row[rows] = np.arange(len(rows))
    entries = np.empty(len(table.entries) + 1, np.int64)
    n_entries = keep_entries(table.entries, slot_of_row, entries)
    return SparseLists(entries, starts=np.array([0]), stops=np.array([n_entries]))
