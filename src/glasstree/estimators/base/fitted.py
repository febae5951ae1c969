"""The public base class: what every estimator offers, whether it has one tree or many."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from glasstree.arrays import Array
from glasstree.checks import optional_whole_number
from glasstree.data.features import original_values
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles
from glasstree.data.row_numbers import warn_of_row_numbers
from glasstree.data.sparse import as_dense
from glasstree.errors import DataWarning, InputError, NotAvailableError, warn
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.exporting import ExportMixin
from glasstree.estimators.base.lacking import WHY_LACKING
from glasstree.estimators.base.shapley import ShapleyMixin
from glasstree.estimators.fits.scoring import CrossValidation, Estimate, cross_validate
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.importances import model_importances
from glasstree.explain.reasons import explain_tree
from glasstree.explain.votes import explain_ensemble
from glasstree.language import tr
from glasstree.render.leaf_figures.rates import rate_figures
from glasstree.render.leaves import LeafColumns
from glasstree.render.reasons import JointReason, RateReason, Reason, ReasonList, TreeReason
from glasstree.render.text.ensembles import ensemble_text, event_wording
from glasstree.render.text.tree import tree_text
from glasstree.traverse.history import without_history
from glasstree.tree.history import MANUAL
from glasstree.tree.model import Model


@complete_docstring
class TreeEstimator(ShapleyMixin, ExportMixin):
    """The base class of all of glasstree's estimators, and the type that `load` returns.

    It is a scikit-learn estimator with what all of them share, such as `fit`, `predict`, `estimate`, `explain`,
    `to_text`, `save` and the exports. It is abstract, so make one of its subclasses, each of which describes its
    parameters.

    Other members belong only to some subclasses: `predict_proba` to classifiers, and `root_` or `to_svg` to single
    trees. To let a type checker or an editor see them, narrow the type with `isinstance`, as in the example.

    Examples
    --------
    >>> from glasstree import CARTClassifier, TreeEstimator
    >>> def describe(model: TreeEstimator) -> str:
    ...     if isinstance(model, CARTClassifier):
    ...         return f"CART with {model.get_n_leaves()} leaves"
    ...     return type(model).__name__
    >>> describe(CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"]))
    'CART with 2 leaves'
    """

    @abstractmethod
    def predict(self, X: Any) -> Array:
        """Predict a class or a number for each row.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A table of any kind that `fit` takes. Named columns are matched by name, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
            The predictions.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.predict([[0.9]]).tolist()
        ['yes']
        """

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the decrease in impurity, or in a rule set of the weight that the rules cover.

        It favours columns with many values, so for a forest prefer `oob_importances`. In a model tree, a column also
        earns what its terms save in the leaves. In a survival tree, the impurity is the deviance.

        Returns
        -------
        ndarray of shape (n_features_in_,)
            The shares. They add up to 1, unless the model has no tests.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[5, 0], [5, 1]], ["no", "yes"])
        >>> model.feature_importances_.tolist()
        [0.0, 1.0]
        """
        of_splits, _ = model_importances(self._fitted_model)
        return of_splits

    @property
    def surrogate_importances_(self) -> Array:
        """Each column's credit as a surrogate, on the scale of `feature_importances_`.

        Returns
        -------
        ndarray of shape (n_features_in_,)
            The credits. They are 0 unless the model was fitted with `missing="surrogate"`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[1, 10], [2, 20], [3, 30], [4, 40]]
        >>> model = CARTClassifier(missing="surrogate", pruning=None).fit(X, ["no", "no", "yes", "yes"])
        >>> model.surrogate_importances_.tolist()
        [0.0, 1.0]
        """
        _, of_surrogates = model_importances(self._fitted_model)
        return of_surrogates

    def estimate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
        exposure: Any = None,
    ) -> Estimate:
        """Estimate the score on unseen rows, by repeating the whole fit, with its pruning, without each fold.

        The estimator need not be fitted, and is not changed. There are 10 folds for fewer than 500 cases, and
        otherwise 5. If the pruning method has a splitter or a list of folds as its `cv`, those are the folds instead.
        It needs a single target. A model that was converted, edited, refreshed or cut by `prune` is refused, since that
        cannot be repeated on folds. The rounding of a model from `round_thresholds` is repeated.

        Parameters
        ----------
        X, y, sample_weight, groups, time_order, counts, exposure
            As for `fit`.

        Returns
        -------
        Estimate
            It prints as a sentence, and has `score`, `standard_error`, `baseline` and the kind of `validation`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> sizes = [[1.0], [1.1], [2.0], [2.1], [3.0], [3.1], [7.0], [7.1], [8.0], [8.1], [9.0], [9.1]]
        >>> machines = ["a", "a", "b", "b", "c", "c", "d", "d", "e", "e", "f", "f"]
        >>> estimate = CARTClassifier().estimate(sizes, ["sound"] * 6 + ["worn"] * 6, groups=machines)
        >>> estimate.score, estimate.validation
        (1.0, 'groups')
        """
        rounding = self._model.history.rounding if self._has_model else None
        if rounding is None:
            self._check_can_repeat_fit()
        roles = Roles(groups, time_order, counts, exposure)
        prepared = self._prepare(X, y, sample_weight, roles=roles)
        if rounding is not None:
            prepared = prepared.with_rounding(as_frame(X), rounding)
        if prepared.params.textbook is None:
            warn_of_row_numbers(as_frame(X), roles)
        cross_validation = self._cross_validate(prepared)
        if cross_validation is None:
            raise InputError(
                tr("estimate needs a single target, and at least two rows. For several targets, fit one tree for each.")
            )
        return cross_validation.estimate

    def to_text(self, *, max_depth: int | None = None, surrogates: bool = False, ids: bool = False) -> str:
        """Write the model as text: a tree with a line for each branch, a rule set, or a summary of several trees.

        A tree with an `event`, a rare class or a target of 0 and 1 gives each leaf's segment number, count of events,
        rate, 95% interval and lift. A tree with `interval` gives each leaf's range. A model tree gives the error of
        each leaf's formula on its training rows, and then the formulas, with all that it takes to predict by hand.

        A survival tree gives each leaf's relative risk, events, median time and survival at its `times`. In a tree that
        tests its splits, each has its statistic, degrees of freedom and adjusted p-value above its branches.

        The parameters are only for a single tree.

        Parameters
        ----------
        max_depth : int, default=None
            The depth below which the tree is folded, as in scikit-learn's `export_text`. None shows it whole.
        surrogates : bool, default=False
            Whether to list each node's surrogate tests.
        ids : bool, default=False
            Whether to show each node's id, which `prune` and `candidates` take.

        Returns
        -------
        str
            The text.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> print(model.to_text())  # doctest: +ELLIPSIS
        CART, 2 leaves             predict   rows    yes
        ├─ age ≤ 30 (or missing)   no           1     0%   ░░░░░░░░░░
        └─ age > 30                yes          1   100%   ██████████
        ...
        """
        model = self._fitted_model
        if model.is_single_tree:
            max_depth = optional_whole_number("max_depth", max_depth, 0)
            node_ids = np.arange(len(model.tree)) if ids else None
            by_tests = self._as_fitted()._preset().get("selection") is not None
            return tree_text(model, self._title, max_depth, surrogates, node_ids, by_tests=by_tests)
        if max_depth is None and not surrogates and not ids:
            return ensemble_text(model, self._title)
        if model.is_rule_set:
            raise InputError(tr("A rule set has no depth, surrogates or ids. Leave them out."))
        raise InputError(tr("A depth, surrogates and ids are for a single tree. Use estimators_ or --tree N."))

    def explain(self, X: Any) -> list[Reason]:
        """Give the reason for each row's prediction.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        list of Reason
            One for each row. It prints the conditions that the row met, with the row's own values, what happened at
            each missing value or new category, and the leaf's support. It has `prediction`, `probabilities`,
            `conditions`, `notes`, `leaves` and each column's `contributions`, or for a rule set `rules`. A model tree's
            prints what each term added, and has that as `contributions`. With `interval` it has the row's range. What
            does not apply is empty.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> reason = model.explain([{"age": 35}])[0]
        >>> reason.prediction, reason.conditions
        ('yes', ['age > 30'])
        """
        model = self._fitted_model
        encoded = as_dense(self._encode(X), "explain")
        original_value = original_values(as_frame(X), model.schema, encoded)
        if not model.is_single_tree:
            wording = event_wording(model)
            joint_explanations = explain_ensemble(model, encoded, original_value)
            return ReasonList(JointReason(model, joint, wording) for joint in joint_explanations)
        columns = LeafColumns(model)
        rates = rate_figures(model)
        explanations = explain_tree(model, encoded, original_value)
        if rates is None:
            return ReasonList(TreeReason(model, columns, explanation) for explanation in explanations)
        return ReasonList(RateReason(model, columns, explanation, rates) for explanation in explanations)

    def without_history(self) -> Self:
        """Make a copy that holds only what it needs to predict and to be shown, so that its pickle and file are small.

        It drops the tree as it was grown, whose leaves can hold single training targets, the pruning path and
        decisions, a forest's out-of-bag predictions, and the fit's warnings and estimate.

        Returns
        -------
        estimator
            A fitted copy, with the same predictions. This estimator is not changed.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor().fit([[0], [1], [2], [3]], [0.0, 0.1, 5.0, 5.1])
        >>> model.without_history().predict([[3]]).tolist() == model.predict([[3]]).tolist()
        True
        """
        small_model = without_history(self._fitted_model)
        return self._as_fitted()._set_model(small_model)

    if not TYPE_CHECKING:  # a type checker would take any name for a member

        def __getattr__(self, name: str) -> Any:
            if name in WHY_LACKING and not hasattr(type(self), name):
                raise NotAvailableError(tr(WHY_LACKING[name], name=name))
            return object.__getattribute__(self, name)  # it raises Python's error, or a property's own, again

    @property
    def _tree_model(self) -> Model:
        """The fitted model, which must be a single tree."""
        model = self._fitted_model
        if model.is_rule_set:
            raise NotAvailableError(
                tr("This needs a single tree, and the model is a rule set. Fit it with rules=False.")
            )
        if not model.is_single_tree:
            message = tr(
                "This needs a single tree, and the model is not one. Use one of its trees, by estimators_ or --tree N."
            )
            raise NotAvailableError(message)
        return model

    @property
    def _is_cut_by_hand(self) -> bool:
        return self._has_model and self._model.history.pruning.method == MANUAL

    def _check_can_repeat_fit(self) -> None:
        if self._has_model and self._model.history.editing is not None:
            message = tr(
                "The tree was edited or refreshed, which a fit on folds cannot repeat, so it has no estimate for "
                "unseen rows. Score it on rows that it has not seen."
            )
            raise InputError(message)
        self._check_not_converted()
        if self._is_cut_by_hand:
            message = tr("A cut by prune cannot be repeated on folds. Estimate with max_leaf_nodes or alpha set.")
            raise InputError(message)

    def _cross_validate(self, prepared: PreparedFit) -> CrossValidation | None:
        if self._has_model and prepared.given_folds is None:
            for role in self._roles_left_out(prepared):
                message = tr(
                    "The model was fitted with {role}, but this estimate is made without, and may be far off. "
                    "Pass {role} here too.",
                    role=role,
                )
                warn(message, DataWarning)
        prepared.warn_of_duplicates(estimating=True)
        return cross_validate(prepared)

    def _roles_left_out(self, prepared: PreparedFit) -> list[str]:
        """Which of `groups`, `time_order`, `counts` and `exposure` were given to `fit`, but not with these rows."""
        model = self._fitted_model
        dataset = prepared.dataset
        roles = []
        if model.dependence.groups is not None and dataset.groups is None:
            roles.append("groups")
        if model.dependence.time_order is not None and dataset.times is None:
            roles.append("time_order")
        had_counts = self._had_counts or model.weighting.count_column is not None
        if had_counts and dataset.counts is None:
            roles.append("counts")
        if model.task.has_exposure and not prepared.params.task.has_exposure:
            roles.append("exposure")
        return roles


