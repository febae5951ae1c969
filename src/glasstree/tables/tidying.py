"""Finding the table in a grid, by leaving out titles, empty rows and columns, totals and footnotes."""

import re
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from glasstree.arrays import Array
from glasstree.errors import listed
from glasstree.language import join_sentences, tr, tr_plural
from glasstree.tables.cells import Cells, joined_bytes, map_columns, to_mask
from glasstree.tables.header import name_columns
from glasstree.tables.raw import QUOTED_LENGTH, Grid, NoRowsError, RawTable, Source
from glasstree.tables.row_kinds import header_looks_like_data, is_total_row, row_cells

_PADDING = " \t\r\n\xa0\u2007\u2009\u202f\u200b\u3000\ufeff"
_MAX_TITLE_ROWS = 100
_MAX_FOOTNOTE_ROWS = 100
_MAX_TOTAL_ROWS = 3
_MIN_KEPT_ROWS = 2  # Footnotes and totals are not looked for among the first rows.
_FOOTNOTE = re.compile(
    "|".join(
        [
            r"[#(*].*\w.*",  # * provisional
            r"\w[\w ]*[:：] ?\D.*",  # Source: our survey
            r"\d+ rows?\b.*",  # 12 rows selected
            r"`{3}",  # the end of a block of Markdown
        ]
    )
)
_SEVERAL_WORDS = re.compile(r"\D \D")

_SkippedRows = Literal["titles", "footnotes", "headers", "totals"]


def tidy(grid: Grid, header: bool | None) -> RawTable:
    """Find the header and the rows of data. If `header` is None, a header is expected, and is checked."""
    source = grid.source
    columns, is_filled = _trim_columns(grid)
    n_filled = is_filled.sum(axis=0, dtype=np.int32)
    rows = np.flatnonzero(n_filled)
    if not len(rows):
        raise NoRowsError(tr("{file} is empty. It needs a header row and data rows.", file=source.name))

    row_filter = _RowFilter(source, columns, grid.places, n_filled)
    rows = row_filter.without_titles(rows, has_header=header is not False)
    if not source.has_later_pieces:
        rows = row_filter.without_footnotes(rows)
    if len(rows) < len(grid.places):
        is_filled = is_filled[:, rows]
    if grid.widths is not None:
        _check_widths(grid.widths[rows], is_filled, grid.places[rows], source)
    columns = [column for column, flags in zip(columns, is_filled, strict=True) if flags.any()]
    row_filter.columns = columns

    if header is False:
        header_cells = [""] * len(columns)
    else:
        header_cells = row_cells(columns, rows[0])
        rows = row_filter.below_header(rows, check_header=header is None)
    if not len(rows):
        raise NoRowsError(tr("{file} has a header but no rows. Add data rows below it.", file=source.name))
    if not source.has_later_pieces:
        rows = row_filter.without_totals(rows)
    row_filter.note_empty_rows_among(rows)

    column_names = name_columns(header_cells, source)
    return RawTable(
        source=source,
        columns=dict(zip(column_names.names, _take_rows(columns, rows), strict=True)),
        places=grid.places[rows],
        generated_names=column_names.generated,
        repeated_names=column_names.repeated,
        notes=(*grid.notes, *row_filter.notes),
        doubtful_notes=tuple(row_filter.doubtful_notes),
    )


def _trim_columns(grid: Grid) -> tuple[list[Cells], Array]:
    """The columns without padding, and a (columns, rows) mask of the cells that are not empty."""
    n_rows = len(grid.places)
    trimmed = map_columns(_trim, grid.columns, n_rows)
    columns = [column for column, _ in trimmed]
    is_filled = np.array([flags for _, flags in trimmed]).reshape(len(columns), n_rows)
    return columns, is_filled


def _trim(cells: Cells) -> tuple[Cells, Array]:
    # As signed numbers, the bytes beyond ASCII are negative. So one minimum shows whether there can be any padding.
    lowest_byte = joined_bytes(cells).view(np.int8).min(initial=127)
    if lowest_byte <= ord(" "):
        cells = pc.utf8_trim(cells, _PADDING)
    return cells, pc.binary_length(cells).to_numpy() > 0


