"""Giving a formula's numbers as few digits as they need. The rounded numbers are the ones that run."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.formulas import FormulaTerm

_STEPS_OF_RANGE = 4  # the ends of a range move outward by less than 1/4 of its width
_STEPS_OF_VALUE = 50  # a knot or a fill value moves by at most 1/100 of its column's range


def rounded(value: float, precision: float) -> float:
    """To a multiple of the largest power of ten that is at most `precision`."""
    return round(value, _decimals(precision)) + 0.0


def short_value(value: float, low: float, high: float) -> float:
    """A round number that is near this one, and in the range."""
    return min(max(rounded(value, (high - low) / _STEPS_OF_VALUE), low), high)


def with_range(terms: list[FormulaTerm], values: Array, cases: Array) -> list[FormulaTerm]:
    """One column's terms with the range of a node's values, widened to round numbers, and a fill value inside it."""
    first = next((term for term in terms if term.reads_numbers), None)
    if first is None:
        return terms
    used = first.used_values(values)
    low = float(used.min())
    high = float(used.max())
    fill = first.fill
    if not np.isnan(values).any():  # so the fit did not use the table's median, and the node's own suits it better
        fill = short_value(quantiles(used, cases, [0.5]).item(), low, high)
    precision = (high - low) / _STEPS_OF_RANGE
    low = -_rounded_up(-low, precision) + 0.0
    high = _rounded_up(high, precision)
    return [term._replace(low=low, high=high, fill=fill) if term.reads_numbers else term for term in terms]


def quantiles(values: Array, cases: Array, shares: Array | list[float]) -> Array:
    """The lowest values that have at least these shares of the cases at or below them."""
    if (cases == cases[0]).all():  # sorting values is several times as fast as finding their order
        values = np.sort(values)
    else:
        order = np.argsort(values)
        values = values[order]
        cases = cases[order]
    cases_so_far = cases.cumsum()
    return np.asarray(values[cases_so_far.searchsorted(np.multiply(shares, cases_so_far[-1]))])


def _rounded_up(value: float, precision: float) -> float:
    nearest = rounded(value, precision)
    if nearest >= value:
        return nearest
    return max(rounded(nearest + 10.0 ** -_decimals(precision), precision), value)


def _decimals(precision: float) -> int:
    return -math.floor(math.log10(precision))
