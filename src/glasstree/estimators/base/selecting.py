"""What the estimators share whose splits are chosen by tests of significance."""

from dataclasses import dataclass, replace
from typing import Any

from glasstree.arrays import Array
from glasstree.data.frames import Frame
from glasstree.data.roles import Roles
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.fits.encoding import EncodedRows
from glasstree.estimators.fits.training import PreparedFit
from glasstree.grow.params import GrowthParams
from glasstree.language import tr
from glasstree.tree.model import Model


@dataclass(eq=False, repr=False, kw_only=True)
class SelectingTree(BaseDecisionTree):
    """A tree that stops where no column is significantly related to the target.

    Parameters
    ----------
    criterion : {$criteria}
        The loss by which importances and any pruning are worked out. It plays no part in choosing the splits.
    alpha : float
        A node is split only if the adjusted p-value of its best column is at most this, from 0 to 1.
    max_leaf_nodes : int or None
        The most leaves. The most significant splits are made first. None sets no limit.
    min_samples_leaf : int or float
        The fewest rows in each branch of a split. A float below 1 is a share of all rows.
    min_impurity_decrease : float
        It must be 0, since tests decide where the tree stops. Use `alpha` instead.
    min_gain : float
        It must be 0, since tests decide where the tree stops. Use `alpha` instead.
    min_impurity : float
        It must be 0, since tests decide where the tree stops. Use `alpha` instead.
    pruning : str, pruning method or None
        `"auto"` means None, since the tests have already stopped the tree. Any method of CART may be named.
    """

    alpha: float = 0.05

    _auto_pruning = None
    _auto_pruning_with_event = None

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        refuse_limits_on_gain(self)
        return Trainer(**trainer_fields)

    def _prepare_encoded(
        self, frame: Frame, rows: EncodedRows, roles: Roles, fitted_model: Model | None = None
    ) -> PreparedFit:
        """Class weights change a leaf's probabilities, but not the evidence that a column is related to the target."""
        prepared = super()._prepare_encoded(frame, rows, roles, fitted_model)
        if rows.class_factors is None:
            return prepared
        class_factors = tuple(rows.class_factors[0].tolist())
        params = replace(prepared.params, untested_factors=class_factors)
        return replace(prepared, params=params)

    @property
    def _uses_least_segment(self) -> bool:
        return False

    def _for_ranking(self, params: GrowthParams, y: Array, cases: Array, is_new_fit: bool = True) -> GrowthParams:
        """The tests make their own allowance for choice, and a leaf gives its plain rate, as in partykit and SPSS."""
        return replace(super()._for_ranking(params, y, cases, is_new_fit), charge_choice=False, smoothing=False)

    def _with_high_cardinality(
        self, params: GrowthParams, n_categories: list[int], n_cases: int, warning: bool
    ) -> GrowthParams:
        """The degrees of freedom of a test already allow for many categories."""
        return params


def refuse_limits_on_gain(estimator: BaseDecisionTree) -> None:
    for name in ("min_gain", "min_impurity", "min_impurity_decrease"):
        if getattr(estimator, name):
            raise InputError(tr("{name} is not defined for this tree. Use alpha or pruning.", name=name))
