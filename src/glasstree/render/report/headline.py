"""The top of the report: how good the model is, and what was assumed."""

from typing import NamedTuple

import numpy as np

from glasstree.explain.fallbacks import Fallbacks
from glasstree.explain.rates import shown_rates
from glasstree.explain.segments.samples import ratio
from glasstree.language import join_items, join_sentences, tr
from glasstree.render.edits import editing_note
from glasstree.render.formats.document import Table
from glasstree.render.notes import MISSING_NOTES, costs_note, fitting_notes
from glasstree.render.picture.legend import notes_on_tests
from glasstree.render.report.evidence import Evidence
from glasstree.render.wording.event_summary import event_name
from glasstree.render.wording.key_figures import KeyFigure, coverage_figures, key_figures
from glasstree.render.wording.summary import estimate_text, scores_text
from glasstree.render.wording.survival import event_text, risk_note, weights_note
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.wording import level_text, value_text

_MAX_LISTED_CLASSES = 12  # with their costs or their weights


class Verdict(NamedTuple):
    """The best evidence that there is of how good the model is."""

    heading: str | None  # which rows the figures are of
    figures: list[KeyFigure]
    text: str  # the same and more, in sentences


def model_title(task: Task, title: str) -> str:
    """`title` is the estimator's, in English."""
    if task.has_durations:
        return tr("Survival tree for the time until {event}", event=event_text(task.targets[0]))
    if title.endswith(" tree"):
        return tr("{title} for {targets}", title=tr(title), targets=_target_names(task))
    return tr("{title} tree for {targets}", title=tr(title), targets=_target_names(task))


def report_title(model: Model, title: str) -> str:
    fields = {"title": tr(title), "targets": _target_names(model.task)}
    if model.is_single_tree:
        return model_title(model.task, title)
    if model.is_rule_set:
        return tr("{title} rules for {targets}", **fields)
    if model.history.boosted:
        return tr("Boosted {title} trees for {targets}", **fields)
    return tr("{title} for {targets}", **fields)


def _target_names(task: Task) -> str:
    return join_items(target.name for target in task.targets)


def is_ranking_first(model: Model) -> bool:
    return shown_rates(model) is not None if model.is_single_tree else model.task.event is not None


def verdict_of(model: Model, evidence: Evidence | None) -> Verdict:
    task = model.task
    ranking_first = is_ranking_first(model)
    on_editing = editing_note(model)

    def verdict(heading: str, score: Score, *lines: str | None) -> Verdict:
        figures = key_figures(model, score, ranking_first=ranking_first)
        if evidence is not None and not evidence.are_training_rows:
            figures += coverage_figures(model, evidence.dataset)
        return Verdict(heading, figures, "\n".join(filter(None, lines)))

    if len(task.targets) > 1:  # several targets have no single score
        evidence = None
    if evidence is not None and not evidence.are_training_rows:
        scores = scores_text(task, evidence.predictions, evidence.rows_text, ranking_first=ranking_first)
        caveat = on_editing and tr("If these rows guided the edits, their figures are somewhat optimistic.")
        return verdict(tr("On these rows"), evidence.predictions.score(task), on_editing, scores, caveat)

    estimate = model.history.estimate
    if estimate is not None:  # of an edited tree only if the folds repeated its rounding
        text = estimate_text(task, estimate, ranking_first=ranking_first)
        return verdict(tr("On unseen data"), estimate.score, on_editing, text)

    editing = model.history.editing
    if editing is not None and editing.validation is not None:
        return verdict(tr("On the validation rows"), editing.validation, on_editing)
    if editing is not None and editing.training is not None:
        return verdict(tr("On the training rows, which is optimistic"), editing.training, on_editing)
    if on_editing is not None:
        return Verdict(None, [], on_editing)

    not_estimated = tr("Its score on unseen rows was not estimated.")
    if evidence is not None:
        return verdict(tr("On the training rows, which is optimistic"), evidence.predictions.score(task), not_estimated)
    return Verdict(None, [], not_estimated)


