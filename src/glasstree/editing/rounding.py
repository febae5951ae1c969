"""Moving thresholds to round numbers.

If a node's values on either side of 0.41666666666666663 are 0.39 and 0.44, every threshold from 0.39 up to 0.44 divides
its rows alike, and the shortest of them is 0.4. Letting some rows change sides widens that range.
"""

import math
from collections.abc import Container, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.checks import amount
from glasstree.data.schema import Kind, Schema, column_position
from glasstree.data.sparse import Table
from glasstree.data.values import MICROSECONDS_A_DAY
from glasstree.editing.data import DraftData
from glasstree.ensemble.row_counts import with_each_tree
from glasstree.errors import InputError
from glasstree.explain.roc import RankedWeights
from glasstree.grow.linear.space import linear_sums
from glasstree.language import tr, tr_noop
from glasstree.traverse.routing import model_values, predict_decisions
from glasstree.traverse.totals import Routing
from glasstree.tree.annotations import Origin
from glasstree.tree.layout import INTERVALS, LINEAR, THRESHOLD
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

# The shares of the rows on a cut's smaller side that may cross it, from the boldest rounding down.
_MOVABLE_SHARES: tuple[float, ...] = (0.25, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002)
_STEPS_OF_TIME = (MICROSECONDS_A_DAY, 3_600_000_000, 60_000_000, 1_000_000, 1_000)  # a day down to a millisecond
_KINDS_OF_TIME = (Kind.DATETIME, Kind.TIME, Kind.DURATION)


def with_short_thresholds(model: Model, X: Table) -> Model:
    """The model with thresholds that move none of these rows, so that its counts stay true.

    Other rows can move, so an estimate for unseen rows is dropped.
    """
    model = replace(model, history=replace(model.history, estimate=None))
    shortened = partial(rounded, schema=model.schema, X=X)
    if not model.is_single_tree:
        trees = progress.reporting(iter(model.trees), tr_noop("Rounding the thresholds"), len(model.trees))
        return replace(model, trees=tuple(map(shortened, trees)))
    if model.history.pruning.path is None:
        return replace(model, trees=(shortened(model.tree),))
    return with_each_tree(model, shortened)  # `prune` and the report choose from the grown tree


def rounded(tree: Tree, schema: Schema, X: Table) -> Tree:
    return Rounder(tree, schema, X).rounded()


class Rounder:
    """Rounds the thresholds of one tree on some rows.

    The cuts that the user gave, those on `fixed_columns` and those in locked subtrees stay as they are.
    """

    def __init__(self, tree: Tree, schema: Schema, X: Table, fixed_columns: Container[int] = ()) -> None:
        self._tree = tree
        self._schema = schema
        self._X = X
        self._fixed_columns = fixed_columns
        is_free = ~tree.is_leaf & ~tree.is_locked
        self._rows_by_node = {node: rows for node, rows, _ in Routing(tree, X).members() if is_free[node]}

    def rounded(self, movable_share: float = 0.0) -> Tree:
        """The tree with the roundest thresholds that at most this share of rows crosses. It is not counted again."""
        tree = self._tree
        nodes = tree.nodes.copy()
        surrogates = tree.surrogates.copy()
        cuts = tree.cuts.copy()
        for node, rows in self._rows_by_node.items():
            test = nodes[node]
            for index in range(test["surrogate_start"], test["surrogate_stop"]):
                if surrogates["kind"][index] == THRESHOLD:  # no row crosses these, so their agreement stays true
                    self._round(surrogates["threshold"][index : index + 1], surrogates["column"][index], rows, 0.0)
            if tree.annotation(node).origin is Origin.GIVEN:
                continue
            own_cuts = _cuts_of(node, nodes, cuts)
            if test["kind"] == LINEAR:
                _round_cuts(own_cuts, linear_sums(tree.terms_of(test), self._X, rows), movable_share, is_time=False)
            elif len(own_cuts) and test["column"] not in self._fixed_columns:
                self._round(own_cuts, test["column"], rows, movable_share)
        return replace(tree, nodes=nodes, surrogates=surrogates, cuts=cuts)

    def _round(self, cuts: Array, column: int, rows: Array, movable_share: float) -> None:
        """In place. Dates and ordered categories have no rounder values."""
        kind = self._schema.columns[column].kind
        if kind is Kind.NUMBER or kind in _KINDS_OF_TIME:
            _round_cuts(cuts, self._X[:, column][rows], movable_share, is_time=kind is not Kind.NUMBER)


def _cuts_of(node: int, nodes: Array, cuts: Array) -> Array:
    """A view of a node's cuts, through which they can be changed."""
    test = nodes[node]
    if test["kind"] == INTERVALS:
        return cuts[test["table_start"] : test["table_stop"]]
    n_cuts = int(test["kind"] in (THRESHOLD, LINEAR) and np.isfinite(test["threshold"]))
    return nodes["threshold"][node : node + n_cuts]


def _round_cuts(cuts: Array, values: Array, movable_share: float, is_time: bool) -> None:
    """In place. `values` are those of the node's rows."""
    new_cuts = []
    for cut in cuts.tolist():
        below = values.compress(values <= cut)
        above = values.compress(values > cut)
        n_smaller_side = min(len(below), len(above))
        if not n_smaller_side:  # nothing says how far the cut could go
            new_cuts.append(cut)
            continue
        n_movable = int(movable_share * n_smaller_side)
        low = np.partition(below, -1 - n_movable)[-1 - n_movable] if n_movable else below.max()
        high = np.partition(above, n_movable)[n_movable] if n_movable else above.min()
        new_cuts.append(roundest(float(low), float(high), cut, is_time))
    if (np.diff(new_cuts) > 0).all():
        cuts[:] = new_cuts


