"""From an estimator and its user's tables to the start of a draft, and from a draft's tree back to an estimator."""

import copy
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.absent_values import with_missing_of
from glasstree.data.dataset import Dataset
from glasstree.data.features import with_widths
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles, encode_counts, name_of
from glasstree.data.sparse import as_dense
from glasstree.data.targets import target_columns
from glasstree.data.weights import sample_weights
from glasstree.editing.columns import schema_from
from glasstree.editing.data import DraftData, blank_record, for_editing
from glasstree.editing.journal import with_checkpoint
from glasstree.editing.script import EstimatorCall
from glasstree.errors import DataWarning, InputError, warn
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.encoding import encode_validation_rows
from glasstree.estimators.fits.training import PreparedFit
from glasstree.language import tr, tr_noop
from glasstree.model_file.parameters import encode_parameter
from glasstree.traverse.recounting import has_same_figures
from glasstree.tree.building import build_tree
from glasstree.tree.history import MANUAL, Edit, Editing, History, PruningHistory
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import as_survival
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

Estimator = TypeVar("Estimator", bound=TreeEstimator)

NEEDS_ONE_TREE = tr_noop(
    "Only a single tree can be edited, and this model has several trees or is a rule set. Fit a single tree or, of "
    "several trees, take one from estimators_."
)


class UserTable(NamedTuple):
    """Rows as the user gave them."""

    X: Any = None
    y: Any = None
    sample_weight: Any = None
    counts: Any = None
    exposure: Any = None

    def copied(self) -> "UserTable":
        """A draft outlives the call that opened it, and the user may go on changing the table."""
        return UserTable._make(map(copy.copy, self))

    def cases_and_weights(self) -> tuple[Array | None, Array]:
        n_rows = as_frame(self.X).shape[0]
        cases = encode_counts(self.counts, n_rows)
        return cases, sample_weights(self.sample_weight, n_rows) * (1.0 if cases is None else cases)


@dataclass(frozen=True)
class DraftSource(Generic[Estimator]):
    """All that stays the same while a draft is edited."""

    estimator: Estimator  # a copy, whose parameters nothing else can change
    prepared: PreparedFit
    data: DraftData
    training_table: UserTable
    validation_table: UserTable  # of None, if there are no validation rows
    tree: Tree  # the first one, counted
    earlier_edits: tuple[Edit, ...]
    original: Model | None  # the fitted model, if counting it on these rows changed nothing

    def finished(self, tree: Tree, edits: tuple[Edit, ...]) -> Model:
        """The model of a counted tree, with its log, its scores and all else that is needed to show it."""
        model = self.prepared.finish(self.data.model_of(tree), Workers())
        editing = Editing(edits, has_counts=self.data.dataset.counts is not None)
        if len(model.task.targets) == 1:
            training = self.data.training_predictions(model).score(model.task)
            predictions = self.data.validation_predictions(model)
            validation = None if predictions is None else predictions.score(model.task)
            editing = replace(editing, training=training, validation=validation)
        return replace(model, history=History(PruningHistory(MANUAL, tree.n_leaves), editing=editing))

    def estimator_of(self, model: Model) -> Estimator:
        estimator = self.estimator._as_fitted()._set_model(model)
        estimator._had_counts = self.data.dataset.counts is not None
        return estimator

    def table_of(self, rows: Array, shares: Array, is_validation: bool) -> pd.DataFrame:
        """These rows of the training or the validation dataset, in the user's own values."""
        given = self.validation_table if is_validation else self.training_table
        X = given.X
        places = self.prepared.places
        if is_validation:
            rows = np.flatnonzero(given.cases_and_weights()[1])[rows]
        elif places is not None:
            rows = np.flatnonzero(places >= 0)[rows]
        frame = as_frame(X)
        features = self.data.schema.names
        columns = {name: frame.column(position) for position, name in enumerate(frame.names or features)}
        for name, values in target_columns(given.y, frame.shape[0]).items():
            columns[f"{name}_target" if name in features else name] = values
        table = pd.DataFrame({name: values[rows] for name, values in columns.items()}).infer_objects()
        if (shares < 1).any():
            table.insert(len(columns), "share", shares, allow_duplicates=True)
        table.index = X.index[rows] if isinstance(X, pd.DataFrame) else pd.Index(rows)
        return table


