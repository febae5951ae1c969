"""Following long work and cancelling it, both through its reports of progress."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from glasstree import progress


class Cancelled(BaseException):
    """As with Ctrl-C, nothing on its way may take it for an error to handle."""


class Work(progress.Status):
    """One request's work. Once it is cancelled, its next report ends it."""

    is_cancelled = False

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _own_work.set(self)
        try:
            with progress.listening(self):
                yield
        finally:
            _own_work.reset(token)

    def emit(self, record: logging.LogRecord) -> None:
        if _own_work.get() is not self:  # a notebook may be fitting something else meanwhile
            return
        if self.is_cancelled:
            raise Cancelled
        super().emit(record)


_own_work = ContextVar[Work | None]("own_work", default=None)
