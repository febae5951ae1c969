"""What is said about the ranking and the probabilities of an event."""

import math

from glasstree.explain.event_scores import EventScores
from glasstree.explain.predictions import Predictions
from glasstree.language import join_sentences, tr, tr_noop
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
    """How well some rows are ranked. `rows` is a translated phrase for them, such as "unseen data"."""
    if scores.auc is None:
        return tr("On {rows}: no AUC or KS.", rows=rows)
    auc = auc_text(scores.auc, scores.auc_standard_error)
    figures = tr("On {rows}: {auc}, KS {ks:.2f}.", rows=rows, auc=auc, ks=scores.ks)
    return join_sentences([figures, _best_cut_sentence(scores)])


def _best_cut_sentence(scores: EventScores) -> str:
    cut = scores.best_cut
    if cut is None:
        return tr("The ranking is no better than chance.")
    if scores.is_weighted:
        message = tr_noop("By weight, the riskiest {row_share} of rows hold {event_share} of the events.")
    else:
        message = tr_noop("The riskiest {row_share} of rows hold {event_share} of the events.")
    row_share = fine_percent_text(cut.share_of_rows)
    event_share = fine_percent_text(cut.share_of_events)
    return tr(message, row_share=row_share, event_share=event_share)


def unranked_note(task: Task, predictions: Predictions) -> str | None:
    """Why these rows have no AUC, if the target has an event and yet they have none."""
    scores = predictions.event_scores
    if predictions.event is None or scores is None or scores.auc is not None:
        return None
    if not scores.has_events:
        message = tr_noop(
            'The AUC needs rows with and without the event "{event}", but the scored rows have no events.'
        )
    elif not scores.has_others:
        message = tr_noop(
            'The AUC needs rows with and without the event "{event}", but the scored rows have only events.'
        )
    else:
        message = tr_noop('The AUC needs rows with and without the event "{event}" in one fold, but no fold has both.')
    return tr(message, event=event_name(task, predictions.event))


def brier_sentence(scores: EventScores) -> str:
    spread = scores.constant_brier if scores.has_events and scores.has_others else scores.brier
    brier = number_text(scores.brier, spread)
    constant = number_text(scores.constant_brier, spread)
    return tr("Brier score {brier}, against {baseline} for a constant.", brier=brier, baseline=constant)
