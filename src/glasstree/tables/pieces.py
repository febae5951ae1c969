"""Dividing a folder of files, or one large file, into pieces that Dask's workers can each read alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.cells import texts
from glasstree.tables.decoding import as_utf8
from glasstree.tables.formats.delta import DeltaFile, current_files
from glasstree.tables.formats.lakes import check_plain_folder, enclosing_delta_table, is_delta_table
from glasstree.tables.formats.parquet import PARQUET_MAGIC, from_arrow_table, parquet_errors, read_parquet
from glasstree.tables.formats.statistical import CATALOGUE_SUFFIX
from glasstree.tables.limits import MEGABYTE
from glasstree.tables.numbers import as_plain_numbers
from glasstree.tables.opening import can_be_cut_at_lines, open_table, read_delimited
from glasstree.tables.raw import NoRowsError, Options, RawTable, Source

PIECE_BYTES = 16 * MEGABYTE  # the size of a piece of text, which takes many times that while it is read
PIECE_CELLS = 5_000_000  # the size of a piece of Parquet
_HEAD_LINES = 200  # These first lines of a file hold any titles and the header.
_MAX_RECORD_BYTES = MEGABYTE
_HIVE_MISSING_VALUE = "__HIVE_DEFAULT_PARTITION__"

_PartitionValues = tuple[tuple[str, str], ...]  # A folder called year=2024 gives the pair ("year", "2024").


@dataclass(frozen=True)
class Piece:
    """A whole file, some row groups of a Parquet file, or some lines of a text file."""

    path: Path  # absolute, for workers that run in another folder
    name: str  # the path as the user gave it, for messages
    partition_values: _PartitionValues
    row_groups: range | None = None
    byte_range: range | None = None
    n_before: int = 0  # the number of rows or lines in the earlier pieces of the file
    delta_file: DeltaFile | None = None  # if the file belongs to a Delta Lake table

    @property
    def is_parquet(self) -> bool:
        return self.row_groups is not None

    def __str__(self) -> str:
        return self.name


def find_pieces(path: Path) -> list[Piece]:
    """The pieces of a file or folder, in order of their names. A name that starts with . or _ is not data."""
    if not path.is_dir():
        return list(_file_pieces(path, partition_values=()))
    delta_root = enclosing_delta_table(path)
    if delta_root is not None:
        return list(_delta_pieces(delta_root, path, partition_values=()))
    entries = _files_and_delta_tables_in(path)
    if not entries:
        message = tr(
            "The folder {folder} has no files. It needs Parquet or CSV files with the same columns.", folder=path
        )
        raise InputError(message)
    pieces: list[Piece] = []
    for entry in entries:
        relative = entry.relative_to(path)
        if entry.is_dir():
            with suppress(NoRowsError):
                pieces += _delta_pieces(entry, entry, _partition_values_in(relative))
        else:
            pieces += _file_pieces(entry, _partition_values_in(relative.parent))
    return pieces


def open_piece(piece: Piece, options: Options) -> RawTable | None:
    """Read a piece. It gives None if it has no rows."""
    try:
        raw = _read_piece(piece, options)
    except NoRowsError:
        return None
    if not raw.n_rows:
        return None
    return _with_partition_columns(raw, piece.partition_values)


def _files_and_delta_tables_in(path: Path) -> list[Path]:
    """The files below a folder. A Delta Lake table is listed as its folder, since only its log knows its files."""
    entries = []
    folders = [path]  # This list grows while it is walked.
    visited = set()
    for folder in folders:
        resolved = folder.resolve()
        if resolved in visited:
            message = tr(
                "{link} leads to a folder that is already part of {folder}. Remove that link.", link=folder, folder=path
            )
            raise InputError(message)
        visited.add(resolved)
        if is_delta_table(folder):
            entries.append(folder)
            continue
        check_plain_folder(folder)
        for entry in folder.iterdir():
            if entry.name.startswith((".", "_")) or entry.suffix == CATALOGUE_SUFFIX:
                continue
            if entry.is_dir():
                folders.append(entry)
            else:
                entries.append(entry)
    return sorted(entries)


def _partition_values_in(folders: Path) -> _PartitionValues:
    pairs = []
    for folder_name in folders.parts:
        column, equals_sign, value = folder_name.partition("=")
        if equals_sign:
            pairs.append((unquote(column), unquote(value)))
    return tuple(pairs)


def _file_pieces(file: Path, partition_values: _PartitionValues) -> Iterator[Piece]:
    whole_file = Piece(file.absolute(), str(file), partition_values)
    with file.open("rb") as stream:
        start = stream.read(_MAX_RECORD_BYTES)
    if start.startswith(PARQUET_MAGIC):
        yield from _cut_between_row_groups(whole_file)
    elif file.stat().st_size > PIECE_BYTES and can_be_cut_at_lines(start, file):
        yield from _cut_between_lines(whole_file)
    else:
        yield whole_file


def _delta_pieces(root: Path, folder: Path, partition_values: _PartitionValues) -> Iterator[Piece]:
    for file in current_files(root, folder):
        whole_file = Piece(file.path, str(file.path), partition_values, delta_file=file)
        yield from _cut_between_row_groups(whole_file)


def _cut_between_row_groups(whole_file: Piece) -> Iterator[Piece]:
    with parquet_errors(Source(whole_file.name)):
        metadata = pq.read_metadata(whole_file.path)
    first_group = 0
    n_rows_before = 0
    n_rows = 0
    for group in range(metadata.num_row_groups):
        n_rows += metadata.row_group(group).num_rows
        is_last = group == metadata.num_row_groups - 1
        if is_last or n_rows * metadata.num_columns >= PIECE_CELLS:
            yield replace(whole_file, row_groups=range(first_group, group + 1), n_before=n_rows_before)
            first_group = group + 1
            n_rows_before += n_rows
            n_rows = 0


def _cut_between_lines(whole_file: Piece) -> Iterator[Piece]:
    start = 0
    n_lines_before = 0
    with whole_file.path.open("rb") as stream:
        while content := stream.read(PIECE_BYTES):
            content += stream.readline(_MAX_RECORD_BYTES)
            content += _rest_of_record(content, stream)
            stop = start + len(content)
            yield replace(whole_file, byte_range=range(start, stop), n_before=n_lines_before)
            start = stop
            n_lines_before += content.count(b"\n")


def _rest_of_record(content: bytes, stream: BinaryIO) -> bytes:
    """If `content` ends inside a quoted cell, read on to the end of the line that closes it.

    If no line does, the quote was a stray one, as in 5" pipe. Then the stream is put back, and nothing is returned.
    """
    start = stream.tell()
    n_quotes = content.count(b'"')
    rest = bytearray()
    while n_quotes % 2 == 1:
        line = stream.readline(_MAX_RECORD_BYTES)
        if not line or len(rest) >= _MAX_RECORD_BYTES:
            stream.seek(start)
            return b""
        n_quotes += line.count(b'"')
        rest += line
    return bytes(rest)


def _read_piece(piece: Piece, options: Options) -> RawTable:
    source = Source(piece.name)
    if piece.delta_file is not None:
        table, row_numbers = piece.delta_file.read(source, piece.row_groups, piece.n_before)
        return from_arrow_table(table, source, row_numbers)
    if piece.row_groups is not None:
        return read_parquet(piece.path, piece.path.stat().st_size, source, piece.row_groups, piece.n_before)
    if piece.byte_range is not None:
        return _read_lines(piece, piece.byte_range, options)
    return open_table(piece.path, options, piece.name)


def _read_lines(piece: Piece, byte_range: range, options: Options) -> RawTable:
    """Read a piece of text below a copy of the file's first lines, so that it gets the same header and columns.

    For a piece that starts at line 5,001, the lines 1 to 200 are read with it, and their rows are dropped afterwards.
    The 4,800 lines in between are added back to the line numbers in messages.
    """
    with piece.path.open("rb") as stream:
        head = b"".join(islice(stream, min(_HEAD_LINES, piece.n_before)))
        n_bytes_up_to_piece = byte_range.start - len(head)
        head += _rest_of_record(head, stream)[:n_bytes_up_to_piece]
        stream.seek(byte_range.start)
        content = head + stream.read(len(byte_range))
    n_head_lines = head.count(b"\n")
    source = Source(
        piece.name,
        n_head_lines=n_head_lines,
        n_omitted_lines=piece.n_before - n_head_lines,
        has_later_pieces=byte_range.stop < piece.path.stat().st_size,
    )
    raw = read_delimited(as_utf8(content, source, options.encoding), source, options)
    n_head_rows = int(np.searchsorted(raw.places, n_head_lines, side="right"))
    columns = {name: cells[n_head_rows:] for name, cells in raw.columns.items()}
    return replace(raw, columns=columns, places=raw.places[n_head_rows:])


def _with_partition_columns(raw: RawTable, partition_values: _PartitionValues) -> RawTable:
    """Add a constant column for each folder such as year=2024, unless the file has that column itself."""
    columns = dict(raw.columns)
    for name, text in partition_values:
        cell = texts([None if text == _HIVE_MISSING_VALUE else text])
        if raw.has_declared_types:  # Nothing will look for numbers in this column later.
            number = as_plain_numbers(cell)
            cell = cell if number is None else number
        else:
            cell = cell.fill_null("")
        columns.setdefault(name, pa.repeat(cell[0], raw.n_rows))
    return replace(raw, columns=columns)
