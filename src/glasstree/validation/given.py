"""Folds that the user gives as `cv`: a scikit-learn splitter, or pairs of row numbers."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.validation.folds import MAX_LISTED_CASES, Fold, can_write_out, fold_from, rows_of_cases


def given_folds(dataset: Dataset, cv: Any, places: Array | None) -> list[Fold]:
    """`places` has, for each row of the user's table, its row in the dataset or -1. It is None if they are the same."""
    if hasattr(cv, "test_fold"):  # a PredefinedSplit is a list of the table's rows, whatever table it is given
        folds = _listed_folds(dataset, cv.split(), places)
    elif hasattr(cv, "get_n_splits"):
        folds = _splitter_folds(dataset, cv)
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        folds = _listed_folds(dataset, cv, places)
    else:
        message = tr(
            "cv must be a number of folds, a splitter or a list of (train, test) rows, not {value!r}.", value=cv
        )
        raise InputError(message)
    folds = [fold for fold in folds if fold.has_both_sides]
    for fold in folds:
        _check_roles(dataset, fold)
    return folds


def _listed_folds(dataset: Dataset, pairs: Iterable[Any], places: Array | None) -> list[Fold]:
    if places is None:
        places = np.arange(len(dataset))

    def mask(given: Any) -> Array:
        rows = places[np.asarray(given)]
        return np.bincount(rows[rows >= 0], minlength=len(dataset)) > 0

    try:
        folds = [fold_from(dataset, mask(test), mask(train)) for train, test in pairs]
    except (IndexError, TypeError, ValueError) as error:
        message = tr("cv must be pairs of row numbers of this table, to train on and to test: {error}", error=error)
        raise InputError(message) from error
    if not folds:
        raise InputError(tr("cv holds no folds. A generator is used up by one fit, so pass a list."))
    return folds


def _splitter_folds(dataset: Dataset, splitter: Any) -> list[Fold]:
    """A table of counts is written out for the splitter, since folds of its rows would not be folds of its cases."""
    if dataset.counts is None or dataset.groups is not None:
        return _listed_folds(dataset, _split(dataset, splitter), None)
    if not can_write_out(dataset):
        message = tr(
            "A splitter can divide at most {limit:,} counted cases. Give cv as a number of folds.",
            limit=MAX_LISTED_CASES,
        )
        raise InputError(message)
    row_of_case = rows_of_cases(dataset)

    def counts_of(cases: Array) -> Array:
        return np.bincount(row_of_case[cases], minlength=len(dataset)).astype(np.float64)

    pairs = _split(dataset.take(row_of_case), splitter)
    return [fold_from(dataset, counts_of(test), counts_of(train)) for train, test in pairs]


def _split(dataset: Dataset, splitter: Any) -> list[tuple[Array, Array]]:
    targets = dataset.y[:, 0] if dataset.y.shape[1] == 1 else dataset.y
    groups = {} if dataset.groups is None else {"groups": dataset.groups}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")  # the folds are checked instead
            return list(splitter.split(dataset.X, targets, **groups))
    except ValueError as error:
        if dataset.groups is None:
            message = tr(
                "cv cannot split this table: {error} If it needs groups, pass them to fit as groups=.", error=error
            )
        else:
            message = tr("cv cannot split this table: {error}", error=error)
        raise InputError(message) from error


def _check_roles(dataset: Dataset, fold: Fold) -> None:
    train = fold.train.rows
    test = fold.test.rows
    if dataset.groups is not None and np.isin(dataset.groups[test], dataset.groups[train]).any():
        message = tr(
            "cv puts rows of one group on both sides of a fold. Give cv as a number of folds, or as a splitter that "
            "takes groups, such as GroupKFold."
        )
        raise InputError(message)
    if dataset.times is not None and dataset.times[train].max() >= dataset.times[test].min():
        message = tr(
            "cv tests rows that are not later than all of their training rows, against time_order. Give cv as a "
            "number of folds."
        )
        raise InputError(message)
