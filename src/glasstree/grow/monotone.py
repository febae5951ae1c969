"""Bounds on predictions that keep a tree monotonic across its subtrees, and not just at each split."""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.layout import Layer
from glasstree.tree.layout import INTERVALS, THRESHOLD
from glasstree.tree.tree import Tree


def pass_bounds_down(layer: Layer, members: Array, columns: Array, children: Layer) -> None:
    """Give children their parent's bounds, and after a cut on a constrained column, one more bound between them.

    If predictions must increase with the column, and the children's means are 2 and 6, then everything below the first
    child predicts at most 4, and everything below the second at least 4.
    """
    parents = layer.nodes[members]
    parent_spans = layer.spans[members]
    lower = children.spans["lower"]
    upper = children.spans["upper"]
    lower[:] = np.repeat(parent_spans["lower"], parents["n_children"])
    upper[:] = np.repeat(parent_spans["upper"], parents["n_children"])

    # An infinite threshold only separates known from missing values, which have no order to keep.
    constraints = columns["monotonic_cst"][parents["column"]]
    constrained = np.flatnonzero((constraints != 0) & (parents["threshold"] < np.inf))
    left = parents["first_child"][constrained]
    right = left + 1
    middle = (children.means[left, 0] + children.means[right, 0]) / 2
    middle = np.clip(middle, lower[left], upper[left])

    is_increasing = constraints[constrained] > 0
    upper[np.where(is_increasing, left, right)] = middle
    lower[np.where(is_increasing, right, left)] = middle


class MonotonicBounds:
    """The same bounds, set again on a finished tree whose predictions have changed. `constraints` is by column."""

    def __init__(self, tree: Tree, constraints: Array) -> None:
        self._tree = tree
        self.lower = np.full(len(tree), -np.inf)
        self.upper = np.full(len(tree), np.inf)
        nodes = tree.nodes
        is_one_cut = (nodes["kind"] == THRESHOLD) & (nodes["threshold"] < np.inf)
        self._n_cuts = np.where(nodes["kind"] == INTERVALS, nodes["table_stop"] - nodes["table_start"], is_one_cut)
        self._directions = np.where(self._n_cuts > 0, constraints[nodes["column"]], 0)

    def clip(self, level: Array, predictions: Array) -> None:
        """Bound the predictions of one level, in place. The levels must come from the top down."""
        lower = self.lower
        upper = self.upper
        parents = self._tree.parents[level]
        lower[level] = lower[parents]
        upper[level] = upper[parents]

        constrained = np.unique(parents[self._directions[parents] != 0])
        for step in range(self._n_cuts[constrained].max(initial=0)):
            # Each node's cuts are taken from its low predictions to its high ones, so that the bounds never fall.
            constrained = constrained[self._n_cuts[constrained] > step]
            directions = self._directions[constrained]
            low_branch = np.where(directions > 0, step, self._n_cuts[constrained] - step)
            low = self._tree.nodes["first_child"][constrained] + low_branch
            high = low + directions
            middle = np.clip((predictions[low] + predictions[high]) / 2, lower[low], upper[low])
            upper[low] = middle
            lower[high] = middle
        predictions[level] = np.clip(predictions[level], lower[level], upper[level])
