"""glasstree fit"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.console import note, print_json, showing_progress
from glasstree.cli.options import AsJson, Data, Weight

_SCREEN_LINES = 42
_QUICK_CELLS = 250_000  # rows × columns up to which an estimate costs only seconds


class Algorithm(StrEnum):
    CART = "cart"
    C45 = "c45"
    ID3 = "id3"


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def fit(
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    algorithm: Annotated[Algorithm, typer.Option(case_sensitive=False, help="The kind of tree.")] = Algorithm.CART,
    pruning: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto, none, pre, reduced_error, pessimistic, error_based, entropy_loss or cost_complexity.",
        ),
    ] = "auto",
    max_leaves: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many leaves.")] = None,
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="At most this many tests for a row.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")] = None,
    categorical: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Take a column's values as categories. Repeatable.")
    ] = None,
    task: Annotated[Task | None, typer.Option(help="By default, CART takes a numeric target as regression.")] = None,
    weight: Weight = None,
    cost: Annotated[
        list[str] | None,
        typer.Option(metavar="ACTUAL:PREDICTED=5", help="The cost of one kind of mistake; others cost 1. Repeatable."),
    ] = None,
    validation: Annotated[Path | None, typer.Option(metavar="FILE", help="Held-out rows for the pruning.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PARAMETER=VALUE",
            help="Any parameter, such as min_samples_leaf=5 or pruning__standard_errors=1. Repeatable.",
        ),
    ] = None,
    estimate: Annotated[
        bool | None,
        typer.Option(
            help=f"Estimate the score on unseen rows by cross-validation. On by default up to {_QUICK_CELLS:,} cells.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Grow, prune and print a tree, with an estimate of its score."""
    from glasstree.cli import building, inputs, reports
    from glasstree.estimators.scoring import cross_validate

    inputs.check_output(output, data, validation)
    classify = None if task is None else task is Task.CLASSIFICATION
    if classify is None and (algorithm is not Algorithm.CART or cost):
        classify = True
    rows = inputs.read_training(data, target, weight, ignore or [], categorical or [], classify)
    estimator = building.build_estimator(algorithm, rows, pruning, max_leaves, max_depth, cost or [], settings or [])
    X_val, y_val = inputs.read_validation(validation, rows) if validation else (None, None)
    training = estimator._prepare(rows.X, rows.y, rows.weights, X_val, y_val)
    wanted = training.sample.cells.size <= _QUICK_CELLS if estimate is None else estimate
    with showing_progress():
        estimator._fit(training)
        if output is not None:
            estimator.save(output)
        score = cross_validate(training, 10 if len(training.sample) < 500 else 5) if wanted else None
    if as_json:
        print_json(reports.training_json(estimator, training, score))
    else:
        print(reports.data_line(data.name, training), end="\n\n")
        print(reports.screen_tree(estimator, _SCREEN_LINES))
        if score is not None:
            print(f"\n{reports.estimate_line(score, training)}")
        elif estimate is None and not wanted:
            note("The table is large, so its score on unseen rows was not estimated. Add --estimate for that.")
    if output is not None:
        note(f"Saved {output}")
