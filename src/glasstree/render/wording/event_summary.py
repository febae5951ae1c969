"""What is said about the ranking and the probabilities of an event."""

import math

from glasstree.explain.predictions import Predictions
from glasstree.language import join_sentences, tr, tr_noop
from glasstree.render.formats.figures import fine_percent_text, number_text
from glasstree.tree.history import EventFigures
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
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


def event_figures(predictions: Predictions) -> EventFigures | None:
    """What the sentences below need beside a score. It is None if the target has no event."""
    scores = predictions.event_scores
    if predictions.event is None or scores is None:
        return None
    return EventFigures(
        event=predictions.event,
        constant_brier=scores.constant_brier,
        has_events=scores.has_events,
        has_others=scores.has_others,
        is_weighted=scores.is_weighted,
        best_cut=scores.best_cut,
    )


def ranking_line(score: Score, figures: EventFigures, rows: str) -> str:
    """How well some rows are ranked. `rows` is a translated phrase for them, such as "unseen data"."""
    if score.auc is None:
        return tr("On {rows}: no AUC or KS.", rows=rows)
    auc = auc_text(score.auc, score.auc_standard_error)
    scores = tr("On {rows}: {auc}, KS {ks:.2f}.", rows=rows, auc=auc, ks=score.ks)
    return join_sentences([scores, _best_cut_sentence(figures)])


def _best_cut_sentence(figures: EventFigures) -> str:
    if figures.best_cut is None:
        return tr("The ranking is no better than chance.")
    if figures.is_weighted:
        message = tr_noop("By weight, the riskiest {row_share} of rows hold {event_share} of the events.")
    else:
        message = tr_noop("The riskiest {row_share} of rows hold {event_share} of the events.")
    row_share, event_share = map(fine_percent_text, figures.best_cut)
    return tr(message, row_share=row_share, event_share=event_share)


def unranked_note(task: Task, predictions: Predictions) -> str | None:
    """Why these rows have no AUC, if the target has an event and yet they have none."""
    scores = predictions.event_scores
    if scores is None or scores.auc is not None:
        return None
    figures = event_figures(predictions)
    return None if figures is None else why_unranked(task, figures)


def why_unranked(task: Task, figures: EventFigures) -> str:
    """The same for rows that are known to have no AUC."""
    if not figures.has_events:
        message = tr_noop(
            'The AUC needs rows with and without the event "{event}", but the scored rows have no events.'
        )
    elif not figures.has_others:
        message = tr_noop(
            'The AUC needs rows with and without the event "{event}", but the scored rows have only events.'
        )
    else:
        message = tr_noop('The AUC needs rows with and without the event "{event}" in one fold, but no fold has both.')
    return tr(message, event=event_name(task, figures.event))


def brier_sentence(score: Score, figures: EventFigures) -> str:
    assert score.brier is not None
    spread = figures.constant_brier if figures.has_events and figures.has_others else score.brier
    brier = number_text(score.brier, spread)
    constant = number_text(figures.constant_brier, spread)
    return tr("Brier score {brier}, against {baseline} for a constant.", brier=brier, baseline=constant)
