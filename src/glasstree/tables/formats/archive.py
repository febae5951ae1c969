"""Checking the zip archive of a workbook before it is opened, since the reader would crash on a vast sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.limits import MEGABYTE, check_size, too_large_error, unpacking_limit
from glasstree.tables.raw import Source

MAX_SHEET_CELLS = 30_000_000  # The reader holds the whole rectangle in memory, even where it is empty.

_ODS_CONTENT = "content.xml"
_XLSX_FOLDER = "xl/"
_MAX_TAG_BYTES = 4096
# This matches the opening tag of a cell that is not empty, such as <c r="AB12">, and captures AB and 12.
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,12})""")


def check_archive(content: bytes, source: Source) -> None:
    """Refuse an archive that is damaged, too large or no workbook. Each part is read once, and is not kept."""
    part = tr("its list of parts")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_list_of_parts(archive, len(content), source)
            for part in archive.namelist():
                find_extents = _ods_extents if part == _ODS_CONTENT else _xlsx_extents
                with archive.open(part) as stream:
                    for n_rows, n_columns in find_extents(_blocks_of_whole_tags(stream)):
                        check_size(source, n_rows, n_columns, MAX_SHEET_CELLS)
    except InputError:  # It is a ValueError, but is not to be reworded below.
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise damaged_workbook_error(source, tr("in {part}: {error}", part=part, error=error)) from error


def damaged_workbook_error(source: Source, cause: object) -> InputError:
    message = tr(
        "{file} is a damaged workbook ({cause}). Open it in a spreadsheet and save it again.",
        file=source.name,
        cause=cause,
    )
    return InputError(message)


def _check_list_of_parts(archive: zipfile.ZipFile, n_packed_bytes: int, source: Source) -> None:
    limit = unpacking_limit(n_packed_bytes)
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise too_large_error(source, limit)
    is_workbook = any(name == _ODS_CONTENT or name.startswith(_XLSX_FOLDER) for name in archive.namelist())
    if not is_workbook:
        raise InputError(tr("{file} is a zip archive and not a workbook. Unpack it first.", file=source.name))


def _blocks_of_whole_tags(stream: IO[bytes]) -> Iterator[bytes]:
    """Read XML in blocks that end with a tag, so that no tag is cut in two."""
    unfinished = b""
    while block := stream.read(MEGABYTE):
        block = unfinished[-_MAX_TAG_BYTES:] + block
        tags, last_bracket, unfinished = block.rpartition(b">")
        yield tags + last_bracket


def _xlsx_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """After each block, the numbers of rows and columns that the cells with values span so far."""
    n_rows = 0
    n_columns = 0
    for block in blocks:
        addresses = _XLSX_CELL.findall(block)
        for digits in {digits for _, digits in addresses}:
            n_rows = max(n_rows, int(digits))
        for letters in {letters for letters, _ in addresses}:
            n_columns = max(n_columns, _column_number(letters))
        yield n_rows, n_columns


def _column_number(letters: bytes) -> int:
    """A is column 1, Z is 26 and AB is 28."""
    number = 0
    for letter in letters:
        number = 26 * number + (letter - ord("A") + 1)
    return number


def _ods_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """After each cell with a value, the numbers of rows and columns that its sheet spans so far.

    Cells have no addresses in this format. They are counted, and one tag can stand for many rows or cells.
    """
    row = 0
    column = 0
    n_columns = 0
    for block in blocks:
        for tag, attributes in _ODS_TAG.findall(block):
            repeats = _ODS_REPEATS.search(attributes)
            count = int(repeats[1]) if repeats else 1
            if tag == b"table":
                row = 0
                n_columns = 0
            elif tag == b"table-row":
                row += count
                column = 0
            else:
                column += count
                if b"value" in attributes:
                    n_columns = max(n_columns, column)
                    yield row, n_columns
