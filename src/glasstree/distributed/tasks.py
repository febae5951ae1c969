"""Work on every part of a table, as Dask tasks. Placing, spilling and repeating them is left to Dask."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import dask

from glasstree import progress
from glasstree.language import current_language, using_language

_FAN_IN = 8  # the number of results that one task combines


def delayed_call(job: Callable[..., Any], *inputs: Any, name: str) -> Any:
    """A delayed call of `job`.

    Whatever all tasks share should be bound into `job`, so that it travels with each. If it were an input, Dask would
    move the tasks toward it and away from their rows.
    """
    return dask.delayed(in_current_language(job), name=name, pure=False)(*inputs)


def in_current_language(job: Callable[..., Any]) -> Callable[..., Any]:
    """The job, made to give its errors and warnings in the user's language, which a worker does not know."""
    return partial(_run_in_language, current_language(), job)


def _run_in_language(code: str, job: Callable[..., Any], *inputs: Any) -> Any:
    with using_language(code):
        return job(*inputs)


def combine_all(answers: Iterable[Any], combine: Callable[[Sequence[Any]], Any], activity: str | None = None) -> Any:
    """Combine delayed results and compute the outcome. With an `activity`, it reports how many results are ready.

    They are combined in a tree of fixed shape, so that sums are rounded alike whichever workers make them.
    """
    answers = list(answers)
    pending = answers
    while len(pending) > 1:
        batches = [pending[start : start + _FAN_IN] for start in range(0, len(pending), _FAN_IN)]
        pending = [delayed_call(combine, batch, name="combine") for batch in batches]
    if activity is None or not progress.is_wanted():
        return pending[0].compute()

    # Waiting for the answers themselves would keep them all in memory, so each gets an empty task that follows it.
    markers = [delayed_call(_forget, answer, name="done") for answer in answers]
    with progress.step(activity):
        outcome, *markers = dask.persist(pending[0], *markers)
        follow(markers, activity)
        return outcome.compute()


def _forget(answer: Any) -> None:
    """A task that only shows that its input is ready."""


def follow(persisted: Sequence[Any], activity: str) -> None:
    """If anyone listens, wait for tasks on a cluster and report their progress. An error is left to their user."""
    if not progress.is_wanted():
        return
    from distributed import as_completed, futures_of

    futures = futures_of(persisted)
    if not futures:  # without a cluster, they have run already
        return
    with progress.step(activity):
        for future in progress.reporting(as_completed(futures), activity, len(futures)):
            if future.status != "finished":
                break
