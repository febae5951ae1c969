"""Choosing the few terms that come closest to a fit on all of them (projection; Piironen and Vehtari, 2017).

Only the Gram matrix is needed, and no row is read again.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.formulas.design import Design, first_best

_TERMS_PER_COLUMN = 2  # on average, which leaves room for a bend or for a few categories
_MAX_BENDS = 2  # in one column's effect, which is enough for it to rise and then level off
_INDEPENDENT = 1e-6  # a term with less of its variance left is a combination of the chosen ones
_NEGLIGIBLE_VARIANCE = 2e-4

# These are multiples of the variance of the residuals.
_LEAST_GAIN = 1.0
_LEAST_GAIN_PER_CASE = 5e-4  # on a large table, a term that is surely there may still be too small to be worth reading
_SURE_GAIN = 6.0  # a term that explains a negligible share of the target's variance needs this much
_PRICE_OF_HINGE = 1.0
_RIDGE = 1.0  # keeps nearly equal columns from getting large coefficients that cancel


class Selection:
    """Forward selection, and then one pass in which each chosen term may give way to a better one."""

    def __init__(self, design: Design, gram: Array, coefficients: Array, dispersion: float, n_cases: float) -> None:
        """`coefficients` are those of the full fit, and `dispersion` is the variance of its residuals."""
        self._design = design
        self._products = gram @ coefficients
        self._gram = gram + np.diag(_RIDGE * dispersion * (design.columns >= 0))
        # Where events are rare, their number and not that of the rows says how large the table is.
        information = gram[0, 0] / dispersion
        for_large_table = _LEAST_GAIN_PER_CASE * min(n_cases, 4 * information)
        for_close_fit = min(_NEGLIGIBLE_VARIANCE * information, _SURE_GAIN)
        least_gain = max(_LEAST_GAIN, for_large_table, for_close_fit)
        self._prices = dispersion * (least_gain + _PRICE_OF_HINGE * design.is_hinge)
        variances = gram.diagonal() - gram[0] ** 2 / gram[0, 0]
        self._least_variances = _INDEPENDENT * variances + _INDEPENDENT**2 * gram.diagonal()
        self._least_variances += 2 * (self._gram - gram).diagonal() * (1 + _INDEPENDENT)  # what a copy would have

    def positions(self, max_columns: int) -> Array:
        """The chosen positions of the design, with the intercept's first."""
        chosen = self._extended([0], _TERMS_PER_COLUMN * max_columns, max_columns)
        for position in chosen[1:]:
            others = [other for other in chosen if other != position]
            chosen = self._extended(others, 1, max_columns)
        return np.sort(chosen)

    def coefficients(self, positions: Array) -> Array:
        """Those with which these terms come closest to the full fit."""
        return np.linalg.solve(self._gram[np.ix_(positions, positions)], self._products[positions])

    def _extended(self, chosen: list[int], n_terms: int, max_columns: int) -> list[int]:
        for _ in range(n_terms):
            net_gains = self._gains(chosen, max_columns) - self._prices
            if net_gains.max() <= 0:
                break
            chosen = [*chosen, first_best(net_gains)]
        return chosen

    def _gains(self, chosen: list[int], max_columns: int) -> Array:
        """By term, how much it would lower the squared distance from the full fit. It is 0 if it may not be added."""
        with_chosen = self._gram.take(chosen, axis=0)
        regressions = np.linalg.solve(with_chosen.take(chosen, axis=1), with_chosen)
        variances = self._gram.diagonal() - (with_chosen * regressions).sum(axis=0)
        covariances = self._products - self._products.take(chosen) @ regressions

        columns = self._design.columns
        is_hinge = self._design.is_hinge
        is_chosen = np.zeros(len(columns), bool)
        is_chosen[chosen] = True
        n_terms = np.bincount(columns + 1, is_chosen)  # the intercept's comes first
        n_bends = np.bincount(columns + 1, is_chosen & is_hinge)
        is_allowed = ~is_chosen & (variances > self._least_variances)
        is_allowed &= ~is_hinge | (n_bends[columns + 1] < _MAX_BENDS)
        if np.count_nonzero(n_terms[1:]) >= max_columns:
            is_allowed &= n_terms[columns + 1] > 0
        return np.asarray(np.divide(covariances**2, variances, out=np.zeros(len(columns)), where=is_allowed))
