"""Reading narrow floats, of 32 or 16 bits, as the decimals that they print as.

A float32 that prints as 0.6 widens to 0.60000002384, which is above a threshold of 0.6. So training reads it as 0.6.
Prediction only widens, which is far cheaper, and then corrects the few values that print as one of the thresholds.
Those values are called ties. A float's width is its number of bits.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from glasstree.arrays import Array
from glasstree.data.sparse import SparseTable, Table

FULL_WIDTH = 64
NARROW_TYPES: dict[int, Any] = {32: np.float32, 16: np.float16}

_BLOCK_SIZE = 16_384  # values that are converted at a time, so that they stay in the processor's cache
_MAX_EXACT_POWER = 22  # float64 holds the powers of ten exactly up to 1e22
_RELATIVE_TOLERANCE = 1e-14  # 0.1 * 6 is 0.6000000000000001, and is meant as 0.6
_FLOAT32_FRACTION_BITS = 23
_FLOAT32_EXPONENT_BIAS = 127
_N_FLOAT32_EXPONENTS = 256
_N_UINT16_VALUES = 2**16
# Sixteen bits from the middle of a float64 serve as its hash.
_HASH_LAYOUT = np.dtype([("low", np.uint32), ("hash", np.uint16), ("high", np.uint16)])


class Ties(NamedTuple):
    """Narrow floats that print as a threshold, but widen to more than it."""

    widened: Array  # sorted
    thresholds: Array  # the threshold that each of them prints as

    def as_dict(self) -> dict[float, float]:
        return dict(zip(self.widened.tolist(), self.thresholds.tolist(), strict=True))


def width_of_dtype(dtype: Any) -> int:
    """The bits of a narrow float type of NumPy or pandas. Any other type has the full width."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    if dtype.kind != "f":
        return FULL_WIDTH
    return min(8 * int(dtype.itemsize), FULL_WIDTH)


def width_of(values: Any) -> int:
    """The bits of a column's floats. A column of objects is narrow if all its known values have one narrow type."""
    if values.dtype != object:
        return width_of_dtype(values.dtype)
    # The comparison with True is needed because `isna` returns an array for a nested value.
    known_values = (value for value in values if pd.isna(value) is not True)
    first = next(known_values, None)
    if not isinstance(first, np.float32 | np.float16):
        return FULL_WIDTH
    types = set(map(type, values[~pd.isna(values)]))
    return width_of_dtype(first.dtype) if types <= {type(first)} else FULL_WIDTH


