import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from support import engines


@pytest.fixture(scope="session")
def postgres():
    """A server of our own, on loopback."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(found).parent, "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], check=True, cwd=folder, user=user)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c jit=off -c timezone=Asia/Kolkata"
        run("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            with psycopg.connect(host="127.0.0.1", port=port, user="tester", dbname="postgres", autocommit=True) as db:
                yield db
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "python", "onnx"])
def engine(request):
    if request.param == "postgres":
        return engines.Postgres(request.getfixturevalue("postgres"))
    return {"sqlite": engines.SQLite, "duckdb": engines.DuckDB, "python": engines.Python, "onnx": engines.ONNX}[
        request.param
    ]()
