"""The log's table: by stream for decisions, and in commit order for projections."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import msgspec

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec, StoredRow
from countermand.adapters.store.errors import CannotOpen, Damaged
from countermand.domain.events import Event, Recorded
from countermand.projections.runner import BATCH_SIZE
from countermand.projections.sql import Database, marks, multi_row_values

FORMAT_VERSION = 1


class Connection(Database, Protocol):
    def announce_work(self, byte_count: int) -> None:
        """Comes before work on rows in Python, which a deadline could not interrupt."""

    def end(self) -> None:
        """Ends whatever transaction is open, and keeps nothing of it."""

    def close(self) -> None: ...


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def check_format(found: int) -> None:
    if found > FORMAT_VERSION:
        raise CannotOpen(
            f"The store has format {found}; this release reads up to {FORMAT_VERSION}."
        )


class Log(ABC):
    """Each database has its own way to look up many things in one statement."""

    position_column: ClassVar[str]

    def __init__(self, database: Connection, events: Codec) -> None:
        self.database = database
        self._codec = events
        self._columns = f"{self.position_column}, originator_id, originator_version, topic, state"
        self._all = f"SELECT {self._columns} FROM stored_events"

    @abstractmethod
    def latest(self, streams: Collection[str]) -> Sequence[Recorded]: ...

    @abstractmethod
    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]: ...

    @abstractmethod
    def at_positions(self, positions: Sequence[int]) -> Sequence[Recorded]: ...

    @abstractmethod
    def versions(self, streams: Collection[str]) -> dict[str, int]:
        """The last version of each, or 0."""

    def insert(self, rows: Iterable[StoredRow]) -> None:
        """Inside `database.writing()`."""
        # The library runs a statement for each event, or leaves gaps between positions.
        for values, parameters in multi_row_values(rows, 5):
            sql = f"INSERT INTO stored_events ({self._columns}) {values}"
            self.database.execute(sql, parameters)

    def history(self, stream: str) -> Sequence[Recorded]:
        return self._read(f"{self._all} WHERE originator_id=? ORDER BY originator_version", stream)

    def head(self) -> int:
        sql = f"SELECT max({self.position_column}) FROM stored_events"
        return self.database.rows(sql)[0][0] or 0

    def between(
        self, after: int, until: int, events: Collection[type[Event]] | None = None
    ) -> Sequence[Recorded]:
        topics = [event.topic for event in events or ()]
        of_topics = f"AND topic IN ({marks(len(topics))})" if topics else ""
        position = self.position_column
        sql = f"{self._all} WHERE {position}>? AND {position}<=? {of_topics} ORDER BY 1"
        return self._read(sql, after, until, *topics)

    def link_at(self, position: int) -> str:
        sql = f"SELECT state FROM stored_events WHERE {self.position_column}=?"
        rows = self.database.rows(sql, [position])
        link = codec.link_in(rows[0][0]) if rows else b""
        if link is None:
            raise Damaged(f"Event {position} of the log")
        return link.hex()

    def first_break(self) -> str | None:
        """Which event the hash chain stops holding at, if it does."""
        link = b""
        for expected, row in enumerate(self._stored(), start=1):
            position, stream, version, topic, _ = row
            if position > expected:
                return f"Event {expected} is missing."
            following = codec.link_after(link, row)
            if position < expected or following is None:
                named = f"Event {position} ({topic}, version {version} of {stream})"
                return f"{named} was edited, moved or added."
            link = following
        return None

    def _stored(self) -> Iterator[StoredRow]:
        """Every row, even one at a position that the recorder never gives."""
        in_order = f"ORDER BY 1 LIMIT {BATCH_SIZE}"
        rows: list[Any] = self.database.rows(f"{self._all} {in_order}")
        while rows:
            yield from rows
            sql = f"{self._all} WHERE {self.position_column}>? {in_order}"
            rows = self.database.rows(sql, [rows[-1][0]])

    def _read(self, sql: str, *parameters: object) -> Sequence[Recorded]:
        rows: list[Any] = self.database.rows(sql, parameters)
        self.database.announce_work(sum(len(row[4]) for row in rows))
        return list(map(self._codec.decode, rows))
