"""`glasstree explain`: give the reasons for some rows' predictions."""

from typing import Annotated

from glasstree import progress
from glasstree.cli.console import print_json
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, Data, ModelPath, Reading, Times, option
from glasstree.errors import collecting_warnings
from glasstree.language import tr, tr_noop

# The attributes of `Reason` that the JSON holds.
_REASON_KEYS = ("prediction", "probabilities", "conditions", "notes", "leaves", "rules", "contributions")


@command_help(
    tr_noop("Say why a row gets its prediction."),
    example="glasstree explain model.json penguins.csv --row 3",
)
def explain(
    *,
    model: ModelPath,
    data: Data,
    row: Annotated[list[int], option("N", tr_noop("The row of DATA to explain, counting from 1. Repeatable."))],
    times: Times = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import inputs, scored
    from glasstree.cli.building import open_model

    estimator = open_model(model, times=times)
    X, places = inputs.read_rows(data, reading, estimator._fitted_model.schema, row)
    with progress.step(tr_noop("Explaining")):
        reasons = estimator.explain(X)
    if as_json:
        records = []
        for row_number, reason in zip(row, reasons, strict=True):
            fields = {key: getattr(reason, key) for key in _REASON_KEYS}
            records.append({"row": row_number, **fields})
        with collecting_warnings(quietly=True):  # `explain` has already issued them
            values_by_key = scored.interval_ends(estimator, X) | scored.risk_groups(estimator, X)
            values_by_key |= scored.names_and_decisions(estimator, X)
        for key, values in values_by_key.items():
            for record, value in zip(records, values.to_pylist(), strict=True):
                record[key] = value
        print_json(records)
    else:
        paragraphs = []
        for row_number, place_in_file, reason in zip(row, places, reasons, strict=True):
            paragraph = tr("Row {number} ({place}): {reason}", number=row_number, place=place_in_file, reason=reason)
            paragraphs.append(paragraph)
        print("\n\n".join(paragraphs))
