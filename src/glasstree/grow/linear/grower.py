"""Growing with linear tests.

The table gets one more column. At each step it holds, for each node's rows, the sum along that node's own direction.
The kernels cut and choose it as they do any column. Where it wins, the test is then written as its terms.
"""

import math
from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Column
from glasstree.grow.driver import ForEachGroup, Grower
from glasstree.grow.frontier import Frontier
from glasstree.grow.linear.discriminant import discriminant_directions
from glasstree.grow.linear.perturbation import cart_lc_directions, oc1_directions
from glasstree.grow.linear.scorer import RELATIVE_TOLERANCE, DirectionScorer
from glasstree.grow.linear.space import Space, linear_sums, possible_terms, term_values, weighted_sums
from glasstree.grow.lists import entries_by_argsort
from glasstree.grow.params import GrowthParams
from glasstree.grow.search import ColumnGroup
from glasstree.grow.splitting import ChosenTests, TermsByNode
from glasstree.kernels.layout import NO_GAIN, PASSED_OVER, ROWS, SLOT, WEIGHT, Layer
from glasstree.tree.layout import LINEAR, NO_TERMS
from glasstree.workers import Workers

# By method, the most rows of a node that are used to find its direction. The threshold is chosen on all of them.
METHODS = {"discriminant": 20_000, "oc1": 2_000, "cart_lc": 5_000}

# With an event. They are in units of χ², as in `kernels/charges.py`.
_CHARGE_FOR_THRESHOLD = math.log(100)
_CHARGE_FOR_TERM = 3.0

_MIN_ROWS = 8
_COEFFICIENT_DIGITS = (2, 3, 4, 6)
_TERMS_PER_ROUNDING = 0.25  # each longer rounding of the coefficients is penalised as this much of a term
_SUM_TOLERANCE = 1e-13  # sums that differ by less than this share of the largest one are equal but for rounding
_MAX_FLOAT_DIGITS = 17


