"""C4.5's pair of files: .names declares the classes and attributes, and .data has the rows."""

import io
import re
from collections.abc import Iterator

from glasstree.errors import InputError
from glasstree.tables.declared import Attribute, declared_table
from glasstree.tables.raw import RawTable, Source, check_size

# A backslash protects the next character, a bar starts a comment, and a full stop ends an entry unless it is in a word.
_TOKEN = re.compile(r"\|.*|[,:]|\.(?=\s|\||$)|(?:\\.|[^,:|.\\]|\.(?!\s|\||$))++", re.DOTALL)
_IF_PROSE = "If the file only describes the table in words, add --no-header."


def read_c45(names_text: str, names: Source, data_text: str, data: Source) -> RawTable:
    entries = list(_entries(names_text))
    if not entries or ":" in entries[0][1]:
        raise InputError(f"{names.name} must start with the classes, such as 'yes, no.' {_IF_PROSE}")
    check_size(names, 1, len(entries))
    attributes = [_attribute(tokens, number, names) for number, tokens in entries[1:]]
    classes, declared = _values(entries[0][1]), [attribute.name for attribute in attributes]
    if len(classes) != 1 or classes[0] not in declared:  # C5.0 may name an attribute instead
        name = "class" if "class" not in declared else "the class"
        is_number = classes == ["continuous"]
        attributes.append(Attribute(name, "number") if is_number else Attribute(name, "levels", tuple(classes)))
    data.notes.append(f"Columns as declared in {names.name}")
    rows = ((number, _row(tokens)) for number, tokens in _lines(data_text))
    return declared_table(attributes, rows, data)


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if tokens := [token.strip() for token in _TOKEN.findall(line) if token.strip() and token[0] != "|"]:
            yield number, tokens


def _entries(text: str) -> Iterator[tuple[int, list[str]]]:
    """An entry ends at a full stop, or at the end of a line that does not end in a comma or colon."""
    start, entry = 0, list[str]()
    for number, tokens in _lines(text):
        for token in [*tokens, *([] if tokens[-1] in ",:" else ["."])]:
            if token != ".":
                start = start if entry else number
                entry.append(token)
            elif entry:
                yield start, entry
                entry = []
    if entry:
        yield start, entry


def _values(tokens: list[str]) -> list[str]:
    cells = [""]
    for token in tokens:
        if token == ",":
            cells.append("")
        else:
            cells[-1] += token
    return [" ".join(re.sub(r"\\(.)", r"\1", cell).split()) for cell in cells]


def _row(tokens: list[str]) -> list[str | None]:
    return [None if value in ("?", "N/A") else value for value in _values(tokens[:-1] if tokens[-1] == "." else tokens)]


def _attribute(tokens: list[str], number: int, names: Source) -> Attribute:
    if len(tokens) < 3 or tokens[1] != ":" or tokens[2].startswith("=") or ":" in tokens[2:]:
        raise names.error(number, f"this should be like 'age: continuous.' or 'colour: red, green.' {_IF_PROSE}")
    (name,), values = _values(tokens[:1])[:1], _values(tokens[2:])
    match values:
        case ["continuous"]:
            return Attribute(name, "number")
        case ["ignore" | "label"]:
            return Attribute(name, "ignored")
        case ["date" | "time" | "timestamp"]:
            return Attribute(name, "date")
        case [only] if re.fullmatch(r"discrete \d+", only):
            return Attribute(name, "text")
        case [first, *rest] if first.startswith("[ordered]"):
            return Attribute(name, "ordered", (first.removeprefix("[ordered]").strip(), *rest))
    return Attribute(name, "levels", tuple(values))
