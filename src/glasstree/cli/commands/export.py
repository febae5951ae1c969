"""`glasstree export`: write a saved model in another form."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glasstree import progress
from glasstree.cli import outputs
from glasstree.cli.console import note, write_result
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import ModelPath, Output, Reading, Times, TreeNumber, option
from glasstree.errors import InputError
from glasstree.export.exporters import EXPORTERS
from glasstree.file_types import PYTHON
from glasstree.language import join_items, tr, tr_noop, tr_plural

if TYPE_CHECKING:
    from glasstree.estimators.base.fitted import TreeEstimator

# These show how the model came about, so they are not among the exporters.
_CURVE = "curve"
_SCRIPT = "script"

# The choices of --to come from the table of exporters. A type checker cannot follow that.
if TYPE_CHECKING:
    Form = StrEnum
else:
    Form = StrEnum("Form", [*EXPORTERS, _CURVE, _SCRIPT])

_PARAMETER_BY_FLAG = {"depth": "max_depth", "column": "columns"}  # where the two names differ
_DIALECT_HELP = tr_noop(
    "The SQL dialect: sqlite (the default), duckdb, postgres, mysql, sqlserver, bigquery, snowflake or spark."
)
_EXPRESSION_HELP = tr_noop(
    "In SQL, write one expression and not a whole query: the prediction, or with --proba one probability, or with "
    "--leaf the leaf."
)
_LEAF_NAME_HELP = tr_noop("With --expression, give the name of each row's leaf.")
_DECISION_HELP = tr_noop("In SQL, give the decision that was set by hand for each row's leaf, or else the prediction.")
_INTERVAL_END_HELP = tr_noop("With --expression, give this end of the prediction interval.")
_RISK_GROUP_HELP = tr_noop("With --expression, give the number of each row's segment, where 1 is the riskiest.")
_EVENT_HELP = tr_noop(
    "With --expression --proba, the class whose probability is given. By default it is the model's event, or else the "
    "second of two classes."
)


@command_help(
    tr_noop("Write a saved model as code, a picture, rules or a web page."),
    tr_noop("The code can be SQL, Python, ONNX or PMML. With --to curve, it plots the pruning curve."),
    tr_noop("With --to script, it writes a Python program that repeats the edits that were made by hand."),
    example="glasstree export model.json --dialect postgres -o model.sql",
)
def export(
    *,
    model: ModelPath,
    to: Annotated[
        Form | None,
        typer.Option(
            case_sensitive=False, help=tr_noop("The form to write. By default it follows the suffix of the -o file.")
        ),
    ] = None,
    output: Output = None,
    check: Annotated[
        Path | None,
        option(
            "DATA",
            tr_noop(
                "Run the SQL (in SQLite), Python or ONNX on this table, and write it only if it agrees with the model."
            ),
        ),
    ] = None,
    table: Annotated[
        str | None, option("NAME", tr_noop("In SQL, the table to read from. The default is data."))
    ] = None,
    dialect: Annotated[str | None, option("NAME", _DIALECT_HELP)] = None,
    column: Annotated[
        list[str] | None,
        option("OLD=NEW", tr_noop("In SQL, read the model's column OLD from the column NEW. Repeatable.")),
    ] = None,
    uppercase: Annotated[bool, typer.Option("--uppercase", help=tr_noop("In SQL, write names in capitals."))] = False,
    proba: Annotated[bool, typer.Option("--proba", help=tr_noop("In SQL, add the probability of each class."))] = False,
    leaf: Annotated[bool, typer.Option("--leaf", help=tr_noop("In SQL, add the id of each row's leaf."))] = False,
    leaf_name: Annotated[bool, typer.Option("--leaf-name", help=_LEAF_NAME_HELP)] = False,
    decision: Annotated[bool, typer.Option("--decision", help=_DECISION_HELP)] = False,
    interval_end: Annotated[str | None, option("lower|upper", _INTERVAL_END_HELP)] = None,
    risk_group: Annotated[bool, typer.Option("--risk-group", help=_RISK_GROUP_HELP)] = False,
    expression: Annotated[bool, typer.Option("--expression", help=_EXPRESSION_HELP)] = False,
    event: Annotated[str | None, option("CLASS", _EVENT_HELP)] = None,
    depth: Annotated[
        int | None,
        option("N", tr_noop("In a picture, show the tree down to this depth. The default depth suits a slide."), min=0),
    ] = None,
    direction: Annotated[
        str | None, option("down|right", tr_noop("In a picture, the direction that the tree grows in."))
    ] = None,
    highlight: Annotated[
        Path | None, option("DATA", tr_noop("In a picture, mark the path of one row of this table."))
    ] = None,
    row: Annotated[
        int | None, option("N", tr_noop("The row to highlight, counting from 1. The default is the first."))
    ] = None,
    times: Times = None,
    tree: TreeNumber = None,
    reading: Reading,
) -> None:
    from glasstree.cli import inputs, pictures
    from glasstree.cli.building import open_model
    from glasstree.estimators.base.editing import EditingMixin

    inputs.check_output(output, model, highlight, check)
    form = to or _form_named_by(output)
    if form == _CURVE:
        pictures.check_picture(tr("For a curve, -o"), output or Path(tr("standard output")), is_plot=True)
    else:
        outputs.check_format("-o", output, PYTHON if form == _SCRIPT else EXPORTERS[form].file_type)
    flags = _given_flags(
        depth=depth,
        highlight=highlight,
        direction=direction,
        check=check,
        table=table,
        dialect=dialect,
        column=column,
        uppercase=uppercase,
        proba=proba,
        leaf=leaf,
        leaf_name=leaf_name,
        decision=decision,
        interval_end=interval_end,
        risk_group=risk_group,
        expression=expression,
        event=event,
    )
    _check_flags_suit_form(flags, form)
    if row is not None and highlight is None:
        raise InputError(tr("--row goes with --highlight DATA. Add that, or leave it out."))

    estimator = open_model(model, tree, times)
    if form == _SCRIPT:
        assert isinstance(estimator, EditingMixin)
        write_result(estimator.to_script(), output)
        return
    _check_model_has_form(estimator, form)
    if form == _CURVE:
        from glasstree.plots import pruning_curve

        assert output is not None  # `check_picture` has refused standard output
        pictures.write_plot(pruning_curve(estimator), output)
        return

    options = _export_options(estimator, flags, row, reading)
    if check is None:
        with progress.step(tr_noop("Exporting")):
            content = estimator.export(form, **options)
    else:
        content = _export_and_check(estimator, form, options, check, reading)
    if expression and proba and event is None:
        _note_default_class(estimator)
    if form == "onnx":
        content = content.SerializeToString()
    write_result(content, output)


def _form_named_by(output: Path | None) -> str:
    for exporter in EXPORTERS.values():
        if outputs.named_format(output, [exporter.file_type]):
            return exporter.name
    forms = "|".join(Form)
    if output is None or not output.suffix:
        raise InputError(tr("Say what to write, with --to {forms}.", forms=forms))
    message = tr(
        "No form is known by the suffix {suffix} of {path}. Say what to write, with a name that ends in one of "
        "{suffixes}, or with --to {forms}.",
        suffix=output.suffix,
        path=output,
        suffixes=join_items([exporter.file_type.suffixes[0] for exporter in EXPORTERS.values()]),
        forms=forms,
    )
    raise InputError(message)


def _given_flags(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None and value is not False}


def _check_flags_suit_form(flags: dict[str, Any], form: str) -> None:
    if form == "pmml" and "check" in flags:
        message = tr(
            "--check cannot run PMML, since glasstree has no scoring engine. Leave it out, and compare your engine's "
            "results with those of glasstree predict."
        )
        raise InputError(message)
    for flag in flags:
        forms_with_flag = [exporter.name for exporter in EXPORTERS.values() if flag in exporter.flags]
        if form not in forms_with_flag:
            as_typed = flag.replace("_", "-")
            message = tr(
                "--{flag} is for --to {forms}. Leave it out.", flag=as_typed, forms=join_items(forms_with_flag)
            )
            raise InputError(message)


def _check_model_has_form(estimator: "TreeEstimator", form: str) -> None:
    has_form = hasattr(estimator, "prune") if form == _CURVE else estimator._can_export(form)
    if not has_form:
        message = tr("--to {form} is for a single tree, and this is a forest. Choose one with --tree N.", form=form)
        raise InputError(message)


def _export_options(
    estimator: "TreeEstimator", flags: dict[str, Any], row: int | None, reading: Reading
) -> dict[str, Any]:
    """Turn the flags, other than --check, into the keyword arguments of the estimator's `export`."""
    from glasstree.cli import inputs
    from glasstree.cli.parsing import parse_renaming
    from glasstree.tables.typed_names import levels_meant

    schema = estimator._fitted_model.schema
    options = {_PARAMETER_BY_FLAG.get(flag, flag): value for flag, value in flags.items() if flag != "check"}
    if flags.get("column"):
        options["columns"] = dict(parse_renaming(text, schema.names) for text in flags["column"])
    if "event" in flags:
        (options["event"],) = levels_meant([flags["event"]], estimator._fitted_model.task.targets[0].classes)
    if "highlight" in flags:
        row_number = 1 if row is None else row
        highlighted_row, _ = inputs.read_rows(flags["highlight"], reading, schema, [row_number])
        options["highlight"] = highlighted_row
    return options


