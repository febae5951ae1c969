"""Making a sparse table dense, for the options that cannot do with less."""

from dataclasses import replace

import numpy as np

from glasstree.data.dataset import Dataset
from glasstree.data.sparse import SparseTable, as_dense
from glasstree.ensemble.distilling import Distilling
from glasstree.ensemble.forest import Forest
from glasstree.ensemble.trainer import Trainer
from glasstree.grow.params import GrowthParams
from glasstree.language import tr


def dense_if_needed(dataset: Dataset, params: GrowthParams, trainer: Trainer, max_bins: object) -> Dataset:
    if not isinstance(dataset.X, SparseTable):
        return dataset
    option = _option_that_needs_dense(dataset.X, params, trainer, max_bins)
    if option is None:
        return dataset
    return replace(dataset, X=as_dense(dataset.X, option))


def _option_that_needs_dense(X: SparseTable, params: GrowthParams, trainer: Trainer, max_bins: object) -> str | None:
    if isinstance(trainer, Distilling):
        return tr("a distilled tree")
    if params.linear is not None:
        return tr("an oblique tree")
    if params.formula_columns is not None:
        return tr("a model tree")
    if params.selection is not None:
        return tr("a tree that tests its splits")
    if max_bins is not None:
        return "max_bins"
    if params.missing == "surrogate" and params.max_surrogates:
        return 'missing="surrogate"'
    if params.task.criterion.needs_rows:
        return f'criterion="{params.task.criterion.name}"'
    # A node draws its columns by the place of its slots, and the growers put shared rows in different places.
    if isinstance(trainer, Forest) and params.missing == "fractional" and np.isnan(X.values).any():
        return tr('missing="fractional" in a forest')
    return None
