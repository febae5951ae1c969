"""Writing a model file. It is checked by the loader's own code as it is written, one block of trees at a time."""

import os
import zipfile
from itertools import chain

import msgspec

from glasstree.errors import InputError
from glasstree.file_types import COMPACT_MODEL
from glasstree.files import replacing
from glasstree.language import tr, tr_noop
from glasstree.model_file import format as file
from glasstree.model_file import loading
from glasstree.model_file.blocks import blocks_of
from glasstree.model_file.compact import CompactWriter
from glasstree.model_file.documents import compact_document, json_document
from glasstree.model_file.json_trees import encode_trees
from glasstree.model_file.model_reader import ModelReader
from glasstree.tree.model import Model

_NODES_PER_JSON_BLOCK = 2**13  # the text takes so long that small blocks cost no time, and they need little memory
_PLACE_OF_TREES = b"\x00"  # JSON has this byte nowhere else

_JSON_IS_TOO_LARGE = tr_noop(
    "The model was not saved: it takes {n_bytes:,} bytes or more, and a JSON model file can have at most {limit:,}. "
    "Give it a name that ends in .glasstree, or fit fewer or smaller trees, such as with min_samples_leaf."
)
_COMPACT_IS_TOO_LARGE = tr_noop(
    "The model was not saved: it takes {n_bytes:,} bytes or more, and a compact model file can have at most {limit:,}. "
    "Use pickle, or fit fewer or smaller trees, such as with min_samples_leaf."
)


def save_model(model: Model, estimator: file.Estimator, path: str | os.PathLike[str]) -> None:
    is_compact = os.fspath(path).lower().endswith(COMPACT_MODEL.suffixes)
    save = _save_compact if is_compact else _save_json
    try:
        save(model, estimator, path)
    except file.DamageError as error:
        message = tr(
            "The model was not saved, because load would refuse its file: {cause}. Change that and fit again, or use "
            "pickle.",
            cause=error,
        )
        raise InputError(message) from error


def _save_json(model: Model, estimator: file.Estimator, path: str | os.PathLike[str]) -> None:
    document, trees = json_document(model, estimator)
    document.trees = [msgspec.Raw(_PLACE_OF_TREES)]
    before_trees, after_trees = _encode(document).split(_PLACE_OF_TREES)
    reader = _reader_of(before_trees + after_trees, model)
    pieces = chain(
        [before_trees], encode_trees(reader.checked(blocks_of(trees, _NODES_PER_JSON_BLOCK))), [after_trees, b"\n"]
    )
    n_bytes = 0
    with replacing(path) as stream:
        for piece in pieces:
            n_bytes += stream.write(piece)
            _check_size(n_bytes, loading.MAX_FILE_BYTES, _JSON_IS_TOO_LARGE)


def _save_compact(model: Model, estimator: file.Estimator, path: str | os.PathLike[str]) -> None:
    def check_size(n_bytes: int) -> None:
        _check_size(n_bytes, loading.MAX_COMPACT_FILE_BYTES, _COMPACT_IS_TOO_LARGE)

    document = compact_document(model, estimator)
    reader = _reader_of(_encode(document), model)
    with replacing(path) as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            writer = CompactWriter(archive)
            for block in reader.checked(blocks_of(model.trees)):
                writer.write_block(block)
                check_size(writer.n_bytes)
            document.trees = writer.blocks
            writer.write_document(_encode(document))
        if stream.seekable():  # the limit is on files, and not on pipes
            check_size(stream.tell())


def _encode(document: file.Document) -> bytes:
    try:
        return msgspec.json.encode(document)
    except UnicodeEncodeError as error:
        message = tr("{text!r} is not valid text, so the model cannot be saved. Mend it and refit.", text=error.object)
        raise InputError(message) from error


def _reader_of(content: bytes, model: Model) -> ModelReader:
    """Read a document without trees back, so that none of the loader's checks can be forgotten here."""
    return ModelReader(loading.decode_document(content, file.Document), len(model.trees))


def _check_size(n_bytes: int, limit: int, refusal: str) -> None:
    if n_bytes > limit:
        raise InputError(tr(refusal, n_bytes=n_bytes, limit=limit))
