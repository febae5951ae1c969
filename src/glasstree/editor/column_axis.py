"""The horizontal axis of a column's chart: its bins, its labels, and the values that a dragged cut snaps to.

All bins are drawn equally wide, so a position on the axis is counted in bins. As in a split, a value on an edge belongs
to the bin below it. The first and the last bin have no outer limit, so they hold any outliers and infinities.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rich.cells import cell_len, set_cell_size

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind
from glasstree.editor.cut_text import cut_texts
from glasstree.editor.round_values import DAY, RoundValues
from glasstree.render.formats.figures import number_text

_MOST_BINS = 30
_FEWEST_BINS = 8
_ROWS_PER_BIN = 15  # with fewer, a bin's rate is mostly noise
_STOPS_PER_BIN = 6  # at most, with both edges
_TAIL = 0.005  # the share of the rows at either end that may be left to an outer bin
_FENCE = 5  # in interquartile ranges. Values that lie further beyond the quartiles are left to an outer bin too
_CROWDED = 0.4  # a larger share of the rows in one bin hides too much
_LEADING_DIGITS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # of the edges of a logarithmic axis, by fineness
_AXIS_LENGTH = 42  # in characters of its labels, on a phone
_MOST_TICKS = 9
_LONGEST_NAME = 12  # of a category, as a label

Tick = tuple[float, str]  # a position and its label


@dataclass(frozen=True)
class Axis:
    """All its values are encoded."""

    edges: list[float]  # between the bins
    low: float  # where the first bin is drawn from
    high: float  # where the last bin is drawn to
    stops: list[float]
    values: list[float] | None = None  # if there are so few that each has a bin of its own
    is_even: bool = True

    @property
    def n_bins(self) -> int:
        return len(self.edges) + 1

    def bins_of(self, values: Array) -> Array:
        """Each value's bin, or -1 if it is missing."""
        return np.where(np.isnan(values), -1, np.searchsorted(self.edges, values))


