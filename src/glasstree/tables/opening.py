"""From a path to a raw table, whatever its format. Formats are known by their content, not by their names."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import webencodings

from glasstree.errors import InputError
from glasstree.tables.arff import read_arff
from glasstree.tables.c45_names import read_c45
from glasstree.tables.delimited import split_text
from glasstree.tables.raw import MAX_BYTES, Options, RawTable, Source, check_size, too_large, unpacking_limit
from glasstree.tables.tidying import tidy
from glasstree.tables.workbook import read_sheet

_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_BLOCK = 1 << 16
_C45_DATA = (".data", ".test", ".cases")


def open_table(path: str | os.PathLike[str], options: Options) -> RawTable:
    path = Path(path)
    names = path.with_suffix(".names") if path.suffix in _C45_DATA else None
    if path.suffix == ".names":
        path, names = path.with_suffix(".data"), path
    source = Source("standard input" if str(path) == "-" else str(path))
    content = _unpacked(path, source)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return tidy(read_sheet(content, source, options), source, options.header)
    if options.sheet is not None:
        raise InputError(f"{source.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix == ".parquet"):
        return _read_parquet(content, source)
    content = _as_utf8(content, source, options.encoding)
    if _ARFF.match(content):
        return read_arff(content.decode(), source)
    if names is not None and names.exists() and options.header is None:
        described = Source(str(names))
        declarations = _as_utf8(_unpacked(names, described), described, options.encoding)
        return read_c45(declarations.decode(), described, content.decode(), source)
    return tidy(split_text(content, source, options.separator), source, options.header)


def _unpacked(path: Path, source: Source) -> bytes:
    if str(path) != "-" and path.stat().st_size > MAX_BYTES:
        raise too_large(source, MAX_BYTES)
    content = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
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


def _read_parquet(content: bytes, source: Source) -> RawTable:
    import pyarrow.parquet as pq

    source.unit = "row"
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        limit = unpacking_limit(len(content))
        if max(sum(group.total_byte_size for group in groups), file.metadata.num_rows) > limit:
            raise too_large(source, limit)
        table = file.read()
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file ({error}). Copy or write it again.") from error
    if len(set(table.column_names)) < table.num_columns or table.num_rows == 0:
        raise InputError(f"{source.name} needs at least one row, and a different name for each column.")
    names = [name for name in table.column_names if not name.startswith("__index_level_")]  # pandas' row labels
    columns = {name: table[name].combine_chunks() for name in names}
    return RawTable(source, columns, np.arange(1, table.num_rows + 1), typed=True)
