"""A look through the zip archive of a workbook before it is opened, since its reader would crash on a vast sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from glasstree.errors import InputError
from glasstree.tables.raw import Source, check_size, too_large, unpacking_limit

MAX_SHEET_CELLS = 30_000_000  # the whole rectangle is held in memory, empty or not
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,12})""")


def check_archive(content: bytes, source: Source) -> None:
    """Each part is read once and not kept."""
    part = "its list of parts"
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > unpacking_limit(len(content)):
                raise too_large(source, unpacking_limit(len(content)))
            if not any(name == "content.xml" or name.startswith("xl/") for name in archive.namelist()):
                raise InputError(f"{source.name} is a zip archive and not a workbook. Unpack it first.")
            for part in archive.namelist():
                with archive.open(part) as stream:
                    for extent in (_ods_extents if part == "content.xml" else _xlsx_extents)(_whole_tags(stream)):
                        check_size(source, *extent, MAX_SHEET_CELLS)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise damaged(source, f"in {part}: {error}") from error


def damaged(source: Source, cause: object) -> InputError:
    return InputError(f"{source.name} is a damaged workbook ({cause}). Open it in a spreadsheet and save it again.")


def _whole_tags(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := stream.read(1 << 20):
        tags, mark, rest = (rest[-4096:] + block).rpartition(b">")
        yield tags + mark


def _xlsx_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """The rows and columns so far, up to the last that has a value."""
    n_rows, n_columns = 0, 0
    for block in blocks:
        found = _XLSX_CELL.findall(block)
        n_rows = max([n_rows, *map(int, {row for _, row in found})])
        for letters in {letters for letters, _ in found}:
            number = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
            n_columns = max(n_columns, number)
        yield n_rows, n_columns


def _ods_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    row, column, n_columns = 0, 0, 0
    for block in blocks:
        for tag, attributes in _ODS_TAG.findall(block):
            count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
            if tag == b"table":
                row, n_columns = 0, 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes:
                    n_columns = max(n_columns, column)
                    yield row, n_columns
