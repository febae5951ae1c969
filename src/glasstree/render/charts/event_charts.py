"""What the ROC, gains and calibration charts show. The report draws them as SVG, and the plots with matplotlib."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.explain.calibration import calibration
from glasstree.explain.event_scores import EventScores
from glasstree.explain.predictions import Predictions
from glasstree.language import join_sentences, tr, tr_context, tr_noop
from glasstree.render.formats.figures import fine_percent_text, number_text, round_ticks
from glasstree.render.wording.event_summary import auc_text, event_name, unranked_note
from glasstree.tree.tasks.base import Task

NO_EVENT = tr_noop(
    "ROC, gains and calibration curves need a single target with an event, with two classes, or with only 0 and 1. "
    "Give a classifier the class whose chance is wanted, with event= or --event."
)


@dataclass(frozen=True)
class Chart:
    """A curve beside the diagonal. Both axes are shares, and have the same ticks."""

    title: str
    x_label: str
    y_label: str
    label: str  # of the curve
    diagonal_label: str
    x: Array
    y: Array
    intervals: Array | None = None  # (points, 2). With them, the points are drawn one by one.
    mark: tuple[float, float] | None = None  # the cut that the label speaks of

    @property
    def ticks(self) -> Array:
        """Round numbers from 0 to just beyond the data, so that the small rates of a rare event fill the chart."""
        heights = self.y if self.intervals is None else self.intervals
        return round_ticks(0.0, float(max(self.x.max(), heights.max())) or 1.0)


class EventCharts(NamedTuple):
    roc: Chart
    gains: Chart
    calibration: Chart


def tick_text(share: float) -> str:
    return f"{100 * share:g}%"


def event_charts(task: Task, predictions: Predictions) -> EventCharts:
    """The three charts. Predictions that have no AUC are refused, with the reason."""
    scores = predictions.event_scores
    if scores is None or predictions.event is None:
        raise InputError(tr(NO_EVENT))
    reason = unranked_note(task, predictions)
    if reason is not None:
        raise InputError(join_sentences([tr("There are no curves to plot."), reason]))
    event = event_name(task, predictions.event)
    return EventCharts(_roc_chart(scores, event), _gains_chart(scores, event), _calibration_chart(scores, event))


def _roc_chart(scores: EventScores, event: str) -> Chart:
    assert scores.roc is not None
    assert scores.auc is not None
    return Chart(
        title=tr("ROC curve"),
        x_label=tr("false positive rate"),
        y_label=tr("true positive rate for “{event}”", event=event),
        label=tr("{auc}, KS {ks:.2f}", auc=auc_text(scores.auc, scores.auc_standard_error), ks=scores.ks),
        diagonal_label=tr_context("the diagonal of a chart", "chance"),
        x=scores.roc.others,
        y=scores.roc.events,
    )


def _gains_chart(scores: EventScores, event: str) -> Chart:
    assert scores.roc is not None
    cut = scores.best_cut
    label = tr("no better than chance")
    if cut is not None:
        label = tr(
            "the riskiest {share_of_rows} hold {share_of_events}",
            share_of_rows=fine_percent_text(cut.share_of_rows),
            share_of_events=fine_percent_text(cut.share_of_events),
        )
    return Chart(
        title=tr_context("title of a chart", "Gains"),
        x_label=tr("share of all rows, riskiest first"),
        y_label=tr("share of all “{event}”", event=event),
        label=label,
        diagonal_label=tr_context("the diagonal of a chart", "chance"),
        x=scores.roc.shares_of_rows(scores.rate),
        y=scores.roc.events,
        mark=cut,
    )


def _calibration_chart(scores: EventScores, event: str) -> Chart:
    bins = calibration(scores)
    return Chart(
        title=tr_context("title of a chart", "Calibration"),
        x_label=tr("predicted probability"),
        y_label=tr("observed rate of “{event}”, with 95% interval", event=event),
        label=tr("Brier score {score}", score=number_text(scores.brier, scores.constant_brier)),
        diagonal_label=tr("as predicted"),
        x=bins.predicted,
        y=bins.observed,
        intervals=np.column_stack([bins.low, bins.high]),
    )
