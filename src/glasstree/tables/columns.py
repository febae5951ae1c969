"""Giving the columns of a raw table their types: numbers, dates, booleans or categories.

Each column is first surveyed. A survey finds its missing cells and its readings, which are its values under each
plausible decimal mark or date order.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from glasstree import progress
from glasstree.data.schema import Conventions, Kind
from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.language import join_items, join_sentences, tr, tr_context, tr_noop, tr_plural
from glasstree.tables.cells import Cells, is_number, is_text, map_columns, matches, normalized
from glasstree.tables.conventions import TERMS_BY_CONVENTION, choose_convention
from glasstree.tables.learned_codes import with_codes
from glasstree.tables.numbers import are_codes, shared_unit
from glasstree.tables.raw import Options, RawTable
from glasstree.tables.readings import ANY_CONVENTION, Readings, first_reading
from glasstree.tables.spellings import have_variants, merge_spellings
from glasstree.tables.survey import PLACEHOLDERS, ColumnSurvey, ColumnSurveys, is_mostly_read
from glasstree.tables.value_labels import are_categories, as_categories, notes_on_coding

_MIN_AMOUNTS_TO_WARN = 10  # Fewer distinct values with a unit, such as 36 months and 60 months, are good categories.
_MAX_LISTED = 8  # missing words or spellings in one message


@dataclass(frozen=True)
class OpenedTable:
    """A raw table, with all that is needed to give its columns their types."""

    raw: RawTable
    options: Options
    learned: Conventions = field(default_factory=Conventions)  # from the training file, if this is a later file


class ColumnParser:
    """Converts the columns of one table. Only those that are asked for are converted, so no other can cause an error.

    A parser serves one call of a function in this package. That function returns its `notes` and `conventions`.
    """

    def __init__(self, table: OpenedTable, reasons: Mapping[str, str] | None = None) -> None:
        """`reasons` has, by a column's name, a sentence on why it must be of its kind, where that is not plain."""
        self._reasons = reasons or {}
        options = table.options
        na = table.learned.na if options.na is None else options.na
        self.table = table
        self.raw = table.raw
        self.notes: tuple[str, ...] = ()
        self.conventions = Conventions(
            separator=table.raw.source.separator,
            na=na,
            decimal=options.decimal,
            date_order=options.date_order,
            merge_spellings=options.merge_spellings or table.learned.merge_spellings,
        )
        self._surveys = ColumnSurveys(table.raw, options, na)

    def parse_columns(self, names: Collection[str], kinds: Mapping[str, Kind]) -> dict[str, Cells]:
        """Convert several columns. The kind of any that is not in `kinds` is inferred."""
        # The surveys are cached, so this only makes them ahead of time, on several threads.
        with progress.step(tr_noop("Reading the columns")):
            survey = progress.step(share=1 / max(len(names), 1))(self._surveys.get)
            map_columns(survey, list(names), self.raw.n_rows)
        columns = {name: self.parse_column(name, kinds.get(name)) for name in names}
        self._note_missing_words(names)
        self._record_codings(columns, kinds)
        return columns

    def parse_column(self, name: str, kind: Kind | None = None) -> Cells:
        survey = self._surveys.get(name)
        cells = survey.cells
        if survey.coding is not None:
            wants_categories = are_categories(cells, survey.coding) if kind is None else kind.has_levels
            if wants_categories:
                return as_categories(cells, survey.coding)
        if not is_text(cells):  # The file has declared its type.
            if kind is not None and kind.has_levels and is_number(cells):
                return cells.cast(pa.large_string())
            return cells
        if kind is None:
            return self._infer_and_convert(name, survey)
        if kind.has_levels:
            return self._to_categories(name, cells, words=cells.unique().drop_null())
        if kind is Kind.NUMBER and not survey.readings and _are_truths(cells.unique().drop_null()):
            return _as_booleans(cells).cast(pa.float64())  # as `predict` takes them, such as those of get_dummies
        return self._to_numbers_or_dates(name, survey, self._readings_as(kind, survey), kind)

    def holds_codes(self, name: str) -> bool:
        """Whether a column's digits would be taken for categories, such as 007, if its kind were inferred."""
        cells = self._surveys.get(name).cells
        return not self.raw.has_declared_types and is_text(cells) and are_codes(cells)

    def stored_cells(self, name: str) -> Cells:
        """A column with its missing values marked, but otherwise as the file stores it: with codes, not labels."""
        return self._surveys.get(name).cells

    def means_missing(self, word: str) -> bool:
        return self._surveys.means_missing(word)

    def has_decimal_comma(self, name: str) -> bool:
        return "," in self._surveys.get(name).readings

    def _infer_and_convert(self, name: str, survey: ColumnSurvey) -> Cells:
        cells = survey.cells
        if survey.readings:
            values = first_reading(survey.readings)
            if is_mostly_read(cells, values):
                return self._to_numbers_or_dates(name, survey, survey.readings, kind=None)
            self._warn_if_nearly_read(name, cells, values)
        words = cells.unique().drop_null()
        if not self.raw.has_declared_types:
            if _are_truths(words):
                return _as_booleans(cells)
            _warn_of_shared_unit(name, words)
        return self._to_categories(name, cells, words)

    def _readings_as(self, kind: Kind, survey: ColumnSurvey) -> Readings:
        """The readings as numbers or as dates, whichever `kind` asks for. The survey may have made them already."""
        wants_numbers = kind is Kind.NUMBER
        if survey.readings and is_number(first_reading(survey.readings)) == wants_numbers:
            return survey.readings
        if wants_numbers:
            return self._surveys.read_as_numbers(survey.cells)
        return self._surveys.read_as_dates(survey.cells)

    def _to_numbers_or_dates(self, name: str, survey: ColumnSurvey, readings: Readings, kind: Kind | None) -> Cells:
        """Choose one of the readings. The cells that it could not read become missing values."""
        values = self._choose_reading(name, readings) if readings else pa.nulls(len(survey.cells), pa.float64())
        if values.null_count > survey.cells.null_count:
            survey.mark_missing(matches(survey.cells, PLACEHOLDERS).fill_null(False))
            self._check_stray_words(name, survey.cells, values, kind)
        return values

    def _choose_reading(self, name: str, readings: Readings) -> Cells:
        if len(readings) == 1:
            (convention,) = readings
        else:
            convention = choose_convention(name, readings, self.raw, self._surveys, self.table.learned)
        if convention != ANY_CONVENTION:
            terms = TERMS_BY_CONVENTION[convention]
            self.conventions = replace(self.conventions, **{terms.setting: convention})  # type: ignore[arg-type]
            if terms.note is not None and tr(terms.note) not in self.notes:
                self.notes += (tr(terms.note),)
        return readings[convention]

    def _check_stray_words(self, name: str, cells: Cells, values: Cells, kind: Kind | None) -> None:
        """Warn of words among numbers or dates. If the kind was given and most cells are words, that is an error."""
        is_stray = _is_unread(cells, values)
        if not is_stray.true_count:
            return
        holds_numbers = is_number(values) if kind is None else kind is Kind.NUMBER
        contents = _describe_contents(holds_numbers)
        n_filled = len(cells) - cells.null_count
        if kind is not None and is_stray.true_count > n_filled / 2:
            message = tr(
                "The column {name!r} of {file} must hold {contents}, but has {examples}. Correct them, or name words "
                "that mean missing with --na.",
                name=name,
                file=self.raw.source.name,
                contents=contents,
                examples=self.raw.examples(name, is_stray, most=3),
            )
            raise InputError(join_sentences([message, self._reasons.get(name, "")]))
        fault = tr(
            "{name} holds {contents}, but also {examples}. Those were taken as missing.",
            name=name,
            contents=contents,
            examples=self.raw.examples(name, is_stray),
        )
        if kind is None:
            advice = tr("Correct them, or confirm that with --na, or use --categorical.")
        else:
            advice = tr("Correct them, or confirm that with --na.")
        warn(join_sentences([fault, advice]), DataWarning)

    def _warn_if_nearly_read(self, name: str, cells: Cells, values: Cells) -> None:
        """Warn if a column stays categories although three quarters of its cells are numbers or dates."""
        is_stray = _is_unread(cells, values)
        n_filled = len(cells) - cells.null_count
        if is_stray.true_count <= n_filled / 4:
            message = tr(
                "{name} is mostly {contents}, but was read as categories because of {examples}. Correct them, or name "
                "words that mean missing with --na, or confirm this with --categorical.",
                name=name,
                contents=_describe_contents(is_number(values)),
                examples=self.raw.examples(name, is_stray),
            )
            warn(message, DataWarning)

    def _to_categories(self, name: str, cells: Cells, words: Cells) -> Cells:
        """`words` are the distinct cells, which are far quicker to examine than all of them."""
        # Unicode can write é as one character or as two, and both must be the same category.
        if not self.raw.has_declared_types and not normalized(words, "NFC").equals(words):
            cells = normalized(cells, "NFC")
        if have_variants(words):
            return self._merge_or_warn_of_spellings(name, cells)
        return cells

    def _merge_or_warn_of_spellings(self, name: str, cells: Cells) -> Cells:
        merged = merge_spellings(cells)
        is_variant = pc.not_equal(merged, cells)
        if not is_variant.true_count:
            return cells
        spellings = listed(merged.filter(is_variant).unique().to_pylist(), _MAX_LISTED)
        variants = self.raw.examples(name, is_variant, _MAX_LISTED)
        if self.conventions.merge_spellings:
            note = tr("Merged in {name}: {variants} for {spellings}", name=name, variants=variants, spellings=spellings)
            self.notes += (note,)
            return merged
        message = tr(
            "{name} seems to have {variants} for {spellings}. They count as other categories, unless you add "
            "--merge-spellings.",
            name=name,
            variants=variants,
            spellings=spellings,
        )
        warn(message, DataWarning)
        return cells

    def _note_missing_words(self, names: Collection[str]) -> None:
        n_cells_by_word: Counter[str] = Counter()
        for name in names:
            n_cells_by_word += self._surveys.get(name).missing_words
        descriptions = [_describe_missing(word, n_cells) for word, n_cells in n_cells_by_word.most_common(_MAX_LISTED)]
        if descriptions:
            self.notes += (tr("Taken as missing: {words}", words=join_items(descriptions)),)

    def _record_codings(self, columns: Mapping[str, Cells], kinds: Mapping[str, Kind]) -> None:
        """Keep the meanings of the codes for later files, and say what was inferred from them."""
        codings = {name: coding for name in columns if (coding := self._surveys.get(name).coding)}
        self.conventions = with_codes(self.conventions, columns, codings)
        names_by_note = defaultdict(list)
        for name, coding in codings.items():
            if name not in kinds:
                for note in notes_on_coding(columns[name], coding):
                    names_by_note[note].append(name)
        self.notes += tuple(tr(note, names=listed(names)) for note, names in names_by_note.items())


