"""The ONNX loop that steps all rows through a model's states, and adds up the values of the leaves that they reach.

`states.py` explains the states, with an example.
"""

from typing import Any, NamedTuple

import numpy as np

from glasstree.export.onnx.builder import BOOL, DOUBLE, INT64, GraphBuilder, declare
from glasstree.export.onnx.states import NO_STATE, ROOT_OF_ONLY_TREE, NextStates, State
from glasstree.tree.layout import BY_VALUE, TIE

_N_ANSWERS = len(NextStates._fields)
_NO_ANSWER = NextStates._fields.index("no_answer")


class Pieces(NamedTuple):
    """The names of three vectors, which have an entry for each of some pieces of rows."""

    row: str
    state: str
    share: str


class Outcome(NamedTuple):
    """What the loop finds out. The last two are given only if they were asked for."""

    sums: str  # (rows, values): of the values of each row's leaves, each times its share and its tree's weight
    leaves: str | None = None  # each row's, as `apply` gives it
    finished: Pieces | None = None  # as they reach their leaves


def run_states(
    graph: GraphBuilder, table: str, states: list[State], n_columns: int, n_values: int, find_leaves: bool
) -> Outcome:
    """`find_leaves` is for a single tree."""
    n_rows = graph.op("Shape", table, end=1)
    # The table gets a last column of zeros, for a state to read where it has fewer terms than others.
    padded_table = graph.op("Pad", table, [0, 0, 0, 1])
    flat_table = graph.op("Reshape", padded_table, [-1])

    pieces = Pieces(
        row=graph.op("Range", 0, graph.op("Squeeze", n_rows), 1),
        state=graph.op("Expand", 0, n_rows),
        share=graph.op("Expand", 1.0, n_rows),
    )
    shape_of_sums = graph.op("Concat", n_rows, [n_values], axis=0)
    zero_sums = graph.op("Expand", 0.0, shape_of_sums)
    body = _LoopBody(graph.subgraph(), flat_table, states, n_columns).build(n_values, keeps_finished=find_leaves)

    final_pieces = [graph.new_name() for _ in pieces]
    final_sums = graph.new_name()
    has_rows = graph.op("Greater", graph.op("Squeeze", n_rows), 0)
    no_limit = ""  # on the number of iterations
    inputs = [no_limit, has_rows, *pieces, zero_sums]
    outputs = [*final_pieces, final_sums]
    if not find_leaves:
        graph.add_node("Loop", inputs, outputs, body=body)
        return Outcome(final_sums)

    no_pieces = [np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)]
    finished = _new_pieces(graph)
    graph.add_node("Loop", [*inputs, *no_pieces], [*outputs, *finished], body=body)
    return Outcome(final_sums, _main_leaves(graph, finished, n_rows, len(states)), finished)


def shared_out(graph: GraphBuilder, pieces: Pieces, values: str) -> tuple[str, str]:
    """The rows and the amounts for ScatterElements to add up: the values of each piece, times its share."""
    op = graph.op
    amounts = op("Mul", values, op("Unsqueeze", pieces.share, [1]))
    return op("Expand", op("Unsqueeze", pieces.row, [1]), op("Shape", amounts)), amounts


def _main_leaves(graph: GraphBuilder, finished: Pieces, n_rows: str, n_states: int) -> str:
    """For each row, the first of the leaves that have the largest share of it."""
    op = graph.op
    largest = op("ScatterElements", op("Expand", 0.0, n_rows), finished.row, finished.share, reduction="max")
    tied_from = op("Mul", op("Gather", largest, finished.row), 1 - TIE)
    contenders = op("Where", op("GreaterOrEqual", finished.share, tied_from), finished.state, n_states)
    first = op("ScatterElements", op("Expand", n_states, n_rows), finished.row, contenders, reduction="min")
    return op("Sub", first, ROOT_OF_ONLY_TREE)


