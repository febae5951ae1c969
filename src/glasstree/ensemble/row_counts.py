"""Counting a finished model's rows by class, and its effective rows, where weights hide those counts.

Growing and pruning need only the weight by class. So the rows are counted once, after the fit, and never in a fold.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.traverse.routing import class_counts_by_node
from glasstree.traverse.totals import totals_by_node
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.tree.weighting import effective_rows_of_classes, effective_size
from glasstree.workers import Workers


def are_unequal(weights: Array, dataset: Dataset) -> bool:
    """Whether some cases of a dataset weigh more than others."""
    per_case = weights / dataset.cases
    return bool(np.ptp(per_case) > 1e-12 * per_case.max())


def with_row_counts(model: Model, dataset: Dataset, workers: Workers) -> Model:
    """The model with each node's rows by class, if the user weighted its rows or classes.

    The trees of a forest or of boosting go without: each has weights of its own, and is described by those.
    """
    task = model.task
    if not task.has_probabilities or not model.weighting.is_used:
        return model
    cases = counted_cases(model, dataset)

    def count(tree: Tree) -> Tree:
        classes = dataset.y.astype(np.intp) + task.class_bounds[:-1]
        return holding_row_counts(tree, task, class_counts_by_node(tree, dataset.X, classes, cases))

    if model.is_single_tree:
        return with_each_tree(model, count)
    if model.is_rule_set:
        return replace(model, trees=tuple(workers.map(count, model.trees)))
    return model


def with_effective_rows(model: Model, dataset: Dataset) -> Model:
    """The model with each node's effective rows, if it is a single weighted tree with a single target."""
    has_weights = model.weighting.is_used or model.task.has_exposure
    if not model.is_single_tree or not has_weights or len(model.task.targets) > 1:
        return model
    if model.has_only_class_weights:
        return with_effective_rows_of_classes(model)
    cases = counted_cases(model, dataset)
    return with_each_tree(model, lambda tree: counting_effective_rows(tree, dataset, cases))


def counting_effective_rows(tree: Tree, dataset: Dataset, cases: Array) -> Tree:
    """The tree with the effective rows of so many `cases` of each row."""
    case_weights = dataset.case_weights / dataset.case_weights.max()
    weights = cases * case_weights
    return holding_effective_rows(tree, *totals_by_node(tree, dataset.X, [weights, weights * case_weights]))


def with_effective_rows_of_classes(model: Model) -> Model:
    """With class weights alone, the effective rows follow from the rows by class. Any other model is left as it is."""
    if not model.is_single_tree or not model.has_only_class_weights:
        return model

    def count(tree: Tree) -> Tree:
        row_counts = model.row_counts if tree is model.tree else tree.row_counts
        if row_counts is None:
            return tree
        return replace(tree, effective_rows=effective_rows_of_classes(tree.counts, row_counts))

    return with_each_tree(model, count)


def with_each_tree(model: Model, change: Callable[[Tree], Tree]) -> Model:
    """A single tree's model, with a change made both to its tree and to the tree that it was pruned from."""
    pruning = model.history.pruning
    tree = change(model.tree)
    if pruning.grown is None:
        grown = None
    elif pruning.grown is model.tree:
        grown = tree
    else:
        grown = change(pruning.grown)
    history = replace(model.history, pruning=replace(pruning, grown=grown))
    return replace(model, trees=(tree,), history=history)


def holding_row_counts(tree: Tree, task: Task, row_counts: Array) -> Tree:
    """The tree with these rows by class, if they add up to its rows. Counts of other rows are worse than none."""
    if task.add_up_to(row_counts, tree.nodes["rows"]):
        return replace(tree, row_counts=row_counts)
    return tree


def holding_effective_rows(tree: Tree, weights: Array, squares: Array) -> Tree:
    """The tree with effective rows, from each node's Σ w and Σ w² over its cases. The weights may be in any unit.

    A tree whose own weights are not in proportion to these was counted on other rows, and is left as it is.
    """
    own_shares = tree.nodes["weight"] / tree.total_weight
    if np.allclose(weights / weights[0], own_shares, rtol=1e-6, atol=1e-9):
        return replace(tree, effective_rows=effective_size(weights, squares))
    return tree


def counted_cases(model: Model, dataset: Dataset) -> Array:
    """By row, the cases that the model's nodes count. Those that were held out for pruning are not among them."""
    if model.is_single_tree and model.history.pruning.growing_cases is not None:
        return model.history.pruning.growing_cases
    return dataset.cases
