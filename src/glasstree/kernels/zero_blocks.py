"""Presenting the runs of a sparse table to the scans of dense lists, with a few slots standing for all the zeros.

Each run becomes a node of its own, with a copy of its real node's statistics. Its zeros get one slot for each class,
which holds what the run's entries leave of the node's totals. In a node with 60 rows of class a and 40 of class b:

    run       (2.0, a)  (7.5, b)  (7.5, b)
    slots     (0, 59 of a)  (0, 38 of b)  (2.0, a)  (7.5, b)  (7.5, b)

With several targets, each combination of classes counts as a class. Numeric targets need only one slot.
"""

from typing import Any, NamedTuple

from glasstree.arrays import Array
from glasstree.kernels.criteria import ROUNDING
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.kernels.layout import FIRST_MISSING, RANK_SHIFT, SLOT, Layer, Slots
from glasstree.kernels.sparse_lists import Ranks, rising_entry

# The sums over some slots are their number, their cases, their weight, and then each target's residuals.
_N_SLOTS, _CASES, _WEIGHT, FIRST_RESIDUAL = range(4)
NOT_PRESENT = -1


class ClassSums(NamedTuple):
    """The class of each row, and scratch for the sums of the classes that are present in a node."""

    class_of_row: Array
    places: Array  # by class, its place in the arrays below; NOT_PRESENT between calls
    first_slots: Array  # by place, a slot of that class
    of_node: Array  # (places, sums); it has no residuals unless the scans read them
    of_zeros: Array


@inline
def _add_slot(sums: Array, place: int, sign: float, slots: Slots, slot: int) -> None:
    sums[place, _N_SLOTS] += sign
    sums[place, _CASES] += sign * slots.fraction[slot]
    sums[place, _WEIGHT] += sign * slots.weight[slot]
    for target in range(sums.shape[1] - FIRST_RESIDUAL):
        sums[place, FIRST_RESIDUAL + target] += sign * slots.residual[target, slot]


@helper
def _sum_classes(slots: Slots, start: int, stop: int, sums: ClassSums) -> int:
    """Give each class of a node a place, and add up its slots there. Returns the number of classes."""
    n_present = 0
    for slot in range(start, stop):
        label = sums.class_of_row[slots.row[slot]]
        if sums.places[label] == NOT_PRESENT:
            sums.places[label] = n_present
            sums.first_slots[n_present] = slot
            for index in range(sums.of_node.shape[1]):
                sums.of_node[n_present, index] = 0.0
            n_present += 1
        _add_slot(sums.of_node, sums.places[label], 1.0, slots, slot)
    return n_present


@helper
def _write_run(
    entries: Array, run: Any, zero_rank: int, slots: Slots, sums: ClassSums, n_present: int, new: Slots, free: int
) -> int:
    """Write a run's slots from `free` on, in order of their values, with their ranks as rows. Returns their stop."""
    n_sums = sums.of_node.shape[1]
    zeros = sums.of_zeros
    for place in range(n_present):
        for index in range(n_sums):
            zeros[place, index] = sums.of_node[place, index]
    for index in range(run["start"], run["stop"]):
        slot = entries[at(index)] & SLOT
        _add_slot(zeros, sums.places[sums.class_of_row[slots.row[slot]]], -1.0, slots, slot)

    for index in range(run["start"], run["stop"] + 1):
        if index == run["positive_start"]:
            for place in range(n_present):
                if zeros[place, _N_SLOTS] == 0:
                    continue
                new.row[free] = zero_rank
                new.fraction[free] = max(zeros[place, _CASES], ROUNDING * sums.of_node[place, _CASES])
                new.weight[free] = max(zeros[place, _WEIGHT], ROUNDING * sums.of_node[place, _WEIGHT])
                for target in range(len(new.label)):
                    new.label[target, free] = slots.label[target, sums.first_slots[place]]
                for target in range(n_sums - FIRST_RESIDUAL):
                    new.residual[target, free] = zeros[place, FIRST_RESIDUAL + target]
                free += 1
        if index < run["stop"]:
            entry = rising_entry(entries, run, index)
            slot = entry & SLOT
            new.row[free] = entry >> RANK_SHIFT
            new.fraction[free] = slots.fraction[slot]
            new.weight[free] = slots.weight[slot]
            for target in range(len(new.label)):
                new.label[target, free] = slots.label[target, slot]
                new.residual[target, free] = slots.residual[target, slot]
            free += 1
    return free


@kernel
def runs_as_nodes(
    layer: Layer,
    members: Array,
    entries: Array,
    slots: Slots,
    ranks: Ranks,
    runs: Array,
    sums: ClassSums,
    new_layer: Layer,  # output: a node for each run
    new_slots: Slots,  # output
    new_lists: Array,  # output: every row gets the same list
) -> int:
    """Write out as many of the runs as there is room for, and return their number."""
    n_written = 0
    free = 0
    is_full = False
    while n_written < len(runs) and not is_full:
        member = runs[n_written]["member"]
        node = members[member]
        span = layer.spans[node]
        n_present = _sum_classes(slots, span["start"], span["stop"], sums)

        while n_written < len(runs) and runs[n_written]["member"] == member:
            run = runs[n_written]
            most_slots = min(run["stop"] - run["start"] + n_present, span["stop"] - span["start"])
            is_full = n_written == len(new_layer.nodes) or free + most_slots > len(new_slots.row)
            if is_full:
                break
            start = free
            free = _write_run(entries, run, ranks.of_zero[run["column"]], slots, sums, n_present, new_slots, start)
            missing_start = free - (run["stop"] - run["missing_start"])
            for copy in range(len(new_lists)):
                for slot in range(start, free):
                    rank_bits = wide(new_slots.row[slot]) << RANK_SHIFT if slot < missing_start else FIRST_MISSING
                    new_lists[copy, slot] = rank_bits | slot

            new_layer.nodes[n_written] = layer.nodes[node]
            new_layer.spans[n_written] = span
            new_layer.spans[n_written]["start"] = start
            new_layer.spans[n_written]["stop"] = free
            for index in range(layer.node_stats.shape[1]):
                new_layer.node_stats[n_written, index] = layer.node_stats[node, index]
            for target in range(layer.means.shape[1]):
                new_layer.means[n_written, target] = layer.means[node, target]
            n_written += 1

        for place in range(n_present):
            sums.places[sums.class_of_row[slots.row[sums.first_slots[place]]]] = NOT_PRESENT
    return n_written
