"""The estimator for survival times."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from glasstree.arrays import Array
from glasstree.checks import one_of
from glasstree.criteria.base import Criterion
from glasstree.criteria.deviance import Deviance
from glasstree.data.durations import chosen_times, learn_durations
from glasstree.data.frames import Frame, Values
from glasstree.data.roles import Roles
from glasstree.data.schema import Schema, Target
from glasstree.data.targets import target_columns
from glasstree.data.weights import sample_weights
from glasstree.ensemble.row_counts import counted_cases, with_each_tree
from glasstree.ensemble.survival_distilling import SurvivalDistilling
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.selecting import refuse_limits_on_gain
from glasstree.estimators.ctree import ctree_preset
from glasstree.estimators.distilled import USUAL_TOLERANCE
from glasstree.estimators.fits.encoding import EncodedRows
from glasstree.estimators.fits.training import PreparedFit
from glasstree.estimators.forest import ForestRegressor
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_noop
from glasstree.traverse.routing import predict_decisions
from glasstree.traverse.survival import predict_survival, with_life_tables
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.concordance import concordance
from glasstree.tree.tasks.survival import MAX_TIMES, Survival, as_survival
from glasstree.validation.context import FitContext
from glasstree.validation.held_out import HeldOut
from glasstree.workers import Workers

_TAUGHT_LEAVES = 32
# The scores are noisy, so the forest has larger leaves and fewer columns at a node than is usual for a number.
_FOREST: dict[str, Any] = {"min_samples_leaf": 10, "max_features": 1 / 3, "oob_score": False}


@dataclass(frozen=True)
class _SurvivalFit(PreparedFit):
    def context(self, workers: Workers) -> FitContext:
        return self._with_own_hazard(super().context(workers))

    def run_on(self, context: FitContext) -> Model:
        return super().run_on(self._with_own_hazard(context) if context.nested else context)

    def _with_own_hazard(self, context: FitContext) -> FitContext:
        """The expected events come from the rows that are fitted, so a fold learns nothing from the others."""
        task = as_survival(self.params.task)
        training = context.dataset
        if self.validation is not None:
            context = replace(context, validation=HeldOut(task.with_expected_events(self.validation, training)))
        return context.on(task.with_expected_events(training, training)) if context.nested else context

    def finish(self, model: Model, workers: Workers) -> Model:
        counted = self.dataset.select(self.dataset.subset_with(counted_cases(model, self.dataset)))
        return super().finish(with_each_tree(model, lambda tree: with_life_tables(tree, counted)), workers)


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class SurvivalTree(BaseDecisionTree):
    """A tree for the time until an event, where some rows were followed only for a while and did not have it.

    `y` has two columns: the time, and then the status, which says whether that time ended in the event or was censored.
    It may also be scikit-survival's array. Times are numbers of at least 0, and differences of dates count in days.

    Each node predicts a relative risk, and has the Kaplan–Meier curve of its rows as `survival`. The score and the
    estimate are Harrell's concordance.

    Parameters
    ----------
    criterion : {$criteria}
        With `"logrank"`, the tree grows by log-rank tests, as `partykit::ctree` does, and each split has a p-value.
        With `"deviance"`, it grows by LeBlanc and Crowley's deviance and is pruned by cross-validation, as in rpart.
    event : status or None
        The status that means the event, such as `"died"`. None is for a status of 1 and 0, or of True and False.
    times : array-like of float or None
        Up to 12 times at which the printed tree, its rules and its segments give the survival. None chooses three round
        ones. They do not change the tree.
    alpha : float
        Under `"logrank"`, a node is split only if the adjusted p-value of its best column is at most this.
    teacher : "forest", scikit-learn regressor or None
        A model that learns the rows' log-rank scores. The tree is then grown to imitate it, as `DistilledRegressor` is,
        with up to `max_leaf_nodes` leaves, or else 32. Such a tree ranks better, but its splits have no p-values. Its
        risks are the teacher's, and its curves are still those of the real rows. None grows by `criterion`.
    max_leaf_nodes : int or None
        The most leaves. The most significant splits are made first, or under `"deviance"` it limits the pruning's
        choice. None sets no limit.
    min_samples_leaf : int or float
        The fewest rows in each branch of a split. A float below 1 is a share of all rows. Under `"logrank"`, a branch
        also needs 1% of its node's rows.
    min_impurity_decrease : float
        It must be 0. Use `alpha` or `pruning` instead.
    min_gain : float
        It must be 0. Use `alpha` or `pruning` instead.
    min_impurity : float
        It must be 0. Use `alpha` or `pruning` instead.
    missing : {"auto", "surrogate", "fractional", "learned"}
        As for `CTreeRegressor`, where `"auto"` means `"surrogate"`. Under `"deviance"` or with a teacher, it is as for
        `CARTRegressor`, where `"auto"` means `"learned"`.
    max_surrogates : int
        The most surrogate tests that a node keeps. With 0, a missing value takes the heaviest branch. rpart keeps 5.
    threshold : {"auto", "midpoint", "observed"}
        `"auto"` means the highest value on the low side under `"logrank"`, and the midpoint under `"deviance"`.
    pruning : {"auto", "cost_complexity", "reduced_error", "pre"}, Pruning or None
        `"auto"` means None under `"logrank"`, and `"cost_complexity"` under `"deviance"`. Every method judges a node by
        its deviance.

    See Also
    --------
    CTreeRegressor : The same tests for a number that is never censored.

    References
    ----------
    T. Hothorn, K. Hornik and A. Zeileis, "Unbiased Recursive Partitioning: A Conditional Inference Framework", Journal
    of Computational and Graphical Statistics 15(3), 651-674, 2006.

    M. LeBlanc and J. Crowley, "Relative Risk Trees for Censored Survival Data", Biometrics 48(2), 411-425, 1992.

    Examples
    --------
    >>> from glasstree import SurvivalTree
    >>> X = [{"plan": "monthly"}] * 15 + [{"plan": "yearly"}] * 15
    >>> y = [(month, "left") for month in range(1, 16)] + [(month, "stayed") for month in range(10, 25)]
    >>> model = SurvivalTree(event="left").fit(X, y)
    >>> [(leaf.condition, leaf.survival.median) for leaf in model.root_.children]
    [('plan = monthly', 8.0), ('plan = yearly', inf)]
    """

    criterion: str = "logrank"
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_surrogates: int = 0
    event: Any = None
    times: Any = None
    alpha: float = 0.05
    teacher: Any = None

    _title = tr_noop("Survival tree")
    _criteria = ("logrank", "deviance")
    _auto_missing = "surrogate"
    _task_type = Survival

    def predict(self, X: Any) -> Array:
        """Predict each row's relative risk: the hazard of its leaf over that of all training rows.

        It is (observed events + 1) / (expected events + 1), so it is above 0 even in a leaf without events. With a
        `teacher`, it is the teacher's estimate for the leaf.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A table of any kind that `fit` takes. Named columns are matched by name, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
            The risks. A higher one means an earlier event.

        Examples
        --------
        >>> from glasstree import SurvivalTree
        >>> X = [[0]] * 15 + [[1]] * 15
        >>> model = SurvivalTree().fit(X, [(time, 1) for time in range(1, 31)])
        >>> model.predict([[0], [1]]).round(2).tolist()
        [2.74, 0.61]
        """
        return predict_decisions(self._fitted_model, self._encode(X))[:, 0]

    def predict_survival(self, X: Any, times: Any) -> Array:
        """Predict the chance that each row has not had the event by some times, from its leaf's Kaplan–Meier curve.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.
        times : float or array-like of shape (n_times,)
            In the unit of the training times. Past the end of a leaf's follow-up, its curve stays at its last value.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            The probabilities.

        Examples
        --------
        >>> from glasstree import SurvivalTree
        >>> X = [[0]] * 15 + [[1]] * 15
        >>> model = SurvivalTree().fit(X, [(time, 1) for time in range(1, 31)])
        >>> model.predict_survival([[0], [1]], [6, 18]).round(2).tolist()
        [[0.6, 0.0], [1.0, 0.8]]
        """
        return predict_survival(self._fitted_model, self._encode(X), chosen_times(times))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the risks by Harrell's concordance.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            Of the pairs of rows whose order of events is known, the share in which the earlier has the higher risk.
            Equal risks count half, so a single leaf scores 0.5, as do rows without any such pair.

        Examples
        --------
        >>> from glasstree import SurvivalTree
        >>> X = [[0]] * 15 + [[1]] * 15
        >>> y = [(time, 1) for time in range(1, 31)]
        >>> round(SurvivalTree().fit(X, y).score(X, y), 3)
        0.759
        """
        risks = self.predict(X)
        actual = self._fitted_model.task.encode(target_columns(y, len(risks)))
        return concordance(risks, actual, sample_weights(sample_weight, len(risks))).value

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _by_logrank(self) -> bool:
        return one_of("criterion", self.criterion, self._criteria) == "logrank"

    @property
    def _tests_splits(self) -> bool:
        return self._by_logrank and self.teacher is None

    def _checked_criterion(self, has_exposure: bool = False) -> Criterion:
        if has_exposure:
            raise InputError(tr("A survival tree has each row's time at risk in y. Leave out exposure (--exposure)."))
        return Deviance()

    def _learn_targets(self, columns: dict[str, Values], kept: Array | None) -> tuple[tuple[Target, ...], Array]:
        target, y = learn_durations(columns, kept, self.event)
        return (target,), y

    def _task(self, targets: tuple[Target, ...], y: Array, criterion: Criterion) -> Task:
        times = [] if self.times is None else np.unique(chosen_times(self.times)).tolist()
        if len(times) > MAX_TIMES:
            message = tr("times may have at most {limit} values. For more, use predict_survival.", limit=MAX_TIMES)
            raise InputError(message)
        return Survival(targets, Deviance(), by_logrank=self._by_logrank, times=tuple(times))

    def _preset(self) -> dict[str, Any]:
        return ctree_preset(self.alpha, self.missing) if self._tests_splits else {}

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        refuse_limits_on_gain(self)
        if self.teacher is None:
            return Trainer(**trainer_fields)
        if not self._by_logrank or trainer_fields["pruning"] is not None:
            raise InputError(
                tr("A teacher chooses the splits and the size of the tree. Leave out criterion and pruning.")
            )
        teacher = self.teacher
        if isinstance(teacher, str) and teacher == "forest":
            teacher = ForestRegressor(**_FOREST, random_state=self.random_state)
        tolerance = USUAL_TOLERANCE if self.pruning == "auto" else None
        return SurvivalDistilling(teacher=teacher, n_rows=None, tolerance=tolerance, **trainer_fields)

    def _growth_params(self, schema: Schema, task: Task, n_cases: int) -> GrowthParams:
        params = super()._growth_params(schema, task, n_cases)
        if self.missing == "auto" and not self._tests_splits:
            params = replace(params, missing="learned")
        return params if self.teacher is None else replace(params, max_leaves=params.max_leaves or _TAUGHT_LEAVES)

    def _usual_pruning(self) -> str | None:
        return None if self._by_logrank else "cost_complexity"

    def _with_high_cardinality(
        self, params: GrowthParams, n_categories: list[int], n_cases: int, warning: bool
    ) -> GrowthParams:
        return params if self._tests_splits else super()._with_high_cardinality(params, n_categories, n_cases, warning)

    def _prepare_encoded(
        self, frame: Frame, rows: EncodedRows, roles: Roles, fitted_model: Model | None = None
    ) -> PreparedFit:
        prepared = super()._prepare_encoded(frame, rows, roles, fitted_model)
        task = as_survival(prepared.params.task)
        if fitted_model is not None and not task.times:  # exports name their columns by these, so they must not move
            task = replace(task, times=as_survival(fitted_model.task).shown_times(fitted_model.tree))
        dataset = task.with_expected_events(prepared.dataset, prepared.dataset)
        params = replace(prepared.params, task=task)
        prepared = replace(prepared, dataset=dataset, params=params)
        return _SurvivalFit(**vars(prepared))

    def _set_model(self, model: Model) -> Self:
        super()._set_model(model)
        if self.times is not None:  # as plain numbers, since a model file and a script hold no timedelta
            self._fit_parameters["times"] = chosen_times(self.times).tolist()
        return self
