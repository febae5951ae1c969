"""One rule of a rule set, the rows that it covers, and its form as a tree.

A cover is a set of rows, held as one bit for each row in 64-bit words, so that conditions are combined by `&`.
"""

from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.kernels.covers import weigh_classes
from glasstree.tree.building import NodeRecord, Split, SplitTest, build_tree, level_test, threshold_test
from glasstree.tree.layout import THRESHOLD
from glasstree.tree.tree import Tree

FULL_VOTE = 1000  # a confidence has three decimals, so that the printed one is the one that runs


@dataclass(frozen=True)
class CandidateRule:
    conditions: tuple[int, ...]  # each is the node of the tree that it leads into
    label: int
    vote: int  # its confidence, out of FULL_VOTE
    bits: float  # that it takes to describe
    cover: Array


class ClassCounter:
    """Adds up the rows of covers by class."""

    def __init__(self, dataset: Dataset, weights: Array, n_classes: int) -> None:
        self._labels = dataset.y[:, 0].astype(np.int32)
        self._weights = np.array(weights, np.float64)
        self._cases = np.array(dataset.cases, np.float64)
        self._n_classes = n_classes

    def count(self, cover: Array) -> tuple[Array, float]:
        """The weight of each class, and the number of cases."""
        class_weights = np.zeros(self._n_classes)
        n_cases = weigh_classes(cover, self._labels, self._weights, self._cases, class_weights)
        return class_weights, n_cases


def cover_of(is_covered: Array) -> Array:
    packed = np.packbits(is_covered, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<i8")


def condition_covers(tree: Tree, X: Array) -> Array:
    """By node, the cover of the one condition that leads into it from its parent. The root's is all rows."""
    every_row = cover_of(np.ones(len(X), bool))
    covers = np.tile(every_row, (len(tree), 1))
    tested_columns = tree.nodes["column"][tree.parents[1:]]
    for column in np.unique(tested_columns):
        values = np.ascontiguousarray(X[:, column])
        for node in (1 + np.flatnonzero(tested_columns == column)).tolist():
            covers[node] = cover_of(_meets_condition(tree, node, values))
    return covers


def _meets_condition(tree: Tree, node: int, values: Array) -> Array:
    """`values` are those of the column that the node's parent tests. A missing value meets no condition."""
    parent = tree.nodes[tree.parents[node]]
    branch = node - parent["first_child"]
    if parent["kind"] == THRESHOLD:
        if branch == 0:
            return np.asarray(values <= parent["threshold"])
        return np.asarray(values > parent["threshold"])
    table = tree.table(parent)
    meets = np.isin(values, table["level"][table["branch"] == branch])
    if parent["other"] == branch:
        meets |= ~np.isin(values, table["level"]) & ~np.isnan(values)
    return meets


def as_chain(rule: CandidateRule, tree: Tree, covers: Array, counter: ClassCounter) -> Tree:
    """A rule as a tree: each condition has a leaf that abstains, which also takes the missing values."""
    n_classes = tree.counts.shape[1]

    # The covers say which rows reach each node, so no row has to be sent down the chain to count it.
    def abstaining_leaf(cover: Array, parent_weight: float | None) -> NodeRecord:
        counts, n_cases = counter.count(cover)
        weight = counts.sum()
        share = 1.0 if parent_weight is None else weight / parent_weight
        return NodeRecord([0.0] * n_classes, counts.tolist(), n_cases, weight, share=share)

    cover = covers[0]
    records = [abstaining_leaf(cover, None)]
    last = 0  # the node of the rows that meet all conditions so far
    for condition in rule.conditions:
        test, branch = _test_of(tree, condition)
        meeting = len(records)
        failing = meeting + 1
        records.append(abstaining_leaf(cover & covers[condition], records[last].weight))
        records.append(abstaining_leaf(cover & ~covers[condition], records[last].weight))
        children = [meeting, failing] if branch == 0 else [failing, meeting]
        records[last] = records[last]._replace(split=Split(test, children, fallback=1 - branch))
        cover = cover & covers[condition]
        last = meeting

    votes = [0.0] * n_classes
    votes[rule.label] = rule.vote / FULL_VOTE
    records[last] = records[last]._replace(values=votes)
    return build_tree(records)


def _test_of(tree: Tree, node: int) -> tuple[SplitTest, int]:
    """A two-way test for the condition that leads into a node, and the branch of the rows that meet it."""
    parent = tree.nodes[tree.parents[node]]
    column = int(parent["column"])
    branch = node - int(parent["first_child"])
    if parent["kind"] == THRESHOLD:
        return threshold_test(column, float(parent["threshold"])), branch
    table = tree.table(parent).tolist()
    if parent["other"] == branch:
        failing_levels = [(level, 1) for level, own_branch in table if own_branch != branch]
        return level_test(column, failing_levels, other=0), 0
    meeting_levels = [(level, 0) for level, own_branch in table if own_branch == branch]
    return level_test(column, meeting_levels), 0
