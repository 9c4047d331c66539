"""Reads and refusals wait in memory, and a thread of their own saves them in batches."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import NoReturn, TypeVar

from countermand.adapters.store.calls import CallTables
from countermand.adapters.store.log import Connection
from countermand.application.changes.activity.calls import CallQueries, KeptCall, ToolCall, ids_in
from countermand.application.changes.activity.queries import microseconds
from countermand.application.faults import report_wait
from countermand.application.ports import Clock
from countermand.domain.changes.activity import Facet
from countermand.domain.refusals import Refusal, unavailable

T = TypeVar("T")
SAVE_INTERVAL_SECONDS = 1.0
MAX_WAITING_CHARACTERS = 20_000_000
CHARACTERS_PER_CALL = 500
"""Counted beside each answer's own, so that the number of calls that wait is bounded too."""

logger = logging.getLogger(__name__)


class BatchedCallLog:
    def __init__(self, database: Connection, kinds: Collection[str]) -> None:
        self.tables = CallTables(database)
        """For a command that has the store to itself. All else goes through the one thread."""
        self._database = database
        self._prefixes = tuple(f"{kind}:" for kind in kinds)
        self._thread = ThreadPoolExecutor(1, "countermand-calls")
        # The event loop only appends and counts up the first; the thread does the rest.
        self._waiting: list[ToolCall] = []
        self._characters_noted = self._characters_saved = 0

    @property
    def is_full(self) -> bool:
        return self._characters_noted - self._characters_saved >= MAX_WAITING_CHARACTERS

    def note(self, call: ToolCall) -> None:
        self._waiting.append(call)
        self._characters_noted += len(call.answer) + CHARACTERS_PER_CALL

    async def make_room(self) -> Refusal | None:
        try:
            if self._waiting:
                await self._run(self._save)
        except Refusal as refusal:
            logger.error("%d reads and refusals wait: %s", len(self._waiting), refusal)
            return unavailable("The audit trail cannot be written, so no call is carried out.")
        return None

    async def read(self, query: Callable[[CallQueries], T]) -> T:
        await self.make_room()  # If it cannot, what was saved before can still be read.
        return await self._run(lambda: query(self.tables))

    async def keep(self, clock: Clock, retention: timedelta) -> NoReturn:
        """Saves what waits, and once a day removes what has been kept for long enough."""
        expired_on, pause = None, SAVE_INTERVAL_SECONDS
        while True:
            await asyncio.sleep(pause)
            now, pause = clock(), SAVE_INTERVAL_SECONDS
            try:
                if await self.make_room() or expired_on == now.date():
                    continue
                if await self._run(self.tables.expire_some, microseconds(now - retention)):
                    expired_on = now.date()
                else:
                    pause /= 100
            except Exception as error:
                report_wait("Keeping reads and refusals failed", error)

    def close(self) -> None:
        self._thread.shutdown()
        try:
            self._save()
        except Refusal:
            logger.error("%d reads and refusals could not be recorded.", len(self._waiting))
        finally:
            self._database.close()

    async def _run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def _save(self) -> None:
        """A batch that fails goes on waiting."""
        if batch := self._waiting[:]:
            self.tables.add(self._kept(batch))
            del self._waiting[: len(batch)]
            characters = sum([len(call.answer) for call in batch])
            self._characters_saved += characters + len(batch) * CHARACTERS_PER_CALL

    def _kept(self, calls: Iterable[ToolCall]) -> Iterator[KeptCall]:
        facets: dict[tuple[str, str, str, bool], Facet] = {}
        for call in calls:
            key = call.connection.id, call.workspace, call.tool, not call.code
            if (facet := facets.get(key)) is None:
                facet = facets[key] = _facet_of(call)
            ids = [id_ for id_ in ids_in(call.answer) if id_.startswith(self._prefixes)]
            records = ids if len(ids) < 2 else list(dict.fromkeys(ids))
            yield KeptCall(0, microseconds(call.at), facet, records, call.code)


def _facet_of(call: ToolCall) -> Facet:
    by = call.connection
    return Facet(
        call.workspace,
        by.user,
        by.connector,
        "",  # An app's name is free text, which only the log may hold.
        by.id,
        "tool.refused" if call.code else "tool.read",
        call.tool,
        "refused" if call.code else "read",
    )
