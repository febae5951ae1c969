"""How well scores rank the rows that have an event above those that do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from glasstree.arrays import Array


@dataclass(frozen=True)
class RocCurve:
    """The shares of the others and of the events that lie above each cut. Straight lines join (0, 0) to (1, 1)."""

    others: Array
    events: Array

    @classmethod
    def mean(cls, curves: Sequence[Self], shares: Sequence[float]) -> Self:
        """The weighted mean of the curves' heights, whose area is the mean of their areas. `shares` add up to 1."""
        if len(curves) == 1:
            return curves[0]
        grid = np.unique(np.concatenate([curve.others for curve in curves]))
        heights = np.zeros((len(grid), 2))
        for curve, share in zip(curves, shares, strict=True):
            heights += share * curve._heights(grid)
        return cls(grid.repeat(2), np.minimum(heights.ravel(), 1.0))

    def _heights(self, grid: Array) -> Array:
        """(points, 2): the heights on reaching and on leaving each point, which differ where the curve is upright."""
        first = self.others.searchsorted(grid, side="left")
        last = self.others.searchsorted(grid, side="right") - 1
        is_corner = first <= last
        heights = np.interp(grid, self.others, self.events).repeat(2).reshape(-1, 2)
        heights[is_corner, 0] = self.events[first[is_corner]]
        heights[is_corner, 1] = self.events[last[is_corner]]
        return heights

    @property
    def gaps(self) -> Array:
        """How far each point is above the diagonal."""
        return np.asarray(self.events - self.others)

    def shares_of_rows(self, rate: float) -> Array:
        """The share of all rows above each cut, if the event has this rate. A gains curve has these for `others`."""
        return np.asarray(rate * self.events + (1 - rate) * self.others)


@dataclass(frozen=True)
class RankedWeights:
    """For each distinct score, from the highest to the lowest, the weight with the event and the weight without."""

    scores: Array
    events: Array
    others: Array

    @classmethod
    def of(cls, scores: Array, event_weights: Array, other_weights: Array) -> Self:
        """The three arrays are by row, or by leaf."""
        negated, places = np.unique(-scores, return_inverse=True)
        return cls(-negated, np.bincount(places, event_weights), np.bincount(places, other_weights))

    @property
    def has_both_outcomes(self) -> bool:
        return bool(self.events.any() and self.others.any())

    @property
    def auc(self) -> float | None:
        """The chance that a row with the event scores above a row without it, where a tie counts half."""
        if not self.has_both_outcomes:
            return None
        return float(np.average(_share_above(self.events), weights=self.others))

    # The rest needs both outcomes.

    @property
    def curve(self) -> RocCurve:
        others = np.append(0.0, self.others.cumsum())
        events = np.append(0.0, self.events.cumsum())
        return RocCurve(others / others[-1], events / events[-1])

    def placements(self, scores: Array, has_event: Array) -> Array:
        """For each of the ranked rows, the share of the opposite outcome that it is in the right order with."""
        places = np.searchsorted(-self.scores, -scores)
        others_below = 1 - _share_above(self.others)
        events_above = _share_above(self.events)
        return np.where(has_event, others_below[places], events_above[places])


def _share_above(weights: Array) -> Array:
    """For each score, the share of these weights that has a higher one, where a tie counts half."""
    running_total = weights.cumsum()
    return np.asarray((running_total - weights / 2) / running_total[-1])
