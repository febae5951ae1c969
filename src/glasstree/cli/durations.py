"""The options for survival times: --duration, which makes a survival tree, and --times."""

from dataclasses import replace

from glasstree.cli.options import Algorithm, Learner, Problem
from glasstree.cli.parsing import parse_setting, parse_times
from glasstree.errors import InputError
from glasstree.estimators.algorithms import ALGORITHMS, SURVIVAL_PARAMETERS
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.language import tr
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import MAX_TIMES, as_survival


def check_options(problem: Problem, learner: Learner) -> None:
    """Refuse those that make no sense with survival times, or none without them."""
    if problem.duration is None:
        if learner.times is not None:
            raise InputError(tr("--times is for a survival tree. Add --duration COLUMN, or leave it out."))
        return
    check_suit_survival(problem, learner)


def check_suit_survival(problem: Problem, learner: Learner) -> None:
    value_by_flag = {
        "--task": problem.task,
        "--cost": problem.cost or None,
        "--exposure": problem.exposure,
        "--textbook": learner.textbook,
        "--interval": learner.interval,
    }
    for flag, value in value_by_flag.items():
        if value is not None:
            raise InputError(tr("{flag} is not for survival times (--duration). Leave it out.", flag=flag))
    if learner.algorithm is not None and "survival" not in ALGORITHMS[learner.algorithm]:
        message = tr(
            "--algorithm {algorithm} is not for survival times (--duration). Use ctree for log-rank tests, cart for "
            "the deviance, or distilled to imitate a forest.",
            algorithm=learner.algorithm,
        )
        raise InputError(message)
    names = [parse_setting(setting)[0] for setting in learner.settings or []]
    if learner.algorithm not in (None, Algorithm.CTREE) and "alpha" in names:
        message = tr(
            "alpha is the level of the log-rank tests, which --algorithm {algorithm} does not use. Leave one of them "
            "out. For the price of a leaf under cart, use --set pruning__alpha.",
            algorithm=learner.algorithm,
        )
        raise InputError(message)


def apply_options(estimator: TreeEstimator, learner: Learner) -> None:
    """Set the parameters that only a survival tree has."""
    if learner.algorithm is not None:
        estimator.set_params(**SURVIVAL_PARAMETERS[learner.algorithm])
    if learner.times is not None:
        estimator.set_params(times=list(_times_to_show(learner.times)))


def check_has_times(model: Model) -> None:
    if not model.task.has_durations:
        raise InputError(tr("--times is for a survival tree, and this model is not one. Leave it out."))


def show_at_times(estimator: TreeEstimator, text: str | None) -> None:
    """Make a saved model give its survival at the times of --times. It keeps whole curves, so it needs no rows."""
    if text is None:
        return
    model = estimator._fitted_model
    check_has_times(model)
    times = _times_to_show(text)
    estimator.set_params(times=list(times))
    estimator._set_model(replace(model, task=replace(as_survival(model.task), times=times)))


def _times_to_show(text: str) -> tuple[float, ...]:
    times = parse_times(text)
    if len(times) > MAX_TIMES:
        message = tr("--times may have at most {limit} values here. For more, use glasstree predict.", limit=MAX_TIMES)
        raise InputError(message)
    return times
