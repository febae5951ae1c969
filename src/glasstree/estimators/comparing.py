"""`compare`, which cross-validates the learners that suit a table on the same folds, and recommends one."""

import re
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from glasstree import progress
from glasstree.checks import one_of, switch
from glasstree.data.durations import time_and_status
from glasstree.data.frames import Values, as_frame
from glasstree.data.roles import Roles, name_of
from glasstree.data.row_numbers import warn_of_row_numbers
from glasstree.data.schema import Kind, as_level
from glasstree.data.sparse import SparseTable
from glasstree.data.targets import target_columns
from glasstree.data.values import kind_of
from glasstree.errors import DataWarning, InputError, warn
from glasstree.estimators.algorithms import ALGORITHMS
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.encoding import EncodedRows, encode_training_rows
from glasstree.estimators.fits.scoring import Contender, CrossValidation, cross_validate_together
from glasstree.estimators.learners import compared_learners
from glasstree.language import tr, tr_noop
from glasstree.render.comparison import (
    MODEL_TREE,
    as_losses,
    comparison_blocks,
    draw_comparison,
    learner_title,
    without_baselines,
)
from glasstree.render.formats.document import Block, as_html, as_text
from glasstree.render.formats.notebook import preformatted_html

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHARED_PARAMETERS = ("categorical_features", "class_priority", "costs", "event", "n_jobs", "random_state")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. It prints as a table, with the recommendation below.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each `learner`, with its `score`, the `standard_error` of that, `r2` for a numeric target, `n_leaves`,
        `size` and `seconds`. The size counts the leaves, the terms of a model tree's formulas, and each term of a
        linear test after its first. `seconds` is the time of one fit by itself, including the work that it shared with
        other learners. There is also `auc` wherever an `Estimate` has it, and with an event `ks` and `brier`. The
        learners' names are English in every language, here and in `recommended`.
    measure : {"accuracy", "auc", "concordance", "cost", "rmse"}
        What the scores measure. With an event it is the AUC, and for survival times the concordance.
    recommended : str
        The name of the smallest tree whose score is within one standard error of the best tree's.
    estimator : TreeEstimator
        That learner, not yet fitted.
    command : str
        The command line that fits it.
    validation : str
        How the rows were divided into folds, as in an `Estimate`.

    Examples
    --------
    >>> from glasstree import compare
    >>> X = [[1.0], [1.5], [8.0], [8.5]]
    >>> y = ["sound", "sound", "worn", "worn"]
    >>> comparison = compare(X, y, max_leaf_nodes=2)
    >>> comparison.estimator.fit(X, y).predict([[9.0]]).tolist()
    ['worn']
    """

    table: pd.DataFrame
    measure: str
    recommended: str
    estimator: TreeEstimator
    command: str
    validation: str = "random"

    def plot(self, ax: Any = None) -> "Axes":
        """Plot each learner's score against its size, with matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. By default, a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the plot.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from glasstree import compare
        >>> comparison = compare([[1.0], [1.5], [8.0], [8.5]], ["sound", "sound", "worn", "worn"], max_leaf_nodes=2)
        >>> ax = Figure().subplots()
        >>> comparison.plot(ax) is ax
        True
        """
        axes: Axes = draw_comparison(self.table, self.measure, self.recommended, ax)
        return axes

    def __repr__(self) -> str:
        return self._text(self._code())

    def _repr_html_(self) -> str:
        blocks = [block for block in self._blocks() if block]  # HTML needs no blank lines
        return as_html(blocks) + preformatted_html(self._code())

    def _code(self) -> str:
        """The Python that makes the recommended estimator."""
        on_one_line = re.sub(r"\n *", " ", repr(self.estimator))
        return f"glasstree.{on_one_line}"

    def _text(self, how_to_fit: str) -> str:
        return f"{as_text(self._blocks())}\n\n  {how_to_fit}"

    def _blocks(self) -> list[Block]:
        return comparison_blocks(self.table, self.measure, self.recommended, self.validation)


def compare(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    task: str | None = None,
    event: Any = None,
    max_leaf_nodes: int | None = None,
    costs: Any = None,
    categorical_features: Any = "auto",
    n_jobs: int | None = None,
    random_state: int = 0,
    groups: Any = None,
    time_order: Any = None,
    counts: Any = None,
    exposure: Any = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate the algorithms and pruning methods that suit a table, on the same folds, and recommend one.

    The recommendation is the smallest tree whose score is within one standard error of the best tree's. Since it is
    picked from many, its own score is a little optimistic. For comparison, the table also scores a constant prediction
    and a random forest. A model tree is among the learners for a number, for two classes and for an event. For
    survival times, the survival trees are compared by their concordance, and the forest has no row.

    It takes several seconds on a thousand rows, and minutes on a hundred thousand. Most of that goes to the oblique
    tree, the distilled trees' teacher and the forest. Learners that need the same trees or the same teacher share them,
    which changes no score.

    Parameters
    ----------
    X, y, sample_weight
        As for an estimator's `fit`. `y` must be a single target, or the times and statuses of a `SurvivalTree`.
    task : {"classification", "regression", "survival"}, default=None
        By default, a numeric target without `event` or `costs` means regression, and any other means classification.
        Two columns with an `event` mean survival.
    event : class, default=None
        The class whose chance is wanted. Every learner is given it, and they are then ranked by their AUC. The classic
        pruning methods are left out, since they do not size a tree for ranking. For survival times, it is the status
        that means the event.
    max_leaf_nodes : int, default=None
        The most leaves of each tree that is compared. It does not limit the forest.
    costs, categorical_features, n_jobs, random_state
        As for `CARTClassifier`. Every learner is given them.
    groups, time_order, counts, exposure
        As for an estimator's `fit`.
    verbose : bool, default=False
        Whether to show a progress bar with the time left, on standard error or in a notebook.

    Returns
    -------
    Comparison
        It prints as a table, and has the recommended `estimator`.

    Examples
    --------
    >>> from glasstree import compare
    >>> comparison = compare([[1.0], [1.5], [8.0], [8.5]], ["sound", "sound", "worn", "worn"], max_leaf_nodes=2)
    >>> comparison.measure, float(comparison.table.loc[comparison.recommended, "score"])
    ('accuracy', 1.0)
    """
    y_columns = target_columns(y, as_frame(X).shape[0])
    task_name = _task_name(task, costs, event, y_columns)

    template = ALGORITHMS["cart"][task_name](
        max_leaf_nodes=max_leaf_nodes,
        categorical_features=categorical_features,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    if costs:
        template.set_params(costs=costs)
    if event is not None:
        template.set_params(event=event)
    roles = Roles(groups, time_order, counts, exposure)
    arguments = _command_arguments(_target_arguments(task_name, y_columns), task, costs, event, roles)
    with progress.bar(switch("verbose", verbose)):
        comparison = compare_like(template, X, y, sample_weight, roles, arguments)
    warn_of_row_numbers(as_frame(X), roles)
    return comparison


def compare_like(
    template: TreeEstimator, X: Any, y: Any, sample_weight: Any, roles: Roles, arguments: Sequence[str]
) -> Comparison:
    """Compare the learners for the task of `template`, an estimator with the parameters that they all share.

    `arguments` follow `glasstree fit` in the recommended command, before the learner's own flags.
    """
    has_durations = template._task_type.has_durations
    task_name = "survival" if has_durations else template._task_type.name
    shared = {name: value for name, value in template.get_params().items() if name in _SHARED_PARAMETERS}
    has_event = shared.get("event") is not None and not has_durations
    learners = compared_learners(task_name, template.max_leaf_nodes, has_event)
    with progress.step(tr_noop("Encoding the table")):
        frame = as_frame(X)
        encoded_rows = encode_training_rows(template, frame, y, sample_weight, roles, fitted_model=None)
        if MODEL_TREE in learners and not _suits_model_tree(encoded_rows, has_event):
            del learners[MODEL_TREE]
        contenders: list[Contender] = []
        for name, learner in learners.items():
            with warnings.catch_warnings():
                if contenders:  # the first learner has given the warnings about the table
                    warnings.filterwarnings("ignore", category=DataWarning)
                prepared = learner.estimator(task_name, shared)._prepare_encoded(frame, encoded_rows, roles)
            contenders.append(Contender(prepared, learner_title(name), learner.effort))
        contenders[0].prepared.warn_of_duplicates(estimating=True)

    row_of = _ranking_row if has_event else _table_row
    if has_event:  # the constant baseline shows at once whether there are too few events
        row_of(_cross_validated(contenders[:1])[0])
    results = _cross_validated(contenders)
    rows = {name: row_of(result) for name, result in zip(learners, results, strict=True)}

    table = pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("learner")
    if is_classifier(template) or has_durations or roles.exposure is not None:
        table = table.drop(columns="r2")
    # All learners have the same measure and folds.
    measure = "auc" if has_event else results[0].score.measure
    recommended = _recommended(table, measure)
    return Comparison(
        table=table,
        measure=measure,
        recommended=recommended,
        estimator=clone(learners[recommended].estimator(task_name, shared)),
        command=shlex.join(["glasstree", "fit", *arguments, *learners[recommended].flags]),
        validation=results[0].validation,
    )


def _suits_model_tree(rows: EncodedRows, has_event: bool) -> bool:
    """Its formulas give an amount or the chance of one class, and they cannot multiply an infinite value."""
    if len(rows.targets[0].classes) not in (0, 2) and not has_event:
        return False
    X = rows.dataset.X
    if np.isinf(X.values if isinstance(X, SparseTable) else X).any():
        warn(tr("The model tree is left out, since the table has an infinite value, which a formula cannot multiply."))
        return False
    return True


def _task_name(task: str | None, costs: Any, event: Any, y_columns: dict[str, Values]) -> str:
    """The task that the user chose, or else the one that the target, the costs and the event imply."""
    if task is not None:
        task = one_of("task", task, ("classification", "regression", "survival"))
    elif len(y_columns) == 2 and event is not None:
        task = "survival"
    if task == "survival":
        if costs:
            raise InputError(tr("costs is for classification, and not for survival times. Leave it out."))
        return task
    if len(y_columns) > 1:
        message = tr(
            'compare takes a single target. Pass one column of y, or task="survival" if they are times and statuses.'
        )
        raise InputError(message)
    ((target_name, target_values),) = y_columns.items()
    looks_like_classes = bool(costs) or event is not None or kind_of(target_values, target_name) is not Kind.NUMBER
    if task is None:
        return "classification" if looks_like_classes else "regression"
    if costs and task != "classification":
        raise InputError(tr('costs is for classification. Leave it out, or use task="classification".'))
    if event is not None and task != "classification":
        raise InputError(tr('event is for classification. Leave it out, or use task="classification".'))
    return task


def _target_arguments(task_name: str, y_columns: dict[str, Values]) -> list[str]:
    if task_name != "survival":
        return ["--target", *y_columns]
    (time_name, _), (status_name, _) = time_and_status(y_columns)
    return ["--duration", time_name, "--target", status_name]


def _command_arguments(target: list[str], task: str | None, costs: Any, event: Any, roles: Roles) -> list[str]:
    """The arguments of `glasstree fit` that pose the same problem as a call of `compare`."""
    arguments = ["DATA", *target]
    if task == "classification":
        arguments += ["--task", task]
    if event is not None:
        arguments += ["--event", str(as_level(event))]
    for (actual, predicted), cost in (costs or {}).items():
        arguments += ["--cost", f"{actual}:{predicted}={cost}"]
    role_flags = {
        "--group": roles.groups,
        "--time-order": roles.time_order,
        "--count": roles.counts,
        "--exposure": roles.exposure,
    }
    for flag, values in role_flags.items():
        if values is not None:
            arguments += [flag, name_of(values) or "COLUMN"]
    return arguments


def _cross_validated(contenders: list[Contender]) -> list[CrossValidation]:
    results = cross_validate_together(contenders)
    if results is None:
        raise InputError(tr("compare needs at least two rows, to hold some out."))
    return results


def _table_row(result: CrossValidation) -> dict[str, float | None]:
    row = {
        "score": result.score.score,
        "standard_error": result.score.standard_error,
        "r2": result.score.r2,
        "n_leaves": result.n_leaves,
        "size": result.size,
        "seconds": result.seconds,
    }
    if result.score.auc is not None:
        row["auc"] = result.score.auc
    return row


def _ranking_row(result: CrossValidation) -> dict[str, float | None]:
    """The row of a learner that is judged by its AUC."""
    score = result.score
    if score.auc_standard_error is None:
        message = tr(
            "compare cannot rank the learners by AUC, since too few of the tested rows or groups have the event, or "
            "too few lack it. Add rows, or leave out the event."
        )
        raise InputError(message)
    ranking = {"score": score.auc, "standard_error": score.auc_standard_error, "ks": score.ks, "brier": score.brier}
    return _table_row(result) | ranking


def _recommended(table: pd.DataFrame, measure: str) -> str:
    """The smallest tree within one standard error of the best tree. Of equally small ones, it takes the best.

    If the best accuracy is 0.90 ± 0.02 with 30 leaves, then 0.89 with 6 leaves wins, and 0.87 with 3 leaves does not.
    """
    trees = without_baselines(table)
    losses = as_losses(trees["score"], measure)
    best = str(losses.idxmin())
    is_good_enough = losses <= losses.min() + trees["standard_error"][best]
    good_trees = trees.assign(loss=losses)[is_good_enough]
    by_size_then_loss = np.lexsort((good_trees["loss"], good_trees["size"]))
    return str(good_trees.index[by_size_then_loss[0]])
