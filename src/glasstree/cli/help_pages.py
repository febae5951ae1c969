"""--help in other languages than English.

Typer has no catalogues, and it measures a line in characters, though a Chinese one is twice as wide. So these pages are
laid out here, in the manner of Typer's own. Its commands, parameters and contexts are typed as `Any`, since their
classes are Click's in some versions and Typer's in others.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from rich.cells import cell_len

from glasstree.language import tr, tr_context
from glasstree.render.columns import wrap_text

Command = TypeVar("Command", bound=Callable[..., None])
_Row = tuple[str, str]  # what is typed, and what it means

_EXAMPLE_PREFIX = "Example: "
_INDENT = "  "
_GAP = "  "
_MAX_TERM_WIDTH = 30  # the explanation of a longer term starts on the next line
_MAX_TERM_SHARE = 0.4  # of a narrow terminal
# Typer appends notes to a help text, as in "  [default: 3; x>=1]". Some versions put a backslash first.
_NOTES = re.compile(r"  \\?\[(?P<notes>[^\[\]]*)\]$")


def command_help(*paragraphs: str, example: str) -> Callable[[Command], Command]:
    """Give a command its help. Mark each paragraph with `tr_noop`. The first is the summary in the list of commands."""

    def describe(command: Command) -> Command:
        command.__doc__ = "\n\n".join([*paragraphs, _EXAMPLE_PREFIX + example])  # Typer reads the docstring
        return command

    return describe


def help_page(context: Any, width: int) -> str:
    command = context.command
    lines = [usage_line(context)]
    for paragraph in _paragraphs(command):
        lines += ["", *_paragraph_lines(paragraph, width)]

    parameters = command.get_params(context)
    arguments = [parameter for parameter in parameters if parameter.param_type_name == "argument"]
    options = [parameter for parameter in parameters if parameter.param_type_name == "option"]
    subcommands = getattr(command, "commands", {})
    sections = {
        tr("Arguments:"): [_parameter_row(argument, context) for argument in arguments],
        tr("Options:"): [_parameter_row(option, context) for option in options],
        tr("Commands:"): [(name, tr(_paragraphs(subcommand)[0])) for name, subcommand in subcommands.items()],
    }
    for heading, rows in sections.items():
        if rows:
            lines += ["", heading, *_row_lines(rows, width)]
    return "\n".join(lines)


def usage_line(context: Any) -> str:
    pieces = [translate_placeholders(piece) for piece in context.command.collect_usage_pieces(context)]
    return tr("Usage: {command}", command=" ".join([context.command_path, *pieces]))


def translate_placeholders(text: str) -> str:
    """Translate the words in capitals that stand for what the user types, as in "--target COLUMN"."""
    translations = {
        "ACTUAL": tr_context("placeholder", "ACTUAL"),
        "ADDRESS": tr_context("placeholder", "ADDRESS"),
        "ARGS": tr_context("placeholder", "ARGS"),
        "CLASS": tr_context("placeholder", "CLASS"),
        "COLUMN": tr_context("placeholder", "COLUMN"),
        "COMMAND": tr_context("placeholder", "COMMAND"),
        "DATA": tr_context("placeholder", "DATA"),
        "FILE": tr_context("placeholder", "FILE"),
        "MARK": tr_context("placeholder", "MARK"),
        "MODEL": tr_context("placeholder", "MODEL"),
        "NAME": tr_context("placeholder", "NAME"),
        "NEW": tr_context("placeholder", "NEW"),
        "OLD": tr_context("placeholder", "OLD"),
        "OPTIONS": tr_context("placeholder", "OPTIONS"),
        "PARAMETER": tr_context("placeholder", "PARAMETER"),
        "PREDICTED": tr_context("placeholder", "PREDICTED"),
        "VALUE": tr_context("placeholder", "VALUE"),
        "WORD": tr_context("placeholder", "WORD"),
    }
    return re.sub("[A-Z]+", lambda word: translations.get(word[0], word[0]), text)


def _paragraphs(command: Any) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in command.help.split("\n\n")]


def _paragraph_lines(paragraph: str, width: int) -> list[str]:
    if paragraph.startswith(_EXAMPLE_PREFIX):  # It stays on one line, to be copied.
        return [_INDENT + tr("Example: {command}", command=paragraph.removeprefix(_EXAMPLE_PREFIX))]
    return [_INDENT + line for line in wrap_text(tr(paragraph), width - len(_INDENT))]


def _parameter_row(parameter: Any, context: Any) -> _Row:
    term, english = parameter.get_help_record(context)
    if parameter.param_type_name == "argument":
        term = parameter.metavar  # without the name of its Python type
    explanation = _explanation(parameter)
    match = _NOTES.search(english)
    if match is not None:
        notes = [_translate_note(note) for note in match["notes"].split("; ")]
        explanation += f" [{'; '.join(notes)}]"
    return translate_placeholders(term), explanation


def _explanation(parameter: Any) -> str:
    if "--help" in parameter.opts:  # Typer adds this one itself.
        return tr("Show this message and exit.")
    return tr(parameter.help) if parameter.help else ""


def _translate_note(note: str) -> str:
    if note == "required":
        return tr_context("an argument", "required")
    if note.startswith("default: "):
        return tr("default: {value}", value=note.removeprefix("default: "))
    return note  # a range, such as x>=1


def _row_lines(rows: list[_Row], width: int) -> list[str]:
    term_width = min(max(cell_len(term) for term, _ in rows), _MAX_TERM_WIDTH, int(width * _MAX_TERM_SHARE))
    margin = _INDENT + " " * term_width + _GAP
    lines = []
    for term, explanation in rows:
        first, *others = wrap_text(explanation, width - len(margin))
        if cell_len(term) > term_width:
            lines += [_INDENT + term, margin + first]
        else:
            padding = " " * (term_width - cell_len(term))
            lines.append(_INDENT + term + padding + _GAP + first)
        lines += [margin + line for line in others]
    return lines
