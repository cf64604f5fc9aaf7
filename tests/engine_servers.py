"""Real database engines for tests and benchmarks: in this process, or scratch servers on loopback.

RULEC_POSTGRES_URL and RULEC_MYSQL_URL name servers to use instead; tests create tables in them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from rulec.data.database import connect
from rulec.errors import RulecError

ENGINES = ("sqlite", "duckdb", "postgres", "mysql", "clickhouse", "spark")
PASSWORD = "s3cret-of-tests"
_PACKAGES = {"postgres": "psycopg", "mysql": "pymysql", "clickhouse": "chdb", "spark": "pyspark"}
_PROGRAMS = {"postgres": "initdb", "mysql": "mariadbd", "spark": "java"}


def absence(engine):
    """Why an engine cannot run here, or None if it can."""
    if engine in _PACKAGES and find_spec(_PACKAGES[engine]) is None:
        return f"{engine} needs the Python package {_PACKAGES[engine]}"
    if engine in _PROGRAMS and not _given_url(engine) and not _program(_PROGRAMS[engine]):
        return f"{engine} needs the program {_PROGRAMS[engine]}; see .ci/install-engines"
    return None


class Engines(ExitStack):
    """Starts each engine when its URL is first asked for, and stops them all on leaving."""

    def __init__(self):
        super().__init__()
        self._urls = {}

    def url(self, engine):
        if engine not in self._urls:
            self._urls[engine] = _given_url(engine) or self._start(engine)
        return self._urls[engine]

    def _start(self, engine):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="rulec-")))
        if engine in ("postgres", "mysql"):
            return self.enter_context((_postgres if engine == "postgres" else _mariadb)(folder))
        if engine == "spark":
            from rulec.data.engines.spark import local_session

            os.environ["PYSPARK_PYTHON"] = sys.executable
            self.callback(local_session({"spark.sql.warehouse.dir": str(folder)}).stop)
            return "spark://"
        if engine == "clickhouse":
            url = f"chdb:///{folder}"
            self.enter_context(connect(url))  # Keeps the engine up between other connections.
            return url
        path = folder / f"test.{engine}"
        import_module("sqlite3" if engine == "sqlite" else engine).connect(path).close()
        return f"{engine}:///{path}"


def _given_url(engine):
    return os.environ.get(f"RULEC_{engine.upper()}_URL")


def _program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *Path("/usr/lib/postgresql").glob("*/bin")]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _postgres(folder):
    port, data = _free_port(), folder / "data"
    (folder / "password").write_text(PASSWORD)
    prepare = [_program("initdb"), "-D", data, "-U", "rulec", "-A", "scram-sha-256", "-N"]
    prepare += [f"--pwfile={folder / 'password'}", "-E", "UTF8", "--locale=C"]
    serve = [_program("postgres"), "-D", data, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    url = f"postgresql://rulec:{PASSWORD}@127.0.0.1:{port}/postgres"
    with _server(folder, prepare, serve, url, signal.SIGINT):
        yield url


@contextmanager
def _mariadb(folder):
    port = _free_port()
    (folder / "start.sql").write_text(
        f"CREATE DATABASE rulec CHARACTER SET utf8mb4;\n"
        f"CREATE USER rulec@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        f"GRANT ALL ON *.* TO rulec@'127.0.0.1';\n"
    )
    common = ["--no-defaults", f"--datadir={folder / 'data'}", "--innodb-log-file-size=8M"]
    prepare = [_program("mariadb-install-db"), *common, "--skip-test-db"]
    serve = [_program("mariadbd"), *common, "--bind-address=127.0.0.1", f"--port={port}"]
    serve += [f"--socket={folder / 'socket'}", f"--init-file={folder / 'start.sql'}"]
    serve += ["--skip-name-resolve", "--innodb-flush-log-at-trx-commit=0"]
    url = f"mysql://rulec:{PASSWORD}@127.0.0.1:{port}/rulec"
    with _server(folder, prepare, serve, url, signal.SIGTERM):
        yield url


@contextmanager
def _server(folder, prepare, serve, url, stop_signal):
    user = "nobody" if os.geteuid() == 0 else None  # Neither server will run as root.
    if user:
        shutil.chown(folder, user)
    with (folder / "log").open("w") as log:
        how = {"user": user, "cwd": folder, "stdout": log, "stderr": log}
        if subprocess.run(prepare, **how).returncode:
            raise RuntimeError((folder / "log").read_text())
        with subprocess.Popen(serve, **how) as process:
            try:
                _wait_for(url, process, folder / "log")
                yield
            finally:
                process.send_signal(stop_signal)


def _wait_for(url, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with connect(url):
                return
        except RulecError:
            time.sleep(0.1)
    raise RuntimeError(f"the server did not start:\n{log.read_text()}")
