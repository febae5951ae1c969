"""What classifiers and regressors each add: their aims and their predictions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from glasstree.arrays import Array
from glasstree.data.schema import Target
from glasstree.data.weights import class_weights
from glasstree.errors import InputError
from glasstree.estimators.fitted import Fitted
from glasstree.estimators.settings import cost_matrix, priorities
from glasstree.traverse.routing import ensemble_values, predict_decisions
from glasstree.tree.model import Ensemble, Model
from glasstree.tree.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Fitted):
    class_weight: Any = None
    priors: Any = None
    costs: Any = None
    class_priority: Any = None
    merge_leaves: bool = False

    _classifies = True

    def predict(self, X: Any) -> Array:
        """The class of least expected cost: without `costs`, the most probable one."""
        model = self._whole
        codes, targets = predict_decisions(model, self._cells(X)), model.objective.targets
        if len(targets) == 1:
            return targets[0].labels.take(codes[:, 0])
        labels = [target.labels.take(column) for target, column in zip(targets, codes.T, strict=True)]
        alike = len({column.dtype for column in labels}) == 1
        return np.column_stack(labels if alike else [column.astype(object) for column in labels])

    def predict_proba(self, X: Any) -> Any:
        """Class shares in the order of `classes_`; for several targets, a list of them."""
        model = self._ensemble
        by_target = model.objective.by_target(ensemble_values(model, self._cells(X)))
        return by_target if len(by_target) > 1 else by_target[0]

    def _adopt(self, model: Model | Ensemble) -> Self:
        labels = [target.labels.copy() for target in model.objective.targets]
        self.classes_: Any = labels if len(labels) > 1 else labels[0]
        return super()._adopt(model)

    def _objective(self, targets: tuple[Target, ...], values: Array, criterion: str) -> Objective:
        return Objective(targets, criterion, priorities(self.class_priority, targets), cost_matrix(self.costs, targets))

    def _class_weights(self, targets: tuple[Target, ...], codes: Array, weights: Array) -> list[Array] | None:
        return class_weights(self.class_weight, self.priors, targets, codes, weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._several_targets
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class Regressor(RegressorMixin, Fitted):
    _classifies = False

    def predict(self, X: Any) -> Array:
        """Each row's mean, or its median under absolute error."""
        values = predict_decisions(self._whole, self._cells(X))
        return values if values.shape[1] > 1 else values[:, 0]

    def _objective(self, targets: tuple[Target, ...], values: Array, criterion: str) -> Objective:
        if criterion == "poisson" and (values.min() < 0 or not values.any(axis=0).all()):
            raise InputError(
                "The poisson criterion needs targets that are at least 0, and not all 0. Use squared_error."
            )
        return Objective(targets, criterion)
