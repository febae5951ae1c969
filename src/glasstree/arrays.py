"""The one array type of the annotations. Dtypes are fixed where arrays are made, not by the type checker."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def read_only(array: Array) -> Array:
    """A view that cannot be written to. The caller's own array stays as it is."""
    view = array.view()
    view.flags.writeable = False
    return view
