"""Checking that an export gives the same answers as `predict` on a user's rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.schema import Kind, Schema
from glasstree.errors import collecting_warnings
from glasstree.export import running
from glasstree.export.risk_groups import RiskGroups, groups_of
from glasstree.export.sql.dialects import dialect_named
from glasstree.export.sql.outputs import INTERVAL_ENDS
from glasstree.export.sql.text import SQLOptions, probability_class, sql_text, with_database_names
from glasstree.language import join_items, tr, tr_noop, tr_plural
from glasstree.traverse.routing import main_leaves, model_values, predict_decisions, predict_interval_ends
from glasstree.traverse.survival import predict_survival
from glasstree.tree.layout import TIE
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

ENGINES = {"sql": "SQLite", "python": "Python", "onnx": "ONNX Runtime", "sklearn": "scikit-learn"}
_ACTIVITY = tr_noop("Checking the export")
_MAX_LISTED_ROWS = 10
_ROUNDING = 1e-12  # relative to the model's largest prediction
_ROUNDING_OF_FORMULAS = (
    1e-14  # relative to the answer; exp may differ in its last bits, and SQLite's text has 15 digits
)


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
    exported = _run_export(model, form, content, rows, X)
    predictions = _predictions(model, X)
    expected = [predictions]
    if model.has_names:
        expected.append(_leaf_names(model, X))
    if model.has_decisions:
        expected.append(_decisions(model, X, predictions))
    if model.interval is not None:
        expected.append(_interval_ends(model, X, sides=[0, 1]))
    if _needs_probabilities(model):
        expected.append(_probabilities(model, X, list(range(model.task.class_bounds[-1]))))
    if model.ranks_segments and form != "onnx":
        expected.append(_group_numbers(model, X))
    if model.task.has_durations and form != "onnx":
        expected += _risk_groups(model, X, hides_unknown=form == "sql")
    _compare(form, exported, expected)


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
        expected = _probabilities(model, X, [probability_class(model.task, options.event)])
    elif options.interval_end is not None:
        expected = _interval_ends(model, X, sides=[INTERVAL_ENDS.index(options.interval_end)])
    elif options.risk_group:
        expected = _group_numbers(model, X)
    elif options.leaf_name:
        expected = _leaf_names(model, X)
    elif options.decision and model.has_decisions:
        expected = _decisions(model, X, _predictions(model, X))
    else:
        expected = _predictions(model, X)
    _compare("sql", exported, [expected])


@progress.step(_ACTIVITY)
def check_sklearn(model: Model, X: Array, estimator: Any, table: Any) -> None:
    """Like `check_export`, for an estimator of scikit-learn. `X` is the encoding of the `table` that it is given."""
    answers = [estimator.predict(table).reshape(len(X), -1).astype(object)]
    expected = [_predictions(model, X)]
    if model.task.has_probabilities:
        probabilities = estimator.predict_proba(table)
        answers += probabilities if isinstance(probabilities, list) else [probabilities]
        expected.append(_probabilities(model, X, list(range(model.task.class_bounds[-1])))._replace(tolerance=TIE))
    _compare("sklearn", np.hstack(answers).tolist(), expected)


class _Expected(NamedTuple):
    method: str  # of the estimator, which gives these answers
    by_row: Sequence[Sequence[Any]]
    tolerance: float
    may_be_text: bool = False  # a class or a number may be given as its text
    relative_tolerance: float = 0.0


@progress.step(share=0.05)
def _predictions(model: Model, X: Array) -> _Expected:
    by_row = [model.task.decode(decisions) for decisions in predict_decisions(model, X)]
    if model.has_formulas and not model.task.has_probabilities:
        # Unless several leaves are added up, an export takes the same steps as `predict`.
        tolerance = _tolerance_for_numbers(model) if model.tree.shares_rows else 0.0
        return _Expected("predict", by_row, tolerance, relative_tolerance=_ROUNDING_OF_FORMULAS)
    return _Expected("predict", by_row, _TOLERANCES[model.task.name](model))


def _probabilities(model: Model, X: Array, class_codes: list[int]) -> _Expected:
    tolerance = _ROUNDING_OF_FORMULAS if model.has_formulas else _ROUNDING
    return _Expected("predict_proba", model_values(model, X)[:, class_codes].tolist(), tolerance)


def _interval_ends(model: Model, X: Array, sides: list[int]) -> _Expected:
    """An end may be near 0, and still have the rounding of the far larger numbers that it is the sum of."""
    tree = model.tree
    assert tree.interval_offsets is not None
    largest_offset = float(abs(tree.interval_offsets).max())
    tolerance = _ROUNDING_OF_FORMULAS * largest_offset
    if tree.shares_rows:
        tolerance = _ROUNDING * largest_offset + _tolerance_for_numbers(model)
    by_row = predict_interval_ends(model, X)[:, sides].tolist()
    return _Expected("predict_interval", by_row, tolerance, relative_tolerance=_ROUNDING_OF_FORMULAS)


def _group_numbers(model: Model, X: Array) -> _Expected:
    return _Expected("segments", groups_of(model, X)[:, None].tolist(), tolerance=0.0)


def _risk_groups(model: Model, X: Array, hides_unknown: bool) -> list[_Expected]:
    """The group with its median, and then the survival. Past a leaf's follow-up, SQL hides that and Python does not."""
    groups = RiskGroups(model)
    columns = [_with_none(column) for column in groups.columns(X).values()]
    numbers, medians, *survival = columns
    if not hides_unknown:
        survival = predict_survival(model, X, np.array(groups.times)).T.tolist()
    return [
        _Expected("segments", list(zip(numbers, medians, strict=True)), tolerance=0.0),
        _Expected("predict_survival", list(zip(*survival, strict=True)), _ROUNDING),
    ]


