"""The statistics of new nodes, and whether they may split."""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import larger, proxy_impurity_of, smaller
from glasstree.kernels.dispatch import PROXY_OMITS_WEIGHT, row_impurity
from glasstree.kernels.jit import at, fixed_kernel, inline, kernel
from glasstree.kernels.layout import (
    FIRST_REGRESSION_CODE,
    OPEN,
    PURE,
    ROWS,
    SLACK,
    SUMS,
    TOO_DEEP,
    TOO_FEW,
    WEIGHT,
    Layer,
    Limits,
    Scoring,
    Slots,
)
from glasstree.tree.layout import TIE

_LEAST_SLOT_WEIGHT = 1e-150  # keeps a row that was shared a thousand times from vanishing
# A proxy impurity is about as large as the weight, and so is its rounding, however pure the node is. So the tolerance
# is never based on less impurity than this.
_LEAST_IMPURITY_FOR_TOLERANCE = 0.01


@inline
def _count_classes(slots: Slots, start: int, stop: int, targets: Array, scoring: Scoring, stats: Array) -> bool:
    """Set the labels of a node's slots, and add up the weight of each class. Returns whether the node is pure."""
    differing_bits = 0
    for target in range(targets.shape[1]):
        offset = scoring.class_bounds[target]
        first_label = offset + int(targets[slots.row[start], target])
        for slot in range(start, stop):
            row = at(slots.row[at(slot)])
            label = offset + int(targets[row, target])
            slots.label[target, at(slot)] = label
            stats[at(label)] += slots.weight[at(slot)]
            differing_bits |= label ^ first_label
    return differing_bits == 0


@inline
def _count_two_classes(slots: Slots, span: Any, targets: Array, stats: Array, means: Array) -> bool:
    """As `_count_classes`, but quicker. It also sets the residuals for `sweep_mean`, which takes a class as 0 or 1."""
    labels = slots.label[0]
    residuals = slots.residual[0]
    first_weight = 0.0
    second_weight = 0.0
    for slot in range(span["start"], span["stop"]):
        row = at(slots.row[at(slot)])
        class_number = targets[row, 0]
        labels[at(slot)] = SUMS + int(class_number)
        first_weight += slots.weight[at(slot)] * (1 - class_number)
        second_weight += slots.weight[at(slot)] * class_number
    stats[SUMS] = first_weight
    stats[SUMS + 1] = second_weight
    second_class_share = second_weight / stats[WEIGHT]
    means[0] = second_class_share
    if first_weight == 0 or second_weight == 0:
        return True

    for slot in range(span["start"], span["stop"]):
        residuals[at(slot)] = slots.weight[at(slot)] * (labels[at(slot)] - SUMS - second_class_share)
    span["lowest_residual"] = -second_class_share
    span["highest_residual"] = 1 - second_class_share
    return False


@inline
def _centre_targets(
    slots: Slots, span: Any, targets: Array, scoring: Scoring, weight: float, means: Array
) -> tuple[bool, float]:
    """Set a node's means and the residuals of its slots. Returns whether it is pure, and its loss.

    Distances are first taken from one of the node's own values, so that targets of 1e8 + y are as exact as y.
    """
    start = span["start"]
    stop = span["stop"]
    n_targets = targets.shape[1]
    is_pure = True
    loss = 0.0
    for target in range(n_targets):
        pivot = targets[slots.row[start], target]
        distance_sum = 0.0
        lowest = 0.0
        highest = 0.0
        for slot in range(start, stop):
            row = at(slots.row[at(slot)])
            from_pivot = targets[row, target] - pivot
            slots.residual[target, at(slot)] = from_pivot
            distance_sum += slots.weight[at(slot)] * from_pivot
            lowest = smaller(lowest, from_pivot)
            highest = larger(highest, from_pivot)
        is_pure &= lowest == highest
        mean_from_pivot = distance_sum / weight
        mean = pivot + mean_from_pivot
        means[target] = mean
        span["lowest_residual"] = lowest - mean_from_pivot
        span["highest_residual"] = highest - mean_from_pivot
        for slot in range(start, stop):
            from_mean = slots.residual[target, at(slot)] - mean_from_pivot
            slots.residual[target, at(slot)] = slots.weight[at(slot)] * from_mean
            loss += row_impurity((slots.weight[at(slot)], from_mean), scoring, mean)
    return is_pure, loss / n_targets


