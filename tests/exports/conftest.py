import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pypmml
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


@pytest.fixture(scope="session")
def pmml():
    """One Java process for all the tests. py4j listens only on loopback, and ends when this process does."""
    if shutil.which("java") is None:
        pytest.skip("Java is not installed, and pypmml needs it")
    pypmml.PMMLContext.getOrCreate(java_opts=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])  # for short runs
    yield engines.PMML()
    pypmml.Model.close()


SERVERS = [pytest.param(name, marks=pytest.mark.programs) for name in ("postgres", "pmml")]


@pytest.fixture(params=["sqlite", "duckdb", "python", "onnx", *SERVERS])
def engine(request):
    if request.param == "pmml":
        return request.getfixturevalue("pmml")
    if request.param == "postgres":
        return engines.Postgres(request.getfixturevalue("postgres"))
    return {"sqlite": engines.SQLite, "duckdb": engines.DuckDB, "python": engines.Python, "onnx": engines.ONNX}[
        request.param
    ]()
