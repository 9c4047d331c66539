"""Starting the servers, each as one process on loopback."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.load import HOST
from benchmarks.places import Place, command

START_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    start_up_seconds: float

    def megabytes(self, measure: str = "VmRSS") -> float:
        return megabytes(self.pid, measure)

    def cpu_seconds(self) -> float:
        """Of all its threads. NaN where there is no /proc."""
        try:
            fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return float("nan")
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, measure: str) -> float:
    """Resident now with VmRSS, or at its peak with VmHWM. NaN if /proc does not say."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition(f"{measure}:")[2].split()[0]) * 1024 / 1e6
    except (OSError, IndexError):
        return float("nan")


def countermand(place: Place, title: str = "Signal") -> AbstractContextManager[Server]:
    return _serving(command("serve", "--port", "0"), place, title)


def baseline(place: Place) -> AbstractContextManager[Server]:
    module = [sys.executable, "-m", "benchmarks.usual_server"]
    return _serving([*module, place.folder, place.database_url or ""], place, "Baseline")


@contextmanager
def _serving(program: Sequence[str | Path], place: Place, title: str) -> Iterator[Server]:
    started, environment = time.perf_counter(), place.environment
    with subprocess.Popen(program, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = (re.match(rf"{title}: .*:(\d+)/mcp", line) for line in process.stdout or ())
            if not (found := next(filter(None, announced), None)):
                raise RuntimeError(f"{title} did not start.")
            _wait_for(int(found[1]))
            yield Server(process.pid, int(found[1]), time.perf_counter() - started)
        finally:
            process.terminate()


def _wait_for(port: int) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while True:
        try:
            return socket.create_connection((HOST, port)).close()
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)
