"""Directions by regularised least squares, which for two classes is Fisher's discriminant, then by logistic fits."""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.linear.ridge import ridge_coefficients
from glasstree.grow.linear.scorer import DirectionScorer
from glasstree.grow.linear.space import Space
from glasstree.kernels.linear_fits import fit_logistic, select_forward, side_preferences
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
_MAX_TERMS_FOR_GRAM = 150  # beyond this, it is quicker to make only those rows of the Gram matrix that are needed


def discriminant_directions(space: Space, scorer: DirectionScorer, max_terms: int) -> Array:
    """The best direction by least squares, and its logistic refits. There are none if no direction gains anything."""
    points = space.points
    outcomes = scorer.outcomes()
    directions = _least_squares_directions(space, outcomes, _LEAST_SQUARES_RIDGE / scorer.n_cases, max_terms)
    if not len(directions):
        return directions
    directions = np.concatenate([directions, _other_slopes(directions[0])])
    best = scorer.best_direction(directions, points, n_terms=(directions != 0).sum(axis=1))
    if not best.gain > _NO_GAIN_BUT_ROUNDING * scorer.loss:
        return directions[:0]

    # Now that the two sides are known, fit the boundary between them.
    direction = directions[best.position]
    n_rows = len(scorer.weights)
    sums = np.empty(n_rows)
    project(direction, points, sums)
    preferences = np.empty(n_rows)
    sides_differ = side_preferences(sums > best.threshold, outcomes, scorer.weights, preferences)
    if not sides_differ:
        return directions[:0]
    ridges = [_LOGISTIC_RIDGE]
    if best.gain > _NEARLY_SEPARABLE * scorer.loss:
        ridges.append(_NEGLIGIBLE_RIDGE)  # only a fit without a penalty separates all that can be separated

    (used,) = direction.nonzero()
    design = np.empty((len(used) + 1, n_rows))
    design[:-1] = points[used]
    design[-1] = 1.0  # for the intercept
    fits = np.zeros((1 + len(ridges), len(points)))
    fits[0] = direction
    for position, ridge in enumerate(ridges, start=1):
        fits[position][used] = _logistic_coefficients(design, preferences, ridge * n_rows / scorer.n_cases)[:-1]
    return fits


def _least_squares_directions(space: Space, outcomes: Array, ridge: float, max_terms: int) -> Array:
    """For each contrast of the outcomes, the directions of 2, 3, … terms that predict it best.

    Each direction adds to the last the term that lowers the error most.
    """
    points = space.points
    n_terms = len(points)
    max_terms = min(max_terms, n_terms)
    weighted_points = points * space.shares
    moments = outcomes @ weighted_points.T
    if len(outcomes) > 1:
        moments = _contrasts(space, outcomes, moments, ridge) @ moments
    gram = None
    factors_of_gram = None
    if n_terms <= _MAX_TERMS_FOR_GRAM:
        gram = weighted_points @ points.T
    else:
        factors_of_gram = (weighted_points, points)

    cholesky_factor = np.empty((max_terms, n_terms))
    scratch = np.empty((3, n_terms))
    chosen = np.empty(max_terms, np.int64)
    directions = []
    for contrast_moments in moments:
        paths = np.zeros((max_terms, n_terms))
        n_paths = select_forward(
            gram, factors_of_gram, ridge, contrast_moments, cholesky_factor, scratch, chosen, paths
        )
        directions.append(paths[1:n_paths])  # the first has one term, so it is a plain test
    return np.concatenate(directions)


def _contrasts(space: Space, outcomes: Array, moments: Array, ridge: float) -> Array:
    """The mixtures of outcomes to be fitted: the one that the points explain best, and some classes by themselves."""
    single_outcomes = np.eye(len(outcomes))
    (present,) = moments.any(axis=1).nonzero()
    if len(present) < 2:
        return np.asarray(single_outcomes[present if len(present) else [0]])
    explained_covariance = moments @ ridge_coefficients(space.points, space.shares, outcomes.T, ridge)
    _, eigenvectors = np.linalg.eigh(explained_covariance)
    leading = eigenvectors[:, -1]
    if len(present) == 2:
        return np.array([leading])
    outcome_means = outcomes @ space.shares
    largest_first = present[np.argsort(-np.abs(outcome_means[present]), kind="stable")]
    return np.array([leading, np.sign(leading), *single_outcomes[largest_first[:_MAX_ONE_VS_REST]]])


def _other_slopes(direction: Array) -> Array:
    """Least squares follows the bulk of the rows, so for a direction of two terms other slopes are worth trying."""
    directions = np.zeros((_N_ANGLES, len(direction)))
    (used,) = direction.nonzero()
    if len(used) == 2:
        directions[:, used] = _SLOPES
    return directions


def _logistic_coefficients(design: Array, preferences: Array, ridge: float) -> Array:
    n_features, n_rows = design.shape
    coefficients = np.zeros(n_features)
    scratch = np.empty((3, n_rows))
    system = np.empty((n_features, n_features + 1))
    fit_logistic(design, preferences, ridge, scratch, system, coefficients)
    return coefficients
