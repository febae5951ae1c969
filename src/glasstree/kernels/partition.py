"""Partitioning the slots and sorted lists of split nodes among their children.

`assign_branches` finds the branch of each slot, `partition_slots` gives it a new number, and `partition_lists`
rewrites every list with those numbers. A list keeps its order within each child, so nothing is ever sorted again:

    slot                 0    1    2    3
    branch               1    0    1    0
    new slot (`moves`)   2    0    3    1
    a column's list      slots 3, 0, 2, 1   become   1, 0 in the first child   and   2, 3 in the second

Without shared rows, the children take their parent's place in every array. With them the children need more space, and
move to new arrays, where each has its own rows first and then every shared row, in the same order. So `moves` counts a
shared slot from the end of any child: −1 is the last.
"""

from glasstree.arrays import Array
from glasstree.kernels.jit import at, fixed_kernel, helper, inline, wide
from glasstree.kernels.layout import FIRST_MISSING, OPEN, RANK_BITS, SLOT, UNDECIDED, Layer, Matrix, Routes, Slots
from glasstree.kernels.router import first_answer
from glasstree.tree.layout import NO_ANSWER, SHARED, THRESHOLD, TIE

_LAST_KNOWN = FIRST_MISSING - 1  # no entry with a known value is larger
_LOPSIDED_SHARE = 0.03


@fixed_kernel
def assign_branches(
    layer: Layer,
    members: Array,
    lists: Array,
    routes: Routes,
    X: Matrix,
    slots: Slots,
    share_missing: bool,  # whether rows without an answer are shared, instead of following the heaviest branch
    branches: Array,  # output: by slot, its branch or NO_ANSWER
    children: Layer,
) -> tuple[int, bool]:
    """Find each slot's branch and each child's share, and settle any fallback that is still undecided.

    A child's number of slots is left in its span's `stop`. Returns the total of those, and whether any row is shared.
    """
    n_slots_needed = 0
    any_shared = False
    for member in members:
        node = layer.nodes[member]
        span = layer.spans[member]
        first_child = node["first_child"]
        n_children = node["n_children"]
        child_nodes = children.nodes[first_child : first_child + n_children]
        child_spans = children.spans[first_child : first_child + n_children]
        for child in range(n_children):
            child_nodes[child]["share"] = 0.0
            child_spans[child]["stop"] = 0

        # In the tested column's list, rows with the same answer lie together, so the router is asked once for each
        # run. A run ends after `last_entry` or at `stop`, whichever comes first.
        entries = lists[node["column"], span["start"] : span["stop"]]
        has_surrogates = node["surrogate_stop"] > node["surrogate_start"]
        n_unanswered = 0
        index = 0
        while index < len(entries):
            start = index
            stop = len(entries)
            last_entry = entries[index] | SLOT
            if last_entry >= FIRST_MISSING and has_surrogates:  # they may answer differently for each row
                stop = index + 1
            if node["kind"] == THRESHOLD and last_entry < FIRST_MISSING:
                # The cut was chosen in this list, so the table need not be read.
                branch = 0 if index == 0 else 1
                last_entry = entries[span["position"]] | SLOT if index == 0 else _LAST_KNOWN
            else:
                first_row = wide(slots.row[entries[index] & SLOT])
                branch, _ = first_answer(node, routes, X, first_row)
            run_weight = 0.0
            while index < stop and entries[at(index)] <= last_entry:
                slot = entries[at(index)] & SLOT
                branches[slot] = branch
                if not slots.unit:
                    run_weight += slots.weight[slot]
                index += 1
            if slots.unit:
                run_weight = float(index - start)
            if branch == NO_ANSWER:
                n_unanswered += index - start
            else:
                child_nodes[branch]["share"] += run_weight
                child_spans[branch]["stop"] += index - start

        # So far each `share` is a weight.
        answered_weight = 0.0
        heaviest = 0
        for child in range(n_children):
            answered_weight += child_nodes[child]["share"]
            if child_nodes[child]["share"] > child_nodes[heaviest]["share"] * (1 + TIE):
                heaviest = child
        if node["fallback"] == UNDECIDED:
            node["fallback"] = SHARED if share_missing else heaviest
        shares_rows = node["fallback"] == SHARED
        any_shared |= shares_rows and n_unanswered > 0

        for child in range(n_children):
            child_nodes[child]["share"] /= answered_weight
            if node["fallback"] == child or (shares_rows and child_spans[child]["stop"] > 0):
                child_spans[child]["stop"] += n_unanswered
            n_slots_needed += child_spans[child]["stop"]
    return n_slots_needed, any_shared


