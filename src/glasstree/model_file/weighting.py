"""Inferring how the training rows were weighted, for a file of format 1, which has no field for that.

Loading infers the weighting and the rows by class from the estimator's parameters and the nodes' figures. Saving makes
the same inference, and uses format 2 only if the result would differ from the model.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.tree.weighting import Weighting, unweighted_counts

CLASS_WEIGHT_PARAMETERS = ("class_weight", "priors")

_ROUNDING = 1e-9  # relative
_MAX_WEIGHT = 1e100


def uses_class_weights(parameters: dict[str, Any]) -> bool:
    return any(parameters.get(name) is not None for name in CLASS_WEIGHT_PARAMETERS)


def with_inferred_weighting(model: Model, parameters: dict[str, Any]) -> Model:
    """The model with only the weighting and row counts that follow from its parameters and its other figures."""
    by_class = uses_class_weights(parameters)
    by_row = not by_class and _reveals_sample_weights(model)
    class_weights = _infer_class_weights(model, parameters) if by_class else None
    trees = []
    for tree in model.trees:
        row_counts = None if class_weights is None else unweighted_counts(tree.counts, class_weights)
        trees.append(replace(tree, row_counts=row_counts))
    return replace(model, trees=tuple(trees), weighting=Weighting(by_row=by_row, by_class=by_class))


def can_infer_effective_rows(model: Model) -> bool:
    """Whether the model has none, or has those that follow from its rows by class."""
    return not model.is_single_tree or model.tree.effective_rows is None or model.has_only_class_weights


def can_infer_weighting(model: Model, parameters: dict[str, Any]) -> bool:
    """Whether a file of format 1 would give back the model's weighting, row counts and effective rows."""
    if not can_infer_effective_rows(model):
        return False
    inferred = with_inferred_weighting(model, parameters)
    weighting = model.weighting
    if weighting.by_row:
        # The name of the weight column is only a hint, and is not worth a later format.
        weighting = replace(weighting, weight_column=None)
    if weighting != inferred.weighting:
        return False

    for index, tree in enumerate(model.trees):
        if tree.row_counts is None and inferred.trees[index].row_counts is None:
            continue
        if not _are_close(model.member(index).row_counts, inferred.member(index).row_counts):
            return False
    return True


def _reveals_sample_weights(model: Model) -> bool:
    """Only the first tree is examined, since boosting has not yet changed its weights."""
    first_tree = model.trees[0]
    bagging = model.history.bagging
    if bagging is not None:
        # A bootstrap draws as many times as there are rows, so any other total comes from sample weights.
        return not _are_close(first_tree.total_weight, bagging.n_rows)
    return first_tree.reveals_weights


def _infer_class_weights(model: Model, parameters: dict[str, Any]) -> Array | None:
    """What a row of each class weighed. None if no such weights account for the rows of every node."""
    task = model.task
    if model.is_resampled or len(task.targets) > 1 or not task.has_probabilities:
        return None
    counts = np.vstack([tree.counts for tree in model.trees])
    rows = np.concatenate([tree.nodes["rows"] for tree in model.trees])
    class_weight = parameters.get("class_weight")
    with np.errstate(all="ignore"):  # a damaged file may hold any figures
        if isinstance(class_weight, dict):
            class_weights = _given_class_weights(class_weight, task.targets[0].classes)
        else:
            class_weights = _solve_for_class_weights(model.trees[0], counts, rows)
        if class_weights is None:
            return None
        row_counts = unweighted_counts(counts, class_weights)
        is_whole_at_root = np.array_equal(row_counts[0], np.rint(row_counts[0]))
        adds_up = _are_close(row_counts.sum(axis=1), rows)
    return class_weights if is_whole_at_root and adds_up else None


def _given_class_weights(class_weight: dict[Any, Any], classes: tuple[Any, ...]) -> Array | None:
    weights = [class_weight.get(label, 1.0) for label in classes]
    if all(isinstance(weight, int | float) and 0 <= weight <= _MAX_WEIGHT for weight in weights):
        return np.array(weights, dtype=np.float64)
    return None


def _solve_for_class_weights(first_tree: Tree, counts: Array, rows: Array) -> Array | None:
    """The class weights that "balanced" or priors led to, which the parameters do not state.

    Each node gives one equation: its rows are the sum, over the classes, of count ÷ class weight. A root of 4 rows with
    the counts [2, 2], and a leaf of 3 rows with [2, 0], give the class weights 2/3 and 2.
    """
    # Both options leave the total weight as it was, so any other total comes from sample weights.
    if not _are_close(first_tree.total_weight, rows[0]) or counts.max() > _MAX_WEIGHT:
        return None
    is_present = counts[0] > 0
    rows_per_weight, _, rank, _ = np.linalg.lstsq(counts[:, is_present], rows, rcond=_ROUNDING)
    if rank < is_present.sum():
        return None
    class_weights = np.ones(len(is_present))
    class_weights[is_present] = 1 / rows_per_weight
    return class_weights


def _are_close(first: Array | float, second: Array | float) -> bool:
    return np.allclose(first, second, rtol=_ROUNDING, atol=0)
