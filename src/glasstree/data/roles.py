"""Checking and encoding the columns that describe the rows: their groups, order in time, counts and exposure.

Throughout, `kept` holds the numbers of the rows that take part in the fit, or is None if all do.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, take_if_given
from glasstree.data.frames import Values, as_vectors
from glasstree.data.schema import Kind, Level, Target, sorted_levels
from glasstree.data.values import distinct_levels, encode_values, kind_of, to_numbers
from glasstree.errors import InputError
from glasstree.language import join_sentences, tr, tr_noop, tr_plural

MAX_CASES = 10**15  # float64 still counts these exactly
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,100}")
_MAX_EXPOSURE = 1e30  # and its inverse is the least, so that rates and weights stay far from overflowing

# Messages name both the parameter and its flag.
_GROUPS = "groups (--group)"
_TIME_ORDER = "time_order (--time-order)"
_COUNTS = "counts (--count)"
EXPOSURE = "exposure (--exposure)"

_MISSING = tr_noop("{role} is missing in {rows}, first at position {position}.")
_NEGATIVE = tr_noop("{role} is negative in {rows}, first at position {position}.")
_ZERO = tr_noop("{role} is 0 in {rows}, first at position {position}.")
_INFINITE = tr_noop("{role} is infinite in {rows}, first at position {position}.")
_NOT_WHOLE = tr_noop("{role} is not whole in {rows}, first at position {position}.")


@dataclass(frozen=True)
class Roles:
    """The columns as the user gave them. Each is None, or has a value for every row of the table."""

    groups: Any = None
    time_order: Any = None
    counts: Any = None
    exposure: Any = None


NO_ROLES = Roles()


def name_of(column: Any) -> str | None:
    """The name of a role's column. It is empty if the column has no name, and None if there is no column."""
    if column is None:
        return None
    name = getattr(column, "name", None)
    return "" if name is None else str(name)


def encode_counts(counts: Any, n_rows: int) -> Array | None:
    """The checked counts of all rows, as float64."""
    if counts is None:
        return None
    values = _one_column(counts, n_rows, _COUNTS)
    numbers = np.array(to_numbers(values, "counts"))
    fix = tr("A count is a whole number of cases, 0 or more.")
    _refuse_rows(np.isnan(numbers), _COUNTS, _MISSING, fix)
    _refuse_rows(numbers < 0, _COUNTS, _NEGATIVE, fix)
    not_whole = np.isinf(numbers) | (numbers != np.floor(numbers))
    fix_for_weights = join_sentences([fix, tr("Give other weights as sample_weight (--weight).")])
    _refuse_rows(not_whole, _COUNTS, _NOT_WHOLE, fix_for_weights)
    if not numbers.any():
        raise InputError(tr("{role} is 0 in every row. Give at least one row a count above 0.", role=_COUNTS))
    if numbers.sum() > MAX_CASES:
        message = tr(
            "{role} adds up to more than {limit:,} cases. Give them as sample_weight (--weight).",
            role=_COUNTS,
            limit=MAX_CASES,
        )
        raise InputError(message)
    return numbers


def encode_groups(groups: Any, n_rows: int, kept: Array | None) -> Array | None:
    """A code for each kept row. The codes follow the groups' names, and not the order of the rows."""
    if groups is None:
        return None
    values = _one_column(groups, n_rows, _GROUPS)
    positions, names = distinct_levels(values, "groups")
    fix = tr("Give every row a group, which may be one of its own, or leave those rows out.")
    is_missing = _only_where_kept(positions < 0, kept)
    _refuse_rows(is_missing, _GROUPS, _MISSING, fix)
    code_of_name = {name: code for code, name in enumerate(_sorted_groups(set(names)))}
    code_by_position = np.array([code_of_name[name] for name in names])
    return take_if_given(code_by_position[positions], kept)


def _sorted_groups(names: set[Level]) -> Sequence[Level]:
    """The command line reads ids as text, and must draw the folds that Python draws for the same ids as numbers."""
    if all(isinstance(name, str) and _WHOLE_NUMBER.fullmatch(name) for name in names):
        return sorted(names, key=lambda name: (int(name), name))
    return sorted_levels(names)


def encode_times(time_order: Any, n_rows: int, kept: Array | None) -> Array | None:
    """The rank of each kept row's time."""
    if time_order is None:
        return None
    values = _one_column(time_order, n_rows, _TIME_ORDER)
    is_missing = _only_where_kept(np.asarray(pd.isna(values)), kept)
    _refuse_rows(is_missing, _TIME_ORDER, _MISSING, tr("Give every row a time, or leave those rows out."))
    if kept is not None:
        values = values[kept]
    ranks, _ = pd.factorize(_sortable(values), sort=True)
    return np.asarray(ranks)


