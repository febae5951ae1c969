"""Making a model from the document of a model file, and checking that the document's parts agree with one another.

`format.py` has already checked each field by itself. `tree_checks.py` checks the trees.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import asdict

from glasstree.criteria.base import ClassificationCriterion, RegressionCriterion
from glasstree.criteria.table import CRITERIA
from glasstree.data.precision import FULL_WIDTH
from glasstree.data.schema import Column, Conventions, Kind, Schema, Target
from glasstree.ensemble.row_counts import with_effective_rows_of_classes
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.blocks import Block, trees_of
from glasstree.model_file.edits import check_annotations, read_annotations, read_editing
from glasstree.model_file.findings import with_findings
from glasstree.model_file.format import DamageError
from glasstree.model_file.formulas import FormulaReader
from glasstree.model_file.parameters import decode_parameters
from glasstree.model_file.significance import check_significance, with_saved_significance
from glasstree.model_file.survival import check_life_tables, read_survival_task, with_saved_life_tables
from glasstree.model_file.tree_checks import TreeChecker
from glasstree.model_file.weighting import uses_class_weights, with_inferred_weighting
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.history import Bagging, History, Path, PruningHistory, Teaching
from glasstree.tree.layout import TIE
from glasstree.tree.model import INDEPENDENT, Dependence, Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import Classification
from glasstree.tree.tasks.ranking import Ranking
from glasstree.tree.tasks.regression import Regression
from glasstree.tree.weighting import Weighting

_MAX_COST_OF_CLASS = 1e200  # so that a cost times a weight cannot overflow


class ModelReader:
    """Reads all of a document but its trees, which it is given afterwards. Raises DamageError."""

    def __init__(self, document: file.Document, n_trees: int) -> None:
        try:
            parameters = decode_parameters(document.estimator.parameters)
        except (TypeError, ValueError, KeyError, RecursionError) as error:
            raise DamageError(tr("its parameters cannot be read ({error})", error=error)) from error
        self.estimator = file.Estimator(document.estimator.name, parameters)
        self._weighting = document.weighting
        self._document = document

        schema = _read_schema(document)
        task = _read_task(document)
        if any(column >= len(schema.columns) for column in document.winnowed):
            raise DamageError(tr("a winnowed column does not exist"))
        class_factors = document.weighting.class_factors if document.weighting else None
        if class_factors is not None and len(class_factors) != task.class_bounds[-1]:
            raise DamageError(tr("the class factors do not fit the classes"))

        ensemble = document.ensemble
        combiner: Combiner
        if ensemble is None:
            combiner = Mean.of(1)
            history = _read_tree_history(document, task, n_trees)
            constrained = _has_constraints(parameters.get("monotonic_cst"))
        else:
            _check_ensemble(ensemble, n_trees)
            if document.annotations or document.editing:
                raise DamageError(tr("only a single tree can have been edited"))
            combiner = _read_combiner(ensemble, task)
            history = _read_ensemble_history(ensemble)
            constrained = False

        self._formulas = FormulaReader(document, schema, task)
        self._without_trees = Model(
            schema,
            task,
            (),
            combiner,
            with_findings(history, document, task),
            missing=document.missing,
            winnowed=tuple(document.winnowed),
            constrained=constrained,
            dependence=_read_dependence(document.dependence),
            missing_shares=tuple(map(_read_missing_share, document.columns)),
            interval=self._formulas.level,
        )
        self._annotations = read_annotations(document.annotations, task)
        self._checker = TreeChecker(schema, task, self._without_trees.is_rule_set)

    def checked(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self._checker.check(block)
            check_annotations(self._annotations, block.n_children)
            self._formulas.check_size(len(block.n_children))
            check_significance(self._document, block.n_children)
            check_life_tables(self._document, block)
            if self._weighting is None and block.row_counts is not None:
                raise DamageError(tr("it has row counts, but no weighting"))
            if self._weighting is None and block.effective_rows is not None:
                raise DamageError(tr("it has effective rows, but no weighting"))
            yield block

    def model(self, blocks: Iterable[Block]) -> Model:
        """It checks nothing but the blocks, so that saving need not build the trees to know that they would load."""
        trees = tuple(self._formulas.completed(tree) for block in self.checked(blocks) for tree in trees_of(block))
        trees = tuple(with_saved_significance(tree, self._document) for tree in trees)
        trees = tuple(with_saved_life_tables(tree, self._document) for tree in trees)
        if self._annotations:
            trees = (trees[0].with_annotations(self._annotations),)
        model = _with_weighting(replace(self._without_trees, trees=trees), self._weighting, self.estimator.parameters)
        with np.errstate(all="ignore"):  # a damaged file may hold any figures
            return with_effective_rows_of_classes(model)


def _read_schema(document: file.Document) -> Schema:
    columns = tuple(_read_column(column) for column in document.columns)
    conventions = Conventions(**asdict(document.conventions)) if document.conventions else None
    schema = Schema(columns, document.named_columns, conventions)
    if len(set(schema.names)) < len(schema.names):
        raise DamageError(tr("two columns have the same name"))
    return schema


def _read_column(column: file.Column) -> Column:
    kind = Kind(column.kind)
    if len(set(column.levels)) < len(column.levels):
        raise DamageError(tr("the column {name!r} repeats a level", name=column.name))
    if column.levels and not kind.has_levels:
        raise DamageError(tr("the {kind} column {name!r} has levels", kind=kind, name=column.name))
    if column.width != FULL_WIDTH and kind is not Kind.NUMBER:
        raise DamageError(tr("the {kind} column {name!r} has a width", kind=kind, name=column.name))
    return Column(
        column.name, kind, levels=tuple(column.levels), has_missing=column.has_gaps, utc=column.utc, width=column.width
    )


def _read_missing_share(column: file.Column) -> float:
    if column.missing_share is None:
        return math.nan
    if not column.has_gaps:
        message = tr("the column {name!r} has a share of missing values, but has_gaps is false", name=column.name)
        raise DamageError(message)
    return column.missing_share


def _read_task(document: file.Document) -> Task:
    """A file does not name its task. The criterion implies it."""
    criterion = CRITERIA[document.criterion]
    for target in document.targets:
        _check_target(target, needs_classes=isinstance(criterion, ClassificationCriterion))
        if target.exposure is not None and (len(document.targets) > 1 or document.criterion != "poisson"):
            raise DamageError(tr("an exposure is only for a single target under the poisson criterion"))
        if target.event is None:
            continue
        n_classes = len(target.classes)
        if len(document.targets) > 1 or n_classes < 2 or target.event >= n_classes:
            raise DamageError(tr("the event is not one of several classes of a single target"))
    costs = None
    if document.costs is not None:
        _check_costs(document.costs, document.targets)
        costs = np.array(document.costs)

    survival = read_survival_task(document)
    if survival is not None:
        return survival
    targets = tuple(Target(target.name, tuple(target.classes), target.exposure) for target in document.targets)
    if isinstance(criterion, RegressionCriterion):
        return Regression(targets, criterion)
    assert isinstance(criterion, ClassificationCriterion)
    priorities = tuple(tuple(target.priority) for target in document.targets)
    event = document.targets[0].event
    if event is None:
        return Classification(targets, criterion, priorities, costs, tie=TIE if document.conversion is None else 0.0)
    return Ranking(targets, criterion, priorities, costs, event_code=event)


def _check_target(target: file.Target, needs_classes: bool) -> None:
    n_classes = len(target.classes)
    if (n_classes > 0) != needs_classes:
        raise DamageError(tr("the criterion does not suit the targets"))
    if len(set(target.classes)) < n_classes:
        raise DamageError(tr("a class is repeated"))
    if sorted(target.priority) != list(range(n_classes)):
        raise DamageError(tr("a priority does not list each class once"))


def _check_costs(costs: list[list[float]], targets: list[file.Target]) -> None:
    n_classes = len(targets[0].classes)
    is_one_target_of_classes = len(targets) == 1 and n_classes > 0
    is_square = len(costs) == n_classes and all(len(row) == n_classes for row in costs)
    is_in_range = all(0 < sum(row) < _MAX_COST_OF_CLASS for row in costs)
    if not (is_one_target_of_classes and is_square and is_in_range):
        raise DamageError(tr("the costs do not fit"))


def _read_tree_history(document: file.Document, task: Task, n_trees: int) -> History:
    pruning = document.pruning
    if pruning is None or n_trees > 1:
        raise DamageError(tr("it is neither one pruned tree nor an ensemble"))
    path = _read_pruning_path(pruning.path, task) if pruning.path else None
    teaching = Teaching(**asdict(document.teaching)) if document.teaching else None
    editing = read_editing(document.editing, task) if document.editing else None
    return History(PruningHistory(pruning.method, pruning.grown_leaves, path), teaching, editing=editing)


def _read_pruning_path(path: file.Path, task: Task) -> Path:
    n_subtrees = len(path.alpha)
    if any(len(column) != n_subtrees for column in (path.n_leaves, path.train_cost, path.cv_cost, path.cv_se)):
        raise DamageError(tr("the pruning path is ragged"))
    is_rising = all(low < high for low, high in pairwise(path.alpha))
    if path.alpha[0] != 0 or not is_rising:
        raise DamageError(tr("α does not rise from 0"))
    if path.chosen is not None and path.chosen >= n_subtrees:
        raise DamageError(tr("the chosen tree is not on the pruning path"))
    if path.cost not in task.risks:
        raise DamageError(tr("the pruning cost does not suit the targets"))
    return Path(
        cost=path.cost,
        alpha=np.array(path.alpha, dtype=np.float64),
        n_leaves=np.array(path.n_leaves, dtype=np.int64),
        train_cost=np.array(path.train_cost, dtype=np.float64),
        cv_cost=np.array(path.cv_cost, dtype=np.float64),  # JSON's null becomes NaN
        cv_se=np.array(path.cv_se, dtype=np.float64),
        chosen=path.chosen,
    )


def _has_constraints(monotonic_cst: Any) -> bool:
    if isinstance(monotonic_cst, dict):
        return any(monotonic_cst.values())
    return isinstance(monotonic_cst, list | tuple) and any(monotonic_cst)


def _check_ensemble(ensemble: file.Ensemble, n_trees: int) -> None:
    if len(ensemble.weights) != n_trees:
        raise DamageError(tr("the trees and their weights differ in number"))
    if (ensemble.bagging is not None) != (ensemble.kind == "forest"):
        raise DamageError(tr("only a forest has bagging, and always"))
    if (ensemble.default is not None) != (ensemble.kind == "rules"):
        raise DamageError(tr("only a rule set has a default, and always"))


def _read_combiner(ensemble: file.Ensemble, task: Task) -> Combiner:
    weights = np.array(ensemble.weights)
    default = ensemble.default
    if default is None:
        return Mean(weights)
    if task.event is not None:
        raise DamageError(tr("a rule set has an event"))
    is_by_class = len(task.targets) == 1 and len(default) == len(task.targets[0].classes)
    if not is_by_class or not math.isclose(sum(default), 1):
        raise DamageError(tr("the default does not fit the classes"))
    return Vote(weights, np.array(default))


def _read_ensemble_history(ensemble: file.Ensemble) -> History:
    bagging = Bagging(**asdict(ensemble.bagging)) if ensemble.bagging else None
    return History(bagging=bagging, boosted=ensemble.kind == "boosting")


def _read_dependence(dependence: file.Dependence | None) -> Dependence:
    if dependence is None:
        return INDEPENDENT
    return Dependence(dependence.groups, dependence.time_order)


def _with_weighting(model: Model, saved: file.Weighting | None, parameters: dict[str, Any]) -> Model:
    """The model with the weighting that the file states or, if it states none, with the one that it implies."""
    if saved is None:
        return with_inferred_weighting(model, parameters)
    weighting = Weighting(
        by_row=saved.by_row,
        by_class=uses_class_weights(parameters),
        weight_column=saved.weight_column,
        count_column=saved.count_column,
        class_factors=saved.class_factors,
    )
    return replace(model, weighting=weighting)
