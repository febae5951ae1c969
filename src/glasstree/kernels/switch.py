"""When kernels are compiled. A process starts with plain Python, and switches for good once its work justifies that.

Code that is already in the cache is always used. For the rest, a process switches when:

- a fit is about to start that would take longer as plain Python than compiling does;
- a kernel is passed large arrays; or
- plain kernels have already taken as long as compiling would, unless the call is only to predict a few rows.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numba import config
from numba.core.registry import CPUDispatcher

from glasstree.kernels.cache import KernelCache
from glasstree.kernels.plain import plain_version
from glasstree.kernels.processes import Variant, compile_variants

# About what compiling costs, in seconds.
_SECONDS_FOR_A_FIT = 8.0
_SECONDS_PER_VARIANT = 0.8
# Sizes of calls.
_LARGE_CALL = 40_000
_SMALL_CALL = 10_000


class _Process:
    """The state of the switch."""

    def __init__(self) -> None:
        self.compiles = False
        self.plain_seconds = 0.0
        # The latest plain call of each variant of each kernel. Its arguments give the types to compile for.
        self.plain_calls: dict[tuple[Kernel, tuple[object, ...]], tuple[Any, ...]] = {}


class _Thread(threading.local):
    is_rehearsing = False


process = _Process()
_thread = _Thread()


class Kernel(CPUDispatcher):
    """Numba's dispatcher, which runs plain Python where it would have to compile too early."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options})
        self.disk_cache: KernelCache | None = None
        with suppress(RuntimeError):  # no folder for the cache can be written to
            self.disk_cache = self._cache = KernelCache(function)  # what cache=True does, with our class

    def _compile_for_args(self, *arguments: Any) -> Any:
        """Numba asks this for the function to call, whenever it has loaded none for the types of the arguments."""
        if _thread.is_rehearsing:
            return self.run_plain
        if not process.compiles and not self._is_cached(arguments):
            if not self._justifies_compiling(arguments):
                return self.run_plain
            self._note_call(arguments)
            start_compiling()
        return super()._compile_for_args(*arguments)

    def run_plain(self, *arguments: Any) -> Any:
        self._note_call(arguments)
        start = time.thread_time()
        with np.errstate(all="ignore"):  # compiled code is silent too, about overflow and division by zero
            result = plain_version(self.py_func)(*arguments)
        if not _thread.is_rehearsing:
            process.plain_seconds += time.thread_time() - start
        return result

    def types_of(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(self.typeof_pyval(argument) for argument in arguments)

    def _note_call(self, arguments: tuple[Any, ...]) -> None:
        # Variants differ in the arguments that they leave out, or in the dtype of an array.
        values = _flattened(arguments)
        variant = tuple(value.dtype.char if isinstance(value, np.ndarray) else value is None for value in values)
        process.plain_calls[self, variant] = arguments

    def _justifies_compiling(self, arguments: tuple[Any, ...]) -> bool:
        return _size(arguments) > _LARGE_CALL or is_worth_compiling(0.0)

    def _is_cached(self, arguments: tuple[Any, ...]) -> bool:
        if self.disk_cache is None or self.disk_cache.is_empty:
            return False
        return self.disk_cache.holds(self.types_of(arguments), self.targetctx)


class PredictionKernel(Kernel):
    """A kernel that a few rows never have to wait for."""

    def _justifies_compiling(self, arguments: tuple[Any, ...]) -> bool:
        return _size(arguments) > _SMALL_CALL and super()._justifies_compiling(arguments)


class FixedKernel(Kernel):
    """A kernel that is always passed the same types. So Numba need not look at them, which takes 5 µs of each call."""

    _entry_point: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry_point is not None:
            return self._entry_point(*arguments)
        result = super().__call__(*arguments)
        assert len(self.overloads) <= 1, self.signatures
        if self.overloads and not config.BOUNDSCHECK:  # with bounds checks, as in CI, every call is checked
            (variant,) = self.overloads.values()
            self._entry_point = variant.entry_point
        return result


def _flattened(arguments: tuple[Any, ...]) -> Iterator[Any]:
    """The arguments, with the members of each bundle of arrays in its place."""
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from _flattened(argument)
        else:
            yield argument


def _size(arguments: tuple[Any, ...]) -> int:
    """The size of a call is that of the largest array that it may write to."""
    arrays = [value for value in _flattened(arguments) if isinstance(value, np.ndarray)]
    return max((array.size for array in arrays if array.flags.writeable), default=0)


def is_worth_compiling(expected_seconds: float) -> bool:
    """Whether to switch now, before work that would take this long as plain Python."""
    if process.compiles:
        return False
    has_waited_enough = process.plain_seconds > _SECONDS_PER_VARIANT * len(process.plain_calls)
    return has_waited_enough or expected_seconds > _SECONDS_FOR_A_FIT


@contextmanager
def rehearsal() -> Iterator[None]:
    """Within the block, this thread compiles nothing. Small jobs then tell `start_compiling` what large ones need."""
    _thread.is_rehearsing = True
    try:
        yield
    finally:
        _thread.is_rehearsing = False


def start_compiling() -> None:
    """Compile the kernels that have run as plain Python so far, and from now on any other when it is first called."""
    process.compiles = True
    calls = list(process.plain_calls.items())
    process.plain_calls.clear()
    variants = [Variant(kernel, kernel.types_of(arguments)) for (kernel, _), arguments in calls]
    compile_variants(variants)
