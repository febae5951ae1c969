"""An output has the format that its name promises, and is written whole or the command fails."""

import gzip
import os
import re
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import dask
import pandas as pd
import pytest
import typer.core

import glasstree as gt
from glasstree.cli import app
from glasstree.cli.commands import predict

FIT = ("fit", "rows.csv", "--target", "y", "--no-estimate")
STEPS = ("steps", "rows.csv", "--target", "y")
PREDICT = ("predict", "model.json", "rows.csv")
EXPORT = ("export", "model.json")


def words(value):
    return " ".join(value) if isinstance(value, tuple) else None


@pytest.fixture
def saved(cli, monkeypatch):
    """A table and its model. Dask's tasks run in this thread."""
    table = pd.DataFrame({"x": [row / 8 for row in range(2000)], "y": ["a"] * 1000 + ["b"] * 1000})
    table.to_csv("rows.csv", index=False)
    gt.CARTClassifier(pruning=None).fit(table[["x"]], table["y"]).save("model.json")
    monkeypatch.setattr(predict, "running", lambda _: nullcontext())
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ((*EXPORT, "--to", "rules", "-o"), "r.xlsx"),
        ((*EXPORT, "--to", "svg", "-o"), "p.PNG"),
        ((*EXPORT, "--to", "sql", "-o"), "q.py"),
        ((*EXPORT, "--to", "onnx", "-o"), "m.txt"),
        ((*EXPORT, "--to", "dot", "-o"), "p.svg"),
        ((*EXPORT, "--to", "curve", "-o"), "c.jpg"),
        ((*PREDICT, "-o"), "o.html"),
        ((*PREDICT, "-o"), "o.xls"),
        ((*PREDICT, "-o"), "o.csv.bz2"),
        ((*PREDICT, "-o"), "o.xlsx.gz"),
        ((*PREDICT, "--json", "-o"), "o.csv"),
        ((*PREDICT, "--json", "-o"), "o.jsonl"),
        ((*PREDICT, "--dask", "-o"), "o.xlsx"),
        ((*STEPS, "-o"), "s.docx"),
        ((*STEPS, "--to", "markdown", "-o"), "s.html"),
        ((*STEPS, "--json", "-o"), "s.md"),
        ((*FIT, "--report"), "r.pdf"),
        ((*FIT, "--picture"), "tree"),
        ((*FIT, "-o"), "m.pkl"),
        ((*FIT, "-o"), "m.csv"),
        ((*FIT, "-o"), "m.json.gz"),
        (("compare", "rows.csv", "--target", "y", "--plot"), "p.jpg"),
    ],
    ids=words,
)
def test_a_name_that_promises_another_format_is_refused_before_anything_is_read(cli, command, name):
    assert name in cli(*command, name, status=2).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ((*PREDICT, "-o"), "o.json", b'[{"x":0.0,'),
        ((*PREDICT, "-o"), "o.JSON.gz", b'[{"x":0.0,'),
        ((*PREDICT, "-o"), "o.tab", b"x\ty\t"),
        ((*PREDICT, "-o"), "o.tsv.csv", b"x,y,"),
        ((*PREDICT, "-o"), "o.pq", b"PAR1"),
        ((*PREDICT, "-o"), "o.txt", b"x,y,"),
        ((*PREDICT, "-o"), "scored.2024", b"x,y,"),
        ((*PREDICT, "-o"), "scored.gz", b"x,y,"),
        ((*PREDICT, "--json", "-o"), "o.txt", b"[{"),
        ((*STEPS, "-o"), "s.json", b'{"candidates"'),
        ((*STEPS, "-o"), "s.htm", b"<"),
        ((*EXPORT, "-o"), "p.gv", b"digraph"),
        ((*EXPORT, "-o"), "p.svg.gz", b"<svg"),
        ((*EXPORT, "-o"), "tree.rules", b"CART"),
        ((*EXPORT, "--to", "rules", "-o"), "r.md", b"CART"),
        ((*EXPORT, "--to", "mermaid", "-o"), "p.txt", b"flowchart"),
        ((*EXPORT, "--to", "svg", "-o"), "p.txt", b"<svg"),
        ((*EXPORT, "--to", "svg", "-o"), "p.html", b"<svg"),
        ((*STEPS, "--to", "html", "-o"), "s.txt", b"<"),
        ((*FIT, "--report"), "report.txt", b"<"),
        ((*FIT, "-o"), "churn.model", b'{"format"'),
        ((*FIT, "-o"), "churn", b'{"format"'),
        ((*FIT, "--report"), "report", b"<"),
    ],
    ids=words,
)
def test_a_file_has_the_format_of_its_name_or_else_the_usual_one(cli, saved, command, name, start):
    cli(*command, name)
    content = Path(name).read_bytes()
    assert (gzip.decompress(content) if name.endswith(".gz") else content).startswith(start)


