"""The best threshold of each numeric column in each node.

A column's cut is the lowest one within the tolerance of its highest gain. That depends on nothing but the column, so
a scan may skip whatever falls short of a column already seen, and threads may share the columns in any way.
"""

import math
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import TRACE, add_slot, clear, combine, merit_of, split_info, two_way_gain, x_log_x
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.kernels.layout import (
    FIRST_MISSING,
    NO_GAIN,
    ROWS,
    SLACK,
    SLOT,
    SQUARED_ERROR,
    SUMS,
    UNDECIDED,
    WEIGHT,
    Layer,
    Scoring,
    Slots,
)

N_SCRATCH = 4  # tallies
_LEFT, _RIGHT, _WHOLE, _GAPS = range(N_SCRATCH)

# The highest gain, its position, the weight up to there, and the highest gain before it.
Sweep = tuple[float, int, float, float]


@inline
def _is_cut(run: Array, index: int) -> bool:
    return bool((run[at(index)] ^ run[at(index + 1)]) >> 32)


@helper
def _sweep_mean(
    run: Array, first: int, stop: int, bar: float, enough: float, slots: Slots, scratch: Array, scoring: Scoring,
    means: Array,
) -> Sweep:  # fmt: skip
    """With s the sum of residuals on the left, a cut gains s² · W / (W_left · W_right), or twice that under Gini."""
    left, whole = scratch[_LEFT], scratch[_WHOLE]
    weight, total_weight = left[WEIGHT], whole[WEIGHT]
    if scoring.criterion == SQUARED_ERROR:
        running, total, scale = left[SUMS], whole[SUMS], total_weight
    else:
        running, total = left[SUMS + 1] - weight * means[0], whole[SUMS + 1] - total_weight * means[0]
        scale = 2 * total_weight
    drift, floor = total / total_weight, TRACE * total_weight
    best, position, best_weight, before = NO_GAIN, -1, 0.0, NO_GAIN
    bar /= scale
    for index in range(stop):
        slot = run[index] & SLOT
        running += slots.residual[slot, 0]
        weight += slots.weight[slot]
        excess = running - drift * weight
        spread = weight * max(total_weight - weight, floor)
        if excess * excess > bar * spread and index >= first and _is_cut(run, index):
            bar = excess * excess / spread
            best, position, best_weight, before = bar * scale, index, weight, best
            if best >= enough:
                break
    return best, position, best_weight, before


@inline
def _keeps_trend(left: Array, right: Array, trend: int, span: Any, scoring: Scoring, means: Array) -> bool:
    if scoring.criterion < SQUARED_ERROR:
        low, high, slack = left[SUMS + 1] / left[WEIGHT], right[SUMS + 1] / right[WEIGHT], TRACE
    else:
        low, high = means[0] + left[SUMS] / left[WEIGHT], means[0] + right[SUMS] / right[WEIGHT]
        slack = TRACE * max(abs(low), abs(high))
    within = span["lower"] - slack <= min(low, high) and max(low, high) <= span["upper"] + slack
    return bool(within and (high - low) * trend >= -slack)


@helper
def _sweep_tally(
    run: Array, first: int, stop: int, bar: float, enough: float, slots: Slots, scratch: Array, scoring: Scoring,
    means: Array, trend: int, span: Any,
) -> Sweep:  # fmt: skip
    left, right, whole = scratch[_LEFT], scratch[_RIGHT], scratch[_WHOLE]
    base = merit_of(whole, scoring, means)
    best, position, best_weight, before = NO_GAIN, -1, 0.0, NO_GAIN
    if base == NO_GAIN:
        return best, position, best_weight, before
    for index in range(stop):
        add_slot(left, slots, run[index] & SLOT, scoring.criterion)
        if index < first or not _is_cut(run, index):
            continue
        gain = two_way_gain(left, right, whole, base, scoring, means)
        if gain > bar and (
            trend == 0 or run[index + 1] >= FIRST_MISSING or _keeps_trend(left, right, trend, span, scoring, means)
        ):
            bar = gain
            best, position, best_weight, before = gain, index, left[WEIGHT], best
            if best >= enough:
                break
    return best, position, best_weight, before


@helper
def _entries_needed(run: Array, index: int, step: int, rows: float, weight: float, slots: Slots) -> int:
    """How many entries from one end of a run make up these rows and this weight; at least one."""
    needed = 0
    while needed < len(run) and (needed == 0 or rows > 0 or weight > SLACK):
        slot = run[index + step * needed] & SLOT
        rows -= slots.fraction[slot]
        weight -= slots.weight[slot]
        needed += 1
    return needed


