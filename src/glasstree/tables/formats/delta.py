"""Reading Delta Lake tables. Their files are Parquet, and a log, read by `deltalake`, says which rows still count."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import numpy as np
import pyarrow as pa

from glasstree.arrays import Array
from glasstree.errors import InputError, listed, needs_extra
from glasstree.language import tr
from glasstree.tables.cells import Cells
from glasstree.tables.formats.parquet import from_arrow_table, parquet_errors, read_row_groups
from glasstree.tables.limits import MAX_BYTES, check_size, too_large_error
from glasstree.tables.raw import NoRowsError, RawTable, Source

# The protocol forbids reading a table that needs a feature which the reader does not know.
_KNOWN_READER_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
}
_COLUMN_ID = b"delta.columnMapping.id"
_PHYSICAL_NAME = b"delta.columnMapping.physicalName"
_PARQUET_FIELD_ID = b"PARQUET:field_id"


@dataclass(frozen=True)
class DeltaFile:
    """A file of the table's current version, with what the log says about it."""

    path: Path
    schema: pa.Schema  # the table's schema, which may have changed since the file was written
    column_mapping: str  # how the file identifies its columns: "none", "name" or "id"
    partition_values: dict[str, Any]  # by column, a value that all its rows share and that it does not store
    deleted_bits: bytes  # a bit for each row; it is empty if the file has no deletion vector

    def read(self, source: Source, row_groups: range | None = None, n_rows_before: int = 0) -> tuple[pa.Table, Array]:
        """The rows that are not deleted, with the table's columns, and their numbers in the file."""
        stored = read_row_groups(self.path, self.path.stat().st_size, source, row_groups)
        with parquet_errors(source):
            table = pa.table({field.name: self._column(stored, field) for field in self.schema})
        row_numbers = n_rows_before + np.arange(1, stored.num_rows + 1)
        if not self.deleted_bits:
            return table, row_numbers
        packed_bits = np.frombuffer(self.deleted_bits, np.uint8)
        is_deleted = np.unpackbits(packed_bits, count=n_rows_before + stored.num_rows)
        is_kept = is_deleted[n_rows_before:] == 0
        return table.filter(is_kept), row_numbers[is_kept]

    def _column(self, stored: pa.Table, field: pa.Field) -> Cells:
        if field.name in self.partition_values:
            value = pa.scalar(self.partition_values[field.name], field.type)
            return pa.repeat(value, stored.num_rows)
        for stored_field in stored.schema:
            if self._is_stored_as(field, stored_field):
                cells = stored[stored_field.name]
                return cells if pa.types.is_nested(field.type) else cells.cast(field.type)
        return pa.nulls(stored.num_rows, field.type)  # The column was added after this file was written.

    def _is_stored_as(self, field: pa.Field, stored_field: pa.Field) -> bool:
        metadata = field.metadata or {}
        if self.column_mapping == "id" and _COLUMN_ID in metadata:
            stored_metadata = stored_field.metadata or {}
            return bool(stored_metadata.get(_PARQUET_FIELD_ID) == metadata[_COLUMN_ID])
        if self.column_mapping == "name" and _PHYSICAL_NAME in metadata:
            return bool(stored_field.name.encode() == metadata[_PHYSICAL_NAME])
        return bool(stored_field.name.lower() == field.name.lower())


def read_delta(root: Path, folder: Path, source: Source) -> RawTable:
    """The current rows in `folder`, which is the table at `root` or one of its partitions."""
    files = current_files(root, folder)
    if sum(file.path.stat().st_size for file in files) > MAX_BYTES:
        raise too_large_error(source, MAX_BYTES)
    parts = []
    n_rows = 0
    for file in files:
        part, _ = file.read(Source(str(file.path)))
        n_rows += part.num_rows
        check_size(source, n_rows, part.num_columns)
        parts.append(part)
    with parquet_errors(source):
        table = pa.concat_tables(parts, promote_options="permissive")
    raw = from_arrow_table(table, source, row_numbers=np.arange(1, n_rows + 1))
    return replace(raw, notes=(tr("Read as a Delta Lake table, at its latest version"),))


