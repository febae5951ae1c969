"""Cuts and categories as the user writes them, and as a tree holds them."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from glasstree.data.schema import Column, Kind, Level, as_level
from glasstree.data.values import decode_value, encode_values, has_zone
from glasstree.errors import InputError, listed, near_match
from glasstree.language import tr, tr_noop

MAX_TEXT_LENGTH = 10_000  # of a name, a decision or a note
_LOWEST_CUT = "-inf"  # growing gives it if a column holds that value, and JSON has no number for it
# A bare number has no unit. pandas would read "1,5 days" as 15 days, and "today" as another cut on each day.
_UNCLEAR_TIME = re.compile(r"^\s*\d+\s*$|\d,\d|^\D*$")

_EXPECTED_CUTS = {
    Kind.NUMBER: tr_noop("a finite number"),
    Kind.DATE: tr_noop('a date, such as "2024-03-31"'),
    Kind.DATETIME: tr_noop('a date and time, such as "2024-03-31 18:00"'),
    Kind.TIME: tr_noop('a time of day, such as "18:00"'),
    Kind.DURATION: tr_noop('a duration, such as "30 days"'),
}


def is_list(value: object) -> bool:
    is_scalar = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_scalar


def encode_cuts(at: Any, column: Column) -> list[float]:
    """One cut or a list of them, as rising encoded values."""
    if column.kind is Kind.CATEGORY:
        message = tr(
            "{name!r} holds categories, which have no order to cut. Give groups, and not at.", name=column.name
        )
        raise InputError(message)
    given = list(at) if is_list(at) else [at]
    cuts = [_encode_cut(value, column) for value in given]
    if any(low >= high for low, high in pairwise(cuts)):
        raise InputError(tr("The cuts must rise, without repeats, but they are {cuts}.", cuts=listed(given)))
    return cuts


def _encode_cut(value: Any, column: Column) -> float:
    if column.kind is Kind.ORDERED:
        return category_code(value, column)
    cut = _encode_number(value) if column.kind is Kind.NUMBER else _encode_time(value, column)
    if math.isnan(cut):
        message = tr(
            "A cut on {name!r} must be {expected}, not {value!r}.",
            name=column.name,
            expected=tr(_EXPECTED_CUTS[column.kind]),
            value=value,
        )
        raise InputError(message)
    return cut + 0.0  # adding zero turns -0.0 into 0.0


def _encode_number(value: Any) -> float:
    """NaN if it is none. A float32 is read as the decimal that it prints as, as in training."""
    if isinstance(value, str):
        return -math.inf if value == _LOWEST_CUT else math.nan
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real | Decimal):
        return math.nan
    number = float(str(value) if isinstance(value, int | np.floating) else value)
    return number if math.isfinite(number) else math.nan


def _encode_time(value: Any, column: Column) -> float:
    """NaN if it is none."""
    is_time = isinstance(value, dt.date | dt.time | dt.timedelta | np.datetime64 | np.timedelta64)
    is_text = isinstance(value, str) and _UNCLEAR_TIME.search(value) is None
    if not is_time and not is_text:
        return math.nan
    if is_text and column.kind is Kind.DATE:
        with suppress(ValueError):  # pandas 2 reads no text beyond the year 2262, and is left the other forms
            value = dt.date.fromisoformat(value)
    values = np.array([value], dtype=object)
    if has_zone(values, column.name) and not column.utc:
        raise InputError(tr("The times of {name!r} have no time zone. Give the cut without one.", name=column.name))
    try:
        return float(encode_values(values, column.name, column.kind)[0])
    except InputError:
        return math.nan


def plain_cut(cut: float, column: Column) -> Level:
    """The inverse of encoding a cut, as a value that JSON can hold."""
    if cut == -math.inf:
        return _LOWEST_CUT
    value = decode_value(column, cut)
    if column.kind is Kind.DURATION:
        return str(pd.Timedelta(value))
    is_short_integer = column.kind is Kind.NUMBER and repr(value).endswith(".0")
    return int(value) if is_short_integer else as_level(value)


def category_code(value: Any, column: Column) -> int:
    code = column.codes.get(as_level(value))
    if code is not None:
        return code
    if pd.isna(value) is True:
        raise InputError(tr("A missing value is no category. Say where such rows go with missing."))
    message = tr(
        "{name!r} has no category {value!r}. Its categories are {categories}.",
        name=column.name,
        value=value,
        categories=listed(column.levels),
    )
    raise InputError(message + near_match(value, column.levels))


def encode_groups(groups: Any, column: Column) -> list[list[int]]:
    """The codes of each group's categories."""
    if not column.kind.has_levels:
        raise InputError(tr("{name!r} has no categories to group. Give its cuts with at.", name=column.name))
    given = list(groups) if is_list(groups) else []
    if not given or not all(map(is_list, given)):
        message = tr('groups must be a list of lists, such as [["a", "b"], ["c"]], not {value!r}.', value=groups)
        raise InputError(message)
    codes_by_group = [sorted({category_code(value, column) for value in group}) for group in given]
    seen: set[int] = set()
    for codes in codes_by_group:
        repeated = [column.levels[code] for code in codes if code in seen]
        if repeated:
            raise InputError(tr("The groups overlap in {values}. Put each category in one.", values=listed(repeated)))
        seen.update(codes)
    return codes_by_group


def checked_text(name: str, text: Any) -> str | None:
    """A name, an action or a note. None and blank text remove it."""
    if text is None:
        return None
    if not isinstance(text, str) or len(text) > MAX_TEXT_LENGTH:
        message = tr("{name} must be None, or text of at most {limit:,} characters.", name=name, limit=MAX_TEXT_LENGTH)
        raise InputError(message)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(tr("{text!r} is not valid text, so it could not be saved.", text=text)) from None
    return str(text) if text.strip() else None
