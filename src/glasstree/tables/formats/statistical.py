"""Reading the files of SPSS, Stata and SAS, with pyreadstat. `value_labels` later turns their codes into categories."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.errors import DataWarning, listed, warn
from glasstree.language import tr
from glasstree.tables.cells import Cells, is_number, is_text, null_where, texts, whole_as_integers
from glasstree.tables.decoding import read_unpacked
from glasstree.tables.formats.day_counts import as_dates
from glasstree.tables.formats.parquet import from_arrow_table
from glasstree.tables.formats.readstat import DTA, POR, SAS7BDAT, SAV, Format, read_catalogue, read_checked
from glasstree.tables.limits import check_cell_lengths
from glasstree.tables.raw import QUOTED_LENGTH, Coding, RawTable, Source
from glasstree.tables.value_labels import CATEGORICAL_LEVELS

CATALOGUE_SUFFIX = ".sas7bcat"
_SAV_WEIGHT_FIELD = slice(76, 80)  # It is zero unless the cases are weighted.
_UNICODE_DTA_START = re.compile(rb"<stata_dta><header><release>(?!117)")


def catalogues_beside(path: Path) -> list[Path]:
    """Where SAS may keep a table's value labels: under the table's own name, or else under the usual one."""
    stems = (Path(path.name.removesuffix(".gz")).stem, "formats")
    return [path.parent / f"{stem}{CATALOGUE_SUFFIX}" for stem in stems]


def read_statistical(content: bytes, form: Format, path: Path, source: Source, encoding: str | None) -> RawTable:
    values, metadata, missing_ranges = read_checked(content, form, source, encoding)
    labels_by_column = metadata.variable_value_labels
    notes = []
    catalogue = next(filter(Path.is_file, catalogues_beside(path)), None)
    if form is SAS7BDAT and catalogue is not None:
        labels_by_column = _labels_in_catalogue(catalogue, metadata.variable_to_label, encoding)
        notes.append(tr("Value labels were looked up in {file}", file=catalogue))
    if missing_ranges:
        notes.append(tr("The declared missing values of {names} were taken as missing", names=listed(missing_ranges)))
    if form is SAV and any(content[_SAV_WEIGHT_FIELD]):
        notes.append(tr("Its cases are weighted in SPSS. To weight them here, name that column with --weight"))

    columns = {}
    codings = {}
    for name in metadata.column_names:
        cells = _as_cells(values.pop(name), metadata.readstat_variable_types[name], source)
        dates = as_dates(cells, form.program, metadata.original_variable_types[name] or "")
        columns[name] = cells if dates is None else dates
        ranges = tuple((bounds["lo"], bounds["hi"]) for bounds in missing_ranges.get(name, ()))
        labels = _usable_labels(cells, labels_by_column.get(name, {}), ranges, form)
        level = metadata.variable_measure[name]
        if is_text(cells) and labels:
            codings[name] = Coding(labels, level)
        elif is_number(columns[name]) and (labels or ranges or level in CATEGORICAL_LEVELS):
            codings[name] = Coding(labels, level, ranges)

    table = pa.table(columns)
    raw = from_arrow_table(table, source, row_numbers=np.arange(1, table.num_rows + 1))
    raw = replace(raw, codings=codings, notes=tuple(notes))
    if form is DTA and not _UNICODE_DTA_START.match(content):
        _warn_of_lost_labels(metadata, source)
        if encoding is None:
            _warn_of_assumed_encoding(raw)
    return raw


def _labels_in_catalogue(path: Path, format_by_column: dict[str, str], encoding: str | None) -> dict[str, Any]:
    source = Source(str(path))
    catalogue = read_catalogue(read_unpacked(path, source), source, encoding)
    labels_by_format = {_without_width(name): labels for name, labels in catalogue.items()}
    return {column: labels_by_format.get(_without_width(name), {}) for column, name in format_by_column.items()}


def _without_width(sas_format: str) -> str:
    return sas_format.rstrip("0123456789.").upper()


def _as_cells(values: list[Any], stored_type: str, source: Source) -> Cells:
    if stored_type == "string":
        cells = texts(values)
        check_cell_lengths(cells, source)
        return null_where(pc.equal(cells, ""), cells)
    # Stata's usual floats have 32 bits. Widened, its 0.1 would be shown as 0.10000000149.
    number_type = pa.float32() if stored_type == "float" else pa.float64()
    return whole_as_integers(pa.array(values, number_type, from_pandas=True))


def _usable_labels(
    cells: Cells, labels: dict[Any, str], missing_ranges: tuple[Any, ...], form: Format
) -> dict[Any, str]:
    """Leave out the labels of missing values. Those of Stata and SAS, such as .a, have a letter for their code."""
    if form is POR and labels:  # The library does not tell its ranges, so any unused code may be a missing one.
        used_codes = set(cells.unique().to_pylist())
        labels = {code: label for code, label in labels.items() if code in used_codes}
    usable = {}
    for code, label in labels.items():
        is_of_column = isinstance(code, str) == is_text(cells) and code != "" and not pd.isna(code)
        if is_of_column and label.strip() and not any(low <= code <= high for low, high in missing_ranges):
            usable[code] = label.strip()
    return usable


def _warn_of_lost_labels(metadata: Any, source: Source) -> None:
    """Old Stata files end with their labels, and have no mark that shows the end."""
    unlabelled = [name for name in metadata.variable_to_label if name not in metadata.variable_value_labels]
    if unlabelled:
        message = tr(
            "{file} lacks the value labels that it names for {names}, so those hold bare codes. It may be cut short.",
            file=source.name,
            names=listed(unlabelled),
        )
        warn(message, DataWarning)


def _warn_of_assumed_encoding(raw: RawTable) -> None:
    """Any bytes pass for Western European text, so Chinese would be garbled in silence."""
    labels = texts([label for coding in raw.codings.values() for label in coding.labels.values()])
    for cells in (labels, texts(list(raw.columns)), *filter(is_text, raw.columns.values())):
        doubtful = cells.filter(pc.invert(pc.string_is_ascii(cells)))
        if len(doubtful):
            message = tr(
                "Files of Stata 13 and earlier do not name their encoding, so {file} was read as Western European, as "
                "in {example!r}. Confirm that with --encoding cp1252, or name another, such as --encoding gbk.",
                file=raw.source.name,
                example=doubtful[0].as_py()[:QUOTED_LENGTH],
            )
            warn(message, DataWarning)
            return
