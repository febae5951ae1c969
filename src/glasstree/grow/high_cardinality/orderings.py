"""Categories in the order of their effects, as further columns, and the way back to tests on categories."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Column
from glasstree.grow.design_effect import find_clusters, residuals_by_cluster
from glasstree.grow.high_cardinality.effects import Effects, estimate_effects
from glasstree.grow.high_cardinality.pilot import grow_pilot, residuals_of
from glasstree.grow.lists import sort_columns
from glasstree.grow.params import GrowthParams, Ordering
from glasstree.grow.residuals import Residuals
from glasstree.traverse.reshaping import cut_tree
from glasstree.tree.layout import LEVEL, LEVELS, THRESHOLD, TIE
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

_MAX_ORDERINGS_PER_COLUMN = 32
_N_STEPS = 32  # with few different cuts, the nodes of a large tree can share their tables of categories
_COMPARED_DECIMALS = 9  # numbers are rounded before sorting, so that rounding errors cannot order equal ones


def find_orderings(
    dataset: Dataset, rows: Array, params: GrowthParams, workers: Workers, lists: Array | None = None
) -> tuple[Ordering, ...]:
    """For each high-cardinality column, an ordering for each class or target that it has an effect on.

    `lists` are the sorted lists of these rows, if they are at hand. They are left as they are.
    """
    # Histograms cannot use orderings, and a binned tree must be the same whether or not histograms grow it.
    if not params.high_cardinality or params.bins is not None:
        return ()
    training = dataset if len(rows) == len(dataset) else dataset.take(rows)
    if lists is None:
        lists = sort_columns(training.X, workers)
    pilot = grow_pilot(dataset, rows, lists, params, workers)
    root_only = cut_tree(pilot, np.ones(len(pilot), bool))
    pilot_residuals = residuals_of(pilot, training, params.task)
    mean_residuals = residuals_of(root_only, training, params.task)

    orderings = []
    for column in params.high_cardinality:
        orderings += _column_orderings(training, column, pilot_residuals, mean_residuals, params)
        if np.isnan(training.X[:, column]).any():
            # This one can only separate known from missing values. That involves no choice, so its gain is all real.
            n_levels = len(params.schema.columns[column].levels)
            orderings.append(Ordering(column, ranks=np.zeros(n_levels), neutral_rank=0, reliability=1.0))
    return tuple(orderings)


def with_orderings(
    dataset: Dataset, params: GrowthParams, orderings: tuple[Ordering, ...]
) -> tuple[Dataset, GrowthParams]:
    """The dataset and parameters with a column of ranks for each ordering, after the table's own columns."""
    n_columns = len(params.schema.columns)
    by_position = dict(enumerate(orderings, start=n_columns))
    X = np.empty((len(dataset), n_columns + len(orderings)), order="F")
    X[:, :n_columns] = dataset.X
    for position, ordering in by_position.items():
        # A missing value gets the code -1, which finds the NaN after the ranks.
        levels = np.nan_to_num(dataset.X[:, ordering.column], nan=-1).astype(np.intp)
        X[:, position] = np.append(ordering.ranks, np.nan)[levels]
    rank_columns = [Column("") for _ in orderings]
    schema = replace(params.schema, columns=(*params.schema.columns, *rank_columns))
    return replace(dataset, X=X), replace(params, schema=schema, orderings=by_position)


def with_category_tests(tree: Tree, orderings: dict[int, Ordering]) -> Tree:
    """Write each cut of an ordering as a test on its categories, including those without rows in the node."""
    nodes = tree.nodes.copy()
    tables = [tree.levels]
    n_entries = len(tree.levels)
    for position, ordering in orderings.items():
        is_cut = (nodes["kind"] == THRESHOLD) & (nodes["column"] == position)
        lowest, highest = _ranks_that_reach(tree, is_cut)
        cuts = np.column_stack([np.floor(nodes["threshold"]), lowest, highest])[is_cut]

        # Nodes with the same cut share one table.
        distinct_cuts, cut_of_node = np.unique(cuts, axis=0, return_inverse=True)
        other_branches, table_starts, table_stops = np.empty((3, len(distinct_cuts)), np.int32)
        for index, (threshold, lowest_rank, highest_rank) in enumerate(distinct_cuts.tolist()):
            table, other_branch = category_table(ordering, threshold, lowest_rank, highest_rank)
            tables.append(table)
            other_branches[index] = other_branch
            table_starts[index] = n_entries
            n_entries += len(table)
            table_stops[index] = n_entries

        cut_of_node = cut_of_node.ravel()
        nodes["other"][is_cut] = other_branches[cut_of_node]
        nodes["table_start"][is_cut] = table_starts[cut_of_node]
        nodes["table_stop"][is_cut] = table_stops[cut_of_node]
        nodes["kind"][is_cut] = LEVELS
        nodes["column"][is_cut] = ordering.column
        nodes["threshold"][is_cut] = 0.0
    return replace(tree, nodes=nodes, levels=np.concatenate(tables))


