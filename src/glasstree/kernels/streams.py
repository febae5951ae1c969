"""Sending many rows down a small tree together, one node at a time.

Each node owns a range of a list of rows, and divides it between its two children. If the root sends the rows 0 and 3
of [0, 1, 2, 3] to its first child, the next list is [0, 3, 2, 1], and the children own its halves. A node's test is
read once for all its rows, and no jump depends on a row's value. So a test on categories costs about as much as a
threshold, whereas in `router.py`, which follows each row by itself, it costs several times as much.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import at, inline, kernel, wide
from glasstree.tree.layout import LEAF, NO_ANSWER, THRESHOLD

# A node's rows are `lists[side, start:stop]`. Its children's are on the other side.
RANGE = np.dtype([("side", np.int64), ("start", np.int64), ("stop", np.int64)])


@inline
def _place(row: int, branch: int, next_rows: Array, front: int, back: int) -> tuple[int, int]:
    """Put a row at the front of the free places for branch 0, or at their back for branch 1."""
    # Writing to both spares a jump. The wrong one is overwritten later.
    next_rows[at(front)] = row
    next_rows[at(back)] = row
    return front + 1 - branch, back - branch


@kernel
def add_leaf_values(
    nodes: Array,  # each has two children and a fallback branch, and neither surrogates nor a linear test
    levels: Array,
    values: Array,  # (outputs, nodes)
    columns: Array,  # (columns, rows); a missing category has the code of the last of `flips`
    positions: Array,  # by node, where its column is in `columns`
    sums: Array,  # output, (outputs, rows): the values of each row's leaf are added
    lists: Array,  # scratch: (3, rows)
    ranges: Array,  # scratch: a RANGE for each node
    flips: Array,  # scratch: a 0 for each code of a category, which it is left as
) -> None:
    """Add to each row's sums the values of the leaf that the router would send it to."""
    n_rows = columns.shape[1]
    leaves = lists[2]
    for row in range(n_rows):
        lists[0, row] = row
    ranges[0]["side"] = 0
    ranges[0]["start"] = 0
    ranges[0]["stop"] = n_rows

    for index in range(len(nodes)):
        node = nodes[index]
        side = ranges[index]["side"]
        start = ranges[index]["start"]
        stop = ranges[index]["stop"]
        rows = lists[side, start:stop]
        if node["kind"] == LEAF:
            for row in rows:
                leaves[at(row)] = index
            continue

        column = columns[positions[index]]
        next_rows = lists[1 - side]
        missing_branch = wide(node["fallback"])
        front = start
        back = stop - 1
        if node["kind"] == THRESHOLD:
            threshold = node["threshold"]
            for row in rows:
                value = column[at(row)]
                is_missing = value != value
                branch = wide(value > threshold) | (is_missing & missing_branch)
                front, back = _place(row, branch, next_rows, front, back)
        else:
            # A category takes the usual branch, unless its entry of `flips` is 1.
            usual_branch = missing_branch if node["other"] == NO_ANSWER else wide(node["other"])
            table = levels[node["table_start"] : node["table_stop"]]
            flips[-1] = missing_branch != usual_branch
            for entry in table:
                flips[entry["level"]] = entry["branch"] != usual_branch
            for row in rows:
                branch = usual_branch ^ flips[at(wide(column[at(row)]))]
                front, back = _place(row, branch, next_rows, front, back)
            flips[-1] = 0
            for entry in table:
                flips[entry["level"]] = 0

        first = ranges[node["first_child"]]
        second = ranges[node["first_child"] + 1]
        first["side"] = second["side"] = 1 - side
        first["start"] = start
        first["stop"] = second["start"] = front
        second["stop"] = stop

    for output in range(len(sums)):
        for row in range(n_rows):
            sums[output, row] += values[output, at(leaves[row])]
