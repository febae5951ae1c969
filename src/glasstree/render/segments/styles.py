"""The heading of each column of the segment table, and the digits that its numbers need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from glasstree.explain.segments.samples import Measure
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.language import tr, tr_noop
from glasstree.render.formats.sheets import NumberStyle, SheetColumn

SHARE = NumberStyle(1, is_percentage=True)
WHOLE = NumberStyle(0)
LIFT = NumberStyle(2)
INDEX = NumberStyle(3)  # for PSI and AUC

_MAX_DECIMALS = 12
_AMOUNT_DIGITS = 4
_SMALL_RISK = 0.5  # Two digits of it take two decimals, which is the least that risks get.

HEADINGS = {
    "file": tr_noop("File"),
    "name": tr_noop("Segment"),
    "leaf_name": tr_noop("Name"),
    "decision": tr_noop("Decision by hand"),
    "prediction_from_rows": tr_noop("The rows say"),
    "note": tr_noop("Notes"),
    "leaf": tr_noop("Leaf"),
    "rule": tr_noop("Rule"),
    "missing_values": tr_noop("Missing values"),
    "rows": tr_noop("Rows"),
    "weight": tr_noop("Weight"),
    "effective_rows": tr_noop("Effective base"),
    "share": tr_noop("Share"),
    "events": tr_noop("Events"),
    "exposure": tr_noop("Exposure"),
    "weighted_events": tr_noop("Weighted events"),
    "weighted_exposure": tr_noop("Weighted exposure"),
    "row_rate": tr_noop("Rate by rows"),
    "rate": tr_noop("Rate"),
    "rate_low": tr_noop("95% low"),
    "rate_high": tr_noop("95% high"),
    "probability": tr_noop("Probability"),
    "mean": tr_noop("Mean"),
    "mean_low": tr_noop("95% low"),
    "mean_high": tr_noop("95% high"),
    "relative_risk": tr_noop("Risk"),
    "median": tr_noop("Median"),
    "median_low": tr_noop("95% low"),
    "median_high": tr_noop("95% high"),
    "prediction": tr_noop("Prediction"),
    "formula": tr_noop("Formula"),
    "range_level": tr_noop("Range level"),
    "range_low": tr_noop("Range from"),
    "range_high": tr_noop("Range to"),
    "range_offset_low": tr_noop("Range below prediction"),
    "range_offset_high": tr_noop("Range above prediction"),
    "lift": tr_noop("Lift"),
    "cumulative_share": tr_noop("Cum. share"),
    "cumulative_gain": tr_noop("Cum. gain"),
    "new_rows": tr_noop("New rows"),
    "new_weight": tr_noop("New weight"),
    "new_effective_rows": tr_noop("New effective base"),
    "new_share": tr_noop("New share"),
    "psi": tr_noop("PSI"),
    "new_outcomes": tr_noop("With outcome"),
    "new_events": tr_noop("New events"),
    "new_exposure": tr_noop("New exposure"),
    "new_weighted_events": tr_noop("New weighted events"),
    "new_weighted_exposure": tr_noop("New weighted exposure"),
    "new_row_rate": tr_noop("New rate by rows"),
    "new_rate": tr_noop("New rate"),
    "new_mean": tr_noop("New mean"),
    "new_relative_risk": tr_noop("New risk"),
    "new_median": tr_noop("New median"),
    "new_median_low": tr_noop("95% low"),
    "new_median_high": tr_noop("95% high"),
    "new_predicted": tr_noop("Predicted for them"),
    "new_coverage": tr_noop("In their range"),
    "flag": tr_noop("Flag"),
}
# Beside new figures, these say whose they are.
TRAINING_HEADINGS = {
    "rows": tr_noop("Training rows"),
    "share": tr_noop("Training share"),
    "rate": tr_noop("Training rate"),
    "mean": tr_noop("Training mean"),
    "relative_risk": tr_noop("Training risk"),
    "median": tr_noop("Training median"),
}
_TEXTS = (
    *("file", "name", "leaf_name", "decision", "prediction_from_rows", "note"),
    *("rule", "formula", "missing_values", "flag"),
)
_COUNTS = ("leaf", "rows", "events", "weighted_events", "outcomes", "effective_rows")
_SHARES = ("share", "cumulative_share", "cumulative_gain", "range_level", "coverage")
_FIXED_STYLES = {"lift": LIFT, "psi": INDEX}


def styled_column(field: str, values: Sequence[Any], value_style: NumberStyle) -> SheetColumn:
    """`value_style` is for rates or amounts, so that all of them in one table have the same digits."""
    kind = field.removeprefix("new_")
    style: NumberStyle | None = _FIXED_STYLES.get(kind, value_style)
    if kind in _TEXTS:
        style = None
    elif kind in _COUNTS:
        style = count_style(values)
    elif kind in ("weight", "exposure", "weighted_exposure"):
        style = _amount_style(values)
    elif kind == "row_rate":
        style = percentage_style(values)
    elif kind in _SHARES:
        style = percentage_style(values, digits=1)
    return SheetColumn(tr(HEADINGS[field]), values, style)


def value_style_of(segmentation: Segmentation) -> NumberStyle:
    values = segmentation.training.value.tolist()
    if segmentation.training.measure is Measure.RELATIVE_RISK:
        return style_for_digits(min(_sizes(values).min(), _SMALL_RISK), digits=2)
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
    return style_for_digits(scale, _AMOUNT_DIGITS)


def style_for_digits(size: float, digits: int) -> NumberStyle:
    """With enough decimals to show so many digits of a number of this size."""
    return NumberStyle(min(max(_decimals(size, digits), 0), _MAX_DECIMALS))


def _decimals(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size))


def _sizes(values: Sequence[Any]) -> Any:
    """The absolute values of those that are known and are not 0."""
    sizes = np.abs(np.array(values, dtype=np.float64))
    return sizes[sizes > 1e-12 * np.nanmax(sizes, initial=0.0)]
