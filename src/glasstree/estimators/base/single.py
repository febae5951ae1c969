"""The members of a single tree that are about its structure: its nodes, its leaves and cutting it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from glasstree.arrays import Array
from glasstree.checks import amount, whole_number
from glasstree.editing.journal import with_checkpoint
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.language import tr
from glasstree.pruning.manual import cut_at_alpha, cut_at_nodes, cut_to_size, path_of
from glasstree.traverse.routing import main_leaves, visits
from glasstree.tree.history import Editing
from glasstree.tree.view import Node


class SingleTree(TreeEstimator):
    """A forest lacks these members. C5.0 has them, but they raise an InputError for boosted trees or a rule set."""

    def apply(self, X: Any) -> Array:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The id of each row's leaf. A row that is shared among leaves gets the one with its largest share.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.apply([[0], [1]]).tolist()
        [1, 2]
        """
        return main_leaves(self._tree_model.tree, self._encode(X))

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """Find all the nodes that each row reaches.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_rows, n_nodes)
            The share of each row that reaches each node. It is 1 or 0, unless the row is shared among branches, as
            with `missing="fractional"`.

        Examples
        --------
        >>> from glasstree import ID3Classifier
        >>> model = ID3Classifier().fit([[0], [1]], ["no", "yes"])
        >>> model.decision_path([[1], [None]]).toarray().tolist()
        [[1.0, 0.0, 1.0], [1.0, 0.5, 0.5]]
        """
        tree = self._tree_model.tree
        encoded = self._encode(X)
        batches = [batch.copy() for batch in visits(tree, encoded)]  # a copy frees the larger buffer behind it
        if not batches:
            return sparse.csr_matrix((0, len(tree)))
        all_visits = np.concatenate(batches)
        coordinates = (all_visits["row"], all_visits["node"])
        return sparse.csr_matrix((all_visits["share"], coordinates), shape=(len(encoded), len(tree)))

    def get_n_leaves(self) -> int:
        """Count the leaves of the tree.

        Returns
        -------
        int
            The number of leaves, after any pruning.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> CARTClassifier(pruning=None).fit([[0], [1], [2]], ["a", "b", "c"]).get_n_leaves()
        3
        """
        return self._tree_model.tree.n_leaves

    def get_depth(self) -> int:
        """Find the depth of the tree.

        Returns
        -------
        int
            The most tests on the way from the root to a leaf. It is 0 for a single leaf.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> CARTClassifier(pruning=None).fit([[0], [1], [2]], ["a", "b", "c"]).get_depth()
        2
        """
        return int(self._tree_model.tree.depths[-1])  # nodes are numbered breadth first, so the last is the deepest

    @property
    def root_(self) -> Node:
        """The root node of the tree, from which `children` leads to all the others.

        Returns
        -------
        Node
            A read-only view of the root.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> model.root_.feature, model.root_.threshold
        ('age', 30.0)
        """
        return Node(self._tree_model)

    @property
    def pruning_path_(self) -> pd.DataFrame:
        """The sequence of subtrees of cost-complexity pruning, with their sizes and costs.

        If the tree was not pruned by that method, the sequence starts at the tree itself. With `merge_leaves`, the
        leaves and training costs are those after merging, and the held-out costs are those that chose the tree.
        In an edited tree, the sequence keeps the locked subtrees, and the costs ignore the decisions set by hand.

        Returns
        -------
        pandas.DataFrame
            A row for each subtree, from the largest to the root alone. The columns are `alpha`, `n_leaves`,
            `train_cost`, the held-out cost `cv_cost`, its standard error `cv_se`, and `chosen`, which marks this
            model's tree. `cv_cost` and `cv_se` are NaN unless held-out rows chose the tree.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor(pruning=None).fit([[0], [1], [2], [3]], [0.0, 0.0, 4.0, 6.0])
        >>> model.pruning_path_[["alpha", "n_leaves", "train_cost", "chosen"]]
           alpha  n_leaves  train_cost  chosen
        0   0.00         3        0.00    True
        1   0.50         2        0.50   False
        2   6.25         1        6.75   False
        """
        path = path_of(self._tree_model)
        table = pd.DataFrame(
            {
                "alpha": path.alpha,
                "n_leaves": path.n_leaves,
                "train_cost": path.train_cost,
                "cv_cost": path.cv_cost,
                "cv_se": path.cv_se,
            }
        )
        return table.assign(chosen=table.index == path.chosen)

    def prune(
        self, *, alpha: float | None = None, n_leaves: int | None = None, nodes: int | Iterable[int] | None = None
    ) -> Self:
        """Make a copy whose tree is cut, without fitting again. Give exactly one of the parameters.

        After cost-complexity pruning, `alpha` and `n_leaves` choose from the tree as it was grown, so the copy can be
        larger than this model. A model file holds only the tree that predicts, so a loaded model can only get smaller.
        In an edited tree, locked subtrees stay, and each leaf is judged by its rows and not by a decision set by hand.

        Parameters
        ----------
        alpha : float, default=None
            Take the subtree that `pruning_path_` has for this α. It is the cost of a leaf per unit of total weight, as
            scikit-learn's `ccp_alpha` is.
        n_leaves : int, default=None
            Take the subtree of least training cost that has at most this many leaves.
        nodes : int or list of int, default=None
            Turn the nodes with these ids into leaves. `to_text(ids=True)` shows the ids.

        Returns
        -------
        estimator
            A fitted copy. This estimator is not changed.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> model = CARTRegressor(pruning=None).fit([[0], [1], [2], [3]], [0.0, 0.0, 4.0, 6.0])
        >>> model.prune(n_leaves=2).predict([[0], [3]]).tolist()
        [0.0, 5.0]
        """
        model = self._tree_model
        given = [option for option in (alpha, n_leaves, nodes) if option is not None]
        if len(given) != 1:
            raise InputError(tr("prune takes exactly one of alpha, n_leaves and nodes."))
        if alpha is not None:
            pruned = cut_at_alpha(model, amount("alpha", alpha))
        elif n_leaves is not None:
            pruned = cut_to_size(model, whole_number("n_leaves", n_leaves, 1))
        else:
            given_nodes = nodes if isinstance(nodes, Iterable) else [nodes]
            node_ids = [self._checked_node_id(node) for node in given_nodes]
            pruned = cut_at_nodes(model, node_ids)
        editing = model.history.editing
        if editing is not None:  # its scores were those of the larger tree
            editing = Editing(with_checkpoint(pruned, "cut", editing.edits), has_counts=editing.has_counts)
            pruned = replace(pruned, history=replace(pruned.history, editing=editing))
        return self._as_fitted()._set_model(pruned)

    def _checked_node_id(self, node: Any) -> int:
        node_id = whole_number(tr("A node's id"), node, 0)
        last_id = len(self._tree_model.tree) - 1
        if node_id > last_id:
            message = tr(
                "There is no node {node}: the ids end at {last_id}. See to_text(ids=True).", node=node, last_id=last_id
            )
            raise InputError(message)
        return node_id
