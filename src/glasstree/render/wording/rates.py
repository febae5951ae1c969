"""An event's count, rate, interval and lift in words. They read the same in a tree, a picture, a rule and a reason."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.explain.rules import EventFigures
from glasstree.language import tr, tr_context, tr_plural
from glasstree.render.formats.figures import count_text, join_figures
from glasstree.text import printable
from glasstree.tree.tasks.base import Task
from glasstree.tree.wording import level_text

_OVERALL_DIGITS = 3  # significant digits of the rate of all rows
_USUAL_DECIMALS = 2
_MAX_DECIMALS = 6
_ROUNDING = 1e-12
_LEAST_LIFT = 0.005  # A smaller one would be rounded to 0.
_MAX_NOUN_WIDTH = 10


def rate_decimals(overall_rate: float, rates: Sequence[float] | Array = ()) -> int:
    """The decimals of some percentages. They show the overall rate well, and round no rate to 0% or 100%.

    An overall rate of 24.1% takes one decimal, 5.24% and 0.52% take two, and 0.052% takes three.
    """
    rarer_rate = min(overall_rate, 1 - overall_rate)
    digits = _OVERALL_DIGITS if rarer_rate >= 0.01 else _OVERALL_DIGITS - 1
    decimals = _decimals_for(rarer_rate, digits)
    distances_to_end = np.minimum(rates, np.subtract(1, rates))
    smallest = distances_to_end.min(where=distances_to_end > _ROUNDING, initial=1.0)
    if smallest < 0.01:
        decimals = max(decimals, _USUAL_DECIMALS, _decimals_for(smallest, digits=1))
    return min(decimals, _MAX_DECIMALS)


def _decimals_for(share: float, digits: int) -> int:
    if share <= _ROUNDING:
        return 1
    return digits - 1 - math.floor(math.log10(100 * share))


def lift_text(lift: float) -> str:
    return "<0.01" if _ROUNDING < lift < _LEAST_LIFT else f"{lift:,.2f}"


class RateWording:
    """`event` is a class code, or None for a numeric target of 0 and 1. All percentages get the same `decimals`."""

    def __init__(self, task: Task, event: int | None, decimals: int) -> None:
        target = task.targets[0]
        label = 1 if event is None else target.classes[event]
        self.decimals = decimals
        self.name = level_text(label)
        self.outcome = f"{printable(target.name)} = {self.name}"
        # "28 yes" can be read, but "28 1" cannot, and a long name would widen a column.
        self.name_is_noun = self.name[0].isalpha() and cell_len(self.name) <= _MAX_NOUN_WIDTH

    def percent(self, share: float) -> str:
        """0% and 100% always mean none and all, so nothing else is rounded to them."""
        step = 10.0 ** -(self.decimals + 2)
        if _ROUNDING < share < step / 2:
            return f"<{step:.{self.decimals}%}"
        if _ROUNDING < 1 - share < step / 2:
            return f">{1 - step:.{self.decimals}%}"
        return f"{share:z.{self.decimals}%}"

    def interval(self, figures: EventFigures) -> str:
        """Such as "0.85–1.77%"."""
        return f"{100 * figures.low:.{self.decimals}f}–{figures.high:.{self.decimals}%}"

    def events(self, count: float) -> str:
        """Such as "28 yes", or "28 events"."""
        if self.name_is_noun:
            return tr_context("rows of a class", "{count} {class_name}", count=count_text(count), class_name=self.name)
        return tr_plural("{count} event", "{count} events", count, count=count_text(count))

    def figures(self, figures: EventFigures) -> str:
        """Such as "28 yes, rate 1.23% (95% interval 0.85–1.77%), lift 0.24". What is not known is left out."""
        parts = []
        if not math.isnan(figures.events):
            parts.append(self.events(figures.events))
        if figures.is_weighted and not math.isnan(figures.row_rate):
            parts.append(tr("rate {rate}", rate=self.percent(figures.row_rate)))
        if not math.isnan(figures.rate):
            parts.append(self._rate_with_interval(figures))
        if not math.isnan(figures.lift):
            parts.append(tr("lift {lift}", lift=lift_text(figures.lift)))
        return join_figures(parts)

    def _rate_with_interval(self, figures: EventFigures) -> str:
        if figures.is_weighted:
            rate = tr("weighted rate {rate}", rate=self.percent(figures.rate))
        else:
            rate = tr("rate {rate}", rate=self.percent(figures.rate))
        if math.isnan(figures.low):
            return rate
        return tr("{rate} (95% interval {interval})", rate=rate, interval=self.interval(figures))

    def probability_sentence(self, probability: float) -> str:
        percent = self.percent(probability)
        return tr("The probability of {class_name} is {probability}.", class_name=self.name, probability=percent)
