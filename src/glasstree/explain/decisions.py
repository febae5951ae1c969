"""Each decision of a pruning method, in the order in which it was taken, with the numbers that were compared."""

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.explain.weakest_links import link_strengths
from glasstree.pruning.names import METHODS
from glasstree.pruning.path import node_costs
from glasstree.tree.history import PruningHistory
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree


def pruning_decisions(pruned: PruningHistory, task: Task) -> pd.DataFrame:
    """One row for each decision, with the `node` of the grown tree and the `outcome`: kept, cut or raised."""
    grown = pruned.grown
    verdicts = pruned.verdicts
    if grown is None or not verdicts:
        return pd.DataFrame(columns=["node", "outcome"])
    if "node" in verdicts:  # a method that may examine a node twice keeps its own log, which is already in order
        return pd.DataFrame(verdicts)

    table = pd.DataFrame(verdicts).rename_axis("node")
    if pruned.path is not None:
        table = _with_cost_complexity(table, grown, node_costs(grown, task, pruned.path.cost))
    table = table.assign(outcome=np.where(table["cut"], "cut", "kept"), negated_depth=-grown.depths)
    table = table[table["judged"]]

    # The nodes are in breadth-first order, which is that of a top-down method.
    is_top_down = METHODS[str(pruned.method)]._top_down
    if not is_top_down:
        sort_keys = ["negated_depth"] if pruned.path is None else ["alpha", "negated_depth"]
        table = table.sort_values(sort_keys, kind="stable")
    if pruned.held_weight:
        table = _with_validation_loss(table, grown, verdicts["as_leaf"], is_top_down)
    return table.drop(columns=["judged", "cut", "negated_depth"]).reset_index()


def _with_cost_complexity(table: pd.DataFrame, grown: Tree, costs_as_leaf: Array) -> pd.DataFrame:
    """Add Breiman's g in the full tree, and the figures behind it."""
    costs_as_subtree, n_leaves, g = link_strengths(grown, costs_as_leaf)
    return table.assign(as_leaf=costs_as_leaf, as_subtree=costs_as_subtree, n_leaves=n_leaves, g=g)


def _with_validation_loss(table: pd.DataFrame, grown: Tree, losses_as_leaf: Array, is_top_down: bool) -> pd.DataFrame:
    """Add the whole tree's loss on the validation set before each decision, and after the change that it considered."""
    change_if_cut = table["as_leaf"] - table["as_subtree"]
    if is_top_down:  # it starts from the root alone, and each change adds a split
        initial_loss = losses_as_leaf[0]
        change = -change_if_cut
        is_accepted = ~table["cut"]
    else:  # it starts from the grown tree, and each change cuts a node
        initial_loss = losses_as_leaf[grown.is_leaf].sum()
        change = change_if_cut
        is_accepted = table["cut"]
    accepted_change = change * is_accepted
    loss_before = initial_loss + accepted_change.cumsum() - accepted_change
    return table.assign(loss_before=loss_before, loss_after=loss_before + change)
