"""What every view of a tree with rates shares: the figures of its nodes, their wording and the notes on them."""

import math
from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.rates import NodeRates, shown_rates
from glasstree.explain.rules import EventFigures, event_figures
from glasstree.explain.shares import ClassShares
from glasstree.language import tr
from glasstree.render.formats.figures import class_share_text, count_text, join_figures, rows_text, training_rows_text
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.wording.rates import RateWording, lift_text, rate_decimals
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text


class RateFigures:
    """They replace a task's own `LeafFigures` if the tree has an event, a rare class or a target of 0 and 1."""

    def __init__(self, model: Model, rates: NodeRates) -> None:
        self._model = model
        self.rates = rates
        self.wording = RateWording(model.task, rates.event, self._decimals())
        self._of_formulas = FormulaFigures(model) if model.has_formulas else None

    @cached_property
    def row_rates(self) -> Array:
        """By node, the event's share of the rows, whatever they weigh."""
        rows = self.rates.rows
        return np.asarray(self.rates.events / np.where(rows > 0, rows, np.nan))

    def _decimals(self) -> int:
        rates = self.rates
        row_rates = self.row_rates
        observed = np.concatenate([rates.rate, row_rates])
        # A sliver of a row that was shared among branches must not add decimals to every figure.
        least_rate = min(1 / rates.rows[0], 0.5)
        observed = observed[(observed > 0) & (observed < 1)].clip(least_rate, 1 - least_rate)
        overall_rates = [rate for rate in (rates.rate[0], row_rates[0]) if not math.isnan(rate)]
        return max(rate_decimals(rate, observed) for rate in overall_rates)

    def of(self, node: int) -> EventFigures:
        return event_figures(self.rates, node, self._model.is_weighted)

    @cached_property
    def shows_probabilities(self) -> bool:
        """Whether smoothing, a teacher or a constraint made the probabilities differ from the rates."""
        return self.rates.event is not None and ClassShares(self._model).has_own_probabilities

    @cached_property
    def shows_decisions(self) -> bool:
        """Whether each leaf must say which class it predicts. If not, `decision_note` says it once for all."""
        if self.rates.event is None or self._model.has_formulas:
            return False
        decisions = self._model.decisions[:, 0]
        return bool((decisions != decisions[0]).any())

    @property
    def rate_name(self) -> str:
        return tr("weighted rate") if self._model.is_weighted else tr("rate")

    @property
    def ranking_name(self) -> str:
        """The name of the figure that orders the segments, and that colours and bars show."""
        return tr("probability") if self.shows_probabilities else self.rate_name

    def event_note(self) -> str:
        if self._model.task.n_labels > 2 and self.rates.event is not None:
            return tr("Rates are those of {outcome}, against all the other classes.", outcome=self.wording.outcome)
        return tr("Rates are those of {outcome}.", outcome=self.wording.outcome)

    def lift_note(self) -> str:
        overall = self.wording.percent(self.rates.rate[0])
        return tr(
            "Lift is the {rate_name} divided by that of all rows, {rate}.", rate_name=self.rate_name, rate=overall
        )

    def decision_note(self) -> str | None:
        if self.shows_decisions or self._model.has_formulas:
            return None
        if self.rates.event is None and self._model.overrides:
            return tr("A leaf predicts its {rate_name}, unless a number was set by hand.", rate_name=self.rate_name)
        if self.rates.event is None:
            return tr("Every leaf predicts its {rate_name}.", rate_name=self.rate_name)
        return tr("Every leaf predicts {class_name}.", class_name=self._decision(0))

    def box_lines(self, node: int, *, brief: bool = False) -> list[str]:
        """The lines of a node's box in a picture. The first is its title."""
        figures = self.of(node)
        wording = self.wording
        lines = [tr("no rows")] if math.isnan(figures.rate) else self._observed_lines(figures, brief)
        has_only_probability = math.isnan(figures.rate) and not self._model.has_formulas
        if (self.shows_probabilities and not brief) or has_only_probability:
            lines.append(tr("probability {probability}", probability=wording.percent(figures.probability)))
        if self.shows_decisions:
            lines.append(tr("predict {class_name}", class_name=self._decision(node)))
        return lines

    def segment_sentences(self, leaf: int, leaf_id: int) -> list[str]:
        """Which segment a leaf is, and what its rows are like. `leaf_id` is the number by which the reader knows it."""
        figures = self.of(leaf)
        sentence = tr(
            "Leaf {leaf} is segment {segment:,} of {n_segments:,}, and has {rows}.",
            leaf=leaf_id,
            segment=self.rates.segment_numbers[leaf],
            n_segments=self._model.tree.n_leaves,
            rows=training_rows_text(figures.rows),
        )
        if not figures.rows:
            return [sentence]
        return [sentence, tr("Among them: {figures}.", figures=self.summary(leaf))]

    def summary(self, node: int) -> str:
        """All the figures of a node that has rows, with the error of its formula if it has one."""
        figures = self.wording.figures(self.of(node))
        return figures if self._of_formulas is None else join_figures([figures, self._of_formulas.error_phrase(node)])

    def rate_text(self, node: int) -> str:
        """The rate alone, of a node that has rows."""
        figures = self.of(node)
        rate = self.wording.percent(figures.rate)
        return tr("{share} by weight", share=rate) if figures.is_weighted else rate

    def _observed_lines(self, figures: EventFigures, brief: bool) -> list[str]:
        wording = self.wording
        rate = wording.percent(figures.rate)
        lines = [class_share_text(rate, wording.name) if wording.name_is_noun else rate]
        if figures.is_weighted:
            lines.append(tr("by weight"))
        if brief:
            return [*lines, rows_text(figures.rows)]
        if not math.isnan(figures.low):
            lines.append(tr("CI {interval}", interval=wording.interval(figures)))
        if not math.isnan(figures.lift):
            lines.append(tr("lift {lift}", lift=lift_text(figures.lift)))
        if math.isnan(figures.events):
            return [*lines, rows_text(figures.rows)]
        lines.append(tr("{n_events} of {rows}", n_events=count_text(figures.events), rows=rows_text(figures.rows)))
        if figures.is_weighted:
            lines.append(tr("{share} by rows", share=wording.percent(figures.row_rate)))
        return lines

    def _decision(self, node: int) -> str:
        model = self._model
        return level_text(model.task.targets[0].classes[model.decisions[node, 0]])


def rate_figures(model: Model) -> RateFigures | None:
    """The figures of a single tree that is shown with rates, and None for any other single tree."""
    rates = shown_rates(model)
    return None if rates is None else RateFigures(model, rates)
