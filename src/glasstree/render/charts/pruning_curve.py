"""A pruning path in the terms in which it is plotted. The report draws it as SVG, and the plots with matplotlib."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree.criteria.absolute_error import AbsoluteError
from glasstree.criteria.poisson import Poisson
from glasstree.language import tr
from glasstree.render.leaf_figures.regression import has_squared_loss
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.tree.history import Path
from glasstree.tree.tasks.base import Task


class PruningCurve(NamedTuple):
    path: Path
    measure: str  # the name of its costs
    is_share: bool = False


def readable_curve(path: Path, task: Task) -> PruningCurve:
    if has_squared_loss(task):
        return PruningCurve(_with_root_costs(path), tr("root mean squared error"))
    if task_summaries(task).loss_is_error_rate and path.cost == "error":
        return PruningCurve(path, tr("error rate"), is_share=True)
    if task.event is not None and path.cost == "error":
        return PruningCurve(path, tr("log loss"))
    if task.has_durations:
        return PruningCurve(path, tr("half the mean deviance"))
    if task.has_exposure:
        return PruningCurve(path, tr("half the Poisson deviance per unit of exposure"))
    if isinstance(task.criterion, Poisson):
        return PruningCurve(path, tr("half the mean Poisson deviance"))
    if isinstance(task.criterion, AbsoluteError):
        return PruningCurve(path, tr("mean absolute error"))
    return PruningCurve(path, tr("cost per row"))


def _with_root_costs(path: Path) -> Path:
    cv_cost = np.sqrt(path.cv_cost)
    # This is the delta method. A perfect fit would give 0 / 0.
    cv_se = np.divide(path.cv_se, 2 * cv_cost, out=np.zeros(len(cv_cost)), where=path.cv_se != 0)
    train_cost = np.sqrt(np.maximum(path.train_cost, 0.0))
    return replace(path, train_cost=train_cost, cv_cost=cv_cost, cv_se=cv_se)