def _take_rows(columns: list[Cells], rows: Array) -> list[Cells]:
    are_consecutive = rows[-1] - rows[0] + 1 == len(rows)
    if are_consecutive:  # A slice needs no copy.
        return [column.slice(rows[0], len(rows)) for column in columns]
    return [column.take(rows) for column in columns]


class _RowFilter:
    """Each step takes the positions of some rows in the grid, returns those to keep, and notes what it skipped."""

    def __init__(self, source: Source, columns: list[Cells], places: Array, n_filled: Array) -> None:
        self.columns = columns
        self.notes: list[str] = []
        self.doubtful_notes: list[str] = []
        self._source = source
        self._places = places
        self._n_filled = n_filled  # by row, the number of cells that are not empty

    def without_titles(self, rows: Array, has_header: bool) -> Array:
        """A title has fewer cells than a full row. It has far fewer, or is a comment, or has an empty line below."""
        n_filled = self._n_filled[rows[:_MAX_TITLE_ROWS]]
        full_width = n_filled.max()
        # A row of data may be mostly missing values. So without a header, only a lone cell is taken for a title.
        max_title_width = full_width // 2 if has_header else min(1, full_width - 2)
        max_titles = min(len(n_filled), len(rows) - 1)
        n_titles = 0
        while n_titles < max_titles and n_filled[n_titles] < full_width:
            row = rows[n_titles]
            width = n_filled[n_titles]
            # A header may lack one name, such as that of the column of row labels.
            is_set_apart = has_header and width < full_width - 1 and self._are_apart(row, rows[n_titles + 1])
            is_title = width <= max_title_width or is_set_apart or self._first_cell(row).startswith("# ")
            if not is_title:
                break
            n_titles += 1
        self._note_skipped(rows[:n_titles], "titles")
        return rows[n_titles:]

    def without_footnotes(self, rows: Array) -> Array:
        """Footnotes are among the last rows that have only one cell. They start with the first that reads like one."""
        n_filled = self._n_filled[rows]
        if n_filled[0] <= 1:
            return rows
        earliest = max(_MIN_KEPT_ROWS, len(rows) - _MAX_FOOTNOTE_ROWS)
        first_lone_cell = len(rows)
        while first_lone_cell > earliest and n_filled[first_lone_cell - 1] == 1:
            first_lone_cell -= 1
        for start in range(first_lone_cell, len(rows)):
            cell = self.columns[0][rows[start]].as_py()
            is_separate_prose = self._are_apart(rows[start - 1], rows[start]) and _SEVERAL_WORDS.search(cell)
            if is_separate_prose or _FOOTNOTE.fullmatch(cell):
                self._note_skipped(rows[start:], "footnotes", doubtful=True)
                return rows[:start]
        return rows

    def below_header(self, rows: Array, check_header: bool) -> Array:
        """The rows after the first, without any that repeat it, as happens when files are joined end to end."""
        header = row_cells(self.columns, rows[0])
        body = rows[1:]
        repeats = self._rows_equal_to(header, body)
        if len(repeats):
            body = np.setdiff1d(body, repeats, assume_unique=True)
        if check_header and len(body) and header_looks_like_data(self.columns, header, body):
            fault = tr(
                "{cells} look like data, not like names of columns. If there is no header row, add --no-header. If "
                "these are the names, add --header.",
                cells=listed(header, 4),
            )
            raise self._source.error(self._places[rows[0]], fault)
        self._note_skipped(repeats, "headers")
        return body

    def without_totals(self, rows: Array) -> Array:
        earliest = max(_MIN_KEPT_ROWS, len(rows) - _MAX_TOTAL_ROWS)
        stop = len(rows)
        while stop > earliest and is_total_row(self.columns, rows[stop - 1], rows_above=rows[: stop - 1]):
            stop -= 1
        self._note_skipped(rows[stop:], "totals", doubtful=True)
        return rows[:stop]

    def note_empty_rows_among(self, rows: Array) -> None:
        n_empty = int(np.count_nonzero(self._n_filled[rows[0] : rows[-1]] == 0))
        if n_empty:
            self.notes.append(tr_plural("Skipped {n:,} empty row", "Skipped {n:,} empty rows", n_empty))

    def _rows_equal_to(self, cells: list[str], rows: Array) -> Array:
        """Only the first column is searched in full. The others are compared in the few rows that still match."""
        matches_first_cell = to_mask(pc.equal(self.columns[0], cells[0]))
        matching: Array = rows[matches_first_cell[rows]]
        for column, cell in zip(self.columns[1:], cells[1:], strict=True):
            if not len(matching):
                break
            matching = matching[to_mask(pc.equal(column.take(matching), cell))]
        return matching

    def _are_apart(self, upper_row: int, lower_row: int) -> bool:
        """Whether other lines of the file lie between two rows."""
        return bool(self._places[lower_row] > self._places[upper_row] + 1)

    def _first_cell(self, row: int) -> str:
        """The first cell of a row that is not empty."""
        cells = (str(column[row].as_py()) for column in self.columns)
        return next(cell for cell in cells if cell)

    def _note_skipped(self, rows: Array, kind: _SkippedRows, doubtful: bool = False) -> None:
        if not len(rows):
            return
        place = self._source.place(self._places[rows[0]])
        example = self._first_cell(rows[0])[:QUOTED_LENGTH]
        note = _note_on_skipped(kind, len(rows), place, example)
        self.notes.append(note)
        if doubtful:
            self.doubtful_notes.append(note)


