"""The effect of each category, by empirical Bayes: its mean residual, shrunk as far as chance explains it.

For example, take postcodes of 4 rows each. If the residuals of two rows of one postcode have a correlation of 0.2, a
postcode keeps 4 × 0.2 / (4 × 0.2 + 0.8) = half of its mean residual. If they have none, the column has no effects.
This is the one-way random-effects model. It needs only sums, so no folds are drawn and the rows' order does not matter.
"""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.residuals import Residuals

_MIN_STANDARD_ERRORS = 3.0  # by which the covariance within categories must be above 0
_ROUNDING_MARGIN = 1e-9
_MIN_NOISE_SHARE = 0.01  # of the residuals' variance
_MAX_SINGLETON_SHARE = 0.25  # if more of the cases are alone in their category, the column is like an identifier
_MIN_CASES_OF_COMMON_CATEGORY = 10


class Effects(NamedTuple):
    by_level: Array  # the effect of each category, which is 0 for one without rows
    reliability: float  # the share of a split's gain on these effects that can be expected on new rows


class _CategorySums:
    """The sums over each category's cases that the model needs. The residuals are first centred on their mean."""

    def __init__(self, levels: Array, n_levels: int, residuals: Residuals) -> None:
        self._levels = levels
        self._n_levels = n_levels
        self._cases = residuals.cases
        mean = np.average(residuals.values, weights=residuals.weights * residuals.cases)
        self.weighted_residuals = residuals.weights * (residuals.values - mean)  # by row

        self.residuals = self.sum_of(self.weighted_residuals)
        self.squares = self.sum_of(self.weighted_residuals**2)
        self.weights = self.sum_of(residuals.weights)
        self.squared_weights = self.sum_of(residuals.weights**2)

    def sum_of(self, values: Array) -> Array:
        """By category, the sum of a value that is given for one case of each row."""
        return np.bincount(self._levels, self._cases * values, minlength=self._n_levels)


def estimate_effects(levels: Array, n_levels: int, residuals: Residuals, in_forest: bool) -> Effects | None:
    """The effects, or None unless the rows of one category are clearly alike. `levels` has each row's category.

    In a column such as a ticket number, many categories have a single case. A tree would memorise those and show them
    as pure leaves. So unless most of the effects hold on new rows, only the common categories of such a column get one.
    A forest averages that fault away, and keeps them all.
    """
    sums = _CategorySums(levels, n_levels, residuals)
    noise_ratio = _noise_ratio(sums)
    if noise_ratio is None:
        return None
    effects = _shrunk_means(sums.residuals, sums.weights, sums.squared_weights, noise_ratio)

    # An effect agrees with the residuals that it came from. Leaving each case out shows how much of that is real.
    leave_one_out_effects = _shrunk_means(
        sums=sums.residuals[levels] - sums.weighted_residuals,
        weights=sums.weights[levels] - residuals.weights,
        squared_weights=sums.squared_weights[levels] - residuals.weights**2,
        noise_ratio=noise_ratio,
    )
    agreement = sums.residuals * effects
    real_agreement = sums.sum_of(sums.weighted_residuals * leave_one_out_effects)

    category_sizes = np.bincount(levels, residuals.cases, minlength=n_levels)
    is_like_identifier = np.count_nonzero(category_sizes == 1) > _MAX_SINGLETON_SHARE * category_sizes.sum()
    is_mostly_memorised = real_agreement.sum() < agreement.sum() / 2
    is_kept = category_sizes > 0
    if is_like_identifier and is_mostly_memorised and not in_forest:
        is_kept = category_sizes >= _MIN_CASES_OF_COMMON_CATEGORY
    if real_agreement[is_kept].sum() <= 0 or not effects[is_kept].any():
        return None

    real_share = min(real_agreement[is_kept].sum() / agreement[is_kept].sum(), 1.0)
    reliability = real_share**2  # since a gain is the square of such an agreement
    return Effects(np.where(is_kept, effects, 0.0), float(reliability))


def _noise_ratio(sums: _CategorySums) -> float | None:
    """The variance of the noise over that of the effects, or None if the latter is not clearly above 0."""
    # (Σa)² - Σa² is the sum of a·b over all pairs of different cases. Dividing by the weight of the category keeps a
    # few large ones from drowning the rest.
    inverse_weights = np.divide(1.0, sums.weights, out=np.zeros(len(sums.weights)), where=sums.weights > 0)
    pair_products = inverse_weights @ (sums.residuals**2 - sums.squares)

    fourth_powers = sums.sum_of(np.square(sums.weighted_residuals**2))  # a power of 4 is far slower
    squared_pair_products = np.maximum(sums.squares**2 - fourth_powers, 0.0)
    standard_error = np.sqrt((2 * inverse_weights**2) @ squared_pair_products)
    rounding_error = _ROUNDING_MARGIN * (inverse_weights @ sums.squares)
    if pair_products <= _MIN_STANDARD_ERRORS * standard_error + rounding_error:
        return None

    pair_weights = inverse_weights @ (sums.weights**2 - sums.squared_weights)
    effect_variance = pair_products / pair_weights
    total_variance = sums.squares.sum() / sums.squared_weights.sum()
    noise_variance = max(total_variance - effect_variance, _MIN_NOISE_SHARE * total_variance)
    return float(noise_variance / effect_variance)


def _shrunk_means(sums: Array, weights: Array, squared_weights: Array, noise_ratio: float) -> Array:
    """When every case has a weight of 1, this is sum / (number of cases + noise ratio)."""
    means = np.zeros(len(sums))
    np.divide(sums * weights, weights**2 + noise_ratio * squared_weights, out=means, where=squared_weights > 0)
    return means
