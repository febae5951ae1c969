"""From a path to a raw table, whatever its format. Formats are known by their content, not by their names."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import webencodings

from glasstree.errors import InputError
from glasstree.tables.arff import read_arff
from glasstree.tables.c45_names import read_c45
from glasstree.tables.delimited import split_text
from glasstree.tables.raw import (
    MAX_BYTES,
    NoRowsError,
    Options,
    RawTable,
    Source,
    check_size,
    too_large,
    unpacking_limit,
)
from glasstree.tables.tidying import tidy
from glasstree.tables.workbook import read_sheet

_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_WORKBOOKS, _GZIP = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"\x1f\x8b"
_ROW_LABELS = ("__index_level_", "__null_dask_index__")  # of pandas and of Dask
_BLOCK = 1 << 16
_C45_DATA = (".data", ".test", ".cases")


def open_table(path: str | os.PathLike[str], options: Options, source: Source | None = None) -> RawTable:
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it. To fit or predict on all its files, add --dask.")
    names = path.with_suffix(".names") if path.suffix in _C45_DATA else None
    if path.suffix == ".names":
        path, names = path.with_suffix(".data"), path
    source = source or Source("standard input" if str(path) == "-" else str(path))
    content = _unpacked(path, source)
    if content.startswith(_WORKBOOKS):
        return tidy(read_sheet(content, source, options), source, options.header)
    if options.sheet is not None:
        raise InputError(f"{source.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix == ".parquet"):
        return read_parquet(pa.BufferReader(content), len(content), source)
    content = _as_utf8(content, source, options.encoding)
    if _ARFF.match(content):
        return read_arff(content.decode(), source)
    if names is not None and names.exists() and options.header is None:
        described = Source(str(names))
        declarations = _as_utf8(_unpacked(names, described), described, options.encoding)
        return read_c45(declarations.decode(), described, content.decode(), source)
    return _read_delimited(content, source, options)


def is_delimited(start: bytes, path: Path) -> bool:
    """Whether a file that starts so is delimited text, in an encoding that lets it be cut after any line feed."""
    other_format = start.startswith((*_WORKBOOKS, _GZIP)) or _ARFF.match(start) or path.suffix in _C45_DATA
    return not other_format and b"\0" not in start and b"\n" in start


def read_text(content: bytes, source: Source, options: Options) -> RawTable:
    return _read_delimited(_as_utf8(content, source, options.encoding), source, options)


def _read_delimited(content: bytes, source: Source, options: Options) -> RawTable:
    return tidy(split_text(content, source, options.separator), source, options.header)


def _unpacked(path: Path, source: Source) -> bytes:
    if str(path) != "-" and path.stat().st_size > MAX_BYTES:
        raise too_large(source, MAX_BYTES)
    content = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    if not content.startswith(_GZIP):
        return content
    limit = unpacking_limit(len(content))
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            if stream.seek(limit + 1) > limit:  # this counts without keeping
                raise too_large(source, limit)
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source.name} is a damaged gzip file ({error}). Copy or pack it again.") from error


def _as_utf8(content: bytes, source: Source, encoding: str | None) -> bytes:
    """It is decoded in pieces, so that a large file which is UTF-8 already is checked but not copied."""
    blocks = (content[start : start + _BLOCK] for start in range(0, len(content), _BLOCK))
    try:
        pieces, found = webencodings.iter_decode(blocks, encoding or "utf-8", errors="strict")
        converted = [b"" if found.name == "utf-8" else piece.encode() for piece in pieces]
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not known. Try utf-8, cp1252, gbk, shift_jis or utf-16.") from error
    except UnicodeDecodeError as error:
        raise source.error(
            content.count(b"\n", 0, content.find(error.object) + error.start) + 1,
            f"this is not {encoding or 'UTF-8'} text. Name its encoding, such as --encoding cp1252 (Western European) "
            "or --encoding gbk (Chinese), or save it as CSV UTF-8.",
        ) from error
    content = b"".join(converted) or content.removeprefix(codecs.BOM_UTF8)
    if b"\0" in content:
        raise source.error(
            content.count(b"\n", 0, content.find(b"\0")) + 1,
            "this has a NUL character, which text does not. Remove it, or if the file is UTF-16 add --encoding utf-16.",
        )
    return content


def read_parquet(file: object, size: int, source: Source, groups: range | None = None, n_before: int = 0) -> RawTable:
    import pyarrow.parquet as pq

    source.unit = "row"
    with parquet_errors(source), pq.ParquetFile(file) as opened:
        groups = range(opened.num_row_groups) if groups is None else groups
        described = [opened.metadata.row_group(group) for group in groups]
        n_rows, limit = sum(group.num_rows for group in described), unpacking_limit(size)
        check_size(source, n_rows, opened.metadata.num_columns)
        if max(sum(group.total_byte_size for group in described), n_rows) > limit:
            raise too_large(source, limit)
        table = opened.read_row_groups(groups)
        table.validate(full=True)
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"{source.name} has several columns of the same name. Give each its own.")
    if table.num_rows == 0:
        raise NoRowsError(f"{source.name} has no rows. It needs at least one.")
    names = [name for name in table.column_names if not name.startswith(_ROW_LABELS)]
    columns = {name: table[name].combine_chunks() for name in names}
    return RawTable(source, columns, n_before + np.arange(1, table.num_rows + 1), typed=True)


@contextmanager
def parquet_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file ({error}). Copy or write it again.") from error
