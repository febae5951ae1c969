"""The chart of all leaves' survival curves, drawn with matplotlib."""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.charts.event_charts import tick_text
from glasstree.render.charts.survival_chart import LeafCurve, SurvivalChart
from glasstree.render.formats.figures import number_text, tick_step
from glasstree.render.picture.drawing import DEFAULT_FIGURE_SIZE, text_style, use_one_font
from glasstree.render.picture.shapes import FAINT
from glasstree.render.picture.text_fitting import fitted_lines

_GRID = (2000, 1000)  # finer than a printed figure shows
_MAX_CENSORING_MARKS = 200  # on one curve, since more would hide it
_MARGIN = 0.02  # of an axis, so that a curve along its edge can be seen
_LABEL_SIZE = 8.5  # in points, as is the width
_LABEL_WIDTH = 270
_MAX_LABEL_LINES = 8
_FIGURE_WIDTH = 9.6  # in inches, as are the heights
_LINE_HEIGHT = 0.14
_HEIGHT_AROUND_LABEL = 0.07
_HEIGHT_AROUND_LEGEND = 1.0
_POINTS_PER_INCH = 72
_TABLE_TOP = 46  # in points below the axis, as are the next two; the table is that of the rows at risk
_TABLE_LINE = 12
_KEY_DISTANCE = 40  # to the left of the axis


def figure_size(chart: SurvivalChart) -> tuple[float, float]:
    """It has room for the legend beside the curves."""
    heights = [_LINE_HEIGHT * len(label.splitlines()) + _HEIGHT_AROUND_LABEL for label in _legend_labels(chart)]
    height = max(DEFAULT_FIGURE_SIZE[1], sum(heights) + _HEIGHT_AROUND_LEGEND)
    if chart.shows_rows_at_risk:
        height += (len(chart.leaves) + 1) * _TABLE_LINE / _POINTS_PER_INCH
    return _FIGURE_WIDTH, height


def draw_curves(chart: SurvivalChart, has_bands: bool, ax: Any) -> None:
    lines = []
    for leaf in chart.leaves:
        steps = chart.axis.steps(leaf.curve, *_GRID)
        if has_bands:
            ax.fill_between(steps.times, steps.lower, steps.upper, step="post", color=leaf.colour, alpha=0.13, lw=0)
        lines += ax.step(steps.times, steps.survival, "--" if leaf.is_dashed else "-", where="post", color=leaf.colour)
        _mark_censoring(leaf, ax)

    ax.set(xlim=(0, chart.axis.end * (1 + _MARGIN)), ylim=(-_MARGIN, 1 + _MARGIN))
    all_ticks = ax.get_xticks()
    times = all_ticks[(all_ticks >= 0) & (all_ticks <= chart.axis.end)]
    step = tick_step(all_ticks)
    ax.set_xticks(times, [number_text(time, step, digits=1) if time else "0" for time in times.tolist()])
    if chart.shows_rows_at_risk:
        _add_rows_at_risk(chart, times, ax)
    ax.yaxis.set_major_formatter(lambda share, _: tick_text(share))
    ax.set_xlabel(chart.x_label, **text_style())
    ax.set_ylabel(chart.y_label, **text_style())
    if chart.limit_note is not None:
        ax.set_title(chart.limit_note, size="small", color=FAINT, loc="right")

    # The labels are put in afterwards, since a legend would drop one that starts with an underscore.
    placement = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    legend = ax.legend(lines, ["leaf"] * len(lines), frameon=False, fontsize=_LABEL_SIZE, **placement)
    for text, label in zip(legend.get_texts(), _legend_labels(chart), strict=True):
        text.set(text=label, **text_style())
    use_one_font(ax)


def _add_rows_at_risk(chart: SurvivalChart, times: Array, ax: Any) -> None:
    """A line below the axis for each curve, with the rows that are still followed at each time."""

    def write(text: str, time: float, line: int, shift: float = 0, **style: Any) -> None:
        offset = (shift, -_TABLE_TOP - line * _TABLE_LINE)
        place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        ax.annotate(text, (time, 0), offset, size=_LABEL_SIZE, **place, **style)

    write(tr("Number at risk"), 0, 0, -_KEY_DISTANCE)
    for line, leaf in enumerate(chart.leaves, start=1):
        write("■", 0, line, -_KEY_DISTANCE, color=leaf.colour)
        table = leaf.curve.to_frame()
        at_risk = np.append(table["at_risk"], 0.0)[table.index.searchsorted(times)]
        for time, n_rows in zip(times.tolist(), at_risk.tolist(), strict=True):
            write(f"{n_rows:,.0f}", time, line, ha="center")


def _legend_labels(chart: SurvivalChart) -> list[str]:
    labels = []
    for leaf in chart.leaves:
        lines = fitted_lines(leaf.label, _LABEL_SIZE, _LABEL_WIDTH, max_lines=_MAX_LABEL_LINES)
        labels.append("\n".join([*lines, leaf.figures]))
    return labels


def _mark_censoring(leaf: LeafCurve, ax: Any) -> None:
    table = leaf.curve.to_frame()
    survival = table["survival"][table["censored"] > 0]
    if len(survival) <= _MAX_CENSORING_MARKS:
        ax.scatter(survival.index, survival, s=22, marker="|", lw=0.7, color=leaf.colour)