@inline
def _partition_slots_in_two(
    slots: Slots, branches: Array, fallback: int, child_spans: Array, stop: int, new_slots: Slots, moves: Array
) -> None:
    """The usual case of `partition_slots`, in which the next free slot of each child can stay in a register."""
    next_left = child_spans[0]["start"]
    next_right = child_spans[1]["start"]
    for slot in range(child_spans[0]["start"], stop):
        answer = branches[at(slot)]
        branch = answer if answer != NO_ANSWER else fallback
        new_slot = next_left + branch * (next_right - next_left)
        next_right += branch
        next_left += 1 - branch
        moves[at(slot)] = new_slot
        new_slots.row[at(new_slot)] = slots.row[at(slot)]
        if not slots.unit:
            new_slots.fraction[at(new_slot)] = slots.fraction[at(slot)]
    child_spans[0]["stop"] = next_left
    child_spans[1]["stop"] = next_right


@fixed_kernel
def partition_slots(
    layer: Layer,
    members: Array,
    slots: Slots,
    branches: Array,  # as `assign_branches` left it; NO_ANSWER is replaced by the fallback
    children: Layer,
    in_place: bool,
    new_slots: Slots,
    moves: Array,  # output: by slot, its new number
) -> None:
    """Give each child its range of slots, and copy the rows there."""
    next_free = 0
    for member in members:
        node = layer.nodes[member]
        span = layer.spans[member]
        first_child = node["first_child"]
        n_children = node["n_children"]
        child_nodes = children.nodes[first_child : first_child + n_children]
        child_spans = children.spans[first_child : first_child + n_children]
        if in_place:
            next_free = span["start"]
        # Each child starts empty, and its `stop` advances as it is filled.
        for child in range(n_children):
            n_slots = child_spans[child]["stop"]
            child_spans[child]["start"] = next_free
            child_spans[child]["stop"] = next_free
            next_free += n_slots

        if in_place and n_children == 2:
            _partition_slots_in_two(slots, branches, node["fallback"], child_spans, span["stop"], new_slots, moves)
            continue

        n_shared = 0
        for slot in range(span["start"], span["stop"]):
            answer = branches[at(slot)]
            branch = answer if answer != NO_ANSWER else node["fallback"]
            branches[at(slot)] = branch
            if branch == SHARED:
                n_shared += 1
                continue
            new_slot = child_spans[at(branch)]["stop"]
            child_spans[at(branch)]["stop"] = new_slot + 1
            moves[at(slot)] = new_slot
            new_slots.row[at(new_slot)] = slots.row[at(slot)]
            new_slots.fraction[at(new_slot)] = slots.fraction[at(slot)]
        if n_shared == 0:
            continue

        # A shared row goes to every child that has rows of its own.
        for slot in range(span["start"], span["stop"]):
            if branches[slot] == SHARED:
                moves[slot] = -n_shared
                n_shared -= 1
                for child in range(n_children):
                    new_slot = child_spans[child]["stop"]
                    if new_slot > child_spans[child]["start"]:
                        new_slots.row[new_slot] = slots.row[slot]
                        new_slots.fraction[new_slot] = slots.fraction[slot] * child_nodes[child]["share"]
                        child_spans[child]["stop"] = new_slot + 1


