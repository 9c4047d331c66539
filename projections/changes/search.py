"""Search: which records hold which words, in any text that people wrote."""

from collections.abc import Collection, Sequence
from typing import Any, get_args

from countermand.application.changes.paging import check_place
from countermand.application.changes.queries import Place, Selection
from countermand.domain.changes.kinds import Kinds
from countermand.domain.changes.records import Record, Write, transitions
from countermand.domain.events import Recorded
from countermand.domain.text import match_key, words
from countermand.projections.changes import unswept
from countermand.projections.changes.record_queries import LAST_CHARACTER, RecordTables
from countermand.projections.changes.records import declaration_digest
from countermand.projections.sql import Table, Tables

WORDS = Table(
    "search_words",
    {"word": "TEXT", "workspace": "TEXT", "record": "TEXT", "field": "TEXT"},
    key_length=4,
)
_LAYOUT_VERSION = 1
_COMMON = 1_000
"""A word that this many records hold is not counted any further."""
_RANK = "CASE WHEN name=? THEN 0 WHEN name>? AND name<? THEN 1 ELSE 2 END"
_HITS_OF_KIND = "record FROM hits WHERE record>? AND record<?"
_RANKED = "SELECT {rank} AS rank, id {source} AND id IN (SELECT {hits})"
# The same rows, with no join to be planned badly. OFFSET keeps each look-up from being repeated.
_RANKED_ONE_BY_ONE = (
    "SELECT * FROM (SELECT (SELECT {rank} {source} AND id=hit.record) AS rank, record AS id"
    " FROM (SELECT DISTINCT {hits}) AS hit OFFSET 0) AS tried WHERE rank IS NOT NULL"
)


class SearchProjection:
    name = "search"
    events = frozenset([*get_args(Write), *unswept.EVENTS])
    tables = (WORDS, unswept.RECORDS)

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self.version = f"{_LAYOUT_VERSION}-{declaration_digest(kinds, self.tables)}"

    def apply(self, tables: Tables, batch: Sequence[Recorded]) -> None:
        is_held: dict[tuple[str, str, str, str], bool] = {}
        for recorded in batch:
            write = recorded.event
            if not isinstance(write, Write) or not (kind := self._kinds.get(write.record.kind)):
                continue
            for field, (before, after) in transitions(write).items():
                if kind.field(field).written_by_people:
                    old, new = words(before or ""), words(after or "")
                    for word in old ^ new:
                        is_held[word, write.record.workspace, recorded.stream, field] = word in new
        tables.delete(WORDS, [row for row, held in is_held.items() if not held])
        tables.put(WORDS, sorted(row for row, held in is_held.items() if held))
        unswept.apply(tables, batch)


class SearchTables:
    def __init__(self, tables: Tables, records: RecordTables) -> None:
        self._tables = tables
        self._records = records

    def page(
        self, within: Sequence[Selection], text: str, after: Place | None, limit: int
    ) -> list[tuple[Place, Record]]:
        if after:
            check_place(after, is_numeric=True)
        matches, parameters = self._matches(within, text)
        places = self._tables.rows(
            f"{matches} SELECT rank, id FROM ranked"
            " WHERE (rank, id) > (?, ?) ORDER BY rank, id LIMIT ?",
            [*parameters, *(after or (-1, "")), limit],
        )
        found = self._records.get(within[0].workspace, [record_id for _, record_id in places])
        return [((rank, record_id), found[record_id]) for rank, record_id in places]

    def count(self, within: Sequence[Selection], text: str) -> int:
        matches, parameters = self._matches(within, text)
        return int(self._tables.rows(f"{matches} SELECT count(*) FROM ranked", parameters)[0][0])

    def _matches(self, within: Sequence[Selection], text: str) -> tuple[str, list[Any]]:
        """A WITH clause that defines `ranked`, and its parameters."""
        workspace, name = within[0].workspace, match_key(text)
        hits, parameters = self._hits(workspace, words(text))
        hits = unswept.without_false_hits(hits, self._tables, self._records, within, words(text))
        template = _RANKED_ONE_BY_ONE if self._tables.database.plans_by_statistics else _RANKED
        ranked = []
        for selection in within:
            source, conditions = self._records.source(selection)
            ranked.append(template.format(rank=_RANK, source=source, hits=_HITS_OF_KIND))
            prefix = selection.kind.name
            parameters += [
                name,
                name,
                name + LAST_CHARACTER,
                *conditions,
                f"{prefix}:",
                f"{prefix};",
            ]
        return (
            f"WITH hits AS MATERIALIZED ({hits}), ranked AS ({' UNION ALL '.join(ranked)})",
            parameters,
        )

    def _hits(self, workspace: str, wanted: Collection[str]) -> tuple[str, list[Any]]:
        """The query for the records that have all the words, starting from the rarest."""
        holders = (
            f"SELECT record FROM {self._tables[WORDS]} WHERE word>=? AND word<? AND workspace=?"
        )
        ranges = [(word, word + LAST_CHARACTER, workspace) for word in sorted(wanted)]
        if len(ranges) > 1:
            count = f"SELECT count(*) FROM ({holders} LIMIT {_COMMON}) AS some_holders"
            ranges.sort(key=lambda each: self._tables.rows(count, each)[0][0])
        steps = [
            f"step{number} AS ({holders} AND record IN (SELECT record FROM step{number - 1}))"
            for number in range(1, len(ranges))
        ]
        sql = f"WITH {', '.join([f'step0 AS ({holders})', *steps])} SELECT * FROM step{len(steps)}"
        return sql, [parameter for each in ranges for parameter in each]
