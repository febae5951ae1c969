"""How the report shows a model's errors: a confusion matrix for classes, and a plot of residuals for numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.predictions import Predictions
from glasstree.render.document import as_html
from glasstree.render.figures import number_text
from glasstree.render.summary import confusion_matrix, confusion_table
from glasstree.tree.model import Model

_MAX_POINTS = 1000


@dataclass(frozen=True)
class ResidualPlot:
    points: list[list[float]]  # each a prediction scaled to 0…1, and its residual scaled to −1…1
    lowest_prediction: str
    highest_prediction: str
    largest_residual: str


@dataclass(frozen=True)
class ErrorSection:
    """What `report.html` needs for the section. It is left out if there is neither a matrix nor a plot."""

    confusion_html: str | None = None
    is_weighted: bool = False
    residuals: ResidualPlot | None = None


def error_section(model: Model, rows: Predictions | None) -> ErrorSection:
    """The errors on some rows, or without them what the tree itself knows of its training errors."""
    if len(model.task.targets) > 1:
        return ErrorSection()
    return _SECTION_BY_TASK[model.task.name](model, rows)


def _confusion_section(model: Model, rows: Predictions | None) -> ErrorSection:
    target = model.task.targets[0]
    if rows is None:
        is_weighted = bool(np.isnan(model.row_counts).any())  # Only the weight by class is known.
        counts = model.tree.counts if is_weighted else model.row_counts
        confusion = _training_confusion(model, counts)
    else:
        is_weighted = rows.is_weighted
        confusion = confusion_matrix(target, rows.actual, rows.decisions, rows.weights)
    table = confusion_table(target, confusion)
    return ErrorSection(confusion_html=as_html([table]), is_weighted=is_weighted)


def _training_confusion(model: Model, counts: Array) -> Array:
    """[actual, predicted]. Each leaf adds its `counts` by class to the column of the class that it predicts."""
    n_classes = model.task.n_labels
    is_leaf = model.tree.is_leaf
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion.T, model.decisions[is_leaf, 0], counts[is_leaf])
    return confusion


def _residuals_section(model: Model, rows: Predictions | None) -> ErrorSection:
    if rows is None:
        return ErrorSection()
    evenly_spaced = np.linspace(0, len(rows.actual) - 1, _MAX_POINTS)
    plotted_rows = np.unique(evenly_spaced.astype(int))
    predictions = rows.decisions[plotted_rows, 0]
    residuals = rows.actual[plotted_rows, 0] - predictions

    lowest = predictions.min()
    span = np.ptp(predictions) or 1.0
    largest_residual = np.abs(residuals).max() or 1.0
    points = np.column_stack([(predictions - lowest) / span, residuals / largest_residual])
    plot = ResidualPlot(
        points=points.round(4).tolist(),
        lowest_prediction=number_text(lowest, span),
        highest_prediction=number_text(lowest + span, span),
        largest_residual=number_text(largest_residual, largest_residual),
    )
    return ErrorSection(residuals=plot)


_SECTION_BY_TASK: dict[str, Callable[[Model, Predictions | None], ErrorSection]] = {
    "classification": _confusion_section,
    "regression": _residuals_section,
}
