"""Checks of parameters, whose errors say what was given and what would do."""

import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from glasstree.errors import InputError, listed, near_match


def one_of(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {listed(options)}, not {value!r}.{near_match(value, list(options))}")
    return value


def whole_number(name: str, value: Any, least: int) -> int:
    if (type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral))) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def optional_whole_number(name: str, value: Any, least: int) -> int | None:
    return None if value is None else whole_number(name, value, least)


def amount(name: str, value: Any, most: float = sys.float_info.max) -> float:
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_number or not 0 <= value <= most:
        limit = "" if most == sys.float_info.max else f" and at most {most:g}"
        raise InputError(f"{name} must be a finite number of at least 0{limit}, not {value!r}.")
    return float(value)


def fraction(name: str, value: Any, most: float = 1.0) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1 or float(value) > most:
        limit = "below 1" if most == 1 else f"at most {most:g}"
        raise InputError(f"{name} must be a number above 0 and {limit}, not {value!r}.")
    return float(value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
