"""Cross-validation of a whole fit, which estimates how well it does on unseen rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, Subset, take_if_given
from glasstree.errors import DataWarning, InputError, warn
from glasstree.estimators.fits.rehearsal import compile_if_long
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.predictions import Predictions, model_predictions, predict_with_event, scored_event
from glasstree.language import tr, tr_noop
from glasstree.render.formats.document import as_html
from glasstree.render.formats.notebook import without_mathjax
from glasstree.render.wording.event_summary import event_figures
from glasstree.render.wording.summary import confusion_matrix, estimate_method, estimate_text
from glasstree.tree.history import MAX_CLASSES_IN_CONFUSION, StoredEstimate
from glasstree.tree.layout import LINEAR
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.score import Score
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext
from glasstree.validation.folds import Fold
from glasstree.validation.resampler import Resampler
from glasstree.validation.sharing import SharedWork
from glasstree.workers import Workers

_SMALL_TABLE = 500  # a table is small if it has fewer cases than this
_FOLDS_FOR_SMALL_TABLE = 10
_FOLDS_FOR_LARGE_TABLE = 5

_TOO_FEW_GROUPS = tr_noop(
    "groups has too few different groups for an estimate, which needs at least 3: one to grow the tree, one to prune "
    "it and one to score it. Use more, or fit without an estimate (--no-estimate)."
)
_TOO_FEW_TIMES = tr_noop(
    "time_order has too few different times for an estimate, which needs at least 3: one to grow the tree, one to "
    "prune it and one to score it. Use more, or fit without an estimate (--no-estimate)."
)


@dataclass(frozen=True, repr=False)
class Estimate(Score):
    """The score to expect on unseen rows, which an estimator's `estimate` returns. It prints as a sentence.

    The sentence is in the language that was set when the estimate was made.

    Attributes
    ----------
    measure : str
        What the score measures. For classes it is "accuracy", or with `costs` it is "cost", the mean cost of a row. For
        numbers it follows the criterion: "rmse", "mean_absolute_error" or "mean_deviance". With an `exposure` it is
        "deviance_per_exposure", the Poisson deviance of all rows over their total exposure. For a survival time it is
        "concordance", of the pairs of rows within each fold.
    score : float
        That measure, with each row predicted by a model that was fitted without it.
    standard_error : float
        The standard error of the score. With `groups`, each group counts as one observation.
    baseline : float
        The same measure for always giving `baseline_answer`.
    baseline_answer : class or float
        The best single answer for all rows.
    r2 : float or None
        R² for a numeric target. It is None for classes, with an `exposure`, and for a target that never varies.
    auc : float or None
        The area under the ROC curve: the chance that a row with the event gets a higher probability than a row without
        it, where a tie counts half. Without an `event`, the rarer of two classes is the event, and so is the 1 of a
        numeric target of only 0 and 1. For any other target it is None, like the next three. Rows are compared only
        within their fold, so it is also None if no fold has both outcomes.
    auc_standard_error : float or None
        DeLong's standard error of `auc`. It is None unless each outcome has at least two cases, or two groups.
        It takes the folds' models as given, so it leaves out how much another sample would change them.
    ks : float or None
        The Kolmogorov–Smirnov statistic: the largest gap between the shares of the events and of the other rows that
        lie above a cut. It is read from the mean of the folds' ROC curves. It is None whenever `auc` is.
    brier : float or None
        The Brier score: the mean of (p − y)², where p is the event's probability and y is 1 or 0. Lower is better.
    validation : {"random", "groups", "time_order", "groups_and_time_order", "given_folds"}
        How the rows were divided into folds.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> X = [[1.0], [1.5], [2.0], [2.5], [7.0], [7.5], [8.0], [8.5], [9.0], [9.5]]
    >>> estimate = CARTClassifier().estimate(X, ["sound"] * 4 + ["worn"] * 6)
    >>> estimate.measure, estimate.score
    ('accuracy', 1.0)
    >>> estimate.baseline_answer, round(estimate.baseline, 2)
    ('worn', 0.6)
    >>> y = ["sound"] * 23 + ["worn"] * 7
    >>> estimate = CARTClassifier(event="worn", max_depth=0).estimate([[hours] for hours in range(0, 60, 2)], y)
    >>> estimate.auc, estimate.ks
    (0.5, 0.0)
    """

    _text: str = ""
    validation: str = "random"

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        paragraphs = as_html(self._text.split("\n"))
        return without_mathjax(paragraphs)


@dataclass(frozen=True)
class CrossValidation:
    """Everything that cross-validation found. Users get the part of it that is in `estimate`."""

    stored: StoredEstimate  # the part that a model can keep
    task: Task
    predictions: Predictions  # each row's is by a model that was fitted without it
    n_leaves: float  # the mean over the folds' models
    size: float  # the same, plus the terms of the leaves' formulas, and those of linear tests after their first
    seconds: float  # the time of one fit by itself; it is the median, which leaves out any compiling

    @property
    def score(self) -> Score:
        return self.stored.score

    @property
    def validation(self) -> str:
        return self.stored.validation

    @property
    def method(self) -> str:
        return estimate_method(self.stored)

    @property
    def estimate(self) -> Estimate:
        return Estimate(**vars(self.score), _text=self.text, validation=self.validation)

    @property
    def text(self) -> str:
        return estimate_text(self.task, self.stored, ranking_first=self.task.event is not None)


class _FoldResult(NamedTuple):
    decisions: Array
    probabilities: Array | None  # of the event
    n_leaves: int
    size: int
    seconds: float


class Contender(NamedTuple):
    """One of the fits that are cross-validated together."""

    prepared: PreparedFit
    title: str | None = None  # for progress reports, in the reader's language
    effort: float = 1.0  # roughly how long it takes beside the others, also for progress reports


def cross_validate(prepared: PreparedFit) -> CrossValidation | None:
    """Predict each row with a model that was grown and pruned without it.

    The result is None for a single row, and for several targets.
    """
    with progress.step(tr_noop("Estimating the score on unseen rows")):
        results = cross_validate_together([Contender(prepared)])
    return None if results is None else results[0]


@progress.step()
def cross_validate_together(contenders: Sequence[Contender]) -> list[CrossValidation] | None:
    """`cross_validate` of each of several fits that differ only in their growth parameters and trainers.

    All of them are fitted on one fold before the next is begun. So the work that they have in common is done once, and
    is kept only as long as its fold.
    """
    first = contenders[0].prepared
    task = first.params.task
    if len(task.targets) > 1:
        return None
    event = scored_event(task, first.dataset.y, first.dataset.counts)
    total_effort = sum(contender.effort for contender in contenders)
    with Workers(first.n_threads) as workers:
        folds = _outer_folds(first, first.context(workers).resampler)
        if not folds:
            return None
        usable_folds = [_usable_folds(contender.prepared, folds) for contender in contenders]
        for contender in contenders:
            compile_if_long(contender.prepared, n_fits=len(folds))

        @progress.step(share=1 / len(folds))
        def run_fold(index: int) -> dict[int, _FoldResult]:
            """The results by contender, for those that can use this fold."""
            fold = folds[index]
            test_X = first.dataset.X[fold.test.rows]
            fold_contexts: dict[int, FitContext] = {}  # by the identity of the dataset, which is usually the same one
            results = {}
            for position, (prepared, title, effort) in enumerate(contenders):
                if index not in usable_folds[position]:
                    continue
                table = id(prepared.dataset)
                if table not in fold_contexts:
                    fold_contexts[table] = _fold_context(prepared, fold, folds, workers, is_shared=len(contenders) > 1)
                activity = title and tr(
                    "Trying {learner} (fold {fold} of {n_folds})", learner=title, fold=index + 1, n_folds=len(folds)
                )
                with progress.step(activity, effort / total_effort):
                    results[position] = _fit_and_predict(prepared, fold_contexts[table], test_X, event)
            return results

        results_by_fold = workers.map(run_fold, range(len(folds)))

    cross_validations = []
    for position, (contender, usable) in enumerate(zip(contenders, usable_folds, strict=True)):
        test_sets = [folds[index].test for index in usable]
        results = [results_by_fold[index][position] for index in usable]
        cross_validations.append(_summed_up(contender.prepared, test_sets, results, event))
    return cross_validations


def _summed_up(
    prepared: PreparedFit, test_sets: list[Subset], results: list[_FoldResult], event: int | None
) -> CrossValidation:
    task = prepared.params.task
    predictions = _pooled(prepared, test_sets, results, event)
    stored = StoredEstimate(
        score=predictions.score(task),
        validation=_kind_of_validation(prepared),
        n_tested=predictions.n_cases,
        n_rows=prepared.n_rows,
        is_nested=_is_nested(prepared),
        is_weighted=prepared.has_sample_weights,
        has_class_weights=prepared.weighting.by_class,
        event_figures=event_figures(predictions),
        confusion=_confusion(task, predictions),
    )
    return CrossValidation(
        stored=stored,
        task=task,
        predictions=predictions,
        n_leaves=float(np.mean([result.n_leaves for result in results])),
        size=float(np.mean([result.size for result in results])),
        seconds=float(np.median([result.seconds for result in results])),
    )


def _confusion(task: Task, predictions: Predictions) -> Array | None:
    target = task.targets[0]
    if not 0 < len(target.classes) <= MAX_CLASSES_IN_CONFUSION:
        return None
    return confusion_matrix(target, predictions.actual, predictions.decisions, predictions.weights)


def predict_rows(model: Model, prepared: PreparedFit) -> Predictions:
    """Predict all the rows with one model."""
    dataset = prepared.dataset
    return model_predictions(model, dataset.X, dataset.y, prepared.row_weights, dataset.counts, dataset.groups)


def _is_nested(prepared: PreparedFit) -> bool:
    """Whether the pruning holds out rows of its own inside each fold."""
    pruning = prepared.trainer.pruning
    return pruning is not None and pruning._uses_validation() and prepared.validation is None


def estimate_folds(prepared: PreparedFit, resampler: Resampler, small_table: int = _SMALL_TABLE) -> list[Fold]:
    """The folds on which this fit can be cross-validated. There are more if it has fewer cases than `small_table`."""
    folds = _outer_folds(prepared, resampler, small_table)
    return [folds[index] for index in _usable_folds(prepared, folds)] if folds else []


def _outer_folds(prepared: PreparedFit, resampler: Resampler, small_table: int = _SMALL_TABLE) -> list[Fold]:
    dataset = prepared.dataset
    if prepared.given_folds is None:
        n_folds = _FOLDS_FOR_SMALL_TABLE if dataset.n_cases < small_table else _FOLDS_FOR_LARGE_TABLE
        folds = resampler.folds(dataset, n_folds)
    else:
        folds = resampler.folds(dataset, prepared.given_folds)
        if any(_tests_seen_cases(dataset, fold) for fold in folds):
            warn(tr("cv tests some rows that it also trains on, so the estimate is not of unseen rows."), DataWarning)
    return folds


def _usable_folds(prepared: PreparedFit, folds: list[Fold]) -> list[int]:
    """The positions of the folds that this fit can be run on."""
    dataset = prepared.dataset
    usable = list(range(len(folds)))
    if _is_nested(prepared):
        if dataset.groups is not None:
            usable = _divisible_folds(folds, usable, dataset.groups, _TOO_FEW_GROUPS)
        if dataset.times is not None:
            usable = _divisible_folds(folds, usable, dataset.times, _TOO_FEW_TIMES)
    return usable


def _divisible_folds(folds: list[Fold], positions: list[int], codes: Array, refusal: str) -> list[int]:
    """Those positions whose folds train on at least two groups or times, so that the pruning can divide them again."""
    divisible = [position for position in positions if np.ptp(codes[folds[position].train.rows]) > 0]
    if not divisible:
        raise InputError(tr(refusal))
    return divisible


def _tests_seen_cases(dataset: Dataset, fold: Fold) -> bool:
    cases_used = dataset.cases_in(fold.train) + dataset.cases_in(fold.test)
    return bool((cases_used > dataset.cases).any())


def _fold_context(
    prepared: PreparedFit, fold: Fold, folds: list[Fold], workers: Workers, is_shared: bool
) -> FitContext:
    """The threads work on different folds, so each fit gets one."""
    context = prepared.context(workers.alone()).on_fold(fold, folds)
    return replace(context, shared_work=SharedWork(context.dataset)) if is_shared else context


def _fit_and_predict(prepared: PreparedFit, context: FitContext, test_X: Array, event: int | None) -> _FoldResult:
    clock = time.perf_counter if context.shared_work is None else context.shared_work.clock
    start = clock()
    model = prepared.run_on(replace(context, params=prepared.params))
    seconds = clock() - start
    decisions, probabilities = predict_with_event(model, test_X, event)
    return _FoldResult(
        decisions=decisions,
        probabilities=probabilities,
        n_leaves=sum(tree.n_leaves for tree in model.trees),
        size=sum(_size(tree) for tree in model.trees),
        seconds=seconds,
    )


def _size(tree: Tree) -> int:
    """The number of leaves, plus the terms of their formulas, and those of each linear test after its first."""
    linear_nodes = tree.nodes[tree.nodes["kind"] == LINEAR]
    n_terms = linear_nodes["table_stop"] - linear_nodes["table_start"]
    formulas = [] if tree.formulas is None else tree.formulas[tree.is_leaf].tolist()
    return tree.n_leaves + int((n_terms - 1).sum()) + sum(len(formula.terms) for formula in formulas)


def _pooled(
    prepared: PreparedFit, test_sets: list[Subset], results: list[_FoldResult], event: int | None
) -> Predictions:
    """Put the folds' test rows together, in the order of the table."""
    dataset = prepared.dataset
    rows = np.concatenate([test.rows for test in test_sets])
    counts = np.concatenate([dataset.cases_in(test)[test.rows] for test in test_sets])
    order = np.argsort(rows, kind="stable")
    rows = rows[order]
    counts = counts[order]
    folds = np.repeat(np.arange(len(test_sets)), [len(test.rows) for test in test_sets])[order]
    decisions = np.concatenate([result.decisions for result in results])[order]
    probabilities_by_fold = [result.probabilities for result in results if result.probabilities is not None]
    probabilities = np.concatenate(probabilities_by_fold)[order] if probabilities_by_fold else None

    # A fold may test only some of a counted row's cases. If it tests 2 of 10, they have a fifth of the row's weight.
    weights = prepared.row_weights[rows] * (counts / dataset.cases[rows])

    # Repeated folds test a case several times, which does not make it several cases.
    tested_cases = np.bincount(rows, weights=counts, minlength=len(dataset))
    times_tested = np.maximum(tested_cases / dataset.cases, 1.0)
    return Predictions(
        decisions=decisions,
        actual=dataset.y[rows],
        weights=weights,
        counts=counts / times_tested[rows],
        groups=take_if_given(dataset.groups, rows),
        event=event,
        probabilities=probabilities,
        folds=folds,
    )


def _kind_of_validation(prepared: PreparedFit) -> str:
    dataset = prepared.dataset
    if prepared.given_folds is not None:
        return "given_folds"
    if dataset.times is not None:
        return "time_order" if dataset.groups is None else "groups_and_time_order"
    return "random" if dataset.groups is None else "groups"
