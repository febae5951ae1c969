"""The rows that a draft is counted on, with the estimator's rules for growing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Schema
from glasstree.ensemble.trainer import Trainer
from glasstree.explain.predictions import Predictions, model_predictions
from glasstree.grow.formulas.refitting import Refitter
from glasstree.grow.monotone import MonotonicBounds
from glasstree.grow.params import GrowthParams
from glasstree.grow.selection.examining import with_significance
from glasstree.grow.targets import growth_targets
from glasstree.grow.weights import growth_weights
from glasstree.traverse.recounting import recount
from glasstree.tree.building import NodeRecord
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext


@dataclass(frozen=True)
class DraftData:
    context: FitContext  # of all the training rows
    trainer: Trainer
    row_weights: Array  # the dataset's weights, before class weights were applied
    validation: Dataset | None  # without class weights. These rows are only scored, and choose nothing
    n_threads: int

    @property
    def dataset(self) -> Dataset:
        return self.context.dataset

    @property
    def params(self) -> GrowthParams:
        return self.context.params

    @property
    def schema(self) -> Schema:
        return self.params.schema

    @property
    def task(self) -> Task:
        return self.params.task

    @cached_property
    def refitter(self) -> Refitter:
        """Only for a model tree."""
        return Refitter(self.dataset, self.params)

    def counted(self, tree: Tree, changed_node: int = 0) -> Tree:
        """The tree with the statistics and predictions that a fit would give these tests.

        P-values are slow to work out, so they are kept outside the subtree of `changed_node`.
        """
        kept = None
        if tree.significance is not None:
            kept = tree.significance.copy()
            kept[tree.in_subtrees([changed_node])] = None
        tree = replace(recount(tree, self.dataset, self.task), significance=kept)
        tree = with_significance(tree, self.dataset, self.params)
        if self.params.formula_columns is not None:
            return self.refitter.with_formulas(tree)
        if self.params.monotonic_cst and self.task.event is None:  # smoothing keeps the bounds by itself
            tree = self._within_bounds(tree)
        return self.context.smoothed(tree)

    def _within_bounds(self, tree: Tree) -> Tree:
        weights = growth_weights(self.dataset, np.arange(len(self.dataset)), self.task, mean_of_one=False)
        predictions = tree.values[:, -1].copy()
        if weights.cost_weights is not None:  # growing sets the bounds on the shares after costs
            weighted = tree.values * weights.cost_weights
            predictions = weighted[:, -1] / weighted.sum(axis=1)
        bounds = MonotonicBounds(tree, np.array(self.params.monotonic_cst))
        for level in tree.levels_below_root:
            bounds.clip(level, predictions)
        values = tree.values.copy()
        growth_targets(self.task).clip_values(values, bounds.lower, bounds.upper, weights)
        return replace(tree, values=values)

    def model_of(self, tree: Tree) -> Model:
        params = self.params
        return Model(self.schema, self.task, (tree,), missing=params.missing, constrained=bool(params.monotonic_cst))

    def training_predictions(self, model: Model) -> Predictions:
        dataset = self.dataset
        return model_predictions(model, dataset.X, dataset.y, self.row_weights, dataset.counts, dataset.groups)

    def validation_predictions(self, model: Model) -> Predictions | None:
        dataset = self.validation
        if dataset is None:
            return None
        return model_predictions(model, dataset.X, dataset.y, dataset.weights, dataset.counts)


def for_editing(params: GrowthParams) -> GrowthParams:
    """Leaves that are counted again predict from their own rows, so they are smoothed even if a teacher's were not."""
    return replace(params, smoothing=params.selection is None)


def blank_record(task: Task, share: float = 1.0) -> NodeRecord:
    """A leaf that has not been counted yet."""
    n_classes = int(task.class_bounds[-1])
    return NodeRecord(values=[0.0] * (n_classes or len(task.targets)), counts=[0.0] * n_classes, share=share)
