"""The one grower. It splits a whole frontier of nodes at each step, so Python's share of the time stays small."""

import numpy as np

from glasstree.arrays import Array
from glasstree.data.sample import Sample
from glasstree.errors import InputError
from glasstree.grow.assembly import Step, assemble
from glasstree.grow.frontier import Frontier, Room, new_layer, new_room, tally_length
from glasstree.grow.leaf_budget import LeafBudget
from glasstree.grow.monotone import pass_bounds_down
from glasstree.grow.rules import Rules
from glasstree.grow.search import Search, new_ranked, no_candidates
from glasstree.grow.thresholds import Thresholds
from glasstree.grow.weighing import weigh
from glasstree.kernels.choice import choose, write_tests
from glasstree.kernels.dealing import assign, deal_lists, deal_slots
from glasstree.kernels.layout import ABSOLUTE_ERROR, MULTIWAY, SPLIT, Layer, Routes, as_cells
from glasstree.kernels.medians import summarise_medians
from glasstree.kernels.summary import summarise
from glasstree.kernels.surrogates import OFFER, find_surrogates
from glasstree.tree.layout import LEVEL, NO_LEVELS, NO_SURROGATES, SURROGATE
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

MAX_NODES = 50_000_000


class Grower:
    """Grows one tree on some rows of a sample. It uses up `lists`, the sorted lists of those rows."""

    def __init__(self, sample: Sample, rows: Array, lists: Array, rules: Rules, workers: Workers) -> None:
        self._rules, self._workers, self._targets = rules, workers, sample.targets
        self._cells = as_cells(sample.cells)
        self._weighing = weigh(sample, rows, rules.objective, mean_of_one=rules.min_cases > 0)
        self._thresholds = Thresholds(rules.schema, rules.threshold == "observed", sample.cells, rows)
        self._scoring, self._limits = rules.scoring(self._weighing.total), rules.limits(self._weighing.total)
        self._columns = rules.columns(len(rows))
        self._n_categorical = int(np.count_nonzero(self._columns["n_levels"]))
        self._tally_length = tally_length(rules.objective)
        binary = self._scoring.level_split != MULTIWAY or not self._n_categorical
        self._budget = LeafBudget(rules.max_leaves) if rules.max_leaves and binary else None
        self._search = self._new_search(np.arange(len(lists)))
        self._steps: list[Step] = []
        self._n_rows, self._n_nodes = len(rows), 0

        room, root = self._new_room(lists, self._weighing.unit), self._new_layer(1)
        room.slots.row[:], root.spans["stop"] = rows, len(rows)
        self._steps.append(Step(root, NO_LEVELS, NO_SURROGATES))
        self._root = Frontier(root, self._summarise(root, room, 0), room, 0)

    def grow(self) -> Tree:
        waiting = [self._root]
        del self._root
        while waiting:
            self._workers.checkpoint()
            frontier = waiting.pop()
            if len(frontier.members) > 1 and self._has_outgrown(frontier):
                waiting += frontier.halves()
            elif len(frontier.members):
                waiting += self._step(frontier)
        return assemble(self._steps, self._rules, self._weighing, self._thresholds)

    def _has_outgrown(self, frontier: Frontier) -> bool:
        """Shared rows multiply with depth. Taking a half at a time keeps memory in proportion to the table."""
        most = max(self._n_rows, 1 << 14)
        return frontier.room.lists.shape[1] > most and int(frontier.sizes.sum()) > most

    def _step(self, frontier: Frontier) -> list[Frontier]:
        layer, members, room = frontier.layer, frontier.members, frontier.room
        columns, scoring = self._columns, self._scoring
        candidates = no_candidates(len(members), len(columns))
        forced = self._rules.root_column if frontier.depth == 0 else None
        search = self._search if forced is None else self._new_search(np.array([forced]))
        search.fill(frontier, candidates)
        limits = self._limits if forced is None else self._limits._replace(above_average=False)
        levels = np.empty(choose(layer, members, candidates, columns, scoring, limits, np.empty(len(columns))), LEVEL)
        ceilings = None
        if self._budget:
            ceilings = self._budget.admit(layer, members, frontier.ceilings, self._steps[0].children.nodes["loss"][0])
        n_children, n_levels = write_tests(
            layer, members, candidates, columns, room.lists, room.sides, room.slots.row, self._cells,
            scoring.level_split, len(self._steps), levels,
        )  # fmt: skip
        if n_children == 0:
            return []
        self._n_nodes += n_children
        if self._n_nodes > MAX_NODES:
            raise InputError(f"The tree has passed {MAX_NODES:,} nodes. Limit it with max_depth or min_samples_leaf.")
        members = members[layer.spans["fate"][members] == SPLIT]
        children = self._new_layer(n_children)
        routes = Routes(layer.nodes, levels[:n_levels], NO_SURROGATES)
        fractional = self._rules.missing == "fractional"
        n_slots, shared = assign(layer, members, routes, self._cells, room.slots, fractional, room.branches, children)
        if self._rules.missing == "surrogate" and self._rules.max_surrogates:
            routes = self._add_surrogates(frontier, members, routes)
            assign(layer, members, routes, self._cells, room.slots, fractional, room.branches, children)
        self._steps.append(Step(children, routes.levels, routes.surrogates))

        new = self._new_room(np.empty((len(columns), n_slots), np.int64), unit=False) if shared else room.turned()
        deal_slots(layer, members, room.slots, room.branches, children, not shared, new.slots, room.moves)
        open_children = self._summarise(children, new, frontier.depth + 1)
        if self._rules.trends:
            pass_bounds_down(layer, members, columns, children)
        if len(open_children):
            spare, cursors = np.empty(room.lists.shape[1], np.int64), np.empty(n_children, np.int64)
            deal_lists(
                layer, members, room.lists, self._search.wanted, room.branches, room.moves, children, not shared,
                new.lists, spare, cursors,
            )  # fmt: skip
        return [Frontier(children, open_children, new, frontier.depth + 1, ceilings)]

    def _summarise(self, layer: Layer, room: Room, depth: int) -> Array:
        """Fill in a new layer's statistics, and return its nodes that may split."""
        members = np.empty(len(layer.nodes), np.int64)
        weights = self._weighing.weights
        n_open = summarise(layer, room.slots, self._targets, weights, self._scoring, self._limits, depth, members)
        if self._scoring.criterion == ABSOLUTE_ERROR:
            largest = int((layer.spans["stop"] - layer.spans["start"]).max())
            summarise_medians(layer, room.slots, new_ranked(self._targets, largest))
        return members[:n_open]

    def _add_surrogates(self, frontier: Frontier, members: Array, routes: Routes) -> Routes:
        room, columns = frontier.room, self._columns
        most = min(self._rules.max_surrogates, len(columns))
        table_sizes = np.minimum(frontier.sizes, columns["n_levels"].max())
        levels = np.empty(len(routes.levels) + (min(most, self._n_categorical) + 1) * int(table_sizes.sum()), LEVEL)
        levels[: len(routes.levels)] = routes.levels
        surrogates, next_values = np.zeros(most * len(members), SURROGATE), np.empty(most * len(members))
        sums = np.empty((2, int(frontier.layer.nodes["n_children"][members].max())))
        n_surrogates, n_levels = find_surrogates(
            frontier.layer, members, room.lists, room.slots, room.branches, columns, self._cells, most, sums,
            np.empty(len(columns), OFFER), levels, len(routes.levels), surrogates, next_values,
        )  # fmt: skip
        surrogates = surrogates[:n_surrogates]
        self._thresholds.place(surrogates, next_values)
        return Routes(routes.nodes, levels[:n_levels].copy(), surrogates)

    def _new_search(self, wanted: Array) -> Search:
        return Search(wanted, self._columns, self._scoring, self._tally_length, self._targets)

    def _new_layer(self, size: int) -> Layer:
        return new_layer(size, self._tally_length, self._targets.shape[1])

    def _new_room(self, lists: Array, unit: bool) -> Room:
        return new_room(lists, self._targets.shape[1], self._n_categorical, unit)
