"""One pass along a sorted list, moving a row at a time from the right branch to the left, to find the best cut.

    position      0     1     2     3     4
    value         1     2     2     5     7
    class         a     a     b     b     b
    Gini gain     0.9   -     1.07  0.4          of the cut after each position; none falls between equal values

The three sweeps find the same cut: `sweep_stats` for any criterion, and the other two faster for theirs. They share
these arguments:

    first, stop   only the cuts after positions `first` to `stop - 1` leave enough in both branches
    to_beat       only a higher gain is of interest, which lets a sweep skip cuts by a cheap upper bound
    enough        the sweep ends at the first gain that reaches this
    left, whole   the sufficient statistics of whatever is on the left at the start, and of all that is being split
"""

import math
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import ROUNDING, add_slot, larger, proxy_impurity_of, smaller, two_way_gain
from glasstree.kernels.jit import at, helper, inline, wide
from glasstree.kernels.layout import (
    ENTROPY,
    FIRST_MISSING,
    FIRST_REGRESSION_CODE,
    GINI,
    NO_GAIN,
    RANK_SHIFT,
    ROWS,
    SLOT,
    SUMS,
    TWOING,
    WEIGHT,
    Scoring,
    Slots,
)

# The rows of `scratch`. Each is as long as a vector of sufficient statistics.
N_SCRATCH = 5
LEFT, RIGHT, WHOLE, MISSING, _FACTORS = range(N_SCRATCH)

NO_CUT = -1
_SECOND_CLASS = SUMS + 1
_BLOCK = 16  # cuts that `sweep_mean` tries to skip at once
_BOUND_MARGIN = 1e-10  # of the squared weight, so that rounding cannot make an upper bound too low
_LEAST_CLASS_WEIGHT = 1e-150  # to divide by, for a class that is absent
_BITS_PER_NAT = 1 / math.log(2)

# The highest gain, its position or NO_CUT, the weight on its left, and the highest gain before that position.
Sweep = tuple[float, int, float, float]


def entropy_steps(n_rows: int) -> Array:
    """At index n, how much n log₂ n rises when n grows by one. It starts 0, 2, 2.75."""
    counts = np.arange(1.0, n_rows + 1)
    # Subtracting n log n from (n + 1) log (n + 1) would lose digits.
    steps = np.log2(counts + 1) + counts * np.log1p(1 / counts) / math.log(2)
    return np.append(0.0, steps)


@inline
def can_cut_after(entries: Array, index: int) -> bool:
    """Whether the next entry has another rank."""
    return bool((entries[at(index)] ^ entries[at(index + 1)]) >> RANK_SHIFT)


@inline
def _block_sum(entries: Array, start: int, by_slot: Array) -> float:
    """Add up a value over one block of entries. Two sums take turns, so that neither waits for its last addition."""
    even = 0.0
    odd = 0.0
    for step in range(0, _BLOCK, 2):
        even += by_slot[entries[at(start + step)] & SLOT]
        odd += by_slot[entries[at(start + step + 1)] & SLOT]
    return even + odd


