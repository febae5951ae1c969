"""In sentences: what the segment table is about, how to read it, and what each new file shows."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import listed
from glasstree.explain.segments.changes import MAX_ORDERED_SEGMENTS
from glasstree.explain.segments.monitoring import ColumnCheck, Monitoring
from glasstree.explain.segments.samples import SEGMENTS, TOTAL, Measure, Outcomes
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.explain.segments.survival import SurvivalSegmentation
from glasstree.language import tr, tr_context, tr_noop, tr_plural
from glasstree.render.annotation_text import shared_rows_note
from glasstree.render.formats.figures import count_text, training_rows_text
from glasstree.render.node_formulas import reading_notes
from glasstree.render.segments.fields import event_of, shows_predictions
from glasstree.render.segments.rules import missing_values_note
from glasstree.render.segments.styles import percentage_style, value_style_of
from glasstree.render.segments.survival import survival_findings, survival_notes
from glasstree.tree.history import HOLDING_OUT
from glasstree.tree.wording import level_text

_NOTABLE_PSI_BY_CHANCE = 0.05  # half of 0.1, which is commonly taken for a shift
_MAX_CATEGORIES_LISTED = 5


def title_line(segmentation: Segmentation, title: str) -> str:
    """`title` is the estimator's, in English."""
    if segmentation.model.task.has_exposure:
        message = tr_noop("{title}, {segments} by the rate of {target}, highest first, on {rows}.")
    elif segmentation.model.task.has_durations:
        message = tr_noop("{title}, {segments} by the risk of {target} = {event}, highest first, on {rows}.")
    elif segmentation.rates is None and segmentation.model.has_formulas:
        message = tr_noop("{title}, {segments} by the mean {target}, highest first, on {rows}.")
    elif segmentation.rates is None:
        message = tr_noop("{title}, {segments} by the predicted {target}, highest first, on {rows}.")
    else:
        message = tr_noop("{title}, {segments} by the chance of {target} = {event}, on {rows}.")
    return tr(
        message,
        title=tr(title),
        segments=tr_plural("{n:,} segment", "{n:,} segments", len(segmentation.leaves)),
        target=segmentation.model.task.targets[0].name,
        event=level_text(event_of(segmentation)),
        rows=training_rows_text(segmentation.training.rows[TOTAL]),
    )


def training_notes(segmentation: Segmentation) -> list[str]:
    """What a reader must know about the training figures."""
    model = segmentation.model
    notes = reading_notes(model)
    auc = segmentation.auc(segmentation.training)
    if auc is not None:
        notes.append(
            tr("AUC on the training rows is {auc:.3f}. It is optimistic, since the tree was fitted to them.", auc=auc)
        )
    if isinstance(segmentation, SurvivalSegmentation):
        notes += survival_notes(segmentation)
    else:
        notes += _exposure_notes(segmentation) if model.task.has_exposure else _weight_notes(segmentation)
    if segmentation.training.measure is Measure.PREDICTION:
        notes.append(
            tr("A teacher or constraints set the predictions, and the model does not hold the training means.")
        )
    elif segmentation.rates is None and model.overrides and not model.has_formulas:
        notes.append(tr("The segments are in the order of their predictions, some of which were set by hand."))
    elif segmentation.rates is not None and shows_predictions(segmentation):
        notes.append(
            tr("The segments are in the order of the model's probability, which is not quite the observed rate.")
        )
    if not segmentation.training.weight.all():
        notes.append(tr("A segment that no training row reached has a prediction, but no figures of its own."))
    if model.history.pruning.method in HOLDING_OUT:
        notes.append(tr("Rows that were held out for pruning are not among the training rows here."))
    if model.dependence.groups is not None:
        notes.append(
            tr("The rows were in groups. Intervals and flags take them as independent, and may be too confident.")
        )
    notes.append(missing_values_note(segmentation))
    notes += filter(None, [shared_rows_note(model)])
    return notes


def _exposure_notes(segmentation: Segmentation) -> list[str]:
    notes = [tr("A rate is the events per unit of exposure, and a share is of the exposure.")]
    if segmentation.is_weighted:
        notes.append(tr("The model holds its events and exposure only by weight, so there are no intervals or flags."))
    elif segmentation.training.measure is Measure.POISSON_RATE:
        notes.append(tr("Intervals and flags take the counts as Poisson. If they vary more, those are too confident."))
    return notes


def _weight_notes(segmentation: Segmentation) -> list[str]:
    training = segmentation.training
    notes = []
    if segmentation.is_weighted:
        notes.append(tr("Rows and events are true counts. Shares, rates, means, lifts, gains and AUC are by weight."))
        if math.isnan(training.effective_rows[TOTAL]):
            notes.append(tr("The model does not hold its effective base, so there are no intervals or flags."))
        else:
            notes.append(tr("The effective base is the number of equal rows that are as precise. Intervals use it."))
    if training.measure is Measure.RATE and np.isnan(training.events).any():
        notes.append(tr("The model holds only the weight of the events, so some counts of them are not known."))
    if segmentation.keeps_class_weights:
        notes.append(tr("The figures include class weights or priors, so the rates are not those that were observed."))
    elif segmentation.model.weighting.by_class:
        notes.append(
            tr("Class weights and priors are in the model's probability, but are taken out of the other figures.")
        )
        if segmentation.is_weighted:
            notes.append(tr("That makes the effective base an estimate."))
    return notes


