"""How the leaves of a survival tree look in a picture: each has a small chart of its Kaplan–Meier curve."""

import math
from collections.abc import Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.picture.leaf_styles import MAX_NOTE_WIDTH, LeafStyle, LegendEntry
from glasstree.render.picture.shapes import (
    BLUE,
    FAINT,
    LINE,
    OTHER_CLASSES,
    PAPER,
    VERMILION,
    Box,
    Label,
    Polyline,
    Shape,
    tint,
)
from glasstree.render.picture.text_fitting import text_width
from glasstree.render.survival_steps import Steps, TimeAxis
from glasstree.render.wording.survival import curve_note, risk_note, survival_heading, survival_text, weights_note
from glasstree.text import printable
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import as_survival

_CHART_WIDTH = 116
_CHART_HEIGHT = 56
_TICK_LENGTH = 2.5
_TICK_SIZE = 10  # of the font
_SPACE_BETWEEN_TICKS = 6
_CELLS_PER_PIXEL = 2  # so that a curve stays true on a sharp screen
_LIGHTEST = 0.3  # the strength of the colour at a relative risk of 1
_DARKEST_RISK = 4  # and its inverse. The scale is fixed, so that colours mean the same in every tree
_BAND_STRENGTH = 0.25


class SurvivalStyle(LeafStyle):
    """The chart takes the place of the bar."""

    has_bars = True
    bar_height = _CHART_HEIGHT + _TICK_LENGTH + _TICK_SIZE
    min_bar_width = _CHART_WIDTH

    def __init__(self, model: Model, shown_leaves: Sequence[int], figures: SurvivalFigures) -> None:
        super().__init__(model, shown_leaves)
        self._figures = figures
        self._axis = TimeAxis(figures.curve(0).last_time)
        self._all_rows = self._steps(0, cells_per_pixel=1).line()

    def title(self, prediction: str) -> str:
        """A bare number would be taken for a time."""
        return tr("risk {risk}", risk=prediction)

    def _risk(self, node: int) -> float:
        """It is the node's own, as the curve is, whatever was decided by hand."""
        return float(self._model.tree.values[node, 0])

    def _hue(self, node: int) -> str:
        risk = round(self._risk(node), 2)  # as it is written
        if risk == 1:
            return FAINT
        return VERMILION if risk > 1 else BLUE

    def colour(self, node: int) -> str:
        risk = max(self._risk(node), 1 / _DARKEST_RISK)  # 0 has no logarithm
        distance = min(abs(math.log(risk, _DARKEST_RISK)), 1.0)
        return tint(self._hue(node), _LIGHTEST + (1 - _LIGHTEST) * distance)

    def bar(self, node: int, width: float, top: float) -> list[Shape]:
        def placed(corners: Array) -> list[tuple[float, float]]:
            return [(self._x(time), top + _CHART_HEIGHT * (1 - height)) for time, height in corners.tolist()]

        steps = self._steps(node, _CELLS_PER_PIXEL)
        half = np.array([[0.0, 0.5], [self._axis.end, 0.5]])
        hue = self._hue(node)
        return [
            Box(-_CHART_WIDTH / 2, top, _CHART_WIDTH, _CHART_HEIGHT, fill=PAPER, stroke=LINE, stroke_width=0.5),
            Polyline(placed(steps.band()), fill=tint(hue, _BAND_STRENGTH)),
            Polyline(placed(half), stroke=FAINT, stroke_width=0.5, dashed=True),
            Polyline(placed(self._all_rows), stroke=OTHER_CLASSES),
            Polyline(placed(steps.line()), stroke=hue, stroke_width=1.6),
            *self._time_ticks(top + _CHART_HEIGHT),
        ]

    def _steps(self, node: int, cells_per_pixel: int) -> Steps:
        curve = self._figures.curve(node)
        return self._axis.steps(curve, _CHART_WIDTH * cells_per_pixel, _CHART_HEIGHT * cells_per_pixel)

    def _x(self, time: float) -> float:
        return _CHART_WIDTH * (time / self._axis.end - 0.5)

    def _time_ticks(self, top: float) -> list[Shape]:
        """Only every second or third has a label if those would touch, and none that would stick out of the card."""
        ticks = [(self._x(time), text) for time, text in self._axis.ticks()]
        shapes: list[Shape] = [
            Polyline([(x, top), (x, top + _TICK_LENGTH)], stroke=FAINT, stroke_width=0.5) for x, _ in ticks
        ]
        widest = max(text_width(text, _TICK_SIZE) for _, text in ticks)
        stride = math.ceil((widest + _SPACE_BETWEEN_TICKS) / (ticks[1][0] - ticks[0][0]))
        for x, text in ticks[::stride]:
            if x + text_width(text, _TICK_SIZE) / 2 <= _CHART_WIDTH / 2 + _SPACE_BETWEEN_TICKS:
                shapes.append(Label(x, top + _TICK_LENGTH + _TICK_SIZE - 1, text, _TICK_SIZE, FAINT))
        return shapes

    def bar_lines(self, node: int) -> list[str]:
        pairs = zip(self._figures.times, self._figures.survival(node), strict=True)
        return [f"{survival_heading(time)} = {survival_text(share)}" for time, share in pairs if not math.isnan(share)]

    def legend_entries(self) -> list[LegendEntry]:
        duration = as_survival(self._model.task).duration
        notes = [
            tr("Charts show survival from 0% to 100%, against {time}.", time=printable(duration.name)),
            tr("Each has the Kaplan–Meier curve and its 95% band."),
            tr("The grey curve is of all rows."),
        ]
        if self._model.is_weighted:
            notes.append(weights_note())
        return [
            LegendEntry(tr("relative risk above 1"), VERMILION),
            LegendEntry(tr("below 1"), BLUE),
            *(LegendEntry(note, max_width=MAX_NOTE_WIDTH) for note in notes),
        ]

    def caption_lines(self) -> list[str]:
        target = self._model.task.targets[0]
        notes = [risk_note(self._model), curve_note(target)]
        return [*notes, weights_note()] if self._model.is_weighted else notes