class LinearGrower(Grower):
    """A grower that gives each node one more candidate: a threshold on a weighted sum of columns."""

    def __init__(self, dataset: Dataset, rows: Array, lists: Array, params: GrowthParams, workers: Workers) -> None:
        assert params.linear is not None
        self._linear = params.linear
        self._possible_terms = possible_terms(params, dataset.X[rows])
        self._sum_column = len(params.schema.columns)
        self._table = np.asfortranarray(np.column_stack([dataset.X, np.zeros(len(dataset))]))
        schema = replace(params.schema, columns=(*params.schema.columns, Column("")))
        lists = np.vstack([lists, lists[:1]])  # the added list is a placeholder until a node has its sums
        super().__init__(replace(dataset, X=self._table), rows, lists, replace(params, schema=schema), workers)

    def _fill_candidates(self, frontier: Frontier, for_each_group: ForEachGroup, candidates: Array) -> TermsByNode:
        super()._fill_candidates(frontier, for_each_group, candidates)
        layer = frontier.layer
        sum_column = self._sum_column
        plain_gains = np.maximum(candidates["gain"].max(axis=1), 0.0)
        remaining_losses = layer.nodes["loss"][frontier.members] - plain_gains
        has_enough_rows = layer.node_stats[frontier.members, ROWS] >= _MIN_ROWS
        can_improve = remaining_losses > RELATIVE_TOLERANCE * plain_gains

        terms_by_node = {}
        required_gains = np.full(len(frontier.members), np.inf)
        candidates["position"][:, sum_column] = PASSED_OVER
        for member in np.flatnonzero(has_enough_rows & can_improve).tolist():
            self._workers.checkpoint()
            node = int(frontier.members[member])
            terms, term_penalty = self._best_terms(frontier, node)
            if len(terms) < 2:
                continue
            terms_by_node[node] = terms
            self._store_sums(frontier, node, terms)
            candidates["position"][member, sum_column] = 0  # so that the scan does not skip it
            # The loss that the linear test leaves, times its penalty, must not exceed what the best plain test leaves.
            penalty_factor = 1 + term_penalty * (len(terms) - 1)
            required_gains[member] = plain_gains[member] + remaining_losses[member] * (1 - 1 / penalty_factor)

        self._search.fill(frontier, ColumnGroup(np.array([sum_column]), self._columns), candidates)
        gains_too_little = candidates["gain"][:, sum_column] < required_gains
        candidates["gain"][gains_too_little, sum_column] = NO_GAIN
        if self._params.charge_choice:
            self._charge_for_terms(frontier, terms_by_node, candidates["gain"][:, sum_column])
        return terms_by_node

    def _charge_for_terms(self, frontier: Frontier, terms_by_node: TermsByNode, gains: Array) -> None:
        """In place. The single columns have paid for their choice of split, and a sum has far more choice."""
        members = frontier.members
        n_terms = np.array([len(terms_by_node.get(node, ())) for node in members.tolist()])
        loss_per_row = frontier.layer.nodes["loss"][members] / frontier.layer.node_stats[members, ROWS]
        gains -= loss_per_row * (_CHARGE_FOR_THRESHOLD + _CHARGE_FOR_TERM * n_terms)
        gains[gains <= 0] = NO_GAIN

    def _store_sums(self, frontier: Frontier, node: int, terms: Array) -> None:
        """Put the sums of a node's rows in the added column, and sort the node's part of that column's list."""
        workspace = frontier.workspace
        start, stop = frontier.layer.spans[["start", "stop"]][node].tolist()
        rows = workspace.slots.row[start:stop]
        sums = linear_sums(terms, self._table, rows)
        self._table[rows, self._sum_column] = sums
        tolerance = _SUM_TOLERANCE * np.abs(sums[np.isfinite(sums)]).max(initial=0)
        workspace.lists[self._sum_column, start:stop] = entries_by_argsort(sums, tolerance) + start

    def _best_terms(self, frontier: Frontier, node: int) -> tuple[Array, float]:
        """The terms of a node's best direction, if it has one, and the node's penalty for a term."""
        sampled_slots = self._sample_slots(frontier, node)
        rows = frontier.workspace.slots.row[sampled_slots]
        scorer = self._new_scorer(frontier, node, sampled_slots)
        space = Space(self._possible_terms, self._table, rows, scorer.weights)
        if space.points.shape[1] < 2:
            return NO_TERMS, 0.0

        directions = self._find_directions(frontier, node, space, scorer)
        directions = directions[np.count_nonzero(directions, axis=1) > 1]
        if not len(directions):
            return NO_TERMS, 0.0
        gains, _ = scorer.best_thresholds(space.project(directions))
        best = scorer.best_after_penalty(gains, n_terms=np.count_nonzero(directions, axis=1))
        terms = space.terms_of(directions[best])
        terms["coefficient"] = self._rounded_coefficients(terms, rows, scorer)
        return terms, scorer.term_penalty

    def _sample_slots(self, frontier: Frontier, node: int) -> Array:
        """As many of a node's slots as the method takes, evenly spaced in the order of the first column."""
        start, stop = frontier.layer.spans[["start", "stop"]][node].tolist()
        slots = frontier.workspace.lists[0, start:stop] & SLOT
        stride = math.ceil(len(slots) / METHODS[self._linear.method])
        return np.asarray(slots[::stride])

    def _new_scorer(self, frontier: Frontier, node: int, sampled_slots: Array) -> DirectionScorer:
        layer = frontier.layer
        slots = frontier.workspace.slots
        row_stats = np.zeros((len(sampled_slots), self._stats_length))
        row_stats[:, ROWS] = slots.fraction[sampled_slots]
        row_stats[:, WEIGHT] = slots.weight[sampled_slots]
        self._targets.fill_row_sums(row_stats, slots, sampled_slots)
        sampled_weight = row_stats[:, WEIGHT].sum()
        sampled_loss = layer.nodes["loss"][node] * sampled_weight / layer.node_stats[node, WEIGHT]
        return DirectionScorer(row_stats, self._scoring, layer.means[node], sampled_loss)

    def _find_directions(self, frontier: Frontier, node: int, space: Space, scorer: DirectionScorer) -> Array:
        linear = self._linear
        if linear.method == "discriminant":
            return discriminant_directions(space, scorer, linear.max_terms)
        # Each node has its own seed, so that the tree does not depend on the order in which threads reach nodes.
        random = np.random.default_rng([linear.seed, frontier.depth, frontier.layer.spans["start"][node]])
        if linear.method == "oc1":
            return oc1_directions(space, scorer, linear, random)
        return cart_lc_directions(space, scorer, linear, random)

    def _rounded_coefficients(self, terms: Array, rows: Array, scorer: DirectionScorer) -> Array:
        """The coefficients with as few digits as their gain allows."""
        roundings = np.array([_round_to_digits(terms["coefficient"], digits) for digits in _COEFFICIENT_DIGITS])
        sums = weighted_sums(roundings, term_values(terms, self._table, rows))
        gains, _ = scorer.best_thresholds(sums)
        best = scorer.best_after_penalty(gains, n_terms=1 + np.arange(len(roundings)) * _TERMS_PER_ROUNDING)
        return np.asarray(roundings[best])

    def _write_linear_tests(self, layer: Layer, tests: ChosenTests) -> Array:
        """Turn each cut of the added column into a linear test, and return the terms of all of them."""
        if not tests.linear_candidates:
            return NO_TERMS
        tables = [NO_TERMS]
        n_terms = 0
        is_linear = layer.nodes["column"][tests.parents] == self._sum_column
        for node in tests.parents[is_linear].tolist():
            record = layer.nodes[node]
            terms = tests.linear_candidates[node]
            if record["threshold"] < np.inf:
                next_value = float(layer.spans["next_value"][node])
                record["threshold"] = _short_threshold(float(record["threshold"]), next_value)
            record["kind"] = LINEAR
            record["column"] = terms["column"][0]
            record["table_start"] = n_terms
            n_terms += len(terms)
            record["table_stop"] = n_terms
            tables.append(terms)
        return np.concatenate(tables)


def _round_to_digits(coefficients: Array, significant_digits: int) -> list[float]:
    return [float(f"{coefficient:.{significant_digits}g}") for coefficient in coefficients.tolist()]


def _short_threshold(low: float, high: float) -> float:
    """The decimal of fewest digits in the middle half between two sums. Between 1.234 and 1.391 it is 1.3."""
    middle = low / 2 + high / 2
    max_distance = high / 4 - low / 4

    def is_suitable(threshold: float) -> bool:
        return abs(threshold - middle) <= max_distance and low <= threshold < high

    if is_suitable(0.0):
        return 0.0
    for decimals in range(_MAX_FLOAT_DIGITS):
        threshold = float(f"{middle:.{decimals}e}")
        if is_suitable(threshold):
            return threshold
    return low
