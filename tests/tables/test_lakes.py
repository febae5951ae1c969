"""Parquet as Spark writes it, and folders that also hold dead rows. Each is read in memory, and piece by piece."""

import datetime as dt
import json
import struct
import sys
import uuid
import zlib
from contextlib import nullcontext
from pathlib import Path

import dask
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import glasstree as gt
from glasstree.cli.commands import fit, predict
from glasstree.tables import pieces
from glasstree.tables.raw import Options

FIT = ("--target", "y", "--pruning", "none", "--no-estimate", "-o", "model.json")
FAR_TIMES = [dt.datetime(1, 1, 1), dt.datetime(2024, 1, 1, 9, 30, 0, 123456), dt.datetime(9999, 12, 31)]


@pytest.fixture(autouse=True)
def without_a_cluster(cli, monkeypatch):
    for command in (fit, predict):
        monkeypatch.setattr(command, "running", lambda _: nullcontext())
    with dask.config.set(scheduler="synchronous"):
        yield


def sales(start=0, stop=20):
    numbers = range(start, stop)
    return pa.table(
        {
            "x": [float(number) for number in numbers],
            "shop": [["007", "a b/%20", None][number % 3] for number in numbers],
            "y": ["low" if number < 10 else "high" for number in numbers],
        }
    )


def records(table):
    return sorted(table.astype(object).where(table.notna(), None).to_dict("records"), key=lambda record: record["x"])


def rows_of(folder):
    """The rows, which must be the same in memory and in pieces."""
    opened = [pieces.open_piece(piece, Options()) for piece in pieces.find_pieces(Path(folder))]
    in_pieces = pa.concat_tables(pa.table(raw.columns) for raw in opened if raw is not None)
    whole = records(gt.read_table(folder))
    assert whole == in_pieces.sort_by("x").to_pylist()
    return whole


