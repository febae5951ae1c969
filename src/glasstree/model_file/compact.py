"""The compact model file: a zip archive with a JSON document, and a folder of NumPy arrays for each block of trees.

`docs/reference/model-file.md` gives the layout, which never changes. A new field is a new array that may be absent.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.blocks import Block
from glasstree.model_file.format import DamageError
from glasstree.model_file.tree_checks import check_shape

SIGNATURE = b"PK"  # the start of any zip archive
DOCUMENT = "document.json"

_BYTE = np.dtype("u1")
_INTEGER = np.dtype("<i4")
_FLOAT = np.dtype("<f8")

# These fields are stored as they are.
_PLAIN_FIELDS = dict.fromkeys(
    (
        "share",
        "values",
        "effective_rows",
        "threshold",
        "agreement",
        "adjusted",
        "term_coefficient",
        "term_importance",
        "cut",
    ),
    _FLOAT,
)
# These are mostly small whole numbers. Each entry is a byte, and _ESCAPE stands for the next entry of a second array.
_PACKED_FIELDS: dict[str, np.dtype[Any]] = {
    "n_children": _INTEGER,
    "rows": _FLOAT,
    "weight": _FLOAT,
    "loss": _FLOAT,
    "counts": _FLOAT,
    "row_counts": _FLOAT,
    "fallback": _INTEGER,
    "n_surrogates": _INTEGER,
    "below": _INTEGER,
    "above": _INTEGER,
    "kind": _INTEGER,
    "column": _INTEGER,
    "other": _INTEGER,
    "n_levels": _INTEGER,
    "level": _INTEGER,
    "branch": _INTEGER,
    "n_terms": _INTEGER,
    "term_column": _INTEGER,
    "term_level": _INTEGER,
    "n_cuts": _INTEGER,
}
_ESCAPE = 255
_REST = "_rest"
_OPTIONAL_FIELDS = ("row_counts", "effective_rows")
ARRAY_TYPES: dict[str, np.dtype[Any]] = {
    **_PLAIN_FIELDS,
    **dict.fromkeys(_PACKED_FIELDS, _BYTE),
    **{name + _REST: dtype for name, dtype in _PACKED_FIELDS.items()},
}

_UNIX = 3  # as the system that made an entry. It is fixed, like the date, so that a model always gives the same bytes
_NPY_START = npy.magic(1, 0)
_NPY_HEADER_START = len(_NPY_START) + 2  # the header's length comes between them
_NPY_HEADER = re.compile(rb"\{'descr': '(...)', 'fortran_order': False, 'shape': \((\d{1,18}),\),? ?\} *\n")


def _entry_name(block_number: int, array_name: str) -> str:
    return f"{block_number}/{array_name}.npy"


def _implied_shares(block: Block) -> Array:
    """Each node's weight divided by its parent's. A root counts as its own parent."""
    roots = block.node_bounds[:-1]
    parent_weights = block.weight.take(block.splits).repeat(block.n_branches)
    parent_weights = np.insert(parent_weights, roots - np.arange(len(roots)), block.weight[roots])
    with np.errstate(all="ignore"):
        return np.divide(block.weight, parent_weights, out=parent_weights)


def _implied_values(block: Block) -> Array:
    """Each count divided by its node's weight."""
    if len(block.counts) % len(block.weight):
        raise DamageError(tr("the counts do not fit the nodes"))
    counts = block.counts.reshape(len(block.weight), -1)
    values = np.empty_like(counts)
    with np.errstate(all="ignore"):
        np.divide(counts.T, block.weight, out=values.T, order="C")  # class by class, since rows are short
    return values.ravel()


# A block goes without these arrays if the computed ones are the same to the last bit.
_IMPLIED_FIELDS = {"share": _implied_shares, "values": _implied_values}


# Writing.


class CompactWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.blocks: list[file.StoredBlock] = []  # for the document

    def write_block(self, block: Block) -> None:
        names = []
        for name, array in _stored_arrays(block):
            if not len(array):
                continue
            stored = np.ascontiguousarray(array, ARRAY_TYPES[name])
            header = io.BytesIO()
            npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(stored))
            self._write(_entry_name(len(self.blocks), name), header.getvalue(), stored.view(_BYTE).data)
            names.append(name)
        self.blocks.append(file.StoredBlock(block.n_nodes.tolist(), names))

    def write_document(self, content: bytes) -> None:
        self._write(DOCUMENT, content)

    @property
    def n_bytes(self) -> int:
        """Of the entries so far."""
        return self._archive.start_dir

    def _write(self, name: str, *pieces: bytes | memoryview) -> None:
        entry = zipfile.ZipInfo(name)
        entry.create_system = _UNIX
        entry.file_size = sum(map(len, pieces))
        with self._archive.open(entry, "w") as stream:
            for piece in pieces:
                stream.write(piece)


def _stored_arrays(block: Block) -> Iterator[tuple[str, Array]]:
    for name in _PLAIN_FIELDS:
        array = getattr(block, name)
        if array is None:
            continue
        if name not in _IMPLIED_FIELDS or not np.array_equal(_bits(array), _bits(_IMPLIED_FIELDS[name](block))):
            yield name, array
    for name in _PACKED_FIELDS:
        array = getattr(block, name)
        if array is not None and len(array):
            codes, rest = _pack(array)
            yield name, codes
            yield name + _REST, rest


