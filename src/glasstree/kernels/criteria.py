"""Sufficient statistics, and the gain of a split: its parent's proxy impurity less those of its branches."""

from glasstree.arrays import Array
from glasstree.kernels.dispatch import proxy_impurity, x_log_x
from glasstree.kernels.jit import at, helper, inline
from glasstree.kernels.layout import FIRST_REGRESSION_CODE, ROWS, SLOT, SUMS, TWOING, WEIGHT, Scoring, Slots

# A branch's weight is often found by subtraction. Below this share of the whole, what is left is only rounding.
ROUNDING = 1e-13


# Unlike max and min, each of these two compiles to one instruction.
@inline
def larger(one: float, other: float) -> float:
    return one if one > other else other


@inline
def smaller(one: float, other: float) -> float:
    return one if one < other else other


@inline
def add_slot(stats: Array, slots: Slots, slot: int, criterion: int) -> None:
    """Add one slot to the sufficient statistics."""
    is_classification = criterion < FIRST_REGRESSION_CODE
    weight = slots.weight[slot]
    stats[ROWS] += slots.fraction[slot]
    stats[WEIGHT] += weight
    for target in range(len(slots.label)):
        if is_classification:
            stats[at(slots.label[target, slot])] += weight
        else:
            stats[SUMS + target] += slots.residual[target, slot]


@helper
def add_equal_entries(stats: Array, slots: Slots, entries: Array, start: int, criterion: int) -> int:
    """Add the entries from `start` on that have the same rank as that one, and return where they stop."""
    is_classification = criterion < FIRST_REGRESSION_CODE
    last_of_rank = entries[start] | SLOT
    stop = start
    if is_classification and slots.unit and len(stats) == SUMS + 2 and len(slots.label) == 1:
        # Two classes can be counted in registers, which is several times quicker than adding to `stats`.
        labels = slots.label[0]
        n_second = 0
        while stop < len(entries) and entries[at(stop)] <= last_of_rank:
            n_second += labels[entries[at(stop)] & SLOT] - SUMS
            stop += 1
        stats[ROWS] += stop - start
        stats[WEIGHT] += stop - start
        stats[SUMS] += stop - start - n_second
        stats[SUMS + 1] += n_second
        return stop

    for target in range(len(slots.label)):
        labels = slots.label[target]
        residuals = slots.residual[target]
        rows = 0.0
        weight = 0.0
        residual_sum = 0.0
        stop = start
        while stop < len(entries) and entries[at(stop)] <= last_of_rank:
            slot = entries[at(stop)] & SLOT
            slot_weight = 1.0 if slots.unit else slots.weight[slot]
            rows += 1.0 if slots.unit else slots.fraction[slot]
            weight += slot_weight
            stop += 1
            if is_classification:
                stats[at(labels[slot])] += slot_weight
            else:
                residual_sum += residuals[slot]
        stats[SUMS + target] += residual_sum
        if target == 0:  # every target has the same rows, which count once
            stats[ROWS] += rows
            stats[WEIGHT] += weight
    return stop


@inline
def add_scaled(result: Array, stats: Array, factor: float, other: Array) -> None:
    """Set `result` to `stats + factor * other`. It may be the same array as `stats`."""
    for index in range(len(result)):
        result[index] = stats[index] + factor * other[index]


@inline
def clear(values: Array) -> None:
    for index in range(len(values)):
        values[index] = 0.0


@helper
def proxy_impurity_of(stats: Array, scoring: Scoring, means: Array) -> float:
    """`proxy_impurity` outside hot loops, where one shared copy keeps compiling short."""
    return proxy_impurity(stats, scoring, means)


@inline
def two_way_gain(left: Array, right: Array, whole: Array, whole_proxy: float, scoring: Scoring, means: Array) -> float:
    """The gain of splitting `left` from the rest of `whole`. The statistics of that rest are written to `right`.

    Under Gini, classes [4, 4] have a proxy impurity of −4, and [3, 1] and [1, 3] have −2.5 each. So that split gains
    −4 − (−2.5 − 2.5) = 1, which is the weight of 8 times the fall in Gini from 0.5 to 0.375.
    """
    add_scaled(right, whole, -1.0, left)
    right[WEIGHT] = max(right[WEIGHT], ROUNDING * whole[WEIGHT])
    if scoring.criterion != TWOING:
        left_proxy = proxy_impurity(left, scoring, means)
        right_proxy = proxy_impurity(right, scoring, means)
        return whole_proxy - (left_proxy + right_proxy)

    n_targets = len(means)
    squared_distances = 0.0
    for target in range(n_targets):
        distance = 0.0
        for label in range(scoring.class_bounds[target], scoring.class_bounds[target + 1]):
            distance += abs(left[label] / left[WEIGHT] - right[label] / right[WEIGHT])
        squared_distances += distance * distance
    balance = left[WEIGHT] * right[WEIGHT] / whole[WEIGHT]
    # This is twice Breiman's value, so that for two classes it is the fall in Gini.
    return float(balance * squared_distances / (2 * n_targets))


@helper
def split_info(size_terms: float, weight_in_branches: float, node_weight: float, scoring: Scoring) -> float:
    """The entropy of the branch sizes, given `size_terms`, which is Σ w log₂ w over the branches' weights.

    Two branches of weight 4 give (8 × 3 − (4 × 2 + 4 × 2)) / 8 = 1 bit. C4.5 release 8 counts the rows with a missing
    value as one more branch.
    """
    if scoring.release8:
        missing_weight = node_weight - weight_in_branches
        size_terms += x_log_x(missing_weight, scoring.x_log_x)
        weight_in_branches = node_weight
    return (x_log_x(weight_in_branches, scoring.x_log_x) - size_terms) / weight_in_branches
