"""The sorted lists of a sparse table, which have entries only for the values that are not zero.

Each node has a single list for all its columns, and it ends with END_OF_LIST. As in a dense list, an entry is
`rank << 32 | slot`. The ranks run on from one column to the next, and every column has one for zero and one for a
missing value. A *run* is the part of a node's list that belongs to one column:

    slot       0     1     2     3     4     5
    value      2.0   0     -1.0  NaN   7.5   0
    rank       2     1     0     4     3     1
    run        (rank 0, slot 2)   (rank 3, slot 4) (rank 2, slot 0)   (rank 4, slot 3)
               negative, rising   positive, falling                   missing

The positive values are in falling order. So whatever a cut separates from the zeros is at the start of the negative
values or at the start of the positive ones, and a sweep can score the cut without visiting a zero.
"""

from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.drawing import random_integer
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.kernels.layout import FIRST_MISSING, OPEN, RANK_BITS, RANK_SHIFT, SLOT, Layer

END_OF_LIST = FIRST_MISSING  # no other entry is as large
NO_SLOT = -1
_PICKS_PER_BATCH = 64
_COLUMNS_RESET_PER_PICK = 8  # resetting so many in a row takes about as long as undoing one pick

RUN = np.dtype(
    [
        ("start", np.int64),  # its negative values
        ("positive_start", np.int64),
        ("missing_start", np.int64),
        ("stop", np.int64),
        ("member", np.int32),  # its node's position among the members
        ("column", np.int32),
        ("gain", np.float64),  # of its best cut, as the screening found it
    ],
    align=True,
)


class Ranks(NamedTuple):
    """What the ranks of a sparse table stand for."""

    columns: Array  # int32, by rank
    of_zero: Array  # int64, by column
    of_missing: Array  # int64, by column; it is the column's last rank


class SparseLists(NamedTuple):
    """The lists of a layer's nodes. Only a node that may be split has one."""

    entries: Array
    starts: Array  # by node
    stops: Array  # by node, the position of its END_OF_LIST


@inline
def rising_entry(entries: Array, run: Any, index: int) -> int:
    """The entry that would be at this index of the list, if the run's positive values were in rising order."""
    if run["positive_start"] <= index < run["missing_start"]:
        index = run["missing_start"] - 1 - (index - run["positive_start"])
    return wide(entries[index])


@kernel
def find_runs(layer: Layer, members: Array, lists: SparseLists, ranks: Ranks, runs: Array) -> int:
    """List the runs of the columns that vary in each member, by member and then by column. Returns their number."""
    entries = lists.entries
    n_runs = 0
    for member in range(len(members)):
        node = members[member]
        n_slots = layer.spans[node]["stop"] - layer.spans[node]["start"]
        index = lists.starts[node]
        while index < lists.stops[node]:
            start = index
            column = ranks.columns[at(entries[at(start)] >> RANK_SHIFT)]
            first_zero = ranks.of_zero[at(column)] << RANK_SHIFT
            first_missing = ranks.of_missing[at(column)] << RANK_SHIFT
            while entries[at(index)] < first_zero:
                index += 1
            positive_start = index
            while entries[at(index)] < first_missing:
                index += 1
            missing_start = index
            while entries[at(index)] <= first_missing | SLOT:
                index += 1

            has_no_zeros = index - start == n_slots
            if has_no_zeros and entries[start] >> RANK_SHIFT == entries[index - 1] >> RANK_SHIFT:
                continue
            run = runs[at(n_runs)]
            run["start"] = start
            run["positive_start"] = positive_start
            run["missing_start"] = missing_start
            run["stop"] = index
            run["member"] = member
            run["column"] = column
            n_runs += 1
    return n_runs


@helper
def _draw(node_seed: int, n_wanted: int, order: Array, picks: Array, is_waiting: Array) -> None:
    """Shuffle the columns until `n_wanted` waiting ones have come up, and take those off the wait."""
    n_drawn = 0
    n_picks = 0
    while n_drawn < n_wanted:
        # Most picks are of columns without a run. So they are made in batches, within which they wait for memory
        # together.
        batch_stop = min(n_picks + _PICKS_PER_BATCH, len(order))
        for index in range(n_picks, batch_stop):
            picks[at(index)] = index + wide(at(random_integer(node_seed, index)) % at(len(order) - index))
        for index in range(n_picks, batch_stop):
            picked = at(picks[at(index)])
            order[at(index)], order[picked] = order[picked], order[at(index)]
        for index in range(n_picks, batch_stop):
            column = at(order[at(index)])
            if is_waiting[column] and n_drawn < n_wanted:
                is_waiting[column] = False
                n_drawn += 1
        n_picks = batch_stop

    if n_picks * _COLUMNS_RESET_PER_PICK < len(order):
        for index in range(n_picks):
            order[index] = index
            order[at(picks[index])] = picks[index]
    else:
        for index in range(len(order)):
            order[index] = index


