"""Finding a model's columns in a new table, and reading them with the model's types instead of inferring any."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.data.schema import Column, Level, Schema, column_position
from glasstree.errors import InputError, listed
from glasstree.language import tr
from glasstree.tables.cells import Cells, is_number, texts
from glasstree.tables.columns import ColumnParser, OpenedTable, check_not_nested
from glasstree.tables.formats.libsvm import with_absent_indices
from glasstree.tables.frames import to_frame
from glasstree.tables.learned_codes import decoded, learned_codings
from glasstree.tables.numbers import read_numbers
from glasstree.tables.raw import RawTable
from glasstree.tables.readings import first_reading
from glasstree.tables.spellings import spelling_keys

_MAX_NOTES_ON_NAMES = 10


@dataclass(frozen=True)
class MatchedColumns:
    frame: pd.DataFrame  # under the model's names
    notes: tuple[str, ...]  # all those about the file


def find_name(raw: RawTable, name: str) -> str | None:
    """The column with this name, or else the only one that has it in another letter case or spacing."""
    if name in raw.columns:
        return name
    key = _name_key(name)
    similar = [file_name for file_name in raw.columns if _name_key(file_name) == key]
    return similar[0] if len(similar) == 1 else None


def find_column(raw: RawTable, name: str, flag: str) -> str:
    """Like `find_name`, for a column that the user named with `flag`. If there is none, that is an error."""
    file_name = find_name(raw, name)
    if file_name:
        return file_name
    names = list(raw.columns)
    return names[column_position(names, name, flag)]


def check_not_repeated(raw: RawTable, file_names: Iterable[str], wanted_names: Collection[str] = ()) -> None:
    """Refuse a name that several columns had, unless the second of them is wanted too, as name_2."""
    ambiguous = [name for name in file_names if name in raw.repeated_names and f"{name}_2" not in wanted_names]
    if ambiguous:
        message = tr(
            "{file} has several columns called {names}. Keep the one that is meant.",
            file=raw.source.name,
            names=listed(ambiguous),
        )
        raise InputError(message)


def read_features(table: OpenedTable, schema: Schema) -> MatchedColumns:
    """The features of a model. The file's other columns are not converted."""
    return match_columns(ColumnParser(table), schema)


def match_columns(parser: ColumnParser, schema: Schema, extra_columns: Sequence[Column] = ()) -> MatchedColumns:
    """Read a model's features, and some extra columns such as the target."""
    if parser.raw.omits_zeros:
        parser = ColumnParser(replace(parser.table, raw=with_absent_indices(parser.raw, schema.names)))
    raw = parser.raw
    extra_names = {column.name for column in extra_columns}
    candidates = [name for name in raw.columns if name not in extra_names]
    if _must_match_by_position(raw, schema, candidates):
        features = []
        for file_name, column in zip(candidates, schema.columns, strict=True):
            features.append(Column(file_name, column.kind, column.levels))
        frame, name_notes = _read_by_name(parser, [*features, *extra_columns])
        frame = frame.rename(columns=dict(zip(candidates, schema.names, strict=True)))
        name_notes.insert(0, tr("Columns were matched by position"))
    else:
        frame, name_notes = _read_by_name(parser, [*schema.columns, *extra_columns])

    absent = [name for name in schema.names if name not in frame.columns]
    if absent:
        raise schema.lacking(absent, list(raw.columns))
    return MatchedColumns(frame, (*raw.notes, *name_notes, *parser.notes))


def _must_match_by_position(raw: RawTable, schema: Schema, candidates: list[str]) -> bool:
    """That is done if the file or the model has no real names, and the file has just the right number of columns."""
    file_has_names = len(raw.generated_names) < len(raw.columns)
    if file_has_names and schema.named:
        return False
    if raw.omits_zeros or len(candidates) != len(schema.names):  # The width of such a file is a matter of chance.
        return False
    return not all(find_name(raw, name) for name in schema.names)


