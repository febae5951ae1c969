"""Small operations on a column of cells, which is held as an Arrow array with a null for each missing value."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasstree.arrays import Array
from glasstree.workers import Item, Result, Workers

Cells: TypeAlias = pa.Array  # one column

_ROWS_WORTH_THREADS = 20_000
_ROWS_WORTH_SAMPLING = 20_000
_SAMPLE_SIZE = 500
_SAMPLE_STEP = 1_000_003  # a prime, so that the sample does not follow a repeating pattern in the rows


def texts(values: list[str] | list[str | None]) -> Cells:
    return pa.array(values, pa.large_string())


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_number(cells: Cells) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def whole_as_integers(numbers: Cells) -> Cells:
    """Floats as integers if all of them are whole, as they would be read from text."""
    try:
        return numbers.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers


def matches(cells: Cells, pattern: str) -> Cells:
    """For each cell, whether the whole of it matches a regular expression."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def replace_patterns(cells: Cells, replacements: Sequence[tuple[str, str]]) -> Cells:
    """Apply pairs of a regular expression and its replacement, one after another."""
    for pattern, replacement in replacements:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def to_mask(flags: Cells) -> Array:
    """Arrow's booleans as a NumPy mask, in which a null is False."""
    mask: Array = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def null_where(flags: Cells, cells: Cells) -> Cells:
    """The cells, with a null wherever the flag is true."""
    # A whole array of nulls is passed because, given one null and a slice of text, older Arrow garbles the text.
    return pc.if_else(flags, pa.nulls(len(cells), cells.type), cells)


def null_unless(flags: Cells, cells: Cells) -> Cells:
    return null_where(pc.invert(flags), cells)


def normalized(cells: Cells, form: Literal["NFC", "NFKC"]) -> Cells:
    """The cells in a normal form of Unicode. Before version 26, Arrow's own function takes accents apart."""
    if not pc.string_is_ascii(cells).false_count:
        return cells
    encoded = cells.dictionary_encode()
    words = [unicodedata.normalize(form, word) for word in encoded.dictionary.to_pylist()]
    return texts(words).take(encoded.indices)


def joined_bytes(cells: Cells) -> Array:
    """The bytes of all the cells end to end, without a copy. They are far quicker to search than each cell is."""
    _, offsets, data = cells.buffers()
    if not len(cells):
        return np.zeros(0, np.uint8)
    bounds = np.frombuffer(offsets, np.int64)[cells.offset :]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[len(cells)]]


def sample_of(cells: Cells) -> Cells:
    """A few hundred cells from all along a long column. A short column is returned itself."""
    if len(cells) < _ROWS_WORTH_SAMPLING:
        return cells
    return cells.take(np.arange(_SAMPLE_SIZE) * _SAMPLE_STEP % len(cells))


def map_columns(job: Callable[[Item], Result], items: Sequence[Item], n_rows: int) -> list[Result]:
    """Run a job for each column, on several threads if the table is long enough to gain from them."""
    n_threads = pa.cpu_count() if n_rows > _ROWS_WORTH_THREADS else 1
    with Workers(n_threads) as workers:
        return workers.map(job, items)
