"""The textbook measures of impurity and of splits, as plain functions. Logarithms are to base 2.

A node is given as its class counts, such as `[9, 5]`, and a split as one such list for each branch, such as
`[[2, 3], [4, 0], [3, 2]]`. Counts may be fractional. `split_counts` makes them from two columns of a table.

The examples use Quinlan's weather table. It has 9 days of play and 5 without, and the split above is on the outlook.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    import pandas as pd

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
    """Count the classes for each value of a column.

    Parameters
    ----------
    column : array-like of shape (n_rows,)
        The column to split on. Each distinct value becomes a branch.
    labels : array-like of shape (n_rows,)
        The class of each row. A row whose value or class is missing is left out.
    weights : array-like of shape (n_rows,), default=None
        The weight of each row. By default every row counts once.

    Returns
    -------
    pandas.DataFrame
        The summed weights, with a row for each value and a column for each class. It can be passed as `split` to the
        other functions here.

    Examples
    --------
    >>> from glasstree.measures import split_counts
    >>> split_counts(["sunny", "sunny", "rain", "sunny"], ["no", "no", "yes", "yes"])
            no  yes
    rain   0.0  1.0
    sunny  2.0  1.0
    """
    import pandas as pd  # the kernels import this module, and the process that compiles them starts sooner without it

    values = np.asarray(column, dtype=object)
    classes = np.asarray(labels, dtype=object)
    row_weights = _row_weights(weights, len(values))
    if not values.shape == classes.shape == row_weights.shape == (len(values),):
        raise InputError(tr("column, labels and weights must be one-dimensional and equally long."))
    table = pd.crosstab(values, classes, row_weights, aggfunc="sum").fillna(0.0)
    return table.rename_axis(index=getattr(column, "name", None), columns=getattr(labels, "name", None))


def entropy(counts: ArrayLike) -> Any:
    """The entropy of a node in bits: −Σ p log p, where p is the share of each class.

    Parameters
    ----------
    counts : array-like of shape (n_classes,) or (n_nodes, n_classes)
        The class counts of one node, or of several.

    Returns
    -------
    float or ndarray of shape (n_nodes,)
        It is 0 for a node that is pure or empty.

    Examples
    --------
    >>> from glasstree.measures import entropy
    >>> round(entropy([9, 5]), 3)
    0.94
    >>> entropy([[2, 3], [4, 0], [3, 2]]).round(3).tolist()
    [0.971, 0.0, 0.971]
    """
    shares = _shares(counts)
    logs = np.log2(np.where(shares > 0, shares, 1.0))
    # Subtracting from 0.0 gives a pure node 0.0, where negating would give -0.0.
    return _float_or_array(0.0 - (shares * logs).sum(axis=-1))


def gini(counts: ArrayLike) -> Any:
    """The Gini impurity of a node: 1 − Σ p², where p is the share of each class.

    Parameters
    ----------
    counts : array-like of shape (n_classes,) or (n_nodes, n_classes)
        The class counts of one node, or of several.

    Returns
    -------
    float or ndarray of shape (n_nodes,)
        It is 0 for a node that is pure or empty.

    Examples
    --------
    >>> from glasstree.measures import gini
    >>> round(gini([9, 5]), 3)
    0.459
    """
    shares = _shares(counts)
    return _float_or_array((shares * (1 - shares)).sum(axis=-1))


def error_rate(counts: ArrayLike) -> Any:
    """The share of a node that is not in its largest class: 1 − max p.

    Parameters
    ----------
    counts : array-like of shape (n_classes,) or (n_nodes, n_classes)
        The class counts of one node, or of several.

    Returns
    -------
    float or ndarray of shape (n_nodes,)
        It is 0 for a node that is pure or empty.

    Examples
    --------
    >>> from glasstree.measures import error_rate
    >>> round(error_rate([9, 5]), 3)
    0.357
    """
    shares = _shares(counts)
    return _float_or_array(shares.sum(axis=-1) - shares.max(axis=-1))


def conditional_entropy(split: ArrayLike) -> float:
    """The entropy that remains after a split.

    Parameters
    ----------
    split : array-like of shape (n_branches, n_classes)
        The class counts of each branch.

    Returns
    -------
    float
        The mean entropy of the branches, weighted by their sizes.

    Examples
    --------
    >>> from glasstree.measures import conditional_entropy
    >>> round(conditional_entropy([[2, 3], [4, 0], [3, 2]]), 3)
    0.694
    """
    branches = _checked_split(split)
    branch_shares = _shares(branches.sum(axis=1))
    return float(branch_shares @ entropy(branches))


def gini_index(split: ArrayLike) -> float:
    """The Gini impurity that remains after a split. CART chooses the split for which it is lowest.

    Parameters
    ----------
    split : array-like of shape (n_branches, n_classes)
        The class counts of each branch.

    Returns
    -------
    float
        The mean Gini impurity of the branches, weighted by their sizes.

    Examples
    --------
    >>> from glasstree.measures import gini_index
    >>> round(gini_index([[2, 3], [4, 0], [3, 2]]), 3)
    0.343
    """
    branches = _checked_split(split)
    branch_shares = _shares(branches.sum(axis=1))
    return float(branch_shares @ gini(branches))


def gain(split: ArrayLike, missing: float = 0.0) -> float:
    """The information gain of a split. ID3 chooses the split for which it is highest.

    Parameters
    ----------
    split : array-like of shape (n_branches, n_classes)
        The class counts of each branch.
    missing : float, default=0.0
        The weight of the rows that are in no branch because their value is missing. As in C4.5, the gain is
        multiplied by the share of the weight whose value is known.

    Returns
    -------
    float
        The entropy of the node minus the conditional entropy of the split, in bits.

    Examples
    --------
    >>> from glasstree.measures import gain
    >>> round(gain([[2, 3], [4, 0], [3, 2]]), 3)
    0.247

    If the outlook of one overcast day is missing:

    >>> round(gain([[2, 3], [3, 0], [3, 2]], missing=1), 3)
    0.199
    """
    branches = _checked_split(split)
    known_share = _shares([branches.sum(), missing])[0]
    fall_in_entropy = entropy(branches.sum(axis=0)) - conditional_entropy(branches)
    return float(known_share * max(fall_in_entropy, 0.0))  # rounding can make it slightly negative


def split_info(split: ArrayLike, missing: float = 0.0) -> float:
    """The split information, or intrinsic value, which grows with the number of branches.

    Parameters
    ----------
    split : array-like of shape (n_branches, n_classes)
        The class counts of each branch.
    missing : float, default=0.0
        The weight of the rows whose value is missing. They count as one more branch.

    Returns
    -------
    float
        The entropy of the branch sizes, in bits.

    Examples
    --------
    >>> from glasstree.measures import split_info
    >>> round(split_info([[2, 3], [4, 0], [3, 2]]), 3)
    1.577
    """
    branch_sizes = _checked_split(split).sum(axis=1)
    return float(entropy(np.append(branch_sizes, missing)))


def gain_ratio(split: ArrayLike, missing: float = 0.0, *, missing_as_branch: bool = False) -> float:
    """The information gain divided by the split information. C4.5 compares splits by it.

    Parameters
    ----------
    split : array-like of shape (n_branches, n_classes)
        The class counts of each branch.
    missing : float, default=0.0
        The weight of the rows whose value is missing. It lowers the gain, as in `gain`.
    missing_as_branch : bool, default=False
        Whether those rows also count as a branch in the split information. In Quinlan's C4.5 they do.

    Returns
    -------
    float
        It is 0 if all the weight is in one branch.

    Examples
    --------
    >>> from glasstree.measures import gain_ratio
    >>> round(gain_ratio([[2, 3], [4, 0], [3, 2]]), 3)
    0.156
    >>> round(gain_ratio([[2, 3], [3, 0], [3, 2]], missing=1, missing_as_branch=True), 3)
    0.11
    """
    information = split_info(split, missing if missing_as_branch else 0.0)
    if not information:
        return 0.0
    return gain(split, missing) / information


def squared_error(values: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The sum of squares of a node in a regression tree: Σ w·(y − mean)².

    Parameters
    ----------
    values : array-like of shape (n_rows,)
        The target values of the node's rows.
    weights : array-like of shape (n_rows,), default=None
        The weight of each row, both in the mean and in the sum. By default every row counts once.

    Returns
    -------
    float
        The sum, which is not divided by the number of rows. It is 0 for an empty node.

    Examples
    --------
    >>> from glasstree.measures import squared_error
    >>> squared_error([1, 2, 4, 5])
    10.0
    """
    numbers = np.asarray(values, dtype=np.float64)
    row_weights = _row_weights(weights, len(numbers))
    if not len(numbers):
        return 0.0
    mean = _shares(row_weights) @ numbers
    return float(row_weights @ (numbers - mean) ** 2)


def _row_weights(weights: ArrayLike | None, n_rows: int) -> Array:
    return np.ones(n_rows) if weights is None else _checked_counts(weights)


def _checked_counts(counts: ArrayLike) -> Array:
    advice = tr_noop(
        "Give counts, such as [9, 5], which are finite and at least 0. split_counts makes them from labels."
    )
    try:
        numbers = np.asarray(counts, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(tr(advice)) from error
    is_count = (numbers >= 0) & (numbers < np.inf)
    if numbers.ndim == 0 or numbers.size == 0 or not is_count.all():
        raise InputError(tr(advice))
    return numbers


def _checked_split(split: ArrayLike) -> Array:
    branches = _checked_counts(split)
    if branches.ndim != 2:
        raise InputError(tr("Give a split as class counts for each branch, such as [[2, 3], [4, 0]]."))
    return branches


def _shares(counts: ArrayLike) -> Array:
    """Each count as a share of its node's total. The shares of an empty node are all 0."""
    numbers = _checked_counts(counts)
    totals = numbers.sum(axis=-1, keepdims=True)
    return np.asarray(numbers / np.where(totals > 0, totals, 1.0))


def _float_or_array(result: Any) -> Any:
    return float(result) if result.ndim == 0 else result
