"""The best threshold of each numeric column in each node.

A column's cut is the lowest one within the tolerance of its highest gain. That depends on nothing but the column, so
a scan may skip whatever falls short of a column already seen, and threads may share the columns in any way.

Where missing values are learned, a column is swept twice. For the values 1, 2, 3 and a missing one, ?, the cuts are:

    missing on the right     1 | 2 3 ?      1 2 | 3 ?      1 2 3 | ?
    missing on the left      ? 1 | 2 3      ? 1 2 | 3

Otherwise only the rows with a known value are split.
"""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import ROUNDING, add_slot, proxy_impurity_of, split_info, two_way_gain
from glasstree.kernels.dispatch import x_log_x
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.kernels.layout import (
    FIRST_MISSING,
    FIRST_REGRESSION_CODE,
    NO_GAIN,
    PASSED_OVER,
    RANK_SHIFT,
    ROWS,
    SLACK,
    SLOT,
    SUMS,
    TWOING,
    UNDECIDED,
    WEIGHT,
    Layer,
    Matrix,
    Scoring,
    Slots,
)
from glasstree.kernels.sweeps import (
    LEFT,
    MISSING,
    NO_CUT,
    RIGHT,
    WHOLE,
    any_cut_beats,
    can_cut_after,
    sweep_counts,
    sweep_mean,
    sweep_stats,
)

# C4.5 release 8 asks each branch of a numeric cut for a tenth of the node's weight per class, up to 25.
_RELEASE8_SHARE = 0.1
_RELEASE8_CAP = 25.0

_SMALL_NODE = 48  # slots
_FROM_START = 1
_FROM_END = -1
_TIE_MARGIN = 3  # tolerances below the best gain so far, within which a cut may yet turn out to be tied


@inline
def _entries_needed(entries: Array, step: int, rows: float, weight: float, slots: Slots) -> int:
    """How many entries it takes, from one end of a list, to make up these rows and this weight. It is at least one."""
    if slots.unit:
        n_needed = math.ceil(max(rows, weight - SLACK, 1.0))
        return min(n_needed, len(entries))
    end = 0 if step == _FROM_START else len(entries) - 1
    n_taken = 0
    while n_taken < len(entries) and (n_taken == 0 or rows > 0 or weight > SLACK):
        slot = entries[at(end + step * n_taken)] & SLOT
        rows -= slots.fraction[slot]
        weight -= slots.weight[slot]
        n_taken += 1
    return n_taken


@inline
def min_branch_weight(whole: Array, scoring: Scoring) -> float:
    """The least weight that a cut must leave on each side. Release 8 asks for more in a larger node."""
    if not scoring.release8:
        return scoring.min_weight
    n_classes = len(whole) - SUMS
    by_size = _RELEASE8_SHARE * whole[WEIGHT] / n_classes
    min_cases = scoring.min_cases if by_size <= scoring.min_cases else min(_RELEASE8_CAP, float(by_size))
    return max(min_cases, scoring.min_weight)


@helper
def _sum_missing(entries: Array, node_stats: Array, slots: Slots, scoring: Scoring, scratch: Array) -> int:
    """Set the statistics of the missing values and of the rows to be split. Returns the number of known entries."""
    missing = scratch[MISSING]
    whole = scratch[WHOLE]
    for index in range(len(missing)):
        missing[index] = 0.0
    n_known = len(entries)
    while n_known > 0 and entries[at(n_known - 1)] >= FIRST_MISSING:
        n_known -= 1
        add_slot(missing, slots, entries[at(n_known)] & SLOT, scoring.criterion)
    for index in range(len(missing)):
        left_out = 0.0 if scoring.learn_missing else missing[index]
        whole[index] = node_stats[index] - left_out
    whole[WEIGHT] = max(whole[WEIGHT], ROUNDING * node_stats[WEIGHT])
    return n_known


@inline
def _value_of(entry: int, column: int, slots: Slots, X: Matrix) -> float:
    row = slots.row[entry & SLOT]
    return float(X.values[column * X.column_step + row * X.row_step])


