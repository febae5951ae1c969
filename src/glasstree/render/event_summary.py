"""What is said about the ranking and the probabilities of an event."""

import math

from glasstree.explain.event_scores import EventScores
from glasstree.explain.predictions import Predictions
from glasstree.render.figures import fine_percent_text, number_text
from glasstree.tree.tasks.base import Task
from glasstree.tree.wording import value_text

_MIN_AUC_DECIMALS = 2
_MAX_AUC_DECIMALS = 4


def event_name(task: Task, event: int) -> str:
    """The class with this code, or for a numeric target the number itself."""
    classes = task.targets[0].classes
    return value_text(classes[event] if classes else event)


def auc_text(auc: float, standard_error: float | None) -> str:
    """Such as "AUC 0.71 ± 0.02", with more decimals if the standard error needs them."""
    if standard_error is None:
        return f"AUC {auc:.{_MIN_AUC_DECIMALS}f}"
    decimals = _MIN_AUC_DECIMALS
    if round(standard_error, 2 * _MAX_AUC_DECIMALS):  # anything smaller is 0 but for rounding
        first_digit = -math.floor(math.log10(standard_error))
        decimals = min(max(first_digit, _MIN_AUC_DECIMALS), _MAX_AUC_DECIMALS)
    return f"AUC {auc:.{decimals}f} ± {standard_error:.{decimals}f}"


def ranking_line(scores: EventScores, rows: str) -> str:
    """How well some rows are ranked. `rows` says which they are, such as "unseen data"."""
    if scores.auc is None:
        return f"On {rows}: no AUC or KS."
    figures = f"On {rows}: {auc_text(scores.auc, scores.auc_standard_error)}, KS {scores.ks:.2f}."
    cut = scores.best_cut
    if cut is None:
        return f"{figures} The ranking is no better than chance."
    riskiest = fine_percent_text(cut.share_of_rows)
    caught = fine_percent_text(cut.share_of_events)
    if scores.is_weighted:
        return f"{figures} By weight, the riskiest {riskiest} of rows hold {caught} of the events."
    return f"{figures} The riskiest {riskiest} of rows hold {caught} of the events."


def unranked_note(task: Task, predictions: Predictions) -> str | None:
    """Why these rows have no AUC, if the target has an event and yet they have none."""
    scores = predictions.event_scores
    if predictions.event is None or scores is None or scores.auc is not None:
        return None
    event = event_name(task, predictions.event)
    if not scores.has_events:
        return f'The AUC needs rows with and without the event "{event}", but the scored rows have no events.'
    if not scores.has_others:
        return f'The AUC needs rows with and without the event "{event}", but the scored rows have only events.'
    return f'The AUC needs rows with and without the event "{event}" in one fold, but no fold has both.'


def brier_sentence(scores: EventScores) -> str:
    spread = scores.constant_brier if scores.has_events and scores.has_others else scores.brier
    brier = number_text(scores.brier, spread)
    constant = number_text(scores.constant_brier, spread)
    return f"Brier score {brier}, against {constant} for a constant."
