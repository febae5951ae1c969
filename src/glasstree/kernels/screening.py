"""Ruling out the columns of a sparse table that cannot give a node its test, so that few need a full scan.

The gain of a split does not depend on which branch is called the left one. So the sweeps of dense lists serve here too.
They start from either end of a column, and stop at its zeros. `sparse_lists.py` describes the runs that they go along.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import add_slot, clear
from glasstree.kernels.cuts import min_branch_weight
from glasstree.kernels.jit import at, inline, kernel, wide
from glasstree.kernels.layout import (
    FIRST_REGRESSION_CODE,
    NO_GAIN,
    ROWS,
    SLACK,
    SLOT,
    TWOING,
    WEIGHT,
    Layer,
    Scoring,
    Slots,
)
from glasstree.kernels.sweeps import LEFT, MISSING, WHOLE, sweep_mean, sweep_stats

_UNKNOWN_GAIN = np.inf  # only a full scan can tell, so the column is kept
_TIE_MARGIN = 3  # tolerances below the best gain, within which a column may turn out to be tied
_ROUNDING_MARGIN = 0.01  # tolerances by which equal gains may differ


@inline
def _allowed_cuts(
    entries: Array, n_cuts: int, slots: Slots, left: Array, whole: Array, min_rows: float, min_weight: float
) -> tuple[int, int]:
    """Of the cuts after the first `n_cuts` entries, the first and the stop of those that leave enough on both sides."""
    rows = left[ROWS]
    weight = left[WEIGHT]
    first = 0
    for index in range(n_cuts):
        slot = entries[at(index)] & SLOT
        rows += slots.fraction[slot]
        weight += slots.weight[slot]
        if whole[ROWS] - rows < min_rows or whole[WEIGHT] - weight < min_weight:
            return first, index
        if rows < min_rows or weight < min_weight:
            first = index + 1
    return first, n_cuts


@kernel
def screen_runs(
    layer: Layer,
    members: Array,
    entries: Array,
    slots: Slots,
    constraints: Array,  # by column, its monotonic constraint
    scoring: Scoring,
    scratch: Array,
    by_mean: bool | None,  # one of these two is None, so that its sweep is not compiled
    by_stats: bool | None,
    runs: Array,
) -> int:
    """Move the runs that may matter to the front, and return their number.

    The first of the tied columns wins, so a column matters only if it beats all before it and is about tied with the
    best. Where `scoring` asks for every column, any that has an allowed cut matters.
    """
    left = scratch[LEFT]
    whole = scratch[WHOLE]
    missing = scratch[MISSING]
    is_classification = scoring.criterion < FIRST_REGRESSION_CODE
    has_limits = scoring.min_rows > 0 or scoring.min_weight > 0 or scoring.min_cases > 0
    n_kept = 0
    next_run = 0
    while next_run < len(runs):
        member = runs[next_run]["member"]
        node = members[member]
        span = layer.spans[node]
        means = layer.means[node]
        n_slots = span["stop"] - span["start"]
        for index in range(len(whole)):
            whole[index] = layer.node_stats[node, index]
        min_weight = max(min_branch_weight(whole, scoring), scoring.min_cases) - SLACK
        rounding = _ROUNDING_MARGIN * span["tolerance"]
        perfect_gain = np.inf if scoring.criterion == TWOING else layer.nodes[node]["loss"] - rounding
        best_gain = -whole[WEIGHT]  # the sweeps need it to be finite
        first_kept = n_kept

        while next_run < len(runs) and runs[at(next_run)]["member"] == member:
            run = runs[at(next_run)]
            next_run += 1
            if best_gain >= perfect_gain:
                continue
            n_missing = run["stop"] - run["missing_start"]
            gain = NO_GAIN
            n_sweeps = 2  # along the negative values, and along the positive ones
            if constraints[at(run["column"])] or (n_missing and not scoring.learn_missing):
                gain = _UNKNOWN_GAIN
                n_sweeps = 0
            elif n_missing:
                n_sweeps = 5  # then along the missing values alone, and twice more with those on the left
                clear(missing)
                for index in range(run["missing_start"], run["stop"]):
                    add_slot(missing, slots, entries[index] & SLOT, scoring.criterion)

            for sweep in range(n_sweeps):
                if sweep == 0 or sweep == 3:
                    start, stop = run["start"], run["positive_start"]
                elif sweep == 2:
                    start, stop = run["missing_start"], run["stop"]
                else:
                    start, stop = run["positive_start"], run["missing_start"]
                if start == stop:
                    continue
                missing_left = sweep > 2
                for index in range(len(left)):
                    left[index] = missing[index] if missing_left else 0.0
                swept = entries[start:]
                first = wide(0)
                n_cuts = min(stop - start, n_slots - 1 - missing_left * n_missing)
                if has_limits:
                    first, n_cuts = _allowed_cuts(swept, n_cuts, slots, left, whole, scoring.min_rows, min_weight)
                if first >= n_cuts:
                    continue
                if scoring.every_column:
                    gain = _UNKNOWN_GAIN
                    break

                to_beat = best_gain + rounding
                if by_mean is not None:
                    found = sweep_mean(
                        swept, first, n_cuts, to_beat, np.inf, slots, left, whole, span, means[0], is_classification
                    )
                if by_stats is not None:
                    found = sweep_stats(
                        swept, first, n_cuts, to_beat, np.inf, slots, scratch, scoring, means, wide(0), span
                    )
                if found[0] > NO_GAIN:
                    gain = found[0]
                    best_gain = gain
            if gain > NO_GAIN:
                run["gain"] = gain
                runs[n_kept] = run
                n_kept += 1

        # Drop those that a later column has beaten.
        stop_kept = n_kept
        n_kept = first_kept
        for index in range(first_kept, stop_kept):
            if runs[index]["gain"] >= best_gain - _TIE_MARGIN * span["tolerance"]:
                runs[n_kept] = runs[index]
                n_kept += 1
    return n_kept
