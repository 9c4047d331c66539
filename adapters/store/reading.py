"""Running reads. Most are a few index look-ups, which cost less than handing them to a thread.

So each starts on the event loop, and one that turns out long, or meets a lock, is stopped and run
again on a worker.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from countermand.adapters.pool import BoundedPool
from countermand.adapters.store.codec import Codec
from countermand.adapters.store.database import OutOfTime, Snapshot
from countermand.adapters.store.log import Log
from countermand.application.ports import View
from countermand.projections.read_models import Projections, ReadModels

T = TypeVar("T")
EVENT_LOOP_BUDGET_SECONDS = 0.003
WORKERS = 4
MAX_WAITING = 512


class _View(ReadModels):
    log: Log

    @property
    def position(self) -> int:
        return self.position_within(self.log.head())


class _Connections:
    def __init__(
        self,
        log: Path,
        read_models: Path,
        events: Codec,
        projections: Projections,
        *,
        is_hurried: bool,
    ) -> None:
        self.log_snapshot = Snapshot(log, is_hurried=is_hurried)
        self.models_snapshot = Snapshot(read_models, is_hurried=is_hurried)
        self._log = Log(self.log_snapshot, events)
        self._projections = projections

    def begin(self, acknowledged: int) -> View:
        view = _View(self.models_snapshot, self._projections, acknowledged)
        view.log = self._log
        return view

    def end(self) -> None:
        self.log_snapshot.end()
        self.models_snapshot.end()

    def close(self) -> None:
        self.log_snapshot.close()
        self.models_snapshot.close()


class Readers:
    def __init__(
        self, log: Path, read_models: Path, events: Codec, projections: Projections
    ) -> None:
        connect = partial(_Connections, log, read_models, events, projections)
        self._hurried = connect(is_hurried=True)
        self._shared: View | None = None
        self._workers = BoundedPool(WORKERS, "countermand-read", MAX_WAITING)
        self._idle: SimpleQueue[_Connections] = SimpleQueue()
        for _ in range(WORKERS):
            self._idle.put(connect(is_hurried=False))

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        loop = asyncio.get_running_loop()
        if self._shared is None:
            # Reads that were already due share one snapshot. Callbacks run in order, so it ends
            # before any that a later request or commit gives rise to, and none can miss a write
            # that was acknowledged before it was asked for.
            loop.call_soon(self._end_shared)
            self._shared = self._hurried.begin(acknowledged)
        deadline = time.thread_time() + EVENT_LOOP_BUDGET_SECONDS
        self._hurried.log_snapshot.deadline = self._hurried.models_snapshot.deadline = deadline
        try:
            return query(self._shared)
        except OutOfTime:
            self._end_shared()
        return await loop.run_in_executor(self._workers, self._read_at_leisure, query, acknowledged)

    def close(self) -> None:
        self._workers.shutdown()
        self._end_shared()
        self._hurried.close()
        while not self._idle.empty():
            self._idle.get().close()

    def _end_shared(self) -> None:
        if self._shared:
            self._shared = None
            self._hurried.end()

    def _read_at_leisure(self, query: Callable[[View], T], acknowledged: int) -> T:
        connections = self._idle.get()
        try:
            return query(connections.begin(acknowledged))
        finally:
            connections.end()
            self._idle.put(connections)
