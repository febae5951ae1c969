"""Passes over the nodes of a tree that need no rows."""

from glasstree.arrays import Array
from glasstree.kernels.jit import kernel
from glasstree.tree.layout import TIE


@kernel
def breadth_first(nodes: Array, cut: Array, order: Array) -> int:
    """List the nodes that are reached without passing a cut one, and return how many."""
    order[0] = 0
    size, current = 1, 0
    while current < size:
        node = order[current]
        current += 1
        for branch in range(0 if cut[node] else nodes[node]["n_children"]):
            order[size] = nodes[node]["first_child"] + branch
            size += 1
    return size


@kernel
def sum_upward(nodes: Array, amounts: Array) -> None:
    """Replace each inner node's amount by the sum over its leaves."""
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node]["n_children"]:
            amounts[node] = 0.0
            for branch in range(nodes[node]["n_children"]):
                amounts[node] += amounts[nodes[node]["first_child"] + branch]


@kernel
def cut_upward(nodes: Array, as_leaf: Array, on_ties: bool, twigs_only: bool, as_subtree: Array, cut: Array) -> None:
    """Cut each node that costs less as a leaf than its subtree does, once that is pruned in the same way."""
    for node in range(len(nodes) - 1, -1, -1):
        total, is_twig = 0.0, True
        for branch in range(nodes[node]["n_children"]):
            child = nodes[node]["first_child"] + branch
            total += as_leaf[child] if cut[child] else as_subtree[child]
            is_twig &= cut[child]
        as_subtree[node] = total
        cheaper = as_leaf[node] <= total * (1 + TIE) if on_ties else as_leaf[node] < total * (1 - TIE)
        cut[node] = nodes[node]["n_children"] == 0 or (cheaper and (is_twig or not twigs_only))
