"""What is said about a table and about a model's score on it, both on the screen and in the report."""

from collections import Counter

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.data.durations import EVENT, TIME
from glasstree.data.schema import Kind, Schema, Target
from glasstree.errors import listed
from glasstree.explain.predictions import Predictions
from glasstree.explain.survival import has_ordered_pair
from glasstree.language import join_items, join_sentences, tr, tr_context, tr_noop, tr_plural
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import count_text, number_text, percent_text
from glasstree.render.wording.event_summary import auc_text, brier_sentence, event_figures, ranking_line, why_unranked
from glasstree.render.wording.survival import events_text, time_text
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.text import printable
from glasstree.tree.history import EventFigures, StoredEstimate
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.wording import level_text, value_text

VALIDATIONS = {
    "random": tr_noop("cross-validation"),
    "groups": tr_noop("cross-validation on unseen groups"),
    "time_order": tr_noop("validation in time order"),
    "groups_and_time_order": tr_noop("validation in time order, on unseen groups"),
    "given_folds": tr_noop("cross-validation on the given folds"),
}
_NESTED_VALIDATIONS = {
    "random": tr_noop("nested cross-validation"),
    "groups": tr_noop("nested cross-validation on unseen groups"),
    "time_order": tr_noop("nested validation in time order"),
    "groups_and_time_order": tr_noop("nested validation in time order, on unseen groups"),
    "given_folds": tr_noop("nested cross-validation on the given folds"),
}
MEASURES = {
    "accuracy": tr_noop("Accuracy"),
    "cost": tr_noop("Cost per row"),
    "rmse": tr_noop("Root mean squared error"),
    "mean_absolute_error": tr_noop("Mean absolute error"),
    "mean_deviance": tr_noop("Mean Poisson deviance"),
    "deviance_per_exposure": tr_noop("Poisson deviance per unit of exposure"),
    "concordance": tr_noop("Concordance"),
}
_MEASURES_OF_CLASSES = ("accuracy", "cost")  # Their baseline answer is a class.
_KIND_LISTS = {
    Kind.NUMBER: tr_noop("Numeric: {names}."),
    Kind.CATEGORY: tr_noop("Categorical: {names}."),
    Kind.ORDERED: tr_noop("Ordered: {names}."),
    Kind.DATE: tr_noop("Date: {names}."),
    Kind.DATETIME: tr_noop("Datetime: {names}."),
    Kind.TIME: tr_noop("Time: {names}."),
    Kind.DURATION: tr_noop("Duration: {names}."),
}
_KIND_COUNTS = {
    Kind.NUMBER: tr_noop("{n_features} numeric"),
    Kind.CATEGORY: tr_noop("{n_features} categorical"),
    Kind.ORDERED: tr_noop("{n_features} ordered"),
    Kind.DATE: tr_noop("{n_features} date"),
    Kind.DATETIME: tr_noop("{n_features} datetime"),
    Kind.TIME: tr_noop("{n_features} time"),
    Kind.DURATION: tr_noop("{n_features} duration"),
}
_SCORE_DIGITS = 2  # of the standard error
_RATE_DIGITS = 4
_MAX_CLASSES_IN_SENTENCE = 5
_MAX_CLASSES_IN_MATRIX = 20
_MAX_HEADINGS_WIDTH = 80
_COLUMN_SPACING = 3


def types_line(schema: Schema) -> str:
    """The columns of each kind, such as "Numeric: age, income. Categorical: town."."""
    sentences = []
    for kind in Kind:
        names = [column.name for column in schema.columns if column.kind is kind]
        if names:
            sentences.append(tr(_KIND_LISTS[kind], names=listed(names, show=str)))
    return join_sentences(sentences)


def data_line(
    name: str,
    schema: Schema,
    task: Task,
    targets: Array,
    weights: Array,
    rows_text: str,
    focus: int | None,
    weighted: bool,
    *,
    counts: Array | None = None,
    as_rate: bool = False,
) -> str:
    """A table's size and its first target. `focus` is the class whose share the printed tree gives, if any."""
    n_by_kind = Counter(column.kind for column in schema.columns)
    kinds = [tr(_KIND_COUNTS[kind], n_features=n_by_kind[kind]) for kind in Kind if n_by_kind[kind]]
    if task.has_exposure:
        target_text = _rate_text(float(weights @ targets[:, 0]), float(weights.sum()), weighted)
    elif task.has_durations:
        target_text = _durations_text(targets, np.ones(len(targets)) if counts is None else counts)
    else:
        shares = weights / weights.sum()
        target_text = task_summaries(task).target_text(
            targets[:, 0], shares, focus_class=focus, is_weighted=weighted, counts=counts, as_rate=as_rate
        )
    line = tr(
        "{name}: {rows}, {features} ({kinds}). Target {target}: {summary}",
        name=name,
        rows=rows_text,
        features=tr_plural("{n:,} feature", "{n:,} features", len(schema.columns)),
        kinds=join_items(kinds),
        target=task.targets[0].name,
        summary=target_text,
    )
    return printable(line)


