"""Progress reports. They go to the `glasstree` logger at INFO level, so nothing shows unless it is asked for.

Long work is divided into steps, which nest. Each is a share of the step around it, and the outermost is the job:

    with step("Estimating"):                # the job
        for fold in range(4):
            with step(share=1 / 4):
                report("Growing", 0.5)      # in the second fold, the job is now 1/4 + 0.5 × 1/4 done

The logger is given the job's share, which never falls, and the outermost activity: here "Estimating: 37%". So code need
not know whether it is part of something larger. Steps follow the work onto the threads of `Workers`.

An activity is marked with `tr_noop`, and translated only when it is shown. One that has fields is translated by its
caller. A record's `activity` is the text as it was given, so that a listener can compare it in any language.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    from rich.table import Table

Item = TypeVar("Item")

logger = logging.getLogger("glasstree")
COMPILING = tr_noop("Compiling for this machine, once for each kind of work")

_UNNAMED = tr_noop("Working")
_MOST_BEFORE_THE_END = 0.999  # shares are estimates, so only the end of a job makes it complete
_SECONDS_BEFORE_TIMES = 2.0  # a shorter stretch says too little about the pace
_LEAST_GAIN_FOR_PACE = 0.002
_REPORTS_PER_LOOP = 200
_ROUNDING = 1e-9
_BAR_WIDTH = 24


class _Job:
    """What all the steps of one job have in common."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.activity = _UNNAMED
        self.last_logged: tuple[str, int] | None = None

    def log(self, done: float) -> None:
        """A forest has thousands of steps, so only a new activity or a new percentage is logged."""
        state = (self.activity, _percentage(done))
        if state != self.last_logged:
            self.last_logged = state
            _log(self.activity, done)


class _Step:
    def __init__(self, parent: "_Step | None", activity: str | None, share: float) -> None:
        self.parent = parent
        self.job: _Job = _Job() if parent is None else parent.job
        self.activity: str | None = activity if parent is None else parent.activity or activity
        self.share = share
        self.done = 0.0

    def advance(self, done: float, activity: str | None = None) -> None:
        """Raise this step's share done, and with it those of the steps around it."""
        with self.job.lock:
            current = self
            gain = current._raise_to(done)
            while current.parent is not None:
                gain = current.parent._raise_to(current.parent.done + gain * current.share)
                current = current.parent
            self.job.activity = self.activity or activity or self.job.activity
            if self.job.last_logged or self.activity or activity:
                self.job.log(min(current.done, _MOST_BEFORE_THE_END))

    def finish(self) -> None:
        if self.parent is not None:
            self.advance(1.0)
        elif self.job.last_logged:
            self.job.log(1.0)

    def _raise_to(self, done: float) -> float:
        gain = max(min(done, 1.0) - self.done, 0.0)
        self.done += gain
        return gain


_current_step = ContextVar[_Step | None]("step", default=None)


def is_wanted() -> bool:
    """Whether anyone listens. Code asks this before it spends time on working out a share."""
    return logger.isEnabledFor(logging.INFO)


@contextmanager
def step(activity: str | None = None, share: float = 1.0) -> Iterator[None]:
    """A block, or each call of a decorated function, is this share of the step around it.

    Without an `activity`, the steps and reports inside it say what is going on. A step with a share of 0 is a job
    of its own if nothing is around it, and otherwise counts for nothing.
    """
    if not is_wanted():
        yield
        return
    current = _Step(_current_step.get(), activity, share)
    token = _current_step.set(current)
    try:
        if activity is not None:
            current.advance(0.0)
        yield
    finally:
        _current_step.reset(token)
    current.finish()


def report(activity: str, done: float | None = None) -> None:
    """Say what is going on and, if it is known, what share of the current step is done.

    A report without a share is a notice, which is logged as it is, even inside a step.
    """
    if not is_wanted():
        return
    current = _current_step.get()
    if current is None:
        _log(activity, done)
    elif done is not None:
        current.advance(done, activity)
    else:
        with current.job.lock:
            _log(activity, None)
            if current.job.last_logged:  # whatever comes next must be logged, to take the notice's place
                current.job.last_logged = (activity, 0)


def reporting(items: Iterable[Item], activity: str, count: int) -> Iterator[Item]:
    """The `count` items of a loop that is the whole of the current step, with a report now and then."""
    items_per_report = 1 + count // _REPORTS_PER_LOOP
    for index, item in enumerate(items):
        if index % items_per_report == 0:
            report(activity, index / max(count, 1))
        yield item


def _log(activity: str, done: float | None) -> None:
    logger.info("%s", _with_percentage(activity, done), extra={"activity": activity, "done": done})


