"""Writing the log, through eventsourcing's recorder: many appends in one durable commit."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import msgspec
from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec
from countermand.adapters.store.database import Database
from countermand.adapters.store.log import LAST_VERSION, Log, as_json
from countermand.application.ports import Append, Conflict
from countermand.domain.events import Recorded

FORMAT_VERSION = 1


class UnknownFormat(Exception):
    pass


class GroupRecorder(SQLiteApplicationRecorder):
    """The library checks only the streams that are written, and its BEGIN takes no lock. So the
    transaction is ours: lock, check what each append read, insert, commit.
    """

    def __init__(self, path: Path, events: Codec) -> None:
        super().__init__(SQLiteDatastore(path.resolve().as_uri(), originator_id_type="text"))
        self._codec = events
        self._database = Database(path)
        self.log = Log(self._database, events)
        try:
            self._open_format()
        except BaseException:
            self.close()
            raise

    def commit(self, group: Sequence[Append]) -> tuple[list[Recorded], list[Exception | None]]:
        """Returns what was recorded, and for each append why it was left out, if it was."""
        # The lock is held from the first check to the commit, so that no other process can slip
        # an event in between, and so that positions are in commit order.
        with self._database.writing():
            pending = _Pending(self.log, self._codec, self._versions(group))
            failures = [pending.admit(append) for append in group]
            try:
                positions = self._insert_events(
                    SQLiteCursor(self._database.cursor()), pending.stored
                )
            except sqlite3.OperationalError as error:
                raise self._database.translated(error) from None
            if positions != [recorded.position for recorded in pending.recorded]:
                raise RuntimeError("The log's positions are not consecutive.")
        return pending.recorded, failures

    def close(self) -> None:
        self._database.close()
        self.datastore.close()

    def _versions(self, group: Sequence[Append]) -> dict[str, int]:
        streams = list({stream for append in group for stream in append.expected})
        ((versions,),) = self._database.rows(
            f"SELECT json_group_object(value, coalesce({LAST_VERSION}, 0))"
            " FROM json_each(?) AS wanted",
            [as_json(streams)],
        )
        return msgspec.json.decode(versions, type=dict[str, int])

    def _open_format(self) -> None:
        ((found,),) = self._database.rows("PRAGMA user_version")
        if found > FORMAT_VERSION:
            raise UnknownFormat(
                f"The store has format {found}; this release reads up to {FORMAT_VERSION}."
            )
        self._database.execute("PRAGMA journal_mode=WAL")
        self._database.execute("PRAGMA synchronous=FULL")
        self._database.execute("PRAGMA fullfsync=ON")  # Without it, macOS leaves the disk's cache.
        if not found:
            with self._database.writing():
                self._create_table(SQLiteCursor(self._database.cursor()))
                self._database.execute(f"PRAGMA user_version={FORMAT_VERSION}")


class _Pending:
    """The log as it will be, with the appends admitted so far."""

    def __init__(self, log: Log, events: Codec, versions: dict[str, int]) -> None:
        self.stored: list[StoredEvent] = []
        self.recorded: list[Recorded] = []
        self._log = log
        self._codec = events
        self._versions = versions
        self._head = log.head()
        self._link = bytes.fromhex(log.link_at(self._head))

    def admit(self, append: Append) -> Exception | None:
        try:
            self._check(append)
            stored, link = codec.seal(append, self._link)
            # Read back before it is kept: the log takes no event that could not be replayed.
            recorded = [
                self._codec.decode(
                    (position, str(s.originator_id), s.originator_version, s.topic, s.state)
                )
                for position, s in enumerate(stored, start=self._head + len(self.stored) + 1)
            ]
        except Exception as error:  # One append's trouble does not fail its neighbours.
            return error
        self.stored += stored
        self.recorded += recorded
        self._link = link
        self._versions |= {new.stream: new.version for new in append.events}
        return None

    def _check(self, append: Append) -> None:
        for stream, version in append.expected.items():
            if self._versions[stream] != version:
                raise Conflict(stream)
        if watch := append.watch:
            for unseen in (*self._log.between(watch.since, self._head), *self.recorded):
                if watch.upset_by(unseen.event):
                    raise Conflict(f"queries of {append.actor.workspace}")
