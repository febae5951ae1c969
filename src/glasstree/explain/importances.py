"""How much each column lowers the impurity."""

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.tree import Tree


def importances(tree: Tree, n_columns: int) -> tuple[Array, Array]:
    """The credit for each column's own splits, which sums to 1, and on the same scale that for its surrogates.

    A surrogate earns its adjusted agreement times the fall in impurity of the split that it stands in for.
    """
    inner = np.flatnonzero(~tree.is_leaf)
    nodes = tree.nodes[inner]
    falls = np.maximum(tree.nodes["loss"] - tree.sum_children(tree.nodes["loss"]), 0.0)[inner]
    falls /= falls.sum() or 1.0
    counts = nodes["surrogate_stop"] - nodes["surrogate_start"]
    used = tree.surrogates[np.repeat(nodes["surrogate_stop"] - counts.cumsum(), counts) + np.arange(counts.sum())]
    own = np.bincount(nodes["column"], falls, n_columns)
    standing_in = np.bincount(used["column"], used["adjusted"] * np.repeat(falls, counts), n_columns)
    return own.astype(np.float64), standing_in.astype(np.float64)
