"""What a model remembers of the codes in an SPSS, Stata or SAS file, for later files that hold only the bare codes.

Exports to CSV usually do: they have 2 where the model learned "south", and 999 where it learned a missing value.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from glasstree.data.schema import Conventions
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.cells import Cells, is_number, null_where, texts
from glasstree.tables.numbers import read_numbers
from glasstree.tables.raw import Coding, RawTable
from glasstree.tables.readings import first_reading
from glasstree.tables.typed_names import levels_meant
from glasstree.tables.value_labels import as_typed

_LARGEST = sys.float_info.max  # A range may be endless, and JSON has no infinity.


def with_codes(conventions: Conventions, columns: Mapping[str, Cells], codings: Mapping[str, Coding]) -> Conventions:
    """Record the labels of the `columns` that were read as categories, and the numbers that meant missing."""
    value_labels = []
    missing_ranges = []
    for name, coding in codings.items():
        if pa.types.is_dictionary(columns[name].type):
            value_labels += [(name, as_typed(code), label) for code, label in coding.labels.items()]
        missing_ranges += [(name, max(low, -_LARGEST), min(high, _LARGEST)) for low, high in coding.missing_ranges]
    return replace(conventions, value_labels=tuple(value_labels), missing_ranges=tuple(missing_ranges))


def learned_codings(conventions: Conventions) -> dict[str, Coding]:
    """By the training file's name for each column. The codes of the labels are texts."""
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    ranges: dict[str, tuple[tuple[float, float], ...]] = defaultdict(tuple)
    for name, code, label in conventions.value_labels:
        labels[name][code] = label
    for name, low, high in conventions.missing_ranges:
        ranges[name] += ((low, high),)
    return {name: Coding(labels[name], "", ranges[name]) for name in labels | ranges}


def decoded(cells: Cells, coding: Coding, name: str, raw: RawTable) -> Cells:
    """Give a later file's codes their meanings in the training file. Cells that hold labels are left as they are."""
    if is_number(cells):
        return null_where(_is_in_ranges(cells, coding), cells)
    encoded = cells.cast(pa.large_string()).dictionary_encode()
    words = encoded.dictionary.to_pylist()
    codes = levels_meant(words, coding.labels)
    is_missing = _is_in_ranges(first_reading(read_numbers(encoded.dictionary, ".")), coding).to_pylist()
    as_codes = [
        None if missing else coding.labels.get(code, word)
        for word, code, missing in zip(words, codes, is_missing, strict=True)
    ]

    # Labels can be numbers too, as when the codes 1, 2 and 3 stand for "0", "1" and "2 or more".
    labels = set(coding.labels.values())
    coded_words = {word for word, meaning in zip(words, as_codes, strict=True) if meaning != word}
    if coded_words & labels:
        shows_codes = bool(coded_words - labels)
        shows_labels = bool(labels.intersection(words) - coded_words)
        if shows_codes == shows_labels:
            message = tr(
                "The column {name!r} of {file} is ambiguous: {example!r} was both a code and a value label in the "
                "training file. Give a file of SPSS, Stata or SAS that has the labels.",
                name=name,
                file=raw.source.name,
                example=min(coded_words & labels),
            )
            raise InputError(message)
        if shows_labels:
            return cells
    return texts(as_codes).take(encoded.indices)


def _is_in_ranges(numbers: Cells, coding: Coding) -> Cells:
    values = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    is_inside = np.zeros(len(values), bool)
    for low, high in coding.missing_ranges:
        is_inside |= (low <= values) & (values <= high)
    return pa.array(is_inside)
