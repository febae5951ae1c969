"""`fit`, and the model that it leaves in the estimator."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from glasstree import progress
from glasstree.data.cardinality import count_categories, warn_of_identifiers
from glasstree.data.dataset import Dataset
from glasstree.data.features import widen_features, with_widths
from glasstree.data.frames import Frame, as_frame
from glasstree.data.precision import settle_ties
from glasstree.data.roles import NO_ROLES, Roles, check_can_hold_out, name_of
from glasstree.data.row_numbers import warn_of_row_numbers
from glasstree.data.schema import Schema
from glasstree.data.sparse import Table
from glasstree.errors import InputError, collecting_warnings, warn
from glasstree.estimators.fits.densifying import dense_if_needed
from glasstree.estimators.fits.encoding import EncodedRows, encode_training_rows, encode_validation_rows
from glasstree.estimators.fits.planning import PlanningMixin
from glasstree.estimators.fits.rehearsal import compile_if_long
from glasstree.estimators.fits.settings import bin_limit, thread_count
from glasstree.estimators.fits.single_leaf import suggested_event, warn_of_single_leaf
from glasstree.estimators.fits.training import PreparedFit
from glasstree.grow.bins import learn_bins
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_noop
from glasstree.tree.history import MAX_WARNING_LENGTH, MAX_WARNINGS, StoredEstimate
from glasstree.tree.layout import LEAF
from glasstree.tree.model import Dependence, Model
from glasstree.tree.ties import ties_of
from glasstree.workers import Workers

UNUSED_VALIDATION = tr_noop(
    'The validation rows are not used. Only "pre", "reduced_error" and "cost_complexity" choose by them.'
)
_PARAMETERS_THAT_SHAPE_NO_MODEL = ("unseen", "n_jobs", "verbose")
_VALUES_PER_THREAD = 25_000  # with fewer values of X, the work is mostly Python's, and threads wait for one another


class FitMixin(PlanningMixin):
    """A fit has two stages: `_prepare` checks and encodes everything, and `_fit` makes the model.

    The command line calls them separately, and cross-validation runs one prepared fit on many folds.
    """

    _model: Model
    _had_counts = False
    # Groups that are routed to a splitter would otherwise raise an error, unless the user had declined them here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        exposure: Any = None,
        exposure_val: Any = None,
    ) -> Self:
        """Grow and prune the model.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A pandas, Polars or Arrow table, an array, a SciPy sparse matrix, or a list of rows or of dicts. It may hold
            numbers, text, booleans, ordered categories, dates, times and durations, all with missing values. Text
            columns are categories.
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            The classes or numbers to predict. Only CART, oblique trees and forests take several targets.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row matters. A row is still one case, scaling all weights changes nothing, and a row of
            weight 0 is left out.
        X_val : table of shape (n_held_out_rows, n_columns), default=None
            Held-out rows, by which pre-pruning, reduced-error pruning and cost-complexity pruning choose the tree.
            Without them, those methods hold out some of `X`.
        y_val : array-like of shape (n_held_out_rows,) or (n_held_out_rows, n_targets), default=None
            The classes or numbers of `X_val`.
        groups : array-like of shape (n_rows,), default=None
            The group of each row, such as its patient or customer. Rows of one group are never on both sides of a
            fold, a hold-out or a bootstrap sample.
        time_order : array-like of shape (n_rows,), default=None
            Numbers or times. Rows are scored only by trees grown on earlier rows, and equal times stay together.
        counts : array-like of shape (n_rows,), default=None
            Whole numbers. A row stands for so many identical cases, as if it were written out so often.
        exposure : array-like of shape (n_rows,), default=None
            For a regressor, the time at risk or other amount, above 0, over which each row's `y` was counted. The
            model then predicts a rate: events per unit of exposure. It is grown, pruned and scored by Poisson deviance,
            which takes the place of squared error. Multiply a prediction by an exposure for the expected count.
        exposure_val : array-like of shape (n_held_out_rows,), default=None
            The exposure of `X_val`.

        Returns
        -------
        self : estimator
            This estimator, fitted.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> shifts = [["day"], ["day"], ["night"], ["night"]]
        >>> outcomes = ["pass", "fail", "pass", "fail"]
        >>> model = CARTClassifier().fit(shifts, outcomes, counts=[880, 120, 180, 820])
        >>> model.predict([["night"]]).tolist()
        ['fail']
        """
        verbose = getattr(self, "verbose", False)
        with progress.bar(verbose):
            with collecting_warnings() as table_warnings:
                roles = Roles(groups, time_order, counts, exposure)
                frame = as_frame(X)
                prepared = self._prepare(frame, y, sample_weight, X_val, y_val, roles=roles, exposure_val=exposure_val)
                # The books try the row numbers as categories on purpose.
                lists_categories = not isinstance(self.categorical_features, str)
                if prepared.params.textbook is None or not lists_categories:
                    warn_of_row_numbers(frame, roles)
                prepared.warn_of_duplicates(estimating=False)
            self._fit_and_keep_warnings(prepared, table_warnings)
        self._had_counts = counts is not None
        return self

    # Preparing a fit.

    def _prepare(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        X_val: Any = None,
        y_val: Any = None,
        *,
        roles: Roles = NO_ROLES,
        exposure_val: Any = None,
        fitted_model: Model | None = None,
        schema: Schema | None = None,
    ) -> PreparedFit:
        """Check the parameters and encode the rows. With a `fitted_model`, encode them as its training rows were."""
        frame = as_frame(X)
        with progress.step(tr_noop("Encoding the table"), share=0.0):
            rows = encode_training_rows(self, frame, y, sample_weight, roles, fitted_model, schema)
            prepared = self._prepare_encoded(frame, rows, roles, fitted_model)
        return self._with_validation(prepared, X_val, y_val, exposure=exposure_val)

    def _prepare_encoded(
        self, frame: Frame, rows: EncodedRows, roles: Roles, fitted_model: Model | None = None
    ) -> PreparedFit:
        """The rest of `_prepare`, for rows that several estimators may share."""
        dataset = rows.dataset
        params, trainer = self._plan(
            rows.schema, rows.targets, dataset.y, rows.class_factors, dataset.n_cases, has_every_row=True
        )
        if fitted_model is not None and params.textbook is not None:
            params = replace(params, task=fitted_model.task)  # ties follow the order of the training rows, not of these
        dataset = dense_if_needed(dataset, params, trainer, bin_limit(getattr(self, "max_bins", None)))
        is_new_fit = fitted_model is None
        params = self._for_ranking(params, dataset.y, dataset.cases, is_new_fit)
        params = self._adapted_to_table(params, dataset, is_new_fit)
        if is_new_fit and params.threshold == "observed":
            # Rows lie exactly on such thresholds. The model notes which columns were narrow floats, such as float32,
            # so that it still finds those rows equal to the threshold after they have been widened to float64.
            params = replace(params, schema=with_widths(params.schema, frame))
        if fitted_model is not None:
            dataset = dataset.without(fitted_model.winnowed)
        useful_threads = 1 + dataset.X.size // _VALUES_PER_THREAD
        return PreparedFit(
            dataset=dataset,
            row_weights=rows.row_weights,
            places=rows.places,
            validation=None,
            params=params,
            trainer=trainer,
            random_state=self.random_state,
            n_threads=min(thread_count(self.n_jobs), useful_threads),
            dependence=Dependence(groups=name_of(roles.groups), time_order=name_of(roles.time_order)),
            count_column=name_of(roles.counts) or None,
            exposure=rows.exposure,
        )

    def _prepare_again(self, X: Any, y: Any, sample_weight: Any, roles: Roles = NO_ROLES) -> PreparedFit:
        """Prepare rows with the parameters and the encoding that made the fitted model."""
        model = self._fitted_model
        fitted = self._as_fitted()
        if model.history.editing is not None:
            fitted = fitted._for_editing()
        return fitted._prepare(X, y, sample_weight, roles=roles, fitted_model=model)

    def _adapted_to_table(self, params: GrowthParams, dataset: Dataset, is_new_fit: bool) -> GrowthParams:
        """Add the growth parameters that depend on the table's values. Only a new fit warns about the table."""
        schema = params.schema
        n_categories = count_categories(schema, dataset.X)
        if is_new_fit:
            check_can_hold_out(dataset)
        if is_new_fit and params.textbook is None:
            warn_of_identifiers(schema, n_categories, dataset.n_cases)
        params = self._with_high_cardinality(params, n_categories, dataset.n_cases, warning=is_new_fit)
        max_bins = bin_limit(getattr(self, "max_bins", None))
        if max_bins is not None:
            params = replace(params, bins=learn_bins(schema, dataset.X, max_bins, dataset.counts))
        return params

    def _with_validation(
        self, prepared: PreparedFit, X: Any, y: Any, counts: Any = None, exposure: Any = None
    ) -> PreparedFit:
        """Add the user's held-out rows, if there are any and the pruning method uses them."""
        if X is None and y is None and exposure is None:
            return prepared
        if X is None or y is None:
            raise InputError(tr("X_val and y_val go together. Pass both or neither."))
        pruning = prepared.trainer.pruning
        if pruning is None or not pruning._uses_validation():
            warn(tr(UNUSED_VALIDATION))
            return prepared
        validation = encode_validation_rows(
            self, X, y, counts, exposure, prepared.params, prepared.trainer.class_factors
        )
        return replace(prepared, validation=validation)

    # Running it.

    def _fit(self, prepared: PreparedFit) -> Self:
        compile_if_long(prepared)
        with Workers(prepared.n_threads) as workers, progress.step():
            model = prepared.run(workers)
            model = prepared.finish(model, workers)
        if prepared.params.root_column is not None:
            _warn_if_root_was_not_split(model, prepared.params.root_column)
        return self._set_model(model)

    def _warn_of_single_leaf(self, prepared: PreparedFit) -> None:
        """This follows only a fit that the user asked for, and not one that is repeated to score or explain it."""
        warn_of_single_leaf(suggested_event(self._fitted_model, prepared))

    def _fit_and_keep_warnings(self, prepared: PreparedFit, table_warnings: Sequence[str]) -> None:
        with collecting_warnings() as tree_warnings:
            self._fit(prepared)
            self._warn_of_single_leaf(prepared)
        self._keep_warnings(table_warnings, tree_warnings)

    def _keep_warnings(self, table_warnings: Sequence[str], tree_warnings: Sequence[str]) -> None:
        """Put in the model the warnings of preparing its fit, and those of running it."""
        about_tree = _within_limits(tree_warnings, MAX_WARNINGS // 2)
        about_table = _within_limits(table_warnings, MAX_WARNINGS - len(about_tree))
        about_tree = tuple(text for text in about_tree if text not in about_table)
        history = replace(self._model.history, warnings=about_table + about_tree, tree_warnings=about_tree)
        self._model = replace(self._model, history=history)

    def _keep_estimate(self, estimate: StoredEstimate | None) -> None:
        self._model = replace(self._model, history=replace(self._model.history, estimate=estimate))

    def _set_model(self, model: Model) -> Self:
        """Make this a fitted estimator of the model, and remember the parameters that it has now."""
        self._model = model
        self._fit_parameters = self.get_params(deep=False)
        for name in _PARAMETERS_THAT_SHAPE_NO_MODEL:
            self._fit_parameters.pop(name, None)
        self._fit_parameters["pruning"] = copy.copy(self.pruning)  # set_params changes a method in place
        self.n_features_in_ = len(model.schema.columns)
        self.n_outputs_ = len(model.task.targets)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    # Using the model.

    @property
    def _has_model(self) -> bool:
        return "_model" in vars(self)

    @property
    def _fitted_model(self) -> Model:
        if "_model" not in vars(self):
            message = tr("This {estimator} is not fitted yet. Call fit first.", estimator=type(self).__name__)
            raise NotFittedError(message)
        return self._model

    @property
    def _is_converted(self) -> bool:
        return self._has_model and self._model.history.conversion is not None

    def _check_not_converted(self) -> None:
        if self._is_converted:
            message = tr(
                "The model was converted from scikit-learn, so glasstree cannot repeat its fit. Score it on rows that "
                "it has not seen, or fit a clone of it, which has the same parameters."
            )
            raise InputError(message)

    def _as_fitted(self) -> Self:
        """A copy with the parameters that made the model, whatever has been set since."""
        fitted = copy.copy(self)
        fit_parameters = vars(self).get("_fit_parameters", {})
        fitted.__dict__.update(fit_parameters)
        fitted.pruning = copy.copy(fitted.pruning)
        return fitted

    def _encode(self, X: Any) -> Table:
        """Encode a table for prediction."""
        model = self._fitted_model
        encoded, widths = widen_features(as_frame(X), model.schema, self.unseen, type(self).__name__)
        # A float32 that prints as a threshold is set to it, so that it takes the branch that the printed tree shows.
        return settle_ties(encoded, ties_of(model, widths))


def _within_limits(warnings: Sequence[str], most: int) -> tuple[str, ...]:
    """The distinct warnings in a form that a model file can hold, so that none keeps a model from being saved."""
    texts = []
    for warning in dict.fromkeys(warnings):
        text = warning.encode(errors="backslashreplace").decode()  # a file's name need not be valid text
        texts.append(text if len(text) <= MAX_WARNING_LENGTH else text[: MAX_WARNING_LENGTH - 1] + "…")
    if len(texts) > most:
        texts[most - 1 :] = [tr("There are more such warnings.")]
    return tuple(texts)


def _warn_if_root_was_not_split(model: Model, root_column: int) -> None:
    """A pure root needs no split, so only an impure one gives the warning."""
    grown = model.history.pruning.grown
    if not model.is_single_tree or grown is None:
        return
    root = grown.nodes[0]
    if root["kind"] == LEAF and root["loss"]:
        warn(tr("root_feature {name!r} has no split that the limits allow.", name=model.schema.names[root_column]))
