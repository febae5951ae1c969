"""Checking that an export gives the same answers as `predict` on a user's rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.schema import Kind, Schema
from glasstree.errors import collecting_warnings
from glasstree.export import running
from glasstree.export.dialects import dialect_named
from glasstree.export.sql import SQLOptions, probability_class, sql_text, with_database_names
from glasstree.language import join_items, tr, tr_noop, tr_plural
from glasstree.traverse.routing import main_leaves, model_values, predict_decisions
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

ENGINES = {"sql": "SQLite", "python": "Python", "onnx": "ONNX Runtime"}
_ACTIVITY = tr_noop("Checking the export")
_MAX_LISTED_ROWS = 10
_ROUNDING = 1e-12  # relative to the model's largest prediction


class ExportMismatchError(RuntimeError):
    """An export differs from `predict`. `differences` describes how, by the position of each row that differs."""

    def __init__(self, form: str, n_rows: int, differences: dict[int, str]) -> None:
        super().__init__(form, n_rows, differences)

    def lines(self, place: Callable[[int], str]) -> list[str]:
        """The lines of the message. `place` turns a row's position into the words that point the user to it."""
        form, n_rows, differences = self.args
        listed_rows = islice(differences.items(), _MAX_LISTED_ROWS)
        lines = [tr("{place}: {difference}", place=place(row), difference=text) for row, text in listed_rows]
        summary = tr_plural(
            "Checked in {engine}: {n_different:,} of {n:,} row differs.",
            "Checked in {engine}: {n_different:,} of {n:,} rows differ.",
            n_rows,
            engine=ENGINES[form],
            n_different=len(differences),
        )
        return [*lines, summary]

    def __str__(self) -> str:
        return "\n".join(self.lines(_position_text))


def _position_text(row: int) -> str:
    return tr("Position {position}", position=row)


@progress.step(_ACTIVITY)
def check_export(model: Model, form: str, content: Any, X: Array, given_value: Callable[[int, int], Any]) -> None:
    """Run the export `content` on the encoded rows `X`, and raise ExportMismatchError if any answer differs.

    `given_value(row, column)` is a value as the user gave it, or None if it is missing.
    """
    rows = _input_rows(model.schema, X, given_value)
    _compare(form, _run_export(model, form, content, rows, X), _predictions(model, X))


@progress.step(_ACTIVITY)
def check_expression(
    model: Model, options: SQLOptions, expression: str, X: Array, given_value: Callable[[int, int], Any]
) -> None:
    """Like `check_export`, for a SQL expression. One in another dialect than SQLite's is written again for SQLite."""
    if dialect_named(options.dialect) != "sqlite":
        options = replace(options, dialect="sqlite", columns=_numbered_names(model.schema))
        expression = _quiet_sql_text(model, options)
    names = with_database_names(model.schema, options).names
    exported = running.run_sqlite_expression(expression, names, _input_rows(model.schema, X, given_value))

    if options.leaf:
        expected = _Expected("apply", main_leaves(model.trees[0], X)[:, None].tolist(), tolerance=0.0)
    elif options.proba:
        class_code = probability_class(model.task, options.event)
        expected = _Expected("predict_proba", model_values(model, X)[:, [class_code]].tolist(), _ROUNDING)
    else:
        expected = _predictions(model, X)
    _compare("sql", exported, expected)


class _Expected(NamedTuple):
    method: str  # of the estimator, which gives these answers
    by_row: Iterable[Sequence[Any]]
    tolerance: float


@progress.step(share=0.05)
def _predictions(model: Model, X: Array) -> _Expected:
    by_row = map(model.task.decode, predict_decisions(model, X))
    return _Expected("predict", by_row, _TOLERANCES[model.task.name](model))


def _compare(form: str, exported: list[tuple[Any, ...]], expected: _Expected) -> None:
    differences = {}
    for row, (ours, theirs) in enumerate(zip(expected.by_row, exported, strict=True)):
        if not _agree(ours, theirs, expected.tolerance):
            differences[row] = tr(
                "{exported}, but {method} gives {expected}",
                exported=_prediction_text(theirs),
                method=expected.method,
                expected=_prediction_text(ours),
            )
    if differences:
        raise ExportMismatchError(form, len(exported), differences)


@progress.step(share=0.5)
def _input_rows(schema: Schema, X: Array, given_value: Callable[[int, int], Any]) -> running.Rows:
    rows = []
    for row in progress.reporting(range(len(X)), _ACTIVITY, len(X)):
        values = []
        for position, column in enumerate(schema.columns):
            if column.kind is Kind.NUMBER and not math.isnan(X[row, position]):
                # This is the number that `predict` compared. For a narrow float it has more digits than are shown.
                values.append(float(X[row, position]))
            else:
                values.append(given_value(row, position))
        rows.append(values)
    return rows


def _run_export(model: Model, form: str, content: Any, rows: running.Rows, X: Array) -> list[tuple[Any, ...]]:
    """By row, the export's prediction for each target."""
    schema = model.schema
    n_targets = len(model.task.targets)
    if form == "sql":
        # Only SQLite is at hand, so its query is run whatever dialect `content` is in.
        new_names = _numbered_names(schema)
        query = _quiet_sql_text(model, SQLOptions(table="data", dialect="sqlite", columns=new_names))
        return running.run_sqlite(query, "data", list(new_names.values()), rows, n_targets)
    if form == "python":
        return running.run_python(content, schema.names, rows, n_targets)
    return running.run_onnx(content.SerializeToString(), schema, rows, X)


def _numbered_names(schema: Schema) -> dict[str, str]:
    """New names for the columns, because SQLite cannot tell apart names that differ only in case."""
    return {name: f"column{position}" for position, name in enumerate(schema.names)}


def _quiet_sql_text(model: Model, options: SQLOptions) -> str:
    with collecting_warnings(quietly=True):  # the export itself has already given these warnings
        return sql_text(model, options)


def _tolerance_for_classes(model: Model) -> float:
    return 0.0


def _tolerance_for_numbers(model: Model) -> float:
    """An export may add up several leaves in another order, which changes the last digits."""
    largest_prediction = max(float(abs(tree.values).max()) for tree in model.trees)
    return _ROUNDING * largest_prediction


_TOLERANCES = {"classification": _tolerance_for_classes, "regression": _tolerance_for_numbers}


def _agree(expected: Sequence[Any], exported: Sequence[Any], tolerance: float) -> bool:
    for ours, theirs in zip(expected, exported, strict=True):
        if ours == theirs:
            continue
        if tolerance == 0 or theirs is None or not math.isclose(ours, theirs, rel_tol=0, abs_tol=tolerance):
            return False
    return True


def _prediction_text(by_target: Sequence[Any]) -> str:
    return join_items(level_text(prediction) for prediction in by_target)
