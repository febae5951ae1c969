"""The subtrees that were locked in a draft, which no later pruning may change."""

import numpy as np

from glasstree.arrays import Array
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.tree import Tree


def protected_splits(tree: Tree) -> Array:
    """By node, whether it must stay split, since it lies in a locked subtree or above one."""
    is_locked = np.zeros(len(tree), bool)
    locks = [node for node, annotation in tree.annotated.items() if annotation.locked]
    if not locks:
        return is_locked
    is_locked[locks] = True
    for level in tree.levels_below_root:
        is_locked[level] |= is_locked[tree.parents[level]]
    has_locked_leaves = sum_leaves(tree, is_locked) > 0
    return np.asarray(has_locked_leaves & ~tree.is_leaf)
