"""The records whose erased words the search index may still hold, until a sweep has rebuilt it.

The index is in order of words, and after an erasure the log no longer says which they were.
"""

from collections.abc import Collection, Sequence

from countermand.application.changes.queries import Selection
from countermand.domain.changes.kinds import Kind
from countermand.domain.changes.records import Record, kind_of
from countermand.domain.erasure.events import SweepOwed, Swept
from countermand.domain.events import Recorded
from countermand.domain.text import words
from countermand.projections.changes.record_queries import RecordTables
from countermand.projections.sql import Table, Tables

RECORDS = Table("search_unswept", {"record": "TEXT"})
EVENTS = SweepOwed, Swept


def apply(tables: Tables, batch: Sequence[Recorded]) -> None:
    for recorded in batch:
        if type(event := recorded.event) is SweepOwed:
            tables.put(RECORDS, ([record_id] for record_id in event.records))
        elif type(event) is Swept:
            tables.database.execute(f"DELETE FROM {tables[RECORDS]}")


def without_false_hits(
    hits: str,
    tables: Tables,
    records: RecordTables,
    within: Sequence[Selection],
    wanted: Collection[str],
) -> str:
    """Narrows a query of the index to the records that still have the wanted words."""
    kinds = {selection.kind.name: selection.kind for selection in within}
    unswept = (row[0] for row in tables.rows(f"SELECT record FROM {tables[RECORDS]}"))
    found = records.get(within[0].workspace, [id_ for id_ in unswept if kind_of(id_) in kinds])
    # There may be more than a statement has parameters for, and the engine made these ids.
    false = [f"'{id_}'" for id_, each in found.items() if not _has(kinds[each.kind], each, wanted)]
    if not false:
        return hits
    return f"SELECT record FROM ({hits}) AS indexed_hits WHERE record NOT IN ({','.join(false)})"


def _has(kind: Kind, record: Record, wanted: Collection[str]) -> bool:
    texts = (text for name, text in record.values.items() if kind.field(name).written_by_people)
    held = words(" ".join(texts))
    return all(any(word.startswith(start) for word in held) for start in wanted)
