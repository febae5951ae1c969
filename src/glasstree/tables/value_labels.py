"""Turning the codes of an SPSS, Stata or SAS column into categories, where they stand for categories."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from glasstree.language import tr_noop
from glasstree.tables.cells import Cells, is_text, texts
from glasstree.tables.raw import Coding

CATEGORICAL_LEVELS = ("nominal", "ordinal")
_MAX_UNLABELLED_CATEGORIES = 23  # SPSS itself takes a column with more values for a scale.


def are_categories(codes: Cells, coding: Coding) -> bool:
    """Whether the codes are categories. A scale labelled at its two ends is not, nor an age with 99 for "refused"."""
    if not coding.labels and coding.level not in CATEGORICAL_LEVELS:
        return False
    used_codes = codes.unique().drop_null().to_pylist()
    n_labelled = sum(code in coding.labels for code in used_codes)
    n_unlabelled = len(used_codes) - n_labelled
    if not coding.labels:
        # Amounts are often left at SPSS's default, which is nominal. Categories are few, and they recur.
        n_filled = len(codes) - codes.null_count
        return pa.types.is_integer(codes.type) and n_unlabelled <= min(_MAX_UNLABELLED_CATEGORIES, n_filled / 2)
    if is_text(codes) or not n_unlabelled:
        return True
    if coding.level == "nominal":
        return n_labelled > n_unlabelled
    return n_labelled > 2 * n_unlabelled


def as_categories(codes: Cells, coding: Coding) -> Cells:
    """The labels, in the order of their codes. A code without a label stands for itself. Equal labels are merged."""
    encoded = codes.dictionary_encode()
    used_codes = encoded.dictionary.to_pylist()
    in_order = sorted({*used_codes, *coding.labels})
    if coding.labels:
        names = dict(zip(used_codes, encoded.dictionary.cast(pa.large_string()).to_pylist(), strict=True))
        names |= coding.labels
        categories = texts(list(dict.fromkeys(names[code] for code in in_order)))
        meanings = texts([names[code] for code in used_codes])
    else:
        categories = pa.array(in_order, codes.type)
        meanings = encoded.dictionary
    positions = pc.index_in(meanings, categories).take(encoded.indices)
    return pa.DictionaryArray.from_arrays(positions, categories, ordered=coding.level == "ordinal")


def notes_on_coding(cells: Cells, coding: Coding) -> Iterator[str]:
    """What to tell the user of a column that became these `cells`. Each note has a field for the names of columns."""
    if not pa.types.is_dictionary(cells.type):
        if any(code in coding.labels for code in cells.unique().to_pylist()):
            yield tr_noop(
                "Kept as numbers, since only some of the values have labels: {names}. If a label means missing, name "
                "it with --na"
            )
    elif not coding.labels:
        yield tr_noop("Read as categories, since they are declared nominal or ordinal: {names}")
    else:
        yield tr_noop("Read as their value labels: {names}")
        if len(set(coding.labels.values())) < len(coding.labels):
            yield tr_noop("Codes with the same label were merged in {names}")


def without_missing_words(codes: Cells, coding: Coding, words: list[str]) -> tuple[Cells, Coding]:
    """Which cells have one of the `words` as their label, and the coding without those labels or codes."""
    named = {code for code, label in coding.labels.items() if label in words or as_typed(code) in words}
    labels = {code: label for code, label in coding.labels.items() if code not in named}
    missing_codes = pa.array([code for code in codes.unique().to_pylist() if code in named], codes.type)
    ranges = tuple((float(code), float(code)) for code in sorted(named) if not isinstance(code, str))
    return pc.is_in(codes, missing_codes), Coding(labels, coding.level, coding.missing_ranges + ranges)


def as_typed(code: float | str) -> str:
    return str(code) if isinstance(code, str) else str(code).removesuffix(".0")
