"""One client: it writes through either node, retries, and reads back from both."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random

from chaos.calling import PATIENCE_SECONDS, RETRY_SECONDS, Answer, Caller, Inexcusable
from chaos.cluster import NODES
from chaos.counters import Counter
from chaos.history import History, Read, Write

SHARE_RACED = 0.2
SHARE_ABANDONED = 0.1
SHARE_JOBS = 0.01


class Client:
    def __init__(
        self, caller: Caller, history: History, chance: Random, clock: Callable[[], float]
    ) -> None:
        self._caller = caller
        self._history = history
        self._chance = chance
        self._clock = clock
        self._jobs: list[str] = []

    def step(self, counters: Sequence[Counter], key: str) -> None:
        if self._chance.random() < SHARE_JOBS:
            report = self._caller.preview("create_sales_report")
            self._jobs.append(self._caller.insist("signal", "apply_change", report)["change_id"])
        counter = self._chance.choice(counters)
        self._write(counter, key)
        self.read(counter)

    def read(self, counter: Counter) -> None:
        for node in self._chance.sample(range(NODES), NODES):
            sent_at = self._clock()
            if answer := self._caller.attempt(node, *counter.read):
                value = int(answer[counter.member])
                self._history.reads.append(Read(counter.name, node, sent_at, self._clock(), value))

    def await_jobs(self) -> None:
        """Each must end well and with one report, whichever node died while running it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for job in self._jobs:
            while True:
                change = self._caller.insist("signal", "fetch", {"id": job})
                if change["status"] == "applied" and len(change["results"]) == 1:
                    break
                if change["status"] not in ("queued", "running") or time.monotonic() > deadline:
                    raise Inexcusable(f"the job of {job} is left as {change}")
                time.sleep(RETRY_SECONDS)

    def _write(self, counter: Counter, key: str) -> None:
        call = counter.increment(self._caller, key)
        write = Write(counter.name, key, self._clock())
        self._history.writes.append(write)

        def note(receipt: Answer | None) -> None:
            if receipt:
                write.acknowledged_at = write.acknowledged_at or self._clock()
                write.changes.add(receipt["change_id"])

        nodes = self._chance.sample(
            range(NODES), NODES if self._chance.random() < SHARE_RACED else 1
        )
        with ThreadPoolExecutor(len(nodes)) as pool:
            list(pool.map(lambda node: note(self._caller.attempt(node, *call)), nodes))
        if not write.changes and self._chance.random() > SHARE_ABANDONED:
            note(self._caller.insist(*call))
