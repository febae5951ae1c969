"""From a command's files to the rows that it works on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glasstree.cli.console import warning
from glasstree.data.features import is_identifier
from glasstree.data.schema import Level, column_position
from glasstree.errors import InputError, counted
from glasstree.tables.reading import read_cells, type_cells
from glasstree.tree.model import Model


@dataclass(frozen=True)
class TrainingRows:
    X: pd.DataFrame
    y: "pd.Series[Any]"
    weights: "pd.Series[Any] | None"
    classify: bool


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse a path that cannot be right before any work is done."""
    if output is None:
        return
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise InputError(f"{output} cannot be written: -o needs the name of a file in a folder that exists.")
    if output.exists() and any(source and source.exists() and output.samefile(source) for source in inputs):
        raise InputError(f"{output} is also an input, and would be lost. Give -o another name.")


def find_column(table: pd.DataFrame, name: str, option: str) -> str:
    names = list(table.columns)
    return names[column_position(names, name, option)]


def read_training(
    path: Path, target: str, weight: str | None, ignore: list[str], categorical: list[str], classify: bool | None
) -> TrainingRows:
    cells = read_cells(path)
    target, weight = find_column(cells, target, "--target"), weight and find_column(cells, weight, "--weight")
    ignore = [find_column(cells, name, "--ignore") for name in ignore]
    categorical = [find_column(cells, name, "--categorical") for name in categorical]
    if target in (weight, *ignore):
        raise InputError(f"{target!r} is the target, so it cannot also be ignored or give the weights.")
    table = with_labels(type_cells(cells, as_text=categorical), target, path)
    y = table[target]
    if classify is None:
        classify = y.dtype.kind not in "iuf"
    if classify and y.dtype.kind == "f":
        y = y.astype("int64") if (y % 1 == 0).all() else cells[target][y.index]
    X = table.drop(columns=[target, *ignore, *([weight] if weight else [])])
    X = X.drop(columns=[name for name in X.columns if name not in categorical and _leave_out(name, X[name])])
    if X.shape[1] == 0:
        raise InputError(f"{path} has no column left to predict {target!r} from. It needs at least one feature.")
    return TrainingRows(X, y, table[weight] if weight else None, classify)


def read_validation(path: Path, rows: TrainingRows) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    cells, target = read_cells(path), str(rows.y.name)
    find_column(cells, target, f"For {path}, --target")
    texts = [name for name, column in [*rows.X.items(), (target, rows.y)] if column.dtype.kind not in "iuf"]
    table = with_labels(type_cells(cells, as_text=[str(name) for name in texts]), target, path)
    return table, table[target]


def read_for_model(path: Path, model: Model, target: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A file's cells as they are, and typed as the model's columns were."""
    cells = read_cells(path)
    levels: dict[str, tuple[Level, ...]] = {column.name: column.levels for column in model.schema.columns}
    levels[target or model.objective.targets[0].name] = model.objective.targets[0].classes
    table = type_cells(cells, as_text=[name for name, own in levels.items() if own])
    for name in table.columns:
        if own := {str(level): level for level in levels.get(name, ())}:
            table[name] = table[name].map(lambda cell, own=own: own.get(cell, cell))
    return cells, table


def features_of(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    """A model fitted on an array takes columns called x0, x1, … if the file has them, and else goes by position."""
    return table[model.schema.names] if set(model.schema.names) <= set(table.columns) else table


def with_labels(table: pd.DataFrame, target: str, path: Path) -> pd.DataFrame:
    unlabelled = table[target].isna()
    if unlabelled.all():
        raise InputError(f"The column {target!r} of {path} is empty. It needs the values to be predicted.")
    if unlabelled.any():
        warning(f"{counted(int(unlabelled.sum()), 'row')} without a value for {target} left out")
    return table[~unlabelled]


def _leave_out(name: str, column: "pd.Series[Any]") -> bool:
    if column.dtype.kind == "O" and is_identifier(column.nunique(), len(column)):
        warning(f"{name} is different in every row, so it was left out")
        return True
    if column.dtype.kind in "iu" and len(column) >= 5 and (np.diff(column) == 1).all():
        warning(f"{name} counts up like a row number. If it is one, leave it out with --ignore {name}")
    return False
