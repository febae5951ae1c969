"""Listing every two-way split of a column in a node, and scoring any such split as the grower would."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, take_if_given
from glasstree.data.schema import Column, Kind, Schema
from glasstree.errors import InputError
from glasstree.explain.candidate_tests import (
    CandidateTest,
    category_candidate,
    missingness_candidate,
    threshold_candidate,
)
from glasstree.grow.examining import ExaminedNode, Examiner
from glasstree.grow.params import GrowthParams
from glasstree.grow.thresholds import Thresholds
from glasstree.kernels.subsets import MAX_EXHAUSTIVE
from glasstree.language import tr
from glasstree.tree.layout import NO_ANSWER, NODE, THRESHOLD

_MAX_CELLS = 20_000_000  # distinct values × rows, of one column in one node


class TwoWaySplit(NamedTuple):
    test: CandidateTest
    branches: Array  # for each of the node's rows: 0, 1, or NO_ANSWER if the split leaves it out


def two_way_split(test: CandidateTest, goes_right: Array, is_missing: Array) -> TwoWaySplit:
    return TwoWaySplit(test, np.where(is_missing, test.missing_branch, goes_right))


class TwoWaySplits:
    """`rows` are those of the dataset that the tree was grown on."""

    def __init__(self, dataset: Dataset, rows: Array, params: GrowthParams) -> None:
        self._dataset = dataset
        self._rows = rows
        self._params = params

    def list_all(self, examined: ExaminedNode, position: int, most: float = math.inf) -> list[TwoWaySplit] | None:
        """Every split of the column at this position.

        It is None if the grower does not try them one by one, or if there are more than `most` ways to cut the values.
        """
        column = self._params.schema.columns[position]
        values = self._dataset.X[examined.rows, position]
        is_missing = np.isnan(values)
        distinct = np.unique(values[~is_missing])
        n_cuts = self._count_cuts(position, distinct)
        if n_cuts is None or n_cuts > most:
            return None
        if len(distinct) * len(values) > _MAX_CELLS:
            if math.isfinite(most):
                return None
            message = tr(
                "{column!r} has too many splits to list in node {node}. Leave out every_split.",
                column=column.name,
                node=examined.node,
            )
            raise InputError(message)

        splits = []
        missing_branches = [NO_ANSWER]
        if self._params.missing == "learned" and is_missing.any():
            splits.append(TwoWaySplit(missingness_candidate(column), is_missing.astype(int)))
            missing_branches = [1, 0]
        for missing_branch in missing_branches:
            if column.kind is Kind.CATEGORY:
                for left, right in self._category_subsets(distinct):
                    test = category_candidate(column, {0: left, 1: right}, missing_branch)
                    splits.append(two_way_split(test, ~np.isin(values, left), is_missing))
            else:
                for threshold in self._thresholds(position, distinct):
                    test = threshold_candidate(column, threshold, missing_branch)
                    splits.append(two_way_split(test, values > threshold, is_missing))
        return splits

    def score(self, splits: list[TwoWaySplit], examined: ExaminedNode) -> tuple[ExaminedNode, Array]:
        """The node examined again, with these splits in the place of its columns, and the targets of its rows.

        Each split becomes a column of 0 and 1, which can be split in only one way. So the grower's own kernels give
        its score.
        """
        dataset = self._dataset
        params = self._params
        columns = tuple(Column(str(number)) for number in range(len(splits)))
        # The node becomes a whole dataset, so a limit that is a share of the whole has to be scaled up.
        min_weight_in_leaf = params.min_share_in_leaf * dataset.weights[self._rows].sum()
        min_share_in_leaf = min_weight_in_leaf / dataset.weights[examined.rows].sum()
        node_params = replace(
            params,
            schema=Schema(columns, named=False),
            task=replace(params.task, costs=None),  # the node's weights already include the cost weights
            min_share_in_leaf=min_share_in_leaf,
            bins=None,
            above_average=False,
            release8=False,
            min_cases=0.0,
            monotonic_cst=(),
            high_cardinality=(),
            charge_choice=False,
        )
        branches = np.column_stack([split.branches for split in splits])
        node_dataset = Dataset(
            X=np.where(branches == NO_ANSWER, np.nan, branches),
            y=dataset.y[examined.rows],
            weights=examined.weights / examined.fractions,
            counts=take_if_given(dataset.counts, examined.rows),
        )
        examiner = Examiner(node_dataset, np.arange(len(node_dataset)), node_params)
        scored = examiner.examine_rows(np.arange(len(node_dataset)), examined.fractions)
        return scored, node_dataset.y[scored.rows]

    def _count_cuts(self, position: int, distinct: Array) -> int | None:
        """The ways to divide these values in two, or None if the grower does not try them one by one."""
        params = self._params
        if position in params.high_cardinality:
            return None
        if params.schema.columns[position].kind is not Kind.CATEGORY:
            return len(distinct) - 1
        if params.level_split == "subsets" and len(distinct) <= MAX_EXHAUSTIVE:
            return int(2 ** (len(distinct) - 1)) - 1
        return len(distinct) if params.level_split == "one_vs_rest" else None

    def _thresholds(self, position: int, distinct: Array) -> list[float]:
        """One between each value and the next, placed where the grower would place it."""
        tests = np.zeros(len(distinct) - 1, NODE)
        tests["kind"] = THRESHOLD
        tests["column"] = position
        tests["threshold"] = distinct[:-1]
        Thresholds(self._params, self._dataset.X, self._rows).place(tests, distinct[1:])
        return list(tests["threshold"].tolist())

    def _category_subsets(self, distinct: Array) -> Iterator[tuple[list[int], list[int]]]:
        """The codes on the left and on the right, with the smaller side on the left.

        For a, b, c and d, the left sides are a, b, c, d, ab, ac and ad. The left side bc would only mirror ad.
        """
        codes = distinct.astype(int).tolist()
        max_size = len(codes) // 2
        if self._params.level_split == "one_vs_rest":
            max_size = min(max_size, 1)
        for size in range(1, max_size + 1):
            for left in combinations(codes, size):
                is_mirror_image = 2 * size == len(codes) and left[0] != codes[0]
                if not is_mirror_image:
                    yield list(left), [code for code in codes if code not in left]
