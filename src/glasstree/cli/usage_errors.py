"""Typer's errors about a command's arguments, in other languages than English.

Their classes are Click's in some versions and Typer's in others, so they are told apart by name.
"""

import re
from enum import EnumType
from typing import Any, get_args

import typer

from glasstree.cli.help_pages import translate_placeholders, usage_line
from glasstree.errors import listed, near_match
from glasstree.language import tr, tr_noop

UsageError: Any = typer.BadParameter.__base__  # Typer does not export it

# These errors have nothing but their English text. The patterns suit the wording of each version.
_NO_SUCH_COMMAND = re.compile(r"No such command '(?P<name>.*?)'\.")
_MESSAGE_BY_PATTERN = {
    r"Missing command": tr_noop("Missing command."),
    r"Option '(?P<flag>.*)' requires an argument": tr_noop("{flag} needs a value."),
    r"Option '(?P<flag>.*)' does not take a value": tr_noop("{flag} does not take a value."),
    r"Got unexpected extra argument\S* \((?P<arguments>.*)\)": tr_noop("There are too many arguments: {arguments}"),
}


def usage_error_lines(error: Any) -> list[str]:
    lines = []
    if error.ctx is not None:
        advice = tr("For help, run {command} --help", command=error.ctx.command_path)
        lines = [usage_line(error.ctx), advice, ""]
    return [*lines, tr("Error: {message}", message=_message(error))]


def _message(error: Any) -> str:
    kind = type(error).__name__
    if kind == "MissingParameter":
        return tr("{name} is missing.", name=_name_of(error.param))
    if kind == "BadParameter" and error.param is not None:
        return _invalid_value_message(error.param, error.ctx.command)
    if kind == "NoSuchOption":
        suggestion = near_match(error.option_name, error.possibilities or [])
        return tr("There is no option {flag}.", flag=error.option_name) + suggestion

    english: str = error.format_message()
    match = _NO_SUCH_COMMAND.match(english)
    if match is not None:
        suggestion = near_match(match["name"], list(error.ctx.command.commands))
        return tr("There is no command {name!r}.", name=match["name"]) + suggestion
    for pattern, message in _MESSAGE_BY_PATTERN.items():
        match = re.match(pattern, english)
        if match is not None:
            return tr(message, **match.groupdict())
    return english


def _name_of(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"<{translate_placeholders(parameter.metavar)}>"
    return str(parameter.opts[0])


def _invalid_value_message(parameter: Any, command: Any) -> str:
    """Say what the parameter takes, as the command's annotation declares it."""
    name = _name_of(parameter)
    hint, declaration = get_args(command.callback.__annotations__[parameter.name])
    types = (hint, *get_args(hint))  # the hint may be `int | None` or `list[int]`
    for kind in types:
        if isinstance(kind, EnumType):
            return tr("{name} must be one of {choices}.", name=name, choices=listed(kind, most=len(kind), show=str))
    if int in types or float in types:
        return _number_message(name, int in types, declaration.min, declaration.max)
    return tr("The file given for {name} cannot be read. Check its permissions.", name=name)  # any text is valid


def _number_message(name: str, is_whole: bool, least: float | None, most: float | None) -> str:
    number = tr("a whole number") if is_whole else tr("a number")
    if least is None:
        return tr("{name} must be {number}.", name=name, number=number)
    if most is None:
        return tr("{name} must be {number} of at least {least}.", name=name, number=number, least=least)
    return tr("{name} must be {number} from {least} to {most}.", name=name, number=number, least=least, most=most)
