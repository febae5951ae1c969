"""Running an export on some rows, as its user would.

Each function returns, by row, a prediction for each target, and then those of these that the model has: the leaf's
name, a decision for each target, the ends of the interval, any probabilities that are checked, the risk group, and a
survival tree's median and survival. ONNX lacks the last three.
"""

import datetime as dt
import math
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.schema import Column, Schema
from glasstree.errors import needs_extra
from glasstree.explain.survival import SURVIVAL_PREFIX
from glasstree.export.risk_groups import GROUP_COLUMN, MEDIAN_COLUMN
from glasstree.export.sql.dialects import DIALECTS
from glasstree.language import tr_noop

Rows = Sequence[Sequence[Any]]  # in the order of the model's columns, with None for a missing value

_ACTIVITY = tr_noop("Running the export")
_SHARE_OF_CHECK = 0.4  # of its time
_SQL_OUTPUTS = ("prediction", "leaf_name", "decision", "lower", "upper", "probability")
_SQL_OUTPUTS_OF_SURVIVAL = (GROUP_COLUMN, MEDIAN_COLUMN, SURVIVAL_PREFIX)


@progress.step(share=_SHARE_OF_CHECK)
def run_sqlite(query: str, table: str, names: list[str], rows: Rows) -> list[tuple[Any, ...]]:
    """The query's columns are picked by the beginnings of their names, which none of the table's may share."""
    quote = DIALECTS["sqlite"].name
    column_list = ", ".join(quote(name) for name in names)
    placeholders = ", ".join("?" for _ in names)
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_function("exp", 1, math.exp)  # some builds of SQLite lack it
        database.execute(f"CREATE TABLE {quote(table)} ({column_list})")
        with progress.step(share=1 / 2):
            sqlite_rows = progress.reporting(map(_sqlite_row, rows), _ACTIVITY, len(rows))
            database.executemany(f"INSERT INTO {quote(table)} VALUES ({placeholders})", sqlite_rows)
        with progress.step(share=1 / 2):
            cursor = database.execute(query)
            given = [column[0] for column in cursor.description]
            words = (*_SQL_OUTPUTS, *_SQL_OUTPUTS_OF_SURVIVAL)
            places = [place for word in words for place, name in enumerate(given) if name.startswith(word)]
            return [tuple(row[place] for place in places) for row in progress.reporting(cursor, _ACTIVITY, len(rows))]


def run_sqlite_expression(expression: str, names: list[str], rows: Rows) -> list[tuple[Any, ...]]:
    """The table gets only the columns that the expression names, since SQLite may not accept the others' names."""
    quote = DIALECTS["sqlite"].name
    position_by_name = {name.lower(): position for position, name in enumerate(names) if quote(name) in expression}
    positions = list(position_by_name.values())
    used_names = [names[position] for position in positions] or ["unused"]  # a table needs a column
    used_rows = [[row[position] for position in positions] or [None] for row in rows]
    return run_sqlite(f"SELECT {expression} AS prediction FROM data", "data", used_names, used_rows)


def _sqlite_row(row: Sequence[Any]) -> list[Any]:
    return [_sqlite_value(value) for value in row]


def _sqlite_value(value: Any) -> Any:
    """SQLite has no types for time. The query expects durations as seconds, and other times as text."""
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, dt.date | dt.time | np.datetime64):
        return str(value)
    return value


@progress.step(share=_SHARE_OF_CHECK)
def run_python(source: str, names: list[str], rows: Rows, n_targets: int, proba: bool) -> list[tuple[Any, ...]]:
    module: dict[str, Any] = {}
    exec(compile(source, "<export>", "exec"), module)
    answers = []
    for values in progress.reporting(rows, _ACTIVITY, len(rows)):
        row = dict(zip(names, values, strict=True))
        answer = _by_target(module["predict"](row), n_targets)
        if "leaf_name" in module:
            answer += (module["leaf_name"](row),)
        if "predict_decision" in module:
            answer += _by_target(module["predict_decision"](row), n_targets)
        if "predict_interval" in module:
            answer += module["predict_interval"](row)
        if proba:
            answer += tuple(module["predict_proba"](row).values())
        if "risk_group" in module:
            answer += (module["risk_group"](row),)
        if "median_survival" in module:
            answer += (module["median_survival"](row), *module["predict_survival"](row))
        answers.append(answer)
    return answers


def _by_target(answer: Any, n_targets: int) -> tuple[Any, ...]:
    """An action holds for all the targets."""
    return answer if isinstance(answer, tuple) else (answer,) * n_targets


def run_onnx(content: bytes, schema: Schema, rows: Rows, X: Array) -> list[tuple[Any, ...]]:
    """`X` holds the same rows, encoded."""
    with needs_extra("onnx"):
        import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    inputs = {}
    if schema.all_numbers and not schema.named:
        inputs["X"] = np.ascontiguousarray(X)
    else:
        for position, (column, declared) in enumerate(zip(schema.columns, session.get_inputs(), strict=True)):
            values = X[:, position]
            if column.kind.has_levels:
                categories = [row[position] for row in rows]
                values = _onnx_categories(categories, column, as_text=declared.type == "tensor(string)")
            inputs[column.name] = np.ascontiguousarray(values[:, None])

    def outputs(prefix: str) -> list[list[Any]]:
        names = [output.name for output in session.get_outputs() if output.name.startswith(prefix)]
        return [results[name].tolist() for name in names]

    results = dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))
    predictions = outputs("prediction")
    # Empty text stands for no name, and for a decision that is the prediction.
    leaf_names = [[name or None for name in column] for column in outputs("leaf_name")]
    decisions = []
    for decided, predicted in zip(outputs("decision"), predictions, strict=False):
        decisions.append([other if own == "" else own for own, other in zip(decided, predicted, strict=True)])
    figures = [
        column for table in outputs("interval") + outputs("probabilities") for column in zip(*table, strict=True)
    ]
    return list(zip(*predictions, *leaf_names, *decisions, *figures, strict=True))


def _onnx_categories(categories: list[Any], column: Column, as_text: bool) -> Array:
    """An input holds either text or numbers. A value of the other type cannot be a category, and goes in as missing."""
    if not as_text:
        return np.array([None if isinstance(category, str) else category for category in categories], float)
    # Text has no NaN. Text that is longer than every category is sure to be unknown, which counts as missing.
    longest = max((len(str(level)) for level in column.levels), default=0)
    missing = "?" * (longest + 1)
    return np.array([category if isinstance(category, str) else missing for category in categories], object)
