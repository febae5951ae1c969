"""Checks of the parameters that users pass.

Each check takes a parameter's name and value, and returns the value as a plain Python type. If the value is wrong, it
raises an InputError that says what was given and what is allowed.
"""

import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from glasstree.errors import InputError, listed, near_match
from glasstree.language import tr, tr_noop

_LARGEST_FLOAT = sys.float_info.max


def one_of(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        suggestion = near_match(value, list(options))
        message = tr("{name} must be one of {options}, not {value!r}.", name=name, options=listed(options), value=value)
        raise InputError(message + suggestion)
    return value


def whole_number(name: str, value: Any, least: int) -> int:
    # Testing the exact type first is a shortcut, since isinstance is slow for an abstract class.
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or value < least:
        message = tr(
            "{name} must be a whole number of at least {least}, not {value!r}.", name=name, least=least, value=value
        )
        raise InputError(message)
    return int(value)


def optional_whole_number(name: str, value: Any, least: int) -> int | None:
    return None if value is None else whole_number(name, value, least)


def amount(name: str, value: Any, most: float = _LARGEST_FLOAT) -> float:
    """A finite number from 0 to `most`, both included."""
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_number or not 0 <= value <= most:
        if most == _LARGEST_FLOAT:
            message = tr_noop("{name} must be a finite number of at least 0, not {value!r}.")
        else:
            message = tr_noop("{name} must be a finite number of at least 0 and at most {most:g}, not {value!r}.")
        raise InputError(tr(message, name=name, most=most, value=value))
    return float(value)


def fraction(name: str, value: Any, most: float = 1.0) -> float:
    """A number strictly between 0 and 1 that is no greater than `most`."""
    if not isinstance(value, Real) or not 0 < float(value) < 1 or float(value) > most:
        if most == 1:
            message = tr_noop("{name} must be a number above 0 and below 1, not {value!r}.")
        else:
            message = tr_noop("{name} must be a number above 0 and at most {most:g}, not {value!r}.")
        raise InputError(tr(message, name=name, most=most, value=value))
    return float(value)


def switch(name: str, value: object) -> bool:
    """True or False. Other values are refused, since a string such as "no" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(tr("{name} must be True or False, not {value!r}.", name=name, value=value))
    return bool(value)
