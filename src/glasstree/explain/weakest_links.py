"""Cost-complexity pruning as Breiman and the textbooks go through it: one round for each weakest link."""

from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.pruning.path import Links, node_costs
from glasstree.traverse.reshaping import cut_tree, still_reached, sum_leaves
from glasstree.tree.history import Path
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree


@dataclass(frozen=True)
class Round:
    """The arrays are by node of the subtree that the round starts from."""

    number: int  # from 1
    subtree: Tree
    nodes: Array  # their numbers in the grown tree
    as_leaf: Array
    as_subtree: Array
    n_leaves: Array
    g: Array
    is_cut: Array  # whether this round makes a leaf of it, or removes it
    alpha: float


def last_rounds(grown: Tree, task: Task, path: Path, max_nodes: int) -> list[Round]:
    """The rounds that start from a subtree of at most `max_nodes`."""
    links = Links(grown, task, path.cost)
    costs = node_costs(grown, task, path.cost)
    # The path starts at α = 0. That is a round only if some splits save nothing.
    first_step = 0 if (links.cut(0.0) & ~grown.is_leaf).any() else 1
    rounds = []
    for step in reversed(range(first_step, len(path.alpha))):
        cut_before = links.cut(path.alpha[step - 1]) if step else grown.is_leaf
        nodes = still_reached(grown, cut_before)
        if len(nodes) > max_nodes:
            break
        subtree = cut_tree(grown, cut_before)
        as_subtree, n_leaves, g = link_strengths(subtree, costs[nodes])
        alpha = float(path.alpha[step])
        is_cut = links.cut(alpha)[nodes] & ~subtree.is_leaf
        rounds.append(
            Round(step - first_step + 1, subtree, nodes, costs[nodes], as_subtree, n_leaves, g, is_cut, alpha)
        )
    return rounds[::-1]


def link_strengths(tree: Tree, costs_as_leaf: Array) -> tuple[Array, Array, Array]:
    """By node, its subtree's cost and leaves, and Breiman's g, which is what a cut costs for each leaf that it saves.

    A node that costs 10 as a leaf, and 4 as a subtree of 3 leaves, has g = (10 − 4) / (3 − 1) = 3.
    """
    costs_as_subtree = sum_leaves(tree, costs_as_leaf)
    n_leaves = sum_leaves(tree, np.ones(len(tree))).astype(int)
    added_costs = np.maximum(costs_as_leaf - costs_as_subtree, 0.0)
    saved_leaves = np.maximum(n_leaves - 1, 1)
    return costs_as_subtree, n_leaves, added_costs / saved_leaves
