"""What the segment table of a survival tree has of its own: the columns of its curves, and its sentences."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from glasstree.explain.segments.samples import Outcomes
from glasstree.explain.segments.survival import SurvivalOutcomes, SurvivalSegmentation
from glasstree.explain.survival import MEDIAN_FIELDS, survival_fields
from glasstree.language import tr, tr_context
from glasstree.render.formats.figures import percent_text
from glasstree.render.formats.sheets import NumberStyle, SheetColumn, is_blank
from glasstree.render.segments.styles import HEADINGS, SHARE, WHOLE, style_for_digits
from glasstree.render.wording.survival import (
    curve_note,
    median_text,
    risk_note,
    survival_heading,
    time_text,
    unknown_note,
)

_TIME_DIGITS = 4


def curve_column(segmentation: SurvivalSegmentation, field: str, values: Sequence[Any]) -> SheetColumn | None:
    """The column of a median or a survival. It is None for any other field."""
    kind = field.removeprefix("new_")
    if kind in MEDIAN_FIELDS:
        cells = [median_text(value) if value == math.inf else value for value in values]
        return SheetColumn(tr(HEADINGS[field]), cells, _time_style(segmentation, values))
    for time in segmentation.times:
        name = survival_heading(time)
        headings = [name if kind == field else tr("New {survival}", survival=name), tr("95% low"), tr("95% high")]
        heading_by_kind = dict(zip(survival_fields(time), headings, strict=True))
        if kind in heading_by_kind:
            return SheetColumn(heading_by_kind[kind], values, SHARE)
    return None


def _time_style(segmentation: SurvivalSegmentation, values: Sequence[Any]) -> NumberStyle:
    """The training times set the digits, so that all columns of times have the same."""
    shown = [value for value in values if not is_blank(value) and value != math.inf]
    times = np.append(segmentation.training.overall.times, shown)
    return style_for_digits(float(np.median(times[times > 0])), _TIME_DIGITS) if (times % 1).any() else WHOLE


def survival_columns(segmentation: SurvivalSegmentation, cells: dict[str, list[Any]]) -> dict[str, SheetColumn]:
    """The survival at each time, for a screen. A band takes one column, and is of the new rows if there are any."""
    columns = {}
    for time in segmentation.times:
        names = survival_fields(time)
        new_names = tuple(f"new_{name}" for name in names)
        survival, low, high = new_names if new_names[0] in cells else names
        for name in (names[0], survival):
            column = curve_column(segmentation, name, cells[name])
            assert column is not None
            columns[name] = column
        bands = [_band_text(*ends) for ends in zip(cells[low], cells[high], strict=True)]
        columns[f"{survival}_band"] = SheetColumn(tr("95% band"), bands, SHARE)
    return columns


def _band_text(low: float, high: float) -> str | None:
    """At a survival of 0% or 100% the formula gives no width, which must not be read as certainty."""
    if math.isnan(low):
        return None
    return tr_context("a confidence band", "undefined") if low == high else f"{percent_text(low)}–{percent_text(high)}"


def survival_notes(segmentation: SurvivalSegmentation) -> list[str]:
    """How to read the training figures."""
    training = segmentation.training
    target = segmentation.model.task.targets[0]
    notes = [risk_note(segmentation.model), curve_note(target)]
    if _has_unknown_survival(training):
        notes.append(unknown_note())
    if training.concordance is not None:
        note = tr(
            "Concordance on the training rows is {concordance:.3f}. It is optimistic, since the tree was fitted to "
            "them.",
            concordance=training.concordance,
        )
        notes.append(note)
    if segmentation.is_weighted:
        notes.append(tr("Rows and events are true counts. Shares, risks, curves and concordance are by weight."))
        notes.append(tr("The effective base is the number of equal rows that are as precise. Intervals use it."))
    return notes


def _has_unknown_survival(outcomes: SurvivalOutcomes) -> bool:
    has_rows = outcomes.weight > 0
    return any(np.isnan(values[has_rows]).any() for values in outcomes.further_fields.values())


def survival_findings(segmentation: SurvivalSegmentation, outcomes: Outcomes) -> list[str]:
    """What the outcomes of new rows show."""
    assert isinstance(outcomes, SurvivalOutcomes)
    training = segmentation.training
    findings = [_concordance_finding(training.concordance, outcomes.concordance)]
    findings.append(tr("A new risk is (observed events + 1) / (expected events + 1), at the training rows' hazard."))
    if outcomes.last_time > training.last_time:
        finding = tr(
            "The new risks count events only up to {time}, where the follow-up of the training rows ends.",
            time=time_text(training.last_time),
        )
        findings.append(finding)
    if _has_unknown_survival(outcomes):
        findings.append(unknown_note())
    return findings


def _concordance_finding(of_training: float | None, of_new_rows: float | None) -> str:
    if of_new_rows is None:
        return tr("No row is known to have outlasted another's event, so there is no concordance.")
    if of_training is None:
        return tr("Concordance is {concordance:.3f}.", concordance=of_new_rows)
    return tr(
        "Concordance is {concordance:.3f}, against an optimistic {training:.3f} on the training rows.",
        concordance=of_new_rows,
        training=of_training,
    )


def survival_definitions() -> list[tuple[str, str]]:
    """For the workbook's sheet of settings."""
    risk_text = tr(
        "(Observed events + 1) / (expected events + 1). The expected events are those that the rows' times would bring "
        "at the hazard of all training rows."
    )
    interval_text = tr(
        "Greenwood's band of the Kaplan–Meier curve, on the log-log scale. A median's interval is where that band "
        "falls to 50%. Neither allows for the tree's having chosen its segments on the same rows. At a survival of 0% "
        "or 100% the band has no width, which does not mean certainty."
    )
    blank_text = tr("The survival is not known past the end of a segment's follow-up, or in a segment without rows.")
    return [(tr("Risk"), risk_text), (tr("95% low and high"), interval_text), (tr("Blank cells"), blank_text)]
