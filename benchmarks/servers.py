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

START_TIMEOUT_SECONDS = 60
# The limiter does all its work, but nothing reaches a limit.
_ENVIRONMENT = {"COUNTERMAND_LIMIT_SCALE": "1000000"}


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def cpu_seconds(self) -> float:
        """Of all its threads. NaN where there is no /proc."""
        try:
            fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return float("nan")
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def countermand(folder: Path) -> AbstractContextManager[Server]:
    return _serving(command(folder, "serve", "--port", "0"), "Signal")


def command(folder: Path, *arguments: str) -> list[str | Path]:
    return [Path(sys.executable).with_name("countermand"), *arguments, "--data", folder]


def environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith("COUNTERMAND_")} | _ENVIRONMENT


def baseline(database: Path) -> AbstractContextManager[Server]:
    return _serving([sys.executable, "-m", "benchmarks.usual_server", database], "Baseline")


@contextmanager
def _serving(command: Sequence[str | Path], title: str) -> Iterator[Server]:
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = (re.match(rf"{title}: .*:(\d+)/mcp", line) for line in process.stdout or ())
            if not (found := next(filter(None, announced), None)):
                raise RuntimeError(f"{title} did not start.")
            _wait_for(int(found[1]))
            yield Server(process.pid, int(found[1]))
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
            time.sleep(0.05)
