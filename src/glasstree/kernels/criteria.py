"""The criteria. Each gives a branch a merit, and a split gains its branches' merits less their parent's."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import at, helper, inline
from glasstree.kernels.layout import (
    ENTROPY,
    ERROR,
    NO_GAIN,
    POISSON,
    ROWS,
    SLACK,
    SLOT,
    SQUARED_ERROR,
    SUMS,
    TWOING,
    WEIGHT,
    Scoring,
    Slots,
)

# A branch's weight is often found by subtraction. Below this share of the whole, what is left is only rounding.
TRACE = 1e-13

_WHOLE_NUMBERS = np.arange(2.0**16)
X_LOG_X = _WHOLE_NUMBERS * np.log2(np.maximum(_WHOLE_NUMBERS, 1))


@inline
def x_log_x(x: float, table: Array) -> float:
    if x <= 0:
        return 0.0
    if x < len(table) and int(x) == x:
        return float(table[at(int(x))])
    return x * math.log2(x)


@inline
def add_slot(tally: Array, slots: Slots, slot: int, criterion: int) -> None:
    weight = slots.weight[slot]
    tally[ROWS] += slots.fraction[slot]
    tally[WEIGHT] += weight
    for target in range(len(slots.label)):
        if criterion < SQUARED_ERROR:
            tally[at(slots.label[target, slot])] += weight
        else:
            tally[SUMS + target] += slots.residual[target, slot]


@helper
def add_stretch(tally: Array, slots: Slots, entries: Array, start: int, criterion: int) -> int:
    """Add the entries from `start` on that have its rank, and return where they stop."""
    last, stop = entries[start] | SLOT, start
    for target in range(len(slots.label)):
        labels, residuals = slots.label[target], slots.residual[target]
        stop, rows, weight, total = start, 0.0, 0.0, 0.0
        while stop < len(entries) and entries[at(stop)] <= last:
            slot = entries[at(stop)] & SLOT
            own = 1.0 if slots.unit else slots.weight[slot]
            rows, weight, stop = rows + (1.0 if slots.unit else slots.fraction[slot]), weight + own, stop + 1
            if criterion < SQUARED_ERROR:
                tally[at(labels[slot])] += own
            else:
                total += residuals[slot]
        tally[SUMS + target] += total
        if target == 0:
            tally[ROWS], tally[WEIGHT] = tally[ROWS] + rows, tally[WEIGHT] + weight
    return stop


@inline
def combine(result: Array, tally: Array, factor: float, other: Array) -> None:
    """result = tally + factor × other"""
    for index in range(len(result)):
        result[index] = tally[index] + factor * other[index]


@inline
def clear(tally: Array) -> None:
    for index in range(len(tally)):
        tally[index] = 0.0


@inline
def merit(tally: Array, scoring: Scoring, means: Array) -> float:
    """Minus weight × impurity, apart from terms that every split of the node shares."""
    weight, n_targets = tally[WEIGHT], len(means)
    total = 0.0
    if scoring.criterion == ENTROPY:
        for index in range(SUMS, len(tally)):
            total += x_log_x(tally[index], scoring.x_log_x)
        return total / n_targets - x_log_x(weight, scoring.x_log_x)
    if scoring.criterion == ERROR:
        for target in range(n_targets):
            largest = 0.0
            for index in range(scoring.class_bounds[target], scoring.class_bounds[target + 1]):
                largest = max(largest, tally[index])
            total += largest
        return total / n_targets
    if scoring.criterion == POISSON:
        for target in range(n_targets):
            expected, excess = weight * means[target], tally[SUMS + target]
            if expected > 0:
                if expected + excess <= SLACK * expected:
                    return NO_GAIN  # a branch must not predict a rate of 0
                total += (expected + excess) * math.log1p(excess / expected) - excess
        return total / n_targets
    for index in range(SUMS, len(tally)):
        total += tally[index] * tally[index]
    return float(total / (weight * n_targets))


@helper
def merit_of(tally: Array, scoring: Scoring, means: Array) -> float:
    """`merit` outside hot loops, where one shared copy keeps compiling short."""
    return merit(tally, scoring, means)


@helper
def two_way_gain(left: Array, right: Array, whole: Array, base: float, scoring: Scoring, means: Array) -> float:
    """The gain of parting `left` from the rest of `whole`, whose merit is `base`. The rest is left in `right`."""
    combine(right, whole, -1.0, left)
    right[WEIGHT] = max(right[WEIGHT], TRACE * whole[WEIGHT])
    if scoring.criterion != TWOING:
        return merit(left, scoring, means) + merit(right, scoring, means) - base
    total = 0.0
    for target in range(len(means)):
        distance = 0.0
        for index in range(scoring.class_bounds[target], scoring.class_bounds[target + 1]):
            distance += abs(left[index] / left[WEIGHT] - right[index] / right[WEIGHT])
        total += distance * distance
    # Twice Breiman's value, so that for two classes it is the fall in Gini.
    return float(left[WEIGHT] * right[WEIGHT] / whole[WEIGHT] * total / (2 * len(means)))


@helper
def split_info(branch_terms: float, branch_weight: float, node_weight: float, scoring: Scoring) -> float:
    """The entropy of the branch sizes, given Σ w log w over them. Release 8 counts the missing as one more."""
    if scoring.min_cases > 0:
        branch_terms += x_log_x(node_weight - branch_weight, scoring.x_log_x)
        branch_weight = node_weight
    return (x_log_x(branch_weight, scoring.x_log_x) - branch_terms) / branch_weight
