"""How kernels are compiled and cached."""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from glasstree import progress
from glasstree.kernels.cache import KernelCache
from glasstree.kernels.switch import FixedKernel, Kernel, PredictionKernel
from glasstree.language import tr

Function = TypeVar("Function", bound=Callable[..., Any])

# `array[at(index)]` is `array[index]` for an index that is known not to be negative. Making it unsigned spares a hot
# loop Numba's test for counting from the end.
at = cast(Callable[[Any], int], np.uint64)
# `wide(number)` is the number as a plain int64. Numba compiles a function again for each width of integer, and for each
# constant, that it is passed, so such arguments are widened first.
wide = cast(Callable[[Any], int], np.int64)

# Without Numba's runtime there is no reference counting, which would dominate small nodes, and less to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _fingerprint() -> str:
    """A hash of everything that compiled code depends on.

    Numba by itself notices a change only in a kernel's own file, not in what it calls, nor in bounds checking.
    """
    folder = Path(__file__).parent
    package = folder.parent
    sources = sorted(folder.glob("*.py"))
    sources += sorted(package.glob("criteria/*.py"))
    sources.append(package / "tree/layout.py")

    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


_FINGERPRINT = _fingerprint()


def _kernel(function: Function, kind: type[Kernel]) -> Function:
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    function.__qualname__ += f"_{_FINGERPRINT}"  # the cache files are named after this
    return cast(Function, kind(function, _OPTIONS))


def kernel(function: Function) -> Function:
    """A function that Python calls. `switch.py` decides when it is compiled, and it is then cached on disk."""
    return _kernel(function, Kernel)


def prediction_kernel(function: Function) -> Function:
    """A kernel that prediction calls. A few rows never make the process switch to compiling."""
    return _kernel(function, PredictionKernel)


def fixed_kernel(function: Function) -> Function:
    """A kernel that each step of growing calls, only ever with arrays whose types the growers themselves fix."""
    return _kernel(function, FixedKernel)


def helper(function: Function) -> Function:
    """A function that only compiled code calls."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper that runs once per row or per cut, where a call would cost more than its work."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def fragment(function: Function) -> Function:
    """A piece of its caller, which is merged into it before compiling and so costs no compile of its own."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def inline_in_place(function: Function) -> Function:
    """As `inline`, for a plain function outside the kernels that other such functions call by its own name."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def cache_folder() -> str | None:
    """Where compiled code is kept, or None if no folder for it can be written to."""
    with suppress(RuntimeError):
        return str(KernelCache(cache_folder).cache_path)
    return None


class _CompileReporter(event.Listener):
    """Tells the user why the first long fit is slow. At a prompt or in a notebook, no one needs to listen for that."""

    def __init__(self) -> None:
        self._has_reported = False

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        if self._has_reported or not function.__qualname__.endswith(_FINGERPRINT):
            return
        self._has_reported = True
        progress.report(progress.COMPILING)
        is_interactive = hasattr(sys, "ps1")  # IPython and Jupyter set this too
        if is_interactive and not progress.logger.isEnabledFor(logging.INFO):
            print(f"glasstree: {tr(progress.COMPILING)} …", file=sys.stderr, flush=True)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileReporter())
