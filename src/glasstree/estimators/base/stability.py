"""`stability`, which repeats a whole fit on random halves of the rows.

A bootstrap sample would not do. Its repeated rows pass for evidence in a significance test, and lie on both sides of
the pruning's folds, so its trees can be many times too large. Half of a sample is itself a true sample, and a figure
from it varies around the whole sample's about as much as that varies around the population's. Larger shares overlap
more, and so make a tree look steadier than it is.
"""

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.checks import switch, whole_number
from glasstree.data.dataset import Dataset
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles, check_can_hold_out
from glasstree.data.row_numbers import warn_of_row_numbers
from glasstree.ensemble.trainer import seed_of
from glasstree.errors import DataWarning, InputError, NotAvailableError, warn
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.stability_result import Stability
from glasstree.estimators.fits.rehearsal import compile_if_long
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.stability.findings import Baseline, Findings, Refit
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_noop
from glasstree.validation.resampler import Resampler
from glasstree.workers import Workers

_USUAL_RESAMPLES = 100
_ENOUGH_GROUPS = 10
_SEEDS = 2**32  # as many as scikit-learn takes

_NEEDS_ONE_TREE = tr_noop("{purpose} is for a single tree, and not for a forest, boosting or rules. Fit one tree.")


class StabilityMixin(TreeEstimator):
    """Ensembles have the method too, since their report shares its code, but they only refuse."""

    def stability(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        n_resamples: int = 100,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        exposure: Any = None,
        verbose: bool = False,
    ) -> Stability:
        """Find how much of a single tree would stand on another sample, by repeating its fit on halves of the rows.

        Each resample is a random half of the rows, or of the groups, and no row is repeated. The whole fit is run on
        it, with its pruning, and with its limits on the rows of a node halved. The trees are compared with the fitted
        model. An estimator that is not fitted is not changed: a copy of it is fitted on all the rows. `random_state`
        decides the resamples, and `n_jobs` changes no figure.

        A forest, boosting and a rule set are refused. So is a tree that was edited, refreshed or cut by `prune`, since
        that cannot be repeated.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. They are usually the training rows.
        n_resamples : int, default=100
            The number of trees to fit. With 100, a share has a standard error of at most 5 percentage points.
        groups, time_order, counts, exposure
            As for `fit`. Whole groups are drawn, and with counts single cases. Times play no part in the drawing, but
            the pruning inside each fit keeps to them.
        verbose : bool, default=False
            Whether to show a progress bar with the time left, on standard error or in a notebook.

        Returns
        -------
        Stability
            It prints as tables, and has `columns`, `cuts`, `agreement` and `plot`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"age": age, "floor": age % 3} for age in range(20, 80, 2)]
        >>> y = ["no"] * 15 + ["yes"] * 15
        >>> stability = CARTClassifier().fit(X, y).stability(X, y, n_resamples=10)
        >>> stability.columns["used"].to_dict(), stability.cuts["found"].tolist()
        ({'age': 1.0, 'floor': 0.0}, [1.0])
        """
        n_resamples = whole_number("n_resamples", n_resamples, 2)
        roles = Roles(groups, time_order, counts, exposure)
        with progress.bar(switch("verbose", verbose)):
            if self._has_model:
                fitted = self
                prepared = self._prepare_to_refit(X, y, sample_weight, roles)
            else:
                fitted = copy.copy(self)
                prepared = fitted._prepare(X, y, sample_weight, roles=roles)
                check_can_refit(prepared)
                if prepared.params.textbook is None:
                    warn_of_row_numbers(as_frame(X), roles)
                fitted._fit(prepared)
            prepared.warn_of_duplicates(estimating=True)
            return stability_of(fitted, prepared, n_resamples)

    def _prepare_to_refit(self, X: Any, y: Any, sample_weight: Any, roles: Roles) -> PreparedFit:
        """As `_prepare_again`, but with the columns that the model winnowed, since another sample may keep them."""
        model = self._fitted_model
        if not model.is_single_tree:
            raise NotAvailableError(tr(_NEEDS_ONE_TREE, purpose="stability"))
        self._check_not_converted()
        if model.history.editing is not None or self._is_cut_by_hand:
            message = tr(
                "The tree was edited, refreshed or cut by prune, which a fit on other rows cannot repeat. Check the "
                "stability of the tree as it was fitted, with max_leaf_nodes if it is to be smaller."
            )
            raise InputError(message)
        with_all_columns = replace(model, winnowed=())
        prepared = self._as_fitted()._prepare(X, y, sample_weight, roles=roles, fitted_model=with_all_columns)
        check_can_refit(prepared)

        left_out = self._roles_left_out(prepared)
        if model.weighting.by_row and not prepared.has_sample_weights:
            left_out.append("sample_weight")
        for role in left_out:
            message = tr(
                "The model was fitted with {role}, but these trees are fitted without. Pass {role} here too.", role=role
            )
            warn(message, DataWarning)
        return prepared


