"""A schema as plain data, so that a script can read later rows exactly as its first ones were read."""

from collections.abc import Mapping
from typing import Any

from glasstree.data.schema import Column, Kind, Schema, as_level
from glasstree.editing.values import is_list
from glasstree.errors import InputError, listed
from glasstree.language import tr

_ZONED = "datetime_utc"
_PLAIN_KINDS = [*(kind.value for kind in Kind if not kind.has_levels), _ZONED]


def describe_columns(schema: Schema) -> dict[str, Any]:
    """In the form that `edit` takes as `columns`."""
    described: dict[str, Any] = {}
    for column in schema.columns:
        if column.kind is Kind.CATEGORY:
            described[column.name] = list(column.levels)
        elif column.kind is Kind.ORDERED:
            described[column.name] = {Kind.ORDERED.value: list(column.levels)}
        else:
            described[column.name] = _ZONED if column.utc else column.kind.value
    return described


def schema_from(columns: Any, named: bool) -> Schema:
    if not isinstance(columns, Mapping) or not columns:
        raise InputError(tr("columns must be a dict with the kind of each column, not {value!r}.", value=columns))
    return Schema(tuple(_column(str(name), kind) for name, kind in columns.items()), named)


def _column(name: str, kind: Any) -> Column:
    if isinstance(kind, str) and kind in _PLAIN_KINDS:
        return Column(name, Kind.DATETIME, utc=True) if kind == _ZONED else Column(name, Kind(kind))
    is_ordered = isinstance(kind, Mapping) and list(kind) == [Kind.ORDERED]
    categories = kind[Kind.ORDERED] if is_ordered else kind
    if not is_list(categories):
        message = tr(
            'The kind of {name!r} must be a list of categories, {{"ordered": such a list}}, or one of {kinds}.',
            name=name,
            kinds=listed(_PLAIN_KINDS),
        )
        raise InputError(message)
    levels = tuple(dict.fromkeys(map(as_level, categories)))
    return Column(name, Kind.ORDERED if is_ordered else Kind.CATEGORY, levels)
