"""Making a model of scikit-learn's trees, with the figures that their nodes have kept."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from glasstree.arrays import Array
from glasstree.bridges.reading.parameters import criterion_of
from glasstree.bridges.reading.recognising import Source
from glasstree.bridges.reading.splits import Splits
from glasstree.criteria.base import ClassificationCriterion, RegressionCriterion
from glasstree.criteria.table import criterion_named
from glasstree.data.schema import Schema, Target
from glasstree.data.sparse import Table
from glasstree.data.targets import learn_classes
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.traverse.history import without_history
from glasstree.traverse.reshaping import in_order
from glasstree.traverse.routing import cases_by_node
from glasstree.tree.combiners import Mean
from glasstree.tree.history import Bagging, Conversion, History, PruningHistory
from glasstree.tree.layout import NO_SURROGATES, NODE
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import Classification
from glasstree.tree.tasks.regression import Regression
from glasstree.tree.tree import Tree
from glasstree.tree.weighting import unweighted_counts

_NO_CHILD = -1


def inner_nodes(source: Source) -> Array:
    """The records of the splits of all the trees, one tree after another."""
    records = [_records(tree) for tree in source.trees]
    return np.concatenate([own[own["left_child"] != _NO_CHILD] for own in records], dtype=records[0].dtype)


def task_of(learner: Any, target_names: list[str]) -> Task:
    criterion = criterion_named(criterion_of(learner))
    if not is_classifier(learner):
        assert isinstance(criterion, RegressionCriterion)
        return Regression(tuple(map(Target, target_names)), criterion)
    assert isinstance(criterion, ClassificationCriterion)
    by_target = learner.classes_ if learner.n_outputs_ > 1 else [learner.classes_]
    targets = tuple(learn_classes(labels, name)[0] for labels, name in zip(by_target, target_names, strict=True))
    # scikit-learn takes the first of the largest probabilities, however little they differ from the next.
    return Classification(targets, criterion, tuple(tuple(range(len(labels))) for labels in by_target), tie=0.0)


def model_of(source: Source, splits: Splits, schema: Schema, task: Task) -> Model:
    """The model, which does not yet say how its rows were weighted."""
    trees = []
    first_split = 0
    for tree in source.trees:
        own_splits = slice(first_split, first_split + tree.node_count // 2)
        trees.append(_tree_of(tree, splits.tests[own_splits], splits.is_swapped[own_splits], splits.levels, task))
        first_split = own_splits.stop
    constraints = source.learner.monotonic_cst
    model = Model(
        _with_signs_of_missing(schema, splits.tests),
        task,
        tuple(trees),
        Mean.of(len(trees)),
        missing="learned",
        constrained=constraints is not None and bool(np.any(constraints)),
    )
    model = without_history(model)  # which leaves each tree only its own level tables
    # Our forests have no constraints, so nothing else would say that a leaf need not predict from its own rows.
    conversion = Conversion(type(source.learner).__name__, keeps_predictions=source.is_forest and model.constrained)
    return replace(model, history=replace(_history_of(source, trees[0]), conversion=conversion))


def has_true_counts(source: Source, model: Model) -> bool:
    """Whether the nodes' weight by class is known. scikit-learn keeps only their probabilities, after any constraints.

    But it keeps their impurities from before, which show whether a constraint moved them.
    """
    if not model.constrained or not model.task.has_probabilities:
        return True
    assert isinstance(model.task.criterion, ClassificationCriterion)
    impurity = model.task.criterion.impurity
    return all(np.allclose(impurity(tree.value[:, 0]), tree.impurity, rtol=0, atol=1e-9) for tree in source.trees)


def has_bootstrap_counts_of(source: Source, model: Model, X: Table) -> bool:
    """Whether the model is a forest whose trees have the true counts of bootstrap samples of these very rows."""
    bagging = model.history.bagging
    if bagging is None or bagging.n_rows != len(X) or not source.learner.bootstrap:
        return False
    first_only = copy(source.learner)  # or it would draw the sample of every tree
    first_only.estimators_ = first_only.estimators_[:1]
    if not hasattr(first_only, "estimators_samples_"):  # a forest from `to_sklearn`
        return False
    is_drawn = np.zeros(len(X))
    is_drawn[first_only.estimators_samples_[0]] = 1.0
    first_tree = model.trees[0]
    has_same_rows = np.array_equal(cases_by_node(first_tree, X, is_drawn), first_tree.nodes["rows"])
    return has_same_rows and has_true_counts(source, model)


def _records(tree: Any) -> Array:
    return np.asarray(tree.__getstate__()["nodes"])


def _tree_of(tree: Any, tests: Array, is_swapped: Array, levels: Array, task: Task) -> Tree:
    records = _records(tree)
    if (records["weighted_n_node_samples"] <= 0).any() or (task.has_probabilities and tree.value.min() < 0):
        raise InputError(tr("A tree with negative weights cannot be converted. Fit again with weights of at least 0."))
    splits = np.flatnonzero(records["left_child"] != _NO_CHILD)
    children = np.column_stack([records["left_child"][splits], records["right_child"][splits]])
    children[is_swapped] = children[is_swapped, ::-1]

    nodes = np.zeros(len(records), NODE)
    nodes[splits] = tests
    nodes["n_children"][splits] = 2
    nodes["first_child"][splits] = 1 + 2 * np.arange(len(splits))
    nodes["rows"] = records["n_node_samples"]
    nodes["weight"] = records["weighted_n_node_samples"]
    nodes["loss"] = nodes["weight"] * records["impurity"].clip(min=0)
    nodes["share"][0] = 1.0
    nodes["share"][children] = nodes["weight"][children] / nodes["weight"][splits, None]

    in_pairs = np.append(0, children)  # the root, and then the two children of each split
    nodes, order = in_order(nodes[in_pairs], np.zeros(len(nodes), bool))
    values = tree.value[in_pairs[order]]
    if not isinstance(task, Classification):
        return Tree(nodes, np.empty((len(nodes), 0)), values[:, :, 0], levels, NO_SURROGATES)

    values = np.hstack([values[:, position, :n_classes] for position, n_classes in enumerate(tree.n_classes)])
    counts = unweighted_counts(values * nodes["weight"][:, None], np.ones(values.shape[1]))  # whole, if they were
    nodes["loss"] = task.weighted_impurities(counts)
    return Tree(nodes, counts, values, levels, NO_SURROGATES)


def _with_signs_of_missing(schema: Schema, tests: Array) -> Schema:
    """A split of known against missing values shows that training had some."""
    columns = list(schema.columns)
    is_sign = (tests["threshold"] == np.inf) | (tests["table_start"] == tests["table_stop"]) & (tests["other"] == 0)
    for position in np.unique(tests["column"][is_sign]).tolist():
        columns[position] = replace(columns[position], has_missing=True)
    return replace(schema, columns=tuple(columns))


def _history_of(source: Source, first_tree: Tree) -> History:
    learner = source.learner
    if not source.is_forest:
        return History(PruningHistory("cost_complexity" if learner.ccp_alpha else None, first_tree.n_leaves))
    # With a function of its own, or with several targets, its score is of another kind than ours.
    has_score = learner.oob_score is True and learner.n_outputs_ == 1 and np.isfinite(learner.oob_score_)
    n_rows = getattr(learner, "_n_samples", round(first_tree.total_weight))  # a forest from `to_sklearn` lacks it
    return History(bagging=Bagging(seed=0, n_rows=n_rows, score=float(learner.oob_score_) if has_score else None))
