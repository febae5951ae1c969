"""From an estimator's parameters to the growth parameters and the trainer of one fit."""

import copy
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np

from glasstree.arrays import Array
from glasstree.checks import amount, one_of, optional_whole_number, switch, whole_number
from glasstree.criteria.base import Criterion
from glasstree.data.cardinality import high_cardinality_columns, warn_of_many_categories
from glasstree.data.schema import Schema, Target, column_position
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError
from glasstree.estimators.fits.parameters import SharedParameters
from glasstree.estimators.fits.settings import check_seed, least_segment, monotonic_constraints, row_limit
from glasstree.grow.params import GrowthParams
from glasstree.language import tr
from glasstree.tree.tasks.base import Task


class PlanningMixin(SharedParameters):
    """An algorithm defines `_preset`, and also `_trainer` if it does more than grow and prune one tree."""

    @abstractmethod
    def _preset(self) -> dict[str, Any]:
        """The fields of `GrowthParams` that set this algorithm apart from the others."""

    @abstractmethod
    def _task(self, targets: tuple[Target, ...], y: Array, criterion: Criterion) -> Task:
        """The task for these targets, whose encoded values are `y`."""

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        """What makes the model. It is given the fields that every `Trainer` has."""
        return Trainer(**trainer_fields)

    @property
    def _has_lost_teacher(self) -> bool:
        """Whether the estimator was loaded from a file, which keeps only the name of a user's own teacher."""
        teacher = getattr(self, "teacher", None)
        return isinstance(teacher, str) and teacher != "forest"

    def _for_editing(self) -> Self:
        """The estimator whose rules a draft follows. A draft grows on the real rows, so any teacher is left out."""
        if getattr(self, "teacher", None) is None:
            return self
        without_teacher: Any = copy.copy(self)  # not a clone, since a loaded model has only the name of its teacher
        without_teacher.teacher = None
        return cast(Self, without_teacher)

    def _plan(
        self,
        schema: Schema,
        targets: tuple[Target, ...],
        y: Array,
        class_factors: list[Array] | None,
        n_cases: int,
        has_every_row: bool = False,
    ) -> tuple[GrowthParams, Trainer]:
        """Check the parameters. A fit on Dask passes a summary of the encoded `y`, which has only its extremes."""
        if self._book is not None and not has_every_row:
            raise InputError(tr("textbook follows the order of the rows, so it cannot run on Dask. Leave it out."))
        task = self._task(targets, y, self._checked_criterion(has_exposure=targets[0].exposure is not None))
        pruning = self._pruning_method(self.pruning)
        if pruning is not None:
            pruning._check(task)
        one_of("unseen", self.unseen, ("warn", "ignore", "raise"))
        merge_leaves = switch("merge_leaves", getattr(self, "merge_leaves", False))
        if merge_leaves and task.event is not None:
            message = tr(
                "merge_leaves joins the leaves that predict the same class, which would undo the ranking of an event. "
                "Leave it out, and use max_leaf_nodes for a smaller tree."
            )
            raise InputError(message)
        check_seed(self.random_state)
        params = self._growth_params(schema, task, n_cases)
        trainer = self._trainer(pruning=pruning, merge_leaves=merge_leaves, class_factors=class_factors)
        return params, trainer

    def _growth_params(self, schema: Schema, task: Task, n_cases: int) -> GrowthParams:
        missing = one_of("missing", self.missing, ("auto", "learned", "surrogate", "fractional"))
        book = self._book
        if missing == "auto":
            missing = self._auto_missing if book is None else "fractional"
        threshold = one_of("threshold", self.threshold, ("auto", "midpoint", "observed"))
        preset = self._preset()
        if threshold != "auto":
            preset["threshold"] = threshold
        if book is not None:
            preset["textbook"] = book.name
            preset["empty_branches"] = book.empty_branches
        return GrowthParams(
            schema=schema,
            task=task,
            missing=missing,
            max_surrogates=whole_number("max_surrogates", self.max_surrogates, 0),
            max_depth=optional_whole_number("max_depth", self.max_depth, 0),
            max_leaves=optional_whole_number("max_leaf_nodes", self.max_leaf_nodes, 1),
            min_rows_to_split=row_limit("min_samples_split", self.min_samples_split, 2, n_cases),
            min_rows_in_leaf=row_limit("min_samples_leaf", self.min_samples_leaf, 1, n_cases),
            min_share_in_leaf=amount("min_weight_fraction_leaf", self.min_weight_fraction_leaf, most=0.5),
            min_gain=amount("min_gain", self.min_gain),
            min_impurity=amount("min_impurity", self.min_impurity),
            min_impurity_decrease=amount("min_impurity_decrease", self.min_impurity_decrease),
            monotonic_cst=monotonic_constraints(getattr(self, "monotonic_cst", None), schema, task),
            root_column=self._root_column(schema),
            **preset,
        )

    @property
    def _uses_least_segment(self) -> bool:
        """Whether there is an event, and the user has left the size of a leaf to us."""
        has_own_limit = self.min_samples_leaf != 1 or self.min_weight_fraction_leaf
        return getattr(self, "event", None) is not None and not has_own_limit

    def _for_ranking(self, params: GrowthParams, y: Array, cases: Array, is_new_fit: bool = True) -> GrowthParams:
        """What an event changes in growing. `cases` is by row. The rows that a model is shown on may lack the event."""
        if params.task.event is None:
            return params
        has_event = (y[:, 0] == params.task.event).astype(np.intp)
        cases_by_outcome = np.bincount(has_event, cases, minlength=2)
        if is_new_fit and not cases_by_outcome.all():
            message = tr("Every row with the event, or every row without it, has a weight of 0. Give some more.")
            raise InputError(message)
        if self._uses_least_segment:
            params = replace(params, min_rows_in_leaf=least_segment(cases_by_outcome, self._pools_probabilities))
        return replace(params, charge_choice=True, smoothing=not self._pools_probabilities, collapse=False)

    def _root_column(self, schema: Schema) -> int | None:
        if self.root_feature is None:
            return None
        return column_position(schema.names, self.root_feature, "root_feature")

    def _with_high_cardinality(
        self, params: GrowthParams, n_categories: list[int], n_cases: int, warning: bool
    ) -> GrowthParams:
        """Mark the columns with so many categories that they have to beat chance. `n_categories` is by column.

        ID3, C4.5 and C5.0 follow their textbooks instead, and only warn of such columns, if `warning` is true.
        """
        setting = getattr(self, "high_cardinality", "auto")
        columns = high_cardinality_columns(setting, n_categories, n_cases)
        if params.textbook is not None and setting == "auto":
            return params
        if params.level_split == "subsets":
            return replace(params, high_cardinality=columns)
        # A split of one category against the rest gains little by chance, so it needs no warning.
        if warning and params.level_split != "one_vs_rest" and params.textbook is None:
            for column in columns:
                warn_of_many_categories(params.schema.names[column], n_categories[column], n_cases, self._title)
        return params
