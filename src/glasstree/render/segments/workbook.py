"""The sheets of the workbook of segments."""

from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.explain.segments.changes import FALSE_ALARM_LEVEL
from glasstree.explain.segments.deciles import Decile, deciles
from glasstree.explain.segments.monitoring import LARGE_RISE, MANY_NEW_CATEGORIES, SMALL_RISE, ColumnCheck, Monitoring
from glasstree.explain.segments.samples import TOTAL
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.explain.segments.survival import SurvivalSegmentation
from glasstree.language import tr, tr_context
from glasstree.render.formats.sheets import Sheet, SheetColumn
from glasstree.render.node_formulas import formula_table
from glasstree.render.notes import fitting_notes
from glasstree.render.segments import findings
from glasstree.render.segments.fields import event_of
from glasstree.render.segments.rules import missing_values_texts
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
from glasstree.render.segments.survival import survival_definitions
from glasstree.render.segments.tables import Cells, compared_fields, comparison_cells, styled_columns, training_cells
from glasstree.render.wording.summary import estimate_text

Setting = tuple[str, Any]


def segment_sheets(
    segmentation: Segmentation, files: list[Monitoring], title: str, settings: list[Setting], failures: list[str]
) -> list[Sheet]:
    """`settings` are those of the command and the estimator. `failures` say which limits were not met."""
    training = training_cells(segmentation, _segment_names(segmentation))
    sheets = [_segments_sheet(segmentation, training)]
    has_formulas = segmentation.model.has_formulas
    if has_formulas:
        sheets.append(_formulas_sheet(segmentation))
    if files:
        sheets += [_summary_sheet(segmentation, files, failures), _monitoring_sheet(segmentation, training, files)]
    if any(monitoring.columns for monitoring in files):
        sheets.append(_columns_sheet(files))
    if not has_formulas and not segmentation.model.task.has_durations:
        sheets.append(_deciles_sheet(segmentation, files))
    sheets.append(_settings_sheet(segmentation, files, title, settings))
    return [replace(sheet, title=findings.title_line(segmentation, title)) for sheet in sheets]


def _segment_names(segmentation: Segmentation) -> list[str]:
    names = [tr("Segment {number}", number=number) for number in range(1, len(segmentation.leaves) + 1)]
    return [*names, tr("Total")]


def _training_name() -> str:
    return tr_context("name of a sample", "Training")


def _segments_sheet(segmentation: Segmentation, training: Cells) -> Sheet:
    cells: Cells = {name: training[name] for name in ("name", "leaf_name", "rule") if name in training}
    cells["missing_values"] = [*missing_values_texts(segmentation), None]
    cells |= {name: values for name, values in training.items() if name != "leaf"}
    cells["leaf"] = [*segmentation.leaves.tolist(), None]
    columns = styled_columns(segmentation, cells)
    return Sheet(tr_context("sheet", "Segments"), columns, totals=[len(segmentation.leaves)])


def _formulas_sheet(segmentation: Segmentation) -> Sheet:
    """A term to a row, with the limits and the filling that the column of formulas has no room for."""
    tables = [formula_table(segmentation.model, leaf) for leaf in segmentation.leaves.tolist()]
    rows = [
        (name, *row) for name, table in zip(_segment_names(segmentation), tables, strict=False) for row in table.rows
    ]
    styles = dict.fromkeys([tr("Segment"), *tables[0].headings])
    return Sheet(tr_context("sheet", "Formulas"), _columns_of(rows, styles))


def _summary_sheet(segmentation: Segmentation, files: list[Monitoring], failures: list[str]) -> Sheet:
    training = segmentation.training
    notes: str | None
    if isinstance(segmentation, SurvivalSegmentation):
        score_heading = tr("Concordance")
        training_score = segmentation.training.concordance
        scores = [monitoring.concordance for monitoring in files]
        notes = tr("Its concordance is optimistic, since the tree was fitted to these rows.")
    else:
        score_heading = "AUC"
        training_score = segmentation.auc(training)
        scores = [monitoring.auc for monitoring in files]
        has_auc = segmentation.rates and not segmentation.model.has_formulas
        notes = tr("Its AUC is optimistic, since the tree was fitted to these rows.") if has_auc else None
    rows: list[tuple[Any, ...]] = [
        (_training_name(), training.rows[TOTAL], training.value[TOTAL], None, training_score, None, notes)
    ]
    for monitoring, score in zip(files, scores, strict=True):
        value = None if monitoring.outcomes is None else monitoring.outcomes.value[TOTAL]
        order = _order_text(monitoring)
        notes = "\n".join(findings.file_findings(segmentation, monitoring))
        rows.append((monitoring.name, monitoring.sizes.rows[TOTAL], value, monitoring.psi, score, order, notes))
    flagged = [row for row, monitoring in enumerate(files, 1) if monitoring.is_flagged]
    if failures:
        flagged.append(len(rows))
        rows.append((tr_context("row of a summary", "Limits"), None, None, None, None, None, "\n".join(failures)))
    styles = {
        tr_context("heading of a sheet", "Sample"): None,
        tr("Rows"): WHOLE,
        _value_heading(segmentation, files): value_style_of(segmentation),
        "PSI": INDEX,
        score_heading: INDEX,
        tr_context("of the segments", "Order"): None,
        tr("Findings"): None,
    }
    columns = [column for column in _columns_of(rows, styles) if segmentation.rates or column.heading != "AUC"]
    return Sheet(tr_context("sheet", "Summary"), columns, flagged=flagged)


