"""How often the columns of a table have no value that a model can use: a missing one, or a new category."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.features import column_positions
from glasstree.data.frames import Frame
from glasstree.data.schema import Column, Level, Schema
from glasstree.data.sparse import SparseTable, Table
from glasstree.data.values import distinct_levels


class AbsentValues(NamedTuple):
    """Those of one column, as shares of the table's cases."""

    missing_share: float
    new_category_share: float = 0.0
    new_categories: tuple[Level, ...] = ()  # the most frequent first


def missing_shares(schema: Schema, dataset: Dataset) -> tuple[float, ...]:
    """By column, the share of the training cases that lack it. Only the columns that lack some are read."""
    if isinstance(dataset.X, SparseTable):
        return tuple((dataset.X.missing_cases(dataset.cases) / dataset.n_cases).tolist())
    shares = []
    for position, column in enumerate(schema.columns):
        n_missing = 0.0
        if column.has_missing:
            is_missing = np.isnan(dataset.X[:, position])
            n_missing = float(np.count_nonzero(is_missing) if dataset.counts is None else dataset.counts @ is_missing)
        shares.append(n_missing / dataset.n_cases)
    return tuple(shares)


def with_missing_of(schema: Schema, dataset: Dataset) -> Schema:
    """The schema, in which each column that some of these rows lack `has_missing`."""
    X = dataset.X
    is_lacking: Any = X.missing_cases(dataset.cases) > 0 if isinstance(X, SparseTable) else np.isnan(X).any(axis=0)
    pairs = zip(schema.columns, is_lacking.tolist(), strict=True)
    columns = tuple(replace(column, has_missing=True) if lacks else column for column, lacks in pairs)
    return replace(schema, columns=columns)


def find_absent_values(frame: Frame, schema: Schema, X: Table, cases: Array) -> list[AbsentValues]:
    """By column of a later table. `X` is its encoding, in which a new category looks like a missing value."""
    n_cases = float(cases.sum())
    if isinstance(X, SparseTable):
        shares = (X.missing_cases(cases) / n_cases).tolist()
        return list(map(_absent_from_sparse_column, schema.columns, shares))
    found = []
    for index, position in enumerate(column_positions(frame, schema, owner="")):
        column = schema.columns[index]
        is_absent = np.isnan(X[:, index])
        absent_cases = cases[is_absent]
        if not column.kind.has_levels or not absent_cases.any():
            found.append(AbsentValues(float(absent_cases.sum()) / n_cases))
            continue
        places, levels = distinct_levels(frame.column(position)[is_absent], column.name)
        is_new = places >= 0
        cases_by_level = np.bincount(places[is_new], absent_cases[is_new], len(levels))
        by_frequency = np.argsort(-cases_by_level, kind="stable")
        new_categories = tuple(levels[place] for place in by_frequency if cases_by_level[place])
        n_missing = float(absent_cases[~is_new].sum())
        found.append(AbsentValues(n_missing / n_cases, float(cases_by_level.sum()) / n_cases, new_categories))
    return found


def _absent_from_sparse_column(column: Column, share: float) -> AbsentValues:
    """Its categories can only be booleans, which are never missing. One is new if training met only the other."""
    if column.kind.has_levels and share:
        return AbsentValues(0.0, share, (not column.levels[0],))
    return AbsentValues(share)
