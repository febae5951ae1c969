"""What classifiers and regressors each add to an estimator: their task and their predictions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import ClassifierMixin, RegressorMixin

from glasstree.arrays import Array
from glasstree.criteria.base import ClassificationCriterion, Criterion, RegressionCriterion
from glasstree.data.roles import per_exposure
from glasstree.data.schema import Target
from glasstree.data.targets import target_columns
from glasstree.data.weights import class_weights, sample_weights
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.settings import cost_matrix, event_code, priorities
from glasstree.explain.scores import score_decisions
from glasstree.language import tr
from glasstree.traverse.routing import model_values, predict_decisions
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import Classification
from glasstree.tree.tasks.ranking import Ranking
from glasstree.tree.tasks.regression import Regression


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, TreeEstimator):
    """An estimator that predicts classes."""

    class_weight: Any = None
    priors: Any = None
    costs: Any = None
    class_priority: Any = None
    merge_leaves: bool = False
    event: Any = None

    _task_type = Classification

    def predict(self, X: Any) -> Array:
        """Predict the class of least expected cost, which without `costs` is the most probable class.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A table of any kind that `fit` takes. Named columns are matched by name, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
            The classes.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.predict([[0.1], [0.9]]).tolist()
        ['no', 'yes']
        """
        model = self._fitted_model
        codes = predict_decisions(model, self._encode(X))
        targets = model.task.targets
        if len(targets) == 1:
            return targets[0].labels.take(codes[:, 0])
        columns = [target.labels.take(column) for target, column in zip(targets, codes.T, strict=True)]
        dtypes = {column.dtype for column in columns}
        if len(dtypes) > 1:  # NumPy would otherwise convert them to one type, such as numbers to text
            columns = [column.astype(object) for column in columns]
        return np.column_stack(columns)

    def predict_proba(self, X: Any) -> Any:
        """Predict the probability of each class.

        Sample weights, `class_weight` and `priors` change the probabilities, since they are shares of a leaf's weight.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or list of ndarray
            The probabilities, in the order of `classes_`. With several targets, a list with one array for each.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1], [1]], ["no", "no", "yes"])
        >>> model.predict_proba([[0], [1]]).tolist()
        [[1.0, 0.0], [0.5, 0.5]]
        """
        model = self._fitted_model
        probabilities = model_values(model, self._encode(X))
        by_target = model.task.by_target(probabilities)
        return by_target if len(by_target) > 1 else by_target[0]

    def predict_log_proba(self, X: Any) -> Any:
        """Predict the natural logarithm of each class's probability.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or list of ndarray
            The logarithms of what `predict_proba` returns. A probability of 0 gives minus infinity.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1], [1]], ["no", "no", "yes"])
        >>> model.predict_log_proba([[0], [1]]).round(3).tolist()
        [[0.0, -inf], [-0.693, -0.693]]
        """
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            if isinstance(probabilities, list):
                return [np.log(of_target) for of_target in probabilities]
            return np.log(probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions by accuracy. With several targets, a row is right only if all of them are.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The share of the rows, or of their weight, that is predicted rightly.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], [["no", "low"], ["yes", "high"]])
        >>> model.score([[0], [1]], [["no", "low"], ["yes", "low"]])
        0.5
        """
        model = self._fitted_model
        if len(model.task.targets) == 1 or issparse(y):
            return float(super().score(X, y, sample_weight))
        # scikit-learn scores several targets only if each is 0 or 1.
        predicted = predict_decisions(model, self._encode(X))
        actual = model.task.encode(target_columns(y, len(predicted)), is_part=True)
        is_right = (predicted == actual).all(axis=1)
        return float(np.average(is_right, weights=sample_weights(sample_weight, len(is_right))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._takes_several_targets
        return tags

    def _set_model(self, model: Model) -> Self:
        by_target = [target.labels.copy() for target in model.task.targets]
        self.classes_: Any = by_target if len(by_target) > 1 else by_target[0]
        return super()._set_model(model)

    def _task(self, targets: tuple[Target, ...], y: Array, criterion: Criterion) -> Task:
        assert isinstance(criterion, ClassificationCriterion)
        class_priorities = priorities(self.class_priority, targets, None if self._book is None else y)
        costs = cost_matrix(self.costs, targets)
        if self.event is None:
            return Classification(targets, criterion, class_priorities, costs)
        return Ranking(targets, criterion, class_priorities, costs, event_code=event_code(self.event, targets))

    def _class_weights(self, targets: tuple[Target, ...], y: Array, weights: Array) -> list[Array] | None:
        return class_weights(self.class_weight, self.priors, targets, y, weights)


class Regressor(RegressorMixin, TreeEstimator):
    """An estimator that predicts numbers."""

    _task_type = Regression

    def predict(self, X: Any) -> Array:
        """Predict the mean of each row's leaf, or its median under absolute error. A forest averages its trees.

        A model that was fitted with an `exposure` predicts the rate: the events per unit of exposure.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A table of any kind that `fit` takes. Named columns are matched by name, and extra ones are ignored.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
            The numbers.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor(pruning=None).fit([[0], [0], [1]], [1.0, 2.0, 6.0])
        >>> model.predict([[0], [1]]).tolist()
        [1.5, 6.0]
        """
        values = predict_decisions(self._fitted_model, self._encode(X))
        return values if values.shape[1] > 1 else values[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """Score the predictions by R², or with an exposure by D², the share of the Poisson deviance that they explain.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for `fit`. A model that was fitted with an exposure needs one here too.

        Returns
        -------
        float
            It is 1 for perfect predictions, and 0 for the best constant.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor(pruning=None).fit([[0], [1]], [2, 6], exposure=[4.0, 2.0])
        >>> model.score([[0], [1]], [1, 9], exposure=[2.0, 3.0])
        1.0
        """
        model = self._fitted_model
        task = model.task
        if exposure is None and not task.has_exposure:
            return float(super().score(X, y, sample_weight))
        predicted = predict_decisions(model, self._encode(X))
        n_rows = len(predicted)
        rates, exposures = per_exposure(task.encode(target_columns(y, n_rows)), task.targets[0], exposure, n_rows)
        found = score_decisions(task, predicted, rates, sample_weights(sample_weight, n_rows) * exposures)
        if not np.ptp(rates):  # as for R², since the best constant has no deviance
            return float(found.score == 0)
        return 1 - found.score / found.baseline

    def _task(self, targets: tuple[Target, ...], y: Array, criterion: Criterion) -> Task:
        assert isinstance(criterion, RegressionCriterion)
        if targets[0].exposure is not None and not y.any():
            raise InputError(tr("{name} is 0 in every row. A rate needs some rows with events.", name=targets[0].name))
        criterion.check_targets(y)
        return Regression(targets, criterion)
