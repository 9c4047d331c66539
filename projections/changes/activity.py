"""Activity: where in the log each act is. Names, cards and values stay in the log alone."""

from collections import Counter
from collections.abc import Iterable, Sequence

from countermand.application.changes.activity.queries import HOUR, ActivityFilter, microseconds
from countermand.domain.changes.activity import facet_of, is_activity, records_of
from countermand.domain.events import Event, Recorded
from countermand.projections.changes.trail import PLACE, Trail, TrailTables, number_of, places_of
from countermand.projections.projection import versioned
from countermand.projections.sql import MAX_PARAMETERS, Row, Table, Tables, chunks, marks

ACTIVITY = Table(
    "activity",
    {"position": "BIGINT", "facet": "BIGINT", "at": "BIGINT"},
    indexes=[("facet", "position")],
    is_narrow=True,
)
PREVIEWS = Table("activity_previews", {"change": "TEXT", **PLACE}, 5, indexes=[tuple(PLACE)])
"""The places of previews that have not been applied. Once one is, its change stands for it."""
TRAIL = Trail(ACTIVITY, [PREVIEWS])


class ActivityProjection:
    name = "activity"
    tables = TRAIL.tables

    def __init__(self, events: Iterable[type[Event]]) -> None:
        self.events = frozenset(filter(is_activity, events))
        self.version = versioned(2, self.events)

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        facets = list(map(facet_of, batch))
        entries: list[Row] = []
        places: list[Row] = []
        previews: dict[str, Recorded] = {}
        used: list[str] = []
        by_hour: Counter[tuple[int, int]] = Counter()
        for recorded, facet in zip(batch, facets, strict=True):
            number, at = number_of(facet), microseconds(recorded.at)
            entries.append((recorded.position, number, at))
            if facet.outcome == "previewed":
                previews[recorded.stream] = recorded
                continue
            places += places_of(number, at, recorded.position, records_of(recorded.event))
            by_hour[number, at // HOUR] += 1
            if _follows_a_preview(recorded, facet.outcome) and not previews.pop(recorded.stream, 0):
                used.append(recorded.stream)
        TRAIL.add_facets(tables, set(facets))
        TRAIL.add_tallies(tables, by_hour)
        tables.put(ACTIVITY, entries)
        tables.put(TRAIL.places, places)
        tables.put(PREVIEWS, (row for each in previews.values() for row in _preview_rows(each)))
        for changes in chunks(used, MAX_PARAMETERS):
            sql = f"DELETE FROM {tables[PREVIEWS]} WHERE change IN ({marks(len(changes))})"
            tables.database.execute(sql, changes)


class ActivityTables(TrailTables):
    def __init__(self, tables: Tables) -> None:
        super().__init__(TRAIL, tables)

    def positions(self, wanted: ActivityFilter, *, before: int | None, limit: int) -> list[int]:
        bounds = [2**63 - 1 if before is None else before]
        order = "ORDER BY position DESC LIMIT"
        rows = self._first(ACTIVITY, wanted, "position<?", bounds, order, limit)
        return [position for _, position in rows]


def _follows_a_preview(recorded: Recorded, outcome: str) -> bool:
    return recorded.version == 2 and outcome in ("queued", "applied", "failed")


def _preview_rows(recorded: Recorded) -> Iterable[Row]:
    number, at = number_of(facet_of(recorded)), microseconds(recorded.at)
    places = places_of(number, at, recorded.position, records_of(recorded.event))
    return ((recorded.stream, *place) for place in places)
