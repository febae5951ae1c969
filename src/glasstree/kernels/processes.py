"""Compiling in two processes, since Numba compiles on only one thread.

This process takes a list of variants from the front, and a second one takes it from the back. Each finds in the cache
what the other has finished, so they need no other way to talk.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context
from importlib import import_module
from typing import Any, NamedTuple

from glasstree import progress
from glasstree.language import tr_noop

_MIN_VARIANTS_TO_SHARE = 4  # the second process takes as long to start as a kernel takes to compile


class Variant(NamedTuple):
    """A kernel, with the types of its arguments."""

    kernel: Any
    types: tuple[Any, ...]

    @property
    def is_cached(self) -> bool:
        cache = self.kernel.disk_cache
        return cache is not None and bool(cache.holds(self.types, self.kernel.targetctx))


def compile_variants(variants: Sequence[Variant]) -> None:
    """Compile those that are not in the cache. No process outlives the call."""
    lacking = [variant for variant in variants if not variant.is_cached]
    Context().run(_compile, lacking)  # in a context of its own, its progress is no part of the step that needs it


@progress.step()
def _compile(variants: Sequence[Variant]) -> None:
    with _second_process(variants[::-1]) as n_processes, _without_collecting():
        for position, variant in enumerate(variants):
            progress.report(tr_noop("Compiling"), position * n_processes / len(variants))
            variant.kernel.compile(variant.types)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Collecting garbage would take a tenth of a compile's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _second_process(variants: Sequence[Variant]) -> Iterator[int]:
    """While the block runs, have another process compile these, if that can save time. Gives the processes at work."""
    from joblib import cpu_count  # unlike the standard library's, it knows the limits of a container

    shared = [variant for variant in variants if variant.kernel.disk_cache is not None]
    is_frozen = getattr(sys, "frozen", False)  # then sys.executable is an application, and not Python
    n_processes = 1
    with ExitStack() as cleanup:
        if len(shared) >= _MIN_VARIANTS_TO_SHARE and cpu_count() > 1 and not is_frozen:
            with suppress(OSError):  # this process can do it all
                other = cleanup.enter_context(_start(shared))
                cleanup.callback(other.kill)
                n_processes = 2
        yield n_processes


def _start(variants: Sequence[Variant]) -> "subprocess.Popen[bytes]":
    named_variants = [(kernel.__module__, kernel.__name__, types) for kernel, types in variants]
    command = [sys.executable, "-P", "-c", f"from {__name__} import compile_from_stdin; compile_from_stdin()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with tempfile.TemporaryFile() as request:  # a pipe would hold this process up until the other had started
        pickle.dump(named_variants, request)
        request.seek(0)
        silent = subprocess.DEVNULL
        return subprocess.Popen(command, stdin=request, stdout=silent, stderr=silent, env=environment)


def compile_from_stdin() -> None:
    """What the second process runs."""
    gc.disable()
    for module, name, types in pickle.load(sys.stdin.buffer):
        getattr(import_module(module), name).compile(types)
