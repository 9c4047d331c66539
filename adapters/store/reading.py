"""Running reads on a pool of workers, each read in a steady snapshot."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import LifoQueue
from typing import TypeVar

from countermand.adapters.pool import BoundedPool
from countermand.adapters.store.errors import BUSY
from countermand.adapters.store.log import Connection, Log
from countermand.application.ports import View
from countermand.domain.refusals import unavailable
from countermand.projections.read_models import Projections, ReadModels

T = TypeVar("T")
MAX_ATTEMPTS = 3
MAX_WAITING = 512


class SnapshotLost(BaseException):
    """The read must start again. No handler of ordinary errors may swallow this."""


class _View(ReadModels):
    log: Log

    @property
    def position(self) -> int:
        return self.position_within(self.log.head())


class Reader:
    """Its connections, which may be one and the same, hold a snapshot from their first query."""

    def __init__(self, log: Log, models: Connection, projections: Projections) -> None:
        self._log = log
        self._models = models
        self._projections = projections

    def begin(self, acknowledged: int) -> View:
        view = _View(self._models, self._projections, acknowledged)
        view.log = self._log
        return view

    def end(self) -> None:
        self._log.database.end()
        self._models.end()

    def close(self) -> None:
        self._log.database.close()
        self._models.close()


class Readers:
    def __init__(self, readers: Sequence[Reader]) -> None:
        self._workers = BoundedPool(len(readers), "countermand-read", MAX_WAITING)
        # The one used last comes first, so a quiet node keeps few connections busy.
        self._idle: LifoQueue[Reader] = LifoQueue()
        for reader in readers:
            self._idle.put(reader)

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._workers, self._read, query, acknowledged)

    def close(self) -> None:
        self._workers.shutdown()
        while not self._idle.empty():
            self._idle.get().close()

    def _read(self, query: Callable[[View], T], acknowledged: int) -> T:
        for _ in range(MAX_ATTEMPTS):
            reader = self._idle.get()
            try:
                with suppress(SnapshotLost):
                    return query(reader.begin(acknowledged))
            finally:
                reader.end()
                self._idle.put(reader)
        raise unavailable(BUSY)
