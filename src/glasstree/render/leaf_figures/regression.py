"""The figures of a regressor's node: its prediction, and the spread of its rows around that."""

from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.squared_error import SquaredError
from glasstree.language import tr
from glasstree.render.formats.figures import join_figures, number_text
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.regression import as_regression

PREDICTION_DIGITS = 4


def has_squared_loss(task: Task) -> bool:
    """Whether a node's loss is a sum of squares, so that the root of its mean is in the target's own units."""
    return isinstance(task.criterion, SquaredError)


def prediction_spreads(model: Model) -> list[float]:
    """For each target, how far predictions lie apart, which sets their decimals.

    It is the range of the nodes' values. But those are not what formulas predict, so a model tree takes the standard
    deviation of its rows, or under another loss their mean.
    """
    tree = model.trees[0]
    if not model.has_formulas:
        return list(np.ptp(tree.values, axis=0).tolist())
    if has_squared_loss(model.task):
        return [float(np.sqrt(tree.nodes["loss"][0] / tree.nodes["weight"][0]))]
    return [float(tree.values[0, 0])]


class RegressionFigures(LeafFigures):
    """The criterion names and measures the spread. Under squared error, it is the standard deviation."""

    decision_alignment = ">"

    def decision(self, node: int) -> str:
        """An amount that was set by hand is never rounded."""
        text = super().decision(node)
        amount = self._model.overrides.get(node)
        if amount is None or float(text.replace(",", "")) == amount:
            return text
        return f"{amount:,}".removesuffix(".0")

    def overruled_sentence(self, leaf: int) -> str:
        if self._model.constrained or self._model.has_formulas or not self.has_figures(leaf):
            return super().overruled_sentence(leaf)
        return tr("The leaf's {centre} is {amount}.", centre=self.centre_name, amount=self.own_decision(leaf))

    @property
    def prediction_heading(self) -> str:
        return self.centre_name if self._model.has_formulas else super().prediction_heading

    @property
    def centre_name(self) -> str:
        """Such as "mean" or "weighted median"."""
        centre = tr(as_regression(self._model.task).criterion.centre)
        return tr("weighted {centre}", centre=centre) if self._model.is_weighted else centre

    def decisions_text(self, decisions: Array) -> str:
        texts = []
        for value, value_range in zip(decisions.tolist(), self._prediction_ranges, strict=True):
            # There must be enough decimals both to tell the nodes apart and to show a small prediction.
            scale = min(value_range, abs(value)) or value_range
            texts.append(number_text(value, scale, PREDICTION_DIGITS))
        return "; ".join(texts)

    @property
    def headings(self) -> list[str]:
        """In a model tree, the error of the formulas takes the place of the spread."""
        return [] if self._model.has_formulas else [self._spread_name]

    def cells(self, node: int) -> list[str]:
        return [] if self._model.has_formulas else [self._spread_text(node)]

    def box_lines(self, node: int) -> list[str]:
        return [f"{self._spread_name} {self._spread_text(node)}"]

    def summary(self, node: int) -> str:
        """In a model tree it is such as "mean 35.2, RMSE 4.1"."""
        if not self._model.has_formulas:
            return super().summary(node)
        totals = [f"{name} {cell}" for name, cell in zip(self.headings, self.cells(node), strict=True)]
        centre = f"{self.centre_name} {self.own_decision(node)}"
        return join_figures([*totals, centre, self._of_formulas.error_phrase(node)])

    def _rows_sentence_with_figures(self, leaf: int, rows: str) -> str:
        if self._model.has_formulas:
            return tr("Leaf {leaf} has {rows}: {figures}.", leaf=leaf, rows=rows, figures=self.summary(leaf))
        return tr(
            "Leaf {leaf} has {rows}: {measure} {spread}.",
            leaf=leaf,
            rows=rows,
            measure=self._spread_name,
            spread=self._spread_text(leaf),
        )

    def constraint_sentence(self, leaf: int) -> str | None:
        if leaf in self._model.overrides:
            return None
        return tr("Its prediction is held to the monotonic constraints, so it can differ from those rows.")

    @cached_property
    def _of_formulas(self) -> FormulaFigures:
        return FormulaFigures(self._model)

    @cached_property
    def _prediction_ranges(self) -> list[float]:
        return prediction_spreads(self._model)

    @property
    def _spread_name(self) -> str:
        name = tr(as_regression(self._model.task).criterion.spread_heading)
        return tr("weighted {measure}", measure=name) if self._model.is_weighted else name

    def _spread_text(self, node: int) -> str:
        """The root's spread sets the decimals, so that they are the same in every node."""
        return number_text(self._spread(node), spread=self._spread(0))

    def _spread(self, node: int) -> float:
        record = self._model.tree.nodes[node]
        mean_loss = float(record["loss"]) / float(record["weight"])
        return as_regression(self._model.task).criterion.as_measure(mean_loss)
