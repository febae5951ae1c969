"""Rounding as the last step of a fit, so that each fold of an estimate can repeat it on its own rows."""

from dataclasses import replace

import numpy as np

from glasstree.data.sparse import as_dense
from glasstree.data.weights import without_class_weights
from glasstree.editing import actions
from glasstree.editing.data import DraftData, for_editing
from glasstree.editing.journal import with_checkpoint
from glasstree.editing.rounding import with_short_thresholds
from glasstree.editing.versions import Version
from glasstree.ensemble.trainer import Trainer
from glasstree.tree.history import MANUAL, Editing, History, PruningHistory, Rounding
from glasstree.tree.model import Model
from glasstree.validation.context import FitContext


def rounded_fit(model: Model, rounding: Rounding, context: FitContext, trainer: Trainer) -> Model:
    """The model that `trainer` fitted in this context, as `round_thresholds` would leave it."""
    if not rounding.moves_rows or model.tree.n_leaves == 1:
        return with_short_thresholds(model, context.dataset.X)

    data = _draft_data(context, trainer)
    version = Version(data.counted(model.tree), np.arange(len(model.tree)))
    change = actions.round_thresholds(data, version, rounding.max_loss, rounding.steps)
    edits = (*with_checkpoint(model, "start", ()), change.edit)
    editing = Editing(edits, has_counts=data.dataset.counts is not None)
    history = History(PruningHistory(MANUAL, change.tree.n_leaves), editing=editing)
    return replace(data.model_of(change.tree), history=history)


def _draft_data(context: FitContext, trainer: Trainer) -> DraftData:
    dataset = replace(context.dataset, X=as_dense(context.dataset.X, "max_loss (--max-loss)"))
    context = replace(context.on(dataset), params=for_editing(context.params))
    row_weights = without_class_weights(dataset.weights, dataset.y, trainer.class_factors)
    return DraftData(context, trainer, row_weights, validation=None, n_threads=1)
