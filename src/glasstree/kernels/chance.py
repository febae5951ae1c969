"""Taking off a high-cardinality column's gain what chance alone would give it.

For example, 101 postcodes of pure noise in a node of 1,000 rows account for about 100 / 1,000 of its impurity, as in
the analysis of variance. No split of them into two can gain more. They are charged that share, and a margin.
"""

import math

from glasstree.arrays import Array
from glasstree.kernels.jit import helper, inline, kernel, wide
from glasstree.kernels.layout import (
    ABSOLUTE_ERROR,
    ENTROPY,
    ERROR,
    FIRST_MISSING,
    FIRST_REGRESSION_CODE,
    NO_GAIN,
    RANK_SHIFT,
    SLOT,
    SUMS,
    TWOING,
    WEIGHT,
    Layer,
    Scoring,
    Slots,
)

_STANDARD_DEVIATIONS = 3.0  # the margin


@helper
def _effective_cases(entries: Array, slots: Slots, weight: float) -> float:
    """Kish's effective sample size, (Σ w)² / Σ w². A slot can hold several cases, or part of one."""
    if slots.unit:
        return weight
    squares = 0.0
    for entry in entries:
        slot = entry & SLOT
        share = slots.weight[slot] / weight
        squares += share**2 / max(slots.fraction[slot], 1.0)
    return 1 / squares


@inline
def _squared_distance(slots: Slots, slot: int, stats: Array, shares_squared: float, is_classification: bool) -> float:
    """The squared distance of a slot's targets from the node's mean. A class counts as a vector of 0s and one 1."""
    distance = shares_squared
    for target in range(len(slots.label)):
        if is_classification:
            class_weight = stats[slots.label[target, slot]]
            distance += 1 - 2 * class_weight / stats[WEIGHT]
        else:
            distance += (slots.residual[target, slot] / slots.weight[slot]) ** 2
    return distance


@helper
def _relative_noise(entries: Array, slots: Slots, stats: Array, is_classification: bool) -> float:
    """How much more the targets vary in the average category than in the node, if they do.

    Say that only the wealthy have a cabin, and that their survival is less certain. Then cabins gain more by chance.
    """
    shares_squared = 0.0
    if is_classification:
        for label in range(SUMS, len(stats)):
            shares_squared += (stats[label] / stats[WEIGHT]) ** 2

    n_categories = 0
    sum_of_variances = 0.0
    node_squares = 0.0
    category_squares = 0.0
    category_weight = 0.0
    for index in range(len(entries)):
        slot = entries[index] & SLOT
        squared_distance = _squared_distance(slots, slot, stats, shares_squared, is_classification)
        category_squares += slots.weight[slot] * squared_distance
        category_weight += slots.weight[slot]
        is_last = index == len(entries) - 1
        if is_last or entries[index] >> RANK_SHIFT != entries[index + 1] >> RANK_SHIFT:
            n_categories += 1
            sum_of_variances += category_squares / category_weight
            node_squares += category_squares
            category_squares = 0.0
            category_weight = 0.0
    if node_squares <= 0:
        return 1.0
    mean_variance = sum_of_variances / n_categories
    node_variance = node_squares / stats[WEIGHT]
    return max(float(mean_variance / node_variance), 1.0)


@helper
def _share_by_chance(n_groups: int, n_directions: int, n_cases: float) -> float:
    """The share of the variance in one direction that chance explains, if the best of `n_directions` is chosen.

    With one direction it follows a χ² distribution. So 101 groups in 1,000 cases give (100 + 3 × √200) / 1,000 = 0.14.
    """
    degrees_of_freedom = n_groups - 1
    expected = (math.sqrt(degrees_of_freedom) + math.sqrt(n_directions - 1)) ** 2
    margin = _STANDARD_DEVIATIONS * math.sqrt(2 * degrees_of_freedom)
    return (expected + margin) / n_cases


@helper
def _gain_by_chance(n_groups: int, n_cases: float, loss: float, stats: Array, scoring: Scoring) -> float:
    """What a column of pure noise with so many groups might gain in a node."""
    gain = loss * _share_by_chance(n_groups, wide(1), n_cases)
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    if is_classification:
        n_classes = 0
        largest_class = 0.0
        for index in range(SUMS, len(stats)):
            n_classes += stats[index] > 0
            largest_class = max(largest_class, stats[index])
        share = _share_by_chance(n_groups, max(n_classes - 1, 1), n_cases)
        if scoring.criterion == ENTROPY:
            # Two branches gain at most one bit. Under a rare class, noise gains well more than the entropy suggests.
            bits = min(math.sqrt(loss / stats[WEIGHT]), 1.0)
            return float(stats[WEIGHT] * bits * share)
        if scoring.criterion != TWOING and n_classes > 2:
            # A split in two follows one contrast of the classes, which varies no more than the largest class weighs.
            gain = min(gain, largest_class * share)
            loss = min(loss, largest_class)
    if scoring.criterion in (ERROR, ABSOLUTE_ERROR):  # these gain in proportion to a difference, not to its square
        return math.sqrt(loss * gain)
    return gain


@kernel
def discount_gains(
    layer: Layer,
    members: Array,
    lists: Array,
    slots: Slots,
    columns: Array,
    scoring: Scoring,
    binned: bool,
    candidates: Array,
) -> None:
    """Lower the gains of the high-cardinality columns' candidates, and withdraw any that has nothing left."""
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    for column in range(len(columns)):
        if not columns[column]["high_cardinality"]:
            continue
        for member in range(len(members)):
            candidate = candidates[member, column]
            if candidate["gain"] == NO_GAIN:
                continue
            node = members[member]
            span = layer.spans[node]
            if columns[column]["n_levels"]:
                entries = lists[column, span["start"] : span["stop"]]
                stats = layer.node_stats[node]
                has_missing_group = scoring.learn_missing and entries[len(entries) - 1] >= FIRST_MISSING
                n_categories = wide(candidate["position"])
                n_groups = n_categories + 1 if has_missing_group else n_categories
                n_cases = _effective_cases(entries, slots, stats[WEIGHT]) / columns[column]["design_effect"]
                loss = layer.nodes[node]["loss"]
                by_chance = _gain_by_chance(n_groups, n_cases, loss, stats, scoring)
                # Noise only adds to that, and takes a pass over the rows. A histogram does not hold their spread.
                if candidate["gain"] > by_chance and not binned:
                    n_cases /= _relative_noise(entries, slots, stats, is_classification)
                    by_chance = _gain_by_chance(n_groups, n_cases, loss, stats, scoring)
                candidate["gain"] -= by_chance
            else:
                candidate["gain"] *= columns[column]["reliability"]
            if candidate["gain"] <= span["tolerance"]:
                candidate["gain"] = NO_GAIN
