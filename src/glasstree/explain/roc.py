"""How well scores rank the rows that have an event above those that do not."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from glasstree.arrays import Array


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
        event_shares = self.events / self.events.sum()
        events_above = event_shares.cumsum() - event_shares / 2
        return float(events_above @ self.others / self.others.sum())