def _rate_text(events: float, exposure: float, is_weighted: bool) -> str:
    rate = events / exposure
    text = tr_plural(
        "{events} event in an exposure of {exposure}, a rate of {rate}",
        "{events} events in an exposure of {exposure}, a rate of {rate}",
        round(events, 9),
        events=count_text(events),
        exposure=count_text(exposure),
        rate=number_text(rate, rate, _RATE_DIGITS),
    )
    return tr("by weight, {figures}", figures=text) if is_weighted else text


def _durations_text(targets: Array, cases: Array) -> str:
    n_events = float(cases @ targets[:, EVENT])
    return tr(
        "{events}, {share} censored, times from {low} to {high}",
        events=events_text(n_events),
        share=percent_text(1 - n_events / cases.sum()),
        low=time_text(targets[:, TIME].min()),
        high=time_text(targets[:, TIME].max()),
    )


def estimate_method(estimate: StoredEstimate) -> str:
    """How a score was estimated for unseen data, as a phrase such as "nested cross-validation"."""
    methods = _NESTED_VALIDATIONS if estimate.is_nested else VALIDATIONS
    method = tr(methods[estimate.validation])
    if estimate.n_tested < estimate.n_rows:
        method = tr(
            "{method}, testing {n_tested:,} of the {n_rows:,} rows",
            method=method,
            n_tested=estimate.n_tested,
            n_rows=estimate.n_rows,
        )
    if estimate.is_weighted:
        method = tr("by weight, {method}", method=method)
    return method


def estimate_text(task: Task, estimate: StoredEstimate, *, ranking_first: bool) -> str:
    """The sentences of an estimate. With costs, the last says how often each class is predicted rightly."""
    method = estimate_method(estimate)
    lines = _score_lines(task, estimate.score, estimate.event_figures, tr("unseen data"), method, ranking_first)
    if ranking_first and estimate.has_class_weights:
        lines.append(
            tr("Class weights or priors move the probabilities away from these rows, which raises the Brier score.")
        )
    if task.costs is not None and estimate.confusion is not None:
        lines.append(recalls_sentence(task.targets[0], estimate.confusion))
    return "\n".join(filter(None, lines))


def scores_text(task: Task, predictions: Predictions, rows: str, *, method: str = "", ranking_first: bool) -> str:
    """All the scores of some predictions. `rows` is a translated phrase for their rows, such as "unseen data"."""
    if task.has_durations and not has_ordered_pair(predictions.actual):
        return tr("No row is known to have outlasted another's event, so there is no concordance.")
    lines = _score_lines(task, predictions.score(task), event_figures(predictions), rows, method, ranking_first)
    return "\n".join(lines)


def _score_lines(
    task: Task, score: Score, figures: EventFigures | None, rows: str, method: str, ranking_first: bool
) -> list[str]:
    if figures is None or not ranking_first:
        lines = [score_line(score, rows, method)]
    else:
        lines = [
            ranking_line(score, figures, rows),
            join_sentences([brier_sentence(score, figures), _decisions_sentence(score)]),
        ]
        if method:
            lines.append(tr("Method: {method}.", method=method))
    if figures is not None and score.auc is None:
        lines.insert(1, why_unranked(task, figures))
    return lines


def score_text(figure: float, measure: str, spread: float) -> str:
    """A score or its standard error. Unless it is an accuracy, an AUC or a concordance, `spread` sets its decimals."""
    if measure == "accuracy":
        return f"{figure:.1%}"
    if measure in ("auc", "concordance"):
        return f"{figure:.3f}"
    return number_text(figure, spread, _SCORE_DIGITS)