def _note_on_skipped(kind: _SkippedRows, n_rows: int, place: str, example: str) -> str:
    fields = {"place": place, "example": example}
    match kind:
        case "titles":
            return tr_plural(
                "Skipped {n:,} row above the table ({place}: {example!r})",
                "Skipped {n:,} rows above the table ({place}: {example!r})",
                n_rows,
                **fields,
            )
        case "footnotes":
            return tr_plural(
                "Skipped {n:,} row below the table ({place}: {example!r})",
                "Skipped {n:,} rows below the table ({place}: {example!r})",
                n_rows,
                **fields,
            )
        case "headers":
            return tr_plural(
                "Skipped {n:,} row that repeats the header ({place}: {example!r})",
                "Skipped {n:,} rows that repeat the header ({place}: {example!r})",
                n_rows,
                **fields,
            )
        case "totals":
            return tr_plural(
                "Skipped {n:,} row of totals ({place}: {example!r})",
                "Skipped {n:,} rows of totals ({place}: {example!r})",
                n_rows,
                **fields,
            )


def _check_widths(widths: Array, is_filled: Array, places: Array, source: Source) -> None:
    """Refuse rows that have more or fewer cells than the first, unless those cells are empty and so do no harm.

    `is_filled` is a (columns, rows) mask.
    """
    first_width = widths[0]
    # Every row must reach the last of the first row's columns that has a value anywhere.
    min_width = int(np.flatnonzero(is_filled[:, 0])[-1]) + 1
    if is_filled[min_width:first_width].any():
        is_used_column = is_filled[:first_width].any(axis=1)
        min_width = int(np.flatnonzero(is_used_column)[-1]) + 1
    has_extra_values = is_filled[first_width:].any(axis=0)
    is_ragged = (widths < min_width) | has_extra_values

    # If the last column has missing values, an empty extra cell may be one of them, pushed along by a stray separator.
    # That is not so if most rows have an extra cell.
    is_wider = widths > first_width
    if is_wider.mean() < 0.5 and not is_filled[min_width - 1].all():
        is_ragged |= is_wider

    ragged_rows = np.flatnonzero(is_ragged)
    if not len(ragged_rows):
        return
    row = ragged_rows[0]
    fault = tr_plural(
        "this row has {n:,} cell where {first_place} has {n_expected}.",
        "this row has {n:,} cells where {first_place} has {n_expected}.",
        widths[row],
        first_place=source.place(places[0]),
        n_expected=first_width,
    )
    sentences = [fault]
    if len(ragged_rows) > 1:
        sentences.append(tr_plural("So does {n:,} more row.", "So do {n:,} more rows.", len(ragged_rows) - 1))
    sentences.append(tr("The separator was taken to be {separator!r}.", separator=source.separator))
    if widths[row] < min_width:
        sentences.append(tr("Add the missing ones, even if empty, or name another with --separator."))
    else:
        sentences.append(tr("Put quotes around a cell that holds one, or name another with --separator."))
    raise source.error(places[row], join_sentences(sentences))