@helper
def _intervals_in_range(entries: Array, n_known: int, position: int, column: int, slots: Slots, X: Matrix) -> float:
    """How many intervals as wide as the one at the cut fit in the column's range. A wide one takes few bits to name.

    Among values from 0 to 100, a cut between 40 and 65 is one of only 4.
    """
    highest = _value_of(entries[n_known - 1], column, slots, X)
    lowest = _value_of(entries[0], column, slots, X)
    below_cut = _value_of(entries[position], column, slots, X)
    above_cut = _value_of(entries[position + 1], column, slots, X)
    interval = above_cut - below_cut
    if 0 < interval < np.inf:
        return (highest - lowest) / interval
    return np.inf


@kernel
def scan_cuts(
    layer: Layer,
    members: Array,
    lists: Array,
    slots: Slots,
    columns: Array,
    wanted: Array,
    scoring: Scoring,
    scratch: Array,
    by_mean: bool | None,
    by_counts: tuple[Array, Array] | None,  # the `steps` and `counts` of `sweep_counts`
    by_stats: bool | None,
    X: Matrix | None,  # only if a cut's penalty depends on the spacing of the values, as in C5.0
    candidates: Array,
) -> None:
    """Fill in `candidates[member, column]` for the `wanted` columns.

    Two of the three `by_` arguments are None. Numba leaves their sweeps out, which keeps the first compile short.
    """
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    left = scratch[LEFT]
    whole = scratch[WHOLE]
    missing = scratch[MISSING]
    for member in range(len(members)):
        node = members[member]
        span = layer.spans[node]
        node_stats = layer.node_stats[node]
        node_weight = node_stats[WEIGHT]
        means = layer.means[node]
        tolerance = span["tolerance"]
        # No split can beat one that removes the whole loss, except by twoing, whose score is not a fall in loss.
        perfect_gain = np.inf if scoring.criterion == TWOING else layer.nodes[node]["loss"] - tolerance / 100
        rival_gain = NO_GAIN  # the best of the columns so far
        rival_ratio = NO_GAIN  # the same, in the unit of `any_cut_beats`
        is_scratch_stale = True  # columns without missing values can share `whole` and `missing`

        for column in wanted:
            if candidates[member, column]["position"] == PASSED_OVER:
                continue
            entries = lists[column, span["start"] : span["stop"]]
            n_entries = len(entries)
            last_entry = entries[at(n_entries - 1)]
            if entries[0] >> RANK_SHIFT == last_entry >> RANK_SHIFT:
                continue
            if by_mean is not None:
                is_quick_to_check = n_entries <= _SMALL_NODE and last_entry < FIRST_MISSING and rival_gain > 0
                if is_quick_to_check and not any_cut_beats(entries, slots, node_weight, rival_ratio):
                    continue
            n_known = n_entries
            if is_scratch_stale or last_entry >= FIRST_MISSING:
                n_known = _sum_missing(entries, node_stats, slots, scoring, scratch)
                is_scratch_stale = n_known < n_entries
            learns_missing = scoring.learn_missing and n_known < n_entries
            min_weight = min_branch_weight(whole, scoring)

            best_gain = NO_GAIN
            best_position = NO_CUT
            best_weight = 0.0
            missing_branch = UNDECIDED
            n_cuts = 0
            # `missing_left` is 0 with the missing values on the right, where they already lie, and then 1.
            for missing_left in range(2 if learns_missing else 1):
                sweeps_missing = learns_missing and missing_left == 0
                swept = entries[: n_entries if sweeps_missing else n_known]

                # Find the cuts that leave enough on both sides.
                first = 0
                stop = len(swept) - 1
                if scoring.min_rows > 0 or min_weight > 0:
                    rows_due = scoring.min_rows - missing_left * missing[ROWS]
                    weight_due = min_weight - missing_left * missing[WEIGHT]
                    n_left = _entries_needed(swept, wide(_FROM_START), rows_due, weight_due, slots)
                    n_right = _entries_needed(swept, wide(_FROM_END), scoring.min_rows, min_weight, slots)
                    first = n_left - 1
                    stop = len(swept) - n_right
                stop = min(stop, n_known)
                if first >= stop or swept[at(first)] >> RANK_SHIFT == swept[at(stop)] >> RANK_SHIFT:
                    continue

                # Find the gain below which a cut cannot matter. The sweeps need it to be finite.
                margin = _TIE_MARGIN * tolerance
                to_beat = max(max(rival_gain, best_gain) - margin, -node_weight)
                if scoring.release8:
                    n_possible = 0
                    for index in range(first, stop):
                        n_possible += can_cut_after(swept, index)
                    n_cuts = max(n_cuts, n_possible)
                    least_penalty = math.log2(n_cuts) if X is None else 0.0
                    to_beat = max(to_beat, least_penalty - margin)

                # Ties go to the lowest cut. A sweep finds the highest gain, and also the best gain before that cut. Say
                # that three cuts gain 1, 5 and 5 + 1e-15. The sweep finds the third, with 5 before it, which is a tie.
                # So a second sweep stops at the first cut that reaches 5 less the tolerance, which is the second.
                stop_at_gain = np.inf
                highest_gain = NO_GAIN
                while True:
                    for index in range(len(left)):
                        left[index] = missing_left * missing[index]
                    if by_mean is not None:
                        sweep = sweep_mean(
                            swept,
                            first,
                            stop,
                            to_beat,
                            stop_at_gain,
                            slots,
                            left,
                            whole,
                            span,
                            means[0],
                            is_classification,
                        )
                    if by_counts is not None:
                        steps, counts = by_counts
                        start_gain = 0.0
                        if missing_left:
                            whole_proxy = proxy_impurity_of(whole, scoring, means)
                            start_gain = two_way_gain(left, scratch[RIGHT], whole, whole_proxy, scoring, means)
                        sweep = sweep_counts(
                            swept,
                            first,
                            stop,
                            to_beat,
                            stop_at_gain,
                            slots.label[0],
                            scratch,
                            start_gain,
                            steps,
                            counts,
                        )
                    if by_stats is not None:
                        direction = wide(columns[column]["monotonic_cst"])
                        sweep = sweep_stats(
                            swept, first, stop, to_beat, stop_at_gain, slots, scratch, scoring, means, direction, span
                        )
                    gain, position, left_weight, earlier_gain = sweep
                    highest_gain = max(highest_gain, gain)
                    was_second_sweep = stop_at_gain < np.inf
                    if was_second_sweep or position == NO_CUT or earlier_gain < highest_gain - tolerance:
                        break
                    stop_at_gain = highest_gain - tolerance

                is_better = highest_gain > best_gain + tolerance
                wins_tie = highest_gain >= best_gain - tolerance and position < best_position
                if position != NO_CUT and (is_better or wins_tie):
                    best_position = position
                    best_weight = left_weight
                    if learns_missing:
                        missing_branch = 1 - missing_left  # branch 0 is the left one
                best_gain = max(best_gain, highest_gain)

            if best_position == NO_CUT:
                continue
            if scoring.release8:
                # The penalty is the bits that it takes to say which cut was taken (Quinlan, 1996).
                n_choices = float(n_cuts)
                if X is not None:
                    n_choices = min(n_choices, _intervals_in_range(entries, n_known, best_position, column, slots, X))
                best_gain -= math.log2(n_choices)
                best_gain = best_gain if best_gain > tolerance else NO_GAIN

            candidate = candidates[member, column]
            candidate["gain"] = best_gain
            candidate["position"] = best_position
            candidate["missing_branch"] = missing_branch
            if scoring.by_ratio and best_gain > NO_GAIN:
                right_weight = whole[WEIGHT] - best_weight
                size_terms = x_log_x(best_weight, scoring.x_log_x) + x_log_x(right_weight, scoring.x_log_x)
                candidate["split_info"] = split_info(size_terms, whole[WEIGHT], node_weight, scoring)
            # The gain of an ordering of many categories is discounted later, so it sets no mark for others.
            if not scoring.every_column and not columns[column]["high_cardinality"]:
                rival_gain = max(rival_gain, best_gain)
                # A later column loses a tie, so it must do better by more than rounding.
                rival_ratio = (rival_gain + tolerance / 100) / (2 * node_weight if is_classification else node_weight)
                if rival_gain >= perfect_gain:
                    break
