"""`glasstree refresh`: keep a saved tree's tests, and count it on new rows."""

from dataclasses import replace
from typing import TYPE_CHECKING

from glasstree import progress
from glasstree.cli.console import note, print_json, warning
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import (
    AsJson,
    Count,
    Data,
    Duration,
    Exposure,
    ModelOutput,
    ModelPath,
    Reading,
    Times,
    TrueValues,
    Weight,
)
from glasstree.cli.outputs import choose_format
from glasstree.errors import InputError
from glasstree.file_types import COMPACT_MODEL, MODEL
from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    from glasstree.tree.model import Model

_WITHOUT_WEIGHTS = tr_noop(
    "The model was fitted with row weights, but is refreshed without them. To weigh the rows, add --weight {column}"
)
_WITHOUT_DEPENDENCE = tr_noop(
    "The model was fitted with groups or a time order, which refresh does not use, so the new intervals may be too "
    "narrow. To keep to them, fit the model again."
)


@command_help(
    tr_noop("Keep a saved tree's tests, and estimate its leaves again on new rows."),
    tr_noop("Names, notes and the decisions that were set by hand stay."),
    example="glasstree refresh model.json later.csv -o refreshed.json",
)
def refresh(
    *,
    model: ModelPath,
    data: Data,
    output: ModelOutput = None,
    target: TrueValues = None,
    weight: Weight = None,
    count: Count = None,
    exposure: Exposure = None,
    duration: Duration = None,
    times: Times = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import evaluation_rows, inputs, reports
    from glasstree.cli.building import open_model
    from glasstree.estimators.base.editing import EditingMixin
    from glasstree.tree.model import INDEPENDENT
    from glasstree.tree.weighting import UNWEIGHTED

    inputs.check_output(output, model, data)
    choose_format("-o", output, [MODEL, COMPACT_MODEL])
    estimator = open_model(model, times=times)
    assert isinstance(estimator, EditingMixin)
    old_model = estimator._fitted_model
    _check_can_refresh(old_model)
    opened_table = inputs.open_file(data, reading, old_model.schema.conventions)
    names = evaluation_rows.ColumnNames(target, weight, count, exposure, duration)
    rows = evaluation_rows.read_labelled_rows(opened_table, old_model, names)
    evaluation_rows.check_classes_are_known(old_model, rows, opened_table.raw.source.name)

    # These notes name the flags. Forgetting the old weighting keeps `refresh` from repeating them in Python's terms.
    evaluation_rows.note_missing_roles(old_model.weighting, weight, count, without_weights=_WITHOUT_WEIGHTS)
    estimator._set_model(replace(old_model, weighting=UNWEIGHTED))
    with progress.step(tr_noop("Counting the tree on the new rows")):
        refreshed = estimator.refresh(rows.X, rows.y, rows.weights, counts=rows.counts, exposure=rows.exposure)
    if output is not None:
        with progress.step(tr_noop("Saving the model")):
            refreshed.save(output)

    if as_json:
        n_rows = round(float(refreshed._fitted_model.tree.nodes["rows"][0]))
        print_json({"rows": n_rows, **reports.model_json(refreshed)})
    else:
        print(reports.screen_text(refreshed, is_saved=output is not None), flush=True)
    if old_model.interval is not None:
        note(tr("The intervals were calibrated again, on the new rows."))
        if old_model.dependence != INDEPENDENT:
            warning(tr(_WITHOUT_DEPENDENCE))
    if output is None:
        note(tr("The refreshed tree was not saved. To save it, name a new file with -o."))
    else:
        note(tr("Saved {path}", path=output))


def _check_can_refresh(model: "Model") -> None:
    from glasstree.cli.building import needs_single_tree_error

    if not model.is_single_tree:
        raise needs_single_tree_error("refresh")
    if len(model.task.targets) > 1:
        raise InputError(tr("refresh reads a single target, and this model has several. Refresh it in Python."))
