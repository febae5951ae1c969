"""What a single regression tree adds: an interval for each prediction."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.checks import fraction
from glasstree.data.dataset import Dataset
from glasstree.data.frames import Frame
from glasstree.data.roles import Roles
from glasstree.ensemble.row_counts import with_each_tree
from glasstree.errors import DataWarning, InputError, NotAvailableError, warn
from glasstree.estimators.base.tasks import Regressor
from glasstree.estimators.fits.encoding import EncodedRows
from glasstree.estimators.fits.scoring import estimate_folds
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.intervals import Calibration, calibrate, with_intervals, with_intervals_of
from glasstree.language import tr, tr_noop
from glasstree.traverse.routing import predict_interval_ends
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.validation.folds import Fold
from glasstree.workers import Workers

_ROWS_IN_SAFE_LEAF = 10
_SHARE_OF_FIT = 0.2  # in the time of a fit with its folds
# With fewer cases, a fold's tree is clearly worse than the whole table's, unless the folds are many.
_SMALL_TABLE = 5000


@dataclass(frozen=True)
class FitWithIntervals(PreparedFit):
    """The whole fit is repeated on the folds of an estimate. A draft does that once, and not for each edit."""

    level: float = field(kw_only=True)
    _calibrations: list[Calibration] = field(default_factory=list, init=False)  # it holds one, once that is made

    @property
    def share_beside_estimate(self) -> float:
        """A model tree's estimate finds its trees already grown."""
        return 0.7 if self.params.formula_columns is None else 0.95

    def run(self, workers: Workers) -> Model:
        with progress.step(share=_SHARE_OF_FIT):
            model = super().run(workers)
        with progress.step(share=1 - _SHARE_OF_FIT):
            self._calibrations[:] = [self._calibration(model, workers)]
        return model

    def finish(self, model: Model, workers: Workers) -> Model:
        if not self._calibrations:
            self.run(workers)
        tree = with_intervals(model.tree, self._calibrations[0], self.dataset.y)
        model = with_each_tree(model, lambda other: tree if other is model.tree else with_intervals_of(other, tree))
        return super().finish(replace(model, interval=self.level), workers)

    def _calibration(self, model: Model, workers: Workers) -> Calibration:
        context = self.context(workers.alone())
        if self.params.formula_columns is None:
            folds = estimate_folds(self, context.resampler, _SMALL_TABLE)
        else:  # formulas need fewer rows, and the trees of the usual folds also serve the pruning and an estimate
            folds = estimate_folds(self, context.resampler)
        if not folds:
            raise InputError(tr("An interval comes from rows that are held out, and one sample leaves none. Add rows."))

        @progress.step(share=1 / len(folds))
        def fit_without(fold: Fold) -> Tree:
            return self.run_on(context.on_fold(fold, folds)).tree

        with progress.step(tr_noop("Calibrating the intervals")):
            fold_trees = workers.map(fit_without, folds)
        rows = np.concatenate([fold.test.rows for fold in folds])
        cases = np.concatenate([self.dataset.cases_in(fold.test)[fold.test.rows] for fold in folds])
        held = replace(self.dataset.take(rows), weights=self.dataset.case_weights[rows] * cases, counts=cases)
        if held.n_cases < self.level * (held.n_cases + 1):
            message = tr(
                "Too few rows could be held out for interval={level}, so the intervals may hold fewer new rows than "
                "that. Add rows, or lower the level.",
                level=self.level,
            )
            warn(message, DataWarning)
        if self.dataset.counts is not None and self.dataset.has_independent_rows:
            _warn_if_rows_are_learned_by_heart(model.tree, self.dataset)
        fold_of_row = np.repeat(np.arange(len(folds)), [len(fold.test.rows) for fold in folds])
        return calibrate(model.tree, fold_trees, held, fold_of_row, self.level)


def _warn_if_rows_are_learned_by_heart(tree: Tree, dataset: Dataset) -> None:
    if tree.n_leaves * _ROWS_IN_SAFE_LEAF > len(dataset):
        message = tr(
            "With counts, the cases of one row are on both sides of a fold, so the intervals hold only for new rows "
            "that repeat these. For others, give each row a group of its own (groups, --group)."
        )
        warn(message, DataWarning)


@dataclass(eq=False, repr=False, kw_only=True)
class SingleTreeRegressor(Regressor):
    """A regressor of one tree.

    Parameters
    ----------
    interval : float or None
        The share of new rows, such as 0.9, that the intervals of `predict_interval` should hold. The whole fit is then
        repeated on 5 or 10 folds, which honour `groups` and `time_order`, so it takes up to ten times as long.
        It needs a single target and no `exposure`.
    """

    interval: float | None = None

    def predict_interval(self, X: Any) -> Array:
        """Predict a range for each row's target, which holds it as often as `interval` says.

        It comes from the out-of-fold residuals of the rows in the same leaf, so it is wider in a noisy leaf. A small
        leaf borrows from its neighbours. The share holds over all new rows, and only roughly within each leaf.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.

        Examples
        --------
        >>> import numpy as np
        >>> from glasstree import CARTRegressor
        >>> X = np.linspace(0, 1, 2000).reshape(-1, 1)
        >>> noise = np.random.default_rng(0).normal(size=2000)
        >>> y = np.where(X[:, 0] < 0.5, 10 + noise, 50 + 5 * noise)
        >>> model = CARTRegressor(interval=0.9, max_depth=1).fit(X, y)
        >>> model.predict_interval([[0.2], [0.8]]).round().tolist()
        [[8.0, 12.0], [43.0, 58.0]]
        """
        model = self._fitted_model
        if model.task.has_exposure:
            raise NotAvailableError(tr("The range of a count depends on its exposure, so a rate has no interval."))
        if model.interval is None:
            raise NotAvailableError(tr("The model has no intervals. Fit it with interval=0.9 (--interval 0.9)."))
        return predict_interval_ends(model, self._encode(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output &= self.interval is None
        return tags

    def _prepare_encoded(
        self, frame: Frame, rows: EncodedRows, roles: Roles, fitted_model: Model | None = None
    ) -> PreparedFit:
        prepared = super()._prepare_encoded(frame, rows, roles, fitted_model)
        if self.interval is None:
            return prepared
        level = fraction("interval", self.interval)
        if len(rows.targets) > 1:
            raise InputError(tr("interval is defined for a single target. Fit one tree for each."))
        if prepared.params.task.has_exposure:
            raise InputError(
                tr("The range of a count depends on its exposure, so a rate has no interval. Leave one out.")
            )
        return FitWithIntervals(**{each.name: getattr(prepared, each.name) for each in fields(prepared)}, level=level)
