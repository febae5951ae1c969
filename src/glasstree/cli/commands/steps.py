"""`glasstree steps`: fit a tree and show each calculation that led to it."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from glasstree.cli.console import json_bytes, write_result
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, Data, Learner, Output, Picture, Problem, Reading, check_not_with_json, option
from glasstree.cli.outputs import choose_format
from glasstree.errors import InputError
from glasstree.file_types import HTML, JSON, LATEX, MARKDOWN, TEXT, Format
from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    from glasstree.arrays import Array
    from glasstree.estimators.fits.training import PreparedFit
    from glasstree.render.working.steps import Steps
    from glasstree.tree.model import Model

_MAX_NODES_SHOWN = 100  # unless --depth asks for more, as its help says


class Form(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    LATEX = "latex"


_FORMATS = {Form.TEXT: TEXT, Form.MARKDOWN: MARKDOWN, Form.HTML: HTML, Form.LATEX: LATEX}


@command_help(
    tr_noop("Fit a tree and show each calculation, as a textbook would."),
    tr_noop(
        "It shows how each column scored at each node, how ties were broken, why growing stopped, and what was pruned."
    ),
    example="glasstree steps watermelon-2.0 --textbook zhou --arithmetic -o homework.html",
)
def steps(
    *,
    data: Data,
    problem: Problem,
    learner: Learner,
    arithmetic: Annotated[
        bool,
        typer.Option(
            "--arithmetic", help=tr_noop("Derive each figure: the formula with the numbers put in, and the result.")
        ),
    ] = False,
    every_split: Annotated[
        bool,
        typer.Option("--every-split", help=tr_noop("List every threshold and partition, not only each column's best.")),
    ] = False,
    depth: Annotated[
        int | None,
        option("N", tr_noop("Show the nodes down to this depth. By default, up to 100 nodes are shown."), min=0),
    ] = None,
    to: Annotated[
        Form | None,
        typer.Option(
            help=tr_noop("The form to write. By default it follows the suffix of the -o file, or else is text.")
        ),
    ] = None,
    output: Output = None,
    picture: Picture = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import building, inputs, pictures
    from glasstree.estimators.base.working import RowNumbers
    from glasstree.explain.candidates import Detail

    check_not_with_json(as_json, {"--to": to})
    inputs.check_output(output, data, learner.validation)
    inputs.check_output(picture, data, learner.validation, output)
    file_format = choose_format("-o", output, _allowed_formats(to, as_json))
    if arithmetic and file_format == JSON:
        raise InputError(tr("--arithmetic is for people to read, and JSON has only the figures. Choose another form."))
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
    numbers = RowNumbers(validation=_held_out_numbers(prepared) if learner.validation is None else None)
    working = estimator._steps(prepared, Detail(every_split, arithmetic), depth, numbers)

    if file_format == JSON:
        text = _as_json(working)
    elif file_format == TEXT and arithmetic:  # it ends with the tree
        text = working.to_text()
    elif file_format == TEXT:
        depth_of_children = None if depth is None else depth + 1
        text = f"{working.to_text()}\n\n{estimator.to_text(max_depth=depth_of_children)}"
    elif file_format == MARKDOWN:
        text = working.to_markdown()
    elif file_format == LATEX:
        text = working.to_latex()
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


def _held_out_numbers(prepared: "PreparedFit") -> "Array | None":
    """Validation rows from the same file keep their numbers. They are the rows that growing did not get."""
    if prepared.places is None:
        return None
    (positions,) = (prepared.places < 0).nonzero()
    return positions + 1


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
