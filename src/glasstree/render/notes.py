"""The notes below a printed model: how to read it, and what was special about its fit."""

from glasstree.errors import listed
from glasstree.explain.fallbacks import Fallbacks
from glasstree.explain.shares import is_smoothed
from glasstree.language import join_sentences, tr, tr_noop
from glasstree.render.annotation_text import shared_rows_note
from glasstree.render.edits import editing_note
from glasstree.render.leaf_figures.intervals import IntervalFigures
from glasstree.render.leaf_formulas import formula_notes
from glasstree.render.leaves import leaf_figures
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.text import printable
from glasstree.tree.history import MANUAL, Conversion, Teaching
from glasstree.tree.layout import BY_VALUE, LINEAR
from glasstree.tree.model import Dependence, Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.tree.wording import level_text, teacher_text

MISSING_NOTES = {
    "learned": tr_noop("Unless a branch is marked, a missing value or new category takes the one with the most rows."),
    "surrogate": tr_noop(
        "A missing value or unlisted category goes by surrogates, then to the default or largest branch."
    ),
    "fractional": tr_noop(
        "A missing value or unlisted category goes down every branch, and the leaves are blended by weight."
    ),
}
# These follow one of those, if edits have given some splits another method.
_EXCEPTION_NOTES = {
    "learned": tr_noop("But a branch that is marked for missing values takes them all, and new categories too."),
    "surrogate": tr_noop("But where a branch is marked as the default, surrogates are tried first."),
    "fractional": tr_noop("But where the branches are marked as shared, such a row goes down all of them."),
}
KEPT_PREDICTIONS_NOTE = tr_noop("The predictions are scikit-learn's, so they can differ from a leaf's own rows.")
_SMOOTHING_NOTE = tr_noop(
    "Probabilities are smoothed: each is pulled toward its parent's, the more so the fewer rows it has."
)


def tree_note(model: Model, by_tests: bool = False) -> str | None:
    """How to read a single tree, or why it has no splits. `by_tests` is whether significance tests stopped it."""
    if len(model.tree) == 1:
        return _unsplit_root_note(model, by_tests)
    lines = []
    if model.task.costs is not None and not model.has_formulas:
        lines.append(costs_note(model))
    fallbacks = Fallbacks(model)
    lines.append(tr(MISSING_NOTES[fallbacks.usual]))
    lines += [tr(_EXCEPTION_NOTES[method]) for method in fallbacks.exceptions]
    lines += filter(None, [shared_rows_note(model)])
    if _has_category_terms(model.tree):
        lines.append(tr("In a sum, […] is 1 where it holds, and otherwise 0."))
    return "\n".join(lines)


def prediction_notes(model: Model) -> list[str]:
    """How to use a single tree's formulas and intervals, if it has any."""
    notes = formula_notes(model) if model.has_formulas else []
    return notes if model.interval is None else notes + IntervalFigures(model).notes()


def _has_category_terms(tree: Tree) -> bool:
    """Whether some linear test has a term for a category, and not only for numbers."""
    linear_tests = tree.nodes[tree.nodes["kind"] == LINEAR]
    return any((tree.terms_of(test)["level"] != BY_VALUE).any() for test in linear_tests)


def _unsplit_root_note(model: Model, by_tests: bool) -> str | None:
    pruning = model.history.pruning
    if not model.tree.nodes["loss"][0] and not model.task.has_durations:  # censored rows may add no deviance
        return tr("All training rows have the same target, so there is nothing to split.")
    if pruning.method == MANUAL or model.history.conversion is not None:
        return None
    if by_tests and pruning.grown_leaves <= 1:
        return tr("No split that the limits allow has an adjusted p-value of at most alpha. steps shows the tests.")
    if model.has_formulas and pruning.grown_leaves > 1:
        return tr("One formula serves all rows, since splitting them did no better.")
    if model.has_formulas:
        return tr("One formula serves all rows, since no split that the limits allow does better.")
    if pruning.grown_leaves > 1:
        cause = tr(
            "Pruning removed all {n_leaves:,} leaves, since they did no better than one answer for all.",
            n_leaves=pruning.grown_leaves,
        )
    else:
        cause = tr("No split was found that the limits allow and that does better than one answer for all.")
    advice = task_summaries(model.task).advice_for_unsplit_root(model.tree.values[0])
    return cause if advice is None else f"{cause}\n{advice}"


