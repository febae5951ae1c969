"""Finding each column's best split of each node in a frontier, with the kernel that suits the column."""

import threading

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.frontier import Frontier
from glasstree.grow.targets import GrowthTargets
from glasstree.kernels.chance import discount_gains
from glasstree.kernels.charges import charge_for_choice
from glasstree.kernels.cuts import scan_cuts
from glasstree.kernels.grouping import new_merging, scan_grouped
from glasstree.kernels.layout import (
    ABSOLUTE_ERROR,
    CANDIDATE,
    ENTROPY,
    GROUPED,
    MULTIWAY,
    NO_GAIN,
    ONE_VS_REST,
    Matrix,
    Scoring,
)
from glasstree.kernels.level_stats import Groups
from glasstree.kernels.levels import scan_multiway, scan_two_way
from glasstree.kernels.median_sums import MedianScratch
from glasstree.kernels.medians import scan_medians
from glasstree.kernels.sweeps import N_SCRATCH, entropy_steps

_EMPTY_CANDIDATE = np.array((NO_GAIN, 0.0, 0, 0), CANDIDATE).tobytes()


class ColumnGroup:
    """Some columns that one thread scans, and whose lists it partitions."""

    def __init__(self, positions: Array, columns: Array) -> None:
        is_categorical = columns["n_levels"][positions] > 0
        self.positions = positions
        self.numeric = positions[~is_categorical]
        self.categorical = positions[is_categorical]


class _Scratch(threading.local):
    """The arrays that scans work in. Each thread that touches this object gets arrays of its own."""

    def __init__(self, n_groups: int, stats_length: int, merges_groups: bool) -> None:
        """A group is the rows of a node that have one category, or a missing value."""
        self.stats = np.zeros((N_SCRATCH, stats_length))
        self.counts = np.zeros((2, stats_length), np.int64)
        if n_groups > 1:
            group_stats = np.empty((n_groups, stats_length))
            keys = np.empty(n_groups)
            order = np.empty(n_groups, np.int64)
            sides = np.zeros(n_groups, np.int8)
            whole, left, right = self.stats[:3]
            self.groups = Groups(group_stats, keys, order, sides, whole, left, right)
            self.merging = new_merging(n_groups, stats_length) if merges_groups else None