def _bits(array: Array) -> Array:
    """As bits, 0.0 and -0.0 differ."""
    return array.view(f"i{array.itemsize}")


def _pack(array: Array) -> tuple[Array, Array]:
    """[3, 0.5, 0, 1000] becomes the bytes [3, 255, 0, 255] and the rest [0.5, 1000]."""
    with np.errstate(invalid="ignore"):
        codes = array.astype(_BYTE)
    if array.dtype.kind == "i" and array.min() >= 0 and array.max() < _ESCAPE:
        return codes, array[:0]
    is_escaped = (_bits(codes.astype(array.dtype)) != _bits(array)) | (codes == _ESCAPE)
    escaped = np.flatnonzero(is_escaped)
    codes[escaped] = _ESCAPE
    return codes, array.take(escaped)


# Reading.


@contextmanager
def _as_damage() -> Iterator[None]:
    """These are what `zipfile` raises for a damaged archive."""
    try:
        yield
    except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, struct.error) as error:
        raise DamageError(tr("its zip archive is cut short or cannot be read ({cause})", cause=error)) from error


class CompactReader:
    """No size that the file states is trusted, so reading needs memory only in proportion to the file's real size."""

    def __init__(self, stream: BinaryIO) -> None:
        n_bytes = stream.seek(0, io.SEEK_END)
        with _as_damage():
            try:
                self._archive = zipfile.ZipFile(stream)
            except OSError as error:  # it seeks to wherever the archive says that its list of entries is
                raise zipfile.BadZipFile(error) from error
        entries = self._archive.infolist()
        if DOCUMENT not in self._archive.namelist():
            raise DamageError(tr("it is a zip archive without {document}", document=DOCUMENT))
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise DamageError(tr("its entries are compressed, which those of a model file never are"))
        n_claimed = sum(max(entry.file_size, entry.compress_size) for entry in entries)
        if n_claimed > n_bytes or not all(0 <= entry.header_offset < n_bytes for entry in entries):
            raise DamageError(tr("its entries claim more bytes than it has"))

    def document(self) -> bytes:
        return self._read(DOCUMENT)

    def blocks(self, stored_blocks: list[file.StoredBlock]) -> Iterator[Block]:
        listed = [DOCUMENT]
        for number, stored in enumerate(stored_blocks):
            for name in stored.arrays:
                if name not in ARRAY_TYPES:
                    raise DamageError(tr("it has the unknown array {name!r}", name=name))
                listed.append(_entry_name(number, name))
        names = self._archive.namelist()
        if sorted(names) != sorted(listed) or len(set(names)) < len(names):
            raise DamageError(tr("its entries are not those that its document lists"))
        for number, stored in enumerate(stored_blocks):
            arrays = {name: self._array(_entry_name(number, name), ARRAY_TYPES[name]) for name in stored.arrays}
            yield _block_from(arrays, stored.n_nodes)

    def _read(self, name: str) -> bytes:
        with _as_damage():
            return self._archive.read(name)

    def _array(self, name: str, dtype: np.dtype[Any]) -> Array:
        """NumPy's own reader would evaluate the header as Python, and allocate whatever it claims."""
        content = self._read(name)
        header = _NPY_HEADER.match(content, _NPY_HEADER_START)
        stated_length = int.from_bytes(content[len(_NPY_START) : _NPY_HEADER_START], "little")
        if not content.startswith(_NPY_START) or header is None or len(header[0]) != stated_length:
            raise DamageError(tr("{name} is not an array with one dimension", name=name))
        if header[1] != dtype.str.encode():
            raise DamageError(tr("{name} does not have the type {dtype}", name=name, dtype=dtype.str))
        if int(header[2]) * dtype.itemsize != len(content) - header.end():
            raise DamageError(tr("{name} does not have the size that it claims", name=name))
        return np.frombuffer(content, dtype, offset=header.end())


def _block_from(arrays: dict[str, Array], n_nodes: list[int]) -> Block:
    def stored(name: str) -> Array:
        return arrays.get(name, np.empty(0, ARRAY_TYPES[name]))

    fields = {name: np.require(stored(name), dtype.type, "A") for name, dtype in _PLAIN_FIELDS.items()}
    for name in _PACKED_FIELDS:
        fields[name] = _unpack(name, stored(name), stored(name + _REST))
    for name in _OPTIONAL_FIELDS:
        if name not in arrays:
            del fields[name]
    block = Block(n_nodes=np.array(n_nodes), **fields)
    check_shape(block)
    for name, compute in _IMPLIED_FIELDS.items():
        if name not in arrays:
            setattr(block, name, compute(block))
    return block


def _unpack(name: str, codes: Array, rest: Array) -> Array:
    escaped = np.flatnonzero(codes == _ESCAPE)
    if len(escaped) != len(rest):
        raise DamageError(tr("{rest_name} does not fit {name}", rest_name=name + _REST, name=name))
    array = codes.astype(rest.dtype.type)
    array[escaped] = rest
    return array
