"""The Gini impurity, 1 − Σ p² (Breiman, Friedman, Olshen and Stone, 1984)."""

from typing import Any

from glasstree import measures
from glasstree.arrays import Array
from glasstree.criteria.base import SUMS, WEIGHT, ClassificationCriterion, Lookups
from glasstree.language import tr_noop


def negated_sum_of_squares(stats: Array, lookups: Lookups, means: Array) -> float:
    """The proxy impurity of Gini and of squared error, which is the same formula.

    For 3 rows of one class and 1 of another it is −(9 + 1) / 4 = −2.5. Adding the weight gives 1.5, or 4 × 0.375.
    """
    total = 0.0
    for index in range(SUMS, len(stats)):
        total += stats[index] * stats[index]
    return float(-total / (stats[WEIGHT] * len(means)))


class Gini(ClassificationCriterion):
    name = "gini"
    label = tr_noop("Gini")
    heading = tr_noop("Gini index")
    proxy_omits_weight = True
    proxy_impurity = staticmethod(negated_sum_of_squares)

    def impurity(self, counts: Array) -> Any:
        return measures.gini(counts)
