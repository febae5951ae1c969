"""Reading C4.5's pair of files, with C5.0's additions: .names declares the columns, and .data has the rows."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from glasstree.errors import DataWarning, InputError, listed, near_match, warn
from glasstree.language import join_sentences, tr, tr_noop, tr_plural
from glasstree.tables.cells import null_unless
from glasstree.tables.formats.c45_syntax import Entry, split_entries, split_rows, split_values
from glasstree.tables.formats.declared import Attribute, Row, declared_table
from glasstree.tables.limits import check_size
from glasstree.tables.raw import RawTable, Source

_CASE_WEIGHT = "case weight"
_INCLUDED = "attributes included"
_EXCLUDED = "attributes excluded"
_NOT_APPLICABLE = "N/A"
_ORDERED = "[ordered]"
# Many published tables come with a .names file that is only prose.
_ADVICE_FOR_PROSE = tr_noop("If the file only describes the table in words, add --no-header.")


def read_c45(names_text: str, names_source: Source, data_text: str, data_source: Source) -> RawTable:
    attributes, target = _parse_names_file(names_text, names_source)
    rows = list(split_rows(data_text))
    attributes, not_applicable_notes = _resolve_not_applicable(attributes, rows, target)
    raw = declared_table(attributes, rows, data_source)
    note = tr("Columns as declared in {file}", file=names_source.name)
    raw = replace(raw, notes=(note, *not_applicable_notes))
    if Attribute(_CASE_WEIGHT, "number") in attributes and target != _CASE_WEIGHT:
        return _with_case_weights(raw)
    return raw


def _parse_names_file(text: str, source: Source) -> tuple[list[Attribute], str]:
    """The attributes that each row has a value for, and the name of the target."""
    entries = list(split_entries(text))
    if not entries or ":" in entries[0].tokens or ":=" in entries[0].tokens:
        fault = tr("{file} must start with the classes, such as 'yes, no.'", file=source.name)
        raise InputError(join_sentences([fault, tr(_ADVICE_FOR_PROSE)]))
    check_size(source, n_rows=1, n_columns=len(entries))

    attributes = []
    formula_names = []
    selections = []  # the entries that include or exclude attributes
    for entry in entries[1:]:
        if entry.operator == ":=":
            formula_names.append(entry.name)
        elif entry.operator == ":" and entry.name in (_INCLUDED, _EXCLUDED):
            selections.append(entry)
        else:
            attributes.append(_parse_attribute(entry, source))
    declared_names = [attribute.name for attribute in attributes] + formula_names

    classes = split_values(entries[0].tokens)
    if len(classes) == 1 and classes[0] in declared_names:  # In C5.0, the first entry may name the target instead.
        target = classes[0]
    else:
        target = "the class" if "class" in declared_names else "class"
        attributes.append(_target_attribute(target, classes))

    excluded: set[str] = set()
    for selection in selections:
        excluded |= _excluded_by(selection, declared_names, source)
    excluded -= {target, _CASE_WEIGHT}
    _check_formulas([name for name in formula_names if name not in excluded], target, source)
    for position, attribute in enumerate(attributes):
        if attribute.name in excluded:
            attributes[position] = Attribute(attribute.name, "ignored")
    return attributes, target


def _parse_attribute(entry: Entry, source: Source) -> Attribute:
    if len(entry.tokens) < 3 or entry.operator != ":" or ":" in entry.tokens[2:]:
        fault = tr("this should be like 'age: continuous.' or 'colour: red, green.'")
        raise source.error(entry.line_number, join_sentences([fault, tr(_ADVICE_FOR_PROSE)]))
    values = entry.values
    match values:
        case ["continuous"]:
            return Attribute(entry.name, "number")
        case ["ignore" | "label"]:
            return Attribute(entry.name, "ignored")
        case ["date" | "time" | "timestamp"]:
            return Attribute(entry.name, "date")
        case [only] if re.fullmatch(r"discrete \d+", only):
            return Attribute(entry.name, "text")
        case [first, *rest] if first.startswith(_ORDERED):
            lowest = first.removeprefix(_ORDERED).strip()
            return Attribute(entry.name, "ordered", (lowest, *rest))
    return Attribute(entry.name, "nominal", tuple(values))


def _target_attribute(name: str, classes: list[str]) -> Attribute:
    if classes == ["continuous"]:
        return Attribute(name, "number")
    return Attribute(name, "nominal", tuple(classes))


def _excluded_by(selection: Entry, declared_names: list[str], source: Source) -> set[str]:
    """The attributes that an entry "attributes included" or "attributes excluded" rules out."""
    listed_names = [name for name in selection.values if name]
    for name in listed_names:
        if name not in declared_names:
            suggestion = near_match(name, declared_names)
            fault = tr(
                "{name!r} is not a declared attribute.{suggestion} Correct it.", name=name, suggestion=suggestion
            )
            raise source.error(selection.line_number, fault)
    if selection.name == _EXCLUDED:
        return set(listed_names)
    return set(declared_names) - set(listed_names)


def _check_formulas(formula_names: list[str], target: str, source: Source) -> None:
    advice = tr(
        "Formulas (:=) are not computed: add the values to the data, and declare them like any other attribute."
    )
    if target in formula_names:
        fault = tr("{file} defines the target {target!r} by a formula.", file=source.name, target=target)
        raise InputError(join_sentences([fault, advice]))
    if formula_names:
        fault = tr("{names} in {file} left out.", names=listed(formula_names), file=source.name)
        warn(join_sentences([fault, advice]), DataWarning)


def _resolve_not_applicable(
    attributes: list[Attribute], rows: list[Row], target: str
) -> tuple[list[Attribute], list[str]]:
    """Make N/A a category of its own, as it is in C5.0. Return the new attributes, and notes.

    Numbers, dates and the target cannot hold such a category. There, N/A is made missing in `rows` itself.
    """
    resolved = list(attributes)
    notes = []
    for position, attribute in enumerate(attributes):
        if attribute.kind == "ignored" or _NOT_APPLICABLE in attribute.categories:
            continue
        affected_rows = [row for _, row in rows if position < len(row) and row[position] == _NOT_APPLICABLE]
        if not affected_rows:
            continue
        if attribute.name != target and attribute.kind not in ("number", "date"):
            # It comes first, so that one threshold separates it from the values of an ordered attribute.
            resolved[position] = replace(attribute, categories=(_NOT_APPLICABLE, *attribute.categories))
            continue

        is_feature = attribute.name not in (target, _CASE_WEIGHT)
        has_missing = any(position < len(row) and row[position] is None for _, row in rows)
        if is_feature and has_missing:
            message = tr_plural(
                "N/A in {name} ({n:,} row) was taken as missing, so it cannot be told from ?. If that matters, add a "
                "column that says.",
                "N/A in {name} ({n:,} rows) was taken as missing, so it cannot be told from ?. If that matters, add a "
                "column that says.",
                len(affected_rows),
                name=attribute.name,
            )
            warn(message, DataWarning)
        else:
            note = tr_plural(
                "N/A in {name} ({n:,} row) was taken as missing",
                "N/A in {name} ({n:,} rows) was taken as missing",
                len(affected_rows),
                name=attribute.name,
            )
            notes.append(note)
        for row in affected_rows:
            row[position] = None
    return resolved, notes


def _with_case_weights(raw: RawTable) -> RawTable:
    """As in C5.0, a row whose weight is missing or not positive gets the average of the other weights."""
    raw = replace(raw, weight_column=_CASE_WEIGHT)
    weights = raw.columns[_CASE_WEIGHT]
    positive_weights = null_unless(pc.greater(weights, 0), weights)
    if not positive_weights.null_count:
        return raw
    average = pc.mean(positive_weights).as_py() or 1.0
    weights = positive_weights.cast(pa.float64(), safe=False).fill_null(average)
    note = tr_plural(
        "{n:,} row without a positive case weight got the average",
        "{n:,} rows without a positive case weight got the average",
        positive_weights.null_count,
    )
    return replace(raw, columns={**raw.columns, _CASE_WEIGHT: weights}, notes=(*raw.notes, note))
