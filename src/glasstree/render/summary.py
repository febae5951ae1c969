"""What is said about a table and about a model's score on it, both on the screen and in the report."""

from collections import Counter

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Kind, Schema, Target
from glasstree.errors import counted, listed
from glasstree.explain.predictions import Predictions
from glasstree.render.document import Table
from glasstree.render.event_summary import auc_text, brier_sentence, ranking_line, unranked_note
from glasstree.render.figures import count_text, number_text, percent_text
from glasstree.render.task_summaries import task_summaries
from glasstree.text import printable
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.wording import level_text, value_text

MEASURES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "cost": "Cost per row",
    "rmse": "Root mean squared error",
    "mean_absolute_error": "Mean absolute error",
    "mean_deviance": "Mean Poisson deviance",
}
VALIDATIONS = {
    "random": "cross-validation",
    "groups": "cross-validation on unseen groups",
    "time_order": "validation in time order",
    "groups_and_time_order": "validation in time order, on unseen groups",
    "given_folds": "cross-validation on the given folds",
}
_MEASURES_OF_CLASSES = ("accuracy", "cost")  # Their baseline answer is a class.
_KIND_NAMES = {Kind.NUMBER: "numeric", Kind.CATEGORY: "categorical", Kind.ORDERED: "ordered"}
_SCORE_DIGITS = 2  # of the standard error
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
            sentences.append(f"{_kind_name(kind).capitalize()}: {listed(names, show=str)}.")
    return " ".join(sentences)


def _kind_name(kind: Kind) -> str:
    return _KIND_NAMES.get(kind, kind)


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
    kinds = ", ".join(f"{n_by_kind[kind]} {_kind_name(kind)}" for kind in Kind if n_by_kind[kind])
    features = counted(len(schema.columns), "feature")
    target_name = task.targets[0].name
    shares = weights / weights.sum()
    target_text = task_summaries(task).target_text(
        targets[:, 0], shares, focus_class=focus, is_weighted=weighted, counts=counts, as_rate=as_rate
    )
    return printable(f"{name}: {rows_text}, {features} ({kinds}). Target {target_name}: {target_text}")


def method_text(validation: str, nested: bool, weighted: bool, n_tested: int, n_rows: int) -> str:
    """How a score was estimated for unseen data. `validation` is a key of `VALIDATIONS`."""
    method = VALIDATIONS[validation]
    if nested:
        method = f"nested {method}"
    if n_tested < n_rows:
        method = f"{method}, testing {n_tested:,} of the {n_rows:,} rows"
    if weighted:
        method = f"by weight, {method}"
    return method


def scores_text(task: Task, predictions: Predictions, rows: str, *, method: str = "", ranking_first: bool) -> str:
    """All the scores of some predictions. `rows` says which rows they are for, such as "unseen data"."""
    score = predictions.score(task)
    event_scores = predictions.event_scores
    if event_scores is None or not ranking_first:
        lines = [score_line(score, f" on {rows}", f" ({method})" if method else "")]
    else:
        value, baseline, constant = _score_figures(score)
        decisions_sentence = f"{MEASURES[score.measure]} {value}, against {baseline} for always {constant}."
        lines = [
            ranking_line(event_scores, rows),
            f"{brier_sentence(event_scores)} {decisions_sentence}",
        ]
        if method:
            lines.append(f"Method: {method}.")
    reason = unranked_note(task, predictions)
    if reason is not None:
        lines.insert(1, reason)
    return "\n".join(lines)


def score_text(figure: float, measure: str, spread: float) -> str:
    """A score or its standard error. Unless it is an accuracy or an AUC, `spread` sets its decimals."""
    if measure == "accuracy":
        return f"{figure:.1%}"
    if measure == "auc":
        return f"{figure:.3f}"
    return number_text(figure, spread, _SCORE_DIGITS)


def score_line(found: Score, where: str, method: str = "") -> str:
    """A score beside that of the best constant prediction. `where` and `method` each start with a space."""
    figures, baseline, constant = _score_figures(found)
    if found.r2 is not None:
        figures = f"{figures}, R² {found.r2:.3f}"
    if found.auc is not None:
        figures = f"{figures}, {auc_text(found.auc, found.auc_standard_error)}"
    return f"{MEASURES[found.measure]}{where}: {figures}{method}. Always {constant}: {baseline}"


def _score_figures(found: Score) -> tuple[str, str, str]:
    """The score with its standard error, the score of the best constant prediction, and that prediction."""
    measure = found.measure
    spread = found.standard_error or found.baseline
    value = score_text(found.score, measure, spread)
    error = score_text(found.standard_error, measure, spread)
    baseline = score_text(found.baseline, measure, spread)
    if measure in _MEASURES_OF_CLASSES:
        constant = f'"{value_text(found.baseline_answer)}"'
    else:
        constant = number_text(float(found.baseline_answer), found.baseline)
    return f"{value} ± {error}", baseline, constant


def by_class_line(target: Target, confusion: Array) -> str:
    """Each class's recall, which shows what was given up for a low cost. It starts a new line, or else is empty."""
    recalls = []
    for label, right, total in zip(target.classes, confusion.diagonal(), confusion.sum(axis=1), strict=True):
        if total:
            recalls.append(f"{percent_text(right / total)} of {level_text(label)}")
    if len(recalls) > _MAX_CLASSES_IN_SENTENCE:
        return ""
    return f"\nIt is right on {_join_with_and(recalls)}."


def _join_with_and(items: list[str]) -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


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
    headings_width = sum(len(name) + _COLUMN_SPACING for name in names)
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
    corner = "actual ↓ predicted →" if headings else "actual"
    alignments = "<" + ">" * (len(headings) + 1)
    return Table([corner, *headings, "right"], rows, alignments)
