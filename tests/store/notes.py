"""The smallest possible events and projection, on the real store."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from countermand.adapters.bootstrap import backend_of
from countermand.adapters.settings import Settings
from countermand.adapters.store.store import SqlStore
from countermand.application.ports import Append, NewEvent
from countermand.domain.events import Actor, Event
from countermand.projections import replay
from countermand.projections.projection import checkpoints, find
from countermand.projections.read_models import Projections
from countermand.projections.sql import Table, Tables

NOW = datetime(2030, 1, 1, tzinfo=UTC)


class Noted(Event, frozen=True):
    topic = "noted/1"
    text: str
    extra: Any = None


def note(stream, text="", version=1, read=(), watch=None, event=None):
    new = NewEvent(stream, version, event or Noted(text))
    return Append(NOW, Actor("test"), [new], {stream: version - 1, **dict(read)}, watch)


def sql(path, statement, *parameters):
    """Reaches into one of the store's files from outside."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


class Notes:
    """Inserts plainly, so that an event which is applied twice is an error."""

    name = "notes"
    events = frozenset([Noted])
    tables = (Table("notes", {"position": "BIGINT", "text": "TEXT"}),)

    def __init__(self, version="1", word=str):
        self.version = version
        self.word = word

    def apply(self, tables, batch):
        for recorded in batch:
            row = recorded.position, self.word(recorded.event.text)
            tables.database.execute(f"INSERT INTO {tables[self.tables[0]]} VALUES (?, ?)", row)


class _WithNotes(Projections):
    def __init__(self, notes):
        super().__init__({})
        self.notes = notes

    @property
    def all(self):
        return *super().all, self.notes


class NoteStore(SqlStore):
    def __init__(self, folder, database_url=None, prepare=True, **options):
        self.notes = Notes(**options)
        backend = backend_of(Settings(data=folder, database_url=database_url))
        super().__init__(backend, [Noted], _WithNotes(self.notes))
        if prepare:
            replay.prepare(self.runner)

    async def append_all(self, *appends):
        return await asyncio.gather(*map(self.append, appends), return_exceptions=True)

    def add(self, *texts):
        head = self.log.head()
        appends = (note(f"note:{head + number}", text) for number, text in enumerate(texts))
        assert asyncio.run(self.append_all(*appends)) == [None] * len(texts)

    def logged(self):
        return [recorded.event.text for recorded in self.log.between(0, self.log.head())]

    def checkpoint(self):
        return find(checkpoints(self.runner.database), self.notes)

    def projected(self):
        tables = Tables(self.runner.database, self.checkpoint().generation)
        rows = tables.rows(f"SELECT text FROM {tables[Notes.tables[0]]} ORDER BY position")
        return [text for (text,) in rows]
