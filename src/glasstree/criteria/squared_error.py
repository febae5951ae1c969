"""Squared error, whose impurity is the variance."""

import numpy as np

from glasstree import measures
from glasstree.arrays import Array
from glasstree.criteria.base import Lookups, RegressionCriterion
from glasstree.criteria.gini import negated_sum_of_squares
from glasstree.language import tr_noop


class SquaredError(RegressionCriterion):
    name = "squared_error"
    label = tr_noop("variance")
    heading = tr_noop("squared error")
    measure = "rmse"
    spread_heading = tr_noop("sd")
    proxy_impurity = staticmethod(negated_sum_of_squares)

    @staticmethod
    def row_impurity(row: tuple[float, float], lookups: Lookups, mean: float) -> float:
        weight, distance = row
        return weight * distance * distance

    def row_loss(self, predicted: Array, actual: Array) -> Array:
        return np.asarray((predicted - actual) ** 2)

    def total_loss(self, y: Array, weights: Array) -> float:
        return float(np.mean([measures.squared_error(actual, weights) for actual in y.T]))

    def as_measure(self, mean_loss: float) -> float:
        return float(mean_loss**0.5)

    def error_of_measure(self, mean_loss: float, standard_error: float) -> float:
        # By the delta method. Where the loss is 0, so is its standard error.
        root = (mean_loss or 1.0) ** 0.5
        return float(standard_error / (2 * root))
