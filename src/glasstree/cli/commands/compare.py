"""`glasstree compare`: score several kinds of tree on one table."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

from glasstree.cli.console import print_json
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, Data, Learner, MaxLeaves, Problem, Reading, option
from glasstree.language import tr_noop


@command_help(
    tr_noop("Cross-validate several kinds of tree, and recommend one."),
    tr_noop("Every kind that suits the table is scored on the same folds. With --event, they are ranked by AUC."),
    tr_noop("With --duration, the survival trees are compared, by their concordance."),
    example="glasstree compare penguins.csv --target species",
)
def compare(
    *,
    data: Data,
    problem: Problem,
    max_leaves: MaxLeaves = None,
    plot: Annotated[
        Path | None, option("FILE", tr_noop("Also plot score against size, in a .png, .svg or .pdf file."))
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import building, builtin, inputs, pictures, reports
    from glasstree.estimators.comparing import compare_like

    inputs.check_output(plot, data)
    pictures.check_picture("--plot", plot, is_plot=True)
    # The recommendation is a `glasstree fit` command, which repeats these arguments.
    arguments = [str(data), *_as_arguments(problem), *_as_arguments(reading)]
    problem = builtin.complete_problem(data, problem)
    opened_table = inputs.open_file(data, reading)
    learner = Learner(max_leaves=max_leaves)
    rows = building.training_rows(opened_table, problem, learner)
    template = building.build_estimator(learner, rows, problem)
    held_out_rows = builtin.rows_to_hold_out(data, learner)
    weights = rows.weights if held_out_rows is None else building.weights_without(held_out_rows, rows)
    comparison = compare_like(template, rows.X, rows.y, weights, rows.roles, arguments)
    if as_json:
        print_json(reports.comparison_json(comparison))
    else:
        print(comparison._text(comparison.command))
    if plot is not None:
        pictures.write_plot(comparison.plot(), plot)


def _as_arguments(options: Problem | Reading) -> list[str]:
    """The command-line arguments that give these options, such as ["--target", "species", "--no-header"]."""
    arguments = []
    for field in fields(options):
        flag = field.name.replace("_", "-")
        value = getattr(options, field.name)
        if value == field.default:
            continue
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list):
            for item in value:
                arguments += [f"--{flag}", str(item)]
        else:
            arguments += [f"--{flag}", str(value)]
    return arguments
