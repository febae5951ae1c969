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
from glasstree.grow.assembly import join_arrays
from glasstree.grow.driver import ForEachGroup, Grower
from glasstree.grow.frontier import Frontier
from glasstree.grow.linear.discriminant import discriminant_directions
from glasstree.grow.linear.perturbation import cart_lc_directions, oc1_directions
from glasstree.grow.linear.scorer import DirectionScorer, MeanScorer, Sample
from glasstree.grow.linear.space import Space, gathered_values, possible_terms
from glasstree.grow.params import GrowthParams
from glasstree.grow.search import ColumnGroup
from glasstree.grow.splitting import ChosenTests, TermsByNode
from glasstree.kernels.layout import NO_GAIN, PASSED_OVER, ROWS, SLOT, WEIGHT, Layer
from glasstree.kernels.penalties import RELATIVE_TOLERANCE
from glasstree.kernels.points import project, rank_sums
from glasstree.tree.layout import LINEAR, NO_TERMS
from glasstree.workers import Workers

# By method, the most rows of a node that are used to find its direction. The threshold is chosen on all of them.
METHODS = {"discriminant": 20_000, "oc1": 2_000, "cart_lc": 5_000}

# With an event. They are in units of χ², as in `kernels/charges.py`.
_CHARGE_FOR_THRESHOLD = math.log(100)
_CHARGE_FOR_TERM = 3.0

_MIN_ROWS = 8
_COEFFICIENT_FORMATS = (".2g", ".3g", ".4g", ".6g")
_TERMS_PER_ROUNDING = 0.25  # each longer rounding of the coefficients is penalised as this much of a term
_TERMS_OF_ROUNDINGS = np.arange(len(_COEFFICIENT_FORMATS)) * _TERMS_PER_ROUNDING
_MAX_FLOAT_DIGITS = 17


class LinearGrower(Grower):
    """A grower that gives each node one more candidate: a threshold on a weighted sum of columns."""

    def __init__(self, dataset: Dataset, rows: Array, lists: Array, params: GrowthParams, workers: Workers) -> None:
        assert params.linear is not None
        self._linear = params.linear
        self._possible_terms = possible_terms(params, dataset.X[rows])
        self._sum_column = len(params.schema.columns)
        self._table = np.zeros((len(dataset), self._sum_column + 1), order="F")
        self._table[:, :-1] = dataset.X
        self._sums = self._table[:, self._sum_column]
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
        penalty_factors = np.full(len(frontier.members), np.nan)
        for member in np.flatnonzero(has_enough_rows & can_improve).tolist():
            self._workers.checkpoint()
            node = int(frontier.members[member])
            terms, term_penalty = self._seek_test(frontier, node)
            if len(terms):
                terms_by_node[node] = terms
                penalty_factors[member] = 1 + term_penalty * (len(terms) - 1)

        # The loss that the linear test leaves, times its penalty, must not exceed what the best plain test leaves.
        required_gains = plain_gains + remaining_losses * (1 - 1 / penalty_factors)
        candidates["position"][:, sum_column] = np.where(np.isnan(penalty_factors), PASSED_OVER, 0)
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

    def _seek_test(self, frontier: Frontier, node: int) -> tuple[Array, float]:
        """The terms of a node's best direction, if it has one, and the node's penalty for a term.

        The sums along that direction are put in the added column, and the node's part of its list is sorted.
        """
        layer = frontier.layer
        workspace = frontier.workspace
        span = layer.spans[node]
        lists = workspace.lists[:, span["start"] : span["stop"]]
        entries = lists[0]
        rows = workspace.slots.row.take(entries & SLOT)

        # The method takes at most so many rows, which are evenly spaced in the order of the first column.
        stride = math.ceil(len(rows) / METHODS[self._linear.method])
        impurity = float(layer.nodes[node]["loss"] / layer.node_stats[node, WEIGHT])
        sample = Sample(workspace.slots, entries, stride, layer.means[node], impurity)
        scorer_type = MeanScorer if self._scoring.by_mean else DirectionScorer
        scorer = scorer_type(sample, self._scoring, self._targets)
        space = Space(self._possible_terms, self._table, np.ascontiguousarray(rows[::stride]), scorer.shares)
        terms = self._best_terms(frontier, node, space, scorer)
        if len(terms) < 2:
            return NO_TERMS, 0.0

        values = gathered_values(terms, self._table, rows)
        coefficients = _rounded(terms["coefficient"], np.ascontiguousarray(values[:, ::stride]), scorer)
        terms["coefficient"] = coefficients
        sums = np.empty(len(rows))
        project(coefficients, values, sums)
        self._sums[rows] = sums
        rank_sums(sums, sums.argsort(), entries, lists[self._sum_column])
        return terms, scorer.term_penalty

    def _best_terms(self, frontier: Frontier, node: int, space: Space, scorer: DirectionScorer) -> Array:
        """The terms of the best of the method's directions. Each is judged on the rows that have its values."""
        if len(space.points) < 2:
            return NO_TERMS
        directions = self._find_directions(frontier, node, space, scorer)
        if not len(directions):
            return NO_TERMS
        best = scorer.best_direction(directions, space.known_points(directions), scorer.penalty_factors(directions))
        return space.terms_of(directions[best.position])

    def _find_directions(self, frontier: Frontier, node: int, space: Space, scorer: DirectionScorer) -> Array:
        linear = self._linear
        if linear.method == "discriminant":
            return discriminant_directions(space, scorer, linear.max_terms)
        # Each node has its own seed, so that the tree does not depend on the order in which threads reach nodes.
        random = np.random.default_rng([linear.seed, frontier.depth, frontier.layer.spans["start"][node]])
        if linear.method == "oc1":
            return oc1_directions(space, scorer, linear, random)
        return cart_lc_directions(space, scorer, linear, random)

    def _write_linear_tests(self, layer: Layer, tests: ChosenTests) -> Array:
        """Turn each cut of the added column into a linear test, and return the terms of all of them."""
        if not tests.linear_candidates:
            return NO_TERMS
        nodes = layer.nodes
        linear = tests.parents[nodes["column"][tests.parents] == self._sum_column]
        if not len(linear):
            return NO_TERMS
        tables = [tests.linear_candidates[node] for node in linear.tolist()]
        terms = join_arrays(tables)
        sizes = np.array([len(table) for table in tables])
        stops = sizes.cumsum()
        starts = stops - sizes
        lows = nodes["threshold"][linear].tolist()
        highs = layer.spans["next_value"][linear].tolist()
        nodes["threshold"][linear] = [_short_threshold(low, high) for low, high in zip(lows, highs, strict=True)]
        nodes["kind"][linear] = LINEAR
        nodes["column"][linear] = terms["column"][starts]
        nodes["table_start"][linear] = starts
        nodes["table_stop"][linear] = stops
        return terms


def _rounded(coefficients: Array, values: Array, scorer: DirectionScorer) -> Array:
    """The coefficients with as few digits as their gain allows. `values` is (terms, rows)."""
    exact = coefficients.tolist()
    rounded = [float(format(one, spec)) for spec in _COEFFICIENT_FORMATS for one in exact]
    roundings = np.array(rounded).reshape(len(_COEFFICIENT_FORMATS), -1)
    best = scorer.best_direction(roundings, values, 1 + scorer.term_penalty * _TERMS_OF_ROUNDINGS)
    return np.asarray(roundings[best.position])


def _short_threshold(low: float, high: float) -> float:
    """The decimal of fewest digits in the middle half between two sums. Between 1.234 and 1.391 it is 1.3."""
    if low == math.inf:  # the test parts known from missing
        return low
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
