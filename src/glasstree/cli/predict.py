"""glasstree predict"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glasstree.cli.console import note, showing_progress, warning
from glasstree.cli.options import AsJson, Data, ModelPath
from glasstree.errors import InputError, counted
from glasstree.files import replacing

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: ModelPath,
    data: Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give the table back as CSV, with a prediction column added."""
    import pandas as pd

    from glasstree.cli import inputs
    from glasstree.estimators.loading import load

    inputs.check_output(output, data, model)
    estimator = load(model)
    if proba and not estimator._fitted.objective.classifies:
        raise InputError("--proba is for classification, and this is a regression tree. Leave it out.")
    cells, table = inputs.read_for_model(data, estimator._fitted)
    with showing_progress():
        added = _predictions(estimator, inputs.features_of(table, estimator._fitted), proba)
    result = pd.concat(
        [cells, pd.DataFrame({_free_name(name, cells): values for name, values in added.items()})], axis=1
    )
    if as_json:
        import msgspec

        content = msgspec.json.encode(result.to_dict("records")) + b"\n"
    else:
        content = result.to_csv(index=False, lineterminator="\n").encode()
    if output is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as stream:
        stream.write(content)
    note(f"Wrote {counted(len(result), 'row')} to {output}")


def _predictions(estimator: Any, X: "pd.DataFrame", proba: bool) -> dict[str, Any]:
    targets = estimator._fitted.objective.targets
    suffixes = [""] if len(targets) == 1 else [f"_{target.name}" for target in targets]
    predictions = estimator.predict(X).reshape(len(X), -1).T
    added = {f"prediction{suffix}": column for suffix, column in zip(suffixes, predictions, strict=True)}
    if proba:
        import warnings

        with warnings.catch_warnings(action="ignore"):  # predict has given them
            shares = estimator.predict_proba(X)
        for suffix, target, own in zip(suffixes, targets, [shares] if len(targets) == 1 else shares, strict=True):
            added |= {
                f"probability{suffix}_{label}": column for label, column in zip(target.classes, own.T, strict=True)
            }
    return added


def _free_name(name: str, table: "pd.DataFrame") -> str:
    free, number = name, 1
    while free in table.columns:
        number += 1
        free = f"{name}_{number}"
    if free != name:
        warning(f"The table already has a column {name}, so the new one is {free}")
    return free
