"""The figures that a model tree adds to a node: how well its formulas fit, and what their sum is."""

from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.formats.figures import number_text
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.formulas import LinearModel, Link
from glasstree.tree.model import Model
from glasstree.tree.tasks.regression import as_regression
from glasstree.tree.wording import level_text, predicted_name


class FormulaFigures:
    def __init__(self, model: Model) -> None:
        assert model.tree.formulas is not None
        self._model = model
        self.formulas: list[LinearModel] = model.tree.formulas.tolist()
        self.link = self.formulas[0].link

    @property
    def outcome(self) -> str:
        """What the formulas are about: such as `price`, or `status = bad`."""
        task = self._model.task
        target = task.targets[0]
        name = predicted_name(target)
        return name if task.event is None else f"{name} = {level_text(target.classes[task.event])}"

    @property
    def sum_name(self) -> str:
        if self.link is Link.LOGIT:
            return tr("log-odds({outcome})", outcome=self.outcome)
        return f"ln({self.outcome})" if self.link is Link.LOG else self.outcome

    @property
    def error_name(self) -> str:
        name = {Link.IDENTITY: tr("RMSE"), Link.LOG: tr("deviance"), Link.LOGIT: tr("log loss")}[self.link]
        is_weighted = self._model.weighting.by_row if self._model.task.has_exposure else self._model.is_weighted
        return tr("weighted {measure}", measure=name) if is_weighted else name

    @cached_property
    def errors(self) -> Array:
        """By node, the typical error on its training rows of the formulas in its leaves. It is NaN without rows."""
        tree = self._model.tree
        weights = tree.nodes["weight"]
        losses = sum_leaves(tree, np.array([formula.loss for formula in self.formulas]))
        return self._as_measures(losses / np.where(weights > 0, weights, np.nan))

    def error_text(self, node: int) -> str:
        """All nodes get the same decimals. An exact fit has an error only of rounding, which gets no more."""
        if np.isnan(self.errors[node]):
            return ""
        root = self._model.tree.nodes[0]
        (error_of_constant,) = self._as_measures(np.array([root["loss"] / root["weight"]]))
        return number_text(self.errors[node], spread=max(self.errors[0], error_of_constant / 100))

    def error_phrase(self, node: int) -> str:
        return f"{self.error_name} {self.error_text(node)}"

    def _as_measures(self, mean_losses: Array) -> Array:
        if self.link is Link.LOGIT:
            return mean_losses
        criterion = as_regression(self._model.task).criterion
        return np.array([criterion.as_measure(loss) for loss in np.maximum(mean_losses, 0.0).tolist()])
