"""Getting the bytes of a file: from a path or standard input, unpacked if it is gzipped, and as UTF-8 if it is text."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path

import webencodings

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.limits import MAX_BYTES, too_large_error, unpacking_limit
from glasstree.tables.raw import Source

GZIP_MAGIC = b"\x1f\x8b"
_BLOCK_BYTES = 2**16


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
    try:
        decoded_blocks, actual_encoding = webencodings.iter_decode(blocks, encoding or "utf-8", errors="strict")
        for text in decoded_blocks:
            if actual_encoding.name != "utf-8":
                converted_blocks.append(text.encode())
    except LookupError as error:
        message = tr(
            "--encoding {encoding} is not known. Try utf-8, cp1252, gbk, shift_jis or utf-16.", encoding=encoding
        )
        raise InputError(message) from error
    except UnicodeDecodeError as error:
        block_start = content.find(error.object)
        fault = tr(
            "this is not {encoding} text. Name its encoding, such as --encoding cp1252 (Western European) or "
            "--encoding gbk (Chinese), or save it as CSV UTF-8.",
            encoding=encoding or "UTF-8",
        )
        raise source.error(_line_number_at(content, block_start + error.start), fault) from error

    content = b"".join(converted_blocks) or content.removeprefix(codecs.BOM_UTF8)
    if b"\0" in content:
        fault = tr(
            "this has a NUL character, which text does not. Remove it, or if the file is UTF-16 add --encoding utf-16."
        )
        raise source.error(_line_number_at(content, content.find(b"\0")), fault)
    return content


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
