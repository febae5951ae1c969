"""glasstree fit"""

from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.console import note, print_json, showing_progress
from glasstree.cli.options import AsJson, Data, Learner, Problem, Reading

_SCREEN_LINES = 42
_QUICK_CELLS = 250_000  # rows × columns up to which an estimate costs only seconds


def fit(
    *,
    data: Data,
    problem: Problem,
    learner: Learner,
    estimate: Annotated[
        bool | None,
        typer.Option(
            help=f"Estimate the score on unseen rows by cross-validation. On by default up to {_QUICK_CELLS:,} cells.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Grow, prune and print a tree, with an estimate of its score."""
    from glasstree.cli import building, inputs, reports
    from glasstree.estimators.scoring import cross_validate

    inputs.check_output(output, data, learner.validation)
    estimator, training = building.prepare(data, problem, learner, reading)
    wanted = training.sample.cells.size <= _QUICK_CELLS if estimate is None else estimate
    with showing_progress():
        estimator._fit(training)
        if output is not None:
            estimator.save(output)
        score = cross_validate(training, 10 if len(training.sample) < 500 else 5) if wanted else None
    if as_json:
        print_json(reports.training_json(estimator, training, score))
    else:
        print(reports.data_line("standard input" if str(data) == "-" else data.name, training), end="\n\n")
        print(reports.screen_tree(estimator, _SCREEN_LINES))
        if score is not None:
            print(f"\n{reports.estimate_line(score, training)}")
        elif estimate is None and not wanted:
            note("The table is large, so its score on unseen rows was not estimated. Add --estimate for that.")
    if output is not None:
        note(f"Saved {output}")
