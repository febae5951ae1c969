"""Growing on a binned table for any task. With an event, the grower sees only the event and the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.binned.blocks import Block, Totals
from glasstree.grow.binned.grower import HistogramGrower
from glasstree.grow.binned.queries import BinnedTable, TotalsQuery, with_changed_blocks
from glasstree.grow.binned.targets import binned_target
from glasstree.grow.params import GrowthParams
from glasstree.grow.smoothing import smoothed
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tree import Tree


def grow_on_table(table: BinnedTable, params: GrowthParams) -> Tree:
    """Grow one unpruned tree. With an event, one more pass counts the rows and the weight of every class."""
    if params.task.event is None:
        return HistogramGrower(table, params).grow()
    growing_params = params.for_growing()
    are_classes_joined = growing_params.task.n_labels < params.task.n_labels
    growing_table = _with_classes_joined(table, params.task) if are_classes_joined else table
    tree = HistogramGrower(growing_table, growing_params).grow()

    totals = leaf_totals(table, tree, params)
    if are_classes_joined:
        counts = by_node_and_class(tree, totals.weight) * table.class_weights
        tree = as_classification(params.task).with_counts(tree, counts)
    if not params.smoothing:
        return tree
    return smoothed(tree, params, by_node_and_class(tree, totals.rows)[0])


def leaf_totals(table: BinnedTable, tree: Tree, params: GrowthParams) -> Totals:
    """Make a pass over the table, for the totals of each leaf and class."""
    assert params.bins is not None
    leaves = np.flatnonzero(tree.is_leaf)
    query = TotalsQuery(params.bins, binned_target(params.task), tree, leaves, pivots=np.zeros(len(leaves)))
    totals: Totals = table.ask(query)
    return totals


def by_node_and_class(tree: Tree, leaf_sums: Array) -> Array:
    """(nodes, classes): one field of `leaf_totals`, added up to the root."""
    by_leaf = leaf_sums.reshape(tree.n_leaves, -1)
    by_node = np.zeros((len(tree), by_leaf.shape[1]))
    by_node[tree.is_leaf] = by_leaf
    return np.column_stack([sum_leaves(tree, of_class) for of_class in by_node.T])


def _with_classes_joined(table: BinnedTable, task: Task) -> BinnedTable:
    """Class weights cannot be applied once the classes are joined, so they are put on the rows first."""
    has_class_weights = bool((table.class_weights != 1).any())
    join = partial(_join_classes, task, table.class_weights if has_class_weights else None)
    joined = with_changed_blocks(table, join)
    return replace(joined, is_weighted=table.is_weighted or has_class_weights, class_weights=np.ones(2))


def _join_classes(task: Task, class_weights: Array | None, block: Block) -> Block:
    weights = block.weights
    if class_weights is not None:
        factors = class_weights[block.y]
        weights = factors if weights is None else weights * factors
    return Block(block.codes, task.targets_for_growing(block.y), weights)
