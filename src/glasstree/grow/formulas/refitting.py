"""Fitting the formulas of a tree whose tests are settled, and searching its nodes again."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.grow.formulas.fitting import NodeFit, fit_node
from glasstree.grow.formulas.search import NodeSearch
from glasstree.grow.formulas.table import FormulaTable, Rows
from glasstree.grow.params import GrowthParams
from glasstree.traverse.totals import Routing
from glasstree.tree.tree import Tree


class Refitter:
    """A node's fit depends only on its rows and its parent's fit. It is kept, so an edit refits only what moved."""

    def __init__(self, dataset: Dataset, params: GrowthParams) -> None:
        self._table = FormulaTable(dataset, params)
        self._fits: dict[tuple[int, ...], NodeFit] = {}  # by the hashes of the rows of each node from the root down

    def with_formulas(self, tree: Tree) -> Tree:
        """The tree with the formulas that growing would give it. A node without rows has its parent's."""
        fits = self._fits_of(tree, np.ones(len(tree), bool))
        formulas: Array = np.empty(len(tree), object)
        for node, parent in enumerate(tree.parents.tolist()):
            formulas[node] = fits[node][1].formula if node in fits else replace(formulas[parent], loss=0.0)
        return replace(tree, formulas=formulas)

    def search(self, tree: Tree, node: int, params: GrowthParams) -> NodeSearch | None:
        """None for a node without rows."""
        fits = self._fits_of(tree, tree.with_ancestors(np.arange(len(tree)) == node))
        if node not in fits:
            return None
        rows, fit = fits[node]
        return NodeSearch(self._table, params, rows, fit)

    def _fits_of(self, tree: Tree, is_wanted: Array) -> dict[int, tuple[Rows, NodeFit]]:
        """For the wanted nodes that rows reach. Their ancestors must be wanted too."""
        fits = {}
        keys: dict[int, tuple[int, ...]] = {-1: ()}
        for node, numbers, shares in Routing(tree, self._table.X).members():
            if not is_wanted[node]:
                continue
            whole = self._table.all_rows.take(numbers)
            rows = Rows(whole.numbers, whole.weights * shares, whole.cases * shares)
            parent_key = keys[int(tree.parents[node])]
            key = (*parent_key, hash(numbers.tobytes() + shares.tobytes()))
            keys[node] = key
            if key not in self._fits:
                self._fits[key] = fit_node(self._table, rows, self._fits.get(parent_key))
            fits[node] = rows, self._fits[key]
        return fits