def _percentage(done: float) -> int:
    return math.floor(100 * done + _ROUNDING)


def _translated(activity: str) -> str:
    """Text that is not in the catalogue stays as it is. It may hold the user's own braces, which are not fields."""
    has_braces = "{" in activity or "}" in activity
    return activity if has_braces else tr(activity)


def _with_percentage(activity: str, done: float | None) -> str:
    percentage = _percentage(done or 0.0)
    if not percentage:
        return _translated(activity)
    return tr("{activity}: {percentage}%", activity=_translated(activity), percentage=percentage)


@contextmanager
def listening(handler: logging.Handler) -> Iterator[None]:
    """Send the reports to a handler until the block ends."""
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


class Status(logging.Handler):
    """Follows the reports, so that a display can ask at any moment what is going on and how long it will take."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self.activity = _UNNAMED
        self.done: float | None = None
        self.finished_activity = _UNNAMED
        self._clock = clock
        self._start_time = clock()  # the pace is measured from this time and this share
        self._start_done = 0.0
        self._last_gain_time = self._start_time

    def emit(self, record: logging.LogRecord) -> None:
        activity = getattr(record, "activity", record.getMessage())
        done = getattr(record, "done", None)
        if done == 1.0:  # whatever follows is no longer that job
            self.finished_activity = activity
            activity = _UNNAMED
            done = None
        if done is None or done != self.done:
            self._last_gain_time = self._clock()
        # After a notice, the pace is measured afresh, since a wait such as compiling says nothing about the rest.
        if done is None or self.done is None or done < self.done:
            self._start_time = self._last_gain_time
            self._start_done = done or 0.0
        self.activity = activity
        self.done = done

    def time_text(self) -> str:
        """The time left, or else the time taken. If 20% took 5 seconds, it is "about 20 s left"."""
        now = self._clock()
        elapsed = now - self._start_time
        if elapsed < _SECONDS_BEFORE_TIMES:
            return ""
        done = self.done or 0.0
        gain = done - self._start_done
        if gain >= _LEAST_GAIN_FOR_PACE:
            seconds_left = elapsed * (1 - done) / gain
            is_overdue = now - self._last_gain_time > seconds_left + _SECONDS_BEFORE_TIMES
            if not is_overdue:
                return tr("about {duration} left", duration=_duration_text(seconds_left))
        return tr("{duration} so far", duration=_duration_text(elapsed))

    def text(self) -> str:
        """All of it, such as "Boosting: 20%, about 20 s left"."""
        state = _with_percentage(self.activity, self.done)
        time_text = self.time_text()
        return tr("{progress}, {time}", progress=state, time=time_text) if time_text else state


def _duration_text(seconds: float) -> str:
    if seconds < 100:
        return tr("{seconds} s", seconds=max(round(seconds), 1))
    minutes = round(seconds / 60)
    if minutes < 100:
        return tr("{minutes} min", minutes=minutes)
    return tr("{hours:,.1f} h", hours=minutes / 60)


@contextmanager
def bar(wanted: bool = True) -> Iterator[None]:
    """Show the reports as a bar, on standard error or in a notebook."""
    if not wanted:
        yield
        return
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True, soft_wrap=True)  # so that notes which pass through it keep their lines
    if console.is_jupyter:
        with _notebook_bar():
            yield
        return
    status = Status()
    has_ended = False

    def current_row() -> "Table":
        if has_ended:  # a log file keeps this last one
            return _bar_row(status.finished_activity, 1.0, "")
        return _bar_row(status.activity, status.done, status.time_text())

    display = Live(get_renderable=current_row, console=console, transient=console.is_terminal, redirect_stdout=False)
    with display, listening(status):
        yield
        has_ended = True


class _NotebookStatus(Status):
    """Redraws an output of the cell at each report."""

    def __init__(self, output: Any) -> None:
        super().__init__()
        self._output = output

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        self._output.update(_bar_row(self.activity, self.done, self.time_text()))


@contextmanager
def _notebook_bar() -> Iterator[None]:
    """Rich's own live display would need ipywidgets, which many notebooks lack."""
    from IPython.display import display

    output = display(_bar_row(_UNNAMED, None, ""), display_id=True)
    status = _NotebookStatus(output)
    with listening(status):
        yield
    output.update(_bar_row(status.finished_activity, 1.0, ""))


def _bar_row(activity: str, done: float | None, time_text: str) -> "Table":
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    percentage = _percentage(done or 0.0)
    drawn_bar = ProgressBar(total=100, completed=percentage, width=_BAR_WIDTH, pulse=not percentage)
    row = Table.grid(padding=(0, 1))
    row.add_row(Text(_translated(activity)), drawn_bar, f"{percentage}%" if percentage else "", time_text)
    return row
