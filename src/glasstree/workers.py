"""The threads of one fit. Kernels release the GIL, so plain threads run them side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """The calling thread and `count - 1` more, which live as long as a `with` block."""

    def __init__(self, count: int = 1, parent: "Workers | None" = None) -> None:
        self.count = count
        self.is_part = parent is not None
        self.n_idle = 0  # of the threads in `drain`
        self._stopped: list[BaseException] = parent._stopped if parent else []
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._stopped.append(CancelledError())
            self._pool.shutdown(cancel_futures=True)

    def alone(self) -> "Workers":
        """The workers of a job that already runs on one of the threads."""
        return Workers(1, self)

    def checkpoint(self) -> None:
        """Called between steps of long work, so that Ctrl-C or an error in one thread stops them all."""
        if self._stopped:
            raise self._stopped[0]

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results: dict[int, Result] = {}

        def run(index: int) -> list[int]:
            results[index] = job(items[index])
            return []

        self.drain(run, list(range(len(items)))[::-1], min(self.count, len(items)))
        return [results[index] for index in range(len(items))]

    def drain(self, job: Callable[[Item], list[Item]], waiting: list[Item], count: int | None = None) -> None:
        """Run a job on each item, from the last, and on each that a job returns."""
        count = count or self.count
        if count == 1:
            while waiting:
                self.checkpoint()
                waiting += job(waiting.pop())
            return
        turn, self.n_idle = threading.Condition(), count

        def work() -> None:
            try:
                while True:
                    with turn:
                        turn.wait_for(lambda: waiting or self.n_idle == count or self._stopped)
                        self.checkpoint()
                        if not waiting:
                            return
                        item, self.n_idle = waiting.pop(), self.n_idle - 1
                    more = job(item)
                    with turn:
                        waiting.extend(more)
                        self.n_idle += 1
                        if len(waiting) > 1 or (not waiting and self.n_idle == count):
                            turn.notify_all()
            except BaseException as error:
                with turn:
                    self._stopped.append(error)
                    turn.notify_all()
                raise

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, thread_name_prefix="glasstree")
        others = [self._pool.submit(work) for _ in range(count - 1)]
        work()
        for other in others:
            other.result()
        self.n_idle = 0
