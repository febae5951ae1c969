"""Headings, paragraphs and tables, which can be written as terminal text, Markdown or HTML."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from html import escape

from rich.cells import cell_len

from glasstree.render.columns import align, wrap
from glasstree.text import printable

_WIDTH = 110


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    alignments: str  # a < or > for each column
    marked: Collection[int] = ()  # rows


Block = Heading | Table | str


def as_text(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            text = printable(block.text)
            parts.append(f"\n{text}\n{'═─'[block.level > 2] * min(cell_len(text), _WIDTH)}")
        elif isinstance(block, Table):
            rows = [list(map(printable, row)) for row in [block.headings, *block.rows]]
            parts.append("\n".join(f"  {line}" for line in align(rows, block.alignments)))
        else:
            parts.append("\n".join(wrap(printable(block).split(" "), _WIDTH)))
    return "\n".join(parts).lstrip("\n")


def as_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {_literal(block.text)}")
        elif isinstance(block, Table):
            rule = ["---" if alignment == "<" else "--:" for alignment in block.alignments]
            rows = [list(map(_literal, block.headings)), rule, *(list(map(_literal, row)) for row in block.rows)]
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        else:
            parts.append(_literal(block))
    return "\n\n".join(parts)


def as_html(blocks: Iterable[Block]) -> str:
    def cells(tag: str, row: list[str], alignments: str) -> str:
        sides = ("left" if alignment == "<" else "right" for alignment in alignments)
        pairs = zip(row, sides, strict=True)
        return "".join(f'<{tag} style="text-align:{side}">{escape(printable(cell))}</{tag}>' for cell, side in pairs)

    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"<h{block.level}>{escape(printable(block.text))}</h{block.level}>")
        elif isinstance(block, Table):
            body = "".join(
                ('<tr style="font-weight:600">' if number in block.marked else "<tr>")
                + cells("td", row, block.alignments)
                + "</tr>"
                for number, row in enumerate(block.rows)
            )
            head = cells("th", block.headings, block.alignments)
            parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
        else:
            parts.append(f"<p>{escape(printable(block))}</p>")
    return "\n".join(parts)


def _literal(text: str) -> str:
    """Markdown that shows as this text. An underscore inside a word is harmless, and is spared."""
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)", r"\\\g<0>", printable(text))
