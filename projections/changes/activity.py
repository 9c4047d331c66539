"""Activity: an index of everything that was done. Names and cards stay in the log alone."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

from msgspec.structs import asdict

from countermand.application.changes.queries import ActivityFilter
from countermand.domain.access.events import AccessEvent
from countermand.domain.changes.change import ChangeEvent
from countermand.domain.events import Recorded
from countermand.domain.proof import ProofEvent
from countermand.domain.replays import ReplayEvent
from countermand.domain.sources.accounts import SourceEvent
from countermand.projections.projection import versioned
from countermand.projections.sql import Row, Table, Tables

ACTIVITY = Table(
    "activity",
    {
        "position": "BIGINT",
        "type": "TEXT",
        "workspace": "TEXT",
        "connector": "TEXT",
        "user": "TEXT",
    },
    indexes=[("type", "workspace", "position"), ("user", "type", "workspace", "position")],
)


class ActivityProjection:
    name = "activity"
    events = frozenset(get_args(ChangeEvent | AccessEvent | ReplayEvent | SourceEvent | ProofEvent))
    version = versioned(1, events)
    tables = (ACTIVITY,)

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        tables.put(ACTIVITY, map(_row, batch))


class ActivityTables:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def count(self, wanted: ActivityFilter) -> int:
        tests = _tests(wanted)
        rows = self._tables.rows(f"SELECT count(*) {self._source(tests)}", [*tests.values()])
        return int(rows[0][0])

    def positions(
        self, wanted: ActivityFilter, *, newest_first: bool, after: int | None, limit: int
    ) -> list[int]:
        tests = _tests(wanted)
        if after is not None:
            tests["position<?" if newest_first else "position>?"] = after
        rows = self._tables.rows(
            f"SELECT position {self._source(tests)}"
            f" ORDER BY position {'DESC' if newest_first else 'ASC'} LIMIT ?",
            [*tests.values(), limit],
        )
        return [position for (position,) in rows]

    def _source(self, tests: Iterable[str]) -> str:
        return f"FROM {self._tables[ACTIVITY]} WHERE {' AND '.join(tests) or 'TRUE'}"


def _tests(wanted: ActivityFilter) -> dict[str, Any]:
    return {f'"{name}"=?': value for name, value in asdict(wanted).items() if value}


def _row(recorded: Recorded) -> Row:
    actor = recorded.actor
    return recorded.position, recorded.event.type, actor.workspace, actor.connector, actor.user
