"""The candidate splits of a tree's nodes, with their figures. They are found by searching each node again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.sparse import as_dense
from glasstree.explain.split_figures import split_figures
from glasstree.explain.split_text import split_text, threshold_text
from glasstree.explain.two_way_splits import TwoWaySplits, two_way_split
from glasstree.grow.examining import ColumnSplit, ExaminedNode, Examiner
from glasstree.grow.high_cardinality.orderings import category_table, find_orderings, with_orderings
from glasstree.grow.linear.space import linear_sums
from glasstree.grow.params import GrowthParams, Ordering
from glasstree.tree.conditions import tested_column
from glasstree.tree.layout import LEVELS, LINEAR, NO_ANSWER, THRESHOLD
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

# One row of the table that `candidates_frame` makes, by column name. A column that cannot be split has no figures.
CandidateRecord = dict[str, Any]


@dataclass(frozen=True)
class NodeCandidates:
    """The candidate splits of one node."""

    node: int
    status: int  # whether the grower split the node, or else why not, as a code from `kernels/layout.py`
    best_splits: list[CandidateRecord]  # the best split of each column, and then the node's linear test if it has one
    all_splits: list[CandidateRecord]  # every split of each column, if that was asked for
    shared: dict[int, float]  # by row of the dataset, the fraction in this node of each row that is not here whole


def node_candidates(
    tree: Tree, dataset: Dataset, rows: Array, params: GrowthParams, nodes: Array, every_split: bool = False
) -> Iterator[NodeCandidates]:
    """The candidates of these `nodes`, in a tree that was grown on these `rows` of the dataset."""
    X = as_dense(dataset.X, "candidates and steps")
    dataset = replace(dataset, X=X, y=params.task.targets_for_growing(dataset.y))
    params = params.for_growing()
    if params.bins is not None:
        dataset = params.bins.rounded(dataset)
    describer = _Describer(tree, dataset, rows, params)
    rows_by_node = tree.nodes["rows"]
    all_rows = float(rows_by_node[nodes].sum()) or 1.0
    rows_done = 0.0
    for examined in _examine(tree, dataset, rows, params, nodes):
        yield describer.describe(examined, every_split)
        rows_done += rows_by_node[examined.node]
        progress.report("Examining the splits", rows_done / all_rows)


def candidates_frame(records: list[CandidateRecord], params: GrowthParams) -> pd.DataFrame:
    names = ["column", "split", *split_figures(params).names(), "score", "known", "chosen", "tied"]
    return pd.DataFrame(records, columns=names).set_index("column")


def _examine(tree: Tree, dataset: Dataset, rows: Array, params: GrowthParams, nodes: Array) -> Iterator[ExaminedNode]:
    """Search the nodes again.

    The grower searches each ordering of a high-cardinality column as an extra column. Here the best of those splits
    and the column's own becomes the column's candidate.
    """
    orderings = find_orderings(dataset, rows, params, Workers())
    if orderings:
        dataset, params = with_orderings(dataset, params, orderings)
    for examined in Examiner(dataset, rows, params).examine(tree, nodes):
        best_splits = examined.splits
        for position, ordering in params.orderings.items():
            of_ordering = best_splits.pop(position, None)
            if of_ordering is None:
                continue
            best = best_splits.get(ordering.column)
            if best is None or np.isnan(best.score) or of_ordering.score > best.score:
                best_splits[ordering.column] = _as_category_split(of_ordering, ordering)
        yield examined


def _as_category_split(split: ColumnSplit, ordering: Ordering) -> ColumnSplit:
    """A threshold on an ordering of categories, as the same split of the column that holds them."""
    table, other = category_table(ordering, float(split.test["threshold"]))
    test = split.test.copy()
    test["kind"] = LEVELS
    test["column"] = ordering.column
    test["other"] = other
    test["table_start"] = 0
    test["table_stop"] = len(table)
    return replace(split, test=test, table=table)


class _Describer:
    """Turns what the search found in a node into records."""

    def __init__(self, tree: Tree, dataset: Dataset, rows: Array, params: GrowthParams) -> None:
        self._tree = tree
        self._dataset = dataset
        self._params = params
        self._figures = split_figures(params)
        self._two_way_splits = TwoWaySplits(dataset, rows, params)

    def describe(self, examined: ExaminedNode, every_split: bool) -> NodeCandidates:
        best_records = self._best_of_each_column(examined)
        all_records = []
        if every_split:
            for position in sorted(examined.splits):
                all_records += self._all_of_column(examined, position, best_records[position])

        if self._tree.nodes["kind"][examined.node] == LINEAR:
            # The linear test won, so a tie among the single columns decided nothing.
            best_records = [record | {"tied": False} for record in best_records]
            best_records += self._of_linear_test(examined)
            if every_split:
                all_records.append(best_records[-1])

        is_shared = examined.fractions < 1
        shared_rows = examined.rows[is_shared].tolist()
        fraction_by_row = dict(zip(shared_rows, examined.fractions[is_shared].tolist(), strict=True))
        return NodeCandidates(examined.node, examined.status, best_records, all_records, fraction_by_row)

    def _best_of_each_column(self, examined: ExaminedNode) -> list[CandidateRecord]:
        test = self._tree.nodes[examined.node]
        chosen_position = int(test["column"]) if test["kind"] in (THRESHOLD, LEVELS) else None
        has_tie = sum(split.is_best for split in examined.splits.values()) > 1
        y = self._dataset.y[examined.rows]
        records = []
        for position, column in enumerate(self._params.schema.columns):
            values = self._dataset.X[examined.rows, position]
            record: CandidateRecord = {
                "column": column.name,
                "split": None,
                "known": _known_share(values, examined.weights),
                "chosen": position == chosen_position,
                "tied": False,
            }
            split = examined.splits.get(position)
            if split is not None:
                record["split"] = split_text(split, column, values)
                record["tied"] = split.is_best and has_tie
                record |= self._figures.of(split, y, examined.weights)
            records.append(record)
        return records

    def _all_of_column(self, examined: ExaminedNode, position: int, best: CandidateRecord) -> list[CandidateRecord]:
        """`best` is the record of the column's best split. It stands alone if the others cannot be listed."""
        listed = self._two_way_splits.list_all(examined, position)
        if listed is None:
            return [best]
        best_branches = examined.splits[position].branches
        scored, y = self._two_way_splits.score(listed, examined)
        records = []
        for number, split in scored.splits.items():
            is_best = _is_same_partition(split.branches, best_branches)
            record = best | self._figures.of(split, y, scored.weights)
            record["split"] = listed[number].text
            record["chosen"] = best["chosen"] and is_best
            record["tied"] = best["tied"] and is_best
            records.append(record)
        return records

    def _of_linear_test(self, examined: ExaminedNode) -> list[CandidateRecord]:
        """The record of the node's own test, or none if these rows give it no score."""
        if len(examined.rows) == 0:
            return []
        test = self._tree.nodes[examined.node]
        combination = tested_column(self._tree, self._params.schema, test)
        sums = linear_sums(self._tree.terms_of(test), self._dataset.X, examined.rows)
        is_missing = np.isnan(sums)
        missing_branch = NO_ANSWER
        if self._params.missing == "learned" and is_missing.any():
            missing_branch = int(test["fallback"])
        text = threshold_text(combination, float(test["threshold"]), missing_branch)
        linear_split = two_way_split(text, sums > test["threshold"], is_missing, missing_branch)

        scored, y = self._two_way_splits.score([linear_split], examined)
        record: CandidateRecord = {
            "column": combination.name,
            "split": text,
            "known": _known_share(sums, examined.weights),
            "chosen": True,
            "tied": False,
        }
        return [record | self._figures.of(split, y, scored.weights) for split in scored.splits.values()]


def _known_share(values: Array, weights: Array) -> float:
    """The share of the weight whose value is not missing."""
    known_weight = weights[~np.isnan(values)].sum()
    return float(known_weight / (weights.sum() or 1.0))


def _is_same_partition(branches: Array, other_branches: Array) -> bool:
    """Whether two two-way splits divide the rows alike, perhaps with left and right swapped."""
    swapped = np.where(other_branches < 0, other_branches, 1 - other_branches)
    return np.array_equal(branches, other_branches) or np.array_equal(branches, swapped)
