"""Kaplan–Meier curves as the steps that are drawn, on a time axis that all of a tree's curves share."""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.render.formats.figures import number_text, round_ticks, tick_step
from glasstree.tree.survival_curve import SurvivalCurve


class Steps(NamedTuple):
    """Each height holds from its time until the next. They begin with 1 at time 0, and end with the follow-up."""

    times: Array
    survival: Array
    lower: Array
    upper: Array

    def line(self) -> Array:
        """(corners, 2): the time and the height of each corner of the curve."""
        return _corners(self.times, self.survival)

    def band(self) -> Array:
        """The corners of the band's outline: along its upper edge, and back along its lower edge."""
        return np.vstack([_corners(self.times, self.upper), _corners(self.times, self.lower)[::-1]])


class TimeAxis:
    """From 0 to the end of the longest follow-up."""

    def __init__(self, last_time: float) -> None:
        self.end = last_time or 1.0

    def ticks(self) -> list[tuple[float, str]]:
        ticks = round_ticks(0.0, self.end)
        step = tick_step(ticks)
        return [
            (tick, number_text(tick, step, digits=1) if tick else "0") for tick in ticks[ticks <= self.end].tolist()
        ]

    def steps(self, curve: SurvivalCurve, n_columns: int, n_rows: int) -> Steps:
        """The steps that can be told apart on a grid of this size, so that a million rows give no more than that."""
        table = curve.to_frame()
        times = table.index.to_numpy()
        heights = table[["survival", "lower", "upper"]].to_numpy()

        columns = np.floor(times / self.end * n_columns)
        last_in_column = np.flatnonzero(np.diff(columns, append=np.inf))
        rows = np.rint((1 - heights[last_in_column]) * n_rows)
        is_seen = np.diff(rows, axis=0, prepend=0).any(axis=1)
        is_seen[-1] = True
        kept = last_in_column[is_seen]
        return Steps(np.append(0.0, times[kept]), *np.vstack([np.ones(3), heights[kept]]).T)


def _corners(times: Array, heights: Array) -> Array:
    return np.column_stack([times.repeat(2)[1:], heights.repeat(2)[:-1]])
