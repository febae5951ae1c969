"""Comparing a column of categories in SQL, whatever type the database may hold it in."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glasstree.data.schema import Column, Level
from glasstree.data.spellings import are_numbers_as_text, other_spellings
from glasstree.errors import InputError
from glasstree.export.logic import check_one_type
from glasstree.export.sql.dialects import Dialect
from glasstree.language import tr, tr_noop

# Bytes as `as_level` writes them, such as b'red'.
_BYTES = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[\\'tnr]|\\x[0-9a-f]{2})*\1""")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+][0-9]+)?")
# A whole number, or a fraction that every database writes without an exponent and to its last digit.
_SPELLED_ALIKE = re.compile(r"-?[0-9]+(\.0+)?|-?(?!0\.000)(?=.{3,7}$)[0-9]+\.[0-9]*[1-9]")
# A date and time, or a duration, such as 2024-03-01 09:30:00 or 2 days 09:30:00.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d|-?\d+ days?,?) \+?\d+:\d\d:\d\d[-+\d:.]*")

_TIMES_AS_TEXT = tr_noop(
    "The categories of {name!r} are times as text, such as {example!r}, and the query compares them as text. That is "
    "exact only for a column of text, since a database spells times in its own way. Keep the column as text there, or "
    "fit the model with it as times."
)
_NUMBERS_AS_TEXT = tr_noop(
    "The categories of {name!r} are numbers as text, such as {example!r}, and the query compares them as text. That is "
    "exact only for a column of text, since a database spells numbers in its own way. Keep the column as text there, "
    "or fit the model with it as numbers."
)


@dataclass(frozen=True)
class CategoryComparison:
    value: str  # the column, in the form in which it is compared
    literals: Callable[[Level], list[str]]  # all the spellings of a category in that form


def category_comparison(
    column: Column, quoted_name: str, dialect: Dialect, write_literal: Callable[[Level, str], str]
) -> CategoryComparison:
    """`write_literal` is `SQL.literal`."""
    levels = column.levels
    check_one_type(column.name, levels, "SQL")
    if _are_bytes(levels):
        return _binary_comparison(column, quoted_name, dialect)
    is_text = isinstance(levels[0], str)
    spellings_by_level: dict[Level, list[Level]] = defaultdict(list)
    for spelling, level in other_spellings(levels).items():
        if isinstance(spelling, str) == is_text:
            spellings_by_level[level].append(spelling)

    def literals(level: Level) -> list[str]:
        spellings = [level, *spellings_by_level[level]]
        return [write_literal(spelling, dialect.text_end) for spelling in spellings]

    value = quoted_name
    if are_numbers_as_text(levels):
        value = dialect.number_as_text.format(value)
    elif _are_padded(levels):
        value = dialect.padded_text.format(value)
    if is_text:
        value = dialect.exact_text.format(value)
    return CategoryComparison(value, literals)


def spelling_warning(column: Column) -> str | None:
    """A warning, if the categories are the text of numbers or times that databases spell in different ways."""
    texts = [level for level in column.levels if isinstance(level, str)]
    if not texts:
        return None
    if all(map(_TIME.fullmatch, texts)):
        message = _TIMES_AS_TEXT
        example = texts[0]
    elif all(map(_NUMBER.fullmatch, texts)) and not _are_spelled_alike(texts):
        message = _NUMBERS_AS_TEXT
        spelled_differently = [text for text in texts if not _SPELLED_ALIKE.fullmatch(text)]
        example = spelled_differently[0] if spelled_differently else texts[0]
    else:
        return None
    return tr(message, name=column.name, example=example)


def _are_spelled_alike(texts: list[str]) -> bool:
    """Whether every database would write these numbers just as they are written here."""
    are_integers = not any(re.search("[.eE]", text) for text in texts)
    if are_integers:
        return True
    return are_numbers_as_text(texts) and all(_SPELLED_ALIKE.fullmatch(text) for text in texts)


def _are_bytes(levels: Sequence[Level]) -> bool:
    return all(isinstance(level, str) and _BYTES.fullmatch(level) for level in levels)


def _are_padded(levels: Sequence[Level]) -> bool:
    """Whether the categories look like the values of a char(n) column."""
    texts = [level for level in levels if isinstance(level, str)]
    lengths = {len(text) for text in texts}
    return len(lengths) == 1 and any(text.endswith(" ") for text in texts)


def _binary_comparison(column: Column, quoted_name: str, dialect: Dialect) -> CategoryComparison:
    """A model holds bytes as the text b'red'. So does a file that Python wrote them to, so both forms are listed."""
    binary = dialect.binary
    if binary is None:
        message = tr(
            "The categories of {name!r} are bytes, such as {example}, which this dialect cannot compare exactly. "
            "Decode them to text, such as with .str.decode('utf-8'), and fit again.",
            name=column.name,
            example=column.levels[0],
        )
        raise InputError(message)

    def literals(level: Level) -> list[str]:
        text = str(level)
        original_bytes: bytes = ast.literal_eval(text)
        return [binary.literal.format(original_bytes.hex()), binary.literal.format(text.encode().hex())]

    return CategoryComparison(binary.column.format(quoted_name), literals)
