"""From an estimator and its user's tables to the start of a draft, and from a draft's tree back to an estimator."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.features import encode_features, with_widths
from glasstree.data.frames import Frame, as_frame
from glasstree.data.roles import Roles, name_of
from glasstree.data.schema import Kind, Schema, as_level, column_position
from glasstree.data.sparse import as_dense
from glasstree.data.targets import target_columns
from glasstree.editing.data import DraftData, blank_record
from glasstree.editing.journal import with_checkpoint
from glasstree.editing.script import Recipe
from glasstree.editing.values import is_list
from glasstree.errors import DataWarning, InputError, warn
from glasstree.estimators.encoding import encode_validation_rows
from glasstree.estimators.fitted import TreeEstimator
from glasstree.estimators.training import PreparedFit
from glasstree.export.parameters import encode_parameter
from glasstree.language import tr, tr_noop
from glasstree.tree.building import build_tree
from glasstree.tree.history import MANUAL, Edit, Editing, History, PruningHistory
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

Estimator = TypeVar("Estimator", bound=TreeEstimator)

NEEDS_ONE_TREE = tr_noop(
    "Only a single tree can be edited, and this model has several trees or is a rule set. Take one of its trees "
    "(estimators_), or fit a single tree."
)


class UserTable(NamedTuple):
    """Rows as the user gave them."""

    X: Any
    y: Any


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

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.estimator)

    def finished(self, tree: Tree, edits: tuple[Edit, ...]) -> Model:
        """The model of a counted tree, with its log, its scores and all else that is needed to show it."""
        model = self.prepared.finish(self.data.model_of(tree), Workers())
        editing = Editing(edits)
        if len(model.task.targets) == 1:
            training = self.data.training_predictions(model).score(model.task)
            predictions = self.data.validation_predictions(model)
            editing = Editing(edits, training, None if predictions is None else predictions.score(model.task))
        return replace(model, history=History(PruningHistory(MANUAL, tree.n_leaves), editing=editing))

    def estimator_of(self, model: Model) -> Estimator:
        estimator = self.estimator._as_fitted()._set_model(model)
        estimator._had_counts = self.data.dataset.counts is not None
        return estimator

    def table_of(self, rows: Array, shares: Array, is_validation: bool) -> pd.DataFrame:
        """These rows of the training or the validation dataset, in the user's own values."""
        X, y = self.validation_table if is_validation else self.training_table
        places = self.prepared.places
        if places is not None and not is_validation:
            rows = np.flatnonzero(places >= 0)[rows]
        frame = as_frame(X)
        names = frame.names or self.data.schema.names
        columns = [(name, frame.column(position)) for position, name in enumerate(names)]
        columns += [(name, values) for name, values in target_columns(y, frame.shape[0]).items() if name not in names]
        table = pd.DataFrame({name: values[rows] for name, values in columns}).infer_objects()
        if (shares < 1).any():
            table.insert(len(columns), "share", shares, allow_duplicates=True)
        table.index = X.index[rows] if isinstance(X, pd.DataFrame) else pd.Index(rows)
        return table


def open_source(
    estimator: Estimator,
    training: UserTable,
    validation: UserTable,
    sample_weight: Any,
    roles: Roles,
    categories: Any = None,
) -> DraftSource[Estimator]:
    fitted = estimator._fitted_model if estimator._has_model else None
    if fitted is not None and not fitted.is_single_tree:
        raise InputError(tr(NEEDS_ONE_TREE))
    estimator = estimator._as_fitted()
    prepared = _prepared(estimator, fitted, training, sample_weight, roles, categories)
    context = prepared.context(Workers())
    held_out = _validation_dataset(estimator, prepared, validation)
    data = DraftData(context, prepared.trainer, prepared.row_weights, held_out, prepared.n_threads)
    if fitted is None:
        root = data.counted(build_tree([blank_record(data.task)]))
        return DraftSource(estimator, prepared, data, training, validation, root, (), None)

    _warn_of_changed_figures(estimator, fitted, prepared)
    tree = data.counted(fitted.tree)
    is_same = _has_same_figures(tree, fitted.tree)
    editing = fitted.history.editing
    edits = () if editing is None else editing.edits
    if editing is None or not is_same:
        edits = with_checkpoint(fitted, "start", edits)
    original = fitted if is_same and editing is None else None
    return DraftSource(estimator, prepared, data, training, validation, tree, edits, original)


