"""Sending the rows of a sparse table down a tree, which may be thousands of levels deep."""

from glasstree.arrays import Array
from glasstree.kernels.jit import at, prediction_kernel, wide
from glasstree.kernels.layout import Matrix, Routes, StoredCells
from glasstree.kernels.router import branch_of
from glasstree.tree.layout import LEAF, SHARED


@prediction_kernel
def descend_sparse(
    routes: Routes,
    values: Array,
    stored: StoredCells,
    one_row: Matrix,  # scratch: a dense table of one row, which holds the fill values before and after
    first_row: int,
    ends: Array,  # output: the last node of each row from `first_row` on
) -> None:
    """Follow each row to its leaf, or to the node where it has to be shared.

    The row is written out first, so that no test has to search for its cell.
    """
    for index in range(len(ends)):
        start = stored.row_starts[first_row + index]
        stop = stored.row_starts[first_row + index + 1]
        for position in range(start, stop):
            one_row.values[stored.columns[position]] = values[position]

        end = wide(0)
        while routes.nodes[at(end)]["kind"] != LEAF:
            node = routes.nodes[at(end)]
            branch = branch_of(node, routes, one_row, wide(0))
            if branch == SHARED:
                break
            end = wide(node["first_child"] + branch)
        ends[index] = end

        for position in range(start, stop):
            column = stored.columns[position]
            one_row.values[column] = stored.fill_values[column]
