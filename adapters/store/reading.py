"""Running reads on a pool of workers, each read in a steady snapshot."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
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

    def run(self, query: Callable[[View], T], acknowledged: int) -> T:
        for _ in range(MAX_ATTEMPTS):
            try:
                return query(self.begin(acknowledged))
            except SnapshotLost:
                self.end()
        raise unavailable(BUSY)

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
        return await self.read_on_worker(query, acknowledged)

    async def read_on_worker(self, query: Callable[[View], T], acknowledged: int) -> T:
        answer: Future[T] = Future()
        self._workers.submit(self._answer, answer, query, acknowledged)
        return await asyncio.wrap_future(answer)

    def close(self) -> None:
        self._workers.shutdown()
        while not self._idle.empty():
            self._idle.get().close()

    def _answer(self, answer: Future[T], query: Callable[[View], T], acknowledged: int) -> None:
        """The caller does not wait for the snapshot to end, which may be a round trip."""
        if not answer.set_running_or_notify_cancel():
            return
        reader = self._idle.get()
        try:
            answer.set_result(reader.run(query, acknowledged))
        except StopIteration as error:  # An asyncio future cannot hold one, and would never end.
            answer.set_exception(RuntimeError(f"A read raised {error!r}"))
        except BaseException as error:
            answer.set_exception(error)
        finally:
            self._release(reader)

    def _release(self, reader: Reader) -> None:
        try:
            reader.end()
        finally:
            self._idle.put(reader)
