"""`to_html`, which gathers what the report says about a model and about the rows that it is given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glasstree.checks import switch
from glasstree.data.roles import Roles, check_can_hold_out
from glasstree.errors import DataWarning, InputError, collecting_warnings, warn
from glasstree.estimators.base.stability import StabilityMixin, stability_of
from glasstree.estimators.base.stability_result import Stability
from glasstree.estimators.fits.recognising import are_training_rows
from glasstree.estimators.fits.scoring import CrossValidation
from glasstree.estimators.fits.training import PreparedFit
from glasstree.language import tr, tr_noop
from glasstree.render.report.evidence import Evidence, Search
from glasstree.render.report.page import report_html
from glasstree.tree.model import Model

_NEEDS_TRAINING_ROWS = tr_noop("stability=True needs the model's training rows. Pass them as X and y.")


class ReportMixin(StabilityMixin):
    """The report has three forms: without rows, with the training rows, and with other rows such as a test set."""

    def to_html(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        estimate: bool = True,
        stability: bool = False,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        exposure: Any = None,
    ) -> str:
        """Write a report on the model, as one web page that makes no network request.

        The page says how good the model is and what was assumed, with the fit's warnings and the importances. A reader
        can type in a case and see its path and reason. A single tree zooms and folds, has its segment table, and has a
        slider that moves along the pruning path. Several trees show the first five of them, and a rule set its rules.

        Given the training rows, it also has the cross-validated estimate, the confusion matrix or the residuals, and
        each node's competing splits. Given other rows, such as a test set, it scores the model itself on those, and has
        no competing splits. It tells the two apart by the rows that reach each node. Without rows, it has any estimate
        that `glasstree fit` saved with the model.

        A model tree's report has every leaf's whole formula. A model with an `interval` shows each leaf's range, and on
        other rows also the ranges' coverage and mean width.

        With an event, two classes or a target of 0 and 1, the rows also give ROC, gains and calibration curves.

        For a tree that was edited or refreshed, it lists the edits, and gives the scores on the training and validation
        rows in place of an estimate.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but `X` and `y` may be left out.
        estimate : bool, default=True
            Whether to cross-validate on the training rows. A model that was converted, edited, refreshed or cut by
            `prune` never does, since that cannot be repeated on folds. Nor does one loaded without its teacher.
        stability : bool, default=False
            Whether to add what the method `stability` finds, which takes 100 more fits. It needs a single tree and its
            training rows.
        groups, time_order, counts, exposure
            As for `fit`.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[0.5], [1.5], [8.5], [9.5]]
        >>> y = ["no", "no", "yes", "yes"]
        >>> page = CARTClassifier(pruning=None).fit(X, y).to_html(X, y)
        >>> "Training rows: 4 rows" in page
        True
        """
        stability = switch("stability", stability)
        if X is None and y is None:
            if stability:
                raise InputError(tr(_NEEDS_TRAINING_ROWS))
            return self._report(None, None, "")
        roles = Roles(groups, time_order, counts, exposure)
        has_lost_teacher = self._as_fitted()._has_lost_teacher
        reader = self
        if has_lost_teacher:  # none is needed only to read and score the rows
            reader = self._as_fitted()._for_editing()._set_model(self._fitted_model)
        prepared = reader._prepare_again(X, y, sample_weight, roles)
        with collecting_warnings() as warnings_of_refits:
            to_refit = self._prepare_to_refit(X, y, sample_weight, roles) if stability else None
        if not are_training_rows(self._fitted_model, prepared):
            if stability:
                raise InputError(tr(_NEEDS_TRAINING_ROWS))
            return self._report_on_other_rows(prepared)
        if self._fitted_model.history.editing is not None:
            return self._report(prepared, None, tr("Training rows"))

        check_can_hold_out(prepared.dataset)
        cross_validation = None
        with collecting_warnings() as warnings:
            if self._fitted_model.weighting.by_row and not prepared.has_sample_weights:
                message = tr(
                    "The model was fitted with {role}, but these rows are scored without. Pass {role} here too.",
                    role="sample_weight",
                )
                warn(message, DataWarning)
            if estimate and not (self._is_cut_by_hand or self._is_converted or has_lost_teacher):
                cross_validation = self._cross_validate(prepared)
            stability_found = None if to_refit is None else stability_of(self, to_refit)
        warnings += warnings_of_refits
        return self._report(prepared, cross_validation, tr("Training rows"), warnings, stability_found)

    def _report(
        self,
        prepared: PreparedFit | None,
        estimate: CrossValidation | None,
        name: str,
        warnings: Sequence[str] = (),
        stability: Stability | None = None,
    ) -> str:
        """The report on the training rows, which it calls `name`. `prepared` is None if they are not at hand."""
        model = self._fitted_model
        if prepared is None:
            return report_html(model, self._title, None, warnings)
        evidence = replace(
            _evidence(model, prepared, name, is_training=True),
            search=self._search_on(prepared),
            held_out=None if estimate is None else estimate.predictions,
            stability=None if stability is None else stability._findings,
        )
        history = model.history
        if estimate is not None:
            history = replace(history, estimate=estimate.stored)
        # An edited tree that was then cut by `prune` has no scores, but its training rows give it one again.
        needs_score = estimate is None and len(model.task.targets) == 1
        if history.editing is not None and history.editing.training is None and needs_score:
            editing = replace(history.editing, training=evidence.predictions.score(model.task))
            history = replace(history, editing=editing)
        return report_html(replace(model, history=history), self._title, evidence, warnings)

    def _report_on_other_rows(self, prepared: PreparedFit) -> str:
        model = self._fitted_model
        name = tr("Other rows than the training rows")
        if model.history.conversion is not None and model.history.conversion.counted_on == "other":
            name = tr("Rows that may include training rows")
        evidence = _evidence(model, prepared, name, is_training=False)
        warnings = [
            tr("The model was fitted with {role}. If these are its training rows, pass {role} here too.", role=role)
            for role in self._roles_left_out(prepared)
        ]
        return report_html(model, self._title, evidence, warnings)

    def _search_on(self, prepared: PreparedFit) -> Search | None:
        """How to find the rival splits of some nodes again, if the model has any to show."""
        return None


def _evidence(model: Model, prepared: PreparedFit, name: str, *, is_training: bool) -> Evidence:
    dataset = replace(prepared.dataset, weights=prepared.row_weights)
    return Evidence(model, dataset, prepared.described(name, model), is_training, prepared.has_sample_weights)
