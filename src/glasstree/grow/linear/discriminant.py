"""Directions by regularised least squares, which for two classes is Fisher's discriminant, then by logistic fits."""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.linear.ridge import ridge_coefficients
from glasstree.grow.linear.scorer import DirectionScorer
from glasstree.grow.linear.space import Space
from glasstree.kernels.linear_fits import fit_logistic, select_forward, side_preferences, write_slopes
from glasstree.kernels.points import project

# Ridge penalties are given as numbers of cases, so that they matter less in larger nodes.
_LEAST_SQUARES_RIDGE = 20.0
_LOGISTIC_RIDGE = 1.0
_NEGLIGIBLE_RIDGE = 1e-7
_NEARLY_SEPARABLE = 0.6  # a split that removes this share of the loss may be close to a perfect one
_NO_GAIN_BUT_ROUNDING = 1e-13  # as a share of the loss

_N_ANGLES = 12
_ANGLES = (np.arange(_N_ANGLES) + 0.5) * np.pi / _N_ANGLES
_SLOPES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_MAX_ONE_VS_REST = 3  # the number of classes that are each tried against the rest


def discriminant_directions(space: Space, scorer: DirectionScorer, max_terms: int) -> Array:
    """The best direction by least squares, and its logistic refits. There are none if no direction gains anything."""
    points = space.points
    outcomes = scorer.outcomes()
    directions = _least_squares_directions(points, scorer, outcomes, max_terms)
    best = scorer.best_direction(directions, points, scorer.penalty_factors(directions))
    if not best.gain > _NO_GAIN_BUT_ROUNDING * scorer.loss:
        return directions[:0]

    # Now that the two sides are known, fit the boundary between them.
    direction = directions[best.position]
    n_rows = len(scorer.weights)
    sums = np.empty(n_rows)
    project(direction, points, sums)
    preferences = np.empty(n_rows)
    sides_differ = side_preferences(sums, best.threshold, outcomes, scorer.weights, preferences)
    if not sides_differ:
        return directions[:0]
    ridges = [_LOGISTIC_RIDGE]
    if best.gain > _NEARLY_SEPARABLE * scorer.loss:
        ridges.append(_NEGLIGIBLE_RIDGE)  # only a fit without a penalty separates all that can be separated

    planes = np.zeros((1 + len(ridges), len(space.coordinates)))
    planes[0, :-1] = direction
    planes[0, -1] = 1.0  # so that the intercept is among the features
    (features,) = planes[0].nonzero()
    design = space.coordinates.take(features, axis=0)
    for position, ridge in enumerate(ridges, start=1):
        planes[position][features] = _logistic_coefficients(design, preferences, ridge * n_rows / scorer.n_cases)
    return planes[:, :-1].copy()


def _least_squares_directions(points: Array, scorer: DirectionScorer, outcomes: Array, max_terms: int) -> Array:
    """For each contrast of the outcomes, the directions of 1, 2, … terms that predict it best, and some other slopes.

    Least squares follows the bulk of the rows, so for the first direction of two terms other slopes are worth trying.
    """
    n_terms, n_rows = points.shape
    max_terms = min(max_terms, n_terms)
    shares = scorer.shares
    ridge = _LEAST_SQUARES_RIDGE / scorer.n_cases
    if len(outcomes) > 1:
        outcomes = _contrasts(points, shares, outcomes, ridge) @ outcomes

    directions = np.zeros((len(outcomes) * max_terms + _N_ANGLES, n_terms))
    scratch_by_row = np.empty(n_rows)
    cholesky_factor = np.empty((max_terms, n_terms))
    scratch = np.empty((3, n_terms))
    chosen = np.empty(max_terms, np.int64)
    n_found = 0
    for contrast in range(len(outcomes)):
        targets = outcomes[contrast]
        paths = directions[n_found:]
        n_found += select_forward(
            points, shares, targets, ridge, scratch_by_row, cholesky_factor, scratch, chosen, paths
        )
    n_found += write_slopes(directions[1], _SLOPES, directions[n_found:])
    return directions[:n_found]


def _contrasts(points: Array, shares: Array, outcomes: Array, ridge: float) -> Array:
    """The mixtures of outcomes to be fitted: the one that the points explain best, and some classes by themselves."""
    moments = (outcomes * shares) @ points.T
    single_outcomes = np.eye(len(outcomes))
    (present,) = moments.any(axis=1).nonzero()
    if len(present) < 2:
        return np.asarray(single_outcomes[present])
    explained_covariance = moments @ ridge_coefficients(points, shares, outcomes.T, ridge)
    _, eigenvectors = np.linalg.eigh(explained_covariance)
    leading = eigenvectors[:, -1]
    if len(present) == 2:
        return np.array([leading])
    # The commonest classes come first, or else the targets that vary most. Rounding errors must not order equal ones.
    variances = (outcomes[present] ** 2) @ shares
    means = np.abs(outcomes[present] @ shares) / np.sqrt(variances.max())
    largest_first = present[np.lexsort((-(variances / variances.max()).round(9), -means.round(9)))]
    return np.array([leading, np.sign(leading), *single_outcomes[largest_first[:_MAX_ONE_VS_REST]]])


def _logistic_coefficients(design: Array, preferences: Array, ridge: float) -> Array:
    n_features, n_rows = design.shape
    coefficients = np.zeros(n_features)
    scratch = np.empty((3, n_rows))
    system = np.empty((n_features, n_features + 1))
    fit_logistic(design, preferences, ridge, scratch, system, coefficients)
    return coefficients
