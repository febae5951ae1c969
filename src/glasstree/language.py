"""The language of everything that a person reads, and the functions that translate a message into it.

A message is a whole sentence, heading or label in English, with named fields as in `str.format`. Its translations are
in the gettext catalogues of `locales/`. `make messages` finds the messages by the names of the functions here.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

ENGLISH = "en"
CATALOGUES = Path(__file__).with_name("locales")
LANGUAGES = (ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po")))
VARIABLE = "GLASSTREE_LANGUAGE"

_chosen_language: str | None = None
_language_of_block: ContextVar[str | None] = ContextVar("language_of_block", default=None)


def language_code(name: object) -> str | None:
    """The code among `LANGUAGES` that a name such as "zh" or "zh-CN" stands for, or None if there is none."""
    code = re.split("[-_]", str(name).strip().lower())[0]
    return code if code in LANGUAGES else None


def choose_language(code: str | None) -> None:
    """Set the language of the whole process. With None, the environment variable decides."""
    global _chosen_language
    _chosen_language = code


def current_language() -> str:
    """A variable that names no language of ours means English, as it does in other programs."""
    chosen = _language_of_block.get() or _chosen_language
    return chosen or language_code(os.environ.get(VARIABLE, ENGLISH)) or ENGLISH


@contextmanager
def using_language(code: str) -> Iterator[None]:
    """Use another language in this block and this thread, as for text that goes into exported code."""
    token = _language_of_block.set(code)
    try:
        yield
    finally:
        _language_of_block.reset(token)


def tr(message: str, /, **fields: object) -> str:
    """Translate a message and fill in its fields, as in `tr("{name!r} is empty.", name=name)`."""
    return translation(message).format(**fields)


def translation(message: str, /) -> str:
    """A message's translation with its fields still open, as a page's script needs it."""
    return _catalogue(current_language()).gettext(message)


def tr_plural(singular: str, plural: str, n: float, /, **fields: object) -> str:
    """As `tr`, for a message whose form depends on a number, which is its field `n`."""
    # gettext takes only whole numbers. A fraction of a row takes the form that 2 does.
    count = int(n) if float(n).is_integer() else 2
    return _catalogue(current_language()).ngettext(singular, plural, count).format(n=n, **fields)


def tr_context(context: str, message: str, /, **fields: object) -> str:
    """As `tr`, for a short message with several meanings. The `context` tells the translator which one is meant."""
    return _catalogue(current_language()).pgettext(context, message).format(**fields)


def tr_noop(message: str, /) -> str:
    """Mark a message in a constant, which is made before the language is known. `tr` translates it where it is used."""
    return message


def join_sentences(sentences: Iterable[str]) -> str:
    """A paragraph of those sentences that are not empty. Chinese has no spaces between them."""
    # An empty translation counts as a missing one, so the message shows the separator between two fields.
    separator = tr_context("two sentences", "{first} {second}", first="", second="")
    return separator.join(filter(None, sentences))


def join_items(items: Iterable[str]) -> str:
    """Such as "a, b, c"."""
    separator = tr_context("two items of a list", "{first}, {second}", first="", second="")
    return separator.join(items)


@cache
def _catalogue(code: str) -> NullTranslations:
    """The catalogue is compiled as it is loaded, so that a language is one file which is never out of date."""
    if code == ENGLISH:
        return NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    with (CATALOGUES / f"{code}.po").open("rb") as file:
        messages = read_po(file)
    compiled = BytesIO()
    write_mo(compiled, messages)
    compiled.seek(0)
    return GNUTranslations(compiled)
