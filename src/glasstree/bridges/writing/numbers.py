"""Thresholds for a tree that rounds to float32, and an exact step for the columns where that would lose too much.

A threshold is rounded as the values are, so a value that is on it stays on it. The exact step gives the tree a rank in
place of the value: the number of the column's thresholds that lie below it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from glasstree.arrays import Array
from glasstree.bridges import float32
from glasstree.bridges.writing.functions import calling
from glasstree.data.precision import Ties, settle_ties
from glasstree.data.schema import Column, Kind
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tree.layout import THRESHOLD
from glasstree.tree.tree import Tree

_NO_HALVES = 2.0**23  # from here on, float32 holds only whole numbers
_SMALLEST = float(np.finfo(np.float32).tiny)
_DTYPES = {Kind.DATE: "datetime64[s]", Kind.DATETIME: "datetime64[us]", Kind.DURATION: "timedelta64[us]"}
_SECONDS_A_DAY = 86_400
_EARLIEST = -(2.0**62)  # as a number, NumPy's missing time is below this


def needs_ranks(cuts: Array) -> bool:
    """Whether some of a column's finite thresholds are beyond float32, or would send a whole number the wrong way."""
    narrow = float32.rounded(cuts)
    is_exact = float32.rounded(np.nextafter(cuts, np.inf)) > narrow
    loses_whole_number = (np.abs(cuts) >= _NO_HALVES) & (float32.rounded(np.floor(cuts) + 1) <= narrow)
    is_tiny = (cuts != 0) & (np.abs(cuts) < _SMALLEST)
    return bool((~is_exact & (loses_whole_number | is_tiny | np.isinf(narrow))).any())


def crowded_columns(tree: Tree) -> Iterator[int]:
    """The columns that have two thresholds on one path between which float32 has no value."""
    splits = np.flatnonzero(tree.nodes["kind"] == THRESHOLD)
    cuts = tree.nodes["threshold"]
    keys = tree.nodes["column"].astype(np.int64) << 32 | float32.rounded(cuts).astype(np.float32).view(np.uint32)
    ordered = splits[np.lexsort((cuts[splits], keys[splits]))]
    is_crowded = (np.diff(keys[ordered]) == 0) & (cuts[ordered[1:]] != cuts[ordered[:-1]])
    for node in splits[np.isin(keys[splits], keys[ordered[1:][is_crowded]])].tolist():
        above = tree.parents[node]
        while above >= 0 and (keys[above] != keys[node] or cuts[above] == cuts[node]):
            above = tree.parents[above]
        if above >= 0:
            yield int(tree.nodes["column"][node])


def would_cross(values: Array, cuts: Array) -> bool:
    """Whether rounding takes some value across one of these sorted thresholds, or beyond float32."""
    narrow = float32.rounded(values)
    has_other_rank = np.searchsorted(cuts, values) != np.searchsorted(float32.rounded(cuts), narrow)
    return bool((has_other_rank | np.isinf(narrow)).any())


def ranking_step(column: Column, cuts: Array, ties: Ties | None) -> Any:
    """A transformer that gives the ranks of a column among these sorted thresholds, and keeps missing values."""
    if column.kind is Kind.TIME:
        message = tr(
            "scikit-learn cannot read {name!r}, which holds times of day. Make it a number of seconds and fit again.",
            name=column.name,
        )
        raise InputError(message)
    if column.kind is Kind.NUMBER:
        return calling(np.interp, **_staircase(cuts, ties))
    if column.kind is Kind.DURATION:
        reading = calling(pd.DataFrame.apply, func=pd.to_timedelta)
    else:
        reading = calling(pd.DataFrame.apply, func=pd.to_datetime, utc=True, format="ISO8601")
    if column.kind is Kind.DATE:  # pandas has no unit of days, so each becomes its last second
        cuts = (cuts + 1) * _SECONDS_A_DAY - 1
    return make_pipeline(
        reading,
        calling(np.asarray, dtype=_DTYPES[column.kind]),
        calling(np.asarray, dtype=np.float64),
        calling(np.interp, left=np.nan, **_staircase(cuts, ties)),
    )


def _staircase(cuts: Array, ties: Ties | None) -> dict[str, Array]:
    """The points for NumPy's `interp`. They are the two neighbours at each step, so no value is on a slope."""
    tied = np.empty(0) if ties is None else ties.widened
    edges = np.concatenate([cuts, tied, np.nextafter(tied, -np.inf)])
    points = np.unique(np.concatenate([[_EARLIEST], edges, np.nextafter(edges, np.inf)]))
    settled = points if ties is None else settle_ties(points[:, None], {0: ties})[:, 0]
    return {"xp": points, "fp": np.searchsorted(cuts, settled).astype(np.float64)}
