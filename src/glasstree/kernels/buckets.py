"""The best threshold along a direction, for squared error or two classes by Gini, without sorting all the rows.

With s the sum of the residuals on the left, a cut gains s² · W / (W_left · W_right). The rows are put in buckets by
their sums along the direction, and each bucket adds up its positive and its negative residuals:

    bucket                 0          1          2
    positive, negative     0, −6      2, −1      5, 0
    s before it            0          −6         −5
    s inside it            0 to −6    −4 to −7   0 to −5

That bounds the gain of every cut inside a bucket. Only the few buckets that may hold the best cut are sorted, so the
result is the one that `search_lines` finds.
"""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.criteria import ROUNDING
from glasstree.kernels.jit import at, helper, inline, kernel, wide
from glasstree.kernels.layout import NO_GAIN, ROWS, WEIGHT
from glasstree.kernels.lines import are_tied, is_large_enough
from glasstree.kernels.ordering import argsort
from glasstree.kernels.penalties import LOSS_ROUNDING, is_lower, penalised_loss
from glasstree.kernels.points import RowFigures, project

# The columns of `totals`, after ROWS and WEIGHT. Its row b is of all the buckets before bucket b.
N_TOTALS = 4
_POSITIVE, _NEGATIVE = 2, 3

# The rows of `numbers` and of `indices`, which are scratch.
N_NUMBERS = 2
_SUMS, _KEYS = range(N_NUMBERS)
N_INDICES = 5
_BUCKET_OF_ROW, _LAST_ROW, _PREVIOUS_ROW, _MEMBERS, _ORDER = range(N_INDICES)

_NO_ROW = -1
_SAMPLE_SIZE = 16  # sums that set the buckets' centre and width
_MARGIN = 1e-9  # of the loss, so that rounding cannot rule out a cut that is needed

# The gain of a cut, and the sum just below it.
_Cut = tuple[float, float]


@kernel
def best_direction(
    directions: Array,
    points: Array,
    penalty_factors: Array,  # by direction
    rows: RowFigures,
    limits: tuple[float, float],  # the least cases and weight of a branch
    loss: float,  # the squared error of the rows
    totals: Array,  # scratch, with two more rows than there are buckets
    numbers: Array,  # scratch, with a column for each row
    indices: Array,  # scratch, with a column for each row, and no fewer than `totals` has rows
) -> tuple[int, float, float]:
    """The first direction with the least penalised loss, its gain, and the highest sum on the left of its cut.

    Rows whose sum is NaN are left out.
    """
    sums = numbers[_SUMS]
    best = (0, NO_GAIN, math.nan)
    least_loss = math.inf
    for index in range(len(directions)):
        if penalty_factors[index] == math.inf:
            continue
        project(directions[index], points, sums)
        _fill_buckets(sums, rows, totals, indices)
        needed_gain = loss - least_loss / penalty_factors[index]  # to beat the best so far
        gain, below = _best_cut(needed_gain, rows, limits, loss, totals, numbers, indices)
        direction_loss = penalised_loss(gain, penalty_factors[index], loss)
        if is_lower(direction_loss, least_loss):
            least_loss = direction_loss
            best = (index, gain, below)
    return best


@helper
def _centre_and_spread(sums: Array) -> tuple[float, float]:
    """The mean and the mean absolute deviation of a few of the sums. They affect only the speed."""
    stride = len(sums) // _SAMPLE_SIZE + 1
    count = 0
    total = 0.0
    for row in range(0, len(sums), stride):
        if math.isfinite(sums[at(row)]):
            count += 1
            total += sums[at(row)]
    centre = total / max(count, 1)
    deviations = 0.0
    for row in range(0, len(sums), stride):
        if math.isfinite(sums[at(row)]):
            deviations += abs(sums[at(row)] - centre)
    if not 0 < deviations / _SAMPLE_SIZE < math.inf:
        return sums[0] if math.isfinite(sums[0]) else 0.0, 1.0
    return centre, deviations / count


@helper
def _fill_buckets(sums: Array, rows: RowFigures, totals: Array, indices: Array) -> None:
    """Set `totals`, and chain the rows of each bucket together. One more bucket, the last, takes the NaNs."""
    cases, weights, residuals = rows
    bucket_of_row = indices[_BUCKET_OF_ROW]
    last_row = indices[_LAST_ROW]
    previous_row = indices[_PREVIOUS_ROW]
    n_buckets = len(totals) - 2

    # Buckets widen away from the centre, so that outliers do not crowd all other rows into one.
    centre, spread = _centre_and_spread(sums)
    middle = (n_buckets - 1) / 2
    for row in range(len(sums)):
        distance = sums[row] - centre
        squashed = 1 - spread / (spread + abs(distance))
        place = middle + middle * math.copysign(squashed, distance)
        bucket_of_row[row] = np.int32(place if place == place else n_buckets)

    for bucket in range(len(totals)):
        last_row[bucket] = _NO_ROW
        for column in range(N_TOTALS):
            totals[bucket, column] = 0.0
    own_totals = totals[1:]
    for row in range(len(sums)):
        bucket = at(bucket_of_row[row])
        residual = residuals[row]
        own_totals[bucket, ROWS] += cases[row]
        own_totals[bucket, WEIGHT] += weights[row]
        own_totals[bucket, at(_POSITIVE + (residual < 0))] += residual
        previous_row[row] = last_row[bucket]
        last_row[bucket] = row

    n_cases = weight = positive_sum = negative_sum = 0.0
    for bucket in range(n_buckets):
        of_bucket = own_totals[bucket]
        n_cases += of_bucket[ROWS]
        weight += of_bucket[WEIGHT]
        positive_sum += of_bucket[_POSITIVE]
        negative_sum += of_bucket[_NEGATIVE]
        of_bucket[ROWS] = n_cases
        of_bucket[WEIGHT] = weight
        of_bucket[_POSITIVE] = positive_sum
        of_bucket[_NEGATIVE] = negative_sum


