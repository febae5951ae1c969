"""Opening a model file: its kind, its size, its JSON and its version. No code in the file is ever run.

`model_reader.py` then checks the document and makes a model of it.
"""

import codecs
import io
import os
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from glasstree.errors import ModelFileError, listed
from glasstree.language import tr, tr_context
from glasstree.model_file import compact
from glasstree.model_file import format as file
from glasstree.model_file.format import DamageError
from glasstree.model_file.json_trees import decode_trees
from glasstree.model_file.model_reader import ModelReader
from glasstree.tree.model import Model

MAX_FILE_BYTES = 2**31
MAX_COMPACT_FILE_BYTES = 2**33

_Document = TypeVar("_Document", bound=file.Document)


class LaterVersionError(Exception):
    """The file has a format that this release does not know. The argument is the number of that format."""


def load_model(path: str | os.PathLike[str]) -> tuple[Model, file.Estimator]:
    """The model, and its estimator with the parameters decoded. The file's content tells its kind, and not its name."""
    source = Path(path)
    with source.open("rb") as stream:
        is_compact = stream.peek().startswith(compact.SIGNATURE)
        limit = MAX_COMPACT_FILE_BYTES if is_compact else MAX_FILE_BYTES
        if source.stat().st_size > limit:
            message = tr("{path} is larger than a model file can be ({limit:,} bytes).", path=source, limit=limit)
            raise ModelFileError(message)
        try:
            return _read_compact(stream) if is_compact else _read_json(stream)
        except LaterVersionError as error:
            message = tr(
                "{path} has format version {version}, and this glasstree reads up to {latest}. Upgrade glasstree to "
                "open it.",
                path=source,
                version=error,
                latest=file.VERSION,
            )
            raise ModelFileError(message) from None
        except DamageError as error:
            raise damaged(path, error) from error


def _read_json(stream: BinaryIO) -> tuple[Model, file.Estimator]:
    document = decode_document(stream.read().removeprefix(codecs.BOM_UTF8), file.ModelFile)
    later_fields = file.fields_of_format_2(document, document.trees)
    if document.version == 1 and later_fields:
        raise DamageError(tr("format 1 has no field {fields}", fields=listed(later_fields)))
    reader = ModelReader(document, len(document.trees))
    return reader.model(decode_trees(document.trees)), reader.estimator


def _read_compact(stream: BinaryIO) -> tuple[Model, file.Estimator]:
    if not stream.seekable():  # a pipe
        stream = io.BytesIO(stream.read())
    archive = compact.CompactReader(stream)
    document = decode_document(archive.document(), file.CompactDocument)
    reader = ModelReader(document, sum(len(block.n_nodes) for block in document.trees))
    return reader.model(archive.blocks(document.trees)), reader.estimator


def damaged(path: str | os.PathLike[str], cause: object) -> ModelFileError:
    message = tr(
        "{path} is damaged or is not a glasstree model: {cause}. Save the model again or, if a later glasstree saved "
        "it, upgrade.",
        path=path,
        cause=cause,
    )
    return ModelFileError(message)


def decode_document(content: bytes, document_type: type[_Document]) -> _Document:
    try:
        try:
            return msgspec.json.decode(content, type=document_type)
        except msgspec.ValidationError:
            # A foreign file or a later format is not to be reported as damage for its unknown fields.
            _check_header(msgspec.json.decode(content, type=file.Header))
            raise
    # These causes come in English. A translation can at least say what kind of fault each is.
    except msgspec.ValidationError as error:
        raise DamageError(tr_context("a field of a model file is wrong", "{cause}", cause=error)) from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DamageError(tr_context("a model file is not JSON", "{cause}", cause=error)) from error


def _check_header(header: file.Header) -> None:
    if header.format != file.FORMAT:
        raise DamageError(tr('it lacks "format": "glasstree"'))
    if header.version > file.VERSION:
        raise LaterVersionError(header.version)
