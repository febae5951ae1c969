"""Giving a column of categories the order that the user declared with --ordered."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from glasstree.data.schema import Column, Kind
from glasstree.data.spellings import codes_of
from glasstree.errors import InputError, listed
from glasstree.language import join_sentences, tr
from glasstree.tables.cells import Cells, is_number, is_text, texts
from glasstree.tables.columns import ColumnParser
from glasstree.tables.raw import RawTable
from glasstree.tables.spellings import spelling_keys
from glasstree.tables.typed_names import levels_meant


def spelled_as_in_file(name: str, cells: Cells, order: Sequence[str], parser: ColumnParser) -> tuple[str, ...]:
    """The listed categories as the file writes them, since later files and databases will write them so too."""
    words = _as_text(name, cells).unique().drop_null()
    if parser.conventions.merge_spellings:
        word_by_key = dict(zip(spelling_keys(words).to_pylist(), words.to_pylist(), strict=True))
        keys = spelling_keys(texts(list(order))).to_pylist()
        order = [word_by_key.get(key, category) for key, category in zip(keys, order, strict=True)]
    categories = tuple(map(str, levels_meant(order, words.to_pylist())))

    repeated = [category for category, count in Counter(categories).items() if count > 1]
    if repeated:
        message = tr(
            "--ordered lists {categories} more than once for {name!r}. List each category once.",
            categories=listed(repeated),
            name=name,
        )
        raise InputError(message)
    missing_words = [category for category in categories if parser.means_missing(category)]
    if missing_words:
        message = tr(
            "--ordered lists {categories} for {name!r}, but that is read as a missing value. Leave it out, or name the "
            "words that do mean missing with --na.",
            categories=listed(missing_words),
            name=name,
        )
        raise InputError(message)
    return categories


def as_ordered(name: str, cells: Cells, categories: tuple[str, ...], raw: RawTable) -> Cells:
    """The cells as ordered categories. They are matched just as prediction will match them."""
    encoded = _as_text(name, cells).dictionary_encode()
    words = encoded.dictionary.to_pylist()
    code_by_word = codes_of(Column(name, Kind.ORDERED, categories), words)
    unlisted = [word for word in words if word not in code_by_word]
    if unlisted:
        raise _unlisted_error(name, cells, unlisted, categories, raw)
    codes = pa.array([code_by_word[word] for word in words], pa.int32()).take(encoded.indices)
    return pa.DictionaryArray.from_arrays(codes, texts(list(categories)), ordered=True)


def notes_on_unused(name: str, ordered: Cells) -> tuple[str, ...]:
    """A listed category that no row has keeps its place in the order, for the sake of later files."""
    used_codes = set(ordered.indices.unique().to_pylist())
    unused = [category for code, category in enumerate(ordered.dictionary.to_pylist()) if code not in used_codes]
    if not unused:
        return ()
    note = tr(
        "Kept in the order of {name}, although no row here has them: {categories}", name=name, categories=listed(unused)
    )
    return (note,)


def _as_text(name: str, cells: Cells) -> Cells:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if not (is_text(cells) or is_number(cells) or cells.null_count == len(cells)):
        message = tr(
            "--ordered is for a column of text or numbers, and {name!r} has the type {type}. Leave it out.",
            name=name,
            type=cells.type,
        )
        raise InputError(message)
    return cells.cast(pa.large_string())


def _unlisted_error(
    name: str, cells: Cells, unlisted: list[str], categories: tuple[str, ...], raw: RawTable
) -> InputError:
    is_unlisted = pc.is_in(_as_text(name, cells), texts(unlisted))
    first_place = raw.place_of_row(pc.index(is_unlisted, True).as_py())
    message = tr(
        "The column {name!r} of {file} has {unlisted}, which --ordered does not list, first at {place}. The order has "
        "{categories}. List every category as the file writes it, or name words that mean missing with --na.",
        name=name,
        file=raw.source.name,
        unlisted=listed(unlisted),
        place=first_place,
        categories=listed(categories),
    )
    with_comma = [word for word in unlisted if "," in word or "，" in word]
    if with_comma:
        advice = tr('Put a category that has a comma in double quotes, as in "{category}".', category=with_comma[0])
        return InputError(join_sentences([message, advice]))
    return InputError(message)
