"""The parameters that every estimator takes. `base/descriptions.py` says what each one means."""

import copy
from abc import ABC
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from glasstree.arrays import Array
from glasstree.checks import one_of
from glasstree.criteria.base import Criterion
from glasstree.criteria.table import criterion_named
from glasstree.data.frames import Values
from glasstree.data.schema import Target
from glasstree.errors import InputError
from glasstree.estimators.fits.textbooks import Textbook, textbook_named
from glasstree.language import tr
from glasstree.pruning.method import Pruning
from glasstree.pruning.names import METHODS
from glasstree.tree.tasks.base import Task


@dataclass(eq=False, repr=False, kw_only=True)
class SharedParameters(BaseEstimator, ABC):
    """The dataclass writes the `__init__` that scikit-learn expects. A subclass adds parameters as further fields."""

    criterion: str = ""
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    min_gain: float = 0.0
    min_impurity: float = 0.0
    categorical_features: Any = "auto"
    missing: str = "auto"
    max_surrogates: int = 5
    unseen: str = "warn"
    threshold: str = "auto"
    root_feature: str | int | None = None
    pruning: str | Pruning | None = "auto"
    n_jobs: int | None = None
    random_state: Any = 0

    _title: ClassVar[str]  # the algorithm's name, as printed trees and messages give it
    _criteria: ClassVar[tuple[str, ...]]  # the values that `criterion` may have
    _auto_missing: ClassVar[str]  # what missing="auto" means
    _auto_pruning: ClassVar[str | None]  # what pruning="auto" means
    _auto_pruning_with_event: ClassVar[str | None] = "cost_complexity"
    _pools_probabilities: ClassVar[bool] = False  # a leaf's probability rests on more than its own rows
    _task_type: ClassVar[type[Task]]
    _takes_several_targets: ClassVar[bool] = False
    _model_kinds: ClassVar[tuple[str, ...]] = ("tree",)  # those that its model file may hold

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn.

        Only `unseen` and `n_jobs` act on a model that is already fitted. The others wait for the next `fit` or
        `estimate`. Until then, the working, the report and the saved file keep the values that made the model.

        Parameters
        ----------
        **params : dict
            The new values, by name. An option of the pruning method is named `pruning__alpha` and so on, even where
            `pruning` is a name or `"auto"`.

        Returns
        -------
        self : estimator
            This estimator.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> CARTClassifier().set_params(max_depth=3, pruning__alpha=0.01)
        CARTClassifier(max_depth=3, pruning=CostComplexity(alpha=0.01))
        """
        _check_names(self, [name.partition("__")[0] for name in params])
        options = [name.split("__")[1] for name in params if name.startswith("pruning__")]
        if options:
            method = self._pruning_method_after(params)
            if method is None:
                raise InputError(tr("An option of pruning is set, but there is no pruning. Choose a method too."))
            _check_names(method, options)
            params["pruning"] = method
        super().set_params(**params)
        return self

    def _pruning_method_after(self, params: dict[str, Any]) -> Pruning | None:
        """The method once these parameters are set. What its name means depends on others, such as `textbook`."""
        changed = copy.copy(self)
        changed.__dict__.update(params)
        return changed._pruning_method(changed.pruning)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._takes_several_targets
        return tags

    @property
    def _glasstree_class(self) -> Any:
        """The class that a model file or a script names. For a user's subclass, it is the one that it derives from."""
        return next(base for base in type(self).__mro__ if base.__module__.startswith("glasstree."))

    @property
    def _book(self) -> Textbook | None:
        """The book that `textbook` names, if the estimator has that parameter."""
        return textbook_named(getattr(self, "textbook", None))

    def _checked_criterion(self, has_exposure: bool = False) -> Criterion:
        """An exposure puts Poisson deviance in the place of squared error, which is every regressor's default."""
        name = one_of("criterion", self.criterion, self._criteria)
        if not has_exposure:
            return criterion_named(name)
        if self._task_type.has_probabilities:
            message = tr(
                "exposure (--exposure) is for a count, and {estimator} predicts classes. Use a regressor, such as "
                "CARTRegressor (--algorithm cart, without options for classes), or leave it out.",
                estimator=type(self).__name__,
            )
            raise InputError(message)
        if name not in ("squared_error", "poisson"):
            message = tr(
                "With exposure (--exposure), a tree is grown by Poisson deviance. Leave out criterion={name!r}.",
                name=name,
            )
            raise InputError(message)
        return criterion_named("poisson")

    def _pruning_method(self, pruning: Any) -> Pruning | None:
        """The method that a value of the `pruning` parameter stands for."""
        if pruning is None or isinstance(pruning, Pruning):
            return pruning
        name: str | None = one_of("pruning", pruning, ("auto", "none", *METHODS))
        if name == "auto":
            name = self._usual_pruning()
        if name is None or name == "none":
            return None
        book = self._book
        options = {} if book is None else book.pruning_options.get(name, {})
        return METHODS[name](**options)

    def _usual_pruning(self) -> str | None:
        """What `pruning="auto"` means, given the other parameters."""
        if self._book is not None:
            return None
        return self._auto_pruning if getattr(self, "event", None) is None else self._auto_pruning_with_event

    def _learn_targets(self, columns: dict[str, Values], kept: Array | None) -> tuple[tuple[Target, ...], Array]:
        return self._task_type.learn_targets(columns, kept)

    def _class_weights(self, targets: tuple[Target, ...], y: Array, weights: Array) -> list[Array] | None:
        """For each target, the factors by which its classes multiply the weights, or None if there are none."""
        return None


def _check_names(owner: BaseEstimator, names: list[str]) -> None:
    """Raise scikit-learn's error for an unknown parameter, but in the user's language."""
    valid_names = owner._get_param_names()
    for name in names:
        if name not in valid_names:
            message = tr(
                "Invalid parameter {name!r} for estimator {estimator}. Valid parameters are: {valid_names!r}.",
                name=name,
                estimator=owner,
                valid_names=valid_names,
            )
            raise ValueError(message)
