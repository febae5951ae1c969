"""Converting between a user's table and X, the float64 matrix that trees work on.

Training learns a schema from its table. Later tables are encoded by that schema, and X can be decoded by it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.disguised import warn_if_disguised
from glasstree.data.frames import EXACT_INTEGERS, Frame, SparseFrame, Values
from glasstree.data.precision import FULL_WIDTH, as_printed, table_as_printed, width_of
from glasstree.data.schema import Column, Kind, Level, Schema, column_position, sorted_levels
from glasstree.data.sparse import SparseTable, Table, check_can_be_dense
from glasstree.data.sparse_flags import encode_flags, is_sparse_flags, learn_flags, takes_flags
from glasstree.data.spellings import codes_of, float32_levels_as_printed
from glasstree.data.values import (
    MICROSECONDS_A_DAY,
    decode_value,
    distinct_levels,
    encode_values,
    has_zone,
    kind_of,
    recode,
)
from glasstree.errors import DataWarning, InputError, UnseenCategoryWarning, listed, near_match, warn
from glasstree.language import join_sentences, tr, tr_noop, tr_plural

_MAX_UNSEEN_LISTED = 5
_MAX_SHARED_COLUMNS = 4096
_ODD_NUMBERS = tr_noop("values that float64 cannot hold")

# Learning a schema.


def learn_features(
    frame: Frame, categorical: Any, kept: Array | None, sort_categories: bool = True
) -> tuple[Schema, Table]:
    """The schema and X of a training table. Only the `kept` rows are used, or all if that is None.

    Categories without a declared order are sorted, or else stay in the order in which they first appear.
    """
    n_rows, n_columns = frame.shape
    if n_columns == 0:
        message = tr(
            "X has 0 feature(s) (shape={shape}) while a minimum of 1 is required. Add a column.", shape=frame.shape
        )
        raise InputError(message)
    is_named = frame.names is not None
    names = frame.names or [f"x{position}" for position in range(n_columns)]
    forced_positions = forced_categories(categorical, names)

    if not forced_positions and frame.numbers is not None:
        X = frame.numbers if kept is None else frame.numbers[kept]
        X = table_as_printed(X, frame.narrow_widths(range(n_columns)))
        return Schema(_number_columns(names, X), named=is_named), X
    if is_sparse_flags(frame):
        return learn_flags(frame, names, kept)
    if isinstance(frame, SparseFrame):
        check_can_be_dense(frame.shape, "categorical_features" if forced_positions else tr(_ODD_NUMBERS))

    n_kept = n_rows if kept is None else len(kept)
    X = np.empty((n_kept, n_columns), order="F")
    columns = []
    for position, name in enumerate(names):
        values = frame.column(position)
        if kept is not None:
            values = values[kept]
        is_forced = position in forced_positions
        column, encoded = learn_column(values, name, is_forced, sort_categories)
        if not is_forced and not isinstance(values.dtype, pd.CategoricalDtype):
            warn_if_disguised(column, is_named)
        X[:, position] = encoded
        columns.append(column)
    return Schema(tuple(columns), named=is_named), X


def _number_columns(names: list[str], X: Table) -> tuple[Column, ...]:
    has_missing: Any = [False] * len(names)
    if isinstance(X, SparseTable):
        has_missing = (X.missing_cases(np.ones(len(X))) > 0).tolist()
    elif np.isnan(X.min()):  # the minimum is NaN if any value is, and is quicker to find
        has_missing = np.isnan(X).any(axis=0).tolist()
    make_column = _number_column if len(names) <= _MAX_SHARED_COLUMNS else _number_column.__wrapped__
    return tuple(map(make_column, names, has_missing))


@lru_cache(maxsize=_MAX_SHARED_COLUMNS)
def _number_column(name: str, has_missing: bool) -> Column:
    """Repeated fits of a small table share their columns, which saves the time to make them."""
    return Column(name, Kind.NUMBER, has_missing=has_missing)


def forced_categories(categorical: Any, names: list[str]) -> set[int]:
    """The positions of the columns that `categorical_features` gives by name, by number or as a boolean mask."""
    if categorical is None or (isinstance(categorical, str) and categorical in ("auto", "from_dtype")):
        return set()
    is_one_column = isinstance(categorical, str) or not isinstance(categorical, Iterable)
    entries = [categorical] if is_one_column else list(categorical)
    is_mask = bool(entries) and all(isinstance(entry, bool | np.bool_) for entry in entries)
    if not is_mask:
        return {column_position(names, entry, "categorical_features") for entry in entries}
    if len(entries) != len(names):
        message = tr_plural(
            "categorical_features has {n_flags} flags for {n:,} column.",
            "categorical_features has {n_flags} flags for {n:,} columns.",
            len(names),
            n_flags=len(entries),
        )
        raise InputError(message)
    return set(np.flatnonzero(entries).tolist())


def learn_column(values: Values, name: str, force_category: bool, sort_categories: bool = True) -> tuple[Column, Array]:
    """Describe one training column, and encode its values."""
    kind = Kind.CATEGORY if force_category else kind_of(values, name)
    if kind.has_levels:
        return _learn_categorical_column(values, name, kind, sort_categories)
    return _learn_continuous_column(values, name, kind)


def _learn_categorical_column(values: Values, name: str, kind: Kind, sort_categories: bool) -> tuple[Column, Array]:
    positions, distinct = distinct_levels(values, name)
    if width_of(values) == 32:
        distinct = float32_levels_as_printed(distinct)
    has_declared_order = isinstance(values.dtype, pd.CategoricalDtype)
    keeps_order = has_declared_order or not sort_categories
    levels = tuple(dict.fromkeys(distinct)) if keeps_order else sorted_levels(set(distinct))
    column = Column(name, kind, levels, has_missing=bool(positions.min() < 0))
    return column, recode(positions, distinct, column.codes)


def _learn_continuous_column(values: Values, name: str, kind: Kind) -> tuple[Column, Array]:
    encoded = encode_values(values, name, kind)
    _warn_if_precision_is_lost(values, encoded, name, kind)
    encoded = as_printed(encoded, width_of(values))
    utc = kind is Kind.DATETIME and bool(has_zone(values, name))
    if kind is Kind.DATETIME and not utc and _are_all_midnight(encoded):  # pandas holds dates as midnights
        kind = Kind.DATE
        encoded = encoded // MICROSECONDS_A_DAY
    has_missing = bool(np.isnan(encoded.min()))
    return Column(name, kind, has_missing=has_missing, utc=utc), encoded


def _are_all_midnight(microseconds: Array) -> bool:
    times_of_day = np.nan_to_num(microseconds % MICROSECONDS_A_DAY)
    return not times_of_day.any()


def _warn_if_precision_is_lost(values: Values, encoded: Array, name: str, kind: Kind) -> None:
    if values.dtype.kind == "f":
        return
    if values.dtype.kind in "iu" and not (np.abs(encoded) >= EXACT_INTEGERS).any():
        return
    is_known = ~np.isnan(encoded)
    if len(pd.unique(encoded[is_known])) < len(pd.unique(values[is_known])):
        message = tr(
            "Some values of the column {name!r} are too close to tell apart, since a tree works with {precision}. "
            "Subtract a common offset and pass plain numbers, or make the column categorical.",
            name=name,
            precision=tr("about 16 digits") if kind is Kind.NUMBER else tr("whole microseconds"),
        )
        warn(message, DataWarning)


def with_widths(schema: Schema, frame: Frame) -> Schema:
    """The schema, with the width of each of this table's columns of narrow floats recorded."""
    positions = column_positions(frame, schema, owner="")
    if schema.all_numbers and frame.shape[1] == len(positions) and frame.numbers is not None:
        widths = frame.narrow_widths(positions)
    else:
        numeric = [index for index, column in enumerate(schema.columns) if column.kind is Kind.NUMBER]
        widths = {index: width_of(frame.column(positions[index])) for index in numeric}
    columns = list(schema.columns)
    for position, width in widths.items():
        if width != FULL_WIDTH:
            columns[position] = replace(columns[position], width=width)
    return replace(schema, columns=tuple(columns))


