"""The sorted lists of a training table. They are made once, and then filtered for each fold.

An entry holds the rank of a value in its upper 32 bits, and a slot in its lower 32 bits. The column [7.5, NaN, 2, 7.5]
has the (rank, slot) entries (0, 2), (1, 0), (1, 3) and (MISSING_RANK, 1).
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.layout import FIRST_MISSING, Matrix, as_matrix
from glasstree.kernels.sorting import keep_rows, pack_keys, rank_keys, sort_by_counting
from glasstree.workers import Workers

RANK_SHIFT = 32

_ENTRIES_PER_JOB = 1 << 20
_COLUMNS_PER_JOB = 8  # for long columns, unless that would leave a thread without work
MIN_ROWS_TO_COUNT = 10_000
_MAX_COUNTED_VALUES = 1 << 14  # with more, writing to so many places at once is no quicker than sorting
_MAX_MOVES_PER_ROW = 8  # for mending the fast sort's order; beyond that, sorting again is quicker


def sort_columns(table: Array, workers: Workers) -> Array:
    """The (columns, rows) entries of a table. Each row's slot is its own row number."""
    n_rows, n_columns = table.shape
    X = as_matrix(table)
    bits = Matrix(X.values.view(np.int64), X.row_step, X.column_step)
    lists = np.empty((n_columns, n_rows), np.int64)
    row_mask = (1 << n_rows.bit_length()) - 1
    max_moves = _MAX_MOVES_PER_ROW * n_rows
    columns_per_thread = n_columns // workers.count
    block_width = max(min(_COLUMNS_PER_JOB, columns_per_thread), _ENTRIES_PER_JOB // n_rows, 1)
    lost_bits = np.zeros(n_columns, np.int64)

    def sort_block(first_column: int) -> None:
        columns = np.arange(first_column, min(first_column + block_width, n_columns))
        if n_rows >= MIN_ROWS_TO_COUNT:
            is_counted = [_sort_by_counting(table, X, column, lists[column]) for column in columns.tolist()]
            columns = columns[np.logical_not(is_counted)]
        pack_keys(bits, columns, row_mask, lists, lost_bits)
        for column in columns.tolist():
            entries = lists[column]
            entries.sort()
            is_sorted = rank_keys(bits, column, row_mask, entries, lost_bits[column], max_moves)
            if not is_sorted:
                entries[:] = entries_by_argsort(table[:, column])

    workers.map(sort_block, range(0, n_columns, block_width))
    return lists


def _sort_by_counting(table: Array, X: Matrix, column: int, entries: Array) -> bool:
    """Fill in the entries of a column of small whole numbers, such as categories. Returns whether it is one."""
    if not table[0, column].is_integer() and not np.isnan(table[0, column]):  # most tables then never compile it
        return False
    codes = np.empty(len(table), np.int32)
    starts = np.zeros(min(len(table), _MAX_COUNTED_VALUES), np.int64)
    return sort_by_counting(X, column, codes, starts, entries)


def lists_of_rows(lists: Array, rows: Array, workers: Workers) -> Array:
    """The lists of some distinct rows. Each row's slot becomes its position in `rows`."""
    slot_of_row = np.full(lists.shape[1], -1, np.int32)
    slot_of_row[rows] = np.arange(len(rows))
    kept_lists = np.empty((len(lists), len(rows)), np.int64)
    for entries, kept_entries in zip(lists, kept_lists, strict=True):
        workers.checkpoint()
        keep_rows(entries, slot_of_row, kept_entries)
    return kept_lists


def entries_by_argsort(values: Array) -> Array:
    """One column's list, by the slow way. This serves for values that differ mostly in their last bits."""
    order = np.argsort(values, kind="stable")
    sorted_values = values[order]
    starts_new_rank = sorted_values[1:] > sorted_values[:-1]
    ranks = np.append(0, np.cumsum(starts_new_rank))
    upper_bits = np.where(np.isnan(sorted_values), FIRST_MISSING, ranks << RANK_SHIFT)
    return np.asarray(upper_bits | order)
