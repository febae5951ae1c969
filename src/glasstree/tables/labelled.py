"""Reading a table that has a model's features and the true values of its target, for validation or evaluation."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.errors import InputError, collecting_warnings
from glasstree.language import join_sentences, tr
from glasstree.tables.columns import ColumnParser, OpenedTable
from glasstree.tables.durations import (
    check_gaps_are_not_a_status,
    check_not_dates,
    check_statuses,
    check_times,
    find_duration,
)
from glasstree.tables.frames import to_frame
from glasstree.tables.labels import labelled_rows
from glasstree.tables.matching import check_not_repeated, find_column, find_name, match_columns
from glasstree.tables.raw import RawTable


class LabelledRows(NamedTuple):
    X: pd.DataFrame
    y: Any  # a Series, or for survival times a DataFrame of the times and the statuses
    weights: "pd.Series[Any] | None"
    counts: "pd.Series[Any] | None"
    exposure: "pd.Series[Any] | None"


@dataclass(frozen=True)
class LabelledTable:
    """All the rows of the file. Show the notes before calling `rows`, since they can explain its warnings."""

    raw: RawTable
    frame: pd.DataFrame
    feature_names: list[str]
    target_name: str | None  # None if the true values were not asked for
    duration_name: str | None  # None unless the true values are the statuses of survival times
    weight_name: str | None
    counts: "pd.Series[Any] | None"
    exposure: "pd.Series[Any] | None"
    notes: tuple[str, ...]

    def rows(self) -> LabelledRows:
        """The rows that have a value for the target."""
        assert self.target_name is not None
        if self.duration_name is not None:
            check_gaps_are_not_a_status(self.frame[self.target_name], self.raw)
        targets = [name for name in (self.duration_name, self.target_name) if name is not None]
        return self._rows_of(labelled_rows(self.frame, targets, self.raw))

    def all_rows(self) -> LabelledRows:
        """Every row. Its true value may be missing, and `y` is None if the target was not read."""
        return self._rows_of(self.frame)

    def _rows_of(self, frame: pd.DataFrame) -> LabelledRows:
        weights = frame[self.weight_name] if self.weight_name else None
        counts = self._beside(frame, self.counts)
        exposure = self._beside(frame, self.exposure)
        return LabelledRows(frame[self.feature_names], self._true_values(frame), weights, counts, exposure)

    def _true_values(self, frame: pd.DataFrame) -> Any:
        if self.target_name is None:
            return None
        if self.duration_name is None:
            return frame[self.target_name]
        check_times(frame[self.duration_name], self.raw)
        check_statuses(frame[self.target_name], self.raw)
        return frame[[self.duration_name, self.target_name]]

    def _beside(self, frame: pd.DataFrame, column: "pd.Series[Any] | None") -> "pd.Series[Any] | None":
        if column is None:
            return None
        check_not_repeated(self.raw, [str(column.name)], self.feature_names)
        return column.loc[frame.index]


def read_labelled_table(
    table: OpenedTable,
    schema: Schema,
    target: Target,
    *,
    target_name: str | None = None,
    weight_name: str | None = None,
    count_name: str | None = None,
    exposure_name: str | None = None,
    duration_name: str | None = None,
    needs_target: bool = True,
) -> LabelledTable:
    """The names are those that the user gave. The true values, times and exposure are by default named as in training.

    Without `needs_target`, the table may lack that column, though not one that the user named.
    """
    raw = table.raw
    if count_name is not None:
        count_name = find_column(raw, count_name, "--count")
        _check_not_also_counts(raw, target_name or target.name, weight_name, count_name)

    extra_columns = []
    if target_name is not None or find_name(raw, target.name) is not None:
        target_name = find_column(raw, target_name or target.name, "--target")
        extra_columns.append(Column(target_name, Kind.CATEGORY if target.levels else Kind.NUMBER, target.levels))
    elif needs_target or duration_name is not None:
        message = tr("{file} has no column {target!r} with the true values.", file=raw.source.name, target=target.name)
        raise InputError(join_sentences([message, tr("Rename the column or, to score a saved model, use --target.")]))
    if weight_name:
        weight_name = find_column(raw, weight_name, "--weight")
        extra_columns.append(Column(weight_name, Kind.NUMBER))
    exposure_name = _find_exposure(raw, target, exposure_name, [target_name, weight_name, count_name])
    if target_name is not None:
        duration_name = find_duration(raw, target, duration_name, [target_name, weight_name, count_name])
    if duration_name is not None:
        check_not_dates(table, duration_name)
    number_names = (count_name, exposure_name, duration_name)
    extra_columns += [Column(name, Kind.NUMBER) for name in number_names if name is not None]
    parser = ColumnParser(table)
    matched = match_columns(parser, schema, extra_columns)

    return LabelledTable(
        raw=raw,
        frame=matched.frame,
        feature_names=schema.names,
        target_name=target_name,
        duration_name=duration_name,
        weight_name=weight_name,
        counts=_numbers(parser, count_name),
        exposure=_numbers(parser, exposure_name),
        notes=matched.notes,
    )


def _numbers(parser: ColumnParser, name: str | None) -> "pd.Series[Any] | None":
    """They are not taken from the frame, where the same column may be a feature that holds categories."""
    if name is None:
        return None
    with collecting_warnings(quietly=True):  # matching the columns has given them already
        cells = parser.parse_column(name, Kind.NUMBER)
    return to_frame({name: cells})[name]


def _find_exposure(raw: RawTable, target: Target, requested: str | None, taken: list[str | None]) -> str | None:
    """The file's name for the exposure's column, if there is to be one. The `taken` columns have other roles."""
    if requested is None and target.exposure is None:
        return None
    name = find_name(raw, target.exposure or "") if requested is None else find_column(raw, requested, "--exposure")
    if name is None:
        message = tr(
            "The model predicts a rate, so {file} needs a column with the exposure, such as {name!r}. If it has "
            "another name, give that with --exposure.",
            file=raw.source.name,
            name=target.exposure or "exposure",
        )
        raise InputError(message)
    if name in taken:
        message = tr("{name!r} gives the exposure, so it cannot also give the target, weights or counts.", name=name)
        raise InputError(message)
    return name


def _check_not_also_counts(raw: RawTable, target_name: str, weight_name: str | None, count_name: str) -> None:
    if find_name(raw, target_name) == count_name:
        message = tr(
            "{name!r} cannot give both the target and the counts. Name another column with --count.", name=count_name
        )
        raise InputError(message)
    if weight_name is not None and find_name(raw, weight_name) == count_name:
        message = tr(
            "{name!r} cannot give both the weights and the counts. Name another column with --count.", name=count_name
        )
        raise InputError(message)
