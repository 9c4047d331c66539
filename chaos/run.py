"""One run: clients work while the faults strike, and then the store is read back and verified."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from random import Random

from msgspec import Struct

from chaos.calling import Caller, Inexcusable
from chaos.client import Client
from chaos.cluster import Cluster, CommandFailed
from chaos.counters import Counter, Deals, Progress, stored_keys
from chaos.faults import schedule
from chaos.history import History
from tests.support.process import wait_until

MAX_WRITES_PER_CLIENT = 50_000
WRITES_BETWEEN_FAULTS = 10


class Plan(Struct, frozen=True):
    seed: int
    faults: int
    clients: int
    workers: int
    max_seconds: float


def run(plan: Plan, folder: Path, announce: Callable[[str], None]) -> History:
    with ExitStack() as stack:
        return _Run(plan, stack, Cluster(stack, folder, plan.workers)).carry_out(announce)


class _Run:
    def __init__(self, plan: Plan, stack: ExitStack, cluster: Cluster) -> None:
        self._plan = plan
        self._stack = stack
        self._cluster = cluster
        self._history = History()
        self._started = time.monotonic()
        self._stopping = threading.Event()

    def carry_out(self, announce: Callable[[str], None]) -> History:
        auditor = self._caller("auditor")
        shared = Progress(auditor, "shared objective")
        with ThreadPoolExecutor(self._plan.clients) as pool:
            clients = [pool.submit(self._work, n, shared) for n in range(self._plan.clients)]
            try:
                with self._noting_failure():
                    self._strike(announce)
            finally:
                self._stopping.set()
        for client in clients:
            client.result()
        with self._noting_failure():
            self._history.stored.extend(stored_keys(auditor))
        for subject in ("projections", "log"):
            with self._noting_failure():
                self._cluster.command(subject, "verify")
        return self._history

    def _strike(self, announce: Callable[[str], None]) -> None:
        chance = Random(self._plan.seed)
        for fault in islice(schedule(chance), self._plan.faults):
            self._await_progress()
            if self._stopping.is_set():
                return
            if self._clock() > self._plan.max_seconds:
                raise Inexcusable("the time ran out before the faults did")
            name = fault.__name__.replace("_", " ")
            self._history.faults.append((self._clock(), name))
            announce(f"{self._clock():7.1f} s  {name}")
            fault(self._cluster, chance)
        self._await_progress()

    def _await_progress(self) -> None:
        wanted = len(self._history.writes) + WRITES_BETWEEN_FAULTS
        wait_until(lambda: len(self._history.writes) >= wanted or self._stopping.is_set())

    def _work(self, number: int, shared: Counter) -> None:
        name = f"client {number}"
        caller = self._caller(name)
        client = Client(
            caller, self._history, Random(f"{self._plan.seed} {name} steps"), self._clock
        )
        with self._noting_failure():
            # Nobody else adds to its own counters, so nothing can mask a stale read of them.
            counters: list[Counter] = [
                Deals(caller, f"{name} account"),
                Progress(caller, f"{name} goal"),
                shared,
            ]
            for serial in range(MAX_WRITES_PER_CLIENT):
                if self._stopping.is_set():
                    break
                client.step(counters, f"{name} write {serial}")
            client.await_jobs()
            for counter in counters:
                client.read(counter)

    def _caller(self, name: str) -> Caller:
        caller = Caller(self._cluster, self._history, Random(f"{self._plan.seed} {name}"))
        return self._stack.enter_context(closing(caller))

    def _clock(self) -> float:
        return time.monotonic() - self._started

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (Inexcusable, CommandFailed) as failure:
            self._history.failures.append(f"failed: {failure}")
            self._stopping.set()