@inline
def sweep_mean(
    entries: Array,
    first: int,
    stop: int,
    to_beat: float,
    stop_at_gain: float,
    slots: Slots,
    left: Array,
    whole: Array,
    span: Any,
    second_class_share: float,
    is_classification: bool,
) -> Sweep:
    """Squared error for one target, or Gini for two classes, which is twice the squared error of a 0-or-1 target.

    With s the sum of the residuals on the left, a cut gains s² · W / (W_left · W_right). The targets 1, 2, 6, 7 have
    the residuals −3, −2, 2, 3, so the middle cut gains (−5)² · 4 / (2 · 2) = 25.

    Most blocks of cuts are skipped, because even their largest s with their smallest divisor would fall short. Say
    that residuals lie between −1 and 3, and that those of 16 rows add up to 0. At most four of them are 3, so s stays
    within 12 of where it was.
    """
    residuals = slots.residual[0]
    weights = slots.weight
    left_weight = left[WEIGHT]
    total_weight = whole[WEIGHT]
    left_sum = left[SUMS]
    total_sum = whole[SUMS]
    scale = total_weight
    if is_classification:
        left_sum = left[_SECOND_CLASS] - left_weight * second_class_share
        total_sum = whole[_SECOND_CLASS] - total_weight * second_class_share
        scale = 2 * total_weight
    mean_residual = total_sum / total_weight  # it is 0 unless rows with missing values are left out
    least_weight = ROUNDING * total_weight
    to_beat /= scale  # from here on it is compared with s² / (W_left · W_right)
    lowest = span["lowest_residual"]
    highest = span["highest_residual"]
    rising_share = (highest - mean_residual) / (highest - lowest)  # NaN if they are unknown, so nothing is skipped

    best_gain = NO_GAIN
    best_position = NO_CUT
    best_weight = 0.0
    earlier_gain = NO_GAIN
    excess = left_sum - mean_residual * left_weight  # this is s
    for start in range(0, stop, _BLOCK):
        excess_after = excess
        weight_after = left_weight
        if start + _BLOCK <= stop:
            block_sum = _block_sum(entries, start, residuals)
            first_weight = 1.0
            block_weight = float(_BLOCK)
            if not slots.unit:
                first_weight = weights[entries[at(start)] & SLOT]
                block_weight = _block_sum(entries, start, weights)
            excess_after += block_sum - mean_residual * block_weight
            weight_after += block_weight

            largest_rise = (block_sum - lowest * block_weight) * rising_share
            largest_excess = larger(excess + largest_rise, largest_rise - excess_after)
            # The divisor is concave, so it is least at the block's first cut or at its last.
            weight_at_first = left_weight + first_weight
            first_divisor = weight_at_first * (total_weight - weight_at_first)
            last_divisor = weight_after * (total_weight - weight_after)
            least_divisor = larger(smaller(first_divisor, last_divisor), 0.0)
            is_one_value = entries[at(start)] >> RANK_SHIFT == entries[at(start + _BLOCK)] >> RANK_SHIFT
            if is_one_value or largest_excess * largest_excess < to_beat * least_divisor:
                excess = excess_after
                left_weight = weight_after
                continue

        for index in range(start, min(start + _BLOCK, stop)):
            slot = entries[at(index)] & SLOT
            weight = 1.0 if slots.unit else weights[slot]
            excess += residuals[slot] - mean_residual * weight
            left_weight += weight
            divisor = left_weight * larger(total_weight - left_weight, least_weight)
            if excess * excess > to_beat * divisor and index >= first and can_cut_after(entries, index):
                to_beat = excess * excess / divisor
                earlier_gain = best_gain
                best_gain = to_beat * scale
                best_position = index
                best_weight = left_weight
                if best_gain >= stop_at_gain:
                    return best_gain, best_position, best_weight, earlier_gain
        # These are rounded in the same way whether or not the block was skipped.
        excess = excess_after
        left_weight = weight_after
    return best_gain, best_position, best_weight, earlier_gain


@inline
def any_cut_beats(entries: Array, slots: Slots, total_weight: float, to_beat: float) -> bool:
    """Whether s² / (W_left · W_right) exceeds `to_beat` anywhere in a whole node, even where no cut is allowed.

    In a small node this is several times quicker than getting ready for `sweep_mean`, and most columns fail it.
    """
    residuals = slots.residual[0]
    left_sum = 0.0
    left_weight = 0.0
    largest_lead = 0.0
    for index in range(len(entries) - 1):
        slot = entries[index] & SLOT
        left_sum += residuals[slot]
        left_weight += slots.weight[slot]
        lead = left_sum * left_sum - to_beat * left_weight * (total_weight - left_weight)
        largest_lead = larger(largest_lead, lead)
    return largest_lead > 0


# This and `sweep_stats` are not inlined: inside `scan_cuts`, their loops run out of registers and are slower.
@helper
def sweep_counts(
    entries: Array,
    first: int,
    stop: int,
    to_beat: float,
    stop_at_gain: float,
    labels: Array,
    scratch: Array,
    gain: float,  # of the split as it is at the start
    steps: Array,  # from `entropy_steps`
    counts: Array,  # scratch, for the left and whole statistics as integers
) -> Sweep:
    """Entropy when every row weighs 1, without a logarithm.

    Moving a row changes four counts by one: its class and all rows, on each side. So it changes the gain by four of
    the `steps`. For classes a, a, b, b, moving the first row gains steps[0] − steps[1] + steps[3] − steps[0], which is
    0 − 2 + 3.245 − 0 = 1.245 bits.
    """
    left_counts = counts[0]
    total_counts = counts[1]
    for label in range(len(left_counts)):
        left_counts[label] = scratch[LEFT, label]
        total_counts[label] = scratch[WHOLE, label]
    n_left = wide(left_counts[ROWS])
    n_other_rows = wide(total_counts[ROWS]) - 1  # all but the one that is moving

    best_gain = NO_GAIN
    best_position = NO_CUT
    best_weight = 0.0
    earlier_gain = NO_GAIN
    for index in range(stop):
        label = at(labels[entries[at(index)] & SLOT])
        class_on_left = left_counts[label]
        left_counts[label] = class_on_left + 1
        class_on_right = total_counts[label] - 1 - class_on_left
        class_change = steps[at(class_on_left)] - steps[at(class_on_right)]
        size_change = steps[at(n_other_rows - n_left)] - steps[at(n_left)]
        gain += class_change + size_change
        n_left += 1
        if gain > to_beat and index >= first and can_cut_after(entries, index):
            to_beat = gain
            earlier_gain = best_gain
            best_gain = gain
            best_position = index
            best_weight = float(n_left)
            if best_gain >= stop_at_gain:
                break
    return best_gain, best_position, best_weight, earlier_gain