def check_can_refit(prepared: PreparedFit) -> None:
    if not prepared.trainer.makes_one_tree:
        raise NotAvailableError(tr(_NEEDS_ONE_TREE, purpose="stability"))
    if prepared.n_rows < 2:
        raise InputError(tr("stability fits on half of the rows, and one sample has no half. Add rows."))
    check_can_hold_out(prepared.dataset)


def stability_of(fitted: TreeEstimator, prepared: PreparedFit, n_resamples: int = _USUAL_RESAMPLES) -> Stability:
    return Stability(_refit_on_halves(fitted._as_fitted(), prepared, n_resamples), fitted._title)


def _refit_on_halves(fitted: TreeEstimator, prepared: PreparedFit, n_resamples: int) -> Findings:
    dataset = prepared.dataset
    _warn_of_few_groups(dataset)
    compile_if_long(prepared, n_fits=n_resamples)
    # Rows count by their sample weights alone, without class weights or exposure.
    baseline = Baseline(fitted._fitted_model, replace(dataset, weights=prepared.row_weights / prepared.exposure))
    params = _with_limits_halved(prepared.params)
    # Each resample has a generator of its own, so the order in which the threads take them does not matter.
    seeds = np.random.SeedSequence(seed_of(prepared.random_state)).spawn(n_resamples)

    with Workers(prepared.n_threads) as workers, progress.step(tr_noop("Fitting again on resamples")):
        context = prepared.context(workers.alone())

        @progress.step(share=1 / n_resamples)
        def refit(seed: np.random.SeedSequence) -> Refit:
            random = np.random.default_rng(seed)
            drawn, left_out = Resampler.halves(dataset, random)
            on_half = context.on_subset(drawn)
            # With the bins or intervals of the whole table, thresholds would move less than on a new sample.
            own_params = fitted._adapted_to_table(params, on_half.dataset, is_new_fit=False)
            on_half = replace(on_half, params=own_params, random_state=int(random.integers(_SEEDS)))
            return baseline.compare(prepared.run_on(on_half), left_out)

        return baseline.findings(workers.map(refit, seeds))


def _warn_of_few_groups(dataset: Dataset) -> None:
    if dataset.groups is None:
        return
    n_groups = len(np.unique(dataset.groups))
    if n_groups < _ENOUGH_GROUPS:
        message = tr(
            "There are only {n:,} groups, so the halves are few and their trees are hard to prune. Take the stability "
            "as rough, or use at least {enough} groups.",
            n=n_groups,
            enough=_ENOUGH_GROUPS,
        )
        warn(message, DataWarning)


def _with_limits_halved(params: GrowthParams) -> GrowthParams:
    """Otherwise a leaf that is just large enough in the model could never be found again."""
    return replace(
        params,
        min_rows_in_leaf=math.ceil(params.min_rows_in_leaf / 2),
        min_rows_to_split=max(math.ceil(params.min_rows_to_split / 2), 2),
    )
