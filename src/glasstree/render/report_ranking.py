"""How the report shows an event: the ROC, gains and calibration charts, and the rate in each leaf."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.clauses import TreeConditions
from glasstree.explain.fallbacks import Fallbacks
from glasstree.explain.predictions import Predictions
from glasstree.explain.rates import NodeRates, shown_rates
from glasstree.language import join_sentences, tr
from glasstree.render.annotation_text import decided_sentence, quoted
from glasstree.render.conditions import conjunction_text
from glasstree.render.document import Table, as_html
from glasstree.render.event_charts import Chart, event_charts, tick_text
from glasstree.render.event_summary import event_name
from glasstree.render.figures import count_text
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.rate_wording import lift_text
from glasstree.tree.annotations import Annotation
from glasstree.tree.model import Model

_MAX_LISTED_LEAVES = 40
_PLOT_SIDE = 280  # in the pixels of a chart's SVG
_UNKNOWN = "–"


class PlacedChart(NamedTuple):
    """A chart in pixels from its origin, with y upward."""

    chart: Chart
    side: int
    ticks: list[tuple[float, str]]
    points: list[list[float]]
    intervals: list[list[float]]  # each is x, and the lower and upper y
    dots: list[list[float]]


class LeafTable(NamedTuple):
    html: str
    event: str
    is_weighted: bool
    n_left_out: int


@dataclass(frozen=True)
class RankingSection:
    """What `report.html` needs for the charts and the table, either of which may be left out."""

    leads: bool  # whether the charts come before the tree
    charts: list[PlacedChart]
    is_weighted: bool
    leaves: LeafTable | None


def ranking_section(model: Model, predictions: Predictions | None) -> RankingSection:
    rates = shown_rates(model)
    scores = None if predictions is None else predictions.event_scores
    charts = []
    if predictions is not None and scores is not None and scores.auc is not None:
        charts = [_placed(chart) for chart in event_charts(model.task, predictions)]
    return RankingSection(
        leads=rates is not None,
        charts=charts,
        is_weighted=scores is not None and scores.is_weighted,
        leaves=None if rates is None or model.tree.n_leaves == 1 else _leaf_table(model, rates),
    )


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


def _leaf_table(model: Model, rates: NodeRates) -> LeafTable:
    """The riskiest leaves, and then the root as their total."""
    leaves = rates.ranked_leaves[:_MAX_LISTED_LEAVES].tolist()
    nodes = [*leaves, 0]
    clauses = TreeConditions(model.tree, model.schema).clauses(max(nodes) + 1)
    marks_missing = Fallbacks(model).has_fixed_branches
    low, high = rates.interval
    wording = RateFigures(model, rates).wording

    def percent(share: float) -> str:
        return _UNKNOWN if math.isnan(share) else wording.percent(share)

    def interval(node: int) -> str:
        if math.isnan(low[node]):
            return _UNKNOWN
        return tr("{low} to {high}", low=percent(low[node]), high=percent(high[node]))

    def rule(node: int) -> str:
        conditions = conjunction_text(clauses[node].values(), marks_missing, mark_by_hand=True) or tr("All rows")
        return _annotated_rule(conditions, model.tree.annotation(node))

    observed_rates = [percent(rates.rate[node]) for node in nodes]
    columns = {
        "": [str(rates.segment_numbers[node] or "") for node in nodes],
        tr("rule"): [rule(node) for node in nodes],
        tr("rows"): [count_text(rates.rows[node]) for node in nodes],
        tr("events"): [
            _UNKNOWN if math.isnan(rates.events[node]) else count_text(rates.events[node]) for node in nodes
        ],
        tr("rate"): observed_rates,
        tr("95% interval"): [interval(node) for node in nodes],
        tr("lift"): [_UNKNOWN if math.isnan(rates.lift[node]) else lift_text(rates.lift[node]) for node in nodes],
    }
    probabilities = [percent(rates.probability[node]) for node in leaves]
    if probabilities != observed_rates[: len(leaves)]:
        columns[tr("predicted probability")] = [*probabilities, ""]

    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    table = Table(list(columns), rows, "><" + ">" * (len(columns) - 2), marked=[len(leaves)])
    event = event_name(model.task, 1 if rates.event is None else rates.event)
    return LeafTable(as_html([table]), event, model.is_weighted, model.tree.n_leaves - len(leaves))


def _annotated_rule(rule: str, annotation: Annotation) -> str:
    if annotation.name is not None:
        rule = tr("{name}: {rule}", name=quoted(annotation.name), rule=rule)
    if annotation.decision is None:
        return rule
    return join_sentences([tr("{rule}.", rule=rule), decided_sentence(quoted(annotation.decision))])
