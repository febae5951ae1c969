"""The sorted list of a sparse training table. It is made once, and then filtered for each fold."""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.sparse import SparseTable
from glasstree.kernels.layout import RANK_BITS, RANK_SHIFT, SLOT
from glasstree.kernels.sparse_lists import END_OF_LIST, NO_SLOT, Ranks, SparseLists


class SortedTable(NamedTuple):
    entries: Array  # each row's slot is its own row number
    ranks: Ranks
    values: Array  # by rank


def sort_table(table: SparseTable) -> SortedTable:
    """Rank the values of each column, and put them in the order of a list."""
    n_columns = table.shape[1]
    by_column = table.by_row.tocsc()
    by_column.eliminate_zeros()
    columns = np.repeat(np.arange(n_columns), np.diff(by_column.indptr))

    # A key is a column and the position of a value among all distinct values, of which NaN is the last.
    distinct, positions = np.unique(np.append(by_column.data, [0.0, np.nan]), return_inverse=True)
    zero_position, missing_position = positions[-2:]
    keys = (columns << RANK_SHIFT) | positions[:-2]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]

    first_keys = np.arange(n_columns) << RANK_SHIFT
    zero_keys = first_keys | zero_position
    missing_keys = first_keys | missing_position
    key_by_rank = np.sort(np.concatenate([keys, zero_keys, missing_keys]), kind="stable")
    key_by_rank = key_by_rank[np.diff(key_by_rank, prepend=-1) > 0]
    entries = (key_by_rank.searchsorted(keys) << RANK_SHIFT) | by_column.indices[order]

    # Reverse the positive values of each column.
    positive_starts = keys.searchsorted(zero_keys)[columns]
    positive_stops = keys.searchsorted(missing_keys)[columns]
    indices = np.arange(len(entries))
    is_positive = (positive_starts <= indices) & (indices < positive_stops)
    entries = entries[np.where(is_positive, positive_starts + positive_stops - 1 - indices, indices)]

    ranks = Ranks(
        columns=(key_by_rank >> RANK_SHIFT).astype(np.int32),
        of_zero=key_by_rank.searchsorted(zero_keys),
        of_missing=key_by_rank.searchsorted(missing_keys),
    )
    return SortedTable(entries, ranks, distinct[key_by_rank & SLOT])


def root_lists(table: SortedTable, rows: Array, n_table_rows: int) -> SparseLists:
    """The list of a root with some distinct rows. Each row's slot becomes its position in `rows`."""
    slot_of_row = np.full(n_table_rows, NO_SLOT)
    slot_of_row[rows] = np.arange(len(rows))
    slots = slot_of_row[table.entries & SLOT]
    entries = ((table.entries & RANK_BITS) | slots)[slots != NO_SLOT]
    return SparseLists(np.append(entries, END_OF_LIST), starts=np.array([0]), stops=np.array([len(entries)]))