# Encoding by a schema.


def encode_features(frame: Frame, schema: Schema, unseen: str, owner: str) -> Table:
    """X for a later table, encoded exactly as in training, with its columns in the schema's order.

    `unseen` says what a new category causes: "warn", "raise" or "ignore". `owner` names the estimator in messages.
    """
    X, widths = widen_features(frame, schema, unseen, owner)
    return table_as_printed(X, widths)


def widen_features(frame: Frame, schema: Schema, unseen: str, owner: str) -> tuple[Table, dict[int, int]]:
    """Like `encode_features`, but narrow floats are only widened, which is enough for prediction.

    It also returns the widths of the narrow columns, keyed by their position in X.
    """
    positions = column_positions(frame, schema, owner)
    if schema.all_numbers and frame.shape[1] == len(positions) and frame.numbers is not None:
        is_in_order = positions == sorted(positions)
        X = frame.numbers if is_in_order else frame.numbers[:, positions]
        return X, frame.narrow_widths(positions)
    if is_sparse_flags(frame) and takes_flags(schema):
        return _encode_sparse_flags(frame, schema, unseen), {}
    if isinstance(frame, SparseFrame):
        needed_by = tr(_ODD_NUMBERS) if schema.all_numbers else tr("a model with categorical columns")
        check_can_be_dense(frame.shape, needed_by)

    X = np.empty((frame.shape[0], len(positions)), order="F")
    widths = {}
    unseen_messages = []
    for index, (position, column) in enumerate(zip(positions, schema.columns, strict=True)):
        values = frame.column(position)
        if column.kind.has_levels:
            level_positions, distinct = distinct_levels(_as_levels_were_read(values, column), column.name)
            codes = codes_of(column, distinct)
            X[:, index] = recode(level_positions, distinct, codes)
            if unseen != "ignore":
                unseen_messages += _describe_unseen(column, level_positions, distinct, codes)
            continue
        X[:, index] = encode_values(values, column.name, column.kind)
        _check_zone(column, values)
        width = width_of(values) if column.kind is Kind.NUMBER else FULL_WIDTH
        if width != FULL_WIDTH:
            widths[index] = width

    _report_unseen(unseen_messages, unseen)
    return X, widths


