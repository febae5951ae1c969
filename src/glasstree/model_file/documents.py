"""The document of a model file: all that it says of a model apart from the trees."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, assert_never

from glasstree.data.schema import Column
from glasstree.model_file import format as file
from glasstree.model_file.edits import annotations_to_file, editing_to_file
from glasstree.model_file.findings import estimate_to_file, warnings_to_file
from glasstree.model_file.formulas import formulas_to_file, intervals_to_file
from glasstree.model_file.parameters import decode_parameter
from glasstree.model_file.significance import significance_to_file
from glasstree.model_file.survival import survival_to_file
from glasstree.model_file.weighting import CLASS_WEIGHT_PARAMETERS, can_infer_effective_rows, can_infer_weighting
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.history import Path, PruningHistory
from glasstree.tree.model import INDEPENDENT, Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.ties import ties_of
from glasstree.tree.tree import Tree


def json_document(model: Model, estimator: file.Estimator) -> tuple[file.Document, list[Tree]]:
    """The document, and the trees without the figures that it lets the loader infer.

    A field of format 2 is added only if it is needed, since every release can open a file that stays in format 1.
    """
    document = _document(model, estimator)
    # A column's width changes a prediction only if one of its narrow floats is tied with a threshold.
    _add_widths(document, model, ties_of(model, {}))
    trees = list(model.trees)
    if can_infer_weighting(model, _class_weight_parameters(estimator)):
        trees = [tree if tree.row_counts is None else replace(tree, row_counts=None) for tree in trees]
    else:
        _add_weighting(document, model)
    if can_infer_effective_rows(model):
        trees = [tree if tree.effective_rows is None else replace(tree, effective_rows=None) for tree in trees]
    has_intervals = any(len(tree.cuts) for tree in trees)
    if file.fields_of_format_2(document) or has_intervals:
        document.version = 2
        _add_missing_shares(document, model)  # they only help to monitor rows, and are not worth a later format
    return document, trees


def compact_document(model: Model, estimator: file.Estimator) -> file.Document:
    """A compact file is always of format 2, so it leaves nothing to be inferred."""
    document = _document(model, estimator)
    document.version = 2
    _add_widths(document, model, model.schema.narrow_columns)
    _add_weighting(document, model)
    _add_missing_shares(document, model)
    return document


def _document(model: Model, estimator: file.Estimator) -> file.Document:
    """The fields that every file has."""
    schema = model.schema
    task = model.task
    document = file.Document(
        format="glasstree",
        version=1,
        estimator=estimator,
        columns=[_column(column) for column in schema.columns],
        named_columns=schema.named,
        targets=_targets(task),
        criterion=task.criterion.name,
        missing=model.missing,  # type: ignore[arg-type]
        costs=None if task.costs is None else task.costs.tolist(),
        trees=[],
        winnowed=list(model.winnowed),
        conventions=file.Conventions(**vars(schema.conventions)) if schema.conventions else None,
        warnings=warnings_to_file(model.history),
        estimate=estimate_to_file(model.history.estimate),
    )
    if model.is_single_tree:
        document.pruning = _pruning(model.history.pruning)
        if model.history.teaching is not None:
            document.teaching = file.Teaching(**vars(model.history.teaching))
        document.formulas = formulas_to_file(model.tree)
        document.prediction_intervals = intervals_to_file(model)
        document.significance = significance_to_file(model.tree)
        document.survival = survival_to_file(model)
        document.annotations = annotations_to_file(model.tree)
        document.editing = editing_to_file(model.history.editing)
    else:
        document.ensemble = _ensemble(model)
    if model.history.conversion is not None:
        document.conversion = file.Conversion(**vars(model.history.conversion))
    if model.dependence != INDEPENDENT:
        document.dependence = file.Dependence(model.dependence.groups, model.dependence.time_order)
    return document


def _add_widths(document: file.Document, model: Model, positions: Iterable[int]) -> None:
    for position in positions:
        document.columns[position].width = model.schema.columns[position].width  # type: ignore[assignment]


def _add_weighting(document: file.Document, model: Model) -> None:
    weighting = model.weighting
    document.weighting = file.Weighting(
        weighting.by_row, weighting.weight_column, weighting.count_column, weighting.class_factors
    )


def _add_missing_shares(document: file.Document, model: Model) -> None:
    for position, column in enumerate(document.columns):
        share = model.missing_share(position)
        if column.has_gaps and not math.isnan(share):
            column.missing_share = share


def _class_weight_parameters(estimator: file.Estimator) -> dict[str, Any]:
    """These parameters as the loader will see them."""
    return {name: decode_parameter(estimator.parameters.get(name)) for name in CLASS_WEIGHT_PARAMETERS}


def _column(column: Column) -> file.Column:
    return file.Column(
        column.name, column.kind.value, levels=list(column.levels), has_gaps=column.has_missing, utc=column.utc
    )


def _targets(task: Task) -> list[file.Target]:
    targets = []
    for position, target in enumerate(task.targets):
        priority = task.priorities[position] if task.priorities else ()
        targets.append(file.Target(target.name, list(target.classes), list(priority), task.event, target.exposure))
    return targets


def _pruning(history: PruningHistory) -> file.Pruning:
    path = _pruning_path(history.path) if history.path else None
    return file.Pruning(history.method, history.grown_leaves, path)


def _pruning_path(path: Path) -> file.Path:
    return file.Path(
        cost=path.cost,  # type: ignore[arg-type]
        alpha=path.alpha.tolist(),
        n_leaves=path.n_leaves.tolist(),
        train_cost=path.train_cost.tolist(),
        cv_cost=path.cv_cost.tolist(),
        cv_se=path.cv_se.tolist(),
        chosen=path.chosen,
    )


def _ensemble(model: Model) -> file.Ensemble:
    assert model.kind != "tree"
    ensemble = file.Ensemble(model.kind, model.combiner.weights.tolist(), _default_probabilities(model.combiner))
    bagging = model.history.bagging
    if bagging is not None:
        ensemble.bagging = file.Bagging(bagging.seed, bagging.n_rows, bagging.score)
    return ensemble


def _default_probabilities(combiner: Combiner) -> list[float] | None:
    match combiner:
        case Mean():
            return None
        case Vote():
            return list(combiner.default.tolist())
        case _:
            assert_never(combiner)
