"""Calling pyreadstat, with checks for the damage that it would overlook or crash on."""

import io
import json
import os
import re
import subprocess
import sys
from typing import Any, NamedTuple

from glasstree.errors import InputError, needs_extra
from glasstree.language import tr
from glasstree.tables.decoding import encoding_named
from glasstree.tables.limits import check_size, filled_cell_limit
from glasstree.tables.raw import Source


class Format(NamedTuple):
    program: str
    reader: str  # the name of pyreadstat's function
    start: bytes  # a pattern for a file's first bytes


SAV = Format("SPSS", "read_sav", rb"\$FL[23](?:@\(#\)|.{60,63}\0)")
POR = Format("SPSS", "read_por", rb".{40}ASCII SPSS PORT FILE|.{456,470}SPSSPORT")
DTA = Format("Stata", "read_dta", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01")
SAS7BDAT = Format("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60")
_XPORT = Format("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB")
_CATALOGUE = Format("SAS", "read_sas7bcat", b"")  # It is no table, and is found by its name.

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
    formats = (SAV, POR, DTA, SAS7BDAT, _XPORT)
    return next((form for form in formats if re.match(form.start, content, re.DOTALL)), None)


def read_checked(
    content: bytes, form: Format, source: Source, encoding: str | None
) -> tuple[dict[str, list[Any]], Any, dict[str, list[Any]]]:
    """The values by column, with None for any missing one, the metadata, and SPSS's ranges of missing codes."""
    # The library tells the ranges only if it is asked not to apply them.
    with_ranges = {"user_missing": True} if form is SAV else {}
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


def read_catalogue(content: bytes, source: Source, encoding: str | None) -> dict[str, dict[Any, str]]:
    """The value labels in a catalogue of SAS, by the name of their format."""
    _, metadata = _call_library(content, _CATALOGUE, source, encoding)
    return dict(metadata.value_labels)


def _call_library(content: bytes, form: Format, source: Source, encoding: str | None, **settings: Any) -> Any:
    with needs_extra("stats"):
        import pyreadstat

    if encoding is not None and form is not POR:
        settings["encoding"] = encoding_named(encoding).name
    if form is not _CATALOGUE:
        settings["disable_datetime_conversion"] = True
    settings["output_format"] = "dict"
    if form is SAV and settings.get("metadataonly") and _crashes_library(content, settings):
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
