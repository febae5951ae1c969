"""Reading JSON Lines, or a JSON array of objects, with Arrow. Each object is a row."""

import json
import re
from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.cells import Cells, is_text, null_where
from glasstree.tables.formats.parquet import check_distinct_names, from_arrow_table, in_arrow_memory
from glasstree.tables.limits import check_cell_lengths, check_size, filled_cell_limit
from glasstree.tables.raw import RawTable, Source

MAX_DEPTH = 50  # Older versions of Arrow crash on very deep nesting.
_MAX_BLOCK_BYTES = 2**31 - 1

_COMMENT = rb"(?://|#|```)[^\r\n]*+"  # or a fence of Markdown
_COMMENT_LINE = re.compile(rb"([\r\n])[ \t]*+%b" % _COMMENT)
_PREAMBLE = re.compile(rb"(?:\s|%b)*+" % _COMMENT)
_OBJECT_START = re.compile(rb"""(?:\[\s*+)?\{\s*+["'}]""")
_ARRAY_START = re.compile(rb'(?:\[\s*+)++(?:["{\]]|(?:[-\d.]++|null|true|false)\s*+,)')
_OBJECT_BELOW_TITLE = re.compile(rb'(?:[^\n\t;|,]*+\n){1,3}\{"[^"\n]*+":[^\n\t,]*+,[^\n\t]*\}\r?\n')
_ARRAY_OF_ROWS = re.compile(rb"\s*+\[")
_KEY = re.compile(rb'"[^"]*+"\s*+:')
_LONG_INTEGER = re.compile(rb":\s*+-?\d{19}")
_TEXT_OR_SCALAR = re.compile(rb'"(?:[^"\\]++|\\.)*+"|(-?(?:\d[-+.\deE]*+|Infinity)|NaN|true|false)')
_NEITHER_QUOTE_NOR_BRACKET = bytes(set(range(256)) - set(b'"[]{}'))


def is_json(content: bytes) -> bool:
    """A header such as [id],[name] or [0,10),[10,20) is not JSON."""
    start = _PREAMBLE.match(content).end()  # type: ignore[union-attr]
    if _ARRAY_START.match(content, start) and content.rstrip().endswith(b"]"):
        return True
    is_below_header = re.search(rb"#.*\t", content[:start])  # as in a TSV file whose first column is JSON
    return bool((_OBJECT_START.match(content, start) and not is_below_header) or _OBJECT_BELOW_TITLE.match(content))


def read_json_rows(content: bytes, source: Source) -> RawTable:
    """Numbers and booleans keep their types. Text is examined as in a CSV file, since JSON has no type for dates."""
    content = _COMMENT_LINE.sub(rb"\1", b"\n" + content)[1:]
    is_array = bool(_ARRAY_OF_ROWS.match(content))
    n_objects = _count_objects(content, source, depth_of_rows=int(is_array))
    keys = {match[0] for match in _KEY.finditer(content)}
    check_size(source, n_objects, len(keys), filled_cell_limit(len(content)))
    if not n_objects:
        raise _no_table_error(source)
    try:
        table = _parse(content, is_array)
    except (pa.ArrowException, msgspec.DecodeError) as error:
        _check_syntax(content.decode(), source)
        raise (_no_table_error(source) if n_objects == 1 else _misfit_error(str(error), source)) from error

    # A lone object may be one case to predict. More often it wraps a table, by rows or by columns, or is a model.
    types = table.schema.types
    is_wrapper = any(map(pa.types.is_list, types)) or all(map(pa.types.is_struct, types))
    if n_objects == 1 and not is_array and is_wrapper:
        raise _no_table_error(source)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    if not table.num_columns:
        raise _no_table_error(source)
    check_distinct_names(table, source)
    raw = from_arrow_table(table, source, row_numbers=np.arange(1, table.num_rows + 1))
    columns = {name: _tidied(cells, source) for name, cells in raw.columns.items()}
    return replace(raw, columns=columns, has_declared_types=False)