def score_line(found: Score, rows: str, method: str = "") -> str:
    """A score beside that of the best constant prediction. `rows` and `method` are translated phrases."""
    figures, baseline, constant = _score_figures(found)
    if found.r2 is not None:
        figures = tr("{score}, R² {r2:.3f}", score=figures, r2=found.r2)
    if found.auc is not None:
        figures = tr("{score}, {auc}", score=figures, auc=auc_text(found.auc, found.auc_standard_error))
    if method:
        message = tr_noop("{measure} on {rows}: {figures} ({method}). Always {constant}: {baseline}")
    else:
        message = tr_noop("{measure} on {rows}: {figures}. Always {constant}: {baseline}")
    measure = tr(MEASURES[found.measure])
    return tr(message, measure=measure, rows=rows, figures=figures, method=method, constant=constant, baseline=baseline)


def _decisions_sentence(found: Score) -> str:
    """The same comparison in brief, for where the ranking comes first."""
    score, baseline, constant = _score_figures(found)
    return tr(
        "{measure} {score}, against {baseline} for always {constant}.",
        measure=tr(MEASURES[found.measure]),
        score=score,
        baseline=baseline,
        constant=constant,
    )


def _score_figures(found: Score) -> tuple[str, str, str]:
    """The score with its standard error, the score of the best constant prediction, and that prediction."""
    measure = found.measure
    spread = found.standard_error or found.baseline
    value = score_text(found.score, measure, spread)
    error = score_text(found.standard_error, measure, spread)
    baseline = score_text(found.baseline, measure, spread)
    return f"{value} ± {error}", baseline, constant_text(found)


def constant_text(found: Score) -> str:
    """The best constant prediction, which a score is compared with."""
    if found.measure in _MEASURES_OF_CLASSES:
        return tr_context("a class in quotes", '"{name}"', name=value_text(found.baseline_answer))
    if found.measure == "concordance":  # which is 0.5 whatever the constant
        return tr_context("what is always predicted", "the same risk")
    constant = float(found.baseline_answer)
    if found.measure == "deviance_per_exposure":  # which says nothing of the size of a rate
        return number_text(constant, constant, _RATE_DIGITS)
    return number_text(constant, found.baseline)


def recalls_sentence(target: Target, confusion: Array) -> str:
    """Each class's recall, which shows what was given up for a low cost. It is empty if there are many classes."""
    recalls = []
    for label, right, total in zip(target.classes, confusion.diagonal(), confusion.sum(axis=1), strict=True):
        if total:
            share = percent_text(right / total)
            recalls.append(tr_context("recall of a class", "{share} of {label}", share=share, label=level_text(label)))
    if not 0 < len(recalls) <= _MAX_CLASSES_IN_SENTENCE:
        return ""
    *others, last = recalls
    if not others:
        return tr("It is right on {recall}.", recall=last)
    return tr("It is right on {recalls} and {last_recall}.", recalls=join_items(others), last_recall=last)


def confusion_matrix(target: Target, actual: Array, decisions: Array, weights: Array) -> Array:
    """The confusion matrix, as [actual, predicted]. Rows of a class that training lacked are left out."""
    n_classes = len(target.classes)
    is_known = actual[:, 0] >= 0
    flat_positions = actual[is_known, 0].astype(np.intp) * n_classes + decisions[is_known, 0]
    totals = np.bincount(flat_positions, weights[is_known], minlength=n_classes * n_classes)
    return totals.reshape(n_classes, n_classes)


def confusion_table(target: Target, confusion: Array) -> Table:
    """If the names are too wide, the columns are numbered. With very many classes, only each one's recall is given."""
    names = [level_text(label) for label in target.classes]
    headings_width = sum(cell_len(name) + _COLUMN_SPACING for name in names)
    if len(names) > _MAX_CLASSES_IN_MATRIX:
        headings = []
    elif headings_width > _MAX_HEADINGS_WIDTH:
        headings = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number:>2} {name}" for number, name in zip(headings, names, strict=True)]
    else:
        headings = names

    rows = []
    for code, (name, counts) in enumerate(zip(names, confusion, strict=True)):
        cells = [count_text(count) for count in counts[: len(headings)].tolist()]
        recall = percent_text(counts[code] / counts.sum()) if counts.any() else ""
        rows.append([name, *cells, recall])
    corner = tr("actual ↓ predicted →") if headings else tr_context("heading of classes", "actual")
    alignments = "<" + ">" * (len(headings) + 1)
    return Table([corner, *headings, tr_context("heading of recalls", "right")], rows, alignments)
