"""The ROC, gains and calibration charts, drawn with matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.charts.event_charts import Chart, tick_text
from glasstree.render.picture.drawing import new_axes, text_style
from glasstree.render.picture.fonts import add_chinese_fonts
from glasstree.render.picture.shapes import CLASS_COLOURS, FAINT, tint

_CHART_SIZE = (4.8, 4.8)  # in inches
_MARGIN_SHARE = 0.02  # of an axis, so that a curve along its edge can be seen
_CURVE_ZORDER = 2.5  # above other lines; it is also how the curves that are already there are counted


def draw_chart(chart: Chart, caption: str, ax: Any, name: str = "") -> Any:
    """Axes that already hold such a chart get one more curve, in another colour. `name` tells the curves apart."""
    ax = new_axes(ax, _CHART_SIZE)
    _draw_curve(chart, caption, ax, name)
    add_chinese_fonts(ax)
    return ax


def _draw_curve(chart: Chart, caption: str, ax: Any, name: str = "") -> None:
    n_earlier = sum(line.get_zorder() == _CURVE_ZORDER for line in ax.get_lines())
    colour = CLASS_COLOURS[n_earlier % len(CLASS_COLOURS)]
    label = tr("{model}: {figures}", model=name, figures=chart.label) if name else chart.label

    if not n_earlier:
        ax.plot([0, 1], [0, 1], ":", color=FAINT, lw=1.2, label=chart.diagonal_label)
    style = "-" if chart.intervals is None else "o-"
    ax.plot(chart.x, chart.y, style, color=colour, ms=5, label=label, zorder=_CURVE_ZORDER)
    if chart.intervals is not None:
        ax.vlines(chart.x, *chart.intervals.T, color=tint(colour, 0.4))
    if chart.mark is not None:
        ax.plot(*chart.mark, "o", color=colour)

    ticks = chart.ticks
    if not n_earlier or ticks[-1] > ax.get_xticks()[-1]:
        _set_scale(ax, ticks)
    ax.set_xlabel(chart.x_label, **text_style())
    ax.set_ylabel(chart.y_label, **text_style())
    ax.set_title(caption, size="small", color=FAINT, loc="right", wrap=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right" if chart.intervals is None else "best", fontsize="small")


def _set_scale(ax: Any, ticks: Array) -> None:
    limits = ticks[-1] * np.array([-_MARGIN_SHARE, 1 + _MARGIN_SHARE])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks)
        axis.set_major_formatter(lambda share, _: tick_text(share))
    ax.set(xlim=limits, ylim=limits, aspect="equal")


def draw_side_by_side(charts: Sequence[Chart], caption: str) -> Any:
    """Draw the charts in one new figure, and return the axes of the last."""
    text_style()  # This comes before the import, since it explains a missing matplotlib.
    from matplotlib.figure import Figure

    width, height = _CHART_SIZE
    figure = Figure((width * len(charts), height), layout="constrained")
    for chart, ax in zip(charts, figure.subplots(ncols=len(charts)), strict=True):
        _draw_curve(chart, caption, ax)
        ax.set_title(chart.title, loc="left")
    add_chinese_fonts(*figure.axes)
    return ax
