"""Which validation rows reach each node of a grown tree, and which of them it gets wrong as a leaf."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.traverse.routing import visits
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

MAX_ROWS = 1000  # nobody checks a larger set by hand


@dataclass(frozen=True)
class ValidationRows:
    """Both are by node, and have the rows' numbers as the user knows them."""

    reaching: dict[int, list[int]]
    wrong: dict[int, list[int]]


def validation_rows(grown: Tree, task: Task, dataset: Dataset, rows: Array, numbers: Array) -> ValidationRows | None:
    """Follow these `rows` of the dataset, unless they are too many. `numbers` are by row of the dataset."""
    if len(rows) > MAX_ROWS:
        return None
    found = ValidationRows(defaultdict(list), defaultdict(list))
    decisions = task.decide(grown.values)
    for batch in visits(grown, dataset.X, rows):
        is_wrong = np.any(decisions[batch["node"]] != dataset.y[batch["row"]], axis=1)
        for node, number, wrong in zip(batch["node"].tolist(), numbers[batch["row"]].tolist(), is_wrong, strict=True):
            found.reaching[node].append(number)
            if wrong:
                found.wrong[node].append(number)
    return found
