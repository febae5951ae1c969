"""Splitting delimited text, such as CSV, into a grid of cells.

Python's csv module reads the first records, which may be titles of any width. Arrow reads the rest if it is regular,
because it is ten times as fast. Otherwise the csv module reads everything, since it can name the line of a fault.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from glasstree.errors import InputError
from glasstree.language import join_items, tr, tr_noop
from glasstree.tables.cells import Cells, joined_bytes, map_columns, texts
from glasstree.tables.limits import MAX_CELL_LENGTH, MAX_COLUMNS, MEGABYTE, check_size
from glasstree.tables.raw import Grid, Source

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # The first wins a tie.
_NOTE_BY_SEPARATOR = {
    "\t": tr_noop("Separator: tab"),
    ";": tr_noop("Separator: semicolon"),
    "|": tr_noop("Separator: bar"),
    ",": tr_noop("Separator: comma"),
    " ": tr_noop("Separator: space"),
}
_EXCEL_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_DOS_END_OF_FILE = b"\x1a"
_HEAD_RECORDS = 200  # how many of the first records are searched for the separator, and may hold titles
_START_BYTES = 1000  # where a separator is looked for if not even one record can be read

# Short rows are padded to the longest. These limit the padding, so that one vast row cannot fill the memory.
_ALWAYS_ALLOWED_CELLS = 1_000_000
_MAX_PADDING_RATIO = 20

_Record = tuple[int, list[str]]  # the number of its first line, and its cells


def split_text(content: bytes, source: Source, separator: str | None) -> Grid:
    """Split UTF-8 text. Without a `separator`, the text's own "sep=" line gives it, or else it is guessed."""
    separator_line = _EXCEL_SEPARATOR_LINE.match(content)
    if separator_line:
        separator = separator or separator_line[1].decode()
        content = content[separator_line.end() :]
    content = content.removesuffix(_DOS_END_OF_FILE)
    separator = _guess_separator(content, source) if separator is None else _parse_separator(separator)

    grid = _split(content, separator, replace(source, separator=separator))
    note = _NOTE_BY_SEPARATOR.get(separator, tr_noop("Separator: {separator!r}"))
    return replace(grid, notes=(tr(note, separator=separator),))


def _split(content: bytes, separator: str, source: Source) -> Grid:
    reader = _RecordReader(content, separator, source)
    head = _to_grid(islice(reader.records(), _HEAD_RECORDS), source)
    if reader.n_bytes_read >= len(content):
        return head
    grid = _append_regular_lines(head, content, start=reader.n_bytes_read, first_line=reader.n_lines_read + 1)
    if grid is not None:
        return grid
    return _to_grid(_RecordReader(content, separator, source).records(), source)


def _parse_separator(given: str) -> str:
    separator = "\t" if given == r"\t" else SEPARATORS.get(given, given)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        message = tr(
            "--separator must be one character or one of {names}, not {separator!r}.",
            names=join_items(SEPARATORS),
            separator=separator,
        )
        raise InputError(message)
    return separator


def _guess_separator(content: bytes, source: Source) -> str:
    """The separator that gives the most records the same number of cells, which must be two or more."""
    best_separator = ","
    best_n_agreeing = 0
    for separator in SEPARATORS.values():
        widths = _first_widths(content, separator, source)
        n_records_by_width = Counter(width for width in widths if width > 1)
        n_agreeing = max(n_records_by_width.values(), default=0)
        if separator == " ":
            # Spaces are common inside cells. They must fit every record, and nothing else may fit.
            is_plausible = best_n_agreeing == 0 and len(widths) > 1 and n_agreeing == len(widths)
        else:
            is_plausible = n_agreeing >= len(widths) / 4
        if is_plausible and n_agreeing > best_n_agreeing:
            best_separator = separator
            best_n_agreeing = n_agreeing
    if best_n_agreeing == 0:
        _check_not_chinese_commas(content, source)
    return best_separator


def _check_not_chinese_commas(content: bytes, source: Source) -> None:
    """A Chinese keyboard types ， for a comma. It is common within text too, so it is never taken for a separator."""
    first_line = content[:_START_BYTES].lstrip().partition(b"\n")[0]
    if "，".encode() in first_line:
        message = tr(
            "{name} seems to have full-width commas (，) between its columns. Replace them with ordinary commas (,). "
            "If it has only one column, add --separator comma.",
            name=source.name,
        )
        raise InputError(message)


def _first_widths(content: bytes, separator: str, source: Source) -> list[int]:
    """The number of cells in each of the first records, up to any fault."""
    widths = []
    try:
        for _, cells in islice(_RecordReader(content, separator, source).records(), _HEAD_RECORDS):
            widths.append(len(cells))
    except InputError:
        if not widths and separator.encode() in content[:_START_BYTES]:
            # This keeps the separator a candidate, so that the fault is reported when the text is read with it.
            return [2]
    return widths


