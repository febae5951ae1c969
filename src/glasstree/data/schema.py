"""What a model knows of its columns and targets."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from numbers import Integral
from typing import TypeAlias

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.precision import FULL_WIDTH
from glasstree.errors import InputError, listed, near_match
from glasstree.language import join_sentences, tr, tr_plural

# One category or class. As in R, the levels of a column are its categories.
Level: TypeAlias = bool | int | float | str


class Kind(StrEnum):
    """How a column's values are encoded as float64. In every kind, a missing value is NaN."""

    NUMBER = "number"
    CATEGORY = "category"  # the position in `levels`
    ORDERED = "ordered"  # the same, but split by threshold
    DATE = "date"  # days since 1970
    DATETIME = "datetime"  # microseconds since 1970, exact in float64 from 1685 to 2255
    TIME = "time"  # microseconds since midnight
    DURATION = "duration"  # microseconds

    @property
    def has_levels(self) -> bool:
        return self in (Kind.CATEGORY, Kind.ORDERED)


@dataclass(frozen=True)
class Column:
    """One feature, as it was in training."""

    name: str
    kind: Kind = Kind.NUMBER
    levels: tuple[Level, ...] = ()
    has_missing: bool = False  # whether any training value was missing
    utc: bool = False  # whether the training times had a zone; they are then held in UTC
    width: int = FULL_WIDTH  # 32 or 16 if its thresholds are training values that were floats of so many bits

    @cached_property
    def codes(self) -> dict[Level, int]:
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Conventions:
    """How the training file was written, so that the command line reads later files in the same way."""

    separator: str = ""
    na: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    merge_spellings: bool = False
    value_labels: tuple[tuple[str, str, str], ...] = ()  # a column, a code and its label
    missing_ranges: tuple[tuple[str, float, float], ...] = ()  # a column, and the lowest and highest missing code


@dataclass(frozen=True)
class Schema:
    """The features of a model, in the order of the columns of X."""

    columns: tuple[Column, ...]
    named: bool  # false for arrays, whose columns are called x0, x1, … and matched by position
    conventions: Conventions | None = None

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def all_numbers(self) -> bool:
        return {column.kind for column in self.columns} <= {Kind.NUMBER}

    @cached_property
    def is_whole(self) -> Array:
        """By column, whether its encoded values are whole numbers by their kind."""
        if self.all_numbers:
            return np.zeros(len(self.columns), bool)
        return np.array([column.kind is not Kind.NUMBER for column in self.columns])

    @cached_property
    def flag_codes(self) -> Array | None:
        """If all columns are booleans, (2, columns): the codes of False and of True, or NaN for one that is lacking."""
        codes_by_levels: dict[tuple[Level, ...], tuple[float, float]] = {
            (False, True): (0.0, 1.0),
            (False,): (0.0, np.nan),
            (True,): (np.nan, 0.0),
        }
        codes = []
        for column in self.columns:
            if column.levels not in codes_by_levels or not isinstance(column.levels[0], bool):
                return None
            codes.append(codes_by_levels[column.levels])
        return np.array(codes).T.copy()

    @cached_property
    def narrow_columns(self) -> dict[int, int]:
        """The width of each column of narrow floats, keyed by its position."""
        return {position: column.width for position, column in enumerate(self.columns) if column.width != FULL_WIDTH}

    def lacking(self, absent: list[str], present: list[str]) -> InputError:
        """The error for a table that lacks the `absent` columns. It suggests one of the table's unused columns."""
        unused = sorted(set(present) - set(self.names))
        problem = tr_plural(
            "The table lacks {n:,} column that the model was fitted with: {names}.",
            "The table lacks {n:,} columns that the model was fitted with: {names}.",
            len(absent),
            names=listed(absent),
        )
        advice = tr("Add or rename them; an empty column counts as missing values.")
        return InputError(join_sentences([problem + near_match(absent[0], unused), advice]))


@dataclass(frozen=True)
class Duration:
    """The time that goes with a status. The status says whether it ended in the event or was censored."""

    name: str  # of the times' column
    event: Level
    censored: Level | None = None  # None if every training row had the event


@dataclass(frozen=True)
class Target:
    """One column that is predicted."""

    name: str
    classes: tuple[Level, ...] = ()  # sorted; empty for regression
    # If it is a count that is predicted as a rate: the name of the exposure's column, which may be empty.
    exposure: str | None = None
    duration: Duration | None = None  # if it is the status of a survival time

    @property
    def levels(self) -> tuple[Level, ...]:
        """The classes, or the statuses of survival times. A number has none."""
        if self.duration is None:
            return self.classes
        return tuple(status for status in (self.duration.event, self.duration.censored) if status is not None)

    @cached_property
    def labels(self) -> Array:
        """The classes as `predict` returns them."""
        types = {type(label) for label in self.classes}
        if types == {int}:
            return pd.Index(self.classes).to_numpy(copy=True)  # NumPy would make floats of 1 beside 2⁶³
        if types in ({bool}, {float}):
            return np.array(self.classes)
        return np.array(self.classes, dtype=object)

    def code_of(self, label: object, parameter: str) -> int:
        """The code of a class that the user named in a parameter."""
        level = as_level(label)
        if level not in self.classes:
            message = tr(
                "{parameter} names the class {label!r}, but the classes are {classes}.",
                parameter=parameter,
                label=label,
                classes=listed(self.classes),
            )
            raise InputError(message + near_match(label, self.classes))
        return self.classes.index(level)


def as_level(value: object) -> Level:
    """A category as a plain value that a model file can hold. Anything else, such as an interval, is its text."""
    if type(value) is str:
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, float | np.floating) and np.isfinite(value):
        return float(value)
    if isinstance(value, bytes | bytearray | memoryview):  # database drivers give any of these for a binary column
        return repr(bytes(value))
    return str(value)


def sorted_levels(levels: set[Level]) -> tuple[Level, ...]:
    """Sort levels of mixed types: numbers first, then text."""
    return tuple(sorted(levels, key=lambda level: (isinstance(level, str), level)))


def column_position(names: list[str], column: object, parameter: str) -> int:
    """The position of a column that a parameter gives by name or by number."""
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    if str(column) not in names:
        message = tr(
            "{parameter} names the column {column!r}, but the columns are {names}.",
            parameter=parameter,
            column=column,
            names=listed(names),
        )
        raise InputError(message + near_match(column, names))
    return names.index(str(column))
