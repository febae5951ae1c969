"""The first look at a column: which of its cells are missing, and whether it can be read as numbers or dates.

A survey gives no warnings and raises no errors. So columns can be surveyed on several threads, and an unused column
can be surveyed for what it shows about the file's decimal mark or order of dates.
"""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from glasstree.tables.cells import Cells, is_number, is_text, joined_bytes, matches, null_where, sample_of, texts
from glasstree.tables.dates import read_dates
from glasstree.tables.numbers import are_codes, as_plain_numbers, read_numbers
from glasstree.tables.raw import Coding, Options, RawTable
from glasstree.tables.readings import Readings, first_reading
from glasstree.tables.value_labels import without_missing_words

MISSING_WORDS = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "NULL")
# Among numbers or dates, these can only mean a missing value.
PLACEHOLDERS = r"(?i:\?|na|n/a|n\.a\.|nan|nat|null|<na>|\\n|\.|#n/a|#div/0!|#value!|#ref!|#name\?|#num!|#null!)"

_MIN_VALUES_PER_STRAY_WORD = 5
_ROWS_SEARCHED_FOR_FORMULAS = 100
_ABOVE_ANY_BYTE = 256
_OFFSET_BYTES = 8  # of an offset in Arrow's large strings


@dataclass
class ColumnSurvey:
    cells: Cells  # with a null for each missing value
    readings: Readings = field(default_factory=dict)  # as numbers or else as dates; empty if it is neither
    missing_words: Counter[str] = field(default_factory=Counter)  # how often each text was taken as missing
    coding: Coding | None = None  # without the labels that mean missing

    def mark_missing(self, is_missing: Cells) -> None:
        if not is_missing.true_count:
            return
        frequencies = pc.value_counts(self.cells.filter(is_missing).drop_null()).to_pylist()
        self.missing_words += Counter({str(word["values"]): word["counts"] for word in frequencies})
        self.cells = null_where(is_missing, self.cells)
        self.readings = {convention: null_where(is_missing, values) for convention, values in self.readings.items()}


class ColumnSurveys:
    """The surveys of a table's columns. Each is made when it is first asked for, and is then kept."""

    def __init__(self, raw: RawTable, options: Options, na: tuple[str, ...] | None) -> None:
        """`na` lists the words that mean missing. None stands for the usual ones."""
        self._raw = raw
        self._options = options
        self._surveys: dict[str, ColumnSurvey] = {}

        if na is None:
            na = () if raw.has_declared_types else MISSING_WORDS
        words = [word.strip() for word in na]
        self._missing_words = texts(words)
        self._missing_numbers = _numbers_among(words)
        # A column can hold one of the words only if its highest byte reaches this. A column of numbers seldom does,
        # which saves searching it.
        highest_bytes = [max(word.encode()) for word in words if word]
        self._min_highest_byte = min(highest_bytes, default=_ABOVE_ANY_BYTE)

    def get(self, name: str) -> ColumnSurvey:
        if name not in self._surveys:
            survey = self._survey(self._raw.columns[name])
            survey.coding = self._raw.codings.get(name)
            if survey.coding is not None and len(self._missing_words):
                words = self._missing_words.to_pylist()
                is_missing, survey.coding = without_missing_words(survey.cells, survey.coding, words)
                survey.mark_missing(is_missing)
            self._surveys[name] = survey
        return self._surveys[name]

    def means_missing(self, word: str) -> bool:
        return word in self._missing_words.to_pylist()

    def read_as_numbers(self, cells: Cells) -> Readings:
        return read_numbers(cells, self._options.decimal)

    def read_as_dates(self, cells: Cells) -> Readings:
        return read_dates(cells, self._options.date_order)

    def _survey(self, cells: Cells) -> ColumnSurvey:
        if is_text(cells):
            survey = self._survey_text(cells.cast(pa.large_string()))
        else:
            survey = ColumnSurvey(cells)
            if len(self._missing_words) and pa.types.is_dictionary(cells.type):
                survey.mark_missing(pc.is_in(cells.cast(pa.large_string()), self._missing_words))
        if len(self._missing_numbers):
            self._mark_missing_numbers(survey)
        return survey

    def _survey_text(self, cells: Cells) -> ColumnSurvey:
        survey = ColumnSurvey(cells)
        is_plain_text = not self._raw.has_declared_types
        if is_plain_text:
            _mark_empty_cells_missing(survey)
        if joined_bytes(survey.cells).max(initial=0) >= self._min_highest_byte:
            survey.mark_missing(pc.is_in(survey.cells, self._missing_words))
        has_values = survey.cells.null_count < len(cells)
        if is_plain_text and has_values:
            survey.cells = _unwrap_text_formulas(survey.cells)
            if not are_codes(survey.cells):
                survey.readings = self._find_readings(survey.cells)
        return survey

    def _find_readings(self, cells: Cells) -> Readings:
        """Try numbers, and then dates. A sample goes first, so that a long column of words is not parsed in full."""
        sample = sample_of(cells)
        sample_is_empty = sample.null_count == len(sample)
        found: Readings = {}
        for read in (self.read_as_numbers, self.read_as_dates):
            sample_readings = read(sample)
            reads_any_cell = any(values.null_count < len(sample) for values in sample_readings.values())
            if not reads_any_cell and not sample_is_empty:
                continue
            readings = sample_readings if sample is cells else read(cells)
            found = readings or found
            if found and is_mostly_read(cells, first_reading(found)):
                break
        return found

    def _mark_missing_numbers(self, survey: ColumnSurvey) -> None:
        """Compare by value too, so that the word -999 also covers -999.0."""
        values = first_reading(survey.readings) if survey.readings else survey.cells
        if is_number(values):
            survey.mark_missing(pc.is_in(values.cast(pa.float64(), safe=False), self._missing_numbers))


