"""glasstree predict"""

from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.options import AsJson, Data, ModelPath, Reading


def predict(
    *,
    model: ModelPath,
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write to a .csv, .tsv, .xlsx or .parquet file."),
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    guard: Annotated[
        bool, typer.Option(help="In CSV, put ' before text that a spreadsheet would run as a formula.")
    ] = True,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Give the table back with a prediction column added."""
    from glasstree.cli import inputs, scored
    from glasstree.estimators.loading import load
    from glasstree.tables.writing import check_format

    inputs.check_output(output, data, model)
    if output is not None:
        check_format(output)
    estimator = load(model)
    schema = estimator._whole.schema
    typist = inputs.open_file(data, reading, schema.conventions)
    added = scored.predictions(estimator, inputs.read_features(typist, schema), proba)
    scored.write(typist, schema, added, output, guard, as_json)
