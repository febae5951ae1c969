"""The class decorator that fills in the Parameters and Attributes sections of an estimator's docstring."""

from dataclasses import fields
from functools import cache
from inspect import isabstract
from typing import Any, TypeVar

from sklearn.base import ClassifierMixin

from glasstree.estimators.base import descriptions

_Class = TypeVar("_Class", bound=type)
_SUMMARY = ""  # the title of the text before the first section


def complete_docstring(estimator_class: _Class) -> _Class:
    """Describe every field of a dataclass, in order and with its default, and every fitted attribute.

    A parameter's text comes from the Parameters section of the class or of a base class, or else from the table in
    `descriptions`. A property's text is the start of its own docstring. A missing text raises TypeError.
    """
    if __doc__ is None:  # python -OO has removed all docstrings
        return estimator_class
    written = dict(_sections(estimator_class.__doc__ or ""))
    generated = {"Attributes": _attributes_section(estimator_class)}
    if not isabstract(estimator_class):
        generated = {"Parameters": _parameters_section(estimator_class), **generated}

    parts = [written.pop(_SUMMARY)]
    written.pop("Parameters", None)
    for title, body in (generated | written).items():
        underline = "-" * len(title)
        parts.append(f"{title}\n{underline}\n{body}")
    estimator_class.__doc__ = "\n\n".join(parts)
    return estimator_class


def _parameters_section(estimator_class: Any) -> str:
    entries = dict(_SHARED_PARAMETERS)
    for base in _glasstree_bases(estimator_class):
        entries.update(_parameters_described_by(base))

    lines = []
    for field in fields(estimator_class):
        if field.name not in entries:
            raise TypeError(f"The parameter {field.name} of {estimator_class.__name__} has no description.")
        heading, text = entries[field.name]
        entry = f"{heading}, default={_as_code(field.default)}{text}"
        if "$" in entry:
            entry = _fill_placeholders(entry, estimator_class)
        lines.append(entry)
    return "\n".join(lines)


def _fill_placeholders(entry: str, estimator_class: Any) -> str:
    criteria = ", ".join(map(_as_code, estimator_class._criteria))
    entry = entry.replace("$criteria", criteria)
    return entry.replace("$auto_missing", _as_code(estimator_class._auto_missing))


def _attributes_section(estimator_class: type) -> str:
    entries = []
    if issubclass(estimator_class, ClassifierMixin):
        entries.append(descriptions.CLASSIFIER_ATTRIBUTES.strip())
    entries.append(descriptions.ATTRIBUTES.strip())
    for base in _glasstree_bases(estimator_class):
        entries += _attributes_defined_by(base)
    return "\n".join(entries)


@cache
def _glasstree_bases(estimator_class: type) -> list[type]:
    """The class and those of its bases that are not scikit-learn's, from the most general to the class itself."""
    return [base for base in reversed(estimator_class.__mro__) if base.__module__.startswith("glasstree.")]


@cache
def _parameters_described_by(base: type) -> dict[str, tuple[str, str]]:
    docstring = base.__doc__ or ""
    if "Parameters\n" not in docstring:
        return {}
    return _entries(_sections(docstring)["Parameters"])


@cache
def _attributes_defined_by(base: type) -> list[str]:
    """An entry for each property whose name ends in an underscore, from its return type and its summary line."""
    entries = []
    for name, member in vars(base).items():
        if not isinstance(member, property) or not name.endswith("_"):
            continue
        description, _, returns = (member.__doc__ or "").partition("Returns\n")
        if not returns:
            raise TypeError(f"The attribute {name} of {base.__name__} needs a docstring with a Returns section.")
        summary = description.partition("\n")[0]
        return_type = returns.split("\n", 2)[1].strip()  # the line after the title's underline
        entries.append(f"{name} : {return_type}\n    {summary}")
    return entries


@cache
def _sections(docstring: str) -> dict[str, str]:
    """The sections of a numpydoc docstring, by title. numpydoc itself is not a dependency, and is slow to import."""
    # The closing quotes are on a line of their own, so the last line is the margin. inspect.cleandoc is much slower.
    margin = docstring.rpartition("\n")[2]
    text = docstring.replace(f"\n{margin}", "\n").strip()
    title = _SUMMARY
    paragraphs: dict[str, list[str]] = {}
    for paragraph in text.split("\n\n"):
        first_line, _, rest = paragraph.partition("\n")
        if rest.startswith("---"):
            title = first_line
            paragraph = rest.partition("\n")[2]
        paragraphs.setdefault(title, []).append(paragraph)
    return {title: "\n\n".join(parts) for title, parts in paragraphs.items()}


def _entries(section: str) -> dict[str, tuple[str, str]]:
    """By name, the heading of each entry in a section, such as "trials : int", and the indented text below it."""
    lines_by_heading: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in section.strip().splitlines():
        if not line or line[0] == " ":
            lines.append(f"\n{line}")
        else:
            lines = lines_by_heading[line] = []
    return {heading.partition(" ")[0]: (heading, "".join(text)) for heading, text in lines_by_heading.items()}


def _as_code(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value)


_SHARED_PARAMETERS = _entries(descriptions.PARAMETERS)
