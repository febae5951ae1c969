"""Finding what kind of values a column holds, encoding them as float64, and decoding them again."""

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.frames import Values
from glasstree.data.schema import Column, Kind, Level, as_level
from glasstree.errors import InputError
from glasstree.language import tr, tr_noop

MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH = dt.datetime(1970, 1, 1)
_ZONE = re.compile(r"\d[T ]\d[\d:.,]* *[-+Z]")  # in ISO 8601, a zone follows the time of day
_DATE_DTYPES = ("date32", "date64", "datetime64[D")  # how the names of dtypes without a time of day begin

_KIND_OF_DTYPE = {"i": Kind.NUMBER, "u": Kind.NUMBER, "f": Kind.NUMBER, "m": Kind.DURATION}
# The keys are the answers of pandas' `infer_dtype`.
_KIND_OF_OBJECTS = {
    "integer": Kind.NUMBER,
    "floating": Kind.NUMBER,
    "mixed-integer-float": Kind.NUMBER,
    "decimal": Kind.NUMBER,
    "empty": Kind.NUMBER,
    "date": Kind.DATE,
    "datetime": Kind.DATETIME,
    "datetime64": Kind.DATETIME,
    "period": Kind.DATETIME,
    "time": Kind.TIME,
    "timedelta": Kind.DURATION,
    "timedelta64": Kind.DURATION,
}
CONTENTS_BY_KIND = {
    Kind.NUMBER: tr_noop("number values"),
    Kind.CATEGORY: tr_noop("category values"),
    Kind.ORDERED: tr_noop("ordered values"),
    Kind.DATE: tr_noop("date values"),
    Kind.DATETIME: tr_noop("datetime values"),
    Kind.TIME: tr_noop("time values"),
    Kind.DURATION: tr_noop("duration values"),
}


def kind_of(values: Values, name: str) -> Kind:
    """The kind of a column, from its dtype or else from its objects. `name` is for messages."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Kind.ORDERED if dtype.ordered else Kind.CATEGORY
    if dtype.kind == "c":
        message = tr("Complex data not supported: split {name!r} into its real and imaginary parts.", name=name)
        raise InputError(message)
    if dtype.kind in _KIND_OF_DTYPE:
        return _KIND_OF_DTYPE[dtype.kind]
    if isinstance(dtype, pd.PeriodDtype):
        return Kind.DATETIME
    if dtype.kind == "M":
        return Kind.DATE if str(dtype).startswith(_DATE_DTYPES) else Kind.DATETIME
    if dtype.kind != "O" or isinstance(dtype, pd.StringDtype):
        return Kind.CATEGORY
    return _kind_of_objects(np.asarray(values, dtype=object))


def _kind_of_objects(objects: Array) -> Kind:
    known = objects[~pd.isna(objects)]
    kind = _KIND_OF_OBJECTS.get(pd.api.types.infer_dtype(known), Kind.CATEGORY)
    # A datetime is also a date, and must not lose its time of day.
    if kind is Kind.DATE and any(isinstance(day, dt.datetime) for day in known):
        return Kind.DATETIME
    return kind


def distinct_values(values: Values, name: str) -> tuple[Array, list[Any]]:
    """Each row's position among the distinct values, which is -1 if it is missing, and those values.

    For ["b", "a", None, "b"] they are [0, 1, -1, 0] and ["b", "a"].
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.codes, values.categories.tolist()
    try:
        positions, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError) as error:
        message = tr(
            "The column {name!r} holds lists or other nested values. Give each cell one number, text or date.",
            name=name,
        )
        raise InputError(message) from error
    return positions, python_values(distinct)


def python_values(values: Values) -> list[Any]:
    """NumPy's own `tolist` turns nanoseconds into integers, so this gives it microseconds wherever they are exact."""
    if isinstance(values, np.ndarray) and values.dtype.str.endswith("[ns]"):
        coarser = values.astype(f"{values.dtype.kind}8[us]")
        if np.array_equal(coarser, values, equal_nan=True):
            values = coarser
    return list(values.tolist())


def distinct_levels(values: Values, name: str) -> tuple[Array, list[Level]]:
    """Like `distinct_values`, but with the values converted to the plain types that a model stores."""
    positions, distinct = distinct_values(values, name)
    return positions, [as_level(value) for value in distinct]


def recode(positions: Array, distinct: list[Level], codes: dict[Level, int]) -> Array:
    """Turn the result of `distinct_levels` into a code for each row. A level without a code becomes NaN."""
    code_by_position = [codes.get(level, np.nan) for level in distinct]
    code_by_position.append(np.nan)  # for the position -1 of a missing value
    return np.array(code_by_position)[positions]


def to_numbers(values: Values, name: str) -> Array:
    """A column of numbers as float64. It may share memory with `values`."""
    if values.dtype.kind not in "fiub":
        return _encode_with_missing(values, name, Kind.NUMBER)
    if isinstance(values, np.ndarray):
        return values.astype(np.float64, copy=False)
    return np.asarray(values.to_numpy(dtype=np.float64, na_value=np.nan))


