"""The tables of reads and refusals. Nothing can rebuild them, so they are not a read model."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from countermand.application.changes.activity.calls import KeptCall
from countermand.application.changes.activity.queries import DAY, HOUR, ActivityFilter
from countermand.domain.changes.activity import Facet
from countermand.projections.changes.trail import Trail, TrailTables, number_of, places_of
from countermand.projections.sql import MAX_PARAMETERS, Database, Table, Tables, chunks, marks

CALLS = Table(
    "calls",
    {"position": "BIGINT", "facet": "BIGINT", "at": "BIGINT", "records": "TEXT", "code": "TEXT"},
    is_narrow=True,
)
COUNTERS = Table("calls_counters", {"name": "TEXT", "position": "BIGINT"})
"""`last` outlives the calls, so that no position is given twice. `copied` is a source's."""
TRAIL = Trail(CALLS)
FORMAT = "v1"
# Each chunk is one statement, during which other threads have the interpreter.
_AT_ONCE = MAX_PARAMETERS // len(CALLS.columns)


class CallTables(TrailTables):
    def __init__(self, database: Database) -> None:
        super().__init__(TRAIL, Tables(database, FORMAT))
        self._database = database

    def create(self) -> None:
        """While the store is being opened."""
        if self._tables[COUNTERS] not in self._database.table_names():
            with self._database.writing():
                for table in (*TRAIL.tables, COUNTERS):
                    self._tables.create(table)
                self._tables.create_index(TRAIL.facets, 0)

    def head(self) -> int:
        return self._counter("last")

    def at_positions(self, positions: Collection[int]) -> Mapping[int, KeptCall]:
        facets = self._tables[TRAIL.facets]
        rows = [
            row
            for chunk in chunks(positions, MAX_PARAMETERS)
            for row in self._rows(f"WHERE position IN ({marks(len(chunk))})", chunk)
        ]
        known = {
            number: Facet(*values)
            for chunk in chunks({row[1] for row in rows}, MAX_PARAMETERS)
            for number, *values in self._tables.rows(
                f"SELECT * FROM {facets} WHERE facet IN ({marks(len(chunk))})", chunk
            )
        }
        return {
            position: KeptCall(position, at, known[number], records.split(), code)
            for position, number, at, records, code in rows
            if number in known  # Another process may have just let it expire.
        }

    def stored(self, after: int = 0) -> Iterator[KeptCall]:
        """Up to the last one that there was at the start."""
        head, everything = self.head(), ActivityFilter()
        while spots := self.between(everything, after, head, MAX_PARAMETERS, backwards=False):
            found = self.at_positions([spot.position for spot in spots])
            yield from (found[position] for position in sorted(found))
            after = spots[-1].position

    def add(self, calls: Iterable[KeptCall]) -> int:
        """Each keeps its position if that is still to come. Returns how many there were."""
        with self._database.writing():
            return self._insert(calls)

    def copy(self, source: "CallTables") -> int:
        """Adds what earlier copies from that store did not."""
        with self._database.writing():
            after, until = self._counter("copied"), source.head()
            self._tables.put(COUNTERS, [("copied", max(after, until))])
            return self._insert(call for call in source.stored(after) if call.position <= until)

    def expire_some(self, before: int) -> bool:
        """One short step of removing the days before a time. True once they are gone."""
        before = before // DAY * DAY
        tables, (among, _) = self._tables, self._among(ActivityFilter())
        with self._database.writing():
            old = tables.rows(
                f"SELECT position FROM {tables[TRAIL.places]}"
                f" WHERE record='' AND {among} AND at<? LIMIT {_AT_ONCE}",
                [before],
            )
            for call in self.at_positions([position for (position,) in old]).values():
                places = places_of(number_of(call.facet), call.at, call.position, call.records)
                tables.delete(TRAIL.places, places)
            tables.delete(CALLS, old)
            if not old:
                self._forget_facets(among, before)
        return not old

    def _forget_facets(self, among: str, before: int) -> None:
        facets, tallies = self._tables[TRAIL.facets], self._tables[TRAIL.tallies]
        self._database.execute(
            f"DELETE FROM {tallies} WHERE span IN (?, ?) AND {among} AND start<?",
            [HOUR, DAY, before],
        )
        self._database.execute(
            f"DELETE FROM {facets} AS f"
            f" WHERE NOT EXISTS (SELECT 1 FROM {tallies} WHERE span=? AND facet=f.facet)",
            [DAY],
        )

    def _insert(self, calls: Iterable[KeptCall]) -> int:
        """Under the write lock, so that positions are in commit order and an export skips none."""
        position = head = self.head()
        numbers: dict[Facet, int] = {}
        by_hour: Counter[tuple[int, int]] = Counter()
        for chunk in chunks(calls, _AT_ONCE):
            rows, places = [], []
            for call in chunk:
                position, at = max(position + 1, call.position), call.at
                if (number := numbers.get(call.facet)) is None:
                    number = numbers[call.facet] = number_of(call.facet)
                rows.append((position, number, at, " ".join(call.records), call.code))
                places += [(record, number, at, position) for record in call.records]
            by_hour.update([(number, at // HOUR) for _, number, at, _, _ in rows])
            self._tables.put(CALLS, rows)
            self._tables.put(TRAIL.places, places)
        self._database.execute(
            f"INSERT INTO {self._tables[TRAIL.places]} SELECT '', facet, at, position"
            f" FROM {self._tables[CALLS]} WHERE position>? ORDER BY facet, at",
            [head],
        )
        TRAIL.add_facets(self._tables, numbers)
        TRAIL.add_tallies(self._tables, by_hour)
        self._tables.put(COUNTERS, [("last", position)])
        return by_hour.total()

    def _counter(self, name: str) -> int:
        sql = f"SELECT position FROM {self._tables[COUNTERS]} WHERE name=?"
        rows = self._tables.rows(sql, [name])
        return rows[0][0] if rows else 0

    def _rows(self, where: str, parameters: list[int]) -> list[tuple[int, int, int, str, str]]:
        sql = f"SELECT * FROM {self._tables[CALLS]} {where}"
        return [tuple(row) for row in self._tables.rows(sql, parameters)]
