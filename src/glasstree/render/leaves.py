"""The columns to the right of a printed tree: a node's prediction, its size, and the figures that its task adds."""

from collections.abc import Callable
from typing import NamedTuple

from glasstree.arrays import Array
from glasstree.language import tr, tr_context
from glasstree.render.formats.figures import count_text, with_minus
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaf_figures.classification import ClassificationFigures
from glasstree.render.leaf_figures.exposure import ExposureFigures
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.leaf_figures.intervals import IntervalFigures
from glasstree.render.leaf_figures.regression import RegressionFigures
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

_FIGURES_BY_TASK: dict[str, type[LeafFigures]] = {
    "classification": ClassificationFigures,
    "regression": RegressionFigures,
}


def leaf_figures(model: Model) -> LeafFigures:
    """The figures of a single tree's nodes."""
    if model.task.has_exposure:
        return ExposureFigures(model)
    if model.task.has_durations:
        return SurvivalFigures(model)
    return _FIGURES_BY_TASK[model.task.name](model)


def focus_class(model: Model) -> int | None:
    """The code of the class whose share the printed tree gives for every node, if there is one."""
    return leaf_figures(model).focus_class


class FigureColumn(NamedTuple):
    heading: str
    cell: Callable[[int], str]  # of a node
    alignment: str = ">"


def error_columns(model: Model) -> list[FigureColumn]:
    """How far off a prediction may be: the error of a model tree's formulas, and the prediction interval."""
    columns = []
    if model.has_formulas:
        formulas = FormulaFigures(model)
        columns.append(FigureColumn(formulas.error_name, formulas.error_text))
    if model.interval is not None:
        intervals = IntervalFigures(model)
        columns.append(FigureColumn(intervals.name, intervals.cell))
    return columns


class LeafColumns:
    """The headings and cells of those columns, for a single tree. `ids` are the numbers that nodes are known by."""

    def __init__(self, model: Model, ids: Array | None = None) -> None:
        self._model = model
        self._ids = ids
        self._error_columns = error_columns(model)
        self.figures = leaf_figures(model)

    @property
    def headings(self) -> list[str]:
        size_headings = [tr_context("heading in a printed tree", "rows")]
        if self.figures.shows_weight:
            size_headings.append(tr("weight"))
        if self.figures.has_one_target:
            headings = [self.figures.prediction_heading, *size_headings, *self.figures.headings]
            headings += [column.heading for column in self._error_columns]
            return [tr("leaf"), *headings] if self._model.has_formulas else headings
        names = ", ".join(level_text(target.name) for target in self._model.task.targets)
        return [tr("predict {targets}", targets=names), *size_headings]

    @property
    def alignments(self) -> str:
        """Numbers are aligned to the right, and the bar that may follow them to the left."""
        n_number_columns = len(self.headings) - 1
        return self.figures.decision_alignment + ">" * n_number_columns + "<"

    def cells(self, node: int) -> list[str]:
        tree = self._model.tree
        record = tree.nodes[node]
        cells = [*self._leading_cells(node), count_text(record["rows"])]
        if self.figures.shows_weight:
            cells.append(count_text(record["weight"]))
        if self.figures.has_figures(node):
            cells += self.figures.cells(node)
        elif self._error_columns:
            cells += [""] * len(self.figures.headings)
        return cells + [column.cell(node) for column in self._error_columns]

    def _leading_cells(self, node: int) -> list[str]:
        """A model tree has no one prediction to show. It has the number of a leaf's formula, and its rows' mean."""
        tree = self._model.tree
        if not self._model.has_formulas:
            return [self.figures.decision(node)]
        number = str(node if self._ids is None else self._ids[node]) if tree.is_leaf[node] else ""
        return [number, with_minus(self.figures.own_decision(node)) if self.figures.has_figures(node) else ""]
