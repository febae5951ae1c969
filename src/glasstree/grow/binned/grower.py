"""Growing level by level from histograms. Only the sums differ from growing on rows: the splits are chosen alike."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.criteria.base import Criterion
from glasstree.errors import InputError
from glasstree.grow.assembly import Step, assemble, join_arrays, join_layers, join_steps
from glasstree.grow.binned.bin_rows import BinRows
from glasstree.grow.binned.blocks import Totals
from glasstree.grow.binned.queries import BinnedTable, HistogramQuery, TotalsQuery
from glasstree.grow.binned.targets import binned_target
from glasstree.grow.frontier import Frontier, new_layer
from glasstree.grow.monotone import pass_bounds_down
from glasstree.grow.params import GrowthParams
from glasstree.grow.reporting import GrowthReporter
from glasstree.grow.search import ColumnGroup
from glasstree.grow.splitting import ChosenTests, Splitter
from glasstree.grow.targets import growth_targets
from glasstree.grow.thresholds import Thresholds
from glasstree.grow.weights import GrowthWeights, power_of_two_below
from glasstree.kernels.layout import OPEN, ROWS, WEIGHT, Layer, routes_of_layer
from glasstree.kernels.partition import assign_branches
from glasstree.kernels.summary import summarise_stats
from glasstree.language import tr, tr_plural
from glasstree.tree.layout import NO_SURROGATES
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tree import Tree

BYTES_PER_SUM = 8
# The lists that stand for histograms take far more memory than those do, so only so many entries are made at a time.
_ENTRIES_PER_BATCH = 1 << 18
_MIN_MEAN_WEIGHT = 1e-300
_NO_ROWS = np.empty((0, 1))  # in place of the arrays that only a grower of rows has


def option_that_needs_rows(missing: str, threshold: str, criterion: Criterion) -> str | None:
    """The first option that histograms cannot serve, as the user writes it, or None."""
    if missing == "surrogate":
        return 'missing="surrogate"'
    if threshold == "observed":
        return 'threshold="observed"'
    if criterion.needs_rows:
        return f'criterion="{criterion.name}"'
    return None


class HistogramGrower(Splitter):
    """Grows one tree on a binned table, which it sees only through the answers to its queries."""

    def __init__(self, table: BinnedTable, params: GrowthParams) -> None:
        assert params.bins is not None
        self._table = table
        self._bins = params.bins
        self._target = binned_target(params.task)

        root = new_layer(1, growth_targets(params.task).stats_length, n_targets=1)
        root.means[:] = table.pivot
        self._steps = {0: Step(root)}
        totals = self._ask_totals(root, np.array([0]))
        n_rows = totals.rows.sum()
        if not n_rows:
            raise InputError(tr("Every row was held out, so none is left to grow the tree. Use more rows."))

        weights = _growth_weights(totals, table.class_weights, params.task)
        super().__init__(params, weights, n_cases=int(n_rows), y=_NO_ROWS)
        self._reporter = GrowthReporter(params, int(n_rows))
        root.node_stats[0, ROWS] = n_rows
        root.node_stats[0, WEIGHT] = totals.weight @ weights.values
        self._target.fill_root(root, totals, weights.values)

    def grow(self) -> Tree:
        layer = self._steps[0].children
        layer_above = None
        path_gains = None
        for depth in itertools.count():
            self._summarise(layer, depth)
            if layer_above is not None and self._params.monotonic_cst:
                parents = np.flatnonzero(layer_above.nodes["n_children"])
                pass_bounds_down(layer_above, parents, self._columns, layer)

            batches = [
                self._split(layer, members, histograms, depth, path_gains)
                for members, histograms in self._histogram_batches(layer, depth)
            ]
            if not any(len(batch.parents) for batch in batches):
                break
            step = _join_batches(layer, batches)
            self._steps[depth + 1] = step
            layer_above = layer
            layer = step.children
            if self._leaf_budget:
                path_gains = np.concatenate([batch.path_gains for batch in batches])

        thresholds = Thresholds(self._params, X=_NO_ROWS, rows=_NO_ROWS)
        return assemble(self._steps, self._params, self._weights, thresholds)

    def _tree_so_far(self) -> Tree:
        """A tree with only the tests that are grown. Its last nodes are those of the newest layer."""
        joined = join_steps(self._steps)
        no_counts = no_values = _NO_ROWS
        return Tree(joined.children.nodes, no_counts, no_values, joined.levels, NO_SURROGATES)

    def _ask_totals(self, layer: Layer, members: Array) -> Totals:
        """Make a pass over the table for some nodes of the newest layer."""
        tree = self._tree_so_far()
        leaves = len(tree) - len(layer.nodes) + members
        pivots = layer.means[members, 0]
        totals: Totals = self._table.ask(TotalsQuery(self._bins, self._target, tree, leaves, pivots))
        return totals

    def _histogram_query(self, tree: Tree, layer: Layer, members: Array) -> HistogramQuery:
        leaves = len(tree) - len(layer.nodes) + members
        pivots = layer.means[members, 0]
        return HistogramQuery(self._bins, self._target, tree, leaves, pivots, self._table.is_weighted)

    def _summarise(self, layer: Layer, depth: int) -> None:
        """Set the losses of the newest layer, and decide which of its nodes may be split."""
        totals_of = partial(self._ask_totals, layer)
        is_pure, losses = self._target.purity_and_losses(layer, totals_of, self._weights.values)
        summarise_stats(layer, is_pure, losses, self._scoring, self._limits, depth)

    def _histogram_batches(self, layer: Layer, depth: int) -> Iterator[tuple[Array, Array]]:
        """The nodes that may be split, a few at a time, with their histograms.

        It makes as many passes over the table as the limit on memory requires.
        """
        members = np.flatnonzero(layer.spans["status"] == OPEN)
        if not len(members):
            return
        tree = self._tree_so_far()
        nodes_per_pass = self._nodes_per_pass(self._histogram_query(tree, layer, members[:1]))
        max_cells_per_column = int(self._bins.n_bins_by_column.max()) * self._params.task.n_labels
        nodes_per_batch = max(_ENTRIES_PER_BATCH // (max_cells_per_column * len(self._columns)), 1)

        for pass_start in range(0, len(members), nodes_per_pass):
            done = self._reporter.share_done(layer.node_stats[members, ROWS], depth, pass_start / len(members))
            activity = tr_plural(
                "Growing {n:,} node at depth {depth}", "Growing {n:,} nodes at depth {depth}", len(members), depth=depth
            )
            progress.report(activity, done)
            pass_members = members[pass_start : pass_start + nodes_per_pass]
            query = self._histogram_query(tree, layer, pass_members)
            histograms = query.unpack(self._table.ask(query))
            for batch_start in range(0, len(pass_members), nodes_per_batch):
                batch = slice(batch_start, batch_start + nodes_per_batch)
                yield pass_members[batch], histograms[:, batch]

    def _nodes_per_pass(self, one_node_query: HistogramQuery) -> int:
        bytes_per_node = BYTES_PER_SUM * math.prod(one_node_query.shape)
        max_bytes = self._table.histogram_bytes
        if bytes_per_node > max_bytes:
            message = tr(
                "The histograms of a single node take {n_bytes:,} bytes, and histogram_bytes allows {limit:,}. Raise "
                "it, lower max_bins, or leave out columns with many categories.",
                n_bytes=bytes_per_node,
                limit=max_bytes,
            )
            raise InputError(message)
        return max_bytes // bytes_per_node

    def _split(
        self, layer: Layer, members: Array, histograms: Array, depth: int, path_gains: Array | None
    ) -> ChosenTests:
        """Choose the tests of some nodes from their histograms, and sum up their children."""
        bin_rows = BinRows(
            layer,
            members,
            histograms,
            bins=self._bins,
            target=self._target,
            factors=self._weights.values,
            n_categorical=self._n_categorical,
        )
        workspace = bin_rows.workspace
        frontier = Frontier(layer, members, workspace, depth, n_slots=workspace.lists.shape[1], path_gains=path_gains)
        all_columns = ColumnGroup(np.arange(len(self._columns)), self._columns)

        def fill_candidates(candidates: Array) -> None:
            self._search.fill(frontier, all_columns, candidates)
            self._search.discount(frontier, candidates, binned=True)

        tests = self._choose_tests(frontier, bin_rows.X, step_number=depth + 1, fill_candidates=fill_candidates)
        routes = routes_of_layer(layer.nodes, tests.levels)
        shares_missing = not self._scoring.learn_missing
        assign_branches(
            layer,
            tests.parents,
            workspace.lists,
            routes,
            bin_rows.X,
            workspace.slots,
            shares_missing,
            workspace.branches,
            tests.children,
        )
        bin_rows.sum_children(tests.parents, tests.children)
        return tests


def _growth_weights(root_totals: Totals, class_weights: Array, task: Task) -> GrowthWeights:
    """The factors, by class, that turn the weights in the blocks into those of growing."""
    class_totals = root_totals.weight * class_weights
    total_weight = class_totals.sum()
    scale = power_of_two_below(total_weight / root_totals.rows.sum())
    if scale < _MIN_MEAN_WEIGHT:
        raise InputError(tr("The weights are below 1e-300. Multiply them all by one number: the tree is the same."))
    factors = class_weights / scale
    cost_weights = None
    if task.costs is not None:
        cost_weights = as_classification(task).cost_weights(class_totals)
        factors = factors * cost_weights
    return GrowthWeights(factors, total=total_weight / scale, are_unit=False, scale=scale, cost_weights=cost_weights)


def _join_batches(layer: Layer, batches: list[ChosenTests]) -> Step:
    """Join the batches of one level into one step, and make their parents' positions count from its start."""
    n_children = 0
    n_levels = 0
    for batch in batches:
        layer.nodes["first_child"][batch.parents] += n_children
        layer.nodes["table_start"][batch.parents] += n_levels
        layer.nodes["table_stop"][batch.parents] += n_levels
        n_children += len(batch.children.nodes)
        n_levels += len(batch.levels)
    children = join_layers([batch.children for batch in batches])
    levels = join_arrays([batch.levels for batch in batches])
    return Step(children, levels)
