"""Shrinking the probability of an event in each node toward that of its parent.

A split is chosen because the rates of its branches differ, so on new rows they differ less. As in the hierarchical
shrinkage of Agarwal and others (2022), only a part of each step down the tree therefore counts. That part is larger the
more events the parent has, and the more clearly its branches differ.

Take a root of 1,000 rows with a rate of 10%, and branches of 800 rows at 7.5% and 200 rows at 20%. The variance of its
number of events is 1,000 × 0.1 × 0.9 = 90, and the split has χ² = 27.8. The evidence is 90 + 27.8² / 10 = 167, so
167 / (167 + 50) = 77% of each step counts. The branches get the probabilities 8.1% and 17.7%, whose mean is still 10%.

A node's probability depends only on the splits above it, so pruning leaves the others as they are.
"""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.monotone import MonotonicBounds
from glasstree.grow.params import GrowthParams
from glasstree.tree.layout import LEVELS
from glasstree.tree.tree import Tree, class_shares

_HALF_EVIDENCE = 50.0  # with this much evidence, half of a step counts
_TYPICAL_CHI_SQUARED = 10.0  # about the most that the best split of noise reaches; evidence grows quickly beyond it


def smoothed(tree: Tree, params: GrowthParams, cases_by_class: Array) -> Tree:
    """The tree with shrunk probabilities. `cases_by_class` counts the cases that it was grown on."""
    event = params.task.event
    assert event is not None
    shares = class_shares(tree.nodes, tree.counts)
    rates = shares[:, event]
    parents = np.maximum(tree.parents, 0)
    steps = (rates - rates[parents]) * _counted_shares(tree, event, params, cases_by_class)[parents]
    # A constraint is on the second of two classes.
    constraints = np.array(params.monotonic_cst) * (1 if event == 1 else -1)
    bounds = MonotonicBounds(tree, constraints) if params.monotonic_cst else None

    probabilities = rates.copy()
    for level in tree.levels_below_root:
        parents = tree.parents[level]
        scales = _scales(probabilities[parents], rates[parents])
        probabilities[level] = probabilities[parents] + scales * steps[level]
        if bounds is not None:
            bounds.clip(level, probabilities)
    return replace(tree, values=_with_other_classes(tree, probabilities, event))


def _counted_shares(tree: Tree, event: int, params: GrowthParams, cases_by_class: Array) -> Array:
    """By node, the part that counts of each step from its rate to a child's.

    Evidence comes from rows, and not from their weight. So each outcome's weight is scaled to its number of cases.
    """
    is_other = np.arange(len(cases_by_class)) != event
    events = _scaled_to(cases_by_class[event], tree.counts[:, event])
    others = _scaled_to(cases_by_class[is_other].sum(), tree.counts[:, is_other].sum(axis=1))
    sizes = events + others
    rates = events / np.where(sizes > 0, sizes, np.inf)
    variances = rates * (1 - rates)

    rows = tree.nodes["rows"]
    squares = tree.sum_children(rows * (rates - rates[tree.parents]) ** 2)
    chi_squared = squares / np.where(variances > 0, variances, np.inf)
    evidence = rows * variances + chi_squared**2 / _TYPICAL_CHI_SQUARED
    beyond_chance = np.maximum(1 - _chi_squared_by_chance(tree, params) / np.maximum(chi_squared, 1.0), 0.0)
    return np.asarray(evidence / (evidence + _HALF_EVIDENCE) * beyond_chance)


def _scaled_to(n_cases: float, weights: Array) -> Array:
    """Weights by node, in the unit that gives the root `n_cases`. A fold may lack an outcome, whose weights are 0."""
    return np.asarray(weights / weights[0] * n_cases) if weights[0] > 0 else weights


def _chi_squared_by_chance(tree: Tree, params: GrowthParams) -> Array:
    """By node, what sorting k categories of a high-cardinality column into two groups gives on noise: 2 k / π."""
    n_categories = np.zeros(len(params.schema.columns))
    for column in params.high_cardinality:
        n_categories[column] = len(params.schema.columns[column].levels)
    of_node = np.where(tree.nodes["kind"] == LEVELS, n_categories[tree.nodes["column"]], 0.0)
    # A small node holds only some of the categories.
    share_present = 1 - np.exp(-tree.nodes["rows"] / np.maximum(of_node, 1.0))
    return np.asarray(2 / np.pi * of_node * share_present)


def _scales(probabilities: Array, rates: Array) -> Array:
    """The factor for the steps below these nodes that keeps every probability between 0 and 1.

    If a node has a rate of 20% but a probability of only 10%, a step to a rate of 0 must be halved.
    """
    tiny = np.finfo(np.float64).tiny
    room_below = probabilities / np.maximum(rates, tiny)
    room_above = (1 - probabilities) / np.maximum(1 - rates, tiny)
    return np.asarray(np.minimum(room_below, room_above))


def _with_other_classes(tree: Tree, probabilities: Array, event: int) -> Array:
    """The other classes divide what is left as they divide the node's weight, or else as in the nearest node above."""
    others = tree.counts.copy()
    others[:, event] = 0.0
    if not others[0].any():  # a fold may have nothing but events
        others[0] = np.arange(others.shape[1]) != event
    for level in tree.levels_below_root:
        without_others = level[~others[level].any(axis=1)]
        others[without_others] = others[tree.parents[without_others]]

    probabilities = np.clip(probabilities, 0.0, 1.0)
    values = others / others.sum(axis=1, keepdims=True) * (1 - probabilities)[:, None]
    values[:, event] = probabilities
    return np.asarray(values)