@kernel
def draw_runs(
    layer: Layer,
    members: Array,
    runs: Array,
    n_wanted: int,
    seed: int,
    order: Array,  # scratch, which holds 0, 1, 2, … for all columns, before and after
    picks: Array,  # scratch, as long as `order`
    is_waiting: Array,  # scratch, which is False for all columns, before and after
) -> int:
    """Keep the runs of the columns that `draw_columns` would draw, at the front. Returns their number."""
    n_kept = 0
    stop = 0
    while stop < len(runs):
        start = stop
        member = runs[start]["member"]
        while stop < len(runs) and runs[stop]["member"] == member:
            stop += 1

        if stop - start > n_wanted:
            for index in range(start, stop):
                is_waiting[at(runs[at(index)]["column"])] = True
            node_seed = random_integer(random_integer(seed, wide(1)), layer.spans[members[member]]["start"])
            _draw(node_seed, n_wanted, order, picks, is_waiting)

        for index in range(start, stop):
            column = runs[index]["column"]
            if not is_waiting[column]:
                runs[n_kept] = runs[index]
                n_kept += 1
            is_waiting[column] = False
    return n_kept


@kernel
def write_dense_lists(
    layer: Layer,
    members: Array,
    entries: Array,
    ranks: Ranks,
    runs: Array,  # at most one for each member
    lists: Array,  # output: every row gets the dense list of each run, in its node's span
    rank_by_slot: Array,  # output
) -> None:
    """Write runs out with an entry for each zero, so that the kernels for dense lists can take them."""
    for run in runs:
        span = layer.spans[members[run["member"]]]
        zero_rank = ranks.of_zero[run["column"]]
        n_zeros = (span["stop"] - span["start"]) - (run["stop"] - run["start"])
        dense_list = lists[0]
        for slot in range(span["start"], span["stop"]):
            rank_by_slot[at(slot)] = zero_rank
        for index in range(run["start"], run["stop"]):
            entry = rising_entry(entries, run, index)
            rank_by_slot[entry & SLOT] = entry >> RANK_SHIFT
            position = span["start"] + index - run["start"]
            if index >= run["positive_start"]:
                position += n_zeros
            dense_list[position] = entry if index < run["missing_start"] else FIRST_MISSING | (entry & SLOT)

        position = span["start"] + run["positive_start"] - run["start"]
        for slot in range(span["start"], span["stop"]):
            if rank_by_slot[at(slot)] == zero_rank:
                dense_list[at(position)] = (zero_rank << RANK_SHIFT) | slot
                position += 1
        for copy in range(1, len(lists)):
            for position in range(span["start"], span["stop"]):
                lists[copy, position] = dense_list[position]


@kernel
def keep_entries(entries: Array, new_slots: Array, kept: Array) -> int:
    """Copy the entries whose slots have a new number, and end the list. Returns how many they are.

    Every entry is written, and the next overwrites one that is not kept. So there is no branch to mispredict.
    """
    n_kept = 0
    for index in range(len(entries)):
        entry = entries[index]
        new_slot = wide(new_slots[entry & SLOT])
        kept[at(n_kept)] = (entry & RANK_BITS) | new_slot
        n_kept += new_slot != NO_SLOT
    kept[n_kept] = END_OF_LIST
    return n_kept


@kernel
def partition_sparse_lists(
    layer: Layer,
    parents: Array,
    lists: SparseLists,
    moves: Array,  # as `partition_slots` left it
    children: Layer,
    new_slots: Array,  # scratch, by slot
    child_lists: SparseLists,  # output
) -> None:
    """Give a list to each child that may split again."""
    next_free = 0
    for parent in parents:
        node = layer.nodes[parent]
        span = layer.spans[parent]
        entries = lists.entries[lists.starts[parent] : lists.stops[parent]]
        for child in range(node["first_child"], node["first_child"] + node["n_children"]):
            if children.spans[child]["status"] != OPEN:
                continue
            child_start = children.spans[child]["start"]
            child_stop = children.spans[child]["stop"]
            for slot in range(span["start"], span["stop"]):
                move = wide(moves[at(slot)])
                new_slot = child_stop + move if move < 0 else move  # a shared slot counts from the end
                new_slots[at(slot)] = new_slot if child_start <= new_slot < child_stop else NO_SLOT
            child_lists.starts[child] = next_free
            next_free += keep_entries(entries, new_slots, child_lists.entries[next_free:])
            child_lists.stops[child] = next_free
            next_free += 1
