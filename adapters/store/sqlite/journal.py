"""Copying the write-ahead journal back into its file, beside the commits and not inside one."""

import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

WRITING_SECONDS_PER_COPY = 0.04


class JournalCopier:
    """SQLite's own copy still runs when the journal is full, and reports what is wrong with the
    disk. It then finds little left to do, where it would have held up a commit for 50 ms.
    """

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._connection.execute("PRAGMA checkpoint_fullfsync=ON")
        # The first read opens the journal, which later on might belong to another file.
        self._connection.execute("PRAGMA schema_version").fetchall()
        self._thread = ThreadPoolExecutor(1, "countermand-journal")
        self._copying: Future[None] | None = None
        self._seconds = 0.0

    def note_writing(self, seconds: float) -> None:
        self._seconds += seconds
        is_idle = self._copying is None or self._copying.done()
        if is_idle and self._seconds >= WRITING_SECONDS_PER_COPY:
            self._seconds, self._copying = 0, self._thread.submit(self._copy)

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()

    def _copy(self) -> None:
        self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
