"""Reading Parquet files. Whole files, pieces of them and the files of Delta Lake tables all go through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from glasstree.arrays import Array
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.limits import check_size, too_large_error, unpacking_limit
from glasstree.tables.raw import NoRowsError, RawTable, Source

PARQUET_MAGIC = b"PAR1"  # A Parquet file starts and ends with these bytes.
_INDEX_COLUMN_PREFIXES = ("__index_level_", "__null_dask_index__")  # pandas and Dask store row labels under these


def read_parquet(
    file: Path | pa.NativeFile, n_bytes: int, source: Source, row_groups: range | None = None, n_rows_before: int = 0
) -> RawTable:
    """Read a file of `n_bytes`, or only some of its row groups, which come after `n_rows_before` other rows."""
    table = read_row_groups(file, n_bytes, source, row_groups)
    row_numbers = n_rows_before + np.arange(1, table.num_rows + 1)
    return from_arrow_table(table, source, row_numbers)


def in_arrow_memory(content: bytes) -> pa.NativeFile:
    """Copy a file's content into memory that Arrow owns.

    Arrow's threads may release a file while Python is exiting. If its bytes are Python's own, the process aborts.
    """
    copy = pa.BufferOutputStream()
    copy.write(content)
    return pa.BufferReader(copy.getvalue())


def read_row_groups(
    file: Path | pa.NativeFile, n_bytes: int, source: Source, row_groups: range | None = None
) -> pa.Table:
    """The rows of these groups, or of all, as Arrow gives them. Their size is checked before they are unpacked."""
    import pyarrow.parquet as pq

    # Spark and Hive write times as INT96. In Arrow's usual nanoseconds, years outside 1677 to 2262 would wrap around.
    with parquet_errors(source), pq.ParquetFile(file, coerce_int96_timestamp_unit="us") as parquet_file:
        if row_groups is None:
            row_groups = range(parquet_file.num_row_groups)
        group_metadata = [parquet_file.metadata.row_group(group) for group in row_groups]
        n_rows = sum(group.num_rows for group in group_metadata)
        n_unpacked_bytes = sum(group.total_byte_size for group in group_metadata)
        check_size(source, n_rows, parquet_file.metadata.num_columns)
        limit = unpacking_limit(n_bytes)
        if max(n_unpacked_bytes, n_rows) > limit:
            raise too_large_error(source, limit)
        table = parquet_file.read_row_groups(row_groups)
        table.validate(full=True)
    check_distinct_names(table, source)
    return table


def check_distinct_names(table: pa.Table, source: Source) -> None:
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(tr("{file} has several columns of the same name. Give each its own.", file=source.name))


def from_arrow_table(table: pa.Table, source: Source, row_numbers: Array) -> RawTable:
    if table.num_rows == 0:
        raise NoRowsError(tr("{file} has no rows. It needs at least one.", file=source.name))
    names = [name for name in table.column_names if not name.startswith(_INDEX_COLUMN_PREFIXES)]
    columns = {name: table[name].combine_chunks() for name in names}
    return RawTable(replace(source, unit="row"), columns, row_numbers, has_declared_types=True)


@contextmanager
def parquet_errors(source: Source) -> Iterator[None]:
    """Turn Arrow's errors into one that names the file."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        message = tr(
            "{file} is a damaged Parquet file ({error}). Copy or write it again.", file=source.name, error=error
        )
        raise InputError(message) from error
