"""A table as its file holds it, before its columns have types, and the user's options for reading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow.compute as pc

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.language import join_items, tr, tr_context
from glasstree.tables.cells import Cells

QUOTED_LENGTH = 60  # the most characters of a cell that a message quotes


class NoRowsError(InputError):
    """A file has no rows. It has its own class because this is harmless in one file among many."""


@dataclass(frozen=True)
class Options:
    """How the user asks for a file to be read. `read_table` describes each option."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    na: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    merge_spellings: bool = False


@dataclass(frozen=True)
class Source:
    """The file that a table comes from, as messages name it and the places in it."""

    name: str
    unit: Literal["line", "row"] = "line"
    separator: str = ""  # of delimited text

    # A piece of a large text file is read directly below the file's first lines, without the lines in between.
    n_head_lines: int = 0
    n_omitted_lines: int = 0
    has_later_pieces: bool = False

    def place(self, number: int) -> str:
        """Name a line or row of what was read by its number in the whole file, such as "line 12"."""
        if number > self.n_head_lines:
            number += self.n_omitted_lines
        if self.unit == "line":
            return tr_context("a place in a file", "line {number}", number=number)
        return tr_context("a place in a file", "row {number}", number=number)

    def error(self, number: int, fault: str) -> InputError:
        """`fault` is one or more translated sentences. In English it starts in lower case, since it follows a colon."""
        return InputError(tr("{file}, {place}: {fault}", file=self.name, place=self.place(number), fault=fault))


@dataclass(frozen=True)
class Grid:
    """Text in rows and columns, before any row is known to be a title, the header or data."""

    source: Source
    columns: list[Cells]
    places: Array  # each row's line or row number in the file
    widths: Array | None = None  # how many cells each row had, in formats where rows can differ
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coding:
    """What a file of SPSS, Stata or SAS says about the codes in a column."""

    labels: Mapping[Any, str]  # by code, which is a number or a text
    level: str  # of measurement, which only SPSS declares: "nominal", "ordinal" or another word
    missing_ranges: tuple[tuple[float, float], ...] = ()  # the lowest and highest of the numbers that mean missing


@dataclass(frozen=True)
class RawTable:
    """The rows of data in a file, in named columns. They are still text, unless the format declares types."""

    source: Source
    columns: Mapping[str, Cells]
    places: Array  # each row's line or row number in the file
    has_declared_types: bool = False  # if so, a column of text is not searched for numbers or dates
    codings: Mapping[str, Coding] = field(default_factory=dict)  # by column, for those that the file says more of
    omits_zeros: bool = False  # as in LIBSVM, where a column that the file never mentions holds zeros
    generated_names: tuple[str, ...] = ()  # column1 and so on, for the columns that had no name
    repeated_names: tuple[str, ...] = ()  # the names that several columns had
    weight_column: str | None = None  # the column that the file declares to hold the rows' weights
    notes: tuple[str, ...] = ()  # what was understood of the file, to be shown to the user
    doubtful_notes: tuple[str, ...] = ()  # those of the notes that are about skipped rows which might have been data

    @property
    def n_rows(self) -> int:
        return len(self.places)

    def place_of_row(self, row: int) -> str:
        """Where a row, counted from 0, is in the file."""
        return self.source.place(self.places[row])

    def examples(self, name: str, flags: Cells, most: int = 5) -> str:
        """Quote the flagged cells of a column, as in "'ten' (line 4), 'six' (line 9) and 2 more"."""
        rows = pc.indices_nonzero(flags.fill_null(False))
        quotations = []
        for row in rows[:most].to_pylist():
            cell = str(self.columns[name][row].as_py())
            quotations.append(tr("{cell!r} ({place})", cell=cell[:QUOTED_LENGTH], place=self.place_of_row(row)))
        shown = join_items(quotations)
        if len(rows) > most:
            return tr_context("cells", "{values} and {n_others:,} more", values=shown, n_others=len(rows) - most)
        return shown