def as_printed(values: Array, width: int) -> Array:
    """For each value, the shortest decimal that rounds to it at that width, as a float64."""
    if width == FULL_WIDTH:
        return values
    narrow = values.astype(NARROW_TYPES[width], order="K", copy=False)
    if width == 16:
        bit_patterns = narrow.view(np.uint16)
        return np.asarray(_every_float16_as_printed()[bit_patterns])
    order: Any = "F" if narrow.flags.f_contiguous else "C"
    flat = narrow.ravel(order)
    printed = np.empty(flat.size)
    for start in range(0, flat.size, _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        printed[block] = _float32_as_printed(flat[block])
    return printed.reshape(narrow.shape, order=order)


def table_as_printed(X: Table, widths: Mapping[int, int]) -> Table:
    """Apply `as_printed` to the narrow columns of X. `widths` maps their positions to their widths."""
    if not widths:
        return X
    if isinstance(X, SparseTable):  # it has one dtype
        return X.with_values(as_printed(X.values, widths[0]))
    all_have_one_width = len(widths) == X.shape[1] and len(set(widths.values())) == 1
    if all_have_one_width:
        return as_printed(X, widths[0])
    printed = X.copy(order="F")
    for position, width in widths.items():
        printed[:, position] = as_printed(X[:, position], width)
    return printed


def find_ties(thresholds: Array, width: int) -> Ties:
    """The ties of one column's thresholds.

    As float32s, the thresholds 0.5, 0.6 and 0.7 widen to 0.5, 0.60000002 and 0.69999999. Only the second would take
    the wrong branch of `x <= threshold`, so it is the only tie.
    """
    thresholds = np.unique(thresholds)
    with np.errstate(over="ignore"):
        widened = thresholds.astype(NARROW_TYPES[width]).astype(np.float64)
    prints_as_threshold = np.isclose(as_printed(widened, width), thresholds, rtol=_RELATIVE_TOLERANCE, atol=0)
    is_tie = prints_as_threshold & (widened > thresholds)
    # A value that ties with several thresholds is given the lowest, which comes first.
    tied_values, first_indices = np.unique(widened[is_tie], return_index=True)
    return Ties(tied_values, thresholds[is_tie][first_indices])


def settle_ties(X: Table, ties: Mapping[int, Ties]) -> Table:
    """X with each tied value replaced by its threshold. `ties` is keyed by column position."""
    if not ties:
        return X
    if isinstance(X, SparseTable):
        return _settle_stored_ties(X, ties)
    # One lookup by hash rules out nearly all values, so that few need a binary search.
    is_hash_of_tie = np.zeros(_N_UINT16_VALUES, bool)
    for column_ties in ties.values():
        is_hash_of_tie[_hashes(column_ties.widened)] = True
    may_be_tied = is_hash_of_tie[_hashes(X)]

    settled = X
    for position, column_ties in ties.items():
        rows = np.flatnonzero(may_be_tied[:, position])
        values = X[rows, position]
        last_index = len(column_ties.widened) - 1
        indices = column_ties.widened.searchsorted(values).clip(max=last_index)
        is_tied = column_ties.widened[indices] == values
        if not is_tied.any():
            continue
        if settled is X:
            settled = X.copy(order="K")  # X may be the user's own array
        settled[rows[is_tied], position] = column_ties.thresholds[indices[is_tied]]
    return settled


def _settle_stored_ties(X: SparseTable, ties: Mapping[int, Ties]) -> SparseTable:
    """A zero is never a tie, so only the stored values can be."""
    tied_columns = np.repeat(list(ties), [len(column_ties.widened) for column_ties in ties.values()])
    widened, thresholds = map(np.concatenate, zip(*ties.values(), strict=True))
    positions = np.flatnonzero(pd.Index(X.values).isin(widened))
    tied_cells = pd.MultiIndex.from_arrays([tied_columns, widened])
    indices = tied_cells.get_indexer(pd.MultiIndex.from_arrays([X.columns[positions], X.values[positions]]))
    is_tied = indices >= 0
    settled = X.values.copy()
    settled[positions[is_tied]] = thresholds[indices[is_tied]]
    return X.with_values(settled)


def _hashes(values: Array) -> Array:
    return values.view(_HASH_LAYOUT)["hash"]


def _float32_as_printed(values: Array) -> Array:
    """Find each shortest decimal by rounding twice, which is much faster than formatting it.

    Near 0.6 the float32s are 6e-8 apart. At most one multiple of 1e-7 rounds to any of them, and if there is one it is
    the shortest decimal. Otherwise the nearest multiple of 1e-8 is. So 0.60000002384 becomes 0.6 in the coarse
    rounding. For 0.60000014305 that gives 0.6000001, which is another float32, so it takes the fine 0.60000014.
    """
    exponents = (values.view(np.uint32) >> _FLOAT32_FRACTION_BITS).astype(np.uint8)  # the cast drops the sign bit
    scales = _scales_by_exponent()[exponents]
    with np.errstate(invalid="ignore"):
        widened = values.astype(np.float64)
        coarse = np.rint(widened * scales) / scales
        scales *= 10
        fine = np.rint(widened * scales) / scales
        printed = np.where(coarse.astype(np.float32) == values, coarse, fine)
        needs_formatting = (printed.astype(np.float32) != values) & ~np.isnan(values)
    # Very large and very small values have no exact scale, so they are formatted and parsed again.
    if needs_formatting.any():
        texts = pa.array(values[needs_formatting]).cast(pa.string())
        printed[needs_formatting] = texts.cast(pa.float64()).to_numpy()
    return printed


@cache
def _scales_by_exponent() -> Array:
    """For each float32 exponent, the largest power of ten whose inverse is above the spacing of those floats.

    For the floats from 0.5 to 1 it is 1e7. It is NaN where that power, or ten times it, is not exact in float64.
    """
    exponents = np.arange(_N_FLOAT32_EXPONENTS) - _FLOAT32_EXPONENT_BIAS
    spacings = 2.0 ** (exponents - _FLOAT32_FRACTION_BITS)
    decimal_places = np.ceil(-np.log10(spacings)) - 1
    is_exact = (decimal_places >= 0) & (decimal_places < _MAX_EXACT_POWER)
    scales = np.where(is_exact, 10.0**decimal_places, np.nan)
    scales[0] = 1.0  # so that zero, which is common, needs no formatting
    return scales


@cache
def _every_float16_as_printed() -> Array:
    """A lookup table, indexed by the bits of a float16."""
    every_float16 = np.arange(_N_UINT16_VALUES, dtype=np.uint16).view(np.float16)
    return every_float16.astype(str).astype(np.float64)