@helper
def _is_monotonic(left: Array, right: Array, direction: int, span: Any, is_classification: bool, mean: float) -> bool:
    """Whether the branches' predictions are in the order that `direction` asks for, and within the node's bounds."""
    if is_classification:
        left_value = left[_SECOND_CLASS] / left[WEIGHT]
        right_value = right[_SECOND_CLASS] / right[WEIGHT]
        slack = ROUNDING
    else:
        left_value = mean + left[SUMS] / left[WEIGHT]
        right_value = mean + right[SUMS] / right[WEIGHT]
        slack = ROUNDING * max(abs(left_value), abs(right_value))
    lowest = min(left_value, right_value)
    highest = max(left_value, right_value)
    is_within_bounds = span["lower"] - slack <= lowest and highest <= span["upper"] + slack
    return bool(is_within_bounds and (right_value - left_value) * direction >= -slack)


@helper
def sweep_stats(
    entries: Array,
    first: int,
    stop: int,
    to_beat: float,
    stop_at_gain: float,
    slots: Slots,
    scratch: Array,
    scoring: Scoring,
    means: Array,
    direction: int,  # of the column's monotonic constraint: -1, 0 or 1
    span: Any,
) -> Sweep:
    """Any criterion. Scoring a cut takes a step for each class, so where possible a one-step upper bound comes first.

    Let d be how much more of a class is on the left than its share p of the node would put there. Under Gini a cut
    gains Σ a·d² · W / (W_left · W_right), with every factor a = 1. With a = 1/p that is χ², which is at least the gain
    in nats, and at least twice the gain by twoing.

    If [3, 1] of the classes [4, 4] is on the left, d is [1, −1]. Gini gains 2 · 8 / 16 = 1. χ² is 2, or 2.89 bits, and
    the true gain in entropy is 1.51 bits.
    """
    left = scratch[LEFT]
    right = scratch[RIGHT]
    whole = scratch[WHOLE]
    factors = scratch[_FACTORS]
    criterion = scoring.criterion
    is_classification = criterion < FIRST_REGRESSION_CODE
    whole_proxy = proxy_impurity_of(whole, scoring, means)
    total_weight = float(whole[WEIGHT])
    left_weight = float(left[WEIGHT])

    # With L and T each class's weight on the left and in all, Σ a·d² = Σ a·L² − 2·W_left/W · Σ a·L·T + (W_left/W)² ·
    # Σ a·T². Moving a row changes one term in each of the first two sums.
    has_bound = len(means) == 1 and (criterion == GINI or criterion == ENTROPY or criterion == TWOING)  # noqa: SIM109
    left_squares = _BOUND_MARGIN * total_weight * total_weight
    products = 0.0
    total_squares = 0.0
    if has_bound:
        for label in range(SUMS, len(whole)):
            factor = 1.0 if criterion == GINI else total_weight / max(whole[label], _LEAST_CLASS_WEIGHT)
            factors[label] = factor
            left_squares += float(factor * left[label] * left[label])
            products += float(factor * left[label] * whole[label])
            total_squares += float(factor * whole[label] * whole[label])
    if criterion == GINI:
        scale = total_weight
    elif criterion == TWOING:
        scale = total_weight * 0.5
    else:
        scale = total_weight * _BITS_PER_NAT

    best_gain = NO_GAIN
    best_position = NO_CUT
    best_weight = 0.0
    earlier_gain = NO_GAIN
    labels = slots.label[0]
    per_weight = float(1 / whole[WEIGHT])
    to_beat = float(to_beat)
    n_to_move = 0 if whole_proxy == math.inf else stop  # the criterion forbids even the unsplit rows
    for index in range(n_to_move):
        slot = int(entries[at(index)]) & SLOT
        if has_bound:
            label = at(labels[slot])
            row_weight = float(slots.weight[slot])
            class_on_left = float(left[label])
            scaled_weight = float(factors[label]) * row_weight
            left[label] = class_on_left + row_weight
            left_squares += scaled_weight * (2 * class_on_left + row_weight)
            products += scaled_weight * float(whole[label])
            left_weight += row_weight
            left_share = left_weight * per_weight
            excess_squares = left_squares - left_share * (2 * products - left_share * total_squares)
            if excess_squares * scale <= to_beat * left_weight * (total_weight - left_weight):
                continue
            left[WEIGHT] = left_weight
        else:
            add_slot(left, slots, slot, criterion)
        if index < first or not can_cut_after(entries, index):
            continue

        gain = two_way_gain(left, right, whole, whole_proxy, scoring, means)
        # Known against missing is no order of values, so no constraint applies to it.
        is_free = direction == 0 or entries[index + 1] >= FIRST_MISSING
        if gain > to_beat and (is_free or _is_monotonic(left, right, direction, span, is_classification, means[0])):
            to_beat = float(gain)
            earlier_gain = best_gain
            best_gain = gain
            best_position = index
            best_weight = left[WEIGHT]
            if best_gain >= stop_at_gain:
                break
    return best_gain, best_position, best_weight, earlier_gain
