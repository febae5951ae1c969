"""glasstree explain"""

from typing import Annotated

import typer

from glasstree.cli.console import print_json, showing_progress
from glasstree.cli.options import AsJson, Data, ModelPath, Reading


def explain(
    *,
    model: ModelPath,
    data: Data,
    row: Annotated[list[int], typer.Option(metavar="N", help="The row of data, counted from 1. Repeatable.")],
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Say why a row gets its prediction."""
    from glasstree.cli import inputs
    from glasstree.estimators.loading import load

    estimator = load(model)
    X, places = inputs.read_rows(data, reading, estimator._fitted.schema, row)
    with showing_progress():
        reasons = estimator.explain(X)
    if as_json:
        names = ("prediction", "probabilities", "conditions", "notes", "leaves")
        print_json(
            [{"row": n} | {name: getattr(own, name) for name in names} for n, own in zip(row, reasons, strict=True)]
        )
    else:
        print("\n\n".join(f"Row {n} ({place}): {own}" for n, place, own in zip(row, places, reasons, strict=True)))
