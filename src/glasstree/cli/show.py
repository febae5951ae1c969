"""glasstree show"""

from typing import Annotated

import typer

from glasstree.cli.console import print_json, showing_progress
from glasstree.cli.options import AsJson, ModelPath, TreeNumber, check_not_with_json


def show(
    model: ModelPath,
    depth: Annotated[int | None, typer.Option(metavar="N", min=0, help="Fold the tree below this depth.")] = None,
    surrogates: Annotated[bool, typer.Option("--surrogates", help="Show each node's surrogate tests.")] = False,
    ids: Annotated[bool, typer.Option("--ids", help="Show each node's id.")] = False,
    tree: TreeNumber = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved tree or rule set, or a summary of several trees."""
    from glasstree.cli.building import open_model
    from glasstree.cli.reports import model_json

    check_not_with_json(as_json, {"--depth": depth, "--surrogates": surrogates})
    estimator = open_model(model, tree)
    if as_json:
        print_json(model_json(estimator))
        return
    with showing_progress():
        text = estimator.to_text(max_depth=depth, surrogates=surrogates, ids=ids)
    print(text)
