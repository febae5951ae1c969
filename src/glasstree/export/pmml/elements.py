"""PMML's elements as text. A user's text gets into them only through `element` and `text_element`.

Pieces of text are used in place of ElementTree's objects, which it writes by recursion.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias
from xml.sax.saxutils import escape

from glasstree.data.schema import Level
from glasstree.errors import InputError
from glasstree.language import tr

DataType: TypeAlias = Literal["string", "integer", "double", "boolean"]

TRUE = "<True/>"
FALSE = "<False/>"
MISSING = '<Constant dataType="double" missing="true">NaN</Constant>'
_INDENT = "  "

_PLAIN = re.compile(r"[\w .+-]*", re.ASCII)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_IN_TEXT = {"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}  # a parser would turn them into spaces or other line breaks
_IN_ATTRIBUTE = {**_IN_TEXT, '"': "&quot;"}


def can_hold(text: str) -> bool:
    return _NOT_IN_XML.search(text) is None


def _escaped(text: str, entities: dict[str, str]) -> str:
    if _PLAIN.fullmatch(text):  # as most names and all numbers are, which saves much time in a forest
        return text
    found = _NOT_IN_XML.search(text)
    if found is not None:
        message = tr(
            "PMML cannot hold {text!r}, since XML does not allow the character {character!r}. Take that out of the "
            "name, category or label.",
            text=text,
            character=found[0],
        )
        raise InputError(message)
    return escape(text, entities)


def start_tag(tag: str, /, **attributes: str | None) -> str:
    """An attribute that is None is left out."""
    given = [f' {name}="{_escaped(value, _IN_ATTRIBUTE)}"' for name, value in attributes.items() if value is not None]
    return f"<{tag}{''.join(given)}>"


def element(tag: str, /, *children: str, **attributes: str | None) -> str:
    """The children are elements, each on its own lines. One that is empty text is left out."""
    start = start_tag(tag, **attributes)
    content = "\n".join(filter(None, children))
    if not content:
        return start.removesuffix(">") + "/>"
    return f"{start}\n{indented(content)}\n</{tag}>"


def text_element(tag: str, text: str, /, **attributes: str) -> str:
    return f"{start_tag(tag, **attributes)}{_escaped(text, _IN_TEXT)}</{tag}>"


def indented(elements: str, depth: int = 1) -> str:
    indent = _INDENT * depth
    return indent + elements.replace("\n", "\n" + indent)


def number(value: float) -> str:
    """It is read back as exactly this float64."""
    return repr(float(value)).removesuffix(".0")


def spelled(value: Level, data_type: DataType) -> str:
    """A label or a figure, as a value of that type."""
    if data_type == "string":
        return str(value)
    if data_type == "boolean":
        return "true" if value else "false"
    return str(int(value)) if data_type == "integer" else number(float(value))


# Predicates.


def simple_predicate(field: str, operator: str, value: str | None = None) -> str:
    return element("SimplePredicate", field=field, operator=operator, value=value)


def compound_predicate(operator: str, predicates: Sequence[str]) -> str:
    """A single predicate stands for itself."""
    if len(predicates) == 1:
        return predicates[0]
    return element("CompoundPredicate", *predicates, booleanOperator=operator)


# Expressions.


def constant(value: float) -> str:
    return text_element("Constant", number(value), dataType="double")


def field_ref(field: str) -> str:
    return element("FieldRef", field=field)


def apply(function: str, *arguments: str) -> str:
    """Arithmetic on a missing value gives a missing value, but `sum`, `min` and `max` pass over one."""
    return element("Apply", *arguments, function=function)


def total(terms: Sequence[str]) -> str:
    if not terms:
        return constant(0)
    return terms[0] if len(terms) == 1 else apply("sum", *terms)


def times(factor: float, expression: str) -> str:
    return expression if factor == 1 else apply("*", constant(factor), expression)


def clipped(expression: str, low: float, high: float) -> str:
    return apply("min", apply("max", expression, constant(low)), constant(high))


def if_missing(expression: str, then: str, otherwise: str) -> str:
    return apply("if", apply("isMissing", expression), then, otherwise)


def if_known(expression: str, then: str) -> str:
    """The result is missing if the expression is."""
    return apply("if", apply("isNotMissing", expression), then)


def first_known(preferred: str, other: str) -> str:
    return if_missing(preferred, other, preferred)


def map_values(field: str, table: Iterable[tuple[str, str]], data_type: DataType, default: float | None = None) -> str:
    """The table's result for the field's value, or else the default. A missing value gives a missing result."""
    rows = [f"<row>{text_element('input', key)}{text_element('output', result)}</row>" for key, result in table]
    if not rows:  # JPMML refuses an empty table
        return MISSING if default is None else if_known(field_ref(field), constant(default))
    return element(
        "MapValues",
        element("FieldColumnPair", field=field, column="input"),
        element("InlineTable", *rows),
        outputColumn="output",
        dataType=data_type,
        defaultValue=None if default is None else number(default),
    )
