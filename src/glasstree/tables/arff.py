"""Weka's ARFF files, dense or sparse."""

import io
import re
from collections.abc import Iterator

from glasstree.errors import InputError
from glasstree.tables.declared import Attribute, declared_table
from glasstree.tables.raw import RawTable, Source, check_size

MAX_SPARSE_CELLS = 20_000_000  # once they are filled in
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*|[{}]|[^\s,{}'"%][^\s,{}%]*+|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {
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
_Lines = Iterator[tuple[int, list[str]]]


def read_arff(text: str, source: Source) -> RawTable:
    lines, attributes = _lines(text, source), list[Attribute]()
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data":
            return declared_table(attributes, _rows(lines, attributes, source), source)
        if keyword.lower() == "@attribute" and len(rest) >= 2:
            attributes.append(_attribute(rest, number, source))
            check_size(source, 1, len(attributes))
        elif keyword.lower() != "@relation":
            raise source.error(number, "this should be @attribute with a name and a type, or @data.")
    raise InputError(f"{source.name} starts as an ARFF file, but has no @data line. Add it above the rows.")


def _lines(text: str, source: Source) -> _Lines:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if "'" in tokens or '"' in tokens:
            raise source.error(number, "a quote is opened and not closed. Close it, or put \\ before it.")
        if tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _attribute(tokens: list[str], number: int, source: Source) -> Attribute:
    name, kind, *rest = tokens
    name, kind = _unquoted(name), kind.lower()
    if kind == "{" and rest[-1:] == ["}"]:
        return Attribute(name, "levels", tuple(map(_unquoted, rest[:-1])))
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "number")
    if kind == "string":
        return Attribute(name, "text")
    if kind == "date":
        return Attribute(name, "date", date_format=_date_format(_unquoted(rest[0]), number, source) if rest else None)
    raise source.error(number, f"the type of {name!r} must be numeric, string, date or a list in braces, not {kind!r}.")


def _date_format(pattern: str, number: int, source: Source) -> str:
    """From the pattern of Java's SimpleDateFormat."""
    pieces = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    fields = [_JAVA_FIELDS.get(piece) for piece in pieces if piece[0].isascii() and piece[0].isalpha()]
    if not fields or None in fields or len(set(fields)) < len(fields):
        raise source.error(number, f"the date format {pattern!r} is not known. Use yyyy-MM-dd HH:mm:ss.")
    return "".join(_JAVA_FIELDS.get(piece) or piece.strip("'").replace("%", "%%") for piece in pieces)


def _rows(lines: _Lines, attributes: list[Attribute], source: Source) -> Iterator[tuple[int, list[str | None]]]:
    zeros: list[str | None] = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    for count, (number, tokens) in enumerate(lines, 1):
        if "{" in tokens[1:]:
            raise source.error(number, "a weight in braces cannot be read. Make it an attribute, and use --weight.")
        values = [None if token == "?" else _unquoted(token) for token in tokens]
        if tokens[0] == "{":
            check_size(source, count, len(attributes), MAX_SPARSE_CELLS)
            positions, given, values = tokens[1:-1:2], values[2:-1:2], zeros.copy()
            known = all(re.fullmatch("[0-9]{1,9}", position) and int(position) < len(values) for position in positions)
            if tokens[-1] != "}" or len(positions) != len(given) or not known:
                raise source.error(number, "a sparse row must be {position value, …}, with positions from 0.")
            for position, value in zip(positions, given, strict=True):
                values[int(position)] = value
        yield number, values