def per_exposure(
    y: Array, target: Target, exposure: Any, n_rows: int, kept: Array | None = None, role: str = EXPOSURE
) -> tuple[Array, Array]:
    """The kept rows' targets per unit of exposure, and the exposure, by which their weights are to be multiplied.

    `y` is encoded, and has only the kept rows. A target without an exposure stays as it is, with an exposure of 1.
    """
    _check_exposure_suits(target, exposure, role)
    if exposure is None:
        return y, np.ones(len(y))
    numbers = np.array(to_numbers(_one_column(exposure, n_rows, role), role))
    fix = tr("An exposure is a finite number above 0. Correct those rows, or leave them out.")
    faults = {_MISSING: np.isnan(numbers), _NEGATIVE: numbers < 0, _ZERO: numbers == 0, _INFINITE: np.isinf(numbers)}
    for fault, is_faulty in faults.items():
        _refuse_rows(_only_where_kept(is_faulty, kept), role, fault, fix)

    rows = np.arange(n_rows) if kept is None else kept
    is_negative = np.zeros(n_rows, bool)
    is_negative[rows] = y[:, 0] < 0
    fix = tr("With an exposure, the target is a count of events, 0 or more.")
    _refuse_rows(is_negative, target.name, _NEGATIVE, fix)
    numbers = numbers[rows]
    if numbers.max() > _MAX_EXPOSURE or numbers.min() < 1 / _MAX_EXPOSURE:
        raise InputError(tr("{role} must lie between 1e-30 and 1e30. Give it in another unit.", role=role))
    return y / numbers[:, None], numbers


def _check_exposure_suits(target: Target, exposure: Any, role: str) -> None:
    if exposure is None and target.exposure is not None:
        message = tr("The model predicts a rate per unit of exposure, so these rows need {role} too.", role=role)
        raise InputError(message)
    if exposure is not None and target.exposure is None:
        message = tr("The model is fitted without an exposure. Leave out {role}, or fit it with one.", role=role)
        raise InputError(message)


def check_can_hold_out(dataset: Dataset) -> None:
    """Refuse groups or times that leave no way to hold rows out."""
    if dataset.groups is not None and np.ptp(dataset.groups) == 0:
        message = tr(
            "{role} puts all rows in one group, so none can be held out. It needs at least 2 groups, and better 10 or "
            "more.",
            role=_GROUPS,
        )
        raise InputError(message)
    if dataset.times is not None and np.ptp(dataset.times) == 0:
        message = tr(
            "{role} gives all rows the same time, so no row is later than another. It needs at least 2 times.",
            role=_TIME_ORDER,
        )
        raise InputError(message)


def _sortable(times: Values) -> Values:
    """Values whose sorted order is the order in time."""
    if times.dtype.kind in "iumM":  # float64 would round these
        return times
    kind = kind_of(times, "time_order")
    if kind is Kind.ORDERED:
        return np.asarray(times.codes)
    if kind is not Kind.CATEGORY:
        return encode_values(times, "time_order", kind)
    # Text is parsed, since sorting it would put April before March, and 10 before 9.
    objects = np.asarray(times, dtype=object)
    try:
        return encode_values(objects, "time_order", _kind_of_objects(objects))
    except InputError:
        message = tr(
            "{role} holds text, such as {example!r}, whose order in time is not known. Give numbers, dates such as "
            "2024-03-01, or an ordered categorical.",
            role=_TIME_ORDER,
            example=objects[0],
        )
        raise InputError(message) from None


def _kind_of_objects(objects: Array) -> Kind:
    """Text is read as dates in ISO 8601 form."""
    kind = kind_of(objects, "time_order")
    return Kind.DATETIME if kind is Kind.CATEGORY else kind


def _one_column(argument: Any, n_rows: int, role: str) -> Values:
    if isinstance(argument, str):
        message = tr(
            "{role} takes a value for each row, and not a column's name. Pass X[{name!r}], and drop it from X.",
            role=role,
            name=argument,
        )
        raise InputError(message)
    if not np.isscalar(argument):
        vectors, _ = as_vectors(argument, role)
        if len(vectors) == 1 and len(vectors[0]) == n_rows:
            return vectors[0]
    message = tr_plural(
        "{role} must have one value for each of the table's {n:,} row.",
        "{role} must have one value for each of the table's {n:,} rows.",
        n_rows,
        role=role,
    )
    raise InputError(message)


def _only_where_kept(mask: Array, kept: Array | None) -> Array:
    if kept is None:
        return mask
    is_kept = np.isin(np.arange(len(mask)), kept)
    return np.asarray(mask & is_kept)


def _refuse_rows(is_faulty: Array, role: str, fault: str, fix: str) -> None:
    """`fault` is one of the messages at the top, and `fix` is translated already."""
    if is_faulty.any():
        rows = tr_plural("{n:,} row", "{n:,} rows", int(is_faulty.sum()))
        message = tr(fault, role=role, rows=rows, position=is_faulty.argmax())
        raise InputError(join_sentences([message, fix]))
