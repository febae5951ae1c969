"""The base class of the pruning methods."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.grow.params import GrowthParams
from glasstree.language import tr
from glasstree.traverse.reshaping import cut_tree, still_reached
from glasstree.tree.history import Pruned, PruningHistory
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext


class Pruning(BaseEstimator):
    """A pruning method. Its options are reached as `pruning__name` in a grid search.

    A new one is a dataclass of its options, with `_name`, `_title`, `_summary` and a `_fit` that ends in `_record`.
    The title, the summary and the headings are marked with `tr_noop`. Their field {R} is the letter for a cost, which
    differs among the textbooks.
    """

    _name: ClassVar[str]  # as the `pruning` parameter and the model file spell it
    _title: ClassVar[str]  # the heading of its part of the working
    _summary: ClassVar[str]  # its rule, as the working states it
    _headings: ClassVar[dict[str, str]] = {}  # for those figures given to `_record` that the working shows
    _top_down: ClassVar[bool] = False  # whether it judges a node before its children
    _stops_growth: ClassVar[bool] = False  # whether it stands for never growing the nodes below a cut
    _task_type: ClassVar[type] = Task  # the tasks that it is defined for
    _needs_one_target: ClassVar[bool] = False

    def _check(self, task: Task) -> None:
        """Raise InputError if the method or its options do not suit the task."""
        has_too_many_targets = self._needs_one_target and len(task.targets) > 1
        if has_too_many_targets or not isinstance(task, self._task_type):
            message = tr(
                '"{method}" pruning is defined only for classifying a single target. '
                'Use "cost_complexity", "reduced_error" or "pre".',
                method=self._name,
            )
            raise InputError(message)

    def _rule(self) -> str:
        """The summary that suits its options."""
        return self._summary

    def _uses_validation(self) -> bool:
        """Whether it chooses by held-out rows."""
        return False

    def _given_folds(self) -> Any:
        """The user's own splitter or list of folds, if there is one."""
        return None

    def _held_share(self) -> float:
        """The share of rows to hold out where there is no validation set, on a table too large for many folds."""
        raise NotImplementedError

    def _growth_params(self, params: GrowthParams) -> GrowthParams:
        """The parameters that its tree is grown with, which may differ from the user's."""
        return params

    def _fit(self, context: FitContext) -> Pruned:
        """Grow a tree and prune it."""
        raise NotImplementedError

    def _record(self, grown: Tree, cut: Array, **figures: Array) -> Pruned:
        """Make a leaf of each node that `cut` marks, and keep the `figures` that were compared, by node."""
        judged = ~grown.is_leaf
        if self._top_down:  # nodes below a cut are never judged
            judged = judged & np.isin(np.arange(len(grown)), still_reached(grown, cut))
        verdicts = {"judged": judged, "cut": cut & judged, **figures}
        return Pruned(cut_tree(grown, cut), self._history(grown, verdicts))

    def _history(self, grown: Tree, verdicts: dict[str, Array]) -> PruningHistory:
        return PruningHistory(self._name, grown.n_leaves, grown=grown, verdicts=verdicts)
