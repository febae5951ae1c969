"""The grower for sparse tables.

A step first narrows each node's columns down to the one that wins. It then writes that column out in full, and splits
the node as if the table had no other.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.grow.assembly import Step, assemble
from glasstree.grow.frontier import Frontier
from glasstree.grow.monotone import pass_bounds_down
from glasstree.grow.params import GrowthParams
from glasstree.grow.row_splitting import RowSplitter
from glasstree.grow.search import ColumnGroup, empty_candidates
from glasstree.grow.sparse.lists import SortedTable, root_lists
from glasstree.grow.sparse.scanning import RUNS_PER_BATCH, SPARE_SLOTS, RunScanner
from glasstree.grow.sparse.templates import templates_for
from glasstree.grow.splitting import ChosenTests
from glasstree.grow.thresholds import Thresholds
from glasstree.kernels.choice import choose
from glasstree.kernels.layout import SPLIT, routes_of_layer
from glasstree.kernels.partition import assign_branches, partition_slots
from glasstree.kernels.screening import screen_runs
from glasstree.kernels.sparse_lists import (
    RUN,
    SparseLists,
    draw_runs,
    find_runs,
    partition_sparse_lists,
    write_dense_lists,
)
from glasstree.kernels.sweeps import N_SCRATCH
from glasstree.language import tr_noop
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

_MIN_SLOTS_TO_SAVE_MEMORY = 1 << 14
_SEED_RANGE = 2**63

Waiting = tuple[Frontier, SparseLists]


class SparseGrower(RowSplitter):
    """Grows one tree on some rows of a sparse dataset, on one thread."""

    def __init__(
        self, dataset: Dataset, rows: Array, table: SortedTable, params: GrowthParams, workers: Workers
    ) -> None:
        self._templates = templates_for(params)
        n_templates = len(self._templates.params.schema.columns)
        # The kernels of dense lists look a value up by its slot's row. They are given its rank in place of that row.
        values_by_rank = np.repeat(table.values[:, None], n_templates, axis=1)
        super().__init__(replace(dataset, X=values_by_rank), rows, self._templates.params)
        self._thresholds = Thresholds(params, dataset.X, rows)
        self._root_column = params.root_column
        self._workers = workers
        self._ranks = table.ranks
        self._n_rows = len(rows)
        self._all_templates = ColumnGroup(np.arange(n_templates), self._columns)
        self._sweep_scratch = np.zeros((N_SCRATCH, self._stats_length))
        # Release 8 asks more of the branches of a threshold than of those of a category.
        self._screen_scoring = self._scoring._replace(release8=self._scoring.release8 and not self._n_categorical)

        workspace = self._new_workspace(np.empty((n_templates, len(rows)), np.int64), self._weights.are_unit)
        workspace.slots.row[:] = rows
        if dataset.counts is not None:
            workspace.slots.fraction[:] = dataset.counts[rows]
        root = self._new_layer(1)
        root.spans["stop"] = len(rows)
        self._steps = {0: Step(root)}
        self._waiting = [(self._new_frontier(root, workspace, depth=0), root_lists(table, rows, len(dataset)))]

    @progress.step()
    def grow(self) -> Tree:
        while self._waiting:
            self._workers.checkpoint()
            if progress.is_wanted():
                # Each level takes about the same few rows off, and costs in proportion to the rows that are left.
                share_of_rows_left = sum(waiting.n_slots for waiting, _ in self._waiting) / self._n_rows
                progress.report(tr_noop("Growing the tree"), max(1 - share_of_rows_left**2, 0.0))
            frontier, lists = self._waiting.pop()
            # Shared rows multiply with depth. Taking half of them at a time keeps memory in proportion to the table.
            if len(frontier.members) > 1 and frontier.n_slots > max(self._n_rows, _MIN_SLOTS_TO_SAVE_MEMORY):
                self._waiting += [(half, lists) for half in frontier.halves()]
            elif frontier.n_slots:
                self._waiting += self._step(frontier, lists)
        return assemble(self._steps, self._params, self._weights, self._thresholds)

    # Finding each node's column.

    def _winning_runs(self, frontier: Frontier, lists: SparseLists, n_entries: int) -> Array:
        """For each member that may have a split, the run of the column that gives it."""
        layer = frontier.layer
        members = frontier.members
        runs = np.empty(min(n_entries, len(members) * len(self._ranks.of_zero)), RUN)
        runs = runs[: find_runs(layer, members, lists, self._ranks, runs)]
        if frontier.depth == 0 and self._root_column is not None:
            return runs.compress(runs["column"] == self._root_column)

        draw = self._params.draw
        if draw:
            seed = (draw.seed + frontier.depth) % _SEED_RANGE
            runs = runs[: draw_runs(layer, members, runs, draw.n_columns, seed, *self._draw_scratch)]
        by_mean, by_stats = (True, None) if self._scoring.by_mean else (None, True)
        n_left = screen_runs(
            layer,
            members,
            lists.entries,
            frontier.workspace.slots,
            self._templates.constraints,
            self._screen_scoring,
            self._sweep_scratch,
            by_mean,
            by_stats,
            runs,
        )
        runs = runs[:n_left]
        has_rivals = (runs["member"][1:] == runs["member"][:-1]).any()
        if not has_rivals:
            return runs

        candidates = self._run_scanner.candidates(frontier, lists.entries, runs, self._scan)
        return runs.take(self._choose_among(frontier, runs, candidates))

    def _choose_among(self, frontier: Frontier, runs: Array, candidates: Array) -> Array:
        """The positions of the runs that win. Members with about as many runs share a table of candidates."""
        layer = frontier.layer
        positions, first_runs, n_runs = np.unique(runs["member"], return_index=True, return_counts=True)
        members = frontier.members[positions]
        size_classes = np.ceil(np.log2(n_runs))
        # Of a column, `choose` needs to know only whether it counts toward the average gain. All that vary are alike.
        template = self._templates.by_column[runs["column"][0]]
        for size_class in np.unique(size_classes).tolist():
            alike = np.flatnonzero(size_classes == size_class)
            width = int(n_runs[alike].max())
            offsets = np.arange(width)
            has_run = offsets < n_runs[alike, None]
            table = empty_candidates(len(alike), width)
            table[has_run] = candidates.take((first_runs[alike, None] + offsets)[has_run])
            columns = self._columns[template : template + 1].repeat(width)
            choose(layer, members[alike], table, columns, self._scoring, self._limits, np.empty((1, width)))
        winners = first_runs + layer.nodes["column"][members]
        layer.nodes["column"][members] = 0
        return np.asarray(winners[layer.spans["status"][members] == SPLIT])

    def _scan(self, frontier: Frontier, candidates: Array) -> None:
        """Fill in the candidates of a frontier whose workspace has the lists of the templates."""
        self._search.fill(frontier, self._all_templates, candidates)
        self._search.discount(frontier, candidates, binned=False)

    @cached_property
    def _draw_scratch(self) -> tuple[Array, Array, Array]:
        n_columns = len(self._ranks.of_zero)
        return np.arange(n_columns, dtype=np.int32), np.empty(n_columns, np.int32), np.zeros(n_columns, bool)

    @cached_property
    def _run_scanner(self) -> RunScanner:
        lists = np.empty((len(self._columns), self._n_rows + SPARE_SLOTS), np.int64)
        workspace = self._new_workspace(lists, has_unit_weights=False)
        layer = self._new_layer(RUNS_PER_BATCH)
        return RunScanner(layer, workspace, self._ranks, self._templates, self._y, self._scoring)

    # Splitting it.

    def _step(self, frontier: Frontier, lists: SparseLists) -> list[Waiting]:
        """Choose the tests and partition the rows. Returns the children's frontier and lists, if there are children."""
        layer = frontier.layer
        workspace = frontier.workspace
        n_entries = int((lists.stops[frontier.members] - lists.starts[frontier.members]).sum())
        runs = self._winning_runs(frontier, lists, n_entries)
        if not len(runs):
            return []

        rank_by_slot = np.empty_like(workspace.slots.row)
        write_dense_lists(layer, frontier.members, lists.entries, self._ranks, runs, workspace.lists, rank_by_slot)
        ranked_slots = workspace.slots._replace(row=rank_by_slot)
        members = frontier.members[runs["member"]]
        ranked = replace(frontier, members=members, workspace=replace(workspace, slots=ranked_slots))

        def fill_candidates(candidates: Array) -> None:
            self._templates.pass_over_others(runs["column"], candidates)
            self._scan(ranked, candidates)

        step_number = len(self._steps)
        tests = self._choose_tests(ranked, self._X, step_number, fill_candidates)
        if not len(tests.parents):
            return []
        self._steps[step_number] = Step(tests.children, tests.levels)
        n_child_slots, has_shared_rows = assign_branches(
            layer,
            tests.parents,
            workspace.lists,
            routes_of_layer(layer.nodes, tests.levels),
            self._X,
            ranked_slots,
            self._params.missing == "fractional",
            workspace.branches,
            tests.children,
        )
        child_frontier = self._partition_slots(frontier, tests, n_child_slots, has_shared_rows)
        if self._params.monotonic_cst:
            pass_bounds_down(layer, tests.parents, self._columns, tests.children)
        # Until now each test has named its column's template.
        layer.nodes["column"][tests.parents] = runs["column"][members.searchsorted(tests.parents)]

        n_children = len(tests.children.nodes)
        capacity = (2 * n_entries if has_shared_rows else n_entries) + n_children
        child_lists = SparseLists(np.empty(capacity, np.int64), *np.empty((2, n_children), np.int64))
        new_slots = np.empty_like(workspace.moves)
        partition_sparse_lists(layer, tests.parents, lists, workspace.moves, tests.children, new_slots, child_lists)
        return [(child_frontier, child_lists)]

    def _partition_slots(
        self, frontier: Frontier, tests: ChosenTests, n_child_slots: int, has_shared_rows: bool
    ) -> Frontier:
        workspace = frontier.workspace
        if has_shared_rows:
            child_lists = np.empty((len(self._columns), n_child_slots), np.int64)
            child_workspace = self._new_workspace(child_lists, has_unit_weights=False)
        else:
            child_workspace = workspace.with_slots_swapped()
        partition_slots(
            frontier.layer,
            tests.parents,
            workspace.slots,
            workspace.branches,
            tests.children,
            not has_shared_rows,
            child_workspace.slots,
            workspace.moves,
        )
        return self._new_frontier(tests.children, child_workspace, frontier.depth + 1, tests.path_gains)
