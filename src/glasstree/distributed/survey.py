"""The first pass over a table. It finds each column's kind, categories or quantiles, and sums up the target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glasstree.data.features import learn_column
from glasstree.data.frames import Frame
from glasstree.data.schema import Column, Kind, Level, sorted_levels
from glasstree.data.values import CONTENTS_BY_KIND, MICROSECONDS_A_DAY
from glasstree.distributed.parts import Reader, first_warnings
from glasstree.distributed.target_summaries import SUMMARY_BY_TASK, TargetSummary
from glasstree.errors import InputError
from glasstree.grow.sketch import Sketch, merge_sketches, sketch_of
from glasstree.language import tr, tr_noop
from glasstree.tree.tasks.base import Task

MAX_LEVELS = 65_535  # so that the code of a category, or of a missing value, takes two bytes


@dataclass(frozen=True)
class ColumnSummary:
    column: Column
    sketch: Sketch | None  # None for a column of categories
    n_missing: int

    @property
    def is_blank(self) -> bool:
        """Whether all of its values are missing. Its kind is then only a guess."""
        has_numbers = self.sketch is not None and len(self.sketch.values) > 0
        return not self.column.levels and not has_numbers


@dataclass(frozen=True)
class Survey:
    """What is known of some parts of a table. If they have no rows, there are no columns and no target."""

    lengths: list[int]  # the number of rows in each part
    warnings: list[str]
    columns: list[ColumnSummary] = field(default_factory=list)
    target: TargetSummary | None = None
    is_weighted: bool = False  # whether any weight is not 1

    @property
    def by_class(self) -> dict[Level, float]:
        """The weight of each class, if there are classes."""
        return {} if self.target is None else self.target.by_class


@dataclass(frozen=True)
class Surveyor:
    """Surveys each part of a table on a worker, and combines the surveys."""

    reader: Reader
    categorical: set[int]  # the positions of the features that the user named as categorical
    task_type: type[Task]
    max_bins: int

    @property
    def _summary_type(self) -> type[TargetSummary]:
        return SUMMARY_BY_TASK[self.task_type.name]

    def survey(self, source: Any, number: int) -> Survey:
        with self.reader.reading(source, number) as (rows, warnings):
            if rows is None:
                return Survey(lengths=[0], warnings=warnings)
            columns = self._summarise_columns(rows.X)
            targets, y = self.task_type.learn_targets(rows.y, None)
        return Survey(
            lengths=[len(rows.weights)],
            warnings=warnings,
            columns=columns,
            target=self._summary_type.of_rows(targets[0], y[:, 0], rows.weights),
            is_weighted=bool((rows.weights != 1).any()),
        )

    def combine(self, surveys: Sequence[Survey]) -> Survey:
        lengths = [length for survey in surveys for length in survey.lengths]
        warnings = first_warnings(survey.warnings for survey in surveys)
        target_summaries = [survey.target for survey in surveys if survey.target is not None]
        if not target_summaries:
            return Survey(lengths, warnings)
        target = self._summary_type.merge(str(self.reader.target), target_summaries)
        columns_by_survey = [survey.columns for survey in surveys if survey.columns]
        columns = [self._merge_column(parts) for parts in zip(*columns_by_survey, strict=True)]
        return Survey(lengths, warnings, columns, target, is_weighted=any(survey.is_weighted for survey in surveys))

    def _summarise_columns(self, frame: Frame) -> list[ColumnSummary]:
        position_in_frame = {name: position for position, name in enumerate(frame.names or ())}
        summaries = []
        for position, label in enumerate(self.reader.features):
            name = str(label)
            values = frame.column(position_in_frame[name])
            column, encoded = learn_column(values, name, position in self.categorical)
            _check_category_count(column)
            sketch = None if column.kind.has_levels else sketch_of(encoded, self.max_bins)
            summaries.append(ColumnSummary(column, sketch, int(np.isnan(encoded).sum())))
        return summaries

    def _merge_column(self, parts: Sequence[ColumnSummary]) -> ColumnSummary:
        """Merge the summaries that several parts have of one column."""
        n_missing = sum(part.n_missing for part in parts)
        parts = [part for part in parts if not part.is_blank] or parts[:1]
        if any(part.column.kind is Kind.DATETIME for part in parts):
            parts = [_dates_as_times(part) for part in parts]
        _check_same_kind(parts)

        column = replace(parts[0].column, has_missing=n_missing > 0)
        if column.kind.has_levels:
            return ColumnSummary(_with_all_categories(column, parts), sketch=None, n_missing=n_missing)
        sketches = [part.sketch for part in parts if part.sketch is not None]
        return ColumnSummary(column, merge_sketches(sketches, self.max_bins), n_missing)


def _dates_as_times(summary: ColumnSummary) -> ColumnSummary:
    """In a part whose times are all at midnight, the column was taken for dates. This undoes that."""
    if summary.column.kind is not Kind.DATE or summary.sketch is None:
        return summary
    sketch = summary.sketch._replace(values=summary.sketch.values * MICROSECONDS_A_DAY)
    return replace(summary, column=replace(summary.column, kind=Kind.DATETIME), sketch=sketch)


def _check_same_kind(parts: Sequence[ColumnSummary]) -> None:
    contents = sorted({_contents(part.column) for part in parts})
    if len(contents) > 1:
        message = tr(
            "The column {name!r} holds {contents} in some parts of the table and {other_contents} in others. "
            "Give it one type, or make it categorical.",
            name=parts[0].column.name,
            contents=tr(contents[0]),
            other_contents=tr(contents[1]),
        )
        raise InputError(message)


def _contents(column: Column) -> str:
    if column.utc:
        return tr_noop("datetime (UTC) values")
    return CONTENTS_BY_KIND[column.kind]


def _with_all_categories(column: Column, parts: Sequence[ColumnSummary]) -> Column:
    if all(part.column.levels == column.levels for part in parts):
        return column
    if column.kind is Kind.ORDERED:
        message = tr(
            "The ordered column {name!r} has different categories in different parts of the table, so their order is "
            "not known. Declare them all in each part.",
            name=column.name,
        )
        raise InputError(message)
    levels = {level for part in parts for level in part.column.levels}
    column = replace(column, levels=sorted_levels(levels))
    _check_category_count(column)
    return column


def _check_category_count(column: Column) -> None:
    if len(column.levels) > MAX_LEVELS:
        message = tr(
            "The column {name!r} has more than {limit:,} categories, which is the limit on Dask. If it is an "
            "identifier, leave it out. Otherwise group its rare categories.",
            name=column.name,
            limit=MAX_LEVELS,
        )
        raise InputError(message)
