"""A row's segment, and what a survival tree says of it. The exports and `glasstree predict` give the same figures."""

import math
from collections.abc import Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.segments.choosing import usual_segmentation
from glasstree.explain.survival import SURVIVAL_PREFIX, known_survival
from glasstree.traverse.routing import main_leaves
from glasstree.traverse.survival import predict_survival
from glasstree.tree.model import Model
from glasstree.tree.survival_curve import survival_curve
from glasstree.tree.tasks.survival import as_survival
from glasstree.tree.wording import value_text

GROUP_COLUMN = "risk_group"
MEDIAN_COLUMN = "median_survival"


def group_numbers(model: Model) -> dict[int, int]:
    """By leaf, the number of its segment in a tree with an event or with survival times. The riskiest is 1."""
    segmentation = usual_segmentation(model)
    assert segmentation is not None
    return {leaf: number for number, leaf in enumerate(segmentation.leaves.tolist(), 1)}


def groups_of(model: Model, X: Array) -> Array:
    """For each encoded row, the number of its main leaf's segment."""
    numbers = group_numbers(model)
    by_node = np.array([numbers.get(node, 0) for node in range(len(model.tree))])
    return by_node[main_leaves(model.tree, X)]


class RiskGroups:
    """A survival tree's leaves, numbered from the highest risk as its segments are. The dicts are by leaf."""

    def __init__(self, model: Model, times: Sequence[float] = ()) -> None:
        """The `times` are by default those that the model shows."""
        self._model = model
        self.times = tuple(times) or as_survival(model.task).shown_times(model.tree)
        self.numbers = group_numbers(model)
        self._curves = {leaf: survival_curve(model.tree, leaf) for leaf in self.numbers}
        self.medians = {leaf: curve.median for leaf, curve in self._curves.items() if math.isfinite(curve.median)}
        self._known_survival = {
            leaf: known_survival(curve, self.times)["survival"].tolist() for leaf, curve in self._curves.items()
        }

    def survival_at(self, time: float) -> dict[int, float]:
        return {leaf: float(curve.at(time)["survival"].iloc[0]) for leaf, curve in self._curves.items()}

    def unknown_at(self, time: float) -> list[int]:
        """The leaves whose follow-up ended earlier, with some rows still free of the event."""
        column = self.times.index(time)
        return [leaf for leaf, survival in self._known_survival.items() if math.isnan(survival[column])]

    def steps(self, leaf: int) -> tuple[list[float], list[float]]:
        """The times of a leaf's events, and its survival at the start and after each of those."""
        table = self._curves[leaf].to_frame()
        at_events = table[table["events"] > 0]
        return at_events.index.tolist(), [1.0, *at_events["survival"].tolist()]

    def columns(self, X: Array) -> dict[str, Array]:
        """For encoded rows, with NaN for what is not known.

        A row that is shared among leaves gets the blend of their survival. All else is that of its main leaf.
        """
        tree = self._model.tree
        leaves = main_leaves(tree, X)
        numbers = np.array([self.numbers.get(node, 0) for node in range(len(tree))])
        medians = np.array([self.medians.get(node, np.nan) for node in range(len(tree))])
        columns = {GROUP_COLUMN: numbers[leaves], MEDIAN_COLUMN: medians[leaves]}
        survival_by_time = predict_survival(self._model, X, np.array(self.times)).T
        for time, survival in zip(self.times, survival_by_time, strict=True):
            columns[survival_column(time)] = np.where(np.isin(leaves, self.unknown_at(time)), np.nan, survival)
        return columns


def survival_column(time: float) -> str:
    """Such as survival_365, or survival_0_5 for a half, since some databases allow no point in a name."""
    digits = value_text(float(time)).replace("+", "")
    return SURVIVAL_PREFIX + digits.replace(".", "_").replace("-", "_")
