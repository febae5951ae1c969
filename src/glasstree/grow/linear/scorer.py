"""Scoring directions in one node, by the tree's own criterion."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.targets import GrowthTargets
from glasstree.kernels import buckets
from glasstree.kernels.layout import GINI, NO_GAIN, ROWS, SLOT, SUMS, WEIGHT, Scoring, Slots
from glasstree.kernels.lines import search_lines
from glasstree.kernels.penalties import best_after_penalty, penalise_terms
from glasstree.kernels.points import project, read_slots

# Each term after the first must remove a share of the remaining loss. In a small node, that share is what chance gives
# to a few free parameters. In a large node, it is the least that makes the term worth reading.
_CASES_PER_TERM = 4.0
_MIN_SHARE_PER_TERM = 0.003

_BUCKETS_PER_ROOT_OF_ROWS = 4


class BestDirection(NamedTuple):
    position: int
    gain: float
    threshold: float  # the sums on the right side are above it


class Sample(NamedTuple):
    """The rows of one node that are used to find its direction: every `stride`-th of its entries."""

    slots: Slots
    entries: Array
    stride: int
    means: Array  # of the node
    impurity: float  # of the node


class DirectionScorer:
    """Finds the best place for a hyperplane among some rows of one node, and what it gains there."""

    def __init__(self, sample: Sample, scoring: Scoring, targets: GrowthTargets) -> None:
        self._sample = sample
        self._scoring = scoring
        self._targets = targets
        slots = sample.slots
        n_rows = math.ceil(len(sample.entries) / sample.stride)
        self._cases = np.empty(n_rows)
        self.weights = np.empty(n_rows)
        self._residuals = np.empty(n_rows)
        self.shares = np.empty(n_rows)
        by_slot = (slots.fraction, slots.weight, slots.residual[0])
        self._by_row = (self._cases, self.weights, self._residuals)
        self.n_cases, weight = read_slots(sample.entries, sample.stride, by_slot, self._by_row, self.shares)
        self.loss = sample.impurity * weight
        self.term_penalty = max(_CASES_PER_TERM / self.n_cases, _MIN_SHARE_PER_TERM)

    @cached_property
    def _row_stats(self) -> Array:
        """The sufficient statistics of each row by itself."""
        row_stats = np.zeros((len(self.weights), self._targets.stats_length))
        row_stats[:, ROWS] = self._cases
        row_stats[:, WEIGHT] = self.weights
        sample = self._sample
        self._targets.fill_row_sums(row_stats, sample.slots, sample.entries[:: sample.stride] & SLOT)
        return row_stats

    def outcomes(self) -> Array:
        """(outcomes, rows): indicators of the classes, or distances from the means."""
        return np.ascontiguousarray(self._row_stats[:, SUMS:].T / self.weights)

    def best_direction(self, directions: Array, points: Array, penalty_factors: Array) -> BestDirection:
        """The first direction that leaves the least loss, once that is multiplied by its penalty factor."""
        (positions,) = (penalty_factors < np.inf).nonzero()
        if not len(positions):
            return BestDirection(0, NO_GAIN, math.nan)
        sums = np.empty((len(positions), len(self.weights)))
        for index, position in enumerate(positions.tolist()):
            project(directions[position], points, sums[index])
        gains, thresholds = self.best_thresholds(sums)
        best = best_after_penalty(gains, penalty_factors[positions], self.loss)
        return BestDirection(positions[best], gains[best], thresholds[best])

    def penalty_factors(self, directions: Array) -> Array:
        """The penalties for these directions' numbers of terms."""
        factors = np.empty(len(directions))
        penalise_terms(directions, self.term_penalty, factors)
        return factors

    def best_thresholds(self, sums: Array) -> tuple[Array, Array]:
        """For each direction, the best gain of a threshold, and that threshold. `sums` is (directions, rows)."""
        return self._search(sums, is_rising=np.ones(sums.shape, bool))

    def best_steps(self, sums: Array, rates: Array) -> tuple[Array, Array]:
        """For each line, the best gain of the test `sums + step × rates > 0`, and that step.

        A row with a sum of -3 and a rate of 2 changes sides at the step 1.5. One with a rate of 0 never does.
        """
        with np.errstate(all="ignore"):
            never = np.where(sums > 0, -np.inf, np.inf)
            crossings = np.where(rates == 0, never, -sums / rates)
        is_rising = np.broadcast_to(rates >= 0, crossings.shape).copy()
        return self._search(crossings, is_rising)

    def _search(self, crossings: Array, is_rising: Array) -> tuple[Array, Array]:
        """For each line, the best gain, and a place between the two crossings that it lies between."""
        crossings = np.ascontiguousarray(crossings)
        orders = crossings.argsort(axis=1)
        results = np.empty((len(crossings), 3))
        scratch = np.empty((3, self._targets.stats_length))
        means = self._sample.means
        search_lines(crossings, is_rising, orders, self._row_stats, self._scoring, means, scratch, results)
        gains, low, high = results.T.copy()
        with np.errstate(all="ignore"):
            places = low / 2 + high / 2
            places = np.where(high == np.inf, low + 1, places)
            places = np.where(low == -np.inf, high - 1, places)
        return gains, np.where(np.isfinite(places), places, 0.0)


class MeanScorer(DirectionScorer):
    """A quicker scorer for one numeric target, and for two classes by Gini, which it treats as the numbers 0 and 1."""

    def __init__(self, sample: Sample, scoring: Scoring, targets: GrowthTargets) -> None:
        super().__init__(sample, scoring, targets)
        self._loss_per_squared_error = 2 if scoring.criterion == GINI else 1
        n_rows = len(self.weights)
        n_buckets = _BUCKETS_PER_ROOT_OF_ROWS * math.isqrt(n_rows)
        self._totals = np.empty((n_buckets + 2, buckets.N_TOTALS))
        self._numbers = np.empty((buckets.N_NUMBERS, n_rows))
        self._indices = np.empty((buckets.N_INDICES, max(n_rows, len(self._totals))), np.int32)

    def outcomes(self) -> Array:
        return np.asarray(self._residuals / self.weights)[None]

    def best_direction(self, directions: Array, points: Array, penalty_factors: Array) -> BestDirection:
        position, gain, threshold = buckets.best_direction(
            directions,
            points,
            penalty_factors,
            self._by_row,
            (float(self._scoring.min_rows), float(self._scoring.min_weight)),
            self.loss / self._loss_per_squared_error,
            self._totals,
            self._numbers,
            self._indices,
        )
        return BestDirection(position, gain * self._loss_per_squared_error, threshold)
