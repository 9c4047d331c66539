"""Reading the log: by stream for decisions, and in commit order for projections."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec

from countermand.adapters.store import codec
from countermand.adapters.store.codec import Codec, StoredRow
from countermand.adapters.store.database import Damaged, Database
from countermand.domain.events import Event, Recorded
from countermand.projections.runner import BATCH_SIZE
from countermand.projections.sql import marks

COLUMNS = "e.rowid, originator_id, originator_version, topic, state"
_ALL = f"SELECT {COLUMNS} FROM stored_events AS e"
# CROSS JOIN keeps SQLite from ever putting the whole log in the outer loop.
_EACH = f"SELECT {COLUMNS} FROM json_each(?) AS wanted CROSS JOIN stored_events AS e"
LAST_VERSION = (
    "(SELECT max(originator_version) FROM stored_events WHERE originator_id=wanted.value)"
)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Log:
    def __init__(self, database: Database, events: Codec) -> None:
        self._database = database
        self._codec = events

    def history(self, stream: str) -> Sequence[Recorded]:
        return self._read(f"{_ALL} WHERE originator_id=? ORDER BY originator_version", stream)

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        return self._read(
            f"{_EACH} ON originator_id=wanted.value AND originator_version={LAST_VERSION}",
            as_json(list(streams)),
        )

    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]:
        return self._read(
            f"{_EACH} ON originator_id=wanted.key AND originator_version=wanted.value",
            as_json(versions),
        )

    def at_positions(self, positions: Sequence[int]) -> Sequence[Recorded]:
        return self._read(f"{_EACH} ON e.rowid=wanted.value", as_json(positions))

    def head(self) -> int:
        return self._database.rows("SELECT max(rowid) FROM stored_events")[0][0] or 0

    def between(
        self, after: int, until: int, events: Collection[type[Event]] | None = None
    ) -> Sequence[Recorded]:
        topics = [event.topic for event in events or ()]
        of_topics = f"AND topic IN ({marks(len(topics))})" if topics else ""
        sql = f"{_ALL} WHERE rowid>? AND rowid<=? {of_topics} ORDER BY rowid"
        return self._read(sql, after, until, *topics)

    def link_at(self, position: int) -> str:
        rows = self._database.rows("SELECT state FROM stored_events WHERE rowid=?", [position])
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
        after = float("-inf")
        sql = f"{_ALL} WHERE rowid>? ORDER BY rowid LIMIT {BATCH_SIZE}"
        while rows := self._database.rows(sql, [after]):
            yield from rows
            after = rows[-1][0]

    def _read(self, sql: str, *parameters: object) -> Sequence[Recorded]:
        rows = self._database.rows(sql, parameters)
        self._database.announce_work(sum(len(row[4]) for row in rows))
        return list(map(self._codec.decode, rows))
