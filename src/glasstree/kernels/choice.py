"""Choosing among the columns' candidates, and turning the winner into a test."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import fixed_kernel, helper
from glasstree.kernels.layout import (
    ALL_KNOWN,
    FIRST_MISSING,
    LOW_GAIN,
    MULTIWAY,
    NO_GAIN,
    NO_TEST,
    ONE_VS_REST,
    PURE_ENOUGH,
    RANK_SHIFT,
    SLOT,
    SPLIT,
    WEIGHT,
    Layer,
    Limits,
    Matrix,
    Scoring,
)
from glasstree.tree.layout import LEVELS, NO_ANSWER, THRESHOLD, TIE

# A multiway split has a branch for every category. Past this many without rows they share one, or two columns of 5,000
# categories would make 25 million empty leaves.
MAX_EMPTY_BRANCHES = 100

_CHOICE_SHARE = 0.9  # of the bits that name a column, which C5.0 asks a split to gain on a large table
_RELEASE8_ALLOWANCE = 0.001  # bits per case by which C4.5 release 8 lets a gain fall short of the average
_RATIO_TIE = 10 * TIE  # gain ratios this close, relative to the best, are tied


@helper
def _least_gain(
    candidates: Array, columns: Array, weight: float, tolerance: float, scoring: Scoring, limits: Limits
) -> float:
    """C4.5's guard against a tiny split information: a column must gain about the average.

    On a large table C5.0 asks instead for the bits that it takes to name one of the rival columns. No column may reach
    that, so it also stops the growth where only noise is left.
    """
    total_gain = 0.0
    n_columns = 0
    for column in range(len(candidates)):
        if candidates[column]["gain"] > NO_GAIN and columns[column]["averaged"]:
            total_gain += candidates[column]["gain"]
            n_columns += 1
    if n_columns == 0:
        return np.inf
    average_gain = total_gain / n_columns
    if limits.c50_floor:
        naming_bits = _CHOICE_SHARE * math.log2(n_columns)
        blend = (1 - limits.largeness) * average_gain + limits.largeness * naming_bits
        return max(blend - tolerance, tolerance)
    if scoring.release8:
        return max(average_gain - _RELEASE8_ALLOWANCE * weight, tolerance)
    return average_gain - tolerance


@fixed_kernel
def choose(
    layer: Layer,
    members: Array,
    candidates: Array,
    columns: Array,
    scoring: Scoring,
    limits: Limits,
    all_scores: Array,  # output: a row of scores for each member, or just one row if they are not wanted afterwards
) -> int:
    """Set each member's status, and the column and gain of those that split.

    Returns an upper bound on the number of entries that their category tables need.
    """
    table_capacity = 0
    for member in range(len(members)):
        node_index = members[member]
        node = layer.nodes[node_index]
        span = layer.spans[node_index]
        weight = layer.node_stats[node_index, WEIGHT]
        tolerance = span["tolerance"]
        node_candidates = candidates[member]
        scores = all_scores[member % len(all_scores)]

        least_gain = NO_GAIN
        if limits.above_average:
            least_gain = _least_gain(node_candidates, columns, weight, tolerance, scoring, limits)
        best_score = NO_GAIN
        for column in range(len(node_candidates)):
            gain = node_candidates[column]["gain"]
            if not (gain > NO_GAIN and gain >= least_gain):
                score = NO_GAIN
            elif not scoring.by_ratio:
                score = gain
            elif gain > tolerance:
                score = gain / max(node_candidates[column]["split_info"], TIE)
            else:
                score = 0.0
            scores[column] = score
            best_score = max(best_score, score)
        score_tolerance = max(tolerance, _RATIO_TIE * best_score) if scoring.by_ratio else tolerance
        span["tied_from"] = best_score - score_tolerance

        if node["loss"] + tolerance < limits.min_impurity * weight:
            span["status"] = PURE_ENOUGH
            continue
        if best_score == NO_GAIN:
            span["status"] = NO_TEST
            continue

        # The first of the tied columns wins.
        winner = 0
        while scores[winner] < span["tied_from"]:
            winner += 1
        winning_gain = max(node_candidates[winner]["gain"], 0.0)
        is_score_low = max(best_score, 0.0) + tolerance < limits.min_gain * weight
        is_gain_low = winning_gain + tolerance < limits.min_decrease
        if is_score_low or is_gain_low:
            span["status"] = LOW_GAIN
            continue
        span["status"] = SPLIT
        span["gain"] = winning_gain
        node["column"] = winner
        n_levels = columns[winner]["n_levels"]
        if n_levels:
            n_present = node_candidates[winner]["position"]
            table_capacity += min(n_levels, n_present + MAX_EMPTY_BRANCHES)
    return table_capacity


@fixed_kernel
def write_tests(
    layer: Layer,
    members: Array,
    candidates: Array,
    columns: Array,
    lists: Array,
    sides: Array,
    rows: Array,  # by slot
    X: Matrix,
    level_split: int,
    step: int,
    levels: Array,  # output: the category tables, one after another
) -> tuple[int, int, int]:
    """Write the test of each member that splits, and move those members to the front.

    Returns how many they are, how many children they have, and how many table entries. A threshold is, for now, the
    highest value below its cut. If a node holds the categories 0, 2 and 3 of five, its table might be:

        split                            table of category: branch          any other category
        subsets or groups                0: 0   2: 1   3: 0                 has no answer
        one against the rest             2: 0                               branch 1
        multiway                         0: 0   1: 1   2: 2   3: 3   4: 4   has no answer
        multiway, if too many are empty  0: 0   2: 1   3: 2                 branch 3
    """
    is_multiway = level_split == MULTIWAY
    n_split = 0
    n_children = 0
    table_size = 0
    for member in range(len(members)):
        node = layer.nodes[members[member]]
        span = layer.spans[members[member]]
        if span["status"] != SPLIT:
            continue
        members[n_split] = members[member]
        n_split += 1

        column = node["column"]
        column_offset = column * X.column_step
        n_levels = columns[column]["n_levels"]
        entries = lists[column, span["start"] : span["stop"]]
        position = candidates[member, column]["position"]
        missing_branch = candidates[member, column]["missing_branch"]
        node["kind"] = LEVELS if n_levels else THRESHOLD
        node["n_children"] = 2
        node["other"] = NO_ANSWER
        node["first_child"] = n_children
        node["fallback"] = missing_branch
        node["table_start"] = table_size
        span["step"] = step
        span["position"] = position

        if n_levels == 0:
            row_below = rows[entries[position] & SLOT]
            row_above = rows[entries[position + 1] & SLOT]
            value_below = X.values[column_offset + row_below * X.row_step]
            is_known_against_missing = entries[position + 1] >= FIRST_MISSING
            node["threshold"] = np.inf if is_known_against_missing else value_below
            span["next_value"] = X.values[column_offset + row_above * X.row_step]
        elif missing_branch == ALL_KNOWN:
            # The table stays empty, so that every category is an other one.
            node["other"] = 0
            node["fallback"] = 1
        else:
            n_present = position
            lists_every_level = is_multiway and n_levels - n_present <= MAX_EMPTY_BRANCHES
            # Visit the first entry of each category that is present.
            group = 0
            index = 0
            previous_rank = -1
            while group < n_present:
                entry = entries[index]
                index += 1
                rank = entry >> RANK_SHIFT
                if rank == previous_rank:
                    continue
                previous_rank = rank
                level = int(X.values[column_offset + rows[entry & SLOT] * X.row_step])
                if is_multiway:
                    branch = level if lists_every_level else group
                    if group == missing_branch:
                        node["fallback"] = branch
                else:
                    branch = sides[columns[column]["sides_row"], span["start"] + group]
                    node["n_children"] = max(node["n_children"], branch + 1)
                is_among_rest = level_split == ONE_VS_REST and branch != 0
                if not lists_every_level and not is_among_rest:
                    levels[table_size]["level"] = level
                    levels[table_size]["branch"] = branch
                    table_size += 1
                group += 1

            if lists_every_level:
                node["n_children"] = n_levels
                for level in range(n_levels):
                    levels[table_size]["level"] = level
                    levels[table_size]["branch"] = level
                    table_size += 1
            elif is_multiway:
                node["n_children"] = n_present + 1
                node["other"] = n_present
            elif level_split == ONE_VS_REST:
                node["other"] = 1
        node["table_stop"] = table_size
        n_children += node["n_children"]
    return n_split, n_children, table_size
