"""From the options of `glasstree edit` to a draft, of one leaf or of a saved tree."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from glasstree.cli import building, builtin, durations, evaluation_rows, inputs
from glasstree.cli.console import note
from glasstree.cli.contradictions import check_options_agree
from glasstree.cli.options import Learner, Problem, Reading
from glasstree.cli.parsing import parse_order
from glasstree.cli.resuming import Start, edits_of
from glasstree.data.roles import Roles, name_of
from glasstree.data.schema import Conventions, Schema, Target
from glasstree.errors import DataWarning, collecting_warnings, warn
from glasstree.estimators.base.draft import Draft
from glasstree.estimators.base.drafting import DraftSource, UserTable, open_source
from glasstree.estimators.base.editing import EditingMixin
from glasstree.estimators.fits.rehearsal import compile_if_long
from glasstree.language import tr, tr_noop
from glasstree.render.wording.summary import types_line
from glasstree.tables.column_roles import ColumnRoles
from glasstree.tables.columns import OpenedTable
from glasstree.tables.labelled import read_labelled_table
from glasstree.tables.matching import find_name
from glasstree.tables.training import read_training_rows
from glasstree.tree.model import Model
from glasstree.tree.weighting import UNWEIGHTED
from glasstree.workers import Workers

_WITHOUT_WEIGHTS = tr_noop(
    "The model was fitted with row weights, but is edited without them. To weigh the rows, add --weight {column}"
)


def open_draft(data: Path, start: Start | None, problem: Problem, learner: Learner, reading: Reading) -> Draft[Any]:
    problem, learner = building.with_event_from_settings(problem, learner)
    if start is None:
        problem = builtin.complete_problem(data, problem)
        table = inputs.open_file(data, reading)
        estimator, training, roles, conventions = _new_tree(table, problem, learner)
    else:
        table = inputs.open_file(data, reading, start.estimator._fitted_model.schema.conventions)
        durations.show_at_times(start.estimator, learner.times)  # they do not change the tree, so they may differ
        check_options_agree(start, problem, learner, table.raw)
        estimator, training, roles, conventions = _saved_tree(start.estimator, table, problem, learner)

    validation = UserTable()
    held_out_rows = building.rows_to_hold_out(data, learner, table)
    if held_out_rows is not None:
        training, validation = _held_out(training, roles, held_out_rows)
    elif learner.validation is not None:
        validation_table = inputs.open_file(learner.validation, reading, conventions)
        validation = _validation_rows(validation_table, *_columns_of(estimator, training, roles), training, roles)

    source = _with_conventions(open_source(estimator, training, validation, roles), conventions)
    if start is None:
        note(types_line(source.data.schema))
    elif held_out_rows is not None and _has_seen_more_rows(start, source):
        message = tr(
            "The tree in {path} was fitted on more rows than are left for training. If the validation rows were among "
            "them, their score is too high. Fit it without them.",
            path=start.path.name,
        )
        warn(message, DataWarning)
    if learner.validation is not None and roles.counts is None:
        building.warn_if_not_held_out(source.data.dataset, source.data.validation, learner.validation)
    compile_if_long(source.prepared)
    return Draft(source)


def is_as_saved(draft: Draft[Any], start: Start) -> bool:
    """A tree that other rows give other figures gains a checkpoint in its log."""
    return len(edits_of(draft.model._fitted_model)) == len(edits_of(start.estimator._fitted_model))


def _has_seen_more_rows(start: Start, source: DraftSource[Any]) -> bool:
    n_fitted_rows = float(start.estimator._fitted_model.tree.nodes["rows"][0])
    return round(n_fitted_rows) > source.data.dataset.n_cases


_Opened = tuple[EditingMixin, UserTable, Roles, Conventions | None]


def _new_tree(table: OpenedTable, problem: Problem, learner: Learner) -> _Opened:
    """The table is read as `fit` reads it."""
    rows = building.training_rows(table, problem, learner)
    estimator = building.build_estimator(learner, rows, problem)
    assert isinstance(estimator, EditingMixin)
    return estimator, UserTable(rows.X, rows.y, rows.weights), rows.roles, rows.conventions


def _saved_tree(estimator: EditingMixin, table: OpenedTable, problem: Problem, learner: Learner) -> _Opened:
    """The table is read as `refresh` reads it."""
    model = estimator._fitted_model
    weight = problem.weight
    if weight is None and table.raw.weight_column == model.weighting.weight_column:
        weight = table.raw.weight_column  # a C5.0 file declares its own
    names = evaluation_rows.ColumnNames(problem.target, weight, problem.count, problem.exposure, problem.duration)
    rows = evaluation_rows.read_labelled_rows(table, model, names)
    evaluation_rows.check_classes_are_known(model, rows, table.raw.source.name)

    # These notes name the flags. Forgetting the old weighting keeps `edit` from repeating them in Python's terms.
    evaluation_rows.note_missing_roles(model.weighting, weight, problem.count, _WITHOUT_WEIGHTS)
    lacks_weights = model.weighting.by_row and rows.weights is None
    lacks_counts = model.weighting.count_column is not None and rows.counts is None
    if lacks_weights or lacks_counts:
        estimator._set_model(replace(model, weighting=UNWEIGHTED))
    roles = replace(_groups_and_times(table, model, problem), counts=rows.counts, exposure=rows.exposure)
    return estimator, UserTable(rows.X, rows.y, rows.weights), roles, model.schema.conventions


def _groups_and_times(table: OpenedTable, model: Model, problem: Problem) -> Roles:
    """Only the reading of training rows knows these roles. Its notes and warnings are about the other columns."""
    if problem.group is None and problem.time_order is None:
        return Roles()
    target = model.task.targets[0]
    requested = ColumnRoles(
        target=problem.target or target.name,
        duration=None if target.duration is None else problem.duration or target.duration.name,
        groups=problem.group,
        time_order=problem.time_order,
        counts=problem.count,
        categorical=tuple(problem.categorical or ()),
        orders=tuple(parse_order(text, partial(find_name, table.raw)) for text in problem.ordered or ()),
    )
    with collecting_warnings(quietly=True):
        return read_training_rows(table, requested, model.task.has_probabilities).roles


def _held_out(training: UserTable, roles: Roles, held_out_rows: list[int]) -> tuple[UserTable, UserTable]:
    """As in a fit, the held-out rows stay among the training rows with a weight of 0."""
    is_held_out = training.X.index.isin(held_out_rows)
    building.check_held_out_rows(is_held_out, roles)
    columns = training._replace(counts=roles.counts, exposure=roles.exposure)
    validation = UserTable._make(None if column is None else column[is_held_out] for column in columns)
    weights = pd.Series(1.0, training.X.index) if training.sample_weight is None else training.sample_weight
    return training._replace(sample_weight=weights.mask(is_held_out, 0)), validation


def _columns_of(estimator: EditingMixin, training: UserTable, roles: Roles) -> tuple[Schema, Target]:
    """The features and the target that a validation file must have."""
    if estimator._has_model:
        model = estimator._fitted_model
        return model.schema, model.task.targets[0]
    with collecting_warnings(quietly=True):  # opening the draft gives them
        params = estimator._prepare(training.X, training.y, training.sample_weight, roles=roles).params
    return params.schema, params.task.targets[0]


def _validation_rows(
    table: OpenedTable, schema: Schema, target: Target, training: UserTable, roles: Roles
) -> UserTable:
    """The target and the roles are under the names that they have in the training file, if they are there."""

    def name_here(column: Any) -> str | None:
        return None if column is None else find_name(table.raw, name_of(column) or "")

    times, true_values = None, training.y
    if target.duration is not None:
        times, true_values = (training.y[name] for name in training.y)
    labelled = read_labelled_table(
        table,
        schema,
        target,
        target_name=name_here(true_values),
        duration_name=name_here(times),
        weight_name=name_here(training.sample_weight),
        count_name=name_here(roles.counts),
        exposure_name=name_here(roles.exposure),
    )
    inputs.print_notes(table, labelled.notes)
    if training.sample_weight is not None and labelled.weight_name is None:
        name = name_of(training.sample_weight)
        warn(tr("{file} has no column {name!r}, so its rows are not weighted.", file=table.raw.source.name, name=name))
    return UserTable(*labelled.rows())


def _with_conventions(source: DraftSource[Any], conventions: Conventions | None) -> DraftSource[Any]:
    """Record how the file was written, so that the saved model reads later files in the same way."""
    prepared = building.with_conventions(source.prepared, conventions)
    return replace(source, prepared=prepared, data=replace(source.data, context=prepared.context(Workers())))
