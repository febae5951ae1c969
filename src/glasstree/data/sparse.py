"""The form that X takes for a sparse matrix, whose memory is in proportion to the values that it stores."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.language import tr

MAX_DENSE_CELLS = 250_000_000  # of a sparse matrix that is made dense, which then takes 2 GB
MAX_STORED_VALUES = 2**30  # the grower ranks them with int32

# An encoded table: a two-dimensional float64 array, or a SparseTable.
Table: TypeAlias = Any


class SparseTable:
    """A float64 table that stores only some of its cells. Each other cell has its column's fill value.

    The fill value is what a zero is encoded as. It is 0, or NaN where a zero counts as a missing value.

    The table is indexed as an array is, in the forms that read little: `X[rows]` is a SparseTable, and
    `X[rows, column]` is an array. For anything else, NumPy makes it dense, or fails if it is too large for that.
    """

    def __init__(self, by_row: sparse.csr_array, fill_values: Array | None = None) -> None:
        """`by_row` has sorted indices, and no cell twice. It may share the user's arrays, so it is never written to."""
        self.by_row = by_row
        self.fill_values = np.zeros(by_row.shape[1]) if fill_values is None else fill_values

    @property
    def shape(self) -> tuple[int, int]:
        n_rows, n_columns = self.by_row.shape
        return n_rows, n_columns

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        """The number of stored values, as in SciPy."""
        return int(self.by_row.nnz)

    @property
    def values(self) -> Array:
        """The stored values, row after row."""
        return np.asarray(self.by_row.data)

    @property
    def rows(self) -> Array:
        """The row of each stored value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.row_starts))

    @cached_property
    def columns(self) -> Array:
        """The column of each stored value."""
        return np.ascontiguousarray(self.by_row.indices, np.int32)

    @cached_property
    def row_starts(self) -> Array:
        """Where each row's stored values start, and then where the last row's stop."""
        return np.ascontiguousarray(self.by_row.indptr, np.int32)

    @cached_property
    def by_column(self) -> sparse.csc_array:
        return self.by_row.tocsc()

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return SparseTable(self.by_row[key], self.fill_values)
        rows, column = key
        return dense_column(self.by_column, column, float(self.fill_values[column]))[rows]

    def __setitem__(self, key: tuple[Any, int], new_values: Array) -> None:
        """`X[rows, column] = new_values`. It copies the stored values."""
        rows, column = key
        values = self[:, column]
        values[rows] = new_values
        fill_values = self.fill_values.copy()
        fill_values[column] = 0.0
        parts = [self.by_column[:, :column], sparse.csc_array(values[:, None]), self.by_column[:, column + 1 :]]
        by_column = sparse.hstack(parts, format="csc")
        self.__dict__ = vars(SparseTable(by_column.tocsr(), fill_values))  # which drops the cached properties
        self.by_column = by_column

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(as_dense(self, tr("this method")), dtype)

    def with_values(self, values: Array, fill_values: Array | None = None) -> "SparseTable":
        """The table with other values in the same cells."""
        by_row = sparse.csr_array((values, self.by_row.indices, self.by_row.indptr), self.shape)
        return SparseTable(by_row, self.fill_values if fill_values is None else fill_values)

    def without(self, columns: Sequence[int]) -> "SparseTable":
        """The table with all values of these columns missing."""
        is_left_out = np.isin(np.arange(self.shape[1]), columns)
        is_kept = ~is_left_out[self.columns]
        row_starts = np.append(0, is_kept.cumsum())[self.row_starts]
        by_row = sparse.csr_array((self.values[is_kept], self.columns[is_kept], row_starts), self.shape)
        return SparseTable(by_row, np.where(is_left_out, np.nan, self.fill_values))

    def missing_cases(self, cases: Array) -> Array:
        """By column, the cases whose value is missing. `cases` has the number that each row stands for."""
        stored_missing = cases @ self.with_values(np.isnan(self.values)).by_row
        not_stored = cases.sum() - cases @ self.with_values(np.ones(self.size)).by_row
        return np.asarray(stored_missing + not_stored * np.isnan(self.fill_values))


def as_csr(matrix: Any) -> sparse.csr_array:
    """Any SciPy sparse matrix by rows, with sorted indices and with its duplicate entries added up."""
    by_row = sparse.csr_array(matrix)
    if by_row.nnz > MAX_STORED_VALUES or by_row.shape[1] > MAX_STORED_VALUES // 4:
        message = tr(
            "A sparse matrix may have at most {n_values:,} stored values and {n_columns:,} columns. Use a sample of "
            "its rows, or fewer columns.",
            n_values=MAX_STORED_VALUES,
            n_columns=MAX_STORED_VALUES // 4,
        )
        raise InputError(message)
    if not by_row.has_canonical_format:
        by_row = by_row.copy()  # its arrays may be the user's own
        by_row.sum_duplicates()
    if by_row.nnz < matrix.nnz and by_row.dtype.kind == "f":
        by_row.data = _sums_in_given_order(matrix.tocoo(), by_row.tocoo())
    return by_row


def _sums_in_given_order(entries: sparse.coo_array, cells: sparse.coo_array) -> Array:
    """Add up each cell's entries as `toarray` does, so that they round alike. `sum_duplicates` takes another order."""
    entry_numbers = np.ravel_multi_index((entries.row, entries.col), entries.shape)
    cell_numbers = np.ravel_multi_index((cells.row, cells.col), cells.shape)
    sums: Array = np.zeros_like(cells.data)
    with np.errstate(all="ignore"):  # infinities of both signs give NaN
        np.add.at(sums, cell_numbers.searchsorted(entry_numbers), entries.data)
    return sums


def dense_column(by_column: sparse.csc_array, column: int, fill_value: float = 0.0) -> Array:
    stored = slice(by_column.indptr[column], by_column.indptr[column + 1])
    values = np.full(by_column.shape[0], fill_value, by_column.dtype)
    values[by_column.indices[stored]] = by_column.data[stored]
    return values


def as_dense(X: Table, needed_by: str) -> Array:
    """X as an array. `needed_by` is the option, or a translated name for the work, that needs all the cells."""
    if not isinstance(X, SparseTable):
        array: Array = X
        return array
    check_can_be_dense(X.shape, needed_by)
    array = np.tile(X.fill_values, (len(X), 1))
    array[X.rows, X.columns] = X.values
    return array


def check_can_be_dense(shape: tuple[int, ...], needed_by: str) -> None:
    if np.prod(shape, dtype=float) > MAX_DENSE_CELLS:
        message = tr(
            "The sparse matrix has more than {limit:,} cells, and would have to be made dense for {needed_by}. Do "
            "without that, or pass fewer rows or columns.",
            limit=MAX_DENSE_CELLS,
            needed_by=needed_by,
        )
        raise InputError(message)
