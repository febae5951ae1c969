"""Opening a file of any format as a raw table. A format is recognised by the file's content, not by its name."""

import codecs
import os
import re
from dataclasses import replace
from pathlib import Path

from glasstree.checks import one_of, switch
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.dates import DATE_ORDERS
from glasstree.tables.decoding import GZIP_MAGIC, as_utf8, is_standard_input, read_unpacked
from glasstree.tables.formats.arff import read_arff
from glasstree.tables.formats.c45_names import read_c45
from glasstree.tables.formats.delimited import split_text
from glasstree.tables.formats.delta import read_delta
from glasstree.tables.formats.json_rows import is_json, read_json_rows
from glasstree.tables.formats.lakes import enclosing_delta_table
from glasstree.tables.formats.libsvm import is_libsvm, read_libsvm
from glasstree.tables.formats.parquet import PARQUET_MAGIC, in_arrow_memory, read_parquet
from glasstree.tables.formats.readstat import statistical_format
from glasstree.tables.formats.refusals import check_not_orange, check_not_refused_format
from glasstree.tables.formats.statistical import catalogues_beside, read_statistical
from glasstree.tables.formats.workbook import read_sheet
from glasstree.tables.numbers import DECIMAL_MARKS
from glasstree.tables.raw import Options, RawTable, Source
from glasstree.tables.tidying import tidy

_ARFF_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)  # Comments may come first.
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a zip archive (xlsx or ods), and of xls
_C45_DATA_SUFFIXES = (".data", ".test", ".cases")


def check_options(options: Options) -> None:
    if options.decimal is not None:
        one_of("decimal", options.decimal, DECIMAL_MARKS)
    if options.date_order is not None:
        one_of("date_order", options.date_order, DATE_ORDERS)
    if options.header is not None:
        switch("header", options.header)


def open_table(path: str | os.PathLike[str], options: Options, name: str | None = None) -> RawTable:
    """Split a file into named columns. Messages call it `name`, or else by its path."""
    path = Path(path)
    if path.is_dir():
        return _open_folder(path, options)
    names_path = None
    if path.suffix == ".names":
        names_path = path
        path = path.with_suffix(".data")
    elif path.suffix in _C45_DATA_SUFFIXES:
        names_path = path.with_suffix(".names")
    if name is None:
        name = tr("standard input") if is_standard_input(path) else str(path)
    source = Source(name)

    content = read_unpacked(path, source)
    if content.startswith(_WORKBOOK_MAGICS):
        return tidy(read_sheet(content, source, options), options.header)
    _check_no_sheet(source, options)
    if _is_parquet(content, path):
        return read_parquet(in_arrow_memory(content), len(content), source)
    if form := statistical_format(content):
        return read_statistical(content, form, path, source, options.encoding)
    check_not_refused_format(content, source)

    content = as_utf8(content, source, options.encoding)
    if _ARFF_START.match(content):
        return read_arff(content.decode(), source)
    if names_path is not None and names_path.exists() and options.header is None:
        return _open_c45(names_path, content, source, options)
    if options.separator is None:  # With a separator, the user says that the file is delimited text.
        if is_json(content):
            return read_json_rows(content, source)
        if is_libsvm(content, says_header=options.header is not None):
            return read_libsvm(content, source)
    return read_delimited(content, source, options)


def read_delimited(content: bytes, source: Source, options: Options) -> RawTable:
    """`content` is UTF-8."""
    if options.header is None:
        check_not_orange(content, source)
    grid = split_text(content, source, options.separator)
    return tidy(grid, options.header)


def can_be_cut_at_lines(start: bytes, path: Path) -> bool:
    """Whether a file with these first bytes is delimited text, in an encoding that can be cut after any line feed."""
    start = start.removeprefix(codecs.BOM_UTF8)
    if start.startswith((*_WORKBOOK_MAGICS, GZIP_MAGIC)) or _ARFF_START.match(start):
        return False
    if statistical_format(start) or is_json(start) or is_libsvm(start, says_header=False):
        return False
    if path.suffix in _C45_DATA_SUFFIXES:
        return False
    return b"\n" in start and b"\0" not in start  # UTF-16 is full of NUL bytes.


def files_read_with(path: Path) -> list[Path]:
    """The file itself, the other half of the pair if it is one of C4.5's, and SAS's catalogues."""
    if ".sas7bdat" in path.suffixes:
        return [path, *catalogues_beside(path)]
    if path.suffix == ".names" or path.suffix in _C45_DATA_SUFFIXES:
        return [path, path.with_suffix(".names"), path.with_suffix(".data")]
    return [path]


def _is_parquet(content: bytes, path: Path) -> bool:
    """Text could start with PAR1 too. A Parquet file that was cut short is known by its name, to get a clear error."""
    return content.startswith(PARQUET_MAGIC) and (content.endswith(PARQUET_MAGIC) or path.suffix == ".parquet")


def _open_c45(names_path: Path, data: bytes, data_source: Source, options: Options) -> RawTable:
    names_source = Source(str(names_path))
    declarations = as_utf8(read_unpacked(names_path, names_source), names_source, options.encoding)
    raw = read_c45(declarations.decode(), names_source, data.decode(), data_source)
    costs_path = names_path.with_suffix(".costs")
    if costs_path.exists():
        note = tr("{file} is not read: a fit takes its costs from --cost", file=costs_path)
        return replace(raw, notes=(*raw.notes, note))
    return raw


def _open_folder(folder: Path, options: Options) -> RawTable:
    root = enclosing_delta_table(folder)
    if root is None:
        message = tr(
            "{folder} is a folder. Name a file in it. To fit or predict on all its files, add --dask.", folder=folder
        )
        raise InputError(message)
    source = Source(str(folder))
    _check_no_sheet(source, options)
    return read_delta(root, folder, source)


def _check_no_sheet(source: Source, options: Options) -> None:
    if options.sheet is not None:
        raise InputError(tr("{file} is not a workbook, so it has no sheets. Leave out --sheet.", file=source.name))
