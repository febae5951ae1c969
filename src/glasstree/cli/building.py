"""From the options of a command to an estimator, and to the checked rows that it will be fitted on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.cli import builtin, durations, inputs
from glasstree.cli.console import note
from glasstree.cli.options import Algorithm, Learner, Problem, Reading
from glasstree.cli.parsing import parse_cost, parse_setting, parse_validation_rows
from glasstree.data.dataset import Dataset
from glasstree.data.durations import EXPECTED
from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles, encode_groups, encode_times
from glasstree.data.schema import Conventions, as_level
from glasstree.errors import InputError, listed, near_match, warn
from glasstree.estimators.algorithms import ALGORITHMS
from glasstree.estimators.base.fitted import BaseEnsemble, TreeEstimator
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.fits.training import PreparedFit
from glasstree.estimators.loading import load
from glasstree.language import tr
from glasstree.render.wording.summary import types_line
from glasstree.tables.columns import OpenedTable
from glasstree.tables.matching import find_name
from glasstree.tables.typed_names import levels_meant
from glasstree.tree.history import Rounding

_MAX_PARAMETERS_LISTED = 40
_TEXTBOOK_ALGORITHMS = (Algorithm.ID3, Algorithm.C45, Algorithm.CART)
# If training rows often repeat one another, it is no surprise that validation rows repeat them too.
_MIN_SHARE_DISTINCT = 0.9


@dataclass(frozen=True)
class Setup:
    """An estimator with its checked rows, so that only the fit itself is left to do."""

    estimator: TreeEstimator
    prepared: PreparedFit
    # Prepares the same rows for an estimator with other parameters. Standard input could not be read a second time.
    prepare_for: Callable[[TreeEstimator], PreparedFit]
    book_validation: tuple[pd.DataFrame, "pd.Series[Any]"] | None = None  # a dataset's own validation rows, if in use


# The rows.


def prepare(
    data: Path, problem: Problem, learner: Learner, reading: Reading, rounding: Rounding | None = None
) -> Setup:
    """Read the files and check everything."""
    problem, learner = with_event_from_settings(problem, learner)
    problem = builtin.complete_problem(data, problem)
    opened_table = inputs.open_file(data, reading)
    rows = training_rows(opened_table, problem, learner)
    estimator = build_estimator(learner, rows, problem)
    held_out_rows = rows_to_hold_out(data, learner, opened_table)
    is_users_choice = learner.validation_rows is not None

    def prepare_rows(learning: TreeEstimator) -> PreparedFit:
        prepared = _prepare_rows(learning, rows, held_out_rows, is_users_choice, problem)
        return prepared if rounding is None else prepared.with_rounding(as_frame(rows.X), rounding)

    prepared = prepare_rows(estimator)
    note(types_line(prepared.params.schema))
    validation = None
    if learner.validation is not None:
        validation = _read_validation_file(learner.validation, reading, prepared, rows)
        prepared = estimator._with_validation(prepared, *validation)
        if rows.roles.counts is None:  # two tables of counts may well list the same rows
            warn_if_not_held_out(prepared.dataset, prepared.validation, learner.validation)

    def prepare_for(other: TreeEstimator) -> PreparedFit:
        other_prepared = prepare_rows(other)
        return other_prepared if validation is None else other._with_validation(other_prepared, *validation)

    if held_out_rows is None or is_users_choice or problem.exposure is not None:
        return Setup(estimator, prepared, prepare_for)
    is_held_out = rows.X.index.isin(held_out_rows)
    return Setup(estimator, prepared, prepare_for, (rows.X[is_held_out], rows.y[is_held_out]))


def with_event_from_settings(problem: Problem, learner: Learner) -> tuple[Problem, Learner]:
    """Turn --set event=CLASS into --event CLASS, since the event decides how the target is read."""
    other_settings = []
    for setting in learner.settings or []:
        name, value = parse_setting(setting)
        if name == "event" and value is not None:
            _, _, as_typed = setting.partition("=")
            problem = replace(problem, event=value if isinstance(value, str) else as_typed)
        else:
            other_settings.append(setting)
    return problem, replace(learner, settings=other_settings)


def training_rows(opened_table: OpenedTable, problem: Problem, learner: Learner) -> inputs.TrainingRows:
    durations.check_options(problem, learner)
    needs_classes = _lacks_regressor(learner) or problem.needs_classes
    return inputs.read_training(opened_table, problem, needs_classes)


def rows_to_hold_out(data: Path, learner: Learner, opened_table: OpenedTable) -> list[int] | None:
    """Those of --validation-rows, or else a dataset's own. They count from 0."""
    if learner.validation_rows is None:
        return builtin.rows_to_hold_out(data, learner)
    if learner.validation is not None:
        raise InputError(tr("--validation and --validation-rows both give held-out rows. Leave one of them out."))
    return parse_validation_rows(learner.validation_rows, n_rows=len(opened_table.raw.places))


def with_file_details(prepared: PreparedFit, rows: inputs.TrainingRows, problem: Problem) -> PreparedFit:
    """Record what only the command line knows: how the file was written, and the name of the weights' column."""
    return replace(with_conventions(prepared, rows.conventions), weight_column=problem.weight)


