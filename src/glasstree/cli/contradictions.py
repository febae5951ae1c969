"""Refusing the options that describe another model than the saved one. Those that agree with it may be given again."""

from dataclasses import replace
from functools import partial

from glasstree.cli import building, durations
from glasstree.cli.options import Learner, Problem, TaskName
from glasstree.cli.parsing import parse_order
from glasstree.cli.resuming import Start
from glasstree.data.schema import Kind
from glasstree.errors import InputError
from glasstree.language import join_sentences, tr
from glasstree.model_file.parameters import encode_parameter
from glasstree.tables.matching import find_column, find_name
from glasstree.tables.raw import RawTable
from glasstree.tables.typed_names import levels_meant


def check_options_agree(start: Start, problem: Problem, learner: Learner, raw: RawTable) -> None:
    problem = _without_survival_options(start, problem, learner, raw)
    _check_target(start, problem, raw)
    _check_columns(start, problem, raw)
    _check_estimator(start, problem, learner)


def _without_survival_options(start: Start, problem: Problem, learner: Learner, raw: RawTable) -> Problem:
    """Check --duration, and a survival tree's --event. The problem that is left has the model's own for both."""
    target = start.estimator._fitted_model.task.targets[0]
    duration = target.duration
    if duration is None:
        if problem.duration is not None:
            raise _contradiction(start, "--duration", tr("It is not a survival tree."))
        return problem
    durations.check_suit_survival(problem, learner)
    if _is_another_column(start, problem.duration, duration.name, raw, "--duration"):
        raise _contradiction(start, "--duration", tr("Its times are in {name!r}.", name=duration.name))
    if problem.event is not None and levels_meant([problem.event], target.levels) != [duration.event]:
        raise _contradiction(start, "--event", tr("Its event is {event!r}.", event=duration.event))
    return replace(problem, duration=duration.name, event=None)


def _is_another_column(start: Start, typed: str | None, own_name: str, raw: RawTable, flag: str) -> bool:
    """With --model, a column may have another name in a table that lacks the old one."""
    own_column = find_name(raw, own_name)
    may_be_renamed = start.is_named and own_column is None
    return typed is not None and not may_be_renamed and find_column(raw, typed, flag) != own_column


def _check_target(start: Start, problem: Problem, raw: RawTable) -> None:
    task = start.estimator._fitted_model.task
    name = task.targets[0].name
    if _is_another_column(start, problem.target, name, raw, "--target"):
        raise _contradiction(start, "--target", tr("It predicts {name!r}.", name=name))

    if problem.exposure is not None and not task.has_exposure:
        raise _contradiction(start, "--exposure", tr("It was fitted without an exposure."))
    if task.has_probabilities and problem.task is TaskName.REGRESSION:
        raise _contradiction(start, "--task", tr("It predicts a class."))
    if not task.has_probabilities and problem.needs_classes:
        raise _contradiction(start, "--cost" if problem.cost else "--event", tr("It predicts a number."))
    if not task.has_probabilities and problem.task is TaskName.CLASSIFICATION:
        raise _contradiction(start, "--task", tr("It predicts a number."))


def _check_columns(start: Start, problem: Problem, raw: RawTable) -> None:
    columns = {find_name(raw, column.name): column for column in start.estimator._fitted_model.schema.columns}
    for name in problem.ignore or ():
        if find_column(raw, name, "--ignore") in columns:
            raise _contradiction(start, "--ignore", tr("It has {name!r} among its columns.", name=name))
    for name in problem.categorical or ():
        column = columns.get(find_column(raw, name, "--categorical"))
        if column is not None and not column.kind.has_levels:
            raise _contradiction(start, "--categorical", tr("It does not take {name!r} as categories.", name=name))
    for text in problem.ordered or ():
        name, categories = parse_order(text, partial(find_name, raw))
        column = columns.get(find_column(raw, name, "--ordered"))
        if column is None:
            continue
        order = [level for level in levels_meant(categories, column.levels) if level in column.codes]
        if column.kind is not Kind.ORDERED or tuple(order) != column.levels:
            raise _contradiction(start, "--ordered", tr("It does not have that order for {name!r}.", name=name))


def _check_estimator(start: Start, problem: Problem, learner: Learner) -> None:
    saved = start.estimator
    task = saved._fitted_model.task
    saved_class = saved._glasstree_class
    if learner.algorithm and building.estimator_class(learner, task.has_probabilities, problem) is not saved_class:
        raise _contradiction(start, "--algorithm", tr("It is a {name}.", name=saved_class.__name__))

    asked = saved._as_fitted()
    building.apply_options(asked, learner, problem, task.targets[0].classes)
    asked_parameters = asked.get_params(deep=False)
    for name, value in saved.get_params(deep=False).items():
        if name != "n_jobs" and encode_parameter(asked_parameters[name]) != encode_parameter(value):
            setting = f"{name}={asked_parameters[name]!r}"
            raise _contradiction(start, setting, tr("It has {name}={value!r}.", name=name, value=value))


def _contradiction(start: Start, option: str, fact: str) -> InputError:
    cause = tr("{option} contradicts the model in {path}.", option=option, path=start.path)
    if start.is_named:
        fix = tr("Leave that option out, or leave out --model to start from one leaf.")
    else:
        fix = tr("Leave that option out, or give -o another name to start from one leaf.")
    return InputError(join_sentences([cause, fact, fix]))
