"""The same predictions from a tree that has only two-way splits, each with one side for the missing values.

A split with more branches becomes a chain. Where missing values go by surrogates, or down every branch, they get a
subtree of their own. It asks only what the path so far has left open, and its leaves hold the blended predictions.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.bridges.writing.questions import Question, Questions
from glasstree.criteria.base import RegressionCriterion
from glasstree.data.schema import Schema
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.building import NodeRecord, build_tree, node_records
from glasstree.tree.layout import INTERVALS, SHARED
from glasstree.tree.tree import Tree

MAX_ADDED_NODES = 100_000  # in a whole model
_NO_NODE = -1


class _Rows(NamedTuple):
    """The rows that reach a node of the new tree."""

    possible: Mapping[int, int]  # by column, the cells that they can be in
    shares: list[tuple[int, float]]  # the old nodes that they have come to, each with its share of a row
    is_direct: bool  # whether they came by the old nodes' own tests


def binary_trees(trees: list[Tree], schema: Schema, criterion: RegressionCriterion | None) -> list[Tree]:
    """`criterion` gives the losses of the new nodes of a regression tree. Those of classes follow from their counts."""
    room = MAX_ADDED_NODES
    new_trees = []
    for tree in trees:
        new_tree = tree if _is_binary(tree) else _Rewriter(tree, schema).rewritten(room, criterion)
        if _has_detours(tree):
            room -= len(new_tree) - len(tree)
        new_trees.append(new_tree)
    return new_trees


def _has_detours(tree: Tree) -> bool:
    return tree.shares_rows or bool((tree.nodes["surrogate_start"] < tree.nodes["surrogate_stop"]).any())


def _is_binary(tree: Tree) -> bool:
    nodes = tree.nodes
    return not (_has_detours(tree) or (nodes["n_children"] > 2).any() or (nodes["kind"] == INTERVALS).any())


class _Rewriter:
    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._old = node_records(tree)
        self._questions = Questions(self._old, schema)
        # By old node, the new one that stands for it. A leaf's has its training rows.
        self._homes = np.full(len(tree), _NO_NODE)

    def rewritten(self, room: int, criterion: RegressionCriterion | None) -> Tree:
        most_nodes = 2 * len(self._tree) + room
        records = []
        queue = [_Rows({}, [(0, 1.0)], is_direct=True)]
        for position, arriving in enumerate(queue):  # the list grows while it is read, so it is breadth first
            rows, question = self._moved_down(arriving)
            self._note_homes(rows, position)
            if question is None:
                nodes, shares = zip(*rows.shares, strict=True)
                records.append(NodeRecord(np.array(shares) @ self._tree.values[list(nodes)], counts=()))
                continue
            split = self._questions.as_split(question, [len(queue), len(queue) + 1])
            records.append(NodeRecord(self._old[rows.shares[0][0]].values, counts=(), split=split))
            column, cells = question
            possible = rows.possible.get(column) or self._questions.every_cell(column)
            for side in (possible & cells, possible & ~cells):
                queue.append(rows._replace(possible={**rows.possible, column: side}))
            if len(queue) > most_nodes:
                raise _too_large()
        return self._with_statistics(build_tree(records), criterion)

    def _moved_down(self, rows: _Rows) -> tuple[_Rows, Question | None]:
        """The rows, once they have all reached leaves or a test that is still open, and what that test asks."""
        in_leaves = []
        moving = list(rows.shares)
        is_direct = rows.is_direct
        while moving:
            node, share = moving.pop()
            split = self._old[node].split
            if split is None:
                in_leaves.append((node, share))
                continue
            answer, is_own = self._questions.answer(node, rows.possible)
            is_direct &= is_own
            if isinstance(answer, Question):
                return _Rows(rows.possible, [*in_leaves, *moving, (node, share)], is_direct), answer
            if answer == SHARED:
                moving += [
                    (child, share * self._old[child].share) for child in split.children if self._old[child].share
                ]
            else:
                moving.append((split.children[answer], share))
        return _Rows(rows.possible, in_leaves, is_direct), None

    def _note_homes(self, rows: _Rows, position: int) -> None:
        """An old leaf is at home where it is reached directly, or failing that in a leaf that has a share of it."""
        is_leaf = all(self._old[node].split is None for node, _ in rows.shares)
        for node, _ in rows.shares:
            is_new = self._homes[node] == _NO_NODE
            if (is_new or rows.is_direct) if is_leaf else (is_new and rows.is_direct):
                self._homes[node] = position

    def _with_statistics(self, tree: Tree, criterion: RegressionCriterion | None) -> Tree:
        old = self._tree
        is_housed = self._homes != _NO_NODE
        leaves = np.flatnonzero(is_housed & old.is_leaf)

        def summed(by_old_node: Array) -> Array:
            return sum_leaves(tree, np.bincount(self._homes[leaves], by_old_node[leaves], len(tree)))

        nodes = tree.nodes.copy()
        for name in ("rows", "weight", "loss"):
            nodes[name] = summed(old.nodes[name])
        counts = np.array([summed(of_class) for of_class in old.counts.T]).reshape(-1, len(tree)).T
        sums = np.column_stack([summed(old.nodes["weight"] * values) for values in old.values.T])
        is_pooled = ~tree.is_leaf & (nodes["weight"] > 0)
        values = tree.values.copy()
        values[is_pooled] = sums[is_pooled] / nodes["weight"][is_pooled, None]

        # A node that stands for an old one keeps its figures. Any other pools those of its children.
        old_splits = np.flatnonzero(is_housed & ~old.is_leaf)
        values[self._homes[old_splits]] = old.values[old_splits]
        is_pooled[self._homes[old_splits]] = False
        nodes["loss"][self._homes[old_splits]] = old.nodes["loss"][old_splits]
        if criterion is not None:
            _pool_losses(tree, nodes, values, is_pooled, criterion)
        return replace(tree, nodes=nodes, counts=counts, values=values)


def _pool_losses(tree: Tree, nodes: Array, values: Array, is_pooled: Array, criterion: RegressionCriterion) -> None:
    """In place. A node loses what its children do, and what it costs to predict their values by its own."""
    for level in reversed(tree.levels_below_root):
        children = level[is_pooled[tree.parents[level]]]
        parents = tree.parents[children]
        between = criterion.row_loss(values[parents], values[children]).mean(axis=1)
        losses = nodes["loss"][children] + nodes["weight"][children] * between
        nodes["loss"][parents[::2]] = losses[::2] + losses[1::2]


def _too_large() -> InputError:
    message = tr(
        "scikit-learn sends a missing value down one branch. Following this model's surrogates or shares would take "
        'more than {limit:,} further nodes. Fit it with missing="learned", or make it smaller.',
        limit=MAX_ADDED_NODES,
    )
    return InputError(message)
