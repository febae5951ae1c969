"""Telling which of scikit-learn's objects can be converted, and taking a pipeline apart."""

import os
from typing import Any, NamedTuple

from sklearn.base import TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from glasstree.errors import InputError
from glasstree.language import tr

_TREES = (DecisionTreeClassifier, DecisionTreeRegressor)  # the extra trees derive from these
_FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
_PREDICTING_METHODS = ("predict", "predict_proba", "transform", "_validate_X_predict")


class Source(NamedTuple):
    """What is converted."""

    steps: list[Any]  # the transformers in front
    learner: Any  # the tree or the forest

    @property
    def is_forest(self) -> bool:
        return isinstance(self.learner, _FORESTS)

    @property
    def trees(self) -> list[Any]:
        """The `tree_` of each tree."""
        members = self.learner.estimators_ if self.is_forest else [self.learner]
        return [member.tree_ for member in members]

    @property
    def first(self) -> Any:
        """The estimator that reads the user's table."""
        return self.steps[0] if self.steps else self.learner


def source_of(estimator: Any) -> Source:
    if isinstance(estimator, str | os.PathLike):
        message = tr("from_sklearn takes the model and not its file. If you trust the file, open it with joblib.load.")
        raise InputError(message)
    *steps, learner = flattened(estimator) or [estimator]
    if not isinstance(learner, _TREES + _FORESTS):
        message = tr(
            "{name} cannot be converted. from_sklearn takes a decision tree, a random forest or extra trees, alone or "
            "at the end of a pipeline. To imitate another model with a tree, make it the teacher of "
            "DistilledClassifier or DistilledRegressor.",
            name=type(learner).__name__,
        )
        raise InputError(message)
    check_fitted(learner, "estimators_" if isinstance(learner, _FORESTS) else "tree_")
    return Source(steps, learner)


def flattened(estimator: Any) -> list[Any]:
    """The steps that an estimator runs, without the pipelines and searches around them."""
    steps = []
    waiting = [estimator]
    while waiting:
        step = waiting.pop()
        _check_not_overridden(step)
        if isinstance(step, Pipeline):
            waiting += [inner for _, inner in reversed(step.steps)]
        elif isinstance(step, BaseSearchCV):
            check_fitted(step, "cv_results_")
            if not step.refit:
                raise InputError(tr("{name} has no best estimator. Fit it with refit=True.", name=type(step).__name__))
            waiting.append(step.best_estimator_)
        elif step is not None and not isinstance(step, str):  # "passthrough"
            steps.append(step)
    return steps


def check_fitted(estimator: Any, attribute: str = "n_features_in_") -> None:
    if not hasattr(estimator, attribute):
        raise InputError(tr("This {estimator} is not fitted yet. Call fit first.", estimator=type(estimator).__name__))


def _check_not_overridden(estimator: Any) -> None:
    """A subclass of a class that is converted may compute anything."""
    classes = type(estimator).__mro__
    if not isinstance(estimator, (*_TREES, *_FORESTS, Pipeline, BaseSearchCV, TransformerMixin)):
        return
    own_classes = [base for base in classes if not base.__module__.startswith("sklearn.")]
    for method in _PREDICTING_METHODS:
        if any(method in vars(base) for base in own_classes):
            message = tr(
                "{name} cannot be converted, since it has a {method} of its own. Use one of scikit-learn's classes.",
                name=type(estimator).__name__,
                method=method,
            )
            raise InputError(message)
