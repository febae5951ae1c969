"""Charging each column for the number of ways in which it could have split a node.

The best of many splits gains something even on noise, and a rare event leaves little else to gain. So columns compete
on what is left after a charge, in the spirit of Akaike's criterion. In units of χ², the best of m cuts pays ln m, and a
split of k categories pays 2 (k − 2). A column of two values has no choice, and pays nothing.

For example, a flag with χ² = 9 then beats an income with 100 cuts and χ² = 12, which keeps 7.4. It also beats 50 states
with χ² = 60, which keep nothing.
"""

import math

from glasstree.arrays import Array
from glasstree.kernels.jit import helper, kernel
from glasstree.kernels.layout import (
    ENTROPY,
    FIRST_REGRESSION_CODE,
    GROUPED,
    NO_GAIN,
    ONE_VS_REST,
    ROWS,
    SLOT,
    SUMS,
    WEIGHT,
    Layer,
    Scoring,
    Slots,
)

_MOST_CUTS = 100  # further cuts are so like their neighbours that they add little to the choice


@helper
def _count_cuts(entries: Array) -> int:
    """The places where the rank changes in a sorted list, up to the most that are charged for."""
    n_cuts = 0
    start = 0
    while n_cuts < _MOST_CUTS:
        # A binary search finds the first entry of a higher rank.
        last_of_rank = entries[start] | SLOT
        stop = len(entries)
        while start < stop:
            middle = (start + stop) // 2
            if entries[middle] <= last_of_rank:
                start = middle + 1
            else:
                stop = middle
        if start == len(entries):
            break
        n_cuts += 1
    return n_cuts


@helper
def _effective_cases(entries: Array, slots: Slots, stats: Array) -> float:
    """How many cases of equal weight would tell the share of two classes as precisely, relative to its variance.

    The cases of a class are taken to weigh the same, since a histogram knows no more.
    """
    n_first = 0.0
    n_second = 0.0
    for entry in entries:
        slot = entry & SLOT
        if slots.label[0, slot] == SUMS:
            n_first += slots.fraction[slot]
        else:
            n_second += slots.fraction[slot]
    variance = stats[SUMS] / stats[WEIGHT] * (stats[SUMS + 1] / stats[WEIGHT])
    if variance <= 0:
        return float(stats[ROWS])
    return float(n_first * n_second / (n_first + n_second) / variance)


@helper
def _charge(entries: Array, is_categorical: bool, scoring: Scoring) -> float:
    """In units of χ². C4.5's thresholds and C5.0's groups have paid a penalty of their own already."""
    n_cuts = max(_count_cuts(entries), 1)
    if not is_categorical:
        return 0.0 if scoring.release8 else math.log(n_cuts)
    if scoring.level_split == GROUPED:
        return 0.0
    if scoring.level_split == ONE_VS_REST:
        return math.log(n_cuts)
    return 2.0 * (n_cuts - 1)


@kernel
def charge_for_choice(
    layer: Layer, members: Array, lists: Array, slots: Slots, columns: Array, scoring: Scoring, candidates: Array
) -> None:
    """Lower every gain, and withdraw any candidate that has nothing left. It is for two classes, or squared error."""
    for member in range(len(members)):
        node = members[member]
        span = layer.spans[node]
        stats = layer.node_stats[node]
        n_cases = stats[ROWS]
        if scoring.criterion < FIRST_REGRESSION_CODE and not slots.unit:
            n_cases = _effective_cases(lists[0, span["start"] : span["stop"]], slots, stats)
        gain_per_chi_squared = layer.nodes[node]["loss"] / n_cases
        if scoring.criterion == ENTROPY:  # by the likelihood-ratio test
            gain_per_chi_squared = stats[WEIGHT] / (2 * math.log(2) * n_cases)

        for column in range(len(columns)):
            candidate = candidates[member, column]
            is_categorical = columns[column]["n_levels"] > 0
            is_charged_already = is_categorical and columns[column]["high_cardinality"]
            if candidate["gain"] == NO_GAIN or is_charged_already:
                continue
            entries = lists[column, span["start"] : span["stop"]]
            candidate["gain"] -= gain_per_chi_squared * _charge(entries, is_categorical, scoring)
            if candidate["gain"] <= span["tolerance"]:
                candidate["gain"] = NO_GAIN
