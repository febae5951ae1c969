"""The default teacher for an event: gradient boosting of small trees, averaged with logistic regression.

A forest's pure leaves give noisy probabilities for a rare event. These two give smooth ones.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.criteria.squared_error import SquaredError
from glasstree.data.schema import Target
from glasstree.ensemble.synthetic import answers_in_parts
from glasstree.ensemble.trainer import seed_of
from glasstree.grow.params import ColumnSampling, GrowthParams
from glasstree.traverse.routing import find_ends
from glasstree.tree.tasks.regression import Regression
from glasstree.validation.context import FitContext

_SHARE_OF_BOOSTING = 0.7

_ROUNDS = 100
_LEARNING_RATE = 0.08
_LEAVES = 6
_LEAST_ROWS = 10
_SHARE_OF_COLUMNS = 0.3
_LEAF_RIDGE = 3.0

_COEFFICIENT_RIDGE = 30.0  # for standardised columns
_MOST_ITERATIONS = 1000


def event_probabilities(context: FitContext, X: Array, standardise: Callable[[Array], Array]) -> Array:
    """The event's probability for each row of `X`. `standardise` gives the regression's columns for a table."""
    dataset = context.dataset
    has_event = (dataset.y[:, 0] == context.task.event).astype(np.float64)
    is_event = has_event > 0
    if is_event.all() or not is_event.any():  # as in some folds
        return np.full(len(X), has_event[0])

    # The models are fitted as if the cases of both outcomes weighed the same, and then their odds are corrected.
    event_weight = dataset.weights[is_event].sum() / dataset.cases[is_event].sum()
    other_weight = dataset.weights[~is_event].sum() / dataset.cases[~is_event].sum()
    weights = dataset.weights / np.where(has_event, event_weight, other_weight)
    shift = np.log(event_weight / other_weight)
    rate = float(np.average(has_event, weights=weights))
    boosted = _boosted_log_odds(context, has_event, weights, _log_odds(rate), X)
    linear_log_odds = _logistic_regression(standardise(dataset.X), has_event, weights)
    linear = answers_in_parts(lambda part: linear_log_odds(standardise(part)), X, context.workers)
    return np.asarray(
        _SHARE_OF_BOOSTING * _probability(boosted + shift) + (1 - _SHARE_OF_BOOSTING) * _probability(linear + shift)
    )


def _boosted_log_odds(context: FitContext, has_event: Array, weights: Array, start: float, X: Array) -> Array:
    """Friedman's boosting (2001): each tree grows on the residuals, and its leaves take one Newton step."""
    dataset = replace(context.dataset, weights=weights)
    n_columns = dataset.X.shape[1]
    params = GrowthParams(
        schema=context.params.schema,
        task=Regression((Target(""),), SquaredError()),
        max_leaves=_LEAVES,
        min_rows_in_leaf=min(_LEAST_ROWS, context.params.min_rows_in_leaf),
        high_cardinality=context.params.high_cardinality,
        charge_choice=True,
    )
    context = replace(context.on(dataset), params=params)
    context.keep_sorted()
    seeds = np.random.default_rng(seed_of(context.random_state)).integers(2**62, size=_ROUNDS)

    training_log_odds = np.full(len(dataset), start)
    log_odds = np.full(len(X), start)
    for seed in seeds.tolist():
        probabilities = _probability(training_log_odds)
        residuals = has_event - probabilities
        draw = ColumnSampling(max(round(_SHARE_OF_COLUMNS * n_columns), 1), seed)
        with progress.step(share=1 / _ROUNDS):
            tree = replace(
                context, dataset=replace(dataset, y=residuals[:, None]), params=replace(params, draw=draw)
            ).grow()

        leaves = find_ends(tree, dataset.X)
        gradients = np.bincount(leaves, weights * residuals, len(tree))
        curvatures = np.bincount(leaves, weights * probabilities * (1 - probabilities), len(tree))
        steps = _LEARNING_RATE * gradients / (curvatures + _LEAF_RIDGE)
        training_log_odds += steps[leaves]
        log_odds += steps[find_ends(tree, X)]
    return log_odds


def _logistic_regression(training_points: Array, has_event: Array, weights: Array) -> Callable[[Array], Array]:
    """Fit a ridge logistic regression, and return the function that gives its log odds."""
    from sklearn.linear_model import LogisticRegression  # it is slow to import

    if not training_points.shape[1]:
        constant = _log_odds(np.average(has_event, weights=weights))
        return lambda points: np.full(len(points), constant)
    # Dividing the weights multiplies the penalty, whose own parameter was renamed in scikit-learn 1.10.
    regression = LogisticRegression(max_iter=_MOST_ITERATIONS)
    regression.fit(training_points, has_event, weights / _COEFFICIENT_RIDGE)
    return lambda points: np.asarray(regression.decision_function(points))


def _log_odds(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def _probability(log_odds: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
