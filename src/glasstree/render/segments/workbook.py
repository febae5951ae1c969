"""The sheets of the workbook of segments."""

from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.explain.segments.changes import FALSE_ALARM_LEVEL
from glasstree.explain.segments.deciles import Decile, deciles
from glasstree.explain.segments.monitoring import LARGE_RISE, MANY_NEW_CATEGORIES, SMALL_RISE, ColumnCheck, Monitoring
from glasstree.explain.segments.samples import TOTAL
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.render.notes import fitting_notes
from glasstree.render.segments import findings
from glasstree.render.segments.fields import event_of, training_fields
from glasstree.render.segments.rules import segment_rules
from glasstree.render.segments.styles import (
    HEADINGS,
    INDEX,
    LIFT,
    SHARE,
    TRAINING_HEADINGS,
    WHOLE,
    percentage_style,
    value_style_of,
)
from glasstree.render.segments.tables import COMPARISON, Cells, comparison_cells, styled_columns
from glasstree.render.sheets import Sheet, SheetColumn

Setting = tuple[str, Any]

_TRAINING = "Training"
_ORDER_WORDS = {True: "holds", False: "does not hold", None: "not judged"}

_DEFINITIONS: list[Setting] = [
    ("95% low and high", "Wilson's interval for a rate, and Student's for a mean. Neither allows for the tree's having "
     "chosen its segments on the same rows, so extreme figures tend to come closer together on new rows."),
    ("Lift", "The segment's figure divided by that of all the rows."),
    ("Cum. gain", "The share of all the events, or of the whole amount, in this segment and those above it."),
    ("Deciles", "Tenths of each sample, in the order of the segments. All the rows of a segment have one score, so a "
     "decile that cuts a segment gets its part at the segment's own rate, as a random cut would on average. There are "
     "no deciles of medians or of predictions."),
]  # fmt: skip
_MONITORING_DEFINITIONS: list[Setting] = [
    ("PSI", "The sum over the segments of (new share − share) × ln(new share / share). A segment that is empty in one "
     "sample is given half a row there, or its share of the other sample if that is smaller."),
    ("Moved", f"The segment's rate or mean changed beyond chance, at a level of {FALSE_ALARM_LEVEL:.0%} for all the "
     "segments together. That allows for the error of both samples, and counts the training rows at half strength, "
     "since the tree chose its segments on them."),
    ("Order", "It holds unless a segment is now above an earlier one, and the gap between them changed beyond chance, "
     f"at a level of {FALSE_ALARM_LEVEL:.0%} for all pairs together."),
    ("More missing", f"The share of rows without a value rose beyond chance, and either by {LARGE_RISE:.0%} of the "
     f"rows, or by {SMALL_RISE:.0%} of them and to at least double."),
    ("New categories", f"They are flagged if at least {MANY_NEW_CATEGORIES:.0%} of the rows have one."),
]  # fmt: skip


def segment_sheets(
    segmentation: Segmentation, files: list[Monitoring], title: str, settings: list[Setting], failures: list[str]
) -> list[Sheet]:
    """`settings` are those of the command and the estimator. `failures` say which limits were not met."""
    training = {name: values.tolist() for name, values in training_fields(segmentation).items()}
    sheets = [_segments_sheet(segmentation, training)]
    if files:
        sheets += [_summary_sheet(segmentation, files, failures), _monitoring_sheet(segmentation, training, files)]
    if any(monitoring.columns for monitoring in files):
        sheets.append(_columns_sheet(files))
    sheets.append(_deciles_sheet(segmentation, files))
    sheets.append(_settings_sheet(segmentation, files, title, settings))
    return [replace(sheet, title=findings.title_line(segmentation, title)) for sheet in sheets]


def _segments_sheet(segmentation: Segmentation, training: Cells) -> Sheet:
    cells = {name: training[name] for name in ("name", "rule")}
    cells["missing_values"] = [*(rule.missing_values for rule in segment_rules(segmentation)), None]
    cells |= {name: values for name, values in training.items() if name != "leaf"}
    cells["leaf"] = [*segmentation.leaves.tolist(), None]
    return Sheet("Segments", styled_columns(segmentation, cells), totals=[len(segmentation.leaves)])


def _summary_sheet(segmentation: Segmentation, files: list[Monitoring], failures: list[str]) -> Sheet:
    training = segmentation.training
    notes = "Its AUC is optimistic, since the tree was fitted to these rows." if segmentation.rates else None
    rows: list[tuple[Any, ...]] = [
        (_TRAINING, training.rows[TOTAL], training.value[TOTAL], None, segmentation.auc(training), None, notes)
    ]
    for monitoring in files:
        value = None if monitoring.outcomes is None else monitoring.outcomes.value[TOTAL]
        order = _ORDER_WORDS[monitoring.order_holds]
        notes = "\n".join(findings.file_findings(segmentation, monitoring))
        rows.append(
            (monitoring.name, monitoring.sizes.rows[TOTAL], value, monitoring.psi, monitoring.auc, order, notes)
        )
    flagged = [row for row, monitoring in enumerate(files, 1) if monitoring.is_flagged]
    if failures:
        flagged.append(len(rows))
        rows.append(("Limits", None, None, None, None, None, "\n".join(failures)))
    styles = {
        "Sample": None,
        "Rows": WHOLE,
        _value_heading(segmentation, files): value_style_of(segmentation),
        "PSI": INDEX,
        "AUC": INDEX,
        "Order": None,
        "Findings": None,
    }
    columns = [column for column in _columns_of(rows, styles) if segmentation.rates or column.heading != "AUC"]
    return Sheet("Summary", columns, flagged=flagged)


