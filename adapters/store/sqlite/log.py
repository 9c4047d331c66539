"""The log's table in SQLite."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteCursor, SQLiteDatastore

from countermand.adapters.store.log import (
    CREDENTIALS_TABLE,
    FORMAT_VERSION,
    Log,
    as_json,
    check_format,
)
from countermand.adapters.store.sqlite.database import Database
from countermand.domain.events import Recorded

# CROSS JOIN keeps SQLite from ever putting the whole log in the outer loop.
_EACH = (
    "SELECT e.rowid, originator_id, originator_version, topic, state"
    " FROM json_each(?) AS wanted CROSS JOIN stored_events AS e"
)
_LAST_VERSION = (
    "(SELECT max(originator_version) FROM stored_events WHERE originator_id=wanted.value)"
)


class SqliteLog(Log):
    position_column = "rowid"
    state_holds = "instr(state, ?)"
    last_versions = (
        f"SELECT json_group_array(coalesce({_LAST_VERSION}, 0)) FROM json_each(?) AS wanted"
    )

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        return self._read(
            f"{_EACH} ON originator_id=wanted.value AND originator_version={_LAST_VERSION}",
            as_json(streams),
        )

    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]:
        return self._read(
            f"{_EACH} ON originator_id=wanted.key AND originator_version=wanted.value",
            as_json(versions),
        )

    def at_positions(self, positions: Sequence[int]) -> Sequence[Recorded]:
        return self._read(f"{_EACH} ON e.rowid=wanted.value", as_json(positions))


def prepare_log(database: Database, path: Path) -> None:
    ((found,),) = database.rows("PRAGMA user_version")
    check_format(found)
    database.use_wal()
    database.execute("PRAGMA synchronous=FULL")
    database.execute("PRAGMA fullfsync=ON")  # Without it, macOS leaves the disk's cache.
    database.execute("PRAGMA secure_delete=ON")  # What is deleted here is a secret.
    if not found:
        datastore = SQLiteDatastore(path.resolve().as_uri(), originator_id_type="text")
        with closing(datastore), database.writing():
            SQLiteApplicationRecorder(datastore)._create_table(SQLiteCursor(database.cursor()))
            database.execute(CREDENTIALS_TABLE)
            database.execute(f"PRAGMA user_version={FORMAT_VERSION}")
            database.execute(f"PRAGMA application_id={secrets.randbits(31)}")


def stamp_of(path: Path) -> int:
    """A number that tells this log's file from any other's."""
    with closing(Database(path)) as database:
        return int(database.rows("PRAGMA application_id")[0][0])
