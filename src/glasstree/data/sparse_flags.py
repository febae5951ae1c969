"""Encoding a sparse matrix of booleans. As in any table, such a column has the categories False and True."""

import numpy as np

from glasstree.arrays import Array
from glasstree.data.frames import Frame, SparseFrame
from glasstree.data.schema import Column, Kind, Schema
from glasstree.data.sparse import SparseTable


def is_sparse_flags(frame: Frame) -> bool:
    return isinstance(frame, SparseFrame) and frame.source.dtype == bool


def learn_flags(frame: Frame, names: list[str], kept: Array | None) -> tuple[Schema, SparseTable]:
    """The schema and X of the `kept` rows. A column has only the categories that occur in it."""
    flags = frame.source if kept is None else frame.source[kept]
    n_rows, n_columns = flags.shape
    n_true = np.bincount(flags.indices[flags.data], minlength=n_columns)
    levels_by_count = {0: (False,), n_rows: (True,)}
    levels = [levels_by_count.get(count, (False, True)) for count in n_true.tolist()]
    columns = tuple(Column(name, Kind.CATEGORY, own_levels) for name, own_levels in zip(names, levels, strict=True))
    schema = Schema(columns, named=False)
    return schema, encode_flags(SparseTable(flags), schema)


def takes_flags(schema: Schema) -> bool:
    """Whether `encode_flags` knows what to make of each column."""
    return schema.all_numbers or schema.flag_codes is not None


def encode_flags(flags: SparseTable, schema: Schema) -> SparseTable:
    """A column of numbers takes them as 0 and 1. A category that training did not meet is missing."""
    if schema.flag_codes is None:
        return flags.with_values(flags.values.astype(np.float64))
    codes_of_false, codes_of_true = schema.flag_codes
    codes = np.where(flags.values, codes_of_true[flags.columns], codes_of_false[flags.columns])
    return flags.with_values(codes, fill_values=codes_of_false)
