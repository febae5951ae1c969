"""Adding up the figures of rows in the nodes that they reach."""

import numpy as np

from glasstree.arrays import Array
from glasstree.traverse.reshaping import sum_leaves
from glasstree.traverse.routing import find_ends, sums_by_node
from glasstree.tree.tree import Tree


def totals_by_node(tree: Tree, X: Array, figures: list[Array]) -> list[Array]:
    """For each figure by row, its total by node. A row that is shared among branches counts by its shares.

    Only such rows are followed node by node, which makes this much quicker than `sums_by_node`.
    """
    ends = find_ends(tree, X)
    is_shared = ~tree.is_leaf[ends]
    totals = np.empty((len(tree), len(figures)))
    for position, figure in enumerate(figures):
        at_ends = np.bincount(ends, figure, len(tree))
        totals[:, position] = sum_leaves(tree, np.where(tree.is_leaf, at_ends, 0.0))
    if is_shared.any():
        shared_figures = np.column_stack([figure[is_shared] for figure in figures])
        totals += sums_by_node(tree, X[is_shared], shared_figures, np.ones(len(shared_figures)))
    return list(totals.T)
