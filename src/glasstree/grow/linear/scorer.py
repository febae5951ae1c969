"""Scoring directions in one node, by the tree's own criterion."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.frontier import Frontier
from glasstree.grow.targets import GrowthTargets
from glasstree.kernels import buckets
from glasstree.kernels.layout import GINI, NO_GAIN, ROWS, SUMS, WEIGHT, Scoring
from glasstree.kernels.lines import search_lines
from glasstree.kernels.points import project

# Each term after the first must remove a share of the remaining loss. In a small node, that share is what chance gives
# to a few free parameters. In a large node, it is the least that makes the term worth reading.
_CASES_PER_TERM = 4.0
_MIN_SHARE_PER_TERM = 0.003

_BUCKETS_PER_ROOT_OF_ROWS = 3


class BestDirection(NamedTuple):
    position: int
    gain: float
    threshold: float  # the sums on the right side are above it


class DirectionScorer:
    """Finds the best place for a hyperplane among some rows of one node, and what it gains there."""

    def __init__(
        self, frontier: Frontier, node: int, chosen_slots: Array, scoring: Scoring, targets: GrowthTargets
    ) -> None:
        layer = frontier.layer
        self._slots = frontier.workspace.slots
        self._chosen_slots = chosen_slots
        self._scoring = scoring
        self._targets = targets
        self._means = layer.means[node]
        self._cases = self._slots.fraction[chosen_slots]
        self.weights = self._slots.weight[chosen_slots]
        self.loss = float(layer.nodes["loss"][node] * self.weights.sum() / layer.node_stats[node, WEIGHT])
        self.n_cases = float(self._cases.sum())
        self.term_penalty = max(_CASES_PER_TERM / self.n_cases, _MIN_SHARE_PER_TERM)

    @cached_property
    def _row_stats(self) -> Array:
        """The sufficient statistics of each row by itself."""
        row_stats = np.zeros((len(self.weights), self._targets.stats_length))
        row_stats[:, ROWS] = self._cases
        row_stats[:, WEIGHT] = self.weights
        self._targets.fill_row_sums(row_stats, self._slots, self._chosen_slots)
        return row_stats

    def outcomes(self) -> Array:
        """(outcomes, rows): indicators of the classes, or distances from the means."""
        return np.ascontiguousarray(self._row_stats[:, SUMS:].T / self.weights)

    def best_direction(self, directions: Array, points: Array, n_terms: Array) -> BestDirection:
        """The first direction that leaves the least loss, once that is raised for its number of terms."""
        sums = np.empty((len(directions), len(self.weights)))
        for direction, direction_sums in zip(directions, sums, strict=True):
            project(direction, points, direction_sums)
        gains, thresholds = self.best_thresholds(sums)

        best = BestDirection(0, NO_GAIN, math.nan)
        least_loss = math.inf
        for position, penalty_factor in enumerate(self._penalty_factors(n_terms)):
            loss = buckets.penalised_loss(gains[position], penalty_factor, self.loss)
            if buckets.is_lower(loss, least_loss):
                least_loss = loss
                best = BestDirection(position, gains[position], thresholds[position])
        return best

    def _penalty_factors(self, n_terms: Array) -> Array:
        return 1 + self.term_penalty * (n_terms - 1)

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
        search_lines(crossings, is_rising, orders, self._row_stats, self._scoring, self._means, scratch, results)
        gains, low, high = results.T
        with np.errstate(all="ignore"):
            places = low / 2 + high / 2
            places = np.where(high == np.inf, low + 1, places)
            places = np.where(low == -np.inf, high - 1, places)
        return gains, np.where(np.isfinite(places), places, 0.0)


class MeanScorer(DirectionScorer):
    """A quicker scorer for one numeric target, and for two classes by Gini, which it treats as the numbers 0 and 1."""

    def __init__(
        self, frontier: Frontier, node: int, chosen_slots: Array, scoring: Scoring, targets: GrowthTargets
    ) -> None:
        super().__init__(frontier, node, chosen_slots, scoring, targets)
        self._residuals = self._slots.residual[0][chosen_slots]
        self._loss_per_squared_error = 2 if scoring.criterion == GINI else 1
        n_rows = len(chosen_slots)
        n_buckets = _BUCKETS_PER_ROOT_OF_ROWS * math.isqrt(n_rows)
        self._totals = np.empty((n_buckets + 2, buckets.N_TOTALS))
        self._numbers = np.empty((buckets.N_NUMBERS, n_rows))
        self._indices = np.empty((buckets.N_INDICES, max(n_rows, len(self._totals))), np.int32)

    def outcomes(self) -> Array:
        return np.asarray(self._residuals / self.weights)[None]

    def best_direction(self, directions: Array, points: Array, n_terms: Array) -> BestDirection:
        position, gain, threshold = buckets.best_direction(
            directions,
            points,
            self._penalty_factors(n_terms),
            (self._cases, self.weights, self._residuals),
            (float(self._scoring.min_rows), float(self._scoring.min_weight)),
            self.loss / self._loss_per_squared_error,
            self._totals,
            self._numbers,
            self._indices,
        )
        return BestDirection(position, gain * self._loss_per_squared_error, threshold)
