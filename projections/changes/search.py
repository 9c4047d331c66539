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
from countermand.projections.sql import Row, Table, Tables, marks

WORDS = Table(
    "search_words",
    {"workspace": "TEXT", "word": "TEXT", "record": "TEXT", "field": "TEXT"},
    key_length=4,
)
_LAYOUT_VERSION = 2
_COMMON = 2_000
"""A word that this many records hold is not counted any further, nor read beside a rarer one."""
_MOST_PROBED = 20
_PROBED = (
    "SELECT record FROM {so_far} WHERE (SELECT 1 FROM {table} WHERE workspace=?"
    " AND word IN ({words}) AND record={so_far}.record LIMIT 1) IS NOT NULL"
)
_WHOLE_WORDS = """
    WITH RECURSIVE hop(word) AS (
        SELECT min(word) FROM {table} WHERE workspace=?1 AND word>=?2 AND word<?3
        UNION ALL
        SELECT (SELECT min(word) FROM {table} WHERE workspace=?1 AND word>hop.word AND word<?3)
        FROM hop WHERE word IS NOT NULL
    ) SELECT word FROM hop WHERE word IS NOT NULL LIMIT {most}"""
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
                        is_held[write.record.workspace, word, recorded.stream, field] = word in new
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
            source, conditions = self._records.source(selection, by_id=True)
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
        table = self._tables[WORDS]
        holders = f"SELECT record FROM {table} WHERE workspace=? AND word>=? AND word<?"
        ranges = {word: (workspace, word, word + LAST_CHARACTER) for word in sorted(wanted)}
        if len(ranges) == 1:
            return holders, [*ranges.popitem()[1]]
        count = f"SELECT count(*) FROM ({holders} LIMIT {_COMMON}) AS some_holders"
        counts = {word: self._tables.rows(count, each)[0][0] for word, each in ranges.items()}
        rarest, *others = sorted(counts, key=counts.__getitem__)
        steps, parameters = [f"step0 AS ({holders})"], [*ranges[rarest]]
        for number, word in enumerate(others):
            is_worth_probing = counts[rarest] < counts[word] == _COMMON
            if is_worth_probing and (whole_words := self._whole_words(ranges[word])):
                step = _PROBED.format(
                    so_far=f"step{number}", table=table, words=marks(len(whole_words))
                )
                parameters += [workspace, *whole_words]
            else:
                step = f"{holders} AND record IN (SELECT record FROM step{number})"
                parameters += ranges[word]
            steps.append(f"step{number + 1} AS ({step})")
        return f"WITH {', '.join(steps)} SELECT * FROM step{len(others)}", parameters

    def _whole_words(self, within: Row) -> list[str]:
        """All that begin the same way, found by hopping from each to the next. Empty if many."""
        sql = _WHOLE_WORDS.format(table=self._tables[WORDS], most=_MOST_PROBED + 1)
        found = [word for (word,) in self._tables.rows(sql, within)]
        return found if len(found) <= _MOST_PROBED else []
