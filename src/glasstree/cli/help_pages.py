"""The pages of --help.

Typer has no catalogues, groups options only in its slow and boxed style, and measures a line in characters, though a
Chinese one is twice as wide. So the pages are laid out here. Typer's commands, parameters and contexts are typed as
`Any`, since their classes are Click's in some versions and Typer's in others.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rich.cells import cell_len

from glasstree.cli.help_topics import ALGORITHMS, COMMAND_GROUPS, FILE_GROUPS, FITTING_GROUPS, JOBS
from glasstree.language import tr, tr_context
from glasstree.render.formats.columns import wrap_text

Command = TypeVar("Command", bound=Callable[..., None])
_Row = tuple[str, str]  # what is typed, and what it means

_EXAMPLE_PREFIX = "Example: "
_INDENT = "  "
_GAP = "  "
_MAX_TERM_WIDTH = 24  # the explanation of a longer term starts on the next line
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

    if hasattr(command, "commands"):
        lines += ["", tr("Start with your job:"), *_job_lines()]
    sections = _command_sections(command) | _parameter_sections(context)
    sections = {heading: rows for heading, rows in sections.items() if rows}
    terms = [term for rows in sections.values() for term, _ in rows]
    term_width = min(max(map(cell_len, terms)), _MAX_TERM_WIDTH, int(width * _MAX_TERM_SHARE))
    for heading, rows in sections.items():
        lines += ["", heading, *_row_lines(rows, term_width, width)]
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


def _job_lines() -> list[str]:
    """Each command has a line of its own, to be copied."""
    lines = []
    for job, example in JOBS.items():
        lines += [_INDENT + tr(job), 2 * _INDENT + example]
    return lines


def _command_sections(command: Any) -> dict[str, list[_Row]]:
    if not hasattr(command, "commands"):
        return {}
    summaries = {name: tr(_paragraphs(subcommand)[0]) for name, subcommand in command.commands.items()}
    return {tr(heading): [(name, summaries[name]) for name in names] for heading, names in COMMAND_GROUPS.items()}


def _parameter_sections(context: Any) -> dict[str, list[_Row]]:
    argument_rows = []
    row_by_flag = {}
    for parameter in context.command.get_params(context):
        row = _parameter_row(parameter, context)
        if parameter.param_type_name == "argument":
            argument_rows.append(row)
        else:
            row_by_flag[max(parameter.opts, key=len)] = row

    fits_a_tree = "--ignore" in row_by_flag
    offers_algorithms = "--algorithm" in row_by_flag
    fitting_sections = _take_groups(row_by_flag, FITTING_GROUPS if fits_a_tree else {})
    file_sections = _take_groups(row_by_flag, FILE_GROUPS)
    algorithm_rows = [(str(name), tr(use)) for name, use in ALGORITHMS.items() if offers_algorithms]
    return {
        tr("Arguments:"): argument_rows,
        **fitting_sections,
        tr("Algorithms:"): algorithm_rows,
        tr("Other options:") if fits_a_tree else tr("Options:"): list(row_by_flag.values()),
        **file_sections,
    }


def _take_groups(row_by_flag: dict[str, _Row], groups: Mapping[str, tuple[str, ...]]) -> dict[str, list[_Row]]:
    """Move the rows of these groups out of `row_by_flag`, and under their headings."""
    sections = {}
    for heading, flags in groups.items():
        sections[tr(heading)] = [row_by_flag.pop(flag) for flag in flags if flag in row_by_flag]
    return sections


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


def _row_lines(rows: list[_Row], term_width: int, width: int) -> list[str]:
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