def _as_levels_were_read(values: Values, column: Column) -> Values:
    """A model from 0.1 has integers for the categories that were times in nanoseconds."""
    is_numpy_time = isinstance(values, np.ndarray) and values.dtype.kind in "mM"
    if not is_numpy_time or not all(type(level) is int for level in column.levels):
        return values
    nanoseconds = values.astype(f"{values.dtype.kind}8[ns]").astype(np.int64)
    return np.where(np.isnat(values), None, nanoseconds.astype(object))


def _encode_sparse_flags(frame: Frame, schema: Schema, unseen: str) -> SparseTable:
    X = encode_flags(SparseTable(frame.source), schema)
    unseen_messages = []
    if unseen != "ignore":
        n_unseen_by_column = X.missing_cases(np.ones(len(X)))
        for position in np.flatnonzero(n_unseen_by_column).tolist():
            column = schema.columns[position]
            unseen_messages.append(_unseen_message(column, [not column.levels[0]], int(n_unseen_by_column[position])))
    _report_unseen(unseen_messages, unseen)
    return X


def _report_unseen(messages: list[str], unseen: str) -> None:
    if not messages:
        return
    if unseen == "raise":
        advice = tr('Correct them, or set unseen="warn" to treat them as missing.')
        raise InputError(join_sentences([*messages, advice]))
    outcome = tr("They are treated as missing.")
    warn(join_sentences([*messages, outcome]), UnseenCategoryWarning)


