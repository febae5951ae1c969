"""The features that the new trees test, and the transformer that makes them from the user's table."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from glasstree.arrays import Array, grouped
from glasstree.bridges import float32
from glasstree.bridges.writing.categories import Group, group_of, group_step
from glasstree.bridges.writing.functions import calling
from glasstree.bridges.writing.numbers import crowded_columns, needs_ranks, ranking_step, would_cross
from glasstree.data.precision import Ties
from glasstree.data.schema import Kind, Schema
from glasstree.data.sparse import Table
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tree.tree import Tree

MAX_GROUPS = 5_000  # of several categories. Each is one more pass over its column, and one more column of numbers


class Tests(NamedTuple):
    """A tree's splits in scikit-learn's terms. The arrays are by node."""

    feature: Array
    threshold: Array
    left_branch: Array  # the branch that becomes the left child


def table_labels(schema: Schema) -> list[Any]:
    """The labels of a DataFrame's columns. scikit-learn takes numbers for no names."""
    return schema.names if _has_names(schema) else list(range(len(schema.columns)))


def _has_names(schema: Schema) -> bool:
    """We also have names for a DataFrame whose columns are only numbered, with or without a first one."""
    numbers = [str(position) for position in range(len(schema.columns) + 1)]
    return schema.named and schema.names not in (numbers[:-1], numbers[1:])


class Encoding:
    """The trees must be binary. The `rows`, if there are any, are encoded rows that have to keep their ways."""

    def __init__(self, trees: list[Tree], schema: Schema, rows: Table | None, ties: Mapping[int, Ties]) -> None:
        self._schema = schema
        self._has_levels = np.array([column.kind.has_levels for column in schema.columns])
        self._groups = {id(tree): self._groups_by_node(tree) for tree in trees}
        self._cuts = self._cuts_of_ranked_columns(trees, rows)
        self._feature_of_column = np.zeros(len(schema.columns), np.intp)
        self._feature_of_group: dict[tuple[int, Group], int] = {}
        self.n_features = 0
        self.transformer = None
        if schema.all_numbers and not self._cuts:
            self.n_features = len(schema.columns)
            self._feature_of_column = np.arange(self.n_features)
            self.feature_names = schema.names if _has_names(schema) else None
        else:
            self.transformer = self._fitted_transformer(ties)
            self.feature_names = self.transformer.get_feature_names_out().tolist()

    def tests_of(self, tree: Tree) -> Tests:
        columns = tree.nodes["column"]
        cuts = tree.nodes["threshold"]
        thresholds = float32.rounded(cuts).clip(max=float32.LARGEST)  # dtreeviz cannot draw an infinite one
        tests = Tests(self._feature_of_column[columns], thresholds, np.zeros(len(tree), np.intp))
        for column, all_cuts in self._cuts.items():
            is_own = (columns == column) & (cuts < np.inf)
            tests.threshold[is_own] = np.searchsorted(all_cuts, cuts[is_own]) + 0.5
        for node, (column, group) in self._groups[id(tree)].items():
            # If no level leaves the fallback, the feature is the first level's, and no value is above the threshold.
            tests.feature[node] = self._feature_of_group[column, group or (0,)]
            tests.threshold[node] = 0.5 if group else 1.5
            tests.left_branch[node] = tree.nodes["fallback"][node]
        return tests

    def _groups_by_node(self, tree: Tree) -> dict[int, tuple[int, Group]]:
        groups = {}
        for node in np.flatnonzero(~tree.is_leaf & self._has_levels[tree.nodes["column"]]).tolist():
            column = int(tree.nodes["column"][node])
            groups[node] = column, group_of(tree, node, len(self._schema.columns[column].levels))
        return groups

    def _cuts_of_ranked_columns(self, trees: list[Tree], rows: Table | None) -> dict[int, Array]:
        """By column that float32 would not serve, its sorted finite thresholds."""
        columns = np.concatenate([tree.nodes["column"][~tree.is_leaf] for tree in trees])
        all_thresholds = np.concatenate([tree.nodes["threshold"][~tree.is_leaf] for tree in trees])
        crowded = {column for tree in trees for column in crowded_columns(tree)}
        ranked = {}
        for position, own in grouped(np.flatnonzero(~self._has_levels[columns]), columns):
            thresholds = all_thresholds[own]
            cuts = np.unique(thresholds[thresholds < np.inf])
            is_time = self._schema.columns[position].kind is not Kind.NUMBER
            has_crossing_rows = rows is not None and would_cross(rows[:, position], cuts)
            if is_time or has_crossing_rows or position in crowded or needs_ranks(cuts):
                ranked[position] = cuts
        return ranked

    def _fitted_transformer(self, ties: Mapping[int, Ties]) -> Any:
        """It passes on every column of numbers. Of the others, it reads only those that some tree tests."""
        schema = self._schema
        groups_by_column = self._groups_by_column()
        steps = []
        for position, column in enumerate(schema.columns):
            self._feature_of_column[position] = self.n_features
            if position in groups_by_column:
                steps.append((group_step(column, groups_by_column[position]), position))
                for group in groups_by_column[position]:
                    self._feature_of_group[position, group] = self.n_features
                    self.n_features += 1
            elif position in self._cuts:
                steps.append((ranking_step(column, self._cuts[position], ties.get(position)), position))
                self.n_features += 1
            elif column.kind is Kind.NUMBER:
                steps.append(("passthrough", position))
                self.n_features += 1
        if not steps:  # even a single leaf needs some feature
            steps.append((calling(pd.isna), 0))
            self.n_features = 1

        names = schema.names if _has_names(schema) else [f"x{position}" for position in range(len(schema.columns))]
        named_steps = [(f"step{position}", step, [names[position]]) for step, position in steps]
        transformer = ColumnTransformer(named_steps, verbose_feature_names_out=False)
        if not _has_names(schema):  # a step without a function calls an array's columns x0, x1 and so on
            transformer = make_pipeline(calling(None), transformer)
        sample = pd.DataFrame(np.nan, [0], table_labels(schema))  # the steps learn nothing from it
        return transformer.set_output(transform="pandas").fit(sample)

    def _groups_by_column(self) -> dict[int, list[Group]]:
        keys = {(column, group or (0,)) for by_node in self._groups.values() for column, group in by_node.values()}
        n_larger = sum(len(group) > 1 for _, group in keys)
        if n_larger > MAX_GROUPS:
            message = tr(
                "The model splits by {n:,} different groups of categories, and scikit-learn needs a column for each. "
                'The limit is {limit:,}. Fit it with categorical_split="one_vs_rest", or make it smaller.',
                n=n_larger,
                limit=MAX_GROUPS,
            )
            raise InputError(message)
        by_column = defaultdict(list)
        for column, group in sorted(keys, key=lambda key: (len(key[1]), key)):
            by_column[column].append(group)
        return by_column
