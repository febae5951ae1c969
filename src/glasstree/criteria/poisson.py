"""Half the Poisson deviance, for targets that are counts or rates."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.base import SUMS, WEIGHT, Lookups, RegressionCriterion
from glasstree.errors import InputError
from glasstree.language import tr, tr_noop

_ROUNDING = 1e-9  # of a branch's total, which is found by subtraction
_LEAST_RATE = 1e-100  # for a fold whose training targets are all 0


class Poisson(RegressionCriterion):
    name = "poisson"
    label = tr_noop("half deviance")
    heading = tr_noop("half deviance")
    measure = "mean_deviance"
    spread_heading = tr_noop("deviance")

    @staticmethod
    def proxy_impurity(stats: Array, lookups: Lookups, means: Array) -> float:
        # A branch of weight 2 in a node with mean 3 is expected to total 6. If it totals 9, its excess is 3, and
        # predicting its own mean saves 9 × ln(9 / 6) − 3 = 0.65.
        n_targets = len(means)
        saving = 0.0
        for target in range(n_targets):
            expected = stats[WEIGHT] * means[target]
            excess = stats[SUMS + target]
            if expected > 0:
                observed = expected + excess
                if observed <= _ROUNDING * expected:
                    return math.inf  # a branch must not predict a rate of 0
                saving += observed * math.log1p(excess / expected) - excess
        return -saving / n_targets

    @staticmethod
    def row_impurity(row: tuple[float, float], lookups: Lookups, mean: float) -> float:
        weight, distance = row
        if not mean > 0:
            return 0.0
        log_term = 0.0
        if distance > -mean:
            log_term = (mean + distance) * math.log1p(distance / mean)
        return weight * max(log_term - distance, 0.0)

    def check_targets(self, y: Array) -> None:
        has_negative = y.min() < 0
        is_all_zero = ~y.any(axis=0)
        if has_negative or is_all_zero.any():
            raise InputError(
                tr("The poisson criterion needs targets that are at least 0, and not all 0. Use squared_error.")
            )

    def row_loss(self, predicted: Array, actual: Array) -> Array:
        expected = np.maximum(predicted, _LEAST_RATE)
        ratios = np.where(actual > 0, actual / expected, 1.0)
        return np.asarray(actual * np.log(ratios) - actual + expected)

    def total_loss(self, y: Array, weights: Array) -> float:
        # At the mean, the other two terms of the loss cancel.
        means = np.average(y, axis=0, weights=weights)
        ratios = np.divide(y, means, out=np.ones_like(y), where=y > 0)
        return float((weights @ (y * np.log(ratios))).mean())

    def as_measure(self, mean_loss: float) -> float:
        return 2 * mean_loss

    def error_of_measure(self, mean_loss: float, standard_error: float) -> float:
        return 2 * standard_error
