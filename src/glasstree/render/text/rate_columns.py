"""The columns to the right of a printed tree that is shown with rates."""

import math
from collections.abc import Callable, Sequence

from glasstree.arrays import Array
from glasstree.language import join_sentences, tr, tr_context
from glasstree.render.formats.figures import bar_text, count_text
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.leaves import FigureColumn, error_columns, leaf_figures
from glasstree.render.wording.rates import lift_text
from glasstree.tree.model import Model


class RateColumns:
    """It serves as `LeafColumns` does. The bars are scaled to `ends`, the nodes that are printed as leaves."""

    def __init__(self, model: Model, figures: RateFigures, ends: Sequence[int]) -> None:
        self._model = model
        self._figures = figures
        self._rates = figures.rates
        self._wording = figures.wording
        self._has_bars = len(ends) > 1
        self._full_bar = float(self._rates.probability[ends].max())
        self._probability_width = max(len(self._wording.percent(self._rates.probability[node])) for node in ends)
        self._columns = [
            *self._leading_columns(),
            *self._observed_columns(),
            *error_columns(model),
            self._last_column(),
        ]

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self._columns]

    @property
    def alignments(self) -> str:
        return "".join(column.alignment for column in self._columns)

    def cells(self, node: int) -> list[str]:
        return [column.cell(node) for column in self._columns]

    def notes(self) -> list[str]:
        """How to read the columns."""
        figures = self._figures
        lines = [join_sentences([figures.event_note(), figures.decision_note() or ""])]
        if self._has_bars:
            bars_note = tr(
                "Segment 1 has the highest {figure_name}. Bars show the {figure_name}, from 0% to {full_bar}.",
                figure_name=figures.ranking_name,
                full_bar=self._wording.percent(self._full_bar),
            )
            lines += [figures.lift_note(), bars_note]
        return lines

    def _leading_columns(self) -> list[FigureColumn]:
        tree = self._model.tree
        numbers = self._rates.segment_numbers
        columns = [
            FigureColumn(tr_context("heading in a printed tree", "segment"), lambda node: str(numbers[node] or ""))
        ]
        if self._figures.shows_decisions:
            columns.append(
                FigureColumn(
                    tr_context("heading in a printed tree", "predict"), leaf_figures(self._model).decision, "<"
                )
            )
        columns.append(
            FigureColumn(tr_context("heading in a printed tree", "rows"), _cell_of(self._rates.rows, count_text))
        )
        if not tree.weight_is_rows:
            columns.append(FigureColumn(tr("weight"), _cell_of(tree.nodes["weight"], count_text)))
        return columns

    def _observed_columns(self) -> list[FigureColumn]:
        """The root knows its count or its interval only if all the nodes with rows do."""
        figures = self._figures
        wording = self._wording
        overall = figures.of(0)
        columns = []
        if not math.isnan(overall.events):
            if wording.name_is_noun:
                heading = tr_context("heading of the counts of a class", "{class_name}", class_name=wording.name)
            else:
                heading = tr_context("heading in a printed tree", "events")
            columns.append(FigureColumn(heading, _cell_of(self._rates.events, count_text)))
            if overall.is_weighted:
                columns.append(FigureColumn(tr("rate"), _cell_of(figures.row_rates, wording.percent)))
        columns.append(FigureColumn(figures.rate_name, _cell_of(self._rates.rate, wording.percent)))
        if not math.isnan(overall.low):
            columns.append(FigureColumn(tr("95% interval"), self._interval_cell))
        columns.append(FigureColumn(tr("lift"), _cell_of(self._rates.lift, lift_text)))
        return columns

    def _interval_cell(self, node: int) -> str:
        figures = self._figures.of(node)
        return "" if math.isnan(figures.low) else self._wording.interval(figures)

    def _last_column(self) -> FigureColumn:
        """The probability shares a column with its bar, so that its long heading takes no room of its own."""
        if self._figures.shows_probabilities:
            return FigureColumn(tr("probability"), self._probability_cell, "<")
        return FigureColumn("", self._bar, "<")

    def _probability_cell(self, node: int) -> str:
        probability = self._wording.percent(self._rates.probability[node])
        return f"{probability:>{self._probability_width}} {self._bar(node)}"

    def _bar(self, node: int) -> str:
        if not self._has_bars or (self._model.has_formulas and not self._rates.rows[node]):
            return ""
        return bar_text(self._rates.probability[node] / (self._full_bar or 1.0))


def _cell_of(by_node: Array, write: Callable[[float], str]) -> Callable[[int], str]:
    """A figure that is NaN gets an empty cell."""
    return lambda node: "" if math.isnan(by_node[node]) else write(float(by_node[node]))
