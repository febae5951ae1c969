"""Which rows reach each node of a tree, and the sums of their figures there."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from glasstree.arrays import Array
from glasstree.data.sparse import Table
from glasstree.traverse.reshaping import still_reached, sum_leaves
from glasstree.traverse.routing import find_ends, visits
from glasstree.tree.tree import Tree


class Routing:
    """The rows of a table in the nodes of a tree. A row that is shared among branches is in each by its share.

    Only such rows are followed node by node, which makes `totals` much quicker than `sums_by_node`.
    """

    def __init__(self, tree: Tree, X: Table) -> None:
        self._tree = tree
        self._X = X

    @cached_property
    def in_leaves(self) -> sparse.csc_array:
        """(nodes, rows): the share of each row that ends in each leaf."""
        tree = self._tree
        ends = find_ends(tree, self._X)
        n_rows = len(ends)
        is_whole = tree.is_leaf[ends]
        shares = sparse.csc_array((is_whole.astype(np.float64), ends, np.arange(n_rows + 1)), (len(tree), n_rows))
        if is_whole.all():
            return shares
        to_leaves = [batch[tree.is_leaf[batch["node"]]] for batch in visits(tree, self._X, np.flatnonzero(~is_whole))]
        return shares + self._as_matrix(to_leaves).tocsc()

    def totals(self, figures: Array) -> Array:
        """(nodes, figures): the sums of some figures, which are given as (rows, figures)."""
        sums: Array = self.in_leaves @ figures
        for figure in sums.T:
            figure[:] = sum_leaves(self._tree, figure)
        return sums

    def rows_of(self, node: int) -> tuple[Array, Array]:
        """The rows that reach one node, in rising order, and their shares."""
        if node == 0:
            return np.arange(len(self._X)), np.ones(len(self._X))
        is_below = np.ones(len(self._tree))
        is_below[still_reached(self._tree, np.arange(len(self._tree)) == node)] = 0.0
        is_below[node] = 1.0
        shares = is_below @ self.in_leaves
        rows = np.flatnonzero(shares)
        # A row that is shared only further down is here whole, whatever the rounding in the sum of its parts.
        return rows, shares[rows].round(15) if self._tree.shares_rows else shares[rows]

    def members(self) -> Iterator[tuple[int, Array, Array]]:
        """Each node that rows reach, with those rows and their shares."""
        in_nodes = self._as_matrix(list(visits(self._tree, self._X))).tocsr()
        return members_of(in_nodes)

    def _as_matrix(self, batches: list[Array]) -> sparse.coo_array:
        shares, nodes, rows = (np.concatenate([batch[name] for batch in batches]) for name in ("share", "node", "row"))
        return sparse.coo_array((shares, (nodes, rows)), (len(self._tree), len(self._X)))


def members_of(matrix: sparse.csr_array) -> Iterator[tuple[int, Array, Array]]:
    """For each line of a (nodes, rows) matrix that has entries: its number, and their rows and values."""
    for node, (start, stop) in enumerate(pairwise(matrix.indptr.tolist())):
        if stop > start:
            yield node, matrix.indices[start:stop], matrix.data[start:stop]


def totals_by_node(tree: Tree, X: Array, figures: list[Array]) -> list[Array]:
    """For each figure by row, its total by node."""
    return list(Routing(tree, X).totals(np.column_stack(figures)).T)