def current_files(root: Path, folder: Path) -> list[DeltaFile]:
    """The files in `folder` that make up the latest version of the table at `root`, oldest first."""
    root = root.resolve()
    files = _files_in_log(root, folder)
    partition = folder.resolve()
    if partition != root:
        files = [file for file in files if file.path.is_relative_to(partition)]
    for file in files:
        if not file.path.is_file():
            message = tr(
                "The Delta Lake table {folder} lacks its file {file}. Copy the whole table again.",
                folder=folder,
                file=file.path,
            )
            raise InputError(message)
    if not files:
        message = tr(
            "{folder} has no rows in the latest version of the Delta Lake table {root}.", folder=folder, root=root
        )
        raise NoRowsError(message)
    return files


def _files_in_log(root: Path, folder: Path) -> list[DeltaFile]:
    """All the current files of the table at `root`. Messages call the table `folder`, as the user did."""
    with _open_log(root, folder) as log:
        schema = pa.schema(log.schema().to_arrow())
        column_mapping = log.metadata().configuration.get("delta.columnMapping.mode", "none").lower()
        add_actions = pa.table(log.get_add_actions())
        deleted_bits_by_path = _deleted_bits_by_path(root, pa.table(log.deletion_vectors()))

    fields = [name for name in ("path", "modification_time", "partition") if name in add_actions.column_names]
    actions = add_actions.select(fields).to_pylist()
    actions.sort(key=lambda action: (action["modification_time"], action["path"]))
    files = []
    for action in actions:
        path = _local_path(root, action["path"])
        partition_values = action.get("partition") or {}
        deleted_bits = deleted_bits_by_path.pop(path, b"")
        files.append(DeltaFile(path, schema, column_mapping, partition_values, deleted_bits))
    if deleted_bits_by_path:
        message = tr(
            "The Delta Lake table {folder} deletes rows of {file}, which it does not list.",
            folder=folder,
            file=min(deleted_bits_by_path),
        )
        raise InputError(message)
    return files


@contextmanager
def _open_log(root: Path, folder: Path) -> Iterator[Any]:
    with needs_extra("dask"):
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError

    try:
        log = DeltaTable(root)
        unknown_features = set(log.protocol().reader_features or ()) - _KNOWN_READER_FEATURES
        if unknown_features:
            message = tr(
                "The Delta Lake table {folder} needs {features}, which cannot be read here. Export its current rows as "
                "Parquet.",
                folder=folder,
                features=listed(sorted(unknown_features)),
            )
            raise InputError(message)
        yield log
    except (DeltaError, pa.ArrowException) as error:
        message = tr(
            "The log of the Delta Lake table {folder} cannot be read ({error}). Copy the whole table again, or export "
            "its current rows as Parquet.",
            folder=folder,
            error=str(error).strip(),
        )
        raise InputError(message) from error


def _deleted_bits_by_path(root: Path, deletion_vectors: pa.Table) -> dict[Path, bytes]:
    bits_by_path = {}
    for uri, selection in zip(deletion_vectors["filepath"], deletion_vectors["selection_vector"], strict=True):
        is_kept = selection.values.to_numpy(zero_copy_only=False)
        path = _local_path(root, uri.as_py())
        bits_by_path[path] = np.packbits(~is_kept).tobytes()
    return bits_by_path


def _local_path(root: Path, uri: str) -> Path:
    """The log names a file by a URI, which is usually relative to the table."""
    parts = urlsplit(uri)
    if not parts.scheme:
        return root / unquote(uri)
    if parts.scheme != "file":
        message = tr("The Delta Lake table {root} has rows in {uri}. Only local files are read.", root=root, uri=uri)
        raise InputError(message)
    return Path(url2pathname(parts.path))
