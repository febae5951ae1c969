"""The rows of a node as points, with a coordinate for each term. Arrays of points are (terms, rows)."""

import math

from glasstree.arrays import Array
from glasstree.kernels.jit import at, helper, kernel
from glasstree.kernels.layout import FIRST_MISSING, RANK_SHIFT
from glasstree.tree.layout import BY_VALUE

# A term whose standard deviation is below either of these is taken as constant.
_MIN_RELATIVE_SPREAD = 1e-12
_MIN_SPREAD = 1e-100
_SUM_TOLERANCE = 1e-13  # sums that differ by less than this share of the largest one are equal but for rounding


@helper
def dot(first: Array, second: Array) -> float:
    """The dot product. It keeps four running sums, because each addition to one sum must wait for the last."""
    sum_0 = sum_1 = sum_2 = sum_3 = 0.0
    n_in_fours = len(first) - len(first) % 4
    for start in range(0, n_in_fours, 4):
        sum_0 += first[at(start)] * second[at(start)]
        sum_1 += first[at(start + 1)] * second[at(start + 1)]
        sum_2 += first[at(start + 2)] * second[at(start + 2)]
        sum_3 += first[at(start + 3)] * second[at(start + 3)]
    for index in range(n_in_fours, len(first)):
        sum_0 += first[at(index)] * second[at(index)]
    return (sum_0 + sum_1) + (sum_2 + sum_3)


@helper
def multiply(first: Array, second: Array, products: Array) -> None:
    for index in range(len(first)):
        products[index] = first[index] * second[index]


@kernel
def gather_terms(by_column: Array, rows: Array, columns: Array, levels: Array, values: Array) -> None:
    """Fill in `values[term, row]` from the transposed table: the column's value, or 0 or 1 for a category."""
    for term in range(len(columns)):
        column = by_column[columns[term]]
        level = levels[term]
        of_term = values[term]
        if level == BY_VALUE:
            for position in range(len(rows)):
                of_term[position] = column[at(rows[position])]
        else:
            for position in range(len(rows)):
                of_term[position] = 1.0 if column[at(rows[position])] == level else 0.0


@kernel
def standardise(
    values: Array,  # its first rows become the points
    shares: Array,  # by row, its share of the weight
    scratch: Array,  # by row
    kept: Array,  # output: the terms that vary
    spreads: Array,  # output: their standard deviations
) -> tuple[int, bool]:
    """Give each term that varies a mean of 0 and a variance of 1. A missing or infinite value is put at the mean.

    Returns the number of those terms, and whether any of them lacks a value.
    """
    n_kept = 0
    lacks_values = False
    for term in range(len(values)):
        of_term = values[term]
        mean = dot(shares, of_term)
        is_complete = math.isfinite(mean)
        if not is_complete:
            mean = _fill_with_mean(of_term, shares)
        for row in range(len(of_term)):
            distance = of_term[row] - mean
            scratch[row] = distance * distance
        spread = math.sqrt(dot(shares, scratch))
        if not (math.isfinite(spread) and spread > _MIN_RELATIVE_SPREAD * abs(mean) and spread > _MIN_SPREAD):
            continue

        # Going through `scratch` lets both loops use vector instructions, which need arrays that do not overlap.
        scale = 1 / spread
        for row in range(len(of_term)):
            scratch[row] = of_term[row] - mean
        coordinates = values[n_kept]
        for row in range(len(of_term)):
            coordinates[row] = scratch[row] * scale
        kept[n_kept] = term
        spreads[n_kept] = spread
        n_kept += 1
        lacks_values |= not is_complete
    return n_kept, lacks_values


@helper
def _fill_with_mean(values: Array, shares: Array) -> float:
    """Put the mean of the finite values in the place of the others, and return it."""
    known_sum = 0.0
    known_share = 0.0
    for row in range(len(values)):
        if math.isfinite(values[row]):
            known_sum += shares[row] * values[row]
            known_share += shares[row]
    mean = known_sum / known_share if known_share > 0 else 0.0
    for row in range(len(values)):
        if not math.isfinite(values[row]):
            values[row] = mean
    return mean


@kernel
def project(direction: Array, points: Array, sums: Array) -> None:
    """Each point's sum along a direction. The terms that it uses are added in order, exactly as prediction does."""
    for row in range(len(sums)):
        sums[row] = 0.0
    for term in range(len(direction)):
        coefficient = direction[term]
        if coefficient != 0:
            coordinates = points[term]
            for row in range(len(sums)):
                sums[row] += coefficient * coordinates[row]


@kernel
def rank_sums(sums: Array, order: Array, slots: Array, entries: Array) -> None:
    """Write a node's sorted list of sums, given their sorting order. Sums that differ only by rounding share a rank."""
    largest = 0.0
    for value in sums:
        if largest < abs(value) < math.inf:
            largest = abs(value)
    tolerance = _SUM_TOLERANCE * largest

    rank = 0
    previous = math.inf
    for position in range(len(order)):
        row = at(order[position])
        value = sums[row]
        rank += 1 if value > previous + tolerance else 0
        previous = value
        rank_bits = FIRST_MISSING if math.isnan(value) else rank << RANK_SHIFT
        entries[position] = rank_bits | slots[row]
