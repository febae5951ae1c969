"""Making scikit-learn's estimators.

Each is fitted on a few blank rows, so that it has whatever private attributes its version needs. Its nodes are then
replaced, in the way that unpickling sets them.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags

from glasstree.arrays import Array
from glasstree.bridges.writing.binary import binary_trees
from glasstree.bridges.writing.decisions import check_convertible, with_decisions_by_hand, with_ties_broken
from glasstree.bridges.writing.encoding import Encoding, table_labels
from glasstree.criteria.base import ClassificationCriterion, Criterion, RegressionCriterion
from glasstree.criteria.table import criterion_named
from glasstree.data.features import column_positions, with_widths
from glasstree.data.frames import Frame, SparseFrame
from glasstree.data.sparse import Table
from glasstree.export.checking import check_sklearn
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import Classification
from glasstree.tree.ties import ties_of
from glasstree.tree.tree import Tree

_NO_CHILD = -1
_UNDEFINED = -2  # the feature and the threshold of a leaf
_LEAF_KIND = -1  # from version 1.10 on. A threshold is 0
_LEAST_SHARE = 1e-30  # of the weight, for a node without rows. shap divides by each node's weight
_NEAREST_CRITERIA = {"gain_ratio": "entropy", "error": "gini", "twoing": "gini", "deviance": "poisson"}


def checked_sklearn_estimator(model: Model, frame: Frame, encoded: Table) -> Any:
    """The estimator, made exact for the rows of a table, and then run on them."""
    schema = model.schema
    estimator = sklearn_estimator(model, encoded, with_widths(schema, frame).narrow_columns)
    table = frame.source
    if not isinstance(frame, SparseFrame):  # scikit-learn takes neither further columns nor a list of dicts
        columns = [frame.column(position) for position in column_positions(frame, schema, owner="")]
        table = pd.DataFrame(dict(zip(table_labels(schema), columns, strict=True)))
    check_sklearn(model, encoded, estimator, table)
    return estimator


def sklearn_estimator(model: Model, rows: Table | None = None, widths: Mapping[int, int] | None = None) -> Any:
    """`rows` are encoded rows that must keep their predictions, and `widths` are those of their narrow columns."""
    check_convertible(model)
    task = model.task
    criterion = criterion_named(_NEAREST_CRITERIA.get(task.criterion.name, task.criterion.name))
    trees = [with_decisions_by_hand(model)] if model.is_single_tree else list(model.trees)
    trees = binary_trees(trees, model.schema, criterion if isinstance(criterion, RegressionCriterion) else None)
    trees = with_ties_broken(trees, model)
    encoding = Encoding(trees, model.schema, rows, ties_of(model, widths or {}))

    learner = _blank_learner(task, criterion, encoding.n_features, is_forest=not model.is_single_tree)
    if model.is_single_tree:
        learner.tree_ = _filled(learner.tree_, trees[0], encoding, task, criterion)
    else:
        blank = learner.estimators_[0]
        learner.estimators_ = [copy.copy(blank) for _ in trees]
        for member, tree in zip(learner.estimators_, trees, strict=True):
            member.tree_ = _filled(blank.tree_, tree, encoding, task, criterion)
        learner.set_params(n_estimators=len(trees))
        learner._n_samples_bootstrap = round(trees[0].total_weight)
        del learner._n_samples  # so that `estimators_samples_` does not make up bootstrap samples
    if encoding.feature_names is not None:
        learner.feature_names_in_ = np.array(encoding.feature_names, object)
    if encoding.transformer is None:
        return learner
    return Pipeline([("encoder", encoding.transformer), ("model", learner)])


def _blank_learner(task: Task, criterion: Criterion, n_features: int, is_forest: bool) -> Any:
    if task.has_probabilities:
        learner_class = RandomForestClassifier if is_forest else DecisionTreeClassifier
    else:
        learner_class = RandomForestRegressor if is_forest else DecisionTreeRegressor
    learner = learner_class(criterion=criterion.name, random_state=0, **({"n_estimators": 1} if is_forest else {}))
    if not get_tags(learner).input_tags.allow_nan:  # older versions refuse missing values under absolute error
        learner.set_params(criterion="squared_error")

    n_classes = [len(target.classes) or 1 for target in task.targets]
    n_rows = 3 * max(n_classes)  # with fewer for each class, it warns that they look like numbers
    y = np.column_stack([1 + np.arange(n_rows) % own for own in n_classes])  # the Poisson criterion refuses all zeros
    learner.fit(np.zeros((n_rows, n_features), np.float32), y if len(n_classes) > 1 else y[:, 0])
    if task.has_probabilities:
        labels = [target.labels.copy() for target in task.targets]
        if len({own.dtype for own in labels}) > 1:  # it predicts all the targets in the dtype of the first
            labels = [own.astype(object) for own in labels]
        learner.classes_ = labels if len(labels) > 1 else labels[0]
    return learner


def _filled(blank: Any, tree: Tree, encoding: Encoding, task: Task, criterion: Criterion) -> Any:
    """A `tree_` with the features and classes of a blank one, and the nodes of a binary tree under their own ids."""
    tree_class, arguments, state = blank.__reduce__()
    nodes = tree.nodes
    is_leaf = tree.is_leaf
    feature, threshold, left_branch = encoding.tests_of(tree)
    weights = np.maximum(nodes["weight"], _LEAST_SHARE * tree.total_weight)

    records = np.zeros(len(tree), state["nodes"].dtype)
    records["left_child"] = np.where(is_leaf, _NO_CHILD, nodes["first_child"] + left_branch)
    records["right_child"] = np.where(is_leaf, _NO_CHILD, nodes["first_child"] + 1 - left_branch)
    records["feature"] = np.where(is_leaf, _UNDEFINED, feature)
    records["threshold"] = np.where(is_leaf, _UNDEFINED, threshold)
    records["missing_go_to_left"] = ~is_leaf & (nodes["fallback"] == left_branch)
    records["n_node_samples"] = _whole_rows(tree)
    records["weighted_n_node_samples"] = sum_leaves(tree, weights)
    records["impurity"] = _impurities(tree, task, criterion, weights)
    if "split_kind" in records.dtype.names:
        records["split_kind"][is_leaf] = _LEAF_KIND

    values = np.zeros((len(tree), *state["values"].shape[1:]))
    by_target = task.by_target(tree.values) if task.has_probabilities else tree.values.T[:, :, None]
    for position, own_values in enumerate(by_target):
        values[:, position, : own_values.shape[1]] = own_values

    filled = tree_class(*arguments)
    filled.__setstate__(
        {"max_depth": int(tree.depths[-1]), "node_count": len(tree), "nodes": records, "values": values}
    )
    return filled


def _whole_rows(tree: Tree) -> Array:
    """Shared rows are rounded in a way that keeps their total."""
    running_total = np.rint(np.cumsum(np.where(tree.is_leaf, tree.nodes["rows"], 0.0)))
    return sum_leaves(tree, np.diff(running_total, prepend=0))


def _impurities(tree: Tree, task: Task, criterion: Criterion, weights: Array) -> Array:
    if not isinstance(criterion, ClassificationCriterion):
        return np.asarray(tree.nodes["loss"] / weights)
    plain_task = Classification(task.targets, criterion, task.priorities)  # without costs or an event
    return np.asarray(plain_task.weighted_impurities(tree.counts) / weights)