@inline
def _min_weight(whole: Array, scoring: Scoring) -> float:
    """Release 8 asks more of a numeric cut in a larger node: a tenth of the weight per class, up to 25."""
    if scoring.min_cases == 0:
        return scoring.min_weight
    wanted = 0.1 * whole[WEIGHT] / (len(whole) - SUMS)
    return max(scoring.min_cases if wanted <= scoring.min_cases else min(25.0, float(wanted)), scoring.min_weight)


@kernel
def scan_cuts(
    layer: Layer, members: Array, lists: Array, slots: Slots, columns: Array, wanted: Array, scoring: Scoring,
    scratch: Array, candidates: Array,
) -> None:  # fmt: skip
    """Fill in `candidates[member, column]` for the `wanted` columns."""
    left, whole, gaps = scratch[_LEFT], scratch[_WHOLE], scratch[_GAPS]
    for member in range(len(members)):
        node = members[member]
        span, tally, means = layer.spans[node], layer.tallies[node], layer.means[node]
        tolerance, rival = span["tolerance"], NO_GAIN
        for column in wanted:
            entries, trend = lists[column, span["start"] : span["stop"]], wide(columns[column]["trend"])
            known = len(entries)
            clear(gaps)
            while known > 0 and entries[known - 1] >= FIRST_MISSING:
                known -= 1
                add_slot(gaps, slots, entries[known] & SLOT, scoring.criterion)
            learned = scoring.learn_gaps and known < len(entries)
            combine(whole, tally, 0.0 if learned else -1.0, gaps)
            whole[WEIGHT] = max(whole[WEIGHT], TRACE * tally[WEIGHT])
            min_weight = _min_weight(whole, scoring)
            best, position, weight, gap_branch, n_cuts = NO_GAIN, -1, 0.0, UNDECIDED, 0

            # Learned gaps are tried on the right, where they already lie, and then on the left.
            for attempt in range(0 if known == 0 else 2 if learned else 1):
                run = entries[: len(entries) if learned and attempt == 0 else known]
                rows_due, weight_due = scoring.min_rows - attempt * gaps[ROWS], min_weight - attempt * gaps[WEIGHT]
                first = _entries_needed(run, wide(0), wide(1), rows_due, weight_due, slots) - 1
                stop = len(run) - _entries_needed(run, len(run) - 1, wide(-1), scoring.min_rows, min_weight, slots)
                stop = min(stop, known)
                if first >= stop or (run[first] ^ run[stop]) >> 32 == 0:
                    continue
                if scoring.min_cases > 0:
                    count = 0
                    for index in range(first, stop):
                        count += _is_cut(run, index)
                    n_cuts = max(n_cuts, count)
                bar, enough, highest = max(max(rival, best) - 3 * tolerance, -tally[WEIGHT]), np.inf, NO_GAIN
                while True:
                    clear(left)
                    combine(left, left, float(attempt), gaps)
                    if scoring.by_mean and trend == 0:
                        found = _sweep_mean(run, first, stop, bar, enough, slots, scratch, scoring, means)
                    else:
                        found = _sweep_tally(run, first, stop, bar, enough, slots, scratch, scoring, means, trend, span)
                    highest = max(highest, found[0])
                    if enough < np.inf or found[1] < 0 or found[3] < highest - tolerance:
                        break
                    enough = highest - tolerance  # an earlier cut is tied: go back for the first such
                if found[1] >= 0 and (
                    highest > best + tolerance or (highest >= best - tolerance and found[1] < position)
                ):
                    position, weight, gap_branch = found[1], found[2], 1 - attempt if learned else UNDECIDED
                best = max(best, highest)

            if scoring.min_cases > 0 and position >= 0:
                best -= math.log2(n_cuts)  # the cost of saying which cut was taken
                best = best if best > tolerance else NO_GAIN
            candidate = candidates[member, column]
            candidate["gain"], candidate["position"], candidate["gap_branch"] = best, position, gap_branch
            if scoring.by_ratio and best > NO_GAIN:
                terms = x_log_x(weight, scoring.x_log_x) + x_log_x(whole[WEIGHT] - weight, scoring.x_log_x)
                candidate["split_info"] = split_info(terms, whole[WEIGHT], tally[WEIGHT], scoring)
            if not scoring.every_column:
                rival = max(rival, best)
