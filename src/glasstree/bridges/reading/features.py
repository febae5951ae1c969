"""The features that a pipeline hands to its trees. Each is a function of one of the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.values import python_values

NEW_CATEGORY = "\0new"  # it stands for any category that no encoder knows
REFUSED = np.inf  # what becomes of a value for which the pipeline raises an error


class Form(Enum):
    """What the steps so far have made of the column's known values."""

    ORIGINAL = auto()
    SCALED = auto()  # they are still in the same order
    ENCODED = auto()  # they were read as categories
    FLAGGED = auto()  # they have all become one value, which tells them from the missing ones


@dataclass(frozen=True)
class Feature:
    column: int
    form: Form = Form.ORIGINAL
    functions: tuple[Callable[[Array], Array], ...] = ()  # of one value after another
    categories: tuple[Any, ...] = ()  # those that its encoder was fitted with
    placeholders: tuple[Any, ...] = ()  # the values that its imputers replace

    def then(self, function: Callable[[Array], Array], form: Form = Form.ORIGINAL) -> "Feature":
        """The feature after another step. Only the first step that changes the known values sets their form."""
        form = form if self.form is Form.ORIGINAL else self.form
        return replace(self, form=form, functions=(*self.functions, function))

    def of(self, values: Array) -> Array:
        """What these values of the column become, before a tree rounds them."""
        with np.errstate(over="ignore"):
            for function in self.functions:
                values = function(values)
        return values.astype(np.float64)


def hashable(value: Any) -> Any:
    """The value as the key of a dict, in which one NaN would not find another."""
    return np.nan if isinstance(value, float | np.floating) and np.isnan(value) else value


def plain_values(array: Array) -> list[Any]:
    """An array's values as a table would give them."""
    return [hashable(value) for value in python_values(array)]