def is_mostly_read(cells: Cells, values: Cells) -> bool:
    """Whether the cells that could not be read as `values` are only a few stray words among many values.

    1, 2, 3, 4, 5, "ten" is a column of numbers with one stray word. 1, 2, 1, 2, "3+" is a column of categories.
    """
    n_values = len(values) - values.null_count
    if n_values == 0:
        return False
    if values.null_count == cells.null_count:
        return True
    unread = cells.filter(values.is_null()).drop_null()
    stray_words = unread.filter(pc.invert(matches(unread, PLACEHOLDERS)))
    n_distinct_words = pc.count_distinct(stray_words).as_py()
    n_distinct_values = pc.count_distinct(values).as_py()
    return bool(_MIN_VALUES_PER_STRAY_WORD * n_distinct_words <= n_distinct_values and len(stray_words) <= n_values)


def _numbers_among(words: list[str]) -> Cells:
    numbers = []
    for word in words:
        number = as_plain_numbers(texts([word]))
        if number is not None and not number.null_count:
            numbers.append(number[0].as_py())
    return pa.array(numbers, pa.float64())


def _mark_empty_cells_missing(survey: ColumnSurvey) -> None:
    cells = survey.cells
    is_filled = pc.greater(pc.binary_length(cells), 0)
    if not is_filled.false_count:
        return
    survey.missing_words[""] = is_filled.false_count
    # The flags become the validity bitmap of a new array that shares the old one's text. A copy would be far slower.
    _, validity = is_filled.buffers()
    _, offsets, data = cells.buffers()
    offsets = offsets[_OFFSET_BYTES * cells.offset :]
    survey.cells = pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, data])


def _unwrap_text_formulas(cells: Cells) -> Cells:
    """Some programs write ="007" for 007, to keep a spreadsheet from dropping the zeros."""
    if pc.any(pc.starts_with(cells[:_ROWS_SEARCHED_FOR_FORMULAS], '="')).as_py():
        return pc.replace_substring_regex(cells, '^="(.*)"$', r"\1")
    return cells
