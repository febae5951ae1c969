"""Numba's cache on disk, made safe for several processes and for a full disk. A fault in it only costs a compile."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

_LOCK_TIMEOUT = 10  # seconds


class KernelCache(FunctionCache):
    """The compiled variants of one kernel. Raises RuntimeError if no folder for them can be written to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _KeyedFiles(self._cache_file)

    @property
    def is_empty(self) -> bool:
        return not self._cache_file.index_path.exists()

    def holds(self, signature: Any, target_context: Any) -> bool:
        key = self._index_key(signature, target_context.codegen())
        return self._cache_file.load(key) is not None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock  # only a process that compiles pays for the import

        lock_path = Path(self.cache_path, "kernels.lock")
        # Without the lock, two processes can give one file number to different variants.
        # A timeout is an OSError, and a file system without locks raises NotImplementedError.
        with suppress(OSError, NotImplementedError), FileLock(lock_path, _LOCK_TIMEOUT):
            super().save_overload(signature, compiled)


class _KeyedFiles:
    """Stores each variant's key beside its code.

    Numba writes the index before the code. If the second write fails, the index can name an older file that holds
    another variant, and running that would crash.
    """

    def __init__(self, files: Any) -> None:
        self._files = files
        self.index_path = Path(files._index_path)

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        try:
            entry = self._files.load(key)
        except (OSError, EOFError, pickle.UnpicklingError):  # a file cut short, as by a power cut
            with suppress(OSError):
                self.flush()
            return None
        if entry is None:
            return None
        stored_key, code = entry
        if stored_key != key:
            return None
        return code

    def flush(self) -> None:
        self._files.flush()
