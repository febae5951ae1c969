"""Running an export on some rows, as its user would."""

import datetime as dt
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.errors import needs_extra
from glasstree.export.dialects import DIALECTS

Rows = Sequence[Sequence[Any]]  # in the order of the model's columns, with None for a missing value


def run_sqlite(query: str, table: str, names: list[str], rows: Rows, n_targets: int) -> list[tuple[Any, ...]]:
    quote = DIALECTS["sqlite"].name
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {quote(table)} ({', '.join(map(quote, names))})")
        marks = ", ".join("?" * len(names))
        database.executemany(f"INSERT INTO {quote(table)} VALUES ({marks})", (list(map(_stored, row)) for row in rows))
        return [row[:n_targets] for row in database.execute(query)]


def run_python(source: str, names: list[str], rows: Rows, n_targets: int) -> list[tuple[Any, ...]]:
    module: dict[str, Any] = {}
    exec(compile(source, "<export>", "exec"), module)
    predictions = [module["predict"](dict(zip(names, row, strict=True))) for row in rows]
    return predictions if n_targets > 1 else [(prediction,) for prediction in predictions]


def run_onnx(content: bytes, schema: Schema, rows: Rows, cells: Array) -> list[tuple[Any, ...]]:
    with needs_extra("onnx"):
        import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    feeds = {"X": np.ascontiguousarray(cells)}
    if schema.named or not schema.all_numbers:
        feeds = {}
        for position, (column, given) in enumerate(zip(schema.columns, session.get_inputs(), strict=True)):
            values, cell = [row[position] for row in rows], cells[:, position]
            if given.type == "tensor(string)":
                gap = "?" * (1 + max((len(str(level)) for level in column.levels), default=0))
                cell = np.array([value if isinstance(value, str) else gap for value in values], object)
            elif column.kind.has_levels:
                cell = np.array([None if isinstance(value, str) else value for value in values], float)
            feeds[column.name] = np.ascontiguousarray(cell[:, None])
    wanted = [output.name for output in session.get_outputs() if output.name.startswith("prediction")]
    return list(zip(*(output.tolist() for output in session.run(wanted, feeds)), strict=True))


def _stored(value: Any) -> Any:
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    return str(value) if isinstance(value, dt.date | dt.time | np.datetime64) else value
