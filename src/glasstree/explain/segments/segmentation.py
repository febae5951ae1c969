"""A single tree's leaves in the order of their predictions, with the figures of its training rows or of new ones."""

from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.absolute_error import AbsoluteError
from glasstree.criteria.squared_error import SquaredError
from glasstree.data.dataset import Dataset
from glasstree.explain.exposure import event_totals
from glasstree.explain.rates import NodeRates, effective_rows, ranked_leaves
from glasstree.explain.roc import RankedWeights
from glasstree.explain.segments.samples import SEGMENTS, Measure, Outcomes, Sizes, ratio
from glasstree.traverse.routing import model_values, predict_decisions, visits
from glasstree.traverse.totals import totals_by_node
from glasstree.tree.model import Model
from glasstree.tree.weighting import effective_rows_of_classes, effective_size, unweighted_counts


class Segmentation:
    """`rates` is None for amounts. Arrays are by segment and then for the total, as in `samples.py`.

    Class weights and priors steer a fit, but do not describe the rows, and new rows without outcomes cannot be given
    them. So they are taken out of every figure but the model's own probability.

    A model tree has no prediction for a whole leaf. Its `predictions` are the observed means or rates, which rank it.
    """

    times: tuple[float, ...] = ()  # at which a survival tree gives the survival

    def __init__(self, model: Model, rates: NodeRates | None) -> None:
        self.model = model
        self.rates = rates
        amounts = model.tree.values if model.has_formulas else model.decisions
        predictions = amounts[:, 0] if rates is None else rates.probability
        self.leaves = ranked_leaves(model, predictions)
        self._nodes = np.append(self.leaves, 0)
        self.predictions = predictions[self._nodes]

    # The training rows.

    @cached_property
    def training(self) -> Outcomes:
        if self.rates is None:
            return self._training_amounts()
        return self._training_rates(self.rates)

    @property
    def is_weighted(self) -> bool:
        """Whether the training figures are by weight."""
        if self.model.task.has_exposure:
            return self.model.weighting.by_row
        return self.model.is_weighted and not self.model.has_only_class_weights

    @property
    def keeps_class_weights(self) -> bool:
        """Whether the training figures include class weights, because the model does not say what they were."""
        return self.model.weighting.by_class and self.model.is_weighted and self._counts_without_class_weights is None

    @cached_property
    def _counts_without_class_weights(self) -> Array | None:
        model = self.model
        if model.has_only_class_weights:
            return model.row_counts
        if model.weighting.class_factors is None:
            return None
        return unweighted_counts(model.tree.counts, np.array(model.weighting.class_factors))

    def _training_rates(self, rates: NodeRates) -> Outcomes:
        model = self.model
        weight = model.tree.nodes["weight"]
        rate = rates.rate
        base = effective_rows(model)
        counts = self._counts_without_class_weights
        if counts is not None:
            weight = counts.sum(axis=1)
            rate = ratio(counts[:, rates.event], weight)
            # This is exact if the weights vary as much within one class as within another, or not at all.
            base_with = effective_rows_of_classes(model.tree.counts, model.row_counts)
            base_without = effective_rows_of_classes(counts, model.row_counts)
            base = np.where(weight > 0, base * ratio(base_without, base_with), 0.0)
        sizes = self._sizes(rates.rows, weight, base)
        return self._outcomes(sizes, Measure.RATE, rate, events=rates.events)

    def _training_amounts(self) -> Outcomes:
        model = self.model
        nodes = model.tree.nodes
        sizes = self._sizes(nodes["rows"], nodes["weight"], effective_rows(model))
        mean_square = None
        if isinstance(model.task.criterion, SquaredError):
            mean_square = ratio(nodes["loss"], nodes["weight"])
        if model.history.has_given_predictions or model.constrained:
            return self._outcomes(sizes, Measure.PREDICTION, model.decisions[:, 0], mean_square=mean_square)
        values = np.where(nodes["weight"] > 0, model.tree.values[:, 0], np.nan)
        if model.task.has_exposure:
            return self._poisson_rates(sizes, values, nodes["weight"], self.is_weighted)
        return self._outcomes(sizes, self._measure_of_amounts, values, mean_square=mean_square)

    def _poisson_rates(self, sizes: Sizes, rates: Array, exposure: Array, is_weighted: bool) -> Outcomes:
        """From arrays by node. Sample weights hide the true number of events."""
        events = None if is_weighted else event_totals(rates, exposure)
        return self._outcomes(sizes, Measure.POISSON_RATE, rates, events=events)

    @property
    def _measure_of_amounts(self) -> Measure:
        return Measure.MEDIAN if isinstance(self.model.task.criterion, AbsoluteError) else Measure.MEAN

    # New rows. One that the tree shares among branches is counted by its shares, as in training.

    def sizes_of(self, dataset: Dataset) -> Sizes:
        unit = dataset.case_weights.max()  # so that the squares neither overflow nor vanish
        weights = dataset.weights / unit
        squares = weights * (dataset.case_weights / unit)
        rows, weight, square_sums = totals_by_node(self.model.tree, dataset.X, [dataset.cases, weights, squares])
        return self._sizes(rows, weight * unit, effective_size(weight, square_sums))

    def outcomes_of(self, dataset: Dataset, is_weighted: bool = True) -> Outcomes:
        """Every row must have an outcome. `is_weighted` is false if the weights are known to be only an exposure."""
        tree = self.model.tree
        sizes = self.sizes_of(dataset)
        y = dataset.y[:, 0]
        weights = dataset.weights
        if self.rates is not None:
            has_event = self._has_event(dataset)
            figures = [weights, weights * has_event, dataset.cases * has_event]
            weight, event_weight, events = totals_by_node(tree, dataset.X, figures)
            return self._outcomes(sizes, Measure.RATE, ratio(event_weight, weight), events=events)
        if self.model.task.has_exposure:
            exposure, events = totals_by_node(tree, dataset.X, [weights, weights * y])
            return self._poisson_rates(sizes, ratio(events, exposure), exposure, is_weighted)
        if self._measure_of_amounts is Measure.MEDIAN:
            return self._outcomes(sizes, Measure.MEDIAN, self._medians(dataset))

        pivot = np.median(y)  # distances from it keep their digits when they are squared
        distances = y - pivot
        figures = [weights, weights * y, weights * distances, weights * distances**2]
        weight, sums, distance_sums, square_sums = totals_by_node(tree, dataset.X, figures)
        mean_square = np.maximum(ratio(square_sums, weight) - ratio(distance_sums, weight) ** 2, 0.0)
        return self._outcomes(sizes, Measure.MEAN, ratio(sums, weight), mean_square=mean_square)

    def _has_event(self, dataset: Dataset) -> Array:
        assert self.rates is not None
        return np.asarray(dataset.y[:, 0] == (1 if self.rates.event is None else self.rates.event))

    def _medians(self, dataset: Dataset) -> Array:
        """By node, but only for the leaves and the root."""
        tree = self.model.tree
        is_wanted = np.isin(np.arange(len(tree)), self._nodes)
        batches = [batch[is_wanted[batch["node"]] & (batch["share"] > 0)] for batch in visits(tree, dataset.X)]
        by_node = np.sort(np.concatenate(batches), order="node")
        nodes, starts = np.unique(by_node["node"], return_index=True)
        medians = np.full(len(tree), np.nan)
        for node, own_visits in zip(nodes, np.split(by_node, starts[1:]), strict=True):
            rows = own_visits["row"]
            weights = dataset.weights[rows] * own_visits["share"]
            medians[node] = AbsoluteError().leaf_value(dataset.y[rows, 0], weights)
        return medians

    def row_predictions(self, dataset: Dataset) -> Array:
        """The probability of the event, or the amount."""
        if self.rates is None:
            return predict_decisions(self.model, dataset.X)[:, 0]
        return model_values(self.model, dataset.X)[:, self.rates.event or 0]

    def means_of(self, dataset: Dataset, figures: Array) -> Array:
        """The weighted mean of a figure that each row has."""
        weight, sums = totals_by_node(self.model.tree, dataset.X, [dataset.weights, dataset.weights * figures])
        return ratio(sums[self._nodes], weight[self._nodes])

    # Either kind of rows.

    def auc(self, outcomes: Outcomes, dataset: Dataset | None = None) -> float | None:
        """How well the model ranks these rows. It is None for amounts, and unless both outcomes occur.

        Formulas also rank the rows within a segment, so a model tree has none without the `dataset` itself.
        """
        if self.rates is None:
            return None
        if self.model.has_formulas:
            if dataset is None:
                return None
            has_event = self._has_event(dataset)
            weights = dataset.weights
            return RankedWeights.of(self.row_predictions(dataset), weights * has_event, weights * ~has_event).auc
        events = outcomes.amounts[SEGMENTS]
        others = outcomes.weight[SEGMENTS] - events
        return RankedWeights.of(self.predictions[SEGMENTS], events, others).auc

    def _sizes(self, rows: Array, weight: Array, base: Array) -> Sizes:
        """From arrays by node."""
        return Sizes(rows[self._nodes], weight[self._nodes], base[self._nodes])

    def _outcomes(
        self,
        sizes: Sizes,
        measure: Measure,
        value: Array,
        *,
        events: Array | None = None,
        mean_square: Array | None = None,
    ) -> Outcomes:
        """From arrays by node."""
        unknown = np.full(len(self._nodes), np.nan)
        return Outcomes(
            **vars(sizes),
            measure=measure,
            value=value[self._nodes],
            events=unknown if events is None else events[self._nodes],
            mean_square=unknown if mean_square is None else mean_square[self._nodes],
        )
