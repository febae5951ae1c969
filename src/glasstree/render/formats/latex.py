"""The blocks of a document as a whole LaTeX file."""

import re
from collections.abc import Iterable

from rich.cells import cell_len

from glasstree.render.formats.document import (
    PARAGRAPH_TITLE,
    SECTION,
    SUBSECTION,
    Block,
    Heading,
    Outline,
    Table,
    latex_lines,
    with_formulas_grouped,
)
from glasstree.render.formats.formulas import Formula
from glasstree.render.formats.tex_escapes import paragraph_text
from glasstree.text import printable

_HEADING_COMMANDS = {SECTION: "section", SUBSECTION: "subsection", PARAGRAPH_TITLE: "subsubsection"}
_CHINESE = re.compile("[Ⅰ-ⅿ①-⓿\u3000-\u9fff\uff00-\uffef]")
_LINE_WIDTH = 90  # about how many characters of a table fit on a line
_COLUMN_SPACING = 3  # in characters
_MIN_WRAPPED_WIDTH = 12
_MAX_INDENTS = 15  # deeper lines of an outline would leave the page

_PREAMBLE = r"""\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,longtable}
\providecommand{\lt}{<}
\providecommand{\gt}{>}
\allowdisplaybreaks
\raggedright
\setlength{\parskip}{0.4em}
\setlength{\LTleft}{1em}
\setcounter{LTchunksize}{200} % so that one run lines up the columns
\tracinglostchars=2"""
_NUMERALS_FROM_CHINESE_FONT = r'\xeCJKDeclareCharClass{CJK}{"2160 -> "217F, "2460 -> "24FF}'  # such as Ⅱ and ①


def as_latex(title: str, blocks: Iterable[Block]) -> str:
    """With Chinese it uses the class ctexart, which finds the fonts."""
    parts = [rf"\begin{{center}}\LARGE {_escape(title)}\end{{center}}"]
    for block in with_formulas_grouped(blocks):
        if isinstance(block, Heading):
            parts.append(rf"\{_HEADING_COMMANDS[block.level]}*{{{_escape(block.text)}}}")
        elif isinstance(block, Table):
            parts.append(_table(block))
        elif isinstance(block, list):
            parts.append(_formulas(block))
        elif isinstance(block, Outline):
            parts += [_outline_line(depth, text) for depth, text in block.lines]
        else:
            parts.append(_escape(block))
    body = "\n\n".join(parts)
    has_chinese = _CHINESE.search(body) is not None
    document_class = "ctexart" if has_chinese else "article"
    lines = [
        "% !TeX program = xelatex",
        rf"\documentclass[a4paper,fleqn]{{{document_class}}}",
        _PREAMBLE,
        *([_NUMERALS_FROM_CHINESE_FONT] if has_chinese else []),
        r"\begin{document}",
        body,
        r"\end{document}",
    ]
    return "\n".join(lines)


def _formulas(formulas: list[Formula]) -> str:
    empty_line_taken_back = r"\vspace{-\baselineskip}"  # TeX starts an empty paragraph before a display
    return "\n".join([empty_line_taken_back, r"\begin{align*}", latex_lines(formulas), r"\end{align*}"])


def _outline_line(depth: int, text: str) -> str:
    return rf"\hspace*{{{2 * min(depth, _MAX_INDENTS)}em}}{_escape(text)}"


def _table(table: Table) -> str:
    lines = [rf"{{\small\begin{{longtable}}{{{_column_types(table)}}}", r"\toprule"]
    lines += [_row(table.headings), r"\midrule"]
    lines += [_row(row, is_bold=position in table.marked) for position, row in enumerate(table.rows)]
    lines += [r"\bottomrule", r"\end{longtable}}"]
    return "\n".join(lines)


def _row(cells: list[str], is_bold: bool = False) -> str:
    texts = [_escape(cell) for cell in cells]
    if is_bold:
        texts = [rf"\textbf{{{text}}}" for text in texts]
    return " & ".join(texts) + r" \tabularnewline"


def _column_types(table: Table) -> str:
    """If the table is too wide for the page, its widest columns of text wrap."""
    widths = [max(map(cell_len, cells)) for cells in zip(table.headings, *table.rows, strict=True)]
    text_widths = [width for width, alignment in zip(widths, table.alignments, strict=True) if alignment == "<"]
    room = _LINE_WIDTH - _COLUMN_SPACING * len(widths) - (sum(widths) - sum(text_widths))
    limit = _LINE_WIDTH
    while limit > _MIN_WRAPPED_WIDTH and sum(min(width, limit) for width in text_widths) > room:
        limit -= 1

    types = []
    for width, alignment in zip(widths, table.alignments, strict=True):
        if alignment == ">":
            types.append("r")
        elif width <= limit:
            types.append("l")
        else:
            types.append(rf">{{\raggedright}}p{{{limit / _LINE_WIDTH:.2f}\linewidth}}")
    return "".join(types)


def _escape(text: str) -> str:
    return paragraph_text(printable(text))