def encode_values(values: Values, name: str, kind: Kind) -> Array:
    """Encode a column of numbers, dates, times or durations, in the units that `Kind` gives."""
    if kind is Kind.NUMBER:
        return to_numbers(values, name)
    return _encode_with_missing(values, name, kind)


def decode_value(column: Column, encoded: float) -> Any:
    """An encoded value or a threshold, as a value of the column's own type."""
    if column.kind.has_levels:
        return column.levels[int(encoded)]
    if column.kind is Kind.NUMBER:
        return encoded
    try:
        return _decode_time(column, int(encoded))
    except OverflowError:  # Python's own dates end at the years 1 and 9999
        unit = "D" if column.kind is Kind.DATE else "us"
        return np.datetime64(int(encoded), unit)  # type: ignore[call-overload]


def _decode_time(column: Column, n_units: int) -> dt.date | dt.time | dt.timedelta:
    if column.kind is Kind.DATE:
        return _EPOCH.date() + dt.timedelta(days=n_units)
    duration = dt.timedelta(microseconds=n_units)
    if column.kind is Kind.DURATION:
        return duration
    moment = _EPOCH + duration
    if column.kind is Kind.TIME:
        return moment.time()
    return moment.replace(tzinfo=dt.UTC if column.utc else None)


def has_zone(values: Values, name: str) -> bool | None:
    """Whether dates or times carry a time zone, or None if all are missing."""
    known = values[~pd.isna(values)]
    if not len(known):
        return None
    # With a dtype for times, all values have the same zone, so the first is enough.
    has_time_dtype = values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype)
    moments = known[:1] if has_time_dtype else pd.unique(known)
    answers = {_is_zoned(moment) for moment in moments}
    if len(answers) > 1:
        message = tr(
            "Some values of the column {name!r} have a time zone, and others have none. Give all a zone, or none.",
            name=name,
        )
        raise InputError(message)
    return answers.pop()


def _is_zoned(moment: Any) -> bool:
    if isinstance(moment, str):
        return _ZONE.search(moment) is not None
    return getattr(moment, "tzinfo", None) is not None


def _encode_with_missing(values: Values, name: str, kind: Kind) -> Array:
    is_known = ~pd.isna(values)
    encoded = np.full(len(values), np.nan)
    if not is_known.any():
        return encoded
    try:
        encoded[is_known] = _encode_known(values[is_known], kind, actual_kind=kind_of(values, name))
    except (ValueError, TypeError, OverflowError) as error:
        # pandas goes on to suggest arguments of its own functions, which our user cannot pass.
        first_line = str(error).splitlines()[0]
        cause = first_line.split(". You might")[0].rstrip(".")
        message = tr(
            "The column {name!r} must hold {contents} ({cause}). Correct those cells, or leave them empty.",
            name=name,
            contents=tr(CONTENTS_BY_KIND[kind]),
            cause=cause,
        )
        raise InputError(message) from error
    return encoded


def _encode_known(values: Values, kind: Kind, actual_kind: Kind) -> Array:
    """Encode values of which none is missing. Text is parsed if it is a plain number or in ISO 8601 form."""
    are_both_dates = {actual_kind, kind} == {Kind.DATE, Kind.DATETIME}
    can_convert = actual_kind is kind or actual_kind.has_levels or are_both_dates
    if not can_convert:
        raise TypeError(tr("it holds {contents}", contents=tr(CONTENTS_BY_KIND[actual_kind])))
    if actual_kind.has_levels or kind in (Kind.NUMBER, Kind.TIME):
        values = np.asarray(values, dtype=object)

    if kind is Kind.NUMBER:
        return np.asarray(values, dtype=np.float64)
    if kind is Kind.TIME:
        return np.array([_microseconds_since_midnight(time) for time in values])
    if kind is Kind.DURATION:
        durations = pd.to_timedelta(values).to_numpy()
        return np.asarray(durations.astype("timedelta64[us]"), dtype=np.int64)

    if actual_kind is Kind.DATE and kind is Kind.DATE and values.dtype == object:
        return np.asarray(values, dtype="datetime64[D]").astype(np.int64)  # pandas 2 would stop at the year 2262
    if isinstance(values[0], pd.Period):
        values = pd.PeriodIndex(values).to_timestamp(how="start")
    in_utc = pd.to_datetime(values, utc=True, format="ISO8601")
    moments = in_utc.tz_localize(None).to_numpy()
    dtype = "datetime64[D]" if kind is Kind.DATE else "datetime64[us]"
    return np.asarray(moments.astype(dtype).astype(np.int64))


def _microseconds_since_midnight(value: dt.time | str) -> int:
    time = value if isinstance(value, dt.time) else dt.time.fromisoformat(value)
    minutes = time.hour * 60 + time.minute
    seconds = minutes * 60 + time.second
    return seconds * 1_000_000 + time.microsecond