def category_table(
    ordering: Ordering, threshold: float, lowest: float = -np.inf, highest: float = np.inf
) -> tuple[Array, int]:
    """The table of the categories on one side of a cut, and the branch of all other categories.

    The others go to the side where an effect of 0 lies, so that unseen categories go there too. Only the ranks from
    `lowest` to `highest` can reach the cut, so no others are listed. With the ranks [2, 0, 1, 3], a neutral rank of 1
    and a threshold of 1.5, the table sends categories 0 and 3 to branch 1, and the others take branch 0.
    """
    ranks = ordering.ranks
    if ordering.neutral_rank > threshold:
        other_branch = 1
        is_on_listed_side = ranks <= threshold
    else:
        other_branch = 0
        is_on_listed_side = ranks > threshold
    listed = np.flatnonzero(is_on_listed_side & (ranks >= lowest) & (ranks <= highest))
    table = np.empty(len(listed), LEVEL)
    table["level"] = listed
    table["branch"] = 1 - other_branch
    return table, other_branch


def _ranks_that_reach(tree: Tree, is_cut: Array) -> tuple[Array, Array]:
    """By node, the lowest and the highest rank that the cuts above it let through."""
    lowest = np.full(len(tree), -np.inf)
    highest = np.full(len(tree), np.inf)
    depth_starts = tree.depths.searchsorted(np.arange(1, tree.depths[-1] + 2))
    for start, stop in pairwise(depth_starts.tolist()):
        children = np.arange(start, stop)
        parents = tree.parents[children]
        is_left = children == tree.nodes["first_child"][parents]
        last_left_rank = np.floor(tree.nodes["threshold"][parents])
        lowest[children] = np.where(is_cut[parents] & ~is_left, last_left_rank + 1, lowest[parents])
        highest[children] = np.where(is_cut[parents] & is_left, last_left_rank, highest[parents])
    return lowest, highest


def _column_orderings(
    training: Dataset,
    column: int,
    pilot_residuals: list[Residuals],
    mean_residuals: list[Residuals],
    params: GrowthParams,
) -> list[Ordering]:
    """The most reliable orderings of one column. Both lists of residuals have an item for each class or target."""
    orderings = []
    for from_pilot, from_mean in zip(pilot_residuals, mean_residuals, strict=True):
        by_pilot = _order_by_residuals(training, column, from_pilot, params)
        if by_pilot is None:
            continue
        orderings.append(by_pilot)
        # Where other columns only echo this one, the pilot has taken part of its effect. Plain means keep that part.
        by_mean = _order_by_residuals(training, column, from_mean, params)
        if by_mean is not None and by_mean.reliability > by_pilot.reliability * (1 + TIE):
            orderings.append(by_mean)
    orderings.sort(key=lambda ordering: -round(ordering.reliability, _COMPARED_DECIMALS))
    return orderings[:_MAX_ORDERINGS_PER_COLUMN]


def _order_by_residuals(training: Dataset, column: int, residuals: Residuals, params: GrowthParams) -> Ordering | None:
    """The ordering of a column's categories by their effects on these residuals, or None if they have none."""
    known_rows = np.flatnonzero(~np.isnan(training.X[:, column]))
    if len(known_rows) < len(training):
        residuals = residuals.take(known_rows)
    if not residuals.values.any():
        return None
    levels = training.X[known_rows, column].astype(np.intp)
    if training.groups is not None:
        levels, cluster_of_row = find_clusters(levels, training.groups[known_rows])
        residuals = residuals_by_cluster(residuals, cluster_of_row)
    n_levels = len(params.schema.columns[column].levels)
    effects = estimate_effects(levels, n_levels, residuals, params.in_forest)
    if effects is None:
        return None
    return _rank_effects(column, effects, levels, residuals.cases)


def _rank_effects(column: int, effects: Effects, levels: Array, cases: Array) -> Ordering:
    """Group the effects into a few ranks.

    The steps between ranks lie at equal shares of the cases. More lie at equal distances, so that any wide interval
    without categories has one.
    """
    scaled_effects = (effects.by_level / np.abs(effects.by_level).max()).round(_COMPARED_DECIMALS)
    shares = np.arange(1, _N_STEPS) / _N_STEPS
    cases_by_level = np.bincount(levels, cases, len(scaled_effects))
    steps_by_share = np.quantile(scaled_effects, shares, weights=cases_by_level, method="inverted_cdf")
    steps_by_distance = scaled_effects.min() + shares * np.ptp(scaled_effects)
    steps = np.union1d(steps_by_share, steps_by_distance)
    return Ordering(
        column=column,
        ranks=steps.searchsorted(scaled_effects).astype(np.float64),
        neutral_rank=int(steps.searchsorted(0.0)),
        reliability=effects.reliability,
    )
