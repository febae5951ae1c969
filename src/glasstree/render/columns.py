"""Lining up text in a terminal, where a Chinese character is twice as wide as a Latin one."""

from collections.abc import Sequence

from rich.cells import cell_len

MAX_COLUMN_WIDTH = 72  # A longer cell pushes only its own row to the right, and not the whole table.
_COLUMN_SEPARATOR = "   "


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
