"""Files that are not read are refused for what they are."""

import bz2
import gzip
import io
import lzma
import pickle
import random
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import glasstree as gt

TABLE = pd.DataFrame({"x": [1, 2], "y": ["a", "b"]})
TEXT = TABLE.to_csv(index=False).encode()


def written_by(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def write_document(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("word/document.xml", "<p/>")


NOT_TEXT = [
    (bz2.compress(TEXT), "packed with bzip2"),
    (lzma.compress(TEXT), "packed with xz"),
    (pa.compress(TEXT, "zstd", asbytes=True), "packed with Zstandard"),
    (gzip.compress(tarfile.TarInfo("table.csv").tobuf() + TEXT), "packed with tar"),
    (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "the R format"),
    (gzip.compress(b"X\n\0\0\0\3"), "the R format"),
    (pickle.dumps(TABLE), "the pickle format"),
    (written_by(lambda stream: np.save(stream, np.eye(2))), "the NumPy format"),
    (written_by(TABLE.to_feather), "Feather"),
    (b"\x89HDF\r\n\x1a\n", "HDF5"),
    (b"SQLite format 3\0", "SQLite"),
    (b"%PDF-1.4\n1 0 obj\n", "PDF"),
    (b"\x89PNG\r\n\x1a\n", "PNG"),
    (written_by(write_document), "zip archive"),
    (written_by(TABLE.to_parquet)[:-20], "neither text nor a table"),
    (np.arange(500.0).tobytes(), "neither text nor a table"),
    (bytes(1000), "neither text nor a table"),
    *[(random.Random(size).randbytes(size), "neither text nor a table") for size in (100, 1000, 100_000)],
]


@pytest.mark.parametrize(("content", "message"), NOT_TEXT, ids=lambda value: value if isinstance(value, str) else "")
@pytest.mark.parametrize("encoding", [None, "cp1252", "gbk", "utf-16"])
def test_what_is_not_text_gets_no_advice_on_encodings(read, content, message, encoding):
    with pytest.raises(gt.InputError, match=message) as refusal:
        read(content, encoding=encoding)
    assert "--encoding" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["gbk", "big5", "shift_jis", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("separator", [",", "\x01"])
def test_text_still_gets_that_advice(read, encoding, separator):
    with pytest.raises(gt.InputError, match="--encoding"):
        read(("一,上\n" + "中,三\n" * 2000).replace(",", separator).encode(encoding))


@pytest.mark.parametrize(
    "head",
    [
        "c\td\n\tclass",
        "continuous\tdiscrete\n\t",
        "c\traw ripe\nmeta\tclass",
        "\t\n\tclass",
        "d\tc\nclass",
        "continuous,raw ripe\n,class",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_oranges_lines_are_not_taken_for_rows(read, head, line_end):
    text = f"days\tstate\n{head}\n1\traw\n2\tripe\n".replace("\t", "," if "," in head else "\t")
    with pytest.raises(gt.InputError, match="Orange"):
        read(text.replace("\n", line_end))


def test_rows_of_letters_are_not_oranges(read):
    assert read("x\ty\nc\td\nc\tm\na\tb\n").shape == (3, 2)
    assert read("x\ty\nc\td\n\tc\na\tb\n", header=True).shape == (3, 2)


def test_keel_is_read_as_arff(read):
    head = "@relation r\n@attribute span real[0.0,9.5]\n@attribute bolts integer [0, 3]\n@attribute state{sound,bent}\n"
    table = read(head + "@inputs span, bolts\n@output state\n@data\n0.5, 3, bent\n<null>, 1, sound\n")
    assert table.to_numpy(object, na_value="missing").tolist() == [[0.5, 3, "bent"], ["missing", 1, "sound"]]
