"""Fitting again with the rarer class as the event, when the default pruning has left a single leaf."""

from dataclasses import replace

from sklearn.base import clone

from glasstree.cli.building import Setup
from glasstree.cli.console import note
from glasstree.cli.options import Learner
from glasstree.cli.parsing import parse_setting
from glasstree.data.schema import Level
from glasstree.errors import InputError, collecting_warnings, warn
from glasstree.estimators.fits.single_leaf import event_flag, suggested_event, warn_of_single_leaf
from glasstree.language import join_sentences, tr


def fit_or_rank(setup: Setup, learner: Learner, earlier_warnings: list[str]) -> tuple[Setup, list[str]]:
    """Run the fit. Return the setup whose estimator now holds the model to keep, and what the user was told here.

    None of the `earlier_warnings` is given again.
    """
    estimator = setup.estimator
    prepared = setup.prepared
    # Among more than two classes, only the user knows which one matters.
    may_fit_again = prepared.params.task.n_labels == 2 and not _has_chosen_pruning_or_event(learner)
    with collecting_warnings() as warnings:
        estimator._fit(prepared)
        event = suggested_event(estimator._fitted_model, prepared)
        if not may_fit_again:
            warn_of_single_leaf(event)
    messages = earlier_warnings + warnings
    if event is not None and may_fit_again:
        setup = _ranking_if_it_splits(setup, event, messages)
    return setup, messages[len(earlier_warnings) :]


def _has_chosen_pruning_or_event(learner: Learner) -> bool:
    names = [parse_setting(setting)[0] for setting in learner.settings or []]
    return learner.pruning is not None or any(name.partition("__")[0] in ("pruning", "event") for name in names)


def _ranking_if_it_splits(first: Setup, event: Level, messages: list[str]) -> Setup:
    """The first fit stands unless the second has something to show, so that noise gets no event that nobody chose."""

    def tell(message: str) -> None:
        note(message)
        messages.append(message)

    flag = event_flag(event)
    estimator = clone(first.estimator).set_params(event=event)
    try:
        with collecting_warnings(quietly=True) as warnings:  # most of them were given for the first fit
            prepared = first.prepare_for(estimator)
            estimator._fit(prepared)
    except InputError as error:
        failure = tr("Pruning left a single leaf, and the tree could not be fitted again with {flag}.", flag=flag)
        tell(join_sentences([failure, str(error)]))
        return first

    if all(tree.n_leaves == 1 for tree in estimator._fitted_model.trees):
        outcome = tr(
            "Pruning left a single leaf. Fitting again with {flag}, to rank the rows by the chance of {event!r}, "
            "found no split that holds up either, so the single leaf is kept.",
            flag=flag,
            event=event,
        )
        tell(outcome)
        return first

    outcome = tr(
        "Pruning by error left a single leaf, so the tree was fitted again to rank the rows by the chance of "
        "{event!r}. To get this tree directly, add {flag}. To keep the single leaf, add --pruning auto.",
        event=event,
        flag=flag,
    )
    tell(outcome)
    for message in warnings:
        if message not in messages:
            warn(message)
            messages.append(message)
    return replace(first, estimator=estimator, prepared=prepared)
