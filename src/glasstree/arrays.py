"""Small helpers for arrays, and the type that annotations use. It names no dtype, which is set where one is made."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def read_only(array: Array) -> Array:
    """A view that cannot be written to. The caller's own array stays as it is."""
    view = array.view()
    view.setflags(write=False)
    return view


def grouped(indices: Array, keys: Array) -> Iterator[tuple[int, Array]]:
    """Each key that some of these indices have, with those indices."""
    ordered = indices[np.argsort(keys[indices], kind="stable")]
    distinct, starts = np.unique(keys[ordered], return_index=True)
    return zip(distinct.tolist(), np.split(ordered, starts)[1:], strict=True)
