"""Directions by regularised least squares, which for two classes is Fisher's discriminant, then by logistic fits."""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.linear.scorer import DirectionScorer
from glasstree.grow.linear.space import Space
from glasstree.kernels.lines import select_forward

# Ridge penalties are given as numbers of cases, so that they matter less in larger nodes.
_LEAST_SQUARES_RIDGE = 20.0
_LOGISTIC_RIDGE = 1.0
_NEGLIGIBLE_RIDGE = 1e-7
_NEARLY_SEPARABLE = 0.6  # a split that removes this share of the loss may be close to a perfect one

_N_ANGLES = 12
_ANGLES = (np.arange(_N_ANGLES) + 0.5) * np.pi / _N_ANGLES
_MAX_ONE_VS_REST = 3  # the number of classes that are each tried against the rest
_MAX_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 0.02  # as a share of the largest coefficient


def discriminant_directions(space: Space, scorer: DirectionScorer, max_terms: int) -> Array:
    """The best direction by least squares, and its logistic refits. There are none if no direction gains anything."""
    directions = _least_squares_directions(space, scorer, max_terms)
    if not len(directions):
        return directions
    directions = np.vstack([directions, _other_slopes(directions[0])])
    sums = directions @ space.points.T
    gains, thresholds = scorer.best_thresholds(sums)
    best = scorer.best_after_penalty(gains, n_terms=np.count_nonzero(directions, axis=1))
    if not gains[best] > 0:
        return directions[:0]

    # Now that the two sides are known, fit the boundary between them.
    preferences = scorer.side_preferences(sums[best] > thresholds[best])
    if not preferences.any():  # both sides have the same outcomes, and the gain was only rounding
        return directions[:0]
    used = np.flatnonzero(directions[best])
    ridges = [_LOGISTIC_RIDGE]
    if gains[best] > _NEARLY_SEPARABLE * scorer.loss:
        ridges.append(_NEGLIGIBLE_RIDGE)  # only a fit without a penalty separates all that can be separated
    n_points, n_terms = space.points.shape
    refits = np.zeros((len(ridges), n_terms))
    for refit, ridge in zip(refits, ridges, strict=True):
        refit[used] = _logistic_coefficients(space.points[:, used], preferences, ridge * n_points / scorer.n_cases)
    return np.vstack([directions[best], refits])


def _least_squares_directions(space: Space, scorer: DirectionScorer, max_terms: int) -> Array:
    """For each contrast of the outcomes, the directions of 2, 3, … terms that predict it best."""
    points = space.points
    weighted_points = points.T * space.shares
    ridge = np.eye(points.shape[1]) * (_LEAST_SQUARES_RIDGE / scorer.n_cases)
    gram = weighted_points @ points + ridge
    moments = weighted_points @ scorer.outcomes
    if not moments.any():  # no column is correlated with any outcome
        return np.empty((0, points.shape[1]))
    contrasts = _contrasts(gram, moments, outcome_means=space.shares @ scorer.outcomes)
    return np.vstack([_forward_selection(gram, moments @ contrast, max_terms) for contrast in contrasts])


def _contrasts(gram: Array, moments: Array, outcome_means: Array) -> list[Array]:
    """The mixtures of outcomes to be fitted: the one that the points explain best, and some classes by themselves."""
    single_outcomes = np.eye(len(outcome_means))
    present = np.flatnonzero(np.abs(moments).max(axis=0) > 0)
    if len(present) < 2:
        return list(single_outcomes[present])
    explained_covariance = moments.T @ np.linalg.solve(gram, moments)
    _, eigenvectors = np.linalg.eigh(explained_covariance)
    leading = eigenvectors[:, -1]
    if len(present) == 2:
        return [leading]
    largest_first = present[np.argsort(-np.abs(outcome_means[present]), kind="stable")]
    return [leading, np.sign(leading), *single_outcomes[largest_first[:_MAX_ONE_VS_REST]]]


def _forward_selection(gram: Array, moments: Array, max_terms: int) -> Array:
    """The least-squares directions of 2, 3, … terms. Each adds the term that lowers the error most."""
    n_terms = len(gram)
    max_terms = min(max_terms, n_terms)
    cholesky_factor, directions = np.zeros((2, max_terms, n_terms))
    scratch = np.empty((3, n_terms))
    chosen = np.empty(max_terms, np.int64)
    n_directions = select_forward(gram, moments, cholesky_factor, scratch, chosen, directions)
    return directions[1:n_directions]  # the first has one term, so it is a plain test


def _other_slopes(direction: Array) -> Array:
    """Least squares follows the bulk of the rows, so for a direction of two terms other slopes are worth trying."""
    directions = np.zeros((_N_ANGLES, len(direction)))
    used = np.flatnonzero(direction)
    if len(used) == 2:
        directions[:, used] = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    return directions


def _logistic_coefficients(points: Array, preferences: Array, ridge: float) -> Array:
    """Logistic regression by Newton's method. A row's label is the sign of its preference, and its weight the size.

    An intercept is fitted, but not returned.
    """
    design = np.column_stack([points, np.ones(len(points))])
    labels = preferences > 0
    weights = np.abs(preferences) / np.abs(preferences).mean()
    coefficients = np.zeros(design.shape[1])
    penalty = np.eye(design.shape[1]) * ridge
    for _ in range(_MAX_NEWTON_STEPS):
        # This is SciPy's `expit`, which is slow to import.
        probabilities = (1 + np.tanh(design @ coefficients / 2)) / 2
        gradient = design.T @ (weights * (labels - probabilities)) - ridge * coefficients
        curvatures = weights * probabilities * (1 - probabilities)
        hessian = (design.T * curvatures) @ design + penalty
        step = np.linalg.solve(hessian, gradient)
        coefficients += step
        if np.abs(step).max() < _NEWTON_TOLERANCE * np.abs(coefficients).max():
            break
    return coefficients[:-1]
