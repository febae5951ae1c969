"""Finding the table in a grid: past titles, blank rows and columns, totals and footnotes."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from glasstree.arrays import Array
from glasstree.errors import DataWarning, counted, listed, warn
from glasstree.tables.numbers import LOOKS_NUMERIC, read_numbers
from glasstree.tables.raw import Cells, Grid, NoRowsError, RawTable, Source, characters, each_column, marks, matches

_PADDING = " \t\r\n\xa0\u2007\u2009\u202f\u200b\u3000\ufeff"
_MOST_TITLE_ROWS = 100
_SAMPLE = 1000  # rows that show whether the header is like them
_TOTAL = re.compile(
    r"(grand )?totals?|sum|average|mean|gesamt(summe|ergebnis)?|summe|totale|totaal|合计|总计|総計|合計"
)
_FOOTNOTE = re.compile(r"[#(*].*\w.*|\w[\w ]*[:：] ?\D.*|\d+ rows?\b.*|`{3}")


def tidy(grid: Grid, source: Source, header: bool | None) -> RawTable:
    trimmed = each_column(_trimmed, grid.columns, len(grid.places))
    columns = [column for column, _ in trimmed]
    filled = np.array([own for _, own in trimmed]).reshape(len(columns), len(grid.places))
    counts = filled.sum(axis=0, dtype=np.int32)
    rows = np.flatnonzero(counts)
    if not len(rows):
        raise NoRowsError(f"{source.name} is empty. It needs a header row and data rows.")
    sheet = _Sheet(columns, counts, grid.places, source)
    rows = sheet.without_titles(rows, header is False)
    rows = rows if source.goes_on else sheet.without_footnotes(rows)
    filled = filled[:, rows] if len(rows) < len(counts) else filled
    if grid.widths is not None:
        _check_widths(grid.widths[rows], filled, grid.places[rows], source)
    sheet.columns = [column for column, used in zip(columns, filled, strict=True) if used.any()]
    if header is False:
        titles = [""] * len(sheet.columns)
    else:
        titles, rows = sheet.row(rows[0]), sheet.below_header(rows, checked=header is None)
    if not len(rows):
        raise NoRowsError(f"{source.name} has a header but no rows. Add data rows below it.")
    rows = rows if source.goes_on else sheet.without_totals(rows)
    if n_empty := int(np.count_nonzero(counts[rows[0] : rows[-1]] == 0)):
        source.notes.append(f"Skipped {counted(n_empty, 'empty row')}")
    names, unnamed, repeated = _distinct_names(titles)
    if repeated:
        renamed = [name for name, title in zip(names, titles, strict=True) if title and name != " ".join(title.split())]
        warn(
            f"{source.name} has several columns called {listed(repeated)}. They became {listed(renamed)}.", DataWarning
        )
    whole = rows[-1] - rows[0] + 1 == len(rows)
    kept = [column.slice(rows[0], len(rows)) if whole else column.take(rows) for column in sheet.columns]
    return RawTable(source, dict(zip(names, kept, strict=True)), grid.places[rows], False, unnamed, repeated)


def _trimmed(cells: Cells) -> tuple[Cells, Array]:
    """The cells without padding, and which of them are not empty."""
    if characters(cells).view(np.int8).min(initial=127) <= ord(" "):  # or beyond ASCII
        cells = pc.utf8_trim(cells, _PADDING)
    return cells, pc.binary_length(cells).to_numpy() > 0


class _Sheet:
    """Each method takes the numbers of some rows, and returns those that belong to the table."""

    def __init__(self, columns: list[Cells], counts: Array, places: Array, source: Source) -> None:
        self.columns, self._counts, self._places, self._source = columns, counts, places, source

    def row(self, row: int) -> list[str]:
        return [column[row].as_py() for column in self.columns]

    def without_titles(self, rows: Array, headless: bool) -> Array:
        counts, places = self._counts[rows[:_MOST_TITLE_ROWS]], self._places[rows[: _MOST_TITLE_ROWS + 1]]
        full, first = counts.max(), 0
        # Rows of data may be mostly gaps, so without a header only lone cells are taken for titles.
        most = min(1, full - 2) if headless else full // 2
        while first < min(len(counts), len(rows) - 1) and counts[first] < full:
            set_apart = places[first + 1] > places[first] + 1 and counts[first] < full - 1 and not headless
            if not (counts[first] <= most or set_apart or self._first_cell(rows[first]).startswith("# ")):
                break
            first += 1
        self._note_skipped(rows[:first], "above the table")
        return rows[first:]

    def without_footnotes(self, rows: Array) -> Array:
        counts, stop = self._counts[rows], len(rows)
        while stop > 2 and counts[stop - 1] == 1 < counts[0] and len(rows) - stop < _MOST_TITLE_ROWS:
            stop -= 1
        for start in range(stop, len(rows)):
            cell = self.columns[0][rows[start]].as_py()
            set_apart = self._places[rows[start]] > self._places[rows[start - 1]] + 1 and re.search(r"\D \D", cell)
            if set_apart or _FOOTNOTE.fullmatch(cell):
                self._note_skipped(rows[start:], "below the table", doubtful=True)
                return rows[:start]
        return rows

    def below_header(self, rows: Array, checked: bool) -> Array:
        titles, body = self.row(rows[0]), rows[1:]
        again = body[marks(pc.equal(self.columns[0], titles[0]))[body]]
        for column, title in zip(self.columns[1:], titles[1:], strict=True):
            again = again[marks(pc.equal(column.take(again), title))] if len(again) else again
        body = np.setdiff1d(body, again, assume_unique=True) if len(again) else body
        if checked and len(body) and self._look_like_data(titles, body[:_SAMPLE]):
            raise self._source.error(
                self._places[rows[0]],
                f"{listed(titles, 4)} look like data, not like names of columns. If there is no header row, add "
                "--no-header. If these are the names, add --header.",
            )
        self._note_skipped(again, "that repeat the header")
        return body

    def without_totals(self, rows: Array) -> Array:
        stop = len(rows)
        while stop > max(2, len(rows) - 3) and self._is_total(rows[stop - 1], rows[: stop - 1]):
            stop -= 1
        self._note_skipped(rows[stop:], "of totals", doubtful=True)
        return rows[:stop]

    def _is_total(self, row: int, above: Array) -> bool:
        cells = self.row(row)
        words = [place for place, cell in enumerate(cells) if cell and not re.fullmatch(LOOKS_NUMERIC, cell)]
        label = words[0] if len(words) == 1 and _TOTAL.fullmatch(cells[words[0]].casefold().rstrip(":： ")) else None
        if label is not None and cells[label] in self.columns[label].take(above[:-2][-_SAMPLE:]).to_pylist():
            return False  # it is a category
        if (words and label is None) or (label is None and all(cells)):
            return False
        if label is not None and (not all(cells) or self._is_numeric(self.columns[label].take(above[:_SAMPLE]))):
            return True
        sums = []
        for column in (column for place, column in enumerate(self.columns) if cells[place] and place != label):
            ways = read_numbers(column.take(np.append(above, row)), None).values()
            values = [way.to_numpy(zero_copy_only=False).astype(float) for way in ways]
            sums.append(any(way[-1] and np.isclose(np.nansum(way[:-1]), way[-1], rtol=1e-3) for way in values))
        return any(sums) if label is not None else len(above) >= 5 and len(sums) >= 2 and all(sums)

    def _look_like_data(self, titles: list[str], sample: Array) -> bool:
        numbered = [title for title in titles if title.isdecimal()]
        start = int(numbered[0]) if len(numbered) >= 3 and len(numbered[0]) <= 4 else -1
        if (start in (0, 1) or start > 1800) and numbered == [str(start + step) for step in range(len(numbered))]:
            return False  # positions or years
        numeric, recurring = [], []
        for title, column in zip(titles, self.columns, strict=True):
            cells = column.take(sample)
            if title and self._is_numeric(cells):
                numeric.append(bool(re.fullmatch(LOOKS_NUMERIC, title)) or title in ("?", "NA"))
            elif title:
                recurring.append(bool(pc.any(pc.equal(cells, title)).as_py()))
        if not numeric:
            return len(recurring) > 1 and 2 * sum(recurring) > len(recurring)
        return all(numeric) and (not recurring or any(recurring) or len(numeric) > len(recurring) or len(sample) < 20)

    def _is_numeric(self, cells: Cells) -> bool:
        return bool(2 * marks(matches(cells, LOOKS_NUMERIC)).sum() > marks(pc.not_equal(cells, "")).sum())

    def _first_cell(self, row: int) -> str:
        return next(cell for column in self.columns if (cell := str(column[row].as_py())))

    def _note_skipped(self, rows: Array, which: str, doubtful: bool = False) -> None:
        if len(rows):
            first = f"{self._source.place(self._places[rows[0]])}: {self._first_cell(rows[0])[:60]!r}"
            note = f"Skipped {counted(len(rows), 'row')} {which} ({first})"
            self._source.notes.append(note)
            if doubtful:
                self._source.doubtful_notes.append(note)


def _check_widths(widths: Array, filled: Array, places: Array, source: Source) -> None:
    """Empty cells past the end of the first row, or at the end of it, do no harm."""
    needed = int(np.flatnonzero(filled[:, 0])[-1]) + 1
    if filled[needed : widths[0]].any():
        needed = int(np.flatnonzero(filled[: widths[0]].any(axis=1))[-1]) + 1
    # One cell too many, and the last one empty, is also what a stray separator leaves in a row that ends in a gap.
    stray = (widths > widths[0]) & ((widths > widths[0]).mean() < 0.5) & ~filled[needed - 1].all()
    ragged = np.flatnonzero((widths < needed) | filled[widths[0] :].any(axis=0) | stray)
    if len(ragged):
        row, others = ragged[0], f" So do {len(ragged) - 1:,} more rows." * (len(ragged) > 1)
        fix = (
            "Add the missing ones, even if empty" if widths[row] < needed else "Put quotes around a cell that holds one"
        )
        raise source.error(
            places[row],
            f"this row has {counted(widths[row], 'cell')} where {source.place(places[0])} has {widths[0]}.{others} "
            f"The separator was taken to be {source.separator!r}. {fix}, or name another with --separator.",
        )


def _distinct_names(titles: list[str]) -> tuple[list[str], tuple[str, ...], tuple[str, ...]]:
    """The names, those of them that were made up, and the titles that several columns had."""
    wanted = [" ".join(title.split()) or f"column{number}" for number, title in enumerate(titles, 1)]
    taken, uses, names = set(wanted), Counter[str](), []
    for title in wanted:
        name = title
        uses[title] += 1
        while uses[title] > 1 and (name := f"{title}_{uses[title]}") in taken:
            uses[title] += 1
        taken.add(name)
        names.append(name)
    unnamed = tuple(name for name, title in zip(names, titles, strict=True) if not title)
    return names, unnamed, tuple(title for title in uses if uses[title] > 1)
