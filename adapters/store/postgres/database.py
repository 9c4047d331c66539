"""One PostgreSQL connection, made when needed and again after it is lost.

Trouble with the network, the disk or a lock comes out as a refusal to try again. To save round
trips, a write transaction's changes travel with its next query or its commit, and fail there.
"""

import itertools
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.errors import UndefinedTable
from psycopg.pq import TransactionStatus

from countermand.adapters.store import errors
from countermand.adapters.store.errors import CannotOpen, CommitInDoubt, Damaged
from countermand.adapters.store.postgres import session
from countermand.adapters.store.reading import SnapshotLost
from countermand.domain.refusals import Refusal, unavailable
from countermand.projections.sql import ColumnType, Row

UNREACHABLE = "The store cannot be reached."
# By SQLSTATE, or by its class.
_TRANSIENT = {
    "25006": UNREACHABLE,
    "25P02": errors.BUSY,
    "40": errors.BUSY,
    "53100": errors.DISK_FULL,
    "53": errors.BUSY,
    "55P03": errors.BUSY,
    "57": errors.BUSY,
    "58": errors.DISK_FAILED,
}
_MAX_HELD_BACK = 100
_ABORTED = TransactionStatus.INERROR
_DAMAGE = ("XX001", "XX002")
_QUOTED_OR_MARK = re.compile(r"""'[^']*'|"[^"]*"|\?(\d*)""")
_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname=current_schema())"

_Statement = tuple[str, Row]

logger = logging.getLogger(__name__)


class Lock(IntEnum):
    """Advisory locks, one of each for a schema. A table lock would fight with autovacuum."""

    OPENING = 0x434D_0001
    LOG = 0x434D_0002
    READ_MODELS = 0x434D_0003
    CALLS = 0x434D_0008
    SERVING = 0x434D_0010
    SWEEPING = 0x434D_0020


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return _QUOTED_OR_MARK.sub(
        lambda found: found[0] if found[1] is None else f"${found[1] or next(numbers)}", sql
    )


def _executed(connection: psycopg.Connection[Any], all_: list[_Statement]) -> psycopg.Cursor[Any]:
    """In one round trip. The cursor has the last statement's result."""
    if len(all_) > 1 and not any(parameters for _, parameters in all_):
        # As one text, they take the driver under half of the time that a pipeline does.
        return connection.execute(";".join(sql for sql, _ in all_), prepare=False).set_result(-1)
    with connection.pipeline() if len(all_) > 1 else nullcontext():
        for sql, parameters in all_:
            cursor = connection.execute(_numbered(sql), parameters or None)
    return cursor


