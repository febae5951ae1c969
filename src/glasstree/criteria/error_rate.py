"""The misclassification rate, 1 − max p."""

from typing import Any

from glasstree import measures
from glasstree.arrays import Array
from glasstree.criteria.base import ClassificationCriterion, Lookups
from glasstree.language import tr_noop


class ErrorRate(ClassificationCriterion):
    name = "error"
    label = tr_noop("error rate")
    heading = tr_noop("error rate")
    proxy_omits_weight = True

    def impurity(self, counts: Array) -> Any:
        return measures.error_rate(counts)

    @staticmethod
    def proxy_impurity(stats: Array, lookups: Lookups, means: Array) -> float:
        n_targets = len(means)
        right = 0.0
        for target in range(n_targets):
            largest_class = 0.0
            for index in range(lookups.class_bounds[target], lookups.class_bounds[target + 1]):
                largest_class = max(largest_class, stats[index])
            right += largest_class
        return -right / n_targets