def open_source(
    estimator: Estimator, training: UserTable, validation: UserTable, roles: Roles, columns: Any = None
) -> DraftSource[Estimator]:
    fitted = estimator._fitted_model if estimator._has_model else None
    if fitted is not None and not fitted.is_single_tree:
        raise InputError(tr(NEEDS_ONE_TREE))
    estimator = estimator._as_fitted()
    training = training.copied()
    validation = validation.copied()
    prepared = _prepared(estimator, fitted, training, roles, columns)
    context = prepared.context(Workers())
    held_out = _validation_dataset(estimator, prepared, validation)
    data = DraftData(context, prepared.trainer, prepared.row_weights, held_out, prepared.n_threads)
    if fitted is None:
        root = data.counted(build_tree([blank_record(data.task)]))
        return DraftSource(estimator, prepared, data, training, validation, root, (), None)

    _warn_of_changed_figures(estimator, fitted, prepared)
    tree = data.counted(fitted.tree)
    is_same = has_same_figures(tree, fitted.tree)
    editing = fitted.history.editing
    edits = () if editing is None else editing.edits
    if editing is None or not is_same:
        edits = with_checkpoint(fitted, "start", edits)
    original = fitted if is_same and editing is None else None
    return DraftSource(estimator, prepared, data, training, validation, tree, edits, original)


def _prepared(
    estimator: TreeEstimator, fitted: Model | None, training: UserTable, roles: Roles, columns: Any
) -> PreparedFit:
    frame = as_frame(training.X)
    schema = None if columns is None else schema_from(columns, named=frame.names is not None)
    if fitted is not None:
        if schema is not None:
            raise InputError(tr("A fitted tree knows its columns already. Leave out columns."))
        fitted = replace(fitted, winnowed=())  # the user may split on any column
        schema = fitted.schema
    weights = training.sample_weight
    prepared = estimator._for_editing()._prepare(
        frame, training.y, weights, roles=roles, fitted_model=fitted, schema=schema
    )
    if not prepared.trainer.makes_one_tree:
        raise InputError(tr(NEEDS_ONE_TREE))

    dataset = _by_columns(prepared.dataset)
    schema = with_widths(with_missing_of(prepared.params.schema, dataset), frame)  # since a cut may lie on a value
    return replace(
        prepared,
        dataset=dataset,
        params=replace(for_editing(prepared.params), schema=schema),
        weight_column=name_of(weights) or None,
    )


def _by_columns(dataset: Dataset) -> Dataset:
    """Edits mostly read a few whole columns, so each lies together in memory."""
    return replace(dataset, X=np.asfortranarray(as_dense(dataset.X, "edit")))


def _validation_dataset(estimator: TreeEstimator, prepared: PreparedFit, table: UserTable) -> Dataset | None:
    if all(part is None for part in table):
        return None
    if table.X is None or table.y is None:
        raise InputError(tr("X_val and y_val go together. Pass both or neither."))
    dataset = encode_validation_rows(
        estimator, table.X, table.y, None, table.exposure, prepared.params, class_factors=None
    )
    cases, weights = table.cases_and_weights()
    if not weights.any():
        raise InputError(tr("Every row has a count or a weight of 0. At least one needs both above 0."))
    if cases is None and prepared.dataset.counts is not None:
        message = tr(
            "The training rows have counts, but each validation row is one case. If it is not, pass counts_val."
        )
        warn(message, DataWarning)
    weights = weights * dataset.weights  # so far those are the exposure
    if prepared.params.task.has_durations:
        dataset = as_survival(prepared.params.task).with_expected_events(dataset, prepared.dataset)
    return _by_columns(replace(dataset, weights=weights, counts=cases).take(np.flatnonzero(weights)))


def _warn_of_changed_figures(estimator: TreeEstimator, fitted: Model, prepared: PreparedFit) -> None:
    left_out = [role for role in estimator._roles_left_out(prepared) if role == "counts"]
    if fitted.weighting.by_row and not prepared.has_sample_weights:
        left_out.append("sample_weight")
    for role in left_out:
        message = tr("The model was fitted with {role}, but is now counted without. Pass {role} here too.", role=role)
        warn(message, DataWarning)
    if fitted.history.teaching is not None:
        warn(tr("The teacher is no longer at hand, so the leaves now predict from their own rows."))


def estimator_call(estimator: TreeEstimator) -> EstimatorCall:
    fitted = estimator._as_fitted()._for_editing()
    own_class = estimator._glasstree_class
    parameters = {}
    for field in fields(own_class):
        value = getattr(fitted, field.name)
        if field.default is MISSING or encode_parameter(value) != field.default:
            parameters[field.name] = value
    return EstimatorCall(own_class.__name__, parameters)
