"""The teachers of a distilled tree. Each learns from the training rows, and predicts for synthetic samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.features import as_table
from glasstree.data.schema import Column
from glasstree.ensemble.event_teacher import event_probabilities
from glasstree.ensemble.forest import Forest
from glasstree.ensemble.soft_targets import soft_targets_for
from glasstree.ensemble.synthetic import answers_in_parts
from glasstree.errors import InputError
from glasstree.grow.linear.ridge import ridge_coefficients
from glasstree.grow.linear.space import possible_terms, term_values
from glasstree.grow.params import GrowthParams
from glasstree.language import tr
from glasstree.traverse.streaming import streamed_values
from glasstree.tree.history import EVENT_TEACHER, FOREST_TEACHER
from glasstree.tree.layout import BY_VALUE
from glasstree.tree.tasks.base import Task
from glasstree.validation.context import FitContext

_TREES = 50  # in each half of the forest
_MOST_DIRECTIONS = 6
_LEAST_SHARE = 1e-9
_SPREAD_OF_INDICATORS = 0.5
_MOST_STANDARD_DEVIATIONS = 5  # beyond which a value is clipped, so that an outlier cannot steer a direction


def default_values(context: FitContext, X: Array) -> Array:
    """The predictions of the default teacher."""
    task = context.task
    if task.event is None:
        return _forest_values(context, X)
    training_X = context.dataset.X
    standardise = _standardiser(possible_terms(context.params, training_X), training_X)
    probabilities = event_probabilities(context, X, standardise)

    # Several other classes divide what is left as the forest would. The small addition is for rows where it has none.
    others = np.ones((len(X), 2)) if task.n_labels == 2 else _forest_values(context, X) + _LEAST_SHARE
    others[:, task.event] = 0.0
    values = others / others.sum(axis=1, keepdims=True) * (1 - probabilities)[:, None]
    values[:, task.event] = probabilities
    return np.asarray(values)


def default_name(task: Task) -> str:
    """It stays English, since a model file holds it. It is translated where it is shown."""
    return FOREST_TEACHER if task.event is None else EVENT_TEACHER


def _forest_values(context: FitContext, X: Array) -> Array:
    """Half of the trees also have discriminant columns, which follow slanted boundaries."""
    add_discriminants = _discriminants(context)
    plain = _half_of_forest(context, np.ascontiguousarray, X)
    slanted = _half_of_forest(context, add_discriminants, X)
    return np.asarray((plain + slanted) / 2)


@progress.step(share=1 / 2)
def _half_of_forest(context: FitContext, prepare: Callable[[Array], Array], X: Array) -> Array:
    """Fit a forest and predict for `X`. Both tables first go through `prepare`, which may add numeric columns."""
    training_X = prepare(context.dataset.X)
    schema = context.params.schema
    added_columns = [Column("") for _ in range(training_X.shape[1] - len(schema.columns))]
    params = GrowthParams(
        schema=replace(schema, columns=(*schema.columns, *added_columns)),
        task=context.task.with_usual_criterion(),
        high_cardinality=context.params.high_cardinality,
    )
    forest_context = replace(context.on(replace(context.dataset, X=training_X)), params=params)
    max_features = soft_targets_for(context.task).max_features
    with progress.step(share=0.6):
        forest = Forest(pruning=None, n_trees=_TREES, max_features=max_features, out_of_bag=False).fit(forest_context)
    return answers_in_parts(lambda part: streamed_values(forest, prepare(part)), X, context.workers)


def given_values(teacher: Any, context: FitContext, X: Array) -> Array:
    """The predictions of a copy of the user's scikit-learn estimator, which is given tables like the user's."""
    dataset = context.dataset
    schema = context.params.schema
    soft_targets = soft_targets_for(context.task)
    fit_options = {}
    if np.ptp(dataset.weights):
        fit_options["sample_weight"] = dataset.weights
    try:
        fitted = clone(teacher).fit(as_table(schema, dataset.X), soft_targets.for_teacher(dataset.y), **fit_options)
        answers = soft_targets.ask(fitted, as_table(schema, X))
    except (TypeError, ValueError) as error:
        message = tr(
            "The teacher cannot take this table: {error}. Give it a pipeline that prepares the columns, or use "
            "teacher=None.",
            error=error,
        )
        raise InputError(message) from error
    values = soft_targets.from_answers(fitted, answers)
    if not np.isfinite(values).all():
        raise InputError(tr("The teacher predicts NaN or infinity for some rows. Choose another."))
    return values


def _discriminants(context: FitContext) -> Callable[[Array], Array]:
    """A function that adds to a table the ridge regression of the target, or of its classes' leading contrasts."""
    dataset = context.dataset
    terms = possible_terms(context.params, dataset.X)
    standardise = _standardiser(terms, dataset.X)
    points = standardise(dataset.X)
    weights = dataset.weights / dataset.mean_case_weight

    outcomes = soft_targets_for(context.task).of_real_rows(dataset.y)
    centred_outcomes = outcomes - np.average(outcomes, axis=0, weights=weights)
    moments = points.T @ (weights[:, None] * centred_outcomes)
    coefficients = ridge_coefficients(points.T, weights, centred_outcomes, ridge=5 + len(terms) / 10)

    # The eigenvectors come in rising order of what they explain. K classes have at most K − 1 contrasts.
    _, contrasts = np.linalg.eigh(moments.T @ coefficients)
    n_directions = min(max(context.task.n_labels - 1, 1), _MOST_DIRECTIONS)
    directions = coefficients @ contrasts[:, -n_directions:]

    def add_discriminants(X: Array) -> Array:
        return np.hstack([X, standardise(X) @ directions])

    return add_discriminants


def _standardiser(terms: Array, training_X: Array) -> Callable[[Array], Array]:
    """A function that gives a table's z-scores for these terms, with 0 for a missing value."""
    with np.errstate(all="ignore"):
        values = np.ma.masked_invalid(term_values(terms, training_X, np.arange(len(training_X))))
        means = values.mean(axis=0).filled(0)
        spreads = np.where(terms["level"] == BY_VALUE, values.std(axis=0).filled(0), _SPREAD_OF_INDICATORS)
    spreads = np.where(spreads > 0, spreads, np.inf)

    def standardise(X: Array) -> Array:
        with np.errstate(all="ignore"):
            scores = (term_values(terms, X, np.arange(len(X))) - means) / spreads
        scores = np.nan_to_num(scores, copy=False)
        return np.asarray(np.clip(scores, -_MOST_STANDARD_DEVIATIONS, _MOST_STANDARD_DEVIATIONS, out=scores))

    return standardise
