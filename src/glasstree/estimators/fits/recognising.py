"""Telling a model's training rows from others. A model holds no rows, so this goes by what its nodes have counted."""

from dataclasses import replace

import numpy as np

from glasstree.data.dataset import Dataset
from glasstree.ensemble.forest import has_bootstrap_of
from glasstree.estimators.fits.training import PreparedFit
from glasstree.pruning.hold_out import PrePruning, ReducedError
from glasstree.traverse.recounting import recount
from glasstree.traverse.routing import class_counts_by_node, could_be_grown_on
from glasstree.tree.model import Model
from glasstree.workers import Workers

_ROWS_IN_SMALL_LEAF = 3
_ROUNDING = 1e-6


def are_training_rows(model: Model, prepared: PreparedFit) -> bool:
    """They may be in any order."""
    dataset = prepared.dataset
    if model.history.conversion is not None and model.history.conversion.counted_on == "other":
        return False  # its nodes no longer tell
    if model.history.bagging is not None:
        return len(dataset) == model.history.bagging.n_rows and _fit_the_forest(model, dataset)
    tree = model.history.pruning.grown or model.trees[0]
    n_growing_cases = _n_growing_cases(model, prepared) if model.history.editing is None else dataset.n_cases
    if round(tree.nodes["rows"][0]) not in (dataset.n_cases, n_growing_cases):
        return False
    return could_be_grown_on(tree, dataset.X, dataset.cases) and _have_the_targets(model, dataset)


def _fit_the_forest(forest: Model, dataset: Dataset) -> bool:
    """In another order the bootstrap samples are not known. But other rows would leave some small leaves empty."""
    tree = forest.trees[0]
    if forest.history.conversion is not None:  # its nodes count each row once
        return could_be_grown_on(tree, dataset.X, dataset.cases)
    if has_bootstrap_of(forest, dataset):
        return True
    has_small_leaves = np.median(tree.nodes["rows"][tree.is_leaf]) <= _ROWS_IN_SMALL_LEAF
    any_number = np.full(len(dataset), dataset.n_cases)
    return bool(has_small_leaves) and could_be_grown_on(tree, dataset.X, any_number)


def _have_the_targets(model: Model, dataset: Dataset) -> bool:
    """Weights, and the several trees of boosting, hide what a model's nodes knew of the targets."""
    if not model.is_single_tree:
        return True
    tree = model.tree
    if model.task.has_probabilities:
        classes = dataset.y.astype(np.intp) + model.task.class_bounds[:-1]
        reaching = class_counts_by_node(tree, dataset.X, classes, dataset.cases)
        return not (reaching < model.row_counts * (1 - _ROUNDING) - _ROUNDING).any()
    if model.is_weighted or round(tree.nodes["rows"][0]) != dataset.n_cases:
        return True
    unweighted = replace(dataset, weights=dataset.cases)
    found = recount(tree, unweighted, model.task, keep_predictions=True).nodes[0]
    return bool(np.isclose(found["loss"] / found["weight"], tree.nodes["loss"][0] / tree.total_weight, 1e-3, 0))


def _n_growing_cases(model: Model, prepared: PreparedFit) -> int:
    """How many of these cases would be left to grow the tree, if the pruning held some of them out."""
    dataset = prepared.dataset
    growing_cases = model.history.pruning.growing_cases
    if growing_cases is not None and len(growing_cases) == len(dataset):
        return round(float(growing_cases.sum()))
    pruning = prepared.trainer.pruning
    if not isinstance(pruning, PrePruning | ReducedError):
        return dataset.n_cases
    # A nested resampler never refuses rows that it cannot divide, and here they may be any rows.
    resampler = replace(prepared.context(Workers()).resampler, nested=True)
    fold = resampler.holdout(dataset, pruning.validation_fraction)
    return round(float(dataset.cases_in(fold.train).sum()))