def file_findings(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    findings = _population_findings(segmentation, monitoring)
    if monitoring.outcomes is None:
        target = segmentation.model.task.targets[0].name
        findings.append(
            tr("There are no outcomes in a column {target!r}, so only shares and columns are compared.", target=target)
        )
    else:
        findings += _outcome_findings(segmentation, monitoring, monitoring.outcomes)
    for check in monitoring.columns:
        findings += column_findings(check)
    return findings


def _population_findings(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    findings = [tr("The population stability index (PSI) is {psi:.3f}.", psi=monitoring.psi)]
    if monitoring.psi_by_chance >= _NOTABLE_PSI_BY_CHANCE:
        findings.append(
            tr("With so few rows, chance alone gives a PSI of about {psi:.2f}.", psi=monitoring.psi_by_chance)
        )
    is_empty = monitoring.sizes.weight[SEGMENTS] == 0
    if is_empty.any():
        numbers = numbers_text(is_empty)
        findings.append(
            tr("Segments that no row reached, which PSI gives at most half a row: {numbers}.", numbers=numbers)
        )
    if segmentation.is_weighted and not monitoring.is_weighted:
        findings.append(tr("The training figures are by weight, but these rows all weigh the same."))
    elif monitoring.is_weighted and not segmentation.is_weighted:
        findings.append(tr("These figures are by weight, but the training rows all weighed the same."))
    return findings


def _outcome_findings(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> list[str]:
    findings = []
    n_rows = round(monitoring.sizes.rows[TOTAL])
    n_outcomes = round(outcomes.rows[TOTAL])
    if n_outcomes < n_rows:
        finding = tr(
            "Outcomes are known for {n_outcomes:,} of {n_rows:,} rows. Shares and PSI count all the rows.",
            n_outcomes=n_outcomes,
            n_rows=n_rows,
        )
        findings.append(finding)
    if monitoring.n_of_unknown_class:
        count = count_text(monitoring.n_of_unknown_class)
        findings.append(
            tr("Rows of a class not met in training, which count as not having the event: {count}.", count=count)
        )
    if outcomes.measure is Measure.RATE:
        findings.append(_auc_finding(segmentation, monitoring, outcomes))
    if isinstance(segmentation, SurvivalSegmentation):
        findings += survival_findings(segmentation, outcomes)
    if monitoring.coverage is not None:
        findings.append(tr("The ranges hold {coverage:.1%} of the outcomes.", coverage=monitoring.coverage[TOTAL]))
    findings.append(_order_finding(segmentation, monitoring, outcomes))

    if monitoring.moved is None:
        findings.append(tr("The model does not hold what it takes to tell whether a segment moved beyond chance."))
    elif monitoring.moved.any():
        findings.append(tr("Segments that moved beyond chance: {numbers}.", numbers=numbers_text(monitoring.moved)))
    else:
        findings.append(tr("No segment moved beyond chance."))
    return findings


def _auc_finding(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> str:
    if monitoring.auc is None:
        if outcomes.events[TOTAL]:
            return tr("Every row has the event, so there is no AUC.")
        return tr("No row has the event, so there is no AUC.")
    training_auc = segmentation.auc(segmentation.training)
    if training_auc is None:
        return tr("AUC is {auc:.3f}.", auc=monitoring.auc)
    return tr(
        "AUC is {auc:.3f}, against an optimistic {training_auc:.3f} on the training rows.",
        auc=monitoring.auc,
        training_auc=training_auc,
    )


def _order_finding(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> str:
    if monitoring.reversals is None:
        return tr("Whether the order of the segments holds cannot be judged.")
    if not monitoring.reversals:
        if np.count_nonzero(outcomes.weight[SEGMENTS]) > MAX_ORDERED_SEGMENTS:
            return tr(
                "The order holds among the {n_segments} largest segments. No others were compared.",
                n_segments=MAX_ORDERED_SEGMENTS,
            )
        return tr("The order holds: no two segments have changed places beyond chance.")
    earlier, later = monitoring.reversals[0]
    style = value_style_of(segmentation)
    return tr(
        "The order does not hold. Most clearly, segment {later} ({later_value}) is now above segment {earlier} "
        "({earlier_value}).",
        later=later + 1,
        later_value=style.text(outcomes.value[later]),
        earlier=earlier + 1,
        earlier_value=style.text(outcomes.value[earlier]),
    )


def column_findings(check: ColumnCheck) -> list[str]:
    findings = []
    style = percentage_style([check.missing_share, check.new_missing_share, check.new_category_share], digits=1)
    if check.more_missing is None:
        finding = tr(
            "{column} is missing in {share} of rows. It had missing values in training, of an unknown share.",
            column=check.column,
            share=style.text(check.new_missing_share),
        )
        findings.append(finding)
    elif check.more_missing:
        finding = tr(
            "{column} has many more missing values: {share} of rows, against {training_share} in training.",
            column=check.column,
            share=style.text(check.new_missing_share),
            training_share=style.text(check.missing_share),
        )
        findings.append(finding)
    if check.new_categories:
        finding = tr(
            "{column} has new categories, taken as missing, in {share} of rows: {categories}.",
            column=check.column,
            share=style.text(check.new_category_share),
            categories=categories_text(check),
        )
        findings.append(finding)
    return findings


def categories_text(check: ColumnCheck) -> str:
    return listed(check.new_categories, most=_MAX_CATEGORIES_LISTED, show=level_text)


def numbers_text(is_meant: Array) -> str:
    """The numbers of the segments that a mask marks."""
    return listed((np.flatnonzero(is_meant) + 1).tolist())


def segment_flags(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    """A word or two for each segment that needs attention, and nothing for the others and the total."""
    flags = np.where(monitoring.sizes.weight > 0, "", tr_context("flag of a segment", "no rows")).astype(object)
    if monitoring.outcomes is not None and monitoring.moved is not None:
        training, new = segmentation.training.for_testing(monitoring.outcomes)
        has_risen = new.value > training.value
        moved = np.flatnonzero(monitoring.moved)
        flags[moved] = np.where(has_risen[moved], tr("moved up"), tr("moved down"))
    return list(flags.tolist())
