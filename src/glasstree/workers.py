"""The threads of one fit. Kernels release the GIL, so plain threads run them side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Threads that live as long as a `with` block. Leaving the block, by Ctrl-C too, stops them."""

    def __init__(self, count: int = 1, parent: "Workers | None" = None) -> None:
        self.count = count
        self.is_part = parent is not None
        self._stopped: threading.Event = parent._stopped if parent else threading.Event()
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._stopped.set()
            self._pool.shutdown(cancel_futures=True)

    def alone(self) -> "Workers":
        """The workers of a job that already runs on one of the threads."""
        return Workers(1, self)

    def checkpoint(self) -> None:
        """Called between steps of long work, since only the main thread receives Ctrl-C."""
        if self._stopped.is_set():
            raise CancelledError

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.count == 1 or len(items) < 2:
            return [job(item) for item in items]
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="glasstree")
        return list(self._pool.map(job, items))