Member = TypeVar("Member", bound=TreeEstimator)


class BaseEnsemble(TreeEstimator, Generic[Member]):
    """An estimator that may have more than one tree. `Member` is the class of the estimators in `estimators_`."""

    @property
    def estimators_(self) -> list[Member]:
        """Each tree, as an ordinary fitted estimator.

        A forest's trees are `CARTClassifier` or `CARTRegressor`, and those of C5.0 are `C50Classifier`. A rule set has
        no trees, and raises an `InputError`.

        Returns
        -------
        list of estimator
            The trees, in the order in which they were made.

        Examples
        --------
        >>> from glasstree import ForestClassifier
        >>> forest = ForestClassifier(n_estimators=3).fit([[0.5], [1.5], [8.5], [9.5]], ["no", "no", "yes", "yes"])
        >>> [type(tree).__name__ for tree in forest.estimators_]
        ['CARTClassifier', 'CARTClassifier', 'CARTClassifier']
        """
        model = self._fitted_model
        if model.is_rule_set:
            raise NotAvailableError(tr("A rule set has no trees. See to_text() and to_rules()."))
        members = []
        for index in range(len(model.trees)):
            member = self._as_fitted()._new_member()
            members.append(member._set_model(model.member(index)))
        return members

    @abstractmethod
    def _new_member(self) -> Member:
        """An unfitted estimator with the parameters that grew each of the trees."""
