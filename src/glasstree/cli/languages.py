"""--language. It is read before Typer sees the arguments, since it decides the language of Typer's help and errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from glasstree.cli.console import warning
from glasstree.errors import InputError, listed
from glasstree.language import LANGUAGES, VARIABLE, language_code, tr, using_language

FLAG = "--language"
_END_OF_OPTIONS = "--"


def take_language(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The code of the language that the arguments ask for, if any, and the other arguments."""
    code = None
    others = []
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals_sign, name = argument.partition("=")
        if argument == _END_OF_OPTIONS:
            others += [argument, *remaining]
        elif flag == FLAG:
            code = _checked_code(name if equals_sign else next(remaining, ""))
        else:
            others.append(argument)
    return code, others


def _checked_code(name: str) -> str:
    code = language_code(name)
    if code is None:
        raise InputError(tr("--language must be one of {known}, not {given!r}.", known=listed(LANGUAGES), given=name))
    return code


@contextmanager
def command_language(code: str | None) -> Iterator[None]:
    """Use this language until the block ends. With None, the environment variable decides."""
    previous = os.environ.get(VARIABLE)
    if code is None:
        _warn_if_unknown(previous)
        yield
        return
    os.environ[VARIABLE] = code  # for other threads, such as the one that shows progress, and for child processes
    try:
        with using_language(code):
            yield
    finally:
        if previous is None:
            del os.environ[VARIABLE]
        else:
            os.environ[VARIABLE] = previous


def _warn_if_unknown(name: str | None) -> None:
    if name and language_code(name) is None:
        message = tr(
            "{variable} is ignored, since it must be one of {known}, not {given!r}.",
            variable=VARIABLE,
            known=listed(LANGUAGES),
            given=name,
        )
        warning(message)