class _LoopBody:
    """One iteration, which moves every piece on by one state."""

    def __init__(self, graph: GraphBuilder, flat_table: str, states: list[State], n_columns: int) -> None:
        self._graph = graph
        self._flat_table = flat_table
        self._states = states
        self._n_columns = n_columns

    def build(self, n_values: int, keeps_finished: bool) -> Any:
        """With `keeps_finished`, the loop also gathers all the pieces that reach a leaf."""
        graph = self._graph
        iteration = graph.new_name()
        had_pieces = graph.new_name()
        pieces = _new_pieces(graph)
        sums = graph.new_name()

        moved = self._move(pieces)
        remaining, finished, new_sums = self._add_up_leaves(moved, sums)
        has_pieces = graph.op("Greater", graph.op("Size", remaining.row), 0)

        inputs = [declare(iteration, INT64, []), *_declare_loop_variables(had_pieces, pieces, sums, n_values)]
        outputs = _declare_loop_variables(has_pieces, remaining, new_sums, n_values)
        if keeps_finished:
            earlier = _new_pieces(graph)
            inputs += _declare_pieces(earlier)
            outputs += _declare_pieces(self._joined(earlier, finished))
        return graph.as_subgraph("step", inputs, outputs)

    def _move(self, pieces: Pieces) -> Pieces:
        """The pieces in their next states, followed by the copies that they leave."""
        op = self._graph.op
        next_state = self._next_states(pieces)
        factor = op("Gather", [state.factor for state in self._states], pieces.state)
        moved = Pieces(pieces.row, next_state, op("Mul", pieces.share, factor))
        if all(state.copy_to == NO_STATE for state in self._states):
            return moved

        copy_to = op("Gather", [state.copy_to for state in self._states], pieces.state)
        leaves_copy = op("Greater", copy_to, NO_STATE)
        copies = self._select(pieces._replace(state=copy_to), leaves_copy)
        return self._joined(moved, copies)

    def _joined(self, first: Pieces, second: Pieces) -> Pieces:
        op = self._graph.op
        return Pieces(
            row=op("Concat", first.row, second.row, axis=0),
            state=op("Concat", first.state, second.state, axis=0),
            share=op("Concat", first.share, second.share, axis=0),
        )

    def _next_states(self, pieces: Pieces) -> str:
        op = self._graph.op
        states = self._states
        value = self._tested_values(pieces)
        is_missing = op("IsNaN", value)
        threshold = op("Gather", [state.threshold for state in states], pieces.state)
        is_above = op("Greater", value, threshold)
        answer = op("Where", is_missing, _NO_ANSWER, op("Cast", is_above, to=INT64))

        transitions = [next_state for state in states for next_state in state.next_states]
        transition = op("Add", op("Mul", pieces.state, _N_ANSWERS), answer)
        by_threshold = op("Gather", transitions, transition)
        if not any(state.next_by_level for state in states):
            return by_threshold
        by_level = self._next_states_by_level(pieces, value, is_missing)
        return op("Where", op("Less", by_level, 0), by_threshold, by_level)

    def _next_states_by_level(self, pieces: Pieces, value: str, is_missing: str) -> str:
        """The next state of each piece whose category is listed by its state, and NOT_FOUND for the others.

        One table serves all states. Its keys are level × number of states + state.
        """
        op = self._graph.op
        n_states = len(self._states)
        table = {}
        for number, state in enumerate(self._states):
            for listed_level, next_state in state.next_by_level.items():
                table[listed_level * n_states + number] = next_state

        lists_levels = op("Gather", [bool(state.next_by_level) for state in self._states], pieces.state)
        has_level = op("And", lists_levels, op("Not", is_missing))
        level = op("Cast", op("Where", has_level, value, -1.0), to=INT64)  # no key is negative
        key = op("Add", op("Mul", level, n_states), pieces.state)
        return self._graph.look_up(key, table, np.int64)

    def _tested_values(self, pieces: Pieces) -> str:
        """For each piece, the sum of its state's terms, added in order."""
        op = self._graph.op
        row_start = op("Mul", pieces.row, self._n_columns + 1)
        n_terms = max(len(state.terms) for state in self._states)
        total = self._term_values(0, pieces, row_start)
        for term_number in range(1, n_terms):
            total = op("Add", total, self._term_values(term_number, pieces, row_start))
        return total

    def _term_values(self, term_number: int, pieces: Pieces, row_start: str) -> str:
        op = self._graph.op
        zero_term = (1.0, self._n_columns, BY_VALUE)  # it reads the column of zeros
        terms = [state.terms[term_number] if term_number < len(state.terms) else zero_term for state in self._states]
        coefficients = [coefficient for coefficient, _, _ in terms]
        columns = [column for _, column, _ in terms]
        levels = [level for _, _, level in terms]

        column = op("Gather", columns, pieces.state)
        value = op("Gather", self._flat_table, op("Add", row_start, column))
        if any(level != BY_VALUE for level in levels):
            level = op("Gather", np.array(levels, float), pieces.state)
            is_by_value = op("Less", level, 0.0)
            indicator = op("Cast", op("Equal", value, level), to=DOUBLE)
            value = op("Where", is_by_value, value, indicator)
        if any(coefficient != 1.0 for coefficient in coefficients):
            value = op("Mul", op("Gather", coefficients, pieces.state), value)
        return value

    def _add_up_leaves(self, pieces: Pieces, sums: str) -> tuple[Pieces, Pieces, str]:
        """Add the pieces that are in a leaf to the sums of their rows. Returns the others, those, and the new sums."""
        op = self._graph.op
        is_leaf = np.array([state.values is not None for state in self._states])
        is_finished = op("Gather", is_leaf, pieces.state)
        finished = self._select(pieces, is_finished)

        values_by_leaf = [state.values for state in self._states if state.values is not None]
        leaf = op("Gather", is_leaf.cumsum() - 1, finished.state)
        row_of_amount, amounts = shared_out(self._graph, finished, op("Gather", values_by_leaf, leaf))

        remaining = self._select(pieces, op("Not", is_finished))
        new_sums = op("ScatterElements", sums, row_of_amount, amounts, axis=0, reduction="add")
        return remaining, finished, new_sums

    def _select(self, pieces: Pieces, mask: str) -> Pieces:
        op = self._graph.op
        positions = op("Reshape", op("NonZero", mask), [-1])
        return Pieces(
            row=op("Gather", pieces.row, positions),
            state=op("Gather", pieces.state, positions),
            share=op("Gather", pieces.share, positions),
        )


def _declare_loop_variables(has_pieces: str, pieces: Pieces, sums: str, n_values: int) -> list[Any]:
    """What one iteration hands to the next."""
    return [declare(has_pieces, BOOL, []), *_declare_pieces(pieces), declare(sums, DOUBLE, [None, n_values])]


def _declare_pieces(pieces: Pieces) -> list[Any]:
    return [
        declare(pieces.row, INT64, [None]),
        declare(pieces.state, INT64, [None]),
        declare(pieces.share, DOUBLE, [None]),
    ]


def _new_pieces(graph: GraphBuilder) -> Pieces:
    return Pieces(row=graph.new_name(), state=graph.new_name(), share=graph.new_name())
