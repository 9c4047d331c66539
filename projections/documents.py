"""A table that holds each stream of one family, as the domain's own fold leaves it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Generic, get_args

import msgspec

from countermand.domain.events import Evolve, Recorded, State
from countermand.projections.sql import (
    MAX_PARAMETERS,
    ColumnType,
    Row,
    Table,
    Tables,
    chunks,
    marks,
)


def sortable(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(timespec="microseconds") if moment else None


class Documents(Generic[State]):
    def __init__(
        self,
        name: str,
        state: type[State],
        events: Any,
        evolve: Evolve[State],
        found_by: Mapping[str, Callable[[State], str | None]] | None = None,
    ) -> None:
        self.events = frozenset(get_args(events))
        self._evolve = evolve
        self._found_by = found_by or {}
        self._decode = msgspec.json.Decoder(state).decode
        columns: dict[str, ColumnType] = {"id": "TEXT", "since": "BIGINT"}
        columns |= dict.fromkeys(self._found_by, "TEXT")
        columns["document"] = "BLOB"
        self.table = Table(name, columns, indexes=[(column,) for column in self._found_by])

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        batch = [recorded for recorded in batch if type(recorded.event) in self.events]
        stored = self._rows(tables, "id", {recorded.stream for recorded in batch})
        states: dict[str, tuple[int, State]] = {
            stream: (since, self._decode(document)) for since, stream, document in stored
        }
        for recorded in batch:
            since, state = states.pop(recorded.stream, (recorded.position, None))
            if (state := self._evolve(state, recorded)) is not None:
                states[recorded.stream] = since, state
        tables.delete(self.table, {(r.stream,) for r in batch if r.stream not in states})
        tables.put(self.table, [self._row(stream, *held) for stream, held in states.items()])

    def where(self, tables: Tables, column: str, values: Collection[str]) -> list[State]:
        """Oldest first."""
        return [self._decode(row[2]) for row in sorted(self._rows(tables, column, values))]

    def first(self, tables: Tables, limit: int) -> list[State]:
        sql = f"SELECT document FROM {tables[self.table]} ORDER BY since LIMIT ?"
        return [self._decode(document) for (document,) in tables.rows(sql, [limit])]

    def until(self, tables: Tables, column: str, moment: datetime, limit: int) -> list[State]:
        """By a column of `sortable` times, earliest first."""
        sql = f'SELECT document FROM {tables[self.table]} WHERE "{column}" <= ?'
        rows = tables.rows(f'{sql} ORDER BY "{column}" LIMIT ?', [sortable(moment), limit])
        return [self._decode(document) for (document,) in rows]

    def _rows(self, tables: Tables, column: str, values: Collection[str]) -> list[tuple[Any, ...]]:
        sql = f'SELECT since, id, document FROM {tables[self.table]} WHERE "{column}" IN'
        return [
            tuple(row)
            for chunk in chunks(values, MAX_PARAMETERS)
            for row in tables.rows(f"{sql} ({marks(len(chunk))})", chunk)
        ]

    def _row(self, stream: str, since: int, state: State) -> Row:
        keys = [key(state) for key in self._found_by.values()]
        return stream, since, *keys, msgspec.json.encode(state)