class _RecordReader:
    """Python's csv module, with line numbers, and with errors for quotes that do not pair up."""

    def __init__(self, content: bytes, separator: str, source: Source) -> None:
        self.n_lines_read = 0
        self.n_bytes_read = 0
        self._content = content
        self._separator = separator
        self._source = source
        self._record_lines: list[str] = []  # the lines of the record that is being read

        escaped = re.escape(separator)
        quoted_cell = r' *+"(?:[^"]++|"")*+"[ \t]*?'
        bare_cell = rf'(?! *")[^{escaped}\r\n]*+'
        cell = f"(?:{quoted_cell}|{bare_cell})"
        self._well_quoted_record = re.compile(rf"{cell}(?:{escaped}{cell})*+[\r\n]*")

    def records(self) -> Iterator[_Record]:
        """The records that are not blank."""
        try:
            for cells in csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=True):
                first_line = self.n_lines_read + 1 - len(self._record_lines)
                # An open quote swallows the following lines, unless it is on the last one.
                may_have_open_quote = len(self._record_lines) > 1 or self.n_bytes_read == len(self._content)
                if may_have_open_quote and not self._quotes_are_closed():
                    fault = tr('a quote (") is opened and not closed. Close it, or remove it.')
                    raise self._source.error(first_line, fault)
                if len(cells) > MAX_COLUMNS:
                    check_size(self._source, n_rows=1, n_columns=len(cells))
                self._record_lines.clear()
                if any(cells):
                    yield first_line, cells
        except csv.Error as error:
            first_line = self.n_lines_read + 1 - len(self._record_lines)
            fault = tr(
                'a cell is longer than the limit of {limit:,} characters, or its quote (") is not closed.',
                limit=MAX_CELL_LENGTH,
            )
            raise self._source.error(first_line, fault) from error

    def _quotes_are_closed(self) -> bool:
        if len(self._record_lines) > 1:
            return bool(self._well_quoted_record.fullmatch("".join(self._record_lines)))
        # Add a line after the last one, and see whether an open quote swallows it.
        lines = [self._record_lines[0].rstrip("\r\n") + "\n", "end"]
        records = list(csv.reader(lines, delimiter=self._separator, skipinitialspace=True))
        return len(records) == len(lines)

    def _lines(self) -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline=""):
            # A line with far too many cells is refused here, before the csv module makes a string of each.
            if len(line) > MAX_COLUMNS and '"' not in line:
                check_size(self._source, n_rows=1, n_columns=line.count(self._separator) + 1)
            self.n_lines_read += 1
            self.n_bytes_read += len(line.encode())
            self._record_lines.append(line)
            yield line


def _to_grid(records: Iterable[_Record], source: Source) -> Grid:
    """Turn records into columns, padding short records with empty cells.

    The records (a, b), (c) and (d, e) are stored end to end as a, b, c, d, e, "". They start at 0, 2 and 3. So the
    first column takes the positions 0, 2, 3, and the second takes 1, 5, 4, where 5 is the padding.
    """
    line_numbers = []
    record_widths = []
    cells = []
    for line_number, record in records:
        line_numbers.append(line_number)
        record_widths.append(len(record))
        cells += record
    padding_position = len(cells)
    all_cells = texts([*cells, ""])

    widths = np.array(record_widths, dtype=np.int64)
    n_columns = int(widths.max(initial=0))
    if len(widths) * n_columns > _ALWAYS_ALLOWED_CELLS + _MAX_PADDING_RATIO * len(cells):
        widest_line = line_numbers[widths.argmax()]
        fault = tr("this row has {n_cells:,} cells, far more than the others. Mend it.", n_cells=n_columns)
        raise source.error(widest_line, fault)

    starts = widths.cumsum() - widths
    columns = []
    for column in range(n_columns):
        positions = np.where(column < widths, starts + column, padding_position)
        columns.append(all_cells.take(positions))
    return Grid(source, columns, np.array(line_numbers, dtype=np.int64), widths)


def _append_regular_lines(head: Grid, content: bytes, start: int, first_line: int) -> Grid | None:
    """The whole grid, with the bytes from `start` on split by Arrow.

    It is None unless each of those lines is one full row without any odd quote, for then Arrow and csv could differ.
    """
    separator = head.source.separator
    # Arrow would not take a run of spaces as one separator, and it would drop a byte-order mark.
    if head.widths is None or separator == " " or content.startswith(codecs.BOM_UTF8, start):
        return None
    rest = memoryview(content)[start:]
    n_columns = len(head.columns)
    table = _split_with_arrow(rest, separator, n_columns)
    if table is None or _ends_in_open_quote(rest):
        return None
    n_rows = table.num_rows
    chunks_by_column = [column.chunks for column in table.columns]
    del table  # Now each column's chunks are freed as soon as they are joined, which makes room for the next.
    has_quotes = content.find(b'"', start) >= 0

    def join_column(position: int) -> Cells | None:
        column = pa.concat_arrays([head.columns[position], *chunks_by_column[position]])
        chunks_by_column[position].clear()
        below_head = column[len(head.places) :]
        if has_quotes and _holds_quote_or_line_break(below_head):
            return None
        if pc.max(pc.binary_length(below_head)).as_py() > MAX_CELL_LENGTH:
            return None
        return column

    columns = map_columns(join_column, range(n_columns), n_rows)
    if any(column is None for column in columns):
        return None
    places = np.append(head.places, first_line + np.arange(n_rows))
    widths = np.append(head.widths, np.full(n_rows, n_columns))
    return Grid(head.source, columns, places, widths)


def _split_with_arrow(lines: memoryview, separator: str, n_columns: int) -> pa.Table | None:
    """The lines as columns of text, or None if a line has another number of cells."""
    names = [str(column) for column in range(n_columns)]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(lines),
            arrow_csv.ReadOptions(column_names=names, block_size=MEGABYTE),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _ends_in_open_quote(lines: memoryview) -> bool:
    last_line = bytes(lines[-2 * MAX_CELL_LENGTH :]).splitlines()[-1]
    return last_line.count(b'"') % 2 == 1


def _holds_quote_or_line_break(cells: Cells) -> bool:
    content = joined_bytes(cells)
    return any((content == byte).any() for byte in b'"\r\n')
