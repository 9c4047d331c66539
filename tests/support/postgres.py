"""A throwaway PostgreSQL server on loopback, run from the installed binaries."""

import atexit
import functools
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.process import PATIENCE_SECONDS, free_ports
from tests.support.programs import missing


@functools.cache
def binaries():
    """Their folder."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    if initdb := newest or shutil.which("initdb"):
        return Path(initdb).resolve().parent
    return missing("PostgreSQL's server binaries are not installed.")


def query(url, statement, *parameters):
    """Reaches into a database from outside."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


class PostgresServer:
    """Started when made. Keyword arguments are server settings."""

    def __init__(self, **settings):
        initdb = binaries() / "initdb"
        self.password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="countermand-postgres-"))
        self.settings = {"shared_buffers": "64MB", "max_connections": 200} | settings
        self._process = None
        self._serials = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        (self.folder / "password").write_text(self.password)
        for path in (self.folder, self.folder / "password") if self._as else ():
            shutil.chown(path, "nobody")
        self.port = free_ports(1)
        options = "-D data -U countermand --pwfile password -A password -E UTF8 --no-locale -N"
        subprocess.run(
            [initdb, *options.split()],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self._as,
        )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def url(self, database="postgres", schema="public"):
        address = f"countermand:{self.password}@127.0.0.1:{self.port}"
        return f"postgresql://{address}/{database}?options=-csearch_path%3D{schema}"

    def new_url(self):
        """The URL of a new, empty schema."""
        schema = f"store{next(self._serials)}"
        query(self.url(), f"CREATE SCHEMA {schema}")
        return self.url(schema=schema)

    @contextmanager
    def schema(self):
        """Like `new_url`, and drops the schema afterwards."""
        url = self.new_url()
        try:
            yield url
        finally:
            query(url, f"DROP SCHEMA {url.rpartition('%3D')[2]} CASCADE")

    def start(self):
        settings = self.settings | {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        log = self.folder / "server.log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                [binaries() / "postgres", "-D", "data", *options],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                **self._as,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)

    def stop(self, crash=False):
        """A crash skips the checkpoint, so the next start recovers from the write-ahead log."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait(PATIENCE_SECONDS)

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)


@functools.cache
def shared_server():
    """The one for this process. A test that stops a server makes its own."""
    server = PostgresServer()
    atexit.register(server.close)
    return server
