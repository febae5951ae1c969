"""Making a rule more general, and choosing among many rules.

A rule's cover is the set of rows that meet all its conditions. A set of rows is held as bits, 64 rows to a word, so
that one operation deals with 64 rows.
"""

import math
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.tree.layout import TIE

_WORD_BITS = 64

# Multiplying a de Bruijn number by each of the 64 powers of two gives 64 different values in the top six bits. So a
# table can turn those bits back into the power.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_TO_TOP_SIX = _WORD_BITS - 6
_BIT_OF_PRODUCT = np.argsort([((_DE_BRUIJN << bit) % 2**_WORD_BITS) >> _TO_TOP_SIX for bit in range(_WORD_BITS)])

# Masks of the lower half of every 2, 4 and 8 bits, and the lowest bit of every byte.
_IN_PAIRS = np.uint64(0x5555555555555555)
_IN_FOURS = np.uint64(0x3333333333333333)
_IN_BYTES = np.uint64(0x0F0F0F0F0F0F0F0F)
_EACH_BYTE = np.uint64(0x0101010101010101)

# The columns of the totals in `generalise`.
_CASES = 0
_ERRORS = 1

NO_DEFAULT = -1  # as the default class: a row without a vote is a mistake


class Cases(NamedTuple):
    """The training rows, as the rules see them."""

    labels: Array
    weights: Array  # of mean 1
    costs: Array  # [actual, predicted]; empty if all mistakes cost 1
    cost_weights: Array  # by class, what a case of it counts for in a rule's estimate
    unit: bool  # every weight and cost weight is 1


@inline
def _lowest_bit(word: int) -> int:
    """The position of the lowest set bit. For 0b10100 it is 2."""
    only_lowest = np.uint64(word & -word)
    product = only_lowest * np.uint64(_DE_BRUIJN)
    return wide(_BIT_OF_PRODUCT[product >> np.uint64(_TO_TOP_SIX)])


@inline
def _count_bits(word: int) -> int:
    """The number of set bits, added up in pairs, fours and bytes. The compiler knows this as one instruction."""
    bits = np.uint64(word)
    pairs = bits - ((bits >> np.uint64(1)) & _IN_PAIRS)
    fours = (pairs & _IN_FOURS) + ((pairs >> np.uint64(2)) & _IN_FOURS)
    eights = (fours + (fours >> np.uint64(4))) & _IN_BYTES
    return wide((eights * _EACH_BYTE) >> np.uint64(_WORD_BITS - 8))


@kernel
def weigh_classes(cover: Array, labels: Array, weights: Array, cases: Array, class_weights: Array) -> float:
    """Add the weights of a set of rows to `class_weights`, and return their number of cases."""
    n_cases = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            row = at(_WORD_BITS * word + _lowest_bit(rows))
            rows &= rows - 1  # clears the lowest bit
            class_weights[at(labels[row])] += weights[row]
            n_cases += cases[row]
    return n_cases


@helper
def _add_up(included: Array, excluded: Array, in_class: Array, cases: Cases, totals: Array) -> None:
    """Set the cases and errors of the rows that are in one set but not in another."""
    if cases.unit:
        n_rows = 0
        n_errors = 0
        for word in range(len(included)):
            rows = included[word] & ~excluded[word]
            n_rows += _count_bits(rows)
            n_errors += _count_bits(rows & ~in_class[word])
        totals[_CASES] = n_rows
        totals[_ERRORS] = n_errors
        return

    total_weight = 0.0
    error_weight = 0.0
    for word in range(len(included)):
        rows = included[word] & ~excluded[word]
        while rows:
            bit = _lowest_bit(rows)
            row = at(_WORD_BITS * word + bit)
            rows &= rows - 1  # clears the lowest bit
            weight = cases.weights[row] * cases.cost_weights[at(cases.labels[row])]
            total_weight += weight
            error_weight += weight * ((~in_class[word] >> bit) & 1)
    totals[_CASES] = total_weight
    totals[_ERRORS] = error_weight


@helper
def _pessimistic_rate(cases: float, errors: float, z: float) -> float:
    """The upper end of Wilson's interval for an error rate, with half an error added for continuity."""
    rate = min((errors + 0.5) / cases, 1.0) if cases > 0 else 1.0
    if rate == 1.0:
        return 1.0
    spread = math.sqrt(rate * (1 - rate) / cases + z * z / (4 * cases * cases))
    return (rate + z * z / (2 * cases) + z * spread) / (1 + z * z / cases)


