"""Giving a tree the statistics of a dataset's rows, as after an edit or for a tree that was grown on other rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.traverse.reshaping import sum_leaves
from glasstree.traverse.routing import find_ends, sums_by_node
from glasstree.traverse.totals import Routing
from glasstree.tree.layout import LEAF, SHARED
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree, nearest_with_rows

_DECIMALS_OF_ROWS = 9  # a count of rows may be a sum of shares, and a whole one should come out whole


def recount(tree: Tree, dataset: Dataset, task: Task, keep_predictions: bool = False) -> Tree:
    """The tree with the same tests, and in each node the statistics of the rows that reach it.

    A node that no row reaches predicts as its parent does. P-values, formulas, intervals and life tables are dropped.
    With `keep_predictions`, the last three stay as they are, as do the nodes' values and the shares by which rows with
    missing values divide, so that every row gets the prediction that it got before.
    """
    if not keep_predictions:
        tree = _with_shares_of_known_rows(tree, dataset)
    routing = Routing(tree, dataset.X)
    stats = task.node_stats(dataset.y, dataset.weights, _RowsByNode(routing, dataset.weights))
    totals = routing.totals(np.column_stack([dataset.cases, dataset.weights]))

    nodes = tree.nodes.copy()
    nodes["rows"] = totals[:, 0].round(_DECIMALS_OF_ROWS)
    nodes["weight"] = totals[:, 1]
    nodes["loss"] = stats.loss
    values = tree.values
    if not keep_predictions:
        values = stats.values[nearest_with_rows(nodes)]
        _set_shares_of_whole_rows(tree, nodes)
        tree = replace(tree, formulas=None, interval_offsets=None, life_tables=None)
    tree = replace(tree, row_counts=None, effective_rows=None, significance=None)
    return replace(tree, nodes=nodes, counts=stats.counts, values=values)


def has_same_figures(tree: Tree, other: Tree) -> bool:
    """Whether two trees of one shape have the same rows, weights and predictions."""
    pairs = [(tree.nodes[name], other.nodes[name]) for name in ("rows", "weight")] + [(tree.values, other.values)]
    return all(np.allclose(first, second, rtol=1e-9, atol=1e-9 * np.abs(first).max()) for first, second in pairs)


@dataclass(frozen=True)
class _RowsByNode:
    routing: Routing
    weights: Array

    def sums(self, figures: Array) -> Array:
        return self.routing.totals(figures * self.weights[:, None])

    def members(self) -> Iterator[tuple[int, Array, Array]]:
        for node, rows, shares in self.routing.members():
            yield node, rows, self.weights[rows] * shares


def _with_shares_of_known_rows(tree: Tree, dataset: Dataset) -> Tree:
    """Where rows with a missing value are shared, they divide as the weight of the other rows does.

    What reaches a node depends on the shares above it, so the levels are settled from the top.
    """
    if not tree.shares_rows:
        return tree
    # The rows that are never shared reach the same nodes whatever the shares are, so they are added up only once.
    ends = find_ends(tree, dataset.X)
    is_whole = tree.is_leaf[ends]
    whole_weights = sum_leaves(tree, np.bincount(ends[is_whole], dataset.weights[is_whole], len(tree)))
    shared = dataset.take(np.flatnonzero(~is_whole))
    ones = np.ones((len(shared), 1))

    parents = tree.parents
    has_sharing_parent = (parents >= 0) & (tree.nodes["fallback"][parents] == SHARED)
    for depth in np.unique(tree.depths[has_sharing_parent]).tolist():
        children = np.flatnonzero(has_sharing_parent & (tree.depths == depth))

        # With shares of 0, only the rows with a known value get to these children, and none need go further.
        blocked = tree.nodes.copy()
        blocked["share"][children] = 0.0
        blocked["kind"][tree.depths == depth] = LEAF
        shared_weights = sums_by_node(replace(tree, nodes=blocked), shared.X, ones, shared.weights)[:, 0]
        known_weights = whole_weights + shared_weights
        known_in_parent = tree.sum_children(known_weights)[parents[children]]

        has_known_rows = known_in_parent > 0
        settled = children[has_known_rows]
        nodes = tree.nodes.copy()
        nodes["share"][settled] = known_weights[settled] / known_in_parent[has_known_rows]
        tree = replace(tree, nodes=nodes)
    return tree


def _set_shares_of_whole_rows(tree: Tree, nodes: Array) -> None:
    """In place. Below a node that shares no rows, a share only describes how the weight divided."""
    children = np.arange(1, len(tree))
    parent_nodes = nodes[tree.parents[children]]
    wanted = (parent_nodes["fallback"] != SHARED) & (parent_nodes["weight"] > 0)
    nodes["share"][children[wanted]] = nodes["weight"][children[wanted]] / parent_nodes["weight"][wanted]
    nodes["share"][0] = 1.0
