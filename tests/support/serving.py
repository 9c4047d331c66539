"""`countermand serve` in a process of its own, on ports that a restart keeps."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.support.assistant import send
from tests.support.process import PATIENCE_SECONDS, free_ports, wait_until

COMMAND = Path(sys.executable).with_name("countermand")
# Rebuilding and verifying give way to every other process, which on a busy machine takes minutes.
_AT_USUAL_PRIORITY = (
    "from countermand.adapters.cli import main, pacing; pacing.NICENESS = 0; main.main()"
)


def get(url, **options):
    return send("GET", url, **options)


def metric(monitor, name, **labels):
    """The sum of the samples that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(get(f"{monitor}/metrics").text)
        for sample in family.samples
        if sample.name == f"countermand_{name}" and labels.items() <= sample.labels.items()
    )


class Node:
    def __init__(self, log_file, **settings):
        port = free_ports(3)
        self.signal, self.gps, self.monitor = (f"http://127.0.0.1:{port + n}" for n in range(3))
        self.log_file = log_file
        self.process = None
        settings = {"port": port, "monitor_port": port + 2} | settings
        # The developer's own settings could point at a real database.
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("COUNTERMAND_")
        } | {f"COUNTERMAND_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [COMMAND, "serve"],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        self.wait_until_ready()
        return self

    def wait_until_ready(self):
        wait_until(lambda: self.process.poll() is not None or self.status() == "ready")
        assert self.process.poll() is None, self.log_file.read_text()

    def status(self):
        with suppress(httpx2.TransportError):
            return get(f"{self.monitor}/readyz").json()["status"]
        return None

    def kill(self):
        """With its workers, as a power cut would."""
        if self.process and self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def command(self, *arguments):
        """Runs another command with this node's settings."""
        return subprocess.run(
            [sys.executable, "-P", "-c", _AT_USUAL_PRIORITY, *map(str, arguments)],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE_SECONDS,
        )

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]
