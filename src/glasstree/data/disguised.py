"""A warning about numbers and dates that arrive as text, and so are treated as categories."""

import re

from glasstree.data.schema import Column, Kind
from glasstree.errors import DataWarning, warn
from glasstree.language import tr, tr_noop

# With no more values than this, a tree loses little by not knowing their order.
_MAX_HARMLESS_LEVELS = 10
_MISSING_WORDS = frozenset(["", "?", "na", "n/a", "nan", "nat", "none", "null", "<na>"])
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,14})")
_NUMBER = re.compile(r"[-+]?(((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([t ]\d\d:\d\d[-+\d:.z]*)?")


def warn_if_disguised(column: Column, is_named: bool) -> None:
    """Warn if all the text in a column spells numbers, or all of it dates. `is_named` is false for an array."""
    if column.kind is not Kind.CATEGORY or len(column.levels) <= _MAX_HARMLESS_LEVELS:
        return
    true_kind = _true_kind(column, is_named)
    if true_kind is None:
        return
    if true_kind is Kind.DATE:
        message = tr_noop(
            "The column {name!r} holds dates as text, so they are taken as {n_categories:,} categories without an "
            "order. Convert it with pandas.to_datetime, or confirm that they are categories with categorical_features."
        )
    elif is_named:
        message = tr_noop(
            "The column {name!r} holds numbers as text, so they are taken as {n_categories:,} categories without an "
            "order. Convert it with pandas.to_numeric, or confirm that they are categories with categorical_features."
        )
    else:
        message = tr_noop(
            "The column {name!r} holds numbers as text, so they are taken as {n_categories:,} categories without an "
            "order. An array has one type for all its columns, so pass a DataFrame with this one as numbers, or "
            "confirm that they are categories with categorical_features."
        )
    warn(tr(message, name=column.name, n_categories=len(column.levels)), DataWarning)


def _true_kind(column: Column, is_named: bool) -> Kind | None:
    """The kind that the levels spell, or None if they really are categories."""
    words = []
    for level in column.levels:
        word = str(level).strip().lower()
        if word in _MISSING_WORDS:
            continue
        if not _NUMBER.fullmatch(word) and not _DATE.fullmatch(word):
            return None
        words.append(word)
    if all(map(_DATE.fullmatch, words)):
        return Kind.DATE
    # In a table with a type for each column, whole numbers are text because they are codes, such as postcodes.
    if is_named and all(map(_WHOLE.fullmatch, words)):
        return None
    if all(map(_NUMBER.fullmatch, words)):
        return Kind.NUMBER
    return None
