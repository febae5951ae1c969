"""A warning about columns that look like row numbers, which a tree could only memorise."""

import numpy as np
import pandas as pd

from glasstree.data.frames import Frame, Values
from glasstree.data.roles import Roles
from glasstree.data.values import to_numbers
from glasstree.errors import DataWarning, warn
from glasstree.language import join_sentences, tr

_MIN_NUMBERED_ROWS = 5
_MAX_RANGE_PER_ROW = 1.1  # row numbers may skip a few values, where rows were deleted


def warn_of_row_numbers(frame: Frame, roles: Roles) -> None:
    if roles.counts is not None:  # a table of counts may well have one row for each value
        return
    if frame.shape[1] == 1:  # the only column cannot be left out
        return
    for position in _columns_to_check(frame):
        name = f"x{position}" if frame.names is None else frame.names[position]
        likeness = likeness_to_row_numbers(frame.column(position), name)
        if likeness is not None:
            warn(join_sentences([likeness, tr("If it is one, leave it out of X.")]), DataWarning)


def _columns_to_check(frame: Frame) -> list[int]:
    """Most columns are ruled out by their dtype or their range, so that a table of numbers needs no work for each."""
    positions = frame.possible_integer_columns()
    if not positions or not isinstance(frame.numbers, np.ndarray):
        return positions
    with np.errstate(all="ignore"):  # the columns of floats may hold infinities
        ranges = np.ptp(frame.numbers, axis=0).tolist()
    return [position for position in positions if _is_range_of_row_numbers(ranges[position], frame.shape[0])]


def _is_range_of_row_numbers(value_range: float, n_rows: int) -> bool:
    return n_rows - 1 <= value_range < _MAX_RANGE_PER_ROW * n_rows


def likeness_to_row_numbers(values: Values, name: str) -> str | None:
    """A sentence for a warning, if the values are distinct integers that skip few numbers. Otherwise None."""
    n_rows = len(values)
    if n_rows < _MIN_NUMBERED_ROWS or pd.api.types.infer_dtype(values, skipna=False) != "integer":
        return None
    numbers = to_numbers(values, name="")
    if not _is_range_of_row_numbers(float(np.ptp(numbers)), n_rows) or len(pd.unique(numbers)) < n_rows:
        return None
    if (np.diff(numbers) > 0).all():
        return tr("{name} counts up like a row number.", name=name)
    return tr("{name} looks like a row number.", name=name)
