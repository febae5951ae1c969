"""Cutting a tree, and the sums over subtrees that decide where."""

import numpy as np

from glasstree.arrays import Array, read_only
from glasstree.kernels.shape import breadth_first, cut_upward, sum_upward
from glasstree.tree.layout import NODE
from glasstree.tree.tree import Tree

_STATISTICS = ("share", "rows", "weight", "loss")


def in_order(nodes: Array, cut: Array) -> tuple[Array, Array]:
    """Put nodes in breadth-first order, with a leaf at each that `cut` marks. The root must come first already.

    Returns the nodes that are left, and the position that each came from.
    """
    order = _breadth_first_order(nodes, cut)
    kept = nodes.take(order)

    new_leaves = np.flatnonzero(cut[order])
    if len(new_leaves):
        leaves = np.zeros(len(new_leaves), NODE)
        for field in _STATISTICS:
            leaves[field] = kept[field][new_leaves]
        kept[new_leaves] = leaves
    kept["first_child"] = first_children(kept["n_children"])
    return kept, order


def _breadth_first_order(nodes: Array, cut: Array) -> Array:
    order = np.empty(len(nodes), np.intp)
    n_kept = breadth_first(read_only(nodes), np.array(cut, dtype=bool), order)
    return order[:n_kept]


def first_children(n_children: Array) -> Array:
    """For breadth-first nodes with 2, 3 and 0 children it is 1, 3 and 0. A leaf's is 0."""
    children_before = n_children.cumsum() - n_children
    return np.where(n_children > 0, children_before + 1, 0)


def cut_tree(tree: Tree, cut: Array) -> Tree:
    """The tree with a leaf at each node that `cut` marks."""
    return tree.with_nodes(*in_order(tree.nodes, cut))


def still_reached(tree: Tree, cut: Array) -> Array:
    """The nodes that `cut_tree` keeps, by their old numbers."""
    return _breadth_first_order(tree.nodes, cut)


def sum_leaves(tree: Tree, by_node: Array) -> Array:
    """For each node, the sum over the leaves below it."""
    sums = np.array(by_node, dtype=np.float64)
    sum_upward(tree.nodes, sums)
    return sums


def cheapest_cut(tree: Tree, as_leaf: Array, on_ties: bool, twigs_only: bool = False) -> tuple[Array, Array]:
    """Where to cut so that the leaves cost least in all, and what each node's subtree cost when it was judged.

    With `on_ties`, a leaf that costs the same as its subtree replaces it. With `twigs_only`, a node can be cut only
    once all its children are leaves.
    """
    as_subtree = np.empty(len(tree))
    cut = np.empty(len(tree), bool)
    cut_upward(tree.nodes, np.array(as_leaf, dtype=np.float64), bool(on_ties), bool(twigs_only), as_subtree, cut)
    return cut, as_subtree


def matching_nodes(tree: Tree, other: Tree) -> Array:
    """For each node, that of another tree which the same tests lead to, or -1. One tree may be a cut of the other."""
    matches = np.full(len(tree), -1)
    matches[0] = 0
    for level in tree.levels_below_root:
        parents = tree.parents[level]
        own_tests = tree.nodes[parents]
        other_tests = other.nodes[matches[parents]]
        is_same = (matches[parents] >= 0) & (own_tests["n_children"] == other_tests["n_children"])
        is_same &= own_tests["column"] == other_tests["column"]
        matches[level] = np.where(is_same, other_tests["first_child"] + level - own_tests["first_child"], -1)
    return matches
