"""One SQLite connection. Trouble with the disk or a lock comes out as a refusal to try again."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from countermand.adapters.store.errors import BUSY, DISK_FAILED, DISK_FULL, Damaged
from countermand.adapters.store.reading import OutOfTime
from countermand.adapters.store.sqlite.journal import JournalCopier
from countermand.domain.refusals import unavailable
from countermand.projections.sql import ColumnType, Row, quoted

LOCK_TIMEOUT_SECONDS = 60
JOURNAL_BYTES = 16_000_000
PAGE_BYTES = 4_096
ROWS_DROPPED_AT_ONCE = 100_000
ROWS_DELETED_AT_ONCE = 2_000
_TRANSIENT = {
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_LOCKED: BUSY,
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: DISK_FAILED,
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

logger = logging.getLogger(__name__)

# With no adapter to find, the driver searches for one at each such value: two fifths of an insert.
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(type(None), {None: None}.get)


class Database:
    key_only_clause = "WITHOUT ROWID"
    plans_by_statistics = False
    joins_laterally = False
    like = "LIKE"
    column_types: Mapping[ColumnType, str] = {"TEXT": "TEXT", "BIGINT": "BIGINT", "BLOB": "BLOB"}
    _STATEMENTS_KEPT = 512

    def __init__(self, path: Path) -> None:
        self._path, self._name = path, path.name
        self._pause: Callable[[], None] | None = None
        self._copier: JournalCopier | None = None
        self._connection = sqlite3.connect(
            path,
            LOCK_TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=self._STATEMENTS_KEPT,
        )

    def rows(self, sql: str, parameters: Row = ()) -> list[Any]:
        if self._pause:
            self._pause()
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from None

    def execute(self, sql: str, parameters: Row = ()) -> None:
        self.rows(sql, parameters)

    def execute_for_each(self, sql: str, rows: Iterable[Row]) -> None:
        for row in rows:
            self.rows(sql, row)

    def use_wal(self) -> None:
        """Copying the journal back less often writes a busy page once rather than many times."""
        self.execute("PRAGMA journal_mode=WAL")
        self.execute(f"PRAGMA wal_autocheckpoint={JOURNAL_BYTES // PAGE_BYTES}")
        self.execute(f"PRAGMA journal_size_limit={2 * JOURNAL_BYTES}")
        self._copier = JournalCopier(self._path)

    def cursor(self) -> sqlite3.Cursor:
        return self._connection.cursor()

    def announce_work(self, byte_count: int) -> None:
        """Comes before work on rows in Python, which a deadline could not interrupt."""

    def json_member(self, column: str, name: str, type_: ColumnType) -> str:
        return f"json_extract({column}, '$.{name}')"

    def table_names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type='table'")}

    def pause_with(self, pause: Callable[[], None] | None) -> None:
        self._pause = pause

    def drop_some(self, table: str) -> bool:
        """DROP TABLE visits every page under the write lock, so a large one is cut down first."""
        with self.writing():
            columns = self.rows(
                "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table]
            )
            key = quoted(name for (name,) in columns)
            if not (key and self.rows(f"SELECT 1 FROM {table} LIMIT {ROWS_DROPPED_AT_ONCE}, 1")):
                self.execute(f"DROP TABLE IF EXISTS {table}")
                return True
            indexes = self.rows("SELECT name FROM pragma_index_list(?) WHERE origin='c'", [table])
            if indexes:
                self.execute(f"DROP INDEX {indexes[0][0]}")
            else:
                some = f"SELECT {key} FROM {table} LIMIT {ROWS_DELETED_AT_ONCE}"
                self.execute(f"DELETE FROM {table} WHERE ({key}) IN ({some})")
        return False

    def drop_leftovers(self) -> None:
        """Even `secure_delete` leaves copies of rows that moved, so the file is written anew."""
        self.execute("VACUUM")
        # Emptying the journal keeps writers out while it waits for readers, so it waits briefly.
        self.execute("PRAGMA busy_timeout=200")
        try:
            deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
            while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                if time.monotonic() > deadline:
                    raise unavailable(f"A long read, such as a backup, is holding {self._name}.")
                time.sleep(0.2)
        finally:
            self.execute(f"PRAGMA busy_timeout={LOCK_TIMEOUT_SECONDS * 1000}")

    @contextmanager
    def writing(self, *, lazily: bool = False) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        started = time.monotonic()
        try:
            yield
            self.execute("COMMIT")
        finally:
            self.end()
        if self._copier:
            self._copier.note_writing(time.monotonic() - started)

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
        finally:
            self.end()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self.execute("SAVEPOINT attempt")
        try:
            yield
        except Exception:
            # A full disk has already rolled back the whole transaction.
            if self._connection.in_transaction:
                self.execute("ROLLBACK TO attempt")
            raise
        finally:
            if self._connection.in_transaction:
                self.execute("RELEASE attempt")

    def end(self) -> None:
        """Rolls back whatever transaction is open."""
        if self._connection.in_transaction:
            self._connection.execute("ROLLBACK")

    def close(self) -> None:
        if self._copier:
            self._copier.close()
        self._connection.close()

    def _translated(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            return Damaged(f"The store's file {self._name}")
        if message := _TRANSIENT.get(code):
            logger.error("%s (%s)", message, error)
            return unavailable(message)
        return error


class Budget:
    """Processor time for one read. Asking for it is a system call, so the first stretch is free."""

    _FREE_SHARE = 0.25

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._free_until = time.monotonic() + seconds * self._FREE_SHARE
        self._deadline: float | None = None

    def is_spent(self) -> bool:
        if time.monotonic() < self._free_until:
            return False
        if self._deadline is None:
            self._deadline = time.thread_time() + self._seconds * (1 - self._FREE_SHARE)
        return time.thread_time() > self._deadline


class Snapshot(Database):
    """A reader whose first query fixes what it sees until `end`.

    With a budget, it gives up on long work and never waits for a lock.
    """

    _STATEMENTS_KEPT = 128  # A page's links come in so many mixes that few statements recur.
    _STEPS_BETWEEN_CHECKS = 5_000
    _MAX_HURRIED_BYTES = 100_000

    def __init__(self, path: Path, *, is_hurried: bool) -> None:
        super().__init__(path)
        # The first read opens the journal, which later on might belong to another file.
        super().rows("PRAGMA schema_version")
        self.budget = Budget(math.inf)
        self._is_hurried = is_hurried
        if is_hurried:
            super().rows("PRAGMA busy_timeout=0")
            self._connection.set_progress_handler(self._is_late, self._STEPS_BETWEEN_CHECKS)

    def rows(self, sql: str, parameters: Row = ()) -> list[Any]:
        connection = self._connection
        try:
            if not connection.in_transaction:
                connection.execute("BEGIN")
            return connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            if self._is_hurried:
                raise OutOfTime from None
            raise self._translated(error) from None

    def announce_work(self, byte_count: int) -> None:
        if self._is_hurried and (byte_count > self._MAX_HURRIED_BYTES or self._is_late()):
            raise OutOfTime

    def end(self) -> None:
        self.budget = Budget(math.inf)
        super().end()

    def _is_late(self) -> bool:
        return self.budget.is_spent()