def test_a_folders_name_gives_its_files_their_format(cli, saved):
    cli(*PREDICT, "--dask", "-o", "scored.tsv.gz")
    assert gzip.decompress(Path("scored.tsv.gz/part-0.tsv.gz").read_bytes()).startswith(b"x\ty\t")


def run_on_a_full_disk(arguments, room, stdout=subprocess.DEVNULL, **environment):
    """Run the command in a process whose files cannot grow past `room` bytes."""
    pytest.importorskip("resource")
    script = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "from glasstree.cli import console; console._SECONDS_BETWEEN_LINES = 3600;"  # as in the fixture `cli`
        "from glasstree.cli.app import main; main()"
    )
    # With -X dev, a file that is left open or fails to close is reported.
    command = [sys.executable, "-B", "-X", "dev", "-W", "ignore::DeprecationWarning", "-c", script, *arguments]
    return subprocess.run(command, env=os.environ | environment, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [(PREDICT, "1"), (("show", "model.json"), "1"), ((*EXPORT, "--to", "sql"), ""), (("--version",), "1")],
    ids=words,
)
@pytest.mark.mostly_slow(command=[PREDICT])
def test_standard_output_that_is_cut_short_is_an_error(saved, command, unbuffered):
    with Path("result").open("wb") as result:
        run = run_on_a_full_disk(command, 10, result, PYTHONUNBUFFERED=unbuffered)
    assert run.returncode == 2
    assert run.stderr.endswith("Error: Standard output: File too large.\n")


@pytest.mark.parametrize(
    ("name", "room"), [("o.csv", 4096), ("o.parquet", 4096), ("o.xlsx", 4096), ("o.xlsx", "for the rows alone")]
)
@pytest.mark.mostly_slow(name=["o.csv"])
def test_a_file_that_does_not_fit_is_one_line_and_leaves_nothing(cli, saved, tmp_path, name, room):
    cli(*PREDICT, "-o", name)
    if room == "for the rows alone":
        with zipfile.ZipFile(name) as archive:
            room = archive.getinfo("xl/worksheets/sheet1.xml").file_size - 50
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = run_on_a_full_disk([*PREDICT, "-o", name], room, TMPDIR=str(tmp_path))
    assert run.returncode == 2
    assert re.fullmatch(rf"rows.csv: .*\nError: {name}.*: File too large\.\n", run.stderr), run.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_reader_that_stops_early_gets_no_message():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        run = subprocess.run([sys.executable, "-m", "glasstree", "--version"], stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (1, b"")


def test_windows_does_not_expand_a_question_mark(cli, capfd, monkeypatch):
    Path("R").mkdir()
    Path("rows.csv").write_text("x,y\n?,a\nR,b\nS,b\nS,b\n")
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["glasstree", *FIT, "--na", "?"])
    with pytest.raises(SystemExit):
        app.main()
    assert "Taken as missing: '?'" in capfd.readouterr().err