def _note_default_class(estimator: "TreeEstimator") -> None:
    from glasstree.export.sql.text import probability_class

    task = estimator._fitted_model.task
    label = task.targets[0].classes[probability_class(task, event=None)]
    note(tr("The expression gives the probability of {label!r}. For another class, add --event CLASS.", label=label))


def _export_and_check(
    estimator: "TreeEstimator", form: str, options: dict[str, Any], data: Path, reading: Reading
) -> Any:
    """Export, and run the result on a table. If any row differs from `predict`, the command ends with status 1."""
    from glasstree.cli import inputs
    from glasstree.export.checking import ENGINES, ExportMismatchError

    schema = estimator._fitted_model.schema
    opened_table = inputs.open_file(data, reading, schema.conventions)
    X = inputs.read_features(opened_table, schema)

    def name_row(row: int) -> str:
        place_in_file = opened_table.raw.source.place(opened_table.raw.places[row])
        return tr("Row {number} ({place})", number=row + 1, place=place_in_file)

    progress.report(tr_noop("Exporting"))
    try:
        content = estimator.export(form, check=X, **options)
    except ExportMismatchError as error:
        for line in error.lines(name_row):
            note(line)
        note(tr("Nothing was written."))
        raise typer.Exit(1) from None
    message = tr_plural(
        "Checked in {engine}: none of {n:,} row differs from predict.",
        "Checked in {engine}: none of {n:,} rows differs from predict.",
        len(X),
        engine=ENGINES[form],
    )
    note(message)
    return content
