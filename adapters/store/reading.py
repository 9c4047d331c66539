"""Running reads on a pool of workers, each read in a steady snapshot."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from math import inf
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from countermand.adapters.pool import Outcome, settle_from_thread
from countermand.adapters.store.errors import BUSY
from countermand.adapters.store.log import Connection, Log
from countermand.application.ports import View
from countermand.domain.refusals import Overloaded, unavailable
from countermand.projections.read_models import Projections, ReadModels

T = TypeVar("T")
Query = Callable[[View], Any]
MAX_ATTEMPTS = 3
MAX_WAITING = 512

logger = logging.getLogger(__name__)


class SnapshotLost(BaseException):
    """The read must start again. No handler of ordinary errors may swallow this."""


class OutOfTime(BaseException):
    """A read would hold others up, and must start again on a worker. No handler may swallow it."""


class _View(ReadModels):
    log: Log

    @property
    def position(self) -> int:
        return self.position_within(self._head)

    @cached_property
    def _head(self) -> int:
        return self.log.head()


class Read(NamedTuple):
    number: int
    query: Query
    answer: asyncio.Future[Any]

    def outcome(self, run: Callable[[Query], Any]) -> Outcome:
        try:
            return self.answer, None if self.answer.cancelled() else run(self.query), None
        except StopIteration as error:  # An asyncio future cannot hold one, and would never end.
            return self.answer, None, RuntimeError(f"A read raised {error!r}")
        except BaseException as error:
            return self.answer, None, error


class _Moment(NamedTuple):
    reads: int
    """How many had been asked for."""
    acknowledged: int


class Reader:
    """Its connections, which may be one and the same, hold a snapshot from their first query."""

    def __init__(self, log: Log, models: Connection, projections: Projections) -> None:
        self._log = log
        self._models = models
        self._projections = projections

    def begin(self, acknowledged: int) -> View:
        view = _View(self._models, self._projections, acknowledged)
        view.log = self._log
        self._view, self._acknowledged = view, acknowledged
        return view

    def run(self, query: Callable[[View], T]) -> T:
        """In the snapshot that was begun last."""
        for _ in range(MAX_ATTEMPTS):
            try:
                return query(self._view)
            except SnapshotLost:
                self.end()
                self.begin(self._acknowledged)
        raise unavailable(BUSY)

    def end(self) -> None:
        self._log.database.end()
        self._models.end()

    def close(self) -> None:
        self._log.database.close()
        self._models.close()


class Readers:
    """Reads that wait together share a snapshot, which saves each its round trips to begin and end.

    One begun after a read was asked for has every write that was acknowledged before that.
    """

    def __init__(self, readers: Sequence[Reader]) -> None:
        self._readers = readers
        self._workers = ThreadPoolExecutor(len(readers), "countermand-read")
        self._room = len(readers) + MAX_WAITING
        self._asked = _Moment(0, 0)
        self._waiting: deque[Read] = deque()
        self._idle = list(readers)
        # Or a read could be queued just as the last worker, having found none, goes idle.
        self._handing_over = Lock()

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        return await self.read_on_worker(query, acknowledged)

    async def read_on_worker(self, query: Callable[[View], T], acknowledged: int) -> T:
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._handing_over:
            if not self._room:
                raise Overloaded
            self._room -= 1
            self._asked = _Moment(self._asked.reads + 1, acknowledged)
            self._waiting.append(Read(self._asked.reads, query, answer))
            if self._idle:  # The one used last, so that a quiet node keeps few connections busy.
                self._workers.submit(self._serve, self._idle.pop())
        return await answer

    def close(self) -> None:
        self._workers.shutdown()
        for reader in self._readers:
            reader.close()

    def _serve(self, reader: Reader) -> None:
        while read := self._next(or_release=reader):
            try:
                self._share_a_snapshot(reader, read)
            except Exception:
                logger.exception("A read's snapshot could not be ended")

    def _share_a_snapshot(self, reader: Reader, first: Read) -> None:
        """The callers do not wait for it to end, which may be a round trip."""
        asked = self._asked
        try:
            self._answer_in_turn(reader, reader.begin(asked.acknowledged), first, asked.reads)
        finally:
            reader.end()

    def _answer_in_turn(self, reader: Reader, view: View, first: Read, up_to: int) -> None:
        read: Read | None = first
        while read:
            outcome = _, _, failure = read.outcome(reader.run)
            self._settle([outcome])
            # A failure may have spoilt the snapshot.
            read = None if failure else self._next(up_to=up_to)

    def _settle(self, outcomes: Sequence[Outcome]) -> None:
        with self._handing_over:
            self._room += len(outcomes)
        settle_from_thread(outcomes)

    def _next(self, *, up_to: float = inf, or_release: Reader | None = None) -> Read | None:
        with self._handing_over:
            if self._waiting and self._waiting[0].number <= up_to:
                return self._waiting.popleft()
            if or_release:
                self._idle.append(or_release)
            return None
