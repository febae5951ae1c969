"""The report's chart of a survival tree's curves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.ensemble.row_counts import counting_effective_rows
from glasstree.language import join_sentences, tr
from glasstree.render.charts.event_charts import tick_text
from glasstree.render.charts.survival_chart import LeafCurve, survival_chart
from glasstree.render.picture.svg import steps_path
from glasstree.render.report.evidence import Evidence
from glasstree.traverse.recounting import recount
from glasstree.traverse.survival import with_life_tables
from glasstree.tree.model import Model

_WIDTH = 440  # in the pixels of the chart's SVG
_HEIGHT = 280


class PlacedCurve(NamedTuple):
    leaf: LeafCurve
    line: str  # the `d` of a path
    band: str | None


class CurvesChart(NamedTuple):
    """In pixels from its lower left corner, with y upward."""

    width: int
    height: int
    curves: list[PlacedCurve]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    x_label: str
    y_label: str
    caption: str


def curves_chart(model: Model, evidence: Evidence | None) -> CurvesChart | None:
    """Given other rows than the training rows, it has their curves, which show whether the leaves still differ."""
    if not model.task.has_durations:
        return None
    caption = tr("The Kaplan–Meier curve of each leaf's training rows, from the highest risk to the lowest.")
    if evidence is not None and not evidence.are_training_rows:
        model = _with_curves_of(model, evidence.dataset)
        caption = tr(
            "The Kaplan–Meier curve of these rows in each leaf, from the highest predicted risk to the lowest."
        )
    chart = survival_chart(model)
    x_scale = _WIDTH / chart.axis.end

    def path(corners: Array) -> str:
        return steps_path((corners * [x_scale, _HEIGHT]).tolist())

    curves = []
    for leaf in chart.leaves:
        steps = chart.axis.steps(leaf.curve, _WIDTH, _HEIGHT)
        curves.append(PlacedCurve(leaf, path(steps.line()), path(steps.band()) if chart.has_room_for_bands else None))
    on_bands = tr("The shading is its 95% confidence band.") if chart.has_room_for_bands else ""
    return CurvesChart(
        width=_WIDTH,
        height=_HEIGHT,
        curves=curves,
        x_ticks=[(round(time * x_scale, 1), text) for time, text in chart.axis.ticks()],
        y_ticks=[(share * _HEIGHT, tick_text(share)) for share in np.linspace(0, 1, 5).tolist()],
        x_label=chart.x_label,
        y_label=chart.y_label,
        caption=join_sentences([caption, on_bands, chart.limit_note or ""]),
    )


def _with_curves_of(model: Model, dataset: Dataset) -> Model:
    """The same risks, with the sizes and the curves of these rows."""
    tree = with_life_tables(recount(model.tree, dataset, model.task, keep_predictions=True), dataset)
    return replace(model, trees=(counting_effective_rows(tree, dataset, dataset.cases),))
