"""How the leaves of a tree with rates look in a picture."""

import math
from collections.abc import Sequence

from glasstree.explain.shares import is_smoothed
from glasstree.language import tr
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.picture.leaf_styles import BAR_HEIGHT, MAX_NOTE_WIDTH, LeafStyle, LegendEntry
from glasstree.render.picture.shapes import INK, LINE, PAPER, VERMILION, Box, tint
from glasstree.tree.model import Model

_LIGHTEST = 0.2  # the strength of the colour at a probability of 0
_TICK_WIDTH = 1.5


class RateStyle(LeafStyle):
    """Colour and bars run from 0 to the highest probability of `shown_leaves`. Up to 100%, all would look alike.

    The scale `is_open_ended` if other nodes can come into view, as they do in the report.
    """

    fill_strength = 0.25
    has_bars = True

    def __init__(self, model: Model, shown_leaves: Sequence[int], figures: RateFigures, *, is_open_ended: bool) -> None:
        super().__init__(model, shown_leaves)
        self._figures = figures
        self._probabilities = figures.rates.probability
        highest = float(self._probabilities[list(shown_leaves)].max())
        # A single leaf has nothing to be compared with.
        self._scale_end = highest if highest and len(shown_leaves) > 1 else 1.0
        self._is_exceeded = is_open_ended and self._probabilities.max() > self._scale_end

    def _place_on_scale(self, node: int) -> float:
        return min(float(self._probabilities[node]) / self._scale_end, 1.0)

    def colour(self, node: int) -> str:
        return tint(VERMILION, _LIGHTEST + (1 - _LIGHTEST) * self._place_on_scale(node))

    def bar(self, node: int, width: float, top: float) -> list[Box]:
        left = -width / 2
        scale = Box(left, top, width, BAR_HEIGHT, fill=PAPER, stroke=LINE, stroke_width=0.5)
        filled = Box(left, top, width * self._place_on_scale(node), BAR_HEIGHT, fill=VERMILION)
        tick_left = left + width * self._place_on_scale(0) - _TICK_WIDTH / 2
        tick = Box(tick_left, top - 1, _TICK_WIDTH, BAR_HEIGHT + 2, fill=INK)
        return [scale, filled, tick] if filled.width else [scale, tick]

    def legend_entries(self) -> list[LegendEntry]:
        scale = tr(
            "Colour and bars show the {figure}, from 0% to {end}.",
            figure=self._figures.ranking_name,
            end=self._scale_end_text(),
        )
        entries = [LegendEntry(scale, VERMILION), LegendEntry(tr("The tick marks all rows."))]
        return entries + [LegendEntry(note, max_width=MAX_NOTE_WIDTH) for note in self._notes()]

    def caption_lines(self) -> list[str]:
        scale = tr(
            "Colour shows the {figure}, from 0% to {end}.",
            figure=self._figures.ranking_name,
            end=self._scale_end_text(),
        )
        return [scale, *self._notes()]

    def _scale_end_text(self) -> str:
        end = self._figures.wording.percent(self._scale_end)
        return tr("{percentage} or more", percentage=end) if self._is_exceeded else end

    def _notes(self) -> list[str]:
        figures = self._figures
        notes = [figures.event_note(), figures.decision_note(), figures.lift_note()]
        if not math.isnan(figures.of(0).low):
            notes.append(tr("CI is the 95% interval of the {rate}.", rate=figures.rate_name))
        if is_smoothed(self._model):
            notes.append(tr("Each probability is smoothed toward its parent's."))
        return [note for note in notes if note is not None]