class Database:
    key_only_clause = ""
    plans_by_statistics = True
    joins_laterally = True
    like = "ILIKE"
    column_types: Mapping[ColumnType, str] = {
        "TEXT": 'TEXT COLLATE "C"',  # By code point, as in SQLite, whatever the database's locale.
        "BIGINT": "BIGINT",
        "BLOB": "BYTEA",
    }

    def __init__(
        self, parameters: Mapping[str, Any], lock: Lock | None = None, /, **settings: str
    ) -> None:
        self._parameters = parameters
        self._lock = lock
        self._settings = settings
        self._connection: psycopg.Connection[Any] | None = None
        self._in_transaction = False
        self._holds_back = False
        self._held_back: list[_Statement] = []

    def connect(self) -> psycopg.Connection[Any]:
        if self._connection and not self._connection.closed:
            return self._connection
        if self._in_transaction:  # Its remaining statements must not run outside it.
            raise psycopg.OperationalError("the connection was lost")
        self._connection = session.connect(self._parameters, self._settings)
        return self._connection

    def rows(self, sql: str, parameters: Row = ()) -> list[Any]:
        self._held_back.append((sql, parameters))
        return self._send()

    def execute(self, sql: str, parameters: Row = ()) -> None:
        self.execute_for_each(sql, [parameters])

    def execute_for_each(self, sql: str, rows: Iterable[Row]) -> None:
        for row in rows:
            self._held_back.append((sql, row))
            if len(self._held_back) >= _MAX_HELD_BACK:
                self._send()
        if not self._holds_back:
            self._send()

    def announce_work(self, byte_count: int) -> None:
        """Nothing here runs on the event loop, so no work is too long."""

    def json_member(self, column: str, name: str, type_: ColumnType) -> str:
        member = f"({column}::json->>'{name}')"
        return f"{member}::bigint" if type_ == "BIGINT" else f'({member} COLLATE "C")'

    def table_names(self) -> set[str]:
        sql = f"SELECT relname FROM pg_class WHERE relkind='r' AND relnamespace={_SCHEMA}"
        return {name for (name,) in self.rows(sql)}

    def try_to_keep(self, lock: Lock, *, shared: bool) -> bool:
        """Takes the lock for as long as the connection lasts, if it is free."""
        function = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
        return bool(self.rows(f"SELECT {function}({lock:d}, {_SCHEMA}::int)")[0][0])

    def pause_with(self, pause: Callable[[], None] | None) -> None:
        """The server runs the statements."""

    def drop_some(self, table: str) -> bool:
        """Outside the write lock, since it waits for whoever still reads the table."""
        self.execute(f"DROP TABLE IF EXISTS {table}")
        return True

    def drop_leftovers(self) -> None:
        """Dead rows, and the values among the planner's statistics. It blocks nobody."""
        if self._lock is Lock.READ_MODELS:  # Whose connection has the time, for the whole schema.
            for table in self.table_names():
                self.execute(f'VACUUM (ANALYZE) "{table}"')

    @contextmanager
    def writing(self, *, lazily: bool = False) -> Iterator[None]:
        """Each statement after the lock sees all that its earlier holders committed."""
        try:
            self._holds_back = True
            self.execute("BEGIN")
            self.execute(f"SELECT pg_advisory_xact_lock({self._lock:d}, {_SCHEMA}::int)")
            if not lazily:
                self._send()
            yield
            self._commit()
        finally:
            self.end()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        try:
            self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield
        finally:
            self.end()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside it each statement fails on the spot, so that the fault can be traced."""
        self.rows("SAVEPOINT attempt")
        held_back, self._holds_back = self._holds_back, False
        try:
            yield
        except Exception:
            self._held_back.clear()
            if not self._is_lost:
                self.execute("ROLLBACK TO attempt; RELEASE attempt")
            raise
        finally:
            self._holds_back = held_back
        self.execute("RELEASE attempt")

    def end(self) -> None:
        """Rolls back whatever transaction is open."""
        self._finish("ROLLBACK")

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    @property
    def _is_lost(self) -> bool:
        return self._connection is None or self._connection.closed

    def _send(self) -> list[Any]:
        """Sends what was held back in one round trip, and returns the last statement's rows."""
        statements, self._held_back = self._held_back, []
        if not statements:
            return []
        try:
            return self._run(statements)
        except (psycopg.Error, CannotOpen) as error:
            raise self._translated(error) from None
        finally:  # A first statement that fails leaves it open too.
            self._in_transaction |= statements[0][0].startswith("BEGIN")

    def _run(self, statements: list[_Statement]) -> list[Any]:
        was_idle = not (self._is_lost or self._in_transaction)
        connection = self.connect()
        try:
            cursor = _executed(connection, statements)
        except psycopg.Error:
            if not self._is_lost and connection.pgconn.pipeline_status:
                self.close()  # Answers are still owed, so it is as good as lost.
            # A connection that died while idle only shows it now.
            first, last = statements[0][0], statements[-1][0]
            is_harmless = first.startswith(("BEGIN", "SELECT")) and last != "COMMIT"
            if was_idle and self._is_lost and is_harmless:
                return self._run(statements)
            raise
        return cursor.fetchall() if cursor.rownumber is not None else []

    def _commit(self) -> None:
        try:
            self.rows("COMMIT")
        except Refusal:
            if self._is_lost:
                raise CommitInDoubt from None
            raise
        self._in_transaction = False

    def _finish(self, sql: str) -> None:
        if self._in_transaction and not self._is_lost:
            try:
                self._run([(sql, ())])
            except psycopg.Error:
                self.close()  # Which ends the transaction just as well.
        self._in_transaction = self._holds_back = False
        self._held_back.clear()

    def _translated(self, error: Exception) -> BaseException:
        state = getattr(error, "sqlstate", None) or ""
        if state in _DAMAGE:
            return Damaged("The store's database")
        message = _TRANSIENT.get(state) or _TRANSIENT.get(state[:2])
        if self._is_lost and message != errors.DISK_FULL:
            message = UNREACHABLE
        if message:
            logger.error("%s (%s)", message, " ".join(str(error).split()))
            return unavailable(message)
        return error


class Snapshot(Database):
    """A reader whose first query fixes what it sees until `end`."""

    def rows(self, sql: str, parameters: Row = ()) -> list[Any]:
        if not self._in_transaction:
            self._held_back.append(("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ()))
        elif self._connection and self._connection.pgconn.transaction_status == _ABORTED:
            raise SnapshotLost  # By the query of another read that shares it.
        try:
            return super().rows(sql, parameters)
        except UndefinedTable:
            raise SnapshotLost from None  # A snapshot does not keep a table that was dropped.

    def end(self) -> None:
        self._finish("COMMIT")  # After a ROLLBACK, psycopg forgets its prepared statements.
