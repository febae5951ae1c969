"""The AUC, the KS statistic and the Brier score of an event's predicted probabilities."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.roc import RankedWeights, RocCurve

_ROUNDING = 1e-12  # of a share


class Cut(NamedTuple):
    """The riskiest rows, down to some probability, as shares of the weight."""

    share_of_rows: float
    share_of_events: float


class _Fold(NamedTuple):
    rows: Array
    ranked: RankedWeights
    auc: float
    share: float  # its say in the means over the folds


@dataclass(frozen=True, eq=False)
class EventScores:
    """The arrays are by row. A row's weight is that of all its cases together.

    Rows are ranked only against those of their own fold. Each fold has another model, which learnt a lower rate the
    more events the fold took from it, so pooling the probabilities would make even a constant seem worse than chance.
    """

    probabilities: Array
    has_event: Array
    weights: Array
    counts: Array | None = None
    groups: Array | None = None
    folds: Array | None = None  # None if one model predicted all the rows

    @cached_property
    def shares(self) -> Array:
        return np.asarray(self.weights / self.weights.sum())

    @property
    def is_weighted(self) -> bool:
        """Whether a share of the weight may differ from the same share of the cases."""
        case_weights = self.weights if self.counts is None else self.weights / self.counts
        return not np.allclose(case_weights, case_weights[0], rtol=1e-9, atol=0)

    @property
    def rate(self) -> float:
        return min(float(self.shares @ self.has_event), 1.0)

    @property
    def has_events(self) -> bool:
        return bool(self.shares[self.has_event].any())

    @property
    def has_others(self) -> bool:
        return bool(self.shares[~self.has_event].any())

    @property
    def brier(self) -> float:
        return float(self.shares @ (self.probabilities - self.has_event) ** 2)

    @property
    def constant_brier(self) -> float:
        """The Brier score of the best constant probability, which is `rate`."""
        return self.rate * (1 - self.rate)

    @cached_property
    def auc(self) -> float | None:
        """The mean over the folds. It is None, like `roc` and `ks`, unless some fold has both outcomes."""
        if not self._ranked_folds:
            return None
        aucs = [fold.auc for fold in self._ranked_folds]
        return float(np.average(aucs, weights=[fold.share for fold in self._ranked_folds]))

    @cached_property
    def roc(self) -> RocCurve | None:
        """The mean of the folds' curves. The area under it is `auc`."""
        if not self._ranked_folds:
            return None
        curves = [fold.ranked.curve for fold in self._ranked_folds]
        return RocCurve.mean(curves, [fold.share for fold in self._ranked_folds])

    @property
    def ks(self) -> float | None:
        """It is read from the mean curve, since the largest gap of a fold with few events is mostly luck."""
        if self.roc is None:
            return None
        largest_gap = float(np.abs(self.roc.gaps).max())
        return largest_gap if largest_gap > _ROUNDING else 0.0

    @property
    def best_cut(self) -> Cut | None:
        """Where the ranking is furthest ahead of chance. It is None unless the AUC is better than chance."""
        if self.roc is None or self.auc is None or self.auc <= 0.5 + _ROUNDING:
            return None
        point = self.roc.gaps.argmax()
        return Cut(float(self.roc.shares_of_rows(self.rate)[point]), float(self.roc.events[point]))

    @cached_property
    def auc_standard_error(self) -> float | None:
        """DeLong's, with each case or each group as one observation. It takes two with each outcome, or is None."""
        if self.auc is None:
            return None
        influences, leverages = self._influences_and_leverages(self.auc)
        counts = np.ones(len(influences)) if self.counts is None else self.counts
        if self.groups is None:
            leverages = leverages / counts
        else:
            _, group_of_row = np.unique(self.groups, return_inverse=True)
            group_and_outcome = 2 * group_of_row + self.has_event
            leverages = np.bincount(group_and_outcome, leverages)[group_and_outcome]
        if leverages.max() >= 1 - _ROUNDING:
            return None

        # An observation draws the AUC toward itself. For n of equal weight, this undoes that by the usual n / (n − 1).
        influences = influences / np.sqrt(1 - leverages)
        if self.groups is None:
            return float(np.sqrt(influences @ (influences / counts)))
        return float(np.linalg.norm(np.bincount(group_of_row, influences)))

    def _influences_and_leverages(self, auc: float) -> tuple[Array, Array]:
        """By row, the slope of the AUC against the logarithm of its weight, and its say among rows of its outcome."""
        influences = np.zeros(len(self.weights))
        leverages = np.zeros(len(self.weights))
        for rows, ranked, fold_auc, fold_share in self._ranked_folds:
            has_event = self.has_event[rows]
            outcome_totals = np.where(has_event, ranked.events.sum(), ranked.others.sum())
            leverages[rows] = fold_share * self.shares[rows] / outcome_totals

            # A row moves its fold's AUC, and also its fold's share. The rarer its outcome, the more it moves the share.
            within_fold = ranked.placements(self.probabilities[rows], has_event) - fold_auc
            rarity = 1 - outcome_totals / self.shares[rows].sum()
            influences[rows] = leverages[rows] * (within_fold + rarity * (fold_auc - auc))
        return influences, leverages

    @cached_property
    def _ranked_folds(self) -> list[_Fold]:
        """The folds with both outcomes. Each counts by events × others / all, as in van Elteren's stratified test."""
        folds = []
        for rows in self.rows_by_fold():
            shares = self.shares[rows]
            has_event = self.has_event[rows]
            ranked = RankedWeights.of(self.probabilities[rows], shares * has_event, shares * ~has_event)
            auc = ranked.auc
            if auc is not None:
                size = ranked.events.sum() / shares.sum() * ranked.others.sum()
                folds.append(_Fold(rows, ranked, auc, size))
        total_size = sum(fold.share for fold in folds)
        return [fold._replace(share=fold.share / total_size) for fold in folds]

    def rows_by_fold(self) -> list[Array]:
        if self.folds is None:
            return [np.arange(len(self.weights))]
        return rows_by_code(self.folds)


def rows_by_code(codes: Array) -> list[Array]:
    """The rows that have each distinct code, from the lowest code to the highest."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order])) + 1
    return np.split(order, starts)
