"""A splitter for the rows of a dataset. Growing a tree and examining a grown one both start here."""

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.grow.design_effect import design_effect
from glasstree.grow.frontier import Frontier, Workspace, new_workspace
from glasstree.grow.params import GrowthParams
from glasstree.grow.search import new_median_scratch
from glasstree.grow.splitting import Splitter
from glasstree.grow.thresholds import Thresholds
from glasstree.grow.weights import count_cases, growth_weights
from glasstree.kernels.layout import ABSOLUTE_ERROR, Layer, Routes, as_matrix, routes_of_layer
from glasstree.kernels.medians import summarise_medians
from glasstree.kernels.summary import summarise
from glasstree.kernels.surrogates import BEST_SURROGATE, find_surrogates
from glasstree.tree.layout import LEVEL, SURROGATE


class RowSplitter(Splitter):
    """Holds the rows of one tree in the form that kernels take, and sums them up by node."""

    def __init__(self, dataset: Dataset, rows: Array, params: GrowthParams, every_column: bool = False) -> None:
        self._X = as_matrix(dataset.X)
        self._thresholds = Thresholds(params, dataset.X, rows)
        super().__init__(
            params,
            weights=growth_weights(dataset, rows, params.task, mean_of_one=params.release8),
            n_cases=count_cases(dataset, rows),
            y=dataset.y,
            every_column=every_column,
            X=self._X if params.c50 else None,
        )
        if dataset.groups is not None:
            for column in params.high_cardinality:
                effect = design_effect(dataset.X[rows, column], dataset.groups[rows], dataset.cases[rows])
                self._columns["design_effect"][column] = effect

    def _new_frontier(
        self, layer: Layer, workspace: Workspace, depth: int, path_gains: Array | None = None
    ) -> Frontier:
        """Fill in a new layer's statistics, and find those of its nodes that may be split."""
        members = np.empty(len(layer.nodes), np.int64)
        n_members, n_slots = summarise(
            layer, workspace.slots, self._y, self._weights.values, self._scoring, self._limits, depth, members
        )
        if self._scoring.criterion == ABSOLUTE_ERROR:
            sizes = layer.spans["stop"] - layer.spans["start"]
            summarise_medians(layer, workspace.slots, new_median_scratch(self._y, int(sizes.max())))
        return Frontier(layer, members[:n_members], workspace, depth, n_slots, path_gains)

    def _new_workspace(self, lists: Array, has_unit_weights: bool) -> Workspace:
        return new_workspace(lists, self._y.shape[1], self._n_categorical, has_unit_weights)

    def _add_surrogates(self, frontier: Frontier, parents: Array, routes: Routes, n_columns: int) -> Routes:
        """The routes with each parent's surrogates on the first `n_columns`. Their tables follow those of the tests."""
        workspace = frontier.workspace
        columns = self._columns[:n_columns]
        max_surrogates = min(self._params.max_surrogates, len(columns))

        # A node needs a table for each categorical surrogate that it keeps, and one for the column being tried.
        tables_per_node = min(max_surrogates, self._n_categorical) + 1
        table_sizes = np.minimum(frontier.sizes, columns["n_levels"].max())
        n_test_levels = len(routes.levels)
        levels = np.empty(n_test_levels + tables_per_node * int(table_sizes.sum()), LEVEL)
        levels[:n_test_levels] = routes.levels

        surrogates = np.zeros(max_surrogates * len(parents), SURROGATE)
        next_values = np.empty(len(surrogates))
        max_branches = int(frontier.layer.nodes["n_children"][parents].max())
        branch_weights = np.empty((2, max_branches))
        best_by_column = np.empty(len(columns), BEST_SURROGATE)
        n_surrogates, n_levels = find_surrogates(
            frontier.layer,
            parents,
            workspace.lists,
            workspace.slots,
            workspace.branches,
            columns,
            self._X,
            max_surrogates,
            branch_weights,
            best_by_column,
            levels,
            n_test_levels,
            surrogates,
            next_values,
        )
        surrogates = surrogates[:n_surrogates]
        self._thresholds.place(surrogates, next_values)
        return routes_of_layer(routes.nodes, levels[:n_levels].copy(), surrogates)
