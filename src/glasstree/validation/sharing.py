"""Work that several fits have in common: those of several learners on the same rows, or of one on several folds.

CART with and without the 1-SE rule grows the same eleven trees, and all distilled trees learn from the same teacher.
The first learner that needs such a thing does the work, and the others are given its result.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glasstree.criteria.base import Criterion
from glasstree.data.dataset import Dataset
from glasstree.grow.formulas.grower import grow_model_tree
from glasstree.grow.params import GrowthParams
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

Result = TypeVar("Result")


class _Entry(NamedTuple):
    inputs: object
    result: Any
    seconds: float  # that the work would take if nothing were shared


class SharedWork:
    """The results of work on one table. It is for one thread, and the results must not be changed."""

    def __init__(self, table: Dataset, timer: Callable[[], float] = time.perf_counter) -> None:
        self._table = table
        self._timer = timer
        self._seconds_saved = 0.0
        self._entries: list[_Entry] = []

    def clock(self) -> float:
        """The time as it would be if nothing were shared. It jumps ahead whenever a result is used again."""
        return self._timer() + self._seconds_saved

    def result(self, work: Callable[[], Result], dataset: Dataset, inputs: tuple[Any, ...]) -> Result:
        """What `work` gives, which may depend only on the dataset and on `inputs`.

        The dataset may be the table with other weights and counts. Work on any other is done each time.
        """
        table = self._table
        if any(getattr(dataset, name) is not getattr(table, name) for name in ("X", "y", "groups", "times")):
            return work()
        all_inputs = _comparable((dataset.weights, dataset.counts, inputs))
        entry = next((entry for entry in self._entries if entry.inputs == all_inputs), None)
        if entry is None:
            start = self.clock()
            entry = _Entry(all_inputs, work(), seconds=self.clock() - start)
            self._entries.append(entry)
        else:
            self.skip(entry.seconds)
        result: Result = entry.result
        return result

    def skip(self, seconds: float) -> None:
        """Move the clock on by the time of some work that did not have to be done."""
        self._seconds_saved += seconds


class ModelTrees:
    """The model trees that were grown for one fit and its folds.

    A tree is found by the content of its rows, so no fold can be given one that has seen other rows.
    """

    def __init__(self) -> None:
        self._entries: dict[object, _Entry] = {}

    def tree(self, rows: Dataset, params: GrowthParams) -> tuple[Tree, float]:
        """The unpruned tree of these rows, and the seconds that were saved if it had been grown before."""
        content = tuple(map(_comparable, (rows.X, rows.y, rows.weights, rows.counts)))
        inputs = _comparable(params)
        entry = self._entries.get(content)
        if entry is not None and entry.inputs == inputs:
            return entry.result, entry.seconds
        start = time.perf_counter()
        tree = grow_model_tree(rows, params)
        self._entries[content] = _Entry(inputs, tree, seconds=time.perf_counter() - start)
        return tree, 0.0


def _comparable(value: Any) -> object:
    """The value in a form that `==` compares by its content."""
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple | list):
        return [_comparable(item) for item in value]
    if isinstance(value, GrowthParams | Task):
        return type(value), [_comparable(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, Criterion):
        return type(value)
    return value
