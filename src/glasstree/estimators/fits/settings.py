"""Checks that turn single parameters, which may name classes, columns and shares, into the plain values of a fit."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.checks import amount, whole_number
from glasstree.data.schema import Kind, Schema, Target, as_level, column_position
from glasstree.errors import DataWarning, InputError, listed, near_match, warn
from glasstree.grow.bins import MAX_BINS
from glasstree.language import tr, tr_plural
from glasstree.tree.tasks.base import Task

_SEED_LIMIT = 2**32  # NumPy's RandomState takes only seeds below this
_LEAST_SEGMENT_SHARE = 0.005
_LEAST_SEGMENT_RANGE = (10, 50)
_LEAST_SEGMENT_OF_FEW_EVENTS = 5
_MIN_COST = 1e-100
_MAX_COST = 1e100


def row_limit(name: str, value: Any, least: int, n_rows: int) -> int:
    """A number of rows, which may be given as a share of all rows, as in scikit-learn."""
    # The first test spares a plain int the slow checks against abstract classes.
    is_float = type(value) is not int and isinstance(value, Real) and not isinstance(value, Integral)
    if not is_float or not 0 < float(value) <= 1:
        return whole_number(name, value, least)
    share = float(value)
    if share == 1:
        message = tr(
            "{name}=1.0 is a share, and means all rows, so the tree can hardly grow. For a number of rows, give a "
            "whole number without a point, such as {name}={least}.",
            name=name,
            least=least,
        )
        warn(message)
    return max(least, math.ceil(share * n_rows))


def least_segment(cases_by_outcome: Array, is_pooled: bool) -> int:
    """The fewest rows in a leaf with an event: 0.5% of the table, but from 10 to 50 rows.

    It is 10 if the probability is pooled with those of other trees, or comes from a teacher. It is lower where it would
    keep a tiny table from being split, or a few events from having a leaf to themselves.
    """
    n_cases = round(float(cases_by_outcome.sum()))
    fewest, most = _LEAST_SEGMENT_RANGE
    n_rows = fewest if is_pooled else min(max(math.ceil(_LEAST_SEGMENT_SHARE * n_cases), fewest), most)
    half_of_rarer = max(round(float(cases_by_outcome.min())) // 2, _LEAST_SEGMENT_OF_FEW_EVENTS)
    return max(min(n_rows, half_of_rarer, n_cases // 10), 1)


def bin_limit(max_bins: Any) -> int | None:
    if max_bins is None:
        return None
    n_bins = whole_number("max_bins", max_bins, 2)
    if n_bins > MAX_BINS:
        raise InputError(tr("max_bins must be at most {limit:,}, not {value!r}.", limit=MAX_BINS, value=max_bins))
    return n_bins


def thread_count(n_jobs: Any) -> int:
    """As in scikit-learn, -1 means all cores, -2 all but one, and so on."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(tr("n_jobs must be a number of threads, or -1 for all cores, not {value!r}.", value=n_jobs))
    if int(n_jobs) > 0:
        return int(n_jobs)
    from joblib import cpu_count  # unlike os.cpu_count, it knows the limits of containers

    return max(1, int(cpu_count()) + 1 + int(n_jobs))


def check_seed(random_state: Any) -> None:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return
    if whole_number("random_state", random_state, 0) >= _SEED_LIMIT:
        raise InputError(tr("random_state must be below 2**32, not {value!r}.", value=random_state))


def event_code(event: Any, targets: tuple[Target, ...]) -> int:
    """The class code of the event. The training rows must have some with the event, and some without."""
    if len(targets) > 1:
        raise InputError(tr("event is defined for a single target. Fit one model for each."))
    target = targets[0]
    level = as_level(event)
    if level not in target.classes:
        message = tr(
            "The event {event!r} is not a class of {target!r}: no training row has it. The classes are {classes}."
            "{suggestion}",
            event=level,
            target=target.name,
            classes=listed(target.classes),
            suggestion=near_match(level, target.classes),
        )
        raise InputError(message)
    if len(target.classes) == 1:
        message = tr(
            "Every training row has the event {event!r}, so there is nothing to rank. Add rows without it.", event=level
        )
        raise InputError(message)
    return target.classes.index(level)


def cost_matrix(costs: Any, targets: tuple[Target, ...]) -> Array | None:
    """The costs as a matrix indexed by [actual, predicted], or None if there are none or there is only one class.

    For the classes "bad" and "good", {("bad", "good"): 5} gives [[0, 5], [1, 0]].
    """
    if costs is None or (isinstance(costs, Mapping) and not costs):
        return None
    if not isinstance(costs, Mapping) or not all(isinstance(pair, tuple) and len(pair) == 2 for pair in costs):
        raise InputError(tr('costs must be a dict by (actual, predicted), such as {{("bad", "good"): 5}}.'))
    if len(targets) > 1:
        raise InputError(tr("costs is defined for a single target. For several, use class_weight."))
    target = targets[0]
    named_classes = [label for pair in costs for label in pair]
    absent = _absent_classes(named_classes, target)

    matrix = 1 - np.eye(len(target.classes))
    for (actual, predicted), cost in costs.items():
        checked_cost = _checked_cost(actual, predicted, cost)
        if actual not in absent and predicted not in absent:
            row = target.code_of(actual, "costs")
            column = target.code_of(predicted, "costs")
            matrix[row, column] = checked_cost
    if absent:
        message = tr(
            "costs names {absent}, which no training row has as its class, so those costs are not used. The classes "
            "are {classes}.",
            absent=listed(absent),
            classes=listed(target.classes),
        )
        warn(message + near_match(absent[0], target.classes), DataWarning)
    if len(target.classes) == 1:
        return None
    for label, total_cost in zip(target.classes, matrix.sum(axis=1).tolist(), strict=True):
        if not _MIN_COST <= total_cost <= _MAX_COST:
            message = tr(
                "costs must give some mistake on the class {label!r} a cost between 1e-100 and 1e100.", label=label
            )
            raise InputError(message)
    return matrix