def find_axis(values: Array, column: Column) -> Axis | None:
    """None if all the values are missing."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return None
    is_finite = np.isfinite(distinct)
    finite = distinct[is_finite]
    rounding = RoundValues(column.kind, is_whole=bool((finite == np.floor(finite)).all()))
    n_bins = min(max(int(counts.sum()) // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    if len(distinct) <= (_MOST_BINS if column.kind is Kind.ORDERED else n_bins):
        return _axis_of_values(distinct.tolist(), rounding)
    return _binned_axis(finite, counts[is_finite], rounding, n_bins)


def _axis_of_values(values: list[float], rounding: RoundValues) -> Axis:
    edges = values[:-1]
    stops = list(edges)
    if rounding.kind is not Kind.ORDERED:
        stops = [rounding.roundest(low, high) if math.isfinite(high - low) else low for low, high in pairwise(values)]
    return Axis(edges, values[0], values[-1], stops, values)


# Bins.


def _binned_axis(values: Array, counts: Array, rounding: RoundValues, n_bins: int) -> Axis:
    """The bins are of equal width if that shows the rows well. Else they grow by factors, or follow the quantiles."""
    # One very common value, such as 0, is not to decide the scale for all the others.
    weights = np.minimum(counts, (counts.sum() - counts.max()) / 10)
    shares_up_to = np.cumsum(weights) / weights.sum()

    def quantile(share: float) -> float:
        return float(values[min(shares_up_to.searchsorted(share), len(values) - 1)])

    def hides_rows(edges: list[float]) -> bool:
        by_bin = np.bincount(np.searchsorted(edges, values), weights)
        is_mostly_empty = np.count_nonzero(by_bin) < len(edges) / 3
        return bool(by_bin.max() > _CROWDED * weights.sum() or is_mostly_empty)

    least, greatest = values[[0, -1]].tolist()
    low = quantile(_TAIL)
    high = quantile(1 - _TAIL)
    first_quartile = quantile(0.25)
    third_quartile = quantile(0.75)
    reach = _FENCE * (third_quartile - first_quartile)
    is_usual = (values >= max(low, first_quartile - reach)) & (values <= min(high, third_quartile + reach))
    edges = rounding.between(float(values[is_usual][0]), float(values[is_usual][-1]), n_bins - 1)
    is_even = not hides_rows(edges)
    if not is_even and rounding.kind is Kind.NUMBER:
        edges = _logarithmic_edges(values[(values >= low) & (values <= high)], rounding.is_whole, n_bins - 1)
    if hides_rows(edges):
        edges = _quantile_edges(quantile, rounding, n_bins)
    edges = [edge for edge in edges if edge < greatest] or [least]

    # An outer bin is drawn as if it were as wide as its neighbour, which keeps the stops in it close together.
    first_width, last_width = (edges[1] - edges[0], edges[-1] - edges[-2]) if len(edges) > 1 else (math.inf, math.inf)
    start = _finite_or(edges[0] - first_width, least)
    end = _finite_or(edges[-1] + last_width, greatest)
    stops = set(edges)
    for lower, upper in pairwise([start, *edges, end]):
        stops.update(stop for stop in rounding.between(lower, upper, _STOPS_PER_BIN) if least <= stop < greatest)
    return Axis(edges, start, end, sorted(stops), is_even=is_even)


def _finite_or(value: float, other: float) -> float:
    return value if math.isfinite(value) else other


def _logarithmic_edges(values: Array, is_whole: bool, most: int) -> list[float]:
    """Such as 0, 1, 2, 5, 10, 20, and likewise below zero. There are none if the values span too many powers of ten."""
    sizes = np.abs(values[values != 0])
    powers = range(math.floor(math.log10(np.quantile(sizes, _TAIL))), math.floor(math.log10(sizes.max())) + 1)
    for digits in _LEADING_DIGITS:
        above_zero = [float(f"{digit}e{power}") for power in powers for digit in digits]
        edges = sorted([0.0, *above_zero, *(-edge for edge in above_zero)])
        edges = [edge for edge in edges if values[0] <= edge <= values[-1] and (edge.is_integer() or not is_whole)]
        if len(edges) <= most:
            return edges
    return []


def _quantile_edges(quantile: Callable[[float], float], rounding: RoundValues, n_bins: int) -> list[float]:
    marks = [quantile((number + 0.5) / n_bins) for number in range(n_bins)]
    return sorted({rounding.roundest(low, high) for low, high in pairwise(marks)})


# Words.


def bin_texts(axis: Axis, column: Column) -> list[str]:
    """What each bin holds, such as "> 20, ≤ 30"."""
    if axis.values is not None:
        return cut_texts(axis.values, column)
    edges = cut_texts(axis.edges, column)
    return [f"≤ {edges[0]}", *(f"> {low}, ≤ {high}" for low, high in pairwise(edges)), f"> {edges[-1]}"]


def ticks(axis: Axis, column: Column) -> list[Tick]:
    """As many labels as there is room for."""
    found: list[Tick] = []
    for found in _ever_fewer_ticks(axis, column):
        if all(_are_apart(left, right, axis) for left, right in pairwise(found)):
            break
    return found


def _are_apart(left: Tick, right: Tick, axis: Axis) -> bool:
    room = (right[0] - left[0]) * _AXIS_LENGTH / axis.n_bins
    return (cell_len(left[1]) + cell_len(right[1])) / 2 + 1 <= room


def _ever_fewer_ticks(axis: Axis, column: Column) -> Iterator[list[Tick]]:
    values = axis.edges if axis.values is None else axis.values
    positions = np.arange(len(values)) + (1.0 if axis.values is None else 0.5)
    if axis.values is not None and column.kind.has_levels and axis.n_bins <= _FEWEST_BINS:
        names = [_shortened(name, _AXIS_LENGTH // axis.n_bins - 1) for name in cut_texts(values, column)]
        yield list(zip(positions.tolist(), names, strict=True))
    if axis.values is None and axis.is_even:
        rounding = RoundValues(column.kind, is_whole=all(edge.is_integer() for edge in values))
        for most in range(_MOST_TICKS, 2, -1):
            marks = rounding.between(values[0], values[-1], most)
            if len(marks) > 1:
                yield list(zip(np.interp(marks, values, positions).tolist(), _labels(marks, column), strict=True))
    powers_of_ten = [number for number, value in enumerate(values) if _mean_digits([value]) == 0]
    if not axis.is_even and len(powers_of_ten) > 3:
        values = [values[number] for number in powers_of_ten]
        positions = positions[powers_of_ten]
    for stride in range(1, len(values) + 1):
        # Of the ways to label every so many, that with the fewest digits has the roundest values.
        start = min(range(stride), key=lambda start: _mean_digits(values[start::stride]))
        yield list(zip(positions[start::stride].tolist(), _labels(values[start::stride], column), strict=True))


def _mean_digits(values: list[float]) -> float:
    """A 1 counts as no digit, so that powers of ten are preferred."""
    digits = [f"{abs(value):.14e}".split("e")[0].replace(".", "").rstrip("0") for value in values]
    return float(np.mean([0 if text == "1" else len(text) for text in digits]))


def _shortened(name: str, length: int) -> str:
    return name if cell_len(name) <= length else set_cell_size(name, length - 1).rstrip() + "…"


def _labels(values: list[float], column: Column) -> list[str]:
    """They leave out what none of them needs, such as the time of day if all are at midnight."""
    if column.kind is Kind.NUMBER:
        return _number_labels(values)
    labels = cut_texts(values, column)
    if column.kind in (Kind.DATE, Kind.DATETIME):
        for ending in (" 00:00", "-01", "-01"):  # midnight, the first day of a month, and January
            if all(label.endswith(ending) for label in labels):
                labels = [label.removesuffix(ending) for label in labels]
        if column.kind is Kind.DATETIME and len(values) > 1 and values[0] // DAY == values[-1] // DAY:
            labels = [label.partition(" ")[2] or label for label in labels]
    return [_shortened(label, _LONGEST_NAME) for label in labels] if column.kind.has_levels else labels


def _number_labels(values: list[float]) -> list[str]:
    """Each has as many digits as it takes to tell it from its neighbours."""
    labels = []
    for position, value in enumerate(values):
        neighbours = values[max(position - 1, 0) : position + 2]
        gaps = [abs(other - value) for other in neighbours if other != value and math.isfinite(other - value)]
        label = number_text(value, spread=min([*gaps, abs(value) or 1.0]))
        labels.append(label.rstrip("0").rstrip(".") if "." in label and "e" not in label else label)
    return labels
