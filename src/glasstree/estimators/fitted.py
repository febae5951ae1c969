"""What every fitted tree offers."""

import copy
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import NotFittedError

from glasstree.arrays import Array
from glasstree.checks import amount, optional_whole_number, whole_number
from glasstree.data.features import encode_features
from glasstree.data.frames import as_frame
from glasstree.errors import InputError
from glasstree.estimators.exporting import Exporting
from glasstree.estimators.training import Training
from glasstree.explain.importances import importances
from glasstree.export import format as file
from glasstree.export.parameters import encode_parameters
from glasstree.export.saving import save_model
from glasstree.pruning.steering import cut_at_alpha, cut_at_nodes, cut_to_size, path_of
from glasstree.render.text import tree_text
from glasstree.traverse.routing import main_leaves, visits
from glasstree.tree.model import Ensemble, Model
from glasstree.tree.view import Node


@dataclass(eq=False, repr=False, kw_only=True)
class TreeEstimator(Exporting):
    @property
    def _fitted(self) -> Model:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @property
    def _ensemble(self) -> Ensemble:
        return self._fitted.ensemble

    def _cells(self, X: Any) -> Array:
        schema = self._fitted.schema
        return encode_features(as_frame(X), schema, self.unseen, type(self).__name__)

    def _prepare_again(self, X: Any, y: Any, sample_weight: Any) -> Training:
        """Rows that are encoded as the fitted model's were."""
        return self._prepare(X, y, sample_weight, None, None, self._fitted)

    def _node_id(self, node: Any) -> int:
        if whole_number("A node's id", node, 0) >= len(self._fitted.tree):
            raise InputError(
                f"There is no node {node}: the ids end at {len(self._fitted.tree) - 1}. See to_text(ids=True)."
            )
        return int(node)

    def apply(self, X: Any) -> Array:
        """The id of each row's leaf. A row that is shared among leaves gets the one with its largest share."""
        return main_leaves(self._fitted.tree, self._cells(X))

    def decision_path(self, X: Any) -> Any:
        """A sparse (rows, nodes) matrix of the share of each row that reaches each node: 1, unless it is shared."""
        tree, cells = self._fitted.tree, self._cells(X)
        batches = [batch.copy() for batch in visits(tree, cells)]
        if not batches:
            return sparse.csr_matrix((0, len(tree)))
        made = np.concatenate(batches)
        return sparse.csr_matrix((made["share"], (made["row"], made["node"])), shape=(len(cells), len(tree)))

    def get_n_leaves(self) -> int:
        return self._fitted.tree.n_leaves

    def get_depth(self) -> int:
        return int(self._fitted.tree.depths[-1])

    @property
    def root_(self) -> Node:
        return Node(self._fitted)

    @property
    def feature_importances_(self) -> Array:
        """By column, its splits' share of the fall in impurity."""
        return importances(self._fitted.tree, self.n_features_in_)[0]

    @property
    def surrogate_importances_(self) -> Array:
        """By column, its credit as a surrogate, on the scale of `feature_importances_`."""
        return importances(self._fitted.tree, self.n_features_in_)[1]

    @property
    def pruning_path_(self) -> pd.DataFrame:
        """The cost-complexity sequence. `cv_cost` and `cv_se` are NaN unless held-out rows chose the tree."""
        path = path_of(self._fitted)
        table = pd.DataFrame(
            {name: getattr(path, name) for name in ("alpha", "n_leaves", "train_cost", "cv_cost", "cv_se")}
        )
        return table.assign(chosen=table.index == path.chosen)

    def prune(
        self, *, alpha: float | None = None, n_leaves: int | None = None, nodes: int | Iterable[int] | None = None
    ) -> Self:
        """A copy that is cut at an α, to the best subtree of at most `n_leaves`, or at the nodes with these ids.

        After cost-complexity pruning, `alpha` and `n_leaves` choose from the tree as it was grown, so the copy can be
        larger than this model. A loaded model has only its own tree to choose from.
        """
        model = self._fitted
        if sum(option is not None for option in (alpha, n_leaves, nodes)) != 1:
            raise InputError("prune takes exactly one of alpha, n_leaves and nodes.")
        if alpha is not None:
            pruned = cut_at_alpha(model, amount("alpha", alpha))
        elif n_leaves is not None:
            pruned = cut_to_size(model, whole_number("n_leaves", n_leaves, 1))
        else:
            pruned = cut_at_nodes(model, list(map(self._node_id, nodes if isinstance(nodes, Iterable) else [nodes])))
        return copy.copy(self)._adopt(replace(model, pruned=pruned))

    def to_text(self, *, max_depth: int | None = None, surrogates: bool = False, ids: bool = False) -> str:
        """The tree, folded below `max_depth`, with each node's surrogates and id on request."""
        return tree_text(self._fitted, self._title, optional_whole_number("max_depth", max_depth, 0), surrogates, ids)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `glasstree.load` reads."""
        own = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("glasstree."))
        parameters = {name: getattr(self, name) for name in own._get_param_names()}  # type: ignore[attr-defined]
        save_model(self._fitted, file.Estimator(own.__name__, encode_parameters(parameters)), path)
