"""`glasstree evaluate`: score a saved model on a labelled table."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from glasstree import progress
from glasstree.cli.console import note, print_json, showing_progress, warning
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import (
    AsJson,
    Count,
    Data,
    Duration,
    Exposure,
    ModelPath,
    Reading,
    TrueValues,
    Weight,
    option,
)
from glasstree.errors import InputError
from glasstree.language import tr, tr_context, tr_noop, tr_plural

if TYPE_CHECKING:
    from glasstree.arrays import Array
    from glasstree.cli.evaluation_rows import EvaluationRows
    from glasstree.data.schema import Target


@command_help(
    tr_noop("Score a saved model on a table that has the true values."),
    example="glasstree evaluate model.json test.csv",
)
def evaluate(
    *,
    model: ModelPath,
    data: Data,
    target: TrueValues = None,
    weight: Weight = None,
    count: Count = None,
    exposure: Exposure = None,
    duration: Duration = None,
    plot: Annotated[
        Path | None,
        option("FILE", tr_noop("Also plot the ROC, gains and calibration curves, in a .png, .svg or .pdf file.")),
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import builtin, evaluation_rows, inputs, pictures, reports
    from glasstree.estimators.curves import NOT_FOR_SURVIVAL
    from glasstree.estimators.loading import load
    from glasstree.explain.predictions import model_predictions
    from glasstree.explain.survival import has_ordered_pair
    from glasstree.render.charts.event_charts import event_charts
    from glasstree.render.charts.event_plots import draw_side_by_side
    from glasstree.render.wording.event_summary import unranked_note
    from glasstree.render.wording.summary import scores_text

    inputs.check_output(plot, model, data)
    pictures.check_picture("--plot", plot, is_plot=True)
    estimator = load(model)
    fitted_model = estimator._fitted_model
    task = fitted_model.task
    if len(task.targets) > 1:
        message = tr("evaluate scores a single target, and this model has several. Use predict, or score in Python.")
        raise InputError(message)
    if plot is not None and task.has_durations:
        raise InputError(tr(NOT_FOR_SURVIVAL))
    opened_table = inputs.open_file(data, reading, fitted_model.schema.conventions)
    names = evaluation_rows.ColumnNames(target, weight, count, exposure, duration)
    rows = evaluation_rows.read_evaluation_rows(opened_table, fitted_model, names)
    held_out_rows = builtin.validation_rows(data)
    if held_out_rows:
        numbers = builtin.row_numbers_text(held_out_rows)
        note(tr("{name}: Only the validation set is scored, which is rows {numbers}.", name=data, numbers=numbers))
        rows = rows.only(held_out_rows)
    evaluation_rows.note_missing_roles(fitted_model.weighting, weight, count)
    with progress.step(tr_noop("Predicting")):
        X = estimator._encode(rows.X)
        predictions = model_predictions(fitted_model, X, rows.actual, rows.weights, rows.counts)
        intervals = reports.interval_scores(fitted_model, X, rows.actual, rows.weights)

    n_rows = int(rows.counts.sum())
    is_weighted = bool(weight)
    rows_text = _rows_text(n_rows, is_weighted)
    evaluation = _Evaluation(
        fields={"rows": n_rows, **asdict(predictions.score(task))},
        lines=[scores_text(task, predictions, rows_text, ranking_first=task.event is not None)],
        is_weighted=is_weighted,
    )
    if intervals is not None:
        evaluation.fields |= intervals._asdict()
        evaluation.lines.append(intervals.text(rows_text))
    if task.has_durations and not has_ordered_pair(rows.actual):  # the text says why
        evaluation.fields |= {"score": None, "standard_error": None}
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
        with showing_progress(), progress.step(tr_noop("Plotting")):
            axes = draw_side_by_side(event_charts(task, predictions), _plot_title(n_rows, is_weighted))
            pictures.write_plot(axes, plot)


def _rows_text(n_rows: int, is_weighted: bool) -> str:
    if is_weighted:
        return tr_plural("{n:,} row, by weight", "{n:,} rows, by weight", n_rows)
    if n_rows == 1:  # The plural message "{n:,} rows" is for the rows of a file, which Chinese calls by another word.
        return tr_context("rows that are scored", "1 row")
    return tr_context("rows that are scored", "{n_rows:,} rows", n_rows=n_rows)


def _plot_title(n_rows: int, is_weighted: bool) -> str:
    if is_weighted:
        return tr_plural("On {n:,} row, by weight", "On {n:,} rows, by weight", n_rows)
    return tr_plural("On {n:,} row", "On {n:,} rows", n_rows)


@dataclass
class _Evaluation:
    """The result, in both of the forms that it can be printed in."""

    fields: dict[str, Any]  # for --json
    lines: list[str]
    is_weighted: bool


def _add_confusion_matrix(
    evaluation: _Evaluation, target: "Target", rows: "EvaluationRows", decisions: "Array"
) -> None:
    from glasstree.data.targets import UNKNOWN_CLASS
    from glasstree.render.formats import document
    from glasstree.render.wording import summary

    has_unknown_class = rows.actual[:, 0] == UNKNOWN_CLASS
    n_unknown = int(rows.counts[has_unknown_class].sum())
    if n_unknown:
        message = tr_plural(
            "{n:,} row of a class not met in training counted as wrong",
            "{n:,} rows of a class not met in training counted as wrong",
            n_unknown,
        )
        warning(message)

    confusion = summary.confusion_matrix(target, rows.actual, decisions, rows.weights)
    accuracy = confusion.trace() / rows.weights.sum()
    evaluation.fields |= {"accuracy": accuracy, "classes": target.classes, "confusion": confusion.tolist()}
    if evaluation.fields["measure"] != "accuracy":  # with costs, the main score is the mean cost
        if evaluation.is_weighted:
            evaluation.lines.append(tr("Accuracy, by weight: {accuracy:.1%}", accuracy=accuracy))
        else:
            evaluation.lines.append(tr("Accuracy: {accuracy:.1%}", accuracy=accuracy))
    table = summary.confusion_table(target, confusion)
    evaluation.lines += ["", document.as_text([table])]


# What each task adds to its main score. Regression adds nothing.
_DETAILS_BY_TASK = {"classification": _add_confusion_matrix}
