"""The slider that prunes the tree on the page. Its stops are subtrees of cost-complexity pruning, largest first."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.language import tr, tr_noop, tr_plural
from glasstree.pruning.manual import subtrees_of
from glasstree.render.charts.pruning_curve import PruningCurve, readable_curve
from glasstree.render.formats.figures import number_text, round_ticks, tick_step
from glasstree.render.page_data import Data, table_data
from glasstree.render.report.errors import grew_on_some_rows, matrix_on, rows_caption, training_matrix
from glasstree.render.report.evidence import Evidence
from glasstree.render.report.headline import is_ranking_first
from glasstree.render.wording.key_figures import key_figures
from glasstree.traverse.reshaping import cut_tree, still_reached
from glasstree.tree.history import Path
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

MAX_SLIDER_LEAVES = 300  # unless the model itself has more
MAX_STOPS = 40  # since each is scored on all the rows


class Slider(NamedTuple):
    tree: Tree  # at the first stop
    leaf_from: Array  # by node of that tree, the first stop at which it is a leaf
    path: Path  # with a row for each stop, of which the chosen one is the model


def slider_of(model: Model) -> Slider:
    tree, links, path = subtrees_of(model)
    max_leaves = min(max(MAX_SLIDER_LEAVES, model.tree.n_leaves), tree.n_leaves)
    steps = _thinned(np.flatnonzero(path.n_leaves <= max_leaves), path)
    leaf_from = links.first_cut(path.alpha[steps])
    if path.chosen is None:
        # The model has splits that gain nothing, so it costs what the first subtree does. It gets a stop before that.
        stops = _rows_of(path, np.append(0, steps), chosen=0)
        stops.n_leaves[0] = tree.n_leaves
        return Slider(tree, np.where(tree.is_leaf, 0, leaf_from + 1), stops)
    is_always_leaf = leaf_from == 0
    stops = _rows_of(path, steps, chosen=int(steps.searchsorted(path.chosen)))
    return Slider(cut_tree(tree, is_always_leaf), leaf_from[still_reached(tree, is_always_leaf)], stops)


def _thinned(steps: Array, path: Path) -> Array:
    """Of very many subtrees it keeps the model, all the small ones, and ever fewer of the large ones."""
    if len(steps) <= MAX_STOPS:
        return steps
    places_from_end = np.rint(np.geomspace(1, len(steps), MAX_STOPS - 1)).astype(int)
    return np.union1d(steps[-places_from_end], [path.chosen or steps[0]])


def _rows_of(path: Path, rows: Array, chosen: int) -> Path:
    arrays = {name: getattr(path, name)[rows] for name in ("alpha", "n_leaves", "train_cost", "cv_cost", "cv_se")}
    return replace(path, **arrays, chosen=chosen)


def slider_data(model: Model, slider: Slider, evidence: Evidence | None) -> Data:
    """For `report/pruning.js`."""
    curve = readable_curve(slider.path, model.task)
    path = curve.path
    errors = np.nan_to_num(path.cv_se)
    costs = np.concatenate([path.train_cost, path.cv_cost - errors, path.cv_cost + errors])
    ticks = round_ticks(max(float(np.nanmin(costs)), 0.0), float(np.nanmax(costs)))
    step = tick_step(ticks)

    stops = []
    for stop in progress.reporting(range(len(path.alpha)), tr_noop("Scoring the subtrees"), len(path.alpha)):
        subtree = model if stop == path.chosen else model.with_tree(cut_tree(slider.tree, slider.leaf_from <= stop))
        stops.append(_curve_point(curve, stop, step) | _scores(subtree, evidence, is_ranking_first(model)))
    return {
        "stops": stops,
        "chosen": path.chosen,
        "leafFrom": slider.leaf_from.tolist(),
        "measure": curve.measure,
        "ticks": [{"value": tick, "text": _cost_text(curve, tick, step, digits=1)} for tick in ticks.tolist()],
        "remark": _remark(model),
    }


def _remark(model: Model) -> str | None:
    """Why the curve's training line may differ from the score beside it."""
    if model.overrides:
        return tr("The costs leave out the decisions that were set by hand")
    if model.weighting.by_class:
        return tr("The curve counts the class weights, as pruning does. The score does not.")
    if grew_on_some_rows(model):
        return tr("The curve is of the rows that grew the tree, without those that were held out.")
    shares_rows = model.tree.shares_rows and any(column.has_missing for column in model.schema.columns)
    if shares_rows or model.history.has_given_predictions or model.constrained:
        return tr("The curve is of each leaf's own rows, so it can differ a little from the score.")
    return None


def _curve_point(curve: PruningCurve, stop: int, step: float) -> Data:
    path = curve.path
    n_leaves = int(path.n_leaves[stop])
    training, held_out, error = (float(costs[stop]) for costs in (path.train_cost, path.cv_cost, path.cv_se))
    point = {
        "nLeaves": n_leaves,
        "size": tr_plural("{n:,} leaf", "{n:,} leaves", n_leaves),
        "training": {"value": training, "error": 0, "text": _cost_text(curve, training, step)},
    }
    if math.isnan(held_out):
        return point | {"heldOut": None}
    text = f"{_cost_text(curve, held_out, step)} ± {_cost_text(curve, error, step)}"
    return point | {"heldOut": {"value": held_out, "error": error, "text": text}}


def _cost_text(curve: PruningCurve, cost: float, step: float, digits: int = 3) -> str:
    """`step` is that of the axis, of which it shows so many digits."""
    if curve.is_share:
        return number_text(100 * cost, 100 * step, min(digits, 2) if step < 0.1 else digits) + "%"
    return number_text(cost, step, digits)


def _scores(subtree: Model, evidence: Evidence | None, ranking_first: bool) -> Data:
    """Without rows, a tree of classes still knows its training errors."""
    figures = []
    if evidence is None or len(subtree.task.targets) > 1:
        matrix = training_matrix(subtree)
        caption = matrix and matrix.caption
    else:
        predictions = evidence.predictions_of(subtree)
        figures = key_figures(subtree, predictions.score(subtree.task), ranking_first=ranking_first)
        matrix = matrix_on(subtree, predictions, evidence.rows_text)
        caption = rows_caption(evidence.rows_text, evidence.is_weighted)
    return {
        "caption": caption,
        "figures": [{"name": figure.name, "text": figure.text} for figure in figures],
        "matrix": matrix and table_data(matrix.table),
    }
