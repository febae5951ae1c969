"""Work that several learners have in common when they are fitted on the same rows, as in `compare`.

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
from glasstree.grow.params import GrowthParams
from glasstree.tree.tasks.base import Task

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
            self._seconds_saved += entry.seconds
        result: Result = entry.result
        return result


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
