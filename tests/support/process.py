"""The real `countermand` command in processes of its own, and clients that keep one busy."""

import itertools
import json
import os
import random
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from tests.support.assistant import PATIENCE_SECONDS, Assistant


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)


def start_command(
    folder, *arguments, stderr=subprocess.STDOUT, database_url=None, variant=None, program=None
):
    """A variant is one of those in `variants.py`."""
    program = [program or Path(sys.executable).with_name("countermand")]
    if variant:
        program = [sys.executable, Path(__file__).with_name("variants.py"), variant]
    settings = {
        "COUNTERMAND_LIMIT_SCALE": "1000000",
        "COUNTERMAND_DATABASE_URL": database_url or "",
    }
    return subprocess.Popen(
        [*program, *map(str, arguments), "--data", folder],
        env=os.environ | settings | {"PYTHONSAFEPATH": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )


def run_process(folder, *arguments, exit_code=0, **options):
    """Returns its standard output, and after that its errors if it was meant to fail."""
    with start_command(folder, *arguments, stderr=subprocess.PIPE, **options) as process:
        try:
            output, errors = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert process.returncode == exit_code, output + errors
    return output + errors if exit_code else output


def is_listening(url):
    address = urlsplit(url)
    with socket.socket() as probe:
        return probe.connect_ex((address.hostname, address.port)) == 0


def is_free(port):
    with socket.socket() as probe, suppress(OSError):
        probe.bind(("127.0.0.1", port))
        return True
    return False


@cache
def _first_ports():
    """Each of pytest's workers has its own, since a port is not bound as soon as it is chosen."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    ports = list(range(20_000, 32_000, 10)[worker::workers])
    random.SystemRandom().shuffle(ports)
    return itertools.cycle(ports)


def free_ports(count):
    """The first of a run, below those that the system hands out, so that they stay free."""
    starts = itertools.islice(_first_ports(), 100)
    return next(port for port in starts if all(map(is_free, range(port, port + count))))


def portless(answer):
    """Records link to their pages, and a restart takes another port."""
    return json.loads(re.sub(r"//127\.0\.0\.1:\d+", "//127.0.0.1", json.dumps(answer)))


class Demo:
    """`countermand demo` on a free port."""

    def __init__(self, folder, **options):
        self.options = options
        self.folder = folder
        self.file = folder / "demo.json"
        self.process = None

    def start(self, port=0):
        self.launch(port)
        # The file of an earlier run may still be there, so the announcement comes first.
        self.printed = ""
        while str(self.file) not in self.printed:
            line = self.process.stdout.readline()
            assert line, self.printed
            self.printed += line
        self.secrets = json.loads(self.file.read_text())
        wait_until(lambda: is_listening(self.secrets["signal"]["url"]))
        return self

    def launch(self, port=0):
        self.process = start_command(self.folder, "demo", "--port", port, **self.options)

    def stop(self, signal):
        """Returns the exit code, and what it printed after it had started."""
        self.process.send_signal(signal)
        output, _ = self.process.communicate(timeout=PATIENCE_SECONDS)
        return self.process.returncode, output

    def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            self.process.communicate()

    def command(self, *arguments, **options):
        return run_process(self.folder, *arguments, **self.options | options)

    def assistant(self, token=None):
        signal = self.secrets["signal"]
        return Assistant(lambda: self.secrets["signal"]["url"], token or signal["token"])


class Load:
    """Clients that each create accounts, one after another, and read each one back."""

    def __init__(self, demo):
        self.names = {}
        """By preview token, noted before the apply is sent."""
        self.receipts = {}
        """By preview token."""
        self._demo = demo
        self._serials = itertools.count()
        self._stopping = threading.Event()

    @contextmanager
    def running(self, clients, until_killed=False):
        """Any refusal or wrong answer fails the test when the block ends."""
        self._stopping.clear()
        with ThreadPoolExecutor(clients) as pool:
            self._clients = [pool.submit(self._work, until_killed) for _ in range(clients)]
            try:
                yield self
            finally:
                self._stopping.set()
        for client in self._clients:
            client.result()

    def wait_for_more(self, changes):
        wanted = len(self.receipts) + changes
        wait_until(lambda: len(self.receipts) >= wanted or any(c.done() for c in self._clients))

    def _work(self, until_killed):
        assistant = self._demo.assistant()
        with closing(assistant.http):
            try:
                while not self._stopping.is_set():
                    name = f"Load {next(self._serials)}"
                    token = assistant.preview("create_account", name=name)["token"]
                    self.names[token] = name
                    receipt = self.receipts[token] = assistant.call("apply_change", token=token)
                    assert assistant.fetch(receipt["records"][0])["name"] == {"untrusted": name}
            except httpx2.TransportError:
                if not until_killed:
                    raise
