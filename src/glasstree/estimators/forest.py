"""The estimators for random forests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.checks import switch, whole_number
from glasstree.data.roles import Roles
from glasstree.ensemble.forest import Forest, permutation_losses
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import NotAvailableError
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.editing import EditingMixin
from glasstree.estimators.base.fitted import BaseEnsemble, Member
from glasstree.estimators.base.pictures import NotebookMixin
from glasstree.estimators.base.report import ReportMixin
from glasstree.estimators.base.tasks import Classifier, Regressor
from glasstree.estimators.classic import CARTClassifier, CARTRegressor, cart_preset
from glasstree.language import tr, tr_noop
from glasstree.tree.history import Bagging
from glasstree.workers import Workers


@dataclass(eq=False, repr=False, kw_only=True)
class _Forest(BaseEnsemble[Member], ReportMixin, EditingMixin, NotebookMixin):
    """What the forest classifier and regressor share.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int, float, {"sqrt", "log2"} or None
        How many columns are drawn at random for each node to choose from. An int is their number, and a float is
        their share of all columns. `"sqrt"` and `"log2"` take that function of the number of columns. None takes all.
    oob_score : bool
        Whether to predict each training row with the trees that did not see it, which gives `oob_score_`.
    verbose : bool
        Whether to show a progress bar while fitting.
    """

    n_estimators: int = 100
    max_features: Any = "sqrt"
    oob_score: bool = True
    categorical_split: str = "subsets"
    verbose: bool = False
    high_cardinality: int | str | None = "auto"

    _title = tr_noop("Random forest")
    _auto_missing = "learned"
    _auto_pruning = None
    _auto_pruning_with_event = None
    _pools_probabilities = True
    _takes_several_targets = True
    _model_kinds = ("forest",)

    @property
    def oob_score_(self) -> float:
        """The accuracy or R² when each training row is predicted by the trees that did not see it.

        It uses sample weights, but not class weights. It needs `oob_score=True`. A forest that was fitted with
        `time_order` has no out-of-bag results, since each tree has seen later rows than those that it left out.

        Returns
        -------
        float
            The score. A model file keeps it.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from glasstree import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ForestClassifier(n_estimators=20).fit(X, y).oob_score_ > 0.9
        True
        """
        self._check_not_in_time_order()
        if self._bagging.score is None:
            message = tr("There is no out-of-bag score. Fit with oob_score=True, and more rows or trees.")
            raise NotAvailableError(message)
        return self._bagging.score

    def oob_importances(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, counts: Any = None, exposure: Any = None
    ) -> pd.DataFrame:
        """Measure each column's permutation importance on the out-of-bag rows.

        That is how much a tree's loss on the rows that it did not see rises when the column is shuffled, on average
        over the trees. The loss is the error rate, the cost per row or the criterion's mean error.

        Parameters
        ----------
        X, y, sample_weight, groups, counts, exposure
            The same that `fit` was given, with the rows in the same order.

        Returns
        -------
        pandas.DataFrame
            The `importance` and its `standard_error`, indexed by column.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from glasstree import ForestClassifier
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> importances = ForestClassifier(n_estimators=20).fit(X, y).oob_importances(X, y)
        >>> sorted(importances["importance"].nlargest(2).index)
        ['petal length (cm)', 'petal width (cm)']
        """
        self._check_not_in_time_order()
        self._check_not_converted()
        model = self._fitted_model
        prepared = self._prepare_again(X, y, sample_weight, Roles(groups=groups, counts=counts, exposure=exposure))
        with Workers(prepared.n_threads) as workers:
            rises_by_tree = pd.DataFrame(permutation_losses(model, prepared.dataset, workers))
        table = pd.DataFrame({"importance": rises_by_tree.mean(), "standard_error": rises_by_tree.sem()})
        return table.set_axis(pd.Index(model.schema.names, name="column"))

    @property
    def _bagging(self) -> Bagging:
        bagging = self._fitted_model.history.bagging
        assert bagging is not None
        return bagging

    @property
    def _out_of_bag_values(self) -> Array:
        self._check_not_in_time_order()
        if self._bagging.values is None:
            raise NotAvailableError(tr("Only a forest just fitted with oob_score=True has out-of-bag predictions."))
        return self._bagging.values

    def _check_not_in_time_order(self) -> None:
        if self._fitted_model.dependence.time_order is not None:
            message = tr(
                "A forest that was fitted with time_order has no out-of-bag results, since each tree has seen later "
                "rows than those that it left out. Use estimate."
            )
            raise NotAvailableError(message)

    def _preset(self) -> dict[str, Any]:
        return cart_preset(self.categorical_split)

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        return Forest(
            n_trees=whole_number("n_estimators", self.n_estimators, 1),
            max_features=self.max_features,
            out_of_bag=switch("oob_score", self.oob_score),
            **trainer_fields,
        )

    def _with_forest_parameters(self, tree: Member) -> Member:
        """Give a CART estimator the values of the parameters that it shares with this forest."""
        shared_names = tree.get_params().keys() & self.get_params(deep=False).keys()
        parameters = {name: getattr(self, name) for name in shared_names}
        parameters["pruning"] = self._pruning_method(self.pruning)  # "auto" means another method to CART
        return tree.set_params(**parameters)


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ForestClassifier(Classifier, _Forest[CARTClassifier]):
    """Breiman's random forest for classes, which averages the probabilities of many unpruned CART trees.

    Each tree grows on a bootstrap sample of the rows, and each of its nodes chooses among a few columns that are drawn
    at random. It takes several targets as a 2-D `y`. The parameters that limit or prune a tree apply to each tree.
    Since the leaves are pure, `class_weight` moves the decisions little, so use `costs` for that.

    A forest lacks the members that need a single tree, such as `apply` and `to_svg`. Each tree in `estimators_` has
    them.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split, as in `CARTClassifier`.

    See Also
    --------
    DistilledClassifier : One readable tree that imitates a forest.
    ForestRegressor : The same algorithm for a numeric target.

    References
    ----------
    L. Breiman, "Random Forests", Machine Learning 45, 5-32, 2001.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from glasstree import ForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> forest = ForestClassifier(n_estimators=20).fit(X, y)
    >>> forest.predict([[5.0, 3.4, 1.5, 0.2], [6.9, 3.1, 5.8, 2.2]]).tolist()
    [0, 2]
    """

    criterion: str = "gini"

    _criteria = CARTClassifier._criteria

    @property
    def oob_decision_function_(self) -> Array:
        """Each training row's probabilities, from the trees that did not see it.

        It needs `oob_score=True`, and a model file does not keep it.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes_`. They are NaN for a row that every tree saw.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from glasstree import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ForestClassifier(n_estimators=20).fit(X, y).oob_decision_function_[0].tolist()
        [1.0, 0.0, 0.0]
        """
        return self._out_of_bag_values

    def _new_member(self) -> CARTClassifier:
        return self._with_forest_parameters(CARTClassifier())


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ForestRegressor(Regressor, _Forest[CARTRegressor]):
    """Breiman's random forest for numbers, which averages the predictions of many unpruned CART trees.

    Each tree grows on a bootstrap sample of the rows, and each of its nodes chooses among some columns that are drawn
    at random. It takes several targets as a 2-D `y`. The parameters that limit or prune a tree apply to each tree.

    A forest lacks the members that need a single tree, such as `apply` and `to_svg`. Each tree in `estimators_` has
    them.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that each split lowers, as in `CARTRegressor`.

    See Also
    --------
    DistilledRegressor : One readable tree that imitates a forest.
    ForestClassifier : The same algorithm for classes.

    References
    ----------
    L. Breiman, "Random Forests", Machine Learning 45, 5-32, 2001.

    Examples
    --------
    >>> import numpy as np
    >>> from glasstree import ForestRegressor
    >>> X = np.linspace(0, 1, 50).reshape(-1, 1)
    >>> forest = ForestRegressor(n_estimators=20).fit(X, 10 * X[:, 0])
    >>> forest.predict([[0.2], [0.7]]).round().tolist()
    [2.0, 7.0]
    """

    criterion: str = "squared_error"
    max_features: Any = 0.5

    _criteria = CARTRegressor._criteria

    @property
    def oob_prediction_(self) -> Array:
        """Each training row's prediction, from the trees that did not see it.

        It needs `oob_score=True`, and a model file does not keep it.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_targets)
            The predictions. They are NaN for a row that every tree saw.

        Examples
        --------
        >>> import numpy as np
        >>> from glasstree import ForestRegressor
        >>> X = np.linspace(0, 1, 50).reshape(-1, 1)
        >>> ForestRegressor(n_estimators=20).fit(X, 10 * X[:, 0]).oob_prediction_.shape
        (50,)
        """
        values = self._out_of_bag_values
        return np.squeeze(values, axis=1) if self.n_outputs_ == 1 else values

    def _new_member(self) -> CARTRegressor:
        return self._with_forest_parameters(CARTRegressor())
