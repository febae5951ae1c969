"""The array type that annotations use. It names no dtype, since dtypes are set where the arrays are made."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def read_only(array: Array) -> Array:
    """A view that cannot be written to. The caller's own array stays as it is."""
    view = array.view()
    view.setflags(write=False)
    return view
