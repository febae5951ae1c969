"""Splitting C4.5's .names file into entries, and its .data file into rows."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from glasstree.tables.formats.declared import Row

_TOKEN = re.compile(
    "|".join(
        [
            r"\|.*",  # a bar starts a comment
            r":=|[,:]",
            r"\.(?=\s|\||$)",  # a full stop that ends an entry, and is not inside a word
            r"(?:\\.|[^,:|.\\]|\.(?!\s|\||$))++",  # a name or value, in which a backslash protects the next character
        ]
    ),
    re.DOTALL,
)
_MISSING = "?"


class Entry(NamedTuple):
    """One statement of a .names file. "colour: red, green." has the tokens colour, ":", red, "," and green."""

    line_number: int
    tokens: list[str]

    @property
    def name(self) -> str:
        return split_values(self.tokens[:1])[0]

    @property
    def operator(self) -> str | None:
        """The token after the name, which is ":" in a declaration and ":=" in a formula."""
        return self.tokens[1] if len(self.tokens) > 1 else None

    @property
    def values(self) -> list[str]:
        """What is listed after the operator."""
        return split_values(self.tokens[2:])


def split_entries(text: str) -> Iterator[Entry]:
    """An entry ends at a full stop.

    People often leave that out. So an entry also ends with its line, unless the line ends in a comma or a colon. A
    formula may span any lines, and ends where the next declaration starts.
    """
    first_line = 0
    entry: list[str] = []
    for line_number, tokens in _tokenize(text):
        starts_declaration = len(tokens) > 1 and tokens[1] in (":", ":=")
        if starts_declaration and ":=" in entry:
            yield Entry(first_line, entry)
            entry = []
        for token in tokens:
            if token != ".":
                if not entry:
                    first_line = line_number
                entry.append(token)
            elif entry:
                yield Entry(first_line, entry)
                entry = []
        if entry and entry[-1] not in (",", ":") and ":=" not in entry:
            yield Entry(first_line, entry)
            entry = []
    if entry:
        yield Entry(first_line, entry)


def split_rows(text: str) -> Iterator[Row]:
    """A row is one line, except that it continues after a line that ends in a comma."""
    first_line = 0
    row: list[str] = []
    for line_number, tokens in _tokenize(text):
        if not row:
            first_line = line_number
        row += tokens
        if row[-1] != ",":
            yield first_line, _row_values(row)
            row = []
    if row:
        yield first_line, _row_values(row)


def split_values(tokens: list[str]) -> list[str]:
    """The values between commas, without backslashes and with single spaces."""
    values = [""]
    for token in tokens:
        if token == ",":
            values.append("")
        else:
            values[-1] += token
    unescaped = [re.sub(r"\\(.)", r"\1", value) for value in values]
    return [" ".join(value.split()) for value in unescaped]


def _row_values(tokens: list[str]) -> list[str | None]:
    if tokens[-1] == ".":
        tokens = tokens[:-1]
    return [None if value == _MISSING else value for value in split_values(tokens)]


def _tokenize(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and tokens. Comments and empty lines are left out."""
    for line_number, line in enumerate(io.StringIO(text, newline=None), 1):
        tokens = [token.strip() for token in _TOKEN.findall(line) if token.strip() and token[0] != "|"]
        if tokens:
            yield line_number, tokens
