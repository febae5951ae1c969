"""Fitting the coefficients of a direction: least squares by forward selection, and logistic regression."""

import math

from glasstree.arrays import Array
from glasstree.kernels.jit import helper, kernel
from glasstree.kernels.points import dot, dot_with_each, multiply, project

_ROUNDING = 1e-9  # relative, of a sum of squares
_MAX_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 0.02  # as a share of the largest coefficient


@kernel
def select_forward(
    points: Array,  # (features, rows)
    shares: Array,  # by row, its share of the weight
    targets: Array,  # by row
    ridge: float,
    weighted: Array,  # scratch, by row
    factors: Array,  # scratch: the Cholesky factor, with a row for each chosen feature and a column for every feature
    spare: Array,  # scratch: three rows, with a column for every feature
    chosen: Array,  # output: the feature that each step adds
    paths: Array,  # output: by step, the coefficients of all features. It starts as zeros.
) -> int:
    """Ridge regression on 1, 2, … features, each time adding the one that lowers the error most. Returns how many.

    The features are standardised. If two have a correlation of 0.5, covariances of 2 and 2.5 with the target, and no
    ridge, then alone they would lower the error by 2² and 2.5². So the paths are [0, 2.5] and then [1, 2].

    Only the chosen features' rows of the Gram matrix are ever computed, so a wide table needs little memory.
    """
    n_features = len(points)
    # These two are of the part of each feature that the chosen ones do not explain.
    variances = spare[0]
    covariances = spare[1]
    projections = spare[2]  # by step, of the target on the new direction
    multiply(targets, shares, weighted)
    dot_with_each(weighted, points, covariances)
    for feature in range(n_features):
        variances[feature] = 1 + ridge

    for step in range(len(chosen)):
        best_fall = 0.0
        best_feature = -1
        for feature in range(n_features):
            is_independent = variances[feature] > _ROUNDING * (1 + ridge)
            if is_independent:
                fall = covariances[feature] * covariances[feature] / variances[feature]
                if fall > best_fall * (1 + _ROUNDING):
                    best_fall = fall
                    best_feature = feature
        if best_feature < 0:
            return step
        chosen[step] = best_feature

        # Add a row to the Cholesky factor, and take its direction out of every feature.
        norm = math.sqrt(variances[best_feature])
        projections[step] = covariances[best_feature] / norm
        factor_row = factors[step]
        is_last = step == len(chosen) - 1
        if not is_last:
            multiply(points[best_feature], shares, weighted)
            dot_with_each(weighted, points, factor_row)
            for feature in range(n_features):
                remainder = factor_row[feature]
                for earlier in range(step):
                    remainder -= factors[earlier, best_feature] * factors[earlier, feature]
                factor = remainder / norm
                factor_row[feature] = factor
                variances[feature] -= factor * factor
                covariances[feature] -= factor * projections[step]
        factor_row[best_feature] = norm
        variances[best_feature] = 0.0

        # Solve for the coefficients by back substitution.
        for term in range(step, -1, -1):
            remainder = projections[term]
            for later in range(term + 1, step + 1):
                remainder -= factors[term, chosen[later]] * paths[step, chosen[later]]
            paths[step, chosen[term]] = remainder / factors[term, chosen[term]]
    return len(chosen)


@kernel
def write_slopes(direction: Array, slopes: Array, directions: Array) -> int:
    """If a direction has two terms, give those terms each pair of `slopes` in turn. Returns how many it wrote."""
    n_terms = 0
    first = second = 0
    for term in range(len(direction)):
        if direction[term] != 0:
            n_terms += 1
            first, second = second, term
    if n_terms != 2:
        return 0
    for index in range(len(slopes)):
        directions[index, first] = slopes[index, 0]
        directions[index, second] = slopes[index, 1]
    return len(slopes)


@kernel
def side_preferences(sums: Array, threshold: float, outcomes: Array, weights: Array, preferences: Array) -> bool:
    """By row, its weight times how much nearer its outcomes are to the right side's mean than to the left side's.

    `outcomes` is (outcomes, rows). The preferences are scaled to a mean size of 1. Returns False if all are 0.
    """
    for row in range(len(weights)):
        preferences[row] = 0.0
    for outcome in outcomes:
        left_weight = left_sum = right_weight = right_sum = 0.0
        for row in range(len(weights)):
            on_right = weights[row] if sums[row] > threshold else 0.0
            on_left = weights[row] - on_right
            left_weight += on_left
            left_sum += on_left * outcome[row]
            right_weight += on_right
            right_sum += on_right * outcome[row]
        left_mean = left_sum / left_weight
        right_mean = right_sum / right_weight
        middle = (left_mean + right_mean) / 2
        for row in range(len(weights)):
            preferences[row] += (outcome[row] - middle) * (right_mean - left_mean) * weights[row]

    total_size = 0.0
    for preference in preferences:
        total_size += abs(preference)
    if not total_size > 0:
        return False
    mean_size = total_size / len(weights)
    for row in range(len(weights)):
        preferences[row] /= mean_size
    return True


@kernel
def fit_logistic(
    design: Array,  # (features, rows)
    preferences: Array,  # by row: its sign is the row's label, and its size the row's weight
    ridge: float,
    scratch: Array,  # (3, rows)
    system: Array,  # scratch: (features, features + 1), for the Hessian and the gradient
    coefficients: Array,  # output; it starts as zeros
) -> None:
    """Ridge logistic regression by Newton's method."""
    n_features = len(design)
    log_odds = scratch[0]
    errors = scratch[1]
    curvatures = scratch[2]
    weighted_feature = log_odds  # which is free again by then
    for _ in range(_MAX_NEWTON_STEPS):
        project(coefficients, design, log_odds)
        # These are the odds of the less likely label, which cannot overflow.
        for row in range(len(preferences)):
            curvatures[row] = math.exp(-abs(log_odds[row]))
        for row in range(len(preferences)):
            odds = curvatures[row]
            likelier = 1 / (1 + odds)
            less_likely = odds * likelier
            is_predicted = (log_odds[row] > 0) == (preferences[row] > 0)
            errors[row] = preferences[row] * (less_likely if is_predicted else likelier)
            curvatures[row] = abs(preferences[row]) * likelier * less_likely

        for feature in range(n_features):
            multiply(design[feature], curvatures, weighted_feature)
            dot_with_each(weighted_feature, design[feature:], system[feature, feature:])
            system[feature, feature] += ridge
            system[feature, n_features] = dot(design[feature], errors) - ridge * coefficients[feature]
        _solve_symmetric(system)

        largest_step = 0.0
        largest_coefficient = 0.0
        for feature in range(n_features):
            step = system[feature, n_features]
            coefficients[feature] += step
            largest_step = max(largest_step, abs(step))
            largest_coefficient = max(largest_coefficient, abs(coefficients[feature]))
        if largest_step < _NEWTON_TOLERANCE * largest_coefficient:
            break


@helper
def _solve_symmetric(system: Array) -> None:
    """Gaussian elimination on the upper triangle of a positive definite [A | b]. The solution takes the place of b."""
    size = len(system)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, size + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            system[row, size] -= system[row, column] * system[column, size]
        system[row, size] /= system[row, row]
