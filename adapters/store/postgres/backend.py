"""A store in one schema, which any number of nodes share."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager

import psycopg

from countermand.adapters.store.codec import Codec
from countermand.adapters.store.errors import CannotOpen
from countermand.adapters.store.postgres.address import parameters_of
from countermand.adapters.store.postgres.database import Database, Lock, Snapshot
from countermand.adapters.store.postgres.gathering import GatheringReaders, SharedSnapshot
from countermand.adapters.store.postgres.log import FORMAT_TABLE, PostgresLog, prepare_log
from countermand.adapters.store.reading import Reader, Readers
from countermand.projections.read_models import Projections

WORKERS = 3
_ADDRESS = ("host", "port", "dbname", "user", "options")
_READING = {
    "lock_timeout": "10s",
    "statement_timeout": "30s",
    # After an import, until the statistics catch up, a search's joins would take quadratic time.
    "enable_nestloop": "off",
}


class Postgres:
    place = "the PostgreSQL database"

    def __init__(self, url: str) -> None:
        self._parameters = parameters_of(url)
        address = repr([self._parameters.get(part) for part in _ADDRESS]).encode()
        self.checkpoint_file = f"checkpoint-{hashlib.sha256(address).hexdigest()[:12]}.json"

    def has_store(self) -> bool:
        with self._starting() as database:
            return FORMAT_TABLE in database.table_names()

    def serving(self, *, alone: bool) -> AbstractContextManager[bool]:
        return self._holding(Lock.SERVING, alone=alone)

    def sweeping(self) -> AbstractContextManager[bool]:
        return self._holding(Lock.SWEEPING, alone=True)

    @contextmanager
    def _holding(self, lock: Lock, *, alone: bool) -> Iterator[bool]:
        with self._starting() as database:
            # The lock of a machine that lost its power must not keep its successor out for hours.
            database.execute(
                "SET tcp_keepalives_idle=10; SET tcp_keepalives_interval=5;"
                " SET tcp_keepalives_count=3"
            )
            yield database.try_to_keep(lock, shared=not alone)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Of two sessions that run CREATE TABLE IF NOT EXISTS at once, one would fail."""
        with self._starting() as lock, lock.writing():
            yield

    def open_log(self, events: Codec) -> PostgresLog:
        database = Database(self._parameters, Lock.LOG)
        with ExitStack() as on_failure:
            on_failure.callback(database.close)
            prepare_log(database)
            on_failure.pop_all()
        return PostgresLog(database, events)

    def open_read_models(self) -> Database:
        # Indexing or comparing a whole projection is one statement.
        return Database(self._parameters, Lock.READ_MODELS, statement_timeout="30min")

    def open_calls(self) -> Database:
        return Database(self._parameters, Lock.CALLS)

    def open_readers(self, events: Codec, projections: Projections) -> Readers:
        def reader(kind: type[Snapshot]) -> Reader:
            snapshot = kind(self._parameters, **_READING)
            return Reader(PostgresLog(snapshot, events), snapshot, projections)

        return GatheringReaders([reader(Snapshot) for _ in range(WORKERS)], reader(SharedSnapshot))

    @contextmanager
    def _starting(self) -> Iterator[Database]:
        """At start, whoever is told is the operator, who needs the server's own words."""
        try:
            with closing(Database(self._parameters, Lock.OPENING)) as database:
                database.connect()
                yield database
        except psycopg.Error as error:
            raise CannotOpen(f"PostgreSQL: {' '.join(str(error).split())}") from None
