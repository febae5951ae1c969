"""`glasstree segments`: a tree's leaves as a ranked table, with new files checked against it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.console import note
from glasstree.cli.help_pages import command_help
from glasstree.cli.limits import Limits
from glasstree.cli.options import (
    AsJson,
    Count,
    Duration,
    Exposure,
    ModelPath,
    Reading,
    Times,
    TreeNumber,
    Weight,
    check_not_with_json,
    option,
)
from glasstree.cli.outputs import choose_format, named_format
from glasstree.errors import InputError
from glasstree.file_types import CSV, JSON, TEXT, TSV, XLSX, Format
from glasstree.language import join_sentences, tr, tr_noop

_FORMATS = (TEXT, XLSX, CSV, TSV, JSON)
_PLOT_HELP = tr_noop(
    "For a survival tree, also plot the Kaplan–Meier curves of the training rows, in a .png, .svg or .pdf file."
)


@command_help(
    tr_noop("List a tree's leaves as ranked segments, and check new rows against them."),
    example="glasstree segments model.json later.csv -o segments.xlsx",
)
def segments(
    *,
    model: ModelPath,
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DATA",
            help=tr_noop("Tables of new rows, with or without outcomes, to set beside the training figures."),
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=tr_noop("Write to this .xlsx, .csv, .tsv, .json or .txt file.")
        ),
    ] = None,
    event: Annotated[
        str | None,
        option("CLASS", tr_noop("The class to rank by. By default it is the model's event, or the rarer of two.")),
    ] = None,
    target: Annotated[
        str | None,
        option("COLUMN", tr_noop("The column with the outcomes, if its name is not the same as in training.")),
    ] = None,
    weight: Weight = None,
    count: Count = None,
    exposure: Exposure = None,
    duration: Duration = None,
    times: Times = None,
    plot: Annotated[Path | None, option("FILE", _PLOT_HELP)] = None,
    limits: Limits,
    tree: TreeNumber = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import evaluation_rows, inputs, pictures, segment_files
    from glasstree.cli.building import open_model

    paths = data or []
    names = evaluation_rows.ColumnNames(target, weight, count, exposure, duration)
    options = {f"--{role}": name for role, name in vars(names).items()} | limits.by_flag
    _check_has_data(paths, options)
    inputs.check_output(output, model, *paths)
    inputs.check_output(plot, model, *paths)
    pictures.check_picture("--plot", plot, is_plot=True)
    file_format = _file_format(output, as_json)
    estimator = open_model(model, tree, times)
    segmentation = segment_files.segmentation_for(estimator, event)
    if limits.min_auc is not None and segmentation.model.task.has_durations:
        raise InputError(tr("--min-auc cannot be checked, since a survival tree has no AUC. Leave it out."))
    if plot is not None and not segmentation.model.task.has_durations:
        raise InputError(tr("--plot draws survival curves, which only a survival tree has. Leave it out."))
    limits.check_usable(len(segmentation.leaves), has_auc=segmentation.rates is not None)

    files = [segment_files.monitor_file(estimator, segmentation, path, reading, names) for path in paths]
    if files and tree is None:  # One tree of several has the weights of its bootstrap sample or of boosting.
        evaluation_rows.note_missing_roles(segmentation.model.weighting, weight, count)
    verdict = limits.judge(files)
    settings = [(tr("Model file"), str(model)), ("--tree", tree), *options.items()]
    given_settings = [(name, value) for name, value in settings if value is not None]
    segment_files.write(estimator, segmentation, files, verdict, given_settings, output, file_format)
    if plot is not None:
        pictures.write_survival_curves(estimator, plot)

    for failure in verdict.failures:
        note(failure)
    if verdict.obstacles:
        raise InputError(join_sentences(verdict.obstacles))
    if verdict.failures:
        raise typer.Exit(1)


def _check_has_data(paths: list[Path], value_by_flag: Mapping[str, object]) -> None:
    for flag, value in value_by_flag.items():
        if value is not None and not paths:
            raise InputError(tr("{flag} is for new rows. Name at least one table after the model.", flag=flag))


def _file_format(output: Path | None, as_json: bool) -> Format:
    names_another_format = named_format(output, _FORMATS) not in (None, TEXT, JSON)
    check_not_with_json(as_json, {f"-o {output}": names_another_format})
    return choose_format("-o", output, [JSON] if as_json else _FORMATS)
