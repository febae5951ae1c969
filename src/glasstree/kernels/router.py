"""Where a row goes. Growing, pruning and prediction all ask here.

A node tries its test, then its surrogates in order, then its fallback. Say that it tests age ≤ 30, with the surrogate
income ≤ 900, whose low side stands for branch 0:

    age        income     branch             answered by
    45         500        1                  BY_TEST
    missing    500        0                  the surrogate
    missing    missing    the fallback       UNANSWERED

The fallback is a branch, or SHARED, which sends a share of the row down every branch.
"""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import at, helper, inline, prediction_kernel, wide
from glasstree.kernels.layout import Matrix, Routes, StoredCells
from glasstree.tree.layout import BY_VALUE, INTERVALS, LEAF, LINEAR, NO_ANSWER, SHARED, THRESHOLD

# A share of a row reaches a node.
VISIT = np.dtype([("row", np.int32), ("node", np.int32), ("share", np.float64)], align=True)

# What answered for a row, if it was not a surrogate, which is given by its index.
BY_TEST = -1
UNANSWERED = -2

GROUP = 12  # rows
_HOPS_BETWEEN_CHECKS = 6

# The rows of `descend`'s scratch space.
N_SCRATCH_ROWS = 4
_UNSETTLED, _MOVING, _OFFSETS, _NODES = range(N_SCRATCH_ROWS)


@helper
def _branch_of_level(levels: Array, start: int, stop: int, level: int, other: int) -> int:
    """Look a category up in the sorted table `levels[start:stop]`. One that is not there goes to `other`."""
    # In a table that lacks no category, each is at its own number.
    guess = start + level
    if guess < stop and levels[guess]["level"] == level:
        return int(levels[guess]["branch"])
    while start < stop:
        middle = (start + stop) >> 1
        if levels[middle]["level"] == level:
            return int(levels[middle]["branch"])
        if levels[middle]["level"] < level:
            start = middle + 1
        else:
            stop = middle
    return other


@helper
def _interval_of(cuts: Array, start: int, stop: int, value: float) -> int:
    """How many of the rising `cuts[start:stop]` lie below the value."""
    first = start
    while start < stop:
        middle = (start + stop) >> 1
        if cuts[middle] < value:
            start = middle + 1
        else:
            stop = middle
    return start - first


@helper
def _sparse_cell(values: Array, stored: StoredCells, row: int, column: int) -> float:
    """Find a cell of a sparse table by a binary search in its row."""
    start = wide(stored.row_starts[row])
    stop = wide(stored.row_starts[row + 1])
    while start < stop:
        middle = (start + stop) >> 1
        if stored.columns[at(middle)] == column:
            return float(values[middle])
        if stored.columns[at(middle)] < column:
            start = middle + 1
        else:
            stop = middle
    return float(stored.fill_values[column])


@inline
def _answer(
    test: Any, levels: Array, cuts: Array, terms: Array | None, X: Matrix, stored: StoredCells | None, row: int
) -> int:
    """The branch that one test names, or NO_ANSWER. The test is a node or a surrogate."""
    row_offset = row * X.row_step
    if terms is not None:  # noqa: SIM102 - Numba leaves out only a branch that asks this alone
        if test["kind"] == LINEAR:
            total = 0.0
            for term in terms[test["table_start"] : test["table_stop"]]:
                if stored is None:
                    term_value = X.values[at(row_offset + term["column"] * X.column_step)]
                else:
                    term_value = _sparse_cell(X.values, stored, wide(row), wide(term["column"]))
                if term["level"] != BY_VALUE:
                    term_value = 1.0 if term_value == term["level"] else 0.0
                total += term["coefficient"] * term_value
            if total != total:  # NaN
                return NO_ANSWER
            return int(total > test["threshold"])

    if stored is None:
        value = X.values[at(row_offset + test["column"] * X.column_step)]
    else:
        value = _sparse_cell(X.values, stored, wide(row), wide(test["column"]))
    if value != value:  # NaN
        return NO_ANSWER
    if test["kind"] == THRESHOLD:
        return int(value > test["threshold"])
    if test["kind"] == INTERVALS:
        return _interval_of(cuts, wide(test["table_start"]), wide(test["table_stop"]), value)
    return _branch_of_level(levels, test["table_start"], test["table_stop"], int(value), test["other"])


@inline
def first_answer(node: Any, routes: Routes, X: Matrix, row: int) -> tuple[int, int]:
    """The branch that the node's test names, or else its first surrogate with an answer; and which of them that was."""
    branch = _answer(node, routes.levels, routes.cuts, routes.terms, X, X.stored, row)
    answered_by = BY_TEST
    index = node["surrogate_start"]
    while branch == NO_ANSWER and index < node["surrogate_stop"]:
        surrogate = routes.surrogates[index]
        branch = _answer(surrogate, routes.levels, routes.cuts, routes.terms, X, X.stored, row)
        answered_by = index
        if branch != NO_ANSWER and surrogate["kind"] == THRESHOLD:
            branch = surrogate["above"] if branch else surrogate["below"]
        index += 1
    if branch == NO_ANSWER:
        answered_by = UNANSWERED
    return branch, answered_by


@inline
def branch_of(node: Any, routes: Routes, X: Matrix, row: int) -> int:
    """The row's branch, or SHARED."""
    branch, _ = first_answer(node, routes, X, row)
    return int(node["fallback"]) if branch == NO_ANSWER else branch


