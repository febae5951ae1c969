"""glasstree predict"""

from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.cluster import running
from glasstree.cli.console import note, showing_progress
from glasstree.cli.options import AsJson, Cluster, Data, ModelPath, Reading, check_not_with_json
from glasstree.errors import InputError, counted


def predict(
    *,
    model: ModelPath,
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write to a .csv, .tsv, .xlsx or .parquet file; with Dask, a folder."
        ),
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    guard: Annotated[
        bool, typer.Option(help="In CSV, put ' before text that a spreadsheet would run as a formula.")
    ] = True,
    as_json: AsJson = False,
    cluster: Cluster,
    reading: Reading,
) -> None:
    """Give the table back with a prediction column added."""
    from glasstree.cli import inputs, scored
    from glasstree.estimators.loading import load
    from glasstree.tables.writing import TYPED_SUFFIXES, check_format

    if cluster:
        if output is None or output.exists() or not output.absolute().parent.is_dir() or as_json:
            raise InputError("With Dask the result is a folder of files. Give -o the name of a new one, and no --json.")
        estimator = load(model)
        with running(cluster):
            from glasstree.cli import folders

            folders.score(estimator, data, output, reading, proba, guard)
        return
    inputs.check_output(output, data, model)
    if output is not None:
        check_format(output)
        check_not_with_json(as_json, {f"A {output.suffix} file": output.suffix.lower() in TYPED_SUFFIXES})
    estimator = load(model)
    schema = estimator._whole.schema
    typist = inputs.open_file(data, reading, schema.conventions)
    X = inputs.read_features(typist, schema)
    with showing_progress():
        added = scored.predictions(estimator, X, proba)
    scored.write(typist, schema, added, output, guard, as_json)
    if output is not None:
        note(f"Wrote {counted(len(X), 'row')} to {output}")
