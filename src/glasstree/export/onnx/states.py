"""A model as a table of states, which array operations can step through for many rows at once.

A state is a node, a surrogate, one of a node's several cuts, or the handing out of one share of a row. A piece of a row
is always in one state. Each step moves the piece on, multiplies its share by a factor, and may leave a copy of it in
another state.

Every row starts in state 0. Here are the states of a stump that shares a row with a missing value 3 to 1:

    0  the whole row goes to state 1, the root of the only tree
    1  x ≤ 5 goes to state 2, x > 5 to state 3, and a missing x to state 4
    2  the left leaf
    3  the right leaf
    4  0.75 of the row goes to state 2, and a copy of the row to state 5
    5  0.25 of the row goes to state 3
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glasstree.tree.layout import BY_VALUE, INTERVALS, LEVELS, LINEAR, NO_ANSWER, SHARED
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import needs_sums_in_order
from glasstree.tree.tree import Tree

NO_STATE = -1
ROOT_OF_ONLY_TREE = 1  # its other nodes' states follow in order


class NextStates(NamedTuple):
    at_most: int = NO_STATE
    above: int = NO_STATE
    no_answer: int = NO_STATE


@dataclass(slots=True)
class State:
    """A state compares the sum of its terms with its threshold. The test of a single column has one term."""

    next_states: NextStates = field(default_factory=NextStates)
    terms: list[tuple[float, int, int]] = field(default_factory=list)  # (coefficient, column, level)
    threshold: float = np.inf
    next_by_level: dict[int, int] = field(default_factory=dict)  # these overrule `next_states`
    factor: float = 1.0
    copy_to: int = NO_STATE
    values: list[float] | None = None  # only a leaf has them


def states_of(model: Model) -> list[State]:
    """First comes one state for each tree's weight, then one for each node, and then all the others."""
    n_trees = len(model.trees)
    roots = []
    n_states = n_trees
    for tree in model.trees:
        roots.append(n_states)
        n_states += len(tree)

    weights = model.combiner.weights.tolist()
    states: list[State] = []
    _append_shares(states, list(zip(roots, weights, strict=True)))
    states += [State() for _ in range(n_states - n_trees)]
    for tree, root in zip(model.trees, roots, strict=True):
        for node in range(len(tree)):
            if tree.is_leaf[node]:
                states[root + node].values = tree.values[node].tolist()
            else:
                _add_split(states, tree, node, root)
    if needs_sums_in_order(model.task, model.trees):
        _chain_trees(states, model.trees, roots)
    return states


def _chain_trees(states: list[State], trees: Sequence[Tree], roots: list[int]) -> None:
    """Let a row start each tree only as it leaves the one before. The trees must have equal weights."""
    states[0].copy_to = NO_STATE
    for tree, root, next_root in zip(trees, roots, roots[1:], strict=False):
        for leaf in (root + np.flatnonzero(tree.is_leaf)).tolist():
            moved_leaf = len(states)
            states.append(states[leaf])
            states[leaf] = State(NextStates(moved_leaf, moved_leaf, moved_leaf), copy_to=next_root)


def _add_split(states: list[State], tree: Tree, node: int, root: int) -> None:
    """Set an inner node's state. Its chain of test, surrogates and fallback is built from the end."""
    record = tree.nodes[node]
    first_child = root + int(record["first_child"])
    if record["fallback"] == SHARED:
        shares = tree.nodes["share"]
        destinations = [(root + child, float(shares[child])) for child in tree.children(node) if shares[child]]
        no_answer = len(states)
        _append_shares(states, destinations)
    else:
        no_answer = first_child + int(record["fallback"])

    for surrogate in tree.surrogates_of(node)[::-1]:
        at_most = first_child + int(surrogate["below"])
        above = first_child + int(surrogate["above"])
        states.append(_test_state(tree, surrogate, first_child, NextStates(at_most, above, no_answer)))
        no_answer = len(states) - 1
    if record["kind"] == INTERVALS:
        states[root + node] = _search_of_cuts(states, tree, record, first_child, no_answer)
    else:
        next_states = NextStates(first_child, first_child + 1, no_answer)
        states[root + node] = _test_state(tree, record, first_child, next_states)


def _search_of_cuts(states: list[State], tree: Tree, test: Any, first_child: int, no_answer: int) -> State:
    """The first state of a binary search among a test's cuts. The others are added to `states`.

    It is built from the bottom. Each round joins neighbours in pairs, with a state for the cut between them.
    """
    terms = [(1.0, int(test["column"]), BY_VALUE)]
    cuts = tree.cuts_of(test).tolist()
    destinations = list(range(first_child, first_child + len(cuts) + 1))
    while len(cuts) > 1:
        pairs = []
        for cut, at_most, above in zip(cuts[::2], destinations[::2], destinations[1::2], strict=False):
            pairs.append(len(states))
            states.append(State(NextStates(at_most, above, no_answer), terms, cut))
        destinations = pairs + destinations[2 * len(pairs) :]
        cuts = cuts[1::2]
    at_most, above = destinations
    return State(NextStates(at_most, above, no_answer), terms, cuts[0])


def _append_shares(states: list[State], destinations: list[tuple[int, float]]) -> None:
    """Add a state for each (destination, share). It sends that share of a row there, and a copy to the next state."""
    for destination, share in destinations:
        always = NextStates(destination, destination, destination)
        states.append(State(always, factor=share, copy_to=len(states) + 1))
    states[-1].copy_to = NO_STATE


def _test_state(tree: Tree, test: Any, first_child: int, next_states: NextStates) -> State:
    """The state of a node's or a surrogate's test. A test of categories uses only `next_states.no_answer`."""
    terms = [(1.0, int(test["column"]), BY_VALUE)]
    if test["kind"] == LEVELS:
        no_answer = next_states.no_answer
        unlisted = no_answer if test["other"] == NO_ANSWER else first_child + int(test["other"])
        next_by_level = {level: first_child + branch for level, branch in tree.table(test).tolist()}
        return State(NextStates(unlisted, unlisted, no_answer), terms, next_by_level=next_by_level)
    if test["kind"] == LINEAR:
        terms = tree.terms_of(test)[["coefficient", "column", "level"]].tolist()
    return State(next_states, terms, threshold=float(test["threshold"]))
