"""Most reads of SQLite are a few index look-ups, which cost less than handing them to a thread.

So each starts on the event loop, and one that turns out long, or meets a lock, is stopped and run
again on a worker.
"""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from countermand.adapters.store.codec import Codec
from countermand.adapters.store.reading import OutOfTime, Reader, Readers
from countermand.adapters.store.sqlite.database import Budget, Snapshot
from countermand.adapters.store.sqlite.log import SqliteLog
from countermand.application.ports import View
from countermand.projections.read_models import Projections

T = TypeVar("T")
EVENT_LOOP_BUDGET_SECONDS = 0.003
CACHE_KILOBYTES = 8_000
WORKERS = 4


class HurriedReaders(Readers):
    def __init__(
        self, log: Path, read_models: Path, events: Codec, projections: Projections
    ) -> None:
        def connect(is_hurried: bool) -> tuple[Snapshot, Snapshot]:
            return Snapshot(log, is_hurried=is_hurried), Snapshot(
                read_models, is_hurried=is_hurried
            )

        def reader(of_log: Snapshot, of_models: Snapshot) -> Reader:
            return Reader(SqliteLog(of_log, events), of_models, projections)

        super().__init__([reader(*connect(is_hurried=False)) for _ in range(WORKERS)])
        self._log_snapshot, self._models_snapshot = connect(is_hurried=True)
        self._models_snapshot.execute(f"PRAGMA cache_size=-{CACHE_KILOBYTES}")
        self._models_snapshot.end()
        self._hurried = reader(self._log_snapshot, self._models_snapshot)
        self._shared: View | None = None

    async def read(self, query: Callable[[View], T], acknowledged: int) -> T:
        if self._shared is None:
            # Reads that were already due share one snapshot. Callbacks run in order, so it ends
            # before any that a later request or commit gives rise to, and none can miss a write
            # that was acknowledged before it was asked for.
            asyncio.get_running_loop().call_soon(self._end_shared)
            self._shared = self._hurried.begin(acknowledged)
        self._log_snapshot.budget = self._models_snapshot.budget = Budget(EVENT_LOOP_BUDGET_SECONDS)
        try:
            return query(self._shared)
        except OutOfTime:
            self._end_shared()
        return await self.read_on_worker(query, acknowledged)

    def close(self) -> None:
        super().close()
        self._end_shared()
        self._hurried.close()

    def _end_shared(self) -> None:
        if self._shared:
            self._shared = None
            self._hurried.end()
