"""A node's own split as a candidate. After an edit it need not be one that the search would find."""

from typing import NamedTuple

import numpy as np

from glasstree import measures
from glasstree.arrays import Array
from glasstree.criteria.twoing import Twoing
from glasstree.data.dataset import Dataset
from glasstree.explain.candidate_tests import CandidateTest
from glasstree.grow.examining import ColumnSplit, ExaminedNode
from glasstree.grow.linear.space import linear_sums
from glasstree.grow.params import GrowthParams
from glasstree.tree.conditions import Relation, branch_conditions
from glasstree.tree.layout import LEVELS, LINEAR, NO_ANSWER, NO_LEVELS
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tasks.regression import as_regression
from glasstree.tree.tree import Tree


class OwnSplit(NamedTuple):
    column: str  # its name, or the formula of a linear test
    values: Array  # that the test reads, for each of the node's rows
    test: CandidateTest
    split: ColumnSplit | None  # None if the test answers for none of the rows


def own_split(tree: Tree, examined: ExaminedNode, dataset: Dataset, params: GrowthParams) -> OwnSplit:
    """The split of an inner node. It is scored as its rivals are, so perhaps without the rows that lack a value."""
    test = tree.nodes[examined.node]
    conditions = branch_conditions(tree, params.schema, examined.node)
    if test["kind"] == LINEAR:
        values = linear_sums(tree.terms_of(test), dataset.X, examined.rows)
    else:
        values = dataset.X[examined.rows, test["column"]]

    branches = _answers(tree, examined.node, values, n_levels=len(conditions[0].column.levels))
    has_missing_branch = conditions[-1].relation is Relation.MISSING
    missing_branch = NO_ANSWER
    if has_missing_branch or (params.missing == "learned" and (branches == NO_ANSWER).any()):
        missing_branch = int(test["fallback"])
    branches[branches == NO_ANSWER] = missing_branch

    split = None
    if (branches != NO_ANSWER).any():
        split = _scored(tree, examined, branches, dataset.y[examined.rows], params)
    label = CandidateTest(dict(enumerate(conditions)), missing_branch)
    return OwnSplit(conditions[0].column.name, values, label, split)


def _answers(tree: Tree, node: int, values: Array, n_levels: int) -> Array:
    """Each value's branch by the node's test alone, or NO_ANSWER."""
    test = tree.nodes[node]
    is_known = ~np.isnan(values)
    answers = np.full(len(values), NO_ANSWER)
    if test["kind"] == LEVELS:
        table = tree.table(test)
        branch_by_level = np.full(n_levels, test["other"])
        branch_by_level[table["level"]] = table["branch"]
        answers[is_known] = branch_by_level[values[is_known].astype(np.intp)]
    else:
        answers[is_known] = np.searchsorted(tree.cuts_of(test), values[is_known])
    return answers


def _scored(tree: Tree, examined: ExaminedNode, branches: Array, y: Array, params: GrowthParams) -> ColumnSplit:
    """The kernels score only the splits that they find, so these figures come from their definitions."""
    task = params.task
    weights = examined.weights
    is_answered = branches != NO_ANSWER
    members = [branches == branch for branch in np.unique(branches[is_answered])]
    loss_before = _loss(task, y[is_answered], weights[is_answered])
    loss_after = sum(_loss(task, y[rows], weights[rows]) for rows in members)
    gain = max(loss_before - loss_after, 0.0) / weights.sum()

    # C4.5 release 8 counts the rows with a missing value as one more branch.
    extra_branch = float(weights[~is_answered].sum()) if params.release8 else 0.0
    split_info = measures.split_info(np.array([[weights[rows].sum()] for rows in members]), extra_branch)
    score = gain
    if params.discounts_gains or isinstance(task.criterion, Twoing):  # those scores are defined only for a search
        score = np.nan
    elif task.criterion.by_ratio:
        score = gain / split_info if split_info else 0.0
    test = tree.nodes[examined.node]
    return ColumnSplit(test, NO_LEVELS, gain, split_info, score, is_best=False, branches=branches)


def _loss(task: Task, y: Array, weights: Array) -> float:
    """Weight × impurity, averaged over the targets. The weights already include any cost weights."""
    if not task.has_probabilities:
        return as_regression(task).criterion.total_loss(y, weights)
    criterion = as_classification(task).criterion
    impurities = []
    for codes, target in zip(y.T.astype(np.intp), task.targets, strict=True):
        impurities.append(criterion.impurity(np.bincount(codes, weights, len(target.classes))))
    return float(weights.sum() * np.mean(impurities))