def _monitoring_sheet(segmentation: Segmentation, training: Cells, files: list[Monitoring]) -> Sheet:
    """The files follow one another, each with its total."""
    by_file = [comparison_cells(segmentation, training, monitoring) for monitoring in files]
    n_rows = len(training["name"])
    cells: Cells = {}
    for name in COMPARISON:
        if any(name in own_cells for own_cells in by_file):
            cells[name] = [value for own_cells in by_file for value in own_cells.get(name, [None] * n_rows)]
    totals = range(n_rows - 1, n_rows * len(files), n_rows)
    flagged = {row for row, flag in enumerate(cells["flag"]) if flag}
    columns = [
        replace(column, heading=TRAINING_HEADINGS.get(name, column.heading))
        for name, column in zip(cells, styled_columns(segmentation, cells), strict=True)
    ]
    return Sheet("Monitoring", columns, totals, flagged)


def _columns_sheet(files: list[Monitoring]) -> Sheet:
    checks = [(monitoring.name, check) for monitoring in files for check in monitoring.columns]
    rows = []
    for name, check in checks:
        shares = (check.missing_share, check.new_missing_share, check.new_category_share)
        rows.append((name, check.column, *shares, findings.categories_text(check), _column_flag(check)))
    share_style = percentage_style([share for row in rows for share in row[2:5]], digits=1)
    styles = {
        "File": None,
        "Column": None,
        "Missing in training": share_style,
        "Missing now": share_style,
        "In new categories": share_style,
        "New categories": None,
        "Flag": None,
    }
    flagged = {row for row, (_, check) in enumerate(checks) if check.is_flagged}
    return Sheet("Columns", _columns_of(rows, styles), flagged=flagged)


def _column_flag(check: ColumnCheck) -> str:
    is_said = {
        "more missing": check.more_missing,
        "new categories": check.many_new_categories,
        "missing in training, in an unknown share": np.isnan(check.missing_share),
    }
    return "; ".join(words for words, said in is_said.items() if said)


def _deciles_sheet(segmentation: Segmentation, files: list[Monitoring]) -> Sheet:
    samples = [(_TRAINING, segmentation.training), *((monitoring.name, monitoring.outcomes) for monitoring in files)]
    rows = []
    for name, outcomes in samples:
        if outcomes is not None:
            rows += [_decile_row(name, decile) for decile in deciles(outcomes, segmentation.predictions)]
    styles = {
        "Sample": None,
        "Decile": WHOLE,
        "From segment": WHOLE,
        "To segment": WHOLE,
        "Rate" if segmentation.rates else "Mean": value_style_of(segmentation),
        "Lift": LIFT,
        "Cum. share": SHARE,
        "Cum. gain": SHARE,
        "Note": None,
    }
    if not rows:
        return Sheet("Deciles", [SheetColumn("Note", ["The model holds no training means, which deciles need."])])
    return Sheet("Deciles", _columns_of(rows, styles))


def _decile_row(sample: str, decile: Decile) -> tuple[Any, ...]:
    places = (decile.number, decile.first_segment, decile.last_segment)
    figures = (decile.value, decile.lift, decile.number / 10, decile.cumulative_gain)
    return sample, *places, *figures, "Cuts a segment, pro rata" if decile.cuts_a_segment else None


def _settings_sheet(segmentation: Segmentation, files: list[Monitoring], title: str, settings: list[Setting]) -> Sheet:
    model = segmentation.model
    rows: list[Setting] = [("Table", findings.title_line(segmentation, title)), ("Target", model.task.targets[0].name)]
    if segmentation.rates:
        rows.append(("Event", str(event_of(segmentation))))
    rows += settings
    rows += [("Note", note) for note in [*findings.training_notes(segmentation), *fitting_notes(model)]]
    rows += _DEFINITIONS
    if files:
        rows += _MONITORING_DEFINITIONS
    return Sheet("Settings", _columns_of(rows, {"Setting": None, "Value": None}))


def _value_heading(segmentation: Segmentation, files: list[Monitoring]) -> str:
    """It names both measures if the training figure is a prediction, and the new ones are not."""
    measures = [segmentation.training.measure]
    measures += [monitoring.outcomes.measure for monitoring in files if monitoring.outcomes is not None]
    return " / ".join(HEADINGS[measure] for measure in dict.fromkeys(measures))


def _columns_of(rows: list[Any], style_by_heading: dict[str, Any]) -> list[SheetColumn]:
    by_column = zip(style_by_heading.items(), zip(*rows, strict=True), strict=True)
    return [SheetColumn(heading, values, style) for (heading, style), values in by_column]
