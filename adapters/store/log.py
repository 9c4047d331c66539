"""The log's table: by stream for decisions, and in commit order for projections."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import msgspec

from countermand.adapters.store import chain, codec
from countermand.adapters.store.codec import Codec, StoredRow
from countermand.adapters.store.errors import CannotOpen, Damaged
from countermand.application.ports import Rewrite
from countermand.domain.events import Event, Recorded
from countermand.projections.runner import BATCH_SIZE
from countermand.projections.sql import MAX_PARAMETERS, Database, chunks, marks, multi_row_values

FORMAT_VERSION = 1
CREDENTIALS_TABLE = "CREATE TABLE credentials (name TEXT PRIMARY KEY, encrypted TEXT NOT NULL)"


class Connection(Database, Protocol):
    def announce_work(self, byte_count: int) -> None:
        """Comes before work on rows in Python, which a deadline could not interrupt."""

    def end(self) -> None:
        """Ends whatever transaction is open, and keeps nothing of it."""

    def drop_leftovers(self) -> None:
        """Rids the database of what it still keeps of rows that were rewritten or deleted."""

    def close(self) -> None: ...


def without_nul(text: str) -> str:
    """PostgreSQL's text cannot hold NUL and SQLite's JSON stops at it. A noncharacter stands in."""
    return text.replace("\0", "\uffff")


def as_json(wanted: Collection[object]) -> str:
    """What to look up, as one parameter."""
    text = msgspec.json.encode(wanted if isinstance(wanted, Mapping) else list(wanted)).decode()
    # Pairs of backslashes go first, so that only a real escape is taken for NUL.
    return text.replace("\\\\", "\\u005c").replace("\\u0000", without_nul("\0"))


def check_format(found: int) -> None:
    if found > FORMAT_VERSION:
        raise CannotOpen(
            f"The store has format {found}; this release reads up to {FORMAT_VERSION}."
        )


def _link_in(position: int, state: bytes) -> bytes:
    if (link := codec.link_in(state)) is None:
        raise Damaged(f"Event {position} of the log")
    return link


class Log(ABC):
    """Each database has its own way to look up many things in one statement."""

    position_column: ClassVar[str]
    state_holds: ClassVar[str]
    """SQL for whether the state contains the bytes in a parameter."""
    last_versions: ClassVar[str]
    """A query from a JSON list of streams to a JSON list of their last versions."""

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

    def version_of(self, stream: str) -> int:
        return self.standing([stream])[0][stream]

    def standing(self, streams: Collection[str]) -> tuple[dict[str, int], int, bytes]:
        """The last version of each stream or 0, the head, and its link: all that a commit asks."""
        tip = f"SELECT {self.position_column}, state FROM stored_events ORDER BY 1 DESC LIMIT 1"
        ((listed, head, state),) = self.database.rows(
            f"SELECT ({self.last_versions}), tip.* FROM (SELECT 1) AS one"
            f" LEFT JOIN ({tip}) AS tip ON TRUE",
            [as_json(streams)],
        )
        versions = dict(zip(streams, msgspec.json.decode(listed or "[]"), strict=True))
        return (versions, head, _link_in(head, state)) if head else (versions, 0, b"")

    def insert(self, rows: Iterable[StoredRow]) -> None:
        """Inside `database.writing()`."""
        # The library runs a statement for each event, or leaves gaps between positions.
        for values, parameters in multi_row_values(rows, 5):
            sql = f"INSERT INTO stored_events ({self._columns}) {values}"
            self.database.execute(sql, parameters)

    def rewrites(self, left: Sequence[Recorded]) -> Sequence[Rewrite]:
        prepared, salts = [], codec.new_salts(len(left))
        for chunk in chunks(left, MAX_PARAMETERS):
            sql = f"{self._all} WHERE {self.position_column} IN ({marks(len(chunk))})"
            found: list[Any] = self.database.rows(sql, [each.position for each in chunk])
            rows = {row[0]: row for row in found}
            prepared += [codec.erased(rows[each.position], each, next(salts)) for each in chunk]
        for each, rewrite in zip(left, prepared, strict=True):  # Or no replay could get past it.
            self._codec.decode((0, each.stream, each.version, each.event.topic, rewrite.state))
        return prepared

    def rewrite(self, rewrites: Iterable[Rewrite]) -> None:
        """Inside the transaction that inserts the erasure which vouches for them."""
        self.database.execute_for_each(
            f"UPDATE stored_events SET originator_id=?, state=? WHERE {self.position_column}=?",
            ((each.stream, each.state, each.position) for each in rewrites),
        )

    def sifted(self, is_wanted: Callable[[str], bool]) -> Iterator[Recorded]:
        return (self._codec.decode(row) for row in self.stored() if is_wanted(row[4].decode()))

    def credential(self, name: str) -> str | None:
        rows = self.database.rows("SELECT encrypted FROM credentials WHERE name=?", [name])
        return rows[0][0] if rows else None

    def credentials(self) -> dict[str, str]:
        return {row[0]: row[1] for row in self.database.rows("SELECT * FROM credentials")}

    def put_credentials(self, changed: Mapping[str, str | None]) -> None:
        """Inside `database.writing()`. None deletes one."""
        for name, encrypted in changed.items():
            self.database.execute("DELETE FROM credentials WHERE name=?", [name])
            if encrypted is not None:
                self.database.execute("INSERT INTO credentials VALUES (?,?)", [name, encrypted])

    def history(self, stream: str) -> Sequence[Recorded]:
        return self._read(f"{self._all} WHERE originator_id=? ORDER BY originator_version", stream)

    def back_from(self, stream: str, version: int, count: int) -> Sequence[Recorded]:
        span = "originator_id=? AND originator_version<=? AND originator_version>?"
        sql = f"{self._all} WHERE {span} ORDER BY originator_version DESC"
        return self._read(sql, stream, version, version - count)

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
        return _link_in(position, rows[0][0]).hex() if rows else ""

    def tip(self) -> tuple[int, bytes]:
        """The head and its link."""
        return self.standing(())[1:]

    def first_break(self) -> str | None:
        """Which event the hash chain stops holding at, if it does."""
        try:
            with self.database.rehearsal():
                chain.check(self.stored())
        except chain.ChainBroken as broken:
            return str(broken)
        return None

    def stored(self, after: int = 0) -> Iterator[StoredRow]:
        """From the start, every row, even one at a position that the recorder never gives."""
        sql = f"{self._all} WHERE {self.position_column}>? ORDER BY 1 LIMIT {BATCH_SIZE}"
        rows: list[Any] = self.database.rows(sql, [after or -(2**63)])
        while rows:
            yield from rows
            rows = self.database.rows(sql, [rows[-1][0]])

    def stored_between(
        self, after: int, until: int, limit: int, containing: str | None = None
    ) -> list[StoredRow]:
        position, holds = self.position_column, f"AND {self.state_holds}" if containing else ""
        sql = f"{self._all} WHERE {position}>? AND {position}<=? {holds} ORDER BY 1 LIMIT {limit}"
        rows: list[Any] = self.database.rows(
            sql, [after, until, containing.encode()] if containing else [after, until]
        )
        return rows

    def _read(self, sql: str, *parameters: object) -> Sequence[Recorded]:
        rows: list[Any] = self.database.rows(sql, parameters)
        self.database.announce_work(sum(len(row[4]) for row in rows))
        return list(map(self._codec.decode, rows))
