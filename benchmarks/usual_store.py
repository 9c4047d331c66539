"""The baseline's storage: `eventsourcing` on either database, used as its documentation shows."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, UUID, uuid5

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from eventsourcing.persistence import Tracking
from eventsourcing.sqlite import SQLiteDatastore, SQLiteTrackingRecorder

from countermand.projections.sql import chunks

PAGE_SIZE = 1_000


class Deal(Aggregate):
    def __init__(self, number: int, name: str, amount: int) -> None:
        self.name = name
        self.amount = amount

    @staticmethod
    def create_id(number: int) -> UUID:
        return uuid5(NAMESPACE_URL, f"/deals/{number}")

    @event("AmountSet")
    def set_amount(self, amount: int) -> None:
        self.amount = amount


class Deals(Application[UUID]):
    def __init__(self, file: Path, database_url: str | None) -> None:
        on_sqlite = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(file)}
        super().__init__(_on_postgres(database_url) if database_url else on_sqlite)

    def fill(self, count: int) -> None:
        for numbers in chunks(range(count), PAGE_SIZE):
            self.save(*(Deal(number, f"Deal {number}", number) for number in numbers))


def _on_postgres(database_url: str) -> dict[str, str]:
    url = urlsplit(database_url)
    return {
        "PERSISTENCE_MODULE": "eventsourcing.postgres",
        "POSTGRES_DBNAME": url.path.lstrip("/"),
        "POSTGRES_HOST": str(url.hostname),
        "POSTGRES_PORT": str(url.port),
        "POSTGRES_USER": str(url.username),
        "POSTGRES_PASSWORD": str(url.password),
    }


class DealRows(SQLiteTrackingRecorder):
    """A read model with one narrow table, and no index but its key."""

    def construct_create_table_statements(self) -> list[str]:
        table = "CREATE TABLE deals (id TEXT PRIMARY KEY, name TEXT, amount INTEGER)"
        return [*super().construct_create_table_statements(), table]

    def add(self, row: Sequence[object], tracking: Tracking) -> None:
        with self.datastore.transaction(commit=True) as cursor:
            self._insert_tracking(cursor, tracking)
            cursor.execute("INSERT INTO deals VALUES (?, ?, ?)", row)

    def count(self) -> int:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute("SELECT count(*) FROM deals")
            return int(cursor.fetchone()[0])


def project(deals: Deals, into: Path, events: int, seconds: float) -> float:
    """Projects the first events, one tracked transaction each. Returns the events a second."""
    rows = DealRows(SQLiteDatastore(str(into)))
    rows.create_table()
    started, done = time.perf_counter(), 0
    while done < events and time.perf_counter() - started < seconds:
        for notification in deals.recorder.select_notifications(done + 1, PAGE_SIZE, events):
            created: Any = deals.mapper.to_domain_event(notification)
            row = created.originator_id.hex, created.name, created.amount
            rows.add(row, Tracking(deals.name, notification.id))
            done += 1
    rate = done / (time.perf_counter() - started)
    if rows.count() != done:
        raise RuntimeError("The baseline's projection lost rows.")
    rows.datastore.close()
    return rate