@inline
def _hop(hops: Array, X: Matrix, row_offset: int, node: int) -> int:
    """The child that a row goes to at a threshold. At any other node, or without a value, it stays where it is."""
    hop = hops[at(node)]
    value = X.values[at(row_offset + wide(hop["column"]) * X.column_step)]
    child = wide(hop["below"]) + (1 if value > hop["threshold"] else 0)
    return child if value == value else node


@helper
def _hop_all(hops: Array, X: Matrix, first_row: int, indices: Array, ends: Array, scratch: Array) -> None:
    """Move rows down for as long as they can hop.

    The rows take turns, a hop each, so that the processor can work on many while each waits for its last result.
    """
    moving = scratch[_MOVING]
    offsets = scratch[_OFFSETS]
    nodes = scratch[_NODES]
    n_moving = 0
    for index in indices:
        # Every row is listed, and the next overwrites one that cannot hop. So there is no branch to mispredict.
        node = ends[at(index)]
        moving[at(n_moving)] = index
        offsets[at(n_moving)] = (first_row + index) * X.row_step
        nodes[at(n_moving)] = node
        n_moving += 1 if hops[at(node)]["below"] != node else 0

    while n_moving:
        # A group is few enough to stay in registers. The last one is filled up with copies of a row.
        for position in range(n_moving, n_moving + GROUP):
            offsets[at(position)] = offsets[0]
            nodes[at(position)] = nodes[0]
        for group in range(0, n_moving, GROUP):
            for _ in range(_HOPS_BETWEEN_CHECKS):
                for member in range(GROUP):
                    turn = at(group + member)
                    nodes[turn] = _hop(hops, X, offsets[turn], nodes[turn])

        n_still_moving = 0
        for position in range(n_moving):
            index = moving[position]
            node = nodes[position]
            can_go_on = (node != ends[at(index)]) & (hops[at(node)]["below"] != node)
            ends[at(index)] = node
            moving[at(n_still_moving)] = index
            offsets[at(n_still_moving)] = offsets[position]
            nodes[at(n_still_moving)] = node
            n_still_moving += 1 if can_go_on else 0
        n_moving = n_still_moving


@prediction_kernel
def descend(
    routes: Routes,
    hops: Array,  # the HOP of each node
    X: Matrix,
    first_row: int,
    ends: Array,  # output: the last node of each row from `first_row` on
    scratch: Array,  # each row is as long as a batch and a group
) -> None:
    """Follow each row to its leaf, or to the node where it has to be shared.

    A batch of rows hops as far as it can. Those that are not done then take one step by the full rules, and hop on.
    """
    unsettled = scratch[_UNSETTLED]
    batch_size = len(unsettled) - GROUP
    for start in range(0, len(ends), batch_size):
        n_unsettled = min(batch_size, len(ends) - start)
        for turn in range(n_unsettled):
            index = start + turn
            unsettled[turn] = index
            ends[index] = 0
        while n_unsettled:
            _hop_all(hops, X, first_row, unsettled[:n_unsettled], ends, scratch)
            n_going_on = 0
            for turn in range(n_unsettled):
                index = unsettled[turn]
                end = at(ends[at(index)])
                if hops[end]["threshold"] != hops[end]["threshold"]:  # NaN, for a leaf
                    continue
                node = routes.nodes[end]
                branch = branch_of(node, routes, X, first_row + index)
                if branch != SHARED:
                    ends[at(index)] = node["first_child"] + branch
                    unsettled[n_going_on] = index
                    n_going_on += 1
            n_unsettled = n_going_on


@prediction_kernel
def find_answerers(routes: Routes, X: Matrix, visits: Array, answerers: Array) -> None:
    """For each visit to an inner node, note what answered: BY_TEST, the index of a surrogate, or UNANSWERED."""
    for index in range(len(visits)):
        node = routes.nodes[visits[index]["node"]]
        if node["kind"] != LEAF:
            _, answered_by = first_answer(node, routes, X, wide(visits[index]["row"]))
            answerers[index] = answered_by


@prediction_kernel
def walk(routes: Routes, X: Matrix, rows: Array, visits: Array) -> tuple[int, int]:
    """List every node that each row reaches, until `visits` is full. Returns the rows finished and their visits.

    If a root shares a row 3 to 1 between two leaves, its visits as (node, share) are (0, 1), (1, 0.75) and (2, 0.25).
    """
    n_visits = 0
    for index in range(len(rows)):
        row = rows[index]
        first_visit = n_visits
        if n_visits == len(visits):
            return index, first_visit
        visits[n_visits]["row"] = row
        visits[n_visits]["node"] = 0
        visits[n_visits]["share"] = 1.0
        n_visits += 1

        current = first_visit  # the row's visits are also its queue of nodes to go on from
        while current < n_visits:
            node = routes.nodes[visits[current]["node"]]
            share = visits[current]["share"]
            current += 1
            if node["kind"] == LEAF:
                continue
            branch = branch_of(node, routes, X, row)
            is_shared = branch == SHARED
            first_branch = 0 if is_shared else branch
            stop_branch = node["n_children"] if is_shared else branch + 1
            for child in range(node["first_child"] + first_branch, node["first_child"] + stop_branch):
                child_share = share * routes.nodes[child]["share"] if is_shared else share
                if child_share > 0:
                    if n_visits == len(visits):
                        return index, first_visit
                    visits[n_visits]["row"] = row
                    visits[n_visits]["node"] = child
                    visits[n_visits]["share"] = child_share
                    n_visits += 1
    return len(rows), n_visits
