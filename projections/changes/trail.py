"""The index of the audit trail, for the log's events and for tool calls alike.

Entries that agree in all but time and records share a facet. Any mix of filters picks facets from
a table that is as long as there are connections and actions, and each facet's entries are then in
order in one index. So a page costs the same however long the trail is, and however rare a match.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import astuple

from countermand.application.changes.activity.queries import (
    DAY,
    HOUR,
    ActivityFilter,
    Spot,
    Tallied,
    Usage,
)
from countermand.domain.changes.activity import EVERY_WORKSPACE, Facet
from countermand.projections.sql import ColumnType, Row, Table, Tables, marks, multi_row_values

PLACE: dict[str, ColumnType] = {
    "record": "TEXT",
    "facet": "BIGINT",
    "at": "BIGINT",
    "position": "BIGINT",
}
"""An entry has one with no record, and one for each of its records. `at` is in microseconds."""
_EXACT = ("user", "app", "connection", "type", "action", "outcome")
_NEWEST_FIRST = "ORDER BY at DESC, position DESC LIMIT"


@lru_cache(maxsize=10_000)
def number_of(facet: Facet) -> int:
    """A hash, so that it needs no look-up and is the same in every rebuild and copy."""
    digest = hashlib.blake2b(msgspec.json.encode(astuple(facet)), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def places_of(facet: int, at: int, position: int, records: Iterable[str]) -> Iterator[Row]:
    return ((record, facet, at, position) for record in ("", *records))


class Trail:
    def __init__(self, entries: Table, more_places: Sequence[Table] = ()) -> None:
        """`entries` has a position, a facet and a time. `more_places` are searched, not counted."""
        self.entries = entries
        self.facets = Table(
            f"{entries.name}_facets",
            {"facet": "BIGINT", **dict.fromkeys(Facet.__struct_fields__, "TEXT")},
            indexes=[("workspace", "user")],
        )
        self.places = Table(f"{entries.name}_places", PLACE, key_length=len(PLACE))
        self.tallies = Table(
            f"{entries.name}_tallies",
            {"span": "BIGINT", "facet": "BIGINT", "start": "BIGINT", "entries": "BIGINT"},
            key_length=3,
            is_narrow=True,
        )
        self.searched = (self.places, *more_places)
        self.tables = (entries, self.facets, self.tallies, *self.searched)

    def add_facets(self, tables: Tables, facets: Collection[Facet]) -> None:
        rows = ((number_of(facet), *astuple(facet)) for facet in facets)
        tables.put(self.facets, rows, unchanged=Facet.__struct_fields__)

    def add_tallies(self, tables: Tables, by_hour: Counter[tuple[int, int]]) -> None:
        """Takes a count for each facet and number of an hour."""
        added: Counter[tuple[int, int, int]] = Counter()
        for (facet, hour), count in by_hour.items():
            added[HOUR, facet, hour * HOUR] += count
            added[DAY, facet, hour * HOUR // DAY * DAY] += count
        for values, parameters in multi_row_values(((*k, n) for k, n in added.items()), 4):
            tables.database.execute(
                f"INSERT INTO {tables[self.tallies]} AS held {values} ON CONFLICT"
                " (span, facet, start) DO UPDATE SET entries=held.entries+excluded.entries",
                parameters,
            )


class TrailTables:
    def __init__(self, trail: Trail, tables: Tables) -> None:
        self._trail = trail
        self._tables = tables

    def facets(self, wanted: ActivityFilter) -> list[Facet]:
        sql, parameters = self._matching(wanted, "*")
        return [Facet(*row[1:]) for row in self._tables.rows(sql, parameters)]

    def head(self) -> int:
        sql = f"SELECT max(position) FROM {self._tables[self._trail.entries]}"
        return self._tables.rows(sql)[0][0] or 0

    def newest(self, wanted: ActivityFilter, before: Spot | None, limit: int) -> list[Spot]:
        since, until = wanted.period
        bounds = [wanted.record or "", since, *min(before or (until, 0), (until, 0))]
        test = "record=? AND at>=? AND (at, position)<(?, ?)"
        found = (
            Spot(*row)
            for table in self._trail.searched
            for row in self._first(table, wanted, test, bounds, _NEWEST_FIRST, limit)
        )
        return sorted(found, reverse=True)[:limit]

    def between(
        self, wanted: ActivityFilter, after: int, until: int, limit: int, *, backwards: bool
    ) -> list[Spot]:
        among, parameters = self._among(wanted)
        test = "position>? AND position<=? AND at>=? AND at<?"
        bounds: list[Any] = [after, until, *wanted.period, *parameters]
        if wanted.record:
            sources, test = self._trail.searched, f"{test} AND {among} AND record=?"
            bounds.append(wanted.record)
        else:
            # IS TRUE keeps either planner to the order of positions, which needs no sorting.
            sources, test = (self._trail.entries,), f"{test} AND ({among}) IS TRUE"
        each = (f"SELECT at, position FROM {self._tables[t]} WHERE {test}" for t in sources)
        rows = self._tables.rows(
            f"{' UNION ALL '.join(each)} ORDER BY 2 {'DESC' if backwards else ''} LIMIT ?",
            [*bounds * len(sources), limit],
        )
        return [Spot(*row) for row in rows]

    def tallies(self, wanted: ActivityFilter, span: int, since: int, until: int) -> list[Tallied]:
        among, parameters = self._among(wanted)
        facets = self._tables[self._trail.facets]
        if wanted.record:
            table, key, time, count = self._trail.places, "record", "at", "count(*)"
        else:
            table, key, time, count = self._trail.tallies, "span", "start", "sum(entries)"
        rows = self._tables.rows(
            f"SELECT {time}/{span:d}*{span:d}, (SELECT outcome FROM {facets} WHERE facet=t.facet),"
            f" {count} FROM {self._tables[table]} AS t"
            f" WHERE {key}=? AND {among} AND {time}>=? AND {time}<? GROUP BY 1, 2",
            [wanted.record or span, *parameters, since, until],
        )
        return [Tallied(*row) for row in rows]

    def count(self, wanted: ActivityFilter) -> int:
        since, until = wanted.period
        first, last = -(-since // DAY) * DAY, until // DAY * DAY
        if wanted.record or first >= last:
            first = last = since
        places, *untallied = self._trail.searched
        rest = [(places, since, first), (places, last, until)]
        rest += [(table, since, until) for table in untallied]
        among, parameters = self._among(wanted)
        total = sum(tallied.entries for tallied in self.tallies(wanted, DAY, first, last))
        for table, *period in rest:
            total += self._tables.rows(
                f"SELECT count(*) FROM {self._tables[table]}"
                f" WHERE record=? AND {among} AND at>=? AND at<?",
                [wanted.record or "", *parameters, *period],
            )[0][0]
        return total

    def usage(self, wanted: ActivityFilter) -> list[Usage]:
        among, parameters = self._among(wanted)
        rows = self._tables.rows(
            f"SELECT facet, count(*), max(at) FROM {self._tables[self._trail.places]}"
            f" WHERE record=? AND {among} AND at>=? AND at<? GROUP BY facet",
            [wanted.record or "", *parameters, *wanted.period],
        )
        facets = {number_of(facet): facet for facet in self.facets(wanted)} if rows else {}
        return [Usage(facets[number], count, last) for number, count, last in rows]

    def _first(
        self, table: Table, wanted: ActivityFilter, test: str, bounds: Row, order: str, limit: int
    ) -> list[Row]:
        """The first rows of all the matching facets, reading at most that many of each."""
        facets, parameters = self._matching(wanted)
        rows = f"SELECT at, position FROM {self._tables[table]} WHERE {test} AND facet"
        order = f"{order} {limit:d}"
        if not self._tables.database.joins_laterally:
            # SQLite leaves each facet as soon as a row of it falls outside the limit.
            return self._tables.rows(f"{rows} IN ({facets}) {order}", [*bounds, *parameters])
        only_one = f"{order.rpartition(' ')[0]} 1"
        leading = (
            f"SELECT f.facet FROM ({facets}) AS f, LATERAL ({rows}=f.facet {only_one}) AS h {order}"
        )
        return self._tables.rows(
            f"SELECT at, position FROM ({leading}) AS f, LATERAL ({rows}=f.facet {order}) AS e"
            f" {order}",
            [*parameters, *bounds, *bounds],
        )

    def _among(self, wanted: ActivityFilter) -> tuple[str, list[Any]]:
        facets, parameters = self._matching(wanted)
        # A join would be planned as one pass over all the entries.
        is_array = self._tables.database.joins_laterally
        return f"facet=ANY(ARRAY({facets}))" if is_array else f"facet IN ({facets})", parameters

    def _matching(self, wanted: ActivityFilter, columns: str = "facet") -> tuple[str, list[Any]]:
        tests = {f'"{name}"=?': [value] for name in _EXACT if (value := getattr(wanted, name))}
        if wanted.workspace and wanted.with_common:
            common = "(workspace IN (?, ?) OR workspace='' AND \"user\"=?)"
            tests[common] = [wanted.workspace, EVERY_WORKSPACE, wanted.viewer]
        elif wanted.workspace:
            tests["workspace=?"] = [wanted.workspace]
        if wanted.connector:
            tests["connector IN (?, '')" if wanted.with_common else "connector=?"] = [
                wanted.connector
            ]
        if wanted.connections is not None:
            tests[f"connection IN ({marks(len(wanted.connections)) or 'NULL'})"] = [
                *wanted.connections
            ]
        source = self._tables[self._trail.facets]
        return (
            f"SELECT {columns} FROM {source} WHERE {' AND '.join(tests) or 'TRUE'}",
            [value for values in tests.values() for value in values],
        )
