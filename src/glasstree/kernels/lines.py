"""The best place for a hyperplane, by any criterion, from rows that are sorted along a line."""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import add_scaled, clear, proxy_impurity_of, two_way_gain
from glasstree.kernels.jit import at, inline, kernel
from glasstree.kernels.layout import NO_GAIN, ROWS, WEIGHT, Scoring

# The columns of the result of `search_lines`.
_GAIN, _CROSSING_BELOW, _CROSSING_ABOVE = range(3)

_NOT_EMPTY = 0.5  # rows; a count that was found by subtraction may be a little off 0
_TIE = 1e-12  # crossings or gains this close, relative to their size, are equal
_LARGEST_SCALE = 1e300  # keeps the tolerance at an infinite crossing finite
_ROUNDING = 1e-9  # relative, of a sum of weights


@inline
def are_tied(value: float, next_value: float) -> bool:
    """Whether two neighbours in sorted order differ only by rounding, so that no cut may fall between them."""
    tolerance = _TIE * min(abs(next_value) + 1, _LARGEST_SCALE)
    return value == next_value or next_value - value < tolerance


@inline
def is_large_enough(rows: float, weight: float, min_rows: float, min_weight: float) -> bool:
    """Whether a cut may leave so much on its smaller side."""
    return rows >= max(min_rows, _NOT_EMPTY) and weight > min_weight * (1 - _ROUNDING)


@kernel
def search_lines(
    crossings: Array,  # (lines, rows): where on the line the row changes sides
    rising: Array,  # (lines, rows): whether it then goes from left to right, and not from right to left
    orders: Array,  # (lines, rows): the sorting order of the crossings
    row_stats: Array,  # by row, its sufficient statistics
    scoring: Scoring,
    means: Array,
    scratch: Array,
    best: Array,  # output: by line, the best gain and the crossings on either side of its place
) -> None:
    """For each line, the best place to stop as a hyperplane moves along it, and rows change sides one by one.

    A row that crosses at an infinity stays where it is, and one that crosses at NaN is left out.

        row         p      q      r      s
        crossing    1      2      3      4
        rising      yes    no     yes    no

    The left side starts as p and r. It is r between 1 and 2, then q and r between 2 and 3, then q between 3 and 4.
    """
    left = scratch[0]
    right = scratch[1]
    whole = scratch[2]
    for line in range(len(crossings)):
        line_crossings = crossings[line]
        order = orders[line]
        clear(left)
        clear(whole)
        n_known = 0
        for row in range(len(line_crossings)):
            is_known = line_crossings[row] == line_crossings[row]
            if is_known:
                n_known += 1
                add_scaled(whole, whole, 1.0, row_stats[row])
                starts_left = 1.0 if rising[line, row] else 0.0
                add_scaled(left, left, starts_left, row_stats[row])
        whole_proxy = proxy_impurity_of(whole, scoring, means)

        best[line, _GAIN] = NO_GAIN
        best[line, _CROSSING_BELOW] = np.nan
        best[line, _CROSSING_ABOVE] = np.nan
        for position in range(n_known - 1):
            row = at(order[position])
            change = -1.0 if rising[line, row] else 1.0
            add_scaled(left, left, change, row_stats[row])

            crossing = line_crossings[row]
            next_crossing = line_crossings[at(order[position + 1])]
            if are_tied(crossing, next_crossing):
                continue
            fewer_rows = min(left[ROWS], whole[ROWS] - left[ROWS])
            lesser_weight = min(left[WEIGHT], whole[WEIGHT] - left[WEIGHT])
            if is_large_enough(fewer_rows, lesser_weight, scoring.min_rows, scoring.min_weight):
                gain = two_way_gain(left, right, whole, whole_proxy, scoring, means)
                if gain > best[line, _GAIN] + _TIE * abs(gain):
                    best[line, _GAIN] = gain
                    best[line, _CROSSING_BELOW] = crossing
                    best[line, _CROSSING_ABOVE] = next_crossing