@kernel
def generalise(
    meets: Array,  # sets of rows: first all of them, and then those that meet each condition
    conditions: Array,  # the rule's, as rows of `meets`
    in_class: Array,  # the rows of the class that the rule predicts
    cases: Cases,
    z: float,
    totals: Array,  # scratch: the cases and errors that dropping each condition would add, and then the rule's own
    nearly: Array,  # scratch: a set of rows
    cover: Array,  # output
) -> int:
    """Drop conditions, the most harmful first, while the rule's pessimistic error rate does not rise.

    The conditions that are kept move to the front, and their number is returned. Dropping a condition adds the rows
    that fail it and no other, so two sets of rows serve to score every choice:

        meets A                  1 1 1 0 0
        meets B                  1 1 0 1 0
        cover                    1 1 0 0 0
        fails at most one        1 1 1 1 0      dropping A would add the fourth row, and dropping B the third
    """
    n_conditions = len(conditions)
    while True:
        for word in range(len(cover)):
            cover[word] = meets[0, word]
            nearly[word] = meets[0, word]
        for position in range(n_conditions):
            meets_this = meets[conditions[position]]
            for word in range(len(cover)):
                nearly[word] = cover[word] | (nearly[word] & meets_this[word])
                cover[word] &= meets_this[word]
        for position in range(n_conditions):
            _add_up(nearly, meets[conditions[position]], in_class, cases, totals[position])
        for word in range(len(cover)):
            nearly[word] = 0
        _add_up(cover, nearly, in_class, cases, totals[n_conditions])
        if n_conditions <= 1:
            return n_conditions

        covered = totals[n_conditions, _CASES]
        errors = totals[n_conditions, _ERRORS]
        lowest_rate = _pessimistic_rate(covered, errors, z)
        to_drop = -1
        for position in range(n_conditions):
            rate = _pessimistic_rate(covered + totals[position, _CASES], errors + totals[position, _ERRORS], z)
            # A tie with the whole rule goes to the shorter one, and a tie between conditions goes to the first.
            tie_factor = 1 - TIE if to_drop >= 0 else 1 + TIE
            if rate < lowest_rate * tie_factor:
                lowest_rate = rate
                to_drop = position
        if to_drop < 0:
            return n_conditions
        n_conditions -= 1
        for position in range(to_drop, n_conditions):
            conditions[position] = conditions[position + 1]


@inline
def _cost_of_votes(votes: Array, actual: int, default: int, costs: Array) -> float:
    """What it costs to decide one row by its votes: for the class of least expected cost, or else of most votes."""
    has_costs = len(costs) > 0
    total_votes = 0
    for label in range(len(votes)):
        total_votes += votes[label]

    decision = default
    if total_votes:
        least_cost = np.inf
        for predicted in range(len(votes)):
            if has_costs:
                expected_cost = 0.0
                for label in range(len(votes)):
                    expected_cost += votes[label] * costs[label, predicted]
            else:
                expected_cost = -1.0 * votes[predicted]
            if expected_cost < least_cost:
                least_cost = expected_cost
                decision = predicted

    if decision == NO_DEFAULT:
        return 1.0
    if has_costs:
        return float(costs[actual, decision])
    return 0.0 if decision == actual else 1.0


@kernel
def add_votes(cover: Array, label: int, vote: int, votes: Array) -> None:
    """Add a rule's vote to its rows of `votes`, which is (rows, classes)."""
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            row = at(_WORD_BITS * word + _lowest_bit(rows))
            rows &= rows - 1  # clears the lowest bit
            votes[row, label] += vote


@kernel
def toggle_rule(
    cover: Array,
    label: int,
    vote: int,  # positive to put the rule into the set, and negative to take it out
    min_fall: float,
    default: int,
    cases: Cases,
    votes: Array,  # (rows, classes)
    costs: Array,  # by row, its cost with the votes as they stand
) -> bool:
    """Add a rule's vote to its rows, if their cost then falls by more than `min_fall`. Returns whether it did.

    The first pass only measures the fall, and undoes each vote. The second makes the change.
    """
    fall = 0.0
    for is_final in (False, True):
        for word in range(len(cover)):
            rows = cover[word]
            while rows:
                row = at(_WORD_BITS * word + _lowest_bit(rows))
                rows &= rows - 1  # clears the lowest bit
                votes[row, label] += vote
                cost = _cost_of_votes(votes[row], cases.labels[row], default, cases.costs)
                if is_final:
                    costs[row] = cost
                else:
                    fall += (costs[row] - cost) * cases.weights[row]
                    votes[row, label] -= vote
        if fall <= min_fall:
            return False
    return True