def roundest(low: float, high: float, cut: float, is_time: bool = False) -> float:
    """The shortest decimal with low ≤ decimal < high. Of several, it is one that ends in 5, or the nearest to `cut`.

    >>> roundest(0.39, 0.44, 0.415), roundest(36.0, 60.0, 48.0), roundest(12.1, 12.9, 12.735)
    (0.4, 50.0, 12.5)
    """
    if high == math.inf:
        high = low + (abs(low) or 1.0)
    if not math.isfinite(high - low):
        return cut
    if is_time:
        steps = list(map(Decimal, _STEPS_OF_TIME))
    else:
        # At most one multiple of a step that exceeds the range lies in it, so no larger step need be tried.
        largest = Decimal(1).scaleb(math.floor(math.log10(high - low)) + 1)
        steps = [largest, largest / 2, largest / 10]
    for step in steps:
        nearest = _nearest_multiple(cut, step)
        for multiple in (nearest, nearest - step, nearest + step):
            if low <= float(multiple) < high:
                return float(multiple) + 0.0  # adding zero turns -0.0 into 0.0
    return cut


def _nearest_multiple(cut: float, step: Decimal) -> Decimal:
    return (Decimal(repr(cut)) / step).to_integral_value() * step


def checked_steps(steps: Any, schema: Schema) -> dict[int, float]:
    """By the position of each column, the step that the user gave it."""
    if steps is None:
        return {}
    if not isinstance(steps, Mapping):
        message = tr('steps must be a dict by column, such as {{"income": 1000}}, not {value!r}.', value=steps)
        raise InputError(message)
    by_position = {}
    for name, step in steps.items():
        position = column_position(schema.names, name, "steps")
        if schema.columns[position].kind is not Kind.NUMBER or not amount("steps", step):
            raise InputError(tr("{name!r} needs to be a numeric column, with a step above 0.", name=name))
        by_position[position] = float(step)
    return by_position


def rounded_to_steps(tree: Tree, steps: dict[int, float]) -> Tree:
    """Every unlocked cut on these columns, even one that the user gave, at the nearest multiple of its step."""
    nodes = tree.nodes.copy()
    cuts = tree.cuts.copy()
    is_wanted = np.isin(nodes["kind"], (THRESHOLD, INTERVALS)) & np.isin(nodes["column"], list(steps))
    for node in np.flatnonzero(is_wanted & ~tree.is_locked).tolist():
        step = Decimal(repr(steps[int(nodes["column"][node])]))
        own_cuts = _cuts_of(node, nodes, cuts)
        new_cuts = [float(_nearest_multiple(cut, step)) + 0.0 for cut in own_cuts.tolist()]
        if len(set(new_cuts)) < len(new_cuts) or not np.isfinite(new_cuts).all():
            message = tr("A step of {step} would give a split the same cut twice. Use a smaller one.", step=step)
            raise InputError(message)
        own_cuts[:] = new_cuts
    return replace(tree, nodes=nodes, cuts=cuts)


def rounded_on_rows(data: DraftData, tree: Tree, max_loss: float | None, steps: dict[int, float]) -> tuple[Tree, int]:
    """The counted tree after all the rounding that was asked for, and how many cases changed their leaves."""
    X = data.dataset.X
    stepped = data.counted(rounded_to_steps(tree, steps)) if steps else tree
    rounder = Rounder(stepped, data.schema, X, fixed_columns=steps)
    new_tree = None if max_loss is None else _boldest_rounding(data, rounder, _training_score(data, tree) - max_loss)
    if new_tree is None:
        new_tree = rounder.rounded()
    if max_loss is None and not steps:
        return new_tree, 0
    in_old_leaves, in_new_leaves = (Routing(own, X).in_leaves > 0 for own in (tree, new_tree))
    has_moved = (in_old_leaves != in_new_leaves).sum(axis=0) > 0
    return new_tree, round(float(data.dataset.cases @ has_moved))


def _boldest_rounding(data: DraftData, rounder: Rounder, least_score: float) -> Tree | None:
    """Bisect the movable shares for the largest that keeps the score, if any does.

    A trial is scored with the leaves' old predictions, which is quicker. Only the result is counted and checked again.
    """
    best = None
    shares = _MOVABLE_SHARES
    while shares:
        middle = len(shares) // 2
        trial = rounder.rounded(shares[middle])
        if _training_score(data, trial) >= least_score:
            best = trial
            shares = shares[:middle]
        else:
            shares = shares[middle + 1 :]
    if best is None:
        return None
    best = data.counted(best)
    return best if _training_score(data, best) >= least_score else None


def _training_score(data: DraftData, tree: Tree) -> float:
    """The AUC with an event, minus the mean cost with costs, and otherwise the accuracy or R²."""
    task = data.task
    model = data.model_of(tree)
    X = data.dataset.X
    y = data.dataset.y
    weights = data.row_weights
    if task.event is not None:
        event_weights = weights * (y[:, 0] == task.event)
        return (
            RankedWeights.of(model_values(model, X)[:, task.event], event_weights, weights - event_weights).auc or 0.0
        )
    decisions = predict_decisions(model, X)
    if task.costs is not None:
        return -float(np.average(task.row_loss(decisions, y), weights=weights))
    return task.plain_score(decisions, y, weights) or 0.0
