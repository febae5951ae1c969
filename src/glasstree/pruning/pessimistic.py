"""Pessimistic error pruning."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from glasstree.language import tr_noop
from glasstree.pruning.method import Pruning
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.history import Pruned
from glasstree.tree.layout import TIE
from glasstree.tree.tasks.classification import Classification, as_classification
from glasstree.validation.context import FitContext


@dataclass(eq=False, repr=False)
class Pessimistic(Pruning):
    """Pessimistic pruning: keep a subtree only if it beats a leaf by more than one standard error (Quinlan, 1987).

    It works from the top down, on the training rows alone. Each leaf with rows is charged half an error more than it
    makes. Its name is `"pessimistic"`, and it needs a single target with classes.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> from glasstree.pruning import Pessimistic
    >>> X = [[size] for size in range(12)]
    >>> y = ["low"] * 5 + ["high", "low"] + ["high"] * 5
    >>> CARTClassifier(pruning=None).fit(X, y).get_n_leaves()
    4
    >>> CARTClassifier(pruning=Pessimistic()).fit(X, y).get_n_leaves()
    2
    """

    _name = "pessimistic"
    _title = tr_noop("Pessimistic pruning")
    _summary = tr_noop(
        "From the top, a subtree is kept only if it beats a leaf by more than a standard error. Each leaf is charged "
        "half an error more than it makes."
    )
    _headings: ClassVar[dict[str, str]] = {
        "as_leaf": tr_noop("as a leaf"),
        "as_subtree": tr_noop("as a subtree"),
        "standard_error": tr_noop("standard error"),
    }
    _top_down = True
    _task_type = Classification
    _needs_one_target = True

    def _fit(self, context: FitContext) -> Pruned:
        grown = context.grow()
        cases, errors = as_classification(context.task).cases_and_errors(grown)
        as_leaf = errors + np.where(cases > 0, 0.5, 0.0)
        as_subtree = sum_leaves(grown, as_leaf)
        right_cases = np.maximum(cases - as_subtree, 0)
        binomial_variance = as_subtree * right_cases / np.where(cases > 0, cases, 1)
        standard_error = np.sqrt(binomial_variance)
        cut = as_leaf <= (as_subtree + standard_error) * (1 + TIE)
        return self._record(grown, cut, as_leaf=as_leaf, as_subtree=as_subtree, standard_error=standard_error)