def _prepared(
    estimator: TreeEstimator,
    fitted: Model | None,
    training: UserTable,
    sample_weight: Any,
    roles: Roles,
    categories: Any,
) -> PreparedFit:
    frame = as_frame(training.X)
    if fitted is not None:
        fitted = replace(fitted, winnowed=())  # the user may split on any column
        if not fitted.schema.all_numbers:  # preparing for a fitted model takes new categories as missing in silence
            encode_features(frame, fitted.schema, estimator.unseen, type(estimator).__name__)
    estimator = estimator._for_editing()
    prepared = estimator._prepare(frame, training.y, sample_weight, roles=roles, fitted_model=fitted)
    if not prepared.trainer.makes_one_tree:
        raise InputError(tr(NEEDS_ONE_TREE))

    # A copy, since the encoded table may be the user's own array, and the draft outlives this call.
    X = np.array(as_dense(prepared.dataset.X, "edit"), order="F")
    dataset = replace(prepared.dataset, X=X, y=prepared.dataset.y.copy())
    schema = _with_categories(schema_of_rows(prepared.params.schema, frame, X), categories)
    return replace(
        prepared,
        dataset=dataset,
        params=replace(prepared.params, schema=schema, smoothing=True),
        weight_column=name_of(sample_weight) or None,
    )


def schema_of_rows(schema: Schema, frame: Frame, X: Array) -> Schema:
    """The schema with what is true of these rows too. It has their widths, since a cut may lie on a value."""
    has_missing: Any = np.isnan(X).any(axis=0).tolist()
    columns = [
        replace(column, has_missing=True) if lacks else column
        for column, lacks in zip(schema.columns, has_missing, strict=True)
    ]
    return with_widths(replace(schema, columns=tuple(columns)), frame)


def _with_categories(schema: Schema, categories: Any) -> Schema:
    """The further categories come last, so that the encoded rows stay as they are."""
    if categories is None:
        return schema
    if not isinstance(categories, Mapping) or not all(map(is_list, categories.values())):
        message = tr('categories must be a dict of lists, such as {{"town": ["A"]}}, not {value!r}.', value=categories)
        raise InputError(message)
    columns = list(schema.columns)
    for name, given in categories.items():
        position = column_position(schema.names, name, "categories")
        column = columns[position]
        if column.kind is not Kind.CATEGORY:
            message = tr(
                "{name!r} does not hold unordered categories in this table. Name it in categorical_features.", name=name
            )
            raise InputError(message)
        columns[position] = replace(column, levels=tuple(dict.fromkeys([*column.levels, *map(as_level, given)])))
    return replace(schema, columns=tuple(columns))


def _validation_dataset(estimator: TreeEstimator, prepared: PreparedFit, table: UserTable) -> Dataset | None:
    if table.X is None and table.y is None:
        return None
    if table.X is None or table.y is None:
        raise InputError(tr("X_val and y_val go together. Pass both or neither."))
    dataset = encode_validation_rows(estimator, table.X, table.y, None, prepared.params, class_factors=None)
    return replace(dataset, X=np.array(as_dense(dataset.X, "edit"), order="F"))


def _warn_of_changed_figures(estimator: TreeEstimator, fitted: Model, prepared: PreparedFit) -> None:
    left_out = [role for role in estimator._roles_left_out(prepared) if role == "counts"]
    if fitted.weighting.by_row and not prepared.has_sample_weights:
        left_out.append("sample_weight")
    for role in left_out:
        message = tr("The model was fitted with {role}, but is now counted without. Pass {role} here too.", role=role)
        warn(message, DataWarning)
    if fitted.history.teaching is not None:
        warn(tr("The teacher is no longer at hand, so the leaves now predict from their own rows."))


def _has_same_figures(tree: Tree, other: Tree) -> bool:
    pairs = [(tree.nodes[name], other.nodes[name]) for name in ("rows", "weight")] + [(tree.values, other.values)]
    return all(np.allclose(first, second, rtol=1e-9, atol=1e-9 * np.abs(first).max()) for first, second in pairs)


def recipe_of(estimator: TreeEstimator) -> Recipe:
    """A user's subclass is written as the glasstree estimator that it derives from, as it is in a model file."""
    fitted = estimator._as_fitted()._for_editing()
    own_class: Any = next(base for base in type(estimator).__mro__ if base.__module__.startswith("glasstree."))
    parameters = {}
    for field in fields(own_class):
        value = getattr(fitted, field.name)
        if field.default is MISSING or encode_parameter(value) != field.default:
            parameters[field.name] = value
    return Recipe(own_class.__name__, parameters)
