"""The errors and warnings that glasstree raises, and the wording that they share."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from typing import NamedTuple

from glasstree.language import join_items, tr

# These keep the search for a suggestion quick, however large the input is.
_MAX_CANDIDATES = 10_000
_MAX_WORD_LENGTH = 200
_MIN_SIMILARITY = 0.7  # on difflib's scale from 0 to 1


class InputError(ValueError):
    """A table, parameter or file cannot be used.

    The message names the cause and the fix. On the command line, it ends the command with status 2.

    Examples
    --------
    >>> from glasstree import CARTClassifier, InputError
    >>> try:
    ...     CARTClassifier(max_depth=-1).fit([[0], [1]], ["no", "yes"])
    ... except InputError as error:
    ...     print(error)
    max_depth must be a whole number of at least 0, not -1.
    """


class ModelFileError(InputError):
    """A model file is damaged, or was written by a later version of glasstree.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from glasstree import ModelFileError, load
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "model.json")
    ...     _ = path.write_text("not a model")
    ...     try:
    ...         load(path)
    ...     except ModelFileError:
    ...         print("The file was refused.")
    The file was refused.
    """


class NotAvailableError(InputError, AttributeError):
    """This kind of model lacks the attribute. It is an AttributeError so that `hasattr` returns False."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


class GlasstreeWarning(UserWarning):
    """The base class of all of glasstree's warnings, so that one filter covers them all.

    Examples
    --------
    >>> import warnings
    >>> from glasstree import CARTClassifier, GlasstreeWarning
    >>> tree = CARTClassifier(pruning=None).fit([["red"], ["green"]], ["stop", "go"])
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", GlasstreeWarning)
    ...     predictions = tree.predict([["amber"]])
    """


class DataWarning(GlasstreeWarning):
    """The table can be used, but something in it is probably not what was meant.

    Common causes are a column of row numbers or identifiers, numbers that are stored as text, and duplicate rows.

    Examples
    --------
    >>> import warnings
    >>> import pandas as pd
    >>> from glasstree import CARTClassifier, DataWarning
    >>> X = pd.DataFrame({"id": [1, 2, 3, 4, 5], "length": [0.5, 0.7, 0.6, 1.4, 1.2]})
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", DataWarning)
    ...     tree = CARTClassifier(pruning=None).fit(X, ["a", "a", "a", "b", "b"])
    >>> print(caught[0].message)
    id counts up like a row number. If it is one, leave it out of X.
    """


class UnseenCategoryWarning(DataWarning):
    """A row has a category that did not occur in training, so its value is treated as missing.

    An estimator's `unseen` parameter turns this warning into an error, or turns it off.

    Examples
    --------
    >>> import warnings
    >>> from glasstree import CARTClassifier
    >>> tree = CARTClassifier(pruning=None).fit([["red"], ["green"]], ["stop", "go"])
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always")
    ...     predictions = tree.predict([["amber"]])
    >>> caught[0].category.__name__
    'UnseenCategoryWarning'
    """


class _WarningLog(NamedTuple):
    messages: list[str]
    is_quiet: bool


_warning_log = ContextVar[_WarningLog]("warning_log")


@contextmanager
def collecting_warnings(quietly: bool = False) -> Iterator[list[str]]:
    """Collect the text of glasstree's warnings in a list. They are still issued, unless `quietly` is set."""
    messages: list[str] = []
    token = _warning_log.set(_WarningLog(messages, quietly))
    try:
        yield messages
    finally:
        _warning_log.reset(token)


def warn(message: str, category: type[Warning] = GlasstreeWarning) -> None:
    """Issue a warning that points at the user's own line, however deep in the library the cause was found."""
    log = _warning_log.get(None)
    if log is not None:
        log.messages.append(message)
        if log.is_quiet:
            return
    frame = currentframe()
    stack_level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("glasstree."):
        frame = frame.f_back
        stack_level += 1
    warnings.warn(message, category, stacklevel=stack_level)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional library, so that a failure tells the user which extra to install."""
    try:
        yield
    except ImportError as error:
        message = tr(
            "This needs {library}, which is not installed. It comes with glasstree's extra {extra!r}: in "
            'glasstree\'s folder, run pip install ".[{extra}]".',
            library=error.name,
            extra=extra,
        )
        raise MissingExtraError(message) from error


def listed(values: Iterable[object], most: int = 12, show: Callable[[object], str] = repr) -> str:
    """The first `most` values and a count of the others, such as "'a', 'b' and 3 more"."""
    words = [show(value) for value in values]
    shown = join_items(words[:most])
    if len(words) <= most:
        return shown
    return tr("{values} and {n_others:,} more", values=shown, n_others=len(words) - most)


def near_match(word: object, known: Sequence[object]) -> str:
    """A sentence to append to a message, such as " Did you mean 'gini'?". It is empty if no known value is close."""
    known_by_spelling = {_normalised(value): value for value in known[:_MAX_CANDIDATES]}
    spelling = _normalised(word)[:_MAX_WORD_LENGTH]
    matches = difflib.get_close_matches(spelling, known_by_spelling, n=1, cutoff=_MIN_SIMILARITY)
    if not matches:
        return ""
    return tr(" Did you mean {value!r}?", value=known_by_spelling[matches[0]])


def _normalised(word: object) -> str:
    return str(word).strip().casefold()
