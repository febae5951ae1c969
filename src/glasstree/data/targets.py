"""Checking and encoding what is to be predicted."""

from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.frames import Values, as_vectors
from glasstree.data.schema import Kind, Level, Target, as_level, sorted_levels
from glasstree.data.values import distinct_levels, distinct_values, kind_of, recode, to_numbers
from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.language import join_sentences, tr, tr_noop, tr_plural

MAX_CLASSES = 10_000
MAX_TARGET = 1e100  # so that sums of squares stay finite
UNKNOWN_CLASS = -1
_VALUES_OF_KIND = {
    Kind.DATE: tr_noop("date values"),
    Kind.DATETIME: tr_noop("datetime values"),
    Kind.TIME: tr_noop("time values"),
    Kind.DURATION: tr_noop("duration values"),
}


def target_columns(y: Any, n_rows: int, role: str = "y") -> dict[str, Values]:
    """The target columns by name, checked for length and missing values. Messages call the argument `role`."""
    if y is None:
        raise InputError(tr("This estimator requires {role} to be passed, but the target {role} is None.", role=role))
    vectors, names = as_vectors(y, role)
    if not vectors:
        raise InputError(tr("{role} has no columns. Pass the values to be predicted.", role=role))
    if len(vectors[0]) != n_rows:
        message = tr_plural(
            "Found inconsistent numbers of samples: the table has {n:,} row, but {role} has {n_values:,}.",
            "Found inconsistent numbers of samples: the table has {n:,} rows, but {role} has {n_values:,}.",
            n_rows,
            role=role,
            n_values=len(vectors[0]),
        )
        raise InputError(message)
    is_missing = np.logical_or.reduce([pd.isna(values) for values in vectors])
    if is_missing.any():
        message = tr(
            "Input {role} contains NaN: {n_missing:,} of {n_rows:,} labels are missing. Leave those rows out.",
            role=role,
            n_missing=int(is_missing.sum()),
            n_rows=n_rows,
        )
        if names and len(names) > 1:
            with_gaps = [name for name, values in zip(names, vectors, strict=True) if pd.isna(values).any()]
            message = join_sentences([message, tr("The missing values are in {names}.", names=listed(with_gaps))])
        raise InputError(message)
    names = names or default_names(len(vectors))
    return dict(zip(names, vectors, strict=True))


def default_names(n_targets: int) -> list[str]:
    if n_targets == 1:
        return ["y"]
    return [f"y{position}" for position in range(n_targets)]


def check_target_count(columns: dict[str, Values], targets: tuple[Target, ...]) -> None:
    if len(columns) != len(targets):
        message = tr_plural(
            "The model has {n:,} target, but was given {n_given}.",
            "The model has {n:,} targets, but was given {n_given}.",
            len(targets),
            n_given=len(columns),
        )
        raise InputError(message)


def encode_classes(values: Values, target: Target, is_part: bool = False) -> Array:
    """The class code of each label, which is UNKNOWN_CLASS for a class that did not occur in training.

    If no label is known, they are probably misspelt, which is an error. For one part of a larger table (`is_part`) it
    may happen by chance, so there it is only a warning.
    """
    positions, distinct = distinct_levels(values, target.name)
    codes = recode(positions, distinct, _codes_by_class(target.classes))
    if np.isnan(codes).all():
        message = tr(
            "None of the labels given, such as {given!r}, is a class of {target!r}, such as {known!r}. Spell them as "
            "in training.",
            given=distinct[0],
            target=target.name,
            known=target.classes[0],
        )
        if not is_part:
            raise InputError(message)
        warn(message, DataWarning)
    return np.nan_to_num(codes, nan=UNKNOWN_CLASS)


def check_class_count(name: str, n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        message = tr(
            "The target {name!r} has {n_classes:,} classes, and the limit is {limit:,}. If it is a quantity, use a "
            "regressor.",
            name=name,
            n_classes=n_classes,
            limit=MAX_CLASSES,
        )
        raise InputError(message)


def _codes_by_class(classes: tuple[Level, ...]) -> dict[Level, int]:
    return {label: code for code, label in enumerate(classes)}


def learn_classes(values: Values, name: str) -> tuple[Target, Array]:
    """Find the classes of a training target, and the class code of each row."""
    _check_holds_classes(values, name)
    positions, labels = distinct_values(values, name)
    levels = [as_level(label) for label in labels]
    for label, level in zip(labels, levels, strict=True):
        if level != label:  # `predict` would return something that equals no label
            raise _unusable_label(label, name)
    # A categorical may declare categories that no row has.
    used_positions = np.flatnonzero(np.bincount(positions)).tolist()
    classes = sorted_levels({levels[position] for position in used_positions})
    check_class_count(name, len(classes))
    codes = recode(positions, levels, _codes_by_class(classes))
    return Target(name, classes), codes


def _check_holds_classes(values: Values, name: str) -> None:
    kind = kind_of(values, name)
    if kind is Kind.NUMBER:
        has_integer_dtype = values.dtype.kind in "iu"
        if not has_integer_dtype and (encode_numbers(values, name) % 1 != 0).any():
            message = tr(
                "Unknown label type: the target {name!r} is continuous. Use a regressor, or give the classes as text.",
                name=name,
            )
            raise InputError(message)
    elif not kind.has_levels:
        message = tr(
            "Unknown label type: the target {name!r} holds {values}. Give the classes as text.",
            name=name,
            values=tr(_VALUES_OF_KIND[kind]),
        )
        raise InputError(message)


def _unusable_label(label: Any, name: str) -> InputError:
    fix = "y.str.decode('utf-8')" if isinstance(label, bytes) else "y.astype(str)"
    message = tr(
        "Unknown label type: the target {name!r} holds {label!r}, but a class must be a str, int, float or bool. "
        "Give the classes as text, such as with {fix}.",
        name=name,
        label=label,
        fix=fix,
    )
    return InputError(message)


def encode_numbers(values: Values, name: str) -> Array:
    """A numeric target as float64."""
    kind_of(values, name)  # raises for complex numbers
    numbers = to_numbers(values, name)
    if not np.abs(numbers).max() <= MAX_TARGET:
        message = tr(
            "The target {name!r} contains infinity or a value beyond ±{limit:g}. Rescale it.",
            name=name,
            limit=MAX_TARGET,
        )
        raise InputError(message)
    return numbers
