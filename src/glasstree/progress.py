"""Progress reports. They go to the `glasstree` logger at INFO level, so nothing shows unless it is asked for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("glasstree")
COMPILING = "Compiling for this machine, once for each kind of work"


def report(activity: str, done: float | None = None) -> None:
    """Say what is going on and, if it is known, what share of it is done."""
    logger.info("%s%s", activity, "" if done is None else f": {done:.0%}", extra={"activity": activity, "done": done})


@contextmanager
def listening(handler: logging.Handler) -> Iterator[None]:
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def bar(wanted: bool = True) -> Iterator[None]:
    """Show the reports as a bar, on standard error or in a notebook."""
    if not wanted:
        yield
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    parts = progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), progress.TaskProgressColumn()
    options = {"transient": console.is_terminal, "redirect_stdout": False}
    with progress.Progress(*parts, console=console, **options) as shown:  # type: ignore[arg-type]
        task, handler = shown.add_task("Working", total=None), logging.Handler()

        def show(record: logging.LogRecord) -> None:
            activity, done = getattr(record, "activity", record.getMessage()), getattr(record, "done", None)
            shown.tasks[0].total = None if done is None else 1
            shown.update(task, description=activity, completed=done or 0)

        handler.emit = show  # type: ignore[method-assign]
        with listening(handler):
            yield
        shown.update(task, total=1, completed=1)
