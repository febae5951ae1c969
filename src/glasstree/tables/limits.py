"""Limits on the size of a file, so that a vast or damaged one is refused before it fills the memory."""

import pyarrow.compute as pc

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.cells import Cells
from glasstree.tables.raw import Source

MEGABYTE = 2**20
MAX_BYTES = 4096 * MEGABYTE  # of a file, and of what it unpacks to
MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
MAX_CELL_LENGTH = 131_072  # in characters; Python's csv module has the same limit

_ALWAYS_UNPACKED_BYTES = 256 * MEGABYTE
_MAX_COMPRESSION_RATIO = 100  # real tables reach 30 at best
_BYTES_IN_CELL = 8


def check_size(source: Source, n_rows: int, n_columns: int, max_cells: int = MAX_CELLS) -> None:
    if n_columns > MAX_COLUMNS:
        message = tr(
            "{file} has more than {limit:,} columns, which is the limit. Remove some.",
            file=source.name,
            limit=MAX_COLUMNS,
        )
        raise InputError(message)
    if n_rows * n_columns > max_cells:
        message = tr(
            "{file} spans {n_rows:,} rows and {n_columns:,} columns, and the limit is {limit:,} cells. Remove stray "
            "cells far from the table, or use part of it.",
            file=source.name,
            n_rows=n_rows,
            n_columns=n_columns,
            limit=max_cells,
        )
        raise InputError(message)


def unpacking_limit(n_packed_bytes: int) -> int:
    """The most bytes that a compressed file of this size may unpack to."""
    return min(MAX_BYTES, _ALWAYS_UNPACKED_BYTES + _MAX_COMPRESSION_RATIO * n_packed_bytes)


def filled_cell_limit(n_bytes: int) -> int:
    """The most cells that a file of this size may fill, in a format that compresses them or leaves some out."""
    return unpacking_limit(n_bytes) // _BYTES_IN_CELL


def check_cell_lengths(cells: Cells, source: Source) -> None:
    longest = pc.max(pc.utf8_length(cells)).as_py() or 0
    if longest > MAX_CELL_LENGTH:
        message = tr(
            "{file} has a value longer than the limit of {limit:,} characters.", file=source.name, limit=MAX_CELL_LENGTH
        )
        raise InputError(message)


def too_large_error(source: Source, limit: int) -> InputError:
    message = tr(
        "{file} holds more than {megabytes:,.0f} MB, which is the limit for a file of its size. Unpack it, or use part "
        "of it.",
        file=source.name,
        megabytes=limit / MEGABYTE,
    )
    return InputError(message)
