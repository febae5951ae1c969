"""Kernels as plain Python, which is a few hundred times slower than compiled code, but needs no wait."""

from collections.abc import Callable
from functools import cache
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted


@cache
def plain_version(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of a kernel's source function, which calls such copies in the place of compiled helpers."""
    names_in_use = function.__globals__.keys() & set(function.__code__.co_names)
    namespace = {name: _plain(function.__globals__[name]) for name in names_in_use}
    closure = tuple(CellType(_plain(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, closure)


def _plain(value: Any) -> Any:
    if is_jitted(value):
        return plain_version(value.py_func)
    if value is np.uint64:  # this is `at`, and Python indexes faster with its own integers
        return int
    return value
