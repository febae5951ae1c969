"""The parts of the search for a linear test, against slow and obvious versions."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from glasstree.grow.linear.ridge import ridge_coefficients
from glasstree.kernels import buckets
from glasstree.kernels.linear_fits import fit_logistic, select_forward, side_preferences


def slow_best_cut(sums, residuals, weights, min_rows, min_weight):
    """The highest fall in squared error, and the sum below that cut."""
    known = ~np.isnan(sums)
    sums, residuals, weights = sums[known], residuals[known], weights[known]
    best = (-np.inf, np.nan)
    for below, above in pairwise(np.unique(sums)):
        sides = [sums <= below, sums > below]
        if above - below < 1e-13 or any(side.sum() < min_rows or weights[side].sum() < min_weight for side in sides):
            continue
        gain = sum(residuals[side].sum() ** 2 / weights[side].sum() for side in sides)
        gain -= residuals.sum() ** 2 / weights.sum()
        if gain > best[0] + 1e-10:
            best = (gain, below)
    return best


def awkward_points(random, kind, n_rows):
    points = random.normal(size=(3, n_rows))
    if kind == "whole numbers":  # sums such as 0.1 + 0.2 and 0.3 differ only by rounding
        return np.rint(points)
    if kind == "outliers":
        return points**7
    if kind == "mostly zero":
        return points * (random.random(points.shape) < 0.05)
    if kind == "missing and infinite":
        points[0, ::5] = random.choice([np.nan, np.inf, -np.inf], len(points[0, ::5]))
    return points


@pytest.mark.parametrize("kind", ["normal", "whole numbers", "outliers", "mostly zero", "missing and infinite"])
@pytest.mark.parametrize("seed", range(12))
def test_buckets_find_the_cut_that_trying_every_one_finds(kind, seed):
    random = np.random.default_rng(seed)
    n_rows = random.integers(20, 300)
    points = awkward_points(random, kind, n_rows)
    y = np.nan_to_num(points[1] + points[2]).clip(-2, 2) * random.integers(3) + random.normal(size=n_rows)
    if seed % 2:
        y = (y > 1).astype(float)
    weights = random.exponential(size=n_rows) if seed % 3 else np.ones(n_rows)
    residuals = weights * (y - np.average(y, weights=weights))
    loss = (residuals**2 / weights).sum()
    limits = (float(random.choice([1, 7])), float(random.choice([0, 4.5])))
    directions = random.choice([0.1, 0.2, -0.3, 1], (6, 3))
    factors = random.uniform(1, 1.05, 6)

    all_sums = [sum(factor * values for factor, values in zip(each, points, strict=True)) for each in directions]
    with np.errstate(invalid="ignore"):
        cuts = [slow_best_cut(sums, residuals, weights, *limits) for sums in all_sums]
    best = np.argmin([(loss - gain) * factor for (gain, _), factor in zip(cuts, factors, strict=True)])
    for n_buckets in (1, 5, 60):
        totals = np.empty((n_buckets + 2, buckets.N_TOTALS))
        numbers = np.empty((buckets.N_NUMBERS, n_rows))
        indices = np.empty((buckets.N_INDICES, n_rows + len(totals)), np.int32)
        rows = (np.ones(n_rows), weights, residuals)
        found = buckets.best_direction(directions, points, factors, rows, limits, loss, totals, numbers, indices)
        assert found == pytest.approx((best, *cuts[best]), nan_ok=True)


@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_forward_selection_is_ridge_regression_on_the_best_next_column(ridge):
    random = np.random.default_rng(0)
    X = random.normal(size=(41, 6)) @ random.normal(size=(6, 6))
    y = random.normal(size=41)
    shares = random.dirichlet(np.ones(41))
    X -= shares @ X
    X /= np.sqrt(shares @ X**2)

    def fitted(columns):
        weighted = X[:, columns].T * shares
        coefficients = np.linalg.solve(weighted @ X[:, columns] + ridge * np.eye(len(columns)), weighted @ y)
        return coefficients, coefficients @ weighted @ y

    factors, paths = np.zeros((2, 4, 6))
    chosen = np.empty(4, np.int64)
    assert select_forward(X.T.copy(), shares, y, ridge, np.empty(41), factors, np.empty((3, 6)), chosen, paths) == 4
    kept = []
    for path in paths:
        kept.append(max(set(range(6)) - set(kept), key=lambda one: fitted([*kept, one])[1]))
        assert path[kept] == pytest.approx(fitted(kept)[0])
        assert np.count_nonzero(path) == len(kept)
    assert chosen.tolist() == kept


@pytest.mark.parametrize("n_features", [2, 5, 9])
def test_the_logistic_fit_is_scikit_learns(n_features):
    random = np.random.default_rng(n_features)
    design = random.normal(size=(n_features, 203))
    preferences = design.sum(axis=0) + random.normal(size=203)
    coefficients = np.zeros(n_features)
    fit_logistic(design, preferences, 2.0, np.empty((3, 203)), np.empty((n_features, n_features + 1)), coefficients)
    peer = LogisticRegression(fit_intercept=False, tol=1e-9)
    peer.fit(design.T, preferences > 0, abs(preferences) / 2)  # halving the weights doubles the penalty
    assert coefficients == pytest.approx(peer.coef_[0], rel=2e-3)


def test_a_row_prefers_the_side_whose_mean_is_nearer():
    sums = np.array([1.0, 2.0, 3.0, 4.0])
    outcomes = np.array([[0.0, 6.0, 4.0, 10.0]])  # the means are 3 and 7
    preferences = np.empty(4)
    assert side_preferences(sums, 2.0, outcomes, np.ones(4), preferences)
    assert preferences == pytest.approx(np.array([-5, 1, -1, 5]) / 3)
    assert not side_preferences(sums, 2.0, np.array([[0.0, 1.0, 1.0, 0.0]]), np.ones(4), preferences)


@pytest.mark.parametrize("n_terms", [5, 50])
def test_ridge_regression_with_fewer_or_more_terms_than_rows(n_terms):
    random = np.random.default_rng(0)
    points = random.normal(size=(n_terms, 20))
    weights = random.exponential(size=20)
    outcomes = random.normal(size=(20, 3))
    coefficients = ridge_coefficients(points, weights, outcomes, ridge=0.7)
    gradient = (points * weights) @ (points.T @ coefficients - outcomes) + 0.7 * coefficients
    assert gradient == pytest.approx(np.zeros((n_terms, 3)), abs=1e-9)
