"""The sentence that opens each node's part of the working: what the node holds, and how impure that is."""

from abc import ABC, abstractmethod

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import listed
from glasstree.language import join_sentences, tr, tr_context, tr_plural
from glasstree.render.formats.figures import count_text, figure_text, is_whole, join_figures
from glasstree.render.leaf_figures.classification import ClassificationFigures
from glasstree.render.leaf_figures.regression import RegressionFigures, has_squared_loss
from glasstree.render.leaves import leaf_figures
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.wording import level_text


def weight_text(weight: float) -> str:
    """A fraction keeps four decimals, so that the reader can repeat the arithmetic."""
    return count_text(weight) if is_whole(weight) else figure_text(weight)


def _named_figure(name: str, figure: str) -> str:
    return tr_context("a figure with its name", "{name} {figure}", name=name, figure=figure)


def class_count(name: str, count: str) -> str:
    """A name that ends in a digit is quoted, or it would run into the count."""
    if name[-1:].isdigit():
        name = f"“{name}”"
    return tr_context("a class and its rows", "{name} {count}", name=name, count=count)


def _sentence(figures: list[str]) -> str:
    return tr_context("a sentence of figures", "{figures}.", figures=join_figures(figures))


class NodeSummaries(ABC):
    """The summaries of a grown tree's nodes."""

    def __init__(self, model: Model, impurity_term: str) -> None:
        self._model = model
        self._impurity_term = impurity_term

    @abstractmethod
    def summary(self, node: int) -> str:
        """One or two sentences about a node that has rows."""

    @property
    def _shows_weight(self) -> bool:
        return self._model.is_weighted or not self._model.tree.weight_is_rows

    def _rows_text(self, node: int) -> str:
        rows = self._model.tree.nodes["rows"][node]
        return tr_plural("{count} row", "{count} rows", rows, count=weight_text(rows))

    def _weight_text(self, node: int) -> str:
        return weight_text(self._model.tree.nodes["weight"][node])

    def _impurity_text(self, node: int) -> str:
        task = self._model.task
        impurity = task.impurity(self._model.tree, node)
        return _named_figure(self._impurity_term, figure_text(impurity))


class ClassificationNodeSummaries(NodeSummaries):
    """Such as "14 rows (no 5, yes 9), entropy 0.9403."."""

    def __init__(self, model: Model, impurity_term: str) -> None:
        super().__init__(model, impurity_term)
        self._figures = ClassificationFigures(model)

    def summary(self, node: int) -> str:
        model = self._model
        task = as_classification(model.task)
        figures = [self._size_text(node), self._impurity_text(node)]
        if task.for_growing().costs is not None:
            impurity_with_costs = figure_text(task.impurity_in_growing(model.tree, node))
            figures.append(tr("or {impurity} with the costs", impurity=impurity_with_costs))
        summary = _sentence(figures)

        moved = self._figures.moved_probability(node) if model.constrained else None
        if moved is None:
            return summary
        name, probability = moved
        constraint = tr(
            "The monotonic constraints give {name} a probability of {probability}.", name=name, probability=probability
        )
        return join_sentences([summary, constraint])

    def _size_text(self, node: int) -> str:
        model = self._model
        rows = self._with_classes(self._rows_text(node), model.row_counts[node])
        if not self._shows_weight:
            return rows
        weight = self._with_classes(self._weight_text(node), model.tree.counts[node])
        return tr("{rows} of weight {weight}", rows=rows, weight=weight)

    def _with_classes(self, total: str, by_class: Array) -> str:
        """A total, and each class's part of it if there is a single target and the parts are known."""
        targets = self._model.task.targets
        if len(targets) > 1 or np.isnan(by_class).any():
            return total
        parts = []
        for code in self._model.task.priorities[0]:
            if by_class[code]:
                parts.append(class_count(level_text(targets[0].classes[code]), weight_text(by_class[code])))
        return tr_context("a total and its classes", "{total} ({parts})", total=total, parts=listed(parts, show=str))


class RegressionNodeSummaries(NodeSummaries):
    """Such as "2 rows, mean 15.00, variance 25.0000, squared error 50.0000."."""

    def __init__(self, model: Model, impurity_term: str) -> None:
        super().__init__(model, impurity_term)
        figures = leaf_figures(model)
        assert isinstance(figures, RegressionFigures)
        self._figures = figures

    def summary(self, node: int) -> str:
        model = self._model
        size = self._rows_text(node)
        if self._shows_weight and not model.task.has_exposure:
            size = tr("{rows} of weight {weight}", rows=size, weight=self._weight_text(node))
        if model.task.has_exposure or model.task.has_durations:
            size = join_figures([size, *self._figures.box_lines(node)])
        prediction = _named_figure(self._prediction_name, self._figures.own_decision(node))
        figures = [size, prediction, self._impurity_text(node)]
        if has_squared_loss(model.task):
            figures.append(_named_figure(tr("squared error"), figure_text(model.tree.nodes["loss"][node])))
        return _sentence(figures)

    @property
    def _prediction_name(self) -> str:
        if self._model.history.keeps_predictions:
            return tr("prediction")
        return tr("constrained prediction") if self._model.constrained else self._figures.centre_name


_SUMMARIES_BY_TASK: dict[str, type[NodeSummaries]] = {
    "classification": ClassificationNodeSummaries,
    "regression": RegressionNodeSummaries,
}


def node_summaries(model: Model, impurity_term: str) -> NodeSummaries:
    return _SUMMARIES_BY_TASK[model.task.name](model, impurity_term)
