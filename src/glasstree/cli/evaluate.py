"""`glasstree evaluate`: score a saved model on a labelled table."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from glasstree import progress
from glasstree.cli.console import note, print_json, showing_progress, warning
from glasstree.cli.options import AsJson, Count, Data, ModelPath, Reading, Weight, option
from glasstree.errors import InputError, counted
from glasstree.language import tr

if TYPE_CHECKING:
    from glasstree.arrays import Array
    from glasstree.cli.evaluation_rows import EvaluationRows
    from glasstree.data.schema import Target


def evaluate(
    *,
    model: ModelPath,
    data: Data,
    target: Annotated[
        str | None, option("COLUMN", "The column with the true values, if its name is not the same as in training.")
    ] = None,
    weight: Weight = None,
    count: Count = None,
    plot: Annotated[
        Path | None, option("FILE", "Also plot the ROC, gains and calibration curves, in a .png or .svg file.")
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Score a saved model on a table that has the true values.

    Example: glasstree evaluate model.json test.csv
    """
    from glasstree.cli import builtin, evaluation_rows, inputs, pictures
    from glasstree.estimators.loading import load
    from glasstree.explain.predictions import model_predictions
    from glasstree.render.event_charts import event_charts
    from glasstree.render.event_plots import draw_side_by_side
    from glasstree.render.event_summary import unranked_note
    from glasstree.render.summary import scores_text

    inputs.check_output(plot, model, data)
    pictures.check_picture("--plot", plot, is_plot=True)
    estimator = load(model)
    fitted_model = estimator._fitted_model
    task = fitted_model.task
    if len(task.targets) > 1:
        raise InputError(
            "evaluate scores a single target, and this model has several. Use predict, or score in Python."
        )
    opened_table = inputs.open_file(data, reading, fitted_model.schema.conventions)
    rows = evaluation_rows.read_evaluation_rows(opened_table, fitted_model, target, weight, count)
    held_out_rows = builtin.validation_rows(data)
    if held_out_rows:
        numbers = builtin.row_numbers_text(held_out_rows)
        note(tr("{name}: Only the validation set is scored, which is rows {numbers}.", name=data, numbers=numbers))
        rows = rows.only(held_out_rows)
    evaluation_rows.note_missing_roles(fitted_model.weighting, weight, count)
    with progress.step("Predicting"):
        predictions = model_predictions(fitted_model, estimator._encode(rows.X), rows.actual, rows.weights, rows.counts)

    n_rows = int(rows.counts.sum())
    by_weight = ", by weight" if weight else ""
    rows_text = f"{counted(n_rows, 'row')}{by_weight}"
    evaluation = _Evaluation(
        fields={"rows": n_rows, **asdict(predictions.score(task))},
        lines=[scores_text(task, predictions, rows_text, ranking_first=task.event is not None)],
        by_weight=by_weight,
    )
    if task.name in _DETAILS_BY_TASK:
        add_details = _DETAILS_BY_TASK[task.name]
        add_details(evaluation, task.targets[0], rows, predictions.decisions)

    if as_json:
        print_json(evaluation.fields)
        reason = unranked_note(task, predictions)
        if reason is not None:
            note(reason)
    else:
        print("\n".join(evaluation.lines), flush=True)
    if plot is not None:
        with showing_progress(), progress.step("Plotting"):
            axes = draw_side_by_side(event_charts(task, predictions), f"On {rows_text}")
            pictures.write_plot(axes, plot)


@dataclass
class _Evaluation:
    """The result, in both of the forms that it can be printed in."""

    fields: dict[str, Any]  # for --json
    lines: list[str]
    by_weight: str  # the words that mark a score as weighted, or nothing


def _add_confusion_matrix(
    evaluation: _Evaluation, target: "Target", rows: "EvaluationRows", decisions: "Array"
) -> None:
    from glasstree.data.targets import UNKNOWN_CLASS
    from glasstree.render import document, summary

    has_unknown_class = rows.actual[:, 0] == UNKNOWN_CLASS
    n_unknown = int(rows.counts[has_unknown_class].sum())
    if n_unknown:
        warning(f"{counted(n_unknown, 'row')} of a class not met in training counted as wrong")

    confusion = summary.confusion_matrix(target, rows.actual, decisions, rows.weights)
    accuracy = confusion.trace() / rows.weights.sum()
    evaluation.fields |= {"accuracy": accuracy, "classes": target.classes, "confusion": confusion.tolist()}
    if evaluation.fields["measure"] != "accuracy":  # with costs, the main score is the mean cost
        evaluation.lines.append(f"Accuracy{evaluation.by_weight}: {accuracy:.1%}")
    table = summary.confusion_table(target, confusion)
    evaluation.lines += ["", document.as_text([table])]


# What each task adds to its main score. Regression adds nothing.
_DETAILS_BY_TASK = {"classification": _add_confusion_matrix}