def check_not_nested(columns: Mapping[str, Cells], raw: RawTable) -> None:
    """JSON and Parquet can hold a list in a cell. It can be copied to the output, but no tree can use it."""
    nested = [name for name, cells in columns.items() if pa.types.is_nested(cells.type)]
    if nested:
        message = tr(
            "{file} has lists or other nested values in {names}. Give each cell one number, text or date, or fit "
            "without those columns by --ignore.",
            file=raw.source.name,
            names=listed(nested),
        )
        raise InputError(message)


def _are_truths(words: Cells) -> bool:
    return bool(pc.all(matches(words, "(?i:true|false)")).as_py())


def _as_booleans(cells: Cells) -> Cells:
    return pc.equal(pc.utf8_lower(cells), "true")


def _is_unread(cells: Cells, values: Cells) -> Cells:
    return pc.and_(values.is_null(), cells.is_valid())


def _describe_contents(holds_numbers: bool) -> str:
    if holds_numbers:
        return tr_context("what a column holds", "numbers")
    return tr_context("what a column holds", "dates or times")


def _describe_missing(word: str, n_cells: int) -> str:
    if not word:
        return tr_plural("empty ({n:,} cell)", "empty ({n:,} cells)", n_cells)
    return tr_plural("{word!r} ({n:,} cell)", "{word!r} ({n:,} cells)", n_cells, word=word)


def _warn_of_shared_unit(name: str, words: Cells) -> None:
    if len(words) < _MIN_AMOUNTS_TO_WARN:
        return
    unit = shared_unit(words)
    if unit:
        message = tr(
            "{name} was read as categories, because its numbers are followed by {unit!r}. Remove that from the cells, "
            "or confirm this with --categorical.",
            name=name,
            unit=unit,
        )
        warn(message, DataWarning)
