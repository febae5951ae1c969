"""Getting the bytes of a file: from a path or standard input, unpacked if it is gzipped, and as UTF-8 if it is text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from pathlib import Path
from typing import Any

import webencodings

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.limits import MAX_BYTES, too_large_error, unpacking_limit
from glasstree.tables.raw import Source

GZIP_MAGIC = b"\x1f\x8b"
_BLOCK_BYTES = 2**16
_HEAD_BYTES = 4096
_CONTROL_CHARACTER = re.compile("[\x00\x02-\x08\x0e-\x19]")  # without those that separate cells or shift an encoding
_MAX_STRAY_CONTROLS = 3


def is_standard_input(path: Path) -> bool:
    return str(path) == "-"


def read_unpacked(path: Path, source: Source) -> bytes:
    if is_standard_input(path):
        content = sys.stdin.buffer.read()
    elif path.stat().st_size > MAX_BYTES:
        raise too_large_error(source, MAX_BYTES)
    else:
        content = path.read_bytes()
    return _gunzip(content, source) if content.startswith(GZIP_MAGIC) else content


def as_utf8(content: bytes, source: Source, encoding: str | None) -> bytes:
    """Convert text to UTF-8 without a byte-order mark. Such a mark overrides `encoding`."""
    # It is decoded in blocks, so that a large file which is UTF-8 already is checked but not copied.
    blocks = (content[start : start + _BLOCK_BYTES] for start in range(0, len(content), _BLOCK_BYTES))
    converted_blocks = []
    fallback = encoding_named(encoding or "utf-8")
    try:
        decoded_blocks, actual_encoding = webencodings.iter_decode(blocks, fallback, errors="strict")
        for text in decoded_blocks:
            if actual_encoding.name != "utf-8":
                converted_blocks.append(text.encode())
    except UnicodeDecodeError as error:
        _check_is_text(content, source)
        block_start = content.find(error.object)
        fault = tr(
            "this is not {encoding} text. Name its encoding, such as --encoding cp1252 (Western European) or "
            "--encoding gbk (Chinese), or save it as CSV UTF-8.",
            encoding=encoding or "UTF-8",
        )
        raise source.error(_line_number_at(content, block_start + error.start), fault) from error

    original = content
    content = b"".join(converted_blocks) or content.removeprefix(codecs.BOM_UTF8)
    if b"\0" in content:
        _check_is_text(original, source)
        fault = tr(
            "this has a NUL character, which text does not. Remove it, or if the file is UTF-16 add --encoding utf-16."
        )
        raise source.error(_line_number_at(content, content.find(b"\0")), fault)
    return content


def encoding_named(name: str) -> Any:
    encoding = webencodings.lookup(name)
    if encoding is None:
        message = tr("--encoding {encoding} is not known. Try utf-8, cp1252, gbk, shift_jis or utf-16.", encoding=name)
        raise InputError(message)
    return encoding


def _check_is_text(content: bytes, source: Source) -> None:
    """This only chooses the error for content that could not be decoded. No encoding helps if it is not text."""
    head = content[:_HEAD_BYTES]
    if len(_CONTROL_CHARACTER.findall(head.decode("latin-1"))) <= _MAX_STRAY_CONTROLS:
        return
    for wide_encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = head.decode(wide_encoding, errors="replace")[:-1]
        if re.search("[\r\n,;\t]", text) and "\ufffd" not in text and not _CONTROL_CHARACTER.search(text):
            return
    message = tr(
        "{file} is neither text nor a table in a format that is read. Save the table as CSV, xlsx or Parquet.",
        file=source.name,
    )
    raise InputError(message)


def _gunzip(content: bytes, source: Source) -> bytes:
    limit = unpacking_limit(len(content))
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            n_unpacked_bytes = stream.seek(limit + 1)  # Seeking counts the bytes without keeping them.
            if n_unpacked_bytes > limit:
                raise too_large_error(source, limit)
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        message = tr("{file} is a damaged gzip file ({error}). Copy or pack it again.", file=source.name, error=error)
        raise InputError(message) from error


def _line_number_at(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1
