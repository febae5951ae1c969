"""The rows that a model tree is fitted on, with their terms and their target standardised."""

from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.poisson import Poisson
from glasstree.data.dataset import Dataset
from glasstree.grow.formulas.design import Design, mean_and_spread
from glasstree.grow.params import GrowthParams
from glasstree.tree.formulas import LinearModel, Link
from glasstree.tree.tasks.base import Task

LEAST_MEAN = 1e-12  # of a probability, or of a rate as a share of the table's


class Rows(NamedTuple):
    """The rows of one node. A shared row has only a part of its weight and cases."""

    numbers: Array
    weights: Array  # on the scale of cases
    cases: Array

    def take(self, places: Array) -> "Rows":
        return Rows(self.numbers[places], self.weights[places], self.cases[places])

    def mean(self, values: Array) -> float:
        return float(self.weights @ values / self.weights.sum())


def formula_losses(task: Task, predictions: Array, actual: Array) -> Array:
    """By row, the loss that formulas lower. The `predictions` are amounts, or probabilities of the event."""
    if task.event is None:
        return task.row_loss(predictions[:, None], actual)
    of_outcome = np.where(actual[:, 0] == task.event, predictions, 1 - predictions)
    return np.asarray(-np.log(np.maximum(of_outcome, LEAST_MEAN)))


def _weight_of_case(dataset: Dataset, task: Task) -> float:
    """The weight that says as much as one case. For an event it is mostly that of the rarer outcome's cases."""
    if task.event is None:
        return dataset.mean_case_weight
    has_event = dataset.y[:, 0] == task.event
    squares = dataset.weights * (has_event - np.average(has_event, weights=dataset.weights)) ** 2
    return float(np.average(dataset.case_weights, weights=squares)) if squares.any() else dataset.mean_case_weight


class FormulaTable:
    """One dataset. Its `y` is the target less the `centre`, over the `scale`."""

    def __init__(self, dataset: Dataset, params: GrowthParams) -> None:
        assert params.formula_columns is not None
        self.task = params.task
        self.max_columns = params.formula_columns
        self._actual = dataset.y
        self._weight_of_case = _weight_of_case(dataset, params.task)
        self.X = np.asfortranarray(dataset.X)
        self.all_rows = Rows(np.arange(len(dataset)), dataset.weights / self._weight_of_case, dataset.cases)

        y = dataset.y[:, 0]
        mean, spread = mean_and_spread(y, self.all_rows.weights)
        self.centre = 0.0
        self.scale = 1.0
        if self.task.event is not None:
            self.link = Link.LOGIT
            y = y == self.task.event
        elif isinstance(self.task.criterion, Poisson):
            self.link = Link.LOG
            self.scale = mean or 1.0
        else:
            self.link = Link.IDENTITY
            self.centre = mean
            self.scale = spread or 1.0
        self.y = (y - self.centre) / self.scale
        self.design = Design(self.X, self.y, self.all_rows.weights, dataset.cases, params.schema)

    def means(self, formula: LinearModel, rows: Rows) -> Array:
        """What a formula predicts for the standardised target."""
        return (formula.predict(self.X, rows.numbers) - self.centre) / self.scale

    def weight_of(self, rows: Rows) -> float:
        """On the user's scale."""
        return float(rows.weights.sum()) * self._weight_of_case

    def variances(self, means: Array) -> Array:
        """Each row's variance, but for the dispersion."""
        if self.link is Link.IDENTITY:
            return np.ones(len(means))
        return np.maximum(means if self.link is Link.LOG else means * (1 - means), LEAST_MEAN)

    @property
    def loss_of_square(self) -> float:
        """A row's loss, if its squared residual over its variance is 1. Under a link, that is half a deviance."""
        return self.scale * (self.scale if self.link is Link.IDENTITY else 1 / 2)

    def loss(self, rows: Rows, predictions: Array) -> float:
        losses = formula_losses(self.task, predictions, self._actual[rows.numbers])
        return rows.mean(losses) * self.weight_of(rows)
