"""Numbers and sets of rows as formulas."""

import math
from collections.abc import Sequence

from glasstree.render.formats.figures import is_whole
from glasstree.render.formats.formulas import Formula, enclosed, number, separated, symbol, total, whole
from glasstree.tree.wording import value_text

MAX_TERMS = 12  # a longer sum is given only by its result
ONE = whole(1)
TWO = whole(2)

_DECIMALS = 3  # as in the textbooks
_MAX_DECIMALS = 15
_MAX_FIXED_POINT = 1e15
_ROUNDING = 1e-12  # relative to the scale
_MAX_EXACT_LENGTH = 8


def figure(value: float, scale: float = 1.0) -> Formula:
    """A rounded figure. It has three decimals, or as many as show two of its digits and three of the `scale`'s."""
    value = float(value)
    if abs(value) <= _ROUNDING * scale:
        value = 0.0
    decimals = max(_DECIMALS, _decimals_for(value, n_digits=2), _decimals_for(scale, n_digits=3))
    if decimals > _MAX_DECIMALS or abs(value) >= _MAX_FIXED_POINT:
        return number(value, f"{value:.5e}")
    return number(value, f"{value:.{decimals}f}")


def _decimals_for(value: float, n_digits: int) -> int:
    if not value:
        return 0
    return n_digits - 1 - math.floor(math.log10(abs(value)))


def amount(weight: float) -> Formula:
    """A number of rows or a weight, which has decimals only if it is no whole number."""
    if is_whole(abs(weight)) and abs(weight) < _MAX_FIXED_POINT:
        return whole(round(weight))
    return figure(weight, scale=abs(weight))


def given(value: float, scale: float = 1.0) -> Formula:
    """A number from the table or a parameter, as it was written unless that is long."""
    digits = value_text(float(value))
    if len(digits) > _MAX_EXACT_LENGTH or "e" in digits:
        return figure(value, scale)
    return number(value, digits)


def percentage(share: float) -> Formula:
    return number(share, f"{share:z.1%}")


def short_sum(terms: Sequence[Formula]) -> list[Formula]:
    """The sum as a side of an equation, or no side if it is too long to write out."""
    return [total(terms)] if 0 < len(terms) <= MAX_TERMS else []


def set_of(members: Sequence[Formula], n_members: int) -> Formula:
    """Such as {1, 4, 6}. It ends with an ellipsis if `members` has only the first ones."""
    if not n_members:
        return symbol("∅")
    if len(members) < n_members:
        members = [*members, symbol("…")]
    return enclosed("{", separated(members), "}")
