"""What the chart of all leaves' survival curves shows, and one node's curve as a table.

The report draws the chart as SVG, and the plots with matplotlib.
"""

import math
from typing import NamedTuple

import numpy as np

from glasstree.explain.survival import known_survival
from glasstree.language import tr, tr_context
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import join_figures, rows_text
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.picture.shapes import BLUE, GREEN, ORANGE, VERMILION
from glasstree.render.survival_steps import TimeAxis
from glasstree.render.wording.conditions import rule_texts
from glasstree.render.wording.survival import median_text, survival_heading, survival_text
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.survival_curve import SurvivalCurve
from glasstree.tree.tasks.survival import as_survival

# From the highest risk to the lowest. With more curves, each colour serves two, of which the second is dashed.
_COLOURS = (VERMILION, ORANGE, "#cc79a7", GREEN, "#56b4e9", BLUE)
MAX_CURVES = 2 * len(_COLOURS)


class LeafCurve(NamedTuple):
    curve: SurvivalCurve
    label: str  # the leaf's name, or else its rule
    figures: str
    colour: str
    is_dashed: bool


class SurvivalChart(NamedTuple):
    leaves: list[LeafCurve]  # from the highest risk to the lowest
    axis: TimeAxis
    x_label: str
    y_label: str
    limit_note: str | None  # if some leaves are left out
    is_weighted: bool

    @property
    def has_room_for_bands(self) -> bool:
        return len(self.leaves) <= len(_COLOURS)

    @property
    def shows_rows_at_risk(self) -> bool:
        """Each curve needs a colour of its own. A weighted curve knows only the weight at risk, and not the rows."""
        return self.has_room_for_bands and not self.is_weighted


def survival_chart(model: Model, most: int = MAX_CURVES) -> SurvivalChart:
    """A leaf without rows has no curve of its own, and is left out."""
    tree = model.tree
    n_rows = tree.nodes["rows"]
    with_rows = np.flatnonzero(tree.is_leaf & (tree.nodes["weight"] > 0)).tolist()
    largest = sorted(with_rows, key=lambda leaf: -n_rows[leaf])[:most]
    shown = sorted(largest, key=lambda leaf: -tree.values[leaf, 0])

    figures = SurvivalFigures(model)
    leaves = []
    for rank, (leaf, rule) in enumerate(zip(shown, rule_texts(model, shown, mark_by_hand=False), strict=True)):
        label = printable(tree.annotation(leaf).name or rule) or tr("All rows")
        summary = join_figures([rows_text(float(n_rows[leaf])), *figures.box_lines(leaf)])
        leaves.append(LeafCurve(figures.curve(leaf), label, summary, *_look(rank, len(shown))))

    limit_note = None
    if len(shown) < len(with_rows):
        limit_note = tr(
            "Only the largest {n:,} of {n_leaves:,} leaves are drawn.", n=len(shown), n_leaves=tree.n_leaves
        )
    x_label = printable(as_survival(model.task).duration.name)
    y_label = tr_context("label of an axis", "survival")
    return SurvivalChart(leaves, TimeAxis(figures.curve(0).last_time), x_label, y_label, limit_note, model.is_weighted)


def _look(rank: int, n_curves: int) -> tuple[str, bool]:
    """A curve's colour, and whether it is dashed. The first is always red and the last blue."""
    places = np.floor(np.linspace(0, len(_COLOURS) - 1e-9, n_curves)).astype(int)
    n_earlier_alike = np.count_nonzero(places[:rank] == places[rank])
    return _COLOURS[places[rank]], bool(n_earlier_alike % 2)


def survival_table(figures: SurvivalFigures, node: int) -> Table:
    """The median and the survival at the shown times, each with its interval."""
    curve = figures.curve(node)
    low, high = curve.median_interval
    interval = "" if low == math.inf else tr("{low} to {high}", low=median_text(low), high=median_text(high))
    rows = [[tr_context("heading of survival times", "median"), median_text(curve.median), interval]]
    for time, (survival, low, high) in zip(figures.times, known_survival(curve, figures.times).to_numpy(), strict=True):
        has_width = low < high  # before the first event, after the last row, or past the follow-up there is no band
        interval = tr("{low} to {high}", low=survival_text(low), high=survival_text(high)) if has_width else ""
        rows.append([survival_heading(time), survival_text(survival), interval])
    return Table(["", tr("Kaplan–Meier"), tr("95% interval")], rows, "<>>")