def with_conventions(prepared: PreparedFit, conventions: Conventions | None) -> PreparedFit:
    schema = replace(prepared.params.schema, conventions=conventions)
    return replace(prepared, params=replace(prepared.params, schema=schema))


def require_single_tree(prepared: PreparedFit, purpose: str) -> None:
    if not prepared.trainer.makes_one_tree:
        raise needs_single_tree_error(purpose)


def needs_single_tree_error(purpose: str) -> InputError:
    message = tr(
        "{purpose} is for a single tree, and not for a forest, boosting or rules. Fit one tree.", purpose=purpose
    )
    return InputError(message)


def _prepare_rows(
    estimator: TreeEstimator,
    rows: inputs.TrainingRows,
    held_out_rows: list[int] | None,
    is_users_choice: bool,
    problem: Problem,
) -> PreparedFit:
    if held_out_rows is None:
        prepared = estimator._prepare(rows.X, rows.y, rows.weights, None, None, roles=rows.roles)
    else:
        prepared = _prepare_with_held_out_rows(estimator, rows, held_out_rows, is_users_choice)
    return with_file_details(prepared, rows, problem)


def _prepare_with_held_out_rows(
    estimator: TreeEstimator, rows: inputs.TrainingRows, held_out_rows: list[int], is_users_choice: bool
) -> PreparedFit:
    """If the pruning method has no use for the rows, only a user who chose them is warned."""
    is_held_out = rows.X.index.isin(held_out_rows)
    check_held_out_rows(is_held_out, rows.roles)
    prepared = estimator._prepare(rows.X, rows.y, weights_without(held_out_rows, rows), None, None, roles=rows.roles)
    pruning = prepared.trainer.pruning
    if not is_users_choice and (pruning is None or not pruning._uses_validation()):
        return prepared
    columns = (rows.X, rows.y, rows.roles.counts, rows.roles.exposure)
    held_out = [None if column is None else column[is_held_out] for column in columns]
    return estimator._with_validation(prepared, *held_out)


def weights_without(held_out_rows: list[int], rows: inputs.TrainingRows) -> Array:
    """The held-out rows get a weight of 0. Dropping them would change the numbers of the other rows."""
    weights = 1.0 if rows.weights is None else rows.weights
    return np.where(rows.X.index.isin(held_out_rows), 0.0, weights)


def check_held_out_rows(is_held_out: Array, roles: Roles) -> None:
    n_rows = len(is_held_out)
    groups = encode_groups(roles.groups, n_rows, kept=None)
    if groups is not None and np.isin(groups[is_held_out], groups[~is_held_out]).any():
        message = tr("--validation-rows holds out only part of a group. Name whole groups, or leave out --group.")
        raise InputError(message)
    times = encode_times(roles.time_order, n_rows, kept=None)
    if times is None or not is_held_out.any():
        return
    first_held_out_time = times[is_held_out].min()
    if (times[~is_held_out] >= first_held_out_time).any():
        raise InputError(tr("--validation-rows must be later than all other rows, or else leave out --time-order."))


def _read_validation_file(
    path: Path, reading: Reading, prepared: PreparedFit, rows: inputs.TrainingRows
) -> tuple[pd.DataFrame, Any, "pd.Series[Any] | None", "pd.Series[Any] | None"]:
    """Its features, targets, counts and exposure."""
    counts = rows.roles.counts
    target = prepared.params.task.targets[0]
    opened_table = inputs.open_file(path, reading, rows.conventions)
    count_column = None if counts is None else find_name(opened_table.raw, counts.name)
    found = inputs.read_labelled(opened_table, prepared.params.schema, target, weight=count_column)
    return found.X, found.y, found.weights, found.exposure


def warn_if_not_held_out(training: Dataset, validation: Dataset | None, path: Path) -> None:
    if validation is None:
        return
    training_hashes = _row_hashes(training)
    are_all_in_training = _row_hashes(validation).isin(training_hashes).all()
    if are_all_in_training and training_hashes.nunique() > _MIN_SHARE_DISTINCT * len(training_hashes):
        warn(tr("Every row of {path} is also a training row, so it is not held out. See --validation-rows.", path=path))


def _row_hashes(dataset: Dataset) -> "pd.Series[int]":
    given_targets = dataset.y[:, :EXPECTED]  # a fit adds the expected events only to its own survival times
    table = pd.DataFrame(np.hstack([dataset.X, given_targets]))
    return pd.util.hash_pandas_object(table, index=False)


# The estimator.


def open_model(path: Path, tree: int | None = None, times: str | None = None) -> TreeEstimator:
    """Load a model, or only the tree that --tree names, counting from 1. `times` is the text of --times."""
    estimator: TreeEstimator = load(path)
    durations.show_at_times(estimator, times)
    if tree is None:
        return estimator
    members: list[TreeEstimator] = [estimator]
    if isinstance(estimator, BaseEnsemble):
        members = list(estimator.estimators_)
    if tree > len(members):
        message = tr(
            "--tree must be at most {n_trees:,}, the number of trees in {path}.", n_trees=len(members), path=path
        )
        raise InputError(message)
    return members[tree - 1]


