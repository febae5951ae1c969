"""The weights that growing uses, and the way back from them to the user's."""

from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.data.sample import Sample
from glasstree.tree.objective import Objective


@dataclass(frozen=True)
class Weighing:
    weights: Array  # by row of the sample, or from histograms by class
    total: float  # over the rows in use
    unit: bool  # they are all 1
    scale: float  # the user's weight for one of ours
    stakes: Array | None  # by class, if there are costs


def weigh(sample: Sample, rows: Array, objective: Objective, mean_of_one: bool) -> Weighing:
    used = sample.weights if len(rows) == len(sample) else sample.weights[rows]
    uniform = bool(used.min() == used.max())
    # Unless counts matter, a power of two brings the weights near 1 without rounding them.
    scale = float(used[0] if uniform else used.mean() if mean_of_one else power_below(used.mean()))
    weights, stakes = sample.weights / scale, None
    if objective.costs is not None:
        labels = sample.targets[:, 0].astype(np.intp)
        stakes = objective.stakes(np.bincount(labels[rows], used, len(objective.costs)))
        weights *= stakes[labels]
    return Weighing(weights, float(used.sum()) / scale, uniform and stakes is None, scale, stakes)


def power_below(weight: float) -> float:
    return float(2.0 ** np.floor(np.log2(weight)))
