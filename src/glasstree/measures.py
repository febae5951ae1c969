"""The textbook measures as plain functions. Logarithms are to base 2.

A node is given as its class counts, such as `[9, 5]`, and a split as one such list for each branch, such as
`[[2, 3], [4, 0], [3, 2]]`. Counts may be fractional. `split_counts` makes them from two columns of a table.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glasstree.arrays import Array
from glasstree.errors import InputError

__all__ = [
    "conditional_entropy",
    "entropy",
    "error_rate",
    "gain",
    "gain_ratio",
    "gini",
    "gini_index",
    "split_counts",
    "split_info",
    "squared_error",
]


def split_counts(column: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None) -> pd.DataFrame:
    """The weight of each class (across) for each value of a column (down). Rows with a gap are left out."""
    values, classes = np.asarray(column, dtype=object), np.asarray(labels, dtype=object)
    amounts = np.ones(len(values)) if weights is None else _counts(weights)
    if not values.shape == classes.shape == amounts.shape == (len(values),):
        raise InputError("column, labels and weights must be one-dimensional and equally long.")
    table = pd.crosstab(values, classes, amounts, aggfunc="sum").fillna(0.0)
    return table.rename_axis(index=getattr(column, "name", None), columns=getattr(labels, "name", None))


def entropy(counts: ArrayLike) -> Any:
    """−Σ p log p of a node. Given a table of nodes, an array with one value for each."""
    shares = _shares(counts)
    return _plain(0.0 - (shares * np.log2(np.where(shares > 0, shares, 1.0))).sum(axis=-1))


def gini(counts: ArrayLike) -> Any:
    """1 − Σ p² of a node, or of each node in a table."""
    shares = _shares(counts)
    return _plain((shares * (1 - shares)).sum(axis=-1))


def error_rate(counts: ArrayLike) -> Any:
    """1 − max p of a node, or of each node in a table."""
    shares = _shares(counts)
    return _plain(shares.sum(axis=-1) - shares.max(axis=-1))


def conditional_entropy(split: ArrayLike) -> float:
    """The mean entropy of the branches, by weight."""
    branches = _split(split)
    return float(_shares(branches.sum(axis=1)) @ entropy(branches))


def gini_index(split: ArrayLike) -> float:
    """The mean Gini of the branches, by weight."""
    branches = _split(split)
    return float(_shares(branches.sum(axis=1)) @ gini(branches))


def gain(split: ArrayLike, missing: float = 0.0) -> float:
    """The information gain. `missing` is the weight of rows in no branch; the gain is scaled by the known share."""
    branches = _split(split)
    known_share = _shares([branches.sum(), missing])[0]
    return float(known_share * max(entropy(branches.sum(axis=0)) - conditional_entropy(branches), 0.0))


def split_info(split: ArrayLike, missing: float = 0.0) -> float:
    """The entropy of the branch sizes (intrinsic value), with `missing` as one more branch."""
    return float(entropy(np.append(_split(split).sum(axis=1), missing)))


def gain_ratio(split: ArrayLike, missing: float = 0.0, *, missing_as_branch: bool = False) -> float:
    """Gain over split information, or 0 for a single branch. Quinlan's C4.5 has `missing_as_branch=True`."""
    divisor = split_info(split, missing if missing_as_branch else 0.0)
    return gain(split, missing) / divisor if divisor else 0.0


def squared_error(values: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Σ w·(y − mean)² of a node's target values."""
    numbers = np.asarray(values, dtype=np.float64)
    amounts = np.ones(len(numbers)) if weights is None else _counts(weights)
    return float(amounts @ (numbers - _shares(amounts) @ numbers) ** 2) if len(numbers) else 0.0


def _counts(counts: ArrayLike) -> Array:
    advice = "Give counts, such as [9, 5], which are finite and at least 0. split_counts makes them from labels."
    try:
        numbers = np.asarray(counts, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(advice) from error
    if numbers.ndim == 0 or numbers.size == 0 or not ((numbers >= 0) & (numbers < np.inf)).all():
        raise InputError(advice)
    return numbers


def _split(split: ArrayLike) -> Array:
    branches = _counts(split)
    if branches.ndim != 2:
        raise InputError("Give a split as class counts for each branch, such as [[2, 3], [4, 0]].")
    return branches


def _shares(counts: ArrayLike) -> Array:
    numbers = _counts(counts)
    totals = numbers.sum(axis=-1, keepdims=True)
    return np.asarray(numbers / np.where(totals > 0, totals, 1.0))


def _plain(result: Any) -> Any:
    return float(result) if result.ndim == 0 else result
