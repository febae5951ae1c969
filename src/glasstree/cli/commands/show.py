"""`glasstree show`: print a saved model."""

from typing import Annotated

import typer

from glasstree import progress
from glasstree.cli.console import print_json
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, ModelPath, Times, TreeNumber, check_not_with_json, option
from glasstree.language import tr_noop


@command_help(
    tr_noop("Print a saved tree or rule set, or a summary of several trees."),
    example="glasstree show model.json --depth 3",
)
def show(
    model: ModelPath,
    depth: Annotated[int | None, option("N", tr_noop("Show the tree only down to this depth."), min=0)] = None,
    surrogates: Annotated[
        bool,
        typer.Option("--surrogates", help=tr_noop("Show the surrogate tests, which route rows with a missing value.")),
    ] = False,
    ids: Annotated[bool, typer.Option("--ids", help=tr_noop("Show each node's id."))] = False,
    edits: Annotated[
        bool, typer.Option("--edits", help=tr_noop("Also list the edits that were made by hand."))
    ] = False,
    times: Times = None,
    tree: TreeNumber = None,
    as_json: AsJson = False,
) -> None:
    from glasstree.cli.building import open_model
    from glasstree.cli.reports import log_text, model_json

    check_not_with_json(as_json, {"--depth": depth, "--surrogates": surrogates})
    estimator = open_model(model, tree, times)
    if as_json:
        print_json(model_json(estimator))
        return
    with progress.step(tr_noop("Writing out the model")):
        text = estimator.to_text(max_depth=depth, surrogates=surrogates, ids=ids)
    print(text)
    if edits:
        print(f"\n{log_text(estimator._fitted_model)}")