def _count_objects(content: bytes, source: Source, depth_of_rows: int) -> int:
    """Count the rows before Arrow makes room for them, and refuse deep nesting."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NEITHER_QUOTE_NOR_BRACKET), "S1")
    is_quote = marks == b'"'
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    depths = np.where((brackets == b"[") | (brackets == b"{"), 1, -1).cumsum()
    if depths.max(initial=0) > MAX_DEPTH:
        _check_syntax(content.decode(), source)  # A stray quote upsets the count.
        message = tr("The JSON in {file} is nested more than {limit} deep.", file=source.name, limit=MAX_DEPTH)
        raise InputError(message)
    return int(np.count_nonzero((brackets == b"{") & (depths == depth_of_rows + 1)))


def _parse(content: bytes, is_array: bool) -> pa.Table:
    """Arrow refuses NaN, which Python writes, and a column with both 34 and "n/a". It also rounds very long integers.

    In such a file, all values are put in quotes, and so get their types as the cells of a CSV file do.
    """
    if not _LONG_INTEGER.search(content):
        try:
            return _read_objects(content, is_array)
        except (pa.ArrowInvalid, msgspec.DecodeError):
            pass
    as_text = _TEXT_OR_SCALAR.sub(lambda match: b'"%b"' % match[1] if match[1] else match[0], content)
    return _read_objects(as_text, is_array)


def _read_objects(content: bytes, is_array: bool) -> pa.Table:
    from pyarrow import json as arrow_json

    if is_array:
        content = b"\n".join(msgspec.json.decode(content, type=list[msgspec.Raw]))
    one_block = arrow_json.ReadOptions(block_size=min(len(content) + 1, _MAX_BLOCK_BYTES))
    table = arrow_json.read_json(in_arrow_memory(content), one_block)
    schema = pa.schema(map(_with_dates_as_text, table.schema))
    if schema == table.schema:
        return table
    # Arrow reads only some ways of writing dates, and drops their time zones.
    return arrow_json.read_json(in_arrow_memory(content), one_block, arrow_json.ParseOptions(explicit_schema=schema))


def _with_dates_as_text(field: pa.Field) -> pa.Field:
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_with_dates_as_text, field.type)))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _tidied(cells: Cells, source: Source) -> Cells:
    """Make the cells like those of a CSV file, in which text has no padding and a missing text is empty."""
    if pa.types.is_floating(cells.type):
        return null_where(pc.is_nan(cells), cells)
    if not is_text(cells) and not pa.types.is_null(cells.type):
        return cells
    cells = cells.cast(pa.large_string())
    check_cell_lengths(cells, source)
    return pc.utf8_trim_whitespace(cells).fill_null("")


def _check_syntax(text: str, source: Source) -> None:
    """Arrow does not tell the line of a fault, and Python's own parser does."""
    decoder = json.JSONDecoder()
    next_value = re.compile(r"\S")
    position = 0
    try:
        while start := next_value.search(text, position):
            _, position = decoder.raw_decode(text, start.start())
    except json.JSONDecodeError as error:
        fault = tr(
            "this is not valid JSON ({error}). Mend it, or if the file is delimited text, add --separator.",
            error=error.msg,
        )
        raise source.error(error.lineno, fault) from error
    except (RecursionError, ValueError):  # It is too deep or has too long a number, which the caller reports.
        return


def _misfit_error(cause: str, source: Source) -> InputError:
    """The JSON is valid, but Arrow refused it for this cause."""
    if "CAPACITY" in cause:
        message = tr(
            "{file} has a JSON object of more than 1 MB, which is the limit. Save it as CSV.", file=source.name
        )
        return InputError(message)
    message = tr(
        "The JSON objects in {file} do not make a table ({error}). Give each key once in an object, and do not mix "
        "lists or objects with plain values under it.",
        file=source.name,
        error=cause.partition(" in row ")[0],
    )
    return InputError(message)


def _no_table_error(source: Source) -> InputError:
    message = tr(
        "{file} is JSON, but not a table. A table has one object for each row, either on lines of their own or in one "
        "array. If this is a model's file, give it in the place of MODEL.",
        file=source.name,
    )
    return InputError(message)
