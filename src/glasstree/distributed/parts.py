"""One part of a table, as a worker sees it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.frames import Frame, Values, as_frame
from glasstree.data.targets import target_columns
from glasstree.data.weights import checked_weights
from glasstree.errors import DataWarning, InputError, noting_warnings, warn

_MOST_WARNINGS = 10


class Labelled(NamedTuple):
    X: Frame  # with the other columns too, which spares a copy
    y: dict[str, Values]
    weights: Array


@dataclass(frozen=True)
class Reader:
    features: list[Any]
    target: Any
    weight: Any = None
    load: Callable[[Any], pd.DataFrame | None] | None = None  # for sources that are not tables yet

    @contextmanager
    def reading(self, source: Any, number: int) -> Iterator[tuple[Labelled | None, list[str]]]:
        """The rows that weigh anything, if there are any; and the warnings."""
        with keeping_warnings(None if self.load is None else source) as noted:
            table = source if self.load is None else self.load(source)
            try:
                yield None if table is None else self._labelled(table), noted
            except InputError as error:
                raise InputError(f"In {f'partition {number}' if self.load is None else source}: {error}") from error

    def _labelled(self, table: pd.DataFrame) -> Labelled | None:
        weights = np.ones(len(table)) if self.weight is None else checked_weights(table[self.weight], len(table))
        if not weights.all():
            table, weights = table[weights > 0], weights[weights > 0]
        if not len(table):
            return None
        return Labelled(as_frame(table), target_columns(table[self.target], len(table)), weights)


class Parts(NamedTuple):
    sources: list[Any]  # delayed tables, or what the reader loads
    reader: Reader


@contextmanager
def keeping_warnings(file: object | None) -> Iterator[list[str]]:
    """Nobody would see them on a worker. After the block, each begins with any file that it is about."""
    with noting_warnings(quietly=True) as noted:
        yield noted
    if file is not None:
        noted[:] = [f"{file}: {text}" for text in noted]


def first_warnings(by_part: Iterable[list[str]]) -> list[str]:
    """There can be some for each part."""
    return list(dict.fromkeys(chain.from_iterable(by_part)))[: _MOST_WARNINGS + 1]


def tell(warnings: list[str]) -> None:
    for text in warnings[:_MOST_WARNINGS]:
        warn(text, DataWarning)
    if len(warnings) > _MOST_WARNINGS:
        warn("There are more such warnings.", DataWarning)
