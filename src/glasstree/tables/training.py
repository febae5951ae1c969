"""Reading the rows that a model is fitted on: the features, the target, and the weights and other roles."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from glasstree.data.cardinality import is_identifier
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles
from glasstree.data.row_numbers import likeness_to_row_numbers
from glasstree.data.schema import Conventions, Kind
from glasstree.data.values import kind_of
from glasstree.errors import InputError, warn
from glasstree.language import join_sentences, tr, tr_plural
from glasstree.tables.column_roles import FLAG_BY_ROLE, ColumnRoles, required_kinds, resolve_names, with_declared_weight
from glasstree.tables.columns import ColumnParser, OpenedTable, check_not_nested
from glasstree.tables.durations import as_statuses, check_gaps_are_not_a_status, check_not_dates, check_times
from glasstree.tables.frames import to_frame
from glasstree.tables.labels import as_classes, labelled_rows
from glasstree.tables.orders import as_ordered, notes_on_unused, spelled_as_in_file
from glasstree.tables.raw import RawTable

_MAX_LIKELY_CLASSES = 10  # A target with no more distinct whole numbers than this may well hold classes.


@dataclass(frozen=True)
class TrainingRows:
    """The index of X, y and the rest gives each row's position among the file's rows of data."""

    X: pd.DataFrame
    y: Any  # a Series, or for survival times a DataFrame of the times and the statuses
    weights: "pd.Series[Any] | None"
    roles: Roles
    classify: bool
    kinds: dict[str, Kind]  # of the columns whose kind was required, and not inferred
    orders: dict[str, tuple[str, ...]]  # the categories of each column whose order the user declared
    conventions: Conventions  # how the file was written, so that later files can be read in the same way
    notes: tuple[str, ...]


def read_training_rows(table: OpenedTable, requested: ColumnRoles, classify: bool | None) -> TrainingRows:
    """If `classify` is None, a target of numbers means regression, and any other means classification."""
    raw = table.raw
    requested, weight_notes = with_declared_weight(requested, raw)
    columns = resolve_names(requested, raw)
    kinds = required_kinds(columns, classify)
    if columns.duration is not None:
        check_not_dates(table, columns.duration)

    why_count = tr("With --exposure, the target is a count. If it holds classes, leave that option out.")
    parser = ColumnParser(table, None if columns.exposure is None else {columns.target: why_count})
    used_names = [name for name in raw.columns if name not in columns.ignored]
    parsed = parser.parse_columns(used_names, kinds)
    check_not_nested(parsed, raw)
    orders = {name: spelled_as_in_file(name, parsed[name], order, parser) for name, order in columns.orders}
    order_notes: tuple[str, ...] = ()
    for name, categories in orders.items():
        parsed[name] = as_ordered(name, parsed[name], categories, raw)
        order_notes += notes_on_unused(name, parsed[name])
    frame = to_frame(parsed)
    del parsed  # It holds a second copy of the columns.
    if columns.duration is not None:
        check_gaps_are_not_a_status(frame[columns.target], raw)
    frame = labelled_rows(frame, columns.targets, raw)

    y: Any = frame.pop(columns.target)
    weights = frame.pop(columns.weight) if columns.weight else None
    roles = _pop_roles(frame, columns, raw)
    if columns.duration is not None:
        classify = False
        times = frame.pop(columns.duration)
        check_times(times, raw)
        y = pd.concat([times, as_statuses(y, raw)], axis=1)
    if classify is None:
        classify = y.dtype.kind not in "iuf"
        if not classify:
            _warn_if_like_classes(y)
    if classify:
        y = _read_classes(y, parser)

    X = _select_features(frame, kinds, roles, raw)
    if X.shape[1] == 0:
        message = tr(
            "{file} has no column left to predict {target!r} from. It needs at least one feature.",
            file=raw.source.name,
            target=columns.target,
        )
        raise InputError(message)
    return TrainingRows(
        X=X,
        y=y,
        weights=weights,
        roles=roles,
        classify=classify,
        kinds=kinds,
        orders=orders,
        conventions=parser.conventions,
        notes=raw.notes + weight_notes + parser.notes + order_notes,
    )


def _pop_roles(frame: pd.DataFrame, columns: ColumnRoles, raw: RawTable) -> Roles:
    """Take the groups, time order, counts and exposure out of the frame. None of them may have missing values."""
    values_by_role = {}
    for role, name in columns.names_by_role.items():
        values = frame.pop(name)
        missing_rows = values.index[values.isna()]
        if len(missing_rows):
            message = tr_plural(
                "{name}, the column for {flag}, is missing in {n:,} row, first at {place}. Fill it in, or remove those "
                "rows.",
                "{name}, the column for {flag}, is missing in {n:,} rows, first at {place}. Fill it in, or remove "
                "those rows.",
                len(missing_rows),
                name=name,
                flag=FLAG_BY_ROLE[role],
                place=raw.place_of_row(missing_rows[0]),
            )
            raise InputError(message)
        values_by_role[role] = values
    return Roles(**values_by_role)


def _warn_if_like_classes(y: "pd.Series[Any]") -> None:
    if not (y % 1 == 0).all():
        return
    n_distinct = y.nunique()
    if n_distinct > min(_MAX_LIKELY_CLASSES, len(y) / 2):
        return
    if set(y.unique()) == {0, 1}:
        message = tr(
            "{target} is taken as a quantity and shown as the rate of 1, since it has only 2 whole values. If they are "
            "classes, add --task classification, or --event 1 to rank the rows by the chance of 1",
            target=y.name,
        )
    else:
        message = tr_plural(
            "{target} is taken as a quantity, but has only {n:,} whole value. If they are classes, add --task "
            "classification",
            "{target} is taken as a quantity, but has only {n:,} whole values. If they are classes, add --task "
            "classification",
            n_distinct,
            target=y.name,
        )
    warn(message)


def _read_classes(y: "pd.Series[Any]", parser: ColumnParser) -> "pd.Series[Any]":
    if not _holds_objects(y):
        # The column was inferred to hold booleans or dates, but classes are to stay as the file writes them.
        name = str(y.name)
        as_written = to_frame({name: parser.parse_column(name, Kind.CATEGORY)})[name]
        y = as_written[y.index]
    return as_classes(y)


def _select_features(frame: pd.DataFrame, kinds: dict[str, Kind], roles: Roles, raw: RawTable) -> pd.DataFrame:
    """Leave out the columns that only identify the rows."""
    # A table of counts may well have one row for each category, and then that column is no identifier.
    is_table_of_counts = roles.counts is not None and roles.counts.max() > 1
    if not is_table_of_counts:
        undeclared = [name for name in frame.columns if name not in kinds]
        identifiers = [name for name in undeclared if _check_if_identifier(frame[name], raw, frame.shape[1] == 1)]
        frame = frame.drop(columns=identifiers)
    # The dtype tells the estimator that these columns are meant as categories, whatever they look like.
    categorical = [name for name in kinds if name in frame and _holds_objects(frame[name])]
    return frame.astype(dict.fromkeys(categorical, "category"))


def _check_if_identifier(column: "pd.Series[Any]", raw: RawTable, is_only_feature: bool) -> bool:
    """Whether a column surely identifies the rows. There is a warning if it does, or if it only seems to."""
    name = str(column.name)
    if _holds_objects(column):
        kind = kind_of(as_frame(column.to_frame()).column(0), name)
        if kind.has_levels and is_identifier(column.nunique(), len(column)):
            warn(tr("{name} is different in every row, so it was left out", name=name))
            return True
    elif column.dtype.kind in "iu":
        is_first_and_only_unnamed = raw.generated_names == (name,) and name == next(iter(raw.columns))
        if is_first_and_only_unnamed and column.is_unique:
            warn(tr("The first column has no name and numbers the rows, so it was left out"))
            return True
        likeness = likeness_to_row_numbers(column.array, name)
        if likeness and not is_only_feature:
            as_typed = f'"{name}"' if " " in name else name
            advice = tr("If it is one, leave it out with --ignore {name}", name=as_typed)
            warn(join_sentences([likeness, advice]))
    return False


def _holds_objects(column: "pd.Series[Any]") -> bool:
    """This is so for text and for pandas' categories, and not for numbers, booleans or timestamps."""
    return column.dtype.kind == "O"
