"""`glasstree steps`: fit a tree and show each calculation that led to it."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from glasstree.cli.console import json_bytes, write_result
from glasstree.cli.options import AsJson, Data, Learner, Output, Picture, Problem, Reading, check_not_with_json, option
from glasstree.cli.outputs import choose_format
from glasstree.file_types import HTML, JSON, MARKDOWN, TEXT, Format

if TYPE_CHECKING:
    from glasstree.render.steps import Steps
    from glasstree.tree.model import Model

_MAX_NODES_SHOWN = 100  # unless --depth asks for more


class Form(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"


_FORMATS = {Form.TEXT: TEXT, Form.MARKDOWN: MARKDOWN, Form.HTML: HTML}


def steps(
    *,
    data: Data,
    problem: Problem,
    learner: Learner,
    every_split: Annotated[
        bool, typer.Option("--every-split", help="List every threshold and partition, not only each column's best.")
    ] = False,
    depth: Annotated[
        int | None,
        option("N", f"Show the nodes down to this depth. By default, up to {_MAX_NODES_SHOWN} nodes are shown.", min=0),
    ] = None,
    to: Annotated[
        Form | None,
        typer.Option(help="The form to write. By default it follows the suffix of the -o file, or else is text."),
    ] = None,
    output: Output = None,
    picture: Picture = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Fit a tree and show each calculation, as a textbook would.

    It shows how each column scored at each node, how ties were broken, why growing stopped, and what was pruned.

    Example: glasstree steps weather.csv --target play --algorithm id3
    """
    from glasstree.cli import building, inputs, pictures

    check_not_with_json(as_json, {"--to": to})
    inputs.check_output(output, data, learner.validation)
    inputs.check_output(picture, data, learner.validation, output)
    file_format = choose_format("-o", output, _allowed_formats(to, as_json))
    pictures.check_picture("--picture", picture)
    setup = building.prepare(data, problem, learner, reading)
    estimator = setup.estimator
    prepared = setup.prepared
    building.require_single_tree(prepared, "steps")
    prepared.warn_of_duplicates(estimating=False)
    estimator._fit(prepared)
    estimator._warn_of_single_leaf(prepared)
    if depth is None:
        depth = _default_depth(estimator._tree_model)
    working = estimator._steps(prepared, every_split, depth)

    if file_format == JSON:
        text = _as_json(working)
    elif file_format == TEXT:
        text = f"{working.to_text()}\n\n{estimator.to_text(max_depth=depth)}"
    elif file_format == MARKDOWN:
        text = working.to_markdown()
    else:
        text = working.to_html()
    write_result(text, output)
    if picture is not None:
        pictures.write_tree(estimator, picture)


def _allowed_formats(form: Form | None, as_json: bool) -> list[Format]:
    if as_json:
        return [JSON]
    if form is not None:
        return [_FORMATS[form]]
    return [*_FORMATS.values(), JSON]


def _default_depth(model: "Model") -> int | None:
    """The greatest depth at which the tree, as it was grown, has few enough nodes. It is None if all can be shown."""
    grown = model.history.pruning.grown
    if grown is None:
        grown = model.tree
    if len(grown.depths) <= _MAX_NODES_SHOWN:
        return None
    first_depth_too_many = int(grown.depths[_MAX_NODES_SHOWN])  # nodes are in order of depth
    return max(first_depth_too_many - 1, 0)


def _as_json(working: "Steps") -> str:
    fields = {
        "candidates": working.candidates.reset_index().to_dict("records"),
        "stops": working.stops,
        "pruning": working.pruning.to_dict("records"),
    }
    return json_bytes(fields).decode()
