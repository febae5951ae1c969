"""Work on every part of a table, as Dask tasks. Dask alone places, spills and repeats them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dask

_FAN_IN = 8


def task(job: Callable[..., Any], *inputs: Any, name: str) -> Any:
    """What is bound into `job` goes with the task. As an input, it would draw tasks away from their rows."""
    return dask.delayed(job, name=name, pure=False)(*inputs)


def reduced(answers: Iterable[Any], combine: Callable[[Sequence[Any]], Any]) -> Any:
    """Combine in a tree of fixed shape, so that sums round alike whichever workers make them."""
    level = list(answers)
    while len(level) > 1:
        level = [
            task(combine, level[first : first + _FAN_IN], name="combine") for first in range(0, len(level), _FAN_IN)
        ]
    return level[0].compute()
