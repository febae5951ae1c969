"""glasstree export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from glasstree.cli.console import deliver, showing_progress
from glasstree.cli.options import ModelPath, Output, Reading
from glasstree.errors import InputError


class Form(StrEnum):
    SVG = "svg"
    PNG = "png"
    DOT = "dot"
    MERMAID = "mermaid"
    RULES = "rules"
    HTML = "html"


_PICTURES = (Form.SVG, Form.PNG)


def export(
    *,
    model: ModelPath,
    to: Annotated[Form, typer.Option(case_sensitive=False, help="The form to write it in.")],
    output: Output = None,
    max_depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Fold a picture below this depth. By default it suits a slide."),
    ] = None,
    highlight: Annotated[
        Path | None, typer.Option(metavar="DATA", help="In a picture, mark the path of a row of this table.")
    ] = None,
    row: Annotated[int, typer.Option(metavar="N", help="That row, counted from 1.")] = 1,
    reading: Reading,
) -> None:
    """Write a saved tree as a picture, as rules or as a page."""
    from glasstree.cli import inputs
    from glasstree.estimators.loading import load

    inputs.check_output(output, model, highlight)
    for flag, given, forms in (
        ("--max-depth", max_depth, (*_PICTURES, Form.DOT, Form.MERMAID)),
        ("--highlight", highlight, _PICTURES),
    ):
        if given is not None and to not in forms:
            raise InputError(f"{flag} is for --to {', '.join(forms)}. Leave it out.")
    estimator = load(model)
    options: dict[str, Any] = {} if max_depth is None else {"max_depth": max_depth}
    if highlight is not None:
        options["highlight"] = inputs.read_rows(highlight, reading, estimator._fitted.schema, [row])[0]
    with showing_progress():
        content = getattr(estimator, f"to_{to}")(**options)
    deliver(content, output)
