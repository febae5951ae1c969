"""In sentences: what the segment table is about, how to read it, and what each new file shows."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.errors import counted, listed
from glasstree.explain.segments.changes import MAX_ORDERED_SEGMENTS
from glasstree.explain.segments.monitoring import ColumnCheck, Monitoring
from glasstree.explain.segments.samples import SEGMENTS, TOTAL, Measure, Outcomes
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.render.figures import count_text, rows_text
from glasstree.render.segments.fields import event_of, shows_predictions
from glasstree.render.segments.rules import missing_values_note
from glasstree.render.segments.styles import percentage_style, value_style_of
from glasstree.tree.wording import level_text

_NOTABLE_PSI_BY_CHANCE = 0.05  # half of 0.1, which is commonly taken for a shift
_MAX_CATEGORIES_LISTED = 5
_HOLDS_ROWS_OUT = ("pre", "reduced_error")


def title_line(segmentation: Segmentation, title: str) -> str:
    segments = counted(len(segmentation.leaves), "segment")
    target = segmentation.model.task.targets[0].name
    rows = rows_text(segmentation.training.rows[TOTAL], "training row")
    if segmentation.rates is None:
        return f"{title}, {segments} by the predicted {target}, highest first, on {rows}."
    return f"{title}, {segments} by the chance of {target} = {level_text(event_of(segmentation))}, on {rows}."


def training_notes(segmentation: Segmentation) -> list[str]:
    """What a reader must know about the training figures."""
    model = segmentation.model
    notes = []
    auc = segmentation.auc(segmentation.training)
    if auc is not None:
        notes.append(f"AUC on the training rows is {auc:.3f}. It is optimistic, since the tree was fitted to them.")
    notes += _weight_notes(segmentation)
    if segmentation.training.measure is Measure.PREDICTION:
        notes.append("A teacher or constraints set the predictions, and the model does not hold the training means.")
    elif shows_predictions(segmentation):
        notes.append("The segments are in the order of the model's probability, which is not quite the observed rate.")
    if not segmentation.training.weight.all():
        notes.append("A segment that no training row reached has a prediction, but no figures of its own.")
    if model.history.pruning.method in _HOLDS_ROWS_OUT:
        notes.append("Rows that were held out for pruning are not among the training rows here.")
    if model.dependence.groups is not None:
        notes.append("The rows were in groups. Intervals and flags take them as independent, and may be too confident.")
    notes.append(missing_values_note(segmentation))
    return notes


def _weight_notes(segmentation: Segmentation) -> list[str]:
    training = segmentation.training
    notes = []
    if segmentation.is_weighted:
        notes.append("Rows and events are true counts. Shares, rates, means, lifts, gains and AUC are by weight.")
        if math.isnan(training.effective_rows[TOTAL]):
            notes.append("The model does not hold its effective base, so there are no intervals or flags.")
        else:
            notes.append("The effective base is the number of equal rows that are as precise. Intervals use it.")
    if training.measure is Measure.RATE and np.isnan(training.events).any():
        notes.append("The model holds only the weight of the events, so some counts of them are not known.")
    if segmentation.keeps_class_weights:
        notes.append("The figures include class weights or priors, so the rates are not those that were observed.")
    elif segmentation.model.weighting.by_class:
        notes.append("Class weights and priors are in the model's probability, but are taken out of the other figures.")
        if segmentation.is_weighted:
            notes.append("That makes the effective base an estimate.")
    return notes


def file_findings(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    findings = _population_findings(segmentation, monitoring)
    if monitoring.outcomes is None:
        target = segmentation.model.task.targets[0].name
        findings.append(f"There are no outcomes in a column {target!r}, so only shares and columns are compared.")
    else:
        findings += _outcome_findings(segmentation, monitoring, monitoring.outcomes)
    for check in monitoring.columns:
        findings += column_findings(check)
    return findings


def _population_findings(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    findings = [f"The population stability index (PSI) is {monitoring.psi:.3f}."]
    if monitoring.psi_by_chance >= _NOTABLE_PSI_BY_CHANCE:
        findings.append(f"With so few rows, chance alone gives a PSI of about {monitoring.psi_by_chance:.2f}.")
    is_empty = monitoring.sizes.weight[SEGMENTS] == 0
    if is_empty.any():
        findings.append(f"Segments that no row reached, which PSI gives at most half a row: {numbers_text(is_empty)}.")
    if segmentation.is_weighted and not monitoring.is_weighted:
        findings.append("The training figures are by weight, but these rows all weigh the same.")
    elif monitoring.is_weighted and not segmentation.is_weighted:
        findings.append("These figures are by weight, but the training rows all weighed the same.")
    return findings


def _outcome_findings(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> list[str]:
    findings = []
    n_rows = round(monitoring.sizes.rows[TOTAL])
    n_outcomes = round(outcomes.rows[TOTAL])
    if n_outcomes < n_rows:
        findings.append(f"Outcomes are known for {n_outcomes:,} of {n_rows:,} rows. Shares and PSI count all the rows.")
    if monitoring.n_of_unknown_class:
        count = count_text(monitoring.n_of_unknown_class)
        findings.append(f"Rows of a class not met in training, which count as not having the event: {count}.")
    if outcomes.measure is Measure.RATE:
        findings.append(_auc_finding(segmentation, monitoring, outcomes))
    findings.append(_order_finding(segmentation, monitoring, outcomes))

    if monitoring.moved is None:
        findings.append("The model does not hold what it takes to tell whether a segment moved beyond chance.")
    elif monitoring.moved.any():
        findings.append(f"Segments that moved beyond chance: {numbers_text(monitoring.moved)}.")
    else:
        findings.append("No segment moved beyond chance.")
    return findings


def _auc_finding(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> str:
    if monitoring.auc is None:
        if outcomes.events[TOTAL]:
            return "Every row has the event, so there is no AUC."
        return "No row has the event, so there is no AUC."
    training_auc = segmentation.auc(segmentation.training)
    if training_auc is None:
        return f"AUC is {monitoring.auc:.3f}."
    return f"AUC is {monitoring.auc:.3f}, against an optimistic {training_auc:.3f} on the training rows."


def _order_finding(segmentation: Segmentation, monitoring: Monitoring, outcomes: Outcomes) -> str:
    if monitoring.reversals is None:
        return "Whether the order of the segments holds cannot be judged."
    if not monitoring.reversals:
        if np.count_nonzero(outcomes.weight[SEGMENTS]) > MAX_ORDERED_SEGMENTS:
            return f"The order holds among the {MAX_ORDERED_SEGMENTS} largest segments. No others were compared."
        return "The order holds: no two segments have changed places beyond chance."
    earlier, later = monitoring.reversals[0]
    style = value_style_of(segmentation)
    return (
        f"The order does not hold. Most clearly, segment {later + 1} ({style.text(outcomes.value[later])}) is now "
        f"above segment {earlier + 1} ({style.text(outcomes.value[earlier])})."
    )


def column_findings(check: ColumnCheck) -> list[str]:
    findings = []
    name = check.column
    style = percentage_style([check.missing_share, check.new_missing_share, check.new_category_share], digits=1)
    now = style.text(check.new_missing_share)
    if check.more_missing is None:
        findings.append(f"{name} is missing in {now} of rows. It had missing values in training, of an unknown share.")
    elif check.more_missing:
        before = style.text(check.missing_share)
        findings.append(f"{name} has many more missing values: {now} of rows, against {before} in training.")
    if check.new_categories:
        share = style.text(check.new_category_share)
        findings.append(f"{name} has new categories, taken as missing, in {share} of rows: {categories_text(check)}.")
    return findings


def categories_text(check: ColumnCheck) -> str:
    return listed(check.new_categories, most=_MAX_CATEGORIES_LISTED, show=level_text)


def numbers_text(is_meant: Array) -> str:
    """The numbers of the segments that a mask marks."""
    return listed((np.flatnonzero(is_meant) + 1).tolist())


def segment_flags(segmentation: Segmentation, monitoring: Monitoring) -> list[str]:
    """A word or two for each segment that needs attention, and nothing for the others and the total."""
    flags = np.where(monitoring.sizes.weight > 0, "", "no rows").astype(object)
    if monitoring.outcomes is not None and monitoring.moved is not None:
        has_risen = monitoring.outcomes.value > segmentation.training.value
        moved = np.flatnonzero(monitoring.moved)
        flags[moved] = np.where(has_risen[moved], "moved up", "moved down")
    return list(flags.tolist())
