"""The pilot: a small tree on the columns that do not have many categories.

Effects are estimated from its residuals. So what the other columns explain neither blurs them nor counts twice.
"""

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.grow.driver import Grower
from glasstree.grow.params import GrowthParams
from glasstree.grow.residuals import Residuals
from glasstree.grow.targets import growth_targets
from glasstree.grow.weights import count_cases
from glasstree.kernels.layout import FIRST_MISSING
from glasstree.traverse.reshaping import cheapest_cut, cut_tree
from glasstree.traverse.routing import find_ends
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

_MAX_LEAVES = 50
_MIN_CASES_PER_LEAF = 20
# A leaf must remove the loss of this many average cases. That is about what the best split of pure noise does.
_LEAF_PENALTY_IN_CASES = 10


def grow_pilot(dataset: Dataset, rows: Array, lists: Array, params: GrowthParams, workers: Workers) -> Tree:
    """Grow and prune the pilot. `lists` are the sorted lists of the rows, and are left as they are."""
    min_cases = max(_MIN_CASES_PER_LEAF, count_cases(dataset, rows) // _MAX_LEAVES)
    task = params.task.with_usual_criterion()
    pilot_params = GrowthParams(params.schema, task, min_rows_in_leaf=min_cases, min_rows_to_split=2 * min_cases)

    # The high-cardinality columns are hidden by marking all of their values as missing.
    pilot_lists = lists.copy()
    pilot_lists[list(params.high_cardinality)] = FIRST_MISSING | np.arange(len(rows))
    with progress.step(share=0.0):  # it must not pass for the tree that follows
        pilot = Grower(dataset, rows, pilot_lists, pilot_params, workers).grow()

    losses = pilot.nodes["loss"]
    loss_per_case = losses[pilot.is_leaf].sum() / pilot.nodes["rows"][0]
    cut, _ = cheapest_cut(pilot, losses + _LEAF_PENALTY_IN_CASES * loss_per_case, on_ties=True)
    return cut_tree(pilot, cut)


def residuals_of(tree: Tree, dataset: Dataset, task: Task) -> list[Residuals]:
    """What a tree leaves unexplained of each class or numeric target."""
    leaves = find_ends(tree, dataset.X) if len(tree) > 1 else np.zeros(len(dataset), np.intp)
    weights = dataset.case_weights / dataset.mean_case_weight
    by_outcome = growth_targets(task).residuals(tree, leaves, dataset.y)
    return [Residuals(values, weights, dataset.cases) for values in by_outcome]