def _with_none(numbers: Array) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _needs_probabilities(model: Model) -> bool:
    """The class alone would say little of logistic formulas, or of the chance of a rare event."""
    return model.task.event is not None or (model.has_formulas and model.task.has_probabilities)


def _leaf_names(model: Model, X: Array) -> _Expected:
    names = model.leaf_names
    return _Expected("leaf_name", [[names.get(leaf)] for leaf in main_leaves(model.tree, X).tolist()], tolerance=0.0)


def _decisions(model: Model, X: Array, predictions: _Expected) -> _Expected:
    decisions = model.leaf_decisions
    by_row = []
    for leaf, by_target in zip(main_leaves(model.tree, X).tolist(), predictions.by_row, strict=True):
        by_row.append([decisions.get(leaf, prediction) for prediction in by_target])
    return predictions._replace(method="predict_decision", by_row=by_row, may_be_text=True)


def _compare(form: str, exported: list[tuple[Any, ...]], all_expected: list[_Expected]) -> None:
    """Each exported row has the answers that are expected, one after another. Its first difference is reported."""
    differences = {}
    assert len(exported) == len(all_expected[0].by_row)
    for row, exported_row in enumerate(exported):
        answers = iter(exported_row)
        for expected in all_expected:
            ours = expected.by_row[row]
            theirs = list(islice(answers, len(ours)))
            if not _agree(ours, theirs, expected):
                differences[row] = tr(
                    "{exported}, but {method} gives {expected}",
                    exported=_prediction_text(theirs),
                    method=expected.method,
                    expected=_prediction_text(ours),
                )
                break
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
    """By row, the export's answers, in the order that `running` describes."""
    schema = model.schema
    n_targets = len(model.task.targets)
    if form == "sql":
        # Only SQLite is at hand, so its query is run whatever dialect `content` is in.
        new_names = _numbered_names(schema)
        options = SQLOptions(table="data", dialect="sqlite", columns=new_names, proba=_needs_probabilities(model))
        return running.run_sqlite(_quiet_sql_text(model, options), "data", list(new_names.values()), rows)
    if form == "python":
        return running.run_python(content, schema.names, rows, n_targets, _needs_probabilities(model))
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


def _agree(by_target: Sequence[Any], exported: Sequence[Any], expected: _Expected) -> bool:
    for ours, theirs in zip(by_target, exported, strict=True):
        if ours == theirs or (expected.may_be_text and str(ours) == theirs):
            continue
        is_exact = expected.tolerance == expected.relative_tolerance == 0
        if is_exact or isinstance(ours, str) or not _is_close(ours, theirs, expected):
            return False
    return True


def _is_close(number: float, exported: Any, expected: _Expected) -> bool:
    try:
        return math.isclose(number, float(exported), rel_tol=expected.relative_tolerance, abs_tol=expected.tolerance)
    except (TypeError, ValueError):  # it is NULL, or an action
        return False


def _prediction_text(by_target: Sequence[Any]) -> str:
    return join_items(level_text(prediction) for prediction in by_target)
