"""How the report shows a model's errors: a confusion matrix for classes, and a plot of residuals for numbers."""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.predictions import Predictions
from glasstree.language import tr
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import number_text, round_ticks, tick_step
from glasstree.render.report.evidence import Evidence
from glasstree.render.wording.summary import confusion_matrix, confusion_table
from glasstree.tree.history import HOLDING_OUT
from glasstree.tree.model import Model

_PLOT_WIDTH = 280  # in the pixels of the plot's SVG
_PLOT_HEIGHT = 220
_CELL = 2  # Rows that fall in one square of this side share a dot, so the page stays small however many there are.
_LIGHTEST_DOT = 0.35
_N_SHADES = 6


class Matrix(NamedTuple):
    table: Table
    caption: str


class ResidualPlot(NamedTuple):
    """In pixels from its lower left corner, with y upward."""

    width: int
    height: int
    zero: float  # the y of a residual of 0
    dots_by_opacity: dict[float, list[list[int]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    n_rows: int


def _has_matrix(model: Model) -> bool:
    return len(model.task.targets) == 1 and model.task.has_probabilities


def model_matrix(model: Model, evidence: Evidence | None) -> Matrix | None:
    """On the rows that say most about the model."""
    if not _has_matrix(model):
        return None
    estimate = model.history.estimate
    is_estimate_truest = evidence is None or evidence.are_training_rows
    if is_estimate_truest and estimate is not None and estimate.confusion is not None:
        rows = tr("rows left out in cross-validation")
        return _matrix(model, np.asarray(estimate.confusion), rows, estimate.is_weighted)
    if evidence is not None:
        return matrix_on(model, evidence.predictions, evidence.predicted_rows_text)
    return training_matrix(model) if model.is_single_tree else None


def matrix_on(model: Model, predictions: Predictions, rows: str) -> Matrix | None:
    if not _has_matrix(model):
        return None
    confusion = confusion_matrix(model.task.targets[0], predictions.actual, predictions.decisions, predictions.weights)
    return _matrix(model, confusion, rows, predictions.is_weighted)


def training_matrix(model: Model) -> Matrix | None:
    """What a tree itself knows of its training errors. Each leaf adds its rows to the class that it predicts."""
    if not _has_matrix(model) or model.has_formulas:  # a formula gives the rows of one leaf different classes
        return None
    is_weighted = bool(np.isnan(model.row_counts).any())  # Only the weight by class is known.
    counts = model.tree.counts if is_weighted else model.row_counts
    is_leaf = model.tree.is_leaf
    confusion = np.zeros((model.task.n_labels, model.task.n_labels))
    np.add.at(confusion.T, model.decisions[is_leaf, 0], counts[is_leaf])
    rows = tr("the rows that grew the tree") if grew_on_some_rows(model) else tr("the training rows")
    return _matrix(model, confusion, rows, is_weighted)


def grew_on_some_rows(model: Model) -> bool:
    """Whether the pruning may have kept some training rows from the tree's counts."""
    return model.history.pruning.method in HOLDING_OUT


def _matrix(model: Model, confusion: Array, rows: str, is_weighted: bool) -> Matrix:
    return Matrix(confusion_table(model.task.targets[0], confusion), rows_caption(rows, is_weighted))


def rows_caption(rows: str, is_weighted: bool) -> str:
    return tr("On {rows}, by weight.", rows=rows) if is_weighted else tr("On {rows}.", rows=rows)


def residual_plot(model: Model, evidence: Evidence | None) -> ResidualPlot | None:
    """Every row is in it. A dot is the darker the more rows it stands for."""
    if evidence is None or len(model.task.targets) > 1 or model.task.has_probabilities:
        return None
    if model.task.has_durations:  # a censored time has no residual that a reader could use
        return None
    predictions = evidence.predictions.decisions[:, 0]
    residuals = evidence.predictions.actual[:, 0] - predictions
    x_ticks = round_ticks(float(predictions.min()), float(predictions.max()))
    largest_residual = float(np.abs(residuals).max()) or 1.0
    y_ticks = round_ticks(-largest_residual, largest_residual)

    x_cells = np.rint(_in_pixels(predictions, x_ticks, _PLOT_WIDTH) / _CELL).astype(int)
    y_cells = np.rint(_in_pixels(residuals, y_ticks, _PLOT_HEIGHT) / _CELL).astype(int)
    n_rows = np.zeros((_PLOT_WIDTH // _CELL + 1, _PLOT_HEIGHT // _CELL + 1))
    np.add.at(n_rows, (x_cells, y_cells), 1 if evidence.predictions.counts is None else evidence.predictions.counts)
    darkness = np.log(n_rows[n_rows > 0].clip(min=1)) / np.log(max(n_rows.max(), _N_SHADES))
    opacities = (_LIGHTEST_DOT + (1 - _LIGHTEST_DOT) * np.rint(darkness * _N_SHADES) / _N_SHADES).round(2)
    dots = np.argwhere(n_rows > 0) * _CELL
    return ResidualPlot(
        width=_PLOT_WIDTH,
        height=_PLOT_HEIGHT,
        zero=_PLOT_HEIGHT / 2,
        dots_by_opacity={opacity: dots[opacities == opacity].tolist() for opacity in np.unique(opacities).tolist()},
        x_ticks=_placed_ticks(x_ticks, _PLOT_WIDTH),
        y_ticks=_placed_ticks(y_ticks, _PLOT_HEIGHT),
        n_rows=evidence.predictions.n_cases,
    )


def _in_pixels(values: Array, ticks: Array, length: int) -> Array:
    return np.asarray((values - ticks[0]) / (ticks[-1] - ticks[0]) * length).clip(0, length)


def _placed_ticks(ticks: Array, length: int) -> list[tuple[float, str]]:
    texts = [number_text(tick, tick_step(ticks), digits=1) for tick in ticks.tolist()]
    return list(zip(_in_pixels(ticks, ticks, length).round(1).tolist(), texts, strict=True))
