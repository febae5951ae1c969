"""Whether an export gives `predict`'s answers on a user's table."""

import math
from pathlib import Path
from typing import Any

import typer

from glasstree.cli import inputs
from glasstree.cli.console import note, showing_progress
from glasstree.cli.options import Reading
from glasstree.data.features import own_values
from glasstree.data.frames import as_frame
from glasstree.errors import counted
from glasstree.export import running
from glasstree.tree.wording import level_text

_MOST_LISTED = 10
_ENGINES = {"sql": "SQLite", "python": "Python", "onnx": "ONNX Runtime"}


def check_export(estimator: Any, form: str, content: Any, data: Path, reading: Reading) -> None:
    """Rows that differ end the command with status 1."""
    model = estimator._ensemble
    schema, n_targets = model.schema, len(model.objective.targets)
    typist = inputs.open_file(data, reading, schema.conventions)
    X = inputs.read_features(typist, schema)
    with showing_progress():
        expected = estimator.predict(X).reshape(len(X), -1).tolist()
        cells = estimator.set_params(unseen="ignore")._cells(X)
        own_value = own_values(as_frame(X), schema, cells)
        rows = [[own_value(row, column) for column in range(len(schema.names))] for row in range(len(X))]
        if form == "sql":
            names = {name: f"column{place}" for place, name in enumerate(schema.names)}  # SQLite ignores their case
            found = running.run_sqlite(estimator.to_sql(columns=names), "data", list(names.values()), rows, n_targets)
        elif form == "python":
            found = running.run_python(content, schema.names, rows, n_targets)
        else:
            found = running.run_onnx(content, schema, rows, cells)
    scale = 0.0 if model.objective.classifies else max(float(abs(tree.values).max()) for tree in model.trees)
    differing = [row for row, pair in enumerate(zip(expected, found, strict=True)) if not _agree(*pair, scale)]
    for row in differing[:_MOST_LISTED]:
        ours, theirs = (", ".join(map(level_text, answers[row])) for answers in (expected, found))
        note(f"Row {row + 1} ({typist.raw.source.place(typist.raw.places[row])}): {theirs}, but predict gives {ours}")
    if differing:
        note(
            f"Checked in {_ENGINES[form]}: {len(differing):,} of {counted(len(X), 'row')} differ. Nothing was written."
        )
        raise typer.Exit(1)
    note(f"Checked in {_ENGINES[form]}: none of {counted(len(X), 'row')} differs from predict.")


def _agree(expected: Any, found: Any, scale: float) -> bool:
    """A sum over several leaves may be rounded in another order."""
    return all(
        ours == theirs or (scale and math.isclose(ours, theirs, rel_tol=0, abs_tol=1e-12 * scale))
        for ours, theirs in zip(expected, found, strict=True)
    )
