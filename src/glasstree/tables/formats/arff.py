"""Reading Weka's ARFF files, dense or sparse, and KEEL's variant of them."""

import io
import re
from collections.abc import Iterator

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.formats.declared import Attribute, Row, declared_table
from glasstree.tables.limits import check_size
from glasstree.tables.raw import RawTable, Source

MAX_SPARSE_CELLS = 20_000_000  # counting the zeros that are filled in

_TOKEN = re.compile(
    "|".join(
        [
            r"'(?:[^'\\]++|\\.)*+'",  # a value in single quotes
            r'"(?:[^"\\]++|\\.)*+"',  # a value in double quotes
            r"%.*",  # a comment
            r"[{}]",
            r"""[^\s,{}'"%][^\s,{}%]*+""",  # a value without quotes
            r"""['"]""",  # a quote that is never closed
        ]
    )
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MISSING = "?"
_KEEL_LINE = re.compile(r"^@(?:in|out)puts?\b", re.IGNORECASE | re.MULTILINE)

# A part of a pattern for Java's SimpleDateFormat is quoted text, a run of one letter, or any other character.
_JAVA_PATTERN_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.")
_STRPTIME_BY_JAVA_FIELD = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "Z": "%z",
}

_Lines = Iterator[tuple[int, list[str]]]  # each line's number and tokens


def read_arff(text: str, source: Source) -> RawTable:
    if _KEEL_LINE.search(text):
        text = text.replace("<null>", _MISSING)
    lines = _tokenize(text, source)
    attributes: list[Attribute] = []
    for line_number, tokens in lines:
        keyword = tokens[0].lower()
        arguments = tokens[1:]
        if keyword == "@data":
            return declared_table(attributes, _parse_rows(lines, attributes, source), source)
        if keyword == "@attribute" and len(arguments) >= 2:
            attributes.append(_parse_attribute(arguments, line_number, source))
            check_size(source, n_rows=1, n_columns=len(attributes))
        elif keyword != "@relation" and not _KEEL_LINE.match(keyword):
            raise source.error(line_number, tr("this should be @attribute with a name and a type, or @data."))
    message = tr("{file} starts as an ARFF file, but has no @data line. Add it above the rows.", file=source.name)
    raise InputError(message)


def _tokenize(text: str, source: Source) -> _Lines:
    """Split each line into tokens. Comments and empty lines are left out."""
    for line_number, line in enumerate(io.StringIO(text, newline=None), 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if "'" in tokens or '"' in tokens:
            raise source.error(line_number, tr("a quote is opened and not closed. Close it, or put \\ before it."))
        if tokens:
            yield line_number, tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _parse_attribute(tokens: list[str], line_number: int, source: Source) -> Attribute:
    name = _unquote(tokens[0])
    kind = tokens[1].lower()
    details = tokens[2:]
    if kind == "{" and tokens[-1] == "}":
        categories = tuple(_unquote(token) for token in details[:-1])
        return Attribute(name, "nominal", categories)
    if kind.partition("[")[0] in ("numeric", "real", "integer"):  # KEEL adds a range, as in real[0, 1].
        return Attribute(name, "number")
    if kind == "string":
        return Attribute(name, "text")
    if kind == "date":
        date_format = _strptime_format(_unquote(details[0]), line_number, source) if details else None
        return Attribute(name, "date", date_format=date_format)
    fault = tr(
        "the type of {name!r} must be numeric, string, date or a list in braces, not {kind!r}.", name=name, kind=kind
    )
    raise source.error(line_number, fault)


def _strptime_format(java_pattern: str, line_number: int, source: Source) -> str:
    """Translate a pattern of Java's SimpleDateFormat. For example, yyyy-MM-dd'T'HH becomes %Y-%m-%dT%H."""
    fields = []
    translated = []
    for match in _JAVA_PATTERN_PART.finditer(java_pattern):
        part = match[0]
        if part[0].isascii() and part[0].isalpha():
            field = _STRPTIME_BY_JAVA_FIELD.get(part)
            fields.append(field)
            translated.append(field or part)
        else:
            translated.append(part.strip("'").replace("%", "%%"))
    has_repeated_field = len(set(fields)) < len(fields)
    if not fields or None in fields or has_repeated_field:
        fault = tr("the date format {pattern!r} is not known. Use yyyy-MM-dd HH:mm:ss.", pattern=java_pattern)
        raise source.error(line_number, fault)
    return "".join(translated)


def _parse_rows(lines: _Lines, attributes: list[Attribute], source: Source) -> Iterator[Row]:
    # A value that a sparse row leaves out is zero, or the first category.
    zeros: list[str | None] = [attribute.categories[0] if attribute.categories else "0" for attribute in attributes]
    for n_rows, (line_number, tokens) in enumerate(lines, 1):
        if "{" in tokens[1:]:
            fault = tr("a weight in braces cannot be read. Make it an attribute, and use --weight.")
            raise source.error(line_number, fault)
        if tokens[0] == "{":
            check_size(source, n_rows, len(attributes), MAX_SPARSE_CELLS)
            yield line_number, _parse_sparse_row(tokens, zeros, line_number, source)
        else:
            yield line_number, _parse_values(tokens)


def _parse_values(tokens: list[str]) -> list[str | None]:
    return [None if token == _MISSING else _unquote(token) for token in tokens]


def _parse_sparse_row(tokens: list[str], zeros: list[str | None], line_number: int, source: Source) -> list[str | None]:
    """With four numeric attributes, {1 5, 3 7} is the row 0, 5, 0, 7."""
    positions = tokens[1:-1:2]
    values = _parse_values(tokens[2:-1:2])
    are_positions = all(re.fullmatch("[0-9]{1,9}", position) and int(position) < len(zeros) for position in positions)
    if tokens[-1] != "}" or len(positions) != len(values) or not are_positions:
        raise source.error(line_number, tr("a sparse row must be {{position value, …}}, with positions from 0."))
    row = zeros.copy()
    for position, value in zip(positions, values, strict=True):
        row[int(position)] = value
    return row
