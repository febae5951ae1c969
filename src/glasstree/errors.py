"""The errors and warnings that glasstree raises, and the wording that they share."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe


class InputError(ValueError):
    """A table, parameter or file cannot be used. The message names the cause and the fix."""


class ModelFileError(InputError):
    """A model file is damaged, or was written by a later version."""


class NotAvailableError(InputError, AttributeError):
    """This kind of model does not have it, so `hasattr` says no."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


class GlasstreeWarning(UserWarning):
    """The base of all of glasstree's warnings."""


class DataWarning(GlasstreeWarning):
    """The table can be used, but something in it is probably not what was meant."""


class UnseenCategoryWarning(DataWarning):
    """A category that was not met in training is treated as missing."""


_noted = ContextVar[tuple[list[str], bool]]("noted")


@contextmanager
def noting_warnings(quietly: bool = False) -> Iterator[list[str]]:
    """Keep the text of our warnings, for a report. Unless `quietly`, they are still given."""
    messages = list[str]()
    token = _noted.set((messages, quietly))
    try:
        yield messages
    finally:
        _noted.reset(token)


def warn(message: str, category: type[Warning] = GlasstreeWarning) -> None:
    """Warn at the user's own line, however deep in the library the cause was found."""
    messages, quietly = _noted.get(([], False))
    messages.append(message)
    if quietly:
        return
    frame, level = currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("glasstree."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of a library that only an extra installs."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which is not installed. It comes with glasstree's extra {extra!r}: in "
            f'glasstree\'s folder, run pip install ".[{extra}]".'
        ) from error


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(values: Iterable[object], most: int = 12, show: Callable[[object], str] = repr) -> str:
    shown = [show(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def near_match(word: object, known: Sequence[object]) -> str:
    """A sentence that suggests the known value which `word` resembles, or nothing."""
    by_spelling = {str(value).strip().casefold(): value for value in known[:10_000]}
    matches = difflib.get_close_matches(str(word).strip().casefold()[:200], by_spelling, n=1, cutoff=0.7)
    return f" Did you mean {by_spelling[matches[0]]!r}?" if matches else ""