def _order_text(monitoring: Monitoring) -> str:
    if monitoring.order_holds is None:
        return tr_context("order of the segments", "not judged")
    if monitoring.order_holds:
        return tr_context("order of the segments", "holds")
    return tr_context("order of the segments", "does not hold")


def _monitoring_sheet(segmentation: Segmentation, training: Cells, files: list[Monitoring]) -> Sheet:
    """The files follow one another, each with its total."""
    by_file = [comparison_cells(segmentation, training, monitoring) for monitoring in files]
    n_rows = len(training["name"])
    cells: Cells = {}
    for name in compared_fields(segmentation):
        if any(name in own_cells for own_cells in by_file):
            cells[name] = [value for own_cells in by_file for value in own_cells.get(name, [None] * n_rows)]
    totals = range(n_rows - 1, n_rows * len(files), n_rows)
    flagged = {row for row, flag in enumerate(cells["flag"]) if flag}
    columns = [
        replace(column, heading=tr(TRAINING_HEADINGS[name])) if name in TRAINING_HEADINGS else column
        for name, column in zip(cells, styled_columns(segmentation, cells), strict=True)
    ]
    return Sheet(tr_context("sheet", "Monitoring"), columns, totals, flagged)


def _columns_sheet(files: list[Monitoring]) -> Sheet:
    checks = [(monitoring.name, check) for monitoring in files for check in monitoring.columns]
    rows = []
    for name, check in checks:
        shares = (check.missing_share, check.new_missing_share, check.new_category_share)
        rows.append((name, check.column, *shares, findings.categories_text(check), _column_flag(check)))
    share_style = percentage_style([share for row in rows for share in row[2:5]], digits=1)
    styles = {
        tr("File"): None,
        tr("Column"): None,
        tr("Missing in training"): share_style,
        tr("Missing now"): share_style,
        tr("In new categories"): share_style,
        tr("New categories"): None,
        tr("Flag"): None,
    }
    flagged = {row for row, (_, check) in enumerate(checks) if check.is_flagged}
    return Sheet(tr_context("sheet", "Columns"), _columns_of(rows, styles), flagged=flagged)


def _column_flag(check: ColumnCheck) -> str:
    is_said = {
        tr("more missing"): check.more_missing,
        tr("new categories"): check.many_new_categories,
        tr("missing in training, in an unknown share"): np.isnan(check.missing_share),
    }
    separator = tr_context("two flags", "{first}; {second}", first="", second="")
    return separator.join(words for words, said in is_said.items() if said)


def _deciles_sheet(segmentation: Segmentation, files: list[Monitoring]) -> Sheet:
    file_samples = [(monitoring.name, monitoring.outcomes) for monitoring in files]
    rows = []
    for name, outcomes in [(_training_name(), segmentation.training), *file_samples]:
        if outcomes is not None:
            rows += [_decile_row(name, decile) for decile in deciles(outcomes, segmentation)]
    styles = {
        tr_context("heading of a sheet", "Sample"): None,
        tr("Decile"): WHOLE,
        tr("From segment"): WHOLE,
        tr("To segment"): WHOLE,
        tr("Rate") if segmentation.rates else tr("Mean"): value_style_of(segmentation),
        tr("Lift"): LIFT,
        tr("Cum. share"): SHARE,
        tr("Cum. gain"): SHARE,
        tr_context("heading of a sheet", "Note"): None,
    }
    if rows:
        columns = _columns_of(rows, styles)
    else:
        reason = tr("The model holds no training means, which deciles need.")
        columns = [SheetColumn(tr_context("heading of a sheet", "Note"), [reason])]
    return Sheet(tr_context("sheet", "Deciles"), columns)


def _decile_row(sample: str, decile: Decile) -> tuple[Any, ...]:
    places = (decile.number, decile.first_segment, decile.last_segment)
    figures = (decile.value, decile.lift, decile.number / 10, decile.cumulative_gain)
    return sample, *places, *figures, tr("Cuts a segment, pro rata") if decile.cuts_a_segment else None