class Search:
    """Fills in the candidates of one tree.

    A scan kernel has several methods, and an argument for each. The methods that are not wanted get None instead of
    False, because Numba then does not compile them.
    """

    def __init__(
        self,
        columns: Array,
        scoring: Scoring,
        targets: GrowthTargets,
        n_cases: int,
        y: Array,
        has_unit_weights: bool,
        X: Matrix | None,
        charge_choice: bool,
    ) -> None:
        """`X` is given only if the penalty for a threshold depends on the spacing of the values, as in C5.0."""
        self._columns = columns
        self._scoring = scoring
        self._y = y
        self._X = X
        self._charge_choice = charge_choice
        self._has_high_cardinality = bool(columns["high_cardinality"].any())
        max_slots = max(n_cases, len(y))  # a part of a row has a slot, though it is less than a case
        max_categories_in_node = min(int(columns["n_levels"].max()), max_slots)
        self._scratch = _Scratch(max_categories_in_node + 1, targets.stats_length, scoring.level_split == GROUPED)

        # Thresholds have two fast methods, and neither of them can check a monotonic constraint.
        is_unconstrained = not columns["monotonic_cst"].any()
        self._by_mean = True if scoring.by_mean and is_unconstrained else None
        self._entropy_steps = None
        if has_unit_weights and is_unconstrained and scoring.criterion == ENTROPY and y.shape[1] == 1:
            self._entropy_steps = entropy_steps(n_cases)

        # Exactly one method parts categories into two subsets.
        self._one_vs_rest: bool | None = None
        self._in_order_of_means: bool | None = None
        self._by_subset_search: bool | None = None
        if scoring.level_split == ONE_VS_REST:
            self._one_vs_rest = True
        elif targets.n_sums <= targets.max_sums_for_sorted_categories:
            self._in_order_of_means = True
        else:
            self._by_subset_search = True

    def fill(self, frontier: Frontier, group: ColumnGroup, candidates: Array) -> None:
        """Fill in `candidates[member, column]` for the columns of the group."""
        if self._scoring.criterion == ABSOLUTE_ERROR:
            self._fill_by_medians(frontier, group.positions, candidates)
            return
        if len(group.numeric):
            self._fill_numeric(frontier, group.numeric, candidates)
        if len(group.categorical):
            self._fill_categorical(frontier, group.categorical, candidates)

    def discount(self, frontier: Frontier, candidates: Array, binned: bool) -> None:
        """Once all candidates are filled in, lower the gains that chance may have given."""
        layer = frontier.layer
        members = frontier.members
        lists = frontier.workspace.lists
        slots = frontier.workspace.slots
        if self._has_high_cardinality:
            discount_gains(layer, members, lists, slots, self._columns, self._scoring, binned, candidates)
        if self._charge_choice:
            charge_for_choice(layer, members, lists, slots, self._columns, self._scoring, candidates)

    def _fill_by_medians(self, frontier: Frontier, positions: Array, candidates: Array) -> None:
        workspace = frontier.workspace
        ranked = new_median_scratch(self._y, int(frontier.sizes.max()))
        scan_medians(
            frontier.layer,
            frontier.members,
            workspace.lists,
            workspace.slots,
            self._columns,
            positions,
            self._scoring,
            ranked,
            workspace.sides,
            candidates,
        )

    def _fill_numeric(self, frontier: Frontier, positions: Array, candidates: Array) -> None:
        workspace = frontier.workspace
        scratch = self._scratch
        by_counts = None
        if self._entropy_steps is not None and workspace.slots.unit:
            by_counts = (self._entropy_steps, scratch.counts)
        by_stats = None if self._by_mean or by_counts else True
        scan_cuts(
            frontier.layer,
            frontier.members,
            workspace.lists,
            workspace.slots,
            self._columns,
            positions,
            self._scoring,
            scratch.stats,
            self._by_mean,
            by_counts,
            by_stats,
            self._X,
            candidates,
        )

    def _fill_categorical(self, frontier: Frontier, positions: Array, candidates: Array) -> None:
        layer = frontier.layer
        members = frontier.members
        lists = frontier.workspace.lists
        slots = frontier.workspace.slots
        sides = frontier.workspace.sides
        columns = self._columns
        scoring = self._scoring
        groups = self._scratch.groups
        merging = self._scratch.merging
        if scoring.level_split == MULTIWAY:
            scan_multiway(layer, members, lists, slots, columns, positions, scoring, groups, candidates)
        elif merging is not None:
            scan_grouped(layer, members, lists, slots, columns, positions, scoring, groups, merging, sides, candidates)
        else:
            scan_two_way(
                layer,
                members,
                lists,
                slots,
                columns,
                positions,
                scoring,
                groups,
                sides,
                self._one_vs_rest,
                self._in_order_of_means,
                self._by_subset_search,
                candidates,
            )


def empty_candidates(n_nodes: int, n_columns: int) -> Array:
    """A table of candidates that all have NO_GAIN. Repeating bytes is faster than filling in records."""
    buffer = bytearray(_EMPTY_CANDIDATE) * (n_nodes * n_columns)
    return np.ndarray((n_nodes, n_columns), CANDIDATE, buffer)


def new_median_scratch(y: Array, max_node_size: int) -> MedianScratch:
    """The arrays that the kernels for absolute error work in."""
    n_targets = y.shape[1]
    return MedianScratch(
        targets=y,
        values=np.empty((n_targets, max_node_size)),
        ranks=np.empty((n_targets, max_node_size), np.int64),
        sums=np.empty((2, n_targets, max_node_size + 1, 2)),
        rows=np.zeros(2),
        keys=np.empty(max_node_size + 1),
        order=np.empty(max_node_size + 1, np.int64),
        bounds=np.empty(max_node_size + 2, np.int64),
    )
