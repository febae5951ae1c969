"""Lining up text in a terminal, where a Chinese character is twice as wide as a Latin one."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

MAX_COLUMN_WIDTH = 72  # A longer cell pushes only its own row to the right, and not the whole table.
_COLUMN_SEPARATOR = "   "

_CHINESE_PUNCTUATION = re.compile("[，。、；：？！（）]")
_HANZI = r"\u3400-\u9fff"
_OPENING = r"（【《「『“‘(\[{'\""
_CLOSING = r"，。、；：？！）】》」』”’…—)\]},.;:?!%'\""
# A line may break after a Chinese character or mark, and before a Chinese character or bracket. But it may not end with
# an opening mark, nor begin with a closing one.
_CHINESE_BREAK = re.compile(
    rf"(?:(?<=[{_HANZI}，。、；：？！）】》」』])|(?=[{_HANZI}（【《「『]))(?<=[^{_OPENING}])(?=[^{_CLOSING}])"
)


def wrap(pieces: Sequence[str], width: int) -> list[str]:
    """Join pieces with spaces into lines. No piece is broken."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        joined_width = cell_len(lines[-1]) + 1 + cell_len(piece)
        if joined_width > width:
            lines.append(piece)
        else:
            lines[-1] += f" {piece}"
    return lines


def wrap_text(text: str, width: int) -> list[str]:
    """A paragraph as lines. It breaks at spaces, and Chinese also between its characters.

    A Chinese name in an English sentence stays whole if it fits on a line.
    """
    is_chinese = _CHINESE_PUNCTUATION.search(text) is not None
    lines: list[str] = []
    for word in text.split(" "):
        pieces = _CHINESE_BREAK.split(word) if is_chinese or cell_len(word) > width else [word]
        separator = " "
        for piece in pieces:
            if lines and cell_len(lines[-1] + separator + piece) <= width:
                lines[-1] += separator + piece
            else:
                lines.append(piece)
            separator = ""
    return lines


def align(rows: Sequence[Sequence[str]], alignments: str, separator: str = _COLUMN_SEPARATOR) -> list[str]:
    """The lines of a table. `alignments` has a < (left) or > (right) for each column, and rows may be shorter."""
    widths = _column_widths(rows, len(alignments))
    lines = []
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=False):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if alignment == "<" else padding + cell)
        lines.append(separator.join(cells).rstrip(" "))
    return lines


def _column_widths(rows: Sequence[Sequence[str]], n_columns: int) -> list[int]:
    widths = [0] * n_columns
    for row in rows:
        if len(row) == 1:  # It is free text, which may run across the columns.
            continue
        for position, cell in enumerate(row):
            width = min(cell_len(cell), MAX_COLUMN_WIDTH)
            widths[position] = max(widths[position], width)
    return widths