@inline
def _partition_in_two(entries: Array, moves: Array, first_right_slot: int, is_lopsided: bool, spare: Array) -> None:
    """Partition a list in place between two children, when no row is shared.

    Every entry is written to both sides, and only its own side advances, so that there is no branch to mispredict.
    But if nearly all go one way, a branch is quicker.
    """
    n_left = 0
    n_right = 0
    if is_lopsided:
        for entry in entries:
            new_slot = moves[entry & SLOT]
            if new_slot < first_right_slot:
                entries[at(n_left)] = (entry & RANK_BITS) | new_slot
                n_left += 1
            else:
                spare[at(n_right)] = (entry & RANK_BITS) | new_slot
                n_right += 1
    else:
        for index in range(len(entries)):
            entry = int(entries[index])
            new_slot = int(moves[entry & SLOT])
            new_entry = (entry & RANK_BITS) | new_slot
            entries[at(n_left)] = new_entry
            spare[at(n_right)] = new_entry
            n_right += 1 if new_slot >= first_right_slot else 0
            n_left = index + 1 - n_right
    right_entries = entries[n_left:]
    for index in range(n_right):
        right_entries[index] = spare[index]


@helper
def _partition_among_many(
    entries: Array, moves: Array, branches: Array, child_spans: Array, cursors: Array, new_list: Array
) -> None:
    """Copy each entry to its child's part of `new_list`, or to that of every child with rows if it is shared."""
    for child in range(len(child_spans)):
        cursors[child] = child_spans[child]["start"]
    for entry in entries:
        slot = entry & SLOT
        rank_bits = entry & RANK_BITS
        branch = branches[slot]
        if branch != SHARED:
            new_list[at(cursors[at(branch)])] = rank_bits | moves[slot]
            cursors[at(branch)] += 1
            continue
        for child in range(len(child_spans)):
            if child_spans[child]["stop"] > child_spans[child]["start"]:
                new_slot = child_spans[child]["stop"] + moves[slot]
                new_list[cursors[child]] = rank_bits | new_slot
                cursors[child] += 1


@fixed_kernel
def partition_lists(
    layer: Layer,
    members: Array,
    lists: Array,
    wanted: Array,
    branches: Array,
    moves: Array,
    children: Layer,
    in_place: bool,
    new_lists: Array,  # the same array as `lists` if `in_place`
    spare: Array,  # scratch, as long as the largest member
    cursors: Array,  # scratch, with a cell for each child of a member
) -> None:
    """Partition the wanted columns' lists, for every member with a child that may split again."""
    for member in members:
        node = layer.nodes[member]
        span = layer.spans[member]
        child_spans = children.spans[node["first_child"] : node["first_child"] + node["n_children"]]
        any_open = False
        for child in range(len(child_spans)):
            any_open |= child_spans[child]["status"] == OPEN
        if not any_open:
            continue
        n_slots = span["stop"] - span["start"]
        n_first_slots = child_spans[0]["stop"] - child_spans[0]["start"]
        is_lopsided = min(n_first_slots, n_slots - n_first_slots) < _LOPSIDED_SHARE * n_slots
        for column in wanted:
            entries = lists[column, span["start"] : span["stop"]]
            rank_bits = entries[0] & RANK_BITS
            if in_place and rank_bits == entries[len(entries) - 1] & RANK_BITS:
                # The column has one value here, so its list is just the slots in order.
                first_entry = rank_bits | span["start"]
                for index in range(len(entries)):
                    entries[index] = first_entry + index
                continue
            if in_place and len(child_spans) == 2:
                _partition_in_two(entries, moves, int(child_spans[1]["start"]), is_lopsided, spare)
                continue
            for index in range(len(entries)):
                spare[index] = entries[index]
            _partition_among_many(spare[: len(entries)], moves, branches, child_spans, cursors, new_lists[column])