def build_estimator(
    learner: Learner, rows: inputs.TrainingRows, problem: Problem, labels: Iterable[Any] = ()
) -> TreeEstimator:
    """The unfitted estimator that the options describe. Give all classes as `labels` if `rows` is part of a table."""
    estimator = estimator_class(learner, rows.classify, problem)(pruning="auto", n_jobs=-1)
    if problem.duration is not None:
        labels = rows.y.iloc[:, 1].unique().tolist()
    elif isinstance(rows.y.dtype, pd.CategoricalDtype):  # as in Weka and C4.5, the class declared first wins a tie
        estimator.set_params(class_priority=rows.y.cat.categories.tolist())
    if problem.needs_classes:
        labels = labels or rows.y.unique().tolist()
    apply_options(estimator, learner, problem, labels)
    return estimator


def apply_options(estimator: TreeEstimator, learner: Learner, problem: Problem, labels: Iterable[Any]) -> None:
    """Set the parameters that options were given for, and no others. `labels` are any classes or statuses."""
    if learner.pruning is not None:
        estimator.set_params(pruning=learner.pruning.replace("-", "_"))
    if learner.max_depth is not None:
        estimator.set_params(max_depth=learner.max_depth)
    if learner.textbook is not None:
        estimator.set_params(textbook=learner.textbook.value)
    if learner.max_leaves is not None:
        estimator.set_params(max_leaf_nodes=learner.max_leaves)
    if learner.interval is not None:
        _check_can_have_intervals(estimator)
        estimator.set_params(interval=learner.interval)
    if estimator._task_type.has_durations:
        durations.apply_options(estimator, learner)
    if problem.cost:
        class_by_name = {str(label): as_level(label) for label in labels}
        estimator.set_params(costs=dict(parse_cost(cost, class_by_name) for cost in problem.cost))
    if problem.event is not None:
        (event,) = levels_meant([problem.event], map(as_level, labels))
        estimator.set_params(event=event)
    _apply_settings(estimator, learner.settings or [])


def _check_can_have_intervals(estimator: TreeEstimator) -> None:
    if estimator._task_type.has_probabilities:
        message = tr(
            "--interval is for predicting a number, and this model predicts a class. Leave it out. For the chance of "
            "each class, use predict --proba."
        )
        raise InputError(message)
    if not isinstance(estimator, SingleTreeRegressor):
        raise needs_single_tree_error("--interval")


def _lacks_regressor(learner: Learner) -> bool:
    return learner.algorithm is not None and "regression" not in ALGORITHMS[learner.algorithm]


def _algorithm(learner: Learner, classify: bool) -> Algorithm:
    if learner.textbook is None:
        return learner.algorithm or Algorithm.CART
    if learner.algorithm is None:
        return Algorithm.ID3 if classify else Algorithm.CART  # the first that each book teaches for such a target
    if learner.algorithm not in _TEXTBOOK_ALGORITHMS:
        message = tr(
            "--textbook is for id3, c45 and cart, and not for --algorithm {algorithm}. Leave one of them out.",
            algorithm=learner.algorithm,
        )
        raise InputError(message)
    return learner.algorithm


def estimator_class(learner: Learner, classify: bool, problem: Problem) -> type[TreeEstimator]:
    if problem.duration is not None:
        return ALGORITHMS[learner.algorithm or Algorithm.CTREE]["survival"]
    algorithm = _algorithm(learner, classify)
    if classify:
        return ALGORITHMS[algorithm]["classification"]
    if _lacks_regressor(learner):
        raise _needs_classes_error(f"--algorithm {algorithm}")
    if problem.needs_classes:
        raise _needs_classes_error("--cost" if problem.cost else "--event")
    return ALGORITHMS[algorithm]["regression"]


def _needs_classes_error(flag: str) -> InputError:
    return InputError(tr("{flag} is for classification. Leave it out, or use --task classification.", flag=flag))


def _apply_settings(estimator: TreeEstimator, settings: list[str]) -> None:
    """Apply each --set."""
    parameters = dict(parse_setting(setting) for setting in settings)
    # Names such as pruning__cv come last, since another setting may change the method that they belong to.
    for name in sorted(parameters, key=lambda name: "__" in name):
        known_names = _parameter_names(estimator)
        if name not in known_names:
            message = tr(
                "--set: there is no parameter {name!r} here.{suggestion} There are {names}.",
                name=name,
                suggestion=near_match(name, known_names),
                names=listed(known_names, most=_MAX_PARAMETERS_LISTED),
            )
            raise InputError(message)
        estimator.set_params(**{name: parameters[name]})


def _parameter_names(estimator: TreeEstimator) -> list[str]:
    names = list(estimator.get_params(deep=False))
    method = estimator._pruning_method(estimator.pruning)
    if method is not None:
        names += [f"pruning__{option}" for option in method.get_params()]
    return names
