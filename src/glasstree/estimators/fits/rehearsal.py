"""Compiling ahead of a long fit. A rehearsal on a tiny table finds its kernels, so that they are compiled together."""

from dataclasses import replace

import numpy as np

from glasstree import progress
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Column, Kind, Schema
from glasstree.estimators.fits.training import PreparedFit
from glasstree.grow.params import CHAIDParams, CTreeParams, GrowthParams, count_categories
from glasstree.kernels.switch import is_worth_compiling, rehearsal, start_compiling
from glasstree.pruning.path import Links
from glasstree.traverse.routing import cases_by_node, find_ends
from glasstree.validation.context import FitContext
from glasstree.workers import Workers

_PLAIN_SECONDS_PER_VALUE = 3.5e-6  # for each value of X, at each level of a tree
_TREES_IF_MANY = 10  # in an ensemble or a cross-validation
_N_ROWS = 8


def compile_if_long(prepared: PreparedFit, n_fits: int = 1) -> None:
    """Compile now if these fits would take longer as plain Python."""
    trainer = prepared.trainer
    grows_many_trees = trainer.holds_rows_out or not trainer.makes_one_tree
    n_trees = n_fits * (_TREES_IF_MANY if grows_many_trees else 1)
    n_levels = n_trees * np.log2(len(prepared.dataset))
    if not is_worth_compiling(prepared.dataset.X.size * n_levels * _PLAIN_SECONDS_PER_VALUE):
        return
    with rehearsal(), progress.step(share=0.0):
        _rehearse(prepared.params, prepared.dataset)
    start_compiling()


def _rehearse(params: GrowthParams, dataset: Dataset) -> None:
    """Grow, prune and use a tiny tree, with those of the parameters that choose among kernels."""
    columns = [Column("number")]
    if any(count_categories(params.schema)):
        columns.append(Column("category", Kind.CATEGORY, levels=tuple(range(_N_ROWS))))
    tiny_params = GrowthParams(
        Schema(tuple(columns), named=True),
        params.task.for_growing(),
        level_split=params.level_split,
        missing=params.missing,
        release8=params.release8,
        c50=params.c50,
        charge_choice=params.charge_choice,
        smoothing=False,
        selection=_tiny_selection(params.selection, len(columns)),
    )

    # Half of the rows have the lowest target and half the highest, so that the root splits.
    y = params.task.targets_for_growing(dataset.y)
    rows = np.repeat([y[:, 0].argmin(), y[:, 0].argmax()], _N_ROWS // 2)
    X = np.indices((_N_ROWS, len(columns)), float)[0]
    tiny = Dataset(X, y[rows], dataset.weights[rows])

    context = FitContext(tiny, tiny_params, Workers())
    context.keep_sorted()
    tree = context.grow()
    Links(tree, tiny_params.task, "impurity")
    find_ends(tree, X)
    cases_by_node(tree, X, tiny.cases)


def _tiny_selection(selection: CTreeParams | CHAIDParams | None, n_columns: int) -> CTreeParams | CHAIDParams | None:
    if isinstance(selection, CHAIDParams):
        selection = replace(selection, breaks=((_N_ROWS / 2,),) * n_columns)
    return selection and replace(selection, alpha=1.0)
