"""Information gain (Quinlan, 1986) and the gain ratio (Quinlan, 1993)."""

import math
from typing import Any, ClassVar

import numpy as np

from glasstree import measures
from glasstree.arrays import Array, read_only
from glasstree.criteria.base import SUMS, WEIGHT, ClassificationCriterion, Lookups
from glasstree.language import tr, tr_noop

_WHOLE_NUMBERS = np.arange(2.0**16)
X_LOG_X = read_only(_WHOLE_NUMBERS * np.log2(np.maximum(_WHOLE_NUMBERS, 1)))


def x_log_x(x: float, table: Array) -> float:
    """x log₂ x. Most weights are small whole numbers, and looking them up in `X_LOG_X` is faster than a logarithm."""
    if x <= 0:
        return 0.0
    if x < len(table) and int(x) == x:
        return float(table[np.uint64(int(x))])  # an unsigned index spares the test for counting from the end
    return x * math.log2(x)


class Entropy(ClassificationCriterion):
    name = "entropy"
    aliases: ClassVar[tuple[str, ...]] = ("log_loss",)
    label = tr_noop("entropy")
    heading = tr_noop("entropy")

    @property
    def aim(self) -> str:
        return tr("largest gain")

    @property
    def impurity_name(self) -> str:
        return Entropy.name

    @property
    def figures(self) -> tuple[str, ...]:
        return "gain", "split_info", "gain_ratio"

    def impurity(self, counts: Array) -> Any:
        return measures.entropy(counts)

    @staticmethod
    def proxy_impurity(stats: Array, lookups: Lookups, means: Array) -> float:
        # Weight × entropy = W log W − Σ w log w. For 2 rows of each of two classes, that is 8 − (2 + 2) = 4 bits.
        total = 0.0
        for index in range(SUMS, len(stats)):
            total += x_log_x(stats[index], lookups.x_log_x)
        return x_log_x(stats[WEIGHT], lookups.x_log_x) - total / len(means)


class GainRatio(Entropy):
    name = "gain_ratio"
    aliases = ()
    shares_kernel_with = Entropy.name
    by_ratio = True

    @property
    def aim(self) -> str:
        return tr("largest gain ratio")
