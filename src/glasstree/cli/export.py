"""glasstree export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from glasstree.cli.console import deliver, showing_progress
from glasstree.cli.options import ModelPath, Output, Reading, TreeNumber
from glasstree.errors import InputError


class Form(StrEnum):
    SQL = "sql"
    PYTHON = "python"
    ONNX = "onnx"
    SVG = "svg"
    PNG = "png"
    DOT = "dot"
    MERMAID = "mermaid"
    RULES = "rules"
    HTML = "html"


_PICTURES = (Form.SVG, Form.PNG)
_FORMS_OF_OPTION = {
    "depth": (*_PICTURES, Form.DOT, Form.MERMAID),
    "highlight": _PICTURES,
    "check": (Form.SQL, Form.PYTHON, Form.ONNX),
    **dict.fromkeys(("table", "dialect", "column", "proba", "leaf", "expression"), (Form.SQL,)),
}
_DIALECTS = "sqlite (the default), duckdb, postgres, mysql, sqlserver, bigquery, snowflake or spark."


def export(
    *,
    model: ModelPath,
    to: Annotated[Form, typer.Option(case_sensitive=False, help="The form to write it in.")],
    output: Output = None,
    check: Annotated[
        Path | None,
        typer.Option(
            metavar="DATA", help="Run SQL (in SQLite), Python or ONNX on these rows, and compare with predict."
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table that SQL reads; data by default.")
    ] = None,
    dialect: Annotated[str | None, typer.Option(metavar="NAME", help=_DIALECTS)] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="What the database calls a column. Repeatable.")
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="In SQL, add each class's probability.")] = False,
    leaf: Annotated[bool, typer.Option("--leaf", help="In SQL, add the leaf's id.")] = False,
    expression: Annotated[bool, typer.Option("--expression", help="Give the SQL of the prediction alone.")] = False,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Fold a picture below this depth. By default it suits a slide."),
    ] = None,
    highlight: Annotated[
        Path | None, typer.Option(metavar="DATA", help="In a picture, mark the path of a row of this table.")
    ] = None,
    row: Annotated[
        int | None, typer.Option(metavar="N", help="That row, counted from 1; the first by default.")
    ] = None,
    tree: TreeNumber = None,
    reading: Reading,
) -> None:
    """Write a saved model as SQL, Python or ONNX, or as a picture, rules or a page."""
    from glasstree.cli import checking, inputs
    from glasstree.cli.building import open_model

    inputs.check_output(output, model, highlight, check)
    given: dict[str, Any] = {"depth": depth, "highlight": highlight, "check": check, "table": table}
    given |= {"dialect": dialect, "proba": proba or None, "leaf": leaf or None, "expression": expression or None}
    given["column"] = column
    options = {name: value for name, value in given.items() if value is not None}
    for name in options:
        if to not in _FORMS_OF_OPTION[name]:
            raise InputError(f"--{name} is for --to {', '.join(_FORMS_OF_OPTION[name])}. Leave it out.")
    if row is not None and highlight is None:
        raise InputError("--row goes with --highlight DATA. Add that, or leave it out.")
    options = {"max_depth" if name == "depth" else name: options[name] for name in options if name != "check"}
    estimator = open_model(model, tree)
    if not hasattr(estimator, f"to_{to}"):
        raise InputError(
            f"--to {to} is for a single tree, and this is a forest. Choose one of its trees with --tree N."
        )
    if options.pop("column", None):
        options["columns"] = dict(_renaming(text, estimator._ensemble.schema.names) for text in column or ())
    if highlight is not None:
        options["highlight"] = inputs.read_rows(
            highlight, reading, estimator._whole.schema, [1 if row is None else row]
        )[0]
    with showing_progress():
        content = getattr(estimator, f"to_{to}")(**options)
        content = content.SerializeToString() if to is Form.ONNX else content
    if check is not None:
        checking.check_export(estimator, to, content, check, reading)
    deliver(content, output)


def _renaming(text: str, names: list[str]) -> tuple[str, str]:
    if "=" not in text:
        raise InputError(f"--column {text!r} must be OLD=NEW.")
    old = max((name for name in names if text.startswith(f"{name}=")), key=len, default=text.partition("=")[0])
    return old, text[len(old) + 1 :]
