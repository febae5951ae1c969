"""Choosing an output's format from its name.

A file is written in the format that its suffix promises, or else it is refused. So no .xlsx file ever holds CSV.
"""

from collections.abc import Sequence
from pathlib import Path

from glasstree.errors import InputError
from glasstree.file_types import Format
from glasstree.language import join_items, tr

# Any other suffix, such as .out, .model or .v2, promises no format.
_SUFFIXES_OF_FORMATS = {
    "tables": "csv tsv tab psv parquet pq feather arrow ipc orc avro arff dbf sav dta xpt sas7bdat rds rda rdata mat",
    "workbooks": "xlsx xls xlsm xlsb xltx ods numbers",
    "databases": "db sqlite sqlite3 duckdb mdb accdb h5 hdf hdf5 nc",
    "structured text": "json jsonl ndjson xml yaml yml toml",
    "documents": "txt md markdown rst tex html htm xhtml mhtml pdf doc docx odt rtf pages epub ppt pptx odp ipynb",
    "pictures": "png svg svgz jpg jpeg gif bmp tif tiff webp avif heic ico eps ps emf wmf",
    "diagrams": "dot gv mmd mermaid graphml drawio vsdx",
    "programs": "sql py r js ts java c cpp cs go rs scala sas",
    "models": "glasstree onnx pmml pkl pickle joblib skops npy npz pt pth safetensors tflite",
    "archives": "zip gz gzip tar tgz bz2 xz zst lz4 7z rar",
}
_KNOWN_SUFFIXES = {f".{suffix}" for suffix in " ".join(_SUFFIXES_OF_FORMATS.values()).split()}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def named_format(path: Path | None, formats: Sequence[Format]) -> Format | None:
    """The format, among these, that the file's suffix selects."""
    suffix = _suffix(path)
    for candidate in formats:
        if suffix in candidate.suffixes:
            return candidate
    return None


def choose_format(flag: str, path: Path | None, formats: Sequence[Format], *, needs_suffix: bool = False) -> Format:
    """The format to write: the one that the suffix selects, or else the first. Call it before any long work.

    With `needs_suffix` there is no default, and the suffix must select a format. `flag` is for messages.
    """
    chosen = named_format(path, formats)
    if chosen is None:
        default = formats[0]
        suffix = _suffix(path)
        promises_another_format = suffix in _KNOWN_SUFFIXES and suffix not in default.also_fits
        if needs_suffix or promises_another_format:
            raise _wrong_suffix(flag, path, formats)
        chosen = default
    if path is not None and is_gzipped(path) and not chosen.can_be_gzipped:
        message = tr(
            "{flag} writes {format} here, which is not gzipped. Leave .gz off {path}.",
            flag=flag,
            format=tr(chosen.name),
            path=path,
        )
        raise InputError(message)
    return chosen


def check_format(flag: str, path: Path | None, file_format: Format) -> None:
    """Refuse a name that promises another format."""
    choose_format(flag, path, [file_format])


def _wrong_suffix(flag: str, path: Path | None, formats: Sequence[Format]) -> InputError:
    names = [tr(candidate.name) for candidate in formats]
    suffixes = [candidate.suffixes[0] for candidate in formats]
    if len(formats) == 1:
        suffixes += formats[0].also_fits
    message = tr(
        "{flag} writes {formats} here, so its name must end in {suffixes}, unlike {path}.",
        flag=flag,
        formats=_join_with_or(names),
        suffixes=_join_with_or(suffixes),
        path=path,
    )
    return InputError(message)


def _suffix(path: Path | None) -> str:
    """The suffix that names the format. For rows.CSV.gz it is .csv."""
    if path is None:
        return ""
    name = Path(path.stem) if is_gzipped(path) else path
    return name.suffix.lower()


def _join_with_or(words: Sequence[str]) -> str:
    *others, last = words
    return tr("{others} or {last}", others=join_items(others), last=last) if others else last
