"""Writing the log, through eventsourcing's recorder: many appends in one durable commit."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec, StoredRow
from countermand.adapters.store.database import Database
from countermand.adapters.store.log import LAST_VERSION, Log, as_json
from countermand.application.ports import Append, Conflict, NewEvent
from countermand.domain.events import Recorded
from countermand.projections.sql import multi_row_values

FORMAT_VERSION = 1


class UnknownFormat(Exception):
    pass


class GroupRecorder(SQLiteApplicationRecorder):
    """The library checks only the streams that are written, and its BEGIN takes no lock. So the
    transaction is ours: lock, check what each append read, insert, commit. The table is the
    library's, and its recorder reads it.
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
            pending = _Pending(self.log, self._codec, group, self._versions(group))
            failures = [pending.admit(append) for append in group]
            # The library runs a statement for each event, and each waits for the interpreter again.
            for values, parameters in multi_row_values(pending.rows, 5):
                self._database.execute(
                    f"INSERT INTO {self.events_table_name}"
                    f" (rowid, originator_id, originator_version, topic, state) {values}",
                    parameters,
                )
        return pending.recorded, failures

    def close(self) -> None:
        self._database.close()
        self.datastore.close()

    def _versions(self, group: Sequence[Append]) -> dict[str, int]:
        streams: set[str] = set()
        for append in group:
            with suppress(UnicodeError):  # Left without versions, that append alone fails.
                "".join(append.expected).encode()
                streams.update(append.expected)
        ((versions,),) = self._database.rows(
            f"SELECT json_group_object(value, coalesce({LAST_VERSION}, 0))"
            " FROM json_each(?) AS wanted",
            [as_json(list(streams))],
        )
        return msgspec.json.decode(versions, type=dict[str, int])

    def _open_format(self) -> None:
        ((found,),) = self._database.rows("PRAGMA user_version")
        if found > FORMAT_VERSION:
            raise UnknownFormat(
                f"The store has format {found}; this release reads up to {FORMAT_VERSION}."
            )
        self._database.use_wal()
        self._database.execute("PRAGMA synchronous=FULL")
        self._database.execute("PRAGMA fullfsync=ON")  # Without it, macOS leaves the disk's cache.
        if not found:
            with self._database.writing():
                self._create_table(SQLiteCursor(self._database.cursor()))
                self._database.execute(f"PRAGMA user_version={FORMAT_VERSION}")


class _Pending:
    """The log as it will be, with the appends admitted so far."""

    def __init__(
        self, log: Log, events: Codec, group: Sequence[Append], versions: dict[str, int]
    ) -> None:
        self.rows: list[StoredRow] = []
        self.recorded: list[Recorded] = []
        self._log = log
        self._codec = events
        self._group = group
        self._versions = versions
        self._head = log.head()
        self._link = bytes.fromhex(log.link_at(self._head))
        self._salts = codec.new_salts(sum(len(append.events) for append in group))

    def admit(self, append: Append) -> Exception | None:
        try:
            self._check_reads(append)
            written = self._versions_after(append)
            position = self._head + len(self.rows) + 1
            rows, link = codec.seal(append, position, self._link, self._salts)
            pairs = zip(rows, append.events, strict=True)
            recorded = [self._read_back(row, append, new) for row, new in pairs]
        except Exception as error:  # One append's trouble does not fail its neighbours.
            return error
        self.rows += rows
        self.recorded += recorded
        self._link = link
        self._versions |= written
        return None

    def _read_back(self, row: StoredRow, append: Append, new: NewEvent) -> Recorded:
        """The log takes no event that cannot be replayed, and projects each as a replay would."""
        read = self._codec.decode(row)
        given = Recorded(read.position, new.stream, new.version, append.at, append.actor, new.event)
        # Keeping the copy when it is the same would hold a large change in memory twice.
        return given if given == read else read

    def _check_reads(self, append: Append) -> None:
        for stream, version in append.expected.items():
            if self._versions[stream] != version:
                raise Conflict(stream)
        if watch := append.watch:
            for unseen in (*self._watched, *self.recorded):
                if unseen.position > watch.since and watch.upset_by(unseen.event):
                    raise Conflict(f"queries of {append.actor.workspace}")

    def _versions_after(self, append: Append) -> dict[str, int]:
        """The table's key would take a hole in a stream, and fail the whole group on a repeat."""
        written: dict[str, int] = {}
        for new in append.events:
            if new.version - 1 != written.get(new.stream, append.expected.get(new.stream)):
                raise ValueError(f"Version {new.version} does not come next in {new.stream}.")
            written[new.stream] = new.version
        return written

    @cached_property
    def _watched(self) -> Sequence[Recorded]:
        """What was committed since the oldest of the group's queries."""
        since = min(append.watch.since for append in self._group if append.watch)
        return self._log.between(since, self._head)
