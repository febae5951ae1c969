"""scikit-learn predicts the first of the most probable classes, so the values alone must give our decisions."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tree.layout import LINEAR, TIE
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import Classification, has_rounded_votes
from glasstree.tree.tree import Tree

_STEP_OF_PRIORITY = 1e-13  # it is above the rounding of a mean over many trees, and far below `TIE`


def check_convertible(model: Model) -> None:
    """Refuse the models that are not means of trees with one test of a column in each node."""
    if model.is_rule_set:
        raise InputError(tr("scikit-learn has no rule sets. Fit the model with rules=False."))
    if model.history.boosted:
        raise InputError(tr("A scikit-learn forest gives its trees no weights, as boosting does. Fit with trials=1."))
    if model.has_formulas:
        raise InputError(tr("A scikit-learn tree has no formulas in its leaves. Use to_python or to_onnx."))
    if any((tree.nodes["kind"] == LINEAR).any() for tree in model.trees):
        raise InputError(tr("A scikit-learn tree cannot test a sum of columns. Use to_python or to_onnx."))
    if not model.is_single_tree and model.task.costs is not None:
        raise _costs_error()
    if model.has_decisions and model.overrides and model.tree.shares_rows:
        raise _by_hand_error()


def with_decisions_by_hand(model: Model) -> Tree:
    """A single tree whose values hold what was set by hand."""
    if not model.overrides:
        return model.tree
    if isinstance(model.task, Classification):
        return _deciding(model.tree, model.task, model.decisions, _by_hand_error())
    return replace(model.tree, values=model.decisions)


def with_ties_broken(trees: list[Tree], model: Model) -> list[Tree]:
    """The trees, with probabilities that are moved in their last digits where a tie would go another way."""
    task = model.task
    if not isinstance(task, Classification):
        return trees
    if model.is_single_tree:
        tree = trees[0]
        return trees if model.overrides else [_deciding(tree, task, task.decide(tree.values), _costs_error())]

    ranks = np.concatenate([np.argsort(priority) for priority in task.priorities])
    is_usual_order = all(list(priority) == sorted(priority) for priority in task.priorities)
    if is_usual_order and not (task.tie and has_rounded_votes(trees)):
        return trees
    return [replace(tree, values=tree.values * (1 - _STEP_OF_PRIORITY * ranks)) for tree in trees]


def _deciding(tree: Tree, task: Classification, decisions: Array, error: InputError) -> Tree:
    """The tree in each of whose leaves the decided class is the first of the most probable, if it is one of them."""
    values = tree.values.copy()
    for probabilities, codes in zip(task.by_target(values), decisions.T, strict=True):
        leaves = np.flatnonzero(tree.is_leaf & (probabilities.argmax(axis=1) != codes))
        largest = probabilities[leaves].max(axis=1)
        if (probabilities[leaves, codes[leaves]] < largest - TIE).any():
            raise error
        probabilities[leaves, codes[leaves]] = np.nextafter(largest, 1)
    return replace(tree, values=values)


def _costs_error() -> InputError:
    message = tr(
        "scikit-learn predicts the most probable class, and with its costs this model does not. Fit it with "
        "class_weight in the place of costs."
    )
    return InputError(message)


def _by_hand_error() -> InputError:
    message = tr(
        "scikit-learn predicts from a leaf's probabilities or mean alone, so it cannot follow this tree's decisions by "
        "hand. Remove them, or use to_python or to_onnx."
    )
    return InputError(message)