def costs_note(model: Model) -> str:
    """Why a leaf may not predict its largest class."""
    if not model.overrides:
        return _least_cost_note(model)
    return join_sentences([_least_cost_note(model), tr("A decision by hand comes first.")])


def _least_cost_note(model: Model) -> str:
    """If missing a bad row costs 4 and rejecting a good one 1, a leaf predicts "bad" above 1 / (1 + 4) = 20%."""
    costs = model.task.costs
    classes = model.task.targets[0].classes
    if model.has_formulas:
        return tr("A row gets the class of least expected cost.")
    if costs is None or len(classes) > 2:
        return tr("Each leaf gives the class of least expected cost.")

    costly_class = 1 if costs[1, 0] > costs[0, 1] else 0  # the one that costs more to miss
    false_alarm_cost = costs[1 - costly_class, costly_class]
    threshold = f"{100 * false_alarm_cost / costs.sum():.3g}%"
    fields = {"class_name": level_text(classes[costly_class]), "threshold": threshold}
    if leaf_figures(model).shows_probabilities:
        return tr("At these costs, a leaf gives {class_name} if its probability is over {threshold}.", **fields)
    if model.is_weighted:
        return tr("At these costs, a leaf gives {class_name} if over {threshold} of its weight is.", **fields)
    return tr("At these costs, a leaf gives {class_name} if over {threshold} of it is.", **fields)


def fitting_notes(model: Model) -> list[str]:
    """What a reader should know about how any kind of model was fitted."""
    notes = []
    if model.winnowed:
        names = [printable(model.schema.names[column]) for column in model.winnowed]
        notes.append(tr("Winnowing left out {columns}.", columns=listed(names, show=str)))
    notes += _dependence_notes(model.dependence)
    if model.history.conversion is not None:
        notes.append(_conversion_note(model.history.conversion))
    if model.is_single_tree and model.history.teaching is not None:
        notes.append(_teaching_note(model.history.teaching, model.task))
    if model.is_single_tree and model.constrained:
        note = tr("Predictions are held to the monotonic constraints, so they can differ from a leaf's own rows.")
        if model.overrides:
            note += "\n" + tr("A prediction that was set by hand is not held to them.")
        notes.append(note)
    if model.is_single_tree and is_smoothed(model):
        notes.append(tr(_SMOOTHING_NOTE))
    notes += filter(None, [editing_note(model)])
    return notes


def _conversion_note(conversion: Conversion) -> str:
    note = tr("It was converted from scikit-learn's {source}.", source=printable(conversion.source))
    if conversion.counted_on == "other":
        note += "\n" + tr("Its counts, even those called training rows, are of other rows that were given with it.")
    elif conversion.counted_on == "training" and conversion.keeps_predictions:
        note += "\n" + tr("Its counts are of the training rows, as they were given with it.")
    return f"{note}\n{tr(KEPT_PREDICTIONS_NOTE)}" if conversion.keeps_predictions else note


def _dependence_notes(dependence: Dependence) -> list[str]:
    notes = []
    if dependence.groups is not None:
        notes.append(_groups_note(dependence.groups))
    if dependence.time_order is not None:
        notes.append(_time_order_note(dependence.time_order))
    return notes


def _groups_note(column_name: str) -> str:
    if not column_name:
        return tr("The training rows were in groups. Where the fit held some out, it took whole groups.")
    return tr(
        "The training rows were in groups ({column}). Where the fit held some out, it took whole groups.",
        column=printable(column_name),
    )


def _time_order_note(column_name: str) -> str:
    if not column_name:
        return tr("The training rows were in time order. Where the fit held some out, it took later ones.")
    return tr(
        "The training rows were in time order ({column}). Where the fit held some out, it took later ones.",
        column=printable(column_name),
    )


def _teaching_note(teaching: Teaching, task: Task) -> str:
    note = tr(
        "Predictions were taught by {teacher}, on {n_samples:,} synthetic samples. The counts are of real rows.",
        teacher=teacher_text(teaching),
        n_samples=teaching.n_rows,
    )
    if teaching.agreement is None:
        return note
    agreement_note = tr(
        "Agreement with the teacher, on synthetic samples that were held out: {agreement}.",
        agreement=task_summaries(task).agreement_text(teaching.agreement),
    )
    return f"{note}\n{agreement_note}"
