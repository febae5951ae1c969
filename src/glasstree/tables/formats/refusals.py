"""Recognising the files that are not read, so that each is refused for what it is."""

import re

from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tables.raw import Source

# These are patterns for a file's first bytes.
_START_BY_PACKING = {
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "7z": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "tar": rb".{257}ustar(?:\0|  \0)",
}
_START_BY_FORMAT = {
    "R": rb"RD[ABX][23]\n|X\n\0\0\0",
    "pickle": rb"\x80[\x02-\x05]",
    "NumPy": rb"\x93NUMPY",
    "HDF5": rb"\x89HDF",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "Feather (Arrow)": rb"ARROW1\0\0|FEA1\0",
    "SQLite": rb"SQLite format 3\0",
    "SAS CPORT": rb"\*\*COMPRESSED\*\* ",
    "SAS catalog": rb"\0{12}\xc2\xea\x81\x63",
    "PDF": rb"%PDF-\d",
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff",
}

_ORANGE_TYPE = re.compile(rb"[cdst]|continuous|discrete|string|time")
_ORANGE_ROLES = re.compile(rb"(?:(?:class|meta|ignore|weight|[cimw]|\S+=\S+)(?: +|$))*+")
_HEAD_LINES = re.compile(rb"[^\r\n]++(?:\r\n?+|\n)([^\r\n]++)(?:\r\n?+|\n)([^\r\n]++)[\r\n]")


def check_not_refused_format(content: bytes, source: Source) -> None:
    for packing, start in _START_BY_PACKING.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(tr("{file} is packed with {format}. Unpack it first.", file=source.name, format=packing))
    for name, start in _START_BY_FORMAT.items():
        if re.match(start, content):
            message = tr(
                "{file} is in the {format} format, which is not read. Save the table as CSV or Parquet.",
                file=source.name,
                format=name,
            )
            raise InputError(message)


def check_not_orange(content: bytes, source: Source) -> None:
    """Below its names, Orange writes a line of types and a line of roles, which would be taken for rows."""
    head = _HEAD_LINES.match(content)
    if head is None:
        return
    separator = b"\t" if b"\t" in head[0] else b","
    types, roles = ([cell.strip() for cell in line.split(separator)] for line in head.groups())
    # A type may also be blank, or list the categories between spaces.
    are_types = all(not cell or b" " in cell or _ORANGE_TYPE.fullmatch(cell) for cell in types)
    are_roles = all(map(_ORANGE_ROLES.fullmatch, roles))
    is_unlike_data = b"class" in roles or (any(map(_ORANGE_TYPE.fullmatch, types)) and any(len(c) != 1 for c in roles))
    if len(types) > 1 and are_types and are_roles and is_unlike_data:
        message = tr(
            "{file} has Orange's lines of types and roles, which are not read. Delete lines 2 and 3, and give the "
            "roles with --target, --ignore and --categorical. If those lines are data, add --header.",
            file=source.name,
        )
        raise InputError(message)
