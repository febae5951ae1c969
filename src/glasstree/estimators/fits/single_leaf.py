"""Noticing that pruning by error has left a single leaf, and suggesting an event to rank the rows by instead.

Where one class is rare, even the riskiest leaves mostly hold the other. No split then saves a mistake, however well it
separates high risks from low ones.
"""

import math
import shlex
from dataclasses import replace

import numpy as np

from glasstree.data.schema import Level
from glasstree.errors import warn
from glasstree.estimators.fits.training import PreparedFit
from glasstree.language import tr
from glasstree.pruning import CostComplexity, ErrorBased, Pessimistic, PrePruning, ReducedError
from glasstree.pruning.method import Pruning
from glasstree.tree.model import Model
from glasstree.workers import Workers


def suggested_event(model: Model, prepared: PreparedFit) -> Level | None:
    """The rarest class, if pruning by error has left the model without a split, and otherwise None."""
    task = model.task
    if prepared.params.textbook is not None:  # in the books, pruning may well end at the root
        return None
    if not task.has_probabilities or len(task.targets) > 1 or task.event is not None:
        return None
    if any(tree.n_leaves > 1 for tree in model.trees) or not _prunes_by_error(prepared.trainer.pruning):
        return None
    if _is_held_to_one_leaf(model, prepared) or not _had_grown(model, prepared):
        return None
    class_weights = np.bincount(prepared.dataset.y[:, 0].astype(np.intp), prepared.row_weights)
    codes_from_last = np.flatnonzero(class_weights)[::-1]  # of two equally common classes, the second is taken
    rarest = codes_from_last[class_weights[codes_from_last].argmin()]
    return task.targets[0].classes[int(rarest)]


def warn_of_single_leaf(event: Level | None) -> None:
    """`event` is what `suggested_event` gave."""
    if event is not None:
        message = tr(
            "Pruning left a single leaf, since no larger tree did better than one answer for all rows. To rank the "
            "rows by the chance of {event!r} instead, fit with event={event!r} ({flag}).",
            event=event,
            flag=event_flag(event),
        )
        warn(message)


def event_flag(event: Level) -> str:
    """The option that names this event, as it is typed in a shell."""
    return f"--event {shlex.quote(str(event))}"


def _prunes_by_error(pruning: Pruning | None) -> bool:
    if isinstance(pruning, CostComplexity):
        return pruning.cost == "error"
    return isinstance(pruning, ErrorBased | Pessimistic | PrePruning | ReducedError)


def _is_held_to_one_leaf(model: Model, prepared: PreparedFit) -> bool:
    """Whether the cause is the user's own limit on leaves, or the user's own price of a leaf."""
    if prepared.params.max_leaves == 1:
        return True
    pruning = prepared.trainer.pruning
    if not isinstance(pruning, CostComplexity) or pruning.alpha is None:
        return False
    path = model.history.pruning.path
    return path is None or bool(path.n_leaves[0] > 1)  # the first subtree is the best when leaves are free


def _had_grown(model: Model, prepared: PreparedFit) -> bool:
    params = prepared.params
    if model.history.pruning.grown_leaves > 1:
        return True
    if params.max_depth == 0 or (model.is_single_tree and not params.release8):
        return False
    # C4.5 and C5.0 drop the subtrees that save no errors as part of growing, and a model of several trees keeps no
    # record of its pruning. So one level is grown again, to see whether the limits allow a split.
    one_level = replace(
        params,
        max_depth=1,
        level_split="subsets",
        release8=False,
        c50=False,
        min_cases=0.0,
        min_rows_in_leaf=max(params.min_rows_in_leaf, math.ceil(params.min_cases)),
    )
    with Workers(prepared.n_threads) as workers:
        return replace(prepared, params=one_level).context(workers).grow().n_leaves > 1
