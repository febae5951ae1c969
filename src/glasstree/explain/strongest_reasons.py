"""The columns that did most for each row's prediction, by their Shapley values, as a lender gives for a refusal."""

from typing import NamedTuple

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.explain import shapley
from glasstree.language import tr
from glasstree.traverse.routing import predict_decisions
from glasstree.tree.model import Model

NO_REASON = -1
_NUMBERS_AT_ONCE = 1 << 23  # of Shapley values, which bounds the memory
_ROUNDING = 1e-13  # relative to the model's largest value. A smaller effect is no reason.


class StrongestReasons(NamedTuple):
    """Both are (rows, ranks), with the strongest first. A row may have fewer reasons than there are ranks."""

    columns: Array  # or NO_REASON
    effects: Array  # their Shapley values, or NaN


def check_can_explain_one_figure(model: Model, event: object) -> None:
    """Reasons and plots explain one number for each row. `event` is the class that the user named, if any."""
    shapley.check_has_shapley_values(model)
    task = model.task
    if len(task.targets) > 1:
        raise InputError(tr("This needs a single target. For several, use shap_values in Python."))
    if event is not None and not task.has_probabilities:
        raise InputError(tr("event names a class, and this model predicts a number. Leave it out."))


def strongest_reasons(model: Model, X: Array, n_reasons: int, event: int | None, n_threads: int) -> StrongestReasons:
    """The columns that most raised the probability of the class `event`, or without one that of the predicted class.

    For a number, they are those that moved it furthest, either way.
    """
    columns = np.full((len(X), n_reasons), NO_REASON)
    effects = np.full((len(X), n_reasons), np.nan)
    least_strength = _ROUNDING * max(float(np.abs(tree.values).max()) for tree in model.trees)
    n_values = model.trees[0].values.shape[1]
    batch_size = max(1, _NUMBERS_AT_ONCE // (X.shape[1] * n_values))
    for first_row in range(0, len(X), batch_size):
        rows = slice(first_row, first_row + batch_size)
        with progress.step(shapley.ACTIVITY, share=len(X[rows]) / len(X)):
            by_column = _explained_values(model, X[rows], event, n_threads)
        strengths = by_column if model.task.has_probabilities else np.abs(by_column)
        ranked = np.argsort(-strengths, axis=1, kind="stable")[:, :n_reasons]
        is_reason = np.take_along_axis(strengths, ranked, axis=1) > least_strength
        ranks = slice(ranked.shape[1])
        columns[rows, ranks] = np.where(is_reason, ranked, NO_REASON)
        effects[rows, ranks] = np.where(is_reason, np.take_along_axis(by_column, ranked, axis=1), np.nan)
    return StrongestReasons(columns, effects)


def _explained_values(model: Model, X: Array, event: int | None, n_threads: int) -> Array:
    """(rows, columns): the Shapley values of the one figure that is explained for each row."""
    values = shapley.shapley_values(model, X, n_threads)
    if not model.task.has_probabilities:
        return values[:, :, 0]
    if event is not None:
        return values[:, :, event]
    predicted_classes = predict_decisions(model, X)[:, 0].astype(np.intp)
    return np.asarray(values[np.arange(len(X)), :, predicted_classes])
