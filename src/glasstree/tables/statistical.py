"""Reading the files of SPSS, Stata and SAS, with pyreadstat. `value_labels` later turns their codes into categories."""

import io
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.errors import DataWarning, InputError, listed, needs_extra, warn
from glasstree.language import tr
from glasstree.tables.cells import Cells, is_text, null_where, texts, whole_as_integers
from glasstree.tables.day_counts import as_dates
from glasstree.tables.decoding import encoding_named, read_unpacked
from glasstree.tables.limits import check_cell_lengths, check_size, filled_cell_limit
from glasstree.tables.parquet import from_arrow_table
from glasstree.tables.raw import QUOTED_LENGTH, Coding, RawTable, Source
from glasstree.tables.value_labels import CATEGORICAL_LEVELS


class Format(NamedTuple):
    program: str
    reader: str  # the name of pyreadstat's function
    start: bytes  # a pattern for a file's first bytes


_SAV = Format("SPSS", "read_sav", rb"\$FL[23](?:@\(#\)|.{60,63}\0)")
_POR = Format("SPSS", "read_por", rb".{40}ASCII SPSS PORT FILE|.{456,470}SPSSPORT")
_DTA = Format("Stata", "read_dta", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01")
_SAS7BDAT = Format("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60")
_XPORT = Format("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB")

CATALOGUE_SUFFIX = ".sas7bcat"
_SAV_WEIGHT_FIELD = slice(76, 80)  # It is zero unless the cases are weighted.
_UNICODE_DTA_START = re.compile(rb"<stata_dta><header><release>(?!117)")
_DTA_START = b"<stata_dta>"  # Only Stata 13 and later write these tags.
_DTA_END = b"</stata_dta>"
_TRIAL = """
import io, json, sys, pyreadstat
pyreadstat.read_sav(io.BytesIO(sys.stdin.buffer.read()), **json.loads(sys.argv[1]))
"""
_XPORT_MEMBER = b"HEADER RECORD*******MEMB"
_XPORT_ROWS = b"HEADER RECORD*******OBS"
_XPORT_ROW_COUNT = re.compile(rb"OBSV8   HEADER RECORD!{7} *(\d{1,15})")  # Version 5 does not state it.
_XPORT_RECORD_BYTES = 80


def statistical_format(content: bytes) -> Format | None:
    formats = (_SAV, _POR, _DTA, _SAS7BDAT, _XPORT)
    return next((form for form in formats if re.match(form.start, content, re.DOTALL)), None)


def catalogues_beside(path: Path) -> list[Path]:
    """Where SAS may keep a table's value labels: under the table's own name, or else under the usual one."""
    stems = (Path(path.name.removesuffix(".gz")).stem, "formats")
    return [path.parent / f"{stem}{CATALOGUE_SUFFIX}" for stem in stems]


def read_statistical(content: bytes, form: Format, path: Path, source: Source, encoding: str | None) -> RawTable:
    values, metadata, missing_ranges = _read_checked(content, form, source, encoding)
    labels_by_column = metadata.variable_value_labels
    notes = []
    catalogue = next(filter(Path.is_file, catalogues_beside(path)), None)
    if form is _SAS7BDAT and catalogue is not None:
        labels_by_column = _labels_in_catalogue(catalogue, metadata.variable_to_label, encoding)
        notes.append(tr("Value labels were looked up in {file}", file=catalogue))
    if missing_ranges:
        notes.append(tr("The declared missing values of {names} were taken as missing", names=listed(missing_ranges)))
    if form is _SAV and any(content[_SAV_WEIGHT_FIELD]):
        notes.append(tr("Its cases are weighted in SPSS. To weight them here, name that column with --weight"))

    unlabelled = [name for name in metadata.variable_to_label if name not in labels_by_column]
    if form is _DTA and unlabelled and not content.startswith(_DTA_START):
        message = tr(
            "{file} lacks the value labels that it names for {names}, so those hold bare codes. It may be cut short.",
            file=source.name,
            names=listed(unlabelled),
        )
        warn(message, DataWarning)

    columns = {}
    codings = {}
    for name in metadata.column_names:
        cells = _as_cells(values.pop(name), metadata.readstat_variable_types[name], source)
        dates = as_dates(cells, form.program, metadata.original_variable_types[name] or "")
        columns[name] = cells if dates is None else dates
        ranges = tuple((bounds["lo"], bounds["hi"]) for bounds in missing_ranges.get(name, ()))
        labels = _usable_labels(cells, labels_by_column.get(name, {}), ranges, form)
        level = metadata.variable_measure[name]
        if is_text(cells):
            if labels:
                codings[name] = Coding(labels, level)
        elif dates is None and (labels or ranges or level in CATEGORICAL_LEVELS):
            codings[name] = Coding(labels, level, ranges)

    table = pa.table(columns)
    raw = from_arrow_table(table, source, row_numbers=np.arange(1, table.num_rows + 1))
    raw = replace(raw, codings=codings, notes=tuple(notes))
    if form is _DTA and encoding is None and not _UNICODE_DTA_START.match(content):
        _warn_of_assumed_encoding(raw)
    return raw


def _read_checked(
    content: bytes, form: Format, source: Source, encoding: str | None
) -> tuple[dict[str, list[Any]], Any, dict[str, list[Any]]]:
    """The values by column, with None for any missing one, the metadata, and SPSS's ranges of missing codes."""
    # The library tells the ranges only if it is asked not to apply them.
    with_ranges = {"user_missing": True} if form is _SAV else {}
    _, header = _call_library(content, form, source, encoding, metadataonly=True, **with_ranges)
    max_cells = filled_cell_limit(len(content))
    check_size(source, header.number_rows or 0, header.number_columns, max_cells)

    # Some files do not say how many rows they have. One row too many shows that they are past the limit.
    row_limit = max_cells // max(header.number_columns, 1) + 1
    values, metadata = _call_library(content, form, source, encoding, row_limit=row_limit)
    lengths = {len(column) for column in values.values()}
    n_rows = max(lengths, default=0)
    check_size(source, n_rows, header.number_columns, max_cells)
    lacks_end = content.startswith(_DTA_START) and _DTA_END not in content  # Value labels come last.
    if lacks_end or len(lengths) > 1 or n_rows < (header.number_rows or 0):
        raise _damaged_error(source, form, tr("it is cut short"))
    if None in values:
        raise _damaged_error(source, form, tr("a column has no name"))
    if form is _XPORT:
        _check_whole_xport(content, n_rows, sum(metadata.variable_storage_width.values()), source)
    return values, metadata, header.missing_ranges


def _call_library(content: bytes, form: Format, source: Source, encoding: str | None, **settings: Any) -> Any:
    with needs_extra("stats"):
        import pyreadstat

    if encoding is not None and form is not _POR:
        settings["encoding"] = encoding_named(encoding).name
    if form.reader != "read_sas7bcat":
        settings["disable_datetime_conversion"] = True
    settings["output_format"] = "dict"
    if form is _SAV and settings.get("metadataonly") and _crashes_library(content, settings):
        raise _damaged_error(source, form, tr("its list of variables cannot be read"))
    try:
        return getattr(pyreadstat, form.reader)(io.BytesIO(content), **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError, LookupError) as error:
        if isinstance(error, UnicodeError) or "requested encoding" in str(error):
            message = tr(
                "{file} has text that cannot be decoded. Unless the file is damaged, name its encoding, such as "
                "--encoding cp1252 (Western European) or --encoding gbk (Chinese).",
                file=source.name,
            )
            raise InputError(message) from error
        raise _damaged_error(source, form, error) from error


def _crashes_library(content: bytes, settings: dict[str, Any]) -> bool:
    """One wrong byte in an SPSS file's header can end the process that reads it. So another process goes first."""
    if getattr(sys, "frozen", False):  # A bundled application has no Python to start.
        return False
    command = [sys.executable, "-P", "-c", _TRIAL, json.dumps(settings)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    trial = subprocess.run(command, input=content, capture_output=True, env=environment, check=False)
    return trial.returncode not in (0, 1)  # 1 is an exception, which this process can meet safely.


def _damaged_error(source: Source, form: Format, cause: object) -> InputError:
    message = tr(
        "{file} is a damaged {program} file ({cause}). Copy or save it again.",
        file=source.name,
        program=form.program,
        cause=cause,
    )
    return InputError(message)


def _check_whole_xport(content: bytes, n_rows: int, row_bytes: int, source: Source) -> None:
    """The library would take a second table for more rows of the first, and would drop a row that is cut short."""
    if content.count(_XPORT_MEMBER) > 1:
        raise InputError(tr("{file} holds several SAS tables. Save the one that is meant alone.", file=source.name))
    end_of_rows = content.find(_XPORT_ROWS) + _XPORT_RECORD_BYTES + n_rows * row_bytes
    has_part_of_row = content[end_of_rows:].strip(b" \0")
    stated = _XPORT_ROW_COUNT.search(content)
    if has_part_of_row or len(content) % _XPORT_RECORD_BYTES or (stated and n_rows < int(stated[1])):
        raise _damaged_error(source, _XPORT, tr("it is cut short"))


def _labels_in_catalogue(path: Path, format_by_column: dict[str, str], encoding: str | None) -> dict[str, Any]:
    source = Source(str(path))
    form = _SAS7BDAT._replace(reader="read_sas7bcat")
    _, catalogue = _call_library(read_unpacked(path, source), form, source, encoding)
    labels_by_format = {_without_width(name): labels for name, labels in catalogue.value_labels.items()}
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
    if form is _POR and labels:  # The library does not tell its ranges, so any unused code may be a missing one.
        used_codes = set(cells.unique().to_pylist())
        labels = {code: label for code, label in labels.items() if code in used_codes}
    usable = {}
    for code, label in labels.items():
        if isinstance(code, str) != is_text(cells) or code == "" or code != code or not label.strip():
            continue
        if not any(low <= code <= high for low, high in missing_ranges):
            usable[code] = label.strip()
    return usable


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
