"""Absolute error, under which a leaf predicts its median."""

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.base import RegressionCriterion
from glasstree.criteria.squared_error import SquaredError
from glasstree.language import tr_noop

_ROUNDING = 5e-11  # of a share, as the kernels allow it


class AbsoluteError(RegressionCriterion):
    """A median has no sufficient statistics, so `kernels/medians.py` scores its splits and sums up its nodes.

    Squared error's formulas only give a first description of each node, which that kernel then replaces.
    """

    name = "absolute_error"
    label = tr_noop("mean error")
    heading = tr_noop("absolute error")
    measure = "mean_absolute_error"
    spread_heading = tr_noop("mean error")
    centre = tr_noop("median")
    needs_rows = True
    proxy_impurity = staticmethod(SquaredError.proxy_impurity)
    row_impurity = staticmethod(SquaredError.row_impurity)

    def row_loss(self, predicted: Array, actual: Array) -> Array:
        return np.asarray(np.abs(predicted - actual))

    def best_constant(self, actual: Array, shares: Array) -> float:
        return float(np.quantile(actual, 0.5, weights=shares, method="inverted_cdf"))

    def leaf_value(self, actual: Array, shares: Array) -> float:
        """Where the weight divides exactly between two values, it is their midpoint."""
        halves = [0.5 - _ROUNDING, 0.5 + _ROUNDING]
        return float(np.quantile(actual, halves, weights=shares, method="inverted_cdf").mean())

    def total_loss(self, y: Array, weights: Array) -> float:
        medians = np.quantile(y, 0.5, axis=0, weights=weights, method="inverted_cdf")
        return float((weights @ self.row_loss(medians, y)).mean())