def commit(folder, *actions):
    log = Path(folder, "_delta_log")
    version = len(list(log.glob("*.json")))
    (log / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def logged(folder, kind):
    lines = Path(folder, "_delta_log", f"{0:020}.json").read_text().splitlines()
    return next(action[kind] for action in map(json.loads, lines) if kind in action)


def replace_file(folder, table, **options):
    """Write the table's only file again, as another program would have."""
    (path,) = Path(folder).rglob("*.parquet")
    pq.write_table(table, path, **options)


def delete_by_vector(folder, rows):
    """Mark rows of the table's only file as deleted, as Spark does. `deltalake` itself would write the file again."""
    magic, n_bitmaps, cookie, n_containers, offset = 1681511377, 1, 12346, 1, 16
    bitmap = struct.pack(f"<IIHHI{len(rows)}H", cookie, n_containers, 0, len(rows) - 1, offset, *rows)
    vector = struct.pack("<IQI", magic, n_bitmaps, 0) + bitmap
    path = Path(folder, f"deletion_vector_{uuid.UUID(int=0)}.bin")
    path.write_bytes(struct.pack(">BI", 1, len(vector)) + vector + struct.pack(">I", zlib.crc32(vector)))
    descriptor = {
        "storageType": "u",
        "pathOrInlineDv": "0" * 20,  # the UUID, in Z85
        "offset": 1,
        "sizeInBytes": len(vector),
        "cardinality": len(rows),
    }
    added = logged(folder, "add")
    removed = {"path": added["path"], "dataChange": True}
    commit(folder, {"remove": removed}, {"add": added | {"deletionVector": descriptor}})


@pytest.mark.parametrize("flags", [(), ("--dask",)])
@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_times_keep_their_years(cli, flags, store_schema):
    table = pa.table({"until": FAR_TIMES, "y": ["past", "present", "open"]})
    pq.write_table(table, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert gt.read_table("spark.parquet")["until"].tolist() == FAR_TIMES
    cli("fit", "spark.parquet", *FIT, *flags)
    cli("predict", "model.json", "spark.parquet", "-o", "scored.parquet", *flags)
    assert pq.read_table("scored.parquet").to_pydict() == table.to_pydict() | {"prediction": table["y"].to_pylist()}


def test_int96_times_in_a_delta_table():
    table = pa.table({"until": pa.array(FAR_TIMES, pa.timestamp("us", "UTC"))})
    write_deltalake("sales", table)
    replace_file("sales", table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert gt.read_table("sales")["until"].tolist() == [time.replace(tzinfo=dt.UTC) for time in FAR_TIMES]


@pytest.mark.parametrize("partition_by", [None, ["shop"]])
@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_only_the_current_rows_of_a_delta_table_count(partition_by, mapping):
    settings = {"delta.columnMapping.mode": mapping}
    write_deltalake("sales 1%", sales(0, 15), partition_by=partition_by, configuration=settings)
    DeltaTable("sales 1%").delete("x = 0")
    DeltaTable("sales 1%").create_checkpoint()
    write_deltalake("sales 1%", sales(15, 20), mode="append")
    assert rows_of("sales 1%") == sales(1, 20).to_pylist()


def test_rows_that_a_deletion_vector_marks_do_not_count(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 1)
    write_deltalake("sales 1%", sales(), configuration={"delta.enableDeletionVectors": "true"})
    replace_file("sales 1%", sales(), row_group_size=3)
    deleted = [1, 3, 4, 5, 10]
    delete_by_vector("sales 1%", deleted)
    assert rows_of("sales 1%") == [row for row in sales().to_pylist() if row["x"] not in deleted]


@pytest.mark.parametrize("flags", [(), ("--dask",)])
def test_the_commands_on_a_delta_table(cli, flags):
    write_deltalake("sales", sales(50, 60))
    write_deltalake("sales", sales(), mode="overwrite")
    DeltaTable("sales").delete("x = 0")
    assert "19 rows" in cli("fit", "sales", *FIT, *flags).out
    cli("predict", "model.json", "sales", "-o", "scored.parquet", *flags)
    assert records(pd.read_parquet("scored.parquet")) == [
        row | {"prediction": row["y"]} for row in sales(1, 20).to_pylist()
    ]


@pytest.mark.parametrize("flags", [(), ("--dask",)])
@pytest.mark.parametrize(
    "values", [("north", "south"), (True, False), (1, 2), (dt.date(2024, 1, 1), dt.date(2024, 6, 1))], ids=str
)
def test_a_column_that_was_added_later_is_missing_in_older_files(cli, flags, values):
    write_deltalake("sales", pa.table({"x": [0.5] * 4, "y": ["a"] * 4}))
    later = pa.table({"x": [0.5] * 4, "y": ["a", "b"] * 2, "added": values * 2})
    write_deltalake("sales", later, mode="append", schema_mode="merge")
    assert gt.read_table("sales")["added"].isna().tolist() == [True] * 4 + [False] * 4
    cli("fit", "sales", *FIT, *flags)
    assert json.loads(cli("evaluate", "model.json", "sales", "--json").out)["accuracy"] == 1


def test_a_partition_of_a_delta_table_and_a_folder_of_tables(cli):
    write_deltalake("all/year=2024", sales(), partition_by=["y"])
    DeltaTable("all/year=2024").delete("x = 0")
    assert rows_of("all/year=2024/y=low") == sales(1, 10).to_pylist()
    write_deltalake("all/year=2025", sales(20, 25))
    assert "24 rows, 3 features" in cli("fit", "all", *FIT, "--dask").out


@pytest.mark.parametrize("flags", [(), ("--dask",)])
def test_a_delta_table_that_cannot_be_read_says_why(cli, monkeypatch, flags):
    def refusal(folder):
        return cli("fit", folder, *FIT, *flags, status=2).err

    for folder in ("emptied", "incomplete", "damaged", "newer"):
        write_deltalake(folder, sales())
    DeltaTable("emptied").delete()
    assert "no rows in the latest version" in refusal("emptied")
    next(Path("incomplete").glob("*.parquet")).unlink()
    assert "lacks its file" in refusal("incomplete")
    commit("damaged", {"add": 5})
    assert "The log of the Delta Lake table damaged cannot be read" in refusal("damaged")
    features = {"readerFeatures": ["rowMagic"], "writerFeatures": ["rowMagic"]}
    commit("newer", {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    assert "rowMagic" in refusal("newer")
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "extra 'dask'" in refusal("newer")


@pytest.mark.parametrize(
    ("mark", "name"),
    [
        ("metadata/v2.metadata.json", "Iceberg"),
        ("metadata/00001-8c1f.gz.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("snapshot/snapshot-1", "Paimon"),
        ("_versions/1.manifest", "Lance"),
        ("data/delta_0000001_0000001_0000/000000_0", "Hive"),
        ("data/base_0000005/000000_0", "Hive"),
        ("data/ducklake-0197.parquet", "DuckLake"),
    ],
)
def test_other_formats_with_dead_rows_are_refused_by_name(cli, mark, name):
    for path in (Path("lake/sales", mark), Path("lake/sales/data/a.parquet")):
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(sales(), path)
    for folder in ("lake", "lake/sales", "lake/sales/data"):
        assert name in cli("fit", folder, *FIT, "--dask", status=2).err
    assert name in cli("fit", "lake/sales/data", *FIT, status=2).err
