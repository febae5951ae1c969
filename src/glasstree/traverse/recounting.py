"""Giving a tree the statistics of a dataset's rows, as after an edit or for a tree that was grown on other rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.traverse.routing import sums_by_node, visits
from glasstree.tree.layout import SHARED
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

_DECIMALS_OF_ROWS = 9  # a count of rows comes from sums of weights, and a whole one should come out whole


def recount(tree: Tree, dataset: Dataset, task: Task, keep_predictions: bool = False) -> Tree:
    """The tree with the same tests, and in each node the statistics of the rows that reach it.

    A node that no row reaches predicts as its parent does. With `keep_predictions`, the nodes' values and the shares
    by which rows with missing values divide stay as they are, so that every row gets the prediction that it got before.
    """
    if not keep_predictions:
        tree = _with_shares_of_known_rows(tree, dataset)
    rows_by_node = _RowsByNode(tree, dataset)
    stats = task.node_stats(dataset.y, dataset.weights, rows_by_node)
    totals = rows_by_node.sums(np.column_stack([1 / dataset.case_weights, np.ones(len(dataset))]))

    nodes = tree.nodes.copy()
    nodes["rows"] = totals[:, 0].round(_DECIMALS_OF_ROWS)
    nodes["weight"] = totals[:, 1]
    nodes["loss"] = stats.loss
    values = tree.values
    if not keep_predictions:
        values = _with_parents_values(tree, stats.values)
        _set_shares_of_whole_rows(tree, nodes)
    return replace(tree, nodes=nodes, counts=stats.counts, values=values, row_counts=None, effective_rows=None)


@dataclass(frozen=True)
class _RowsByNode:
    tree: Tree
    dataset: Dataset

    def sums(self, figures: Array) -> Array:
        return sums_by_node(self.tree, self.dataset.X, figures, self.dataset.weights)

    def members(self) -> Iterator[tuple[int, Array, Array]]:
        every_visit = np.concatenate(list(visits(self.tree, self.dataset.X)))
        every_visit = every_visit[every_visit["share"] > 0]
        by_node = every_visit[np.argsort(every_visit["node"], kind="stable")]
        nodes, starts = np.unique(by_node["node"], return_index=True)
        for node, own_visits in zip(nodes.tolist(), np.split(by_node, starts[1:]), strict=True):
            rows = own_visits["row"]
            yield node, rows, self.dataset.weights[rows] * own_visits["share"]


def _with_shares_of_known_rows(tree: Tree, dataset: Dataset) -> Tree:
    """Where rows with a missing value are shared, they divide as the weight of the other rows does.

    What reaches a node depends on the shares above it, so the levels are settled from the top.
    """
    parents = tree.parents
    has_sharing_parent = (parents >= 0) & (tree.nodes["fallback"][parents] == SHARED)
    for depth in np.unique(tree.depths[has_sharing_parent]).tolist():
        children = np.flatnonzero(has_sharing_parent & (tree.depths == depth))

        # With shares of 0, only the rows with a known value get to these children.
        blocked = tree.nodes.copy()
        blocked["share"][children] = 0.0
        ones = np.ones((len(dataset), 1))
        known_weights = _RowsByNode(replace(tree, nodes=blocked), dataset).sums(ones)[:, 0]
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


def _with_parents_values(tree: Tree, values: Array) -> Array:
    """Fill in the nodes that are NaN. Parents come before their children, so each is filled by the time it is read."""
    filled = values.copy()
    for node in np.flatnonzero(np.isnan(values[:, 0])).tolist():
        filled[node] = filled[tree.parents[node]]
    return filled
