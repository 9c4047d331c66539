"""Running reads. Most are a few index look-ups, which cost less than handing them to a thread.

So each starts on the event loop, and one that turns out long, or meets a lock, is stopped and run
again on a worker.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from countermand.adapters.store.codec import Codec
from countermand.adapters.store.database import OutOfTime, Snapshot
from countermand.adapters.store.log import Log
from countermand.application.ports import View
from countermand.projections.read_models import Projections, ReadModels

T = TypeVar("T")
EVENT_LOOP_BUDGET_SECONDS = 0.003
WORKERS = 4


class _View(ReadModels):
    log: Log

    @property
    def position(self) -> int:
        return self.position_within(self.log.head())


class _Connections:
    def __init__(self, log: Path, read_models: Path, events: Codec, *, is_hurried: bool) -> None:
        self.log_snapshot = Snapshot(log, is_hurried=is_hurried)
        self.models_snapshot = Snapshot(read_models, is_hurried=is_hurried)
        self.log = Log(self.log_snapshot, events)

    def run(self, query: Callable[[View], T], projections: Projections, acknowledged: int) -> T:
        deadline = time.thread_time() + EVENT_LOOP_BUDGET_SECONDS
        self.log_snapshot.deadline = self.models_snapshot.deadline = deadline
        view = _View(self.models_snapshot, projections, acknowledged)
        view.log = self.log
        try:
            return query(view)
        finally:
            self.log_snapshot.end()
            self.models_snapshot.end()

    def close(self) -> None:
        self.log_snapshot.close()
        self.models_snapshot.close()


class Readers:
    def __init__(
        self, log: Path, read_models: Path, events: Codec, projections: Projections
    ) -> None:
        self._projections = projections
        self._hurried = _Connections(log, read_models, events, is_hurried=True)
        self._workers = ThreadPoolExecutor(WORKERS, "countermand-read")
        self._idle: SimpleQueue[_Connections] = SimpleQueue()
        for _ in range(WORKERS):
            self._idle.put(_Connections(log, read_models, events, is_hurried=False))

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        try:
            return self._hurried.run(query, self._projections, acknowledged)
        except OutOfTime:
            pass
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._workers, self._read_at_leisure, query, acknowledged)

    def close(self) -> None:
        self._workers.shutdown()
        self._hurried.close()
        while not self._idle.empty():
            self._idle.get().close()

    def _read_at_leisure(self, query: Callable[[View], T], acknowledged: int) -> T:
        connections = self._idle.get()
        try:
            return connections.run(query, self._projections, acknowledged)
        finally:
            self._idle.put(connections)
