"""Directions by changing one coefficient at a time: OC1, and CART's linear combinations.

A plane is a direction followed by one more number, its constant. The coordinates of the points end with a row of ones,
so `plane @ coordinates` is above 0 for the points on its right side.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.linear.scorer import DirectionScorer
from glasstree.grow.linear.space import Space
from glasstree.grow.params import LinearParams
from glasstree.kernels.penalties import RELATIVE_TOLERANCE

_MAX_CYCLES = 30
_SIDEWAYS_CYCLES = 10  # OC1's chance of taking a move that neither gains nor loses falls to 0 over so many cycles
_SHIFTS = np.array([-0.25, 0.0, 0.25])  # Breiman's γ, in interquartile ranges
_MIN_PROGRESS = 1e-3  # the share of the remaining loss that one of CART's cycles must remove
_TINY = 1e-300


def oc1_directions(space: Space, scorer: DirectionScorer, linear: LinearParams, random: np.random.Generator) -> Array:
    """Murthy, Kasif and Salzberg (1994). The first start is the best plain test, and the others are random."""
    coordinates = space.coordinates
    n_starts = max(linear.restarts, 1)
    planes = random.uniform(-1, 1, (n_starts, len(coordinates)))
    planes[0] = _best_axis_plane(space, scorer)
    best_plane = _HillClimb(planes, coordinates, scorer, random).run(linear.jumps)
    return _backward_deletion(best_plane, coordinates, scorer, linear.max_terms, random)


def cart_lc_directions(
    space: Space, scorer: DirectionScorer, linear: LinearParams, random: np.random.Generator
) -> Array:
    """Breiman, Friedman, Olshen and Stone (1984), section 5.2. The result does not depend on `random`."""
    coordinates = space.coordinates
    lower_quartiles, medians, upper_quartiles = np.quantile(space.points, [0.25, 0.5, 0.75], axis=1)
    plane = _best_axis_plane(space, scorer)
    gain = 0.0
    for _ in range(_MAX_CYCLES):
        gain_before = gain
        for term in range(len(coordinates) - 1):
            # Changing a coefficient turns the plane about some value of the term. Three such values are tried.
            interquartile_range = (upper_quartiles[term] - lower_quartiles[term]) or 1.0
            shifts = _SHIFTS * interquartile_range - medians[term]
            gains, steps = scorer.best_steps(plane @ coordinates, coordinates[term] + shifts[:, None])
            best = gains.argmax()
            if gains[best] > gain + RELATIVE_TOLERANCE * scorer.loss:
                gain = gains[best]
                plane[term] += steps[best]
                plane[-1] += steps[best] * shifts[best]

        gains, thresholds = scorer.best_thresholds(plane[None, :-1] @ coordinates[:-1])
        gain = gains[0]
        plane[-1] = -thresholds[0]
        if gain <= gain_before + _MIN_PROGRESS * (scorer.loss - gain):
            break
    return _backward_deletion(plane, coordinates, scorer, linear.max_terms, random)


def _best_axis_plane(space: Space, scorer: DirectionScorer) -> Array:
    """The best test on a single term, as a plane."""
    gains, thresholds = scorer.best_thresholds(space.points)
    best = gains.argmax()
    plane = np.zeros(len(gains) + 1)
    plane[best] = 1.0
    plane[-1] = -thresholds[best]
    return plane


class _HillClimb:
    """OC1's search. Its restarts climb side by side, as the rows of `planes`, which are changed in place."""

    def __init__(self, planes: Array, coordinates: Array, scorer: DirectionScorer, random: np.random.Generator) -> None:
        self._planes = planes
        self._coordinates = coordinates
        self._scorer = scorer
        self._random = random
        self._gains = np.full(len(planes), -np.inf)
        self._tolerance = RELATIVE_TOLERANCE * scorer.loss

    def run(self, n_jumps: int) -> Array:
        """The best plane, once each is at a local optimum that `n_jumps` random moves do not lead out of."""
        n_coefficients = len(self._coordinates)
        climbing = np.arange(len(self._planes))
        for cycle in range(_MAX_CYCLES):
            sideways_chance = 1 - cycle / _SIDEWAYS_CYCLES if n_jumps else 0.0
            has_improved = np.zeros(len(climbing), bool)
            for coefficient in range(n_coefficients):
                one_coefficient = np.eye(1, n_coefficients, coefficient)
                has_improved |= self._move(climbing, one_coefficient, sideways_chance)

            for _ in range(n_jumps):
                stuck = np.flatnonzero(~has_improved)
                if not len(stuck):
                    break
                random_changes = self._random.uniform(-1, 1, (len(stuck), n_coefficients))
                has_improved[stuck] = self._move(climbing[stuck], random_changes, sideways_chance=0.0)

            self._planes /= np.maximum(np.abs(self._planes).max(axis=1, keepdims=True), _TINY)
            climbing = climbing[has_improved]
            is_perfect = self._gains.max() >= self._scorer.loss - self._tolerance
            if not len(climbing) or is_perfect:
                break
        return np.asarray(self._planes[self._gains.argmax()])

    def _move(self, moving: Array, changes: Array, sideways_chance: float) -> Array:
        """Add the best multiple of its change to each of the `moving` planes. Returns which of them improved."""
        sums = self._planes[moving] @ self._coordinates
        rates = changes @ self._coordinates
        new_gains, steps = self._scorer.best_steps(sums, rates)
        old_gains = self._gains[moving]
        is_better = new_gains > old_gains + self._tolerance
        is_no_worse = new_gains >= old_gains - self._tolerance
        may_go_sideways = self._random.random(len(moving)) < sideways_chance
        is_taken = is_better | (is_no_worse & may_go_sideways)

        taken_steps = steps * is_taken
        self._planes[moving] += taken_steps[:, None] * changes
        self._gains[moving] = np.where(is_taken, new_gains, old_gains)
        return np.asarray(is_better)


def _backward_deletion(
    plane: Array, coordinates: Array, scorer: DirectionScorer, max_terms: int, random: np.random.Generator
) -> Array:
    """Breiman's backward deletion: drop the term that is missed least, again and again.

    Each plane on the way that has from 2 to `max_terms` terms is refitted, and its direction is returned.
    """
    directions = []
    used = np.flatnonzero(plane[:-1])
    while len(used) > 1:
        if len(used) <= max_terms:
            with_constant = np.append(used, -1)
            climb = _HillClimb(plane[None, with_constant], coordinates[with_constant], scorer, random)
            plane[with_constant] = climb.run(n_jumps=0)
            directions.append(plane[:-1].copy())

        sums = plane[:-1] @ coordinates[:-1]
        sums_without_each_term = sums - plane[used, None] * coordinates[used]
        gains, thresholds = scorer.best_thresholds(sums_without_each_term)
        least_missed = gains.argmax()
        plane[used[least_missed]] = 0.0
        plane[-1] = -thresholds[least_missed]
        used = np.flatnonzero(plane[:-1])
    return np.array(directions).reshape(-1, len(coordinates) - 1)
