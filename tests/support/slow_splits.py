"""Every split of a node, tried one by one and scored from the definitions."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from glasstree import measures

IMPURITIES = {
    "gini": measures.gini,
    "twoing": measures.gini,
    "entropy": measures.entropy,
    "gain_ratio": measures.entropy,
    "error": measures.error_rate,
}


def loss(criterion, y, weights):
    """Weight × impurity, averaged over targets."""
    if y.ndim == 2:
        return np.mean([loss(criterion, column, weights) for column in y.T])
    if not weights.any():
        return 0.0
    if criterion in IMPURITIES:
        return weights.sum() * IMPURITIES[criterion](np.bincount(y, weights))
    if criterion == "squared_error":
        return measures.squared_error(y, weights)
    if criterion == "poisson":
        return weights @ (y * np.log(y / np.average(y, weights=weights)))
    return np.abs(y[:, None] - y).dot(weights).min()


def gain(criterion, y, weights, branches):
    """The fall in loss among the rows that are in some branch."""
    if criterion == "twoing":
        counts = [np.bincount(y, weights * branch, y.max() + 1) for branch in branches]
        left, right = (count.sum() for count in counts)
        return left * right / (left + right) * np.abs(counts[0] / left - counts[1] / right).sum() ** 2 / 2
    return loss(criterion, y, weights * np.any(branches, axis=0)) - sum(
        loss(criterion, y, weights * b) for b in branches
    )


@dataclass
class Split:
    branches: list  # a mask of rows for each
    low: float | None = None  # the values on either side of a numeric cut
    high: float | None = None
    gain: float = 0.0


def every_split(column, here, how, learn_gaps):
    """In the order in which ties are won. `here` marks the node's rows."""
    gaps, values = here & pd.isna(column), sorted(set(column[here & pd.notna(column)]))
    if column.dtype.kind == "f":
        splits = [Split([here & (column <= low), here & (column > low)], low, high) for low, high in pairwise(values)]
    elif how == "multiway":
        splits = [Split([here & (column == value) for value in values])] if len(values) > 1 else []
    else:
        sizes = range(1, len(values) if how == "subsets" else min(2, len(values)))
        lefts = [pd.Series(column).isin(subset).to_numpy() for size in sizes for subset in combinations(values, size)]
        splits = [Split([here & left, here & ~left & ~gaps]) for left in lefts]
    if not (learn_gaps and gaps.any() and values):
        return splits
    joined = [
        Split([rows | gaps if rows is taker else rows for rows in split.branches], split.low, split.high)
        for split in splits
        for taker in split.branches[::-1]
    ]
    return [*joined, Split([here & ~gaps, gaps])]
