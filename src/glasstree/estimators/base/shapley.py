"""The methods that give SHAP values."""

from typing import TYPE_CHECKING, Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.features import original_values
from glasstree.data.frames import as_frame
from glasstree.data.schema import Kind, Schema
from glasstree.data.sparse import as_dense
from glasstree.errors import InputError, listed, needs_extra
from glasstree.estimators.base.fitting import FitMixin
from glasstree.estimators.fits.settings import thread_count
from glasstree.explain.shapley import expected_values, shapley_values
from glasstree.explain.strongest_reasons import check_can_explain_one_figure
from glasstree.language import tr
from glasstree.tree.tasks.base import Task
from glasstree.tree.wording import value_text

if TYPE_CHECKING:
    import shap


class ShapleyMixin(FitMixin):
    """A model without SHAP values raises an error that says why, and what explains it instead."""

    def shap_values(self, X: Any) -> Any:
        """Divide each row's prediction among the columns, by their exact path-dependent Shapley values.

        A row's values and `expected_value_` add up to `predict_proba` for a classifier, and otherwise to `predict`.
        They are those of shap's `TreeExplainer` without background data, but a column of categories has one value, and
        not one for each category. A missing value counts for its own column, even if a surrogate routed the row.

        It uses `n_jobs` threads. Rule sets, model trees and oblique trees have no such values, so use `explain` there.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_features_in_) or (n_rows, n_features_in_, n_classes)
            The columns are in the order of training, and the classes in that of `classes_`. With several targets, a
            regressor's last axis is the target, and a classifier gives a list with one array for each.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> model = CARTRegressor(pruning=None).fit(X, [0.0, 0.0, 0.0, 8.0])
        >>> model.shap_values([[1, 1]]).round(6).tolist()
        [[3.0, 3.0]]
        """
        model = self._fitted_model
        encoded = as_dense(self._encode(X), "shap_values")
        return _as_predicted(model.task, shapley_values(model, encoded, thread_count(self.n_jobs)))

    @property
    def expected_value_(self) -> Any:
        """The prediction for a row of which nothing is known, from which `shap_values` start.

        It is the mean of the leaves' predictions, by their training weight.

        Returns
        -------
        float or ndarray of shape (n_classes,)
            A number, or the probability of each class. With several targets, it has one of those for each.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> CARTRegressor(pruning=None).fit(X, [0.0, 0.0, 0.0, 8.0]).expected_value_
        2.0
        """
        model = self._fitted_model
        return _as_predicted(model.task, expected_values(model))

    def shap_explanation(self, X: Any, *, event: Any = None) -> "shap.Explanation":
        """Give `shap_values` as the object that shap's plots take, with the columns' names and the rows' own values.

        It needs the extra `shap`, and a single target.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.
        event : class, default=None
            The class whose probability is explained. None means the model's `event`, or else the second of two
            classes.

        Returns
        -------
        shap.Explanation of shape (n_rows, n_features_in_)
            Pass it to such as `shap.plots.beeswarm`, or one row of it to `shap.plots.waterfall`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"colour": "red"}, {"colour": "green"}]
        >>> explanation = CARTClassifier(pruning=None).fit(X, ["stop", "go"]).shap_explanation(X, event="go")
        >>> explanation.display_data.tolist(), explanation.values.tolist()
        ([['red'], ['green']], [[-0.5], [0.5]])
        """
        model = self._fitted_model
        check_can_explain_one_figure(model, event)
        position = _explained_position(model.task, event)
        with needs_extra("shap"):
            import shap

        encoded = as_dense(self._encode(X), "shap_explanation")
        values = shapley_values(model, encoded, thread_count(self.n_jobs))
        return shap.Explanation(
            values[:, :, position],
            base_values=np.full(len(encoded), expected_values(model)[position]),
            data=encoded,
            display_data=_shown_values(X, model.schema, encoded),
            feature_names=model.schema.names,
        )


def _as_predicted(task: Task, values: Array) -> Any:
    """Give the last axis the form that `predict_proba` or `predict` does."""
    if task.has_probabilities:
        by_target = np.split(values, task.class_bounds[1:-1], axis=-1)
        return by_target if len(by_target) > 1 else by_target[0]
    if len(task.targets) > 1:
        return values
    return values[..., 0] if values.ndim > 1 else float(values[0])


def _explained_position(task: Task, event: Any) -> int:
    if not task.has_probabilities:
        return 0
    code = task.class_of_interest(event)
    if code is None:
        message = tr(
            "A plot explains the probability of one class, and the classes are {classes}. Name one with event=.",
            classes=listed(task.targets[0].classes),
        )
        raise InputError(message)
    return code


def _shown_values(X: Any, schema: Schema, encoded: Array) -> Array:
    """For the labels of a plot. Numbers stay numbers, and any other value becomes its text."""
    if schema.all_numbers:
        return encoded
    shown = encoded.astype(object)
    original_value = original_values(as_frame(X), schema, encoded)
    for position, column in enumerate(schema.columns):
        if column.kind is not Kind.NUMBER:
            values = [original_value(row, position) for row in range(len(encoded))]
            shown[:, position] = [tr("missing") if value is None else value_text(value) for value in values]
    return shown
