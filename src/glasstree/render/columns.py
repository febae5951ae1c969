"""Lining up text in a terminal, where a Chinese character takes two cells."""

from collections.abc import Sequence

from rich.cells import cell_len

WIDEST = 72  # a longer cell pushes its own row aside, not the whole table


def wrap(pieces: Sequence[str], width: int) -> list[str]:
    """Join pieces with spaces into lines. No piece is broken."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if cell_len(lines[-1]) + 1 + cell_len(piece) > width:
            lines.append(piece)
        else:
            lines[-1] += f" {piece}"
    return lines


def align(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """`alignments` has a < or > for each column. A row of one cell is a line of its own."""
    widths = [0] * len(alignments)
    for row in rows:
        for position, width in enumerate(map(cell_len, row) if len(row) > 1 else ()):
            widths[position] = max(widths[position], min(width, WIDEST))
    lines = []
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=False):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if alignment == "<" else padding + cell)
        lines.append("   ".join(cells).rstrip(" "))
    return lines
