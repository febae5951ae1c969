"""Headings, paragraphs, tables and formulas, which can be written as terminal text, Markdown or HTML."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from html import escape

from rich.cells import cell_len

from glasstree.render.formats.columns import align, wrap_text
from glasstree.render.formats.formulas import Formula
from glasstree.text import printable

SECTION = 2  # the levels of headings, as in HTML
SUBSECTION = 3
PARAGRAPH_TITLE = 4

_TEXT_WIDTH = 110
_TYPESET_WIDTH = 88  # of a formula's line, measured in its plain text
_FORMULA_STYLE = 'style="margin:0.2em 0;padding-left:3em;text-indent:-2em;text-align:left;overflow-x:auto"'
_PIECE_STYLE = 'style="margin:0.15em 0"'
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|&$~#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore at either end of a word; one inside a word is harmless
    r"|(?<=\w):(?=//)"  # the colon of a URL, which would become a link
)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = SECTION


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    alignments: str  # a < (left) or > (right) for each column
    marked: Collection[int] = ()  # the rows that are bold in HTML


@dataclass(frozen=True)
class Outline:
    """A tree as indented lines. HTML shows its picture instead, if it can be drawn."""

    lines: list[tuple[int, str]]  # the depth and the text of each
    draw_svg: Callable[[], str | None]


Block = Heading | Table | Formula | Outline | str  # A string is a paragraph.


def with_formulas_grouped(blocks: Iterable[Block]) -> list[Heading | Table | list[Formula] | Outline | str]:
    """Formulas that follow one another are typeset together."""
    grouped: list[Heading | Table | list[Formula] | Outline | str] = []
    for block in blocks:
        if not isinstance(block, Formula):
            grouped.append(block)
        elif grouped and isinstance(grouped[-1], list):
            grouped[-1].append(block)
        else:
            grouped.append([block])
    return grouped


def latex_lines(formulas: list[Formula]) -> str:
    """The inside of an alignment, with each formula at the left and its further lines indented."""
    lines = []
    for formula in formulas:
        for position, pieces in enumerate(formula.lines(_TYPESET_WIDTH)):
            start = r"& \qquad {} " if position else "& "
            lines.append(start + " ".join(piece.latex for piece in pieces))
    return " \\\\\n".join(lines)


def as_text(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(_text_heading(block))
        elif isinstance(block, Table):
            parts.append(_text_table(block))
        elif isinstance(block, Formula):
            parts.append(_text_formula(block))
        elif isinstance(block, Outline):
            parts += ["  " + "│  " * depth + printable(text) for depth, text in block.lines]
        else:
            parts += wrap_text(printable(block), _TEXT_WIDTH)
    return "\n".join(parts).lstrip("\n")


def _text_heading(heading: Heading) -> str:
    text = printable(heading.text)
    if heading.level == PARAGRAPH_TITLE:
        return f"\n{text}"
    stroke = "─" if heading.level > SECTION else "═"
    underline = stroke * min(cell_len(text), _TEXT_WIDTH)
    return f"\n{text}\n{underline}"


def _text_table(table: Table) -> str:
    rows = []
    for row in [table.headings, *table.rows]:
        rows.append([printable(cell) for cell in row])
    return "\n".join(f"  {line}" for line in align(rows, table.alignments))


def _text_formula(formula: Formula) -> str:
    hanging_indent = " " * 6
    lines = []
    for pieces in formula.lines(_TEXT_WIDTH - len(hanging_indent)):
        lines.append("".join(piece.text for piece in pieces).removeprefix(" ").rstrip(" "))
    return "  " + f"\n{hanging_indent}".join(lines)


def as_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in with_formulas_grouped(blocks):
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {_escape_markdown(block.text)}")
        elif isinstance(block, Table):
            parts.append(_markdown_table(block))
        elif isinstance(block, list):
            parts.append("\n".join(["$$", r"\begin{aligned}", latex_lines(block), r"\end{aligned}", "$$"]))
        elif isinstance(block, Outline):
            parts.append("\n".join(f"{'  ' * depth}- {_escape_markdown(text)}" for depth, text in block.lines))
        else:
            parts.append(_escape_markdown(block))
    return "\n\n".join(parts)


def _markdown_table(table: Table) -> str:
    headings = [_escape_markdown(heading) for heading in table.headings]
    delimiters = ["---" if alignment == "<" else "--:" for alignment in table.alignments]
    rows = [headings, delimiters]
    for row in table.rows:
        rows.append([_escape_markdown(cell) for cell in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def as_html(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"<h{block.level}>{_escape_html(block.text)}</h{block.level}>")
        elif isinstance(block, Table):
            parts.append(_html_table(block))
        elif isinstance(block, Formula):
            parts.append(_html_formula(block))
        elif isinstance(block, Outline):
            parts.append(_html_outline(block))
        else:
            parts.append(f"<p>{_escape_html(block)}</p>")
    return "\n".join(parts)


def _html_formula(formula: Formula) -> str:
    """Browsers do not break a line within a math element, so each piece is one. Notebooks have no style sheet."""
    pieces = [f'<math displaystyle="true" {_PIECE_STYLE}>{piece.mathml}</math>' for piece in formula.pieces()]
    return f'<p class="formula" {_FORMULA_STYLE}>{"".join(pieces)}</p>'


def _html_outline(outline: Outline) -> str:
    svg = outline.draw_svg()
    if svg is not None:
        return f'<div class="still">{svg}</div>'
    lines = [f'<p style="margin:0 0 0 {2 * depth}em">{_escape_html(text)}</p>' for depth, text in outline.lines]
    return "\n".join(lines)


def _html_table(table: Table) -> str:
    head = _html_cells("th", table.headings, table.alignments)
    rows = []
    for position, row in enumerate(table.rows):
        start_tag = '<tr style="font-weight:600">' if position in table.marked else "<tr>"
        cells = _html_cells("td", row, table.alignments)
        rows.append(f"{start_tag}{cells}</tr>")
    body = "".join(rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _html_cells(tag: str, row: list[str], alignments: str) -> str:
    cells = []
    for cell, alignment in zip(row, alignments, strict=True):
        side = "left" if alignment == "<" else "right"
        cells.append(f'<{tag} style="text-align:{side}">{_escape_html(cell)}</{tag}>')
    return "".join(cells)


def _escape_html(text: str) -> str:
    return escape(printable(text))
