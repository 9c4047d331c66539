"""The store: a log and its read models, in a database that any number of processes share."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import NoReturn, TypeVar

from countermand.adapters.store.backend import Backend
from countermand.adapters.store.codec import Codec
from countermand.adapters.store.recorder import GroupRecorder
from countermand.application.ports import Append, View
from countermand.domain.events import Event, Recorded
from countermand.domain.refusals import unavailable
from countermand.projections.read_models import Projections
from countermand.projections.runner import Runner

T = TypeVar("T")
MAX_WAITING_APPENDS = 10_000
FOLLOW_INTERVAL_SECONDS = 0.5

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
                models = backend.open_read_models()
                opened.callback(models.close)
                self.runner = Runner(models, self.log, projections.all)
                self._readers = backend.open_readers(codec, projections)
                opened.callback(self._readers.close)
            self._opened = opened.pop_all()
        self._recorder = GroupRecorder(self.log, codec)
        self._writer = ThreadPoolExecutor(1, "countermand-write")
        self._waiting: list[tuple[Append, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._acknowledged = 0
        self.commit_timer: Callable[[], AbstractContextManager[object]] = nullcontext

    async def read(self, query: Callable[[View], T]) -> T:
        return await self._readers.read(query, self._acknowledged)

    async def append(self, append: Append) -> None:
        if len(self._waiting) >= MAX_WAITING_APPENDS:
            raise unavailable("Too many changes are waiting to be saved, so this one was not.")
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((append, done))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        await done

    async def follow(self) -> NoReturn:
        """Projects what another process committed but died before projecting."""
        while True:
            await asyncio.sleep(FOLLOW_INTERVAL_SECONDS)
            await asyncio.get_running_loop().run_in_executor(self._writer, self._project, ())

    def close(self) -> None:
        self._writer.shutdown()
        self._opened.close()

    async def _commit_waiting(self) -> None:
        """Whatever arrives during one commit shares the next."""
        loop = asyncio.get_running_loop()
        try:
            while self._waiting:
                group, self._waiting = self._waiting, []
                appends = [append for append, _ in group]
                with self.commit_timer() if any(a.events for a in appends) else nullcontext():
                    failures = await loop.run_in_executor(self._writer, self._commit, appends)
                for (_, done), failure in zip(group, failures, strict=True):
                    if done.cancelled():
                        continue
                    if failure:
                        done.set_exception(failure)
                    else:
                        done.set_result(None)
        finally:
            self._committing = None

    def _commit(self, group: Sequence[Append]) -> Sequence[Exception | None]:
        recorded: Sequence[Recorded] = ()
        failures: Sequence[Exception | None] = [None] * len(group)
        if any(append.events for append in group):
            try:
                recorded, failures = self._recorder.commit(group)
            except Exception as error:
                failures = [error if append.events else None for append in group]
        self._project(recorded)
        return failures

    def _project(self, recorded: Sequence[Recorded]) -> None:
        """The events are safe whatever happens here. If it fails, reads refuse until it works."""
        reached = recorded[-1].position if recorded else self._acknowledged
        try:
            reached = reached if recorded else self.log.head()
            self.runner.catch_up(recorded)
        except Exception:
            logger.exception("The read models could not be brought up to date")
        self._acknowledged = reached
