"""Rounded figures for people to read. Thresholds are never rounded, so they are written elsewhere."""

import math
from collections.abc import Iterable

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.language import tr_context, tr_plural
from glasstree.render.formats.columns import MAX_COLUMN_WIDTH
from glasstree.tree.wording import conjunction_separator

_BAR_LENGTH = 10  # in characters
_COUNT_TOLERANCE = 1e-9  # relative to the count
_SHARE_TOLERANCE = 1e-12
_FIGURE_TOLERANCE = 1e-14
_MAX_DECIMALS = 8
_MAX_TICK_STEPS = 5
_STEP_TOLERANCE = 1e-9
_MAX_FIXED_POINT = 1e15
_MAX_FLOAT_DIGITS = 17
_MAX_TEXT_LENGTH = 56  # in characters


def is_whole(count: float) -> bool:
    """Whether a sum of weights is a whole number, but for rounding errors."""
    return abs(count - round(count)) <= _COUNT_TOLERANCE * count


def count_text(count: float) -> str:
    """A number of rows or a weight. A fraction gets about three digits."""
    if is_whole(count) or count >= 100:
        return f"{count:,.0f}"
    if count >= 10:
        return f"{count:.1f}".removesuffix(".0")
    if count >= 1:
        return f"{count:.3g}"
    return f"{count:.2g}"


def rows_text(count: float) -> str:
    return tr_plural("{count} row", "{count} rows", count, count=count_text(count))


def training_rows_text(count: float) -> str:
    return tr_plural("{count} training row", "{count} training rows", count, count=count_text(count))


def class_share_text(share: str, class_name: str) -> str:
    """Such as "47% yes"."""
    return tr_context("share of a class", "{share} {class_name}", share=share, class_name=class_name)


def join_figures(figures: Iterable[str]) -> str:
    """Such as "support 20%, lift 1.50". Chinese has another comma for these than for the items of a list."""
    separator = tr_context("two named figures", "{first}, {second}", first="", second="")
    return separator.join(figures)


def percent_text(share: float) -> str:
    """A whole percentage. 0% and 100% always mean none and all, so nothing else is rounded to them."""
    if _SHARE_TOLERANCE < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1 - _SHARE_TOLERANCE:
        return ">99%"
    return f"{share:.0%}"


def fine_percent_text(share: float) -> str:
    """A percentage with a decimal below 10% and above 90%, where the share of a rare, upweighted class usually lies."""
    distance_to_end = min(share, 1 - share)
    if distance_to_end <= _SHARE_TOLERANCE or distance_to_end >= 0.0995:
        return percent_text(share)
    if distance_to_end < 0.0005:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def bar_text(share: float) -> str:
    n_filled = round(share * _BAR_LENGTH)
    n_filled = min(max(n_filled, 0), _BAR_LENGTH)
    return "█" * n_filled + "░" * (_BAR_LENGTH - n_filled)


def number_text(value: float, spread: float, digits: int = 3) -> str:
    """A number with as many decimals as it takes to show `digits` digits of `spread`.

    Three digits of a spread of 12.5 take one decimal, so 1234.567 becomes 1,234.6.
    """
    spread = spread or abs(value) or 1.0
    if not math.isfinite(value + spread):
        return str(value)
    decimals = digits - 1 - math.floor(math.log10(spread))
    if decimals > _MAX_DECIMALS or abs(value) >= _MAX_FIXED_POINT:
        exponent = math.floor(math.log10(abs(value) or spread))
        significant_digits = min(max(decimals + exponent + 1, 1), _MAX_FLOAT_DIGITS)
        return f"{value:.{significant_digits}g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def with_minus(number: str) -> str:
    """A written number with a true minus sign, as in a formula."""
    return f"−{number[1:]}" if number.startswith("-") else number


def with_sign(number: str) -> str:
    """A written number that is added to another, such as `+2.5` or `−40`."""
    return with_minus(number) if number.startswith("-") else f"+{number}"


def figure_text(figure: float) -> str:
    """A gain or an impurity. It has four decimals, as in textbooks, unless it is very large or very small."""
    if not math.isfinite(figure):
        return "–"
    size = abs(figure)
    if size >= 1e7:
        return f"{figure:.4e}"
    if size >= 1000:
        return f"{figure:,.1f}"
    if _FIGURE_TOLERANCE < size < 0.001:
        return f"{figure:.3g}"
    return f"{figure:z.4f}"


def round_ticks(low: float, high: float) -> Array:
    """A few round numbers for an axis, from just below `low` to just above `high`. For 3 and 47 they are 0 to 50."""
    smallest_step = float(f"{high - low:.12g}") / _MAX_TICK_STEPS or (abs(high) or 1.0) / _MAX_TICK_STEPS
    power_of_ten = 10.0 ** math.floor(math.log10(smallest_step))
    step = next(factor * power_of_ten for factor in (1, 2, 5, 10) if factor * power_of_ten >= smallest_step)
    first = math.floor(round(low / step, 9))
    last = max(math.ceil(round(high / step, 9)), first + 1)
    return np.arange(first, last + 1) * step


def tick_step(ticks: Array) -> float:
    """The distance between round ticks. It is raised a little, so that a step of 0.1 is not taken for 0.0999…."""
    return float(ticks[1] - ticks[0]) * (1 + _STEP_TOLERANCE)


def without_long_end(text: str) -> str:
    """The text, with its end cut off if it is too long for a table."""
    if _fits_in_table(text):
        return text
    start = text[:_MAX_TEXT_LENGTH]
    while not _fits_in_table(f"{start} …"):
        start = start[:-1]
    return f"{start} …"


def without_long_start(conditions: str) -> str:
    """Conditions that are joined by "and", with the first ones cut off if they are too long for a table."""
    if _fits_in_table(conditions):
        return conditions
    end = conditions[-_MAX_TEXT_LENGTH:]
    while not _fits_in_table(f"… {end}"):
        end = end[1:]
    _, _, whole_conditions = end.partition(conjunction_separator())
    return f"… {whole_conditions or end}"


def _fits_in_table(text: str) -> bool:
    return len(text) <= _MAX_TEXT_LENGTH and cell_len(text) <= MAX_COLUMN_WIDTH