def assumptions(model: Model) -> list[str]:
    """What the user told the fit, and what it did with rows that it could not read."""
    task = model.task
    sentences = []
    if task.event is not None:
        event = event_name(task, task.event)
        sentences.append(tr("The event is “{event}”, and rows are ranked by its chance.", event=event))
    if task.costs is not None:
        sentences += _cost_sentences(model)
    elif task.has_probabilities and task.event is None and not model.weighting.by_class:
        sentences.append(tr("Every mistake costs the same."))
    sentences += _weight_sentences(model)
    if task.has_durations:
        sentences += _survival_sentences(model)
    if model.is_single_tree:
        sentences += notes_on_tests(model)
    if model.is_single_tree and len(model.tree) > 1:
        sentences.append(tr(MISSING_NOTES[Fallbacks(model).usual]))
    elif not model.is_single_tree and not model.is_rule_set:
        sentences.append(tr(MISSING_NOTES[model.missing]))
    on_editing = editing_note(model)  # it has the scores, so it is part of the verdict
    return sentences + [join_sentences(note.split("\n")) for note in fitting_notes(model) if note != on_editing]


def _survival_sentences(model: Model) -> list[str]:
    on_censoring = tr("A censored row is taken to have the same prospects as those of its leaf that were followed on.")
    sentences = [risk_note(model), on_censoring]
    return [*sentences, weights_note()] if model.is_weighted else sentences


def _cost_sentences(model: Model) -> list[str]:
    """More than two classes have a table instead."""
    costs = model.task.costs
    classes = model.task.targets[0].classes
    assert costs is not None
    sentences = []
    for actual, predicted in [(0, 1), (1, 0)] if len(classes) == 2 else []:
        sentence = tr(
            "Predicting “{predicted}” for a row that is “{actual}” costs {cost}.",
            predicted=value_text(classes[predicted]),
            actual=value_text(classes[actual]),
            cost=_cost_text(costs[actual, predicted]),
        )
        sentences.append(sentence)
    choice = costs_note(model) if model.is_single_tree else tr("Each row gets the class of least expected cost.")
    return [*sentences, choice]


def costs_table(task: Task) -> Table | None:
    classes = task.targets[0].classes
    if task.costs is None or not 2 < len(classes) <= _MAX_LISTED_CLASSES:
        return None
    names = [level_text(label) for label in classes]
    rows = [[name, *map(_cost_text, costs)] for name, costs in zip(names, task.costs, strict=True)]
    return Table([tr("actual ↓ predicted →"), *names], rows, "<" + ">" * len(names))


def _cost_text(cost: float) -> str:
    return f"{cost:,.12g}"


def _weight_sentences(model: Model) -> list[str]:
    weighting = model.weighting
    sentences = []
    target = model.task.targets[0]
    if target.exposure is not None:
        sentence = tr(
            "A prediction is a rate: the expected {target} for each unit of {exposure}.",
            target=target.name,
            exposure=target.exposure or tr("exposure"),
        )
        sentences.append(sentence)
    if weighting.by_row and weighting.weight_column:
        sentences.append(tr("The rows are weighted by {column}.", column=weighting.weight_column))
    elif weighting.by_row:
        sentences.append(tr("The rows are weighted."))
    if weighting.count_column:
        sentences.append(tr("Each row stands for as many cases as {column} says.", column=weighting.count_column))
    if weighting.by_class:
        sentences.append(tr("The classes are weighted, so the probabilities are not the rates in the training rows."))
    if model.is_single_tree and model.has_only_class_weights and model.task.n_labels <= _MAX_LISTED_CLASSES:
        weights = ratio(model.tree.counts[0], model.row_counts[0])
        relative_weights = zip(model.task.targets[0].classes, weights / np.nanmin(weights), strict=True)
        listed_weights = join_items(f"{level_text(label)} {weight:.3g}" for label, weight in relative_weights)
        sentences.append(tr("The weight of one row of each class is: {weights}.", weights=listed_weights))
    return sentences
