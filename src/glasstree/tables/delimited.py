"""Splitting delimited text into cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from glasstree.errors import InputError
from glasstree.tables.raw import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    Cells,
    Grid,
    Source,
    characters,
    check_size,
    each_column,
    texts,
)

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # the first wins a tie
_EXCELS_HINT = re.compile(rb'"?sep=([\t -~])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_HEAD = 200  # records, which show the separator and hold any titles
_Record = tuple[int, list[str]]  # its first line, and its cells


def split_text(content: bytes, source: Source, separator: str | None) -> Grid:
    """`content` is UTF-8."""
    if hint := _EXCELS_HINT.match(content):
        separator, content = separator or hint[1].decode(), content[hint.end() :]
    content = content.removesuffix(b"\x1a")  # DOS's mark for the end of a file
    separator = _sniff(content, source) if separator is None else SEPARATORS.get(separator, separator)
    separator = source.separator = "\t" if separator == r"\t" else separator
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"--separator must be one character or one of {', '.join(SEPARATORS)}, not {separator!r}.")
    named = next((name for name, mark in SEPARATORS.items() if mark == separator), repr(separator))
    source.notes.append(f"Separator: {named}")

    reader = _Reader(content, separator, source)
    head = _grid(islice(reader.records(), _HEAD), source)
    rest = _plain_rest(content, reader.offset, separator, head, reader.line + 1)
    if rest is None and reader.offset < len(content):
        return _grid(_Reader(content, separator, source).records(), source)
    return rest or head


class _Reader:
    """Python's csv module, with line numbers and with errors for quotes that do not pair up."""

    def __init__(self, content: bytes, separator: str, source: Source) -> None:
        self._content, self._separator, self._source = content, separator, source
        self.line, self.offset = 0, 0  # of what has been read
        self._held: list[str] = []
        mark = re.escape(separator)
        cell = rf'(?: *+"(?:[^"]++|"")*+"[ \t]*?|(?! *")[^{mark}\r\n]*+)'
        self._well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+[\r\n]*")

    def records(self) -> Iterator[_Record]:
        """Those that are not blank."""
        try:
            for cells in csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=True):
                start, may_be_open = self.line + 1 - len(self._held), self.offset == len(self._content)
                if (len(self._held) > 1 or may_be_open) and not self._is_closed():
                    raise self._source.error(start, 'a quote (") is opened and not closed. Close it, or remove it.')
                if len(cells) > MAX_COLUMNS:
                    check_size(self._source, 1, len(cells))
                self._held.clear()
                if any(cells):
                    yield start, cells
        except csv.Error as error:
            raise self._source.error(
                self.line + 1 - len(self._held),
                f'a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters, or its quote (") is not closed.',
            ) from error

    def _is_closed(self) -> bool:
        if len(self._held) > 1:
            return bool(self._well_quoted.fullmatch("".join(self._held)))
        # On the last line an open quote has nothing to swallow, so it is given something.
        lines = [self._held[0].rstrip("\r\n") + "\n", "end"]
        return len(list(csv.reader(lines, delimiter=self._separator, skipinitialspace=True))) == 2

    def _lines(self) -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline=""):
            if len(line) > MAX_COLUMNS and '"' not in line:
                check_size(self._source, 1, line.count(self._separator) + 1)
            self.line, self.offset = self.line + 1, self.offset + len(line.encode())
            self._held.append(line)
            yield line


def _sniff(content: bytes, source: Source) -> str:
    """The separator that gives the most records the same number of cells."""
    best, most = ",", 0
    for separator in SEPARATORS.values():
        widths: list[int] = []
        try:
            for _, cells in islice(_Reader(content, separator, source).records(), _HEAD):
                widths.append(len(cells))
        except InputError:
            widths += [2] * (separator.encode() in content[:1000] and not widths)  # the fault is named when it is read
        agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
        # A separator must be in many lines, and a space, which is common inside cells, in all.
        enough = most == 0 and agreeing == len(widths) > 1 if separator == " " else 4 * agreeing >= len(widths)
        if agreeing > most and enough:
            best, most = separator, agreeing
    return best


def _grid(records: Iterable[_Record], source: Source) -> Grid:
    places, widths, cells = [], [], []
    for place, row in records:
        places.append(place)
        widths.append(len(row))
        cells += row
    sizes, flat = np.array(widths, dtype=np.int64), texts([*cells, ""])
    width = int(sizes.max(initial=0))
    if len(sizes) * width > 1_000_000 + 20 * len(cells):
        raise source.error(places[sizes.argmax()], f"this row has {width:,} cells, far more than the others. Mend it.")
    starts = sizes.cumsum() - sizes
    columns = [flat.take(np.where(column < sizes, starts + column, len(cells))) for column in range(width)]
    return Grid(columns, np.array(places, dtype=np.int64), sizes)


def _plain_rest(content: bytes, start: int, separator: str, head: Grid, first_line: int) -> Grid | None:
    """The whole grid, ten times as fast, if every line after the head is one full row without any odd quote."""
    rest = memoryview(content)[start:]
    if not len(rest) or head.widths is None or separator == " " or content.startswith(codecs.BOM_UTF8, start):
        return None
    names = [str(column) for column in range(len(head.columns))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(rest),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 20),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if bytes(rest[-2 * MAX_CELL_LENGTH :]).splitlines()[-1].count(b'"') % 2:
        return None
    n_rows, pieces = table.num_rows, [column.chunks for column in table.columns]
    del table  # so that each column's pieces make room for the next
    has_quotes = content.find(b'"', start) >= 0

    def joined(position: int) -> Cells | None:
        column = pa.concat_arrays([head.columns[position], *pieces[position]])
        pieces[position].clear()
        below = column[len(head.places) :]
        odd = has_quotes and any((characters(below) == mark).any() for mark in b'"\r\n')
        return None if odd or pc.max(pc.binary_length(below)).as_py() > MAX_CELL_LENGTH else column

    columns = each_column(joined, range(len(names)), n_rows)
    if any(column is None for column in columns):
        return None
    places = np.append(head.places, first_line + np.arange(n_rows))
    return Grid(columns, places, np.append(head.widths, np.full(n_rows, len(names))))
