"""Building a table whose columns are declared ahead of its rows, as in ARFF and C4.5 files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.errors import InputError, listed
from glasstree.language import tr, tr_noop, tr_plural
from glasstree.tables.cells import Cells, null_where, texts
from glasstree.tables.dates import read_dates
from glasstree.tables.limits import check_cell_lengths, check_size
from glasstree.tables.numbers import read_numbers
from glasstree.tables.raw import RawTable, Source
from glasstree.tables.readings import first_reading

Row: TypeAlias = tuple[int, list[str | None]]  # its line number, and its values with None for a missing one


@dataclass(frozen=True)
class Attribute:
    """The declaration of one column."""

    name: str
    kind: Literal["number", "nominal", "ordered", "text", "date", "ignored"]
    categories: tuple[str, ...] = ()  # of a nominal or ordered attribute
    date_format: str | None = None  # for strptime


def declared_table(attributes: list[Attribute], rows: Iterable[Row], source: Source) -> RawTable:
    """Give each column its declared type. A value that does not fit the declaration is an error."""
    if len({attribute.name for attribute in attributes}) < len(attributes):
        raise InputError(tr("{file} declares a name twice. Give each attribute its own.", file=source.name))
    line_numbers, values = _flatten(rows, len(attributes), source)
    if not line_numbers or not attributes:
        raise InputError(tr("{file} has no rows of data. Add some below its declarations.", file=source.name))
    check_size(source, len(line_numbers), len(attributes))

    columns = {}
    for position, attribute in enumerate(attributes):
        if attribute.kind != "ignored":
            columns[attribute.name] = texts(values[position :: len(attributes)])
    del values  # Python's strings take far more memory than the columns do.

    as_text = RawTable(source, columns, np.array(line_numbers))
    typed = {
        attribute.name: _checked_column(as_text, attribute) for attribute in attributes if attribute.name in columns
    }
    return replace(as_text, columns=typed, has_declared_types=True)


def _flatten(rows: Iterable[Row], n_attributes: int, source: Source) -> tuple[list[int], list[str | None]]:
    """The rows' line numbers, and all their values in one list."""
    line_numbers = []
    values = []
    for line_number, row in rows:
        if len(row) != n_attributes:
            fault = tr_plural(
                "this row has {n:,} value, but {n_declared} are declared. Mend it.",
                "this row has {n:,} values, but {n_declared} are declared. Mend it.",
                len(row),
                n_declared=n_attributes,
            )
            raise source.error(line_number, fault)
        line_numbers.append(line_number)
        values += row
    return line_numbers, values


def _checked_column(raw: RawTable, attribute: Attribute) -> Cells:
    cells = raw.columns[attribute.name]
    check_cell_lengths(cells, raw.source)
    values = _convert(cells, attribute)
    if values.null_count > cells.null_count:
        is_unread = pc.and_(values.is_null(), cells.is_valid())
        examples = raw.examples(attribute.name, is_unread, most=3)
        raise _misfit_error(attribute, examples, raw.source)
    return values


def _misfit_error(attribute: Attribute, examples: str, source: Source) -> InputError:
    if attribute.kind == "number":
        message = tr_noop("In {file}, {name!r} is declared to be a number, but has {examples}.")
    elif attribute.kind == "date":
        message = tr_noop("In {file}, {name!r} is declared to be a date, but has {examples}.")
    elif attribute.categories:
        message = tr_noop("In {file}, {name!r} is declared to be one of {categories}, but has {examples}.")
    else:
        message = tr_noop("In {file}, {name!r} is declared without any categories, but has {examples}.")
    categories = listed(attribute.categories)
    return InputError(tr(message, file=source.name, name=attribute.name, categories=categories, examples=examples))


def _convert(cells: Cells, attribute: Attribute) -> Cells:
    """The cells in their declared type, with a null for any that does not fit it."""
    if attribute.kind == "number":
        # These formats have neither thousands separators nor percentages.
        plain = null_where(pc.match_substring_regex(cells, "[,%]"), cells)
        return first_reading(read_numbers(plain, "."))
    if attribute.kind == "date":
        return _convert_dates(cells, attribute.date_format)
    if attribute.kind == "text":
        return cells
    categories = texts(list(dict.fromkeys(attribute.categories)))
    codes = pc.index_in(cells, categories)
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=attribute.kind == "ordered")


def _convert_dates(cells: Cells, date_format: str | None) -> Cells:
    if date_format:
        timestamps = pd.to_datetime(cells.to_pandas(), format=date_format, errors="coerce", utc=True)
        zone = "UTC" if "%z" in date_format else None
        return pa.array(timestamps).cast(pa.timestamp("us", zone), safe=False)
    readings = read_dates(cells, "dmy")
    if not readings:
        return pa.nulls(len(cells), pa.timestamp("us"))
    return first_reading(readings)
