"""The heading of each column of the segment table, and the digits that its numbers need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from glasstree.explain.segments.samples import Measure
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.render.sheets import NumberStyle, SheetColumn

SHARE = NumberStyle(1, is_percentage=True)
WHOLE = NumberStyle(0)
LIFT = NumberStyle(2)
INDEX = NumberStyle(3)  # for PSI and AUC

_MAX_DECIMALS = 12
_AMOUNT_DIGITS = 4

HEADINGS = {
    "file": "File",
    "name": "Segment",
    "leaf": "Leaf",
    "rule": "Rule",
    "missing_values": "Missing values",
    "rows": "Rows",
    "weight": "Weight",
    "effective_rows": "Effective base",
    "share": "Share",
    "events": "Events",
    "row_rate": "Rate by rows",
    "rate": "Rate",
    "rate_low": "95% low",
    "rate_high": "95% high",
    "probability": "Probability",
    "mean": "Mean",
    "mean_low": "95% low",
    "mean_high": "95% high",
    "median": "Median",
    "prediction": "Prediction",
    "lift": "Lift",
    "cumulative_share": "Cum. share",
    "cumulative_gain": "Cum. gain",
    "new_rows": "New rows",
    "new_weight": "New weight",
    "new_effective_rows": "New effective base",
    "new_share": "New share",
    "psi": "PSI",
    "new_outcomes": "With outcome",
    "new_events": "New events",
    "new_row_rate": "New rate by rows",
    "new_rate": "New rate",
    "new_mean": "New mean",
    "new_median": "New median",
    "flag": "Flag",
}
# Beside new figures, these say whose they are.
TRAINING_HEADINGS = {
    "rows": "Training rows",
    "share": "Training share",
    "rate": "Training rate",
    "mean": "Training mean",
    "median": "Training median",
}
_TEXTS = ("file", "name", "rule", "missing_values", "flag")
_COUNTS = ("leaf", "rows", "events", "outcomes", "effective_rows")
_SHARES = ("share", "cumulative_share", "cumulative_gain")
_FIXED_STYLES = {"lift": LIFT, "psi": INDEX}


def styled_column(field: str, values: Sequence[Any], value_style: NumberStyle) -> SheetColumn:
    """`value_style` is for rates or amounts, so that all of them in one table have the same digits."""
    kind = field.removeprefix("new_")
    style: NumberStyle | None = _FIXED_STYLES.get(kind, value_style)
    if kind in _TEXTS:
        style = None
    elif kind in _COUNTS:
        style = count_style(values)
    elif kind == "weight":
        style = _amount_style(values)
    elif kind == "row_rate":
        style = percentage_style(values)
    elif kind in _SHARES:
        style = percentage_style(values, digits=1)
    return SheetColumn(HEADINGS[field], values, style)


def value_style_of(segmentation: Segmentation) -> NumberStyle:
    values = segmentation.training.value.tolist()
    return percentage_style(values) if segmentation.training.measure is Measure.RATE else _amount_style(values)


def count_style(counts: Sequence[Any]) -> NumberStyle:
    return NumberStyle(1) if (_sizes(counts) % 1).any() else WHOLE


def percentage_style(shares: Sequence[Any], digits: int = 2) -> NumberStyle:
    """With enough decimals to show so many digits of the smallest share, though from one to four."""
    smallest = _sizes(shares).min(initial=1.0)
    return NumberStyle(min(max(_decimals(100 * smallest, digits), 1), 4), is_percentage=True)


def _amount_style(amounts: Sequence[Any]) -> NumberStyle:
    """With enough decimals to tell the amounts apart."""
    sizes = _sizes(amounts)
    if not len(sizes):
        return WHOLE
    scale = min(np.median(sizes), np.ptp(sizes) or np.inf)
    return NumberStyle(min(max(_decimals(scale, _AMOUNT_DIGITS), 0), _MAX_DECIMALS))


def _decimals(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size))


def _sizes(values: Sequence[Any]) -> Any:
    """The absolute values of those that are known and are not 0."""
    sizes = np.abs(np.array(values, dtype=np.float64))
    return sizes[sizes > 1e-12 * np.nanmax(sizes, initial=0.0)]