@inline
def _finish_node(
    node: Any,
    span: Any,
    stats: Array,
    means: Array,
    is_pure: bool,
    loss: float,  # of numeric targets; that of classes is computed here
    scoring: Scoring,
    limits: Limits,
    depth: int,
) -> bool:
    """Set a node's statistics and its status, which is TOO_FEW until now. Returns whether it may split."""
    rows = stats[ROWS]
    weight = stats[WEIGHT]
    span["tolerance"] = TIE * loss
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    if is_classification:
        proxy_omits_weight = (PROXY_OMITS_WEIGHT >> scoring.criterion) & 1
        omitted = weight if proxy_omits_weight else 0.0
        loss = 0.0 if is_pure else omitted + proxy_impurity_of(stats, scoring, means)
        span["tolerance"] = TIE * max(loss, _LEAST_IMPURITY_FOR_TOLERANCE * weight)
    node["rows"] = rows
    node["weight"] = weight
    node["loss"] = max(loss, 0.0)

    min_weight = max(2 * scoring.min_cases, limits.min_weight)
    if is_pure:
        span["status"] = PURE
    elif depth >= limits.max_depth:
        span["status"] = TOO_DEEP
    elif rows >= limits.min_rows and weight >= min_weight - SLACK:
        span["status"] = OPEN
    return bool(span["status"] == OPEN)


@kernel
def summarise_stats(layer: Layer, pure: Array, losses: Array, scoring: Scoring, limits: Limits, depth: int) -> None:
    """Finish the nodes of a layer whose sufficient statistics and means are already known, from histograms."""
    for index in range(len(layer.nodes)):
        node = layer.nodes[index]
        span = layer.spans[index]
        stats = layer.node_stats[index]
        span["status"] = TOO_FEW
        span["lower"] = -np.inf
        span["upper"] = np.inf
        if stats[ROWS] > 0:
            _finish_node(node, span, stats, layer.means[index], pure[index], losses[index], scoring, limits, depth)


@fixed_kernel
def summarise(
    layer: Layer,
    slots: Slots,
    targets: Array,
    weights: Array,
    scoring: Scoring,
    limits: Limits,
    depth: int,
    members: Array,  # output: the nodes that may split
) -> tuple[int, int]:
    """Fill in the slots and statistics of a layer whose rows have just been partitioned.

    Returns how many nodes may split, and how many slots those have.
    """
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    n_open = 0
    n_open_slots = 0
    for index in range(len(layer.nodes)):
        span = layer.spans[index]
        stats = layer.node_stats[index]
        means = layer.means[index]
        start = span["start"]
        stop = span["stop"]
        span["status"] = TOO_FEW
        span["lower"] = -np.inf
        span["upper"] = np.inf
        if start == stop:
            continue

        rows = float(stop - start)
        weight = rows
        if not slots.unit:
            rows = 0.0
            weight = 0.0
            for slot in range(start, stop):
                row = at(slots.row[at(slot)])
                fraction = slots.fraction[at(slot)]
                slot_weight = max(weights[row] * fraction, _LEAST_SLOT_WEIGHT)
                slots.weight[at(slot)] = slot_weight
                rows += fraction
                weight += slot_weight
        stats[ROWS] = rows
        stats[WEIGHT] = weight

        loss = 0.0
        if not is_classification:
            is_pure, loss = _centre_targets(slots, span, targets, scoring, weight, means)
        elif len(means) == 1 and len(stats) == SUMS + 2:
            is_pure = _count_two_classes(slots, span, targets, stats, means)
        else:
            is_pure = _count_classes(slots, start, stop, targets, scoring, stats)
        may_split = _finish_node(layer.nodes[index], span, stats, means, is_pure, loss, scoring, limits, depth)
        if may_split:
            members[n_open] = index
            n_open += 1
            n_open_slots += stop - start
    return n_open, n_open_slots
