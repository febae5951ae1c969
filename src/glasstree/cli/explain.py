"""`glasstree explain`: give the reasons for some rows' predictions."""

from typing import Annotated

from glasstree import progress
from glasstree.cli.console import print_json
from glasstree.cli.options import AsJson, Data, ModelPath, Reading, option

# The attributes of `Reason` that the JSON holds.
_REASON_KEYS = ("prediction", "probabilities", "conditions", "notes", "leaves", "rules", "contributions")


def explain(
    *,
    model: ModelPath,
    data: Data,
    row: Annotated[list[int], option("N", "The row of DATA to explain, counting from 1. Repeatable.")],
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Say why a row gets its prediction.

    Example: glasstree explain model.json penguins.csv --row 3
    """
    from glasstree.cli import inputs
    from glasstree.estimators.loading import load

    estimator = load(model)
    X, places = inputs.read_rows(data, reading, estimator._fitted_model.schema, row)
    with progress.step("Explaining"):
        reasons = estimator.explain(X)
    if as_json:
        records = []
        for row_number, reason in zip(row, reasons, strict=True):
            fields = {key: getattr(reason, key) for key in _REASON_KEYS}
            records.append({"row": row_number, **fields})
        print_json(records)
    else:
        paragraphs = []
        for row_number, place_in_file, reason in zip(row, places, reasons, strict=True):
            paragraphs.append(f"Row {row_number} ({place_in_file}): {reason}")
        print("\n\n".join(paragraphs))