def _read_by_name(parser: ColumnParser, columns: list[Column]) -> tuple[pd.DataFrame, list[str]]:
    """Those of the columns that the table has, and notes on any that it names a little differently."""
    file_names = _find_file_names(parser.raw, [column.name for column in columns])
    notes = [
        tr("{name_in_file} was taken for {name}", name_in_file=file_name, name=name)
        for name, file_name in file_names.items()
        if file_name != name
    ]
    present = [column for column in columns if column.name in file_names]

    kinds = {file_names[column.name]: column.kind for column in present}
    parsed = parser.parse_columns(list(file_names.values()), kinds)
    check_not_nested(parsed, parser.raw)
    cells_by_name = {column.name: parsed[file_names[column.name]] for column in present}
    code_notes = _reconcile_codes(cells_by_name, present, file_names, parser)
    frame = to_frame(cells_by_name)
    for column in present:
        cells = cells_by_name[column.name]
        # Training does not decode bytes, so they must stay bytes to match its categories.
        if column.kind.has_levels and not _holds_bytes(cells):
            frame[column.name] = _as_known_categories(cells, column.levels, parser.conventions.merge_spellings)
    return frame, notes[:_MAX_NOTES_ON_NAMES] + code_notes


def _reconcile_codes(
    cells_by_name: dict[str, Cells], columns: list[Column], file_names: dict[str, str], parser: ColumnParser
) -> list[str]:
    """Of the training file and this one, one may have value labels and the other bare codes. Return any notes."""
    learned = {_name_key(name): coding for name, coding in learned_codings(parser.table.learned).items()}
    decoded_names = []
    for column in columns:
        file_name = file_names[column.name]
        cells = cells_by_name[column.name]
        coding = learned.get(_name_key(column.name))
        own_coding = parser.raw.codings.get(file_name)
        if own_coding is not None and own_coding.labels and column.kind.has_levels:
            shares_a_label = not set(own_coding.labels.values()).isdisjoint(map(str, column.levels))
            if shares_a_label or (coding is not None and coding.labels):  # If both have labels, the codes may differ.
                continue
            cells = cells_by_name[column.name] = parser.stored_cells(file_name)
        if coding is None or not (column.kind.has_levels or is_number(cells)) or _holds_bytes(cells):
            continue
        if column.kind.has_levels:
            cells = cells.cast(pa.large_string())
        cells_by_name[column.name] = decoded(cells, coding, file_name, parser.raw)
        if not cells_by_name[column.name].equals(cells):
            decoded_names.append(file_name)
    if not decoded_names:
        return []
    return [tr("The codes of {names} were given their meanings in the training file", names=listed(decoded_names))]


def _find_file_names(raw: RawTable, names: list[str]) -> dict[str, str]:
    """For each of the names that the file has, how the file spells it."""
    wanted_names = set(names)
    file_names = {}
    for name in names:
        file_name = find_name(raw, name)
        # If a model has both Age and age, a file's age is not taken for Age as well.
        belongs_to_another = file_name != name and file_name in wanted_names
        if file_name is not None and not belongs_to_another:
            file_names[name] = file_name
    check_not_repeated(raw, file_names.values(), wanted_names)
    return file_names


def _as_known_categories(cells: Cells, categories: tuple[Level, ...], merge_spellings: bool) -> "pd.Series[Any]":
    """Turn each text into the model's category that it stands for. A text that stands for none is kept.

    With the categories 1, True and "red", the texts "1.0", "TRUE" and "red" give those three. "Red" gives "red" only
    if spellings are merged.
    """
    by_text: dict[str, Level] = {}
    for category in categories:
        by_text[normalize("NFC", str(category))] = category
        by_text[str(category)] = category
    by_number = {category: category for category in categories if not isinstance(category, str | bool)}
    by_spelling_key = {}
    category_keys = spelling_keys(texts([str(category) for category in categories])).to_pylist()
    for key, category in zip(category_keys, categories, strict=True):
        if merge_spellings or key in ("true", "false"):
            by_spelling_key[key] = category

    encoded = cells.cast(pa.large_string()).dictionary_encode()
    words = encoded.dictionary
    numbers = first_reading(read_numbers(words, ".")).to_pylist()
    keys = spelling_keys(words).to_pylist()
    meanings: list[Level | None] = []
    for word, number, key in zip(words.to_pylist(), numbers, keys, strict=True):
        if word in by_text:
            meanings.append(by_text[word])
        elif number in by_number:
            meanings.append(by_number[number])
        else:
            meanings.append(by_spelling_key.get(key, word))

    position_of_missing = len(meanings)
    meanings.append(None)
    positions = pc.fill_null(encoded.indices, position_of_missing).to_numpy()
    return pd.Series(np.array(meanings, dtype=object)[positions], dtype=object)


def _holds_bytes(cells: Cells) -> bool:
    value_type = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    return value_type in (pa.binary(), pa.large_binary()) or bool(pa.types.is_fixed_size_binary(value_type))


def _name_key(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())
