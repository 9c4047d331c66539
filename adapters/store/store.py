"""The store: a log and its read models, in a database that any number of processes share."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from threading import Lock
from typing import NoReturn, TypeVar, cast

from countermand.adapters.pool import settle_from_thread
from countermand.adapters.store import signatures
from countermand.adapters.store.backend import Backend
from countermand.adapters.store.call_log import BatchedCallLog
from countermand.adapters.store.codec import Codec
from countermand.adapters.store.errors import NotYetReadable
from countermand.adapters.store.log import Log
from countermand.adapters.store.recorder import GroupRecorder
from countermand.application.ports import NOTHING, Append, View
from countermand.domain.events import Event, Recorded
from countermand.domain.refusals import Refusal, unavailable
from countermand.projections.read_models import Behind, Projections
from countermand.projections.runner import Runner
from countermand.projections.sql import Database

T = TypeVar("T")
MAX_WAITING_APPENDS = 10_000
FOLLOW_INTERVAL_SECONDS = 0.5
BEHIND = "The read models could not be brought up to date."

logger = logging.getLogger(__name__)


class SqlStore:
    def __init__(
        self, backend: Backend, events: Iterable[type[Event]], projections: Projections
    ) -> None:
        codec = Codec(events, projections.kinds)
        with ExitStack() as opened:
            with backend.opening():
                self.log = backend.open_log(codec)
                opened.callback(self.log.database.close)
                signatures.prepare(self.log.database)
                models = backend.open_read_models()
                opened.callback(models.close)
                self.runner = Runner(models, self.log, projections.all)
                self.calls = BatchedCallLog(backend.open_calls(), projections.kinds)
                opened.callback(self.calls.close)
                self.calls.tables.create()
                self._readers = backend.open_readers(codec, projections)
                opened.callback(self._readers.close)
            self._opened = opened.pop_all()
        self._recorder = GroupRecorder(self.log, codec)
        self._writer = ThreadPoolExecutor(1, "countermand-write")
        self._waiting: list[tuple[Append, asyncio.Future[None]]] = []
        # Or an append could join a group just after the writer had taken it.
        self._handing_over = Lock()
        self._acknowledged = 0
        self.commit_timer: Callable[[], AbstractContextManager[object]] = nullcontext

    async def read(self, query: Callable[[View], T], *, is_long: bool = False) -> T:
        read = self._readers.read_on_worker if is_long else self._readers.read
        try:
            return await read(query, self._acknowledged)
        except Behind as behind:
            await self.append(NOTHING)
            return await read(behind.again(query), self._acknowledged)

    async def read_log(self, query: Callable[[Log], T]) -> T:
        """On a worker, for work on rows as they are stored."""
        return await self.read(lambda view: query(cast(Log, view.log)), is_long=True)

    async def write_beside_log(self, write: Callable[[Database], None]) -> None:
        """One durable transaction in the log's database, between two commits."""

        def transact() -> None:
            with self.log.database.writing():
                write(self.log.database)

        await asyncio.get_running_loop().run_in_executor(self._writer, transact)

    async def append(self, append: Append) -> None:
        if len(self._waiting) >= MAX_WAITING_APPENDS:
            raise unavailable("Too many changes are waiting to be saved, so this one was not.")
        done = asyncio.get_running_loop().create_future()
        with self._handing_over:
            if not self._waiting:  # After the other appends that are ready have joined it.
                done.get_loop().call_soon(self._writer.submit, self._commit_waiting)
            self._waiting.append((append, done))
        await done

    async def follow(self) -> NoReturn:
        """Projects what another process committed but died before projecting."""
        while True:
            await asyncio.sleep(FOLLOW_INTERVAL_SECONDS)
            await asyncio.get_running_loop().run_in_executor(self._writer, self._project)

    def close(self) -> None:
        self._writer.shutdown()
        self._opened.close()

    def _commit_waiting(self) -> None:
        """Whatever arrives during one commit shares the next, which starts as that one ends."""
        with self._handing_over:
            group, self._waiting = self._waiting, []
        appends = [append for append, _ in group]
        with self.commit_timer() if any(a.events for a in appends) else nullcontext():
            failures = self._commit(appends)
        pairs = zip(group, failures, strict=True)
        settle_from_thread((done, None, failure) for (_, done), failure in pairs)

    def _commit(self, group: Sequence[Append]) -> Sequence[Exception | None]:
        recorded: Sequence[Recorded] = ()
        failures: Sequence[Exception | None] = [None] * len(group)
        link = ""
        if any(append.events for append in group):
            try:
                recorded, failures, link = self._recorder.commit(group)
            except Exception as error:
                failures = [error if append.events else None for append in group]
        # Another node would answer from read models that lack these events, so no receipt is given.
        if not (self._project(recorded, link) or self._project()):
            return [
                failure or (NotYetReadable() if append.events else unavailable(BEHIND))
                for append, failure in zip(group, failures, strict=True)
            ]
        return failures

    def _project(self, recorded: Sequence[Recorded] = (), link: str = "") -> bool:
        """The events are safe whatever happens here. If it fails, reads refuse until it works."""
        reached = self._acknowledged
        try:
            if recorded:
                reached = recorded[-1].position
                self.runner.take(recorded, link)
            else:
                reached = self.log.head()
                self.runner.catch_up()
        except Exception as error:
            is_explained = isinstance(error, Refusal)
            logger.error("%s (%s)", BEHIND, error, exc_info=not is_explained)
            return False
        finally:
            self._acknowledged = reached
        return True
