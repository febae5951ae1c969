"""A forest's predictions for many more rows than its trees have nodes, as a teacher gives them."""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.streams import RANGE, add_leaf_values
from glasstree.traverse.routing import model_values
from glasstree.tree.layout import LEVELS
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_VALUES_AT_ONCE = 1 << 22  # of the tested columns, which are copied


def streamed_values(model: Model, X: Array) -> Array:
    """Exactly what `model_values` gives, and quicker. What the kernel does not suit is left to that."""
    has_equal_weights = bool((model.combiner.weights == 1).all())
    has_many_rows = len(X) >= len(model.trees[0])  # with fewer, reading every node costs more than it saves
    if not (has_equal_weights and has_many_rows and all(_is_plain(tree) for tree in model.trees)):
        return model_values(model, X)

    # Column c is read as the input 2c by a threshold, and as the input 2c + 1 by a test on its categories.
    inputs_by_tree = [2 * tree.nodes["column"] + (tree.nodes["kind"] == LEVELS) for tree in model.trees]
    inputs = np.unique(np.concatenate(inputs_by_tree))
    positions_by_tree = [inputs.searchsorted(inputs_of_tree) for inputs_of_tree in inputs_by_tree]
    missing_code = max(len(column.levels) for column in model.schema.columns)  # which no category has
    flips = np.zeros(missing_code + 1, np.int8)

    sums_by_block = []
    n_block_rows = max(_VALUES_AT_ONCE // len(inputs), 1)
    for start in range(0, len(X), n_block_rows):
        columns = np.ascontiguousarray(X[start : start + n_block_rows].T[inputs // 2])
        for position in np.flatnonzero(inputs % 2):
            codes = columns[position]
            codes[np.isnan(codes)] = missing_code
        n_rows = columns.shape[1]
        sums = np.zeros((model.trees[0].values.shape[1], n_rows))
        lists = np.empty((3, n_rows), np.int32)
        for tree, positions in zip(model.trees, positions_by_tree, strict=True):
            ranges = np.empty(len(tree), RANGE)
            values = tree.values.T.copy()
            add_leaf_values(tree.nodes, tree.levels, values, columns, positions, sums, lists, ranges, flips)
        sums_by_block.append(sums)
    return model.combiner.combine(np.ascontiguousarray(np.hstack(sums_by_block).T))


def _is_plain(tree: Tree) -> bool:
    """Whether each test reads one column, and sends every row down one of two branches."""
    is_binary = len(tree) == 2 * tree.n_leaves - 1
    return is_binary and not (tree.shares_rows or len(tree.surrogates) or len(tree.terms))
