"""Plots of a model's predictions over one or two columns, with the rows drawn on top."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind
from glasstree.data.values import decode_value
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.render.picture.drawing import text_style
from glasstree.render.picture.shapes import BLUE, CLASS_COLOURS, FAINT, ORANGE, OTHER_CLASSES, tint
from glasstree.render.picture.text_fitting import text_width
from glasstree.text import printable
from glasstree.traverse.routing import predict_decisions, predict_interval_ends
from glasstree.tree.layout import INTERVALS, LINEAR, THRESHOLD
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text, predicted_name

_MAX_CELL_EDGES = 1000  # along one column, which is finer than a screen shows
_MARGIN_SHARE = 0.04  # of a column's range, which is added at each end
_MAX_CATEGORY_TICKS = 30
_N_DATE_TICKS = 4
_SLANT = 45  # in degrees, of tick labels that would overlap
_POINTS_PER_INCH = 72
_CLASS_MARKERS = "osD^vP<>"


class PredictionPlot(ABC):
    """A grid over the columns at `positions`, with a prediction for each cell. `X` and `y` are encoded.

    The grid is cut at the model's own thresholds, so that a cell has exactly one prediction. Slanted borders and
    formulas get a fine grid instead.
    """

    def __init__(self, model: Model, X: Array, y: Array, positions: list[int]) -> None:
        self._model = model
        self._target = model.task.targets[0]
        self._X = X
        self._y = y
        self._positions = positions
        self._set_by_hand = list(model.overrides.values()) if model.is_single_tree else []
        self._cell_edges = [_cell_edges(model, position, X[:, position]) for position in positions]

    def draw_regions(self, ax: Any) -> None:
        """For two columns."""
        predictions = self._predictions().T  # matplotlib wants a row of the array for each height
        points = self._X[:, self._positions]
        self._paint_regions(ax, predictions, points)
        self._label_columns(ax)

    def draw_steps(self, ax: Any) -> None:
        """For one column."""
        (position,) = self._positions
        ax.scatter(self._X[:, position], self._y, s=20, color=BLUE, alpha=0.6, lw=0)
        ax.stairs(self._predictions(), self._cell_edges[0], baseline=None, color=ORANGE, lw=2.5)
        if self._model.interval is not None:
            low, high = predict_interval_ends(self._model, self._cell_rows()).T
            label = tr("{level:g}% range", level=100 * self._model.interval)
            band = ax.stairs(high, self._cell_edges[0], baseline=low, fill=True, color=ORANGE, alpha=0.2, label=label)
            band.sticky_edges.y.clear()  # so that the axis keeps its margin below the band
            ax.legend(frameon=False)
        self._label_target_axis(ax)
        self._label_columns(ax)

    @abstractmethod
    def _paint_regions(self, ax: Any, predictions: Array, points: Array) -> None:
        """Colour the cells by their predictions and the points by their targets, and add a key to the colours."""

    def _label_target_axis(self, ax: Any) -> None:
        ax.set_ylabel(predicted_name(self._target), **text_style())

    def _predictions(self) -> Array:
        shape = [len(edges) - 1 for edges in self._cell_edges]
        return predict_decisions(self._model, self._cell_rows()).reshape(shape)

    def _cell_rows(self) -> Array:
        """A row for the middle of each cell, with all other columns at their typical values."""
        columns = self._model.schema.columns
        typical_row = [_typical_value(column, self._X[:, position]) for position, column in enumerate(columns)]
        middles = [edges[:-1] / 2 + edges[1:] / 2 for edges in self._cell_edges]
        grids = np.meshgrid(*middles, indexing="ij")

        X = np.tile(np.array(typical_row, dtype=float), (grids[0].size, 1))
        X[:, self._positions] = np.column_stack([grid.ravel() for grid in grids])
        return X

    def _label_columns(self, ax: Any) -> None:
        columns = self._model.schema.columns
        for axis, position, edges in zip((ax.xaxis, ax.yaxis), self._positions, self._cell_edges, strict=False):
            _label_axis(axis, columns[position], edges)
        remarks = []
        if len(columns) > len(self._positions):
            remarks.append(tr("Other columns are held at typical values"))
        if self._set_by_hand:
            remarks.append(tr("Some of the tree's predictions were set by hand"))
        if remarks:
            ax.set_title("\n".join(remarks), size="small", color=FAINT, loc="right")


class ClassificationPlot(PredictionPlot):
    def _paint_regions(self, ax: Any, predictions: Array, points: Array) -> None:
        from matplotlib.colors import ListedColormap

        classes = self._target.classes
        n_classes = len(classes)
        colours = list(CLASS_COLOURS[:n_classes])
        colours += [OTHER_CLASSES] * (n_classes - len(colours))
        shades = ListedColormap([tint(colour, 0.2) for colour in colours])
        x_edges, y_edges = self._cell_edges
        ax.pcolormesh(x_edges, y_edges, predictions, cmap=shades, vmin=-0.5, vmax=n_classes - 0.5)

        handles = []
        for code, colour in enumerate(colours):
            xs, ys = points[self._y == code].T
            marker = _CLASS_MARKERS[code % len(_CLASS_MARKERS)]
            handles.append(ax.scatter(xs, ys, s=22, c=colour, marker=marker, ec="white", lw=0.5))

        # The names are put in afterwards, since a legend would drop one that starts with an underscore.
        legend = ax.legend(handles, ["class"] * n_classes, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        for text, label in zip(legend.get_texts(), classes, strict=True):
            text.set(text=level_text(label), **text_style())

    def _label_target_axis(self, ax: Any) -> None:
        super()._label_target_axis(ax)
        names = [level_text(label) for label in self._target.classes]
        ax.set_yticks(range(len(names)), names, **text_style())


class RegressionPlot(PredictionPlot):
    def _paint_regions(self, ax: Any, predictions: Array, points: Array) -> None:
        amounts = np.append(self._y, self._set_by_hand)  # those may lie beyond every target
        colour_scale = {"cmap": "viridis", "vmin": amounts.min(), "vmax": amounts.max()}
        x_edges, y_edges = self._cell_edges
        mesh = ax.pcolormesh(x_edges, y_edges, predictions, **colour_scale)
        xs, ys = points.T
        ax.scatter(xs, ys, s=22, c=self._y, ec="white", lw=0.5, **colour_scale)
        colour_bar = ax.figure.colorbar(mesh, ax=ax)
        colour_bar.set_label(predicted_name(self._target), **text_style())


_PLOT_BY_TASK: dict[str, type[PredictionPlot]] = {
    "classification": ClassificationPlot,
    "regression": RegressionPlot,
}


def prediction_plot(model: Model, X: Array, y: Array, positions: list[int]) -> PredictionPlot:
    return _PLOT_BY_TASK[model.task.name](model, X, y, positions)


def _cell_edges(model: Model, position: int, values: Array) -> Array:
    """The edges of the cells along one column. Each category has a cell of its own, around its code."""
    column = model.schema.columns[position]
    if column.kind.has_levels:
        return np.arange(len(column.levels) + 1) - 0.5
    known_values = values[np.isfinite(values)]
    if not len(known_values):
        raise InputError(tr("The column {name!r} has no values to plot. Choose another.", name=column.name))
    margin = (_MARGIN_SHARE * np.ptp(known_values)) or 0.5
    low = known_values.min() - margin
    high = known_values.max() + margin

    nodes = np.concatenate([tree.nodes for tree in model.trees])
    tests_this_column = (nodes["kind"] == THRESHOLD) & (nodes["column"] == position)
    thresholds = np.concatenate([nodes["threshold"][tests_this_column], *_cuts_of_intervals(model, position)])
    thresholds_in_view = thresholds[(thresholds > low) & (thresholds < high)]
    edges = np.unique([low, *thresholds_in_view, high])
    has_slanted_borders = LINEAR in nodes["kind"]
    if has_slanted_borders or model.has_formulas or len(edges) > _MAX_CELL_EDGES:
        return np.linspace(low, high, _MAX_CELL_EDGES)
    return edges


def _cuts_of_intervals(model: Model, position: int) -> Iterator[Array]:
    for tree in model.trees:
        nodes = tree.nodes
        yield from map(tree.cuts_of, nodes[(nodes["kind"] == INTERVALS) & (nodes["column"] == position)])


def _typical_value(column: Column, values: Array) -> float:
    """The most common category, or the median number. It is NaN if all values are missing."""
    series = pd.Series(values)
    if column.kind.has_levels and series.notna().any():
        return float(series.mode()[0])
    return float(series.median())


def _label_axis(axis: Any, column: Column, cell_edges: Array) -> None:
    axis.set_label_text(printable(column.name), **text_style())
    if column.kind is Kind.NUMBER:
        return
    # Categories, dates and durations are plotted by their codes, so the ticks must be decoded.
    n_ticks = min(len(column.levels), _MAX_CATEGORY_TICKS) if column.levels else _N_DATE_TICKS
    evenly_spaced = np.linspace(np.ceil(cell_edges[0]), np.floor(cell_edges[-1]), n_ticks)
    ticks = np.unique(evenly_spaced.round())
    labels = [level_text(decode_value(column, tick)) for tick in ticks]
    axis.set_ticks(ticks, labels, **text_style())
    if axis is axis.axes.xaxis:
        _slant_crowded_labels(axis.axes)


def _slant_crowded_labels(ax: Any) -> None:
    labels = ax.get_xticklabels()
    needed_width = sum(text_width(f" {label.get_text()} ", label.get_size()) for label in labels)
    width_in_points = ax.get_window_extent().width / ax.figure.dpi * _POINTS_PER_INCH
    if needed_width > width_in_points:
        for label in labels:
            label.set(rotation=_SLANT, ha="right", rotation_mode="anchor")