def _settings_sheet(segmentation: Segmentation, files: list[Monitoring], title: str, settings: list[Setting]) -> Sheet:
    model = segmentation.model
    rows: list[Setting] = [
        (tr_context("heading of a sheet", "Table"), findings.title_line(segmentation, title)),
        (tr("Target"), model.task.targets[0].name),
    ]
    if event_of(segmentation) is not None:
        rows.append((tr("Event"), str(event_of(segmentation))))
    if model.history.estimate is not None:
        estimate = estimate_text(model.task, model.history.estimate, ranking_first=model.task.event is not None)
        rows.append((tr("On unseen data"), estimate))
    rows += settings
    notes = [*findings.training_notes(segmentation), *fitting_notes(model)]
    rows += [(tr_context("heading of a sheet", "Note"), note) for note in notes]
    if model.task.has_durations:
        rows += survival_definitions()
    else:
        rows += _definitions(model.task.has_exposure, has_deciles=not model.has_formulas)
    if files:
        rows += _monitoring_definitions(model.task.has_durations)
    styles = {tr_context("heading of a sheet", "Setting"): None, tr_context("heading of a sheet", "Value"): None}
    return Sheet(tr_context("sheet", "Settings"), _columns_of(rows, styles))


def _definitions(has_exposure: bool, has_deciles: bool) -> list[Setting]:
    interval_text = tr(
        "Wilson's interval for a rate, and Student's for a mean. Neither allows for the tree's having chosen its "
        "segments on the same rows, so extreme figures tend to come closer together on new rows."
    )
    if has_exposure:
        interval_text = tr(
            "The exact Poisson interval. It does not allow for the tree's having chosen its segments on the same rows, "
            "so extreme rates tend to come closer together on new rows."
        )
    lift_text = tr("The segment's figure divided by that of all the rows.")
    gain_text = tr("The share of all the events, or of the whole amount, in this segment and those above it.")
    deciles_text = tr(
        "Tenths of each sample, in the order of the segments. All the rows of a segment have one score, so a decile "
        "that cuts a segment gets its part at the segment's own rate, as a random cut would on average. There are no "
        "deciles of medians or of predictions."
    )
    definitions = [(tr("95% low and high"), interval_text), (tr("Lift"), lift_text), (tr("Cum. gain"), gain_text)]
    return [*definitions, (tr("Deciles"), deciles_text)] if has_deciles else definitions


def _monitoring_definitions(has_durations: bool) -> list[Setting]:
    psi_text = tr(
        "The sum over the segments of (new share − share) × ln(new share / share). A segment that is empty in one "
        "sample is given half a row there, or its share of the other sample if that is smaller."
    )
    moved_text = tr(
        "The segment's rate or mean changed beyond chance, at a level of {level:.0%} for all the segments together. "
        "That allows for the error of both samples, and counts the training rows at half strength, since the tree "
        "chose its segments on them.",
        level=FALSE_ALARM_LEVEL,
    )
    if has_durations:
        moved_text = tr(
            "The segment's hazard changed beyond chance, at a level of {level:.0%} for all the segments together. The "
            "test compares observed with expected events, as the log-rank test does, over the times that both samples "
            "cover. It counts the training rows at half strength, since the tree chose its segments on them.",
            level=FALSE_ALARM_LEVEL,
        )
    order_text = tr(
        "It holds unless a segment is now above an earlier one, and the gap between them changed beyond chance, at a "
        "level of {level:.0%} for all pairs together.",
        level=FALSE_ALARM_LEVEL,
    )
    missing_text = tr(
        "The share of rows without a value rose beyond chance, and either by {large_rise:.0%} of the rows, or by "
        "{small_rise:.0%} of them and to at least double.",
        large_rise=LARGE_RISE,
        small_rise=SMALL_RISE,
    )
    categories_text = tr("They are flagged if at least {share:.0%} of the rows have one.", share=MANY_NEW_CATEGORIES)
    return [
        ("PSI", psi_text),
        (tr("Moved"), moved_text),
        (tr_context("of the segments", "Order"), order_text),
        (tr("More missing"), missing_text),
        (tr("New categories"), categories_text),
    ]


def _value_heading(segmentation: Segmentation, files: list[Monitoring]) -> str:
    """It names both measures if the training figure is a prediction, and the new ones are not."""
    measures = [segmentation.training.measure]
    measures += [monitoring.outcomes.measure for monitoring in files if monitoring.outcomes is not None]
    return " / ".join(tr(HEADINGS[measure.field]) for measure in dict.fromkeys(measures))


def _columns_of(rows: list[Any], style_by_heading: dict[str, Any]) -> list[SheetColumn]:
    by_column = zip(style_by_heading.items(), zip(*rows, strict=True), strict=True)
    return [SheetColumn(heading, values, style) for (heading, style), values in by_column]
