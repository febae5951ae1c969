"""Reading LIBSVM (svmlight) files, with scikit-learn's loader. A line such as "1 3:0.5 7:2" is a row."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.language import tr
from glasstree.tables.cells import whole_as_integers
from glasstree.tables.limits import MAX_BYTES, MAX_COLUMNS, MEGABYTE, filled_cell_limit
from glasstree.tables.raw import RawTable, Source

_LABEL = "label"
_FEATURE_NAME = re.compile(r"f(0|[1-9][0-9]{0,9})")
_NUMBER = rb"[-+]?(?:[\d.]++(?:[eE][-+]?\d++)?|nan|inf)"
_PAIR = rb"(?:\d++|qid):%b" % _NUMBER
_ROW = re.compile(rb"%b(?:\s++%b)*+" % (_NUMBER, _PAIR))
_ODDLY_LABELLED_ROW = re.compile(rb"(?:[-+.\w]++(?:,\d++)*+\s++)?%b(?:\s++%b)*+" % (_PAIR, _PAIR))
_TIME = re.compile(rb"\d{1,3}:[0-5]\d")
_TIME_OR_SCORE = re.compile(rb"\d++:(?:\d++|\d\d\.\d++)")
_MAX_SCORES_IN_ROW = 3
_HEAD_ROWS = 200


def is_libsvm(content: bytes, says_header: bool) -> bool:
    """The line "3 9:30" more likely holds a time. If the user `says_header` or none, "3 2:1" may well hold a score."""
    head = content[:MEGABYTE]
    if len(head) < len(content):
        head = b"".join(head.rsplit(maxsplit=1)[:1])  # It may end within a pair.
    rows = [row for _, row in islice(_numbered_rows(head.splitlines()), _HEAD_ROWS)]
    # A label that is a word, a list or absent could also be part of a header, so the next row must be alike.
    is_alike = all(_ROW.fullmatch(row) or _ODDLY_LABELLED_ROW.fullmatch(row) for row in rows[:2])
    if not rows or not (is_alike or (b":" in rows[0] and _ROW.fullmatch(rows[0]))):
        return False
    pairs = [cell for row in rows for cell in row.split() if b":" in cell]
    if says_header and len(pairs) <= _MAX_SCORES_IN_ROW * len(rows):
        return not all(map(_TIME_OR_SCORE.fullmatch, pairs))
    counts_from_one = re.search(rb"\s1:\S+\s+2:", rows[0]) is not None
    return counts_from_one or not all(map(_TIME.fullmatch, pairs))


def _numbered_rows(lines: list[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, without their comments."""
    for line_number, line in enumerate(lines, 1):
        if row := line.partition(b"#")[0].strip():
            yield line_number, row


def read_libsvm(content: bytes, source: Source) -> RawTable:
    """A column is named by its index as the file writes it, so it is the same column in every file."""
    from sklearn.datasets import load_svmlight_file

    lines = content.splitlines()
    places = np.array([line_number for line_number, _ in _numbered_rows(lines)])
    content = b"\n".join(lines)
    stream = io.BytesIO(content)
    try:
        X, labels = load_svmlight_file(stream, zero_based=True, multilabel=True)
    except (ValueError, OverflowError) as error:
        fault = tr(
            "this is not a LIBSVM row, which has a numeric label and then index:value pairs, with rising indices below "
            "2³¹. Mend it, or if the file is delimited text, add --separator."
        )
        raise source.error(content.count(b"\n", 0, stream.tell() - 1) + 1, fault) from error
    for line_number, row_labels in zip(places, labels, strict=True):
        if len(row_labels) > 1:
            fault = tr("this LIBSVM row has several labels, and only one can be read. Make a file for each label.")
            raise source.error(line_number, fault)
    _check_can_be_filled(X.shape[0], X.shape[1], filled_cell_limit(len(content)), source)

    first_index = 0 if np.any(X.indices == 0) else 1
    by_column = X.toarray(order="F").T
    label_cells = pa.array([row_labels[0] if row_labels else None for row_labels in labels], pa.float64())
    columns = {_LABEL: whole_as_integers(label_cells)}
    for index in range(first_index, X.shape[1]):
        columns[f"f{index}"] = pa.array(by_column[index], from_pandas=True)
    notes = [tr("Read as LIBSVM, with the column {label} and columns such as f1 for index 1", label=_LABEL)]
    if b"qid:" in content:
        notes.append(tr("qid was left out"))
    return RawTable(source, columns, places, has_declared_types=True, omits_zeros=True, notes=tuple(notes))


def with_absent_indices(raw: RawTable, names: Iterable[str]) -> RawTable:
    """Add the columns of a model whose indices a later file never uses. They hold zeros."""
    indices = _indices(names)
    if not raw.omits_zeros or not indices:
        return raw
    _check_can_be_filled(raw.n_rows, len(indices), filled_cell_limit(MAX_BYTES), raw.source)
    known = range(min(indices), max(indices) + 1)
    unknown = [index for index in _indices(raw.columns) if index not in known and np.any(raw.columns[f"f{index}"])]
    if unknown:
        message = tr(
            "{file} has indices that the model does not know ({indices}), which were left out. Check that it counts "
            "from 0 or from 1 just as the training file did.",
            file=raw.source.name,
            indices=listed(unknown),
        )
        warn(message, DataWarning)
    zeros = pa.array(np.zeros(raw.n_rows))
    return replace(raw, columns={f"f{index}": zeros for index in indices} | dict(raw.columns))


def _indices(names: Iterable[str]) -> list[int]:
    return [int(name[1:]) for name in names if _FEATURE_NAME.fullmatch(name)]


def _check_can_be_filled(n_rows: int, n_columns: int, max_cells: int, source: Source) -> None:
    if n_columns > MAX_COLUMNS or n_rows * n_columns > max_cells:
        message = tr(
            "The LIBSVM file {file} spans {n_rows:,} rows and {n_columns:,} columns, and its limits are "
            "{max_columns:,} columns and {max_cells:,} cells. In Python, use the sparse matrix that "
            "scikit-learn's load_svmlight_file gives.",
            file=source.name,
            n_rows=n_rows,
            n_columns=n_columns,
            max_columns=MAX_COLUMNS,
            max_cells=max_cells,
        )
        raise InputError(message)
