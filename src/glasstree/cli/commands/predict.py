"""`glasstree predict`: add a saved model's predictions to a table."""

from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.cluster import running
from glasstree.cli.console import note
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, Cluster, Data, ModelPath, Reading, Times, check_not_with_json, option
from glasstree.cli.outputs import choose_format, named_format
from glasstree.errors import InputError
from glasstree.file_types import CSV, JSON, PARQUET, TSV, XLSX, Format
from glasstree.language import tr, tr_noop, tr_plural

_FILE_FORMATS = (CSV, TSV, XLSX, PARQUET, JSON)
_FOLDER_FORMATS = (CSV, TSV, PARQUET)
MAX_REASONS = 100
_REASONS_HELP = tr_noop(
    "Also add each row's N strongest reasons, with their SHAP values: the columns that most raised the probability of "
    "the event, or else of the predicted class, or that moved a predicted number furthest."
)
_EVENT_HELP = tr_noop("With --reasons, explain the probability of this class, in place of the model's own event.")


@command_help(
    tr_noop("Copy a table, and add a column with each row's prediction."),
    tr_noop("If the tree's leaves were given names or decisions, it also adds the columns leaf_name and decision."),
    tr_noop("A tree with an event also adds the probabilities, and the number of the row's segment as risk_group."),
    tr_noop("If the model was fitted with --interval, it also adds the columns lower and upper."),
    tr_noop(
        "A survival tree predicts the relative risk. It also adds risk_group, median_survival, and a column such as "
        "survival_365 for each time. A cell is empty if its leaf was not followed for long enough to tell."
    ),
    example="glasstree predict model.json new.csv -o predicted.csv",
)
def predict(
    *,
    model: ModelPath,
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=tr_noop("Write to this .csv, .tsv, .xlsx, .parquet or .json file. With Dask, name a new folder."),
        ),
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help=tr_noop("Also add the probability of each class."))] = False,
    leaf: Annotated[bool, typer.Option("--leaf", help=tr_noop("Also add the id of each row's leaf."))] = False,
    reasons: Annotated[int | None, option("N", _REASONS_HELP, min=1, max=MAX_REASONS)] = None,
    event: Annotated[str | None, option("CLASS", _EVENT_HELP)] = None,
    times: Times = None,
    guard: Annotated[
        bool,
        typer.Option(
            help=tr_noop("In CSV, put an apostrophe before any text that a spreadsheet would run as a formula.")
        ),
    ] = True,
    as_json: AsJson = False,
    cluster: Cluster,
    reading: Reading,
) -> None:
    from glasstree.cli import builtin, inputs, scored
    from glasstree.cli.parsing import parse_times
    from glasstree.estimators.loading import load

    survival_times = () if times is None else parse_times(times)
    extras = scored.Extras(proba=proba, leaf=leaf, times=survival_times, n_reasons=reasons or 0, event=event)
    if cluster.is_requested:
        builtin.check_not_on_dask(data)
        folder = _checked_folder(output, as_json)
        estimator = load(model)
        extras.check(estimator._fitted_model)
        with running(cluster):
            from glasstree.cli import folders

            folders.score(estimator, data, folder, named_format(folder, _FOLDER_FORMATS), reading, extras, guard)
        return

    inputs.check_output(output, data, model)
    file_format = _file_format(output, as_json)
    estimator = load(model)
    extras.check(estimator._fitted_model)
    schema = estimator._fitted_model.schema
    opened_table = inputs.open_file(data, reading, schema.conventions)
    X, input_columns = inputs.read_for_prediction(opened_table, schema, file_format)
    added_columns = scored.predictions(estimator, X, extras)
    scored.write(input_columns, added_columns, output, file_format, guard)
    if output is not None:
        note(tr_plural("Wrote {n:,} row to {path}", "Wrote {n:,} rows to {path}", len(X), path=output))


def _checked_folder(output: Path | None, as_json: bool) -> Path:
    if output is None or output.exists() or not output.absolute().parent.is_dir() or as_json:
        raise InputError(tr("With Dask the result is a folder of files. Give -o the name of a new one, and no --json."))
    choose_format(tr("With Dask, -o"), output, _FOLDER_FORMATS)  # refuses a name that promises another format
    return output


def _file_format(output: Path | None, as_json: bool) -> Format:
    if not as_json:
        return choose_format("-o", output, _FILE_FORMATS)
    names_another_format = named_format(output, _FILE_FORMATS) not in (None, JSON)
    check_not_with_json(as_json, {f"-o {output}": names_another_format})
    return choose_format("-o", output, [JSON])