def column_positions(frame: Frame, schema: Schema, owner: str) -> list[int]:
    """For each column of the schema, its position in the table."""
    if frame.names is None or not schema.named:
        if frame.shape[1] != len(schema.columns):
            message = tr(
                "X has {n_given} features, but {estimator} is expecting {n_expected} features as input. Columns "
                "without names are matched by position.",
                n_given=frame.shape[1],
                estimator=owner,
                n_expected=len(schema.columns),
            )
            raise InputError(message)
        return list(range(frame.shape[1]))
    position_by_name = {name: position for position, name in enumerate(frame.names)}
    absent = [name for name in schema.names if name not in position_by_name]
    if absent:
        raise schema.lacking(absent, frame.names)
    return [position_by_name[name] for name in schema.names]


def _check_zone(column: Column, values: Values) -> None:
    if column.kind not in (Kind.DATE, Kind.DATETIME):
        return
    is_zoned = has_zone(values, column.name)
    if is_zoned is None or is_zoned == column.utc:
        return
    if column.utc:
        message = tr(
            "The column {name!r} had a time zone in training, unlike now. Use .dt.tz_localize(zone).", name=column.name
        )
    else:
        message = tr(
            "The column {name!r} had no time zone in training, unlike now. Use .dt.tz_localize(None).", name=column.name
        )
    raise InputError(message)


def _describe_unseen(column: Column, positions: Array, distinct: list[Level], codes: dict[Level, int]) -> list[str]:
    """A message about the column's new categories, most frequent first. The list is empty if there are none."""
    unseen = [position for position, level in enumerate(distinct) if level not in codes]
    if not unseen:
        return []
    row_counts = np.bincount(positions[positions >= 0], minlength=len(distinct))
    # A categorical may declare categories that no row has.
    unseen = [position for position in unseen if row_counts[position]]
    if not unseen:
        return []
    unseen.sort(key=lambda position: -row_counts[position])
    levels = [distinct[position] for position in unseen]
    return [_unseen_message(column, levels, int(row_counts[unseen].sum()))]


def _unseen_message(column: Column, levels: list[Level], n_rows: int) -> str:
    message = tr_plural(
        "The column {name!r} has {n:,} row with a category not met in training: {categories}.",
        "The column {name!r} has {n:,} rows with a category not met in training: {categories}.",
        n_rows,
        name=column.name,
        categories=listed(levels, most=_MAX_UNSEEN_LISTED),
    )
    return message + near_match(levels[0], column.levels)


# Decoding by a schema.


def original_values(frame: Frame, schema: Schema, X: Array) -> Callable[[int, int], Any]:
    """A function that takes a row and a column of X, and returns the value in its original type, or None if missing.

    An unseen category is missing in X, so it is looked up in the table.
    """
    positions = column_positions(frame, schema, owner="")

    @cache
    def levels_in_table(index: int) -> tuple[Array, list[Level]]:
        return distinct_levels(frame.column(positions[index]), schema.names[index])

    @cache
    def width_in_table(index: int) -> int:
        return width_of(frame.column(positions[index]))

    def original_value(row: int, index: int) -> Any:
        column = schema.columns[index]
        encoded = X[row, index]
        if not np.isnan(encoded):
            if column.kind is Kind.NUMBER:
                printed = as_printed(np.array([encoded]), width_in_table(index))
                return float(printed[0])
            return decode_value(column, float(encoded))
        if not column.kind.has_levels:
            return None
        level_positions, distinct = levels_in_table(index)
        level_position = level_positions[row]
        return None if level_position < 0 else distinct[level_position]

    return original_value


def as_table(schema: Schema, X: Array) -> Any:
    """Decode X into the kind of table that the schema was learned from: a DataFrame, or an array if it had no names."""
    if schema.all_numbers and not schema.named:
        return X
    columns = {}
    for column, encoded in zip(schema.columns, X.T, strict=True):
        columns[column.name] = _decode_column(column, encoded)
    table = pd.DataFrame(columns)
    return table if schema.named else table.to_numpy()


def _decode_column(column: Column, encoded: Array) -> Any:
    if column.kind is Kind.NUMBER:
        return encoded
    if column.kind.has_levels:
        codes = np.nan_to_num(encoded, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, pd.Index(column.levels), ordered=column.kind is Kind.ORDERED)
    values = pd.Series(encoded).map(partial(decode_value, column), na_action="ignore")
    return pd.to_datetime(values) if column.kind is Kind.DATE else values
