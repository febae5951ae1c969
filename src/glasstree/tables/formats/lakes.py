"""Recognising the folders of data-lake formats, such as Delta Lake and Iceberg.

Their files also hold rows that were replaced or deleted, so reading every file in the folder would give a wrong table.
"""

from pathlib import Path

from glasstree.errors import InputError
from glasstree.language import tr, tr_noop

_SEVEN_DIGITS = "[0-9]" * 7
# By format, a glob pattern that matches in the top folder of a table. Every folder below it belongs to the table.
_ROOT_PATTERNS = {
    tr_noop("an Apache Iceberg table"): "metadata/[v0-9]*.metadata.json*",
    tr_noop("an Apache Hudi table"): ".hoodie",
    tr_noop("an Apache Paimon table"): "snapshot/snapshot-[0-9]*",
    tr_noop("a Lance table"): "_versions/*.manifest",
}
# By format, a glob pattern that matches in a folder of data files.
_DATA_PATTERNS = {
    tr_noop("a transactional Hive table"): f"delta_{_SEVEN_DIGITS}*_{_SEVEN_DIGITS}*",
    tr_noop("a compacted transactional Hive table"): f"base_{_SEVEN_DIGITS}*",
    tr_noop("a DuckLake table"): "ducklake-*.parquet",
}


def is_delta_table(folder: Path) -> bool:
    return (folder / "_delta_log").is_dir()


def enclosing_delta_table(folder: Path) -> Path | None:
    """The Delta Lake table that this folder is, or is a part of. A table in any other such format is refused."""
    resolved = folder.resolve()
    for candidate in (resolved, *resolved.parents):
        if is_delta_table(candidate):  # This is asked first, since it may also carry metadata for Iceberg or Hudi.
            return candidate
        _refuse_formats(candidate, _ROOT_PATTERNS)
    _refuse_formats(folder, _DATA_PATTERNS)
    return None


def check_plain_folder(folder: Path) -> None:
    """Refuse a folder in any of the formats that are not read."""
    _refuse_formats(folder, _ROOT_PATTERNS | _DATA_PATTERNS)


def _refuse_formats(folder: Path, patterns: dict[str, str]) -> None:
    for description, pattern in patterns.items():
        if any(folder.glob(pattern)):
            message = tr(
                "{folder} is {description}. Its files also hold replaced and deleted rows, and of such formats only "
                "Delta Lake is read. Export its current rows as Parquet, to a folder outside it.",
                folder=folder,
                description=tr(description),
            )
            raise InputError(message)
