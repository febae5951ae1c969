"""The findings of `stability` as a figure: the columns above, and the model's cuts below."""

from typing import Any

import numpy as np

from glasstree.explain.stability.findings import CutFindings, Findings
from glasstree.language import tr
from glasstree.render.formats.figures import without_long_end
from glasstree.render.picture.drawing import text_style, use_one_font
from glasstree.render.picture.fonts import add_chinese_fonts
from glasstree.render.picture.shapes import BLUE, FAINT, INK, ORANGE, PANEL, tint
from glasstree.render.stability import column_name, cut_text, listed_columns, listed_cuts, range_text, shows_spread

# Sizes are in inches.
_WIDTH = 11.0
_HEIGHT_PER_BAR = 0.27
_HEIGHT_AROUND_BARS = 1.1

_PALE_BLUE = tint(BLUE, 0.4)
_BAR_HEIGHT = 0.7  # as a share of a row


def draw_stability(findings: Findings, figure: Any) -> Any:
    style = text_style()  # This comes before the import, since it explains a missing matplotlib.
    from matplotlib import pyplot

    columns = listed_columns(findings)
    cuts = listed_cuts(findings)
    n_bars = [max(len(columns), 1), len(cuts)] if cuts else [max(len(columns), 1)]
    if figure is None:
        height = _HEIGHT_PER_BAR * sum(n_bars) + _HEIGHT_AROUND_BARS * len(n_bars)
        figure = pyplot.figure(figsize=(_WIDTH, height), layout="constrained")

    has_thresholds = any(found.ends is not None and shows_spread(found) for found in cuts)
    grid = figure.add_gridspec(len(n_bars), 2 if has_thresholds else 1, height_ratios=n_bars)
    axes = [figure.add_subplot(grid[0, :])]
    _draw_columns(axes[-1], findings, columns, style)
    if cuts:
        axes.append(figure.add_subplot(grid[1, 0]))
        _draw_cuts(axes[-1], findings, cuts, style)
    if has_thresholds:
        axes.append(figure.add_subplot(grid[1, 1]))
        _draw_thresholds(axes[-1], findings, cuts, style)
    use_one_font(*axes)
    add_chinese_fonts(*axes)
    return figure


def _draw_columns(ax: Any, findings: Findings, columns: list[int], style: dict[str, Any]) -> None:
    shares = findings.column_shares
    _set_up(ax, [column_name(findings, column) for column in columns], style)
    ax.set_xlabel(tr("share of the refitted trees"))
    if not columns:
        ax.text(0.5, 0, tr("No tree uses any column."), color=FAINT, ha="center", va="center")
        return
    places = range(len(columns))
    ax.barh(places, shares.used[columns], _BAR_HEIGHT, color=_PALE_BLUE, label=tr("used at all"))
    ax.barh(places, shares.root[columns], _BAR_HEIGHT, color=BLUE, label=tr("at the root"))
    _add_legend(ax)


def _draw_cuts(ax: Any, findings: Findings, cuts: list[CutFindings], style: dict[str, Any]) -> None:
    _set_up(ax, _cut_labels(findings, cuts), style)
    ax.set_xlabel(tr("share of the refitted trees"))
    ax.barh(range(len(cuts)), [found.found for found in cuts], _BAR_HEIGHT, color=FAINT, label=tr("found again"))
    _add_legend(ax)


def _cut_labels(findings: Findings, cuts: list[CutFindings]) -> list[str]:
    """The same cut may be made in several nodes, and is then told apart by its node."""
    texts = [without_long_end(cut_text(findings.model, found.cut)) for found in cuts]
    return [
        text if texts.count(text) == 1 else tr("{cut} (node {node})", cut=text, node=found.cut.node)
        for text, found in zip(texts, cuts, strict=True)
    ]


def _draw_thresholds(ax: Any, findings: Findings, cuts: list[CutFindings], style: dict[str, Any]) -> None:
    """Thresholds are placed by the share of the node's rows below them, so that all columns have one scale."""
    _set_up(ax, [range_text(findings.model, found) for found in cuts], style)
    ax.yaxis.tick_right()
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel(tr("share of the node's rows below the threshold"))
    shown = {place: found for place, found in enumerate(cuts) if found.ends is not None and shows_spread(found)}
    places = list(shown)

    lows, highs = np.transpose([found.end_ranks or () for found in shown.values()])
    ax.barh(places, highs - lows, _BAR_HEIGHT, left=lows, color=_PALE_BLUE, label=tr("90% of thresholds"))
    for place, found in shown.items():
        (marks,) = ax.plot(found.ranks, [place] * len(found.ranks), "|", color=BLUE, alpha=0.35, ms=9)
    marks.set_label(tr("one refitted tree"))
    own_ranks = [found.own_rank for found in shown.values()]
    ax.plot(own_ranks, places, "D", color=ORANGE, mec=INK, mew=0.6, ms=5, label=tr("the model's threshold"))
    _add_legend(ax)


def _set_up(ax: Any, labels: list[str], style: dict[str, Any]) -> None:
    """Axes with a row for each label, from the top down, and shares along the bottom."""
    ax.set_yticks(range(len(labels)), labels, **style)
    ax.set(xlim=(0, 1), ylim=(max(len(labels), 1) - 0.5, -0.5), axisbelow=True)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=PANEL)
    ax.spines[["top", "right"]].set_visible(False)


def _add_legend(ax: Any) -> None:
    ax.legend(
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        fontsize="small",
        borderaxespad=0,
        columnspacing=1,
        handlelength=1,
    )
