"""A fit's warnings and its estimate, to and from a model file."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import asdict

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.edits import read_score
from glasstree.model_file.format import DamageError
from glasstree.tree.history import Conversion, EventFigures, History, StoredEstimate
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score


def warnings_to_file(history: History) -> list[file.FitWarning]:
    return [file.FitWarning(text, about_tree=text in history.tree_warnings) for text in history.warnings]


def estimate_to_file(estimate: StoredEstimate | None) -> file.Estimate | None:
    """JSON has no infinity. An estimate that is infinite is left out, so that its model can still be saved."""
    if estimate is None or not _is_finite(estimate.score):
        return None
    fields: dict[str, Any] = vars(estimate) | {"score": file.Score(**vars(estimate.score))}
    if estimate.event_figures is not None:
        fields["event_figures"] = _event_figures_to_file(estimate.event_figures)
    if estimate.confusion is not None:
        fields["confusion"] = estimate.confusion.tolist()
    return file.Estimate(**fields)


def _is_finite(score: Score) -> bool:
    return all(math.isfinite(figure) for figure in vars(score).values() if isinstance(figure, float))


def _event_figures_to_file(figures: EventFigures) -> file.EventFigures:
    saved = file.EventFigures(**vars(figures))
    if figures.best_cut is not None:
        row_share, event_share = figures.best_cut
        saved.best_cut = (min(row_share, 1.0), min(event_share, 1.0))  # a sum of shares can exceed 1 by rounding
    return saved


def with_findings(history: History, document: file.Document, task: Task) -> History:
    """The history with the document's warnings and estimate, and where a converted model came from."""
    editing = history.editing
    if document.estimate is not None and editing is not None and not editing.is_only_rounding:
        raise DamageError(tr("an edited tree has an estimate"))
    return replace(
        history,
        warnings=tuple(warning.text for warning in document.warnings),
        tree_warnings=tuple(warning.text for warning in document.warnings if warning.about_tree),
        estimate=None if document.estimate is None else _read_estimate(document.estimate, task),
        conversion=None if document.conversion is None else Conversion(**asdict(document.conversion)),
    )


def _read_estimate(saved: file.Estimate, task: Task) -> StoredEstimate:
    if len(task.targets) > 1:
        raise DamageError(tr("a score does not suit the targets"))
    fields: dict[str, Any] = asdict(saved) | {"score": read_score(saved.score, task)}
    _check_event_scores(saved, task)
    if saved.event_figures is not None:
        fields["event_figures"] = EventFigures(**asdict(saved.event_figures))
    if saved.confusion is not None:
        fields["confusion"] = _read_confusion(saved.confusion, task)
    return StoredEstimate(**fields)


def _check_event_scores(saved: file.Estimate, task: Task) -> None:
    """With an event there is always a Brier score, and an AUC comes with a KS statistic."""
    score = saved.score
    figures = saved.event_figures
    n_outcomes = len(task.targets[0].classes) or 2  # a numeric target with an event has only 0 and 1
    has_auc_with_ks = (score.auc is None) == (score.ks is None)
    if figures is None:
        is_complete = score.brier is None and score.auc is None
    else:
        is_complete = score.brier is not None and figures.event < n_outcomes
    if not (is_complete and has_auc_with_ks):
        raise DamageError(tr("the estimate's figures for the event do not fit"))


def _read_confusion(rows: list[list[float]], task: Task) -> Array:
    n_classes = len(task.targets[0].classes)
    if len(rows) != n_classes or any(len(row) != n_classes for row in rows):
        raise DamageError(tr("the confusion matrix does not fit the classes"))
    return np.array(rows, dtype=np.float64)