def _checked_cost(actual: Any, predicted: Any, cost: Any) -> float:
    checked_cost = amount(tr("The cost of {pair!r}", pair=(actual, predicted)), cost)
    if as_level(actual) == as_level(predicted) and cost:
        message = tr(
            "A right answer costs 0, but costs has {cost!r} for {label!r}. Subtract it from its row.",
            cost=cost,
            label=actual,
        )
        raise InputError(message)
    return checked_cost


def _absent_classes(labels: list[Any], target: Target) -> list[Any]:
    """The labels that could be classes which these rows lack, as a fold may lack a rare one.

    A label is refused as a mistake if it is text where the classes are not, or the reverse, or if it differs from a
    class only in letter case or spacing.
    """
    class_spellings = {_loose_spelling(label) for label in target.classes}
    classes_are_text = {isinstance(label, str) for label in target.classes}
    absent = []
    for label in dict.fromkeys(labels):
        value = as_level(label)
        has_other_type = isinstance(value, str) not in classes_are_text
        if has_other_type or _loose_spelling(value) in class_spellings:
            target.code_of(label, "costs")  # raises unless the label is exactly a class
        elif value not in target.classes:
            absent.append(label)
    return absent


def _loose_spelling(label: Any) -> str:
    return str(label).strip().casefold()


def priorities(class_priority: Any, targets: tuple[Target, ...], y: Array | None) -> tuple[tuple[int, ...], ...]:
    """For each target, its class codes in the order in which they win ties.

    The classes that are named come first. For the classes "a", "b" and "c", naming "c" gives (2, 0, 1). The others
    follow in sorted order, or in the order in which they first appear in the encoded `y`, if that is given.
    """
    named = _named_classes(class_priority, targets)
    by_target = []
    for position, target in enumerate(targets):
        named_codes = [target.classes.index(label) for label in named if label in target.classes]
        seen_codes = [] if y is None else pd.unique(y[:, position]).astype(int).tolist()
        codes = [*named_codes, *seen_codes, *range(len(target.classes))]
        by_target.append(tuple(dict.fromkeys(codes)))  # each code where it first occurs
    return tuple(by_target)


def _named_classes(class_priority: Any, targets: tuple[Target, ...]) -> list[Any]:
    if class_priority is None:
        return []
    if isinstance(class_priority, str) or not isinstance(class_priority, Iterable):
        named = [class_priority]
    else:
        named = list(class_priority)

    # A fold may lack a rare class, so an unknown name is a mistake only if some class is not named.
    all_classes = [label for target in targets for label in target.classes]
    if not all(label in named for label in all_classes):
        for label in named:
            if label not in all_classes:
                targets[0].code_of(label, "class_priority")  # raises the error for an unknown class
    return named


def monotonic_constraints(monotonic_cst: Any, schema: Schema, task: Task) -> tuple[int, ...]:
    """For each column, 1 if the prediction must not fall as it rises, -1 if it must not rise, and otherwise 0.

    The result is empty if nothing is constrained.
    """
    if monotonic_cst is None:
        return ()
    directions = _directions_by_column(monotonic_cst, schema)
    if not any(directions):
        return ()
    n_classes = len(task.targets[0].classes)
    if len(task.targets) > 1 or n_classes > 2:
        raise InputError(tr("monotonic_cst needs a single target that is a number or has two classes."))
    for column, direction in zip(schema.columns, directions, strict=True):
        if direction and column.kind is Kind.CATEGORY:
            message = tr(
                "monotonic_cst names {name!r}, whose categories have no order. Make it ordered.", name=column.name
            )
            raise InputError(message)
    if n_classes == 1:
        return ()
    return tuple(int(direction) for direction in directions)


def _directions_by_column(monotonic_cst: Any, schema: Schema) -> list[Any]:
    n_columns = len(schema.columns)
    directions = []
    if isinstance(monotonic_cst, Mapping):
        directions = [0] * n_columns
        for column, direction in monotonic_cst.items():
            directions[column_position(schema.names, column, "monotonic_cst")] = direction
    elif isinstance(monotonic_cst, Iterable):
        directions = list(monotonic_cst)

    if len(directions) != n_columns or not all(map(_is_direction, directions)):
        message = tr_plural(
            "monotonic_cst must be a dict from column to 1 (rising) or -1 (falling), or a list of 1, 0 or -1 for the "
            "{n:,} column.",
            "monotonic_cst must be a dict from column to 1 (rising) or -1 (falling), or a list of 1, 0 or -1 for the "
            "{n:,} columns.",
            n_columns,
        )
        raise InputError(message)
    return directions


def _is_direction(value: Any) -> bool:
    return isinstance(value, Real) and value in (-1, 0, 1)
