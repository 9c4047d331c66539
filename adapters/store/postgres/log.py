"""The log's table in PostgreSQL."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore

from countermand.adapters.store.log import (
    CREDENTIALS_TABLE,
    FORMAT_VERSION,
    Log,
    as_json,
    check_format,
)
from countermand.adapters.store.postgres.database import Database
from countermand.domain.events import Recorded

FORMAT_TABLE = "store_format"
_WANTED = "json_array_elements_text(?) WITH ORDINALITY AS wanted (value, place)"


class PostgresLog(Log):
    position_column = "notification_id"
    state_holds = "position(? IN state)>0"
    last_versions = (
        "SELECT json_agg((SELECT coalesce(max(originator_version), 0) FROM stored_events"
        f" WHERE originator_id=wanted.value) ORDER BY place)::text FROM {_WANTED}"
    )

    def latest(self, streams: Collection[str]) -> Sequence[Recorded]:
        last = "originator_id=wanted.value ORDER BY originator_version DESC"
        return self._one_each(_WANTED, last, as_json(streams))

    def at(self, versions: Mapping[str, int]) -> Sequence[Recorded]:
        return self.at_each(list(versions.items()))

    def at_each(self, places: Collection[tuple[str, int]]) -> Sequence[Recorded]:
        return self._one_each(
            "json_array_elements(?) WITH ORDINALITY AS wanted (value, place)",
            "originator_id=wanted.value->>0 AND originator_version=(wanted.value->>1)::bigint",
            as_json(places),
        )

    def histories(self, streams: Collection[str]) -> Mapping[str, Sequence[Recorded]]:
        each = f"{self._all} WHERE originator_id=wanted.value ORDER BY originator_version"
        sql = f"SELECT found.* FROM {_WANTED}, LATERAL ({each}) AS found ORDER BY 3"
        found = defaultdict(list)
        for recorded in self._read(sql, as_json(streams)):
            found[recorded.stream].append(recorded)
        return found

    def at_positions(self, positions: Sequence[int]) -> Sequence[Recorded]:
        return self._one_each(_WANTED, "notification_id=wanted.value::bigint", as_json(positions))

    def _one_each(self, source: str, match: str, wanted: str) -> Sequence[Recorded]:
        """The LIMIT keeps it to one index look-up for each, whatever the planner believes."""
        return self._read(
            f"SELECT found.* FROM {source}, LATERAL ({self._all} WHERE {match} LIMIT 1) AS found"
            " ORDER BY place",
            wanted,
        )


class _Unconnected(PostgresDatastore):
    """Lets the library's recorder say what its table is, without opening the library's pool."""

    def __init__(self, schema: str) -> None:
        super().__init__("", "", "", "", "", schema=schema, originator_id_type="text")

    def register_type_adapters(self) -> None:
        """They serve the library's inserts, which are not used."""


def table_statements(schema: str) -> list[str]:
    """The library's table and index. Its insert function, which takes no lock, is left out."""
    recorder = PostgresApplicationRecorder(_Unconnected(schema))
    statements = (statement.as_string() for statement in recorder.sql_create_statements)
    return [sql for sql in statements if sql.startswith(("CREATE TABLE", "CREATE UNIQUE INDEX"))]


def prepare_log(database: Database) -> None:
    if FORMAT_TABLE in database.table_names():
        ((found,),) = database.rows(f"SELECT version FROM {FORMAT_TABLE}")
        check_format(found)
        return
    with database.writing():
        ((schema,),) = database.rows("SELECT current_schema()")
        for statement in table_statements(schema):
            # Another application's events must not be taken for a store.
            database.execute(statement.replace(" IF NOT EXISTS", ""))
        # An index in a locale's order is slower, and breaks when the system's locales change.
        database.execute('ALTER TABLE stored_events ALTER originator_id TYPE text COLLATE "C"')
        database.execute(CREDENTIALS_TABLE)
        database.execute(f"CREATE TABLE {FORMAT_TABLE} AS SELECT {FORMAT_VERSION} AS version")
