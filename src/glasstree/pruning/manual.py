"""Pruning a fitted model as the user asks: at an α, to a number of leaves, or at given nodes."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import InputError, warn
from glasstree.language import tr, tr_plural
from glasstree.pruning.knapsack import cheapest_of_size
from glasstree.pruning.path import Links, node_costs, place_on_path, protected_splits
from glasstree.traverse.reshaping import cut_tree
from glasstree.tree.history import MANUAL, Path, PruningHistory
from glasstree.tree.layout import TIE
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree


def path_of(model: Model) -> Path:
    """The path that the tree was chosen from, or else the one that starts at it. Its chosen row is the model."""
    path = model.history.pruning.path
    if path is None:
        return _path_from(model, "error")
    if path.chosen is None or path.n_leaves[path.chosen] == model.tree.n_leaves:
        return path
    # A file of the first release holds the path as it was before merge_leaves.
    is_chosen = np.arange(len(path.alpha)) == path.chosen
    n_leaves = np.where(is_chosen, model.tree.n_leaves, path.n_leaves)
    train_cost = np.where(is_chosen, _training_cost(model.tree, model.task, path.cost), path.train_cost)
    return replace(path, n_leaves=n_leaves, train_cost=train_cost)


def subtrees_of(model: Model) -> tuple[Tree, Links, Path]:
    """The largest tree that a model holds, its links, and a path whose rows up to that size those links give.

    The path has no chosen row if the model is not on it.
    """
    path = path_of(model)
    if path.chosen is not None:
        tree = _largest_tree(model)
        links = Links(tree, model.task, path.cost, path.merged)
        held = path.n_leaves <= tree.n_leaves
        n_leaves, costs = links.sizes_and_costs(path.alpha[held])
        if _rows_match(path, n_leaves, costs, held).all():
            return tree, links, path
    return model.tree, Links(model.tree, model.task, path.cost), _path_from(model, path.cost)


def cut_at_alpha(model: Model, alpha: float) -> Model:
    """The subtree that the path has for this α."""
    path = path_of(model)
    chosen = place_on_path(path, alpha)
    if chosen in _rows_of(path, model.tree, model.task):
        return _with_subtree(model, model.tree, chosen)
    tree = Links(_largest_tree(model), model.task, path.cost, path.merged).subtree(path.alpha[chosen])
    if chosen in _rows_of(path, tree, model.task):
        return _with_subtree(model, tree, chosen)
    n_leaves = int(path.n_leaves[chosen])
    if n_leaves > model.tree.n_leaves:
        message = tr(
            "alpha={alpha:g} asks for {n_leaves:,} leaves, but a model file holds only the tree that runs, with "
            "{n_held:,}. Prune before saving, or fit again with that alpha.",
            alpha=alpha,
            n_leaves=n_leaves,
            n_held=model.tree.n_leaves,
        )
        raise InputError(message)
    # The links of a tree with merged leaves are not those of the grown tree, so the row is sought by its size.
    tree = _cheapest_subtree(model, n_leaves)
    if chosen in _rows_of(path, tree, model.task):
        return _with_subtree(model, tree, chosen)
    message = tr(
        "The subtree for alpha={alpha:g} can only be found in the tree as it was grown, which this model no longer "
        "holds. Use prune(n_leaves={n_leaves}), or fit again with that alpha.",
        alpha=alpha,
        n_leaves=n_leaves,
    )
    raise InputError(message)


def cut_to_size(model: Model, n_leaves: int) -> Model:
    """The cheapest subtree of at most this size, which need not be on the path."""
    tree = _cheapest_subtree(model, n_leaves)
    rows_on_path = _rows_of(path_of(model), tree, model.task)
    return _with_subtree(model, tree, rows_on_path[0] if rows_on_path else None)


def _cheapest_subtree(model: Model, n_leaves: int) -> Tree:
    """Impurity settles equal costs."""
    tree = _largest_tree(model)
    if tree.n_leaves > n_leaves:
        costs = node_costs(tree, model.task, path_of(model).cost)
        impurities = node_costs(tree, model.task, "impurity")
        relative_costs = costs / (costs[0] or 1.0)
        tie_breaks = 100 * TIE * impurities / (impurities[0] or 1.0)
        is_protected = protected_splits(tree)
        _check_room_for_locks(tree, is_protected, n_leaves)
        costs_as_leaf = np.where(is_protected, np.inf, relative_costs + tie_breaks)
        tree = cut_tree(tree, cheapest_of_size(tree, costs_as_leaf, n_leaves))
    return tree


def cut_at_nodes(model: Model, nodes: list[int]) -> Model:
    cut = np.zeros(len(model.tree), bool)
    cut[nodes] = True
    for node in np.flatnonzero(cut & protected_splits(model.tree)).tolist():
        message = tr("Node {node} lies in a locked subtree or above one. Unlock that first, with edit.", node=node)
        raise InputError(message)
    tree = cut_tree(model.tree, cut)
    _warn_of_lost_leaves(model.tree, tree)
    return model.with_tree(tree)


def _check_room_for_locks(tree: Tree, is_protected: Array, n_leaves: int) -> None:
    fewest_leaves = 1 + int((tree.nodes["n_children"][is_protected] - 1).sum())
    if n_leaves < fewest_leaves:
        message = tr(
            "With its locked subtrees, the tree has at least {n_leaves:,} leaves. Unlock them first, with edit.",
            n_leaves=fewest_leaves,
        )
        raise InputError(message)


def _warn_of_lost_leaves(tree: Tree, pruned: Tree) -> None:
    n_lost = _count_named_or_decided(tree) - _count_named_or_decided(pruned)
    if n_lost > 0:
        message = tr_plural(
            "The cut removed {n:,} leaf that had a name or a decision. Lock a leaf to keep it.",
            "The cut removed {n:,} leaves that had names or decisions. Lock a leaf to keep it.",
            n_lost,
        )
        warn(message)


def _count_named_or_decided(tree: Tree) -> int:
    return sum(annotation.has_name_or_decision for annotation in tree.annotated.values())


def _path_from(model: Model, cost: str) -> Path:
    path = Links(model.tree, model.task, cost).path()
    return replace(path, chosen=0 if path.n_leaves[0] == model.tree.n_leaves else None)


def _training_cost(tree: Tree, task: Task, cost: str) -> float:
    return float(node_costs(tree, task, cost)[tree.is_leaf].sum())


def _rows_of(path: Path, tree: Tree, task: Task) -> list[int]:
    """The rows of a path that describe a tree. Merged leaves can make two rows the same."""
    cost = _training_cost(tree, task, path.cost)
    return [int(row) for row in np.flatnonzero(_rows_match(path, tree.n_leaves, cost))]


def _rows_match(path: Path, n_leaves: Array | int, costs: Array | float, rows: Array | slice = slice(None)) -> Array:
    """For these rows of a path, whether they have those sizes and, to within rounding, those training costs."""
    rounding = 1000 * TIE * path.train_cost[-1]
    same_size = path.n_leaves[rows] == n_leaves
    same_cost = np.abs(path.train_cost[rows] - costs) <= rounding
    return np.asarray(same_size & same_cost)


def _largest_tree(model: Model) -> Tree:
    """The tree that the pruning path starts from, if the model still holds it."""
    history = model.history.pruning
    if history.path is not None and history.grown is not None:
        return history.grown
    return model.tree


def _with_subtree(model: Model, tree: Tree, chosen: int | None) -> Model:
    """`chosen` is the subtree's row of the path. The larger tree is kept, so that pruning again can undo this."""
    _warn_of_lost_leaves(model.tree, tree)
    path = replace(path_of(model), chosen=chosen)
    history = PruningHistory(MANUAL, model.history.pruning.grown_leaves, path, _largest_tree(model))
    return model.with_tree(tree, history)