@inline
def _gain(left_sum: float, left_weight: float, mean: float, weight: float) -> float:
    """`mean` is the mean residual, which is 0 unless some of the node's rows are left out."""
    excess = left_sum - mean * left_weight
    least_weight = ROUNDING * weight
    right_weight = weight - left_weight
    left_weight = left_weight if left_weight > least_weight else least_weight
    right_weight = right_weight if right_weight > least_weight else least_weight
    return excess * excess * weight / (left_weight * right_weight)


@helper
def _best_cut(
    needed_gain: float,
    rows: RowFigures,
    limits: tuple[float, float],
    loss: float,
    totals: Array,
    numbers: Array,
    indices: Array,
) -> _Cut:
    """The first of the best cuts, if it has the needed gain."""
    n_buckets = len(totals) - 2
    last_row = indices[_LAST_ROW]
    weight = totals[n_buckets, WEIGHT]
    best = (NO_GAIN, math.nan)
    if weight == 0:
        return best
    mean = (totals[n_buckets, _POSITIVE] + totals[n_buckets, _NEGATIVE]) / weight

    # The bucket that ends with the best cut is likely to set a bar that rules out most others.
    likeliest = wide(-1)
    highest_gain = needed_gain
    for bucket in range(n_buckets):
        after = totals[bucket + 1]
        gain = _gain(after[_POSITIVE] + after[_NEGATIVE], after[WEIGHT], mean, weight)
        if gain > highest_gain:
            highest_gain = gain
            likeliest = bucket
    if likeliest >= 0:
        gain, _ = _search_bucket(likeliest, best, rows, limits, loss, totals, numbers, indices)
        needed_gain = max(needed_gain, gain)

    for bucket in range(n_buckets):
        before = totals[bucket]
        after = totals[bucket + 1]
        expected_sum = mean * before[WEIGHT]
        highest_excess = after[_POSITIVE] + before[_NEGATIVE] - expected_sum
        lowest_excess = before[_POSITIVE] + after[_NEGATIVE] - expected_sum
        drift = abs(mean) * (after[WEIGHT] - before[WEIGHT])
        largest_excess = max(highest_excess, -lowest_excess) + drift
        least_divisor = min(before[WEIGHT] * (weight - before[WEIGHT]), after[WEIGHT] * (weight - after[WEIGHT]))
        bar = needed_gain - _MARGIN * loss
        falls_short = largest_excess * largest_excess * weight < bar * least_divisor
        if not falls_short and last_row[bucket] != _NO_ROW:
            best = _search_bucket(bucket, best, rows, limits, loss, totals, numbers, indices)
            needed_gain = max(needed_gain, best[0])
    return best


@helper
def _search_bucket(
    bucket: int,
    best: _Cut,
    rows: RowFigures,
    limits: tuple[float, float],
    loss: float,
    totals: Array,
    numbers: Array,
    indices: Array,
) -> _Cut:
    """Try the cut after each row of a bucket, and return the better of those and `best`."""
    cases, weights, residuals = rows
    min_rows, min_weight = limits
    sums = numbers[_SUMS]
    keys = numbers[_KEYS]
    members = indices[_MEMBERS]
    order = indices[_ORDER]
    whole = totals[len(totals) - 2]
    mean = (whole[_POSITIVE] + whole[_NEGATIVE]) / whole[WEIGHT]

    size = wide(0)
    is_constant = True
    row = indices[_LAST_ROW, bucket]
    while row != _NO_ROW:
        members[at(size)] = row
        keys[at(size)] = sums[at(row)]
        is_constant &= sums[at(row)] == keys[0]
        size += 1
        row = indices[_PREVIOUS_ROW, at(row)]

    if is_constant:  # as is usual with categories; the only cut is after the whole bucket
        order[0] = 0
        size = min(size, 1)  # it may be empty
    else:
        argsort(keys, size, order)

    left_rows = totals[bucket, ROWS]
    left_weight = totals[bucket, WEIGHT]
    left_sum = totals[bucket, _POSITIVE] + totals[bucket, _NEGATIVE]
    for position in range(size):
        member = at(order[position])
        is_last = position == size - 1
        if is_last:  # this also adds the rows of a constant bucket
            left_rows = totals[bucket + 1, ROWS]
            left_weight = totals[bucket + 1, WEIGHT]
            left_sum = totals[bucket + 1, _POSITIVE] + totals[bucket + 1, _NEGATIVE]
        else:
            left_rows += cases[at(members[member])]
            left_weight += weights[at(members[member])]
            left_sum += residuals[at(members[member])]
        gain = _gain(left_sum, left_weight, mean, whole[WEIGHT])
        if not gain > best[0] + LOSS_ROUNDING * loss:
            continue
        fewer_rows = min(left_rows, whole[ROWS] - left_rows)
        lesser_weight = min(left_weight, whole[WEIGHT] - left_weight)
        if not is_large_enough(fewer_rows, lesser_weight, min_rows, min_weight):
            continue
        above = _least_after(bucket, len(totals) - 2, sums, indices) if is_last else keys[at(order[position + 1])]
        if not are_tied(keys[member], above):
            best = (gain, keys[member])
    return best


@helper
def _least_after(bucket: int, n_buckets: int, sums: Array, indices: Array) -> float:
    """The least sum in the later buckets."""
    least = math.inf
    for later in range(bucket + 1, n_buckets):
        row = indices[_LAST_ROW, later]
        while row != _NO_ROW:
            least = min(least, sums[at(row)])
            row = indices[_PREVIOUS_ROW, at(row)]
        if least < math.inf:
            break
    return least
