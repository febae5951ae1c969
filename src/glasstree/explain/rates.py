"""The rate of an event in each node of a tree, with its confidence interval, its lift and the order of the leaves."""

from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.squared_error import SquaredError
from glasstree.tree.model import Model

Z_95 = 1.959963984540054  # a normal variable lies within so many standard deviations 95% of the time
_RARE_SHARE = 0.2
_LEAST_ROWS_FOR_RARITY = 100  # one row of a textbook's six is not a rare event


def wilson_interval(rate: Array, n: Array) -> tuple[Array, Array]:
    """Wilson's 95% interval for a rate among `n` cases. For 28 of 2,275 it is 0.85% to 1.77%, and for no cases NaN."""
    n = np.where(n > 0, n, np.nan)
    z_squared = Z_95**2
    centre = (rate + z_squared / (2 * n)) / (1 + z_squared / n)
    half_width = Z_95 * np.sqrt(rate * (1 - rate) / n + z_squared / (4 * n**2)) / (1 + z_squared / n)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return np.clip(centre - half_width, 0.0, rate), np.clip(centre + half_width, rate, 1.0)


def effective_rows(model: Model) -> Array:
    """By node, how many rows of equal weight would be as precise as its own. It is NaN where that is not known."""
    tree = model.tree
    if tree.effective_rows is not None:
        return tree.effective_rows
    if model.is_weighted:
        return np.full(len(tree), np.nan)
    return np.asarray(tree.nodes["rows"])


def has_zero_one_target(model: Model) -> bool:
    """Whether a regression tree's target was only ever 0 or 1, so that its means are rates.

    A model does not record that. But such a target has the variance p (1 − p) in every node, and another does not.
    """
    task = model.task
    if not isinstance(task.criterion, SquaredError) or len(task.targets) > 1 or model.history.keeps_predictions:
        return False
    nodes = model.tree.nodes
    means = model.tree.values[:, 0]
    if not 0 < means[0] < 1 or means.min() < -1e-12 or means.max() > 1 + 1e-12:
        return False
    return np.allclose(nodes["loss"], nodes["weight"] * means * (1 - means), rtol=1e-9, atol=1e-9 * nodes["loss"][0])


def rarer_class(model: Model) -> int | None:
    """Of two classes it is the rarer, which people usually ask about, or the second if they are equally common."""
    if len(model.task.targets) > 1 or model.task.n_labels != 2:
        return None
    class_sizes = model.row_counts[0]
    if np.isnan(class_sizes).any():
        class_sizes = model.tree.counts[0]
    return 1 - int(class_sizes.argmax())


class NodeRates:
    """The figures of one event in a single tree. Each array is by node, with NaN for what is undefined or not known.

    `event` is a class code, or None for a numeric target of 0 and 1.
    """

    def __init__(self, model: Model, event: int | None) -> None:
        self._model = model
        self.event = event

    @property
    def rows(self) -> Array:
        return np.asarray(self._model.tree.nodes["rows"])

    @cached_property
    def events(self) -> Array:
        """The training rows with the event, whatever they weigh."""
        if self.event is not None:
            return self._model.row_counts[:, self.event]
        if self._model.is_weighted:
            return np.full(len(self.rows), np.nan)
        return np.asarray((self.rows * self.probability).round(6))

    @cached_property
    def rate(self) -> Array:
        """The event's share of the training weight."""
        tree = self._model.tree
        weights = np.where(tree.nodes["weight"] > 0, tree.nodes["weight"], np.nan)
        event_weights = weights * self.probability if self.event is None else tree.counts[:, self.event]
        return np.asarray(np.clip(event_weights / weights, 0.0, 1.0))

    @property
    def probability(self) -> Array:
        """What a constant leaf predicts. It differs from `rate` after smoothing, teaching or a monotonic constraint."""
        return self._model.tree.values[:, self.event or 0]

    @cached_property
    def interval(self) -> tuple[Array, Array]:
        """The lower and upper ends of the 95% interval of `rate`."""
        return wilson_interval(self.rate, effective_rows(self._model))

    @cached_property
    def lift(self) -> Array:
        """The rate, as a multiple of the rate of all rows."""
        return np.asarray(self.rate / (self.rate[0] or np.nan))

    @cached_property
    def ranked_leaves(self) -> Array:
        """The leaves, riskiest first, by the model's probability. Segment 1 is the first of them."""
        return ranked_leaves(self._model, self.probability)

    @cached_property
    def segment_numbers(self) -> Array:
        """A leaf's place in `ranked_leaves`, counting from 1. It is 0 for an inner node."""
        numbers = np.zeros(len(self.rows), np.intp)
        numbers[self.ranked_leaves] = np.arange(1, len(self.ranked_leaves) + 1)
        return numbers


def ranked_leaves(model: Model, predictions: Array) -> Array:
    """The leaves from the highest of these predictions by node to the lowest. Equal ones are in order of their ids."""
    leaves = np.flatnonzero(model.tree.is_leaf)
    return leaves[np.argsort(-predictions[leaves], kind="stable")]


def shown_rates(model: Model) -> NodeRates | None:
    """The rates that a single tree is shown with: those of its event, of a rare class, or of a target of 0 and 1."""
    if model.task.event is not None:
        return NodeRates(model, model.task.event)
    if has_zero_one_target(model):
        return NodeRates(model, None)
    rarer = rarer_class(model)
    if rarer is None:
        return None
    rates = NodeRates(model, rarer)
    n_rows = rates.rows[0]
    is_rare = n_rows >= _LEAST_ROWS_FOR_RARITY and rates.events[0] < _RARE_SHARE * n_rows
    return rates if is_rare else None
