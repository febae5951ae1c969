"""The rows of a node as points, with a coordinate for each term. Arrays of points are (terms, rows)."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import at, helper, kernel
from glasstree.kernels.layout import FIRST_MISSING, RANK_SHIFT, SLOT
from glasstree.tree.layout import BY_VALUE

# A term whose standard deviation is below either of these is taken as constant.
_MIN_RELATIVE_SPREAD = 1e-12
_MIN_SPREAD = 1e-100
_SUM_TOLERANCE = 1e-13  # sums that differ by less than this share of the largest one are equal but for rounding
_SIZE_STEPS = 1e9  # coefficients are compared in this many steps, so that rounding errors cannot order equal ones

# By row or by slot: its cases, its weight, and its residual, which is its weight times its distance from the mean.
RowFigures = tuple[Array, Array, Array]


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
def dot_with_each(vector: Array, matrix: Array, products: Array) -> None:
    """Set `products` to `matrix @ vector`. Four rows at a time share each load from the vector."""
    n_in_fours = len(matrix) - len(matrix) % 4
    for start in range(0, n_in_fours, 4):
        rows = matrix[start : start + 4]
        sum_0 = sum_1 = sum_2 = sum_3 = 0.0
        for index in range(len(vector)):
            sum_0 += vector[index] * rows[0, index]
            sum_1 += vector[index] * rows[1, index]
            sum_2 += vector[index] * rows[2, index]
            sum_3 += vector[index] * rows[3, index]
        products[start] = sum_0
        products[start + 1] = sum_1
        products[start + 2] = sum_2
        products[start + 3] = sum_3
    for row in range(n_in_fours, len(matrix)):
        products[row] = dot(vector, matrix[row])


@helper
def multiply(first: Array, second: Array, products: Array) -> None:
    for index in range(len(first)):
        products[index] = first[index] * second[index]


@kernel
def read_slots(
    entries: Array, stride: int, by_slot: RowFigures, by_row: RowFigures, shares: Array
) -> tuple[float, float]:
    """Fill in the figures of every `stride`-th entry, and its share of their weight. Returns their cases and weight."""
    slot_cases, slot_weights, slot_residuals = by_slot
    cases, weights, residuals = by_row
    n_cases = 0.0
    weight = 0.0
    for row in range(len(shares)):
        slot = entries[at(row * stride)] & SLOT
        cases[row] = slot_cases[slot]
        weights[row] = slot_weights[slot]
        residuals[row] = slot_residuals[slot]
        n_cases += slot_cases[slot]
        weight += slot_weights[slot]
    for row in range(len(shares)):
        shares[row] = weights[row] / weight
    return n_cases, weight


@helper
def _gather(column: Array, level: int, rows: Array, values: Array) -> None:
    if level == BY_VALUE:
        for position in range(len(rows)):
            values[position] = column[at(rows[position])]
    else:
        for position in range(len(rows)):
            values[position] = 1.0 if column[at(rows[position])] == level else 0.0


@kernel
def gather_terms(by_column: Array, terms: Array, rows: Array, values: Array) -> None:
    """Fill in `values[term, row]` from the transposed table: the column's value, or 0 or 1 for a category."""
    for term in range(len(terms)):
        _gather(by_column[terms[term]["column"]], terms[term]["level"], rows, values[term])


@kernel
def standardise(
    by_column: Array,  # the transposed table
    terms: Array,
    rows: Array,
    shares: Array,  # by row, its share of the weight
    scratch: Array,  # by row
    points: Array,  # output: a row for each term that varies, and then a row of ones
    kept: Array,  # output: the positions of those terms
    spreads: Array,  # output: their standard deviations
) -> tuple[int, bool]:
    """Give each term that varies a mean of 0 and a variance of 1. A missing or infinite value is put at the mean.

    Returns the number of those terms, and whether any of them lacks a value.
    """
    n_kept = 0
    lacks_values = False
    for term in range(len(terms)):
        of_term = points[n_kept]
        _gather(by_column[terms[term]["column"]], terms[term]["level"], rows, of_term)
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

        scale = 1 / spread
        for row in range(len(of_term)):
            of_term[row] = (of_term[row] - mean) * scale
        kept[n_kept] = term
        spreads[n_kept] = spread
        n_kept += 1
        lacks_values |= not is_complete
    for row in range(len(rows)):
        points[n_kept, row] = 1.0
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
    is_started = False
    for term in range(len(direction)):
        coefficient = direction[term]
        if coefficient == 0:
            continue
        coordinates = points[term]
        for row in range(len(sums)):
            sums[row] = (sums[row] if is_started else 0.0) + coefficient * coordinates[row]
        is_started = True
    if not is_started:
        for row in range(len(sums)):
            sums[row] = 0.0


@kernel
def write_terms(
    direction: Array, kept: Array, spreads: Array, possible_terms: Array, sizes: Array, terms: Array
) -> None:
    """Write a direction as terms in the columns' own units. `sizes` is scratch, by term.

    The most important comes first, with a coefficient of 1.
    """
    largest_size = 0.0
    total_size = 0.0
    for coefficient in direction:
        largest_size = max(largest_size, abs(coefficient))
        total_size += abs(coefficient)
    for term in range(len(direction)):
        sizes[term] = np.rint(abs(direction[term]) / largest_size * _SIZE_STEPS) if direction[term] != 0 else -1.0

    first_coefficient = 1.0
    for position in range(len(terms)):
        largest = 0
        for term in range(len(direction)):
            if sizes[term] > sizes[largest]:
                largest = term
        sizes[largest] = -1.0
        coefficient = direction[largest] / spreads[largest]
        if position == 0:
            first_coefficient = coefficient
        terms[position]["coefficient"] = coefficient / first_coefficient
        terms[position]["importance"] = abs(direction[largest]) / total_size
        terms[position]["column"] = possible_terms[kept[largest]]["column"]
        terms[position]["level"] = possible_terms[kept[largest]]["level"]


@kernel
def rank_sums(sums: Array, order: Array, unsorted: Array, entries: Array) -> None:
    """Write a node's sorted list of the sums, whose slots are those of the entries `unsorted`.

    Sums that differ only by rounding share a rank.
    """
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
        entries[position] = rank_bits | (unsorted[row] & SLOT)
