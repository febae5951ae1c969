"""The ROC, gains and calibration charts of the report."""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.predictions import Predictions
from glasstree.render.charts.event_charts import Chart, event_charts, tick_text
from glasstree.tree.tasks.base import Task

_PLOT_SIDE = 280  # in the pixels of a chart's SVG


class PlacedChart(NamedTuple):
    """A chart in pixels from its origin, with y upward."""

    chart: Chart
    side: int
    ticks: list[tuple[float, str]]
    points: list[list[float]]
    intervals: list[list[float]]  # each is x, and the lower and upper y
    dots: list[list[float]]


def ranking_charts(task: Task, predictions: Predictions | None) -> list[PlacedChart]:
    """There are none unless the rows have an AUC."""
    scores = None if predictions is None else predictions.event_scores
    if predictions is None or scores is None or scores.auc is None:
        return []
    return [_placed(chart) for chart in event_charts(task, predictions)]


def _placed(chart: Chart) -> PlacedChart:
    ticks = chart.ticks

    def in_pixels(*columns: Array) -> Array:
        return np.asarray((np.column_stack(columns) * _PLOT_SIDE / ticks[-1]).round(1))

    points = in_pixels(chart.x, chart.y)
    intervals = []
    dots = [] if chart.mark is None else in_pixels(np.array([chart.mark])).tolist()
    if chart.intervals is not None:
        intervals = in_pixels(chart.x, chart.intervals).tolist()
        dots = points.tolist()
    # Leaving out the points that fall on the one before keeps the page small, however many rows there are.
    is_new = np.append(True, np.diff(points, axis=0).any(axis=1))
    placed_ticks = list(zip(in_pixels(ticks)[:, 0].tolist(), map(tick_text, ticks.tolist()), strict=True))
    return PlacedChart(chart, _PLOT_SIDE, placed_ticks, points[is_new].tolist(), intervals, dots)
