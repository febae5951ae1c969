"""The values of a column that a person would call round, such as 30,000, the first of a month or a quarter past six."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, dropwhile

import numpy as np

from glasstree.data.schema import Kind
from glasstree.data.values import MICROSECONDS_A_DAY

SECOND = 1_000_000  # in microseconds, as times and durations are encoded
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = MICROSECONDS_A_DAY

_STEPS_WITHIN_A_DAY = (
    *(digit * 10**power for power in range(6) for digit in (1, 2, 5)),
    *(n_units * unit for unit in (SECOND, MINUTE) for n_units in (1, 2, 5, 10, 15, 30)),
    *(n_hours * HOUR for n_hours in (1, 2, 3, 6, 12)),
)
_DAYS_WITHIN_A_MONTH = (1, 2, 7)
_MONTHS_WITHIN_A_YEAR = (1, 3, 6)


class RoundValues:
    """All values are encoded ones. `is_whole` says that the column has no fractions, so that no cut needs one."""

    def __init__(self, kind: Kind, is_whole: bool) -> None:
        self.kind = kind
        self.is_whole = is_whole

    def between(self, low: float, high: float, most: int) -> list[float]:
        """The multiples from `low` to `high` of the smallest round step that has at most `most`, which is 2 or more."""
        if low >= high:
            return [low]
        # Fractions are exact, so three steps of 0.1 make 0.3, and no span overflows.
        start = Fraction(repr(low))
        stop = Fraction(repr(high))
        least = (stop - start) / (most + 1)
        for step in dropwhile(lambda step: step < least, self._steps(least)):
            multiples = _multiples(start, stop, step)
            if len(multiples) <= most:
                return sorted({float(multiple * step) for multiple in multiples})
        return self._first_days_of_months(low, high, most)

    def enclosing(self, low: float, high: float, most: int) -> list[float]:
        """Like `between`, for numbers, but the first is at most `low` and the last at least `high`."""
        start = Fraction(repr(low))
        stop = Fraction(repr(high))
        for step in self._steps(least=(stop - start) / most):
            multiples = range(math.floor(start / step), math.ceil(stop / step) + 1)
            if len(multiples) <= most:
                break
        return [float(multiple * step) for multiple in multiples]

    def roundest(self, low: float, high: float) -> float:
        """A round value that is at least `low` and below `high`."""
        below_high = [value for value in self.between(low, high, most=3) if low <= value < high]
        return below_high[len(below_high) // 2] if below_high else low

    def _steps(self, least: Fraction) -> Iterator[Fraction]:
        """In rising order. Those of dates end before a month, since months differ in length."""
        if self.kind in (Kind.DATETIME, Kind.TIME, Kind.DURATION):
            yield from map(Fraction, _STEPS_WITHIN_A_DAY)
        if self.kind in (Kind.DATE, Kind.DATETIME):
            yield from (Fraction(n_days * self._day) for n_days in _DAYS_WITHIN_A_MONTH)
        elif self.kind in (Kind.TIME, Kind.DURATION):
            yield from (DAY * n_days for n_days in _decimal_steps(first_power=0))
        else:
            power = math.floor(math.log10(least.numerator) - math.log10(least.denominator))
            yield from _decimal_steps(max(power, 0) if self.is_whole else power)

    @property
    def _day(self) -> int:
        return 1 if self.kind is Kind.DATE else DAY

    def _first_days_of_months(self, low: float, high: float, most: int) -> list[float]:
        # Months are counted from the year 0, so that a step of five years gives 2020 and 2025.
        months_before_1970 = 12 * 1970
        days = np.array([math.ceil(low / self._day) - 1, math.floor(high / self._day)], "datetime64[D]")
        month_before, last_month = (days.astype("datetime64[M]").astype(np.int64) + months_before_1970).tolist()
        step = next(step for step in _month_steps() if len(_multiples(month_before + 1, last_month, step)) <= most)
        months = [multiple * step - months_before_1970 for multiple in _multiples(month_before + 1, last_month, step)]
        first_days = np.array(months, "datetime64[M]").astype("datetime64[D]").astype(np.int64)
        return [float(day * self._day) for day in first_days.tolist()]


def _multiples(low: Fraction | int, high: Fraction | int, step: Fraction | int) -> range:
    """By what the step is multiplied."""
    first = math.ceil(Fraction(low) / step)
    last = math.floor(Fraction(high) / step)
    return range(first, last + 1)


def _decimal_steps(first_power: int) -> Iterator[Fraction]:
    """Such as 1, 2, 5, 10, 20, without end."""
    for power in count(first_power):
        for digit in (1, 2, 5):
            yield digit * Fraction(10) ** power


def _month_steps() -> Iterator[int]:
    yield from _MONTHS_WITHIN_A_YEAR
    yield from (12 * int(n_years) for n_years in _decimal_steps(first_power=0))
